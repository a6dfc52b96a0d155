"""What the watch costs: CPU time on DuckDB, as whole processes, and bytes on Trino."""

import os
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median

from benchmarks.orders import workload
from benchmarks.orders.on_trino import Bench, against
from benchmarks.orders.tools import LAKEPACT, Command, Report, apart, arguments, run
from benchmarks.scaling_moto import moto_that_scales
from lakepact.contracts.compiler import CompileContext, compile_contract
from lakepact.documents.document import read_document
from lakepact.engines.engine import AthenaOptions
from lakepact.formats import Json
from lakepact.local import cloud
from lakepact.results.runs import SuiteRun
from lakepact.runner.context import RunContext
from lakepact.runner.contract import check_contract
from lakepact.sources.source import Sources
from lakepact.storage.measurements import FolderStore

FIRST_DAY = datetime(2026, 1, 1, tzinfo=UTC)
FEW_VALUES = ("status", "country", "quantity")


def watched(contract: Json) -> Json:
    by_day = workload.with_period(contract)
    return by_day | {"customProperties": [*by_day["customProperties"], {"property": "lakepact.watch", "value": True}]}


def floor(relation: str) -> str:
    """The watch's figures by hand, which knows beforehand which columns have few values."""
    figures = ["count(*)"]
    for name, (logical, _) in workload.COLUMNS.items():
        tests, size = [], None
        if logical in ("integer", "number"):
            tests = [f"{name} = 0", f"{name} < 0", *[f"{name} <> floor({name})"] * (logical == "number")]
            size = f"ln(abs(nullif({name}::DOUBLE, 0)))"
            figures.append(f"sum({size}) FILTER ({name} < 0)")
        elif logical == "string":
            tests = [f"{name} = ''", f"{name} LIKE ' %' OR {name} LIKE '% '"]
            tests += [f"{name} <> lower({name})", f"{name} <> upper({name})"]
            size = f"length({name})"
        figures += [f"count({name})", *(f"count_if({test})" for test in tests)]
        if size and name != "email":  # which is sensitive
            figures += [f"sum({size})", f"sum({size} * {size})", f"sum(hash({name}))"]
            figures.append(f"histogram({name})" if name in FEW_VALUES else f"approx_count_distinct({name})")
    return f"SELECT day, {', '.join(figures)} FROM {relation} GROUP BY day"


def cpu_seconds(commands: dict[str, Command], folder: Path, repeats: int) -> dict[str, float]:
    """Medians, of turns taken in rotation. A first turn compiles and warms. Nothing is cached between turns."""

    def used(command: Command) -> float:
        before = os.times()
        with tempfile.TemporaryDirectory() as cache:
            run(command, folder, LAKEPACT_CACHE_DIR=cache)
        return sum(os.times()[2:4]) - sum(before[2:4])

    turns = [{name: used(command) for name, command in commands.items()} for _ in range(repeats + 1)][1:]
    return {name: median(turn[name] for turn in turns) for name in commands}


def on_duckdb(folder: Path, report: Report, rows: int, repeats: int) -> None:
    def backtest(data: Path, days: int, copies: int = 1) -> Command:
        contract = watched(workload.contract({"type": "local", "path": str(data), "format": "parquet"}, copies=copies))
        path = workload.write_yaml(data.with_suffix(".yaml"), contract)
        return [*LAKEPACT, "backtest", path, "--as-of", (FIRST_DAY + timedelta(days)).isoformat()]

    large = apart(workload.write_orders, folder / "large.parquet", rows)
    by_hand = [sys.executable, "-c", "import duckdb, sys; duckdb.connect().execute(sys.argv[1]).fetchall()"]
    found = cpu_seconds({"Lakepact": backtest(large, 100), "Floor": [*by_hand, floor(f"'{large}'")]}, folder, repeats)
    work, ratios = f"A backtest of {rows:,} rows in 100 days", {name: found[name] / found["Floor"] for name in found}
    report.row(f"{work}: CPU time", 1.5, "×", ratios, Floor=f"{found['Floor']:.1f} s")

    # With few rows in a day, judging outweighs scanning.
    small = workload.write_orders(folder / "small.parquet", 50_000)
    commands = {
        "": backtest(small, 100),
        "periods": backtest(workload.write_orders(folder / "long.parquet", 500_000, days=1000), 1000),
        "columns": backtest(workload.widened(small, folder / "wide.parquet", 10), 100, copies=10),
    }
    found = cpu_seconds(commands, folder, repeats)
    for more in ("periods", "columns"):
        report.row(f"Ten times the {more}: CPU time", 11, "×", {"Lakepact": found[more] / found[""]})


def on_trino(folder: Path, report: Report, days: int, rows_per_day: int) -> None:
    bench = Bench(folder)
    root = workload.write_orders(folder / "days", rows_per_day * (days + 1), days=days + 1, by_day=True)
    *old, new = ([*day.iterdir()] for day in sorted(root.iterdir()))
    text = workload.write_yaml(folder / "watched.yaml", watched(bench.contract("orders", unique_number=False)))
    contract = compile_contract(read_document(text.read_bytes(), text.name), CompileContext())

    def check(closed_days: int) -> SuiteRun:
        with Sources(AthenaOptions()) as sources:
            context = RunContext(sources, FIRST_DAY + timedelta(closed_days), store=FolderStore(folder / "store"))
            (found,) = check_contract(contract, context).runs
        if (clause := next(clause for clause in found.clauses if clause.id == "orders:watch")).state != "pass":
            raise RuntimeError(clause.reason)
        return found

    first = [file for files in old for file in files]
    bench.load("orders", root, first)
    label = f"Trino, {days} days of {rows_per_day:,} rows"
    against(report, f"{label}: a first run, against the table's size", 1.1, check(days), _size(first))
    bench.load("orders", root, new)
    against(report, f"{label}: a daily run, against the new day's size", 1.1, check(days + 1), _size(new))


def _size(files: list[Path]) -> int:
    return sum(file.stat().st_size for file in files)


def main() -> int:
    parser = arguments(__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", choices=["duckdb", "trino"])
    given, report = parser.parse_args(), Report(["Lakepact", "Floor"])
    with tempfile.TemporaryDirectory() as folder:
        if given.only != "trino":
            on_duckdb(Path(folder), report, int(10**7 * given.scale), given.repeats)
        if given.only != "duckdb":
            with moto_that_scales(), cloud.local_cloud(with_trino=True):
                on_trino(Path(folder), report, 20, int(100_000 * given.scale))
    return 1 if report.misses else 0


if __name__ == "__main__":
    sys.exit(main())
