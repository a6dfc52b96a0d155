"""`lakepact init`."""

import sys
from typing import Annotated

import typer

from lakepact.cli.options import ScratchDatabase
from lakepact.cli.output import exit_code, refusals_reported, spinner
from lakepact.cli.unreadable import unreadable_reported


def command(
    source: Annotated[
        str, typer.Argument(metavar="TABLE_OR_FILE", help="database.table, or a file, folder, glob or S3 path.")
    ],
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="For the contract and its object; else the data's own.")
    ] = None,
    encoding: Annotated[
        str, typer.Option("--encoding", metavar="NAME", help="Of text files that are not UTF-8, such as windows-1252.")
    ] = "",
    quote: Annotated[
        str, typer.Option("--quote", metavar="CHARACTER", help="Of CSV files: the quote character, or none.")
    ] = "",
    sheet: Annotated[str, typer.Option("--sheet", metavar="NAME", help="Of a workbook: the sheet to read.")] = "",
    region: Annotated[str | None, typer.Option(metavar="NAME", help="Of the table.")] = None,
    workgroup: Annotated[str | None, typer.Option(metavar="NAME", help="Athena's; else primary.")] = None,
    staging_dir: Annotated[
        str | None,
        typer.Option(metavar="S3_PATH", help="For Athena's results, if the workgroup has no place for them."),
    ] = None,
    scratch_database: ScratchDatabase = None,
) -> None:
    """Print a draft contract that passes on a table or on files."""
    from lakepact.api import as_of_time
    from lakepact.cli.text import badge, say
    from lakepact.engines.engine import AthenaOptions
    from lakepact.model.targets import Access
    from lakepact.profiling.drafting.sources import draft_for
    from lakepact.profiling.drafting.trials import fill_in
    from lakepact.profiling.drafting.writing import as_yaml
    from lakepact.results.verdicts import overall
    from lakepact.runner.context import RunContext
    from lakepact.sources.source import Sources

    with refusals_reported("text"), unreadable_reported():
        settings = {"encoding": encoding, "quote": quote, "sheet": sheet}
        draft = draft_for(source, name, Access(region, workgroup, staging_dir), settings)
        with Sources(AthenaOptions(scratch_database=scratch_database)) as sources, spinner() as progress:
            violations = fill_in(draft, RunContext(sources, as_of_time(None), progress=progress))
    sys.stdout.buffer.write(as_yaml(draft).encode())  # a file of YAML is UTF-8, whatever the terminal is
    for violation in violations:
        say(badge(violation.state), (violation.id, "bold"), f": {violation.reason}", is_error=True)
    raise typer.Exit(exit_code(overall(["pass", *(each.state for each in violations)])))
