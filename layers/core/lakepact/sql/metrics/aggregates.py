"""Metrics that reduce a column to one number. SQL finds its exact digits, and Python does the arithmetic."""

import math
from decimal import Decimal
from fractions import Fraction
from functools import partial
from typing import Literal

from lakepact.checks import metrics
from lakepact.model.timestamps import iso, read_moment, seconds_of
from lakepact.model.types import FLOATS, ColumnType
from lakepact.results.measurement import MASK, Measurement, Outcome
from lakepact.sql.builder import Sql, all_of, as_text, is_set, named, sql, when
from lakepact.sql.merging import first_text, last_text, of_numbers, state_of, state_of_counts
from lakepact.sql.metric_query import MetricQuery, Row, ScanAggregates
from lakepact.sql.metrics.constraints import EARLIEST, LATEST, as_timestamp, expecting, is_among, timestamp_literal
from lakepact.sql.metrics.registry import QueryContext, builds
from lakepact.sql.rows import Rows, offending
from lakepact.sql.values.numbers import as_short_decimal
from lakepact.sql.values.reading import Value
from lakepact.sql.values.timestamps import NO_DIGITS, finer_seconds_of, in_full
from lakepact.words import counted, listed, number

_NO_NANS = sql("count(NULL)")

Function = Literal["min", "max", "sum"]


@builds(metrics.Minimum, metrics.Maximum)
def extreme(metric: metrics.Extreme, context: QueryContext) -> MetricQuery:
    function: Function = "min" if isinstance(metric, metrics.Minimum) else "max"
    return (_of_moments if metric.is_moment else _of_numbers)(context.rows, metric, function)


@builds(metrics.Sum)
def total(metric: metrics.Sum, context: QueryContext) -> MetricQuery:
    return _of_numbers(context.rows, metric, "sum")


@builds(metrics.Mean)
def mean(metric: metrics.Mean, context: QueryContext) -> MetricQuery:
    return _of_numbers(context.rows, metric, "sum", divides_by_count=True)


def _of_numbers(
    rows: Rows, metric: metrics.Aggregate, function: Function, *, divides_by_count: bool = False
) -> ScanAggregates:
    field, dialect = metric.field, rows.dialect
    value = expecting(rows.value(field), "number")
    typed = rows.filtered(value.typed)

    def aggregated(of: ColumnType) -> Sql:
        return sql("{}(CAST({} AS {}))", sql(function), typed, dialect.type_name(of))

    if value.type.kind in FLOATS:
        of = ColumnType("double") if function == "sum" else value.type
        result, nans = dialect.shortest_text(aggregated(of), of), rows.count(dialect.is_nan(value.typed))
        if value.digits and function == "sum":
            short = rows.filtered(as_short_decimal(value.digits, dialect))
            template = "CASE WHEN count({0}) = count({1}) THEN CAST(sum({0}) AS VARCHAR) ELSE {2} END"
            result = sql(template, short, typed, result)
    else:
        result, nans = as_text(aggregated(ColumnType("decimal", 38, value.type.scale or 0))), _NO_NANS

    def read(row: Row) -> Outcome:
        text, count, nan_count = row
        if text is None or nan_count or not math.isfinite(float(text)):
            return _no_value(metric, count)
        exact = Fraction(Decimal(text)) / (count if divides_by_count else 1)
        finding = _finding(metric, MASK if field.is_sensitive else number(exact))
        return Measurement(finding, exact, shows_value=not field.is_sensitive)

    state = state_of([result, rows.count(is_set(value.typed)), nans], [of_numbers(function), sum, sum])
    return ScanAggregates(state.aggregates, read, state, is_sensitive=field.is_sensitive)


def _of_moments(rows: Rows, metric: metrics.Aggregate, function: Function) -> ScanAggregates:
    field, dialect = metric.field, rows.dialect
    value = expecting(rows.value(field), "moment")
    earliest, latest = (timestamp_literal(end, dialect) for end in (EARLIEST, LATEST))
    clamped = sql("least(greatest({}, {}), {})", as_timestamp(value, dialect), earliest, latest)
    moment = when(is_set(value.typed), clamped)
    moment = moment if value.finer == NO_DIGITS else in_full(named(moment), value.finer)

    def read(row: Row) -> Outcome:
        text, count, _ = row
        if not (found := read_moment(text or "")):
            return _no_value(metric, count)
        finer = finer_seconds_of(text)
        shown = MASK if field.is_sensitive else f"{text.replace(' ', 'T')}Z" if finer else iso(found)
        return Measurement(_finding(metric, shown), seconds_of(found) + finer, shows_value=False)

    result = as_text(sql("{}({})", sql(function), rows.filtered(moment)))
    merge = first_text if function == "min" else last_text
    state = state_of([result, rows.count(is_set(value.typed)), _NO_NANS], [merge, sum, sum])
    return ScanAggregates(state.aggregates, read, state, is_sensitive=field.is_sensitive)


def _finding(metric: metrics.Aggregate, value: str) -> str:
    return f"the {metric.label} of {metric.field.path} is {value}"


def _no_value(metric: metrics.Aggregate, count: int) -> Measurement:
    return Measurement(_finding(metric, "not a number" if count else "null, since it has no values"), None)


@builds(metrics.ValuesNotFound)
def values_not_found(metric: metrics.ValuesNotFound, context: QueryContext) -> MetricQuery:
    rows = context.rows

    def equals(text: str, value: Value) -> Sql:
        return all_of(is_set(value.typed), is_among(value, (text,), rows.dialect))

    def read(counts: Row) -> Outcome:
        absent = [text for text, count in zip(metric.values, counts, strict=False) if not count]
        names = f": {listed(absent)}" if absent and not metric.field.is_sensitive else ""
        return Measurement(f"it lacks {counted(len(absent), 'listed value')}{names}", Fraction(len(absent)))

    conditions = [offending(rows, metric.field, partial(equals, text))[0] for text in metric.values]
    counts = [*map(rows.count, conditions), rows.count()]
    return ScanAggregates(counts, read, state=state_of_counts(counts))
