"""A probe: what to ask an engine for one check, and how to read the answer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from lakepact.results.measurement import Outcome, Sample
from lakepact.sql.builder import Sql

Row = Sequence[Any]


@dataclass(frozen=True)
class SampleQuery:
    """Run only if the check does not hold."""

    sql: Sql
    read: Callable[[Row], Sample]


@dataclass(frozen=True)
class StandaloneQuery:
    """A query of its own."""

    sql: Sql
    read: Callable[[Sequence[Row]], Outcome]
    samples: SampleQuery | None = None
    is_secret: bool = False  # its answer may be a sensitive value, so it is never stored
    passes: int = 1  # over a table, for each time that the text names it


@dataclass(frozen=True)
class ByPartition:
    """How to measure each part of a table alone, and get the whole table's values from those."""

    aggregates: Sequence[Sql]
    # From a row for each part that has any. SQL is a constant for the engine to work out; None asks for a scan.
    merge: Callable[[Sequence[Row]], Row | Sql | None]
    always_merges: bool = True
    outlasts_the_total: bool = False  # as max(day) outlasts its age, so it is worth keeping even for one part


@dataclass(frozen=True)
class Timed:
    """For aggregates that hold the as-of time, but whose values stay the same for a while."""

    at_no_time: Sequence[Sql]
    still_holds: Callable[[Row], bool]


@dataclass(frozen=True)
class ScanAggregates:
    """Aggregates that share the suite's one scan."""

    aggregates: Sequence[Sql]
    read: Callable[[Row], Outcome | StandaloneQuery]  # a query, where the scan leaves a doubt
    samples: SampleQuery | None = None
    offends: Sql | None = None  # true in the rows that it counts
    by_partition: ByPartition | None = None
    timed: Timed | None = None
    is_secret: bool = False
    late_samples: Sql | None = None  # in place of the last aggregate, in a second scan, if the check does not hold
    follow_up: Sql | None = None  # the query that `read` may ask for
    alone: StandaloneQuery | None = None  # a user's rule as it was written, in case it fails among the others
    joined: Sql | None = None  # scanned in place of the table: its rows, with what a join adds to each


MetricQuery = ScanAggregates | StandaloneQuery | Outcome
