"""A document as a tree in which every part knows where it was written."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from typing import Any, Literal

from lakepact.errors import Diagnostic

Scalar = str | int | float | bool | None
LARGEST_EXPONENT = 400


@dataclass(eq=False)
class Node:
    value: "dict[str, Node] | list[Node] | Scalar"
    pointer: str = ""
    line: int = 1
    spelling: str | None = None  # of an unquoted scalar: `1.10` and `007` are not 1.1 and 7 where text is expected

    @property
    def members(self) -> "dict[str, Node]":
        return self.value if isinstance(self.value, dict) else {}

    @property
    def items(self) -> "list[Node]":
        return self.value if isinstance(self.value, list) else []

    @property
    def is_scalar(self) -> bool:
        return not isinstance(self.value, dict | list)

    @property
    def text(self) -> str:
        """A scalar as its author typed it. Empty for a null, a list or a map."""
        if self.value is None or not self.is_scalar:
            return ""
        return self.spelling if self.spelling is not None else str(self.value)

    @property
    def number(self) -> Decimal | None:
        """The exact value of a number, quoted or not."""
        return Decimal(self.value) if isinstance(self.value, int) else exact_number(self.text)

    def get(self, key: str) -> "Node":
        """The member, or a null in its place."""
        return self.members.get(key) or Node(None, child_pointer(self.pointer, key), self.line)

    def first_of(self, *keys: str) -> "Node":
        return next((self.get(key) for key in keys if self.get(key).value is not None), self.get(keys[0]))

    def at(self, path: Iterable[str | int]) -> "Node":
        node = self
        for step in path:
            node = node.items[step] if isinstance(step, int) else node.get(step)
        return node

    def plain(self) -> Any:
        if isinstance(self.value, dict):
            return {key: member.plain() for key, member in self.value.items()}
        return [item.plain() for item in self.value] if isinstance(self.value, list) else self.value

    def remark(self, message: str, level: Literal["error", "warning"] = "error") -> Diagnostic:
        return Diagnostic(message, self.line, self.pointer, level)


def child_pointer(pointer: str, key: str | int) -> str:
    return f"{pointer}/{str(key).replace('~', '~0').replace('/', '~1')}"


def exact_number(text: str) -> Decimal | None:
    try:
        value = Decimal(text) if text.isascii() and "_" not in text else None
    except InvalidOperation:
        return None
    return value if value is not None and value.is_finite() and abs(value.adjusted()) <= LARGEST_EXPONENT else None


def nodes_of(node: Node) -> Iterator[Node]:
    """The node and everything under it."""
    yield node
    for child in [*node.members.values(), *node.items]:
        yield from nodes_of(child)


def placed(place: Node, value: Any) -> Node:
    """Builds a tree from plain values, as if it were written at `place`. Nodes among them keep their own lines."""
    if isinstance(value, Node):
        return value
    if isinstance(value, dict):
        value = {key: placed(place, member) for key, member in value.items()}
    elif isinstance(value, list):
        value = [placed(place, item) for item in value]
    return Node(value, place.pointer, place.line)
