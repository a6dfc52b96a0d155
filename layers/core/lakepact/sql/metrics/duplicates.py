"""Count distinct values, and the rows that repeat a key."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial

from lakepact.checks import metrics
from lakepact.model.types import FLOATS
from lakepact.results.measurement import MAX_SAMPLES, Measurement, Outcome, Sample
from lakepact.sql.breakdown.offenders import OffendersQuery
from lakepact.sql.builder import (
    FALSE,
    TRUE,
    Sql,
    aliased,
    all_of,
    any_of,
    count_where,
    is_set,
    joined,
    named,
    negated,
    sql,
    string,
    when,
)
from lakepact.sql.metric_query import (
    MetricQuery,
    MetricState,
    Row,
    SampleQuery,
    ScanAggregates,
    StandaloneQuery,
    WholeScan,
)
from lakepact.sql.metrics.failing_rows import rows_having
from lakepact.sql.metrics.key_ranges import Ends, are_apart, ends_of
from lakepact.sql.metrics.registry import QueryContext, builds
from lakepact.sql.rows import Rows, every_element, has_element_among
from lakepact.sql.samples import decoded, elements_query_to_copy, encoded, masked, query_to_copy, value_text
from lakepact.sql.values.numbers import identity_of
from lakepact.sql.values.reading import NO_TEXT, Value
from lakepact.words import counted, listed

_MOST_COPIES = 10**15 - 1  # a count taken from this has a fixed width, and sorts the largest first
_SIGNED = ("integer", "bigint")
_BITS_PER_ROW, _MOST_BITS = 64, 2**29  # each of DuckDB's threads holds a copy of the bits, which cannot spill


def _one_value(parts: Sequence[Sql]) -> Sql:
    return parts[0] if len(parts) == 1 else sql("ROW({})", joined(parts))


@builds(metrics.DistinctCount)
def distinct_count(metric: metrics.DistinctCount, context: QueryContext) -> MetricQuery:
    rows, field = context.rows, metric.field
    value = rows.value(field)
    counts = [sql("count(DISTINCT {})", rows.filtered(identity_of(value, rows.dialect)))]
    ends = None if field.holds_sensitive else ends_of(value, rows.dialect)  # the state would store two of its values

    def read(row: Row) -> Outcome:
        return Measurement(f"{field.path} has {counted(row[0], 'distinct value')}", Fraction(row[0]))

    return ScanAggregates(counts, read, _state(counts, [ends]) if ends else None)


def _key_of(rows: Rows, metric: metrics.Duplicates, values: Sequence[Value]) -> tuple[Sql, Sql]:
    """With whether a row has one."""
    has_key = all_of(*(is_set(value.typed) for value in values))
    if metric.skips != "any null":
        has_part = any_of(*(is_set(value.typed) for value in values)) if metric.skips == "all null" else TRUE
        has_key = all_of(has_part, *(negated(value.is_misfit) for value in values))
    return _one_value([identity_of(value, rows.dialect) for value in values]), has_key


def is_first_copy(rows: Rows, metric: metrics.Duplicates, group_keys: Sequence[Sql], order: Sequence[Sql]) -> Sql:
    """True in the one row of each key that the metric does not count."""
    if metric.counts_every_copy or metric.fields[0].is_repeated:
        return FALSE
    key, has_key = _key_of(rows, metric, [rows.value(field, of_any_type=True) for field in metric.fields])
    is_keyed = all_of(rows.in_slice, rows.is_counted, has_key)
    ordered = sql(" ORDER BY {}", joined(sql("{} NULLS LAST", part) for part in order)) if order else sql("")
    nth = named(sql("row_number() OVER (PARTITION BY {}{})", joined([key, *group_keys, is_keyed]), ordered))
    return all_of(is_keyed, sql("{} = 1", nth))


@builds(metrics.Duplicates)
def duplicates(metric: metrics.Duplicates, context: QueryContext) -> MetricQuery:
    rows, fields, names = context.rows, metric.fields, listed(field.path for field in metric.fields)
    if fields[0].is_repeated:
        return _duplicate_elements(rows, metric)
    values = [rows.value(field, of_any_type=True) for field in fields]
    key, has_key = _key_of(rows, metric, values)
    lacks_part = all_of(any_of(*(value.is_null for value in values)), *(negated(value.is_misfit) for value in values))
    lacks_part = lacks_part if metric.nulls_offend else FALSE

    shown, shown_names = aliased(
        [masked(rows, field, value.shown) for field, value in zip(fields, values, strict=True)], "s"
    )
    key_columns, key_names = aliased([key, *context.group_keys], "k")
    about_key, is_keyed = [*key_columns, sql("{} AS lacks", lacks_part), *shown], any_of(has_key, lacks_part)
    keyed, offenders = rows.select(about_key, is_keyed), _later_copies(rows, metric, about_key, shown_names, is_keyed)
    groups = sql(
        "SELECT count(*) AS copies, {0} FROM ({1}) GROUP BY {2}, lacks HAVING count(*) > 1 OR lacks",
        joined(sql("min({0}) AS {0}", shown_name) for shown_name in shown_names),
        keyed,
        joined(key_names),
    )
    order = joined(sql("{} NULLS LAST", shown_name) for shown_name in shown_names)
    samples = SampleQuery(
        sql("{} ORDER BY copies DESC, {} LIMIT {}", groups, order, MAX_SAMPLES),
        lambda row: Sample(value=value_text(rows, fields, row[1:]), copies=row[0]),
    )

    same_key = joined([key, *context.group_keys])
    copies = named(sql("count_if({}) OVER (PARTITION BY {})", all_of(rows.in_slice, rows.row_filter), same_key))
    is_copy_or_null = any_of(lacks_part, all_of(has_key, sql("{} > 1", copies)))
    offends = all_of(rows.is_counted, is_copy_or_null)  # in every copy, the first too

    def measured(repeats: int, nulls: int, total: int, keyed_rows: int) -> Outcome:
        what = f"a repeated {names}" if metric.counts_every_copy else f"the same {names} as an earlier one"
        findings = [rows_having(repeats, total, what)] if repeats or not nulls else []
        finding = "; ".join(findings + [rows_having(nulls, total, f"a null in {names}")] * bool(nulls))
        query = query_to_copy(rows, is_copy_or_null)
        return Measurement(finding, Fraction(repeats + nulls), total, keyed_rows, offenders_query=query)

    def read(row: Row) -> Outcome:
        distinct_keys, nulls, total, keyed_rows = row
        return measured(keyed_rows - distinct_keys, nulls, total, keyed_rows)

    if metric.counts_every_copy and context.group_keys:
        # In a scan of its own, since its window would keep the shared one from skipping partitions.
        counts, relation = [rows.count(is_copy_or_null), rows.count(), rows.count(has_key)], rows.table.relation
        return ScanAggregates(
            counts, lambda row: measured(row[0], 0, *row[1:]), None, samples, offends, joined=relation
        )
    if metric.counts_every_copy:
        totals = rows.select([rows.count(), rows.count(has_key)])
        query = sql("SELECT (SELECT coalesce(sum(copies), 0) FROM ({})), 0, * FROM ({})", groups, totals)
        return StandaloneQuery(query, lambda found: measured(*map(int, found[0])), samples, offends, offenders)
    counted_key = rows.filtered(when(has_key, key) if len(values) > 1 else key)
    distinct = sql("count(DISTINCT {})", counted_key)
    aggregates = [distinct, rows.count(lacks_part), rows.count(), rows.count(has_key)]
    ranged = [value for field, value in zip(fields, values, strict=True) if not field.holds_sensitive]
    if metric.skips != "any null":  # a null lies in no range
        ranged = []
    ranges = [ends for value in ranged if (ends := ends_of(value, rows.dialect))]
    state = _state(aggregates, ranges)
    if rows.dialect.prefers_one_scan:
        state = _with_first_copies(state, counted_key, ranges)
    if rows.table.is_large_and_columnar and not context.group_keys and all(map(_hashes_alike, values)):
        is_integer = len(values) == 1 and values[0].type.kind in _SIGNED
        in_two_passes = _without_distinct_count(rows, aggregates[1:], read, key, has_key, is_integer=is_integer)
        by_file = _with_counts_alone(state, is_integer=is_integer) if ranges else None
        return replace(in_two_passes, state=by_file, samples=samples, offends=offends, offenders=offenders)
    return ScanAggregates(aggregates, read, state if ranges else None, samples, offends, offenders)


def _later_copies(
    rows: Rows, metric: metrics.Duplicates, about_key: list[Sql], shown_names: list[Sql], is_keyed: Sql
) -> OffendersQuery:
    """A key's first copy is the one in the earliest period, and in the first file of that."""

    def select(some: Rows, period: Sql, file: Sql) -> Sql:
        numbered = sql(
            "SELECT _period, _file, lacks, count(*) OVER (PARTITION BY k0, lacks) AS copies, {}, "
            "row_number() OVER (PARTITION BY k0, lacks ORDER BY _period NULLS LAST, _file) AS nth FROM ({})",
            joined(sql("min({0}) OVER (PARTITION BY k0, lacks) AS {0}", name) for name in shown_names),
            some.select([*about_key, sql("{} AS _period, {} AS _file", period, file)], is_keyed),
        )
        entry = encoded(rows, [sql("CAST({} - copies AS VARCHAR)", _MOST_COPIES), *shown_names])
        template = "SELECT _period, _file, {} AS _entry FROM ({}) WHERE lacks OR {} > 1"
        return sql(
            template, when(sql("nth = copies"), entry), numbered, sql("copies" if metric.counts_every_copy else "nth")
        )

    def sample(entry: str) -> Sample:
        fewer, *texts = decoded(entry)
        return Sample(value=value_text(rows, metric.fields, texts), copies=_MOST_COPIES - int(fewer or 0))

    def has_offenders(state: Row) -> bool:
        distinct_keys, nulls, _, keyed_rows, *_ = state
        return bool(nulls or keyed_rows > distinct_keys)

    return OffendersQuery(rows, select, sample, has_offenders)


def _state(counts: list[Sql], ranges: list[Ends]) -> MetricState:
    """The groups' distinct counts add up only if no key is in two groups."""

    def merge(groups: Sequence[Row]) -> Row | None:
        if not are_apart(ranges, [group[len(counts) :] for group in groups if group[0]]):
            return None
        return [sum(group[at] for group in groups) for at in range(len(counts))]

    ends = [aggregate for column in ranges for aggregate in column.aggregates]
    return MetricState([*counts, *ends], merge, always_merges=False)


def _with_first_copies(state: MetricState, key: Sql, ranges: list[Ends]) -> MetricState:
    """Counting distinct keys by partition and in the table would hold each key in memory twice.

    So a scan of the whole table counts each key once, in whichever partition it meets the key first. That is the
    partition's distinct count too, unless some of its rows may repeat a key of another partition.
    """
    nth = named(sql("row_number() OVER (PARTITION BY {})", key))  # with no ORDER BY, Trino streams the rows
    first_copies = count_where(all_of(is_set(key), sql("{} = 1", nth)))

    def read(partitions: Sequence[Row]) -> tuple[Row, Sequence[Row]]:
        total = [sum(row[at] for row in partitions) for at in range(4)]  # distinct keys, nulls, rows, keyed rows
        if are_apart(ranges, [row[4:] for row in partitions if row[3]]):
            return total, partitions
        return total, [row if row[0] == row[3] else [None, *row[1:]] for row in partitions]

    return _with_whole_scan(state, WholeScan([first_copies, *state.aggregates[1:]], read))


def _with_counts_alone(state: MetricState, *, is_integer: bool) -> MetricState:
    """For a table whose repeats a second pass finds. If it finds none, a partition's keys are all distinct."""

    def read(partitions: Sequence[Row]) -> tuple[Row, Sequence[Row]]:
        ends = [int(end) for row in partitions for end in row[4:] if end is not None] if is_integer else []
        counts = (sum(row[at] for row in partitions) for at in (1, 2, 3))
        return [None, *counts, min(ends, default=None), max(ends, default=None)], partitions

    return _with_whole_scan(state, WholeScan([NO_TEXT, *state.aggregates[1:]], read, lambda row: [row[3], *row[1:]]))


def _with_whole_scan(state: MetricState, whole_scan: WholeScan) -> MetricState:
    def is_complete(row: Row) -> bool:
        return row[0] is not None

    def merge(groups: Sequence[Row]) -> Row | Sql | None:
        return state.merge(groups) if all(map(is_complete, groups)) else None

    return replace(state, merge=merge, whole_scan=whole_scan, is_complete=is_complete)


def _hashes_alike(value: Value) -> bool:
    """Whether equal values surely have equal hashes, which 0.0 and -0.0 need not."""
    return value.family in ("text", "number", "moment") and value.type.kind not in FLOATS


def _without_distinct_count(
    rows: Rows, counts: list[Sql], measure: Callable[[Row], Outcome], key: Sql, has_key: Sql, *, is_integer: bool
) -> ScanAggregates:
    """On DuckDB, a second read of a large columnar key costs less than a distinct count, and is as exact."""
    by_hash = _repeats_by_hash(rows, key, has_key)

    def read(row: Row) -> Outcome | StandaloneQuery:
        distinct_keys, nulls, total, keyed_rows, *ends = row
        if distinct_keys is not None:  # the row was merged from the state of groups
            return measure(row)
        by_bits = _repeats_by_bits(rows, key, keyed_rows, *ends) if ends[0] is not None else None
        return StandaloneQuery(
            by_bits or by_hash, lambda found: measure([keyed_rows - found[0][0], nulls, total, keyed_rows])
        )

    ends = [sql(function, key) if is_integer else NO_TEXT for function in ("min({})", "max({})")]
    return ScanAggregates([NO_TEXT, *counts, *ends], read, follow_up=by_hash)


def _repeats_by_bits(rows: Rows, key: Sql, count: int, least: int, greatest: int) -> Sql | None:
    """With one bit for each integer in the key's range. None if the keys are too sparse for that."""
    if greatest - least >= min(_BITS_PER_ROW * count, _MOST_BITS):
        return None
    template = "bitstring_agg(CAST(CAST({} AS BIGINT) - CAST({} AS BIGINT) AS INTEGER), 0, {})"
    bits = sql(template, key, string(str(least)), greatest - least)
    return rows.select([sql("count({}) - bit_count({})", key, bits)])


def _repeats_by_hash(rows: Rows, key: Sql, has_key: Sql) -> Sql:
    """Equal keys have equal hashes, so only the keys whose hash comes twice in sorted order need comparing."""
    keys = rows.select([sql("{} AS k", key)], has_key)
    pairs = sql("SELECT h, lag(h) OVER (ORDER BY h) AS previous FROM (SELECT hash(k) AS h FROM ({}))", keys)
    template = "SELECT count(*) - count(DISTINCT k) FROM ({}) WHERE hash(k) IN (SELECT h FROM ({}) WHERE h = previous)"
    return sql(template, keys, pairs)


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
    repeated = sql("SELECT k0 FROM ({}) GROUP BY k0 HAVING count(*) > 1", elements)
    offends = has_element_among(rows, field, identity, repeated)
    return StandaloneQuery(sql(template, repeats, rows.select([rows.count()]), groups), read, samples, offends)
