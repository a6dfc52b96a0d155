"""The incidents of a contract's clauses, and the outbox of their events.

An alert enters the outbox in the same write that opens its incident, and leaves once it is sent. So a crash may repeat
an alert, under the same id, but cannot lose one.
"""

from collections.abc import Collection, Mapping
from datetime import datetime, timedelta
from typing import Annotated, Literal

from msgspec import UNSET, Struct, UnsetType, field
from msgspec.structs import replace

from lakepact.checks.check import Severity
from lakepact.contracts.diff.matching import Renames
from lakepact.model.timestamps import iso
from lakepact.monitoring.bad_loads import BadLoad, Ending, announced, ended, is_news, with_offenders
from lakepact.monitoring.incident_records import LISTED_PERIODS, IncidentKind, rank
from lakepact.monitoring.loads import table_id
from lakepact.monitoring.models import IncidentSummary
from lakepact.monitoring.violations import Assessment, BlockedFeed, CheckedObject, Subject, Violation
from lakepact.records import Count, Time, Versioned, doc, recast
from lakepact.results.paths import digest

MUCH_WORSE = 3  # times as far past the threshold as at the last alert
UNVERIFIED_GRACE = timedelta(hours=6)  # before an unverified object is an incident, unless a second run confirms it
KEPT_CLOSED = 100

Event = Literal["opened", "worse", "resolved", "closed"]


class Announcement(Struct, frozen=True, kw_only=True):
    """How bad an incident was at its last alert."""

    severity: Severity
    excess: int | float | None


class Incident(IncidentSummary, frozen=True, kw_only=True):
    observed: int | float | None = None
    expected: str | None = None
    unchecked: Annotated[list[str] | UnsetType, doc("The clauses that keep the object unverified.")] = UNSET
    alerts: Annotated[Count, doc("How many alerts it has sent.")] = 0
    announced: Announcement | None = None
    loads: Annotated[list[BadLoad] | UnsetType, doc("Those that broke it. The open ones come last.")] = UNSET

    @property
    def subject(self) -> Subject:
        return Subject(self.kind, self.suite, self.clause)


class IncidentEvent(Struct, frozen=True, kw_only=True):
    """A change in an incident. It waits in the outbox until it has been sent as an alert."""

    id: Annotated[str, doc("An alert that is sent twice has the same id both times.")]
    incident: str
    event: Event
    at: Time
    opened_at: Time
    severity: Severity
    kind: IncidentKind
    suite: str
    clause: str | None
    summary: str
    observed: int | float | None
    expected: str | None
    group: Annotated[str | UnsetType, doc("The id of the table's incident, which SNS and the dashboard show.")] = UNSET
    periods: Annotated[list[str] | UnsetType, doc("Of the latest load that broke it, newest first.")] = UNSET


class UnverifiedObject(Struct, frozen=True, kw_only=True):
    since: Time
    run: Annotated[str, doc("The time of the first run that found it unverified. Empty if there was none.")]


class IncidentLog(Versioned, Struct, frozen=True, kw_only=True):
    fingerprint: Annotated[str | None, doc("The version whose object names and clause ids this uses.")] = None
    opened: Annotated[Count, doc("How many incidents there have ever been.")] = 0
    incidents: list[Incident] = []
    unverified: Annotated[dict[str, UnverifiedObject], doc("The objects that are unverified.")] = field(
        default_factory=dict, name="doubts"
    )
    deliveries: Annotated[list[str], doc("The blocked deliveries that have been reviewed.")] = []
    outbox: Annotated[list[IncidentEvent], doc("Alerts that are still to be sent.")] = []
    sensitive: Annotated[list[str] | UnsetType, doc("The columns that were sensitive when this was written.")] = UNSET

    def summaries(self) -> list[IncidentSummary]:
        """Newest first."""
        newest_first = sorted(self.incidents, key=lambda incident: (incident.opened_at, incident.id), reverse=True)
        return [recast(incident, IncidentSummary) for incident in newest_first]

    def without_sent(self, alert_ids: Collection[str]) -> "IncidentLog":
        return replace(self, outbox=[event for event in self.outbox if event.id not in alert_ids])

    def table_ids(self) -> list[str]:
        return sorted({load.table_id for incident in self.incidents for load in incident.loads or ()})

    def with_groups(self, groups: Mapping[str, str]) -> "IncidentLog":
        """`groups` is by the id of a load. An event gets the group of its incident's newest load."""
        incidents = [_with_groups(incident, groups) for incident in self.incidents]
        newest = {incident.id: incident.group for incident in incidents}
        outbox = [replace(event, group=event.group or newest.get(event.incident, UNSET)) for event in self.outbox]
        return replace(self, incidents=incidents, outbox=outbox)

    def renamed(self, renames: Renames) -> "IncidentLog":
        """An incident follows its clause into a new version, instead of closing and opening again."""
        ids = renames.clauses
        incidents = [
            replace(
                incident,
                suite=renames.suites.get(incident.suite, incident.suite),
                clause=incident.clause and ids.get(incident.clause, incident.clause),
                unchecked=incident.unchecked and [ids.get(clause_id, clause_id) for clause_id in incident.unchecked],
            )
            for incident in self.incidents
        ]
        return replace(self, incidents=incidents)


def _with_groups(incident: Incident, groups: Mapping[str, str]) -> Incident:
    if not incident.loads:
        return incident
    loads = [replace(load, group=load.group or groups.get(load.id)) for load in incident.loads]
    return replace(incident, loads=loads, group=loads[-1].group or UNSET)


def id_prefix(contract_path: str) -> str:
    """The ids of a contract's incidents start with this."""
    return f"{digest(contract_path, length=10)}-"


def reviewed(log: IncidentLog, assessment: Assessment, contract_path: str, now: datetime) -> IncidentLog:
    """Opens, updates and closes incidents. `contract_path` keeps the ids of different contracts' incidents apart."""
    review = _Review(log, assessment, contract_path, iso(now))
    for subject, feed in assessment.blocked_feeds.items():
        review.observe_feed(subject, feed, log.deliveries)

    violations, unverified = dict(assessment.violations), {}
    for subject, violation in assessment.violations.items():
        if subject.kind == "unverified":
            first = log.unverified.get(subject.suite, UnverifiedObject(since=iso(now), run=""))
            unverified[subject.suite] = first = replace(first, run=first.run or violation.seen_in)
            if subject not in review.open and not _is_confirmed(violation, first, now):
                del violations[subject]

    for subject in dict.fromkeys([*review.open, *violations]):
        if subject in assessment.undecided or subject in assessment.blocked_feeds:
            continue
        if subject in violations:
            review.observe(subject, violations[subject])
        else:
            is_fixed = subject in assessment.passing and assessment.checked >= {*(review.open[subject].unchecked or ())}
            review.close(subject, "resolved" if is_fixed else "closed")

    blocked = [violation.seen_in for feed in assessment.blocked_feeds.values() for violation in feed.violations]
    return replace(review.result(), unverified=unverified, deliveries=sorted(blocked) or log.deliveries)


def next_review(log: IncidentLog, assessment: Assessment, now: datetime) -> datetime | None:
    if log.outbox or log.unverified:
        return now  # each sweep sends the outbox, and asks again for an overdue run
    return min(assessment.changes_at, default=None)


def _is_confirmed(violation: Violation, first: UnverifiedObject, now: datetime) -> bool:
    is_second_run = violation.seen_in not in ("", first.run)
    return is_second_run or datetime.fromisoformat(first.since) + UNVERIFIED_GRACE <= now


def _is_much_worse(violation: Violation, last: Announcement) -> bool:
    if violation.severity != last.severity:
        return rank(violation.severity) > rank(last.severity)
    return bool(violation.excess and last.excess and violation.excess >= MUCH_WORSE * last.excess)


class _Review:
    """The changes that one review makes to a log."""

    def __init__(self, log: IncidentLog, assessment: Assessment, contract_path: str, now: str) -> None:
        self._log, self._assessment, self._path, self._now = log, assessment, contract_path, now
        self._incidents = {incident.id: self._with_a_load(incident) for incident in log.incidents}
        self._outbox, self._opened = list(log.outbox), log.opened
        self.open: dict[Subject, Incident] = {}
        for incident in list(self._incidents.values()):
            if not incident.closed_at and self.open.setdefault(incident.subject, incident) is not incident:
                self._incidents[incident.id] = self._ended(incident, "closed")  # a rename gave two the same subject

    def observe(self, subject: Subject, violation: Violation) -> None:
        before = self.open.get(subject) or self._new_incident(subject, violation)
        rise, blank = (violation.observed or 0) - (before.observed or 0), self._new_load(subject, violation)
        loads = with_offenders(before.loads or [], violation.offenders, rise, blank)
        incident = replace(
            before,
            loads=loads,
            group=loads[-1].group or UNSET,
            severity=violation.severity,
            summary=violation.summary,
            observed=violation.observed,
            expected=violation.expected,
            muted=violation.muted,
        )
        # While a new version waits for its first run every clause is unchecked, so the earlier list is kept.
        if violation.unchecked and (violation.seen_in or incident.unchecked is UNSET):
            incident = replace(incident, unchecked=list(violation.unchecked))
        last = incident.announced
        if not violation.muted and (last is None or any(map(is_news, loads)) or _is_much_worse(violation, last)):
            severity = max(violation.severity, last.severity, key=rank) if last else violation.severity
            announcement = Announcement(severity=severity, excess=violation.excess)
            incident = replace(incident, loads=announced(loads, violation.severity))
            incident = self._announce(incident, "worse" if last else "opened", announcement)
        self.open[subject] = self._incidents[incident.id] = incident

    def observe_feed(self, subject: Subject, feed: BlockedFeed, seen: Collection[str]) -> None:
        """A blocked delivery is announced even if a good one has already followed it. It is then resolved."""
        unseen = [violation for violation in feed.violations if violation.seen_in not in seen]
        for violation in unseen or ([] if feed.is_over else feed.violations[-1:]):
            self.observe(subject, violation)
        if feed.is_over:
            self.close(subject, "resolved")

    def close(self, subject: Subject, event: Ending) -> None:
        """`resolved` means that a check found it fixed, and `closed` that the subject is no longer checked."""
        if incident := self.open.pop(subject, None):
            if incident.announced:  # with the last alert's severity, so that the same subscribers hear of the end
                incident = self._announce(incident, event, incident.announced)
            self._incidents[incident.id] = self._ended(incident, event)

    def result(self) -> IncidentLog:
        closed = [incident.id for incident in self._incidents.values() if incident.closed_at]
        dropped = {*closed[:-KEPT_CLOSED]} - {event.incident for event in self._outbox}
        incidents = [incident for incident in self._incidents.values() if incident.id not in dropped]
        return replace(self._log, opened=self._opened, incidents=incidents, outbox=self._outbox)

    def _ended(self, incident: Incident, ending: Ending) -> Incident:
        loads = [ended(load, ending, self._now) for load in incident.loads or ()]
        return replace(incident, closed_at=self._now, unchecked=UNSET, loads=loads)

    def _new_load(self, subject: Subject, violation: Violation) -> BadLoad:
        checked = self._object(subject.suite)
        snapshot = checked.snapshot if subject.kind == "clause" else None
        return BadLoad(
            id=digest(self._path, subject.suite, subject.kind, checked.run_id, self._now, str(self._log.opened)),
            table_id=checked.table_id,
            table=checked.table,
            opened_at=self._now,
            # Data goes stale while its snapshot stays the same, and that is no fault of the last load.
            snapshot=f"after {snapshot}" if snapshot and violation.is_lateness else snapshot,
            is_late=violation.is_lateness,
            definition=self._assessment.definition,
        )

    def _with_a_load(self, incident: Incident) -> Incident:
        """Release 0.1.0 recorded no loads. What it announced is not announced again, and what it had yet to, is."""
        unsent = [event.event for event in self._log.outbox if event.incident == incident.id]
        if incident.loads or (incident.closed_at and not unsent):
            return incident
        checked, is_inherited = self._object(incident.suite), bool(incident.announced) and "opened" not in unsent
        load = BadLoad(
            id=digest(self._path, incident.suite, incident.kind, str(is_inherited)),
            table_id=checked.table_id,
            table=checked.table,
            opened_at=incident.opened_at,
            severity=incident.announced.severity if incident.announced else None,
            worsened=unsent.count("worse"),
            is_inherited=is_inherited,
        )
        ending: Ending = "closed" if "closed" in unsent else "resolved"
        return replace(incident, loads=[ended(load, ending, incident.closed_at) if incident.closed_at else load])

    def _object(self, suite: str) -> CheckedObject:
        return self._assessment.objects.get(suite) or CheckedObject(table_id(f"{self._path}/{suite}"))

    def _new_incident(self, subject: Subject, violation: Violation) -> Incident:
        self._opened += 1
        return Incident(
            id=f"{id_prefix(self._path)}{self._opened}",
            kind=subject.kind,
            suite=subject.suite,
            clause=subject.clause,
            severity=violation.severity,
            summary=violation.summary,
            opened_at=self._now,
        )

    def _announce(self, incident: Incident, event: Event, announcement: Announcement) -> Incident:
        number = incident.alerts + 1
        self._outbox.append(
            recast(
                incident,
                IncidentEvent,
                id=f"{incident.id}.{number}",
                incident=incident.id,
                event=event,
                at=self._now,
                severity=announcement.severity,
                periods=incident.loads[-1].periods[:LISTED_PERIODS] if incident.loads else [],
            )
        )
        return replace(incident, alerts=number, announced=announcement)
