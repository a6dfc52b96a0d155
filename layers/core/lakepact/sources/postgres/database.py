"""One read-only, repeatable-read transaction, in which all of a run's tables are read as of the same moment."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import psycopg

from lakepact.errors import CannotVerify
from lakepact.model.hosted_tables import Address, PostgresTable
from lakepact.sources.postgres.columns import StoredColumn
from lakepact.sources.postgres.credentials import HOW_TO_NAME, connection_settings
from lakepact.sql.builder import Sql, identifier
from lakepact.words import did_you_mean

_BEGIN = """
SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY;
SET LOCAL row_security = off;  -- a policy that would hide rows is then an error
SET LOCAL DateStyle = ISO; SET LOCAL TimeZone = UTC; SET LOCAL IntervalStyle = iso_8601;
SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = hex; SET LOCAL standard_conforming_strings = on;
SELECT set_config('lock_timeout', '60s', true) WHERE current_setting('lock_timeout') = '0'
"""
_TABLES = """
SELECT relname, nspname, c.oid FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND lower(nspname) = lower(%s)
"""
# Each column's type, followed through domains and into arrays until a plain one is reached.
_COLUMNS = """
WITH RECURSIVE found AS (
    SELECT attnum, attname, atttypid AS id, atttypmod AS modifier, false AS is_array
    FROM pg_catalog.pg_attribute WHERE attrelid = %s AND attnum > 0 AND NOT attisdropped
  UNION ALL
    SELECT attnum, attname, CASE typtype WHEN 'd' THEN typbasetype ELSE typelem END,
        greatest(modifier, typtypmod), is_array OR typtype <> 'd'
    FROM found JOIN pg_catalog.pg_type t ON t.oid = id WHERE typtype = 'd' OR typcategory = 'A'
)
SELECT attname, CASE WHEN typtype = 'c' THEN 'record' WHEN typnamespace = 'pg_catalog'::regnamespace THEN typname
    ELSE 'text' END, modifier, is_array
FROM found JOIN pg_catalog.pg_type t ON t.oid = id WHERE typtype <> 'd' AND typcategory <> 'A' ORDER BY attnum
"""
# Of the tables that this transaction has read, one whose name or storage is no longer what its snapshot shows.
_REPLACED = """
SELECT latest.identity
FROM pg_catalog.pg_locks CROSS JOIN pg_identify_object('pg_catalog.pg_class'::regclass, relation, 0) latest
    LEFT JOIN pg_catalog.pg_class c ON c.oid = relation LEFT JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
WHERE pid = pg_backend_pid() AND locktype = 'relation' AND latest.type <> 'index' AND latest.schema <> 'pg_catalog'
    AND (latest.identity IS DISTINCT FROM quote_ident(nspname) || '.' || quote_ident(relname)
        OR relfilenode <> pg_relation_filenode(relation))
"""
# The classes of SQLSTATE whose messages are about the connection, privileges or resources, and so quote no value.
_QUOTES_NO_DATA = ("08", "25", "28", "3D", "3F", "40", "42501", "53", "55", "57")


class Database:
    """A failure to connect is kept, so that a contract of many objects makes one attempt."""

    def __init__(self, address: Address, name: str) -> None:
        self._connection: psycopg.Connection[Any] | None = None
        self._why_not = ""
        try:
            self._connection = psycopg.connect(**dict[str, Any](connection_settings(address, name)))
            self._connection.execute(_BEGIN)
        except (psycopg.Error, UnicodeError) as error:
            self._why_not = f"PostgreSQL at {address} cannot be reached: {_cause(error)}"
            if "requirement" in str(error) and '"none"' in str(error):
                self._why_not = f"{address} asks for credentials, and gets none until you {HOW_TO_NAME}"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._connection:
            self._connection.close()

    @contextmanager
    def reading(self, label: str) -> Iterator[psycopg.Cursor[Any]]:
        """In a savepoint, so that one table's error leaves the others readable. Raises CannotVerify."""
        if self._why_not or self._connection is None:
            raise CannotVerify(self._why_not)
        try:
            with self._connection.transaction(), self._connection.cursor() as cursor:
                yield cursor
                # TRUNCATE, ALTER TABLE and a swap by renaming all make a table look empty to an older snapshot.
                if replaced := cursor.execute(_REPLACED).fetchone():
                    why = f"{replaced[0]} was truncated, rewritten or replaced during the run; run it again"
                    raise CannotVerify(f"{label} cannot be read: {why}")
        except psycopg.Error as error:
            raise CannotVerify(f"{label} cannot be read: {_cause(error)}") from None

    def find(self, target: PostgresTable) -> tuple[Sql, list[StoredColumn]]:
        """A name that is spelled exactly so comes first, then the one that PostgreSQL would read without quotes."""
        with self.reading(str(target)) as cursor:
            tables = {(schema, name): oid for name, schema, oid in cursor.execute(_TABLES, [target.schema])}
            alike = [found for found in tables if found[1].lower() == target.table.lower()]
            spellings = [(target.schema, target.table), (target.schema.lower(), target.table.lower())]
            spellings += alike if len(alike) == 1 else []
            if not (name := next((name for name in spellings if name in tables), None)):
                near = did_you_mean(target.table, [name for _, name in tables])
                raise CannotVerify(f"there is no table {target}{near}")
            return identifier(*name), [StoredColumn(*row) for row in cursor.execute(_COLUMNS, [tables[name]])]


def _cause(error: Exception) -> str:
    if isinstance(error, psycopg.Error) and error.sqlstate and not error.sqlstate.startswith(_QUOTES_NO_DATA):
        return f"{type(error).__name__} (SQLSTATE {error.sqlstate})"
    return " ".join(str(error).partition("\n")[0].rpartition(" failed: ")[2].removeprefix("FATAL:").split())
