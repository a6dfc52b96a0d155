"""`lakepact backtest`."""

from pathlib import Path
from typing import Annotated

import typer

from lakepact.api import as_of_time
from lakepact.cli.arguments import accepted_contract, data_arguments
from lakepact.cli.backtest_text import print_backtest
from lakepact.cli.options import Output, ScratchDatabase, ServerName, SuiteFiles, Variables
from lakepact.cli.output import Format, print_json, refusals_reported, spinner, unreadable_reported
from lakepact.engines.engine import AthenaOptions
from lakepact.runner.backtest import backtest
from lakepact.runner.context import RunContext
from lakepact.runner.data_arguments import assign_data
from lakepact.sources.source import Sources
from lakepact.storage.measurements import FolderStore


def command(
    contract: Annotated[Path, typer.Argument(metavar="CONTRACT")],
    data: Annotated[
        list[str] | None, typer.Argument(metavar="[[OBJECT=]PATH]...", help="Files, folders or globs.")
    ] = None,
    output: Output = Format.TEXT,
    as_of: Annotated[
        str | None, typer.Option(metavar="TIME", help="Judge the periods that were closed at this ISO 8601 time.")
    ] = None,
    server: ServerName = None,
    variables: Variables = None,
    suite_files: SuiteFiles = None,
    scratch_database: ScratchDatabase = None,
) -> None:
    """Show what the watch would have said of each past period, from what was known then."""
    with refusals_reported(output), unreadable_reported():
        accepted = accepted_contract(contract, server, variables, strict=False, suite_files=suite_files)
        targets = assign_data(accepted, data_arguments(data or [], accepted))
        with Sources(AthenaOptions(scratch_database=scratch_database)) as sources, spinner() as progress:
            context = RunContext(
                sources, as_of_time(as_of), as_of is not None, targets, progress, FolderStore.of_user()
            )
            record = backtest(accepted, context)
    print_json(record) if output == Format.JSON else print_backtest(record)
