"""The figures of a column's profile, and how their values are written so that every engine gives the same text."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from lakepact.model.fields import Field
from lakepact.model.timestamps import read_moment, read_time
from lakepact.model.types import FLOATS
from lakepact.sql.builder import FALSE, Sql, all_of, any_of, count_where, named, negated, sql, when
from lakepact.sql.rows import Rows
from lakepact.sql.values.numbers import identity_of
from lakepact.sql.values.reading import Value

_PLAIN_EXPONENTS = range(-10, 38)


@dataclass(frozen=True)
class Figure:
    """One aggregate, and how to write what it returns."""

    sql: Sql
    read: Callable[[Any], int | str] = int

    def of(self, value: Any) -> int | str | None:
        return None if value is None else self.read(value)


def figures_of(rows: Rows, field: Field) -> dict[str, Figure]:
    """Raises CannotVerify if the column is absent. For a sensitive column, the query selects only counts."""
    if field.is_repeated:
        return _of_elements(rows, field)
    value, dialect = rows.value(field, of_any_type=True), rows.dialect
    is_unusable = FALSE
    if value.type.kind in FLOATS:
        is_unusable = any_of(dialect.is_nan(value.typed), sql("(abs({}) > 1.7976931348623157e308)", value.typed))
    figures = {
        "values": Figure(count_where(value.is_reachable)),
        "nulls": Figure(count_where(all_of(value.is_reachable, value.is_null))),
        "invalid": Figure(count_where(any_of(value.is_misfit, is_unusable))),
    }
    if value.type.is_container:
        return figures
    figures["distinct"] = Figure(sql("count(DISTINCT {})", when(negated(is_unusable), identity_of(value, dialect))))
    if field.is_sensitive:
        return figures
    return figures | _range(rows, value, named(when(negated(is_unusable), value.typed)))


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
