"""The operations that Trino and DuckDB spell differently, or spell alike and mean differently."""

from collections.abc import Callable, Sequence
from typing import Protocol

from lakepact.model.patterns import Pattern
from lakepact.model.types import ColumnType
from lakepact.sql.builder import Sql

Body = Callable[[Sql], Sql]


class Dialect(Protocol):
    name: str  # as sqlglot calls it
    is_billed: bool  # by the byte. Where a second look at a column is free, the first can be a cheaper one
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

    def failure(self, message: Sql) -> Sql:
        """An expression that stops the query."""

    def without_nanoseconds(self, value: Sql, of: ColumnType) -> Sql:
        """A time or a timestamp, cut off and not rounded, which could carry it into the next day."""

    def utc_of_instant(self, value: Sql) -> Sql:
        """A timestamp with a zone, as one without, in UTC."""

    def utc_of_local(self, value: Sql, zone: Sql) -> Sql:
        """In an hour that happens twice, the first; in one that is skipped, as if it were not."""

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

    def json_text(self, value: Sql) -> Sql:
        """Of an array of text."""


def lambda_parts(array: Sql, body: Body) -> tuple[Sql, Sql]:
    """A variable that no enclosing lambda has, and the body in terms of it."""
    name = f"_x{len(array.variables) + 1}"
    result = body(Sql(name, variables=array.variables | {name}))
    return Sql(name), Sql(result.text, result.bindings, result.variables - {name})
