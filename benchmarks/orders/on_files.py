"""Time and memory on DuckDB, as whole processes."""

import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from benchmarks.orders import workload
from benchmarks.orders.tools import LAKEPACT, PEERS, Command, Report, Usage, apart, arguments, peer, run, side_by_side

MEMORY_LIMIT = 512
ROOM_FOR_PYTHON = 1.5


@dataclass
class Bench:
    folder: Path
    peers: dict[str, str | None]
    repeats: int

    def data(self, rows: int, suffix: str = "parquet") -> Path:
        path = self.folder / str(rows) / f"orders.{suffix}"
        path.parent.mkdir(exist_ok=True)
        return path if path.exists() else apart(workload.write_orders, path, rows)

    def contract_for(self, data: Path, copies: int = 1) -> Path:
        server = {"type": "local", "path": str(data), "format": data.suffix[1:]}
        return workload.write_yaml(data.with_suffix(f"{data.suffix}.yaml"), workload.contract(server, copies=copies))

    def lakepact(self, data: Path, copies: int = 1) -> Command:
        return [*LAKEPACT, "check", self.contract_for(data, copies)]

    def every_tool(self, data: Path) -> dict[str, Usage]:
        query = workload.floor(f"'{data}'")
        commands: dict[str, Command] = {
            "Floor": [
                sys.executable,
                "-c",
                "import duckdb, sys; duckdb.connect().execute(sys.argv[1]).fetchall()",
                query,
            ],
            "Lakepact": self.lakepact(data),
        }
        if datacontract := self.peers["datacontract"]:
            commands[PEERS["datacontract"]] = [datacontract, "test", self.contract_for(data)]
        if soda := self.peers["soda"]:
            source = {"type": "duckdb", "name": "files", "connection": {"database": str(data)}}
            contract = workload.write_yaml(self.folder / "soda.yaml", workload.soda_contract("files/main/orders"))
            source_file = workload.write_yaml(self.folder / "source.yaml", source)
            commands[PEERS["soda"]] = [soda, "contract", "verify", "-ds", source_file, "-c", contract]
        return self.compare(commands)

    def compare(self, commands: dict[str, Command]) -> dict[str, Usage]:
        return side_by_side(commands, self.folder, self.repeats)


def against_floor(report: Report, work: str, found: dict[str, Usage], time: float, memory: float | None) -> None:
    floor = found["Floor"]
    times = {name: usage.seconds / floor.seconds for name, usage in found.items()}
    report.row(f"{work}: time", time, "×", times, Floor=f"{floor.seconds:.1f} s")
    peaks = {name: usage.mebibytes / floor.mebibytes for name, usage in found.items()}
    report.row(f"{work}: peak memory", memory, "×", peaks, Floor=f"{floor.mebibytes:,.0f} MiB")


def untidy_csv(report: Report, bench: Bench, clean: Path) -> None:
    """The bad line fails `rows`, so these files are checked with the exit code that each should give."""
    files = {
        "one bad line": (apart(workload.with_bad_line, clean, clean.with_name("bad.csv")), 1),
        "a line break in quotes in every tenth row": (
            apart(workload.with_breaks, clean, clean.with_name("breaks.csv")),
            0,
        ),
    }
    for fault, (path, expected) in files.items():
        turns = [
            run(bench.lakepact(path), bench.folder, expected).seconds / run(bench.lakepact(clean), bench.folder).seconds
            for _ in range(bench.repeats)
        ]
        report.row(f"The same with {fault}: time against the clean file", 1.5, "×", {"Lakepact": median(turns)})


def main() -> int:
    parser = arguments(__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", choices=["parquet", "csv", "start", "growth"])
    given = parser.parse_args()
    rows, text_rows = int(10**7 * given.scale), int(3 * 10**6 * given.scale)
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), {name: peer(name, given.peers) for name in PEERS}, given.repeats)
        report = Report(["Lakepact", "Floor", *PEERS.values()])
        if given.only in (None, "parquet"):
            against_floor(report, f"{rows:,} rows of Parquet", bench.every_tool(bench.data(rows)), 0.8, 1.2)
        if given.only in (None, "csv"):
            against_floor(
                report, f"{text_rows:,} rows of CSV", bench.every_tool(bench.data(text_rows, "csv")), 1.3, None
            )
            untidy_csv(report, bench, bench.data(text_rows, "csv"))
        if given.only in (None, "start"):
            bare = bench.compare({"import": [sys.executable, "-c", "import duckdb"]})["import"].seconds
            over = {name: usage.seconds - bare for name, usage in bench.every_tool(bench.data(2000)).items()}
            report.row("2,000 rows: time over `import duckdb`", 0.7, "s", over)
        if given.only in (None, "growth"):
            small, large = bench.data(rows // 10), bench.data(rows)
            wide = apart(workload.widened, small, small.with_name("wide.parquet"), 10)
            found = bench.compare(
                {"": bench.lakepact(small), "rows": bench.lakepact(large), "clauses": bench.lakepact(wide, 10)}
            )
            for more in ("rows", "clauses"):
                report.row(
                    f"Ten times the {more}: time", 11, "×", {"Lakepact": found[more].seconds / found[""].seconds}
                )
            held = run([*bench.lakepact(large), "--memory-limit", f"{MEMORY_LIMIT}MB"], bench.folder).mebibytes
            work = f"{rows:,} rows with `--memory-limit {MEMORY_LIMIT}MB`: peak memory"
            report.row(work, ROOM_FOR_PYTHON * MEMORY_LIMIT, "MiB", {"Lakepact": held})
    return 1 if report.misses else 0


if __name__ == "__main__":
    sys.exit(main())
