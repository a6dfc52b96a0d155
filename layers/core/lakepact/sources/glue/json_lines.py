"""Read a JSON table's file for what Athena cannot tell: its keys, and the lines that are not one row each."""

import json
import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from lakepact.model.types import struct_of
from lakepact.sources.files.json_files import RepeatedKey
from lakepact.sources.glue.file_reader import FileReader, StoredFile
from lakepact.sources.glue.file_schemas import FileSchema
from lakepact.sql.table import ANY

MOST_CHARACTERS = 1 << 30  # of one file

_LONGEST_LINE = 1 << 25
_UNDECODED = re.compile("[\udc80-\udcff]")
_JOINED = "goes on after its first JSON object, and Athena reads only that one; end each object with a line break"
_REPEATED = "gives a key twice, and readers differ on which value counts; write each key once"


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        raise RepeatedKey
    return found


_DECODER = json.JSONDecoder(object_pairs_hook=_object, parse_int=str, parse_float=str, strict=False)


def json_schema(
    reader: FileReader, file: StoredFile, columns: Collection[str], mapped: Mapping[str, str]
) -> FileSchema:
    """`mapped` leads from a key, in lower case, to the column that the table reads it as."""
    found, left = FileSchema(), MOST_CHARACTERS
    shapes: dict[tuple[str, ...], list[str]] = {}  # from the keys of a row to those of them that are read
    with reader.text(file) as text:
        for number, whole in enumerate(iter(partial(text.readline, _LONGEST_LINE), ""), 1):
            if (left := left - len(whole)) < 0:
                found = replace(found, uncompared="is too large to read outside Athena, so only its start was")
                break
            if not (line := whole.strip()):
                found = found if found.has_blank_lines else replace(found, has_blank_lines=True)
                continue
            if not line.isascii() and _UNDECODED.search(line):
                return FileSchema(misread=f"has a line, {number:,}, that is not UTF-8; write the file in UTF-8")
            try:
                row, end = _DECODER.raw_decode(line)
                if isinstance(row, dict) and (keys := tuple(row)) not in shapes:
                    shapes[keys] = _keys_read(keys, columns, mapped)
            except RepeatedKey:
                return FileSchema(misread=f"has a line, {number:,}, that {_REPEATED}")
            except (ValueError, RecursionError):
                row = None
            if not isinstance(row, dict):
                found = found if found.bad_line else replace(found, bad_line=number)
            elif end < len(line):
                return FileSchema(misread=f"has a line, {number:,}, that {_JOINED}")
            elif not found.has_null_rows and all(row[key] is None for key in shapes[keys]):
                found = replace(found, has_null_rows=True)
    names = sorted({mapped.get(key.lower(), key.lower()) for keys in shapes for key in keys})
    return replace(found, columns=struct_of(dict.fromkeys(names, ANY))) if names and not found.uncompared else found


def _keys_read(keys: Collection[str], columns: Collection[str], mapped: Mapping[str, str]) -> list[str]:
    """Athena takes `id` and `ID` for one key."""
    read = [key for key in keys if mapped.get(key.lower(), key.lower()) in columns]
    if len({key.lower() for key in read if key.lower() not in mapped}) < sum(key.lower() not in mapped for key in read):
        raise RepeatedKey
    return read
