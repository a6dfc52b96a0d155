"""The same rows as Parquet, as a Delta and an Iceberg table, and as a polars frame. Each check is a whole process."""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.orders import workload
from benchmarks.orders.tools import LAKEPACT, Command, Report, apart, arguments, side_by_side

# It loads the frame, and then prints the seconds that the check takes and the MiB that it adds to the peak.
_MEASURING = """
import json, resource, sys, time
import polars as pl
{setup}
peak = lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
before, started = peak(), {clock}()
{check}
print(json.dumps([{clock}() - started, peak() - before, frame.estimated_size("mb")]))
"""
_LOAD = "frame = pl.read_parquet(sys.argv[1])"


def write_delta(parquet: Path, path: Path, is_mapped: bool) -> Path:
    import pyarrow.parquet as pq
    from deltalake import write_deltalake

    write_deltalake(
        path, pq.read_table(parquet), configuration={"delta.columnMapping.mode": "name"} if is_mapped else {}
    )
    return path


def write_iceberg(parquet: Path, folder: Path) -> Path:
    import pyarrow.parquet as pq
    from pyiceberg.catalog.sql import SqlCatalog

    catalog, rows = SqlCatalog("lake", uri="sqlite://", warehouse=folder.as_uri()), pq.read_table(parquet)
    catalog.create_namespace("shop")
    catalog.create_table("shop.orders", rows.schema).append(rows)
    return folder / "shop" / "orders"


def pandera_check() -> str:
    """The contract's checks of single columns. Its SQL rules, shares and freshness are left out."""
    columns = {name: [f"nullable={name in workload.OPTIONAL}"] for name in workload.COLUMNS}
    checks: dict[str, list[str]] = {name: [] for name in columns} | {"status": [f"isin({workload.STATUSES})"]}
    for name, (least, most) in workload.RANGES.items():
        checks[name] += [f"ge({least})", *([f"le({most})"] if most else [])]
    for name, (shortest, longest) in workload.LENGTHS.items():
        checks[name].append(f"str_length(min_value={shortest}, max_value={longest})")
    for name, pattern in workload.PATTERNS.items():
        checks[name].append(f"str_matches({pattern!r})")
    for name, options in columns.items():
        listed = ", ".join(f"pandera.Check.{check}" for check in checks[name])
        options += [f"unique={name in ('order_id', 'order_no')}", f"checks=[{listed}]"]
    schema = ", ".join(f"{name!r}: pandera.Column({', '.join(options)})" for name, options in columns.items())
    return f"pandera.DataFrameSchema({{{schema}}}).validate(frame, lazy=True)"


def tables(report: Report, parquet: Path, contract: Path, repeats: int, clock: str) -> None:
    folder = parquet.parent
    delta, iceberg = apart(write_delta, parquet, folder / "delta", False), apart(write_iceberg, parquet, folder)
    # Each library compresses in its own way, so a table is compared with its own files, copied out of it.
    paths = {"Delta": delta, "Iceberg": iceberg, "mapped": apart(write_delta, parquet, folder / "mapped", True)}
    for name in ("Delta", "Iceberg"):
        (plain := folder / f"files of {name}").mkdir()
        for file in paths[name].rglob("*.parquet"):
            shutil.copy(file, plain)
        paths[plain.name] = plain
    # Without --full, a folder of unchanged files would be answered from the first turn's measurements.
    commands: dict[str, Command] = {name: [*LAKEPACT, "check", contract, at, "--full"] for name, at in paths.items()}
    found = {name: getattr(usage, clock) for name, usage in side_by_side(commands, folder, repeats).items()}
    for work, name, own in [
        ("A Delta table", "Delta", "Delta"),
        ("An Iceberg table", "Iceberg", "Iceberg"),
        ("A Delta table with column mapping", "mapped", "Delta"),
    ]:
        files = found[f"files of {own}"]
        report.row(f"{work}: time", 1.3, "×", {"Lakepact": found[name] / files}, Parquet=f"{files:.1f} s")


def frames(report: Report, parquet: Path, contract: Path, repeats: int, clock: str, pandera: Path | None) -> None:
    def measured(python: str | Path, setup: str, check: str) -> list[float]:
        timer = "time.perf_counter" if clock == "seconds" else "time.process_time"
        script = _MEASURING.format(setup=f"{setup}\n{_LOAD}", check=check, clock=timer)
        return list(json.loads(subprocess.check_output([python, "-c", script, parquet, contract])))

    ours = "from lakepact import check"
    tools: dict[str, tuple[str | Path, str, str]] = {
        "Lakepact": (sys.executable, ours, "assert check(sys.argv[2], frame)"),
        "Parquet": (sys.executable, ours, "assert check(sys.argv[2], sys.argv[1], full=True)"),
    }
    if pandera:
        tools["pandera"] = (pandera, "import pandera.polars as pandera", pandera_check())
    turns = [{name: measured(*tool) for name, tool in tools.items()} for _ in range(repeats)]
    seconds, added, size = ({name: median(turn[name][at] for turn in turns) for name in tools} for at in range(3))
    times = {name: taken / seconds["Parquet"] for name, taken in seconds.items() if name != "Parquet"}
    report.row("A polars frame: time", 1, "×", times, Parquet=f"{seconds['Parquet']:.1f} s")
    shares = {name: added[name] / size[name] for name in tools}
    report.row(f"The same: memory added, against the frame's {size['Lakepact']:,.0f} MiB", 0.5, "×", shares)


def main() -> int:
    parser = arguments(__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", choices=["tables", "frames"])
    parser.add_argument("--cpu", action="store_true", help="compare processor time, as on a busy machine")
    given = parser.parse_args()
    clock, pandera = "cpu_seconds" if given.cpu else "seconds", given.peers and given.peers / "pandera/bin/python"
    if not (pandera and pandera.exists()):
        print("pandera is not measured: --peers names no folder that has pandera/bin/python.\n")
        pandera = None
    with tempfile.TemporaryDirectory() as folder:
        parquet = apart(workload.write_orders, Path(folder, "orders.parquet"), int(10**7 * given.scale))
        server = {"type": "local", "path": str(parquet), "format": "parquet"}
        contract = workload.write_yaml(Path(folder, "orders.yaml"), workload.contract(server))
        report = Report(["Lakepact", "Parquet", "pandera"])
        if given.only in (None, "frames"):
            frames(report, parquet, contract, given.repeats, clock, pandera)
        if given.only in (None, "tables"):
            tables(report, parquet, contract, given.repeats, clock)
    return 1 if report.misses else 0


if __name__ == "__main__":
    sys.exit(main())
