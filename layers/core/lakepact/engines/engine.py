"""What an engine must do: run SQL in its dialect, and say what it is capable of. It knows no source."""

import re
import uuid
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, runtime_checkable

from lakepact.errors import LakepactError, Unavailable
from lakepact.model.targets import Access
from lakepact.sql.builder import Sql
from lakepact.sql.dialect import Dialect
from lakepact.storage.measurements import MeasurementStore

_OUT_OF_RESOURCES = re.compile(
    r"^(EXCEEDED_\w*(MEMORY|SPILL)_LIMIT|CLUSTER_OUT_OF_MEMORY|GENERIC_INSUFFICIENT_RESOURCES|Out of Memory)"
    r"|Query exhausted resources"
)

Consumer = Callable[[Iterable[Sequence[Any]]], None]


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
    """The caller's time is up, and the query goes on. Starting it again picks it up where it is."""


@dataclass(frozen=True)
class QueryResult:
    rows: Sequence[Sequence[Any]]
    bytes_scanned: int | None = None
    column_names: Sequence[str] = ()  # only Athena gives them


@dataclass(frozen=True)
class AthenaOptions:
    access: Access | None = None  # in place of what a contract's server says
    scratch_database: str | None = None  # where scratch tables may be defined
    # Starting the same query again under the same run id joins the first, and scans nothing.
    run_id: str = field(default_factory=lambda: str(uuid.uuid4()))
    seconds_left: Callable[[], float] | None = None
    is_last_attempt: bool = False  # when time is up the query is stopped, since no later attempt will join it
    # Where a run that may be resumed notes the data that it first saw, so that it sends the same queries again.
    resume_store: MeasurementStore | None = field(default=None, compare=False)
    snapshot_ids: tuple[int, ...] = ()  # an Iceberg table that has one of these is read at it


@dataclass(frozen=True, kw_only=True)
class Capabilities:
    is_billed: bool  # by the byte, so a run keeps to a budget and reports its cost
    is_local: bool  # it reads data on this machine, so one more query over a table costs little
    rounds_timestamps: bool  # to the millisecond, unless a source is told which columns the checks compare


class Engine(Protocol):
    name: str
    dialect: Dialect
    capabilities: Capabilities

    def query(self, query: Sql) -> QueryResult:
        """Raises QueryFailed."""


@runtime_checkable
class StreamingEngine(Protocol):
    def stream(self, query: Sql, consumer: Consumer) -> QueryResult:
        """Hands the rows over as they arrive, so the result has none. Raises QueryFailed."""
