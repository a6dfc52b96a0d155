"""A contract's servers: which types Lakepact reads, which server a run uses, and where an object is on it."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from pkgutil import resolve_name

from lakepact.documents.node import Node
from lakepact.errors import Refused
from lakepact.model.targets import S3_SCHEMES, Access, CatalogTable, S3Path, Target, Unresolved, name_parts
from lakepact.words import did_you_mean, listed


@dataclass(frozen=True)
class SourceType:
    """Classes are named as `module:Class` and imported on first use, since a run needs few sources' libraries."""

    source: str  # the `Source` that reads it
    # The `Target` for a server of this type. Linting imports it, so its module must be light. None where the key is
    # no server's type, but a table format such as `delta`, or the `source_type` of a target that callers make.
    target: str | None = None
    in_stack: bool = False  # whether a stack may choose such a server. Its access policy still decides on each target


_CATALOG = SourceType("lakepact.sources.glue.source:CatalogSource", "lakepact.model.targets:CatalogTable", True)
_POSTGRES = SourceType("lakepact.sources.postgres.source:PostgresSource", "lakepact.model.hosted_tables:PostgresTable")
SOURCE_TYPES = {
    "athena": _CATALOG,
    "glue": _CATALOG,
    "s3": SourceType("lakepact.sources.glue.source:S3Source", "lakepact.model.targets:S3Path", True),
    "local": SourceType("lakepact.sources.files.source:LocalSource", "lakepact.model.targets:LocalFiles"),
    "duckdb": SourceType("lakepact.sources.duckdb.source:DuckDbSource", "lakepact.sources.duckdb.target:DuckDbTable"),
    "iceberg": SourceType(
        "lakepact.sources.iceberg.source:IcebergSource", "lakepact.sources.iceberg.target:IcebergTable"
    ),
    "postgres": _POSTGRES,
    "postgresql": _POSTGRES,
    "trino": SourceType("lakepact.sources.trino.source:TrinoSource", "lakepact.model.hosted_tables:TrinoTable"),
    "delta": SourceType("lakepact.sources.delta.source:DeltaSource"),
    "frame": SourceType("lakepact.sources.frames.source:FrameSource"),
}
TABLE_FORMATS = ("delta", "iceberg")  # whose sources also take a local or an s3 server with that `format`

_VARIABLE = re.compile(r"\$\{([A-Za-z_][A-Za-z0-9_]*)(?::-([^}]*))?\}")
_OBJECT_NAME = re.compile(r"\$?\{(?:model|object|table)\}")
_SQLGLOT_DIALECTS = {
    **dict.fromkeys(["athena", "glue", "presto", "trino"], "trino"),
    **dict.fromkeys(["local", "duckdb"], "duckdb"),
    **dict.fromkeys(["postgres", "postgresql", "cloudsql"], "postgres"),
    **dict.fromkeys(["sqlserver", "synapse"], "tsql"),
    **{kind: kind for kind in ("bigquery", "clickhouse", "databricks", "hive", "mysql", "oracle")},
    **{kind: kind for kind in ("redshift", "snowflake", "teradata")},
}


def source_type_of(target: Target) -> SourceType:
    """A table format that has a source of its own outranks the place where its files are."""
    stated = target.stated_format or ""
    return SOURCE_TYPES[stated if stated in TABLE_FORMATS else target.source_type]


def _server_types(*, in_stack: bool = False) -> list[str]:
    return [name for name, row in SOURCE_TYPES.items() if row.target and (row.in_stack or not in_stack)]


@dataclass(frozen=True)
class FederatedCatalog:
    """An admin's word that Athena reaches a database server through this catalog."""

    host: str
    database: str
    catalog: str
    port: int | None = None  # else any


@dataclass(frozen=True)
class Server:
    node: Node
    variables: Mapping[str, str]
    folder: Path | None  # that `local` paths start from; None in the stack, which has no files
    catalogs: Sequence[FederatedCatalog] = ()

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
        return self.value("database" if self.kind == "glue" else "schema")

    @property
    def federated_catalog(self) -> FederatedCatalog | None:
        with suppress(KeyError):  # an unset variable
            place = self.value("host").lower(), self.value("database") or self.value("catalog")
            ports = (self.value("port"), "None")
            return next(
                (one for one in self.catalogs if (one.host.lower(), one.database) == place and str(one.port) in ports),
                None,
            )
        return None

    @property
    def file_format(self) -> str | None:
        return self.value("format").lower() or None

    @property
    def encoding(self) -> Node:
        """An unset variable stays as it is written, so that reading the files names it."""
        written = self.node.get("encoding")
        with suppress(KeyError):
            return replace(written, value=self._with_variables(written.text).strip(), spelling=None)
        return written

    def value(self, key: str, table: str = "") -> str:
        """With its variables filled in, and `table` in place of {object}. Raises KeyError for an unset variable."""
        return self._with_variables(_OBJECT_NAME.sub(lambda _: table, self.node.get(key).text))

    def target_of(self, physical_name: str) -> Target:
        try:
            return self._target_of(physical_name)
        except KeyError as unset:
            return self._unset_variable("the server", unset.args[0])

    def named_target(self, written: str, file_format: str | None) -> Target:
        """One that a suite file sets. Only an Athena or a Glue server has anything to add to it."""
        try:
            name = self._with_variables(written.strip())
            if problem := target_problem(name):
                return Unresolved(problem)
            if name.startswith(S3_SCHEMES):
                return S3Path(name, file_format)
            server = self if self.kind in ("athena", "glue") else replace(self, node=Node({}))
            if len(name_parts(name)) == 1 and not server.database:
                return Unresolved(f"the target {name!r} names no database, and no athena or glue server gives one")
            return CatalogTable.from_server(server, name)
        except KeyError as unset:
            return self._unset_variable("the target", unset.args[0])

    def _target_of(self, name: str) -> Target:
        file_format = self.file_format
        if name.startswith(S3_SCHEMES):
            return S3Path(name, file_format)
        if federated := self.federated_catalog:
            return self._through(federated, name)
        row = SOURCE_TYPES.get(self.kind or "glue")
        if self.folder is None and row and not row.in_stack and self.node.get("host").text:
            fix = "ask an admin to map it to an Athena federated catalog in teams.yaml"
            return Unresolved(f"a stack never connects to a {self.kind} server; {fix}")
        if not (row and row.target):
            # A stack hashes this reason into a definition, so there it stays as the first release wrote it.
            *others, last = _server_types() if self.folder else ("athena", "glue", "s3", "local")
            return Unresolved(
                f"the server is of type {self.kind}; Lakepact checks {', '.join(others)} and {last} servers"
            )
        if self.folder is None and not row.in_stack:
            kind = f"{'an' if self.kind[0] in 'aeiou' else 'a'} {self.kind}"
            return Unresolved(f"{kind} server cannot be reached from the stack; add an athena, glue or s3 server")
        target_class: type[Target] = resolve_name(row.target)
        return target_class.from_server(self, name)

    def _through(self, federated: FederatedCatalog, name: str) -> Target:
        parts = name_parts(name)
        if not 1 <= len(parts) <= 3 or parts[:-2] not in ([], [federated.database.lower()]):
            return Unresolved(f"{name!r} is not a table of {federated.database}, which teams.yaml maps to a catalog")
        schema = self.value("schema") or federated.database  # MySQL has no schemas
        *_, schema, table = schema.lower(), *parts
        return CatalogTable(federated.catalog.lower(), schema, table, Access())

    def _unset_variable(self, subject: str, variable: str) -> Unresolved:
        fix = "pass --var or set it in the environment" if self.folder else "add it to the stack's Variables"
        return Unresolved(f"{subject} needs ${{{variable}}}, which is not set; {fix}")

    def _with_variables(self, text: str) -> str:
        def substitute(match: re.Match[str]) -> str:
            return self.variables[match[1]] if match[2] is None else self.variables.get(match[1]) or match[2]

        return _VARIABLE.sub(substitute, text)


def target_problem(written: str) -> str | None:
    name = _VARIABLE.sub("variable", written.strip())
    is_table = "/" not in name and 1 <= len(name_parts(name)) <= 3
    if is_table or name.startswith((*S3_SCHEMES, "variable/")):
        return None
    return f"the target {written!r} is not database.table, catalog.database.table or an s3:// path"


def can_be_checked(server: Node) -> bool:
    kind = server.get("type").text
    return kind in _server_types() and not (kind == "s3" and server.get("endpointUrl").text)


def choose_server(servers: Node, wanted: str | None, as_server: Callable[[Node], Server]) -> Server:
    """The named server, else the first that we can check, preferring a lake or files to a host, and then production."""
    by_name = {server.get("server").text: server for server in servers.items}
    if wanted is not None:
        if wanted not in by_name:
            names = f"its servers are {listed(by_name, 20)}" if by_name else "it has none"
            raise Refused(f"the contract has no server {wanted!r}; {names}{did_you_mean(wanted, by_name)}")
        return as_server(by_name[wanted])

    def rank(server: Server) -> tuple[bool, bool, bool]:
        names = {server.node.get("environment").text.lower(), server.node.get("server").text.lower()}
        is_reachable = server.kind in _server_types(in_stack=server.folder is None) or server.federated_catalog
        is_hosted = bool(is_reachable and server.node.get("host").text)
        return not is_reachable, is_hosted, not names & {"prod", "production"}

    return min(map(as_server, servers.items), key=rank, default=as_server(Node({})))
