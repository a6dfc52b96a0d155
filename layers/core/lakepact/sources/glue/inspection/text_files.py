"""Read a CSV or JSON table's file for what Athena cannot tell: its header or keys, and lines that are not one row."""

import json
import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial
from itertools import islice

from lakepact.errors import CannotVerify
from lakepact.model.types import struct_of
from lakepact.sources.files.text.delimited import first_records
from lakepact.sources.files.text.headers import name_in
from lakepact.sources.files.text.json_files import RepeatedKey, without_repeated_keys
from lakepact.sources.glue.file_reader import FileReader, StoredFile
from lakepact.sources.glue.inspection.file_schemas import FileSchema
from lakepact.sources.glue.serdes import CsvSerde, normalized_name
from lakepact.sql.table import ANY

_HEAD_BYTES = 1 << 18
MOST_CHARACTERS = 1 << 30  # of one file

_LONGEST_LINE = 1 << 25
_UNDECODED = re.compile("[\udc80-\udcff]")
_JOINED = "goes on after its first JSON object, and Athena reads only that one; end each object with a line break"
_REPEATED = "gives a key twice, and readers differ on which value counts; write each key once"


_DECODER = json.JSONDecoder(object_pairs_hook=without_repeated_keys, parse_int=str, parse_float=str, strict=False)


def csv_schema(reader: FileReader, serde: CsvSerde, file: StoredFile) -> FileSchema:
    schema = _by_header(reader, serde, file) if serde.layout.skipped_lines else FileSchema()
    return _with_blank_lines(schema, reader, serde, file) if len(serde.layout.names) == 1 else schema


def columns_by_width(reader: FileReader, serde: CsvSerde, file: StoredFile) -> FileSchema:
    """Of a file that may not belong to the table. With no header to go by, a first line that would be a whole row."""
    if serde.layout.skipped_lines:
        return _by_header(reader, serde, file)
    if len(first_records(reader.head(file, _HEAD_BYTES), serde.layout)[-1]) != len(serde.layout.names):
        return FileSchema()
    if len(serde.layout.names) == 1:
        raise CannotVerify("any line of text would be a row")
    return FileSchema(struct_of(dict.fromkeys(serde.layout.names, ANY)))


def _by_header(reader: FileReader, serde: CsvSerde, file: StoredFile) -> FileSchema:
    layout = serde.layout
    header = [name_in(cell) for cell in first_records(reader.head(file, _HEAD_BYTES), layout)[-2]]
    if not any(header):
        return FileSchema()
    if not any(name.isprintable() and name for name in header):
        return FileSchema(uncompared="has a header that only Athena can read, so it was not compared")
    table_names = set(map(normalized_name, layout.names))
    in_place = [
        name for name, cell in zip(layout.names, header, strict=False) if normalized_name(name) == normalized_name(cell)
    ]
    # With no name in its place the line may be a row, whose values must not be shown as names.
    others = [cell for cell in header if cell and normalized_name(cell) not in table_names] if in_place else []
    return FileSchema(struct_of(dict.fromkeys(in_place + others, ANY)))


def _with_blank_lines(schema: FileSchema, reader: FileReader, serde: CsvSerde, file: StoredFile) -> FileSchema:
    """In a file of one column, a blank line is a null if a row follows it."""
    is_blank = has_nulls = False
    bad_line = None
    with reader.text(file) as text:
        for number, line in islice(enumerate(text, 1), serde.layout.skipped_lines, None):
            was_blank, is_blank = is_blank, not line.strip()
            has_nulls |= was_blank and not is_blank
            bad_line = bad_line or (number if serde.cells(line.removesuffix("\n")) is None else None)
    return replace(schema, has_blank_lines=is_blank, has_null_rows=has_nulls, bad_line=bad_line)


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
