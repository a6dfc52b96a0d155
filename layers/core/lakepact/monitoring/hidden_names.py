"""Keep the names of hidden objects out of the part of a contract that a viewer sees.

A text that names a hidden object is withheld whole, because the words around the name are about the same table.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from typing import Any

from lakepact.formats import Json
from lakepact.results.paths import digest

WITHHELD = "this concerns an object that you may not see"

# These keys identify what is visible, so they stay even if a hidden object has the same name.
_IDENTITY = {"apiVersion", "kind", "id", "name", "physicalName", "version", "status", "logicalType", "physicalType"}
_FREE_FORM = {"value", "implementation", "arguments"}


class HiddenNames:
    def __init__(self, hidden: Iterable[str], shown: Iterable[str]) -> None:
        names = {name.lower() for name in hidden if name} - {name.lower() for name in shown}
        self._pattern = re.compile(rf"(?<!\w)({'|'.join(map(re.escape, sorted(names)))})(?!\w)") if names else None

    def are_in(self, value: Any, *, keys_too: bool = False) -> bool:
        """Searches every text in a JSON value. Keys are searched only where the contract's author chooses them."""
        if isinstance(value, dict):
            inner = (self.are_in(member, keys_too=keys_too or key in _FREE_FORM) for key, member in value.items())
            return any(inner) or (keys_too and self.are_in([*value]))
        if isinstance(value, list):
            return any(self.are_in(member, keys_too=keys_too) for member in value)
        return isinstance(value, str) and bool(self._pattern and self._pattern.search(value.lower()))

    def clause_id(self, clause_id: str) -> str:
        """Replaces the name of a rule that is named after a hidden object."""
        scope, _, rule = clause_id.rpartition(":")
        return f"{scope}:rule-{digest(clause_id, length=6)}" if self.are_in(rule) else clause_id


def spellings(name: str | None) -> list[str]:
    """A table is also known without its database, and a path without its last slash."""
    if not name:
        return []
    return [name.rstrip("/")] if "://" in name else [name, name.rpartition(".")[2].strip('"`')]


def export_with_only(export: Json, suites: Collection[str], hidden_names: Iterable[str]) -> Json:
    """Drops each whole rule, relationship, server or description that names a hidden object. The rest is still ODCS."""
    uses, shown, hidden = Counter[str](), list[Json](), list[Json]()
    for schema_object in export.get("schema", ()):
        name = schema_object["name"]
        uses[name] += 1
        (shown if (name if uses[name] == 1 else f"{name}#{uses[name]}") in suites else hidden).append(schema_object)
    names = HiddenNames([*hidden_names, *_names_of(hidden)], _names_of(shown))
    # A service level may name a column without its object.
    columns = HiddenNames(_columns_of(hidden), _columns_of(shown))
    rest = {key: value for key, value in export.items() if key != "slaDefaultElement" or not columns.are_in(value)}
    default = export.get("slaDefaultElement")
    if "slaProperties" in export:
        elements = ((level, level.get("element") or default) for level in export["slaProperties"])
        rest["slaProperties"] = [
            level for level, element in elements if not (names.are_in(element) or columns.are_in(element))
        ]
    return _pruned(rest | {"schema": shown}, names)


def _names_of(objects: Iterable[Json]) -> list[str]:
    return [
        name
        for schema_object in objects
        for name in (schema_object["name"], schema_object.get("id", ""), *spellings(schema_object.get("physicalName")))
    ]


def _columns_of(objects: Iterable[Json]) -> list[str]:
    columns = (column for schema_object in objects for column in schema_object.get("properties", ()))
    return [column.get(key, "") for column in columns for key in ("name", "physicalName")]


def _pruned(node: Json, names: HiddenNames) -> Json:
    pruned: Json = {}
    for key, value in node.items():
        if key in _IDENTITY or not names.are_in(value):
            pruned[key] = value
        elif isinstance(value, dict):
            pruned[key] = _pruned(value, names)
        elif key in ("schema", "properties"):
            pruned[key] = [_pruned(member, names) for member in value]
        elif isinstance(value, list) and (others := [member for member in value if not names.are_in(member)]):
            pruned[key] = others
    return pruned
