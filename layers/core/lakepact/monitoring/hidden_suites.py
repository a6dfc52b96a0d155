"""Keep the names of hidden suites out of what is left of a contract.

A text that names one is withheld whole, since the words around a name tell of the same table.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from typing import Any

from lakepact.formats import Json
from lakepact.results.paths import digest

WITHHELD = "this concerns a suite that you may not see"

# They say what the visible part is, whatever else has the same name.
_IDENTITY = {"apiVersion", "kind", "id", "name", "physicalName", "version", "status", "logicalType", "physicalType"}
_FREE_FORM = {"value", "implementation", "arguments"}


class HiddenNames:
    def __init__(self, hidden: Iterable[str], shown: Iterable[str]) -> None:
        names = {each.lower() for each in hidden if each} - {each.lower() for each in shown}
        self._pattern = re.compile(rf"(?<!\w)({'|'.join(map(re.escape, sorted(names)))})(?!\w)") if names else None

    def are_in(self, value: Any, *, keys_too: bool = False) -> bool:
        """In any text of any JSON value. Keys are the format's own words, except where an author chooses them."""
        if isinstance(value, dict):
            inner = (self.are_in(each, keys_too=keys_too or key in _FREE_FORM) for key, each in value.items())
            return any(inner) or (keys_too and self.are_in([*value]))
        if isinstance(value, list):
            return any(self.are_in(each, keys_too=keys_too) for each in value)
        return isinstance(value, str) and bool(self._pattern and self._pattern.search(value.lower()))

    def clause_id(self, clause_id: str) -> str:
        """A rule may be named after what it is about."""
        scope, _, rule = clause_id.rpartition(":")
        return f"{scope}:rule-{digest(clause_id, length=6)}" if self.are_in(rule) else clause_id

    def kept_from(self, record: Json, *keys: str, always: bool = False) -> Json:
        return record | {key: WITHHELD for key in keys if record.get(key) and (always or self.are_in(record[key]))}


def spellings(name: str | None) -> list[str]:
    """A table is also known without its database, and a path without its last slash."""
    if not name:
        return []
    return [name.rstrip("/")] if "://" in name else [name, name.rpartition(".")[2].strip('"`')]


def export_with_only(export: Json, suites: Collection[str], hidden_names: Iterable[str]) -> Json:
    """Still ODCS: what names a hidden object goes as a whole rule, relationship, server or description."""
    uses, shown, hidden = Counter[str](), list[Json](), list[Json]()
    for each in export.get("schema", ()):
        name = each["name"]
        uses[name] += 1
        (shown if (name if uses[name] == 1 else f"{name}#{uses[name]}") in suites else hidden).append(each)
    names = HiddenNames([*hidden_names, *_names_of(hidden)], _names_of(shown))
    # A service level may name a column without its object.
    columns = HiddenNames(_columns_of(hidden), _columns_of(shown))
    rest = {key: value for key, value in export.items() if key != "slaDefaultElement" or not columns.are_in(value)}
    default = export.get("slaDefaultElement")
    if "slaProperties" in export:
        elements = ((sla_property, sla_property.get("element") or default) for sla_property in export["slaProperties"])
        rest["slaProperties"] = [each for each, of in elements if not (names.are_in(of) or columns.are_in(of))]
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
    kept: Json = {}
    for key, value in node.items():
        if key in _IDENTITY or not names.are_in(value):
            kept[key] = value
        elif isinstance(value, dict):
            kept[key] = _pruned(value, names)
        elif key in ("schema", "properties"):
            kept[key] = [_pruned(each, names) for each in value]
        elif isinstance(value, list) and (others := [each for each in value if not names.are_in(each)]):
            kept[key] = others
    return kept
