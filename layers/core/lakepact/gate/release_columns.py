"""The columns of a release: each one's type, at every depth, and the values in it that storing could change."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

from lakepact.documents.node import Node
from lakepact.gate.release_types import Stored, candidate_types, stored_as, usable_type
from lakepact.model.fields import Field, Role
from lakepact.model.types import ALL_NULL, ColumnType
from lakepact.sql.builder import FALSE, TRUE, Sql, any_of, identifier, is_set, select, sql, string, when
from lakepact.sql.rows import Rows, offending
from lakepact.sql.table import ANY
from lakepact.sql.values.mixed_types import changed_by_merging
from lakepact.sql.values.reading import Value, interpret, is_from_text, is_parsed

VALUE_CHANGED = "lakepact: a value would not be stored as it is"


@dataclass(frozen=True)
class Conversion:
    """A field whose values are converted on their way into the release."""

    field: Field
    types: tuple[ColumnType, ...]  # the usual one first
    store: Callable[[Value, ColumnType], Stored]
    is_merged: bool = False  # the delivery's files disagree on its type

    def changes(self, rows: Rows, of: ColumnType) -> tuple[Sql, Sql]:
        """Whether a row has a value that the type would change, and the first such value."""
        return offending(rows, self.field, lambda value: self.store(value, of).is_changed, of_any_type=True)

    def rounds(self, rows: Rows) -> Sql:
        return offending(rows, self.field, lambda value: self.store(value, self.types[0]).is_rounded, of_any_type=True)[
            0
        ]

    def is_lossy(self, rows: Rows) -> Sql:
        return any_of(self.changes(rows, self.types[0])[0], self.rounds(rows))


class ReleaseColumns:
    """Declared columns first, in the contract's order, so that a release's schema does not follow its file's."""

    def __init__(self, rows: Rows, widened: Mapping[Field, ColumnType]) -> None:
        self._rows, self._widened = rows, widened
        self.conversions: list[Conversion] = []
        declared = {field.column.lower(): field for field in rows.object.fields}
        undeclared = [_undeclared(rows, name) for name, _ in rows.table.columns.parts if name.lower() not in declared]
        self._values = {field.column: self._column(field) for field in [*declared.values(), *undeclared]}

    def query(self, *, is_guarded: bool) -> Sql:
        """A guarded query fails with VALUE_CHANGED at the first lossy value. That spares most deliveries a scan."""
        rows = self._rows
        is_lossy = any_of(*(conversion.is_lossy(rows) for conversion in self.conversions))
        guard = sql("CASE WHEN {} THEN {} ELSE TRUE END", is_lossy, rows.dialect.failure(string(VALUE_CHANGED)))
        columns = (sql("{} AS {}", value, identifier(name)) for name, value in self._values.items())
        return select(columns, rows.table.relation, guard if is_guarded and is_lossy != FALSE else TRUE)

    def _column(self, field: Field) -> Sql:
        stored = self._rows.stored_type(field)
        if stored and stored != ALL_NULL and not is_from_text(stored):
            self._note_merging(field, stored)
            if _is_text(field.physical_type) or not is_parsed(field, stored):
                return identifier(field.column)
        return self._convert(field, self._rows.value(field, of_any_type=True), field.physical_type)

    def _note_merging(self, field: Field, merged: ColumnType) -> None:
        found = [layout.columns.find(field.column) for layout in self._rows.table.layouts]
        if others := {column[1] for column in found if column} - {merged, ANY}:
            column = identifier(field.column)
            changed = any_of(*(changed_by_merging(column, own, merged, field) for own in sorted(others, key=str)))
            self.conversions.append(Conversion(field, (merged,), lambda *_: Stored(column, changed), is_merged=True))

    def _convert(self, field: Field, value: Value, physical: ColumnType | None) -> Sql:
        if value.type.is_container:
            self._note_conversion(field, (value.type,), lambda found, _: Stored(found.typed, found.is_misfit))
            return self._container(field, value, physical)
        if _is_text(physical):
            self._note_conversion(field, (value.type,), lambda item, _: Stored(item.shown, item.is_misfit))
            return value.shown
        declared = usable_type(physical, field)
        types = candidate_types(field, value.type, declared)
        store = partial(stored_as, field, dialect=self._rows.dialect, is_declared=declared is not None)
        self._note_conversion(field, types, store)
        return store(value, self._widened.get(field, types[0])).sql

    def _note_conversion(
        self, field: Field, types: tuple[ColumnType, ...], store: Callable[[Value, ColumnType], Stored]
    ) -> None:
        if field.logical_type or field.children:
            self.conversions.append(Conversion(field, types, store))

    def _container(self, field: Field, value: Value, physical: ColumnType | None) -> Sql:
        rows, dialect = self._rows, self._rows.dialect

        def inner(child: Field, name: str, found: Value) -> Sql:
            part = physical.find(name) if physical and physical.kind == value.type.kind else None
            return self._convert(child, found, child.physical_type or (part[1] if part else None))

        if value.type.kind == "struct":
            members = {name: field.child(name) for name, _ in value.type.parts}
            parts = [inner(member, name, rows.member(value, member)) for name, member in members.items()]
            return when(is_set(value.typed), dialect.struct(parts, value.type))
        role: Role = "item" if value.type.kind == "array" else "value"
        child = field.element(role)
        array, stored = rows.elements(value, child)
        items = dialect.each(array, lambda item: inner(child, role, interpret(child, item, stored, dialect)))
        return items if role == "item" else sql("map(map_keys({}), {})", value.typed, items)


def _is_text(physical: ColumnType | None) -> bool:
    return physical is not None and physical.kind == "varchar"


def _undeclared(rows: Rows, name: str) -> Field:
    """Not `SchemaObject.column`, which would take it for the property whose logical name it has."""
    return Field(name, name, name, Node({}), rows.object.settings, is_sensitive=True)
