"""`lakepact init`."""

import sys
from collections.abc import Callable, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Annotated

import typer

from lakepact.api import as_of_time
from lakepact.cli.draft_text import print_cost, print_entries, print_estimate, print_violations
from lakepact.cli.options import AsOf, ScratchDatabase, Team
from lakepact.cli.output import exit_code, progress_bar, refusals_reported, spinner, unreadable_reported
from lakepact.documents.node import Node
from lakepact.engines.engine import AthenaOptions
from lakepact.errors import Refused
from lakepact.model.targets import Access
from lakepact.profiling.drafting.budget import Budget
from lakepact.profiling.drafting.draft import Draft
from lakepact.profiling.drafting.drafter import Drafter
from lakepact.profiling.drafting.folder import DraftFolder, Entry, make_folder
from lakepact.profiling.drafting.sources import draft_for, stated_settings
from lakepact.profiling.drafting.tables import tables_in
from lakepact.profiling.drafting.writing import as_yaml
from lakepact.results.verdicts import State, overall
from lakepact.runner.context import RunContext
from lakepact.sources.source import Sources

BUDGET_FOR_MANY = Decimal(5)  # dollars


def command(
    source: Annotated[
        str,
        typer.Argument(
            metavar="SOURCE",
            help="database.table, or a file, folder, glob or S3 path. With --out, a database or a folder.",
        ),
    ],
    out: Annotated[
        Path | None, typer.Option("--out", metavar="DIR", help="Write a contract for each table to this folder.")
    ] = None,
    team: Team = None,
    force: Annotated[
        bool, typer.Option("--force", help="With --out, replace the contracts that are already there.")
    ] = False,
    budget: Annotated[
        str | None,
        typer.Option(
            metavar="DOLLARS", help=f"The most to spend on Athena. Default: {BUDGET_FOR_MANY} for many tables."
        ),
    ] = None,
    explain: Annotated[bool, typer.Option("--explain", help="Say what it would cost, and read no rows.")] = False,
    as_of: AsOf = None,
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
    """Draft a contract that passes on a table or on files. With --out, draft one for each table, and link them."""
    with (
        refusals_reported("text"),
        unreadable_reported(),
        Sources(AthenaOptions(scratch_database=scratch_database)) as sources,
    ):
        settings = stated_settings({"encoding": encoding, "quote": quote, "sheet": sheet})
        access = Access(region, workgroup, staging_dir)
        drafter = Drafter(RunContext(sources, as_of_time(as_of)), Budget(_dollars(budget)))
        if out is None:
            if force:
                raise Refused("--force needs --out")
            draft = draft_for(source, name, access, settings)
            draft.team = team
            states = _draft_one(draft, drafter, explain=explain)
        else:
            if name:
                raise Refused("--name does not go with --out, which names each contract after its table")
            tables = tables_in(source, out, access, settings, sources)
            if len(tables) > 1:
                drafter.budget.limit = drafter.budget.limit or BUDGET_FOR_MANY
            folder = DraftFolder(tables, out, drafter, overwrite=force)
            new = [entry for entry in folder.entries if not entry.is_kept]
            _for_each(new, lambda entry: folder.open(entry, access, settings, team), drafter)
            states = _draft_many(folder, out, drafter, explain=explain)
    raise typer.Exit(exit_code(overall(["pass", *states])))


def _dollars(written: str | None) -> Decimal | None:
    dollars = written and Node(written.strip().removeprefix("$")).number
    if written is not None and not (dollars and dollars > 0):
        raise Refused("--budget must be a number of dollars above 0, such as 2.50")
    return dollars or None


def _draft_one(draft: Draft, drafter: Drafter, *, explain: bool) -> list[State]:
    with spinner() as drafter.progress:
        drafter.measure(draft)
    print_estimate(drafter, is_asked_for=explain)
    if explain:
        return []
    with spinner() as drafter.progress:
        violations = drafter.fill_in(draft)
    draft.is_watched = not draft.is_stale  # one file is often an old extract, whose later loads would all be missing
    sys.stdout.buffer.write(as_yaml(draft).encode())  # a file of YAML is UTF-8, whatever the terminal is
    print_violations(violations)
    print_cost(drafter.budget)
    return [violation.state for violation in violations]


def _draft_many(folder: DraftFolder, out: Path, drafter: Drafter, *, explain: bool) -> list[State]:
    print_estimate(drafter, is_asked_for=explain)
    if not explain:
        make_folder(out)
        _for_each(folder.smallest_first(), folder.draft, drafter)
        with spinner() as drafter.progress:
            folder.link()
    print_entries(folder.entries, out, is_planned=explain)
    print_cost(drafter.budget)
    return [entry.state for entry in folder.entries]


def _for_each(entries: Sequence[Entry], work: Callable[[Entry], None], drafter: Drafter) -> None:
    with progress_bar(len(entries)) as (drafter.progress, advance):
        for entry in entries:
            drafter.progress(entry.table.name)
            work(entry)
            advance()
