"""A dbt project, as both its YAML and its manifest give it."""

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from lakepact.documents.node import Node
from lakepact.errors import CannotRun
from lakepact.formats import Json
from lakepact.importing.tables import Place

_TEXT = r"""\s*['"]([^'"]+)['"]\s*"""
_VERSION = r""",\s*v(?:ersion)?\s*=\s*['"]?([\w.]+)['"]?\s*"""
CALL = re.compile(rf"(?:ref\((?:{_TEXT},)?{_TEXT}(?:{_VERSION})?\)|source\({_TEXT},{_TEXT}\))")


class Name(NamedTuple):
    """What a ref() or a source() asks for."""

    source: str | None
    name: str
    version: str | None = None

    @classmethod
    def called_in(cls, found: re.Match[str]) -> "Name":
        return cls(found[4], found[5]) if found[4] else cls(None, found[2], found[3])


@dataclass
class DbtTest:
    name: str
    kind: str  # such as dbt_utils.recency, or `singular`
    place: Place
    arguments: Json
    config: Json
    description: str = ""
    is_named: bool = False  # by its author


@dataclass(eq=False)
class Resource:
    """A model, seed, snapshot or source table."""

    name: Name
    place: Place
    properties: Node  # its description and its constraints
    columns: list[Node]
    config: Json  # with all that it inherits
    identifier: str
    schema: str | None = None
    is_latest: bool = True
    tests: list[DbtTest] = field(default_factory=list)

    @property
    def versioned_name(self) -> str:
        return f"{self.name.name}_v{self.name.version}".replace(".", "_") if self.name.version else self.name.name


@dataclass
class Project:
    name: str
    is_on_athena: bool = False
    time_zone: str = "UTC"  # its variable dbt_date:time_zone
    resources: list[Resource] = field(default_factory=list)
    singular_tests: list[DbtTest] = field(default_factory=list)
    groups: dict[str, Json] = field(default_factory=dict)  # each one's owner
    own_tests: set[str] = field(default_factory=set)  # the generic tests that its own macros define
    warnings: list[tuple[Place, str]] = field(default_factory=list)

    def note_unit_test(self, name: str, place: Place) -> None:
        self.warnings.append((place, f"the unit test {name} checks a model's SQL and not its data, so it stays in dbt"))


def has_jinja(value: object) -> bool:
    return isinstance(value, str) and bool(re.search(r"\{[{%#]", value))


def is_off(value: object) -> bool:
    return str(value).lower() == "false"


def as_map(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def without_jinja(what: str, value: Any) -> Any:
    if has_jinja(value):
        raise CannotRun(f"its `{what}` is computed by Jinja, which is never run")
    return value
