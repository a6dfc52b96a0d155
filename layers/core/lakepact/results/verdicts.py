"""Hold a measurement to its check's limits. Exact arithmetic, in Python, so that no engine's rounding takes part."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from fractions import Fraction
from typing import Any, Literal

from lakepact.checks.metrics import NONE_ALLOWED, SEVERITIES, Check, Freshness, Threshold
from lakepact.contracts.ledger import Clause
from lakepact.results.measurement import Measurement, Outcome, Sample, Unmeasured
from lakepact.words import number

State = Literal[
    "pass", "warn", "fail", "critical", "unverified", "not_run", "disabled", "missing", "not_enforced", "metadata"
]
OverallState = Literal["critical", "fail", "unverified", "warn", "pass"]

WORST_FIRST: tuple[OverallState, ...] = ("critical", "fail", "unverified", "warn", "pass")


@dataclass(frozen=True)
class ClauseResult:
    """One entry of a contract's ledger, with what the latest run found."""

    id: str
    pointer: str
    state: State
    observed: int | float | None = None
    reason: str | None = None
    assurance: Literal["attested", "verified"] = "attested"
    samples: list[Sample] = field(default_factory=list)
    line: int | None = None
    suite: str | None = None
    promise: str | None = None
    expected: str | None = None
    dimension: str | None = None
    query: str | None = None  # returns the offending rows
    covers: list[str] = field(default_factory=list)
    drifted: bool = False  # a suite file has changed it
    added: bool = False  # it is a suite file's own
    snoozed_until: str | None = None
    reused_from: str | None = None  # when it was measured, if an earlier run did that on the same data
    hidden_age: float | None = field(default=None, repr=False)  # of a sensitive column; only a feed's deadline uses it

    def to_json(self) -> dict[str, Any]:
        always = ("id", "pointer", "state", "observed", "reason", "assurance", "samples")
        shown = asdict(self) | {"hidden_age": None}
        return {key: value for key, value in shown.items() if key in always or value not in (None, False, [])}


def before_any_run(clause: Clause) -> ClauseResult:
    state: State = "not_run" if clause.enforcement == "enforced" else clause.enforcement
    listed = ClauseResult(
        clause.id, clause.pointer, state, reason=clause.reason, line=clause.line, covers=[*clause.covers]
    )
    listed = replace(listed, drifted=clause.drifted, added=clause.added, snoozed_until=clause.snoozed_until)
    if not (clause.check and clause.object):
        return replace(listed, suite=clause.object.name) if clause.object else listed
    expected = " and ".join(map(str, clause.check.thresholds)) or None
    return replace(
        listed,
        suite=clause.object.name,
        promise=clause.check.promise,
        expected=expected,
        dimension=clause.check.dimension,
    )


def judge(clause: Clause, outcome: Outcome, *, on_named_snapshot: bool) -> ClauseResult | None:
    """None if the clause does not apply to data stored in this way."""
    listed = before_any_run(clause)
    if clause.check is None:
        return listed
    if isinstance(outcome, Unmeasured):
        if outcome.state == "not_applicable":
            return None
        return replace(listed, state=outcome.state, reason=outcome.reason)
    check, broken = clause.check, broken_thresholds(clause.check, outcome)
    observed = _compared(outcome, "rows" if check.in_percent else None) if outcome.shows_value else None
    severities = [limit.severity or check.severity for limit in broken]
    return replace(
        listed,
        state=max(severities, key=SEVERITIES.index) if broken else "pass",
        observed=None if observed is None else int(observed) if observed.denominator == 1 else float(observed),
        reason=_reason(check, outcome, broken),
        assurance="verified" if on_named_snapshot else "attested",
        samples=[*outcome.samples] if broken else [],
        query=outcome.offenders_query if broken else None,
        hidden_age=float(outcome.value or 0)
        if isinstance(check.metric, Freshness) and not outcome.shows_value
        else None,
    )


def broken_thresholds(check: Check, measured: Measurement) -> list[Threshold]:
    values = {limit: _compared(measured, limit.share_of) for limit in check.thresholds}
    return [limit for limit, value in values.items() if value is None or not limit.holds(value)]


def _compared(measured: Measurement, share_of: str | None) -> Fraction | None:
    if measured.value is None or share_of is None:
        return measured.value
    whole = measured.rows if share_of == "rows" else measured.considered
    return 100 * measured.value / whole if whole else Fraction(0)


def _reason(check: Check, measured: Measurement, broken: list[Threshold]) -> str:
    reason = measured.finding
    for limit in (broken or check.thresholds)[-1:]:
        value = _compared(measured, limit.share_of)
        if value is not None and limit.share_of:
            reason += f" ({number(value)}%)"
        if value is not None and broken and check.thresholds != NONE_ALLOWED:
            reason += f"; expected {limit}"
        if "between" in limit.comparison and value in limit.values and measured.shows_value:
            reason += "; it is exactly on an end, which counts as between, though the standard's prose excludes it"
    return reason


def overall(states: Iterable[str]) -> OverallState:
    found = {"unverified" if state in ("not_run", "missing") else state for state in states}
    return next((state for state in WORST_FIRST if state in found), "unverified")


def tally(states: Iterable[str]) -> dict[str, int]:
    return dict(sorted(Counter(states).items()))
