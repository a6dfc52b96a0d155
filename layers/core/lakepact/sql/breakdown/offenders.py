"""The two ways in which a metric that counts rows lets its offenders be counted by period."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from lakepact.results.measurement import Sample
from lakepact.sql.builder import TRUE, Sql
from lakepact.sql.rows import Rows
from lakepact.sql.samples import Sampler


@dataclass(frozen=True)
class RowTest:
    """Each row is judged on its own, so the shared scan can count the offenders of each period.

    The state of such a metric starts with its count of offenders.
    """

    rows: Rows  # with the check's filter
    in_scan: Sql  # true in an offender, among the rows that the scan reads
    sampler: Sampler
    considered: Sql = TRUE


@dataclass(frozen=True)
class OffendersQuery:
    """Whether a row offends depends on other rows, so that takes a query of its own, if the check is broken."""

    rows: Rows
    # Given some of `rows`, and a row's period and file: a row for each offender, with `_period`, `_file` and `_entry`.
    select: Callable[[Rows, Sql, Sql], Sql]
    sample: Callable[[str], Sample]  # of an `_entry`. Those that sort first are shown, and a null is not
    # Given one partition's state. Where the states merge, the other partitions need not be read.
    has_offenders: Callable[[Sequence[Any]], bool] | None = None
