"""When a column becomes sensitive, remove its values from what was recorded before.

A stored record lists, under `sensitive`, the columns that were sensitive when it was written. No list means none.
"""

from collections.abc import Collection, Iterable
from typing import TypeVar

from msgspec.structs import replace

from lakepact.contracts.compiler import Contract
from lakepact.model.user_sql import ANY_COLUMN
from lakepact.monitoring.history import ClauseHistory, ClauseSeries, History
from lakepact.monitoring.incident_records import ObjectIncident
from lakepact.monitoring.incidents import Incident, IncidentEvent, IncidentLog
from lakepact.monitoring.models import DeliverySummary, IncidentSummary
from lakepact.results.masking import masked_delivery_key, sensitive_keys
from lakepact.results.measurement import MASK
from lakepact.results.runs import RunRecord

REDACTED = f"its details are {MASK}, since a column has become sensitive"

_AboutIncident = TypeVar("_AboutIncident", IncidentSummary, Incident, IncidentEvent)
_Marked = TypeVar("_Marked", History, IncidentLog)


class Redaction:
    def __init__(self, contract: Contract) -> None:
        self.sensitive = sorted(sensitive_keys(suite.object for suite in contract.suites))
        self._checks = {key: check for suite in contract.suites for key, check in suite.checks.items()}

    def text(self, text: str, was_sensitive: Iterable[str], clause_id: str | None = None) -> str:
        """Text with a path is redacted whatever its clause, because a partition's folder is named after a value."""
        columns = self._newly_sensitive(was_sensitive)
        return REDACTED if columns and ("/" in text or "=" in text or self._may_show(clause_id, columns)) else text

    def delivery(self, delivery: DeliverySummary, was_sensitive: Collection[str] = ()) -> DeliverySummary:
        key = masked_delivery_key(delivery.upload.key, self._newly_sensitive(was_sensitive))
        findings = [
            replace(finding, reason=self.text(finding.reason, was_sensitive, finding.id))
            for finding in delivery.findings
        ]
        return replace(delivery, upload=replace(delivery.upload, key=key), findings=findings)

    def incident(self, incident: _AboutIncident, was_sensitive: Collection[str] = ()) -> _AboutIncident:
        summary = self.text(incident.summary, was_sensitive, incident.clause)
        if summary == incident.summary:
            return incident
        if isinstance(incident, Incident) and incident.announced:
            incident = replace(incident, announced=replace(incident.announced, excess=None))
        if isinstance(incident, Incident | IncidentEvent):
            incident = replace(incident, observed=None)
        return replace(incident, summary=summary)

    def object_incident(self, part: ObjectIncident) -> ObjectIncident:
        """For a record that does not say which columns were sensitive when it was written."""
        if not self.sensitive:
            return part
        clauses = [
            replace(broken, summary=self.text(broken.summary, (), broken.clause), details=[]) for broken in part.clauses
        ]
        return replace(part, clauses=clauses, periods=[], file=None, segment=None, upstream=None)

    def incident_log(self, log: IncidentLog) -> IncidentLog:
        was_sensitive = log.sensitive or ()
        incidents = [self.incident(incident, was_sensitive) for incident in log.incidents]
        outbox = [self.incident(event, was_sensitive) for event in log.outbox]
        if self._newly_sensitive(was_sensitive):
            incidents, outbox = [*map(_without_places, incidents)], [replace(event, periods=[]) for event in outbox]
        return self.marked(replace(log, incidents=incidents, outbox=outbox))

    def history(self, history: History) -> History:
        columns = self._newly_sensitive(history.sensitive or ())
        clauses = {
            clause_id: _without_values(clause) if self._may_show(clause_id, columns, clause.columns) else clause
            for clause_id, clause in history.clauses.items()
        }
        return self.marked(replace(history, clauses=clauses))

    def earlier_run(self, run: RunRecord) -> RunRecord:
        """For a run of another version, which may not have masked what this version does."""
        columns = set(self.sensitive)
        clauses = [
            replace(result, observed=None) if self._may_show(result.id, columns) else result for result in run.clauses
        ]
        return replace(run, clauses=clauses)

    def marked(self, record: _Marked) -> _Marked:
        """Notes in the record which columns are sensitive now."""
        return replace(record, sensitive=self.sensitive) if self.sensitive or record.sensitive else record

    def _newly_sensitive(self, was_sensitive: Iterable[str]) -> set[str]:
        return set(self.sensitive).difference(was_sensitive)

    def _may_show(self, clause_id: str | None, columns: set[str], recorded: Collection[str] | None = None) -> bool:
        """A removed clause may have shown any column, unless its history has `recorded` which."""
        if not columns:
            return False
        if check := self._checks.get(clause_id or ""):
            recorded = [*(recorded or ()), *check.metric.shown_columns]
        return recorded is None or not columns.isdisjoint(recorded) or ANY_COLUMN in recorded


def _without_places(incident: Incident) -> Incident:
    """A period, a file's name and a segment may each be a value of the column. The next run finds them again."""
    loads = incident.loads and [
        replace(load, periods=[], missing=[], file=None, segment=None, details=[]) for load in incident.loads
    ]
    return replace(incident, loads=loads)


def _without_values(clause: ClauseHistory) -> ClauseHistory:
    def emptied(series: ClauseSeries) -> ClauseSeries:
        return replace(series, observed=[None] * len(series.states))

    return replace(clause, runs=emptied(clause.runs), days=emptied(clause.days))
