"""Athena reads a Parquet file as its table's types, and may change a value to make it fit."""

from dataclasses import replace

from lakepact.contracts.types import FLOATS, ColumnType
from lakepact.queries.dialect import Dialect
from lakepact.queries.portable import stops
from lakepact.queries.sql import Sql, sql, string
from lakepact.queries.table import ANY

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


def unless_wrapped(value: Sql, dialect: Dialect) -> Sql:
    stop = dialect.failure(string(stops.WRAPPED))
    return sql("CASE WHEN {0} < 0 THEN {1} ELSE {0} END", value, stop)


def _is_changed(own: ColumnType, declared: ColumnType) -> bool:
    if own.belongs_to("number") and declared.belongs_to("number"):
        if declared.kind in FLOATS:
            return declared.kind == "real" and own.kind in ("double", "decimal")
        return own.kind in FLOATS or (own.scale or 0) > (declared.scale or 0)
    if own.kind == "varchar":
        return declared.kind not in ("varchar", "binary")  # what does not parse becomes null
    return own.belongs_to("timestamp") and declared.kind == "date"
