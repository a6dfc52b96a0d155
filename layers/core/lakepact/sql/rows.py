"""An object's fields, found in a table's columns."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property, partial

from lakepact.errors import CannotVerify
from lakepact.model.fields import SCALAR_TYPES, Field, SchemaObject
from lakepact.model.types import ALL_NULL, ColumnType, array_of, map_of
from lakepact.sql import guards
from lakepact.sql.builder import (
    FALSE,
    TRUE,
    Sql,
    all_of,
    any_of,
    count_where,
    identifier,
    is_set,
    named,
    select,
    sql,
    string,
    when,
)
from lakepact.sql.dialect import Dialect
from lakepact.sql.table import ANY, TEXT, Table
from lakepact.sql.values.athena_casts import (
    holds_unsigned,
    is_marked,
    misreading,
    misreading_within,
    unless_wrapped,
)
from lakepact.sql.values.mixed_types import guard_against_merging
from lakepact.sql.values.reading import NO_TEXT, Value, interpret, mismatch
from lakepact.words import did_you_mean

MAX_REPEATED_LEVELS = 6  # each doubles the size of a query
_CONTAINERS = {"member": ("struct", "map"), "item": ("array",), "key": ("map",), "value": ("map",)}


class AbsentColumn(CannotVerify):
    def __init__(self, field: Field, reason: str) -> None:
        super().__init__(reason)
        self.field = field


@dataclass(frozen=True)
class Rows:
    object: SchemaObject
    table: Table
    dialect: Dialect
    as_of: datetime
    in_slice: Sql = TRUE  # the WHERE of every query on the object
    rounded: frozenset[str] = frozenset()  # columns of timestamps that the engine gives only to the millisecond
    row_filter: Sql = TRUE  # narrows one check, and so goes inside its aggregates: the scan is shared

    def where(self, condition: Sql) -> "Rows":
        """Only the rows in which the condition is true. A metric that reads no rows is not affected."""
        return replace(self, row_filter=all_of(self.row_filter, named(sql("coalesce({}, FALSE)", condition))))

    @property
    def is_counted(self) -> Sql:
        """The shared scan also sees malformed lines, and the rows that the filter leaves out."""
        return all_of(self.table.is_whole_row, self.row_filter)

    def select(self, columns: Iterable[Sql], where: Sql = TRUE) -> Sql:
        return select(columns, self.table.relation, all_of(self.in_slice, self.is_counted, where))

    def count(self, condition: Sql = TRUE) -> Sql:
        return count_where(all_of(self.is_counted, condition))

    def filtered(self, value: Sql) -> Sql:
        """For an aggregate that skips nulls. In a malformed line, every value is null already."""
        return when(self.row_filter, value)

    def stored_type(self, field: Field) -> ColumnType | None:
        """None if the field is absent and may be. Raises AbsentColumn if it may not."""
        for path, why in self.table.ambiguous:
            if any(step.path == path for step in field.lineage):
                raise CannotVerify(f"{path} {why}")
        for layout in self.table.layouts:
            self._type_in(layout.columns, field, f" in {layout.file}")
        return self._type_in(self.table.columns, field, "")

    def mismatch(self, field: Field) -> str | None:
        places = [*((layout.columns, f" in {layout.file}") for layout in self.table.layouts), (self.table.columns, "")]
        for columns, place in places:
            stored = self._type_in(columns, field, place)
            if stored and (why := misreading(stored) or (not is_marked(stored) and mismatch(field, stored))):
                return f"{field.path}{place} is {why}"
        return None

    def value(self, field: Field, *, of_any_type: bool = False) -> Value:
        """The value of a field that is not inside an array or a map."""
        found: list[Value] = []

        def capture(value: Value) -> Sql:
            found.append(value)
            return value.typed

        self.collect(field, capture, of_any_type=of_any_type)
        return found[0]

    def collect(self, field: Field, leaf: Callable[[Value], Sql], *, of_any_type: bool = False) -> Sql:
        """Applies `leaf` to the field's value. If a row holds many values, gives an array of the results."""
        self.stored_type(field)
        if sum(step.role != "member" for step in field.lineage) > MAX_REPEATED_LEVELS:
            raise CannotVerify(f"it lies inside more than {MAX_REPEATED_LEVELS} arrays or maps")
        if not of_any_type and (why := self.mismatch(field)):
            raise CannotVerify(f"{why}, so its values are not checked")
        column, *steps = field.lineage
        found = self._find(self.table.columns, column.column)
        outermost = self._read(column, found and identifier(found[0]), found and found[1])
        if of_any_type:
            return self._descend(outermost, steps, leaf)
        guarded = self.unless_changed(field)
        return self._descend(outermost, steps, lambda value: leaf(replace(value, typed=guarded(value.typed))))

    def unless_changed(self, field: Field) -> Callable[[Sql], Sql]:
        """Wraps a value so that the query stops if the engine may have changed it while reading the files."""
        layouts = self.table.layouts
        files = {
            own: layout.file for layout in layouts if (own := self._type_in(layout.columns, field, "")) and own != ANY
        }
        for own, file in files.items():
            if why := misreading_within(own):
                raise CannotVerify(f"{field.path} in {file} is {why}, so its values are not checked")
        if any(map(holds_unsigned, files)):
            return lambda value: unless_wrapped(value, files, self.dialect)
        merged = self._type_in(self.table.columns, field, "") or ANY
        return guard_against_merging(field, merged, files if self.table.merges_types else {}, self.dialect)

    def _descend(self, value: Value, steps: list[Field], leaf: Callable[[Value], Sql]) -> Sql:
        if not steps:
            return leaf(value)
        step, *rest = steps
        if step.role == "member":
            return self._descend(replace(self.member(value, step), is_reachable=is_set(value.typed)), rest, leaf)
        array, item_type = self.elements(value, step)
        leaves = self.dialect.each(array, lambda item: self._descend(self._read(step, item, item_type), rest, leaf))
        return sql("flatten({})", leaves) if any(later.role != "member" for later in rest) else leaves

    def member(self, parent: Value, field: Field) -> Value:
        if parent.type.kind == "map":
            return self._read(field, self.dialect.lookup(parent.typed, string(field.column)), parent.type.parts[1][1])
        found = parent.type.find(field.column)
        return self._read(field, found and sql("({}).{}", parent.typed, identifier(found[0])), found and found[1])

    def elements(self, parent: Value, field: Field) -> tuple[Sql, ColumnType]:
        """An array of the items, keys or values, and their stored type."""
        arrays = {
            "item": parent.typed,
            "key": sql("map_keys({})", parent.typed),
            "value": sql("map_values({})", parent.typed),
        }
        return arrays[field.role], dict(parent.type.parts)[field.role]

    def _read(self, field: Field, stored: Sql | None, of: ColumnType | None) -> Value:
        if stored is None or of is None or of == ALL_NULL:
            of = declared_shape(field)
            stored = sql("CAST(NULL AS {})", self.dialect.type_name(of)) if of.is_container else NO_TEXT
        return interpret(field, stored, of, self.dialect)

    @cached_property
    def _by_name(self) -> dict[int, dict[str, tuple[str, ColumnType]]]:
        """Tables can have thousands of columns, so their names are indexed."""
        tables = [self.table.columns, *(layout.columns for layout in self.table.layouts)]
        return {id(table): {part[0].lower(): part for part in table.parts} for table in tables}

    def _find(self, struct: ColumnType, name: str) -> tuple[str, ColumnType] | None:
        index = self._by_name.get(id(struct))
        return struct.find(name) if index is None else index.get(name.lower())

    def _type_in(self, columns: ColumnType, field: Field, place: str) -> ColumnType | None:
        current = columns
        for step in field.lineage:
            container = current.parts[1][1] if current.kind == "checked" else current
            if container in (ANY, ALL_NULL):
                return container
            if container.kind not in _CONTAINERS[step.role]:
                parent = step.parent.path if step.parent else ""
                raise CannotVerify(f"{parent}{place} is {container}, which cannot hold {step.path}")
            if step.role != "member" or container.kind == "map":
                current = dict(container.parts)["value" if step.role == "member" else step.role]
            elif found := self._find(container, step.column):
                current = found[1]
            elif step.settings.flag("mayBeAbsent") and step.node.members:
                return None
            else:
                raise AbsentColumn(step, f"there is no column {step.column!r}{place}{self._near(step, container)}")
        return current

    def _near(self, field: Field, container: ColumnType) -> str:
        declared = {
            sibling.column.lower() for sibling in (field.parent.children if field.parent else self.object.fields)
        }
        return did_you_mean(field.column, [name for name, _ in container.parts if name.lower() not in declared], 0.6)


def declared_shape(field: Field) -> ColumnType:
    """The type that a field would have in a text file."""
    if field.logical_type in SCALAR_TYPES or (field.logical_type is None and not field.children):
        return TEXT
    by_role = {child.role: declared_shape(child) for child in field.children}
    if "member" in by_role:
        members = [child for child in field.children if child.role == "member"]
        return ColumnType("struct", parts=tuple({member.column: declared_shape(member) for member in members}.items()))
    if "item" in by_role or field.logical_type in ("array", "vector"):
        return array_of(by_role.get("item", TEXT))
    return map_of(TEXT, by_role.get("value", TEXT))


def offending(rows: Rows, field: Field, test: Callable[[Value], Sql], *, of_any_type: bool = False) -> tuple[Sql, Sql]:
    """Whether a row has a value for which the test is true, and the first such value as text."""
    if field.lineage[0].column.lower() in rows.rounded:
        test = partial(_unless_rounding_decides, test, rows.dialect)
    if not field.is_repeated:
        value = rows.value(field, of_any_type=of_any_type)
        return named(test(value)), value.shown

    def shown_if_offending(value: Value) -> Sql:
        return sql("CASE WHEN {} THEN coalesce({}, 'null') END", test(value), value.shown)

    found = named(rows.dialect.without_nulls(rows.collect(field, shown_if_offending, of_any_type=of_any_type)))
    return sql("coalesce({} > 0, FALSE)", rows.dialect.size(found)), rows.dialect.first(found)


def _unless_rounding_decides(test: Callable[[Value], Sql], dialect: Dialect, value: Value) -> Sql:
    """Stops at a timestamp that would be judged otherwise a millisecond earlier or later."""
    if value.type.kind != "timestamp":
        return test(value)
    verdict = test(value)
    near = [test(replace(value, typed=sql("date_add('millisecond', {}, {})", step, value.typed))) for step in (-1, 1)]
    is_close = any_of(*(sql("({}) <> ({})", verdict, other) for other in near if other != verdict))
    if is_close == FALSE:
        return verdict
    return sql("CASE WHEN {} THEN {} ELSE {} END", is_close, dialect.failure(string(guards.ROUNDED)), verdict)


def every_element(rows: Rows, field: Field, leaf: Callable[[Value], Sql], *, of_any_type: bool = False) -> Sql:
    """A query with a row for each value of a repeated field that is not null, as `k0`."""

    def scalar(value: Value) -> Sql:
        if value.type.is_container:
            raise CannotVerify(f"the values of {field.path} are themselves {value.type.kind}s; name a field of theirs")
        return leaf(value)

    arrays = rows.select([sql("{} AS _all", rows.collect(field, scalar, of_any_type=of_any_type))])
    return sql("SELECT k0 FROM ({}) CROSS JOIN UNNEST(_all) AS u(k0) WHERE k0 IS NOT NULL", arrays)


def has_element_among(rows: Rows, field: Field, key: Callable[[Value], Sql], keys: Sql) -> Sql:
    """Whether a repeated field has a value whose key the query `keys` gives as `k0`, or that has no key."""
    listed = named(sql("(SELECT array_agg(k0) FROM ({}))", keys))

    def marked(value: Value) -> Sql:
        is_listed = sql("({0} IS NULL OR contains({1}, {0}))", key(value), listed)
        return when(all_of(is_set(value.typed), is_listed), TRUE)

    marks = rows.dialect.without_nulls(rows.collect(field, marked, of_any_type=True))
    return all_of(rows.is_counted, named(sql("coalesce({} > 0, FALSE)", rows.dialect.size(marks))))
