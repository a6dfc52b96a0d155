"""Bring a query's rows to this machine, through a file, so that they need not fit in memory."""

import json
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from lakepact.engines.athena.dialect import TrinoDialect
from lakepact.engines.duckdb.dialect import DuckDbDialect
from lakepact.engines.duckdb.engine import DuckDbEngine
from lakepact.failed_rows.columns import Column
from lakepact.model.types import FLOATS, VARCHAR, ColumnType
from lakepact.runner.cost import CostTracker, PlannedQuery
from lakepact.sql.builder import Sql, aliased, as_text, identifier, is_set, joined, select, sql, string, when
from lakepact.sql.metric_query import Row

_TRINO, _DUCKDB = TrinoDialect(), DuckDbDialect()


def fetch(
    columns: Sequence[Column], query_of: Callable[[list[Sql]], PlannedQuery], tracker: CostTracker, local: DuckDbEngine
) -> Sql:
    """A relation on DuckDB, whose columns are c0, c1 and so on. `query_of` takes the select list.

    Raises QueryFailed.
    """
    if tracker.engine is local:
        planned = query_of(aliased([column.sql for column in columns], "c")[0])
        tracker.progress(planned.purpose)
        path, _ = local.write_parquet(planned.sql)
        local.allow([], path.stat().st_size)
        return sql("read_parquet({})", string(str(path)))
    planned = query_of(aliased([_as_text(column.sql, column.type) for column in columns], "c")[0])
    spool = _Spool(Path(tempfile.mkdtemp(dir=local.scratch), "rows.jsonl"), columns)
    tracker.execute(replace(planned, consumer=spool.write))
    local.allow([spool.path], spool.path.stat().st_size)
    values = [_from_text(identifier(f"c{at}"), column.type) for at, column in enumerate(columns)]
    return sql("({})", select(aliased(values, "c")[0], spool.relation(len(columns))))


class _Spool:
    def __init__(self, path: Path, columns: Sequence[Column]) -> None:
        self.path, self._longest = path, 0
        self._masks = [cache(column.mask) if column.mask else str for column in columns]

    def write(self, rows: Iterable[Row]) -> None:
        with self.path.open("w", encoding="ascii") as file:
            for row in rows:
                line = json.dumps({f"c{at}": self._masks[at](text) for at, text in enumerate(row) if text is not None})
                self._longest = max(self._longest, file.write(line + "\n"))

    def relation(self, width: int) -> Sql:
        types = joined(sql("c{}: 'VARCHAR'", at) for at in range(width))
        template = "read_json({}, format = 'newline_delimited', columns = {{{}}}, maximum_object_size = {})"
        return sql(template, string(str(self.path)), types, max(2**21, 2 * self._longest))


def _as_text(value: Sql, of: ColumnType) -> Sql:
    """Athena's own text for a nested value, a real or bytes does not read back as the same value."""
    if of.is_container:
        return sql("json_format({})", _as_json(value, of))
    if of.kind in FLOATS:
        return _TRINO.shortest_text(value, of)
    if of.kind == "binary":
        return sql(r"regexp_replace(to_hex({}), '(..)', '\\x$1')", value)
    return as_text(_TRINO.utc_of_instant(value) if of.kind == "timestamptz" else value)


def _as_json(value: Sql, of: ColumnType) -> Sql:
    def elements(array: Sql, item_type: ColumnType) -> Sql:
        return _TRINO.each(array, lambda item: _as_json(item, item_type))

    if of.kind == "struct":  # as a map, since Athena's versions differ on whether a row keeps its names
        names = joined(string(name) for name, _ in of.parts)
        members = joined(_as_json(sql("({}).{}", value, identifier(name)), part) for name, part in of.parts)
        return when(is_set(value), sql("CAST(map(ARRAY[{}], ARRAY[{}]) AS JSON)", names, members))
    if of.kind == "map":
        keys = _TRINO.each(sql("map_keys({})", value), lambda key: _as_text(key, of.parts[0][1]))
        return sql("CAST(map({}, {}) AS JSON)", keys, elements(sql("map_values({})", value), of.parts[1][1]))
    return sql("CAST({} AS JSON)", elements(value, of.parts[0][1]) if of.kind == "array" else _as_text(value, of))


def _from_text(text: Sql, of: ColumnType) -> Sql:
    if of.is_container:
        text = sql("from_json({}, {})", text, string(json.dumps(_DUCKDB.type_name(of.with_leaves(VARCHAR)).text)))
    return sql("CAST({} AS {})", text, _DUCKDB.type_name(of))
