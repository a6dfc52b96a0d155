"""Derive a contract's compliance: every clause, with its latest result. The same inputs give the same output."""

import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import accumulate, takewhile

from msgspec import UNSET
from msgspec.structs import replace

from lakepact.checks.check import Check
from lakepact.contracts.compiler import Contract, Suite
from lakepact.contracts.ledger import Clause
from lakepact.model.periods import Calendar
from lakepact.model.schedules import Schedule
from lakepact.model.timestamps import iso
from lakepact.monitoring.gate_only import is_gate_only
from lakepact.monitoring.history import LETTERS, History
from lakepact.monitoring.incident_records import ObjectIncident, Response
from lakepact.monitoring.models import (
    Channel,
    Compliance,
    ContractVersion,
    DeliverySummary,
    FormerObject,
    IncidentSummary,
    LatestRunSummary,
    ObjectCompliance,
)
from lakepact.monitoring.since import broken_spans, since
from lakepact.monitoring.totals import totalled
from lakepact.records import recast
from lakepact.results.accepted import ended
from lakepact.results.paths import export_href, history_href
from lakepact.results.profiles import LatestProfile
from lakepact.results.reports import describe_suite, identity
from lakepact.results.runs import ON_RELEASE, RunRecord
from lakepact.results.verdicts import ClauseResult, before_any_run
from lakepact.results.watch import WatchCharts
from lakepact.words import counted

GRACE = timedelta(hours=1)  # for the next run to finish, before the last result expires
MAX_SQL_LENGTH = 500_000  # for one run, so that a wide table's page still fits in a Lambda function's reply
KEPT_VERSIONS = 50


@dataclass(frozen=True)
class ComplianceInputs:
    """Everything that compliance is derived from, apart from the contract and its history."""

    runs: Sequence[RunRecord] = ()  # oldest first, and only runs of the clauses as they are now defined
    deliveries: Sequence[DeliverySummary] = ()  # newest first within each object
    blocked_since: Mapping[str, str] = field(default_factory=dict)  # by object; it may be of a delivery not gated
    stale_at: Mapping[str, str] = field(default_factory=dict)  # by clause id: when the latest release breaks it
    running: Collection[str] = ()  # the objects that have a run in progress
    incidents: Sequence[IncidentSummary] = ()
    table_incidents: Sequence[ObjectIncident] = ()  # newest first
    snoozes: Sequence[Response] = ()
    stack: str | None = None  # its name
    versions: Sequence[ContractVersion] = ()  # oldest first
    profiles: Mapping[str, LatestProfile | None] = field(default_factory=dict)  # by object
    charts: Mapping[str, WatchCharts | None] = field(default_factory=dict)  # of the watch, by object
    now: str | None = None  # by which accepted offenders may have expired since their run
    is_scheduled: bool = True  # False if people start the runs themselves


def contract_compliance(
    contract: Contract, team: str, inputs: ComplianceInputs, histories: Mapping[str, History]
) -> Compliance:
    """`histories` is by object name, and includes the objects of earlier versions."""
    latest = {key: result for suite in contract.suites for key, result in _latest_results(suite, inputs).items()}
    clauses = []
    for clause in contract.clauses:
        if clause.id in latest:
            clauses.append(_with_result(_unchecked(clause, contract), latest[clause.id], histories))
        elif not clause.depends_on_storage:
            clauses.append(_unchecked(clause, contract))
    clauses = [_while_accepted(clause, inputs.now) for clause in clauses]
    hrefs = {name: history_href(team, contract.id, name) for name in histories}
    former = sorted(histories.keys() - {suite.name for suite in contract.suites})
    compliance = recast(
        identity(contract),
        Compliance,
        name=contract.name,
        team=team,
        status=contract.status,
        purpose=contract.root.at(["description", "purpose"]).text or None,
        domain=contract.domain,
        tags=list(contract.tags),
        owner=contract.owner,
        support=[Channel(name=channel.name, url=channel.url) for channel in contract.support],
        export=export_href(team, contract.id, "yaml"),
        suites=[_object(contract, suite, inputs, histories.get(suite.name), hrefs) for suite in contract.suites],
        former_suites=[FormerObject(name=name, history=hrefs[name]) for name in former],
        clauses=[*clauses, *_removed_clauses(contract, histories)],
        deliveries=sorted(inputs.deliveries, key=lambda delivery: delivery.upload.at, reverse=True),
        incidents=sorted(inputs.incidents, key=lambda incident: (incident.opened_at, incident.id), reverse=True),
        versions=list(inputs.versions),
        table_incidents=list(inputs.table_incidents),
        snoozes=list(inputs.snoozes),
        stack=inputs.stack,
        overrides=contract.overrides.changes,
        unapplied_edits=[edit for fit in contract.overrides.fits for edit in fit.unapplied],
    )
    return totalled(compliance)


@dataclass(frozen=True)
class _LatestResult:
    result: ClauseResult
    run: RunRecord
    valid_until: str | None


def _latest_results(suite: Suite, inputs: ComplianceInputs) -> dict[str, _LatestResult]:
    latest = {}
    for run in _runs_of(suite, inputs):
        results, as_of = {result.id: result for result in run.clauses}, datetime.fromisoformat(run.as_of)
        deadlines = {schedule: iso(_next_due(schedule, as_of, inputs) + GRACE) for schedule in suite.schedules}
        for clause_id in suite.checks:
            schedule = suite.schedule_of(clause_id)
            if result := results.get(clause_id):
                valid_until = inputs.stale_at.get(clause_id) if run.schedule == ON_RELEASE else deadlines[schedule]
                latest[clause_id] = _LatestResult(result, run, valid_until)
            elif run.schedule in (None, ON_RELEASE, str(schedule)):
                latest.pop(clause_id, None)  # the clause no longer applies to how the data is stored
    return latest


def _next_due(schedule: Schedule, as_of: datetime, inputs: ComplianceInputs) -> datetime:
    """A run that was started by hand lasts for a whole interval, however near the next scheduled time it was."""
    due = schedule.next_after(as_of)
    return due if inputs.is_scheduled else max(due, as_of + (schedule.next_after(due) - due))


def _runs_of(suite: Suite, inputs: ComplianceInputs) -> list[RunRecord]:
    return [run for run in inputs.runs if run.name == suite.name]


def _unchecked(clause: Clause, contract: Contract) -> ClauseResult:
    listed = before_any_run(clause)
    if listed.suite is None:
        # Even a description belongs to the object that it is written in, because its id names the object.
        around = (
            suite for suite in contract.suites if f"{clause.pointer}/".startswith(f"{suite.object.node.pointer}/")
        )
        listed = replace(listed, suite=next((suite.name for suite in around), None))
    if not (clause.check and clause.object):
        return listed
    objects = clause.check.metric.objects(clause.object)
    reads = [suite.name for suite in contract.suites if suite.object in objects and suite.object is not clause.object]
    return replace(listed, bounds=_bounds(clause.check), unit=clause.check.unit, reads=reads)


def _bounds(check: Check) -> list[float]:
    """The thresholds that a chart of `observed` can draw. A percentage cannot be drawn beside a count."""
    share_of, thresholds = "rows" if check.unit == "percent" else None, check.observed_thresholds
    values = (value for threshold in thresholds if threshold.share_of == share_of for value in threshold.values)
    return [float(value) for value in values if abs(value) < sys.float_info.max]


def _with_result(clause: ClauseResult, latest: _LatestResult, histories: Mapping[str, History]) -> ClauseResult:
    """Takes only what the run measured. The rest comes from the contract, which may be newer than the run."""
    result, as_of = latest.result, latest.run.as_of
    clause = replace(
        clause,
        state=result.state,
        observed=result.observed,
        reason=result.reason,
        assurance=result.assurance,
        samples=result.samples,
        query=result.query,
        periods=result.periods,
        period_count=result.period_count,
        files=result.files,
        segment=result.segment,
        newest_period_fails=result.newest_period_fails,
        groups=result.groups,
        group_count=result.group_count,
        findings=result.findings,
        accepted=result.accepted,
        reused_from=result.reused_from,
    )
    if result.state not in LETTERS:
        return clause
    began = since(histories.get(latest.run.name), clause.id, result.state) or as_of
    return replace(clause, since=min(began, as_of), checked_at=as_of, valid_until=latest.valid_until)


def _while_accepted(clause: ClauseResult, now: str | None) -> ClauseResult:
    """The date fails a clause with accepted offenders, without waiting for its next run."""
    if not (clause.is_accepted and clause.accepted):
        return clause
    until = clause.accepted.until
    if now is None or now < until:
        return replace(clause, valid_until=min(clause.valid_until or until, until))
    reason = f"{counted(clause.accepted.known, 'offender')} at its last run; {ended(until)}"
    return replace(clause, state=clause.accepted.severity, reason=reason, since=until, accepted=None)


def _removed_clauses(contract: Contract, histories: Mapping[str, History]) -> Iterator[ClauseResult]:
    listed = {clause.id for clause in contract.clauses}
    for name, history in sorted(histories.items()):
        for clause_id, clause in history.clauses.items():
            if clause_id not in listed and clause.has_results:
                listed.add(clause_id)
                yield ClauseResult(
                    id=clause_id,
                    pointer=clause.pointer,
                    state="disabled",
                    observed=None,
                    reason="it is no longer in the contract",
                    assurance="attested",
                    samples=[],
                    suite=name,
                    promise=clause.promise,
                    expected=clause.expected,
                    dimension=clause.dimension,
                    unit=clause.unit or None,
                    removed=True,
                )


def _object(
    contract: Contract, suite: Suite, inputs: ComplianceInputs, history: History | None, hrefs: Mapping[str, str]
) -> ObjectCompliance:
    runs, settings = _runs_of(suite, inputs), suite.object.settings
    deliveries = (delivery for delivery in inputs.deliveries if delivery.object == suite.name)
    blocked = list(takewhile(lambda delivery: delivery.release is None, deliveries))
    blocked_since = [inputs.blocked_since.get(suite.name), *(delivery.upload.at for delivery in blocked)]
    is_checked = any(run.engine and run.schedule != ON_RELEASE for run in runs)  # `check --out` was given its data
    return ObjectCompliance(
        **describe_suite(suite),
        name=suite.name,
        viewers=list(suite.viewers),
        results_final=suite.name not in inputs.running,
        latest_run=_run_summary(runs[-1]) if runs else None,
        history=hrefs.get(suite.name),
        broken=broken_spans(history, suite),
        blocked_since=min(filter(None, blocked_since), default=None),
        gate_only=is_gate_only(contract, suite) and not is_checked,
        profile=inputs.profiles.get(suite.name),
        grain=Calendar.of(settings).grain if settings.text("grain") else None,
        watch=inputs.charts.get(suite.name),
    )


def _run_summary(run: RunRecord) -> LatestRunSummary:
    queries = _first_within(run.queries, MAX_SQL_LENGTH)
    reused = _first_within(run.reused_queries, MAX_SQL_LENGTH - sum(map(len, queries)))
    left_out = len(run.queries) + len(run.reused_queries) - len(queries) - len(reused)
    return recast(run, LatestRunSummary, queries=queries, reused_queries=reused, queries_left_out=left_out or UNSET)


def _first_within(queries: Sequence[str], length: int) -> list[str]:
    return [query for query, end in zip(queries, accumulate(map(len, queries)), strict=True) if end <= length]
