"""`lakepact gate`."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from msgspec import UNSET, structs

from lakepact.api import as_of_time
from lakepact.cli.arguments import accepted_contract, data_arguments, memory_in_bytes
from lakepact.cli.failed_rows import destination_for, print_failed_rows
from lakepact.cli.lineage import lineage_events
from lakepact.cli.options import (
    GATE_MEMORY,
    AsOf,
    FailedRowsTo,
    LineageTo,
    MemoryLimit,
    Output,
    ServerName,
    Strict,
    SuiteFiles,
    Unmasked,
    Variables,
)
from lakepact.cli.output import Format, exit_code, print_json, refusals_reported, spinner
from lakepact.cli.text import badge, print_check, say
from lakepact.errors import Refused
from lakepact.gate.files import GateJob, gate_files, local_path
from lakepact.gate.pipeline import suite_to_gate
from lakepact.gate.records import IcebergCommit, Release
from lakepact.gate.release_folder import ReleaseFolder
from lakepact.records import to_json
from lakepact.words import counted


def command(
    contract: Annotated[Path, typer.Argument(metavar="CONTRACT")],
    into: Annotated[
        str, typer.Option(metavar="DIR", help="The folder for releases/, latest.json, reports/ and quarantine/.")
    ],
    file: Annotated[
        str | None,
        typer.Argument(metavar="[FILE]", help="The delivery: files or a table. Default: the table on --server."),
    ] = None,
    others: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[OBJECT=PATH]...", help="Data for other objects that its relationships or SQL rules read."
        ),
    ] = None,
    object_name: Annotated[
        str | None,
        typer.Option("--object", metavar="NAME", help="The object that is delivered, if the contract has several."),
    ] = None,
    quarantine: Annotated[
        str | None, typer.Option(metavar="DIR", help="The folder for quarantined rows. Default: DIR/quarantine.")
    ] = None,
    iceberg: Annotated[
        str | None, typer.Option(metavar="[CATALOG.]NAMESPACE.TABLE", help="Also append the release to this table.")
    ] = None,
    output: Output = Format.TEXT,
    server: ServerName = None,
    variables: Variables = None,
    as_of: AsOf = None,
    strict: Strict = False,
    suite_files: SuiteFiles = None,
    failed_rows: FailedRowsTo = None,
    unmasked: Unmasked = False,
    memory_limit: MemoryLimit = GATE_MEMORY,
    lineage: LineageTo = None,
) -> None:
    """Check a delivery, then publish it as a typed release or block it."""
    with refusals_reported(output):
        accepted = accepted_contract(contract, server, variables, strict=strict, suite_files=suite_files)
        named = data_arguments(others or [], accepted)
        if server and file and (first := data_arguments([file], accepted)[0])[0]:
            file, named = None, [first, *named]
        if file is None and server is None:  # or a variable that is not set would gate the production table
            raise Refused("name the delivery: a file, folder, glob or table, or its server with --server")
        if loose := [path for name, path in named if name is None]:
            raise Refused(f"a delivery is one file, folder or quoted glob; write OBJECT={loose[0]} for another object")
        if empty := [name for name, path in named if not path.strip()]:
            raise Refused(f"{empty[0]}= names no path")
        aside = None if quarantine is None else Path(local_path(quarantine, "--quarantine"))
        folder = ReleaseFolder(Path(local_path(into, "--into")), aside)
        delivery = suite_to_gate(accepted, object_name).object.target if file is None else file
        job = GateJob(accepted, "", folder, object_name, named, iceberg=iceberg).delivering(delivery)
        kept = [*map(str, (folder.releases, folder.quarantine)), *(path for _, path in named)]
        job = replace(
            job, failed_rows=destination_for(failed_rows, accepted, {}, [job.source, *kept], unmasked=unmasked)
        )
    run_job(job, output, as_of, memory_limit, lineage)


def run_job(
    job: GateJob, output: Format, as_of: str | None, memory_limit: str, lineage: str | None, project: str | None = None
) -> None:
    with refusals_reported(output):
        moment, limit = as_of_time(as_of), memory_in_bytes(memory_limit)
        name = project or f"{job.contract.id}.{suite_to_gate(job.contract, job.object_name).name}.gate"
        with _interrupted_by_sigterm(), lineage_events(lineage, job.contract, name) as events, spinner() as progress:
            report, saved = gate_files(job, moment, limit, progress, is_replay=as_of is not None)
            if events:
                events.gated(report, job.table or job.source, job.folder.releases)
    if output == Format.JSON:
        record = structs.replace(report.record(), failed_rows=report.failed_rows or UNSET)
        print_json(to_json(structs.replace(record, report=str(saved), project=project or UNSET)))
        raise typer.Exit(exit_code(report.checks.state))
    print_check(report.checks)
    if report.failed_rows:
        print_failed_rows(report.failed_rows, is_error=False)
    if report.lineage and report.lineage.gap:
        say(badge("note"), f"the column lineage is incomplete: {report.lineage.gap}")
    if release := report.release:
        say(badge("released"), f"{counted(release.rows.released, 'row')} in {job.folder.releases / release.id}")
        if release.rows.quarantined:
            place = job.folder.quarantine / release.id
            say(badge("quarantined"), f"{counted(release.rows.quarantined, 'row')} in {place}")
        if commit := report.iceberg:
            say(*_about(commit, release))
        if not release.is_latest:
            advice = "to load this one, touch it and gate it again"
            say(badge("note"), f"{job.folder.latest} stays on a delivery that arrived later; {advice}")
    else:
        say(badge("blocked"), f"nothing was published; the report is {saved}")
    raise typer.Exit(exit_code(report.checks.state))


@contextmanager
def _interrupted_by_sigterm() -> Iterator[None]:
    """That is how a scheduler stops a task, and it would otherwise leave gigabytes in the temporary folder."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def _about(commit: IcebergCommit, release: Release) -> tuple[tuple[str, str], str]:
    if commit.is_new:
        rows = counted(commit.rows, "row")
        return badge("appended"), f"{rows} to {commit.table}, as snapshot {commit.snapshot_id}"
    earlier = f", as release {commit.release_id}" if commit.release_id not in (None, release.id) else ""
    return badge("note"), f"nothing was appended: {commit.table} already has this delivery{earlier}"
