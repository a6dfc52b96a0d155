"""A draft contract, written from what is known of the columns so far."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from lakepact.documents.document import ODCS_VERSIONS
from lakepact.formats import Json
from lakepact.profiling.drafting import names
from lakepact.profiling.drafting.columns import DraftColumn
from lakepact.profiling.drafting.readings import STRING, Reading, disagree

MAX_ENUM_VALUES = 12
ROWS_PER_ENUM_VALUE = 10  # with fewer, the next row may well bring another
ROWS_FOR_ANY_KEY = 100  # with fewer, a column that is not named like a key may be unique by chance

_FORMATS = {"email": names.EMAIL, "uuid": names.UUID}
_PHYSICAL_NAMES = {"varchar": "string", "integer": "int", "real": "float", "timestamptz": "timestamp"}


@dataclass
class Draft:
    name: str
    physical_name: str
    server: Json
    settings: dict[str, str] = field(default_factory=dict)  # how the files are read, as the user gave it
    columns: list[DraftColumn] = field(default_factory=list)
    rows: int | None = None  # None until they have been counted

    def walk(self) -> Iterator[DraftColumn]:
        """Every column, nested ones too."""
        return (nested for column in self.columns for nested in column.walk())

    def document(self, *, is_trial: bool) -> Json:
        """A trial classifies nothing, so that its checks show the values that refute it. It is never printed."""
        spellings = sorted({word for column in self._parsed() for word in column.null_spellings})
        keys = [key for key in self._possible_keys() if is_trial or not key.refuted & {"unique", "required"}]
        writer = _Writer(spellings, keys if is_trial else keys[:1], is_trial, has_rows=self.rows != 0)
        table = {
            "name": self.name,
            "physicalName": self.physical_name != self.name and self.physical_name,
            "customProperties": _settings(**self.settings, nullValues=spellings, allowEmpty=self.rows == 0),
            "properties": [writer.property(column, in_sensitive=False) for column in self.columns],
        }
        return {
            "apiVersion": f"v{ODCS_VERSIONS[-1]}",
            "kind": "DataContract",
            "id": self.name,
            "version": "0.1.0",
            "status": "draft",
            "servers": [self.server],
            "schema": [_without_empty(table)],
        }

    def warnings(self) -> Iterator[str]:
        """What the data leaves open, for the reader to decide. No value is quoted."""
        for column in self.walk():
            first = column.reading
            if other := next((reading for reading in column.readings() if disagree(first, reading)), None):
                yield f"{column.name} is read with {first}, but {other} fits the values as well."
            elif not (first.logical_type or column.stored):
                cause = "values of several shapes" if "type" in column.refuted else "no value to go by"
                yield f"{column.name} has no type, since it has {cause}."
            elif first == STRING and (most := _majority_reading(column)):
                yield f"{column.name} is a string, though most of its values are of type {most.logical_type}."

    def _parsed(self) -> Iterator[DraftColumn]:
        """NA in a column of numbers means no value. In one of strings alone, it may be Namibia."""
        return (column for column in self.walk() if column.reading != STRING)

    def _possible_keys(self) -> list[DraftColumn]:
        first, rows = self.columns[:1], ROWS_FOR_ANY_KEY if self.rows is None else self.rows
        named = [column for column in self.columns if names.identifies(column.name, self.name)]
        by_position = [
            column for column in first if rows >= (2 if names.is_identifier(column.name) else ROWS_FOR_ANY_KEY)
        ]
        return [
            column for column in named + by_position if rows and column.reading.logical_type in ("string", "integer")
        ]


@dataclass(frozen=True)
class _Writer:
    null_spellings: list[str]
    keys: list[DraftColumn]
    is_trial: bool
    has_rows: bool

    def property(self, column: DraftColumn, *, in_sensitive: bool) -> Json:
        reading = column.reading
        is_sensitive, kind = in_sensitive or column.is_sensitive, reading.logical_type
        inner = {key: self.property(child, in_sensitive=is_sensitive) for key, child in column.children.items()}
        has_entries = kind == "map" and bool(inner) and all(inner.values())
        is_amount = kind in ("integer", "number") and names.is_never_negative(column.name) and self.has_rows
        options = {
            "format": reading.format or (kind == "string" and self._format(column)),
            "minimum": 0 if is_amount and "minimum" not in column.refuted else None,
        }
        is_required = self.has_rows and not column.refuted & {"required", "present"} and column.role == "member"
        return _without_empty(
            {
                "name": column.role == "member" and column.name,
                "logicalType": "object" if kind == "map" and not has_entries else kind,
                "physicalType": _physical_type(column),
                "logicalTypeOptions": _without_empty(options),
                "unique" if self.is_trial else "primaryKey": column in self.keys,
                "required": is_required,
                "enum": kind == "string" and not is_sensitive and self._enum(column),
                "classification": column.is_sensitive and not (in_sensitive or self.is_trial) and "pii",
                "customProperties": _settings(
                    thousandsSeparator=reading.thousands,
                    decimalSeparator=reading.decimal != "." and reading.decimal,
                    mayBeAbsent="present" in column.refuted,
                ),
                "properties": kind == "object" and [*inner.values()],
                "items": kind == "array" and inner.get("item"),
                "map": has_entries and inner,
            }
        )

    def _values(self, column: DraftColumn) -> list[str]:
        return [value for value in column.values if column.stored or value not in self.null_spellings]

    def _format(self, column: DraftColumn) -> str | None:
        values = [] if "format" in column.refuted else self._values(column)
        return next((name for name, form in _FORMATS.items() if values and all(map(form.fullmatch, values))), None)

    def _enum(self, column: DraftColumn) -> list[Json]:
        """The only place at which values are written, so only a column that is named as a category gets them."""
        values = self._values(column)
        is_complete = 1 < len(values) <= min(MAX_ENUM_VALUES, column.values.total() // ROWS_PER_ENUM_VALUE)
        are_labels = all(
            0 < len(value) <= 40 and value.isprintable() and not names.looks_personal(value) for value in values
        )
        is_wanted = names.is_category(column.name) and "enum" not in column.refuted
        return [{"value": value} for value in sorted(values)] if is_wanted and is_complete and are_labels else []


def _majority_reading(column: DraftColumn) -> Reading | None:
    """The reading that nearly all of a string column's values fit, if there is one."""
    values = column.non_null_values
    typical = DraftColumn(column.name, types=column.types)
    typical.see_text(sorted(values)[len(values) // 2] if values else None)
    reading = next(typical.readings(), STRING)
    share = sum(map(reading.fits, values)) / len(values) if reading != STRING else 0
    return reading if 0.9 <= share < 1 or (share == 1 and reading in column.refuted) else None


def _physical_type(column: DraftColumn) -> str | None:
    """None for a container, whose fields state their own."""
    stored = column.stored
    if stored is None or stored.parts or not stored.is_of_the_lake or "physicalType" in column.refuted:
        return None
    return _PHYSICAL_NAMES.get(stored.kind, str(stored))


def _settings(**values: Any) -> list[Json]:
    return [{"property": f"lakepact.{name}", "value": value} for name, value in values.items() if value]


def _without_empty(entries: Json) -> Json:
    return {key: value for key, value in entries.items() if value or (value == 0 and value is not False)}
