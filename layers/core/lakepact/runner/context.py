"""What the objects of one run of a contract share: the sources, the as-of time, the cache and the opened tables."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial

from lakepact.engines.athena.dialect import TrinoDialect
from lakepact.engines.engine import Engine
from lakepact.errors import CannotVerify
from lakepact.model.fields import SchemaObject
from lakepact.model.targets import Target
from lakepact.model.types import ColumnType
from lakepact.runner.cache import StateCache, load_cache
from lakepact.sources.expired_commits import with_expired_commits
from lakepact.sources.listed_table import ListedTable, Needs
from lakepact.sources.source import Part, Sources
from lakepact.sql.partitions import digest
from lakepact.sql.rows import Rows
from lakepact.sql.table import Table
from lakepact.storage.histories import Histories
from lakepact.storage.measurements import MeasurementStore


@dataclass(frozen=True)
class GatedDelivery:
    """Tells the watch a delivery that is gated again from one that is sent again."""

    id: str  # a digest of its name and its bytes
    arrival: str


@dataclass
class RunContext:
    """Opens each table once, however many objects and checks read it."""

    sources: Sources
    as_of: datetime
    is_replay: bool = False  # the as-of time was asked for, so files that arrived after it do not count
    targets: Mapping[SchemaObject, Target] = field(default_factory=dict)  # in place of the objects' own
    progress: Callable[[str], None] = lambda _: None
    store: MeasurementStore | None = None  # with none, every run reads everything
    is_full: bool = False  # reuse nothing from the store
    open_tables: Mapping[SchemaObject, Table] = field(default_factory=dict)  # on DuckDB, in place of their targets
    # By object: the periods in which what the watch found was a real event.
    expected_periods: Mapping[str, Collection[str]] = field(default_factory=dict)
    histories: Histories | None = None  # of the watch
    delivery: GatedDelivery | None = None
    needs_whole_rows: bool = False  # undeclared columns too, though no check reads them
    parts: Mapping[SchemaObject, Part] = field(default_factory=dict)  # any other object is read whole
    _tables: dict[tuple[Engine, SchemaObject], Table | CannotVerify] = field(default_factory=dict)
    _inspected: dict[tuple[Engine, SchemaObject, frozenset[str]], Table | CannotVerify] = field(default_factory=dict)

    def target_of(self, of: SchemaObject) -> Target:
        return self.targets.get(of, of.target)

    def engine_for(self, of: SchemaObject) -> Engine:
        """Where its checks run. Raises CannotVerify if no engine can reach its data."""
        return self.sources.duckdb if of in self.open_tables else self.sources.of(self.target_of(of)).engine()

    def load_cache(self, engine: Engine, *identity: object) -> StateCache:
        """It gives keys only for tables that have a version."""
        return load_cache(self.store, digest(engine.name, *identity), is_full=self.is_full)

    def rows(self, engine: Engine, of: SchemaObject, compared: frozenset[str] = frozenset()) -> Rows:
        """A column in `compared` is read with every digit, even where that takes more work."""
        if (engine, of) not in self._tables:
            self.progress(f"{of.name}: opening")
            self._tables[engine, of] = _table_or_error(partial(self._open, engine, of))
        if isinstance(table := self._tables[engine, of], ListedTable):
            if (engine, of, compared) not in self._inspected:
                in_slice = partial(self._partitions_in_slice, of) if of.slice else None
                needs = Needs(self.store, in_slice, compared)
                self._inspected[engine, of, compared] = _table_or_error(partial(table.inspect, table, needs))
            table = self._inspected[engine, of, compared]
        if isinstance(table, CannotVerify):
            raise table
        rounded = table.rounded if isinstance(table, ListedTable) else frozenset()
        return self._in_slice(Rows(of, table, engine.dialect, self.as_of, rounded=rounded))

    def rows_in_catalog(self, of: SchemaObject) -> Rows:
        """Of a downloaded table, for writing a query that a user can run on Athena. Raises CannotVerify."""
        if (table := self.rows(self.sources.duckdb, of).table.in_catalog) is None:
            raise CannotVerify(f"Athena cannot read {of.name} as it is")
        return self._in_slice(Rows(of, table, TrinoDialect(), self.as_of))

    def reading(self, of: SchemaObject, table: Table) -> "RunContext":
        """With this table, on DuckDB, in place of the object's own."""
        return replace(self, open_tables={of: table}, _tables={}, _inspected={})

    @staticmethod
    def _in_slice(rows: Rows) -> Rows:
        of = rows.object
        if of.slice is None:
            return rows
        from lakepact.sql.user.slices import narrowed  # sqlglot is slow to import

        try:
            return narrowed(rows, of.slice)
        except CannotVerify as why:
            source = "--where" if of.is_sliced_for_one_run else "lakepact.where"
            raise CannotVerify(f"the {source} of {of.name} cannot be applied: {why}") from None

    def _open(self, engine: Engine, of: SchemaObject) -> Table:
        table = self.open_tables.get(of) or self.sources.of(self.target_of(of)).open_part(
            of, engine, self.parts.get(of, Part())
        )
        return with_expired_commits(table, self.store)

    def _partitions_in_slice(
        self, of: SchemaObject, keys: Mapping[str, ColumnType], partitions: Sequence[Mapping[str, str | None]]
    ) -> set[int]:
        from lakepact.sources.partitions_in_slice import partitions_in_slice  # sqlglot is slow to import

        return partitions_in_slice(of, self.as_of, keys, partitions)


def _table_or_error(open_table: Callable[[], Table]) -> Table | CannotVerify:
    try:
        return open_table()
    except CannotVerify as why:
        return why
