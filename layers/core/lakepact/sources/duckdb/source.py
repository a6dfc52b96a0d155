"""Open a table or a view in a DuckDB database file, which is attached read-only."""

from dataclasses import replace
from pathlib import Path

import duckdb

from lakepact.engines.duckdb.engine import DuckDbEngine
from lakepact.engines.engine import Engine, QueryFailed
from lakepact.errors import CannotVerify
from lakepact.model.fields import SchemaObject
from lakepact.model.types import VARCHAR, ColumnType, parse_type
from lakepact.sources.arrow import columns_of, for_parquet, from_parquet, snapshot_of_rows
from lakepact.sources.duckdb.target import DuckDbTable
from lakepact.sources.files.listing import listing_snapshot, reading, stamp_of
from lakepact.sources.files.parquet.reader import storable
from lakepact.sources.files.source import LARGE_BYTES
from lakepact.sources.source import Source
from lakepact.sql.builder import Sql, identifier, select, sql, string
from lakepact.sql.table import Table
from lakepact.words import did_you_mean


class DuckDbSource(Source[DuckDbTable]):
    def open(self, of: SchemaObject, engine: Engine) -> Table:
        if not isinstance(engine, DuckDbEngine):
            raise self.cannot_open_on(engine)
        try:
            return self.sources.shared(_opened, self.sources.shared(Database, engine, self.target.path), self.target)
        except QueryFailed as failure:
            if failure.kind == "Permission Error":
                raise CannotVerify(f"{self.target} is a view that reads other files; check those instead") from None
            cause = failure.kind if failure.may_quote_data else failure.detail
            raise CannotVerify(f"{self.target} cannot be read: {cause}") from None

    def lineage_name(self) -> tuple[str, str]:
        return f"duckdb://{Path(self.target.path).absolute().as_posix()}", ".".join(self.target.table_name)


class Database:
    def __init__(self, engine: DuckDbEngine, written: str) -> None:
        """Raises CannotVerify."""
        self.engine, self.name, self.path = engine, engine.unused_name("database"), Path(written).resolve()
        if not self.path.is_file():
            raise CannotVerify(f"there is no file {written}")
        self._files = [self.path, self.path.with_name(f"{self.path.name}.wal")]
        self.stamps = self.stamps_now()
        attach = sql("ATTACH {} AS {} (TYPE duckdb, READ_ONLY)", string(str(self.path)), identifier(self.name)).text
        listing = "SELECT table_schema, table_name, table_type FROM information_schema.tables WHERE table_catalog = ?"
        with engine.connect_apart() as connection:
            try:
                found = connection.execute(attach).execute(listing, [self.name]).fetchall()
            except duckdb.Error as error:
                raise CannotVerify(f"{written} cannot be opened: {_cause(error)}") from None
        self.is_view = {(schema.lower(), table.lower()): kind == "VIEW" for schema, table, kind in found}
        engine.allow(self._files, self.path.stat().st_size)
        engine.prepare(lambda connection: connection.execute(attach))

    def stamps_now(self) -> list[tuple[str, str]]:
        with reading(str(self.path)):
            return [(file.name, stamp_of(file)) for file in self._files if file.exists()]


def _opened(database: Database, target: DuckDbTable) -> Table:
    engine, label = database.engine, str(target)
    if (is_view := database.is_view.get((target.schema, target.table))) is None:
        near = did_you_mean(f"{target.schema}.{target.table}", [".".join(name) for name in database.is_view])
        raise CannotVerify(f"there is no table {label}{near}")
    stored = identifier(database.name, target.schema, target.table)
    values = [_plain(name, parse_type(of)) for name, of in _types_in(engine, stored).items()]
    relation = sql("({})", select(values, stored))
    types = _types_in(engine, relation)
    # A view may give other rows each time, and only a copy takes the collation off text that is nested.
    if is_view or any(of.is_container for _, of in columns_of(types).parts):
        table = from_parquet(engine, label, engine.write_parquet(for_parquet(relation, types))[0], types)
    else:
        is_large = database.path.stat().st_size > LARGE_BYTES
        table = Table(label, engine.view_of(relation), columns_of(types), is_large_and_columnar=is_large)
    snapshot = snapshot_of_rows(engine, table) if is_view else listing_snapshot(database.stamps)
    return replace(table, snapshot=snapshot, has_changed=lambda: database.stamps_now() != database.stamps)


def _plain(name: str, of: ColumnType) -> Sql:
    """A column's collation, or an enum's order, would change which values are equal or greater."""
    column = identifier(name)
    is_text = of == VARCHAR or of.kind == "enum"
    value = sql('CAST({} AS VARCHAR) COLLATE "binary"', column) if is_text else storable(column, of)[0]
    return sql("{} AS {}", value, column)


def _types_in(engine: DuckDbEngine, relation: Sql) -> dict[str, str]:
    return {name: of for name, of, *_ in engine.query(sql("DESCRIBE SELECT * FROM {}", relation)).rows}


def _cause(error: duckdb.Error) -> str:
    if "Conflicting lock" in str(error) or "handle conflict" in str(error):
        return "it is open for writing; close that connection, or pass lakepact.check a relation from it"
    return str(error).partition("\n")[0].partition(": ")[2]
