"""A quality rule as written, with what is around it."""

from collections.abc import Collection
from dataclasses import dataclass
from fractions import Fraction

from lakepact.contracts.other_contracts import OtherTables
from lakepact.documents.node import Node
from lakepact.errors import CannotRun, NotEnforced
from lakepact.model.fields import Field, SchemaObject
from lakepact.model.servers import Server
from lakepact.model.user_sql import UserSql
from lakepact.words import did_you_mean, near_miss


@dataclass(frozen=True)
class Rule:
    node: Node
    field: Field | None  # None on an object
    object: SchemaObject
    objects: list[SchemaObject]
    server: Server
    other_tables: OtherTables | None = None  # that its SQL may read

    def subject(self, named: Node | None = None) -> Field:
        """The column that the rule is about: the one it names, else the property that it stands on."""
        if named and named.text:
            return self.object.column(named.text)
        if self.field is None:
            raise CannotRun("it names no column, and does not stand on a property")
        return self.field

    def columns(self, names: Node, least: int = 1) -> tuple[Field, ...]:
        if len(names.items) < least or not all(name.text for name in names.items):
            raise CannotRun(f"{names.pointer.rpartition('/')[2]} must list at least {least} of the object's columns")
        return single_valued(*(self.object.column(name.text) for name in names.items))

    def sql(self, text: str, *, is_condition: bool = False) -> UserSql:
        from lakepact.contracts.rules.user_sql import read_sql  # sqlglot is slow to import

        return read_sql(text, self, is_condition=is_condition)


def single_valued(*fields: Field) -> tuple[Field, ...]:
    for field in fields:
        if field.is_repeated:
            raise CannotRun(f"this rule needs one value in each row, and a row holds many of {field.path}")
    return fields


def only_keys(node: Node, known: Collection[str], unknown: type[CannotRun] = NotEnforced) -> None:
    """An argument that we would ignore may change what the rule means. Another tool may know it."""
    for key, member in node.members.items():
        if key not in known and member.value is not None:
            if near := near_miss(key, known):
                raise CannotRun(f"the argument {key!r} is not supported here; did you mean {near!r}?")
            raise unknown(f"the argument {key!r} is not supported here{did_you_mean(key, known)}")


def amount(node: Node) -> Fraction:
    if node.text.lower() in ("true", "false"):
        return Fraction(node.text.lower() == "true")
    if node.number is None:
        raise CannotRun(f"{node.pointer.rpartition('/')[2]} must be a number")
    return Fraction(node.number)


def fraction_of_one(node: Node) -> Fraction:
    if not 0 <= (value := amount(node)) <= 1:
        raise CannotRun(f"{node.pointer.rpartition('/')[2]} must be a fraction from 0 to 1")
    return value


def value_list(node: Node) -> list[Node]:
    if not isinstance(node.value, list) or not all(item.is_scalar for item in node.items):
        raise CannotRun(f"{node.pointer.rpartition('/')[2]} must be a list of values")
    return node.items
