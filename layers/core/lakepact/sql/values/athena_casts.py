"""Athena reads a Parquet file as its table's types, and may change a value to make it fit."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from lakepact.model.types import FLOATS, ColumnType
from lakepact.sql import guards
from lakepact.sql.builder import FALSE, Sql, any_of, identifier, sql, string, when
from lakepact.sql.dialect import Dialect
from lakepact.sql.table import ANY

UNSIGNED = ColumnType("unsigned")  # its top bit is read as a sign


def as_read(own: ColumnType, declared: ColumnType | None) -> ColumnType:
    """A file's columns, for a layout. Types differ in many ways that are read rightly, and each of those is ANY."""
    if own.is_container:
        inside = {name.lower(): part for name, part in declared.parts} if declared else {}
        return replace(own, parts=tuple((name, as_read(part, inside.get(name.lower()))) for name, part in own.parts))
    if declared and _is_changed(own, declared):
        return ColumnType("misread", parts=(("own", own), ("declared", declared)))
    return UNSIGNED if declared and declared.belongs_to("number") and own.kind in ("uinteger", "ubigint") else ANY


def is_marked(of: ColumnType) -> bool:
    """Whether `as_read` left a mark in it, so that only the table's own type can be held to the contract."""
    return of == UNSIGNED or of.kind == "misread" or any(is_marked(part) for _, part in of.parts)


def misreading(of: ColumnType) -> str | None:
    if of.kind != "misread":
        return None
    own, declared = (part for _, part in of.parts)
    return f"{own}, which its table reads as {declared}"


def misreading_within(of: ColumnType) -> str | None:
    """Of a column, or of any part of it."""
    inside = (f"a {of.kind} whose {name} is {why}" for name, part in of.parts if (why := misreading_within(part)))
    return misreading(of) or next(inside, None)


def in_any_leaf(value: Sql, of: ColumnType, test: Callable[[Sql, ColumnType], Sql], dialect: Dialect) -> Sql:
    """Whether the test is true of the value, or of one at any depth inside it."""

    def in_any_of(array: Sql, part: ColumnType) -> Sql:
        if in_any_leaf(array, part, test, dialect) == FALSE:
            return FALSE
        found = dialect.each(array, lambda item: when(in_any_leaf(item, part, test, dialect), sql("1")))
        return sql("{} > 0", dialect.size(dialect.without_nulls(found)))

    if of.kind == "struct":
        members = [(sql("({}).{}", value, identifier(name)), part) for name, part in of.parts]
        return any_of(*(in_any_leaf(member, part, test, dialect) for member, part in members))
    if of.is_container:
        arrays = {"item": value, "key": sql("map_keys({})", value), "value": sql("map_values({})", value)}
        return any_of(*(in_any_of(arrays[role], part) for role, part in of.parts))
    return test(value, of)


def unless_wrapped(value: Sql, own: Iterable[ColumnType], dialect: Dialect) -> Sql:
    """Stops at an unsigned number, at any depth, that has come out negative."""

    def is_wrapped(leaf: Sql, of: ColumnType) -> Sql:
        return sql("{} < 0", leaf) if of == UNSIGNED else FALSE

    wrapped = any_of(*dict.fromkeys(in_any_leaf(value, of, is_wrapped, dialect) for of in own))
    return sql("CASE WHEN {} THEN {} ELSE {} END", wrapped, dialect.failure(string(guards.WRAPPED)), value)


def holds_unsigned(of: ColumnType) -> bool:
    return of == UNSIGNED or any(holds_unsigned(part) for _, part in of.parts)


def _is_changed(own: ColumnType, declared: ColumnType) -> bool:
    if own.belongs_to("number") and declared.belongs_to("number"):
        if declared.kind in FLOATS:
            return declared.kind == "real" and own.kind in ("double", "decimal")
        return own.kind in FLOATS or (own.scale or 0) > (declared.scale or 0)
    if own.kind == "varchar":
        return declared.kind not in ("varchar", "binary")  # what does not parse becomes null
    return own.belongs_to("timestamp") and declared.kind == "date"
