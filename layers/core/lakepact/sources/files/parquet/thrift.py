"""Read Thrift's compact protocol, in which Parquet writes its footers and page headers."""

from mmap import mmap
from typing import Any

_TRUE, _FALSE, _BYTE, _DOUBLE, _BINARY, _LIST, _STRUCT = 1, 2, 3, 7, 8, 9, 12
_INTEGERS = (4, 5, 6)


class Struct(dict[int, Any]):
    """Its fields by number."""

    starts: dict[int, int]  # where each field's value starts


class Thrift:
    """Raises ValueError, IndexError or RecursionError on other bytes."""

    def __init__(self, content: bytes | mmap, at: int) -> None:
        self._content, self.at = content, at

    def struct(self) -> Struct:
        found, number = Struct(), 0
        found.starts = {}
        while header := self._byte():
            number = number + (header >> 4) if header >> 4 else self._signed()
            found.starts[number], kind = self.at, header & 15
            found[number] = kind == _TRUE if kind in (_TRUE, _FALSE) else self._value(kind)
        return found

    def _value(self, kind: int) -> Any:
        if kind in _INTEGERS:
            return self._signed()
        if kind == _STRUCT:
            return self.struct()
        if kind in (_TRUE, _FALSE, _BYTE):
            return self._byte()
        if kind in (_DOUBLE, _BINARY):
            size = 8 if kind == _DOUBLE else self._unsigned()
            self.at += size
            return self._content[self.at - size : self.at]
        if kind == _LIST:
            size, item = divmod(self._byte(), 16)
            return [self._value(item) for _ in range(self._unsigned() if size == 15 else size)]
        raise ValueError(f"Parquet uses no type {kind}")

    def _byte(self) -> int:
        self.at += 1
        return self._content[self.at - 1]

    def _unsigned(self) -> int:
        value = 0
        for shift in range(0, 70, 7):
            value |= ((byte := self._byte()) & 127) << shift
            if byte < 128:
                return value
        raise ValueError("a number is too long")

    def _signed(self) -> int:
        value = self._unsigned()
        return (value >> 1) ^ -(value & 1)
