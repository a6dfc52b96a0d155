"""Which partitions a `lakepact.where` may choose rows from, worked out on their values with no query on Athena."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

import duckdb
from sqlglot import exp

from lakepact.engines.duckdb.connection import connect
from lakepact.engines.duckdb.dialect import DuckDbDialect
from lakepact.errors import CannotVerify
from lakepact.model.fields import SchemaObject
from lakepact.model.types import ColumnType, struct_of
from lakepact.sql.builder import NULL, identifier, joined, sql, string
from lakepact.sql.rows import Rows
from lakepact.sql.table import Table
from lakepact.sql.user.slices import narrowed

_POSITION = identifier("lakepact position")


def partitions_in_slice(
    of: SchemaObject, as_of: datetime, keys: Mapping[str, ColumnType], partitions: Sequence[Mapping[str, str | None]]
) -> set[int]:
    """A side of an AND that needs more than the keys, or that DuckDB cannot work out, rules nothing out."""
    chosen, dialect = set(range(len(partitions))), DuckDbDialect()
    if not (of.slice and keys and partitions):
        return chosen
    columns = [sql("unnest(range({})) AS {}", len(partitions), _POSITION)]
    for key, stored in keys.items():
        values = joined(NULL if (value := found.get(key)) is None else string(value) for found in partitions)
        columns.append(sql("CAST(unnest([{}]) AS {}) AS {}", values, dialect.type_name(stored), identifier(key)))
    rows = Rows(of, Table(of.name, sql("(SELECT {})", joined(columns)), struct_of({**keys})), dialect, as_of)
    written_for, tree = of.slice.read_by("trino")
    tree = tree.unnest()
    with connect() as connection:
        for side in tree.flatten() if isinstance(tree, exp.And) else [tree]:
            if all(of.column(column.name).column.lower() in keys for column in side.find_all(exp.Column)):
                with suppress(CannotVerify, duckdb.Error):
                    query = narrowed(rows, replace(of.slice, trees={written_for: side})).select([_POSITION])
                    chosen &= {position for (position,) in connection.execute(query.text).fetchall()}
    return chosen
