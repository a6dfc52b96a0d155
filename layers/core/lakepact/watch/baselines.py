"""What is normal for one figure, and how a change that lasts becomes the new normal."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Generic, NamedTuple, TypeVar

from lakepact.watch.categories import Categories, Tally
from lakepact.watch.deviations import Deviation
from lakepact.watch.habits import Habit
from lakepact.watch.readings import Key
from lakepact.watch.seasons import Season
from lakepact.watch.series import Expectation, Reading, Series, median

Normal = TypeVar("Normal")
Observation = TypeVar("Observation")

_MAY_TREND = ("rows", "scale", "aggregate")


class Flag(NamedTuple, Generic[Observation]):
    position: int  # among the loads that had this figure
    load: int  # among all loads
    observation: Observation
    deviation: Deviation


class Baseline(ABC, Generic[Normal, Observation]):
    def __init__(self, normal: Normal) -> None:
        self.normal = normal
        self._other: Normal | None = None  # the normal before a change, to which the figure may return
        self._other_until = self._position = 0
        self._may_alternate = False
        self._flags: list[Flag[Observation]] = []

    @abstractmethod
    def _deviations(self, normal: Normal, observation: Observation, strictness: float) -> list[Deviation] | None:
        """None if it has not learned enough to say."""

    @abstractmethod
    def _changed(self, flags: Sequence[Flag[Observation]]) -> Normal: ...

    @abstractmethod
    def learn(self, observation: Observation) -> None: ...

    def judge(self, observation: Observation, strictness: float) -> list[Deviation]:
        """A figure that is back at its earlier normal has that normal again."""
        self._position += 1
        found = self._deviations(self.normal, observation, strictness)
        may_return = found != [] and self._position <= self._other_until
        if may_return and self._other and self._deviations(self._other, observation, strictness) == []:
            self.normal, self._other = self._other, self.normal if self._may_alternate else None
            return self._deviations(self.normal, observation, strictness) or []
        return found or []

    def flag(self, load: int, observation: Observation, deviation: Deviation, within: int) -> list[int]:
        """Returns the loads, among the last `within` that had this figure, in which it was flagged in this way."""
        alike = [
            flag
            for flag in self._flags
            if flag.position > self._position - within
            and flag.deviation.key == deviation.key
            and flag.deviation.offset * deviation.offset > 0
        ]
        self._flags = [*alike, Flag(self._position, load, observation, deviation)]
        return [flag.load for flag in self._flags]

    def adopt(self, keeps_other_for: int, *, may_alternate: bool) -> None:
        """Takes the flagged loads for the new normal."""
        self._other, self.normal = self.normal, self._changed(self._flags)
        self._other_until, self._may_alternate, self._flags = self._position + keeps_other_for, may_alternate, []


class SeriesBaseline(Baseline[Series, tuple[Reading, Season]]):
    def __init__(self, key: Key, normal: Series) -> None:
        super().__init__(normal)
        self._key = key
        self.expected: Expectation | None = None  # of the load that was judged last

    def _deviations(
        self, normal: Series, observation: tuple[Reading, Season], strictness: float
    ) -> list[Deviation] | None:
        reading, season = observation
        expected = normal.expect(reading, season, strictness)
        if expected and not expected.holds(normal.scale.of(reading.value)) and self._key.metric not in _MAY_TREND:
            # A share may jump between extremes, so what like loads have had twice is within its band.
            like = sorted(map(normal.scale.of, normal.like_loads(season, expected.cycle)[1]))
            if len(like) > 3:
                expected = expected._replace(low=min(expected.low, like[1]), high=max(expected.high, like[-2]))
        if normal is self.normal:
            self.expected = expected
        if expected is None:
            return None
        if expected.holds(normal.scale.of(reading.value)):
            return []
        return [self.deviation(reading, season, expected)]

    def centre(self, reading: Reading, season: Season) -> float | None:
        expected = self.normal.expect(reading, season, strictness=1)
        return self.normal.scale.back(expected.centre) if expected else None

    def deviation(
        self, reading: Reading, season: Season, expected: Expectation, habit: Habit | None = None
    ) -> Deviation:
        scale = self.normal.scale
        centre, low, high = map(scale.back, expected[:3])
        # People compare a day's rows with the same weekday's, whichever forecast is the better.
        cycle = 0 if self._key.metric == "rows" else expected.cycle
        label, like = (habit.occasion.label, []) if habit else self.normal.like_loads(season, cycle)
        is_high = reading.value > centre
        nearer = [value for value in like if (value < reading.value if is_high else value > reading.value)]
        usual = label, min(nearer, default=low), max(nearer, default=high)
        return Deviation(self._key, reading.value, centre, low, high, usual, scale.of(reading.value) - expected.centre)

    def _changed(self, flags: Sequence[Flag[tuple[Reading, Season]]]) -> Series:
        return self.normal.moved(median(flag.deviation.offset for flag in flags), [flag.observation for flag in flags])

    def learn(self, observation: tuple[Reading, Season]) -> None:
        self.normal.learn(*observation)


class CategoryBaseline(Baseline[Categories, Tally]):
    def _deviations(self, normal: Categories, observation: Tally, strictness: float) -> list[Deviation] | None:
        return normal.deviations(observation, strictness)

    def _changed(self, flags: Sequence[Flag[Tally]]) -> Categories:
        return self.normal.changed([flag.observation for flag in flags])

    def learn(self, observation: Tally) -> None:
        self.normal.learn(observation)
