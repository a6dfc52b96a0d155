"""Open a table on a Trino cluster, in any of its catalogs."""

import re
from contextlib import suppress
from dataclasses import replace
from importlib.util import find_spec

from lakepact.engines.engine import Engine, QueryFailed
from lakepact.errors import CannotVerify
from lakepact.model.fields import SchemaObject
from lakepact.model.hosted_tables import TrinoTable
from lakepact.model.types import ColumnType, parse_type, struct_of
from lakepact.results.runs import Snapshot
from lakepact.sources.source import Part, Source, Sources
from lakepact.sources.table_formats import with_partition_values
from lakepact.sources.trino.snapshots import iceberg_snapshot, with_checksum
from lakepact.sql import guards
from lakepact.sql.builder import Sql, as_text, identifier, select, sql, string
from lakepact.sql.table import Table
from lakepact.words import how_to_add

_FINER_THAN_MICROSECONDS = re.compile(r"time(stamp)?\(([7-9]|1[0-2])\)( with time zone)?")
_TYPE = r"[a-z]+\(|(?:[a-z]+|interval [a-z]+ to [a-z]+)[,)]"
_FIELD_NAME = re.compile(rf'(row\(|, )(?!interval [a-z]+ to )([^"(),]+?) (?={_TYPE})')


class TrinoSource(Source[TrinoTable]):
    def engine(self) -> Engine:
        if not find_spec("trino"):
            raise CannotVerify(f"checking a Trino server needs its client; {how_to_add('trino')}")
        from lakepact.engines.trino.engine import TrinoEngine

        return self.sources.shared(TrinoEngine, self.target.address)

    def open(self, of: SchemaObject, engine: Engine) -> Table:
        return self.open_part(of, engine, Part())

    def open_part(self, of: SchemaObject, engine: Engine, part: Part) -> Table:
        if engine is not self.engine():
            raise CannotVerify(
                f"{self.target} is checked on its own cluster, so it cannot be gated, or read with other data"
            )
        return self.sources.shared(_opened, self.sources, self.target, part, self.sources.snapshots_for(of))

    def lineage_name(self) -> tuple[str, str]:
        return f"trino://{self.target.address}", ".".join(self.target.table_name)


def _opened(sources: Sources, target: TrinoTable, part: Part, wanted: tuple[int, ...]) -> Table:
    engine = sources.of(target).engine()
    stored = identifier(*target.table_name)
    try:
        _ask_for_every_digit(engine, target.database.lower())
        described = engine.query(sql("DESCRIBE {}", stored)).rows
    except QueryFailed as failure:
        if failure.kind.endswith("_NOT_FOUND"):
            raise CannotVerify(f"there is no table {target}") from None
        raise CannotVerify(f"{failure.kind}: {failure.detail}") from None
    if (pinned := iceberg_snapshot(engine, target, wanted)) is not None:
        stored = sql("{} FOR VERSION AS OF {}", stored, pinned)
    values = {name: _plain(engine, identifier(name), of) for name, of, *_ in described}
    is_plain = all(value == identifier(name) for name, value in values.items())
    named = [sql("{} AS {}", value, identifier(name)) for name, value in values.items()]
    relation = stored if is_plain and pinned is None else sql("({})", select(named, stored))
    types = {name: described_type(of) for name, of, *_ in described}
    keys = [name for name, _, extra, *_ in described if extra == "partition key"]
    table = replace(Table.lasting(str(target), relation, struct_of(types)), partition_columns=(*keys,))
    if pinned is not None:
        return replace(table, snapshot=Snapshot("iceberg", str(pinned)))
    if not part.has_rows:
        return table
    read = [identifier(name) for name in values if part.has(name)] or [sql("1")]
    return with_checksum(engine, with_partition_values(engine, table, keys), stored, read)


def described_type(text: str) -> ColumnType:
    """As `_plain` leaves it. DESCRIBE does not quote the name of a row's field, even one that has a space."""
    return parse_type("varchar" if text in ("json", "uuid") else _FIELD_NAME.sub(r'\1"\2" ', text))


def _ask_for_every_digit(engine: Engine, catalog: str) -> None:
    """A Hive catalog rounds timestamps to the millisecond unless it is told otherwise. No other has the setting."""
    with suppress(QueryFailed):
        engine.query(sql("SET SESSION {}.timestamp_precision = 'NANOSECONDS'", identifier(catalog)))


def _plain(engine: Engine, column: Sql, type_name: str) -> Sql:
    """In a type that means on Trino what it does on every engine."""
    if type_name.startswith("char("):
        return sql("rtrim({}, ' ')", as_text(column))
    if type_name in ("json", "uuid"):
        return sql("json_format({})", column) if type_name == "json" else as_text(column)
    if _FINER_THAN_MICROSECONDS.fullmatch(type_name):
        cut = sql("CAST({} AS {})", column, Sql(re.sub("[0-9]+", "6", type_name)))
        stop = engine.dialect.failure(string(guards.NANOSECONDS_ON_TRINO))
        return sql("CASE WHEN {0} <> {1} THEN {2} ELSE {1} END", column, cut, stop)
    return column
