"""Group the deviations of one load by their cause, so that one fault is one finding."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from lakepact.results.watch import FigureName
from lakepact.watch.deviations import Deviation
from lakepact.watch.readings import ROWS, SHARES

# Within a column, each of these can explain the ones after it.
_PRECEDENCE: tuple[FigureName, ...] = (
    *("rows", "doubled", "nulls", "empties", "zeros", "scale", "negatives", "capitals", "lower_case", "fractions"),
    *("negative_scale", "padded", "new_values", "vanished", "length", "takeover", "distinct", "spread", "aggregate"),
)


@dataclass
class Cause:
    main: Deviation
    related: list[Deviation] = field(default_factory=list)
    swapped_with: str | None = None  # a column

    def absorb(self, other: "Cause") -> None:
        self.related += [other.main, *other.related]

    @property
    def all(self) -> list[Deviation]:
        return [self.main, *self.related]


def causes_of(deviations: Sequence[Deviation], columns_read: Mapping[str, Collection[str]]) -> list[Cause]:
    """The table's cause comes first. `columns_read` has those of each of the contract's aggregates."""
    if repeats := [deviation for deviation in deviations if deviation.repeats]:
        return [Cause(repeats[0], [deviation for deviation in deviations if not deviation.repeats])]
    by_column: dict[object, list[Deviation]] = defaultdict(list)
    for deviation in sorted(deviations, key=_rank):
        key = deviation.key
        by_column[key.column or (key.metric, key.segment, key.value)].append(deviation)
    causes = [Cause(main, related) for main, *related in by_column.values()]
    causes = _joined(causes, _is_swap)
    if lead := _change_of_rows(causes):
        causes = [lead, *(cause for cause in causes if cause is not lead)]
        causes = _joined(causes, lambda cause, other: cause is lead and _follows_from_other_rows(other, lead))
    return _joined(_joined(causes, _is_same_gap), partial(_feeds_aggregate, columns_read))


def _rank(deviation: Deviation) -> tuple[float, ...]:
    """Aggregates come last, since any other change may explain them.

    A small change of scale may only be a side effect of a category that came or went.
    """
    key = deviation.key
    is_aggregate = key.column is None and key.value is not None
    is_slight = key.metric == "scale" and 0.5 < deviation.factor < 2
    kind = is_aggregate, key.segment is not None, is_slight, _PRECEDENCE.index(key.metric)
    return *kind, -deviation.lost_share, -round(abs(deviation.offset), 6)


def _joined(causes: Sequence[Cause], explains: Callable[[Cause, Cause], bool]) -> list[Cause]:
    kept: list[Cause] = []
    for other in causes:
        if cause := next((cause for cause in kept if explains(cause, other)), None):
            cause.absorb(other)
        else:
            kept.append(other)
    return kept


def _change_of_rows(causes: Sequence[Cause]) -> Cause | None:
    """A missing segment, if it accounts for most of the rows that are missing. Else the count of rows."""
    volume = next((cause for cause in causes if cause.main.key == ROWS), None)
    lost = 1 - volume.main.factor if volume else 0
    for cause in sorted((cause for cause in causes if cause.main.lost_share), key=lambda cause: -cause.main.lost_share):
        shares = [deviation.lost_share for deviation in cause.all if deviation.lost_share]
        if not volume or (lost > 0 and len(shares) <= 3 and sum(shares) > 0.6 * lost):
            return cause
    return volume or next((cause for cause in causes if cause.main.key.metric in ("rows", "doubled")), None)


def _follows_from_other_rows(cause: Cause, lead: Cause) -> bool:
    """With other rows, every column's mix changes somewhat. A change that is too large for that has its own cause."""
    deviation = cause.main
    if deviation.key.metric in SHARES:
        kept = min(lead.main.factor, 1) if lead.main.key.metric == "rows" else 1
        least = 100 - (100 - deviation.centre) / kept  # if every row that is missing was in this share
        return least - 25 < deviation.observed < deviation.centre + 25
    return not cause.swapped_with and (deviation.key.metric != "scale" or 0.2 < deviation.factor < 5)


def _is_swap(cause: Cause, other: Cause) -> bool:
    """Marks the cause, if each column now has the size or the length that the other had."""
    for one in cause.all:
        for two in other.all:
            is_comparable = one.key.metric == two.key.metric and one.key.metric in ("scale", "length")
            is_crossed = two.low <= one.observed <= two.high and one.low <= two.observed <= one.high
            if is_comparable and is_crossed and one.low * two.low > 0 and not cause.swapped_with:
                cause.main, cause.related = one, [deviation for deviation in cause.all if deviation is not one]
                cause.swapped_with = two.key.column
                return True
    return False


def _is_same_gap(cause: Cause, other: Cause) -> bool:
    """A join that fails leaves several columns null in the same rows, and a new unit scales several alike."""
    one, two = cause.main, other.main
    if (
        one.key.metric != two.key.metric
        or one.key.segment != two.key.segment
        or None in (one.key.column, two.key.column)
    ):
        return False
    if one.key.metric == "scale":
        return math.isclose(one.factor, two.factor, rel_tol=0.15) and not 0.5 < one.factor < 2
    return one.key.metric in ("nulls", "empties", "zeros") and math.isclose(one.observed, two.observed, rel_tol=0.1)


def _feeds_aggregate(columns_read: Mapping[str, Collection[str]], cause: Cause, other: Cause) -> bool:
    key = other.main.key
    return key.column is None and cause.main.key.column in columns_read.get(key.value or "", ())
