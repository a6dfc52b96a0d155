"""Where an object's data is. A target only names the place; `sources/` reads it."""

import re
from dataclasses import dataclass
from os.path import commonpath
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from lakepact.words import listed

if TYPE_CHECKING:
    from lakepact.model.servers import Server

GLUE_CATALOG = "awsdatacatalog"
S3_SCHEMES = ("s3://", "s3a://", "s3n://")

_TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson", ".xlsx", ".gz")
_NAME_PART = re.compile(r'"([^"]+)"|`([^`]+)`|([^.]+)')


class Target:
    """Each kind is a frozen dataclass. Its `str` is shown in results, so it must hold no credentials."""

    source_type: ClassVar[str] = ""  # its key in `servers.SOURCE_TYPES`

    @classmethod
    def from_server(cls, server: "Server", physical_name: str) -> "Target":
        """Where an object of that name is on a server of this type."""
        raise NotImplementedError

    @property
    def label(self) -> str | None:
        """For results. None if it is not known where the data is."""
        return str(self)

    @property
    def table_name(self) -> list[str] | None:
        """The parts of its full name in SQL, if it is a table."""
        return None

    @property
    def location(self) -> str | None:
        """The path or URI that holds it, if it is files."""
        return None

    @property
    def stated_format(self) -> str | None:
        """Of its files, as its server gives it."""
        return None


@dataclass(frozen=True)
class Unresolved(Target):
    reason: str

    @property
    def label(self) -> None:
        return None


@dataclass(frozen=True)
class Access:
    """How a caller with no stack reaches Athena. A stack uses its own workgroup and region."""

    region: str | None = None
    workgroup: str | None = None
    staging_dir: str | None = None


@dataclass(frozen=True)
class CatalogTable(Target):
    source_type = "glue"

    catalog: str
    database: str
    table: str
    access: Access

    @classmethod
    def from_server(cls, server: "Server", physical_name: str) -> Target:
        parts = name_parts(physical_name)
        if not 1 <= len(parts) <= 3:
            return Unresolved(f"{'.'.join(parts)!r} is not table, database.table or catalog.database.table")
        database = parts[-2] if len(parts) > 1 else server.database.lower()
        if not database:
            return Unresolved("the contract has no server, and the object's physicalName names no database")
        catalog = parts[0] if len(parts) == 3 else server.value("catalog").lower() or GLUE_CATALOG
        access = Access(*(server.value(key) or None for key in ("regionName", "workgroup", "stagingDir")))
        return cls(catalog, database, parts[-1], access)

    def __str__(self) -> str:
        return ".".join(self.table_name).removeprefix(f"{GLUE_CATALOG}.")

    @property
    def table_name(self) -> list[str]:
        return [self.catalog, self.database, self.table]


@dataclass(frozen=True)
class S3Path(Target):
    source_type = "s3"

    uri: str
    format: str | None

    @classmethod
    def from_server(cls, server: "Server", physical_name: str) -> Target:
        if server.value("endpointUrl"):
            return Unresolved("the server has an endpointUrl, and Lakepact calls no address that a contract names")
        if not (location := server.value("location", physical_name)).startswith(S3_SCHEMES):
            return Unresolved(f"the server's location, {location!r}, is not an s3:// address")
        return cls(location, server.file_format)

    def __str__(self) -> str:
        return self.uri

    @property
    def location(self) -> str:
        return self.uri

    @property
    def stated_format(self) -> str | None:
        return self.format

    @property
    def is_parquet(self) -> bool:
        return self.format == "parquet" if self.format else not self.uri.lower().endswith(_TEXT_SUFFIXES)


@dataclass(frozen=True)
class LocalFiles(Target):
    source_type = "local"

    paths: tuple[str, ...]  # files, folders or globs
    format: str | None = None

    @classmethod
    def from_server(cls, server: "Server", physical_name: str) -> Target:
        return cls((str(Path(server.folder or "", server.value("path", physical_name))),), server.file_format)

    def __str__(self) -> str:
        return listed(self.paths, 3)

    @property
    def location(self) -> str:
        return commonpath([Path(path).absolute() for path in self.paths])

    @property
    def stated_format(self) -> str | None:
        return self.format


def split_uri(uri: str) -> tuple[str, str]:
    bucket, _, key = uri.partition("://")[2].partition("/")
    return bucket, key


def name_parts(physical_name: str, *, keeps_case: bool = False) -> list[str]:
    return [*map("".join, _NAME_PART.findall(physical_name if keeps_case else physical_name.lower()))]
