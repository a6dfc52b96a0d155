"""What a check measures. Engines never see a contract, only these.

Each metric is one class here, and has one builder in `sql/metrics/`. Other code asks the metric what it needs to know.
"""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import ClassVar, Literal, Self

from lakepact.checks.constraints import (
    Constraint,
    IsNull,
    NotNull,
    Sign,
    constraint_signature,
    parts_of,
)
from lakepact.checks.predicates import Term, fields_of
from lakepact.model.fields import Field, SchemaObject
from lakepact.model.user_sql import ANY_COLUMN, UserSql

Unit = Literal["yes or no", "count", "number", "hours", "months", "epoch_seconds"]
Sensitivity = Literal["low", "medium", "high"]
Range = Literal["whole and not negative", "not negative", "any"]

_RANGES: dict[Unit, Range] = {
    "yes or no": "whole and not negative",
    "count": "whole and not negative",
    "hours": "not negative",
    "months": "not negative",
    "number": "any",
    "epoch_seconds": "any",
}


@dataclass(frozen=True)
class Metric(ABC):
    """A subclass must declare its columns and its unit. Every other default follows from those, or is the safe one."""

    assertion: ClassVar[str | None] = None  # its kind in OpenLineage events; if None, the check's dimension is used
    counts_rows: ClassVar[bool] = False  # it counts offending rows, so a threshold may be a percentage of the rows
    compares_values: ClassVar[bool] = True  # False if the exact digits of a value cannot decide it
    tolerates_rounding: ClassVar[bool] = False  # it can be measured on timestamps that the engine has rounded
    is_relied_on: ClassVar[bool] = False  # other checks skip the data that it counts, so it cannot be loosened
    is_implicit: ClassVar[bool] = False  # every object gets it without asking
    depends_on_storage: ClassVar[bool] = False  # it applies only to tables that are stored in some ways

    @classmethod
    def kinds(cls) -> list[type[Self]]:
        """The metrics in this family. A class with subclasses is a family, and is not a metric itself."""
        return [kind for subclass in cls.__subclasses__() for kind in subclass.kinds()] or [cls]

    @property
    @abstractmethod
    def columns(self) -> tuple[Field, ...]:
        """The fields of its own object that it is about. Empty if it is about the table, or about whole rows."""

    @property
    @abstractmethod
    def unit(self) -> Unit: ...

    @property
    def range(self) -> Range:
        return _RANGES[self.unit]

    def objects(self, own: SchemaObject) -> tuple[SchemaObject, ...]:
        """The objects whose tables it reads, as a check of `own`."""
        return (own,)

    @property
    def columns_read(self) -> set[str]:
        """The top-level columns that it reads in any of those tables, in lower case."""
        return _column_names(self.columns)

    @property
    def compared_columns(self) -> set[str]:
        """The columns whose exact values may decide it."""
        return self.columns_read if self.compares_values else set()

    @property
    def shown_columns(self) -> set[str]:
        """The names, in lower case, of the fields whose values its observed value may give away."""
        if self.unit in ("count", "yes or no"):
            return set()
        return {name.lower() for field in self.columns for step in field.lineage for name in (step.column, step.name)}

    def is_misled_by_rounding(self, value: Fraction | None) -> bool:
        """Whether this value may be wrong if the engine has rounded the timestamps in `compared_columns`."""
        return not self.tolerates_rounding

    def signature(self, sign: Sign) -> Hashable:
        """Equal for metrics, of two versions of a contract, that measure the same thing."""
        return type(self), *(sign(getattr(self, attribute.name)) for attribute in dataclasses.fields(self))


def _column_names(fields: Iterable[Field]) -> set[str]:
    return {field.lineage[0].column.lower() for field in fields}


class TableMetric(Metric):
    columns = ()


@dataclass(frozen=True)
class ColumnMetric(Metric):
    field: Field

    @property
    def columns(self) -> tuple[Field, ...]:
        return (self.field,)


class TablePresent(TableMetric):
    unit: ClassVar[Unit] = "yes or no"
    assertion = "schema"
    is_relied_on = is_implicit = True


class RowCount(TableMetric):
    unit: ClassVar[Unit] = "count"
    assertion = "row_count"


class UndeclaredColumns(TableMetric):
    unit: ClassVar[Unit] = "count"
    assertion = "schema"


@dataclass(frozen=True)
class ColumnFaults(TableMetric):
    """The ways in which a table's columns are not as stated. Names are in lower case."""

    required: tuple[str, ...]
    forbidden: tuple[str, ...]  # * stands for any text
    allowed: tuple[str, ...]  # if empty, any are
    types: tuple[tuple[str, tuple[str, ...]], ...]  # a column that is there has one of these
    positions: tuple[tuple[str, int], ...]  # from 1
    least: int | None
    most: int | None

    unit: ClassVar[Unit] = "count"
    assertion = "schema"


class MalformedLines(TableMetric):
    """The lines of a text file that are not whole rows."""

    unit: ClassVar[Unit] = "count"
    is_relied_on = is_implicit = depends_on_storage = True


class UnregisteredPartitions(TableMetric):
    """The folders that hold files, and are in no partition that the catalog knows."""

    unit: ClassVar[Unit] = "count"
    is_implicit = depends_on_storage = True


class HasPeriod(TableMetric):
    """Whether the table's rows can be put in periods, as `lakepact.period` and `lakepact.grain` ask."""

    unit: ClassVar[Unit] = "yes or no"
    is_relied_on = True


class ColumnPresent(ColumnMetric):
    unit: ClassVar[Unit] = "yes or no"
    assertion = "schema"
    compares_values = False


class OfDeclaredType(ColumnMetric):
    """The rows whose value does not parse as the declared type. A stored type is compared without reading rows."""

    unit: ClassVar[Unit] = "count"
    assertion = "type"
    counts_rows = is_relied_on = True
    compares_values = False


@dataclass(frozen=True)
class OfOneOfTypes(ColumnMetric):
    names: tuple[str, ...]  # each a logical type or a column type

    unit: ClassVar[Unit] = "yes or no"
    assertion = "type"
    compares_values = False


@dataclass(frozen=True)
class Offenders(ColumnMetric):
    """The rows with a value that breaks the constraint."""

    constraint: Constraint

    unit: ClassVar[Unit] = "count"
    counts_rows = tolerates_rounding = True

    @property
    def is_about_nulls(self) -> bool:
        return self.constraint in (NotNull(), IsNull())

    @property
    def compared_columns(self) -> set[str]:
        return set() if self.is_about_nulls else self.columns_read

    def signature(self, sign: Sign) -> Hashable:
        parts = frozenset(constraint_signature(part, self.field, sign) for part in parts_of(self.constraint))
        return Offenders, sign(self.field), parts


@dataclass(frozen=True)
class FailingRows(TableMetric):
    """The rows for which the condition is false or, unless nulls pass, null."""

    condition: Term | UserSql
    text: str
    skipped: Term | None = None  # true in the rows that are left out
    nulls_pass: bool = False

    unit: ClassVar[Unit] = "count"
    counts_rows = tolerates_rounding = True

    @property
    def columns_read(self) -> set[str]:
        skipping = _column_names(fields_of(self.skipped) if self.skipped else ())
        if isinstance(self.condition, UserSql):
            return skipping | self.condition.columns_read
        return skipping | _column_names(fields_of(self.condition))

    def signature(self, sign: Sign) -> Hashable:
        return FailingRows, sign(self.condition), sign(self.skipped), self.nulls_pass


@dataclass(frozen=True)
class FailedRowsQuery(TableMetric):
    """The rows that a `failedRows` query returns."""

    query: UserSql

    unit: ClassVar[Unit] = "count"
    assertion = "custom_sql"
    tolerates_rounding = True

    def objects(self, own: SchemaObject) -> tuple[SchemaObject, ...]:
        return tuple(dict.fromkeys([own, *self.query.objects]))

    @property
    def columns_read(self) -> set[str]:
        return self.query.columns_read


class ReturnedRows(FailedRowsQuery):
    """Of any query. They need not be rows of its object."""


@dataclass(frozen=True)
class SelectedRows(FailedRowsQuery):
    """Of a query that only picks rows of its own object."""

    condition: UserSql

    counts_rows = True

    def signature(self, sign: Sign) -> Hashable:
        return SelectedRows, sign(self.condition)


# Which rows a check of several columns leaves out.
Skips = Literal["any null", "all null", "nothing"]


@dataclass(frozen=True)
class Duplicates(Metric):
    """The rows that repeat a key."""

    fields: tuple[Field, ...]
    nulls_offend: bool = False
    counts_every_copy: bool = False  # else the first copy is not counted
    skips: Skips = "any null"  # in the keys that are not skipped, null equals null

    unit: ClassVar[Unit] = "count"
    assertion = "unique"
    counts_rows = True

    @property
    def columns(self) -> tuple[Field, ...]:
        return self.fields

    def is_misled_by_rounding(self, value: Fraction | None) -> bool:
        """Rounding can make different keys equal, but cannot hide a duplicate."""
        return bool(value)

    def signature(self, sign: Sign) -> Hashable:
        return Duplicates, frozenset(map(sign, self.fields)), self.nulls_offend, self.counts_every_copy, self.skips


@dataclass(frozen=True)
class Orphans(Metric):
    """The rows whose key is not in the parent."""

    fields: tuple[Field, ...]
    parent: SchemaObject
    parent_fields: tuple[Field, ...]

    unit: ClassVar[Unit] = "count"
    assertion = "relationship"
    counts_rows = True

    @property
    def columns(self) -> tuple[Field, ...]:
        return self.fields

    def objects(self, own: SchemaObject) -> tuple[SchemaObject, ...]:
        return own, self.parent

    @property
    def columns_read(self) -> set[str]:
        return _column_names([*self.fields, *self.parent_fields])


@dataclass(frozen=True)
class ValuesNotFound(ColumnMetric):
    """How many of the values are nowhere in the column."""

    values: tuple[str, ...]

    unit: ClassVar[Unit] = "count"
    tolerates_rounding = True


class Aggregate(ColumnMetric):
    """One number about a column. A contract asks for it by its expectation, with a `min_value` or a `max_value`."""

    expectation: ClassVar[str]  # as Great Expectations names it
    label: ClassVar[str]  # in messages, as in "the mean of price"
    dimension: ClassVar[str] = "accuracy"


@dataclass(frozen=True)
class Extreme(Aggregate):
    is_moment: bool = False  # of dates or timestamps, not of numbers

    tolerates_rounding = True

    @property
    def unit(self) -> Unit:
        return "epoch_seconds" if self.is_moment else "number"


class Minimum(Extreme):
    expectation = "expect_column_min_to_be_between"
    label = "min"


class Maximum(Extreme):
    expectation = "expect_column_max_to_be_between"
    label = "max"


class Mean(Aggregate):
    expectation = "expect_column_mean_to_be_between"
    label = "mean"
    unit: ClassVar[Unit] = "number"


class Sum(Aggregate):
    expectation = "expect_column_sum_to_be_between"
    label = "sum"
    unit: ClassVar[Unit] = "number"


class DistinctCount(Aggregate):
    """How many different values a column has. Null is not one."""

    expectation = "expect_column_unique_value_count_to_be_between"
    label = "distinct count"
    dimension = "uniqueness"
    unit: ClassVar[Unit] = "count"


@dataclass(frozen=True)
class QueryValue(TableMetric):
    """What a SQL rule returns."""

    query: UserSql
    counts_groups: bool = False  # it counts the rows that the query returns

    unit: ClassVar[Unit] = "number"
    assertion = "custom_sql"
    tolerates_rounding = True

    def objects(self, own: SchemaObject) -> tuple[SchemaObject, ...]:
        return self.query.objects

    @property
    def columns_read(self) -> set[str]:
        return self.query.columns_read

    @property
    def shown_columns(self) -> set[str]:
        return set() if self.counts_groups else self.query.shown_columns

    def signature(self, sign: Sign) -> Hashable:
        return QueryValue, sign(self.query)


@dataclass(frozen=True)
class Freshness(Metric):
    """The age of the newest value or, with no field, of the newest file or commit."""

    field: Field | None
    in_months: bool = False
    future_is_fresh: bool = False  # else values after the as-of time are ignored

    assertion = "freshness"
    compares_values = False

    @property
    def columns(self) -> tuple[Field, ...]:
        return (self.field,) if self.field else ()

    @property
    def unit(self) -> Unit:
        return "months" if self.in_months else "hours"


@dataclass(frozen=True)
class Watch(TableMetric):
    """How many things are unusual about the latest periods, runs or deliveries, given those before them."""

    fields: tuple[Field, ...]
    sensitivity: Sensitivity = "medium"
    segments: tuple[Field, ...] = ()  # each value of these has figures of its own
    aggregate_names: tuple[str, ...] = ()
    aggregates: tuple[UserSql, ...] = ()  # each a query of one value
    new_normal_after: int | None = None  # else the grain decides

    unit: ClassVar[Unit] = "count"
    compares_values = False

    @property
    def shown_columns(self) -> set[str]:
        """Its findings may give the values of any column that is not sensitive."""
        return {ANY_COLUMN}


@dataclass(frozen=True)
class Unrunnable(TableMetric):
    """Stands in for a clause that cannot be run, so that every run of its object reports it."""

    reason: str

    unit: ClassVar[Unit] = "yes or no"
