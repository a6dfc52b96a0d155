"""A draft contract, written from what is known of the columns so far."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from lakepact.documents.document import ODCS_VERSIONS
from lakepact.formats import Json
from lakepact.model.fields import SchemaObject
from lakepact.model.settings import Grain
from lakepact.model.targets import Target
from lakepact.profiling.drafting import names
from lakepact.profiling.drafting.columns import DraftColumn
from lakepact.profiling.drafting.readings import STRING, Reading, disagree
from lakepact.words import counted

MAX_ENUM_VALUES = 12
ROWS_PER_ENUM_VALUE = 10  # with fewer, the next row may well bring another
ROWS_FOR_ANY_KEY = 100  # with fewer, a column that is not named like a key may be unique by chance

_NEARLY_UNIQUE = 0.01  # the share of the rows that may repeat
_NOT_IN_AN_ID = re.compile(r"[\s.#/\\@!%&^]")
_LABEL = re.compile(r"[^\W\d]+([ /-][^\W\d]+){0,2}")
_FORMATS = {"email": names.EMAIL, "uuid": names.UUID}
_PHYSICAL_NAMES = {"varchar": "string", "integer": "int", "real": "float", "timestamptz": "timestamp"}


@dataclass(frozen=True)
class Cadence:
    column: DraftColumn
    grain: Grain
    is_period: bool  # else a partition is, and the column only tells how fresh the table is
    max_age_in_days: int | None
    is_stale: bool  # so the watch, and a limit on its age, warn at once


@dataclass(frozen=True)
class Relationship:
    columns: tuple[DraftColumn, ...]
    file: str
    parent: SchemaObject
    key: tuple[str, ...]

    @property
    def can_be_written(self) -> bool:
        """ODCS limits the characters of a reference."""
        return bool(re.fullmatch(r"[A-Za-z0-9._-]+", self.file)) and not any(map(_NOT_IN_AN_ID.search, self._ids))

    def targets(self, *, is_to_itself: bool) -> list[str]:
        table, *columns = self._ids
        return [f"{f'{self.file}#' * (not is_to_itself)}{_reference(table, column)}" for column in columns]

    @property
    def _ids(self) -> list[str]:
        nodes = [self.parent.node, *(self.parent.column(name).node for name in self.key)]
        return [node.first_of("id", "name").text for node in nodes]


def _reference(table: str, column: str) -> str:
    return f"schema/{table}/properties/{column}"


@dataclass(eq=False)
class Draft:
    name: str
    physical_name: str
    server: Json
    settings: dict[str, str] = field(default_factory=dict)  # how the files are read, as the user gave it
    columns: list[DraftColumn] = field(default_factory=list)
    rows: int | None = None  # None until they have been counted
    target: Target | None = None  # where the data is, if no server can say
    team: str | None = None
    is_watched: bool = True  # and held to its freshness
    key: tuple[DraftColumn, ...] = ()
    cadence: Cadence | None = None
    relationships: list[Relationship] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)  # for the reader
    object: SchemaObject | None = None  # as it was last compiled for a trial

    def walk(self) -> Iterator[DraftColumn]:
        """Every column, nested ones too."""
        return (nested for column in self.columns for nested in column.walk())

    def document(self, *, is_trial: bool) -> Json:
        """A trial classifies nothing, so that its checks show the values that refute it. It is never printed."""
        spellings = sorted({word for column in self._parsed() for word in column.null_spellings})
        keys = self.possible_keys() if is_trial else [*self.key]
        links = {link.columns[0]: self._targets(link)[0] for link in self.relationships if len(link.columns) == 1}
        ids = self._ids(is_trial=is_trial)
        writer = _Writer(spellings, keys, links, ids, is_trial, has_rows=self.rows != 0)
        how_to_read = _settings(**self.settings, nullValues=spellings, allowEmpty=self.rows == 0)
        table = {
            "name": self.name,
            "physicalName": self.physical_name != self.name and self.physical_name,
            "customProperties": how_to_read + ([] if is_trial else self._how_to_judge()),
            "properties": [writer.property(column, in_sensitive=False) for column in self.columns],
            "relationships": [
                {
                    "from": [_reference(self.name, ids.get(column, column.name)) for column in link.columns],
                    "to": self._targets(link),
                }
                for link in self.relationships
                if len(link.columns) > 1
            ],
        }
        document = {
            "apiVersion": f"v{ODCS_VERSIONS[-1]}",
            "kind": "DataContract",
            "id": self.name,
            "version": "0.1.0",
            "status": "draft",
            "team": self.team and {"name": self.team},
            "servers": self.server and [self.server],
            "schema": [_without_empty(table)],
            "slaProperties": self.service_levels() if self.is_watched else [],
        }
        return _without_empty(document)

    def service_levels(self) -> list[Json]:
        if not (self.cadence and self.cadence.max_age_in_days) or "," in self.cadence.column.name:
            return []  # a comma would part two elements
        latency = {"property": "latency", "value": self.cadence.max_age_in_days, "unit": "d"}
        element = f"{self.name}.{self.cadence.column.name}"
        return [latency | {"element": element, "customProperties": _settings(severity="warn")}]

    @property
    def nearly_unique(self) -> DraftColumn | None:
        """A column that would be the key, but for a few rows."""
        few = max(1, _NEARLY_UNIQUE * (self.rows or 0))
        return next((key for key in self.possible_keys() if 0 < key.repeats <= few), None)

    @property
    def is_stale(self) -> bool:
        return bool(self.cadence and self.cadence.is_stale)

    def _how_to_judge(self) -> list[Json]:
        period = self.cadence if self.cadence and self.cadence.is_period else None
        # A JSON file has a column only if one of its rows has that key.
        has_optional_keys = self.server.get("format") == "json" and any(
            "required" in key.refuted for key in self.walk()
        )
        return _settings(
            mayBeAbsent=has_optional_keys,
            valueSeverity="warn",
            period=period and period.column.name,
            grain=period and period.grain != "day" and period.grain,
            watch=self.is_watched,
        )

    def _ids(self, *, is_trial: bool) -> dict[DraftColumn, str]:
        """A reference cannot hold a name such as `Order ID`. A trial does not know yet which columns will need one."""
        referred = {*self.key, *(column for link in self.relationships if link.columns[1:] for column in link.columns)}
        plain = [_NOT_IN_AN_ID.sub("_", column.name) for column in self.columns]
        return {
            column: name if plain.count(name) == 1 else f"{name}_{position}"
            for position, (column, name) in enumerate(zip(self.columns, plain, strict=True), 1)
            if name != column.name and (is_trial or column in referred)
        }

    def _targets(self, link: Relationship) -> list[str]:
        return link.targets(is_to_itself=link.parent is self.object)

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
        if not self.key and (column_of_repeats := self.nearly_unique):
            repeats = counted(column_of_repeats.repeats, "row")
            yield f"{column_of_repeats.name} would be the primary key, but for a repeated value in {repeats}."
        if self.is_stale and self.is_watched:
            yield "The table has no recent rows. If it is no longer loaded, remove slaProperties and lakepact.watch."
        yield from self.remarks

    def _parsed(self) -> Iterator[DraftColumn]:
        """NA in a column of numbers means no value. In one of strings alone, it may be Namibia."""
        return (column for column in self.walk() if column.reading != STRING)

    def possible_keys(self) -> list[DraftColumn]:
        """Those that a name or a position suggests. A trial tests them in its one scan."""
        rows = ROWS_FOR_ANY_KEY if self.rows is None else self.rows
        named = [column for column in self.columns if names.identifies(column.name, self.name)]
        first = [
            column
            for column in self.columns[:1]
            if rows >= (2 if names.is_identifier(column.name) or column.reading == STRING else ROWS_FOR_ANY_KEY)
        ]
        return [column for column in dict.fromkeys(named + first) if rows and column.may_refer and column.may_be_in_key]


@dataclass(frozen=True)
class _Writer:
    null_spellings: list[str]
    keys: list[DraftColumn]
    links: dict[DraftColumn, str]
    ids: dict[DraftColumn, str]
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
        is_in_composite_key = not self.is_trial and len(self.keys) > 1 and column in self.keys
        return _without_empty(
            {
                "name": column.role == "member" and column.name,
                "id": self.ids.get(column),
                "logicalType": "object" if kind == "map" and not has_entries else kind,
                "physicalType": _physical_type(column),
                "logicalTypeOptions": _without_empty(options),
                "unique" if self.is_trial else "primaryKey": column in self.keys,
                "primaryKeyPosition": is_in_composite_key and self.keys.index(column) + 1,
                "required": is_required,
                "enum": kind == "string" and not is_sensitive and self._enum(column),
                "classification": column.is_sensitive and not (in_sensitive or self.is_trial) and "pii",
                "relationships": column in self.links and [{"to": self.links[column]}],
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
        """The only place at which values are written. While some are rare, others are likely still to come."""
        values, is_category = self._values(column), names.is_category(column.name)
        is_few = 1 < len(values) <= min(MAX_ENUM_VALUES, column.values.total() // ROWS_PER_ENUM_VALUE)
        if not is_few or "enum" in column.refuted or (names.is_identifier(column.name) and not is_category):
            return []
        is_complete = min(column.values[value] for value in values) >= (2 if is_category else ROWS_PER_ENUM_VALUE)
        # What is not named as a category must look like one: a word or two, and not a numbered thing.
        are_labels = all(
            0 < len(value) <= 40
            and value.isprintable()
            and not names.looks_personal(value)
            and (is_category or _LABEL.fullmatch(value))
            for value in values
        )
        is_of_people = names.may_name_a_person(column.name, "")
        return [{"value": value} for value in sorted(values)] if is_complete and are_labels and not is_of_people else []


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
