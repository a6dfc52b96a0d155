"""What `gate` and `run` share: do the job, and report it."""

import re
import signal
from collections.abc import Iterator
from contextlib import contextmanager

import typer
from msgspec import UNSET, structs

from lakepact.api import as_of_time
from lakepact.cli.lineage import lineage_events
from lakepact.cli.output import Format, exit_code, print_json, refusals_reported, spinner
from lakepact.cli.text import badge, print_check, say
from lakepact.errors import Refused
from lakepact.gate.files import GateJob, gate_files
from lakepact.gate.pipeline import suite_to_gate
from lakepact.gate.records import IcebergCommit, Release
from lakepact.records import to_json
from lakepact.words import counted

LEAST_MEMORY = 256 * 2**20


def run_job(
    job: GateJob, output: Format, as_of: str | None, memory_limit: str, lineage: str | None, project: str | None = None
) -> None:
    with refusals_reported(output):
        moment, limit = as_of_time(as_of), in_bytes(memory_limit)
        name = project or f"{job.contract.id}.{suite_to_gate(job.contract, job.object_name).name}.gate"
        with _interrupted_by_sigterm(), lineage_events(lineage, job.contract, name) as events, spinner() as progress:
            report, saved = gate_files(job, moment, limit, progress, is_replay=as_of is not None)
            if events:
                events.gated(report, job.source, job.folder.releases)
    if output == Format.JSON:
        print_json(to_json(structs.replace(report.record(), report=str(saved), project=project or UNSET)))
        raise typer.Exit(exit_code(report.checks.state))
    print_check(report.checks)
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


def in_bytes(size: str) -> int:
    found = re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]+)?) ?([MG])I?B?", size.strip().upper())
    amount = int(float(found[1]) * {"M": 2**20, "G": 2**30}[found[2]]) if found else 0
    if amount < LEAST_MEMORY:
        raise Refused(f"--memory-limit {size} must be a size of at least 256MB, such as 512MB or 4GB")
    return amount
