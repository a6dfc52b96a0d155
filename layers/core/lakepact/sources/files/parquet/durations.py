"""Parquet stores an Arrow duration as a bare integer. Its unit is only in the Arrow schema that the footer carries."""

import base64
import struct
from collections.abc import Iterator
from dataclasses import dataclass

from lakepact.model.types import MAX_DEPTH

_DURATION = 18
_UNITS = ("seconds", "milliseconds", "microseconds", "nanoseconds")


@dataclass(frozen=True)
class _Table:
    """A FlatBuffers table. Its fields are numbered as in Arrow's Message.fbs and Schema.fbs."""

    content: bytes
    at: int

    def _read(self, form: str, at: int) -> int:
        return int(struct.unpack_from(form, self.content, at)[0])

    def _place(self, field: int) -> int | None:
        index = self.at - self._read("<i", self.at)
        offset = self._read("<H", index + 4 + 2 * field) if 4 + 2 * field < self._read("<H", index) else 0
        return self.at + offset if offset else None

    def _target(self, place: int | None) -> int:
        if place is None:
            raise ValueError("a field is missing")
        return place + self._read("<I", place)

    def byte(self, field: int, default: int) -> int:
        return default if (place := self._place(field)) is None else self.content[place]

    def table(self, field: int) -> "_Table":
        return _Table(self.content, self._target(self._place(field)))

    def tables(self, field: int) -> "list[_Table]":
        if (place := self._place(field)) is None:
            return []
        start = self._target(place)
        return [_Table(self.content, self._target(start + 4 * at + 4)) for at in range(self._read("<I", start))]

    def text(self, field: int) -> str:
        start = self._target(self._place(field)) + 4
        return self.content[start : start + self._read("<I", start - 4)].decode()


def duration_units(encoded: bytes | None) -> dict[str, tuple[str, ...]]:
    """By column, in lower case: the unit of each duration in it. A schema that cannot be read gives none."""
    budget = iter(range(len(encoded or b"")))  # fields that share their children could be walked for ever

    def units(field: _Table, depth: int) -> Iterator[str]:
        if depth > MAX_DEPTH or next(budget, None) is None:
            raise ValueError("not a tree")
        if field.byte(2, 0) == _DURATION:
            yield _UNITS[field.table(3).byte(0, 1)]
        for child in field.tables(5):
            yield from units(child, depth + 1)

    try:
        content = base64.b64decode(encoded or b"").removeprefix(b"\xff" * 4)[4:]
        fields = _Table(content, int.from_bytes(content[:4], "little")).table(2).tables(1)
        return {field.text(0).lower(): found for field in fields if (found := tuple(units(field, 0)))}
    except (ValueError, IndexError, struct.error):
        return {}
