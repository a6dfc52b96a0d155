"""Judge each load against those before it. The result for a load depends on nothing that came after it.

For each load: compare every figure with its band, excuse what is a habit of the calendar, and then learn from the
load only if nothing is left.
"""

import math
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from lakepact.checks.metrics import Sensitivity
from lakepact.results.watch import Step
from lakepact.watch.baselines import Baseline, CategoryBaseline, SeriesBaseline
from lakepact.watch.categories import tally_of
from lakepact.watch.deviations import Deviation
from lakepact.watch.habits import Habit, Habits
from lakepact.watch.loads import Load
from lakepact.watch.readings import ROWS, Key, readings_of, scale_of
from lakepact.watch.seasons import MIN_LOADS, PACES, Season, season_of
from lakepact.watch.series import Reading, Series
from lakepact.watch.volume import Gaps, Repeats, even_counts

# In standard deviations, for one figure.
STRICTNESS: dict[Sensitivity, float] = {"low": 6.0, "medium": 4.0, "high": 3.0}

_EMPTY, _REPEAT = "empty", Key("repeat")
_PROOF_OF_DOUBLING = 10  # even counts

Point = tuple[float, float | None, float | None]  # a figure, and its band if it was judged


@dataclass(frozen=True)
class Judgement:
    load: Load
    lacks: int  # how many more loads of history it would have needed in order to be judged
    points: Mapping[Key, Point]
    deviations: Sequence[Deviation] = ()
    # The figures whose change has lasted, and is normal from here on: for each, the loads in which it was flagged.
    adopted: Mapping[Key, Sequence[int]] = field(default_factory=dict)


def replay(
    loads: Iterable[Load],
    step: Step,
    sensitivity: Sensitivity = "medium",
    new_normal_after: int | None = None,
    expected: Collection[str] = (),
) -> list[Judgement]:
    """`loads` are oldest first. `expected` names those in which a change was a real event."""
    watcher = _Watcher(step, STRICTNESS[sensitivity], new_normal_after or PACES[step].new_normal_after)
    return [watcher.judge(load, is_expected=load.period in expected) for load in loads]


@dataclass
class _Comparison:
    """Of one figure, or of one column's categories, in one load."""

    baseline: Baseline[Any, Any]
    observation: object
    deviations: list[Deviation] = field(default_factory=list)
    is_habit: bool = False  # it is unlike ordinary loads, so they must not learn from it


class _Watcher:
    def __init__(self, step: Step, strictness: float, new_normal_after: int) -> None:
        self._step, self._pace = step, PACES[step]
        self._strictness, self._new_normal_after = strictness, new_normal_after
        self._series: dict[Key, SeriesBaseline] = {}
        self._categories: dict[str, CategoryBaseline] = {}
        self._gaps, self._repeats, self._habits = Gaps(self._pace.memory), Repeats(self._pace.memory), Habits()
        self._loads = self._loads_with_rows = self._flagged_in_a_row = 0

    def judge(self, load: Load, *, is_expected: bool) -> Judgement:
        season = season_of(self._step, datetime.fromisoformat(load.local_time))
        lacks = max(0, self._pace.warm_up - self._loads, MIN_LOADS - self._loads_with_rows)
        comparisons, readings = self._observe(load, season)
        points: dict[Key, Point] = {key: (reading.value, None, None) for key, reading in readings.items()}
        points.setdefault(ROWS, (0, None, None))
        deviations: list[Deviation] = []
        if not lacks:
            offsets: dict[Hashable, float] = {}
            habits = self._habits.in_season(season)
            if load.rows:
                self._compare(load, season, comparisons, readings, habits, offsets, points)
                deviations = [deviation for comparison in comparisons for deviation in comparison.deviations]
                deviations += self._repeat(load, season, habits, offsets)
            else:
                deviations = self._empty(season, habits, offsets, points)
            if self._flagged_in_a_row < self._pace.longest_break:
                self._habits.record(season, offsets)
        adopted = self._adopt(comparisons, deviations, is_expected=is_expected)
        self._learn(load, season, comparisons, is_flagged=bool(deviations))
        return Judgement(load, lacks, points, deviations, adopted)

    def _observe(self, load: Load, season: Season) -> tuple[list[_Comparison], dict[Key, Reading]]:
        """The comparisons start with one for each reading, in the same order."""
        if not load.rows:
            return [], {}
        readings, of_categories = dict(readings_of(load)), []
        for name, column in load.columns.items():
            if column.categories is not None:
                if name not in self._categories:
                    self._categories[name] = CategoryBaseline(name, self._pace.memory)
                baseline, tally = self._categories[name], tally_of(column, season)
                readings |= {Key(metric, name): reading for metric, reading in baseline.normal.readings(column, tally)}
                of_categories += [_Comparison(baseline, tally)] if tally else []
        for key, reading in readings.items():
            if key not in self._series:
                self._series[key] = SeriesBaseline(key, Series(scale_of(key, reading), self._pace.memory))
        of_series = [_Comparison(self._series[key], (reading, season)) for key, reading in readings.items()]
        return of_series + of_categories, readings

    def _compare(
        self,
        load: Load,
        season: Season,
        comparisons: Sequence[_Comparison],
        readings: Mapping[Key, Reading],
        habits: Mapping[Hashable, Sequence[Habit]],
        offsets: dict[Hashable, float],
        points: dict[Key, Point],
    ) -> None:
        """Fills in each comparison, the offsets of the figures that are outside their ordinary bands, and the bands."""
        # The chance of a false alarm falls as exp(-strictness² / 2). So with this, all the figures together have the
        # chance that the count of rows has alone, however many they are.
        shared = math.sqrt(self._strictness**2 + 2 * math.log(len(comparisons)))
        for comparison, (key, reading) in zip(comparisons, readings.items(), strict=False):
            baseline = self._series[key]
            found = baseline.judge((reading, season), self._strictness if key == ROWS else shared)
            if (expected := baseline.expected) is None:
                continue
            scale, scaled = baseline.normal.scale, baseline.normal.scale.of(reading.value)
            is_twice = key == ROWS and load.rows > 1.5 * scale.back(expected.centre) and even_counts(load)
            if is_twice and is_twice >= _PROOF_OF_DOUBLING and not found:
                expected = expected._replace(high=scale.of(1.5 * scale.back(expected.centre)))
                found = [baseline.deviation(reading, season, expected)]
            if found:
                offsets[key] = found[0].offset
            moved = [(habit, expected.moved(habit.offset)) for habit in habits.get(key, ())]
            if found and (fitting := [band for _, band in moved if band.holds(scaled)]):
                expected, found, comparison.is_habit = fitting[0], [], True
            elif broken := [(habit, band) for habit, band in moved if habit.is_binding and not band.holds(scaled)]:
                habit, expected = broken[0]
                found = [baseline.deviation(reading, season, expected, habit)]
            elif found and found[0].offset > 0 and not is_twice and self._may_be_busy(key, season, offsets):
                comparison.is_habit = True
                continue
            comparison.deviations = found
            points[key] = reading.value, scale.back(expected.low), scale.back(expected.high)
        for comparison in comparisons[len(readings) :]:
            found = comparison.baseline.judge(comparison.observation, shared)
            offsets |= {deviation.key: deviation.offset for deviation in found}
            comparison.deviations = [deviation for deviation in found if deviation.key not in habits]
            comparison.is_habit = bool(found)

    def _may_be_busy(self, key: Key, season: Season, offsets: Mapping[Hashable, float]) -> bool:
        """At the first month's end or start, nothing is known yet of how busy such a day is."""
        return key.metric in ("rows", "aggregate") and ROWS in offsets and self._habits.is_first_month_edge(season)

    def _empty(
        self,
        season: Season,
        habits: Mapping[Hashable, Sequence[Habit]],
        offsets: dict[Hashable, float],
        points: dict[Key, Point],
    ) -> list[Deviation]:
        baseline, nothing = self._series[ROWS], Reading(0)
        expected = baseline.normal.expect(nothing, season, self._strictness)
        if expected is None or self._gaps.are_usual_in(season):
            return []
        deviation = baseline.deviation(nothing, season, expected)
        is_possible = deviation.low < 0.5 and deviation.centre < 15  # by chance, in so small a table
        if not is_possible:
            offsets[_EMPTY] = -1
        if is_possible or _is_settled(habits.get(_EMPTY, ())):
            return []
        deviation = replace(deviation, low=max(deviation.low, 1))
        points[ROWS] = 0, deviation.low, deviation.high
        return [deviation]

    def _repeat(
        self, load: Load, season: Season, habits: Mapping[Hashable, Sequence[Habit]], offsets: dict[Hashable, float]
    ) -> Iterator[Deviation]:
        """A table that is run twice is the same table, so runs are never repeats."""
        if self._step != "run" and (earlier := self._repeats.repeated_by(load)):
            offsets[_REPEAT] = 1
            if not _is_settled(habits.get(_REPEAT, ())):
                yield Deviation(_REPEAT, 100, 0, 0, 0, (season.slots[-1], 0, 0), 1, repeats=earlier.period)

    def _adopt(
        self, comparisons: Sequence[_Comparison], deviations: Sequence[Deviation], *, is_expected: bool
    ) -> dict[Key, Sequence[int]]:
        """Missing and repeated loads never become normal, however many there are."""
        if any(deviation.key == _REPEAT for deviation in deviations):
            return {}
        needed, changes = self._new_normal_after, []
        for comparison in comparisons:
            if comparison.deviations:
                main = max(comparison.deviations, key=lambda deviation: (deviation.lost_share, deviation.key.value))
                changes.append(
                    (comparison, comparison.baseline.flag(self._loads, comparison.observation, main, 2 * needed))
                )
        has_lasted = any(len(loads) >= needed for _, loads in changes)
        adopted: dict[Key, Sequence[int]] = {}
        for comparison, loads in changes:
            # What has mostly changed along with it goes too, or one change would be flagged for longer.
            if is_expected or (has_lasted and 2 * len(loads) >= needed):
                comparison.baseline.adopt(4 * needed, may_alternate=is_expected)
                adopted |= {deviation.key: loads for deviation in comparison.deviations if has_lasted}
        return adopted

    def _learn(self, load: Load, season: Season, comparisons: Sequence[_Comparison], *, is_flagged: bool) -> None:
        if not (is_flagged or load.is_blocked):
            self._gaps.learn(load.rows, season)
            for comparison in comparisons:
                if not comparison.is_habit:
                    comparison.baseline.learn(comparison.observation)
        if load.rows and not load.is_blocked:
            self._repeats.add(load, is_learned=not is_flagged)
        self._loads += 1
        self._loads_with_rows += bool(load.rows) and not load.is_blocked
        if is_flagged or load.rows:
            self._flagged_in_a_row = self._flagged_in_a_row + 1 if is_flagged else 0


def _is_settled(habits: Sequence[Habit]) -> bool:
    """What is missing or repeated must have been so twice, since one holiday on the first of a month is no habit."""
    return any(habit.times > 1 for habit in habits)
