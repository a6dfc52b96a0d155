"""Add clauses up to totals, and totals up to larger totals. Both ways give the same answer."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TypeVar

from msgspec.structs import asdict, replace

from lakepact.monitoring.models import Compliance, DimensionScore, Totals
from lakepact.results.verdicts import ClauseResult, overall

_NOT_CHECKS = ("metadata", "not_enforced", "disabled")

_HasTotals = TypeVar("_HasTotals", bound=Totals)


def totals_of(clauses: Sequence[ClauseResult]) -> Totals:
    scores = (
        (clause.dimension, DimensionScore(held=int(clause.state == "pass"), checks=1))
        for clause in clauses
        if clause.dimension and clause.state not in _NOT_CHECKS
    )
    return _totals(clauses, Counter(clause.state for clause in clauses), scores)


def combined(parts: Sequence[Totals]) -> Totals:
    counts = sum((Counter(part.counts) for part in parts), Counter[str]())
    return _totals(parts, counts, (score for part in parts for score in part.dimensions.items()))


def with_totals(record: _HasTotals, totals: Totals) -> _HasTotals:
    return replace(record, **asdict(totals))


def clauses_by_object(compliance: Compliance) -> dict[str | None, list[ClauseResult]]:
    """The key None has the clauses that belong to no current object."""
    groups: dict[str | None, list[ClauseResult]] = {None: []} | {suite.name: [] for suite in compliance.suites}
    for clause in compliance.clauses:
        groups.get(clause.suite, groups[None]).append(clause)
    return groups


def totalled(compliance: Compliance) -> Compliance:
    """Recalculates every total from `suites` and `clauses`, so call it after removing any of them."""
    clauses = clauses_by_object(compliance)
    return replace(
        with_totals(compliance, totals_of(compliance.clauses)),
        suites=[with_totals(suite, totals_of(clauses[suite.name])) for suite in compliance.suites],
        results_final=all(suite.results_final for suite in compliance.suites),
        blocked_deliveries=sum(suite.blocked_since is not None for suite in compliance.suites),
    )


def _totals(
    parts: Sequence[Totals | ClauseResult], counts: Counter[str], scores: Iterable[tuple[str, DimensionScore]]
) -> Totals:
    held, checks = Counter[str](), Counter[str]()
    for dimension, score in scores:
        held[dimension] += score.held
        checks[dimension] += score.checks
    state = overall(counts)
    same_states = ("critical", "fail") if state in ("critical", "fail") else (state,)
    starts = [part.since for part in parts if part.since and part.state in same_states]
    return Totals(
        state=state,
        counts=dict(sorted(counts.items())),
        dimensions={name: DimensionScore(held=held[name], checks=checks[name]) for name in sorted(checks)},
        drifted=sum(part.drifted for part in parts),
        # The whole passes from when its last part passed, and is broken from when its first part broke.
        since=(max if state == "pass" else min)(starts, default=None),
        checked_at=max(filter(None, (part.checked_at for part in parts)), default=None),
        valid_until=min(filter(None, (part.valid_until for part in parts)), default=None),
    )
