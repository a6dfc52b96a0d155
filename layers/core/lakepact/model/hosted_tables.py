"""Tables on a database server that a contract names by its host: PostgreSQL and Trino."""

import re
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import ip_address
from typing import TYPE_CHECKING, ClassVar, Self
from urllib.parse import unquote, urlsplit

from lakepact.errors import Refused
from lakepact.model.targets import Target, Unresolved, name_parts

if TYPE_CHECKING:
    from lakepact.model.servers import Server

_HOST = re.compile(r"[A-Za-z0-9._:-]+|/[^,\0]*")  # or the folder of a Unix socket


@dataclass(frozen=True)
class Address:
    host: str
    port: int
    from_variables: bool = False  # a contract could spell any secret of the environment into what the host is sent

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    def is_named_by(self, hosts: str, ports: str) -> bool:
        """By a user's own settings, each a list with commas. With no port, they name every port of the host."""
        is_its_port = not ports or str(self.port) in map(str.strip, ports.split(","))
        return is_its_port and self.host.lower() in map(str.strip, hosts.lower().split(","))

    @property
    def may_be_called_unnamed(self) -> bool:
        """With no credentials, though the user has not named it."""
        with suppress(ValueError):
            if ip_address(self.host).is_loopback:
                return True
        return not self.from_variables or self.host == "localhost" or self.host.startswith("/")


@dataclass(frozen=True)
class HostedTable(Target):
    scheme: ClassVar[str]
    default_port: ClassVar[int]
    database_key: ClassVar[str]  # what its server calls the level above a schema

    address: Address
    database: str
    schema: str
    table: str

    @classmethod
    def from_server(cls, server: "Server", physical_name: str) -> Target:
        keys = ("host", cls.database_key, "schema")
        host, database, schema = map(server.value, keys)
        port = server.value("port") or str(cls.default_port)
        if not _HOST.fullmatch(host):
            return Unresolved("the server's host must be one name or address, with no scheme, user or path")
        if not (re.fullmatch("[0-9]{1,5}", port) and 0 < int(port) < 2**16):
            return Unresolved("the server's port is not a number from 1 to 65535")
        address = Address(host, int(port), any(server.value(key) != server.node.get(key).text for key in keys))
        return cls._named(address, database, schema, physical_name)

    @classmethod
    def _named(cls, address: Address, database: str, schema: str, physical_name: str) -> Self | Unresolved:
        parts = name_parts(physical_name, keeps_case=True)
        whole = [database, schema, *parts][-3:] if len(parts) != 2 else [database, *parts]
        if not (1 <= len(parts) <= 3 and all(whole)) or "\0" in "".join(whole):
            return Unresolved(
                f"{physical_name!r} and its server do not name a {cls.database_key}, a schema and a table"
            )
        return cls(address, *whole)

    def __str__(self) -> str:
        return f"{self.scheme}://{self.address}/{self.database}/{self.schema}.{self.table}"

    @property
    def table_name(self) -> list[str]:
        return [self.database.lower(), self.schema.lower(), self.table.lower()]

    @property
    def server(self) -> dict[str, str | int]:
        """As a contract would write it."""
        place: dict[str, str | int] = {"host": self.address.host, "port": self.address.port}
        return {"type": self.source_type, **place, self.database_key: self.database, "schema": self.schema}


@dataclass(frozen=True)
class PostgresTable(HostedTable):
    source_type, scheme, default_port, database_key = "postgres", "postgresql", 5432, "database"


@dataclass(frozen=True)
class TrinoTable(HostedTable):
    source_type, scheme, default_port, database_key = "trino", "trino", 8080, "catalog"


_BY_SCHEME: dict[str, type[HostedTable]] = {"postgres": PostgresTable, "postgresql": PostgresTable, "trino": TrinoTable}
_URL_SCHEMES = tuple(f"{scheme}://" for scheme in _BY_SCHEME)
_WITH_PASSWORD = re.compile(r"[\w+:.-]+://([^/@]*:.*@|.*[?&;]password=)", re.IGNORECASE)


def is_database_url(written: str) -> bool:
    """Any address with a password counts, such as SQLAlchemy's or JDBC's, or a message would show it as a path."""
    return written.startswith(_URL_SCHEMES) or bool(_WITH_PASSWORD.match(written))


def table_at_url(url: str, physical_name: str) -> HostedTable:
    """From SCHEME://HOST[:PORT]/DATABASE[/SCHEMA.TABLE]. Raises Refused, without the text: it may hold a password."""
    kind = _BY_SCHEME.get(url.partition(":")[0], PostgresTable)
    form = f"{kind.scheme}://HOST[:PORT]/{kind.database_key.upper()}/SCHEMA.TABLE"
    if "@" in url or "?" in url or _WITH_PASSWORD.match(url):
        raise Refused(f"write the table as {form}; the user, the password and other settings come from the environment")
    with suppress(ValueError):
        parts = urlsplit(url)
        database, _, name = map(unquote, parts.path.strip("/").partition("/"))
        if parts.hostname and _HOST.fullmatch(parts.hostname):
            address = Address(parts.hostname, parts.port or kind.default_port)
            schema = "public" if kind is PostgresTable else ""
            if isinstance(table := kind._named(address, database, schema, name or physical_name), HostedTable):
                return table
    raise Refused(f"write the table as {form}")


def names_only_a_database(written: str) -> bool:
    return is_database_url(written) and written.rstrip("/").count("/") <= 3
