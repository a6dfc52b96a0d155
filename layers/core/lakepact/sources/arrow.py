"""Arrow streams as tables on DuckDB: scanned where they are in memory, or else read once into a temporary file."""

import re
import tempfile
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol, runtime_checkable

import duckdb

from lakepact.engines.duckdb.engine import DuckDbEngine
from lakepact.engines.engine import QueryFailed
from lakepact.errors import CannotVerify
from lakepact.formats import hash_of
from lakepact.model.fields import SchemaObject
from lakepact.model.types import ColumnType, parse_type, struct_of
from lakepact.results.runs import Snapshot
from lakepact.sources.files.source import LARGE_BYTES
from lakepact.sql.builder import Sql, as_text, identifier, joined, select, sql, string
from lakepact.sql.table import Table

_WRAPPING = re.compile(r".*registered as '\w+' failed: (C Data interface error: |External error: )*|\. Detail: .*")


@runtime_checkable
class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...


class StreamFailed(CannotVerify):
    """Its cause is in the words of whatever made the stream, so it may quote a value or a setting."""

    def __init__(self, label: str, cause: str) -> None:
        super().__init__(f"{label} cannot be read: {cause}")
        self.cause = cause


@dataclass(frozen=True)
class _Opaque:
    """Given a library's own object, DuckDB would have that library filter the rows, by its own idea of NaN."""

    rows: ArrowStream

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.rows.__arrow_c_stream__()


def scan_in_memory(engine: DuckDbEngine, label: str, parts: Sequence[ArrowStream], size: int) -> Table:
    """Copies nothing. The parts have one schema, and each can be read again and again. Raises StreamFailed."""
    names = [engine.unused_name("frame") for _ in parts]

    def register(connection: duckdb.DuckDBPyConnection) -> None:
        for name, part in zip(names, parts, strict=True):
            connection.register(name, _Opaque(part))

    columns = columns_in(engine, label, parts[0])
    engine.prepare(register)
    engine.allow([], size)
    whole = sql("({})", joined((sql("FROM {}", identifier(name)) for name in names), " UNION ALL "))
    return Table(label, engine.view_of(whole), columns, is_large_and_columnar=size > LARGE_BYTES)


def read_once(engine: DuckDbEngine, label: str, stream: ArrowStream, *, keeps_order: bool = False) -> Table:
    """Checks take several queries, so the rows wait in a file, and not in memory. Raises StreamFailed."""
    path = Path(tempfile.mkdtemp(dir=engine.scratch), "rows.parquet")
    with engine.connect_apart() as connection:
        # Putting several threads' work in order takes DuckDB hours if a stream has very many small batches.
        connection.execute("SET threads = 1" if keeps_order else "SET preserve_insertion_order = false")
        try:
            connection.register("stream", stream.__arrow_c_stream__())
            types = _types_in(connection, identifier("stream"))
            copy = sql("COPY ({}) TO {}", for_parquet(identifier("stream"), types), string(str(path)))
            connection.execute(copy.text)
        except duckdb.Error as error:
            raise StreamFailed(label, _cause(error)) from None
    return from_parquet(engine, label, path, types)


def for_parquet(relation: Sql, types: Mapping[str, str]) -> Sql:
    """Parquet would cut an interval to milliseconds, so it gets its text."""
    values = {name: as_text(identifier(name)) if _has_interval(of) else identifier(name) for name, of in types.items()}
    return select([sql("{} AS {}", value, identifier(name)) for name, value in values.items()], relation)


def from_parquet(engine: DuckDbEngine, label: str, path: Path, types: Mapping[str, str]) -> Table:
    """What `for_parquet` wrote. The types are in DuckDB's own words."""
    size = path.stat().st_size
    engine.allow([path], size)
    values = [
        sql("CAST({0} AS {1}) AS {0}", identifier(name), Sql(of)) if _has_interval(of) else identifier(name)
        for name, of in types.items()
    ]
    reader = sql("read_parquet({}, hive_partitioning = false, can_have_nan = true)", string(str(path)))
    relation = engine.view_of(sql("({})", select(values, reader)))
    return Table(label, relation, columns_of(types), is_large_and_columnar=size > LARGE_BYTES)


def columns_in(engine: DuckDbEngine, label: str, rows: ArrowStream) -> ColumnType:
    """As DuckDB reads them. Raises StreamFailed."""
    with engine.connect_apart() as connection:
        try:
            connection.register("part", _Opaque(rows))
            return columns_of(_types_in(connection, identifier("part")))
        except duckdb.Error as error:
            raise StreamFailed(label, _cause(error)) from None


def columns_of(types: Mapping[str, str]) -> ColumnType:
    return struct_of({name: parse_type(of) for name, of in types.items()})


def refuse_repeated(label: str, names: Iterable[str]) -> None:
    """DuckDB would rename the second."""
    for name, count in Counter(name.lower() for name in names).items():
        if count > 1:
            raise CannotVerify(f"{label} cannot be read: it names the column {name!r} twice")


def with_unreadable(table: Table, of: SchemaObject, causes: Mapping[str, str]) -> Table:
    """Only the checks of those columns are then unverified."""
    paths = {field.column.lower(): field.path for field in of.fields}
    return replace(table, ambiguous=tuple((paths.get(name.lower(), name), why) for name, why in causes.items()))


def snapshot_of_rows(engine: DuckDbEngine, table: Table) -> Snapshot:
    """For data that has no version of its own. The same rows, in any order, get the same name."""
    # An empty list would hash as a null does.
    values = [as_text(identifier(name)) if of.is_container else identifier(name) for name, of in table.columns.parts]
    return Snapshot("rows", _fingerprint(engine, table, sql("hash({})", joined(values))))


def lasting_hash(engine: DuckDbEngine, table: Table) -> str:
    """Slower than `snapshot_of_rows`, but the same in every version of DuckDB, so it can be stored and compared."""
    row = as_text(sql("row({})", joined(identifier(name) for name, _ in table.columns.parts)))
    return _fingerprint(engine, table, sql("md5_number_lower({})", row))


def _fingerprint(engine: DuckDbEngine, table: Table, hash_of_row: Sql) -> str:
    try:
        found = engine.query(select([sql("count(*)"), sql("sum({})", hash_of_row)], table.relation)).rows[0]
    except QueryFailed as failure:
        raise CannotVerify(f"{table.label} cannot be read: {failure.kind}") from None
    return hash_of(repr((str(table.columns), *found)).encode())


def _types_in(connection: duckdb.DuckDBPyConnection, relation: Sql) -> dict[str, str]:
    return {name: of for name, of, *_ in connection.execute(sql("DESCRIBE {}", relation).text).fetchall()}


def _has_interval(type_name: str) -> bool:
    def within(of: ColumnType) -> bool:
        return of.kind == "interval" or any(within(part) for _, part in of.parts)

    return within(parse_type(type_name))


def _cause(error: duckdb.Error) -> str:
    """Without the layers that it came up through."""
    return _WRAPPING.sub("", str(error).strip().partition("\n")[0])
