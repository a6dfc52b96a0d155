"""Judge a measurement against its check's thresholds, with exact arithmetic so that no engine's rounding matters."""

from collections import Counter
from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import Annotated, Literal

from msgspec import Meta, Struct, structs

from lakepact.checks.check import NONE_ALLOWED, SEVERITIES, Check, Threshold, Unit
from lakepact.checks.metrics import Freshness, QueryValue
from lakepact.contracts.ledger import Clause
from lakepact.records import Count, Time, doc
from lakepact.results.accepted import AcceptedOffenders
from lakepact.results.breakdowns import MAX_LISTED, BrokenFile, BrokenGroup, BrokenPeriod, Segment
from lakepact.results.measurement import MAX_SAMPLES, Measurement, Outcome, Sample, Unmeasured
from lakepact.results.watch import Finding
from lakepact.words import number

State = Literal[
    "pass", "warn", "fail", "critical", "unverified", "not_run", "disabled", "missing", "not_enforced", "metadata"
]
OverallState = Literal["critical", "fail", "unverified", "warn", "pass"]
Counts = Annotated[dict[str, Count], doc("How many clauses are in each state.")]

WORST_FIRST: tuple[OverallState, ...] = ("critical", "fail", "unverified", "warn", "pass")


class ClauseResult(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One entry of a contract's ledger, with what the latest run found."""

    id: str
    pointer: Annotated[str, doc("A JSON Pointer into the document.")]
    state: State
    observed: int | float | None
    reason: str | None
    assurance: Literal["attested", "verified"]
    samples: Annotated[list[Sample], Meta(max_length=MAX_SAMPLES)]
    line: Count | None = None
    suite: str | None = None
    promise: str | None = None
    expected: str | None = None
    dimension: str | None = None
    query: Annotated[str | None, doc("Returns every offending row.")] = None
    periods: Annotated[list[BrokenPeriod], Meta(max_length=MAX_LISTED), doc("With offenders, newest first.")] = []
    period_count: Annotated[Count, doc("How many periods have offenders, listed or not.")] = 0
    files: Annotated[list[BrokenFile], doc("Those with the most offenders, in each of the newest broken periods.")] = []
    segment: Segment | None = None
    newest_period_fails: Annotated[bool, doc("It passes only because older periods dilute the newest.")] = False
    groups: Annotated[list[BrokenGroup], Meta(max_length=MAX_LISTED), doc("Those that break, worst first.")] = []
    group_count: Annotated[Count, doc("How many groups break, listed or not.")] = 0
    group_unit: Annotated[Unit | None, doc("Of each group's `observed`.")] = None
    findings: Annotated[list[Finding], Meta(max_length=MAX_LISTED), doc("Of the watch, newest first.")] = []
    covers: Annotated[list[str], doc("Pointers to further parts that this check enforces.")] = []
    drifted: Annotated[bool, doc("A suite file has changed what the contract says.")] = False
    added: Annotated[bool, doc("It comes from a suite file, not from the contract.")] = False
    snoozed_until: Annotated[Time | None, doc("It sends no alert before this.")] = None
    reused_from: Annotated[Time | None, doc("When an earlier run measured it, on the same data.")] = None
    accepted: Annotated[AcceptedOffenders | None, doc("If it is broken, and a suite file accepts offenders.")] = None
    # Only a contract's compliance has the rest.
    since: Annotated[Time | None, doc("When it came into this state. Fail and critical count as one.")] = None
    checked_at: Time | None = None
    valid_until: Annotated[Time | None, doc("After this, a pass or a warn counts as unverified.")] = None
    removed: Annotated[bool, doc("An earlier version had it, and its history is kept.")] = False
    bounds: Annotated[list[float], doc("The values in `expected` that are in the unit of `observed`.")] = []
    unit: Annotated[Unit | None, doc("Of `observed`. A run gives it only beside `periods` or `segment`.")] = None
    reads: Annotated[list[str], doc("The contract's other suites whose tables it reads.")] = []

    @property
    def is_accepted(self) -> bool:
        """Whether it is a warning that only accepted offenders cause, which is no news to anyone."""
        return self.state == "warn" and self.accepted is not None and self.accepted.covers_all


def before_any_run(clause: Clause) -> ClauseResult:
    check = clause.check if clause.object else None
    return ClauseResult(
        id=clause.id,
        pointer=clause.pointer,
        state="not_run" if clause.enforcement == "enforced" else clause.enforcement,
        observed=None,
        reason=clause.reason,
        assurance="attested",
        samples=[],
        line=clause.line or None,
        suite=clause.object.name if clause.object else None,
        promise=check.promise if check else None,
        expected=_expected(check) if check else None,
        group_unit=check.measured_unit if check and check.group_by else None,
        dimension=check.dimension if check else None,
        covers=[*clause.covers],
        drifted=clause.drifted,
        added=clause.added,
        snoozed_until=clause.snoozed_until,
    )


def _expected(check: Check) -> str | None:
    thresholds = " and ".join(map(str, check.thresholds))
    groups, known = " in each group" * bool(check.group_by), ", or only accepted offenders" * bool(check.acceptance)
    return thresholds + groups + known if thresholds else None


def judge(clause: Clause, outcome: Outcome, *, on_named_snapshot: bool) -> ClauseResult | None:
    """None if the clause does not apply to data stored in this way."""
    listed = before_any_run(clause)
    if clause.check is None:
        return listed
    if isinstance(outcome, Unmeasured):
        if outcome.state == "not_applicable":
            return None
        return structs.replace(listed, state=outcome.state, reason=outcome.reason)
    check, broken = clause.check, broken_thresholds(clause.check, outcome)
    severities = [threshold.severity or check.severity for threshold in broken]
    severity = max(severities, key=SEVERITIES.index, default=None)
    accepted = severity and outcome.accepted and structs.replace(outcome.accepted, severity=severity)
    return structs.replace(
        listed,
        state="warn" if accepted and accepted.covers_all else severity or "pass",
        accepted=accepted or None,
        observed=observed_of(check, outcome),
        reason=outcome.noted(outcome.finding) if check.group_by else reason_for(check, outcome, broken),
        assurance="verified" if on_named_snapshot else "attested",
        samples=[*outcome.samples] if broken else [],
        query=outcome.offenders_query if broken else None,
        groups=[*outcome.groups] if broken else [],
        group_count=outcome.group_count if broken else 0,
        periods=[*outcome.broken_periods[:MAX_LISTED]],
        period_count=len(outcome.broken_periods),
        findings=[*outcome.findings[:MAX_LISTED]],
        files=[*outcome.files],
        segment=outcome.segment,
        newest_period_fails=outcome.newest_period_fails,
        unit=check.unit if outcome.broken_periods or outcome.segment else None,
    )


def observed_of(check: Check, measured: Measurement) -> int | float | None:
    value = compared(measured, "rows" if check.unit == "percent" else None) if measured.shows_value else None
    return None if value is None else int(value) if value.denominator == 1 else float(value)


def hidden_ages(checks: Mapping[str, Check], outcomes: Mapping[str, Outcome]) -> dict[str, float]:
    """By clause id, the ages that `observed` does not give: a sensitive column's, and the stalest group's."""
    return {
        clause_id: float((outcome.highest if checks[clause_id].group_by else outcome.value) or 0)
        for clause_id, outcome in outcomes.items()
        if isinstance(checks[clause_id].metric, Freshness) and isinstance(outcome, Measurement)
        if checks[clause_id].group_by or not outcome.shows_value
    }


def broken_thresholds(check: Check, measured: Measurement) -> list[Threshold]:
    if check.group_by:
        return [*measured.broken_in_groups]
    values = {threshold: compared(measured, threshold.share_of) for threshold in check.thresholds}
    return [threshold for threshold, value in values.items() if value is None or not threshold.holds(value)]


def compared(measured: Measurement, share_of: str | None) -> Fraction | None:
    if measured.value is None or share_of is None:
        return measured.value
    whole = measured.rows if share_of == "rows" else measured.considered
    return 100 * measured.value / whole if whole else Fraction(0)


def reason_for(check: Check, measured: Measurement, broken: list[Threshold]) -> str:
    reason = measured.finding
    for threshold in (broken or check.thresholds)[-1:]:
        value = compared(measured, threshold.share_of)
        if value is not None and threshold.share_of:
            reason += f" ({number(value)}%)"
        if value is not None and broken and check.thresholds != NONE_ALLOWED:
            reason += f"; expected {threshold}"
        elif broken and isinstance(check.metric, QueryValue):  # nothing else says what a query should return
            reason += f"; expected {0 if check.thresholds == NONE_ALLOWED else threshold}"
        if "between" in threshold.comparison and value in threshold.values and measured.shows_value:
            reason += "; it is exactly on an end, which counts as between, though the standard's prose excludes it"
    if check.where and check.metric.counts_rows and not measured.rows:
        reason += "; no row matches its `where`"
    return measured.noted(reason)


def overall(states: Iterable[str]) -> OverallState:
    """The worst of the states. If nothing was checked, that is unverified."""
    found = {"unverified" if state in ("not_run", "missing") else state for state in states}
    return next((state for state in WORST_FIRST if state in found), "unverified")


def tally(states: Iterable[str]) -> dict[str, int]:
    return dict(sorted(Counter(states).items()))
