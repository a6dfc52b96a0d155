"""The rows of a Delta table at one version."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from arro3.core import Table as ArrowTable  # deltalake's own: pyarrow would import pandas, which is slow
from deltalake import DeltaTable

from lakepact.engines.duckdb.engine import DuckDbEngine
from lakepact.model.fields import SchemaObject
from lakepact.model.types import VARCHAR
from lakepact.results.runs import Snapshot
from lakepact.sources.delta.log import commit_log, commit_of
from lakepact.sources.source import Part
from lakepact.sources.table_formats import ColumnReader, ListedFile, read_in_place, with_partition_values
from lakepact.sql.builder import identifier, joined, sql
from lakepact.sql.table import Table

_MOST_COMMITS = 200  # each is a file to read


class VersionScan:
    """At the first of the wanted versions that the table has reached, or else at its latest."""

    def __init__(
        self, engine: DuckDbEngine, label: str, root: str, storage: dict[str, str], wanted: Sequence[int]
    ) -> None:
        self._engine, self._label, self._folder = engine, label, None if "://" in root else Path(root)
        delta = self._delta = DeltaTable(self._folder.as_uri() if self._folder else root, storage_options=storage)
        if older := [version for version in wanted if 0 <= version < delta.version()]:
            delta.load_as_version(older[0])
        self._keys, now = delta.metadata().partition_columns, datetime.now(UTC)
        commits = (commit_of(info["version"], info, now) for info in delta.history(_MOST_COMMITS))
        self._commits = commit_log(str(delta.metadata().id), commits)
        no_rows = ArrowTable.from_batches([], schema=delta.schema().to_arrow())
        self._reader = ColumnReader(engine, label, no_rows, delta.scan)

    def table(self, of: SchemaObject, part: Part) -> Table:
        return replace(
            with_partition_values(self._engine, self._in_place(of) or self._streamed(part), self._keys),
            snapshot=Snapshot("delta", str(self._delta.version())),
            commits=self._commits,
            arrivals=self._commits.arrivals,
            partition_columns=tuple(key.lower() for key in self._keys),
        )

    def _in_place(self, of: SchemaObject) -> Table | None:
        if self._folder is None or (names := self._names_in_files()) is None:
            return None
        actions, files = self._delta.get_add_actions(), []
        wanted = [name for name in actions.column_names if name in ("path", "partition", "deletion_vector")]
        for action in actions.select(wanted).to_struct_array().to_pylist():
            partition: dict[str, Any] = action.get("partition") or {}
            has_bytes = any(isinstance(value, bytes) for value in partition.values())
            is_unmaskable = names and "=" in action["path"]  # a folder that gives a value under a name in the files
            if action.get("deletion_vector") or urlsplit(action["path"]).scheme or has_bytes or is_unmaskable:
                return None
            values = {name: None if value is None else str(value) for name, value in partition.items()}
            files.append(ListedFile(self._folder / unquote(action["path"]), values))
        files.sort(key=str)
        return read_in_place(self._engine, self._label, files, self._reader.columns, self._keys, of, names)

    def _names_in_files(self) -> dict[str, str] | None:
        """By column mapping. None where only deltalake can find the columns: by their ids, or inside others."""
        mode = self._delta.metadata().configuration.get("delta.columnMapping.mode", "none")
        if mode == "none":
            return {}
        if mode != "name" or any(stored.is_container for _, stored in self._reader.columns.parts):
            return None
        names = {
            field.name: field.metadata["delta.columnMapping.physicalName"] for field in self._delta.schema().fields
        }
        keys = {key.lower() for key in self._keys}
        in_files = {name: stored for name, stored in names.items() if name.lower() not in keys}
        return None if any(stored.lower() in keys for stored in in_files.values()) else in_files

    def _streamed(self, part: Part) -> Table:
        table = self._reader.read(part, self._keys)
        # An empty partition value is null by Delta's protocol, but the scan keeps it.
        if not (keys := [name for name, of in table.columns.parts if of == VARCHAR and name in self._keys]):
            return table
        nulls = joined(sql("nullif({0}, '') AS {0}", identifier(key)) for key in keys)
        return replace(table, relation=sql("(SELECT * REPLACE ({}) FROM {})", nulls, table.relation))
