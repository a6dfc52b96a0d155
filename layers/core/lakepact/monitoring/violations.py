"""What is wrong with a contract now. These violations open and close its incidents."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from lakepact.checks.check import SEVERITIES, Check, Severity
from lakepact.checks.metrics import Freshness
from lakepact.contracts.compiler import Contract, Suite
from lakepact.model.targets import Unresolved
from lakepact.model.timestamps import iso
from lakepact.monitoring.compliance import GRACE
from lakepact.monitoring.expiry import is_overdue
from lakepact.monitoring.feeds import Blocked, LatestRelease, expiries
from lakepact.monitoring.gate_only import is_gate_only
from lakepact.monitoring.incident_records import IncidentKind, Response
from lakepact.monitoring.loads import Offenders, offenders_of, table_id_of
from lakepact.monitoring.models import Compliance
from lakepact.results.masking import FolderMask, without_examples
from lakepact.results.paths import safe
from lakepact.results.verdicts import ClauseResult
from lakepact.words import counted, shortened


@dataclass(frozen=True)
class Subject:
    """What an incident is about. A subject has at most one open incident."""

    kind: IncidentKind
    suite: str
    clause: str | None = None


@dataclass(frozen=True)
class Violation:
    severity: Severity
    summary: str
    seen_in: str  # the time of the run, or the name of the delivery, that showed it; empty if there was none
    observed: float | None = None
    expected: str | None = None
    excess: float | None = None  # how far it is past its threshold
    muted: str | None = None  # why it sends no alert
    unchecked: Sequence[str] = ()  # the clauses that make an object unverified
    offenders: Offenders = field(default_factory=Offenders)
    is_lateness: bool = False  # a freshness clause, which no load has to arrive to break


@dataclass(frozen=True)
class CheckedObject:
    """An object's table, and its latest run."""

    table_id: str
    table: str | None = None
    run_id: str = ""
    as_of: str = ""
    snapshot: str | None = None
    next_due: str | None = None


@dataclass(frozen=True)
class BlockedFeed:
    """An object's blocked deliveries."""

    violations: Sequence[Violation]  # one for each delivery, oldest first
    is_over: bool  # a later delivery was released


@dataclass
class Assessment:
    """The state of every subject of a contract. A subject that appears nowhere here is no longer checked."""

    violations: dict[Subject, Violation] = field(default_factory=dict)
    blocked_feeds: dict[Subject, BlockedFeed] = field(default_factory=dict)
    undecided: set[Subject] = field(default_factory=set)  # there is no result, so an open incident stays open
    passing: set[Subject] = field(default_factory=set)
    checked: set[str] = field(default_factory=set)  # the ids of the clauses that have a verdict
    changes_at: list[datetime] = field(default_factory=list)  # when this will change even if nothing happens
    objects: dict[str, CheckedObject] = field(default_factory=dict)  # by name
    definition: str = ""  # of the contract


def assess(
    contract: Contract,
    compliance: Compliance,
    releases: Sequence[LatestRelease],
    blocked: Sequence[Blocked],
    snoozes: Mapping[str, Sequence[Response]],
    now: datetime,
) -> Assessment:
    """`snoozes` is by object."""
    assessor = _Assessor(contract, compliance, snoozes, now)
    latest = {release.suite: release for release in sorted(releases, key=lambda release: release.order)}
    for suite in [] if contract.is_retired else contract.suites:
        release = latest.get(suite.name)
        deliveries = [delivery for delivery in blocked if delivery.suite == suite.name]
        is_only_a_feed = isinstance(suite.object.target, Unresolved) and bool(release or deliveries)
        assessor.add_object(suite)
        if not (is_only_a_feed and is_gate_only(contract, suite)):  # a warning on a released delivery alerts nobody
            assessor.add_clauses(suite)
        assessor.add_verification(suite, is_only_a_feed=is_only_a_feed)
        assessor.add_feed(suite, release, sorted(deliveries, key=lambda delivery: delivery.order))
    return assessor.finish()


class _Assessor:
    def __init__(
        self, contract: Contract, compliance: Compliance, snoozes: Mapping[str, Sequence[Response]], now: datetime
    ) -> None:
        self._path = f"{safe(compliance.team)}/{safe(contract.id)}"
        self._objects = {suite.name: suite for suite in compliance.suites}
        self._now, self._clauses = now, {clause.id: clause for clause in compliance.clauses}
        self._read = {suite.name for suite in compliance.suites if suite.latest_run and suite.latest_run.engine}
        self._muted: dict[str, str] = {}  # by object
        self._snoozed: dict[str, str] = {}
        self._not_enforced: dict[str | None, list[str]] = {}
        self._found = Assessment()
        for suite in contract.suites:
            if not contract.alerts:
                self._muted[suite.name] = f"the contract's status is {contract.status}"
            elif ends := [snooze.until for snooze in snoozes.get(suite.name, ()) if snooze.until]:
                self._muted[suite.name] = f"snoozed until {max(ends)}"
        for clause in self._clauses.values():
            if clause.snoozed_until and (end := datetime.fromisoformat(clause.snoozed_until)) > now:
                self._snoozed[clause.id] = f"snoozed until {clause.snoozed_until}"
                self._found.changes_at.append(end)
            if clause.state == "not_enforced":
                self._not_enforced.setdefault(clause.suite, []).append(clause.id)
            elif clause.state in ("pass", *SEVERITIES):
                self._found.checked.add(clause.id)

    def add_object(self, suite: Suite) -> None:
        run, label = self._objects[suite.name].latest_run, suite.object.target.label
        expiry = min((clause.valid_until for clause in self._clauses_of(suite) if clause.valid_until), default=None)
        self._found.objects[suite.name] = CheckedObject(
            table_id_of(suite, self._path),
            label and FolderMask([suite.object]).path(label),
            run_id=run.run_id if run else "",
            as_of=run.as_of if run else "",
            snapshot=run.snapshot.id if run and run.snapshot else None,
            next_due=expiry and iso(datetime.fromisoformat(expiry) - GRACE),
        )

    def add_clauses(self, suite: Suite) -> None:
        # A clause that stops being enforced, as when a relationship's parent is deleted, has not been fixed.
        undecided = set(self._not_enforced.get(suite.name, ()))
        if suite.name not in self._read:  # until then, the clauses that depend on how data is stored are not listed
            undecided |= suite.checks.keys() - self._clauses.keys()
        for clause in self._clauses_of(suite):
            subject = Subject("clause", suite.name, clause.id)
            if clause.valid_until:
                self._found.changes_at.append(datetime.fromisoformat(clause.valid_until))
            if clause.is_accepted:
                continue  # as for a clause that is turned off, an open incident ends without being called fixed
            if clause.state in SEVERITIES:
                self._found.violations[subject] = self._broken(clause, clause.state, suite)
            elif clause.state in ("unverified", "not_run"):
                undecided.add(clause.id)
            elif clause.state == "pass":
                self._found.passing.add(subject)
        self._found.undecided |= {Subject("clause", suite.name, clause_id) for clause_id in undecided}

    def add_verification(self, suite: Suite, *, is_only_a_feed: bool) -> None:
        subject = Subject("unverified", suite.name)
        clauses = [clause for clause in self._clauses_of(suite) if clause.id not in self._snoozed]
        if not is_only_a_feed and (violation := self._unverified(suite, clauses)):
            self._found.violations[subject] = violation
        else:
            self._found.passing.add(subject)

    def add_feed(self, suite: Suite, release: LatestRelease | None, blocked: Sequence[Blocked]) -> None:
        muted = self._muted.get(suite.name)
        if blocked:
            self._found.blocked_feeds[Subject("delivery", suite.name)] = BlockedFeed(
                [Violation(delivery.severity, delivery.summary, delivery.name, muted=muted) for delivery in blocked],
                is_over=release is not None and release.order > blocked[-1].order,
            )
        for expiry in sorted(expiries(suite, release.newest if release else {}), key=lambda expiry: expiry.at):
            subject = Subject("stale_feed", suite.name, expiry.clause)
            self._found.changes_at.append(expiry.at)
            if expiry.at < self._now:
                when = "" if expiry.is_sensitive else f" at {iso(expiry.at)}"
                self._found.violations[subject] = Violation(
                    expiry.severity,
                    f"its latest release went stale{when}, and none has followed",
                    iso(expiry.newest),
                    expected=suite.checks[expiry.clause].promise,
                    muted=muted or self._snoozed.get(expiry.clause),
                )
            elif subject not in self._found.violations:  # a clause may have several thresholds
                self._found.passing.add(subject)

    def finish(self) -> Assessment:
        self._found.changes_at = [moment for moment in self._found.changes_at if moment > self._now]
        return self._found

    def _clauses_of(self, suite: Suite) -> Iterator[ClauseResult]:
        return (self._clauses[clause_id] for clause_id in suite.checks if clause_id in self._clauses)

    def _broken(self, clause: ClauseResult, severity: Severity, suite: Suite) -> Violation:
        check = suite.checks[clause.id]
        return Violation(
            severity,
            summary_of_reason(clause.reason or severity),
            clause.checked_at or "",
            clause.observed,
            expected=shortened(clause.expected or check.promise, 300),
            excess=_excess(check, clause.observed),
            muted=self._muted.get(suite.name) or self._snoozed.get(clause.id),
            offenders=offenders_of(clause, check),
            is_lateness=isinstance(check.metric, Freshness),
        )

    def _unverified(self, suite: Suite, clauses: Sequence[ClauseResult]) -> Violation | None:
        seen_in = ""
        if unchecked := [clause for clause in clauses if clause.state == "unverified"]:
            first, seen_in = unchecked[0], max(clause.checked_at or "" for clause in unchecked)
            count = counted(len(unchecked), "clause")
            summary = summary_of_reason(f"{count} could not be checked; {first.id}: {first.reason}")
        elif unchecked := [clause for clause in clauses if is_overdue(clause, iso(self._now))]:
            summary = f"the run of {counted(len(unchecked), 'clause')} is overdue"
        elif unchecked := [clause for clause in clauses if clause.state == "not_run"]:
            summary = f"{counted(len(unchecked), 'clause')} never ran"
        else:
            return None
        ids = [clause.id for clause in unchecked]
        return Violation("fail", summary, seen_in, muted=self._muted.get(suite.name), unchecked=ids)


def summary_of_reason(reason: str) -> str:
    """Incidents are stored for long and alerts leave the account, so neither may quote the data."""
    return shortened(without_examples(reason), 500)


def _excess(check: Check, observed: float | None) -> float | None:
    if observed is None:
        return None
    if check.group_by or (any(threshold.share_of for threshold in check.thresholds) and not check.in_percent):
        return observed  # a count of failing rows or groups, which cannot be compared with a percentage
    return min((abs(observed - float(end)) for threshold in check.thresholds for end in threshold.values), default=None)
