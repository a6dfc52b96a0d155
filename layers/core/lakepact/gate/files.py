"""Gate files on this machine, a table or a frame into a folder."""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from lakepact.contracts.compiler import Contract
from lakepact.errors import CannotVerify, Refused, Unavailable
from lakepact.failed_rows.collecting import FailedRows
from lakepact.failed_rows.destination import Destination
from lakepact.gate.iceberg.store import IcebergStore
from lakepact.gate.pipeline import Delivery, gate, suite_to_gate, unreadable_report
from lakepact.gate.release_folder import ReleaseFolder
from lakepact.gate.reports import GateReport
from lakepact.lint.collecting import team_of_file
from lakepact.model.fields import SchemaObject
from lakepact.model.servers import TABLE_FORMATS
from lakepact.model.targets import LocalFiles, S3Path, Target, Unresolved
from lakepact.model.user_sql import UserSql
from lakepact.runner.context import RunContext
from lakepact.runner.contract import objects_read_by
from lakepact.runner.data_arguments import DataArgument, assign_data, object_named, table_at
from lakepact.sources.detection import table_format_at
from lakepact.sources.files.listing import DataFile, reading
from lakepact.sources.files.reading import find_whole_set
from lakepact.sources.source import Sources
from lakepact.storage.histories import Histories

_ADDRESS = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+:/")  # of two letters or more, since C:/ is a path


@dataclass(frozen=True)
class GateJob:
    contract: Contract
    source: str
    folder: ReleaseFolder
    object_name: str | None = None
    others: Sequence[DataArgument] = ()  # for the objects that its relationships and SQL rules read
    transform: UserSql | None = None
    iceberg: str | None = None  # the table to append to
    failed_rows: Destination | None = None
    table: Target | None = None  # if the delivery is a table or a frame. `source` is then its label

    def delivering(self, delivery: str | Target) -> "GateJob":
        """With what the user named as the delivery: a path, a table's name, a server's table or a frame."""
        gated = suite_to_gate(self.contract, self.object_name).object
        found = _table_or_path(delivery, gated) if isinstance(delivery, str) else delivery
        if isinstance(found, Unresolved):
            raise Refused(f"the delivery cannot be found: {found.reason}")
        if isinstance(found, LocalFiles | S3Path) and found.format not in TABLE_FORMATS:
            found = found.paths[0] if isinstance(found, LocalFiles) else found.uri
        if isinstance(found, str):
            return replace(self, source=local_path(found, "the delivery"))
        return replace(self, source=str(found), table=found)


def _table_or_path(written: str, of: SchemaObject) -> Target | str:
    if not written.startswith("s3://"):
        return (table_at(written, of.physical_name) if written.strip() else None) or written
    with Sources() as sources, suppress(CannotVerify, Unavailable):
        return S3Path(written, table_format_at(written, sources.lake().names_in))
    return written


def local_path(written: str, role: str) -> str:
    """Refuses an empty path, which would be the current folder, and s3://bucket, which would be a folder `s3:`."""
    if not written.strip():
        raise Refused(f"{role} is empty; write . for the current folder")
    if address := _ADDRESS.match(written):
        advice = "use a path on this machine, or upload the delivery to a stack, which keeps its releases in S3"
        raise Refused(f"{role} cannot be an address such as {address[0]}/…; {advice}")
    return written


def gate_files(
    job: GateJob, as_of: datetime, memory_limit: int, progress: Callable[[str], None], *, is_replay: bool
) -> tuple[GateReport, Path]:
    """Returns the report, and the file in which it is saved."""
    contract, suite = job.contract, suite_to_gate(job.contract, job.object_name)
    if any(name and object_named(name, objects_read_by(contract)) == suite.object for name, _ in job.others):
        raise Refused(f"{suite.name} is the delivery, so it takes no other path; name all its files with one glob")
    targets = {
        of: target for of, target in assign_data(contract, job.others, only_these=False).items() if of != suite.object
    }
    iceberg = None if job.iceberg is None else IcebergStore(job.folder, job.iceberg, suite.object)
    job.folder.refuse_inside(job.source)
    job.folder.prepare(contract.id, suite.name, team_of_file(Path(contract.document.source)), job.source)
    with Sources(memory_limit=memory_limit) as sources:
        run_context = RunContext(sources, as_of, is_replay, targets, progress, histories=Histories(job.folder.watch))
        try:
            delivery = _delivery(job, suite.object)
        except CannotVerify as why:
            report = unreadable_report(contract, suite, Delivery(job.source, [], as_of, ""), run_context, str(why))
        else:
            try:
                report = gate(contract, suite, delivery, iceberg or job.folder, run_context)
            except Unavailable as why:  # another object's server; a stack would try again
                report = unreadable_report(contract, suite, delivery, run_context, str(why))
            report = replace(report, iceberg=iceberg.commit if iceberg else None)
        if job.failed_rows:
            failed = FailedRows(contract, job.failed_rows, run_context)
            failed.add(report.checks.runs[0], report.stages)
            report = replace(report, failed_rows=failed.write())
    try:
        return report, job.folder.save_report(report)
    except CannotVerify as why:
        raise Refused(f"the report cannot be saved: {why}") from None


def _delivery(job: GateJob, of: SchemaObject) -> Delivery:
    """A table or a frame arrives when it is gated."""
    with reading(job.source):
        files = [] if job.table else find_whole_set([job.source], of)
        arrived = max(map(_arrival, files), default=datetime.now(UTC))
        modified = min(arrived, max(file.arrived for file in files)) if files else None
    order = arrived.isoformat(timespec="microseconds")
    return Delivery(job.source, files, arrived, order, job.transform, modified, job.table)


def _arrival(file: DataFile) -> datetime:
    """When it was put on this machine. Not its modification time, which `cp -p` and unzip take from the sender."""
    times = [file.path.stat().st_ctime, file.path.lstat().st_ctime]
    if os.name != "posix":  # on Windows, ctime is the creation time, which overwriting does not change
        times.append(file.arrived.timestamp())
    return min(datetime.fromtimestamp(max(times), UTC), datetime.now(UTC))
