"""Probes of duplicates."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial

from lakepact.checks import metrics
from lakepact.model.types import FLOATS
from lakepact.results.measurement import MAX_SAMPLES, Measurement, Outcome, Sample
from lakepact.sql.builder import (
    FALSE,
    TRUE,
    Sql,
    aliased,
    all_of,
    any_of,
    is_set,
    joined,
    named,
    negated,
    sql,
    when,
)
from lakepact.sql.metric_query import MetricQuery, MetricState, Row, SampleQuery, ScanAggregates, StandaloneQuery
from lakepact.sql.metrics.duplicates_duckdb import surplus_by_hash, surplus_of_integers
from lakepact.sql.metrics.failing_rows import rows_having
from lakepact.sql.metrics.key_ranges import Ends, are_apart, ends_of
from lakepact.sql.rows import Rows, every_element
from lakepact.sql.samples import elements_query_to_copy, masked, query_to_copy, value_text
from lakepact.sql.values.numbers import identity_of
from lakepact.sql.values.reading import NO_TEXT, Value
from lakepact.words import counted, listed

_SIGNED = ("integer", "bigint")


def _one_value(parts: Sequence[Sql]) -> Sql:
    return parts[0] if len(parts) == 1 else sql("ROW({})", joined(parts))


def duplicates(rows: Rows, metric: metrics.Duplicates) -> MetricQuery:
    fields, names = metric.fields, listed(field.path for field in metric.fields)
    if fields[0].is_repeated:
        return _duplicate_elements(rows, metric)
    values = [rows.value(field, of_any_type=True) for field in fields]
    is_whole = all_of(*(is_set(value.typed) for value in values))
    if metric.skips != "any null":
        has_part = any_of(*(is_set(value.typed) for value in values)) if metric.skips == "all null" else TRUE
        is_whole = all_of(has_part, *(negated(value.is_misfit) for value in values))
    key = _one_value([identity_of(value, rows.dialect) for value in values])
    lacks_part = all_of(any_of(*(value.is_null for value in values)), *(negated(value.is_misfit) for value in values))
    lacks_part = lacks_part if metric.nulls_offend else FALSE

    shown, shown_names = aliased(
        [masked(rows, field, value.shown) for field, value in zip(fields, values, strict=True)], "s"
    )
    keyed = rows.select([sql("{} AS k0", key), sql("{} AS lacks", lacks_part), *shown], any_of(is_whole, lacks_part))
    groups = sql(
        "SELECT count(*) AS copies, {0} FROM ({1}) GROUP BY k0, lacks HAVING count(*) > 1 OR lacks",
        joined(sql("min({0}) AS {0}", shown_name) for shown_name in shown_names),
        keyed,
    )
    order = joined(sql("{} NULLS LAST", shown_name) for shown_name in shown_names)
    samples = SampleQuery(
        sql("{} ORDER BY copies DESC, {} LIMIT {}", groups, order, MAX_SAMPLES),
        lambda row: Sample(value=value_text(rows, fields, row[1:]), copies=row[0]),
    )

    def measured(repeats: int, nulls: int, total: int, whole: int) -> Outcome:
        what = f"a repeated {names}" if metric.counts_every_copy else f"the same {names} as an earlier one"
        findings = [rows_having(repeats, total, what)] if repeats or not nulls else []
        finding = "; ".join(findings + [rows_having(nulls, total, f"a null in {names}")] * bool(nulls))
        copies = named(sql("count_if({}) OVER (PARTITION BY {})", rows.in_slice, key))
        query = query_to_copy(rows, any_of(lacks_part, all_of(is_whole, sql("{} > 1", copies))))
        return Measurement(finding, Fraction(repeats + nulls), total, whole, offenders_query=query)

    if metric.counts_every_copy:
        counts = rows.select([rows.count(), rows.count(is_whole)])
        query = sql("SELECT (SELECT coalesce(sum(copies), 0) FROM ({})), 0, * FROM ({})", groups, counts)
        return StandaloneQuery(query, lambda found: measured(*map(int, found[0])), samples)
    if rows.table.is_large_and_columnar and all(map(_hashes_alike, values)):
        is_integer = len(values) == 1 and values[0].type.kind in _SIGNED
        return replace(
            _counted_apart(rows, key, is_whole, lacks_part, measured, is_integer=is_integer), samples=samples
        )
    distinct = sql("count(DISTINCT {})", when(is_whole, key) if len(values) > 1 else key)
    aggregates = [distinct, rows.count(lacks_part), rows.count(), rows.count(is_whole)]
    ranged = [value for field, value in zip(fields, values, strict=True) if not field.holds_sensitive]
    if metric.skips != "any null":  # a null lies in no range
        ranged = []
    state = _state(aggregates, [ends for value in ranged if (ends := ends_of(value, rows.dialect))])
    return ScanAggregates(aggregates, lambda row: measured(row[3] - row[0], *row[1:]), state, samples)


def _hashes_alike(value: Value) -> bool:
    """Whether equal values surely have equal hashes, which 0.0 and -0.0 need not."""
    return value.family in ("text", "number", "moment") and value.type.kind not in FLOATS


def _counted_apart(
    rows: Rows, key: Sql, is_whole: Sql, lacks_part: Sql, measured: Callable[..., Outcome], *, is_integer: bool
) -> ScanAggregates:
    by_hash = surplus_by_hash(rows, key, is_whole)

    def read(row: Row) -> Outcome | StandaloneQuery:
        *counts, least, greatest = row
        by_bits = surplus_of_integers(rows, key, counts[-1], least, greatest) if least is not None else None
        return StandaloneQuery(by_bits or by_hash, lambda found: measured(found[0][0], *counts))

    ends = [sql(each, key) if is_integer else NO_TEXT for each in ("min({})", "max({})")]
    return ScanAggregates([rows.count(lacks_part), rows.count(), rows.count(is_whole), *ends], read, follow_up=by_hash)


def _state(counts: list[Sql], columns: list[Ends]) -> MetricState | None:
    """The parts' distinct counts add up only if no key is in two of them."""

    def merge(parts: Sequence[Row]) -> Row | None:
        if not are_apart(columns, [part[len(counts) :] for part in parts if part[0]]):
            return None
        return [sum(part[at] for part in parts) for at in range(len(counts))]

    ends = [aggregate for column in columns for aggregate in column.aggregates]
    return MetricState([*counts, *ends], merge, always_merges=False) if columns else None


def _duplicate_elements(rows: Rows, metric: metrics.Duplicates) -> MetricQuery:
    field = metric.fields[0]
    identity = partial(identity_of, dialect=rows.dialect)
    elements = every_element(rows, field, identity, of_any_type=True)
    groups = sql("SELECT count(*) AS copies FROM ({}) GROUP BY k0", elements)
    repeats = sql("CASE WHEN copies > 1 THEN copies ELSE 0 END" if metric.counts_every_copy else "copies - 1")
    template = "SELECT coalesce(sum({}), 0), coalesce(sum(copies), 0), ({}) FROM ({})"

    def read(found: Sequence[Row]) -> Outcome:
        count, values, total = map(int, found[0])
        finding = f"{count:,} of the {counted(values, 'value')} of {field.path}, across all rows, are repeats"
        query = elements_query_to_copy(
            rows, field, identity, lambda key: named(sql("count(*) OVER (PARTITION BY {}) > 1", key))
        )
        return Measurement(finding, Fraction(count), total, values, offenders_query=query)

    texts = every_element(rows, field, lambda value: when(is_set(value.typed), value.shown), of_any_type=True)
    listing = "SELECT {}, count(*) FROM ({}) GROUP BY k0 HAVING count(*) > 1 ORDER BY 2 DESC, 1 LIMIT {}"
    samples = SampleQuery(
        sql(listing, masked(rows, field, sql("k0")), texts, MAX_SAMPLES),
        lambda row: Sample(value=value_text(rows, [field], row[:1]), copies=row[1]),
    )
    return StandaloneQuery(sql(template, repeats, rows.select([rows.count()]), groups), read, samples)
