"""`lakepact local`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from lakepact.cli.arguments import assigned
from lakepact.cli.options import Variables
from lakepact.cli.output import Format, refusals_reported
from lakepact.errors import Refused
from lakepact.words import how_to_add


class LocalEngine(StrEnum):
    DUCKDB = "duckdb"
    TRINO = "trino"


def command(
    folder: Annotated[
        Path | None,
        typer.Argument(
            metavar="[DIR]", help="Holds contracts/<team>/ and lake/<database>/<table>/. Default: an example."
        ),
    ] = None,
    engine: Annotated[
        LocalEngine, typer.Option(help="trino runs the checks through pyathena on a real Trino.")
    ] = LocalEngine.DUCKDB,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="The dashboard's port. Default: 8642, or a free one.")
    ] = None,
    once: Annotated[bool, typer.Option("--once", help="Run everything once, then stop.")] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="SITE", help="With --once: write the dashboard to this folder.")
    ] = None,
    alerts: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Add each SNS message to this file, as JSON Lines.")
    ] = None,
    state: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep the stack's history in this folder, across restarts.")
    ] = None,
    repeat_after: Annotated[
        int | None,
        typer.Option(min=0, max=1440, metavar="MINUTES", help="Send an unacknowledged page again after this long."),
    ] = None,
    variables: Variables = None,
) -> None:
    """Run the whole stack on this machine, with no AWS account."""
    with refusals_reported(Format.TEXT):
        if out and not once:
            raise Refused("--out needs --once")
        try:
            from lakepact.cli.local import LocalOptions, run_once, run_until_stopped
        except ModuleNotFoundError as missing:
            raise Refused(f"this needs {missing.name}; {how_to_add('local')}") from None
        parameters = {"Variables": ",".join(f"{name}={value}" for name, value in assigned(variables).items())}
        if repeat_after is not None:
            parameters["RepeatPagesAfterMinutes"] = str(repeat_after)
        options = LocalOptions(folder, engine == LocalEngine.TRINO, parameters, alerts, state)
        if once:
            run_once(options, out)
        else:
            run_until_stopped(options, port)
