"""The program itself. Its commands are the modules of `commands/`."""

import atexit
import gc
import os
import pkgutil
import sys
import traceback
from importlib import import_module
from typing import Annotated

import typer

import lakepact
from lakepact.cli import commands
from lakepact.cli.output import UNVERIFIED
from lakepact.cli.streams import unfailing

app = typer.Typer(
    help="Enforce data contracts on a lake, on a laptop and in a pipeline.",
    epilog="Exit codes: 0 pass or warn; 1 the data breaks the contract; 2 refused; 3 could not be verified.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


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


for name in [module.name for module in pkgutil.iter_modules(commands.__path__)]:
    command = import_module(f"{commands.__name__}.{name}").command
    if isinstance(command, typer.Typer):
        app.add_typer(command, name=name)
    else:
        app.command(name)(command)


def main() -> None:
    # Importing makes many objects that last, and the collector would walk them again and again, and once more at exit.
    gc.set_threshold(200_000, 20, 50)
    atexit.register(gc.freeze)
    sys.stdout, sys.stderr = unfailing(sys.stdout), unfailing(sys.stderr)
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
