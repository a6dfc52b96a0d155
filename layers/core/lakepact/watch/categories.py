"""Notice a column's values vanishing, taking over, or being replaced by new ones."""

import math
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from lakepact.results.watch import FigureName
from lakepact.watch.deviations import Deviation
from lakepact.watch.loads import ColumnFigures
from lakepact.watch.readings import SHARE, Key
from lakepact.watch.seasons import MIN_LOADS, Season
from lakepact.watch.series import Reading, median

_RECENT_LOADS, _LIKE_LOADS = 28, 8
_MIN_LIKE_LOADS = 4
_MAX_CODES = 12  # a number with more values than this is a quantity, in which new values are no news
_LEAST_TAKEOVER = 0.7  # as an angle: from 10% to 39%, or from 50% to 82%


class Tally(NamedTuple):
    counts: Mapping[str, int]
    total: int
    season: Season

    def share(self, value: str) -> float:
        return self.counts.get(value, 0) / self.total


def tally_of(column: ColumnFigures, season: Season) -> Tally | None:
    """None if it has no categories, or if its one value only restates the date, as a column `month` does."""
    if not column.categories:
        return None
    if len(column.categories) == 1:
        (value,), day = column.categories, season.day
        parts = day.year, day.month, day.day, (day.month + 2) // 3, day.isocalendar().week
        names = f"{day:%Y-%m}", f"{day:%Y%m}", f"{day:%B}", f"{day:%b}", f"Q{parts[3]}"
        if value.lstrip("0") in map(str, parts) or value in names:
            return None
    return Tally(column.categories, sum(column.categories.values()), season)


class Categories:
    """The values that one column has had."""

    def __init__(self, column: str, memory: int, tallies: Iterable[Tally] = ()) -> None:
        self._column, self._memory = column, memory
        self._learned: deque[Tally] = deque()
        self._known = Counter[str]()  # in how many of those loads
        for tally in tallies:
            self.learn(tally)

    @property
    def is_ready(self) -> bool:
        return len(self._learned) >= MIN_LOADS

    def learn(self, tally: Tally) -> None:
        self._learned.append(tally)
        self._known.update(tally.counts.keys())
        if len(self._learned) > self._memory:
            for value in self._learned.popleft().counts:
                self._known[value] -= 1
                if not self._known[value]:
                    del self._known[value]

    def readings(self, column: ColumnFigures, tally: Tally | None) -> Iterator[tuple[FigureName, Reading]]:
        if column.zeros is not None and not 0 < len(self._known) <= _MAX_CODES:
            return
        if column.distinct:
            yield "distinct", Reading(column.distinct)
        if tally and len(self._learned) > 2:
            new = sum(count for value, count in tally.counts.items() if value not in self._known)
            yield "new_values", Reading(100 * new / tally.total, tally.total, least_fall=math.pi)

    def deviations(self, tally: Tally, strictness: float) -> list[Deviation]:
        if not self.is_ready:
            return []
        learned, slots = [*self._learned], tally.season.slots
        like = [[past for past in learned if past.season.slots[at] == slot] for at, slot in enumerate(slots[:-1])]
        groups = [(slot, loads[-_LIKE_LOADS:]) for slot, loads in zip(slots, like, strict=False) if loads]
        groups.append((slots[-1], learned[-_RECENT_LOADS:]))
        label, compared = next(group for group in groups if len(group[1]) >= _MIN_LIKE_LOADS)
        closest = [*groups[0][1], *compared]
        vanished = (
            self._vanished(value, tally, label, compared, strictness)
            for value, count in compared[-1].counts.items()
            if 4 * tally.share(value) < count / compared[-1].total and all(value in past.counts for past in closest)
        )
        return [*filter(None, vanished), *self._takeover(tally, label, compared, strictness)]

    def _vanished(
        self, value: str, tally: Tally, label: str, compared: Sequence[Tally], strictness: float
    ) -> Deviation | None:
        counts, observed = [past.counts[value] for past in compared], tally.counts.get(value, 0)
        share = sum(counts) / sum(past.total for past in compared)
        expected, low = share * tally.total, min(past.share(value) for past in compared) * tally.total / 4
        if observed >= low or (share < 0.02 and expected < 20):
            return None
        # How unlikely so few rows are, as a logarithm, for a count that varies as much as this one has.
        squares = (
            (count - share * past.total) ** 2 / (share * past.total)
            for count, past in zip(counts, compared, strict=True)
        )
        dispersion = max(0.2, sum(squares) / (len(counts) - 1) * (1 + 4 / len(counts))) + 1e-9
        surprise = expected * math.log(dispersion) / (dispersion - 1) * (1 - observed / expected) ** 4
        is_steady = min(counts) == max(counts) and share >= 0.05
        if surprise < 0.4 * strictness**2 and not is_steady:
            return None
        key, usual = Key("vanished", self._column, value=value), (label, min(counts), max(counts))
        return Deviation(key, observed, expected, max(low, 1), max(tally.total, *counts), usual, -1, lost_share=share)

    def _takeover(self, tally: Tally, label: str, compared: Sequence[Tally], strictness: float) -> list[Deviation]:
        value = max(tally.counts, key=lambda value: (tally.counts[value], value))
        shares = [100 * past.share(value) for past in compared]
        noise = strictness * SHARE.sampling_error(0, tally.total, 1)
        high = SHARE.of(median(shares)) + max(_LEAST_TAKEOVER, noise)
        if SHARE.of(100 * tally.share(value)) <= high:
            return []
        # Where one value or another often dominates, as a day's weather does, that is no news.
        greatest = max(100 * max(past.counts.values()) / past.total for past in self._learned)
        high = SHARE.back(max(high, SHARE.of(greatest) + max(_LEAST_TAKEOVER, noise) / 2))
        if (observed := 100 * tally.share(value)) <= high:
            return []
        key = Key("takeover", self._column, value=value)
        return [Deviation(key, observed, median(shares), 0, high, (label, min(shares), max(shares)), 1)]
