"""What an engine must do: open a table, and answer a query."""

import re
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from lakepact.errors import LakepactError, Unavailable
from lakepact.model.fields import SchemaObject
from lakepact.model.targets import Access, Target
from lakepact.sql.builder import Sql
from lakepact.sql.dialect import Dialect
from lakepact.sql.table import Table
from lakepact.storage.measurements import MeasurementStore

_OUT_OF_RESOURCES = re.compile(
    r"^(EXCEEDED_\w*(MEMORY|SPILL)_LIMIT|CLUSTER_OUT_OF_MEMORY|GENERIC_INSUFFICIENT_RESOURCES|Out of Memory)"
    r"|Query exhausted resources"
)


class QueryFailed(LakepactError):
    """The engine refused a query, or stopped on the data."""

    def __init__(self, kind: str, detail: str, *, may_quote_data: bool, stops_every_query: bool = False) -> None:
        super().__init__(kind)  # never the detail, which a log must not show
        self.kind = kind
        self.detail = detail
        self.may_quote_data = may_quote_data
        self.stops_every_query = stops_every_query
        self.bytes_scanned: int | None = None  # if it is billed, as one that was cancelled is
        self.is_out_of_resources = bool(_OUT_OF_RESOURCES.search(f"{kind}: {detail[:100]}"))


class LimitReached(QueryFailed):
    """Of bytes, money or time. Nothing is wrong with the table or the query."""

    def __init__(self, kind: str, detail: str, bytes_scanned: int | None = None) -> None:
        super().__init__(kind, detail, may_quote_data=False, stops_every_query=True)
        self.bytes_scanned = bytes_scanned


class StillRunning(Unavailable):
    """The caller's time is up, and the query goes on. Asking again picks it up where it is."""


@dataclass(frozen=True)
class QueryResult:
    rows: Sequence[Sequence[Any]]
    bytes_scanned: int | None = None
    column_names: Sequence[str] = ()  # only Athena gives them


@dataclass(frozen=True)
class AthenaOptions:
    access: Access | None = None  # in place of what a contract's server says
    scratch_database: str | None = None  # where we may define tables of our own
    # Asking the same query again under the same run id joins the first, and scans nothing.
    run_id: str = field(default_factory=lambda: str(uuid.uuid4()))
    seconds_left: Callable[[], float] | None = None
    is_last_attempt: bool = False  # when time is up the query is stopped, since nobody will ask again
    # Where a run that may be resumed notes the data that it first saw, so that it asks the same queries again.
    resume_store: MeasurementStore | None = field(default=None, compare=False)
    snapshot_ids: tuple[int, ...] = ()  # an Iceberg table that has one of these is read at it
    role_arn: str | None = None  # assumed for queries, and to read Glue and S3
    forbidden_buckets: tuple[str, ...] = ()  # never read, wherever a table says that its files are


class Engine(Protocol):
    name: str
    dialect: Dialect

    def open(self, target: Target, of: SchemaObject) -> Table:
        """Raises CannotVerify if the data cannot be found or read."""

    def query(self, query: Sql) -> QueryResult:
        """Raises QueryFailed."""


# Raises CannotVerify for a target that no engine can reach.
EngineFor = Callable[[Target], Engine]
