"""`lakepact check`."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lakepact.cli.lineage import LineageTo, lineage_events
from lakepact.cli.options import AsOf, ScratchDatabase, ServerName, Strict, SuiteFiles, Variables, accepted_contract
from lakepact.cli.output import UNVERIFIED, exit_code, print_json, refusals_reported, spinner
from lakepact.cli.site import site_at
from lakepact.errors import Refused

if TYPE_CHECKING:
    from lakepact.results.explanations import Explanation
    from lakepact.results.reports import CheckReport


class CheckFormat(StrEnum):
    TEXT = "text"
    JSON = "json"
    JUNIT = "junit"


def command(
    contract: Annotated[Path, typer.Argument(metavar="CONTRACT")],
    data: Annotated[
        list[str] | None, typer.Argument(metavar="[[OBJECT=]PATH]...", help="Files, folders or globs.")
    ] = None,
    output: Annotated[CheckFormat, typer.Option("--format")] = CheckFormat.TEXT,
    server: ServerName = None,
    variables: Variables = None,
    as_of: AsOf = None,
    strict: Strict = False,
    suite_files: SuiteFiles = None,
    lineage: LineageTo = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Add this run to a copy of the dashboard in this folder.")
    ] = None,
    full: Annotated[bool, typer.Option("--full", help="Read everything, and reuse no stored measurement.")] = False,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show the queries and the most that they can cost, and run none.")
    ] = False,
    snapshots: Annotated[
        list[int] | None, typer.Option("--snapshot", metavar="ID", help="Read an Iceberg table at this snapshot.")
    ] = None,
    memory_limit: Annotated[
        str | None, typer.Option(metavar="SIZE", help="For DuckDB. Past it, work spills to disk.")
    ] = None,
    scratch_database: ScratchDatabase = None,
) -> None:
    """Check files against a contract. With no path, check the contract's server, and wait for the answer."""
    from lakepact.api import as_of_time
    from lakepact.cli.arguments import data_arguments
    from lakepact.engines.engine import AthenaOptions
    from lakepact.runner.context import RunContext
    from lakepact.runner.contract import check_contract, explain_contract, require_snapshots
    from lakepact.runner.data_arguments import assign_data
    from lakepact.sources.source import Sources
    from lakepact.storage.measurements import FolderStore

    with refusals_reported(output):
        accepted = accepted_contract(contract, server, variables, strict=strict, suite_files=suite_files)
        targets = assign_data(accepted, data_arguments(data or [], accepted))
        athena = AthenaOptions(scratch_database=scratch_database, snapshot_ids=tuple(snapshots or ()))

        @contextmanager
        def run_context() -> Iterator[RunContext]:
            with Sources(athena, _in_bytes(memory_limit)) as sources, spinner() as progress:
                moment, store = as_of_time(as_of), FolderStore.of_user()
                made = RunContext(sources, moment, as_of is not None, targets, progress, store, full)
                require_snapshots(accepted, made, athena.snapshot_ids)
                yield made

        if explain:
            if out or output == CheckFormat.JUNIT:
                raise Refused(f"--explain checks nothing, so it has no result for {'--out' if out else 'JUnit'}")
            with run_context() as now:
                explanation = explain_contract(accepted, now)
            _print_explanation(explanation, output)
            raise typer.Exit(0 if explanation.would_start else UNVERIFIED)
        add_to_site = site_at(out)
        with lineage_events(lineage, accepted, f"{accepted.id}.check") as events, run_context() as now:
            report = check_contract(accepted, now)
            if events:
                events.checked(report, targets)
        add_to_site(report)
    _print_report(report, output)
    raise typer.Exit(exit_code(report.state))


def _in_bytes(memory_limit: str | None) -> int | None:
    if memory_limit is None:
        return None
    from lakepact.cli.gate import in_bytes

    return in_bytes(memory_limit)


def _print_report(report: "CheckReport", output: CheckFormat) -> None:
    if output == CheckFormat.JSON:
        print_json(report.record())
    elif output == CheckFormat.JUNIT:
        from lakepact.cli.junit import check_as_junit

        print(check_as_junit(report))
    else:
        from lakepact.cli.text import print_check

        print_check(report)


def _print_explanation(explanation: "Explanation", output: CheckFormat) -> None:
    if output == CheckFormat.JSON:
        print_json(explanation.record())
    else:
        from lakepact.cli.text import print_explanation

        print_explanation(explanation)
