"""Trace broken checks within their newest broken periods: to their commonest values, their files and a segment.

One query serves every broken check of a table. It is the union of two parts, since values are wanted from a few
periods and few columns, and segments from one period and many columns.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction

from lakepact.errors import CannotVerify
from lakepact.model.fields import Field
from lakepact.model.types import INTEGER_RANGES
from lakepact.results.measurement import MAX_SAMPLES, Sample
from lakepact.sql.breakdown.offenders import RowTest
from lakepact.sql.builder import Sql, aliased, all_of, any_of, as_text, is_set, joined, named, sql, string, when
from lakepact.sql.group_keys import as_key_value
from lakepact.sql.metric_query import Row
from lakepact.sql.rows import Rows
from lakepact.sql.samples import masked
from lakepact.sql.values.reading import NO_TEXT

MAX_SEGMENT_VALUES = 100  # a column with more in the period is no candidate
MAX_CANDIDATES = 50  # SQL's grouping() has a bit for each
MAX_FILES = 3
_PROBED_ROWS = 10_000
_LEAST_SHARE, _LEAST_RATIO = Fraction(4, 5), 3

VALUE, FILE, SEGMENT = "value", "file", "segment"


@dataclass(frozen=True)
class Candidate:
    """What a segment may be a value of."""

    field: Field | None  # None for the file
    value: Sql


@dataclass(frozen=True, eq=False)
class TracedCheck:
    test: RowTest
    offends: Sql  # on the table itself, with no join
    candidates: Sequence[Candidate]


def segment_candidates(rows: Rows, period_columns: Sequence[str]) -> list[Candidate]:
    """The file, and the declared columns that can have few values and may be shown."""
    found = [Candidate(None, file)] if (file := rows.table.file_of_row) else []
    for field in rows.object.walk():
        is_unique = field.node.get("unique").value is True or rows.object.key == [field]
        if is_unique or field.holds_sensitive or field.is_repeated or field.lineage[0].column.lower() in period_columns:
            continue
        with suppress(CannotVerify):  # the column's own clauses report that
            value = rows.value(field)
            if value.type.kind in ("varchar", "boolean", "date", *INTEGER_RANGES) or value.type.scale == 0:
                found.append(Candidate(field, value.typed))
    return found[:MAX_CANDIDATES]


def probe_query(rows: Rows, candidates: Sequence[Candidate]) -> Sql:
    """How many values each has in the first few rows. One that has too many there has too many in all."""
    columns, names = aliased([candidate.value for candidate in candidates], "_c")
    counts = joined(sql("count(DISTINCT {})", name) for name in names)
    return sql("SELECT {} FROM ({} LIMIT {})", counts, rows.select(columns), _PROBED_ROWS)


def values_query(rows: Rows, start: Sql, checks: Sequence[TracedCheck]) -> Sql:
    """For each check and period, the values and the files with the most offenders. Read it with `read_values`."""
    entries, entry_names = aliased([when(named(check.offends), check.test.sampler.entry()) for check in checks], "_e")
    values, value_names = aliased([check.test.sampler.value() for check in checks], "_v")
    places = sql("{} AS _period, {} AS _file", start, rows.table.file_of_row or NO_TEXT)
    offenders = sql(
        "SELECT * FROM ({}) WHERE {}", rows.select([places, *entries, *values]), any_of(*map(is_set, entry_names))
    )
    by_check = sql(
        "SELECT _at, _period, _file, {} AS _value, {} AS _entry FROM ({}) CROSS JOIN (VALUES {}) AS _checks(_at)",
        _chosen(value_names),
        _chosen(entry_names),
        offenders,
        joined(sql("({})", at) for at in range(len(checks))),
    )
    counts = sql(
        "SELECT grouping(_file) AS _is_value, _at, _period, _file, _value, count(*) AS _count, min(_entry) AS _first "
        "FROM ({}) WHERE _entry IS NOT NULL GROUP BY GROUPING SETS ((_at, _period, _value), (_at, _period, _file))",
        by_check,
    )
    return sql(
        "SELECT IF(_is_value = 1, {}, {}), CAST(_at AS BIGINT), CAST(_period AS VARCHAR), "
        "IF(_is_value = 1, _first, _file), CAST(_count AS VARCHAR) || ',' || CAST(_nth AS VARCHAR) "
        "FROM (SELECT *, row_number() OVER (PARTITION BY _is_value, _at, _period "
        "ORDER BY _count DESC, coalesce(_value, _file)) AS _nth FROM ({})) WHERE _nth <= {}",
        string(VALUE),
        string(FILE),
        counts,
        MAX_SAMPLES,
    )


def _chosen(names: Sequence[Sql]) -> Sql:
    return sql("CASE _at {} END", joined((sql("WHEN {} THEN {}", at, name) for at, name in enumerate(names)), " "))


def values_of(returned: Sequence[Row], at: int) -> list[Row]:
    """One check's part of one period's rows, commonest first: each a kind, an entry or a file, and a count."""
    own = [(row[0], row[3], *row[4].split(",")) for row in returned if row[0] != SEGMENT and row[1] == at and row[3]]
    own.sort(key=lambda found: (found[0], int(found[3])))
    return [[kind, text, int(count)] for kind, text, count, _ in own]


def read_values(test: RowTest, found: Sequence[Row]) -> tuple[list[Sample], Counter[str]]:
    """Of what `values_of` gave: the samples with their counts, and the offenders by file."""
    samples = [test.sampler.sample(entry) for kind, entry, _ in found if kind == VALUE]
    for sample, count in zip(samples, (count for kind, _, count in found if kind == VALUE), strict=True):
        sample["count"] = count
    return samples, Counter({file: count for kind, file, count in found if kind == FILE})


def segments_query(rows: Rows, start: Sql, checks: Sequence[TracedCheck], candidates: Sequence[Candidate]) -> Sql:
    """The values that hold most of some check's offenders in a period, each with five numbers for every check."""
    columns, keys = aliased([candidate.value for candidate in candidates], "_c")
    offends, offender_names = aliased([named(check.offends) for check in checks], "_o")
    counted, row_names = aliased([check.test.rows.is_counted for check in checks], "_n")
    texts = (
        when(is_set(key), masked(rows, candidate.field, as_text(key))) if candidate.field else key
        for candidate, key in zip(candidates, keys, strict=True)
    )
    counts = sql(
        "SELECT _period, grouping({}) AS _set, coalesce({}, NULL) AS _text, {} FROM ({}) GROUP BY GROUPING SETS ({})",
        joined(keys),
        joined(texts),
        joined(sql("coalesce(count_if({0}), 0) AS {0}", name) for name in (*offender_names, *row_names)),
        rows.select([sql("{} AS _period", start), *columns, *offends, *counted]),
        joined(sql("(_period, {})", key) for key in keys),
    )
    numbers, holds_most = [], []
    for offenders, total in zip(offender_names, row_names, strict=True):
        sums = [_over_the_column(part) for part in (offenders, total, sql("least({}, 1)", total))]
        numbers += [offenders, total, *sums]
        is_most = sql("{} * {} >= {} * {}", _LEAST_SHARE.denominator, offenders, _LEAST_SHARE.numerator, sums[0])
        holds_most.append(all_of(sql("{} > 0", offenders), is_most))
    return sql(
        "SELECT {}, CAST(_set AS BIGINT), CAST(_period AS VARCHAR), _text, _numbers "
        "FROM (SELECT _set, _period, _text, {} AS _numbers, {} AS _holds_most FROM ({})) WHERE _holds_most",
        string(SEGMENT),
        joined((sql("concat_ws(',', {})", joined(map(as_text, five))) for five in _in_fives(numbers)), " || ';' || "),
        any_of(*holds_most),
        counts,
    )


def _over_the_column(count: Sql) -> Sql:
    return sql("sum({}) OVER (PARTITION BY _period, _set)", count)


def _in_fives(numbers: Sequence[Sql]) -> Iterator[Sequence[Sql]]:
    return (numbers[at : at + 5] for at in range(0, len(numbers), 5))


def segment_of(returned: Sequence[Row], at: int, check: TracedCheck, candidates: Sequence[Candidate]) -> list[Row]:
    """From one period's rows: the check's segment as its column, value, offenders and rows, if it has one.

    Of several, the best is the one whose share of the offenders, times their share of its rows, is largest.
    """
    every_bit = (1 << len(candidates)) - 1
    by_set = {every_bit ^ (1 << bit): candidate for bit, candidate in enumerate(reversed(candidates))}
    found = []
    for _, grouping, _, text, numbers in (row for row in returned if row[0] == SEGMENT):
        candidate = by_set[grouping]
        offenders, rows, all_offenders, all_rows, values = map(int, numbers.split(";")[at].split(","))
        has_few_values = candidate.field is None or (values <= MAX_SEGMENT_VALUES and 2 * values <= all_rows)
        holds_most = offenders > 0 and offenders >= _LEAST_SHARE * all_offenders
        # Too few other rows prove nothing by having no offender.
        others_at_its_rate = Fraction(offenders * (all_rows - rows), rows or 1)
        stands_out = others_at_its_rate >= max(1, _LEAST_RATIO * (all_offenders - offenders))
        if candidate in check.candidates and has_few_values and holds_most and stands_out:
            rank = (-Fraction(offenders**2, rows), check.candidates.index(candidate))
            value = as_key_value(text, check.test.rows.value(candidate.field)) if candidate.field and text else text
            found.append((rank, [candidate.field and candidate.field.path, value, offenders, rows]))
    return [min(found)[1]] if found else []
