"""Where an object's data is: from its physical name and the contract's server."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from lakepact.documents.node import Node
from lakepact.errors import Refused
from lakepact.words import did_you_mean, listed

GLUE_CATALOG = "awsdatacatalog"

_LAKE_SERVERS = ("athena", "glue", "s3")
_S3_SCHEMES = ("s3://", "s3a://", "s3n://")
_TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson", ".xlsx", ".gz")
_VARIABLE = re.compile(r"\$\{([A-Za-z_][A-Za-z0-9_]*)(?::-([^}]*))?\}")
_OBJECT_NAME = re.compile(r"\$?\{(?:model|object|table)\}")
_NAME_PART = re.compile(r'"([^"]+)"|`([^`]+)`|([^.]+)')
_SQLGLOT_DIALECTS = {
    **dict.fromkeys(["athena", "glue", "presto", "trino"], "trino"),
    **dict.fromkeys(["local", "duckdb"], "duckdb"),
    **dict.fromkeys(["postgres", "postgresql", "cloudsql"], "postgres"),
    **dict.fromkeys(["sqlserver", "synapse"], "tsql"),
    **{kind: kind for kind in ("bigquery", "clickhouse", "databricks", "hive", "mysql", "oracle")},
    **{kind: kind for kind in ("redshift", "snowflake", "teradata")},
}


@dataclass(frozen=True)
class Access:
    """How a caller with no stack reaches the server. A stack uses its own workgroup and region."""

    region: str | None = None
    workgroup: str | None = None
    staging_dir: str | None = None


@dataclass(frozen=True)
class CatalogTable:
    catalog: str
    database: str
    table: str
    access: Access

    def __str__(self) -> str:
        return f"{self.catalog}.{self.database}.{self.table}".removeprefix(f"{GLUE_CATALOG}.")


@dataclass(frozen=True)
class S3Path:
    uri: str
    format: str | None

    def __str__(self) -> str:
        return self.uri

    @property
    def is_parquet(self) -> bool:
        return self.format == "parquet" if self.format else not self.uri.lower().endswith(_TEXT_SUFFIXES)


@dataclass(frozen=True)
class LocalFiles:
    paths: tuple[str, ...]  # files, folders or globs

    def __str__(self) -> str:
        return listed(self.paths, 3)


@dataclass(frozen=True)
class Unresolved:
    reason: str


Target = CatalogTable | S3Path | LocalFiles | Unresolved


@dataclass(frozen=True)
class Server:
    node: Node
    variables: Mapping[str, str]
    folder: Path | None  # that `local` paths start from; None in the stack, which has no files

    @property
    def kind(self) -> str:
        return self.node.get("type").text

    @property
    def dialect(self) -> str | None:
        """Of the SQL written for this server, by sqlglot's name. None leaves it to the running engine."""
        if self.kind == "s3":
            return "duckdb" if self.node.get("format").text.lower() in ("csv", "json") else "trino"
        return _SQLGLOT_DIALECTS.get(self.kind)

    @property
    def database(self) -> str:
        return self._value("database" if self.kind == "glue" else "schema")

    @property
    def encoding(self) -> Node:
        """An unset variable stays as it is written, so that reading the files names it."""
        written = self.node.get("encoding")
        with suppress(KeyError):
            return replace(written, value=self._filled(written.text).strip(), spelling=None)
        return written

    def target_of(self, physical_name: str) -> Target:
        try:
            return self._target_of(physical_name)
        except KeyError as unset:
            return self._lacking("the server", unset.args[0])

    def named_target(self, written: str, file_format: str | None) -> Target:
        """One that a suite file sets. Only an Athena or a Glue server has anything to add to it."""
        try:
            name = self._filled(written.strip())
            if problem := target_problem(name):
                return Unresolved(problem)
            if name.startswith(_S3_SCHEMES):
                return S3Path(name, file_format)
            server = self if self.kind in ("athena", "glue") else replace(self, node=Node({}))
            if len(name_parts(name)) == 1 and not server.database:
                return Unresolved(f"the target {name!r} names no database, and no athena or glue server gives one")
            return server._catalog_table(name_parts(name))
        except KeyError as unset:
            return self._lacking("the target", unset.args[0])

    def _lacking(self, subject: str, variable: str) -> Unresolved:
        fix = "pass --var or set it in the environment" if self.folder else "add it to the stack's Variables"
        return Unresolved(f"{subject} needs ${{{variable}}}, which is not set; {fix}")

    def _value(self, key: str, table: str = "") -> str:
        return self._filled(_OBJECT_NAME.sub(lambda _: table, self.node.get(key).text))

    def _filled(self, text: str) -> str:
        def substitute(match: re.Match[str]) -> str:
            return self.variables[match[1]] if match[2] is None else self.variables.get(match[1]) or match[2]

        return _VARIABLE.sub(substitute, text)

    def _target_of(self, name: str) -> Target:
        file_format = self._value("format").lower() or None
        if name.startswith(_S3_SCHEMES):
            return S3Path(name, file_format)
        if self.kind == "s3":
            if self._value("endpointUrl"):
                return Unresolved("the server has an endpointUrl, and Lakepact calls no address that a contract names")
            if not (location := self._value("location", name)).startswith(_S3_SCHEMES):
                return Unresolved(f"the server's location, {location!r}, is not an s3:// address")
            return S3Path(location, file_format)
        if self.kind == "local":
            if self.folder is None:
                return Unresolved("a local server cannot be reached from the stack; add an athena, glue or s3 server")
            return LocalFiles((str(self.folder / self._value("path", name)),))
        if self.kind and self.kind not in _LAKE_SERVERS:
            return Unresolved(f"the server is of type {self.kind}; Lakepact checks athena, glue, s3 and local servers")
        return self._catalog_table(name_parts(name))

    def _catalog_table(self, parts: list[str]) -> Target:
        if not 1 <= len(parts) <= 3:
            return Unresolved(f"{'.'.join(parts)!r} is not table, database.table or catalog.database.table")
        database = parts[-2] if len(parts) > 1 else self.database.lower()
        if not database:
            return Unresolved("the contract has no server, and the object's physicalName names no database")
        catalog = parts[0] if len(parts) == 3 else self._value("catalog").lower() or GLUE_CATALOG
        access = Access(*(self._value(key) or None for key in ("regionName", "workgroup", "stagingDir")))
        return CatalogTable(catalog, database, parts[-1], access)


def split_uri(uri: str) -> tuple[str, str]:
    bucket, _, key = uri.partition("://")[2].partition("/")
    return bucket, key


def name_parts(physical_name: str) -> list[str]:
    return ["".join(part).lower() for part in _NAME_PART.findall(physical_name)]


def target_problem(written: str) -> str | None:
    name = _VARIABLE.sub("variable", written.strip())
    is_table = "/" not in name and 1 <= len(name_parts(name)) <= 3
    if is_table or name.startswith((*_S3_SCHEMES, "variable/")):
        return None
    return f"the target {written!r} is not database.table, catalog.database.table or an s3:// path"


def can_be_checked(server: Node) -> bool:
    kind = server.get("type").text
    return kind in (*_LAKE_SERVERS, "local") and not (kind == "s3" and server.get("endpointUrl").text)


def choose_server(servers: Node, wanted: str | None, *, can_read_files: bool) -> Node:
    """The named server, else the first that we can check, preferring production."""
    by_name = {server.get("server").text: server for server in servers.items}
    if wanted is not None:
        if wanted not in by_name:
            known = f"its servers are {listed(by_name, 20)}" if by_name else "it has none"
            raise Refused(f"the contract has no server {wanted!r}; {known}{did_you_mean(wanted, by_name)}")
        return by_name[wanted]

    def rank(server: Node) -> tuple[bool, bool]:
        kind = server.get("type").text
        names = {server.get("environment").text.lower(), server.get("server").text.lower()}
        is_reachable = kind in _LAKE_SERVERS or (kind == "local" and can_read_files)
        return not is_reachable, not names & {"prod", "production"}

    return min(servers.items, key=rank, default=Node({}))
