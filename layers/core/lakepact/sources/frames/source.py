"""Open a data frame as a table on DuckDB."""

import re
from contextlib import suppress
from dataclasses import replace

import duckdb

from lakepact.engines.duckdb.engine import DuckDbEngine
from lakepact.engines.engine import Engine
from lakepact.errors import CannotVerify
from lakepact.model.fields import SchemaObject
from lakepact.results.measurement import MASK
from lakepact.results.runs import Snapshot
from lakepact.sources.arrow import (
    StreamFailed,
    read_once,
    refuse_repeated,
    scan_in_memory,
    snapshot_of_rows,
    with_unreadable,
)
from lakepact.sources.frames import arrow_tables, pandas_frames, polars_frames
from lakepact.sources.frames.conversion import Conversion
from lakepact.sources.frames.target import Frame
from lakepact.sources.source import Source
from lakepact.sql.table import Table

_QUOTED = re.compile(r"""['"].*['"]|(?<=value )\S+""")


class FrameSource(Source[Frame]):
    def open(self, of: SchemaObject, engine: Engine) -> Table:
        if not isinstance(engine, DuckDbEngine):
            raise self.cannot_open_on(engine)
        opened = self.sources.shared(_opened, engine, self.target)  # a stream can be read only once
        if isinstance(opened, StreamFailed):
            raise CannotVerify(f"{self.target} cannot be read: {_without_values(opened.cause, of)}")
        if isinstance(opened, CannotVerify):
            raise opened
        table, conversion = opened
        # A result tells its tables apart by their labels.
        table = replace(table, label=f"{self.target} of {of.name}", durations=(*conversion.durations.items(),))
        return with_unreadable(table, of, conversion.unreadable)


def _opened(engine: DuckDbEngine, frame: Frame) -> tuple[Table, Conversion] | CannotVerify:
    conversion = Conversion(str(frame))
    try:
        table = _table_of(engine, frame, conversion)
        snapshot = table.snapshot or snapshot_of_rows(engine, table)
    except CannotVerify as why:
        return why
    return replace(table, columns=conversion.as_given(table.columns), snapshot=snapshot), conversion


def _without_values(cause: str, of: SchemaObject) -> str:
    """Whatever made a stream may show a value with no quotes around it, as a CSV reader shows a bad line."""
    kind, _, detail = _QUOTED.sub(MASK, cause).partition(": ")
    if detail and any(field.is_sensitive for field in of.walk()):
        detail = "its message is withheld, since it may quote a sensitive column"
    return f"{kind}: {detail}" if detail else kind


def _table_of(engine: DuckDbEngine, frame: Frame, conversion: Conversion) -> Table:
    label, rows = str(frame), frame.rows
    if frame.is_a("polars", "DataFrame", "LazyFrame"):
        parts, size = polars_frames.parts_of(rows, conversion)
        table, own_hash = scan_in_memory(engine, label, parts, size), polars_frames.hash_of_rows(parts)
        return replace(table, snapshot=Snapshot("rows", own_hash)) if own_hash else table
    if frame.is_a("pandas", "DataFrame", "Series"):
        converted = pandas_frames.as_arrow(rows, conversion)
        return scan_in_memory(engine, label, *arrow_tables.parts_of(converted, conversion))
    if frame.is_a("pyarrow", "Table", "RecordBatch"):
        return scan_in_memory(engine, label, *arrow_tables.parts_of(rows, conversion))
    if frame.is_a("pyarrow", "RecordBatchReader"):
        return read_once(engine, label, arrow_tables.converted_stream(rows, conversion), keeps_order=True)
    if isinstance(rows, duckdb.DuckDBPyRelation):
        with suppress(duckdb.Error):  # reading it meets the same error, and reports it
            refuse_repeated(label, rows.columns)
    return read_once(engine, label, rows, keeps_order=True)
