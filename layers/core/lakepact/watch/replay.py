"""Judge each load against those before it. The result for a load depends on nothing that came after it.

For each load: compare every figure with its band, excuse what is a habit of the calendar, and then learn from the
load only if nothing is left.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from lakepact.checks.metrics import Sensitivity
from lakepact.results.watch import Step
from lakepact.watch.baselines import CategoryBaseline, SeriesBaseline
from lakepact.watch.categories import Categories, Tally
from lakepact.watch.comparing import Comparison, LoadComparer, Point, shared_strictness
from lakepact.watch.deviations import Deviation
from lakepact.watch.habits import Habits
from lakepact.watch.loads import Load
from lakepact.watch.readings import DOUBLED, REPEAT, ROWS, Key, readings_of, scale_of
from lakepact.watch.seasons import MIN_LOADS, PACES, Season, season_of
from lakepact.watch.series import Reading, Series
from lakepact.watch.volume import Gaps, Repeats, doubling

# In standard deviations, for one figure.
STRICTNESS: dict[Sensitivity, float] = {"low": 6.0, "medium": 4.0, "high": 3.0}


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
        readings, tallies = self._observe(load, season)
        points: dict[Key, Point] = {ROWS: (0, None, None)}
        points |= {key: (reading.value, None, None) for key, reading in readings.items()}
        if lacks:
            unjudged = [Comparison(self._series[key], (reading, season)) for key, reading in readings.items()]
            unjudged += [Comparison(self._categories[name], tally) for name, tally in tallies.items()]
            self._learn(load, season, unjudged, is_flagged=False)
            return Judgement(load, lacks, points)
        comparer = LoadComparer(load, season, self._habits.in_season(season), self._habits.is_first_month_edge(season))
        shared = shared_strictness(self._strictness, max(1, len(readings) + len(tallies)))
        comparisons = [
            comparer.figure(key, self._series[key], reading, self._strictness if key == ROWS else shared)
            for key, reading in readings.items()
        ]
        comparisons += [comparer.categories(self._categories[name], tally, shared) for name, tally in tallies.items()]
        deviations = [deviation for comparison in comparisons for deviation in comparison.deviations]
        deviations += self._of_the_whole(comparer)
        if self._flagged_in_a_row < self._pace.longest_break:
            self._habits.record(season, comparer.offsets)
        adopted = self._adopt(comparisons, deviations, is_expected=is_expected)
        self._learn(load, season, comparisons, is_flagged=bool(deviations))
        return Judgement(load, 0, points | comparer.points, deviations, adopted)

    def _observe(self, load: Load, season: Season) -> tuple[dict[Key, Reading], dict[str, Tally]]:
        """The load's figures, and its columns' categories. Each gets a baseline if it has none."""
        if not load.rows:
            return {}, {}
        readings, tallies = dict(readings_of(load)), {}
        usual_rows = self._series[ROWS].centre(readings[ROWS], season) if ROWS in self._series else None
        readings[DOUBLED] = doubling(load, usual_rows or load.rows)
        for name, column in load.columns.items():
            if column.categories is None:
                continue
            if name not in self._categories:
                self._categories[name] = CategoryBaseline(Categories(name, self._pace.memory))
            known = self._categories[name].normal
            counts = column.categories
            tally = Tally(counts, sum(counts.values()), season, name in load.segments) if counts else None
            readings |= {Key(metric, name): reading for metric, reading in known.readings(column, tally)}
            if tally:
                tallies[name] = tally
                for metric in known.explains(tally):
                    readings.pop(Key(metric, name), None)
        for key, reading in readings.items():
            if key not in self._series:
                scale = scale_of(key, reading, leeway=self._strictness / STRICTNESS["medium"])
                self._series[key] = SeriesBaseline(key, Series(scale, self._pace.memory))
        return readings, tallies

    def _of_the_whole(self, comparer: LoadComparer) -> list[Deviation]:
        """A load that is missing, or that repeats another. Two runs may well see the same table."""
        if not comparer.load.rows:
            is_usual = self._gaps.are_usual_in(comparer.season)
            return [] if is_usual else comparer.missing(self._series[ROWS], self._strictness)
        earlier = None if self._step == "run" else self._repeats.repeated_by(comparer.load)
        return comparer.repeat(earlier) if earlier else []

    def _adopt(
        self, comparisons: Sequence[Comparison], deviations: Sequence[Deviation], *, is_expected: bool
    ) -> dict[Key, Sequence[int]]:
        """Missing and repeated loads never become normal, however many there are."""
        if any(deviation.key == REPEAT for deviation in deviations):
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

    def _learn(self, load: Load, season: Season, comparisons: Sequence[Comparison], *, is_flagged: bool) -> None:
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
