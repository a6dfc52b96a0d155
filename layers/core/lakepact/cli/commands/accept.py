"""`lakepact accept`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from lakepact.api import as_of_time
from lakepact.checks.acceptance import Acceptance
from lakepact.cli.arguments import accepted_contract, data_arguments, memory_in_bytes
from lakepact.cli.options import AsOf, ScratchDatabase, ServerName, SuiteFiles, Variables
from lakepact.cli.output import Format, refusals_reported, spinner, unreadable_reported
from lakepact.cli.text import badge, say
from lakepact.engines.engine import AthenaOptions
from lakepact.errors import Refused
from lakepact.lint.accepted_file import AcceptedFile
from lakepact.model.timestamps import read_moment
from lakepact.runner.accepting import suite_with, todays_offenders
from lakepact.runner.context import RunContext
from lakepact.runner.data_arguments import assign_data
from lakepact.runner.needed_data import parts_read_by
from lakepact.sources.source import Sources
from lakepact.storage.measurements import FolderStore
from lakepact.words import counted, listed


def command(
    contract: Annotated[Path, typer.Argument(metavar="CONTRACT")],
    clauses: Annotated[list[str], typer.Option("--clause", metavar="ID", help="The broken clause. May be repeated.")],
    until: Annotated[str, typer.Option(metavar="DATE", help="From this date on, the offenders fail it again.")],
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why they are accepted. Results show it.")],
    data: Annotated[
        list[str] | None, typer.Argument(metavar="[[OBJECT=]PATH]...", help="Files, folders or globs.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The suite file to write or add to. Default: standard output.")
    ] = None,
    server: ServerName = None,
    variables: Variables = None,
    as_of: AsOf = None,
    suite_files: SuiteFiles = None,
    memory_limit: Annotated[str | None, typer.Option(metavar="SIZE", help="DuckDB's memory limit.")] = None,
    scratch_database: ScratchDatabase = None,
) -> None:
    """Write a suite file that accepts today's offenders of a clause, so that only new ones fail it."""
    with refusals_reported(Format.TEXT), unreadable_reported():
        end, now = read_moment(until), as_of_time(as_of)
        if end is None:
            raise Refused(f"--until {until} is not an ISO 8601 date; write it like 2026-07-01")
        if not reason.strip():
            raise Refused("--reason is empty; say why the offenders are accepted")
        file = AcceptedFile.at(out)
        others = [path for path in suite_files or () if not file.is_at(path)]
        compiled = accepted_contract(contract, server, variables, strict=False, suite_files=[*file.existing, *others])
        for clause_id in clauses:
            suite_with(compiled, clause_id)
            file.refuse_if_accepted_elsewhere(compiled, clause_id)
        targets = assign_data(compiled, data_arguments(data or [], compiled))
        limit = None if memory_limit is None else memory_in_bytes(memory_limit)
        with Sources(AthenaOptions(scratch_database=scratch_database), limit) as sources, spinner() as progress:
            context = RunContext(sources, now, as_of is not None, targets, progress, FolderStore.of_user())
            context.parts = parts_read_by(compiled, now)
            found = {
                key: todays_offenders(compiled, key, end, reason.strip(), context) for key in dict.fromkeys(clauses)
            }
        content = file.with_accepted(compiled, found)
        if out:
            file.save(content)
        else:
            sys.stdout.buffer.write(content)  # a document is UTF-8, whatever the terminal is
    for clause_id, acceptance in found.items():
        say(badge("accepted"), (clause_id, "bold"), f": {_described(acceptance)}, until {until}", is_error=not out)
    if end <= now:
        say(badge("warning"), f"{until} has passed, so these offenders still fail; give a later date", is_error=True)
    if out:
        say(f"Check with --suite {out}, or upload it to your stack.")


def _described(acceptance: Acceptance) -> str:
    how = acceptance.identification
    by = f"by {listed(how.key)}" if how.key else "by their values" if how.has_digests else f"counted by {how.grain}"
    return f"{counted(acceptance.counts.total(), 'row')}, {by}"
