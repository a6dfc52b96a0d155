"""The loads that have broken one clause. A newly broken period is a new load, even while older ones are open."""

from collections.abc import Sequence
from typing import Annotated, Literal

from msgspec import Struct
from msgspec.structs import replace

from lakepact.checks.check import Severity
from lakepact.monitoring.loads import Offenders
from lakepact.records import Count, Time, doc
from lakepact.results.breakdowns import MAX_LISTED, Segment

MAX_OPEN = 10  # past this, the two oldest become one
KEPT_CLOSED = 10

Ending = Literal["resolved", "closed"]


class BadLoad(Struct, frozen=True, kw_only=True, omit_defaults=True):
    id: Annotated[str, doc("The same for all of an object's clauses that broke together.")]
    table_id: str
    table: str | None
    opened_at: Time
    closed_at: Time | None = None
    ending: Ending | None = None
    snapshot: str | None = None
    definition: Annotated[str, doc("Of the contract that found it.")] = ""
    periods: Annotated[list[str], doc("Newest first.")] = []
    missing: Annotated[list[str], doc("Those of its periods that have no rows.")] = []
    is_late: Annotated[bool, doc("It broke a freshness clause.")] = False
    file: str | None = None
    segment: Segment | None = None
    details: list[str] = []
    severity: Annotated[Severity | None, doc("At its last alert. It has none until it is announced.")] = None
    worsened: Annotated[Count, doc("How often it has got much worse.")] = 0
    is_inherited: Annotated[bool, doc("An earlier release of Lakepact announced it.")] = False
    group: Annotated[str | None, doc("The id of the table's incident.")] = None

    @property
    def is_absent(self) -> bool:
        """What is wrong is that no data came."""
        return self.is_late or bool(self.periods and self.periods == self.missing)


def with_offenders(loads: Sequence[BadLoad], offenders: Offenders, rise: float, blank: BadLoad) -> list[BadLoad]:
    """`rise` is how much the clause's observed value has grown. `blank` is what a new load starts from."""
    closed, still_open = [load for load in loads if load.closed_at], [load for load in loads if not load.closed_at]
    if not still_open:
        return [*closed, _found(blank, offenders, offenders.periods)]
    if not offenders.periods:
        return [load if load.closed_at or load.periods else _found(load, offenders, []) for load in loads]
    known = {period for load in still_open for period in load.periods}
    if not known:
        # The clause broke before its periods were known. The newest is news only if the rise accounts for all of it.
        is_new = len(offenders.periods) > 1 and rise > 0 and (offenders.in_newest or 0) <= rise
        still_open[-1] = _found(still_open[-1], offenders, offenders.periods[is_new:])
        known = set(still_open[-1].periods)
    # A period that was missing, and has come in broken, is a new load.
    arrived = {period for load in still_open for period in load.missing if period in offenders.periods}
    arrived -= {*offenders.missing}
    # An old period that has only now made it onto a list that was cut short is not news.
    unlisted_before = min(known) if len(known) >= MAX_LISTED - 1 else ""
    new = [period for period in offenders.periods if period not in known - arrived and period > unlisted_before]
    if old := [period for period in offenders.periods if period not in known and period < unlisted_before]:
        still_open[0] = replace(still_open[0], periods=[*still_open[0].periods, *old])
    loads = [*closed, *(_still_broken(load, offenders, new, blank.opened_at) for load in still_open)]
    return _within_limits([*loads, _found(blank, offenders, new)] if new else loads)


def announced(loads: Sequence[BadLoad], severity: Severity) -> list[BadLoad]:
    """Marks the loads that are news. If none is, then the newest has got worse."""
    if news := [load for load in loads if is_news(load)]:
        return [replace(load, severity=severity) if load in news else load for load in loads]
    newest = [load for load in loads if not load.closed_at][-1]
    return [replace(load, severity=severity, worsened=load.worsened + 1) if load is newest else load for load in loads]


def is_news(load: BadLoad) -> bool:
    return not load.closed_at and load.severity is None


def ended(load: BadLoad, ending: Ending, now: str) -> BadLoad:
    """A segment and a group are values from the data, so they are not kept."""
    return load if load.closed_at else replace(load, closed_at=now, ending=ending, segment=None, details=[])


def _found(load: BadLoad, offenders: Offenders, periods: Sequence[str]) -> BadLoad:
    """Only the newest periods are traced to a file and a segment, so an older load keeps those that it had."""
    return replace(
        load,
        periods=[*periods],
        missing=[period for period in periods if period in offenders.missing],
        file=offenders.file_of(periods) or load.file,
        segment=offenders.segment_of(periods) or load.segment,
        details=offenders.details_of(periods),
    )


def _still_broken(load: BadLoad, offenders: Offenders, new: Sequence[str], now: str) -> BadLoad:
    if not load.periods:
        return load
    listed = {*offenders.periods} - {*new}
    left = [period for period in load.periods if period in listed or period < (offenders.listed_from or "")]
    return _found(load, offenders, left[: 2 * MAX_LISTED]) if left else ended(load, "resolved", now)


def _within_limits(loads: list[BadLoad]) -> list[BadLoad]:
    closed, still_open = [load for load in loads if load.closed_at], [load for load in loads if not load.closed_at]
    if len(still_open) > MAX_OPEN:
        oldest, second, *rest = still_open
        still_open = [replace(second, periods=sorted({*oldest.periods, *second.periods}, reverse=True)), *rest]
    return [*closed[-KEPT_CLOSED:], *still_open]
