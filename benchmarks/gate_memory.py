"""Gate a large CSV that has a primary key, and report the process's peak memory against its limit."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from lakepact.cli.options import GATE_MEMORY
from lakepact.engines.duckdb.connection import connect

BYTES_PER_ROW = 70

CONTRACT = """
apiVersion: v3.2.0
kind: DataContract
id: large
version: 1.0.0
schema:
  - name: orders
    properties:
      - {name: order_no, logicalType: string, primaryKey: true}
      - {name: day, logicalType: date, required: true, logicalTypeOptions: {format: MM/dd/yyyy}}
      - {name: quantity, logicalType: integer, logicalTypeOptions: {minimum: 1}}
      - {name: amount, logicalType: number, logicalTypeOptions: {minimum: 0}}
      - {name: email, logicalType: string, required: true}
"""
ROWS = """
SELECT printf('ORDER-%014d', (i * 7919 + 13) % 999999937) AS order_no,
       strftime(DATE '2026-01-01' + (i % 100)::INT, '%m/%d/%Y') AS day,
       1 + hash(i, 1) % 100 AS quantity,
       (hash(i, 2) % 100000) / 100 AS amount,
       printf('customer%09d@example.com', hash(i, 3) % 1000000) AS email
FROM range($rows) AS r(i)
"""


def write_delivery(path: Path, rows: int) -> None:
    with connect() as connection:
        connection.execute(f"COPY ({ROWS}) TO $path", {"rows": rows, "path": str(path)})


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gigabytes", type=float, default=3, help="the size of the file")
    parser.add_argument("--limit", type=int, default=1000, help="for the whole process, in MB")
    parser.add_argument("--memory-limit", default=GATE_MEMORY, help="the gate's own flag, for DuckDB")
    options = parser.parse_args()
    rows = int(options.gigabytes * 10**9 / BYTES_PER_ROW)
    with tempfile.TemporaryDirectory() as name:
        contract, delivery = Path(name, "contract.yaml"), Path(name, "orders.csv")
        contract.write_text(CONTRACT, encoding="utf-8")
        # In a process of its own, since on Linux a child's peak starts from its parent's.
        with ProcessPoolExecutor(1) as apart:
            apart.submit(write_delivery, delivery, rows).result()
        command = [str(Path(sys.executable).with_name("lakepact")), "gate", str(contract), str(delivery)]
        command += ["--into", f"{name}/out", "--format", "json", "--memory-limit", options.memory_limit]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as gate:
            report = json.load(gate.stdout) if gate.stdout else {}
            usage = os.wait4(gate.pid, 0)[2]
        size = delivery.stat().st_size
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 10**6
    released = report["release"]["rows"]["released"] if report.get("release") else 0
    print(
        "| CSV | Rows released | `--memory-limit` | Peak memory | Of the limit | CPU time |\n|---|---|---|---|---|---|"
    )
    print(
        f"| {size / 10**9:.2f} GB | {released:,} of {rows:,} | {options.memory_limit} | {peak:.0f} MB "
        f"| {peak / options.limit:.2f} of {options.limit:,} MB | {usage.ru_utime + usage.ru_stime:.0f} s |"
    )
    return 0 if released == rows and peak <= options.limit else 1


if __name__ == "__main__":
    sys.exit(main())
