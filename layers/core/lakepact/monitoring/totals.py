"""Add clauses up to totals, and totals up to larger totals. Both ways give the same answer."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TypeVar

from msgspec.structs import asdict, replace

from lakepact.monitoring.models import Compliance, ContractTotals, DimensionScore, ObjectTotals, Totals
from lakepact.monitoring.shown_state import with_shown_state
from lakepact.monitoring.since import BROKEN, broken_since
from lakepact.results.verdicts import ClauseResult, overall

_NOT_CHECKS = ("metadata", "not_enforced", "disabled")

_HasTotals = TypeVar("_HasTotals", bound=Totals)
_Contract = TypeVar("_Contract", bound=ContractTotals)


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


def with_totals(record: _HasTotals, totals: Totals, objects: Sequence[ObjectTotals]) -> _HasTotals:
    """`objects` are those that it is made of. Their earlier failures may have led straight into this one."""
    if totals.state in BROKEN and totals.since:
        totals = replace(totals, since=broken_since(objects, totals.since))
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
    suites = [with_totals(suite, totals_of(clauses[suite.name]), [suite]) for suite in compliance.suites]
    return of_objects(replace(compliance, suites=suites), suites, totals_of(clauses[None]))


def of_objects(contract: _Contract, objects: Sequence[ObjectTotals], outside: Totals) -> _Contract:
    """Fills in a contract's totals, from those of its objects and of the clauses that belong to none."""
    blocked = [part.blocked_since for part in objects if part.blocked_since]
    contract = replace(
        with_totals(contract, combined([*objects, outside]), objects),
        results_final=all(part.results_final for part in objects),
        blocked_deliveries=len(blocked),
    )
    return with_shown_state(contract, min(blocked, default=None))


def _totals(
    parts: Sequence[Totals | ClauseResult], counts: Counter[str], scores: Iterable[tuple[str, DimensionScore]]
) -> Totals:
    held, checks = Counter[str](), Counter[str]()
    for dimension, score in scores:
        held[dimension] += score.held
        checks[dimension] += score.checks
    state = overall(counts)
    same_states = BROKEN if state in BROKEN else (state,)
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
