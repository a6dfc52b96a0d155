"""Compare one load's figures with their bands, and excuse what is a habit of the calendar."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from lakepact.watch.baselines import Baseline, CategoryBaseline, SeriesBaseline
from lakepact.watch.categories import Tally
from lakepact.watch.deviations import Deviation
from lakepact.watch.habits import Habit
from lakepact.watch.loads import Load
from lakepact.watch.readings import REPEAT, ROWS, Key
from lakepact.watch.seasons import Season
from lakepact.watch.series import Reading

EMPTY = "empty"

_VOLUMES = ("rows", "aggregate")

Point = tuple[float, float | None, float | None]  # a figure, and its band if it was judged


@dataclass(frozen=True)
class Comparison:
    """Of one figure, or of one column's categories."""

    baseline: Baseline[Any, Any]
    observation: object
    deviations: Sequence[Deviation] = ()
    is_habit: bool = False  # it is unlike ordinary loads, so they must not learn from it


def shared_strictness(strictness: float, figures: int) -> float:
    """So that all the figures together have the chance of a false alarm that the count of rows has alone.

    That chance falls as exp(-strictness² / 2).
    """
    return math.sqrt(strictness**2 + 2 * math.log(figures))


@dataclass
class LoadComparer:
    """Each method judges one thing about the load, and notes its band and its offset."""

    load: Load
    season: Season
    habits: Mapping[Hashable, Sequence[Habit]]  # by figure
    is_first_month_edge: bool
    points: dict[Key, Point] = field(default_factory=dict)
    offsets: dict[Hashable, float] = field(default_factory=dict)  # of the figures outside their ordinary bands

    def figure(self, key: Key, baseline: SeriesBaseline, reading: Reading, strictness: float) -> Comparison:
        observation = reading, self.season
        found = baseline.judge(observation, strictness)
        if (expected := baseline.expected) is None:
            return Comparison(baseline, observation)
        scale, is_habit = baseline.normal.scale, False
        scaled = scale.of(reading.value)
        if found:
            self.offsets[key] = found[0].offset
        moved = [(habit, expected.moved(habit.offset)) for habit in self._habits_of(key)]
        if found and (fitting := [band for _, band in moved if band.holds(scaled)]):
            expected, found, is_habit = fitting[0], [], True
        elif broken := [(habit, band) for habit, band in moved if habit.is_binding and not band.holds(scaled)]:
            habit, expected = broken[0]
            found = [baseline.deviation(reading, self.season, expected, habit)]
        elif found and found[0].offset > 0 and self._may_be_busy(key):
            return Comparison(baseline, observation, is_habit=True)
        self.points[key] = reading.value, scale.back(expected.low), scale.back(expected.high)
        return Comparison(baseline, observation, found, is_habit)

    def categories(self, baseline: CategoryBaseline, tally: Tally, strictness: float) -> Comparison:
        found = baseline.judge(tally, strictness)
        self.offsets |= {deviation.key: deviation.offset for deviation in found}
        unexcused = [deviation for deviation in found if not self._habits_of(deviation.key)]
        return Comparison(baseline, tally, unexcused, is_habit=bool(found))

    def missing(self, rows: SeriesBaseline, strictness: float) -> list[Deviation]:
        nothing = Reading(0)
        if (expected := rows.normal.expect(nothing, self.season, strictness)) is None:
            return []
        deviation = rows.deviation(nothing, self.season, expected)
        if deviation.low < 0.5 and deviation.centre < 15:  # so small a table is empty by chance
            return []
        self.offsets[EMPTY] = -1
        if self._is_settled(EMPTY):
            return []
        deviation = replace(deviation, low=max(deviation.low, 1))
        self.points[ROWS] = 0, deviation.low, deviation.high
        return [deviation]

    def repeat(self, earlier: Load) -> list[Deviation]:
        self.offsets[REPEAT] = 1
        usual = self.season.slots[-1], 0, 0
        return [] if self._is_settled(REPEAT) else [Deviation(REPEAT, 100, 0, 0, 0, usual, 1, repeats=earlier.period)]

    def _habits_of(self, key: Key) -> list[Habit]:
        """Once is enough for a busy day, or for a month of the year. Anything else may have been a fault."""
        return [
            habit
            for habit in self.habits.get(key, ())
            if habit.times > 1 or habit.occasion.is_yearly or (key.metric in _VOLUMES and habit.offset > 0)
        ]

    def _is_settled(self, figure: Hashable) -> bool:
        return any(habit.times > 1 for habit in self.habits.get(figure, ()))

    def _may_be_busy(self, key: Key) -> bool:
        """At the first month's end or start, nothing is known yet of how busy such a day is."""
        return self.is_first_month_edge and key.metric in _VOLUMES and ROWS in self.offsets
