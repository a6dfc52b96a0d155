"""What is known so far of each column: its shape, the values seen, and the guesses that the data has refuted."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from lakepact.model.fields import SCALAR_TYPES, TEMPORAL_TYPES, Role
from lakepact.model.types import ColumnType
from lakepact.profiling.drafting import names
from lakepact.profiling.drafting.readings import STRING, Reading, is_padded, readings_of
from lakepact.sources.files.text.json_files import Number
from lakepact.sql.table import TEXT
from lakepact.sql.values.parsing import NULL_WORDS

MAX_VALUE_LENGTH = 200
MAX_MEMBERS = 200  # an object with more keys is a map

_MAX_DEPTH = 12
_NUMBERS = ("integer", "number")
_CONTAINERS = {"struct": "object", "array": "array", "map": "map"}


@dataclass(eq=False)
class DraftColumn:
    name: str
    role: Role = "member"
    stored: ColumnType | None = None  # None for text, whose type must be guessed
    container: str | None = None  # its logical type, if it is an object, an array or a map
    children: dict[str, "DraftColumn"] = field(default_factory=dict)
    types: set[str] = field(default_factory=set)  # that its text may be read as
    suggested: str | None = None  # by a catalog, for text of which no value has been seen
    values: Counter[str] = field(default_factory=Counter)
    refuted: set[str | Reading] = field(default_factory=set)  # the readings and clauses that the data broke
    is_sensitive: bool = False
    repeats: int = 0  # the rows that repeat another's value, if a trial has counted them

    @staticmethod
    def of(name: str, stored: ColumnType, *, is_text: bool, role: Role = "member") -> "DraftColumn":
        """`is_text` is for the files under a catalog's table, which only says what their text should be."""
        if stored.kind == "checked":  # JSON, whose rows will tell
            return DraftColumn(name)
        if stored == TEXT:
            return DraftColumn(name, role, types={*SCALAR_TYPES})
        column = DraftColumn(name, role, None if is_text else stored, _CONTAINERS.get(stored.kind))
        for part, of in stored.parts:
            as_role: Any = "member" if stored.kind == "struct" else part
            column.children[part.lower()] = DraftColumn.of(part, of, is_text=is_text, role=as_role)
        kinds = (kind for kind in ("number",) * (stored.kind == "decimal") + SCALAR_TYPES if stored.belongs_to(kind))
        column.suggested = next(kinds, "string" if stored.kind == "binary" else None)
        if stored.kind == "varchar":
            column.types = {*TEMPORAL_TYPES}
        elif is_text and column.suggested:
            column.types = {column.suggested}
        return column

    def walk(self) -> Iterator["DraftColumn"]:
        yield self
        for child in self.children.values():
            yield from child.walk()

    def see_text(self, text: str | None) -> None:
        if text is not None:
            self.values[text[:MAX_VALUE_LENGTH]] += 1

    def see_json(self, value: Any, depth: int = 0) -> None:
        """A JSON string may hold a date, but not a number: whoever quoted it meant text."""
        if value is None or "type" in self.refuted:
            return
        shape = "array" if isinstance(value, list) else "object" if isinstance(value, dict) else None
        seen_shape = "object" if self.container == "map" else self.container
        if depth > _MAX_DEPTH or ((self.container or self.values) and shape != seen_shape):
            self.give_up_type()
        elif isinstance(value, list):
            self.container = "array"
            for item in value:
                self.children.setdefault("item", DraftColumn("item", "item")).see_json(item, depth + 1)
        elif isinstance(value, dict) and self.container != "map":
            self.container = "object"
            for key, member in value.items():
                self.children.setdefault(key.strip().lower(), DraftColumn(key.strip())).see_json(member, depth + 1)
            if len(self.children) > MAX_MEMBERS or any(map(_is_data, value)):
                self.container, self.children = "map", {}
        elif shape is None:
            is_boolean = isinstance(value, bool)
            self.types.update(["boolean"] if is_boolean else _NUMBERS if isinstance(value, Number) else TEMPORAL_TYPES)
            self.see_text(str(value).lower() if is_boolean else value)

    def see_midnights(self) -> None:
        """A workbook's cell at midnight is sampled as a date. Among timestamps, it is one."""
        if any(map(Reading("timestamp").fits, self.values)):
            is_date = Reading("date").fits
            self.values = Counter({text + "T00:00" * is_date(text): count for text, count in self.values.items()})

    def give_up_type(self) -> None:
        self.container, self.children, self.types, self.suggested = None, {}, set(), None
        self.refuted.add("type")

    @property
    def null_spellings(self) -> set[str]:
        """Words such as NA that stand for null. Only text files have them."""
        return set() if self.stored else {value.strip() for value in self.values if value.strip().lower() in NULL_WORDS}

    @property
    def non_null_values(self) -> list[str]:
        nulls = self.null_spellings | ({""} if self.types == {*SCALAR_TYPES} else set())
        return [text for text in (value.strip(" \t\r\n\u00a0") for value in self.values) if text not in nulls]

    @property
    def reading(self) -> Reading:
        """The one that the draft states. If no value or catalog suggests any, its type is empty."""
        return next(self.readings(), None) or Reading(self.container or "")

    @property
    def is_dated(self) -> bool:
        return self.reading.logical_type in ("date", "timestamp")

    @property
    def may_refer(self) -> bool:
        """Whether it could hold the key of another table."""
        is_whole = self.stored is not None and self.stored.kind == "decimal" and not self.stored.scale
        return (is_whole or self.reading.logical_type in ("string", "integer")) and not names.is_measure(self.name)

    @property
    def may_be_in_key(self) -> bool:
        """Names, sentences and measures may differ in every row, and yet identify nothing."""
        if self.is_sensitive:
            return self.may_refer and names.is_surrogate(self.name)
        if names.is_identifier(self.name):
            return self.may_refer
        return self.is_dated or (self.may_refer and not any(" " in value for value in self.non_null_values))

    def readings(self) -> Iterator[Reading]:
        """The likeliest first. None at all if no value or catalog suggests any."""
        values = self.non_null_values
        if self.container or "type" in self.refuted:
            return
        if self.types and values:
            is_code = "string" in self.types and names.is_code(self.name)
            types = self.types - {*_NUMBERS} if is_code else self.types
            fitting = readings_of(tuple(values), frozenset(types), may_be_compact_date=names.is_day(self.name))
            yield from (reading for reading in fitting if reading not in self.refuted)
        if self.suggested and Reading(self.suggested) not in self.refuted and not any(map(is_padded, values)):
            yield Reading(self.suggested)
        if values or self.suggested:
            yield STRING


def _is_data(key: str) -> bool:
    """An object keyed by addresses, ids or days is a map, and its keys must not be written down as names."""
    return not key.strip() or key[0].isdigit() or names.looks_personal(key) or bool(names.UUID.fullmatch(key))
