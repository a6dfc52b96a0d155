"""Tables in a real PostgreSQL."""

import uuid

import duckdb
import psycopg

from lakepact.model.hosted_tables import Address, PostgresTable
from lakepact.model.types import parse_type
from tests.support.contracts import contract_text
from tests.support.postgres_server import HOST
from tests.support.sources import CannotHold, InSource

_TYPES = {"double": "float8", "varchar": "text", "binary": "bytea", "tinyint": "smallint", "uuid": "uuid"}
_TYPES |= {
    kind: kind
    for kind in ("smallint", "integer", "bigint", "real", "boolean", "date", "time", "timestamp", "timestamptz")
}


class InPostgres(InSource):
    def __init__(self, folder, server):
        super().__init__(folder)
        self.postgres, self.schema = server, f"s{uuid.uuid4().hex[:8]}"
        self.server = {"server": "db", "type": "postgres", "host": HOST, "port": server.port}
        self.server |= {"database": "postgres", "schema": self.schema}
        self.url = f"postgresql://{HOST}:{server.port}/postgres/{self.schema}"
        self.execute(f"CREATE SCHEMA {self.schema}")

    def execute(self, statements):
        with self.postgres.connect() as connection:
            connection.execute(f"SET search_path = {self.schema}; {statements}")

    def contract(self, schema_object, server=None, **top):
        return contract_text(schema_object, servers=[self.server | (server or {})], **top)

    def store(self, parquet):
        name = f"t{uuid.uuid4().hex[:8]}"
        with duckdb.connect() as local, self.postgres.connect() as connection:
            rows = local.execute("SET TimeZone = 'UTC'").read_parquet(str(parquet))
            types = {column: parse_type(str(of)) for column, of in zip(rows.columns, rows.types, strict=True)}
            quoted = {'"{}"'.format(column.replace('"', '""')): of for column, of in types.items()}
            connection.execute(
                f"CREATE TABLE {self.schema}.{name} ({', '.join(f'{c} {_type(of)}' for c, of in quoted.items())})"
            )
            texts = rows.select(", ".join(f"{c}::VARCHAR{'[]' * (of.kind == 'array')}" for c, of in quoted.items()))
            try:
                with connection.cursor().copy(f"COPY {self.schema}.{name} FROM STDIN") as copy:
                    for row in texts.fetchall():
                        copy.write_row(row)
            except psycopg.DataError as error:  # such as text with a NUL
                raise CannotHold(error) from None
        return PostgresTable(Address(HOST, self.postgres.port), "postgres", self.schema, name)


def _type(of):
    if of.kind == "array" and not of.parts[0][1].is_container:
        return f"{_type(of.parts[0][1])}[]"
    if of.kind == "decimal":
        return str(of)
    if of.kind not in _TYPES or of.in_nanoseconds:
        raise CannotHold(of)
    return _TYPES[of.kind]
