"""Probes that reduce a column to one value: an extreme, a sum, an age. SQL finds it, and Python does the arithmetic."""

import math
from datetime import UTC, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from functools import partial
from zoneinfo import ZoneInfo

from lakepact.checks import metrics
from lakepact.errors import CannotVerify
from lakepact.model.timestamps import iso, read_moment, seconds_of
from lakepact.model.types import FLOATS, ColumnType
from lakepact.results.measurement import MASK, Measurement, Outcome
from lakepact.sql.builder import FALSE, Sql, all_of, is_set, named, negated, sql, when
from lakepact.sql.merging import first_text, last_text, of_numbers, state_of, state_of_counts
from lakepact.sql.metric_query import MetricQuery, Row, ScanAggregates, TimeDependence
from lakepact.sql.metrics.constraints import as_timestamp, expecting, is_among, timestamp_literal
from lakepact.sql.rows import Rows, offending
from lakepact.sql.values.numbers import as_short_decimal
from lakepact.sql.values.reading import NO_TEXT, Value
from lakepact.sql.values.timestamps import NO_DIGITS, finer_seconds_of, in_full
from lakepact.words import counted, listed, number

_EARLIEST, _LATEST = datetime(1, 1, 2, tzinfo=UTC), datetime(9999, 12, 31, 23, 59, 59, tzinfo=UTC)
_DAY = timedelta(days=1)


def _as_text(aggregate: Sql) -> Sql:
    return sql("CAST({} AS VARCHAR)", aggregate)


def aggregate(rows: Rows, metric: metrics.Aggregate) -> MetricQuery:
    field, dialect = metric.field, rows.dialect
    value = expecting(rows.value(field), "moment" if metric.is_moment else "number")
    function = sql({"min": "min", "max": "max"}.get(metric.function, "sum"))
    if metric.is_moment:
        earliest, latest = (timestamp_literal(each, dialect) for each in (_EARLIEST, _LATEST))
        moment = when(
            is_set(value.typed), sql("least(greatest({}, {}), {})", as_timestamp(value, dialect), earliest, latest)
        )
        moment = moment if value.finer == NO_DIGITS else in_full(named(moment), value.finer)
        result, nans = _as_text(sql("{}({})", function, moment)), sql("count(NULL)")
    elif value.type.kind in FLOATS:
        is_extreme = metric.function in ("min", "max")
        of = value.type if is_extreme else ColumnType("double")
        result = dialect.shortest_text(sql("{}(CAST({} AS {}))", function, value.typed, dialect.type_name(of)), of)
        nans = rows.count(dialect.is_nan(value.typed))
        if value.digits and not is_extreme:
            short = as_short_decimal(value.digits, dialect)
            template = "CASE WHEN count({0}) = count({1}) THEN CAST(sum({0}) AS VARCHAR) ELSE {2} END"
            result = sql(template, short, value.typed, result)
    else:
        wide = dialect.type_name(ColumnType("decimal", 38, value.type.scale or 0))
        result, nans = _as_text(sql("{}(CAST({} AS {}))", function, value.typed, wide)), sql("count(NULL)")

    def read(row: Row) -> Outcome:
        text, count, nan_count = row
        subject = f"the {metric.function} of {field.path}"
        if metric.is_moment and (found := read_moment(text or "")):
            finer = finer_seconds_of(text)
            shown = MASK if field.is_sensitive else f"{text.replace(' ', 'T')}Z" if finer else iso(found)
            return Measurement(f"{subject} is {shown}", seconds_of(found) + finer, shows_value=False)
        if text is None or nan_count or not math.isfinite(float(text)):
            return Measurement(f"{subject} is {'not a number' if count else 'null, since it has no values'}", None)
        exact = Fraction(Decimal(text)) / (count if metric.function == "mean" else 1)
        finding = f"{subject} is {MASK if field.is_sensitive else number(exact)}"
        return Measurement(finding, exact, shows_value=not field.is_sensitive)

    aggregates, extreme = [result, rows.count(is_set(value.typed)), nans], {"min": first_text}.get(metric.function)
    merge = (extreme or last_text) if metric.is_moment else of_numbers(metric.function)
    return ScanAggregates(
        aggregates, read, state=state_of(aggregates, [merge, sum, sum]), is_sensitive=field.is_sensitive
    )


def values_not_found(rows: Rows, metric: metrics.ValuesNotFound) -> MetricQuery:
    def equals(text: str, value: Value) -> Sql:
        return all_of(is_set(value.typed), is_among(value, (text,), rows.dialect))

    def read(counts: Row) -> Outcome:
        absent = [text for text, count in zip(metric.values, counts, strict=False) if not count]
        names = f": {listed(absent)}" if absent and not metric.field.is_sensitive else ""
        return Measurement(f"it lacks {counted(len(absent), 'listed value')}{names}", Fraction(len(absent)))

    conditions = [offending(rows, metric.field, partial(equals, text))[0] for text in metric.values]
    counts = [*map(rows.count, conditions), rows.count()]
    return ScanAggregates(counts, read, state=state_of_counts(counts))


def age(rows: Rows, metric: metrics.Freshness, arrivals_until: datetime | None) -> MetricQuery:
    if (field := metric.field) is None:
        return _age_of_arrival(rows, metric, arrivals_until)
    value = expecting(rows.value(field), "moment")
    moment = named(as_timestamp(value, rows.dialect))

    def aggregates_at(as_of: datetime) -> list[Sql]:
        """The newest date and instant up to then; how many values are later, and the first of those."""
        now, earliest, latest = (timestamp_literal(each, rows.dialect) for each in (as_of, _EARLIEST, _LATEST))
        is_future = sql("({} > {})", moment, now)
        is_usable = all_of(negated(is_future), sql("({} >= {})", moment, earliest))
        kinds = [all_of(is_usable, each) for each in (value.is_date_only, negated(value.is_date_only))]
        newest = [NO_TEXT if kind == FALSE else _as_text(sql("max({})", when(kind, moment))) for kind in kinds]
        first_later = _as_text(sql("min({})", when(is_future, sql("least({}, {})", moment, latest))))
        return [*newest, rows.count(is_future), first_later if rows.table.version else NO_TEXT]

    def still_holds(row: Row) -> bool:
        day, instant, later = (read_moment(text or "") for text in (row[0], row[1], row[3]))
        return all(each <= rows.as_of for each in (day, instant) if each) and (later is None or later > rows.as_of)

    def read(row: Row) -> Outcome:
        day, instant = (read_moment(text or "") for text in row[:2])
        # Each with the moment until which it counts as new: a date lasts until the next midnight.
        found = [(min(day, _LATEST - _DAY) + _DAY, day)] if day else []
        found += [(instant, instant)] if instant else []
        ignored = f"; ignored {counted(row[2], 'value')} after the as-of time" if row[2] else ""
        if not found:
            return Measurement(f"{field.path} has no value up to {iso(rows.as_of)}{ignored}", None)
        until, latest = max(found)
        amount, words = _elapsed(metric, latest, until, rows.as_of, ZoneInfo(value.timezone))
        if field.is_sensitive:
            return Measurement(f"the age of the newest {field.path} is {MASK}{ignored}", amount, shows_value=False)
        shown = latest.date().isoformat() if latest is day and latest.time() == time() else iso(latest)
        return Measurement(f"the newest {field.path}, {shown}, is {words}{ignored}", amount)

    aggregates = aggregates_at(rows.as_of)
    state = state_of(aggregates, [last_text, last_text, sum, first_text])
    timed = TimeDependence(aggregates_at(_EARLIEST), still_holds)
    return ScanAggregates(aggregates, read, state=state, time_dependence=timed, is_sensitive=field.is_sensitive)


def _age_of_arrival(rows: Rows, metric: metrics.Freshness, until: datetime | None) -> Outcome:
    if rows.table.arrivals is None:
        raise CannotVerify(
            f"{rows.table.label} has no files or commits to date; name a date or timestamp as the element"
        )
    past = [arrival for arrival in rows.table.arrivals if until is None or arrival <= until]
    later = len(rows.table.arrivals) - len(past)
    ignored = f"; ignored {counted(later, 'arrival')} after the as-of time" if later else ""
    if not past:
        return Measurement(f"nothing had arrived by {iso(rows.as_of)}{ignored}", None)
    amount, words = _elapsed(metric, max(past), max(past), rows.as_of, ZoneInfo("UTC"))
    return Measurement(f"the newest arrival, at {iso(max(past))}, is {words}{ignored}", amount)


def _elapsed(
    metric: metrics.Freshness, value: datetime, until: datetime, as_of: datetime, zone: ZoneInfo
) -> tuple[Fraction, str]:
    if metric.in_months:
        then, now = (min(each, _LATEST - _DAY).astimezone(zone) for each in (value, as_of))
        months = max(0, 12 * (now.year - then.year) + now.month - then.month)
        return Fraction(months), f"{counted(months, 'calendar month')} behind"
    hours = max(Fraction(0), (seconds_of(as_of) - seconds_of(until)) / 3600)
    return hours, f"{counted(hours, 'hour')} old"
