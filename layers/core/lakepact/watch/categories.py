"""Notice a column's values vanishing, taking over, or being replaced by new ones."""

import math
from collections import Counter, deque
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from lakepact.results.watch import MAX_CATEGORIES, FigureName
from lakepact.watch.deviations import Deviation
from lakepact.watch.loads import ColumnFigures
from lakepact.watch.readings import SHARE, Key
from lakepact.watch.seasons import MIN_LOADS, Season
from lakepact.watch.series import Reading, half_width, median

_RECENT_LOADS, _LIKE_LOADS = 28, 8
_MIN_LIKE_LOADS = 4
_MAX_CODES = 12  # a number with more values than this is a quantity, in which new values are no news
_LEAST_TAKEOVER = 0.7  # as an angle: from 10% to 39%, or from 50% to 82%
_FEW_MORE = math.log(2.5)  # distinct values: from 1 to 7
_ANY_NUMBER = math.log(MAX_CATEGORIES)
_NEARLY_ALL = 2.8  # as an angle: 97%
_MOSTLY = 2.1  # as an angle: from 0% to 75%


class Tally(NamedTuple):
    counts: Mapping[str, int]
    total: int
    season: Season
    are_segments: bool  # the contract names the column in `segments`, so even a rare value matters

    def share(self, value: str) -> float:
        return self.counts.get(value, 0) / self.total

    @property
    def commonest(self) -> str:
        return max(self.counts, key=self.counts.__getitem__)

    @property
    def restates_date(self) -> bool:
        """Whether its one value is a part of the load's date, as that of a column `month` is."""
        if len(self.counts) > 1:
            return False
        (value,), day = self.counts, self.season.day
        quarter = (day.month + 2) // 3
        parts = day.year, day.month, day.day, quarter, day.isocalendar().week, day.timetuple().tm_yday
        names = f"{day:%Y-%m}", f"{day:%Y%m}", f"{day:%B}", f"{day:%b}", f"q{quarter}"
        return value.lstrip("0") in map(str, parts) or value.lower() in map(str.lower, names)


class Categories:
    """The values that one column has had."""

    def __init__(self, column: str, memory: int) -> None:
        self._column, self._memory = column, memory
        self._learned: deque[Tally] = deque()
        self._known = Counter[str]()  # in how many of those loads
        self._had_new: deque[bool] = deque(maxlen=_RECENT_LOADS)

    def changed(self, flagged: Sequence[Tally]) -> "Categories":
        """Knows only the loads since the first of these."""
        between = [tally for tally in self._learned if tally.season.at > flagged[0].season.at]
        since = Categories(self._column, self._memory)
        for tally in sorted([*flagged, *between], key=lambda tally: tally.season.at):
            since.learn(tally)
        return since

    def learn(self, tally: Tally) -> None:
        if len(self._learned) > 2:
            self._had_new.append(self._new_share(tally) >= 1)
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
            # Where most rows have a value of their own, fewer values only mean fewer rows.
            is_unique = 3 * column.distinct > column.present
            least_fall = _ANY_NUMBER if is_unique else _FEW_MORE
            least_rise = _ANY_NUMBER if is_unique and self._often_has_new else _FEW_MORE
            yield "distinct", Reading(column.distinct, least_fall=least_fall, least_rise=least_rise)
        if tally and len(self._learned) > 2 and not tally.restates_date:
            # Where new values come often, as customers do, one of them may fill much of a load.
            least_rise = _MOSTLY if self._often_has_new else 0.0
            yield "new_values", Reading(self._new_share(tally), tally.total, least_fall=math.pi, least_rise=least_rise)

    def explains(self, tally: Tally) -> tuple[FigureName, ...]:
        """The figures that say nothing more than the counts of these values do, since the values are known."""
        if tally.restates_date:
            return "length", "scale"
        if self._new_share(tally) >= 20:
            return ()
        return ("length", "spread") if len(self._known) <= _MAX_CODES else ("length",)

    def deviations(self, tally: Tally, strictness: float) -> list[Deviation] | None:
        """None until enough has been learned."""
        if len(self._learned) < MIN_LOADS:
            return None
        if tally.restates_date:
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
            if 4 * tally.counts.get(value, 0) < count and all(value in past.counts for past in closest)
        )
        return [*filter(None, vanished), *self._takeover(tally, label, compared, strictness)]

    @property
    def _often_has_new(self) -> bool:
        return sum(self._had_new) >= 3

    def _new_share(self, tally: Tally) -> float:
        return 100 * sum(count for value, count in tally.counts.items() if value not in self._known) / tally.total

    def _vanished(
        self, value: str, tally: Tally, label: str, compared: Sequence[Tally], strictness: float
    ) -> Deviation | None:
        counts, observed = [past.counts[value] for past in compared], tally.counts.get(value, 0)
        share = sum(counts) / sum(past.total for past in compared)
        expected = share * tally.total
        low = min(min(counts), min(past.share(value) for past in compared) * tally.total) / 4
        if observed >= low:
            return None
        recent = [*self._learned][-_RECENT_LOADS:]
        histories = [compared, recent] if all(value in past.counts for past in recent) else [compared]
        surprise = max(_surprise(value, tally, history) for history in histories)
        is_unlikely = surprise >= 0.4 * strictness**2 and (share >= 0.02 or expected >= 20 or tally.are_segments)
        if not (is_unlikely or _is_fixed(value, counts, share, recent)):
            return None
        key, usual = Key("vanished", self._column, value=value), (label, min(counts), max(counts))
        return Deviation(key, observed, expected, max(low, 1), max(tally.total, *counts), usual, -1, lost_share=share)

    def _takeover(self, tally: Tally, label: str, compared: Sequence[Tally], strictness: float) -> list[Deviation]:
        value = tally.commonest
        shares, observed = [100 * past.share(value) for past in compared], 100 * tally.share(value)
        least = max(_LEAST_TAKEOVER, strictness * SHARE.sampling_error(0, tally.total, 1))
        high = SHARE.of(median(shares)) + least
        if SHARE.of(observed) <= high:
            return []
        # Where one value or another often dominates, as a day's weather does, that is no news.
        leaders = [(past.commonest, past) for past in self._learned]
        is_settled = len({leader for leader, _ in leaders}) == 1
        leads = sorted(SHARE.of(100 * past.share(value if is_settled else leader)) for leader, past in leaders)
        usual = median(leads)
        width = half_width(sorted(abs(lead - usual) for lead in leads), strictness)
        high = SHARE.back(max(high, leads[-1] + least / 2, min(usual + width, _NEARLY_ALL)))
        if observed <= high:
            return []
        key = Key("takeover", self._column, value=value)
        return [Deviation(key, observed, median(shares), 0, high, (label, min(shares), max(shares)), 1)]


def _is_fixed(value: str, counts: Sequence[int], share: float, recent: Sequence[Tally]) -> bool:
    """Whether it has the same count by design, as when each shop reports once a day."""
    if share < 0.05:  # among many values, some are steady by chance, unless all are
        return all(past.counts == recent[-1].counts for past in recent)
    alike = sum(past.counts.get(value) == counts[-1] and len(past.counts) > 1 for past in recent)
    return min(counts) == max(counts) and alike >= 0.9 * len(recent)


def _surprise(value: str, tally: Tally, history: Sequence[Tally]) -> float:
    """How unlikely it is to have so few rows, as a logarithm: by its usual share, or by its usual count."""
    counts, observed = [past.counts[value] for past in history], tally.counts.get(value, 0)
    share, mean = sum(counts) / sum(past.total for past in history), sum(counts) / len(counts)
    expected = share * tally.total
    surprise = expected * _discount(counts, [share * past.total for past in history])
    if expected >= 2:  # else the load is simply small
        surprise = max(surprise, mean * _discount(counts, [mean] * len(counts)))
    return surprise * max(0, 1 - observed / expected) ** 4


def _discount(counts: Sequence[int], means: Sequence[float]) -> float:
    """Below 1 for a count that varies more than chance would make it. Few loads are taken to say little of that."""
    squares = sum((count - mean) ** 2 / mean for count, mean in zip(counts, means, strict=True))
    dispersion = (squares + 2) / (len(counts) + 1) * (1 + 4 / len(counts)) + 1e-9
    return math.log(dispersion) / (dispersion - 1)
