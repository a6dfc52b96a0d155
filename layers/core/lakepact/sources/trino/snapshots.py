"""Name the data of a table on Trino, in the cheapest way that its connector has."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from lakepact.engines.engine import Engine, QueryFailed
from lakepact.formats import hash_of
from lakepact.model.hosted_tables import TrinoTable
from lakepact.results.runs import Snapshot
from lakepact.sql.builder import TRUE, Sql, identifier, joined, select, sql
from lakepact.sql.table import Table

_IS_MAIN = sql("name = 'main'")
_OF_FILES = [identifier(name) for name in ("$path", "$file_size", "$file_modified_time")]


def iceberg_snapshot(engine: Engine, target: TrinoTable, wanted: Sequence[int]) -> int | None:
    """The first of the wanted snapshots that the table has, or else its current one.

    None for any other kind of table. Only asking tells, since a Hive catalog may redirect to an Iceberg one.
    """

    def ids_in(metadata: str, where: Sql) -> list[int]:
        table = identifier(target.database, target.schema, f"{target.table}${metadata}")
        return [int(found) for (found,) in engine.query(select([sql("snapshot_id")], table, where)).rows]

    with suppress(QueryFailed):
        kept = ids_in("snapshots", TRUE) if wanted else []
        return next((one for one in wanted if one in kept), None) or next(iter(ids_in("refs", _IS_MAIN)), None)
    return None


def with_checksum(engine: Engine, table: Table, stored: Sql, columns: Sequence[Sql]) -> Table:
    """Of its files if it has any, which reads no column, and else of these columns. It is taken again after the run."""

    def checksum(values: Sequence[Sql]) -> str | None:
        figures = [sql("count(*)"), sql("to_hex(checksum(ROW({})))", joined(values))]
        with suppress(QueryFailed):
            return hash_of(repr((str(table.columns), *engine.query(select(figures, stored)).rows[0])).encode())
        return None

    if first := checksum(_OF_FILES):
        return replace(table, snapshot=Snapshot("files", first), has_changed=lambda: checksum(_OF_FILES) != first)
    if rows := checksum(columns):
        return replace(table, snapshot=Snapshot("rows", rows), has_changed=lambda: checksum(columns) != rows)
    return table
