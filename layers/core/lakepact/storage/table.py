"""A table of small items, each under a partition key `pk` and a sort key `sk`.

DynamoDB (`aws.table`) or memory (`storage.memory`) is behind it. Every read sees all the writes before it.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, Literal

FORMAT_VERSION = 1
MAX_ITEM_BYTES = 400_000
MAX_SORT_KEY_BYTES = 1024

Item = dict[str, Any]  # text, bytes, whole numbers, booleans and None, and lists and dicts of them; no floats
Condition = tuple[str, Literal["eq", "ne", "lt", "le"], str | int]  # as in ("expires", "lt", 1767225600)


class Table(ABC):
    @abstractmethod
    def get(self, pk: str, sk: str) -> Item | None: ...

    @abstractmethod
    def items(self, pk: str, prefix: str = "", *, last: int | None = None) -> Iterator[Item]:
        """Those whose `sk` has the prefix, in its order. With `last`, only that many from the end, backwards."""

    @abstractmethod
    def put(self, pk: str, sk: str, attributes: Item, if_any: Sequence[Condition] = ()) -> bool:
        """With conditions, an existing item is replaced only if it meets one. Returns whether it wrote."""

    @abstractmethod
    def delete(self, pk: str, sk: str, if_any: Sequence[Condition] = ()) -> None:
        """With conditions, the item is deleted only if it meets one."""

    def set(self, pk: str, sk: str, attributes: Item | None) -> None:
        if attributes is None:
            self.delete(pk, sk)
        else:
            self.put(pk, sk, attributes)


def stored_item(pk: str, sk: str, attributes: Item) -> Item:
    return {**attributes, "pk": pk, "sk": sk, "format_version": FORMAT_VERSION}
