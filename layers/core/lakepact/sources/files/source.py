"""Open files on this machine as a table on DuckDB."""

from collections.abc import Sequence
from dataclasses import replace

from lakepact.engines.duckdb.engine import DuckDbEngine
from lakepact.engines.engine import Engine
from lakepact.model.fields import SchemaObject
from lakepact.model.targets import LocalFiles
from lakepact.results.masking import masked_path, sensitive_keys
from lakepact.sources.files.listing import DataFile, find_files, reading, with_masked_names
from lakepact.sources.files.reading import declared_names, find_whole_set, read_files
from lakepact.sources.files.relation import FileRows, as_table
from lakepact.sources.files.versions import file_partitions, with_versions
from lakepact.sources.source import Source
from lakepact.sql.table import Table

LARGE_BYTES = 8 * 2**20


class LocalSource(Source[LocalFiles]):
    def open(self, of: SchemaObject, engine: Engine) -> Table:
        def has_changed() -> bool:
            with reading(label):
                return find_files(self.target.paths, declared_names(of)) != files

        if not isinstance(engine, DuckDbEngine):
            raise self.cannot_open_on(engine)
        with reading(label := str(self.target)):
            files = find_whole_set(self.target.paths, of)
        return replace(open_files(engine, label, files, of, is_reusable=True), has_changed=has_changed)


def open_files(
    engine: DuckDbEngine, label: str, files: Sequence[DataFile], of: SchemaObject, *, is_reusable: bool = False
) -> Table:
    files = with_masked_names(files, of)
    with reading(label):
        partitions = file_partitions(files) if is_reusable else None
        file_rows = read_files(files, of, engine.scratch)
    table = readable_on(engine, as_table(label, file_rows, files, {}), file_rows, of)
    # A small set is read in less time than it takes to keep track of it.
    if partitions and table.file_index and table.is_large_and_columnar:
        return with_versions(table, table.file_index, partitions)
    return table


def readable_on(engine: DuckDbEngine, table: Table, file_rows: FileRows, of: SchemaObject) -> Table:
    """Lets the engine read the table's files.

    Queries are shown, so a relation that spells out a sensitive partition's values goes behind a view.
    """
    size = sum(path.stat().st_size for path in file_rows.paths if path.exists())
    engine.allow(file_rows.paths, size)
    if "read_parquet(" in file_rows.reader.text and size > LARGE_BYTES:
        table = replace(table, is_large_and_columnar=True)
    keys = sensitive_keys([of])
    has_sensitive_key = any(key.lower() in keys for file in file_rows.layouts for key in file.partition)
    if not has_sensitive_key and all(masked_path(str(path), keys) == str(path) for path in file_rows.paths):
        return table
    return replace(table, relation=engine.view_of(table.relation), lasting_relation=None)
