"""Embedded DuckDB: for local files, and for small ones in the lake."""

import os
import re
import tempfile
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import duckdb

from lakepact.engines.duckdb.functions import TOO_SLOW, python_functions, register
from lakepact.engines.duckdb.time_limit import seconds_allowed, within
from lakepact.engines.engine import QueryFailed, QueryResult
from lakepact.errors import CannotVerify
from lakepact.model.fields import SchemaObject
from lakepact.model.targets import CatalogTable, LocalFiles, Target, Unresolved
from lakepact.results.masking import masked_path, sensitive_keys
from lakepact.sources.files.listing import DataFile, find_files, reading, with_masked_names
from lakepact.sources.files.parquet import connect
from lakepact.sources.files.reading import declared_names, read_files
from lakepact.sources.files.relation import Source, as_table
from lakepact.sources.files.skipped_files import find_whole_set
from lakepact.sql.builder import Sql, identifier, joined, sql, string
from lakepact.sql.dialect import Dialect
from lakepact.sql.dialects import DuckDbDialect
from lakepact.sql.table import Table

if TYPE_CHECKING:
    from lakepact.sources.glue.client import Lake

LARGE_BYTES = 8 * 2**20

_BYTES_PER_THREAD = 256 * 2**20
_FOUND_BEFORE_READING = (duckdb.BinderException, duckdb.CatalogException, duckdb.ParserException)


def _lake_in(role_arn: str | None, forbidden_buckets: tuple[str, ...], region: str | None) -> "Lake":
    from lakepact.sources.glue.client import Lake  # boto3 is slow to import

    return Lake(region, role_arn, forbidden_buckets)


def duckdb_engine(
    memory_limit: int,
    *,
    threads: int | None = None,
    role_arn: str | None = None,
    forbidden_buckets: tuple[str, ...] = (),
) -> "closing[DuckDbEngine]":
    return closing(DuckDbEngine(partial(_lake_in, role_arn, forbidden_buckets), memory_limit, threads))


class DuckDbEngine:
    name = "duckdb"
    dialect: Dialect = DuckDbDialect()

    def __init__(
        self, lake: "Callable[[str | None], Lake]", memory_limit: int | None = None, threads: int | None = None
    ) -> None:
        """The lake is asked for by region, and only if needed. Past the limit, in bytes, work spills to disk."""
        self._lake, self._memory_limit = lake, memory_limit
        self._threads = threads or _threads_within(memory_limit)
        self._scratch = tempfile.TemporaryDirectory(prefix="lakepact-")
        self._readable: list[Path] = []
        self._views: dict[Sql, Sql] = {}
        self._sandbox: duckdb.DuckDBPyConnection | None = None
        self._functions, self._registered = python_functions(), set[str]()
        self._input_bytes = 0

    def close(self) -> None:
        self._drop_sandbox()
        self._scratch.cleanup()

    def open(self, target: Target, of: SchemaObject) -> Table:
        if isinstance(target, Unresolved):
            raise CannotVerify(target.reason)
        if isinstance(target, LocalFiles):
            with reading(str(target)):
                files = find_whole_set(target.paths, of)
            table = self.open_files(str(target), files, of)
            return replace(table, has_changed=lambda: _have_changed(files, target, of))
        from lakepact.sources.glue.downloads import downloaded_table  # boto3 is slow to import

        lake = self._lake(target.access.region if isinstance(target, CatalogTable) else None)
        with reading(str(target)):
            source, table = downloaded_table(lake, target, of, Path(self._scratch.name))
        return self._admitted(table, source, of)

    def open_files(self, label: str, files: Sequence[DataFile], of: SchemaObject) -> Table:
        files = with_masked_names(files, of)
        with reading(label):
            source = read_files(files, of, Path(self._scratch.name))
        return self._admitted(as_table(label, source, files, {}), source, of)

    def _admitted(self, table: Table, source: Source, of: SchemaObject) -> Table:
        """Queries are shown, so a relation that spells out a sensitive partition's values goes behind a view."""
        self._allow(source.paths)
        size = sum(path.stat().st_size for path in source.paths if path.exists())
        self._input_bytes += size
        if "read_parquet(" in source.reader.text and size > LARGE_BYTES:
            table = replace(table, is_large_and_columnar=True)
        keys = sensitive_keys([of])
        is_partitioned_by_one = any(key.lower() in keys for file in source.layouts for key in file.partition)
        if not is_partitioned_by_one and all(masked_path(str(path), keys) == str(path) for path in source.paths):
            return table
        view = identifier(f"lakepact files {len(self._views) + 1}")
        self._views[view] = table.relation
        return replace(table, relation=view, lasting_relation=None)

    def write_parquet(self, query: Sql) -> tuple[Path, int]:
        """A file that lasts as long as the engine, and how many rows it has."""
        path = Path(tempfile.mkdtemp(dir=self._scratch.name), "rows.parquet")
        self._allow([path])
        groups = sql("ROW_GROUP_SIZE 100000, ROW_GROUP_SIZE_BYTES '64MB'")  # a group is held in memory
        options = sql("FORMAT parquet, COMPRESSION zstd, USE_TMP_FILE false, {}", groups)
        return path, self.query(sql("COPY ({}) TO {} ({})", query, string(str(path)), options)).rows[0][0]

    def _allow(self, paths: Iterable[Path]) -> None:
        self._readable += paths
        self._drop_sandbox()

    def query(self, query: Sql) -> QueryResult:
        try:
            connection = self._connection_for(query)
            seconds = seconds_allowed(self._input_bytes)
            return QueryResult(within(seconds, lambda: connection.execute(query.text).fetchall(), connection.interrupt))
        except duckdb.Error as error:
            kind, _, detail = re.split(r"\n\s*(?:LINE|Candidate|At:)|\n\n", str(error))[0].partition(": ")
            if TOO_SLOW in detail:
                raise QueryFailed("Time limit", TOO_SLOW, may_quote_data=False) from None
            if detail.startswith("Invalid string encoding"):
                raise QueryFailed(kind, "a string in a Parquet file is not UTF-8", may_quote_data=False) from None
            if isinstance(error, duckdb.OutOfMemoryException):
                raise QueryFailed(kind, f"{detail}; a larger --memory-limit may help", may_quote_data=False) from None
            raise QueryFailed(kind, detail, may_quote_data=not isinstance(error, _FOUND_BEFORE_READING)) from None

    def _connection_for(self, query: Sql) -> duckdb.DuckDBPyConnection:
        """One that can read the opened tables' files and nothing else, and cannot be told otherwise."""
        if self._sandbox is None:
            self._sandbox = connect()
            spill = tempfile.mkdtemp(dir=self._scratch.name)
            settings = [
                sql("temp_directory = {}", string(spill)),
                *([sql("memory_limit = '{}B'", self._memory_limit)] if self._memory_limit else []),
                *([sql("threads = {}", self._threads)] if self._threads else []),
                sql("allowed_paths = [{}]", joined(string(str(path)) for path in self._readable)),
                # It would answer from a Parquet footer's statistics, and never read rows that are damaged or differ.
                sql("disabled_optimizers = 'statistics_propagation'"),
                sql("enable_external_access = false"),
                sql("lock_configuration = true"),
            ]
            self._sandbox.execute(joined((sql("SET {}", setting) for setting in settings), "; ").text)
            for view, relation in self._views.items():
                self._sandbox.execute(sql("CREATE VIEW {} AS SELECT * FROM {}", view, relation).text)
        for name, (function, parameters) in self._functions.items():
            if name in query.text and name not in self._registered:  # only then, since registering can be slow
                register(self._sandbox, name, function, parameters)
                self._registered.add(name)
        return self._sandbox

    def _drop_sandbox(self) -> None:
        if self._sandbox:
            self._sandbox.close()
        self._sandbox, self._registered = None, set()


def _have_changed(files: list[DataFile], target: LocalFiles, of: SchemaObject) -> bool:
    with reading(str(target)):
        return find_files(target.paths, declared_names(of)) != files


def _threads_within(memory_limit: int | None) -> int | None:
    """Each thread needs buffers that cannot spill."""
    return memory_limit and max(1, min(os.cpu_count() or 1, memory_limit // _BYTES_PER_THREAD))
