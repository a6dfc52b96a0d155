"""The rows of an Iceberg table at one snapshot."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.io.pyarrow import ArrowScan, schema_to_pyarrow
from pyiceberg.manifest import FileFormat
from pyiceberg.schema import Schema
from pyiceberg.table import FileScanTask
from pyiceberg.table import Table as Loaded

from lakepact.engines.duckdb.engine import DuckDbEngine
from lakepact.errors import CannotVerify
from lakepact.model.fields import SchemaObject
from lakepact.results.runs import Snapshot
from lakepact.sources.arrow import ArrowStream, refuse_repeated
from lakepact.sources.glue.iceberg import IcebergState
from lakepact.sources.source import Part
from lakepact.sources.table_formats import ColumnReader, ListedFile, read_in_place, with_partition_values
from lakepact.sql.table import Table


class SnapshotScan:
    """At the first of the wanted snapshots that the table has, or else at its current one."""

    def __init__(self, engine: DuckDbEngine, label: str, loaded: Loaded, wanted: Sequence[int]) -> None:
        self._engine, self._label = engine, label
        self._state = IcebergState.of(json.loads(loaded.metadata.model_dump_json()), requested=wanted)
        self._scan = loaded.scan(snapshot_id=self._state.snapshot_id if self._state.snapshot_id in wanted else None)
        self._schema = schema_to_pyarrow(self._scan.projection())
        refuse_repeated(label, self._schema.names)
        self._tasks = self._planned()
        self._reader = ColumnReader(engine, label, pa.Table.from_batches([], self._schema), self._stream_of)

    def table(self, of: SchemaObject, part: Part) -> Table:
        state = self._state
        fields = [field for spec in state.specs.values() for field in spec if field["transform"] == "identity"]
        keys = [column[0] for field in fields if (column := state.column_with(field["source-id"]))]
        table = self._in_place(of) or self._reader.read(part, state.partition_columns)
        return replace(
            with_partition_values(self._engine, table, keys),
            snapshot=None if state.snapshot_id is None else Snapshot("iceberg", str(state.snapshot_id)),
            commits=state.commits,
            arrivals=state.arrivals,
            partition_columns=state.partition_columns,
        )

    def _planned(self) -> list[FileScanTask]:
        try:
            return sorted(self._scan.plan_files(), key=lambda task: task.file.file_path)
        except (ValueError, NotImplementedError) as error:
            if "equality deletes" not in str(error):
                raise
        advice = "compact the table, or check it on Athena as a Glue table"
        raise CannotVerify(f"{self._label} has equality deletes, which pyiceberg cannot apply; {advice}")

    def _in_place(self, of: SchemaObject) -> Table | None:
        paths = [Path(task.file.file_path.removeprefix("file://").removeprefix("file:")) for task in self._tasks]
        are_plain = all(not task.delete_files and task.file.file_format == FileFormat.PARQUET for task in self._tasks)
        if not (are_plain and all(path.is_absolute() for path in paths)):
            return None
        # Iceberg finds a column by its id. One that was dropped and added again has its old name, and no values.
        ids = [*_field_ids(self._schema)]
        if any(path.is_file() and [*_field_ids(pq.ParquetFile(path).schema_arrow)] != ids for path in paths):
            return None
        files = [ListedFile(path, {}) for path in paths]
        return read_in_place(self._engine, self._label, files, self._reader.columns, (), of, {})

    def _stream_of(self, names: list[str]) -> ArrowStream:
        scan, wanted = self._scan, Schema(*(field for field in self._scan.projection().fields if field.name in names))
        reader, schema = ArrowScan(scan.table_metadata, scan.io, wanted, scan.row_filter), schema_to_pyarrow(wanted)
        # File by file, since pyiceberg holds all the files that it is given in memory.
        batches = (batch.cast(schema) for task in self._tasks for batch in reader.to_record_batches([task]))
        stream: ArrowStream = pa.RecordBatchReader.from_batches(schema, batches)
        return stream


def _field_ids(fields: Sequence[pa.Field]) -> Iterator[tuple[str, bytes | None]]:
    for field in fields:
        if pa.types.is_map(field.type):
            inner = [field.type.key_field, field.type.item_field]
        else:
            inner = [field.type.field(at) for at in range(field.type.num_fields)]
        yield field.name, (field.metadata or {}).get(b"PARQUET:field_id")
        yield from _field_ids(inner)
