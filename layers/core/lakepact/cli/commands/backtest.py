"""`lakepact backtest`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from msgspec import structs

from lakepact.api import as_of_time
from lakepact.cli.arguments import accepted_contract, data_arguments
from lakepact.cli.backtest_text import print_backtest
from lakepact.cli.options import Output, ScratchDatabase, ServerName, SuiteFiles, Variables
from lakepact.cli.output import Format, print_json, refusals_reported, spinner, unreadable_reported
from lakepact.cli.text import say
from lakepact.engines.engine import AthenaOptions
from lakepact.runner.backtest import backtest
from lakepact.runner.context import RunContext
from lakepact.runner.data_arguments import assign_data
from lakepact.sources.source import Sources
from lakepact.storage.measurements import FolderStore

if TYPE_CHECKING:
    from lakepact.local.site_folder import SiteFolder


def command(
    contract: Annotated[Path, typer.Argument(metavar="CONTRACT")],
    data: Annotated[
        list[str] | None, typer.Argument(metavar="[[OBJECT=]PATH]...", help="Files, folders or globs.")
    ] = None,
    output: Output = Format.TEXT,
    as_of: Annotated[
        str | None, typer.Option(metavar="TIME", help="Judge the periods that were closed at this ISO 8601 time.")
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Also write a page of charts to this folder.")] = None,
    server: ServerName = None,
    variables: Variables = None,
    suite_files: SuiteFiles = None,
    scratch_database: ScratchDatabase = None,
) -> None:
    """Show what the watch would have said of each past period, from what was known then."""
    with refusals_reported(output), unreadable_reported():
        accepted = accepted_contract(contract, server, variables, strict=False, suite_files=suite_files)
        targets = assign_data(accepted, data_arguments(data or [], accepted))
        site = _site_at(out) if out else None
        with Sources(AthenaOptions(scratch_database=scratch_database)) as sources, spinner() as progress:
            context = RunContext(
                sources, as_of_time(as_of), as_of is not None, targets, progress, FolderStore.of_user()
            )
            record = backtest(accepted, context, with_charts=site is not None)
        if site:
            site.add_backtest(record)
            record = structs.replace(record, objects=[structs.replace(found, charts=None) for found in record.objects])
    print_json(record) if output == Format.JSON else print_backtest(record)
    if out:
        serve = f"python -m http.server --bind 127.0.0.1 -d {shlex.quote(str(out))}"
        say(f"Wrote the charts. To see them: {serve}, then open http://127.0.0.1:8000/#/backtest", is_error=True)


def _site_at(folder: Path) -> "SiteFolder":
    from lakepact.local.site_folder import SiteFolder  # only --out needs the monitoring code

    return SiteFolder(folder)
