"""What the breakdown by period costs on DuckDB, against the same run without one."""

import resource
import statistics
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.orders import workload
from benchmarks.orders.tools import LAKEPACT, Report, apart, arguments, run


def cpu_seconds(contract: Path, exit_code: int) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    run([*LAKEPACT, "check", contract, "--full"], contract.parent, exit_code)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> int:
    parser = arguments(__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    rows, report = int(10**7 * given.scale), Report(["Lakepact", "Without periods"])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for work, is_spoiled in (("passing", False), ("with 0.1% bad rows in five columns", True)):
            data = apart(partial(workload.write_orders, spoiled=is_spoiled), folder / "orders.parquet", rows)
            plain = workload.contract({"type": "local", "path": str(data), "format": "parquet"})
            contracts = [
                workload.write_yaml(folder / "plain.yaml", plain),
                workload.write_yaml(folder / "by_day.yaml", workload.with_period(plain)),
            ]
            # The first turn compiles and warms.
            turns = [[cpu_seconds(path, int(is_spoiled)) for path in contracts] for _ in range(given.repeats + 1)][1:]
            without, by_day = map(statistics.median, zip(*turns, strict=True))
            label, notes = f"{rows:,} rows over 100 days, {work}: CPU time", {"Without periods": f"{without:.1f} s"}
            report.row(label, 1.15, "×", {"Lakepact": by_day / without}, **notes)
    return 1 if report.misses else 0


if __name__ == "__main__":
    sys.exit(main())
