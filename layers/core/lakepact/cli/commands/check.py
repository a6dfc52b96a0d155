"""`lakepact check`."""

import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from lakepact.api import as_of_time
from lakepact.cli import UNVERIFIED
from lakepact.cli.arguments import accepted_contract, all_variables, data_arguments, memory_in_bytes, snapshot_arguments
from lakepact.cli.failed_rows import destination_for, print_failed_rows, write_failed_rows
from lakepact.cli.junit import check_as_junit
from lakepact.cli.lineage import lineage_events
from lakepact.cli.options import (
    AsOf,
    FailedRowsTo,
    LineageTo,
    ScratchDatabase,
    ServerName,
    Strict,
    SuiteFiles,
    Unmasked,
    Variables,
)
from lakepact.cli.output import exit_code, print_json, refusals_reported, spinner
from lakepact.cli.text import print_check, print_explanation
from lakepact.contracts.compiler import Contract
from lakepact.engines.engine import AthenaOptions
from lakepact.errors import Refused
from lakepact.results.explanations import Explanation
from lakepact.results.reports import CheckReport
from lakepact.runner.context import RunContext
from lakepact.runner.contract import check_contract, explain_contract, require_snapshots
from lakepact.runner.data_arguments import Targets, assign_data
from lakepact.sources.source import Sources
from lakepact.storage.histories import Histories
from lakepact.storage.measurements import FolderStore
from lakepact.words import printable


class CheckFormat(StrEnum):
    TEXT = "text"
    JSON = "json"
    JUNIT = "junit"


def command(
    contract: Annotated[Path, typer.Argument(metavar="CONTRACT", help="A file, or a folder of contracts.")],
    data: Annotated[
        list[str] | None, typer.Argument(metavar="[[OBJECT=]PATH]...", help="Files, folders, globs or tables.")
    ] = None,
    output: Annotated[CheckFormat, typer.Option("--format")] = CheckFormat.TEXT,
    server: ServerName = None,
    variables: Variables = None,
    as_of: AsOf = None,
    where: Annotated[
        str | None, typer.Option(metavar="SQL", help="Check only the rows that match, in place of lakepact.where.")
    ] = None,
    strict: Strict = False,
    suite_files: SuiteFiles = None,
    failed_rows: FailedRowsTo = None,
    unmasked: Unmasked = False,
    lineage: LineageTo = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Add this run to a copy of the dashboard in this folder.")
    ] = None,
    full: Annotated[bool, typer.Option("--full", help="Read all the data, and reuse no cached result.")] = False,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show the queries and their maximum cost, without running them.")
    ] = False,
    snapshots: Annotated[
        list[str] | None,
        typer.Option("--snapshot", metavar="[OBJECT=]ID", help="Read this Iceberg snapshot or Delta version."),
    ] = None,
    memory_limit: Annotated[
        str | None,
        typer.Option(metavar="SIZE", help="DuckDB's memory limit, such as 2GB. Beyond it, work spills to disk."),
    ] = None,
    scratch_database: ScratchDatabase = None,
) -> None:
    """Check files against a contract, or against a folder of them. With no path, check the contract's server."""
    athena = AthenaOptions(scratch_database=scratch_database)

    @contextmanager
    def run_context(accepted: Contract, targets: Targets) -> Iterator[RunContext]:
        with (
            Sources(athena, memory, snapshots=snapshot_arguments(snapshots, accepted)) as sources,
            spinner() as progress,
        ):
            context = RunContext(
                sources,
                moment,
                as_of is not None,
                targets,
                progress,
                FolderStore.of_user(),
                full,
                histories=Histories.of_user(),
                needs_whole_rows=unmasked,
            )
            require_snapshots(accepted, context)
            yield context

    def run(accepted: Contract, targets: Targets) -> CheckReport | Explanation:
        if explain:
            with run_context(accepted, targets) as context:
                return explain_contract(accepted, context)
        add_to_dashboard = _dashboard_at(out)
        destination = destination_for(failed_rows, accepted, targets, unmasked=unmasked)
        with (
            lineage_events(lineage, accepted, f"{accepted.id}.check") as events,
            run_context(accepted, targets) as context,
        ):
            report = check_contract(accepted, context)
            written = write_failed_rows(accepted, report.runs, destination, context) if destination else None
            if events:
                events.checked(report, targets)
        add_to_dashboard(report)
        return replace(report, failed_rows=written)

    with refusals_reported(output):
        moment, memory = as_of_time(as_of), None if memory_limit is None else memory_in_bytes(memory_limit)
        results = {"--out": out, "--failed-rows": failed_rows, "JUnit": output == CheckFormat.JUNIT}
        if explain and (wanted := next(filter(results.get, results), None)):
            raise Refused(f"--explain checks nothing, so it has no result for {wanted}")
        if contract.is_dir():
            from lakepact.cli.folder_check import run_all
            from lakepact.lint.folders import contracts_in

            if snapshots or failed_rows:
                flag = "--snapshot" if snapshots else "--failed-rows"
                raise Refused(f"{flag} is for one contract, and {contract} is a folder")
            found = contracts_in(
                contract, server, all_variables(variables), suite_files or [], strict=strict, where=where
            )
            raise typer.Exit(run_all(found, data or [], run, output))
        accepted = accepted_contract(contract, server, variables, strict=strict, suite_files=suite_files, where=where)
        outcome = run(accepted, assign_data(accepted, data_arguments(data or [], accepted)))
    if isinstance(outcome, Explanation):
        _print_explanation(outcome, output)
        raise typer.Exit(0 if outcome.would_start else UNVERIFIED)
    _print_report(outcome, output)
    is_unwritten = outcome.failed_rows and not outcome.failed_rows.path
    raise typer.Exit(exit_code(outcome.state) or (UNVERIFIED if is_unwritten else 0))


def _print_report(report: CheckReport, output: CheckFormat) -> None:
    if output == CheckFormat.JSON:
        print_json(report.record())
    elif output == CheckFormat.JUNIT:
        print(check_as_junit(report))
    else:
        print_check(report)
    if report.failed_rows and output != CheckFormat.JSON:
        print_failed_rows(report.failed_rows, is_error=output == CheckFormat.JUNIT)


def _print_explanation(explanation: Explanation, output: CheckFormat) -> None:
    if output == CheckFormat.JSON:
        print_json(explanation.record())
    else:
        print_explanation(explanation)


def _dashboard_at(folder: Path | None) -> Callable[[CheckReport], None]:
    """Returns the function that adds a run. An unusable folder is refused now, before any data is read."""
    if folder is None:
        return lambda _: None
    from lakepact.local.site_folder import SiteFolder  # only --out needs the monitoring code

    site = SiteFolder(folder)

    def add(report: CheckReport) -> None:
        why = site.add(report)
        outcome = f"The dashboard keeps its result: {why}" if why else "Added to the dashboard"
        serve = f"python -m http.server --bind 127.0.0.1 -d {shlex.quote(str(folder))}"
        print(printable(f"{outcome}. To see it: {serve}"), file=sys.stderr)

    return add
