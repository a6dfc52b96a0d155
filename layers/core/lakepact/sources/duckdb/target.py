"""A table in a DuckDB database file, as a target."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from lakepact.model.targets import Target, Unresolved, name_parts

if TYPE_CHECKING:
    from lakepact.model.servers import Server


def is_duckdb_file(path: str) -> bool:
    """A name that ends in .db may be any program's, so such a file's header decides."""
    if path.lower().endswith(".db"):
        with suppress(OSError, ValueError), Path(path).open("rb") as file:
            return file.read(12)[8:] == b"DUCK"
    return path.lower().endswith((".duckdb", ".ddb"))


@dataclass(frozen=True)
class DuckDbTable(Target):
    source_type = "duckdb"

    path: str
    schema: str
    table: str

    @classmethod
    def from_server(cls, server: "Server", physical_name: str) -> Target:
        database = server.value("database")
        if not database or database.startswith((":memory:", "md:", "motherduck:")) or "://" in database:
            return Unresolved("the server's database is not the path of a file on this machine")
        return cls.named(str(Path(server.folder or "", database)), physical_name, server.value("schema"))

    @classmethod
    def named(cls, path: str, physical_name: str, schema: str = "") -> Target:
        if not 1 <= len(parts := name_parts(physical_name)) <= 3:
            return Unresolved(f"{physical_name!r} is not table, schema.table or database.schema.table")
        return cls(path, *[schema.lower() or "main", *parts][-2:])

    def __str__(self) -> str:
        return f"{self.schema}.{self.table} in {self.path}"

    @property
    def table_name(self) -> list[str]:
        return [Path(self.path).stem.lower(), self.schema, self.table]
