"""Relationships: count the rows whose key is not in the parent. The parent is read whole, whatever its slice."""

from dataclasses import replace
from fractions import Fraction
from functools import partial

from lakepact.checks.metrics import Orphans
from lakepact.errors import CannotVerify
from lakepact.model.types import FLOATS, TIME, TIMESTAMP
from lakepact.results.measurement import Measurement, Outcome
from lakepact.sql.breakdown.offenders import OffendersQuery, RowTest
from lakepact.sql.builder import (
    TRUE,
    Sql,
    aliased,
    all_of,
    count_where,
    identifier,
    is_null,
    is_set,
    joined,
    select,
    sql,
    when,
)
from lakepact.sql.merging import first_samples, state_of
from lakepact.sql.metric_query import MetricQuery, Row, ScanAggregates, StandaloneQuery
from lakepact.sql.metrics.failing_rows import rows_having
from lakepact.sql.metrics.registry import QueryContext, builds
from lakepact.sql.rows import Rows, every_element, has_element_among
from lakepact.sql.samples import Sampler, elements_query_to_copy, query_to_copy, smallest
from lakepact.sql.values.numbers import common_decimal, number_key
from lakepact.sql.values.reading import NO_TEXT, Value
from lakepact.sql.values.timestamps import NO_DIGITS, instant_key
from lakepact.words import listed


@builds(Orphans)
def orphans(metric: Orphans, context: QueryContext) -> MetricQuery:
    rows, parent = context.rows, replace(context.rows_of(metric.parent), in_slice=TRUE)
    mine, theirs = [*map(rows.value, metric.fields)], [*map(parent.value, metric.parent_fields)]
    parent_keys = _parent_keys(parent, metric, mine)
    to_copy, lasting_keys = None, _lasting_keys(parent, metric, mine)

    def read(row: Row) -> Outcome:
        count, total, entries = row
        what = f"a {listed(field.path for field in metric.fields)} that is not in {parent.object.name}"
        finding = rows_having(count, total, what)
        return Measurement(
            finding, Fraction(count), total, total, samples=sampler.read(entries), offenders_query=to_copy
        )

    if (first := metric.fields[0]).is_repeated:
        sampler, key_of = Sampler(rows, [(first, sql("_text"))]), partial(_join_key, rows, other=theirs[0])
        unknown = sql("SELECT * FROM ({}) EXCEPT SELECT * FROM ({})", every_element(rows, first, key_of), parent_keys)
        offends = has_element_among(rows, first, key_of, unknown)
        if lasting_keys:
            to_copy = elements_query_to_copy(rows, first, key_of, lambda key: _is_not_in_parent([key], lasting_keys))
        offenders = partial(_in_elements, metric, theirs[0], parent_keys, sampler)
        template = "SELECT count(*), ({}), {} FROM ({})"
        query = sql(template, rows.select([rows.count()]), smallest(rows, sql("_entry")), offenders(rows))
        return StandaloneQuery(
            query,
            lambda found: read(found[0]),
            offends=offends,
            offenders=OffendersQuery(rows, offenders, sampler.sample),
        )
    sampler = Sampler(rows, [(field, value.shown) for field, value in zip(metric.fields, mine, strict=True)])
    keys = [_join_key(rows, value, other) for value, other in zip(mine, theirs, strict=True)]
    has_key = all_of(*(is_set(value.typed) for value in mine))
    if lasting_keys:
        to_copy = query_to_copy(rows, all_of(has_key, _is_not_in_parent(keys, lasting_keys)))
    is_orphan = all_of(rows.is_counted, has_key, is_null(identifier("_known0")))
    aggregates = [count_where(is_orphan), rows.count(), sampler.aggregate(is_orphan)]
    state = state_of(aggregates, [sum, sum, first_samples])
    offends = all_of(rows.is_counted, has_key, _is_not_in_parent(keys, parent_keys))
    test, with_parent = RowTest(rows, is_orphan, sampler), _joined_to_parent(rows, keys, parent_keys)
    return ScanAggregates(aggregates, read, state, offends=offends, offenders=test, joined=with_parent)


def _is_not_in_parent(keys: list[Sql], parent_keys: Sql) -> Sql:
    """The names are odd so that they hide none of the table's own."""
    _, names = aliased(keys, "_known")
    same = all_of(*(sql("{} = {}", name, key) for name, key in zip(names, keys, strict=True)))
    return sql("NOT EXISTS (SELECT 1 FROM ({}) AS _parent({}) WHERE {})", parent_keys, joined(names), same)


def _join_key(rows: Rows, value: Value, other: Value) -> Sql:
    """In the form that the other side's key is given too."""
    if value.family != other.family or value.type.is_container:
        fix = "give both properties the same logicalType"
        raise CannotVerify(f"keys of types {value.type} and {other.type} cannot be compared; {fix}")
    if value.family in ("moment", "time"):
        key = sql("CAST({} AS {})", value.typed, rows.dialect.type_name(TIME if value.type == TIME else TIMESTAMP))
        return key if value.finer == other.finer == NO_DIGITS else instant_key(key, value.finer)
    if {value.type.kind, other.type.kind} & set(FLOATS):
        return number_key(value, rows.dialect)
    if value.family == "number" and (value.type.scale or 0) != (other.type.scale or 0):
        # A key that is too large for the other side's decimals equals none of its keys.
        return sql("TRY_CAST({} AS {})", value.typed, rows.dialect.type_name(common_decimal(value, other)))
    return value.typed


def _parent_keys(parent: Rows, metric: Orphans, mine: list[Value]) -> Sql:
    if (first := metric.parent_fields[0]).is_repeated:
        keys = every_element(parent, first, lambda value: _join_key(parent, value, mine[0]))
    else:
        pairs = zip(metric.parent_fields, mine, strict=True)
        keys = parent.select(aliased([_join_key(parent, parent.value(field), other) for field, other in pairs], "k")[0])
    return sql("SELECT DISTINCT * FROM ({})", keys)


def _lasting_keys(parent: Rows, metric: Orphans, mine: list[Value]) -> Sql | None:
    """The parent's keys, for a query that a user copies and runs later."""
    if (relation := parent.table.lasting_relation) is None:
        return None
    return _parent_keys(replace(parent, table=replace(parent.table, relation=relation)), metric, mine)


def _joined_to_parent(rows: Rows, keys: list[Sql], parent_keys: Sql) -> Sql:
    """The table's rows, each with the parent's key that it matches, if any."""
    (key_columns, mine), (_, theirs) = aliased(keys, "_key"), aliased(keys, "_known")
    table, columns = rows.table, [identifier(name) for name, _ in rows.table.columns.parts]
    partition = table.file_index if table.version else None  # a folder is measured file by file
    about_row = [table.file, table.line, partition, None if table.is_whole_row == TRUE else table.is_whole_row]
    return sql(
        "(SELECT * FROM ({}) AS child LEFT JOIN ({}) AS parent({}) ON {})",
        select([*columns, *filter(None, about_row), *key_columns], table.relation),
        parent_keys,
        joined(theirs),
        all_of(*(sql("{} = {}", *pair) for pair in zip(mine, theirs, strict=True))),
    )


def _in_elements(
    metric: Orphans,
    theirs: Value,
    parent_keys: Sql,
    sampler: Sampler,
    rows: Rows,
    period: Sql = NO_TEXT,
    file: Sql = NO_TEXT,
) -> Sql:
    """One row for each offender, however many of its values are orphans."""
    field = metric.fields[0]
    keys = rows.collect(field, lambda value: _join_key(rows, value, theirs))
    texts = rows.collect(field, lambda value: when(is_set(value.typed), value.shown))
    about_columns, about = aliased(sampler.about_row, "r")
    arrays = sql("row_number() OVER () AS _row, {} AS _keys, {} AS _texts", keys, texts)
    elements = sql(
        "SELECT *, _keys[_at] AS _key, _texts[_at] AS _text FROM ({}) CROSS JOIN UNNEST({}) AS u(_at)",
        rows.select([arrays, *about_columns, sql("{} AS _period, {} AS _file", period, file)]),
        rows.dialect.positions(sql("_keys")),
    )
    return sql(
        "SELECT _period, _file, min({}) AS _entry FROM ({}) AS child LEFT JOIN ({}) AS parent ON _key = parent.k0 "
        "WHERE _text IS NOT NULL AND parent.k0 IS NULL GROUP BY _row, _period, _file",
        sampler.entry(about),
        elements,
        parent_keys,
    )
