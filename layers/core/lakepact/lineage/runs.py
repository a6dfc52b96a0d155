"""Send OpenLineage events when a run starts and ends. An event that cannot be sent never changes a verdict."""

import os
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from openlineage.client.event_v2 import RunState

from lakepact.contracts.compiler import Contract
from lakepact.errors import LakepactError, Refused
from lakepact.gate.reports import GateReport
from lakepact.lineage import events
from lakepact.lineage.events import Name, RunUpdate
from lakepact.lineage.sinks import NotSent, sink_for
from lakepact.model.fields import SchemaObject
from lakepact.model.targets import Target
from lakepact.results.masking import masked_path, sensitive_keys
from lakepact.results.reports import CheckReport
from lakepact.runner.contract import objects_read_by
from lakepact.sources.source import Sources


@dataclass
class LineageRun:
    contract: Contract
    result: RunUpdate | None = None  # sent when the run ends

    def checked(self, report: CheckReport, targets: Mapping[SchemaObject, Target]) -> None:
        suites = self.contract.suites
        names = {suite.name: self._name(targets.get(suite.object, suite.object.target)) for suite in suites}
        self.result = events.checked(report, {suite: name for suite, name in names.items() if name})
        self.result = events.also_reading(self.result, self._other_tables(report, targets))

    def gated(self, report: GateReport, source: str | Target, releases: Path) -> None:
        written = [(self._at(str(releases)), report.release.id if report.release else None)]
        if report.iceberg and report.iceberg.is_new:
            written.append((self._at(report.iceberg.location), report.iceberg.snapshot_id))
        read = self._at(source) if isinstance(source, str) else self._name(source) or Name("lakepact", str(source))
        self.result = events.gated(report, read, written)
        self.result = events.also_reading(self.result, self._other_tables(report.checks, {}))

    def _other_tables(self, report: CheckReport, targets: Mapping[SchemaObject, Target]) -> dict[Name, str | None]:
        """Those that its relationships and queries read, each with its version."""
        read = {label: snapshot for run in report.runs for label, snapshot in run.also_read.items()}
        others = (targets.get(other, other.target) for other in objects_read_by(self.contract))
        return {
            name: snapshot.id if (snapshot := read[target.label]) else None
            for target in others
            if target.label in read and (name := self._name(target))
        }

    def _name(self, target: Target) -> Name | None:
        """Follows OpenLineage's naming conventions, so that other tools give the same data the same name."""
        if target.location:
            return self._at(target.location)
        with suppress(LakepactError), Sources() as sources:
            name = sources.of(target).lineage_name()
            return Name(*name) if name else None
        return None

    def _at(self, location: str) -> Name:
        scheme, is_remote, rest = location.removeprefix("file://").partition("://")
        keys = sensitive_keys(objects_read_by(self.contract))
        if not is_remote:
            return Name("file", masked_path(Path(os.path.normpath(Path(scheme).absolute())).as_posix(), keys))
        bucket, _, key = rest.partition("/")
        scheme = "s3" if scheme in ("s3a", "s3n") else scheme
        return Name(f"{scheme}://{bucket}", masked_path(key.rstrip("/"), keys) or "/")


@contextmanager
def lineage_run(destination: str, contract: Contract, job: str, warn: Callable[[str], None]) -> Iterator[LineageRun]:
    """Raises Refused for a destination that cannot be used."""
    run = LineageRun(contract)
    sink, run_id = sink_for(destination, os.environ.get("OPENLINEAGE_API_KEY")), str(uuid.uuid4())
    name = Name(os.environ.get("OPENLINEAGE_NAMESPACE") or "lakepact", job)

    def send(update: RunUpdate) -> None:
        try:
            sink(events.event(name, run_id, datetime.now(UTC), update))
        except NotSent as why:
            warn(f"the lineage event {update.state.value} was not sent: {why}")

    send(RunUpdate(RunState.START))
    try:
        yield run
    except KeyboardInterrupt:
        run.result = events.stopped(RunState.ABORT, "it was interrupted")
        raise
    except Refused:
        run.result = events.stopped(RunState.FAIL, "the call was refused")
        raise
    finally:
        send(run.result or events.stopped(RunState.FAIL, "it stopped on an error"))
