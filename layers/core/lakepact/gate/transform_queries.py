"""The queries around a project's transform: what it sees of a delivery, and what the checks see of it."""

from dataclasses import replace

from sqlglot import exp

from lakepact.documents.node import Node
from lakepact.model.fields import Field, SchemaObject
from lakepact.model.types import VARCHAR, ColumnType
from lakepact.sql.builder import Sql, identifier, is_set, select, sql, string, when
from lakepact.sql.dialect import Dialect
from lakepact.sql.table import TEXT, Table

MISSHAPEN = "lakepact: misshapen"
PLACES = {"line": "lakepact line", "file": "lakepact file"}


def source_object(of: SchemaObject, tree: exp.Expr) -> SchemaObject:
    """The contract describes what comes out. What goes in has those columns, or the ones that the SQL names."""
    declared = {field.column.lower() for field in of.fields}
    named = {part.name.lower() for column in tree.find_all(exp.Column) for part in column.parts} - declared - {"*"}
    extra = [Field(name, name, name, Node({}), of.settings) for name in sorted(named)]
    return replace(of, fields=[*of.fields, *extra])


def source_query(table: Table, dialect: Dialect, *, with_places: bool) -> Sql:
    """Text stays text, so that nothing is guessed."""
    columns = [
        sql("{} AS {}", _as_written(identifier(name), of, dialect), identifier(name))
        for name, of in table.columns.parts
    ]
    places = [sql("{} AS {}", value, identifier(name)) for name, value in places_of(table).items() if with_places]
    return select([*columns, *places], table.relation)


def places_of(table: Table) -> dict[str, Sql]:
    return {name: value for name, value in ((PLACES["line"], table.line), (PLACES["file"], table.file)) if value}


def _as_written(value: Sql, of: ColumnType, dialect: Dialect) -> Sql:
    """A JSON value or a cell, out of its wrapping. One that did not fit its declared shape stops the query."""
    if of.kind != "checked":
        return value
    shape, inner = of.parts[1][1], sql("({}).value", value)
    if shape.kind == "struct":
        members = [
            _as_written(sql("({}).{}", inner, identifier(name)), member, dialect) for name, member in shape.parts
        ]
        inner = when(is_set(inner), dialect.struct(members, shape))
    elif shape.kind == "array":
        inner = dialect.each(inner, lambda item: _as_written(item, shape.parts[0][1], dialect))
    elif shape.kind == "map":
        items = dialect.each(sql("map_values({})", inner), lambda item: _as_written(item, shape.parts[1][1], dialect))
        inner = sql("map(map_keys({}), {})", inner, items)
    else:
        inner = sql("coalesce({}, ({}).iso)", inner, value)
    return sql("CASE WHEN ({}).misfit IS NULL THEN {} ELSE {} END", value, inner, dialect.failure(string(MISSHAPEN)))


def keeping_places(tree: exp.Expr, table: Table) -> exp.Expr | None:
    """The same SELECT with each row's line and file, if each of its rows plainly comes from one of the source's."""
    is_plain = isinstance(tree, exp.Select) and len([*tree.find_all(exp.Select)]) == 1
    if not (is_plain and places_of(table)) or tree.find(exp.Join, exp.Group, exp.Distinct):
        return None
    placed = tree.copy()
    for name in places_of(table):
        placed.append("expressions", exp.column(name, quoted=True))
    return placed


def storable(of: ColumnType) -> ColumnType:
    """DuckDB would write a 128-bit integer, which any sum of integers is, to Parquet as a double."""
    if of.kind in ("hugeint", "uhugeint"):
        return ColumnType("decimal", 38, 0)
    return replace(of, parts=tuple((name, storable(part)) for name, part in of.parts))


def as_text_file(of: ColumnType) -> ColumnType:
    """A string that is made from a text file has no stored type either, so it is parsed as that file's would be."""
    if of == VARCHAR:
        return TEXT
    return replace(of, parts=tuple((name, as_text_file(part)) for name, part in of.parts))
