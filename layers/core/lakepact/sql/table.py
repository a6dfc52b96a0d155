"""A table as an engine has opened it: how to read it, and what is known about it without reading it."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from lakepact.model.types import VARCHAR, ColumnType
from lakepact.results.measurement import Sample
from lakepact.results.runs import Snapshot
from lakepact.sql.builder import TRUE, Sql, identifier, joined
from lakepact.sql.commits import CommitLog
from lakepact.sql.partitions import PartitionListing, Version

# A value of a text file, or of a folder's name. It has no stored type, so it is parsed as its logical one.
TEXT = ColumnType("untyped")
# In a layout: the file has the column, and its type is not compared.
ANY = ColumnType("any")
# Athena's hidden column. `SELECT *` leaves it out, so a relation that wraps a table must name it.
PATH = identifier("$path")


def checked(value: ColumnType) -> ColumnType:
    """A JSON value or a workbook's cell. If it has another shape than the declared one, `misfit` says which.

    A cell that holds a date has no format to keep to, so it comes as `iso`.
    """
    return ColumnType("checked", parts=(("misfit", VARCHAR), ("value", value), ("iso", VARCHAR)))


@dataclass(frozen=True)
class Layout:
    """The columns that one file has by its own header or footer."""

    file: str
    columns: ColumnType

    @staticmethod
    def naming(file: str, names: Iterable[str]) -> "Layout":
        return Layout(file, ColumnType("struct", parts=tuple((name, ANY) for name in names)))

    def also(self, partition_keys: Iterable[str]) -> "Layout":
        return Layout(
            self.file, ColumnType("struct", parts=(*self.columns.parts, *((key, ANY) for key in partition_keys)))
        )


@dataclass(frozen=True)
class BadLines:
    count: int
    first: tuple[Sample, ...]
    cause: str  # of the first
    relation: Sql  # all of them: file, line and text
    titles: int = 0  # lines above a header that are not among them
    empty_rows: int = 0  # that were skipped
    may_span_lines: bool = False  # so a stray quote could have put other columns' values in a field


@dataclass(frozen=True)
class SeeminglyBlank:
    """Rows that the engine gives as all null, whether their line is blank or bad."""

    is_one: Sql
    count_of_bad: Sql  # a query that reads the lines again, so it is asked only if there are such rows


@dataclass(frozen=True)
class Table:
    label: str
    relation: Sql
    columns: ColumnType  # a struct
    snapshot: Snapshot | None = None
    layouts: tuple[Layout, ...] = ()
    merges_types: bool = False  # `columns` has the types that those of `layouts` were merged into
    arrivals: tuple[datetime, ...] | None = None  # of its files or commits
    commits: CommitLog | None = None  # of an Iceberg or a Delta table
    unregistered: tuple[str, ...] | None = None  # None unless it has partitions to register
    projection_doubt: str | None = None  # why more folders than those may be unread
    bad_lines: BadLines | None = None  # already left out of the relation
    ambiguous: tuple[tuple[str, str], ...] = ()  # fields with no one sure reading: each one's path, and why
    durations: tuple[tuple[str, str], ...] = ()  # columns that are read as bare integers: each one's name, and unit
    is_whole_row: Sql = TRUE  # where the engine reads the lines itself; in a row that is not, every column is null
    seemingly_blank: SeeminglyBlank | None = None
    line: Sql | None = None
    file: Sql | None = None
    athena_file: Sql | None = None  # in its place, from PATH. It is a named value, for `select` straight on `relation`
    file_index: Sql | None = None  # among local files, where a condition on it keeps the others from being read
    only_file: str | None = None  # its name, if there is one file and so no `file`
    text: Sql | None = None  # the row as it was written, where its columns do not keep that
    lasting_relation: Sql | None = None  # for a query that users copy; None if only this run can read the data
    in_catalog: "Table | None" = None  # of a downloaded table: the table as Athena would read it
    is_large_and_columnar: bool = False  # and on this machine, so that reading a column twice is cheap
    version: Version | None = None
    partition_columns: tuple[str, ...] = ()
    folder_values: Mapping[str, Collection[str | None]] = field(default_factory=dict)  # of local files, by key
    # These two cost calls, so they are made only when needed.
    partition_listing: Callable[[], PartitionListing | None] = lambda: None
    has_changed: Callable[[], bool] = lambda: False  # since it was opened

    @cached_property
    def column_list(self) -> Sql:
        """Each broken clause's query repeats it, and a table can have thousands of columns."""
        return joined(identifier(name) for name, _ in self.columns.parts)

    @property
    def file_of_row(self) -> Sql | None:
        """On either engine. Only queries about offenders use it, since Athena may refuse a hidden column."""
        return self.file or self.athena_file

    @staticmethod
    def lasting(label: str, relation: Sql, columns: ColumnType) -> "Table":
        return Table(label, relation, columns, lasting_relation=relation)
