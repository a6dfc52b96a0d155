"""What an import has read, whichever tool it came from: tables, their columns and their tests."""

import re
from collections.abc import Callable, Container
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from lakepact.contracts.other_tools.assertions import Assertion, quoted
from lakepact.errors import CannotRun
from lakepact.formats import Json

_MAX_NAME = 120  # a file's name has room for twice that


class Place(NamedTuple):
    file: str
    line: int | None = None

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


@dataclass
class Column:
    name: str
    description: str = ""
    data_type: str = ""
    tags: list[str] = field(default_factory=list)
    meta: Json = field(default_factory=dict)


@dataclass(eq=False)
class Test:
    name: str  # as its tool reports it
    kind: str
    key: str  # what the ids of its rules start with
    place: Place
    written: object  # kept in the contract if it is not carried
    description: str = ""
    assertions: list[Assertion] = field(default_factory=list)
    reason: str | None = None  # why it is not carried

    def translated(self, translate: Callable[[], list[Assertion]]) -> "Test":
        try:
            self.assertions = translate()
        except CannotRun as why:
            self.reason = str(why)
        return self


@dataclass(eq=False)
class Table:
    name: str
    physical_name: str
    place: Place
    origins: set[str]  # the project, or the files, that its contract is made from
    key: str = ""  # unique in the import
    id: str = ""
    database: str | None = None  # on Athena
    description: str = ""
    team: Json = field(default_factory=dict)
    tags: list[str] = field(default_factory=list)
    meta: Json = field(default_factory=dict)
    is_exact: bool = False  # its tool holds it to the listed columns and their types
    columns: dict[str, Column] = field(default_factory=dict)  # by name, in lower case
    tests: list[Test] = field(default_factory=list)

    @property
    def file(self) -> str:
        return f"{self.key}.odcs.yaml"

    def column(self, name: str) -> Column:
        return self.columns.setdefault(name.lower(), Column(name))

    def name_in_sql_of(self, reader: "Table") -> str:
        return quoted(self.name if self is reader else f"{self.file}#{self.name}")


@dataclass
class Import:
    tool: str
    tables: dict[str, Table] = field(default_factory=dict)  # by key
    homeless: list[Test] = field(default_factory=list)  # of no table that gets a contract
    warnings: list[tuple[Place, str]] = field(default_factory=list)

    def add(self, table: Table, qualified_name: str, namespace: str | None = None) -> Table:
        """Keys are in lower case, since some file systems take Orders and orders for one file."""
        parts = [re.sub(r"[^a-z0-9_-]+", "_", part) for part in qualified_name.lower().split(".") if part]
        table.key = unused(".".join(parts)[:_MAX_NAME] or "table", self.tables)
        table.id = f"{slug(namespace)}.{table.key}" if namespace else table.key
        self.tables[table.key] = table
        return table


def slug(text: str) -> str:
    """Fit for an ODCS `id`."""
    return re.sub(r"[^\w-]+", "_", text).strip("_")[:_MAX_NAME] or "unnamed"


def unused(name: str, taken: Container[str]) -> str:
    return name if name not in taken else next(other for n in count(2) if (other := f"{name}-{n}") not in taken)
