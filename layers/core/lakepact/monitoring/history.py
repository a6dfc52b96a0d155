"""One suite's history, in columns: its newest runs, and each day's worst. It holds no samples and no reasons.

Every part is a maximum, a minimum or a sum over distinct runs, so runs may be added in any order, and more than once.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date, timedelta
from fractions import Fraction

from lakepact.checks.metrics import Check, Freshness, Threshold
from lakepact.formats import Json
from lakepact.results.measurement import MASK
from lakepact.results.paths import digest

FORMAT_VERSION = 1
KEPT_RUNS = 30
KEPT_DAYS = 90

NO_RESULT = "-"
LETTERS = {"pass": "p", "warn": "w", "unverified": "u", "fail": "f", "critical": "c"}
_BEST_FIRST = NO_RESULT + "".join(LETTERS.values())
_MARK_LENGTH = 8
_HUGE = Fraction(10**300)  # a limit may be beyond any float
_DESCRIPTION = ("pointer", "promise", "expected", "dimension")

Cell = tuple[str, int | float | None, str | None]  # a state's letter, what was observed, and its unit
_EMPTY: Cell = (NO_RESULT, None, None)


@dataclass(frozen=True)
class _Point:
    """A run, or all the runs of a day."""

    at: str
    started: str  # of the last run, which orders those that are as of the same time
    marks: str  # which runs, so that none is counted twice
    bytes_scanned: int | None
    dollars: float | None
    cells: dict[str, Cell] = field(default_factory=dict)  # by clause id


def worst_letter(letters: Iterable[str]) -> str:
    return max(letters, key=_BEST_FIRST.index, default=NO_RESULT)


def unit_of(check: Check) -> str | None:
    """Of what it observes. None for a count or a plain number."""
    if isinstance(check.metric, Freshness):
        return "months" if check.metric.in_months else "hours"
    if any(limit.is_moment for limit in check.thresholds):
        return "epoch_seconds"
    return "percent" if check.in_percent else None


def with_run(history: Json | None, run: Json, checks: Mapping[str, Check] = {}) -> Json:
    """`checks` are those that the run ran, by clause id. They say which value is the worse, and in what unit."""
    clauses = dict(history["clauses"]) if history else {}
    results = [clause for clause in run["clauses"] if clause["state"] in LETTERS]
    units = {key: unit_of(check) for key, check in checks.items()}
    for result in results:
        if (known := clauses.get(result["id"])) and "unit" not in known and result["id"] in units:
            clauses[result["id"]] = known | {"unit": _unrecorded_unit(known, result, units[result["id"]])}
    runs, days = _points(history, clauses, "runs"), {day.at: day for day in _points(history, clauses, "days")}
    cells = {
        result["id"]: (
            LETTERS[result["state"]],
            result["observed"],
            units.get(result["id"], clauses.get(result["id"], {}).get("unit")),
        )
        for result in results
    }
    mark = digest(run["run_id"], length=_MARK_LENGTH)
    point = _Point(run["as_of"], run["started"], mark, run["bytes_scanned"], run.get("estimated_dollars"), cells)
    day = days.get(point.at[:10]) or _Point(point.at[:10], "", "", None, None)
    if history and mark in [*_marks(day), *(run.marks for run in runs)]:
        return history
    days[day.at] = _merged(day, point, checks)
    for result in results:
        known = clauses.get(result["id"])
        clauses[result["id"]] = _with_result(known, result, point.at) | _scale(
            known, checks.get(result["id"]), point.at
        )
    oldest = (date.fromisoformat(max(days)) - timedelta(days=KEPT_DAYS - 1)).isoformat()
    kept = {
        "runs": sorted([*runs, point], key=lambda each: (each.at, each.started, each.marks))[-KEPT_RUNS:],
        "days": [days[day] for day in sorted(days) if day >= oldest],
    }
    return {
        **(history or {}),
        "format_version": FORMAT_VERSION,
        **{span: _columns(points) for span, points in kept.items()},
        "clauses": {
            key: clauses[key] | {span: _columns_of(key, clauses[key], points) for span, points in kept.items()}
            for key in sorted(clauses)
        },
    }


def renamed(history: Json, successors: Mapping[str, str]) -> Json:
    """History follows each clause to its id in a new version. One that has gone makes way, if its id is taken."""
    moved = {successors[key]: each for key, each in history["clauses"].items() if key in successors}
    clauses = {key: each for key, each in history["clauses"].items() if key not in successors}
    for key in sorted(moved.keys() & clauses.keys()):
        free = f"{key} (former)"
        while free in clauses:
            free += "'"
        clauses[free] = clauses[key]
    return {**history, "clauses": dict(sorted((clauses | moved).items()))}


def since(history: Json | None, clause_id: str, state: str) -> str | None:
    """When a clause came into the state of its latest run. Failing and critical are one state here: broken.

    Further back than the kept runs, this is the time of the last run that found it otherwise, which is one run early.
    """
    clause = history["clauses"].get(clause_id) if history else None
    same = ("fail", "critical") if state in ("fail", "critical") else (state,)
    if not (history and clause and clause["last"].keys() & same):
        return None
    otherwise: str = max((at for each, at in clause["last"].items() if each not in same), default="")
    if not otherwise:
        return str(clause["first"])
    times: list[str] = history["runs"]["at"]
    if otherwise < times[0]:
        return otherwise
    measured = (at for at, letter in zip(times, clause["runs"]["states"], strict=True) if letter != NO_RESULT)
    return next((at for at in measured if at > otherwise), None)


def has_results(clause: Json) -> bool:
    return bool((clause["runs"]["states"] + clause["days"]["states"]).strip(NO_RESULT))


def _with_result(known: Json | None, result: Json, at: str) -> Json:
    about = {key: result.get(key) for key in _DESCRIPTION}
    masked = at if result["observed"] is None and MASK in (result["reason"] or "") else None
    if known is None:
        return {**about, "first": at, "last": {result["state"]: at}, "masked": masked}
    earlier = {key: known[key] for key in _DESCRIPTION}
    _, about = max((at, about), (max(known["last"].values()), earlier), key=lambda each: (each[0], str(each[1])))
    last = known["last"] | {result["state"]: max(at, known["last"].get(result["state"], at))}
    masked = max(filter(None, (masked, known["masked"])), default=None)
    return {**about, "first": min(at, known["first"]), "last": dict(sorted(last.items())), "masked": masked}


def _scale(known: Json | None, check: Check | None, at: str) -> Json:
    """A clause's latest unit, and every column whose values it has ever given."""
    scale: Json = {key: known[key] for key in ("unit", "columns") if known and key in known}
    if check:
        scale["columns"] = sorted({*scale.get("columns", ()), *check.metric.shown_columns})
        if known is None or at >= max(known["last"].values()):
            scale["unit"] = unit_of(check)
    return scale


def _unrecorded_unit(known: Json, result: Json, unit: str | None) -> str | None:
    """0.1.0 kept no unit, but its words for the limit tell a share from a count."""
    was_share, is_share = ("%" in (about.get("expected") or "") for about in (known, result))
    return unit if was_share == is_share else "percent" if was_share else None


def _excess(limit: Threshold, value: float) -> float:
    """How far past the limit; negative within it."""
    low, high = (float(max(-_HUGE, min(_HUGE, end))) for end in (limit.values[0], limit.values[-1]))
    below, above = low - value, value - high
    if limit.comparison in (">", ">="):
        return below
    if limit.comparison in ("<", "<="):
        return above
    return max(below, above) if limit.comparison in ("=", "between") else -max(below, above)


def _marks(point: _Point) -> list[str]:
    return [point.marks[start : start + _MARK_LENGTH] for start in range(0, len(point.marks), _MARK_LENGTH)]


def _merged(day: _Point, run: _Point, checks: Mapping[str, Check]) -> _Point:
    def worse(clause_id: str, new: Cell) -> Cell:
        thresholds = checks[clause_id].thresholds if clause_id in checks else ()

        def badness(cell: Cell) -> tuple[int, bool, bool, float, float]:
            letter, value, unit = cell
            excess = max((_excess(limit, value or 0) for limit in thresholds), default=0)
            return _BEST_FIRST.index(letter), value is not None, unit == new[2], excess, value or 0

        return max(new, day.cells.get(clause_id, _EMPTY), key=badness)

    scanned = [each.bytes_scanned for each in (day, run) if each.bytes_scanned is not None]
    dollars = [round(each.dollars, 8) for each in (day, run) if each.dollars is not None]
    return _Point(
        day.at,
        max(day.started, run.started),
        "".join(sorted([*_marks(day), run.marks])),
        sum(scanned) if scanned else None,
        round(sum(dollars), 8) if dollars else None,
        day.cells | {key: worse(key, cell) for key, cell in run.cells.items()},
    )


def _points(history: Json | None, clauses: Json, span: str) -> list[_Point]:
    if history is None:
        return []
    columns = (history[span][key] for key in ("at", "started", "marks", "bytes_scanned", "estimated_dollars"))
    points = [_Point(*row) for row in zip(*columns, strict=True)]
    for key, clause in clauses.items():
        units = clause[span].get("units") or [clause.get("unit")] * len(points)
        cells = zip(clause[span]["states"], clause[span]["observed"], units, strict=True)
        for point, cell in zip(points, cells, strict=True):
            point.cells[key] = cell
    return points


def _columns(points: list[_Point]) -> Json:
    return {
        "at": [point.at for point in points],
        "started": [point.started for point in points],
        "marks": [point.marks for point in points],
        "states": "".join(worst_letter(letter for letter, *_ in point.cells.values()) for point in points),
        "bytes_scanned": [point.bytes_scanned for point in points],
        "estimated_dollars": [point.dollars for point in points],
    }


def _columns_of(clause_id: str, clause: Json, points: list[_Point]) -> Json:
    """Once a column is classified as sensitive, what was seen of it before is not shown either."""
    cells = [(point.at, *point.cells.get(clause_id, _EMPTY)) for point in points]
    units = [clause.get("unit") if observed is None else unit for _, _, observed, unit in cells]
    return {
        "states": "".join(letter for _, letter, _, _ in cells),
        "observed": [observed if at > (clause["masked"] or "") else None for at, _, observed, _ in cells],
        **({"units": units} if set(units) - {clause.get("unit")} else {}),
    }
