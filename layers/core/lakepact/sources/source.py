"""What a source must do, and the connections that the sources of one run share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, replace
from datetime import datetime
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast

from lakepact.engines.engine import AthenaOptions, Engine
from lakepact.errors import CannotVerify
from lakepact.model.fields import SchemaObject
from lakepact.model.servers import source_type_of
from lakepact.model.targets import LocalFiles, S3Path, Target, Unresolved
from lakepact.model.types import ColumnType
from lakepact.sources.detection import table_format_at
from lakepact.sql.table import Table

if TYPE_CHECKING:
    from lakepact.engines.duckdb.engine import DuckDbEngine
    from lakepact.sources.glue.client import Lake

# An Iceberg snapshot or a Delta version to read, with the name of the object that it is for if the caller said.
WantedSnapshot = tuple[str | None, int]

_Target = TypeVar("_Target", bound=Target)
_Shared = TypeVar("_Shared")


@dataclass(frozen=True)
class Part:
    """What a run needs of a table. A source may give more."""

    columns: frozenset[str] | None = None  # in lower case. None for all
    slice_as_of: datetime | None = None  # if only its object's slice is read: the time at which that is taken
    has_rows: bool = True

    def has(self, column: str) -> bool:
        return self.columns is None or column.lower() in self.columns


class Source(ABC, Generic[_Target]):
    """The data at one target. Its methods raise CannotVerify if the data cannot be found or read."""

    def __init__(self, target: _Target, sources: "Sources") -> None:
        self.target, self.sources = target, sources

    def engine(self) -> Engine:
        """Where its own checks run."""
        return self.sources.duckdb

    @abstractmethod
    def open(self, of: SchemaObject, engine: Engine) -> Table:
        """The engine is its own, or that of another table whose check joins this one."""

    def open_part(self, of: SchemaObject, engine: Engine, part: Part) -> Table:
        """For a source that reads rows in order to open a table."""
        return self.open(of, engine)

    def catalog_types(self) -> dict[str, ColumnType]:
        """What a catalog says of columns that are read as text, for drafting a contract."""
        return {}

    def lineage_name(self) -> tuple[str, str] | None:
        """Its namespace and name by OpenLineage's conventions. Files need none: they are named by their location."""
        return None

    def cannot_open_on(self, engine: Engine) -> CannotVerify:
        return CannotVerify(f"{self.target} is not a table, so a query on {engine.name.title()} cannot include it")


class Sources(ExitStack):
    """Finds each target's source. Engines and clients are made when first needed, and closed on leaving it."""

    def __init__(
        self,
        athena: AthenaOptions | None = None,
        memory_limit: int | None = None,
        *,
        role_arn: str | None = None,
        forbidden_buckets: tuple[str, ...] = (),
        in_stack: bool = False,
        snapshots: Sequence[WantedSnapshot] = (),
    ) -> None:
        super().__init__()
        self.in_stack, self.snapshots = in_stack, snapshots
        if athena and snapshots:
            athena = replace(athena, snapshot_ids=tuple(wanted for _, wanted in snapshots))
        self.athena = athena  # with none, DuckDB reads the lake too
        self.role_arn = role_arn  # assumed for queries, and to read Glue and S3
        self.forbidden_buckets = forbidden_buckets  # never read, wherever a table says that its files are
        self._memory_limit = memory_limit
        self._shared: dict[Hashable, Any] = {}

    def of(self, target: Target) -> Source[Any]:
        if isinstance(target, Unresolved):
            raise CannotVerify(target.reason)
        target = self.shared(self._with_table_format, target)
        source_class: type[Source[Any]] = resolve_name(source_type_of(target).source)
        return source_class(target, self)

    def snapshots_for(self, of: SchemaObject) -> tuple[int, ...]:
        return tuple(wanted for name, wanted in self.snapshots if name in (None, of.name))

    def lake(self, region: str | None = None) -> "Lake":
        from lakepact.sources.glue.client import Lake  # boto3 is slow to import

        return self.shared(Lake, region, self.role_arn, self.forbidden_buckets)

    def _with_table_format(self, target: Target) -> Target:
        if isinstance(target, LocalFiles) and not target.format and len(target.paths) == 1:
            return replace(target, format=table_format_at(target.paths[0]))
        if isinstance(target, S3Path) and not target.format and not self.in_stack:
            return replace(target, format=table_format_at(target.uri, self.lake().names_in))
        return target

    def shared(self, make: Callable[..., _Shared], *arguments: Hashable) -> _Shared:
        """`make(*arguments)`, made once for the run. A context manager is entered, and left when the run ends."""
        if (make, arguments) not in self._shared:
            made = make(*arguments)
            is_closable = isinstance(made, AbstractContextManager)
            self._shared[make, arguments] = self.enter_context(cast("Any", made)) if is_closable else made
        return cast("_Shared", self._shared[make, arguments])

    @property
    def duckdb(self) -> "DuckDbEngine":
        from lakepact.engines.duckdb.engine import DuckDbEngine  # not every function has DuckDB's layer

        return self.shared(DuckDbEngine, self._memory_limit)
