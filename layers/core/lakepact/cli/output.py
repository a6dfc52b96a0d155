"""What every command shares: formats, exit codes, progress, and how a refusal is reported."""

import json
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from typing import Any

import typer

from lakepact.cli import BROKEN, REFUSED, UNVERIFIED
from lakepact.cli.junit import refusal_as_junit
from lakepact.cli.text import print_refusal, say
from lakepact.errors import CannotVerify, Refused, Unavailable
from lakepact.records import to_json
from lakepact.results.reports import LintReport
from lakepact.words import printable

QUIET_SECONDS = 10


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"


def exit_code(state: str) -> int:
    return {"pass": 0, "warn": 0, "fail": BROKEN, "critical": BROKEN}.get(state, UNVERIFIED)


def print_json(value: Any) -> None:
    text = json.dumps(value, default=to_json, indent=2, ensure_ascii=sys.stdout.encoding.lower() != "utf-8")
    if not text.isascii():  # JSON leaves the control characters above ASCII as they are, and a terminal obeys them
        text = "".join(char if char < "\x7f" or char.isprintable() else json.dumps(char)[1:-1] for char in text)
    print(text)


@contextmanager
def refusals_reported(output: str) -> Iterator[None]:
    try:
        yield
    except Refused as refusal:
        report = getattr(refusal, "report", None) or LintReport(None, refusal.diagnostics)
        if output == "json":
            print_json(report.record())
        else:
            print_refusal(report)
            if output == "junit":
                print(refusal_as_junit(report))
        raise typer.Exit(REFUSED) from None


@contextmanager
def spinner() -> Iterator[Callable[[str], None]]:
    """Yields the function to tell what is being done. In a log, only work that takes long gets a line."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.text import Text

        with Console(stderr=True).status("") as status:
            yield lambda doing: status.update(Text(printable(doing)))
        return
    latest, done = ["starting"], threading.Event()

    def report() -> None:
        seconds = 0
        while not done.wait(QUIET_SECONDS):
            seconds += QUIET_SECONDS
            print(f"[{seconds} s] {printable(latest[-1])}", file=sys.stderr, flush=True)

    threading.Thread(target=report, daemon=True).start()
    try:
        yield latest.append
    finally:
        done.set()


@contextmanager
def progress_bar(total: int) -> Iterator[tuple[Callable[[str], None], Callable[[], None]]]:
    """Yields the function to tell what is being done, and the one to call when a step is done."""
    if not sys.stderr.isatty():
        steps: list[None] = []
        with spinner() as tell:
            yield (lambda doing: tell(f"{len(steps):,} of {total:,} done; {doing}")), lambda: steps.append(None)
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

    columns = BarColumn(), MofNCompleteColumn(), TextColumn("{task.description}", markup=False)
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=total)
        yield (lambda doing: bar.update(task, description=printable(doing))), lambda: bar.advance(task)


@contextmanager
def unreadable_reported() -> Iterator[None]:
    """For commands that describe data, and so have no result in which to say that it cannot be read."""
    try:
        yield
    except (CannotVerify, Unavailable) as why:
        say(("error", "bold red"), f": {why}", is_error=True)
        raise typer.Exit(UNVERIFIED) from None
