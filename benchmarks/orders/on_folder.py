"""A folder of 100 days on DuckDB, checked again after one new day. It needs Linux, which counts the bytes read."""

import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from benchmarks.orders import workload
from benchmarks.orders.tools import Report, apart, arguments, run

COUNTING = """
import atexit, shutil
from lakepact.cli.main import main
atexit.register(shutil.copyfile, "/proc/self/io", "io")
main()
"""


def main() -> int:
    parser = arguments(__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    rows = int(10**7 * given.scale)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        days, small = folder / "orders", folder / "small.parquet"
        apart(write_days, days, rows)
        apart(workload.write_orders, small, rows // 100)
        server = {"type": "local", "path": str(days), "format": "parquet"}
        contract = workload.write_yaml(folder / "orders.yaml", workload.contract(server, unique_number=False))

        def check(data: Path, *flags: str) -> tuple[float, int]:
            usage = run([sys.executable, "-c", COUNTING, "check", contract, data, *flags], folder)
            return usage.seconds, int((folder / "io").read_text().split()[1])

        def turn() -> list[tuple[float, int]]:
            newest = max(days.iterdir())
            shutil.move(newest, folder)
            first = check(days, "--full")
            shutil.move(folder / newest.name, days)
            return [first, check(days), check(small)]

        turns = [turn() for _ in range(given.repeats + 1)][1:]
        first, again, one_day = (statistics.median(found[at][0] for found in turns) for at in range(3))
        # Python reads its own modules too. Checking the small file reads those, and that file.
        read = turns[-1][1][1] - (turns[-1][2][1] - small.stat().st_size)
        share = read / sum(file.stat().st_size for file in days.rglob("*.parquet"))
        report = Report(["Lakepact"])
        report.row(f"{rows:,} rows in 100 files, after one new day: bytes", 0.05, "×", {"Lakepact": share})
        report.row("The same: time against the first run", None, "×", {"Lakepact": again / first})
        report.row("The same: time against one day's file alone", 1.5, "×", {"Lakepact": again / one_day})
    return 1 if report.misses else 0


def write_days(path: Path, rows: int) -> Path:
    return workload.write_orders(path, rows, by_day=True)


if __name__ == "__main__":
    sys.exit(main())
