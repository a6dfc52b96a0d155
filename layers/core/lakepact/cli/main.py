"""The `lakepact` program. Each command is a module of `commands/`, which is imported only when that command runs."""

import atexit
import gc
import io
import os
import sys
import traceback
from importlib import import_module
from keyword import iskeyword
from typing import Annotated, Any, TextIO

import typer
from typer.core import TyperGroup
from typer.main import get_group

import lakepact
from lakepact.cli import UNVERIFIED

COMMANDS = {
    "init": "Draft contracts from a table, files or a whole database.",
    "import": "Write contracts from dbt's or Soda's tests.",
    "lint": "Validate contracts, and list what is enforced.",
    "check": "Check files or tables against a contract.",
    "backtest": "Show what the watch would have said of each past period.",
    "gate": "Check a delivery, then release it or block it.",
    "run": "Gate the delivery that a project file names.",
    "accept": "Accept a clause's known offenders, so that only new ones fail it.",
    "profile": "Profile data, and compare profiles.",
    "diff": "List the changes between two versions of a contract.",
    "impact": "List what is downstream of a contract.",
    "export": "Print a contract as ODCS, with its suite files applied, or for dbt.",
    "evidence": "Write or verify evidence for an audit.",
    "local": "Run the whole stack on this machine.",
    "upload": "Upload contracts to a stack.",
    "withdraw": "Withdraw an upload from a stack.",
    "status": "Show the state of a stack's contracts.",
    "rows": "Get the rows that break a contract in a stack.",
    "trigger": "Have a stack check a contract now.",
    "ack": "Acknowledge an incident.",
    "snooze": "Hold back the alerts about a contract or a table.",
    "doctor": "Test a stack end to end.",
    "rebuild": "Have a stack rebuild what it publishes.",
}


def load_command(name: str) -> Any:
    module = f"{name}_" if iskeyword(name) else name
    command, parent = import_module(f"lakepact.cli.commands.{module}").command, typer.Typer(rich_markup_mode=None)
    if isinstance(command, typer.Typer):
        parent.add_typer(command, name=name)
    else:
        parent.command(name)(command)
    return get_group(parent).commands[name]


class _LazyGroup(TyperGroup):
    """Holds a placeholder for each command, which is enough for --help and for "Did you mean"."""

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        name, _, rest = super().resolve_command(ctx, args)
        return name, load_command(args[0]), rest


app = typer.Typer(
    cls=_LazyGroup,
    help="Enforce data contracts on a lake, on a laptop and in a pipeline.",
    epilog="Exit codes: 0 pass or warn; 1 the data breaks the contract; 2 refused; 3 could not be verified.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for name, summary in COMMANDS.items():
    app.command(name, short_help=summary)(lambda: None)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"lakepact {lakepact.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


class _Pipe(io.FileIO):
    def write(self, content: Any, /) -> int:
        try:
            return super().write(content)
        except BrokenPipeError:
            return len(content)


def _unfailing(stream: TextIO) -> TextIO:
    """Printing must not change the exit code, even if the reader has left or the terminal is not UTF-8."""
    if not isinstance(stream, io.TextIOWrapper):
        return stream
    if stream.isatty():
        stream.reconfigure(errors="backslashreplace")
        return stream
    pipe = io.BufferedWriter(_Pipe(stream.fileno(), "w", closefd=False))
    is_eager = stream.line_buffering or stream.write_through
    return io.TextIOWrapper(pipe, stream.encoding, "backslashreplace", line_buffering=is_eager)


def main() -> None:
    # Importing makes many objects that last, and the collector would walk them again and again, and once more at exit.
    gc.set_threshold(200_000, 20, 50)
    atexit.register(gc.freeze)
    sys.stdout, sys.stderr = _unfailing(sys.stdout), _unfailing(sys.stderr)
    try:
        app()
    except Exception as error:  # noqa: BLE001
        # Python's own exit code, 1, would say that the data is bad. An error's text may quote data, so it is not shown.
        if os.environ.get("LAKEPACT_DEBUG"):
            traceback.print_exc()
        cause = "ran out of memory" if isinstance(error, MemoryError) else f"met a bug ({type(error).__name__})"
        if isinstance(error, OSError) and error.strerror:
            cause = f"was stopped by the system ({error.strerror})"
        print(f"error: lakepact {cause}. Set LAKEPACT_DEBUG=1 to see where.", file=sys.stderr)
        sys.exit(UNVERIFIED)
