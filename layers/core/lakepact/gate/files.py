"""Gate files on this machine into a folder."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from lakepact.contracts.compiler import Contract, Suite
from lakepact.engines.duckdb.engine import duckdb_engine
from lakepact.errors import CannotVerify, Refused, Unavailable
from lakepact.gate.iceberg_store import IcebergStore
from lakepact.gate.pipeline import Delivery, gate, unread
from lakepact.gate.release_folder import ReleaseFolder
from lakepact.gate.reports import GateReport
from lakepact.lint.collecting import team_of_file
from lakepact.model.user_sql import UserSql
from lakepact.runner.context import RunContext
from lakepact.runner.contract import DataArgument, assign_data, object_named, objects_read_by
from lakepact.sources.files.listing import DataFile, reading
from lakepact.sources.files.skipped_files import find_whole_set
from lakepact.words import listed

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


def local_path(written: str, role: str) -> str:
    """As a path, an empty one would be the current folder, and s3://bucket a folder named `s3:`."""
    if not written.strip():
        raise Refused(f"{role} is empty; write . for the current folder")
    if address := _ADDRESS.match(written):
        advice = "use a path on this machine, or upload the delivery to a stack, which keeps its releases in S3"
        raise Refused(f"{role} cannot be an address such as {address[0]}/…; {advice}")
    return written


def suite_to_gate(contract: Contract, name: str | None, asked_with: str = "--object") -> Suite:
    suites = {suite.object: suite for suite in contract.suites}
    if name is not None:
        return suites[object_named(name, [*suites])]
    if len(suites) != 1:
        names = listed(suite.name for suite in suites)
        raise Refused(
            f"say which object this is, with {asked_with}: {names}" if suites else "the contract has no object"
        )
    return contract.suites[0]


def gate_files(
    job: GateJob, as_of: datetime, memory_limit: int, progress: Callable[[str], None], *, is_replay: bool
) -> tuple[GateReport, Path]:
    """The report, and where it is kept."""
    contract, suite = job.contract, suite_to_gate(job.contract, job.object_name)
    if any(name and object_named(name, objects_read_by(contract)) == suite.object for name, _ in job.others):
        raise Refused(f"{suite.name} is the delivery, so it takes no other path; name all its files with one glob")
    targets = {
        of: target for of, target in assign_data(contract, job.others, only_these=False).items() if of != suite.object
    }
    iceberg = None if job.iceberg is None else IcebergStore(job.folder, job.iceberg, suite.object)
    job.folder.refuse_inside(job.source)
    job.folder.prepare(contract.id, suite.name, team_of_file(Path(contract.document.source)), job.source)
    with duckdb_engine(memory_limit) as engine:
        run_context = RunContext(lambda _: engine, as_of, is_replay, targets, progress)
        try:
            with reading(job.source):
                files = find_whole_set([job.source], suite.object)
                arrived = max(map(_arrival, files))
                modified = min(arrived, max(file.arrived for file in files))
        except CannotVerify as why:
            report = unread(contract, suite, Delivery(job.source, [], as_of, ""), run_context, str(why))
        else:
            order = arrived.isoformat(timespec="microseconds")
            delivery = Delivery(job.source, files, arrived, order, job.transform, modified)
            try:
                report = gate(contract, suite, delivery, iceberg or job.folder, engine, run_context)
            except Unavailable as why:  # another object's server; a stack would try again
                report = unread(contract, suite, delivery, run_context, str(why))
            report = replace(report, appended=iceberg.appended if iceberg else None)
    try:
        return report, job.folder.keep(report)
    except CannotVerify as why:
        raise Refused(f"the report cannot be kept: {why}") from None


def _arrival(file: DataFile) -> datetime:
    """When it was put on this machine. Its modification time is the sender's word, which `cp -p` and unzip keep."""
    times = [file.path.stat().st_ctime, file.path.lstat().st_ctime]
    if os.name != "posix":  # there those say when the name was made, and writing over it does not change them
        times.append(file.arrived.timestamp())
    return min(datetime.fromtimestamp(max(times), UTC), datetime.now(UTC))
