"""A table in the lake whose files have been listed, and can be inspected one by one."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from lakepact.model.types import ColumnType
from lakepact.sql.table import Table
from lakepact.storage.measurements import MeasurementStore

# Given the partition keys and some partitions' values, the positions of those that may hold rows of the slice.
InSlice = Callable[[Mapping[str, ColumnType], Sequence[Mapping[str, str | None]]], Collection[int]]


@dataclass(frozen=True)
class Needs:
    """What a run needs from an inspection of the files, and where it may cache the findings."""

    store: MeasurementStore | None = None
    in_slice: InSlice | None = None
    compared: frozenset[str] = frozenset()  # the columns whose values some check compares, in lower case


@dataclass(frozen=True)
class ListedTable(Table):
    inspect: "Callable[[ListedTable, Needs], ListedTable]" = lambda table, _: table
    # What `inspect` finds. Each keeps a result from being `verified`.
    unread: str | None = None  # says which files no query reads
    unsplit: str | None = None  # says which JSON files may hold rows that no query reads
    uncompared: str | None = None  # says which files' own columns are not known
    rounded: frozenset[str] = frozenset()  # columns of timestamps that Athena gives only to the millisecond

    @staticmethod
    def of(table: Table, inspect: "Callable[[ListedTable, Needs], ListedTable]") -> "ListedTable":
        return ListedTable(**vars(table), inspect=inspect)
