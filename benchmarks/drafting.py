"""Drafting a folder of small tables in one call, against a call for each table."""

import argparse
import resource
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from benchmarks.orders.tools import LAKEPACT, Command, Report, run

ROWS = 200


def write_tables(folder: Path, count: int) -> list[Path]:
    """Each has a key, an enum and a period, and refers to the table before it."""
    folder.mkdir()
    names = [f"t{''.join(chr(97 + int(digit)) for digit in str(at))}x" for at in range(count)]
    for name, parent in zip(names, ["other", *names], strict=False):
        lines = (f"{n},{n // 2},{('new', 'paid')[n % 2]},{n * 1.5},2026-05-{n % 28 + 1:02}\n" for n in range(ROWS))
        (folder / f"{name}.csv").write_text(f"id,{parent}_id,status,price,created\n{''.join(lines)}")
    return sorted(folder.iterdir())


def cpu_seconds(commands: Sequence[Command], folder: Path) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    for command in commands:
        run(command, folder)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=300)
    count = parser.parse_args().tables
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        files = write_tables(folder / "lake", count)
        run([*LAKEPACT, "init", files[0], "--out", "warm"], folder)  # compiles the bytecode
        together = cpu_seconds([[*LAKEPACT, "init", "lake", "--out", "contracts"]], folder)
        apart = cpu_seconds([[*LAKEPACT, "init", file] for file in files], folder)
        linked = sum("relationships:" in file.read_text() for file in (folder / "contracts").iterdir())
    if linked != count - 1:
        raise RuntimeError(f"{linked} of {count} drafts have their relationship")
    report, figures = Report(["Lakepact", "Separate calls"]), {"Lakepact": together / apart, "Separate calls": 1}
    notes = {"Lakepact": f"{together:.0f} s", "Separate calls": f"{apart:.0f} s"}
    report.row(f"{count} tables of {ROWS} rows: CPU time", 1 / 3, "×", figures, **notes)
    return 1 if report.misses else 0


if __name__ == "__main__":
    sys.exit(main())
