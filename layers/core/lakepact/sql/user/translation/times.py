"""Dates and timestamps. Trino counts whole units between them, and DuckDB the boundaries that are crossed."""

import re

from sqlglot import exp

from lakepact.model.types import BIGINT, DATE, TIMESTAMP, ColumnType
from lakepact.sql.builder import Sql, string
from lakepact.sql.user.translation.context import Rules, Translation, family, require, type_of, typed

_INTERVAL = ColumnType("interval")
_OF_THE_CALENDAR = ("year", "quarter", "month", "week", "day")
_OF_THE_CLOCK = ("hour", "minute", "second")
_PARTS: dict[type[exp.Expr], str] = {
    exp.Year: "year",
    exp.Quarter: "quarter",
    exp.Month: "month",
    exp.Day: "day",
    exp.DayOfMonth: "day",
    exp.Hour: "hour",
    exp.Minute: "minute",
}


def _unit(crossing: Translation, name: str, *moments: exp.Expr) -> str:
    unit, types = name.lower().removesuffix("s"), {type_of(moment) for moment in moments}
    require(
        unit in (*_OF_THE_CALENDAR, *_OF_THE_CLOCK) and all(family(operand_type) == "moment" for operand_type in types)
    )
    require(unit in _OF_THE_CALENDAR or types != {DATE} or not crossing.from_trino)  # there, a date has no hours
    return unit


def _precise(crossing: Translation, moment: exp.Expr) -> exp.Expr:
    return crossing.write(TIMESTAMP, "CAST({} AS {})", moment, crossing.dialect.type_name(TIMESTAMP))


def _like_its_operand(crossing: Translation, result: exp.Expr, operand: exp.Expr) -> exp.Expr:
    """On Trino a date stays a date, and on DuckDB it becomes a timestamp."""
    stays_a_date = type_of(operand) == DATE and crossing.from_trino
    return crossing.write(DATE, "CAST({} AS DATE)", result) if stays_a_date else result


def _moved(crossing: Translation, moment: exp.Expr, amount: exp.Expr, unit_name: str) -> exp.Expr:
    unit = _unit(crossing, unit_name, moment)
    require(type_of(amount) == BIGINT)
    template = "date_add({2}, {1}, {0})" if crossing.to_trino else "({0} + {1} * INTERVAL 1 {3})"
    moved = crossing.write(TIMESTAMP, template, _precise(crossing, moment), amount, string(unit), Sql(unit))
    return _like_its_operand(crossing, moved, moment)


def add(crossing: Translation, node: exp.Add | exp.Sub) -> exp.Expr:
    moment, other, sign = node.left, node.right.unnest(), -1 if isinstance(node, exp.Sub) else 1
    if isinstance(other, exp.Interval):
        amount = crossing.write(BIGINT, "{}", sign * int(other.this.name))
        return _moved(crossing, moment, amount, other.text("unit"))
    require(type_of(moment) == DATE and crossing.written_for in ("duckdb", "postgres"))
    if type_of(other) == DATE and sign < 0:
        return crossing.write(BIGINT, "date_diff('day', {}, {})", other, moment)
    days = crossing.write(type_of(other), "{} * {}", sign, other)
    return crossing.write(DATE, "CAST({} AS DATE)", _moved(crossing, moment, days, "day"))


def _interval(_: Translation, node: exp.Interval) -> exp.Expr:
    require(isinstance(node.this, exp.Literal) and re.fullmatch("-?[0-9]{1,9}", node.this.name))
    return typed(node, _INTERVAL)


def _date_add(crossing: Translation, node: exp.DateAdd) -> exp.Expr:
    return _moved(crossing, node.this, node.expression, node.text("unit"))


def _difference(crossing: Translation, node: exp.DateDiff) -> exp.Expr:
    unit = _unit(crossing, node.text("unit"), node.this, node.expression)
    start, end = _precise(crossing, node.expression), _precise(crossing, node.this)
    if crossing.from_trino:
        return crossing.write(BIGINT, "date_sub({}, {}, {})", string(unit), start, end)
    require(crossing.from_duckdb and unit != "week")
    return crossing.write(
        BIGINT, "date_diff({0}, date_trunc({0}, {1}), date_trunc({0}, {2}))", string(unit), start, end
    )


def _truncated(crossing: Translation, node: exp.DateTrunc | exp.TimestampTrunc) -> exp.Expr:
    unit = _unit(crossing, node.text("unit"), node.this)
    require(not node.args.get("zone") and (unit != "week" or crossing.from_trino or crossing.from_duckdb))
    truncated = crossing.write(TIMESTAMP, "date_trunc({}, {})", string(unit), _precise(crossing, node.this))
    return _like_its_operand(crossing, truncated, node.this)


def _part(crossing: Translation, node: exp.Expr) -> exp.Expr:
    name, moment = (node.name, node.expression) if isinstance(node, exp.Extract) else (_PARTS[type(node)], node.this)
    unit = _unit(crossing, name, moment)
    require(unit in _PARTS.values())
    return crossing.write(BIGINT, "{}({})", Sql(unit), _precise(crossing, moment))


def _weekday(crossing: Translation, node: exp.DayOfWeekIso) -> exp.Expr:
    require(family(type_of(node.this)) == "moment")
    return crossing.write(BIGINT, "day_of_week({})" if crossing.to_trino else "isodow({})", node.this)


RULES: Rules = {
    **dict.fromkeys([*_PARTS, exp.Extract], _part),
    **dict.fromkeys([exp.DateTrunc, exp.TimestampTrunc], _truncated),
    exp.Interval: _interval,
    exp.DateAdd: _date_add,
    exp.DateDiff: _difference,
    exp.DayOfWeekIso: _weekday,
}
