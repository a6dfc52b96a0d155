"""What Delta and Iceberg tables share: above all, reading their files as plain Parquet where that is exact."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from importlib.util import find_spec
from pathlib import Path

from lakepact.engines.duckdb.engine import DuckDbEngine
from lakepact.engines.engine import Engine, QueryFailed
from lakepact.errors import CannotVerify
from lakepact.model.fields import SchemaObject
from lakepact.model.targets import LocalFiles, S3Path
from lakepact.model.types import ColumnType, struct_of
from lakepact.results.masking import masked_path, sensitive_keys
from lakepact.sources.arrow import ArrowStream, columns_in, read_once
from lakepact.sources.files.listing import DataFile, PartitionValues, with_masked_names
from lakepact.sources.files.parquet.reader import read_parquet
from lakepact.sources.files.relation import as_table
from lakepact.sources.files.source import readable_on
from lakepact.sources.source import Part, Sources
from lakepact.sql.builder import Sql, as_text, identifier, select, sql, string
from lakepact.sql.partitions import MAX_PARTITIONS
from lakepact.sql.table import Table
from lakepact.words import how_to_add, shortened


@dataclass(frozen=True)
class ListedFile:
    """A data file on this machine, as its table lists it."""

    path: Path
    partition: PartitionValues


def require_reader(sources: Sources, label: str, kind: str, *modules: str) -> None:
    if sources.in_stack:  # their libraries do not fit in a function, and would follow a table's log to any path
        raise CannotVerify(f"a stack reads {kind} tables only through Athena; register {label} as a Glue table")
    if not all(map(find_spec, modules)):
        raise CannotVerify(f"reading {kind} tables needs {modules[0]}; {how_to_add(kind.lower())}")


def root_of(target: LocalFiles | S3Path) -> str:
    """An absolute path or an s3:// address, with no slash at its end."""
    if isinstance(target, S3Path):
        return f"s3://{target.uri.partition('://')[2].rstrip('/')}"
    return str(Path(target.paths[0]).absolute())


def cannot_read(label: str, cause: str, of: SchemaObject) -> CannotVerify:
    """A library's message may name a file, in a folder that is named by a sensitive value."""
    return CannotVerify(f"{label} cannot be read: {shortened(masked_path(cause, sensitive_keys([of])), 300)}")


class ColumnReader:
    """Reads a table through its library, and only the columns that a run needs."""

    def __init__(
        self, engine: DuckDbEngine, label: str, no_rows: ArrowStream, stream_of: Callable[[list[str]], ArrowStream]
    ) -> None:
        self._engine, self._label, self._no_rows, self._stream_of = engine, label, no_rows, stream_of
        self._copies: dict[frozenset[str], Table] = {}
        self.columns = columns_in(engine, label, no_rows)

    def read(self, part: Part, partition_keys: Collection[str]) -> Table:
        """The table has every column, since a check may be about which there are. A query on an unread one stops."""
        if not part.has_rows:
            return read_once(self._engine, self._label, self._no_rows)
        every, keys = [name for name, _ in self.columns.parts], {key.lower() for key in partition_keys}
        names = [name for name in every if part.has(name) or name.lower() in keys] or every[:1]
        if not (copy := next((table for held, table in self._copies.items() if held.issuperset(names)), None)):
            copy = self._copies[frozenset(names)] = read_once(self._engine, self._label, self._stream_of(names))
        values = [
            identifier(name) if name in names else sql("{} AS {}", self._unread(name, stored), identifier(name))
            for name, stored in self.columns.parts
        ]
        relation = self._engine.view_of(sql("({})", select(values, copy.relation)))
        return replace(copy, relation=relation, columns=self.columns)

    def _unread(self, name: str, stored: ColumnType) -> Sql:
        dialect = self._engine.dialect
        return sql("CAST({} AS {})", dialect.failure(string(f"{name} was not read")), dialect.type_name(stored))


def with_partition_values(engine: Engine, table: Table, keys: Iterable[str]) -> Table:
    """They tell whether a key of text or numbers holds dates, and so is the table's period."""
    values = dict(table.folder_values)
    for name, stored in filter(None, map(table.columns.find, keys)):
        if name.lower() not in values and not stored.kind.startswith(("date", "timestamp")):
            query = sql(
                "SELECT DISTINCT {} FROM {} LIMIT {}", as_text(identifier(name)), table.relation, MAX_PARTITIONS
            )
            with suppress(QueryFailed):  # the checks meet the same error, and report it
                values[name.lower()] = {value for (value,) in engine.query(query).rows}
    return replace(table, folder_values=values)


def read_in_place(
    engine: DuckDbEngine,
    label: str,
    listed: Sequence[ListedFile],
    columns: ColumnType,
    partition_keys: Sequence[str],
    of: SchemaObject,
    names_in_files: Mapping[str, str],
) -> Table | None:
    """As plain Parquet, for files with no deleted rows. None unless each file has just the table's columns.

    `names_in_files` is for the columns that the files call by another name than the table does.
    """
    never = datetime.fromtimestamp(0, UTC)  # the table's commits say when rows arrived
    files = with_masked_names([DataFile(str(file.path), file.path, never, "", file.partition) for file in listed], of)
    if missing := next((file for file in files if not file.path.is_file()), None):
        raise CannotVerify(f"{label} lists the file {missing.name}, which is not there; it may have been vacuumed")
    if not files:
        return None
    file_rows = read_parquet(files, engine.scratch)
    key_types = {name.lower(): stored for name, stored in columns.parts if name in partition_keys}
    table = as_table(label, file_rows, files, key_types)
    own = {name: names_in_files.get(name, name).lower() for name, _ in columns.parts}
    found = {name.lower(): stored for name, stored in table.columns.parts}
    if table.layouts or table.ambiguous or found != {own[name]: stored for name, stored in columns.parts}:
        return None
    in_order = [sql("{} AS {}", identifier(names_in_files.get(name, name)), identifier(name)) for name in own]
    table = replace(
        table,
        relation=sql("({})", select([*in_order, *filter(None, [table.file])], table.relation)),
        lasting_relation=None if names_in_files else table.lasting_relation,
        file_index=None,
        columns=struct_of({name: found[own[name]] for name in own}),
    )
    return readable_on(engine, table, file_rows, of)
