"""Partition keys in Trino's SQL. A key whose values it might read otherwise than we do is left out, which is safe."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime, timedelta

from lakepact.engines.athena.dialect import TrinoDialect
from lakepact.model.types import INTEGER_RANGES, ColumnType
from lakepact.sql.builder import FALSE, Sql, any_of, identifier, is_in, is_null, sql, string
from lakepact.sql.partitions import Partition, PartitionKey, PartitionListing
from lakepact.sql.table import TEXT

TIME_UNITS = ("hour", "day", "month", "year")

_EPOCH = datetime(1970, 1, 1)  # noqa: DTZ001 - Iceberg counts from it with no zone

# A key, and how a query would write one of its values as text. That raises ValueError if we cannot tell.
Key = tuple[PartitionKey, Callable[[object], str]]


def identity_key(column: str, of: ColumnType) -> Key | None:
    name = identifier(column)
    kind = "text" if of == TEXT or of.kind == "varchar" else "integer" if of.kind in INTEGER_RANGES else of.kind
    if kind not in _FORMS:
        return None
    form, canonical, literal = _FORMS[kind]

    def as_text(value: object) -> str:
        if not re.fullmatch(form, str(value)):
            raise ValueError(kind)
        return str(canonical(str(value)))

    def among(texts: Collection[str | None]) -> Sql:
        return any_of(is_in(name, map(literal, sorted(filter(None, texts)))), is_null(name) if None in texts else FALSE)

    return PartitionKey(name, among), as_text


def time_key(column: str, of: ColumnType, unit: str) -> Key | None:
    """Of Iceberg's transforms by time, whose values count whole units since 1970, in UTC."""
    name, dialect = identifier(column), TrinoDialect()
    if of.kind not in ("date", "timestamp", "timestamptz"):
        return None
    moment = dialect.utc_of_instant(name) if of.kind == "timestamptz" else name

    def literal(at: datetime) -> Sql:
        text = str(at.date()) if of.kind == "date" else f"{at}{' UTC' * (of.kind == 'timestamptz')}"
        return sql("DATE {}" if of.kind == "date" else "TIMESTAMP {}", string(text))

    def as_text(value: object) -> str:
        count = (value - _EPOCH.date()).days if isinstance(value, date) else int(str(value))
        start = _later(_EPOCH, unit, count)
        _later(start, unit, 1)  # it must have an end too
        return str(start)

    def among(texts: Collection[str | None]) -> Sql:
        spans: list[list[datetime]] = []
        for start in sorted(map(datetime.fromisoformat, filter(None, texts))):
            if not spans or spans[-1][1] != start:
                spans.append([start, start])
            spans[-1][1] = _later(start, unit, 1)
        ranges = (sql("({0} >= {1} AND {0} < {2})", name, literal(start), literal(end)) for start, end in spans)
        return any_of(*ranges, is_null(name) if None in texts else FALSE)

    value = sql("CAST(date_trunc({}, {}) AS TIMESTAMP(0))", string(unit), moment)
    return PartitionKey(value, among), as_text


def _later(start: datetime, unit: str, count: int) -> datetime:
    if unit in ("hour", "day"):
        return start + timedelta(hours=count * (24 if unit == "day" else 1))
    years, month = divmod(start.month - 1 + count * (12 if unit == "year" else 1), 12)
    return start.replace(year=start.year + years, month=month + 1)


def partition_listing_of(
    keys: Sequence[Key | None], partitions: Sequence[tuple[Sequence[object], Partition]]
) -> PartitionListing:
    """Each partition comes with its values as they are stored."""
    columns = [_texts(key, [values[at] for values, _ in partitions]) for at, key in enumerate(keys)]
    with_values = (
        replace(partition, values=tuple(column[at] if column else None for column in columns))
        for at, (_, partition) in enumerate(partitions)
    )
    return PartitionListing.of(
        [key[0] if key and column else None for key, column in zip(keys, columns, strict=True)], with_values
    )


def _texts(key: Key | None, values: list[object]) -> list[str | None] | None:
    try:
        return key and [None if value is None else key[1](value) for value in values]
    except (ValueError, OverflowError):
        return None


_FORMS: Mapping[str, tuple[str, Callable[[str], int | str | date], Callable[[str], Sql]]] = {
    "text": (r"[^\\\x00-\x1f]{1,200}", str, string),  # Hive reads \N as null
    "integer": ("-?[0-9]{1,18}", int, lambda text: sql("{}", int(text))),
    "date": ("[0-9]{4}-[0-9]{2}-[0-9]{2}", date.fromisoformat, lambda text: sql("DATE {}", string(text))),
}
