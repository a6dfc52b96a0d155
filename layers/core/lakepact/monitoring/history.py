"""One object's history: its newest runs, and the worst result of each day. It holds no samples and no reasons.

Every value is a maximum, a minimum or a sum over distinct runs, so runs may be added in any order, and more than once.
"""

from collections.abc import Iterable, Mapping
from datetime import date, timedelta
from fractions import Fraction
from typing import Annotated, Literal, NamedTuple

from msgspec import UNSET, Struct, UnsetType, field
from msgspec.structs import replace

from lakepact.checks.check import Check, Threshold, Unit
from lakepact.formats import Json
from lakepact.monitoring.models import Letters
from lakepact.records import Time, Versioned, doc
from lakepact.results.measurement import MASK
from lakepact.results.paths import digest
from lakepact.results.runs import ON_RELEASE, RunRecord
from lakepact.results.verdicts import ClauseResult

KEPT_RUNS = 30
KEPT_DAYS = 90

ANY_SCHEDULE = "all"  # of a run of every check
NO_RESULT = "-"
LETTERS = {"pass": "p", "warn": "w", "unverified": "u", "fail": "f", "critical": "c"}
_BEST_FIRST = NO_RESULT + "".join(LETTERS.values())
_MARK_LENGTH = 8
_HUGE = Fraction(10**300)  # a threshold may be beyond any float


class Series(Struct, frozen=True, kw_only=True):
    """An object's runs or days, oldest first, as one list for each field."""

    at: list[str]
    started: Annotated[list[Time], doc("When its last run started. This orders runs that are as of the same time.")]
    marks: Annotated[list[str], doc("Eight characters for each run, so that no run is counted twice.")]
    states: Letters
    bytes_scanned: list[int | None]
    estimated_dollars: list[float | None]


class ClauseSeries(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One clause's results. They line up with the object's `Series`."""

    states: Letters
    observed: list[int | float | None]
    units: Annotated[list[Unit | None] | None, doc("Only if some differ from the clause's unit.")] = None


class ClauseHistory(Struct, frozen=True, kw_only=True, omit_defaults=True):
    pointer: str
    promise: str | None
    expected: str | None
    dimension: str | None
    first: Annotated[Time, doc("When the clause was first checked.")]
    last: Annotated[dict[str, Time], doc("When it was last found in each state.")]
    masked: Annotated[Time | None, doc("When its value was last masked as sensitive. No value up to then is kept.")]
    columns: Annotated[list[str] | None, doc("The columns whose values it may show; * for any.")] = None
    unit: Annotated[Unit | UnsetType | None, doc("The unit of its latest result. Null for a plain number.")] = UNSET
    former_ids: Annotated[list[str], doc("Its ids in earlier versions.")] = []
    runs: ClauseSeries
    days: ClauseSeries

    @property
    def has_results(self) -> bool:
        return bool((self.runs.states + self.days.states).strip(NO_RESULT))


class History(Versioned, frozen=True, kw_only=True, omit_defaults=True):
    runs: Annotated[Series, doc(f"The newest {KEPT_RUNS} runs.")]
    days: Annotated[
        Series,
        doc(
            f"Each UTC day that had a run, over {KEPT_DAYS} days: its worst state, the value in that state that was "
            "furthest past its threshold or nearest to it, and the sums of its costs."
        ),
    ]
    clauses: dict[str, ClauseHistory]
    sensitive: Annotated[list[str] | None, doc("The columns that were sensitive when this was written.")] = None
    fingerprint: Annotated[str | None, doc("The version of the contract whose clause ids this uses.")] = None
    last_held: Annotated[dict[str, Time], doc("By schedule, the latest run that found nothing broken.")] = field(
        default_factory=dict
    )


class _Result(NamedTuple):
    letter: str = NO_RESULT
    observed: int | float | None = None
    unit: Unit | None = None


class _Point(Struct, frozen=True):
    """One row of a `Series`: a run, or all the runs of a day."""

    at: str
    started: str = ""
    marks: str = ""
    bytes_scanned: int | None = None
    dollars: float | None = None
    results: dict[str, _Result] = field(default_factory=dict)  # by clause id


_NO_POINTS = Series(at=[], started=[], marks=[], states="", bytes_scanned=[], estimated_dollars=[])
_NO_RESULTS = ClauseSeries(states="", observed=[])


def worst_letter(letters: Iterable[str]) -> str:
    return max(letters, key=_BEST_FIRST.index, default=NO_RESULT)


def with_run(history: History | None, run: RunRecord, checks: Mapping[str, Check] = {}) -> History:
    """`checks` are the run's checks by clause id. They say which of two values is worse, and in what unit."""
    history = history or History(runs=_NO_POINTS, days=_NO_POINTS, clauses={})
    clauses, results = dict(history.clauses), [clause for clause in run.clauses if clause.state in LETTERS]
    for result in results:
        if (stored := clauses.get(result.id)) and stored.unit is UNSET and result.id in checks:
            clauses[result.id] = replace(stored, unit=_inferred_unit(stored, result, checks[result.id].unit))
    runs = _points(history.runs, clauses, "runs")
    days_by_date = {day.at: day for day in _points(history.days, clauses, "days")}
    mark, day = digest(run.run_id, length=_MARK_LENGTH), days_by_date.get(run.as_of[:10], _Point(run.as_of[:10]))
    if mark in [*_marks(day), *history.runs.marks]:
        return history

    point = _Point(run.as_of, run.started, mark, run.bytes_scanned, run.estimated_dollars)
    for result in results:
        check = checks.get(result.id)
        clauses[result.id] = clause = _with_result(clauses.get(result.id), result, run.as_of, check)
        unit = check.unit if check else clause.unit or None
        point.results[result.id] = _Result(LETTERS[result.state], result.observed, unit)
    days_by_date[day.at] = _merged(day, point, checks)

    oldest = (date.fromisoformat(max(days_by_date)) - timedelta(days=KEPT_DAYS - 1)).isoformat()
    days = [day for at, day in sorted(days_by_date.items()) if at >= oldest]
    runs = sorted([*runs, point], key=lambda point: (point.at, point.started, point.marks))[-KEPT_RUNS:]
    clauses = {
        key: replace(clause, runs=_clause_series(key, clause, runs), days=_clause_series(key, clause, days))
        for key, clause in sorted(clauses.items())
    }
    return replace(history, runs=_series(runs), days=_series(days), clauses=clauses, last_held=_last_held(history, run))


def renamed(history: History, new_ids: Mapping[str, str]) -> History:
    """Moves each clause to its id in a new version. A removed clause whose id is taken becomes "<id> (former)"."""
    moved = {new_ids[key]: clause for key, clause in history.clauses.items() if key in new_ids}
    removed = {key: clause for key, clause in history.clauses.items() if key not in new_ids}
    for key in sorted(moved.keys() & removed.keys()):
        free_id = f"{key} (former)"
        while free_id in removed:
            free_id += "'"
        removed[free_id] = removed[key]
    return with_former_ids(replace(history, clauses=dict(sorted((removed | moved).items()))), new_ids)


def with_former_ids(history: History, new_ids: Mapping[str, str]) -> History:
    """Notes the ids that clauses had in an earlier version, so that a link to one still finds its clause."""
    clauses = dict(history.clauses)
    for old_id, new_id in new_ids.items():
        if old_id != new_id and (clause := clauses.get(new_id)):
            clauses[new_id] = replace(clause, former_ids=sorted({*clause.former_ids, old_id} - {new_id}))
    return replace(history, clauses=clauses)


def _last_held(history: History, run: RunRecord) -> dict[str, str]:
    states = {clause.state for clause in run.clauses}
    if states & {"fail", "critical"} or not states & {"pass", "warn"}:
        return history.last_held
    schedule = ANY_SCHEDULE if run.schedule in (None, ON_RELEASE) else str(run.schedule)
    return dict(sorted((history.last_held | {schedule: max(run.as_of, history.last_held.get(schedule, ""))}).items()))


def _with_result(stored: ClauseHistory | None, result: ClauseResult, at: str, check: Check | None) -> ClauseHistory:
    """Updates everything but the two series. The wording and the unit are those of the latest result."""
    wording: Json = {
        "pointer": result.pointer,
        "promise": result.promise,
        "expected": result.expected,
        "dimension": result.dimension,
    }
    clause = stored or ClauseHistory(
        **wording, first=at, last={result.state: at}, masked=None, runs=_NO_RESULTS, days=_NO_RESULTS
    )
    latest = max(clause.last.values())
    # Between results of one time the wording itself decides, so that the order of arrival does not matter.
    if (at, str(wording)) > (latest, str({key: getattr(clause, key) for key in wording})):
        clause = replace(clause, **wording)
    if check:
        columns = sorted({*(clause.columns or ()), *check.metric.shown_columns})
        clause = replace(clause, columns=columns, unit=check.unit if at >= latest else clause.unit)
    if result.observed is None and MASK in (result.reason or ""):
        clause = replace(clause, masked=max(at, clause.masked or ""))
    last = clause.last | {result.state: max(at, clause.last.get(result.state, at))}
    return replace(clause, first=min(at, clause.first), last=dict(sorted(last.items())))


def _inferred_unit(stored: ClauseHistory, result: ClauseResult, unit: Unit | None) -> Unit | None:
    """0.1.0 stored no unit, but its wording of the threshold tells a percentage from a count."""
    was_percent, is_percent = "%" in (stored.expected or ""), "%" in (result.expected or "")
    return unit if was_percent == is_percent else "percent" if was_percent else None


def _excess(threshold: Threshold, value: float) -> float:
    """How far the value is past the threshold. Negative if it is within it."""
    low, high = (float(max(-_HUGE, min(_HUGE, end))) for end in (threshold.values[0], threshold.values[-1]))
    below, above = low - value, value - high
    if threshold.comparison in (">", ">="):
        return below
    if threshold.comparison in ("<", "<="):
        return above
    return max(below, above) if threshold.comparison in ("=", "between") else -max(below, above)


def _marks(point: _Point) -> list[str]:
    return [point.marks[start : start + _MARK_LENGTH] for start in range(0, len(point.marks), _MARK_LENGTH)]


def _merged(day: _Point, run: _Point, checks: Mapping[str, Check]) -> _Point:
    def worse(clause_id: str, new: _Result) -> _Result:
        thresholds = checks[clause_id].observed_thresholds if clause_id in checks else ()

        def badness(result: _Result) -> tuple[int, bool, bool, float, float]:
            value = result.observed or 0
            excess = max((_excess(threshold, value) for threshold in thresholds), default=0)
            return _BEST_FIRST.index(result.letter), result.observed is not None, result.unit == new.unit, excess, value

        return max(new, day.results.get(clause_id, _Result()), key=badness)

    scanned = [point.bytes_scanned for point in (day, run) if point.bytes_scanned is not None]
    dollars = [round(point.dollars, 8) for point in (day, run) if point.dollars is not None]
    return _Point(
        day.at,
        max(day.started, run.started),
        "".join(sorted([*_marks(day), run.marks])),
        sum(scanned) if scanned else None,
        round(sum(dollars), 8) if dollars else None,
        day.results | {key: worse(key, result) for key, result in run.results.items()},
    )


def _points(series: Series, clauses: Mapping[str, ClauseHistory], span: Literal["runs", "days"]) -> list[_Point]:
    rows = zip(series.at, series.started, series.marks, series.bytes_scanned, series.estimated_dollars, strict=True)
    points = [_Point(*row) for row in rows]
    for key, clause in clauses.items():
        results = clause.runs if span == "runs" else clause.days
        units = results.units or [clause.unit or None] * len(points)
        for point, letter, observed, unit in zip(points, results.states, results.observed, units, strict=True):
            point.results[key] = _Result(letter, observed, unit)
    return points


def _series(points: list[_Point]) -> Series:
    return Series(
        at=[point.at for point in points],
        started=[point.started for point in points],
        marks=[point.marks for point in points],
        states="".join(worst_letter(result.letter for result in point.results.values()) for point in points),
        bytes_scanned=[point.bytes_scanned for point in points],
        estimated_dollars=[point.dollars for point in points],
    )


def _clause_series(clause_id: str, clause: ClauseHistory, points: list[_Point]) -> ClauseSeries:
    """Once a value has been masked as sensitive, the values before it are dropped too."""
    results, unit = [point.results.get(clause_id, _Result()) for point in points], clause.unit or None
    units = [unit if result.observed is None else result.unit for result in results]
    return ClauseSeries(
        states="".join(result.letter for result in results),
        observed=[
            result.observed if point.at > (clause.masked or "") else None
            for point, result in zip(points, results, strict=True)
        ],
        units=units if set(units) - {unit} else None,
    )
