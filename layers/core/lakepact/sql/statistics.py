"""A column's figures, as aggregates that mean the same on every engine. Profiles and the watch each choose from them.

Of a sensitive column, only counts are selected.
"""

import json
import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from lakepact.model.fields import Field
from lakepact.model.timestamps import read_moment, read_time
from lakepact.model.types import FLOATS, INTEGER_RANGES
from lakepact.results.watch import MAX_CATEGORIES
from lakepact.sql.builder import FALSE, Sql, all_of, any_of, as_text, named, negated, sql, when
from lakepact.sql.dialect import CHECKSUM_RANGE
from lakepact.sql.merging import Merge
from lakepact.sql.rows import Rows
from lakepact.sql.values.numbers import identity_of
from lakepact.sql.values.reading import Value

_PLAIN_EXPONENTS = range(-10, 38)
_CATEGORY_LENGTH = 80


@dataclass(frozen=True)
class Figure:
    """One aggregate, and how to write what it returns."""

    sql: Sql
    read: Callable[[Any], Any] = int
    merge: Merge = sum  # of several partitions. A profile's own figures are never merged

    def of(self, value: Any) -> Any:
        return None if value is None else self.read(value)


def profile_figures(rows: Rows, field: Field) -> dict[str, Figure]:
    """Raises CannotVerify if the column is absent."""
    figures = _counts(rows, field)
    if field.is_repeated or (value := rows.value(field, of_any_type=True)).type.is_container:
        return figures
    identity = when(negated(_is_unusable(rows, value)), identity_of(value, rows.dialect))
    figures["distinct"] = Figure(sql("count(DISTINCT {})", identity))
    return figures if field.is_sensitive else figures | _range(rows, value, _usable(rows, value))


def watched_figures(rows: Rows, field: Field) -> dict[str, Figure]:
    """Each is a sum, so partitions merge. Raises CannotVerify if the column is absent."""
    figures = _counts(rows, field)
    if field.is_repeated:
        return figures
    value = rows.value(field, of_any_type=True)
    usable = _usable(rows, value)
    if value.family == "number":
        usable = named(sql("CAST({} AS DOUBLE)", usable))
        tests = {
            "zeros": sql("{} = 0", usable),
            "negatives": sql("{} < 0", usable),
            "fractions": FALSE if value.type.kind in INTEGER_RANGES else sql("{0} <> floor({0})", usable),
        }
        # The mean of the logarithms moves by the same step for a new unit, whatever the numbers' signs and outliers.
        size = named(sql("ln(abs(nullif({}, 0)))", usable))
        sizes = _sums("log", size) | {"negative_log_sum": _sum(when(tests["negatives"], size))}
    elif value.family == "text":
        tests = {
            "empties": sql("CASE WHEN {0} < '!' THEN replace({0}, ' ', '') = '' END", usable),
            "padded": sql("({0} LIKE ' %' OR {0} LIKE '% ')", usable),
            "capitals": sql("{0} <> lower({0})", usable),
            "lower_case": sql("({0} <> upper({0}) OR strpos({0}, 'ß') > 0)", usable),  # Trino has no capital for it
        }
        sizes = _sums("length", named(sql("CAST(length({}) AS DOUBLE)", usable)))
    elif value.family == "boolean":
        tests, sizes = {}, {}
    else:  # a date or a time differs in every load
        return figures
    figures |= {name: Figure(rows.count(test)) for name, test in tests.items()}
    checksum = Figure(rows.dialect.checksum(usable), merge=lambda sums: sum(sums) % CHECKSUM_RANGE)
    return figures if field.is_sensitive else figures | sizes | {"checksum": checksum}


def category_of(rows: Rows, field: Field) -> Sql | None:
    """A row's value, if the column may be one of categories: text, a boolean, or a whole number."""
    if field.is_repeated or field.is_sensitive:
        return None
    value, lines = rows.value(field, of_any_type=True), rows.table.bad_lines
    if value.type.kind in ("tinyint", "smallint", "integer", "bigint"):
        return named(sql("CAST({} AS BIGINT)", value.typed))
    if value.family == "number":
        whole = "CASE WHEN {0} = floor({0}) AND abs({0}) < 1e15 THEN CAST({0} AS BIGINT) END"
        return named(sql(whole, named(sql("CAST({} AS DOUBLE)", _usable(rows, value)))))
    if value.family != "text":
        return named(as_text(value.typed)) if value.family == "boolean" else None
    start = sql("substr({}, 1, {})", value.typed, _CATEGORY_LENGTH)
    # After a stray quote, a field holds the rest of its line, with the values of other columns.
    return named(when(sql("strpos({}, chr(10)) = 0", value.typed), start) if lines and lines.may_span_lines else start)


def category_counts(rows: Rows, category: Sql) -> Figure:
    """Read as the count of each value, or as none at all if there are too many."""
    return Figure(rows.dialect.value_counts(category, MAX_CATEGORIES + 1), _categories, _merged_categories)


def _categories(text: str) -> dict[str, int]:
    counts = json.loads(text) or {}
    return dict(sorted(counts.items())) if len(counts) <= MAX_CATEGORIES else {}


def _merged_categories(texts: list[str]) -> str:
    total = Counter[str]()
    for text in texts:
        total.update(json.loads(text) or {})
        if len(total) > MAX_CATEGORIES:
            return "{}"
    return json.dumps(total)


def _counts(rows: Rows, field: Field) -> dict[str, Figure]:
    if field.is_repeated:
        return _of_elements(rows, field)
    value = rows.value(field, of_any_type=True)
    return {
        "values": Figure(rows.count(value.is_reachable)),
        "nulls": Figure(rows.count(all_of(value.is_reachable, value.is_null))),
        "invalid": Figure(rows.count(any_of(value.is_misfit, _is_unusable(rows, value)))),
    }


def _is_unusable(rows: Rows, value: Value) -> Sql:
    if value.type.kind not in FLOATS:
        return FALSE
    return any_of(rows.dialect.is_nan(value.typed), sql("(abs({}) > 1.7976931348623157e308)", value.typed))


def _usable(rows: Rows, value: Value) -> Sql:
    return named(when(negated(_is_unusable(rows, value)), value.typed))


def _sums(name: str, size: Sql) -> dict[str, Figure]:
    return {f"{name}_sum": _sum(size), f"{name}_squares": _sum(sql("{0} * {0}", size))}


def _sum(of: Sql) -> Figure:
    return Figure(sql("coalesce(sum({}), 0)", of), float, math.fsum)


def _of_elements(rows: Rows, field: Field) -> dict[str, Figure]:
    """Counts only: distinct items would take a scan of their own for each field."""

    def total(condition: Callable[[Value], Sql]) -> Figure:
        marks = rows.collect(field, lambda value: when(condition(value), sql("1")), of_any_type=True)
        return Figure(sql("coalesce(sum({}), 0)", rows.dialect.size(rows.dialect.without_nulls(marks))))

    return {
        "values": total(lambda value: value.is_reachable),
        "nulls": total(lambda value: all_of(value.is_reachable, value.is_null)),
        "invalid": total(lambda value: value.is_misfit),
    }


def _range(rows: Rows, value: Value, usable: Sql) -> dict[str, Figure]:
    """Text has a range of lengths. Its least and greatest values say little, and might be personal."""
    if value.family == "text":
        return {f"{name}_length": Figure(end) for name, end in _ends(sql("length({})", usable))}
    write = _WRITERS.get(value.type.kind, _number if value.family == "number" else None)
    if write is None:
        return {}
    if value.type.kind in FLOATS:
        return {name: Figure(rows.dialect.shortest_text(end, value.type), write) for name, end in _ends(usable)}
    return {name: Figure(sql("CAST({} AS VARCHAR)", end), write) for name, end in _ends(usable)}


def _ends(of: Sql) -> Sequence[tuple[str, Sql]]:
    return [("min", sql("min({})", of)), ("max", sql("max({})", of))]


def _number(text: str) -> str:
    number = Decimal(text)
    if number and number.adjusted() not in _PLAIN_EXPONENTS:
        return f"{number.normalize():e}"
    plain = f"{number:f}" if number else "0"
    return plain.rstrip("0").rstrip(".") if "." in plain else plain


def _timestamp(text: str) -> str:
    moment = read_moment(text)
    return moment.isoformat().replace("+00:00", "Z") if moment else text


def _time(text: str) -> str:
    time = read_time(text)
    return time.isoformat() if time else text


_WRITERS: dict[str, Callable[[str], str]] = {"date": str, "timestamp": _timestamp, "time": _time, "boolean": str}
