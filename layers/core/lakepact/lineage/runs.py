"""Tell OpenLineage of a run: that it starts, and how it ends. Trouble in telling never changes a verdict."""

import os
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from lakepact.contracts.compiler import Contract
from lakepact.errors import LakepactError, Refused
from lakepact.gate.reports import GateReport
from lakepact.lineage import events
from lakepact.lineage.events import Name, Outcome
from lakepact.model.fields import SchemaObject
from lakepact.model.targets import GLUE_CATALOG, CatalogTable, LocalFiles, S3Path, Target
from lakepact.results.masking import masked_path, sensitive_keys
from lakepact.results.reports import CheckReport


@dataclass
class LineageRun:
    contract: Contract
    is_wanted: bool
    outcome: Outcome | None = None

    def checked(self, report: CheckReport, targets: Mapping[SchemaObject, Target]) -> None:
        if self.is_wanted:
            names = {
                suite.name: self._name(targets.get(suite.object, suite.object.target)) for suite in self.contract.suites
            }
            self.outcome = events.checked(report, {suite: name for suite, name in names.items() if name})

    def gated(self, report: GateReport, source: str, releases: Path) -> None:
        if self.is_wanted:
            written = [(self._at(str(releases)), report.release.id if report.release else None)]
            if report.appended and report.appended.is_new:
                written.append((self._at(report.appended.location), report.appended.snapshot_id))
            self.outcome = events.gated(report, self._at(source), written)

    def _name(self, target: Target) -> Name | None:
        """By OpenLineage's conventions, so that it meets what other tools call the same data."""
        if isinstance(target, CatalogTable):
            region = target.access.region or _usual_region()
            catalog = "AwsDataCatalog" if target.catalog == GLUE_CATALOG else target.catalog  # as Airflow writes it
            name = f"{catalog}.{target.database}.{target.table}"
            return Name(f"awsathena://athena.{region}.amazonaws.com", name) if region else None
        if isinstance(target, LocalFiles):
            return self._at(os.path.commonpath([Path(path).absolute() for path in target.paths]))
        return self._at(target.uri) if isinstance(target, S3Path) else None

    def _at(self, location: str) -> Name:
        scheme, is_remote, rest = location.removeprefix("file://").partition("://")
        keys = sensitive_keys(suite.object for suite in self.contract.suites)
        if not is_remote:
            return Name("file", masked_path(Path(os.path.normpath(Path(scheme).absolute())).as_posix(), keys))
        bucket, _, key = rest.partition("/")
        scheme = "s3" if scheme in ("s3a", "s3n") else scheme
        return Name(f"{scheme}://{bucket}", masked_path(key.rstrip("/"), keys) or "/")


def _usual_region() -> str | None:
    from lakepact.sources.glue.client import Lake  # boto3 is slow to import

    with suppress(LakepactError):
        return Lake().session.region_name
    return None


@contextmanager
def lineage_run(
    destination: str | None, contract: Contract, job: str, warn: Callable[[str], None]
) -> Iterator[LineageRun]:
    """With no destination, it does nothing. Raises Refused for one that cannot be used."""
    run = LineageRun(contract, is_wanted=destination is not None)
    if destination is None:
        yield run
        return
    from lakepact.lineage.sinks import NotSent, sink_for  # urllib is slow to import

    sink, run_id = sink_for(destination, os.environ.get("OPENLINEAGE_API_KEY")), str(uuid.uuid4())
    name = Name(os.environ.get("OPENLINEAGE_NAMESPACE") or "lakepact", job)

    def send(outcome: Outcome) -> None:
        try:
            sink(events.event(name, run_id, datetime.now(UTC), outcome))
        except NotSent as why:
            warn(f"the lineage event {outcome.event_type} was not sent: {why}")

    send(Outcome("START"))
    try:
        yield run
    except KeyboardInterrupt:
        run.outcome = events.cut_short("ABORT", "it was interrupted")
        raise
    except Refused:
        run.outcome = events.cut_short("FAIL", "the call was refused")
        raise
    finally:
        send(run.outcome or events.cut_short("FAIL", "it stopped on an error"))
