"""Run each tool as a whole process, and report in Markdown."""

import argparse
import os
import platform
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from multiprocessing import get_context
from pathlib import Path

Command = Sequence[str | Path]

LAKEPACT: Command = [sys.executable, "-c", "from lakepact.cli.main import main; main()"]
PEERS = {"datacontract": "datacontract-cli", "soda": "Soda Core"}


@dataclass(frozen=True)
class Usage:
    seconds: float
    mebibytes: float
    cpu_seconds: float


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--scale", type=float, default=1, help="of every size; the targets are for 1")
    parser.add_argument("--peers", type=Path, help="a folder with the virtual environments datacontract/ and soda/")
    return parser


def peer(name: str, folder: Path | None) -> str | None:
    if not (found := shutil.which(name, path=folder / name / "bin") if folder else None):
        print(f"{PEERS[name]} is not measured: --peers names no folder that has {name}/bin/{name}.\n")
    return found


def run(command: Command, folder: Path, expected: int = 0, **variables: str) -> Usage:
    """With bytecode kept in the folder, whatever this shell says."""
    quiet = {"SODA_CORE_TELEMETRY_ENABLED": "false", "AWS_EC2_METADATA_DISABLED": "true", "PYTHONDONTWRITEBYTECODE": ""}
    own = {"PYTHONPYCACHEPREFIX": str(folder / "bytecode"), "LAKEPACT_CACHE_DIR": str(folder / "cache")}
    with tempfile.TemporaryFile() as output:
        started = time.perf_counter()
        environment = {**os.environ, **quiet, **own, **variables}
        process = subprocess.Popen(command, stdout=output, stderr=output, cwd=folder, env=environment)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - started, os.waitstatus_to_exitcode(status)
        if process.returncode != expected:
            output.seek(0)
            raise RuntimeError(f"{command[0]} ended with {process.returncode}:\n{output.read()[-3000:].decode()}")
    return Usage(
        seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10), usage.ru_utime + usage.ru_stime
    )


def apart(write: Callable[..., Path], *arguments: object) -> Path:
    """In a process of its own: on Linux, a command's peak memory starts from that of the process that runs it."""
    with ProcessPoolExecutor(1, get_context("spawn")) as other:
        return other.submit(write, *arguments).result()


def side_by_side(commands: Mapping[str, Command], folder: Path, repeats: int, expected: int = 0) -> dict[str, Usage]:
    """Medians, of turns taken in rotation so that noise falls on all alike. A first turn compiles and warms."""
    turns = [{name: run(command, folder, expected) for name, command in commands.items()} for _ in range(repeats + 1)][
        1:
    ]
    return {
        name: Usage(*(statistics.median(getattr(turn[name], of) for turn in turns) for of in vars(turns[0][name])))
        for name in commands
    }


def _rounded(figure: float) -> str:
    decimals = 0 if figure == int(figure) or figure >= 20 else 2 if figure >= 0.1 else 3
    return f"{figure:,.{decimals}f}"


@dataclass
class Report:
    columns: Sequence[str]
    misses: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")
        print(f"| Work | Target | {' | '.join(self.columns)} |\n|---|---|{'---|' * len(self.columns)}", flush=True)

    def row(self, work: str, target: float | None, unit: str, figures: Mapping[str, float], **notes: str) -> None:
        """The target is the most that Lakepact's figure may be."""
        cells = {name: f"{_rounded(figure)} {unit}" for name, figure in figures.items()}
        cells |= {name: f"{cells[name]} ({note})" if name in cells else note for name, note in notes.items()}
        if target is not None and figures["Lakepact"] > target:
            self.misses.append(work)
            cells["Lakepact"] += ", **a miss**"
        limit = "" if target is None else f"≤ {target:g} {unit}"
        print(f"| {work} | {limit} | {' | '.join(cells.get(name, '') for name in self.columns)} |", flush=True)
