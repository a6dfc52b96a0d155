"""What to expect of one figure, given its earlier values.

The centre is the median of the last five like loads, plus how far recent loads have run above or below theirs. The
band around it is a multiple of the error that nine in ten such forecasts stayed within, and is never so narrow that a
change too small to matter falls outside.
"""

import math
from bisect import bisect_left, insort
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import NamedTuple

from lakepact.watch.seasons import MIN_LOADS, Season

_LIKE_LOADS, _RECENT_LOADS = 5, 7
_MIN_ERRORS = 5
_NINE_IN_TEN = 1.645  # standard deviations
_OFFSET = 3  # added to a count before its logarithm is taken, so that small counts are not mostly noise


class Reading(NamedTuple):
    value: float
    size: int = 1  # how many values it was worked out from
    variance: float = 1.0  # of one of them, on the figure's scale
    least_fall: float = 0.0  # on that scale: smaller changes do not count in this load
    least_rise: float = 0.0


class Expectation(NamedTuple):
    """On the figure's scale."""

    centre: float
    low: float
    high: float
    cycle: int = -1  # of the season's slots: the one that has forecast best

    def holds(self, scaled: float) -> bool:
        return self.low <= scaled <= self.high

    def moved(self, offset: float) -> "Expectation":
        """Half as wide again, since the offset comes from few loads."""
        centre = self.centre + offset
        return Expectation(centre, centre - 1.5 * (self.centre - self.low), centre + 1.5 * (self.high - self.centre))


@dataclass(frozen=True)
class Scale:
    """A transformation under which a figure's noise is about the same at every level."""

    of: Callable[[float], float]
    back: Callable[[float], float]
    least_change: float  # that matters
    least_noise: float = 0.0  # as a multiple of the error that drawing so many values at random would have
    is_count: bool = False
    gross_change: float = math.inf  # so far beyond all earlier values is flagged, however noisy they were
    has_long_view: bool = False  # it is also forecast from many loads, which is slower, but better if it is steady

    def sampling_error(self, centre: float, size: int, variance: float) -> float:
        if self.is_count:
            count = self.back(centre)
            return math.sqrt((count + 0.5) / (count + _OFFSET) ** 2 + 0.0025)
        return math.sqrt(variance / size + 0.0009)

    def negligible(self, centre: float, *, has_varied: bool) -> tuple[float, float]:
        """The values that are too near the centre to matter. A count that has never varied is held closer."""
        if self.is_count:
            count, factor = self.back(centre), math.exp(self.least_change / (1 if has_varied else 2))
            return self.of(count / factor), self.of(count * factor)
        return centre - self.least_change, centre + self.least_change


def exp(scaled: float) -> float:
    """Never overflows."""
    return math.exp(min(scaled, 700))


def counts(least_factor: float) -> Scale:
    return Scale(
        lambda count: math.log(count + _OFFSET),
        lambda scaled: max(0.0, exp(scaled) - _OFFSET),
        math.log(least_factor),
        is_count=True,
    )


def sizes(least_factor: float, least_noise: float, offset: float = 0.0) -> Scale:
    return Scale(
        lambda size: math.log(size + offset),
        lambda scaled: max(0.0, exp(scaled) - offset),
        math.log(least_factor),
        least_noise,
    )


def percentages(least_angle: float) -> Scale:
    """An angle of 0.3 is a change from 0% to 2%, from 5% to 13%, or from 50% to 65%."""
    return Scale(
        lambda percent: 2 * math.asin(math.sqrt(percent / 100)),
        lambda scaled: 100 * math.sin(min(max(scaled, 0), math.pi) / 2) ** 2,
        least_angle,
        least_noise=1,
        gross_change=2 * least_angle,
    )


def signed_sizes(least_factor: float, small: float) -> Scale:
    """Like `sizes` far from zero, and linear within `small` of it."""
    return Scale(
        lambda value: math.asinh(value / small),
        lambda scaled: small * math.sinh(min(max(scaled, -300), 300)),
        math.log(least_factor),
    )


def median(values: Iterable[float]) -> float:
    ordered = sorted(values)
    return (ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2


def half_width(ranked_errors: Sequence[float], strictness: float) -> float:
    """The worst tenth of the errors cannot widen it. Few errors say little, so it is widened as Student's t is."""
    count = len(ranked_errors)
    deviation = ranked_errors[math.ceil(0.9 * count) - 1] / _NINE_IN_TEN
    return deviation * strictness * (1 + (strictness**2 + 1) / (3 * count))


class _Forecast:
    """From the loads that have the same place in one cycle."""

    def __init__(self, cycle: int, depth: int, *, follows_drift: bool = True) -> None:
        self.cycle, self.depth = cycle, depth
        self.like: dict[str, deque[float]] = {}  # by slot
        self.drifts: deque[float] = deque(maxlen=_RECENT_LOADS if follows_drift else 0)
        self.errors: deque[float] = deque()  # in sampling errors, oldest first
        self.ranked: list[float] = []
        self.total = 0.0

    def base(self, season: Season, scaled: float) -> float | None:
        if not (like := self.like.get(season.slots[self.cycle])):
            return None
        # Of two loads, either may be the bad one.
        return median(like) if len(like) > 2 else min(like, key=lambda other: abs(other - scaled))

    def drift(self) -> float:
        return median(self.drifts) if len(self.drifts) > 2 else 0.0

    def add_error(self, error: float, memory: int) -> None:
        self.errors.append(error)
        insort(self.ranked, error)
        self.total += error
        if len(self.errors) > memory:
            oldest = self.errors.popleft()
            del self.ranked[bisect_left(self.ranked, oldest)]
            self.total -= oldest


class Series:
    def __init__(self, scale: Scale, memory: int) -> None:
        self.scale, self._memory = scale, memory
        self._learned: deque[tuple[Reading, Season]] = deque(maxlen=memory)
        self._forecasts: list[_Forecast] = []  # none while every value is the same, as most figures' are
        self._variance = 0.0
        self._rises = 0.0  # how often it has risen, if it has never fallen

    def expect(self, reading: Reading, season: Season, strictness: float) -> Expectation | None:
        """None until enough has been learned. `strictness` is the band's half-width in standard deviations."""
        scale = self.scale
        by_chance = strictness * scale.least_noise
        if forecast := self._best(season):
            cycle, base = forecast.cycle, forecast.base(season, scale.of(reading.value)) or 0.0
            centre, width = base + forecast.drift(), max(half_width(forecast.ranked, strictness), by_chance)
        elif not self._forecasts and len(self._learned) >= MIN_LOADS:
            base = centre = scale.of(self._learned[0][0].value)
            cycle, width = -1, 0.65 * by_chance  # what has never varied has less noise than chance gives
        else:
            return None
        unit = scale.sampling_error(centre, reading.size, self._variance)
        low, high = self._within_reason(centre, width * unit, by_chance * unit)
        lowest, highest = scale.negligible(centre, has_varied=bool(self._forecasts))
        near = scale.least_change / 2  # a drift may end at once, as a storm's delays do
        low = min(low, lowest, base - near * (base < centre))
        high = max(high, highest, base + near * (base > centre))
        if scale.is_count and self._rises >= MIN_LOADS - 1:  # as the rows of a table that is only appended to do
            low = max(low, scale.of(self._learned[-1][0].value) - near)
        return Expectation(centre, min(low, centre - reading.least_fall), max(high, centre + reading.least_rise), cycle)

    def _within_reason(self, centre: float, width: float, by_chance: float) -> tuple[float, float]:
        """The band, cut off where it reaches grossly beyond every earlier value."""
        scale, gross = self.scale, max(self.scale.gross_change, by_chance)
        if width <= gross or len(self._learned) < MIN_LOADS:
            return centre - width, centre + width
        seen = [scale.back(centre), *(reading.value for reading, _ in self._learned)]
        return max(centre - width, scale.of(min(seen)) - gross), min(centre + width, scale.of(max(seen)) + gross)

    def learn(self, reading: Reading, season: Season) -> None:
        self._variance += (reading.variance - self._variance) / min(len(self._learned) + 1, 20)
        if self._learned and (step := reading.value - self._learned[-1][0].value):
            self._rises += 1 if step > 0 else -math.inf
            if not self._forecasts:
                self._start_forecasts()
        if self._forecasts:
            self._score(reading, season)
        self._learned.append((reading, season))

    def moved(self, offset: float, flagged: Sequence[tuple[Reading, Season]]) -> "Series":
        """A copy at another level, which keeps this one's weekly pattern and its noise.

        Days that the change has spared stay where they were, as weekends do when only weekdays get busier.
        """
        other = Series(self.scale, self._memory)
        other._variance = self._variance
        if not self._forecasts:
            self._start_forecasts()
        other._forecasts = deepcopy(self._forecasts)
        between = [(reading, season) for reading, season in self._learned if season.at > flagged[0][1].at]
        spared = {slot for reading, season in between if self._spares(offset, reading, season) for slot in season.slots}
        spared -= {slot for _, season in flagged for slot in season.slots}
        for forecast in other._forecasts:
            for slot in forecast.like.keys() - spared:
                like = forecast.like[slot]
                forecast.like[slot] = deque((value + offset for value in like), like.maxlen)
        for reading, season in sorted([*flagged, *between], key=lambda load: load[1].at):
            other.learn(reading, season)
        return other

    def _spares(self, offset: float, reading: Reading, season: Season) -> bool:
        """Whether a load that was not flagged is nearer to the old level than to the new."""
        expected = self.expect(reading, season, strictness=1)
        return expected is not None and (self.scale.of(reading.value) - expected.centre) / offset < 0.5

    def like_loads(self, season: Season, cycle: int) -> tuple[str, list[float]]:
        """Which loads this one is compared with, and their latest values."""
        like = [reading.value for reading, own in self._learned if own.slots[cycle] == season.slots[cycle]]
        if len(like) < 2:
            cycle, like = -1, [reading.value for reading, _ in self._learned]
        return season.slots[cycle], like[-14:] if season.slots[cycle] == season.slots[-1] else like[-_LIKE_LOADS:]

    def _best(self, season: Season) -> _Forecast | None:
        best, least = None, math.inf
        for forecast in self._forecasts:
            count = len(forecast.errors)
            if count < _MIN_ERRORS or season.slots[forecast.cycle] not in forecast.like:
                continue
            # Rounded, so that the last digits of an engine's sums cannot choose between equals.
            if (error := round(forecast.total / count, 6)) < least:
                best, least = forecast, error
        return best

    def _start_forecasts(self) -> None:
        depths = [_LIKE_LOADS] * (len(self._learned[0][1].slots) - 1) + [_RECENT_LOADS]
        self._forecasts = [_Forecast(cycle, depth) for cycle, depth in enumerate(depths)]
        if self.scale.has_long_view:
            self._forecasts += [_Forecast(cycle, 3 * depth, follows_drift=False) for cycle, depth in enumerate(depths)]
        for reading, season in self._learned:
            self._score(reading, season)

    def _score(self, reading: Reading, season: Season) -> None:
        scaled = self.scale.of(reading.value)
        for forecast in self._forecasts:
            slot = season.slots[forecast.cycle]
            if (base := forecast.base(season, scaled)) is None:
                forecast.like[slot] = deque(maxlen=forecast.depth)
            else:
                centre = base + forecast.drift()
                unit = self.scale.sampling_error(centre, reading.size, self._variance)
                forecast.add_error(abs(scaled - centre) / unit, self._memory)
                forecast.drifts.append(scaled - base)
            forecast.like[slot].append(scaled)
