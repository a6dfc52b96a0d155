"""A row's columns as the file of failing rows has them. A masked value is never selected, so it cannot leak later."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from lakepact.model.fields import SCALAR_TYPES, Field
from lakepact.model.types import ALL_NULL, VARCHAR, ColumnType, array_of, map_of, struct_of
from lakepact.results.measurement import MASK
from lakepact.sql.builder import Sql, as_text, identifier, is_set, sql, string, when
from lakepact.sql.rows import Rows
from lakepact.sql.samples import masked_if_spanning
from lakepact.sql.table import TEXT
from lakepact.sql.values.reading import NO_TEXT


@dataclass(frozen=True)
class Column:
    sql: Sql
    type: ColumnType = VARCHAR
    mask: Callable[[str], str] | None = None  # for text from Athena that only Python can mask


MASKED = Column(as_text(string(MASK)))

_ROLES = {"struct": {"member"}, "array": {"item"}, "map": {"member", "key", "value"}}


def columns_of(rows: Rows, *, unmasked: bool) -> dict[str, Column]:
    """Text stays as it was written, so a value that does not parse is there to see."""
    fields = {field.column.lower(): field for field in rows.object.fields}
    reader, columns = _Reader(rows, unmasked), {}
    for name, stored in rows.table.columns.parts:
        field = fields.get(name.lower())
        columns[field.column if field else name] = reader.read(identifier(name), stored, field)
    return columns


def returned_column(inputs: Sequence[Rows], value: Sql, of: ColumnType, *, unmasked: bool) -> Column:
    """One that a user's query computes, from nothing that is sensitive or undeclared."""
    for rows in inputs if of == VARCHAR and not unmasked else ():
        value = masked_if_spanning(rows, value, value)
    return Column(value, of) if _is_storable(of) else Column(as_text(value))


def _is_storable(of: ColumnType) -> bool:
    """DuckDB would write a hugeint to Parquet as a double."""
    return of.is_of_the_lake and not of.kind.endswith("hugeint")


@dataclass(frozen=True)
class _Reader:
    rows: Rows
    unmasked: bool

    def read(self, value: Sql, stored: ColumnType, field: Field | None) -> Column:
        """`field` is None for what the contract does not declare."""
        if stored.kind == "checked":
            inner, stored = sql("({}).value", value), stored.parts[1][1]
            value = inner if stored.is_container else sql("coalesce(({0}).misfit, {1}, ({0}).iso)", value, inner)
        if not self.unmasked and (field is None or _may_hide_values(field, stored)):
            return MASKED
        if stored.kind == "struct":
            members = {name: (sql("({}).{}", value, identifier(name)), part) for name, part in stored.parts}
            return self._struct(value, members, field)
        if stored.is_container:
            return (self._array if stored.kind == "array" else self._map)(value, stored, field)
        if stored in (TEXT, VARCHAR):
            return Column(value if self.unmasked else masked_if_spanning(self.rows, value, value))
        if stored == ALL_NULL:
            return Column(NO_TEXT)
        return Column(value, stored) if _is_storable(stored) else Column(as_text(value))

    def _struct(self, value: Sql, members: dict[str, tuple[Sql, ColumnType]], field: Field | None) -> Column:
        declared = _members(field)
        parts = {name: self.read(*member, declared.get(name.lower())) for name, member in members.items()}
        of = struct_of({name: part.type for name, part in parts.items()})
        return Column(when(is_set(value), self.rows.dialect.struct([part.sql for part in parts.values()], of)), of)

    def _array(self, value: Sql, stored: ColumnType, field: Field | None) -> Column:
        items, of = self._elements(value, stored.parts[0][1], field and field.element("item"))
        return Column(items, array_of(of))

    def _map(self, value: Sql, stored: ColumnType, field: Field | None) -> Column:
        (_, key), (_, item) = stored.parts
        if not self.unmasked and (members := _members(field).values()):  # its other keys are undeclared
            found = {member.column: self.rows.dialect.lookup(value, string(member.column)) for member in members}
            return self._struct(value, {name: (entry, item) for name, entry in found.items()}, field)
        values, of = self._elements(sql("map_values({})", value), item, field and field.element("value"))
        return Column(sql("map(map_keys({}), {})", value, values), map_of(VARCHAR if key == TEXT else key, of))

    def _elements(self, array: Sql, stored: ColumnType, field: Field | None) -> tuple[Sql, ColumnType]:
        items = self.rows.dialect.each(array, lambda item: self.read(item, stored, field).sql)
        return items, self.read(array, stored, field).type


def _members(field: Field | None) -> dict[str, Field]:
    return {child.column.lower(): child for child in (field.children if field else ()) if child.role == "member"}


def _may_hide_values(field: Field, stored: ColumnType) -> bool:
    """Whether it is sensitive, or is stored so that its sensitive or undeclared parts cannot be told from the rest."""
    roles = _ROLES.get(stored.kind, set())
    if field.is_sensitive or any(
        child.holds_sensitive for child in field.children if child.role not in roles - {"key"}
    ):
        return True
    if stored.kind == "map":
        return not field.children and field.logical_type != "map"
    return not stored.is_container and stored != ALL_NULL and field.logical_type not in (None, *SCALAR_TYPES)
