"""Compare two profiles. The same two, with the same limits, always give the same alerts."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

from lakepact.formats import Json
from lakepact.records import FORMAT_VERSION
from lakepact.words import counted, number

_IDENTITY = ("contract", "suite", "version", "taken_at", "target", "snapshot", "rows")
_COMPARED = ("type", "values", "nulls", "invalid", "distinct", "min", "max", "min_length", "max_length")
_COUNTS = _COMPARED[:5]


@dataclass(frozen=True)
class Limits:
    """An alert needs more than these."""

    volume: Fraction = Fraction(20)  # percent of the baseline's rows, up or down
    missing: Fraction = Fraction(5)  # the rise of a column's share of missing values, in percentage points


def compare(baseline: Json, later: Json, limits: Limits | None = None) -> Json:
    limits = limits or Limits()
    before, after = _columns(baseline), _columns(later)
    pairs = [(before.get(key), after.get(key)) for key in {**before, **after}]
    alerts = [*_volume(baseline["rows"], later["rows"], limits.volume)]
    alerts += [alert for old, new in pairs if old for alert in _missingness(old, new, limits.missing)]
    return {
        "format_version": FORMAT_VERSION,
        "baseline": {key: baseline.get(key) for key in _IDENTITY},
        "later": {key: later.get(key) for key in _IDENTITY},
        "limits": {"volume": float(limits.volume), "missing": float(limits.missing)},
        "alerts": alerts,
        "changes": [change for old, new in pairs for change in _changes(old or {}, new or {})],
        "notes": [*_notes(baseline, later)],
    }


def missing_share(column: Json) -> Fraction | None:
    """In percent. A value that does not parse is as much use as none."""
    return Fraction(100 * (column["nulls"] + column["invalid"]), column["values"]) if column["values"] else None


def _columns(profile: Json) -> dict[str, Json]:
    return {column["name"].lower(): column for column in profile["columns"] if column["type"]}


def _alert(kind: str, column: str | None, message: str, baseline: Fraction | int, later: Fraction | int) -> Json:
    return {"kind": kind, "column": column, "message": message, "baseline": float(baseline), "later": float(later)}


def _volume(before: int, after: int, limit: Fraction) -> Iterator[Json]:
    if 100 * abs(after - before) > limit * before:
        share = (
            f" ({number(Fraction(100 * abs(after - before), before))}%; the limit is {number(limit)}%)"
            if before
            else ""
        )
        message = f"{'grew' if after > before else 'fell'} from {counted(before, 'row')} to {after:,}{share}"
        yield _alert("volume", None, f"the data {message}", before, after)


def _missingness(old: Json, new: Json | None, limit: Fraction) -> Iterator[Json]:
    before, name = missing_share(old) or Fraction(0), old["name"]
    if new is None:
        yield _alert("missingness", name, f"{name} is gone, or can no longer be read", before, 100)
    elif (after := missing_share(new)) is not None and after - before > limit:
        cause = f", of which {new['invalid']:,} are not of its type" if new["invalid"] else ""
        found = f"{number(after)}% ({new['nulls'] + new['invalid']:,} of {new['values']:,}{cause})"
        message = f"{name} is missing in {found}, up from {number(before)}%; the limit is {counted(limit, 'point')}"
        yield _alert("missingness", name, message, before, after)


def _changes(old: Json, new: Json) -> Iterator[Json]:
    """A column that either profile holds to be sensitive shows only counts, whatever the other stored."""
    figures = _COUNTS if old.get("sensitive") or new.get("sensitive") else _COMPARED
    for figure in figures if old and new else ["type"]:
        if old.get(figure) != new.get(figure):
            yield {
                "column": (new or old)["name"],
                "figure": figure,
                "baseline": old.get(figure),
                "later": new.get(figure),
            }


def _notes(baseline: Json, later: Json) -> Iterator[str]:
    if baseline["snapshot"] and baseline["snapshot"] == later["snapshot"]:
        yield "both were taken of the same snapshot"
    if baseline["slice"] != later["slice"]:
        yield f"they cover different rows: {baseline['slice'] or 'all'}, then {later['slice'] or 'all'}"
    if baseline["taken_at"] > later["taken_at"]:
        yield "the baseline was taken after the profile that it is compared with"
    contracts = [each["contract"] and (each["contract"]["id"], each["suite"]) for each in (baseline, later)]
    if contracts[0] != contracts[1]:
        yield "they are not of the same contract and object"
