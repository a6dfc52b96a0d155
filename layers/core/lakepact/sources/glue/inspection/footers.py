"""The columns of a Parquet, ORC or Avro file, from its footer or header alone."""

import io
import re
import tempfile
from collections.abc import Iterator, Sequence
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from threading import Lock
from typing import Any

import duckdb
import fastavro
from fastavro.schema import SchemaParseException

from lakepact.engines.duckdb.connection import connect
from lakepact.errors import CannotVerify
from lakepact.model.types import ColumnType, array_of, map_of, parse_type, struct_of
from lakepact.sources.files.parquet.reader import footer_columns
from lakepact.sources.glue.file_reader import FileReader, StoredFile
from lakepact.sources.glue.inspection.file_schemas import FileSchema
from lakepact.sql.table import ANY

_SCHEMA_BYTES = 1 << 18  # within which an ORC footer or an Avro header is looked for at first
_NODES = "SELECT name, num_children, type, converted_type, logical_type, * EXCLUDE (file_name) FROM parquet_schema(?)"


class ParquetFooters:
    """Most files share their schema with others, and telling that costs far less than describing one."""

    def __init__(self, reader: FileReader) -> None:
        self._reader, self._lock = reader, Lock()
        self._described: dict[str, FileSchema] = {}

    @cached_property
    def _connection(self) -> duckdb.DuckDBPyConnection:
        return connect()

    def schema_of(self, file: StoredFile) -> FileSchema:
        footer = self._reader.footer(file)
        with self._lock, tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "footer.parquet")).write_bytes(b"PAR1" + footer)
            try:
                nodes = self._connection.execute(_NODES, [str(path)]).fetchall()
            except duckdb.Error:
                return FileSchema(footer_columns(footer, file.uri))  # which names the cause
            if (key := repr(nodes)) not in self._described:
                self._described[key] = FileSchema(footer_columns(footer, file.uri), time_units=(*_time_units(nodes),))
            return self._described[key]


def _time_units(nodes: Sequence[Sequence[Any]]) -> Iterator[tuple[str, str]]:
    """A footer lists its tree depth first. Only a column's own count of micros or nanos can be read as a number."""
    column, inside = "", 0
    for name, children, physical, converted, logical, *_ in nodes[1:]:
        is_column, inside = not inside, max(inside - 1, 0) + int(children or 0)
        column = name.lower() if is_column else column
        unit = re.match(r"TIMESTAMP_(\w+)", converted or "") or re.match(r"Timestamp.*?(\w+)=\w+Seconds", logical or "")
        if unit and (is_column or unit[1] == "MILLIS"):
            yield column, unit[1].lower()
        elif unit or physical == "INT96":
            yield column, "other"


def can_read_orc() -> bool:
    return find_spec("pyarrow") is not None


def orc_schema(reader: FileReader, file: StoredFile) -> FileSchema:
    from pyarrow import ArrowException, orc

    for size in (_SCHEMA_BYTES, 64 * _SCHEMA_BYTES):
        try:
            empty = orc.ORCFile(io.BytesIO(b"ORC" + reader.part_of(file, -size))).schema.empty_table()
        except (ArrowException, OSError):
            continue
        with connect() as connection:
            rows = connection.from_arrow(empty)
            return FileSchema(
                struct_of({name: parse_type(str(rows.types[at])) for at, name in enumerate(rows.columns)})
            )
    raise CannotVerify(f"{file.uri} is not a whole ORC file")


def avro_schema(reader: FileReader, file: StoredFile) -> FileSchema:
    for size in (_SCHEMA_BYTES, 64 * _SCHEMA_BYTES):
        try:
            schema = fastavro.reader(io.BytesIO(reader.part_of(file, size))).writer_schema
        except (ValueError, EOFError, KeyError, SchemaParseException):
            continue
        return FileSchema(_avro_type(schema))
    raise CannotVerify(f"{file.uri} is not a whole Avro file")


def _avro_type(schema: Any) -> ColumnType:
    """Avro's reader refuses a type that does not fit, but not a decimal of another scale."""
    if isinstance(schema, list):
        choices = [choice for choice in schema if choice != "null"]
        return _avro_type(choices[0]) if len(choices) == 1 else ANY
    match schema:
        case {"type": "record", "fields": fields}:
            return struct_of({field["name"]: _avro_type(field["type"]) for field in fields})
        case {"type": "array", "items": items}:
            return array_of(_avro_type(items))
        case {"type": "map", "values": values}:
            return map_of(ANY, _avro_type(values))
        case {"logicalType": "decimal", "precision": precision}:
            return ColumnType("decimal", precision, schema.get("scale", 0))
    return ANY
