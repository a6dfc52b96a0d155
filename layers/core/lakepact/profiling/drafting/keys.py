"""Find a key that no name gives away: search the first rows for one, then try it on all of them.

Where it repeats, the engine says in which other columns those rows differ. Any key must have one of these.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import combinations
from math import comb, prod

from lakepact.profiling.drafting import names
from lakepact.profiling.drafting.columns import DraftColumn
from lakepact.profiling.drafting.draft import ROWS_FOR_ANY_KEY, Draft
from lakepact.profiling.drafting.reader import MAX_FETCHED_ROWS, TableReader
from lakepact.sql.builder import joined, sql
from lakepact.sql.metric_query import Row

MAX_KEY_COLUMNS = 4
MAX_CANDIDATE_COLUMNS = 12
MAX_TRIES = 4  # each reads the candidate columns of the whole table
_EXPECTED_REPEATS = 10  # if chance would give this many and there are none, that is no accident
_ROWS_FOR_A_SERIES = 20

Key = tuple[DraftColumn, ...]


def find_key(draft: Draft, reader: TableReader) -> Key:
    """Empty if none is found."""
    columns = _candidate_columns(draft)
    if not columns or (draft.rows or 0) < 2:
        return ()
    sample = _Sample(columns, reader.first_rows(columns, "looking for a key"))
    search = _Search(sample, draft)
    for _, key in zip(range(MAX_TRIES), search.candidates(), strict=False):
        if len(sample.rows) < MAX_FETCHED_ROWS:
            return key
        if not (differences := _differences(key, columns, reader)):
            return key
        search.refute(key, differences)
    return ()


def _candidate_columns(draft: Draft) -> list[DraftColumn]:
    usable = [
        column for column in draft.columns if column.may_be_in_key and not column.refuted & {"required", "present"}
    ]
    if any(column.is_dated for column in usable):
        usable = [column for column in usable if column.is_dated or not names.is_part_of_a_date(column.name)]
    if draft.nearly_unique:  # any column would tell its few repeats apart, and hide them
        usable = [column for column in usable if names.is_identifier(column.name)]
    likeliest = sorted(usable, key=_doubt)[:MAX_CANDIDATE_COLUMNS]
    return [column for column in usable if column in likeliest]


def _doubt(column: DraftColumn) -> int:
    """A whole number that is not named as an identifier may be a measure."""
    if names.is_identifier(column.name) or column.is_dated:
        return 0
    return 1 if column.reading.logical_type == "string" else 2


class _Sample:
    def __init__(self, columns: Sequence[DraftColumn], rows: Sequence[Row]) -> None:
        self.columns, self.rows = columns, rows
        self.values = {column: [row[at] for row in rows] for at, column in enumerate(columns)}

    @cached_property
    def _chance_of_equal(self) -> dict[DraftColumn, float]:
        pairs = max(1, comb(len(self.rows), 2))
        return {
            column: sum(comb(count, 2) for count in Counter(values).values()) / pairs
            for column, values in self.values.items()
        }

    def is_unique(self, key: Key) -> bool:
        seen = set()
        for values in zip(*(self.values[column] for column in key), strict=True):
            if values in seen:
                return False
            seen.add(values)
        return True

    def expected_repeats(self, key: Key) -> float:
        """If its columns had nothing to do with each other."""
        return comb(len(self.rows), 2) * prod(self._chance_of_equal[column] for column in key)

    def is_series(self, column: DraftColumn) -> bool:
        """Days, whole hours, or numbers that are counted off. Other values may well differ by chance."""
        values, kind = self.values[column], column.reading.logical_type
        if kind == "timestamp":
            return all(value.rstrip("0.:").count(":") == 0 for value in values)
        if kind == "integer" and all(value.lstrip("-").isdecimal() for value in values):
            return max(map(int, values)) - min(map(int, values)) < 2 * len(values)
        return kind == "date"


class _Search:
    def __init__(self, sample: _Sample, draft: Draft) -> None:
        self._sample, self._first = sample, draft.columns[0]
        self._refuted: list[set[DraftColumn]] = []
        self._differences: list[set[DraftColumn]] = []

    def refute(self, key: Key, differences: Sequence[set[DraftColumn]]) -> None:
        self._refuted.append({*key})
        self._differences += differences

    def candidates(self) -> Iterator[Key]:
        """The smallest and likeliest first. Call `refute` on one before asking for the next."""
        accidents: list[set[DraftColumn]] = []
        for size in range(1, MAX_KEY_COLUMNS + 1):
            for key in sorted(combinations(self._sample.columns, size), key=lambda key: sum(map(_doubt, key))):
                if any(found <= {*key} for found in accidents) or any(map({*key}.isdisjoint, self._differences)):
                    continue
                if not self._sample.is_unique(key):
                    continue
                if self._is_plausible(key):
                    yield key
                else:
                    accidents.append({*key})

    def _is_plausible(self, key: Key) -> bool:
        sample, rows = self._sample, len(self._sample.rows)
        if any(refuted < {*key} for refuted in self._refuted):
            return True
        if len(key) > 1:
            is_named = self._first in key and all(_doubt(column) == 0 for column in key)
            return is_named or sample.expected_repeats(key) >= _EXPECTED_REPEATS
        (column,) = key
        if names.is_identifier(column.name) or column.reading.logical_type == "string":
            return rows >= ROWS_FOR_ANY_KEY
        return rows >= _ROWS_FOR_A_SERIES and sample.is_series(column)


def _differences(key: Key, columns: Sequence[DraftColumn], reader: TableReader) -> list[set[DraftColumn]]:
    """For the groups of rows that repeat the key: the columns in which they differ. No value leaves the engine."""
    others = [column for column in columns if column not in key]
    names_of = [sql("_c{}", at) for at in range(len(columns))]
    by_column = dict(zip(columns, names_of, strict=True))
    values = reader.rows.select(sql("{} AS {}", reader.identity(column), name) for column, name in by_column.items())
    differs = [sql("min({0}) <> max({0})", by_column[column]) for column in others]
    query = sql(
        "SELECT DISTINCT {} FROM ({}) GROUP BY {} HAVING count(*) > 1",
        joined([*differs, sql("TRUE")]),
        values,
        joined(by_column[column] for column in key),
    )
    found = reader.query(query, "testing a key")
    return [{column for column, does_differ in zip(others, row, strict=False) if does_differ} for row in found]
