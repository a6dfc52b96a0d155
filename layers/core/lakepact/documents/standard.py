"""One version of one standard, as a JSON Schema that validates documents."""

import json
from collections.abc import Hashable, Iterator
from functools import cache
from importlib.resources import files
from typing import Any

from jsonschema import ValidationError, validators
from referencing import Registry

Schema = dict[str, Any]

_ENUM_ENTRY = {"$ref": "#/$defs/EnumValue"}
_ANY_VALUE_OF_ITS_TYPE = {"value", "label", "description"}  # an enum entry's keys that have no pattern and no parts


class Standard:
    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self._parts: dict[str, Standard] = {}
        keywords = {"unevaluatedProperties": self._unevaluated, "required": _required, "uniqueItems": _unique_items}
        base = validators.validator_for(schema)
        self._any_items = base.VALIDATORS["items"]
        draft = validators.extend(base, {**keywords, "items": self._items})  # type: ignore[no-untyped-call]
        self._validator = draft(schema, registry=Registry())  # an empty registry never fetches a $ref

    def part(self, definition: str) -> "Standard":
        """One of its `$defs`, as a standard of its own."""
        if definition not in self._parts:
            shared = {key: self.schema[key] for key in ("$schema", "$defs")}
            self._parts[definition] = Standard(shared | self.schema["$defs"][definition])
        return self._parts[definition]

    def errors(self, data: Any) -> list[ValidationError]:
        return list(self._validator.iter_errors(data))

    def _unevaluated(self, _: Any, allowed: Any, instance: Any, schema: Schema) -> Iterator[ValidationError]:
        """Replaces jsonschema's keyword, which validates each branch again and blames all keys of a failing one."""
        if allowed is False and isinstance(instance, dict):
            unknown = instance.keys() - self.keys_of(schema, instance, with_conditions=False)
            if unknown and unknown - self.keys_of(schema, instance):
                yield ValidationError("unknown keys")

    def _items(self, validator: Any, items: Any, instance: Any, schema: Schema) -> Iterator[ValidationError]:
        """An enum can have thousands of entries. Of those that differ only in their plain values, one is validated."""
        if items != _ENUM_ENTRY or not isinstance(instance, list):
            yield from self._any_items(validator, items, instance, schema)
            return
        valid: set[object] = set()
        for at, entry in enumerate(instance):
            is_plain = isinstance(entry, dict) and entry.keys() <= _ANY_VALUE_OF_ITS_TYPE
            shape = tuple((key, type(value)) for key, value in entry.items()) if is_plain else at
            if shape not in valid:
                errors = [*validator.descend(entry, items, path=at)]
                if not errors:
                    valid.add(shape)
                yield from errors

    def keys_of(self, schema: Schema, instance: Any = None, *, with_conditions: bool = True) -> set[str]:
        """The keys that the schema describes for this instance or, with no instance, for any."""
        keys = set(schema.get("properties", ()))
        branches = [*schema.get("allOf", ()), *schema.get("anyOf", ()), *schema.get("oneOf", ())]
        if "$ref" in schema:
            branches.append(self._resolve(schema["$ref"]))
        if with_conditions and "then" in schema and (instance is None or self._holds(schema["if"], instance)):
            branches.append(schema["then"])
        return keys.union(*(self.keys_of(branch, instance, with_conditions=with_conditions) for branch in branches))

    def _holds(self, condition: Schema, instance: Any) -> bool:
        return bool(self._validator.evolve(schema=condition).is_valid(instance))

    def _resolve(self, reference: str) -> Schema:
        schema = self.schema
        for step in reference.split("/")[1:]:
            schema = schema[step]
        return schema


def _required(_: Any, keys: list[str], instance: Any, __: Schema) -> Iterator[ValidationError]:
    """Like jsonschema's keyword, but the message is the bare key."""
    if isinstance(instance, dict):
        # ODCS v3.0.0 and v3.0.1 define an Athena server's `stagingDir` and then require `staging_dir`.
        wanted = ("stagingDir" if key == "staging_dir" else key for key in keys)
        yield from (ValidationError(key) for key in wanted if key not in instance)


def _unique_items(_: Any, is_wanted: bool, instance: Any, __: Schema) -> Iterator[ValidationError]:
    """Replaces jsonschema's keyword, which compares every pair of objects."""
    if is_wanted and isinstance(instance, list) and len({*map(_hashable, instance)}) < len(instance):
        yield ValidationError("has the same item twice")


def _hashable(value: Any) -> Hashable:
    """Equal where JSON Schema takes the values for equal: 1 and 1.0 are, but 1 and true are not."""
    if isinstance(value, dict):
        return frozenset((key, _hashable(member)) for key, member in value.items())
    return (list, *map(_hashable, value)) if isinstance(value, list) else (isinstance(value, bool), value)


@cache
def standard(family: str, version: str) -> Standard:
    file = files("lakepact.documents") / "standards" / f"{family}-{version}.json"
    return Standard(json.loads(file.read_bytes()))


@cache
def suite_standard() -> Standard:
    return Standard(json.loads((files("lakepact.documents") / "suite.schema.json").read_bytes()))
