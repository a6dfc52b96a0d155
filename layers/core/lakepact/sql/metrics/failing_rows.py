"""Metrics that test each row on its own, and count the rows that offend."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import Any

from lakepact.checks import metrics
from lakepact.checks.constraints import NotNull, UniqueItems
from lakepact.checks.predicates import fields_of
from lakepact.errors import CannotVerify
from lakepact.model.fields import Field
from lakepact.model.user_sql import UserSql
from lakepact.results.measurement import Measurement, Outcome
from lakepact.sql.breakdown.offenders import RowTest
from lakepact.sql.builder import FALSE, TRUE, Sql, all_of, is_null, is_set, named, negated, sql
from lakepact.sql.merging import first_samples, state_of
from lakepact.sql.metric_query import MetricQuery, MetricState, Row, ScanAggregates, StandaloneQuery
from lakepact.sql.metrics.constraints import violates
from lakepact.sql.metrics.predicates import condition_of
from lakepact.sql.metrics.registry import QueryContext, builds
from lakepact.sql.rows import Rows, offending
from lakepact.sql.samples import Sampler, Shown, query_to_copy
from lakepact.sql.values.numbers import identity_of
from lakepact.sql.values.reading import NO_TEXT, Value, interpret, is_parsed
from lakepact.words import counted


def rows_having(count: int, total: int, what: str) -> str:
    return f"{count:,} of {counted(total, 'row')} {'has' if 1 in (count, total) else 'have'} {what}"


def counting_offenders(rows: Rows, offends: Sql, shown: Shown, what: str, considered: Sql = TRUE) -> ScanAggregates:
    sampler = Sampler(rows, shown)

    def read(row: Row) -> Outcome:
        count, total, looked_at, entries = row
        return Measurement(
            rows_having(count, total, what),
            Fraction(count),
            total,
            looked_at,
            samples=sampler.read(entries),
            offenders_query=query_to_copy(rows, offends) if count else None,
        )

    counts = [rows.count(offends), rows.count(), rows.count(considered)]
    is_offender = all_of(rows.is_counted, offends)
    samples = sampler.aggregate(is_offender)
    # Where bytes are free, samples wait for a second scan, which only a broken check needs.
    now, later = (samples, None) if rows.dialect.prefers_one_scan else (NO_TEXT, samples)
    state = state_of([*counts, now], [sum, sum, sum, first_samples])
    test = RowTest(rows, is_offender, sampler, considered)
    return ScanAggregates(state.aggregates, read, state, offends=is_offender, offenders=test, late_samples=later)


@builds(metrics.Offenders)
def offenders(metric: metrics.Offenders, context: QueryContext) -> MetricQuery:
    rows, field, constraint = context.rows, metric.field, metric.constraint

    def test(value: Value) -> Sql:
        compared = _with_items_parsed(rows, field, value) if constraint == UniqueItems() else value
        return violates(compared, constraint, rows.dialect)

    offends, shown = offending(rows, field, test, of_any_type=metric.is_about_nulls)
    considered = TRUE
    if not metric.is_about_nulls and any(threshold.share_of == "considered" for threshold in context.check.thresholds):
        considered, _ = offending(rows, field, lambda value: is_set(value.typed))
    if constraint == NotNull():
        return counting_offenders(rows, offends, [], f"no {field.path}")
    what = "a missing value" if isinstance(constraint, NotNull) else f"a value that breaks “{field.path} {constraint}”"
    return counting_offenders(rows, offends, [(field, shown)], what, considered)


def _with_items_parsed(rows: Rows, field: Field, array: Value) -> Value:
    """So that 1 and 1.0 are the same item. One that does not parse is left out."""
    item = next((child for child in field.children if child.role == "item"), None)
    if item is None or array.type.kind != "array":
        return array
    items, stored = rows.elements(array, item)
    if not is_parsed(item, stored.parts[1][1] if stored.kind == "checked" else stored):
        return array

    def key(text: Sql) -> Sql:
        value = interpret(item, text, stored, rows.dialect)
        template = "CASE WHEN {} THEN 'null' ELSE CAST({} AS VARCHAR) END"
        return sql(template, value.is_null, identity_of(value, rows.dialect))

    return replace(array, typed=named(rows.dialect.without_nulls(rows.dialect.each(items, key))))


@builds(metrics.FailingRows)
def failing_rows(metric: metrics.FailingRows, context: QueryContext) -> MetricQuery:
    rows = context.rows
    if isinstance(metric.condition, UserSql):
        from lakepact.sql.user.rules import sql_condition  # sqlglot is slow to import

        holds, fields = sql_condition(rows, metric.condition)
    else:
        holds, fields = condition_of(rows, metric.condition), list(dict.fromkeys(fields_of(metric.condition)))
    shown, parses = [], []
    for field in fields:
        with suppress(CannotVerify):  # SQL may have a use for text in a date format that we cannot parse
            value = rows.value(field, of_any_type=True)
            shown.append((field, value.shown))
            parses.append(negated(value.is_misfit))
    considered = all_of(*parses, negated(condition_of(rows, metric.skipped)) if metric.skipped else TRUE)
    holds = rows.filtered(holds)  # a `where` may be there to keep it from rows in which it would fail
    offends = named(all_of(considered, negated(sql("coalesce({}, {})", holds, TRUE if metric.nulls_pass else FALSE))))
    counts = counting_offenders(rows, offends, shown, f"values that break “{metric.text}”", considered)
    if metric.nulls_pass or not isinstance(metric.condition, UserSql):
        return counts
    return _counting_nulls(counts, rows.count(all_of(considered, is_null(holds))))


def _counting_nulls(counts: ScanAggregates, nulls: Sql) -> ScanAggregates:
    """Also says how many of the offenders only make the predicate null. The samples stay the last aggregate."""

    def with_nulls(values: Row, count: object) -> list[Any]:
        return [*values[:-1], count, values[-1]]

    def without_nulls(row: Row) -> Row:
        return [*row[:-2], row[-1]]

    def read(row: Row) -> Outcome | StandaloneQuery:
        found = counts.read(without_nulls(row))
        if not (row[-2] and isinstance(found, Measurement)):
            return found
        note = f"in {row[-2]:,} of them the predicate is null, which `nulls: pass` would allow"
        return replace(found, note=note)

    def merge(groups: Sequence[Row]) -> Row | None:
        merged = counts.state and counts.state.merge([*map(without_nulls, groups)])
        return with_nulls(merged, sum(group[-2] for group in groups)) if isinstance(merged, Sequence) else None

    aggregates = with_nulls(counts.aggregates, nulls)
    return replace(counts, aggregates=aggregates, read=read, state=MetricState(aggregates, merge))
