"""Freshness: the age of a column's newest value, or of a table's newest file or commit."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, time, timedelta
from fractions import Fraction
from zoneinfo import ZoneInfo

from lakepact.checks.metrics import Freshness
from lakepact.errors import CannotVerify
from lakepact.model.fields import Field
from lakepact.model.timestamps import iso, read_moment, seconds_of
from lakepact.results.measurement import MASK, Measurement, Outcome
from lakepact.results.verdicts import broken_thresholds
from lakepact.sql.builder import FALSE, Sql, all_of, as_text, named, negated, sql, when
from lakepact.sql.merging import first_text, last_text, state_of
from lakepact.sql.metric_query import MetricQuery, Row, ScanAggregates, TimeDependence
from lakepact.sql.metrics.constraints import EARLIEST, LATEST, as_timestamp, expecting, timestamp_literal
from lakepact.sql.metrics.registry import QueryContext, builds
from lakepact.sql.rows import Rows
from lakepact.sql.values.reading import NO_TEXT
from lakepact.words import counted

_DAY = timedelta(days=1)
_NAME_A_COLUMN = "name a date or timestamp as the element"


@builds(Freshness)
def freshness(metric: Freshness, context: QueryContext) -> MetricQuery:
    return _age_of_column(context.rows, metric, metric.field) if metric.field else _age_of_table(metric, context)


def _age_of_column(rows: Rows, metric: Freshness, field: Field) -> ScanAggregates:
    value = expecting(rows.value(field), "moment")
    moment = named(rows.filtered(as_timestamp(value, rows.dialect)))

    def aggregates_at(as_of: datetime) -> list[Sql]:
        """The newest date and instant up to then; how many values are later, and the first of those."""
        now, earliest, latest = (timestamp_literal(instant, rows.dialect) for instant in (as_of, EARLIEST, LATEST))
        is_future = sql("({} > {})", moment, now)
        is_usable = all_of(negated(is_future), sql("({} >= {})", moment, earliest))
        kinds = [all_of(is_usable, is_of_kind) for is_of_kind in (value.is_date_only, negated(value.is_date_only))]
        newest = [NO_TEXT if kind == FALSE else as_text(sql("max({})", when(kind, moment))) for kind in kinds]
        first_later = as_text(sql("min({})", when(is_future, sql("least({}, {})", moment, latest))))
        return [*newest, rows.count(is_future), first_later if rows.table.version else NO_TEXT]

    def is_still_valid(row: Row) -> bool:
        day, instant, later = (read_moment(text or "") for text in (row[0], row[1], row[3]))
        return all(newest <= rows.as_of for newest in (day, instant) if newest) and (
            later is None or later > rows.as_of
        )

    def read(row: Row) -> Outcome:
        if metric.future_is_fresh and row[2]:
            finding = f"{field.path} has {counted(row[2], 'value')} after the as-of time, so it counts as fresh"
            return Measurement(finding, Fraction(0), shows_value=not field.is_sensitive)
        day, instant = (read_moment(text or "") for text in row[:2])
        # Each with the moment until which it counts as new: a date lasts until the next midnight.
        found = [(min(day, LATEST - _DAY) + _DAY, day)] if day else []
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
    time_dependence = TimeDependence(aggregates_at(EARLIEST), is_still_valid)
    return ScanAggregates(aggregates, read, state, time_dependence=time_dependence, is_sensitive=field.is_sensitive)


def _age_of_table(metric: Freshness, context: QueryContext) -> Measurement:
    """Raises CannotVerify if the verdict depends on a commit that may or may not have brought rows."""
    table, until = context.rows.table, context.arrivals_until
    if table.arrivals is None:
        raise CannotVerify(f"{table.label} has no files or commits to date; {_NAME_A_COLUMN}")
    at_worst = _age_of_arrivals(metric, table.arrivals, context)
    if table.commits is None or (unclear := table.commits.latest_doubt(until)) is None:
        return at_worst
    at_best = _age_of_arrivals(metric, [unclear.at], context)
    if unclear.id is None:
        why = f"its commits before {iso(unclear.at)} have expired"
    else:
        why = f"its commit at {iso(unclear.at)} may have loaded rows, or only deleted or updated some"
    if broken_thresholds(context.check, at_worst) != broken_thresholds(context.check, at_best):
        raise CannotVerify(f"{table.label} does not show when rows last arrived: {why}; {_NAME_A_COLUMN}")
    if at_worst.value is None:
        return replace(at_best, finding=f"no rows have arrived since {iso(unclear.at)}, and {why}")
    return replace(at_worst, finding=f"{at_worst.finding}; {why}, which cannot change the verdict")


def _age_of_arrivals(metric: Freshness, arrivals: Sequence[datetime], context: QueryContext) -> Measurement:
    until, as_of = context.arrivals_until, context.rows.as_of
    past = [arrival for arrival in arrivals if until is None or arrival <= until]
    later = len(arrivals) - len(past)
    ignored = f"; ignored {counted(later, 'arrival')} after the as-of time" if later else ""
    if not past:
        return Measurement(f"nothing had arrived by {iso(as_of)}{ignored}", None)
    amount, words = _elapsed(metric, max(past), max(past), as_of, ZoneInfo("UTC"))
    return Measurement(f"the newest arrival, at {iso(max(past))}, is {words}{ignored}", amount)


def _elapsed(
    metric: Freshness, value: datetime, until: datetime, as_of: datetime, zone: ZoneInfo
) -> tuple[Fraction, str]:
    if metric.in_months:
        then, now = (min(moment, LATEST - _DAY).astimezone(zone) for moment in (value, as_of))
        months = max(0, 12 * (now.year - then.year) + now.month - then.month)
        return Fraction(months), f"{counted(months, 'calendar month')} behind"
    hours = max(Fraction(0), (seconds_of(as_of) - seconds_of(until)) / 3600)
    return hours, f"{counted(hours, 'hour')} old"
