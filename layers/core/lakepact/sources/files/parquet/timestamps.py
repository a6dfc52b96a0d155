"""Read Parquet's timestamps exactly. Nanoseconds reach only from 1677 to 2262, so the values choose the unit."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

import duckdb

from lakepact.engines.duckdb.dialect import DuckDbDialect
from lakepact.model.types import ColumnType
from lakepact.sql.builder import FALSE, Sql, any_of, identifier, is_set, joined, sql, when

INT96 = ColumnType("int96")  # as DuckDB reads one whole: a struct of its date and its time

_DIALECT = DuckDbDialect()
_NOT_A_TIME = "-9223372036854775808"  # pandas's NaT, which fastparquet writes in place of a null
_Leaf = Callable[[Sql, ColumnType], Sql]


@dataclass
class SchemaGroup:
    """Files of one schema."""

    name: str  # of the first
    reader: Sql
    columns: ColumnType
    exact_reader: Sql  # which gives each INT96 whole
    exact_columns: ColumnType
    may_hold_nat: bool
    relabelled: Collection[str] = ()  # the columns whose milliseconds are read as if they were microseconds
    conversions: dict[str, Sql] = field(default_factory=dict)  # of the exact reader's columns; empty if none needs one


def with_int96(usual: ColumnType, exact: ColumnType) -> ColumnType:
    """From a type as DuckDB usually reads it, and as it reads it with each INT96 as a struct."""
    if usual.kind != exact.kind:
        return INT96
    pairs = zip(usual.parts, exact.parts, strict=True)
    return replace(usual, parts=tuple((name, with_int96(one, other)) for (name, one), (_, other) in pairs))


def choose_time_units(connection: duckdb.DuckDBPyConnection, groups: Sequence[SchemaGroup]) -> dict[str, str]:
    """Sets the groups' conversions. Returns the columns that no type holds, in lower case, each with the cause."""
    holders = defaultdict[str, list[tuple[SchemaGroup, str, ColumnType]]](list)
    for group in groups:
        for name, of in group.exact_columns.parts:
            holders[name.lower()].append((group, name, of))
    faults, fine_columns, coarse_columns = {}, set[str](), set[str]()
    for column, held in holders.items():
        kinds = [{(leaf.kind, leaf.in_nanoseconds) for leaf in _leaves(of) if _is_moment(leaf)} for *_, of in held]
        everywhere = set[tuple[str, bool]]().union(*kinds)
        are_mixed = any(own and own != everywhere for own in kinds) and any(is_fine for _, is_fine in everywhere)
        if not are_mixed and (INT96.kind, False) not in everywhere:
            continue
        found = [(group.name, _survey(connection, group, name, of)) for group, name, of in held]
        failed, fine, far = ([name for name, what in found if wanted in what] for wanted in ("failed", "fine", "far"))
        if failed:
            faults[column] = f"has a timestamp that is out of range or damaged, in {failed[0]} or a file like it"
        elif fine and far:
            faults[column] = (
                "has both nanoseconds and a date outside the years 1677 to 2262, and no type holds both; "
                "write it in microseconds"
            )
        (fine_columns if fine and not far else coarse_columns).add(column)
    for group in groups:
        _convert(group, fine_columns, coarse_columns)
    return faults


def _convert(group: SchemaGroup, fine_columns: set[str], coarse_columns: set[str]) -> None:
    conversions, is_needed = {}, False
    for name, of in group.exact_columns.parts:
        value = _stored(group, name, of)
        is_needed |= value != identifier(name)
        if name.lower() in fine_columns:
            value, is_needed = _mapped(value, of, _in_nanoseconds), True
        elif name.lower() in coarse_columns:
            value = _mapped(value, of, _in_microseconds)
            is_needed |= any(leaf.in_nanoseconds for leaf in _leaves(of))
        if value != identifier(name):
            conversions[name] = value
    group.conversions = conversions if is_needed else {}


def _stored(group: SchemaGroup, name: str, of: ColumnType) -> Sql:
    column = identifier(name)
    if not (group.may_hold_nat and of.belongs_to("timestamp")):
        return column
    ticks = sql("epoch_ns({})" if of.in_nanoseconds else "epoch_us({})", column)
    if name in group.relabelled:
        column = sql("CAST(make_timestamp_ms({}) AS {})", ticks, _DIALECT.type_name(of))
    return when(sql("{} IS DISTINCT FROM {}", ticks, Sql(_NOT_A_TIME)), column)


def _survey(connection: duckdb.DuckDBPyConnection, group: SchemaGroup, name: str, of: ColumnType) -> list[str]:
    """Whether a value is `fine`, with digits after its microseconds, or too `far` for nanoseconds."""
    tests = [sql("bool_or({})", _any(_stored(group, name, of), of, test)) for test in (_is_fine, _is_far)]
    try:
        found = connection.execute(sql("SELECT {} FROM {}", joined(tests), group.exact_reader).text).fetchall()[0]
    except duckdb.Error:
        return ["failed"]
    return [what for what, holds in zip(("fine", "far"), found, strict=True) if holds]


def _is_moment(of: ColumnType) -> bool:
    return of.kind in (INT96.kind, "date", "timestamp", "timestamptz")


def _is_fine(value: Sql, of: ColumnType) -> Sql:
    if of == INT96:
        return sql("(epoch_ns(({}).time) % 1000 <> 0)", value)
    return sql("(epoch_ns({}) % 1000 <> 0)", value) if of.in_nanoseconds else FALSE


def _is_far(value: Sql, of: ColumnType) -> Sql:
    day = sql("CAST({} AS DATE)", _in_microseconds(value, of))  # which fails if it is too far even for those
    return FALSE if of.in_nanoseconds else sql("({} NOT BETWEEN DATE '1677-09-22' AND DATE '2262-04-10')", day)


def _in_nanoseconds(value: Sql, of: ColumnType) -> Sql:
    if of == INT96:
        return sql("make_timestamp_ns(epoch_ns(({0}).date) + epoch_ns(({0}).time))", value)
    return sql("CAST({} AS TIMESTAMPTZ_NS)" if of.kind == "timestamptz" else "CAST({} AS TIMESTAMP_NS)", value)


def _in_microseconds(value: Sql, of: ColumnType) -> Sql:
    if of == INT96:
        return sql("make_timestamp(epoch_us(({0}).date) + epoch_ns(({0}).time) // 1000)", value)
    return _DIALECT.without_nanoseconds(value, of) if of.in_nanoseconds else value


def _leaves(of: ColumnType) -> Iterator[ColumnType]:
    yield from (leaf for _, part in of.parts for leaf in _leaves(part)) if of.parts else [of]


def _arrays(value: Sql, of: ColumnType) -> list[tuple[Sql, ColumnType]]:
    """An array itself, or a map's keys and its values."""
    arrays = [value] if of.kind == "array" else [sql("map_keys({})", value), sql("map_values({})", value)]
    return [(array, part) for array, (_, part) in zip(arrays, of.parts, strict=True)]


def _any(value: Sql, of: ColumnType, test: _Leaf) -> Sql:
    def in_array(array: Sql, item_type: ColumnType) -> Sql:
        return sql("list_bool_or({})", _DIALECT.each(array, lambda item: _any(item, item_type, test)))

    if not any(map(_is_moment, _leaves(of))):
        return FALSE
    if of.kind == "struct":
        return any_of(*(_any(sql("({}).{}", value, identifier(name)), part, test) for name, part in of.parts))
    return any_of(*(in_array(*pair) for pair in _arrays(value, of))) if of.parts else test(value, of)


def _mapped(value: Sql, of: ColumnType, change: _Leaf) -> Sql:
    def in_array(array: Sql, item_type: ColumnType) -> Sql:
        return _DIALECT.each(array, lambda item: _mapped(item, item_type, change))

    if not any(map(_is_moment, _leaves(of))):
        return value
    if of.kind == "struct":
        members = [_mapped(sql("({}).{}", value, identifier(name)), part, change) for name, part in of.parts]
        return when(is_set(value), _DIALECT.struct(members, of))
    if not of.parts:
        return change(value, of)
    arrays = [in_array(*pair) for pair in _arrays(value, of)]
    return arrays[0] if of.kind == "array" else sql("map({})", joined(arrays))
