"""`lakepact init`."""

import sys
from typing import Annotated

import typer

from lakepact.api import as_of_time
from lakepact.cli.options import ScratchDatabase
from lakepact.cli.output import exit_code, refusals_reported, spinner, unreadable_reported
from lakepact.cli.text import badge, say
from lakepact.engines.engine import AthenaOptions
from lakepact.model.targets import Access
from lakepact.profiling.drafting.sources import draft_for
from lakepact.profiling.drafting.trials import fill_in
from lakepact.profiling.drafting.writing import as_yaml
from lakepact.results.verdicts import overall
from lakepact.runner.context import RunContext
from lakepact.sources.source import Sources


def command(
    source: Annotated[
        str, typer.Argument(metavar="TABLE_OR_FILE", help="database.table, or a file, folder, glob or S3 path.")
    ],
    name: Annotated[
        str | None,
        typer.Option(
            "--name", metavar="NAME", help="The name of the contract and its object. Default: the data's name."
        ),
    ] = None,
    encoding: Annotated[
        str,
        typer.Option(
            "--encoding", metavar="NAME", help="The encoding of text files, such as windows-1252. Default: UTF-8."
        ),
    ] = "",
    quote: Annotated[
        str, typer.Option("--quote", metavar="CHARACTER", help="The quote character of CSV files, or `none`.")
    ] = "",
    sheet: Annotated[str, typer.Option("--sheet", metavar="NAME", help="The sheet to read from a workbook.")] = "",
    region: Annotated[str | None, typer.Option(metavar="NAME", help="The table's AWS region.")] = None,
    workgroup: Annotated[
        str | None, typer.Option(metavar="NAME", help="The Athena workgroup. Default: primary.")
    ] = None,
    staging_dir: Annotated[
        str | None,
        typer.Option(metavar="S3_PATH", help="Where Athena writes results, if the workgroup does not say."),
    ] = None,
    scratch_database: ScratchDatabase = None,
) -> None:
    """Print a draft contract that passes on a table or on files."""
    with refusals_reported("text"), unreadable_reported():
        settings = {"encoding": encoding, "quote": quote, "sheet": sheet}
        draft = draft_for(source, name, Access(region, workgroup, staging_dir), settings)
        with Sources(AthenaOptions(scratch_database=scratch_database)) as sources, spinner() as progress:
            violations = fill_in(draft, RunContext(sources, as_of_time(None), progress=progress))
    sys.stdout.buffer.write(as_yaml(draft).encode())  # a file of YAML is UTF-8, whatever the terminal is
    for violation in violations:
        say(badge(violation.state), (violation.id, "bold"), f": {violation.reason}", is_error=True)
    raise typer.Exit(exit_code(overall(["pass", *(violation.state for violation in violations)])))
