"""Embedded DuckDB, in a sandbox that reads only the files that sources have opened."""

import os
import re
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Self

import duckdb

from lakepact.engines.duckdb.connection import connect
from lakepact.engines.duckdb.dialect import DuckDbDialect
from lakepact.engines.duckdb.functions import TOO_SLOW, python_functions, register
from lakepact.engines.duckdb.time_limit import seconds_allowed, within
from lakepact.engines.engine import Capabilities, QueryFailed, QueryResult
from lakepact.sql.builder import Sql, identifier, joined, sql, string
from lakepact.sql.dialect import Dialect

_BYTES_PER_THREAD = 256 * 2**20
_FOUND_BEFORE_READING = (duckdb.BinderException, duckdb.CatalogException, duckdb.ParserException)


class DuckDbEngine:
    name = "duckdb"
    dialect: Dialect = DuckDbDialect()
    capabilities = Capabilities(is_billed=False, is_local=True, rounds_timestamps=False)

    def __init__(self, memory_limit: int | None = None, threads: int | None = None) -> None:
        """Past the limit, in bytes, work spills to disk."""
        self._memory_limit, self._threads = memory_limit, threads or _threads_within(memory_limit)
        self._scratch = tempfile.TemporaryDirectory(prefix="lakepact-")
        self.scratch = Path(self._scratch.name)  # for files that last as long as the engine
        self._readable: list[Path] = []
        self._setups: list[Callable[[duckdb.DuckDBPyConnection], object]] = []
        self._sandbox: duckdb.DuckDBPyConnection | None = None
        self._functions, self._registered = python_functions(), set[str]()
        self._input_bytes = self._names = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._drop_sandbox()
        self._scratch.cleanup()

    def allow(self, paths: Iterable[Path], input_bytes: int = 0) -> None:
        """Lets queries read those files. The more input there is, the longer a query may take."""
        self._readable += paths
        self._input_bytes += input_bytes
        self._drop_sandbox()

    def prepare(self, setup: Callable[[duckdb.DuckDBPyConnection], object]) -> None:
        """Defines something for queries to read. It is called for each new connection, as `allow` replaces that."""
        self._setups.append(setup)
        self._drop_sandbox()

    def unused_name(self, kind: str) -> str:
        """For what a source defines in `prepare`."""
        self._names += 1
        return f"lakepact {kind} {self._names}"

    def connect_apart(self) -> duckdb.DuckDBPyConnection:
        """Within the memory limit, and outside the sandbox, so never for SQL from a contract."""
        connection = connect()
        settings = [
            sql("temp_directory = {}", string(tempfile.mkdtemp(dir=self.scratch))),
            *([sql("memory_limit = '{}B'", self._memory_limit)] if self._memory_limit else []),
            *([sql("threads = {}", self._threads)] if self._threads else []),
        ]
        return connection.execute(joined((sql("SET {}", setting) for setting in settings), "; ").text)

    def view_of(self, relation: Sql) -> Sql:
        view = identifier(self.unused_name("rows"))
        self.prepare(
            lambda connection: connection.execute(sql("CREATE VIEW {} AS SELECT * FROM {}", view, relation).text)
        )
        return view

    def write_parquet(self, query: Sql) -> tuple[Path, int]:
        """A file that lasts as long as the engine, and how many rows it has."""
        path = Path(tempfile.mkdtemp(dir=self.scratch), "rows.parquet")
        self.allow([path])
        groups = sql("ROW_GROUP_SIZE 100000, ROW_GROUP_SIZE_BYTES '64MB'")  # a group is held in memory
        options = sql("FORMAT parquet, COMPRESSION zstd, USE_TMP_FILE false, {}", groups)
        return path, self.query(sql("COPY ({}) TO {} ({})", query, string(str(path)), options)).rows[0][0]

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
            self._sandbox = self.connect_apart()
            settings = [
                sql("allowed_paths = [{}]", joined(string(str(path)) for path in self._readable)),
                # It would answer from a Parquet footer's statistics, and never read rows that are damaged or differ.
                sql("disabled_optimizers = 'statistics_propagation'"),
                sql("enable_external_access = false"),
                sql("lock_configuration = true"),
            ]
            self._sandbox.execute(joined((sql("SET {}", setting) for setting in settings), "; ").text)
            for setup in self._setups:
                setup(self._sandbox)
        for name, (function, parameters) in self._functions.items():
            if name in query.text and name not in self._registered:  # only then, since registering can be slow
                register(self._sandbox, name, function, parameters)
                self._registered.add(name)
        return self._sandbox

    def _drop_sandbox(self) -> None:
        if self._sandbox:
            self._sandbox.close()
        self._sandbox, self._registered = None, set()


def _threads_within(memory_limit: int | None) -> int | None:
    """Each thread needs buffers that cannot spill."""
    return memory_limit and max(1, min(os.cpu_count() or 1, memory_limit // _BYTES_PER_THREAD))
