"""What a contract declares: objects, and their fields at any depth."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from lakepact.documents.node import Node
from lakepact.model.date_formats import DateFormat
from lakepact.model.settings import Settings
from lakepact.model.targets import Target
from lakepact.model.types import ColumnType
from lakepact.model.user_sql import UserSql

# How a field hangs from its parent: a column or a struct's member, or every item of an array, key or value of a map.
Role = Literal["member", "item", "key", "value"]

SCALAR_TYPES = ("string", "integer", "number", "boolean", "date", "time", "timestamp")
TEMPORAL_TYPES = ("date", "time", "timestamp")


@dataclass(eq=False, repr=False)
class Field:
    path: str  # from logical names, without the object: address.zip, lines[].sku
    name: str
    column: str
    node: Node
    settings: Settings
    parent: "Field | None" = None
    role: Role = "member"
    logical_type: str | None = None
    physical_type: ColumnType | None = None
    admits_timestamps: bool = False  # ODCS v3.0 has `date` for both
    date_format: DateFormat | str | None = None  # a str says why the declared format cannot be used
    timezone: str = "UTC"
    is_sensitive: bool = False
    children: "list[Field]" = field(default_factory=list)

    @property
    def lineage(self) -> "list[Field]":
        """From the table's column down to this field."""
        return [*(self.parent.lineage if self.parent else ()), self]

    @property
    def is_repeated(self) -> bool:
        """Whether one row can hold many values of it."""
        return any(step.role != "member" for step in self.lineage)

    @property
    def is_in_utc(self) -> bool:
        return self.timezone in ("UTC", "Etc/UTC")

    @property
    def holds_sensitive(self) -> bool:
        return any(inner.is_sensitive for inner in self.walk())

    def child(self, name: str) -> "Field":
        """The member of that name, declared or not."""
        declared = (child for child in self.children if child.role == "member" and child.column.lower() == name.lower())
        return next(declared, None) or Field(name, name, name, Node({}), self.settings, self)

    def element(self, role: Role) -> "Field":
        """What stands for each item, key or value, declared or not."""
        declared = (child for child in self.children if child.role == role)
        return next(declared, None) or Field(role, role, role, Node({}), self.settings, self, role)

    def walk(self) -> "Iterator[Field]":
        yield self
        for child in self.children:
            yield from child.walk()


@dataclass(eq=False, repr=False)
class SchemaObject:
    name: str  # unique in its contract
    physical_name: str
    node: Node
    settings: Settings
    target: Target
    fields: list[Field] = field(default_factory=list)
    key: list[Field] = field(default_factory=list)
    slice: UserSql | None = None
    declared_target: Target | None = None  # the contract's own, if a suite file has set another

    @property
    def period(self) -> Field | None:
        """The column that the contract makes its period. With none, the table's date partition is the period."""
        if name := self.settings.text("period").strip():
            return self.column(name)
        dates = [column for column in self.fields if column.logical_type in ("date", "timestamp")]
        partitioned = [column for column in dates if column.node.get("partitioned").value is True]
        return min(partitioned, key=lambda column: column.node.get("partitionKeyPosition").number or 0, default=None)

    @property
    def is_sliced_for_one_run(self) -> bool:
        """By `--where`, and not by its contract."""
        return self.slice is not None and self.slice.text != self.settings.text("where")

    def walk(self) -> Iterator[Field]:
        for column in self.fields:
            yield from column.walk()

    def scope_of(self, owner: Field | None) -> str:
        """What the ids of a field's clauses, or of the object's own, start with."""
        return f"{self.name}.{owner.path}" if owner else self.name

    def find(self, name: str) -> Field | None:
        """By logical name, else without regard to case by logical or physical name."""
        folded = name.lower()
        exact = (declared for declared in self.walk() if declared.path == name)
        loose = (declared for declared in self.walk() if folded in (declared.path.lower(), _physical_path(declared)))
        return next(exact, None) or next(loose, None)

    def column(self, name: str) -> Field:
        """A rule may name a column that the contract does not declare. Its values are never shown."""
        return self.find(name) or Field(name, name, name, Node({}), self.settings, is_sensitive=True)


def _physical_path(of: Field) -> str:
    return ".".join(step.column for step in of.lineage).lower()
