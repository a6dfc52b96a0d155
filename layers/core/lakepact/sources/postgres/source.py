"""Open a PostgreSQL table or view as a table on DuckDB."""

import json
from collections.abc import Sequence
from dataclasses import replace
from importlib.util import find_spec
from typing import TYPE_CHECKING

from lakepact.engines.duckdb.engine import DuckDbEngine
from lakepact.engines.engine import Engine
from lakepact.errors import CannotVerify
from lakepact.model.fields import SchemaObject
from lakepact.model.hosted_tables import PostgresTable
from lakepact.model.types import parse_type, struct_of
from lakepact.sources.arrow import refuse_repeated, snapshot_of_rows, with_unreadable
from lakepact.sources.postgres.columns import StoredColumn
from lakepact.sources.source import Part, Source
from lakepact.sql.builder import FALSE, TRUE, Sql, identifier, select, sql, string
from lakepact.sql.table import Table
from lakepact.words import how_to_add

if TYPE_CHECKING:
    from lakepact.sources.postgres.copying import Copied


class PostgresSource(Source[PostgresTable]):
    def open(self, of: SchemaObject, engine: Engine) -> Table:
        return self.open_part(of, engine, Part())

    def open_part(self, of: SchemaObject, engine: Engine, part: Part) -> Table:
        if not isinstance(engine, DuckDbEngine):
            raise self.cannot_open_on(engine)
        if not find_spec("psycopg"):
            raise CannotVerify(f"reading PostgreSQL needs psycopg; {how_to_add('postgres')}")
        from lakepact.sources.postgres.copying import Copy, copy_rows
        from lakepact.sources.postgres.database import Database

        target, fields = self.target, {field.column.lower(): field for field in of.fields}
        database = self.sources.shared(Database, target.address, target.database)
        relation, columns = database.find(target)
        refuse_repeated(str(target), (column.name for column in columns))
        if not columns:
            raise CannotVerify(f"{target} has no columns")
        needed = [column for column in columns if part.has(column.name)] or columns[:1]
        declared = [(column, field) for column in needed if (field := fields.get(column.name.lower()))]
        documents = {column: field for column, field in declared if column.is_document_for(field)}
        promised = {column: column.promised_by(field) for column, field in declared if column.is_numeric}
        plain = [(column, promised.get(column)) for column in needed if column not in documents]
        copy = Copy(str(target), relation, _where(of, columns, engine, part), (*plain,), (*documents.items(),))
        return _as_table(self.sources.shared(copy_rows, database, engine, copy), columns, of, engine)

    def lineage_name(self) -> tuple[str, str]:
        target = self.target
        return f"postgres://{target.address}", f"{target.database}.{target.schema}.{target.table}"


def _where(of: SchemaObject, columns: Sequence[StoredColumn], engine: DuckDbEngine, part: Part) -> Sql:
    if not (part.has_rows and of.slice and part.slice_as_of):
        return TRUE if part.has_rows else FALSE
    from lakepact.sources.postgres.slices import condition_for  # sqlglot is slow to import

    return condition_for(of.slice, of, columns, engine, part.slice_as_of)


def _as_table(copied: "Copied", columns: Sequence[StoredColumn], of: SchemaObject, engine: DuckDbEngine) -> Table:
    """With every column, since a check may be about which there are. A query that reads one not copied stops."""
    table, unreadable, values, types = copied.table, {**copied.unreadable}, [], {}
    for column in columns:
        value, found = identifier(column.name), table.columns.find(column.name)
        if shape := copied.shapes.get(column.name):
            stored = shape.stored_type()
            value = sql("from_json({}, {})", value, string(json.dumps(engine.dialect.type_name(stored).text)))
            if next(shape.clashing_keys(), None):
                unreadable[column.name] = "has keys that differ only in case"
        elif found:
            stored = found[1]
        else:
            type_name = column.item_type + "[]" * column.is_array
            stop = engine.dialect.failure(string(f"{column.name} was not read from PostgreSQL; declare it"))
            value, stored = sql("CAST({} AS {})", stop, Sql(type_name)), parse_type(type_name)
        values.append(sql("{} AS {}", value, identifier(column.name)))
        types[column.name] = stored
    relation = engine.view_of(sql("({})", select(values, table.relation)))
    whole = replace(table, relation=relation, columns=struct_of(types), snapshot=snapshot_of_rows(engine, table))
    return with_unreadable(whole, of, unreadable)
