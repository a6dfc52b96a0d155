"""A table's columns as a contract's own SQL sees them: text files parsed, and typed tables as they are stored."""

from collections.abc import Sequence
from dataclasses import dataclass

from lakepact.model.fields import Field
from lakepact.model.types import ALL_NULL, BIGINT, ColumnType, array_of, map_of
from lakepact.sql import guards
from lakepact.sql.builder import Sql, identifier, is_set, sql, string, when
from lakepact.sql.dialect import Dialect
from lakepact.sql.rows import Rows
from lakepact.sql.values.reading import Value, interpret, is_from_text, is_parsed
from lakepact.sql.values.timestamps import NO_DIGITS, nanoseconds_of


@dataclass(frozen=True)
class ViewColumn:
    sql: Sql
    type: ColumnType
    finer: Sql = NO_DIGITS  # of a time: the digits after its microseconds, which `sql` leaves out


def view_column(rows: Rows, field: Field, *, parse_strings: bool) -> ViewColumn:
    stored = rows.stored_type(field)
    if stored and stored != ALL_NULL and not is_from_text(stored) and not (parse_strings and is_parsed(field, stored)):
        column = rows.unless_changed(field)(identifier(field.column))
        if stored.in_nanoseconds and rows.dialect.name == "duckdb":
            return ViewColumn(rows.dialect.without_nanoseconds(column, stored), stored, nanoseconds_of(column))
        return ViewColumn(column, stored)
    return plain(rows, field, rows.value(field, of_any_type=True))


def unless_finer(column: ViewColumn, dialect: Dialect) -> Sql:
    if column.finer == NO_DIGITS:
        return column.sql
    stop = dialect.failure(string(guards.TOO_FINE))
    return sql("CASE WHEN {} <> '' THEN {} ELSE {} END", column.finer, stop, column.sql)


def plain(rows: Rows, field: Field, value: Value) -> ViewColumn:
    """With everything inside it parsed too."""
    dialect, of = rows.dialect, value.type
    if of == dialect.whole_number:
        return ViewColumn(sql("CAST({} AS BIGINT)", value.typed), BIGINT)
    if of.kind == "struct":
        members = {name: field.child(name) for name, _ in of.parts}
        parts = {name: plain(rows, child, rows.member(value, child)) for name, child in members.items()}
        struct = ColumnType("struct", parts=tuple((name, part.type) for name, part in parts.items()))
        return ViewColumn(
            when(is_set(value.typed), dialect.struct([unless_finer(part, dialect) for part in parts.values()], struct)),
            struct,
        )
    if of.kind not in ("array", "map"):
        return ViewColumn(value.typed, of, value.finer)
    inner = field.element("item" if of.kind == "array" else "value")
    array, stored = rows.elements(value, inner)
    item_type = plain(rows, inner, interpret(inner, array, stored, dialect)).type
    items = dialect.each(
        array, lambda item: unless_finer(plain(rows, inner, interpret(inner, item, stored, dialect)), dialect)
    )
    if of.kind == "array":
        return ViewColumn(items, array_of(item_type))
    return ViewColumn(sql("map(map_keys({}), {})", value.typed, items), map_of(of.parts[0][1], item_type))


def undeclared_names(fields: Sequence[Field], stored: ColumnType) -> set[str]:
    """The names of the undeclared columns and members, at any depth, and of the columns that contain one."""
    if stored.kind == "checked":
        return undeclared_names(fields, stored.parts[1][1])
    declared = {field.column.lower() if field.role == "member" else field.role: field for field in fields}
    names = set[str]()
    for name, part in stored.parts:
        field = declared.get(name.lower())
        inside = undeclared_names(field.children if field else (), part)
        names |= inside | ({name.lower()} if inside or (field is None and stored.kind == "struct") else set())
    return names
