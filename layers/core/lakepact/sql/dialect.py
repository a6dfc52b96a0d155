"""The operations that Trino and DuckDB spell differently, or spell alike and mean differently.

Each engine writes them by hand in its own folder: transpiling one dialect into the other changes too many answers.
"""

from collections.abc import Callable, Sequence
from typing import LiteralString, Protocol

from lakepact.model.patterns import Pattern
from lakepact.model.types import ColumnType
from lakepact.sql.builder import Sql, identifier, joined, sql
from lakepact.sql.table import TEXT

Body = Callable[[Sql], Sql]

CHECKSUM_RANGE = 2**48


class Dialect(Protocol):
    name: str  # as sqlglot calls it
    prefers_one_scan: bool  # else a second query over a column costs little, so the first can be a simpler one
    whole_number: ColumnType  # the widest, for integers parsed from text

    def type_name(self, of: ColumnType) -> Sql: ...

    def matches(self, text: Sql, pattern: Pattern) -> Sql: ...

    def trimmed(self, text: Sql, spaces: Sql) -> Sql:
        """None of the spaces is a visible ASCII character."""

    def iso_timestamp(self, text: Sql) -> Sql:
        """Of text with seconds, at most microseconds, and no offset but Z. Null if there is no such day."""

    def is_json(self, text: Sql) -> Sql: ...

    def is_nan(self, number: Sql) -> Sql: ...

    def shortest_text(self, number: Sql, of: ColumnType) -> Sql:
        """The fewest digits that read back as the same real or double."""

    def scientific_text(self, number: Sql, of: ColumnType) -> Sql:
        """Slower, but spelled alike by both engines, so that they sort it alike."""

    def hex_of(self, text: Sql) -> Sql:
        """Of its UTF-8 bytes."""

    def sha256(self, text: Sql) -> Sql:
        """Of its UTF-8 bytes, in lower-case hex."""

    def failure(self, message: Sql) -> Sql:
        """An expression that stops the query."""

    def without_nanoseconds(self, value: Sql, of: ColumnType) -> Sql:
        """A time or a timestamp, cut off and not rounded, which could carry it into the next day."""

    def utc_of_instant(self, value: Sql) -> Sql:
        """A timestamp with a zone, as one without, in UTC."""

    def utc_of_local(self, value: Sql, zone: Sql) -> Sql:
        """In an hour that happens twice, the first; in one that is skipped, as if it were not."""

    def local_of_utc(self, value: Sql, zone: Sql) -> Sql:
        """What clocks in the zone show at a timestamp in UTC."""

    def plus_minutes(self, value: Sql, minutes: Sql) -> Sql: ...

    def each(self, array: Sql, body: Body) -> Sql: ...

    def without_nulls(self, array: Sql) -> Sql: ...

    def size(self, array: Sql) -> Sql: ...

    def distinct_size(self, array: Sql) -> Sql:
        """Null counts as one value."""

    def positions(self, array: Sql) -> Sql:
        """An array of 1 to its size."""

    def first(self, array: Sql) -> Sql: ...

    def lookup(self, mapping: Sql, key: Sql) -> Sql: ...

    def struct(self, values: Sequence[Sql], of: ColumnType) -> Sql: ...

    def counts_of(self, value: Sql) -> Sql:
        """An aggregate: a JSON object of how often each value comes, by its text. Null is left out."""

    def json_text(self, value: Sql) -> Sql:
        """Of an array of text."""

    def checksum(self, value: Sql) -> Sql:
        """An aggregate, which adds up over groups modulo CHECKSUM_RANGE. Each engine has its own hash."""

    def value_counts(self, value: Sql, most: int) -> Sql:
        """An aggregate: a JSON object of each text or BIGINT, with its count. Exact if there are fewer than `most`.

        Unless the dialect `prefers_one_scan`, it holds every value in memory.
        """

    def estimated_distinct(self, value: Sql) -> Sql:
        """An aggregate, within a factor of two."""


def lambda_parts(array: Sql, body: Body) -> tuple[Sql, Sql]:
    """A variable that no enclosing lambda has, and the body in terms of it."""
    name = f"_x{len(array.variables) + 1}"
    result = body(Sql(name, variables=array.variables | {name}))
    return Sql(name), Sql(result.text, result.bindings, result.variables - {name})


def spelled_type(of: ColumnType, scalars: dict[str, str], containers: dict[str, LiteralString]) -> Sql:
    if not of.parts:
        return Sql(scalars.get(of.kind, "VARCHAR" if of == TEXT else str(of).upper()))
    parts = [(identifier(name), spelled_type(part, scalars, containers)) for name, part in of.parts]
    if of.kind in ("array", "map"):
        return sql(containers[of.kind], joined(part for _, part in parts))
    return sql(containers["struct"], joined(sql("{} {}", *pair) for pair in parts))


def shortest_exact_text(number: Sql, of: ColumnType, type_name: Sql, formatter: LiteralString) -> Sql:
    *shorter, longest = (
        sql("{}('%.{}e', CAST({} AS DOUBLE))", sql(formatter), decimals, number)
        for decimals in (range(5, 9) if of.kind == "real" else range(14, 17))
    )
    tries = (sql("WHEN TRY_CAST({0} AS {1}) = {2} THEN {0}", text, type_name, number) for text in shorter)
    return sql("CASE WHEN {} IS NULL THEN NULL {} ELSE {} END", number, joined(tries, " "), longest)
