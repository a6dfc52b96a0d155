"""Read a CSV table's file for what Athena cannot tell: its header, and where its blank lines stand."""

from dataclasses import replace
from itertools import islice

from lakepact.errors import CannotVerify
from lakepact.model.types import struct_of
from lakepact.sources.files.delimited import first_records
from lakepact.sources.files.headers import name_in
from lakepact.sources.glue.file_reader import FileReader, StoredFile
from lakepact.sources.glue.file_schemas import FileSchema
from lakepact.sources.glue.serdes import CsvSerde, loosely
from lakepact.sql.table import ANY

_HEAD_BYTES = 1 << 18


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
    known = set(map(loosely, layout.names))
    in_place = [name for name, cell in zip(layout.names, header, strict=False) if loosely(name) == loosely(cell)]
    # With no name in its place the line may be a row, whose values must not be shown as names.
    others = [cell for cell in header if cell and loosely(cell) not in known] if in_place else []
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
