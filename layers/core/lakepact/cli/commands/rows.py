"""`lakepact rows`."""

import shutil
import sys
from pathlib import Path
from typing import Annotated

import typer

from lakepact.api import as_of_time
from lakepact.aws.contracts import published_contract
from lakepact.checks import metrics
from lakepact.checks.check import Check
from lakepact.cli import UNVERIFIED
from lakepact.cli.arguments import memory_in_bytes
from lakepact.cli.failed_rows import print_failed_rows, write_failed_rows
from lakepact.cli.options import DEFAULT_STACK, GATE_MEMORY, MemoryLimit, ScratchDatabase, StackName, Team, Unmasked
from lakepact.cli.output import Format, refusals_reported, spinner, unreadable_reported
from lakepact.cli.stacks import lake_of, open_stack
from lakepact.engines.engine import AthenaOptions
from lakepact.errors import Refused
from lakepact.failed_rows.destination import Destination
from lakepact.model.targets import Access
from lakepact.runner.accepting import suite_with
from lakepact.runner.context import RunContext
from lakepact.runner.suite import run_suite
from lakepact.sources.source import Sources
from lakepact.storage.measurements import FolderStore
from lakepact.words import printable


def command(
    contract_id: Annotated[str, typer.Argument(metavar="CONTRACT_ID")],
    clause_id: Annotated[str | None, typer.Argument(metavar="[CLAUSE]", help="Default: every broken clause.")] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            "--out", "--failed-rows", metavar="FILE", help="A .csv or .parquet file. Default: CSV on standard output."
        ),
    ] = None,
    unmasked: Unmasked = False,
    team: Team = None,
    stack_name: StackName = DEFAULT_STACK,
    workgroup: Annotated[
        str | None, typer.Option(metavar="NAME", help="The Athena workgroup to query in. Default: the stack's.")
    ] = None,
    scratch_database: ScratchDatabase = None,
    memory_limit: MemoryLimit = GATE_MEMORY,
) -> None:
    """Get the rows that now break a contract in a stack. The lake is read with your own credentials."""
    with refusals_reported(Format.TEXT), unreadable_reported():
        limit = memory_in_bytes(memory_limit)
        with open_stack(stack_name) as stack:
            contract, targets = published_contract(stack, stack.find(contract_id, team))
        suites = contract.suites if clause_id is None else [suite_with(contract, clause_id)]
        if clause_id is not None and not _has_rows(suites[0].checks[clause_id]):
            raise Refused(f"{clause_id} is about the table, not about single rows; see `lakepact status {contract_id}`")
        # Nobody but a deployed stack may define tables in its scratch database.
        scratch = scratch_database or (stack.outputs.get("ScratchDatabase") if stack.local else None)
        access = Access(stack.region, workgroup or stack.outputs.get("WorkGroup"))
        athena = AthenaOptions(access, scratch) if stack.has_athena else None
        with lake_of(stack), Sources(athena, limit) as sources:
            destination = Destination(out or sources.duckdb.scratch / "rows.csv", unmasked)
            destination.prepare([])
            with spinner() as progress:
                context = RunContext(sources, as_of_time(None), False, targets, progress, FolderStore.of_user())
                runs = [run_suite(contract, suite, context, [clause_id] if clause_id else None) for suite in suites]
                written = write_failed_rows(contract, runs, destination, context)
            if written.path and out is None:
                _print_file(destination.path)
    print_failed_rows(written, is_error=True, names_file=out is not None)
    raise typer.Exit(UNVERIFIED if any(clause.has_rows for clause in written.unlisted) else 0)


def _has_rows(check: Check) -> bool:
    return check.metric.counts_rows or isinstance(check.metric, metrics.MalformedLines | metrics.FailedRowsQuery)


def _print_file(path: Path) -> None:
    with path.open("rb") as file:
        if not sys.stdout.isatty():
            shutil.copyfileobj(file, sys.stdout.buffer)
            return
        for line in file:
            print(printable(line.decode().removesuffix("\n")))
