"""Fit a JSON value, or a cell, to the shape that its field declares, and note where it does not fit."""

import json
from collections.abc import Iterator
from datetime import date, datetime, time
from typing import Any

from lakepact.errors import CannotVerify
from lakepact.model.fields import SCALAR_TYPES, TEMPORAL_TYPES, Field
from lakepact.model.types import ColumnType, array_of, map_of
from lakepact.sources.files.opening import MAX_COLUMNS
from lakepact.sources.files.text.json_files import Number, Spellings, decode
from lakepact.sql.table import TEXT, checked

Fitted = dict[str, Any] | None


class ErrorCell(str):
    """What a spreadsheet shows for a formula that has no value, such as #N/A."""

    __slots__ = ()


class Shape:
    """One field's. It learns, from the values that it is given, which members the data has."""

    def __init__(self, field: Field | None) -> None:
        self.field = field
        children, logical = (field.children, field.logical_type) if field else ([], None)
        self._members = {child.column.lower(): Shape(child) for child in children if child.role == "member"}
        roles = {child.role: child for child in children}
        if logical in SCALAR_TYPES or not (logical or children):
            self.kind = "scalar"
        elif self._members:
            self.kind = "struct"
        else:
            self.kind = "array" if "item" in roles or logical in ("array", "vector") else "map"
        if self.kind in ("array", "map"):
            self._inner = Shape(roles.get("item") or roles.get("value"))
        self._decimal_separator = field.settings.text("decimalSeparator", ".") if field else "."
        self._objects_seen, self._spellings = False, Spellings()
        self._members_seen: set[str] = set()

    def clashing_keys(self) -> Iterator[tuple[Field | None, dict[str, str]]]:
        """At any depth, the keys that one object spells in several ways, each with the field that declares it."""
        for name, spellings in self._spellings.clashes.items():
            yield self._members[name].field if name in self._members else None, spellings
        for inner in [self._inner] if self.kind in ("array", "map") else self._members.values():
            yield from inner.clashing_keys()

    def stored_type(self) -> ColumnType:
        if self.kind == "struct":
            wanted = self._members_seen if self._objects_seen else self._members
            order = sorted(self._members, key=lambda name: "" if self._members[name].field else name)
            parts = [(name, self._members[name].stored_type()) for name in order if name in wanted]
            return checked(ColumnType("struct", parts=tuple(parts) or ((" ", TEXT),)))  # a struct cannot be empty
        if self.kind == "scalar":
            return checked(TEXT)
        inner = self._inner.stored_type()
        return checked(array_of(inner) if self.kind == "array" else map_of(TEXT, inner))

    def fit(self, value: Any) -> Fitted:
        if value is None:
            return None
        if isinstance(value, ErrorCell):
            return {"misfit": value}
        if self.kind == "scalar":
            return self._fit_scalar(value)
        if self.kind == "array" and isinstance(value, list):
            return {"value": [self._inner.fit(item) for item in value]}
        if self.kind == "array" or not isinstance(value, dict):
            return {"misfit": _name_of_shape(value)}
        if self.kind == "map":
            return {"value": {key: self._inner.fit(item) for key, item in value.items()}}
        members = self._spellings.named(value)
        for name in members.keys() - self._members_seen:
            self._members.setdefault(name, Shape(None))
            self._members_seen.add(name)
        if len(self._members) > MAX_COLUMNS:
            raise CannotVerify(f"an object has more than {MAX_COLUMNS:,} different keys; declare it as a map")
        self._objects_seen = True
        return {"value": {name: self._members[name].fit(member) for name, member in members.items()}}

    def fit_cell(self, cell: str | date | time) -> str:
        """For a container, the cell holds JSON."""
        if cell == "" or (self.field and cell in self.field.settings.texts("nullValues")):
            return ""
        try:
            if self.kind == "scalar" or isinstance(cell, ErrorCell) or not isinstance(cell, str):
                return json.dumps(self.fit(cell))
            return json.dumps(self.fit(decode(cell)))
        except ValueError:
            return json.dumps({"misfit": "(text that is not JSON)"})

    def text_of(self, cell: str | date | time) -> str:
        """As the field's own settings would have it written, where those only choose a separator."""
        logical = self.field and self.field.logical_type
        if isinstance(cell, Number) and logical in ("integer", "number"):
            return cell.replace(".", self._decimal_separator)
        if isinstance(cell, datetime) and cell.time() == time() and logical not in ("timestamp", "time"):
            return cell.date().isoformat()
        return (
            cell
            if isinstance(cell, str)
            else f"{cell}T00:00"
            if type(cell) is date and logical == "timestamp"
            else cell.isoformat()
        )

    def _fit_scalar(self, value: Any) -> Fitted:
        if isinstance(value, list | dict):
            is_declared = self.field is not None and self.field.logical_type is not None
            return {"misfit": _name_of_shape(value)} if is_declared else {"value": as_json(value)}
        if isinstance(value, bool):
            return {"value": "true" if value else "false"}
        has_format = self.field is not None and self.field.date_format and self.field.logical_type in TEMPORAL_TYPES
        return {"iso" if has_format and not isinstance(value, str) else "value": self.text_of(value)}


def as_json(value: Any) -> str:
    if isinstance(value, list):
        return f"[{','.join(map(as_json, value))}]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{as_json(key)}:{as_json(item)}" for key, item in value.items()) + "}"
    return value if isinstance(value, Number) else json.dumps(value, ensure_ascii=False)


def _name_of_shape(value: Any) -> str:
    """Never the value itself, which may hold what is sensitive or undeclared."""
    return "(an array)" if isinstance(value, list) else "(an object)" if isinstance(value, dict) else "(a single value)"
