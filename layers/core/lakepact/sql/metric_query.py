"""What to ask an engine for one metric, and how to read its answer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from lakepact.results.measurement import Outcome, Sample
from lakepact.sql.breakdown.offenders import OffendersQuery, RowTest
from lakepact.sql.builder import Sql

Row = Sequence[Any]


@dataclass(frozen=True)
class SampleQuery:
    """Runs only if the check is broken."""

    sql: Sql
    read: Callable[[Row], Sample]
    passes: int = 1  # as in StandaloneQuery


@dataclass(frozen=True)
class StandaloneQuery:
    """A query that cannot share the scan."""

    sql: Sql
    read: Callable[[Sequence[Row]], Outcome]
    samples: SampleQuery | None = None
    offends: Sql | None = None  # as in ScanAggregates
    offenders: OffendersQuery | None = None  # as in ScanAggregates
    is_sensitive: bool = False  # its answer may be a sensitive value, so it is never stored
    passes: int = 1  # how often it reads a table, for each time that its text names the table


@dataclass(frozen=True)
class WholeScan:
    """Aggregates for each partition that give the table's result too, provided that the scan reads every row."""

    aggregates: Sequence[Sql]
    read: Callable[[Sequence[Row]], tuple[Row, Sequence[Row]]]  # the table's result, and each partition's state
    complete: Callable[[Row], Row] | None = None  # fills in a state, once a follow-up query has found no offender


@dataclass(frozen=True)
class MetricState:
    """Aggregates to compute for each group of rows, and how to merge the groups' values.

    Any grouping will do, such as by partition, day or segment, so long as no row is in two groups. To measure one
    group, or one day of several partitions, merge just those.
    """

    aggregates: Sequence[Sql]
    # Takes a row for each group that is not empty, and gives what `ScanAggregates.read` takes for their union.
    # Unless `always_merges`, it may give a constant for the engine to evaluate, or None if only a scan can tell.
    merge: Callable[[Sequence[Row]], Row | Sql | None]
    always_merges: bool = True
    # max(day) stays valid after an age made from it has not, so it is worth storing even if the table is one group.
    outlives_result: bool = False
    whole_scan: WholeScan | None = None  # spares computing a state that might not merge beside the result itself
    is_complete: Callable[[Row], bool] = lambda _: True  # if `whole_scan` leaves one that is not, it is not reused


@dataclass(frozen=True)
class TimeDependence:
    """Of aggregates that contain the as-of time, but whose stored values stay valid for a while."""

    cache_key: Sequence[Sql]  # the same aggregates at a fixed time
    is_still_valid: Callable[[Row], bool]


@dataclass(frozen=True)
class Grouping:
    """Of a rule with `groupBy`, whose aggregates are computed for each group."""

    keys: Sequence[Sql]
    read: Callable[[Sequence[Row]], Outcome | StandaloneQuery]  # takes each group's keys as text, then its aggregates
    max_rows: int | None  # as in ScanRequest


@dataclass(frozen=True)
class ScanAggregates:
    """Aggregates that share the table's one scan."""

    aggregates: Sequence[Sql]
    read: Callable[[Row], Outcome | StandaloneQuery]  # a query, if the scan alone cannot decide
    state: MetricState | None = None  # without one, `aggregates` measure each group, but groups cannot be merged
    samples: SampleQuery | None = None
    # True in each offending row of the table. It may use a window or a subquery, so pass it through `select`.
    # Every metric that counts rows has one.
    offends: Sql | None = None
    offenders: RowTest | OffendersQuery | None = None  # how to count them by period
    time_dependence: TimeDependence | None = None
    is_sensitive: bool = False
    late_samples: Sql | None = None  # takes the last aggregate's place in a second scan, if the check is broken
    follow_up: Sql | None = None  # the query that `read` may ask for, so that its cost can be planned
    standalone: StandaloneQuery | None = None  # a SQL rule as it was written, in case it fails in the shared scan
    joined: Sql | None = None  # scanned in place of the table: its rows, with the columns that a join adds
    grouping: Grouping | None = None  # then `read` measures only one group
    is_user_sql: bool = False  # it holds a user's SQL, though it has no `standalone`

    def outcome(self, rows: Sequence[Row]) -> Outcome | StandaloneQuery:
        """From all that the scan gave for it."""
        return self.grouping.read(rows) if self.grouping else self.read(rows[0])


MetricQuery = ScanAggregates | StandaloneQuery | Outcome
