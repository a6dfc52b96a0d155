"""The rare Parquet footers that DuckDB refuses or does not explain, read by their field numbers in parquet.thrift."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from lakepact.sources.files.parquet.thrift import Struct, Thrift

_LIST_AS_CONVERTED_TYPE, _LIST_AS_LOGICAL_TYPE = b"\x06", b"\x3c"
_MICROS_AS_CONVERTED_TYPE, _MICROS_AS_UNIT = b"\x14", b"\x2c"
_MAPS = (1, 2)  # the converted types MAP and MAP_KEY_VALUE


def _footer(path: Path) -> tuple[Struct, int]:
    """And where it starts."""
    with path.open("rb") as file:
        end = file.seek(-8, os.SEEK_END)
        start = file.seek(end - int.from_bytes(file.read(4), "little"))
        return Thrift(file.read(), 0).struct(), start


def encrypted_columns(path: Path) -> set[str]:
    """Of a file whose footer is not encrypted."""
    try:
        chunks = [chunk for group in _footer(path)[0][4] for chunk in group[1]]
        return {chunk[3][3][0].decode() for chunk in chunks if 8 in chunk}
    except (ValueError, LookupError, TypeError, RecursionError):
        return set()  # DuckDB still refuses to read such a column


def with_keys_as_lists(path: Path, scratch: Path) -> Path:
    """A copy in which each map that has no values is a list of its keys, as Arrow reads it."""
    (footer, start), marks = _footer(path), {}
    for node, entries in zip(footer[2], footer[2][1:], strict=False):
        if (node.get(6) in _MAPS or 2 in node.get(10, ())) and entries.get(5) == 1:
            for field, mark in ((6, _LIST_AS_CONVERTED_TYPE), (10, _LIST_AS_LOGICAL_TYPE)):
                if field in node:
                    marks[start + node.starts[field]] = mark
    return _marked_copy(path, marks, scratch)


def with_millis_as_micros(path: Path, nodes: Iterable[int], scratch: Path) -> Path:
    """A copy in which those timestamps keep their numbers, so that DuckDB reads them without multiplying."""
    (footer, start), marks = _footer(path), {}
    for node in (footer[2][at] for at in nodes):
        if 6 in node:
            marks[start + node.starts[6]] = _MICROS_AS_CONVERTED_TYPE
        if 10 in node:
            marks[start + node[10][8].starts[2]] = _MICROS_AS_UNIT
    return _marked_copy(path, marks, scratch)


def _marked_copy(path: Path, marks: Mapping[int, bytes], scratch: Path) -> Path:
    copy = shutil.copyfile(path, Path(tempfile.mkdtemp(dir=scratch), "file"))
    with copy.open("r+b") as file:
        for place, mark in marks.items():
            file.seek(place)
            file.write(mark)
    return copy
