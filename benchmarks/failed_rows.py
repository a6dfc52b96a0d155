"""Write a million failing rows, and report the process's peak memory against its limit."""

import sys
import tempfile
from pathlib import Path

from benchmarks.gate_memory import CONTRACT, ROWS
from benchmarks.orders.tools import LAKEPACT, Report, apart, arguments, run
from lakepact.engines.duckdb.connection import connect


def write_orders(path: Path, rows: int) -> Path:
    """Every fifth row breaks a clause."""
    quantity = "CASE WHEN row_number() OVER () % 5 = 0 THEN 0 ELSE quantity END"
    with connect() as connection:
        query = f"COPY (SELECT * REPLACE ({quantity} AS quantity) FROM ({ROWS})) TO $path"
        connection.execute(query, {"rows": rows, "path": str(path)})
    return path


def main() -> int:
    failing, report = int(1_000_000 * arguments(__doc__).parse_args().scale), Report(["Lakepact"])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "contract.yaml").write_text(CONTRACT, encoding="utf-8")
        orders = apart(write_orders, folder / "orders.parquet", 5 * failing)
        check = [*LAKEPACT, "check", "contract.yaml", str(orders), "--memory-limit", "512MB"]
        files = [folder / "bad.csv", folder / "bad.parquet"]
        for file in files:
            peak = run([*check, "--failed-rows", str(file)], folder, expected=1).mebibytes
            report.row(f"{failing:,} failing rows to `{file.name}`: peak memory", 768, "MiB", {"Lakepact": peak})
        with connect() as connection:
            counts = [
                connection.execute("SELECT count(*) FROM query_table(?)", [str(file)]).fetchall() for file in files
            ]
    return 0 if counts == [[(failing,)]] * 2 and not report.misses else 1


if __name__ == "__main__":
    sys.exit(main())
