"""A check: one thing to measure, and the limits that it must keep. Engines never see a contract, only these."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Literal

from lakepact.checks.constraints import COMPARISON_WORDS, Comparison, Constraint
from lakepact.checks.predicates import Term
from lakepact.model.fields import Field, SchemaObject
from lakepact.model.schedules import Schedule
from lakepact.model.timestamps import iso, moment_of
from lakepact.words import number

if TYPE_CHECKING:
    from lakepact.contracts.rules.user_sql import UserSql

Severity = Literal["warn", "fail", "critical"]
SEVERITIES: tuple[Severity, ...] = ("warn", "fail", "critical")

COMPARISONS: dict[str, Callable[[Fraction, Fraction], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}


def severity_of(word: str) -> Severity:
    word = word.strip().lower()
    if word in ("info", "low", "warn", "warning"):
        return "warn"
    return "critical" if word in ("critical", "blocker") else "fail"


@dataclass(frozen=True)
class TablePresent:
    pass


@dataclass(frozen=True)
class RowCount:
    pass


@dataclass(frozen=True)
class UndeclaredColumns:
    pass


@dataclass(frozen=True)
class MalformedLines:
    pass


@dataclass(frozen=True)
class UnregisteredPartitions:
    pass


@dataclass(frozen=True)
class ColumnPresent:
    field: Field


@dataclass(frozen=True)
class OfDeclaredType:
    field: Field


@dataclass(frozen=True)
class OfOneOfTypes:
    field: Field
    names: tuple[str, ...]  # each a logical type or a column type


@dataclass(frozen=True)
class Offenders:
    field: Field
    constraint: Constraint


@dataclass(frozen=True)
class FailingRows:
    """Rows for which the condition is false or null."""

    condition: "Term | UserSql"
    text: str
    skipped: Term | None = None  # rows that are left out


# Which rows a check of several columns leaves out.
Skips = Literal["any null", "all null", "nothing"]


@dataclass(frozen=True)
class Duplicates:
    fields: tuple[Field, ...]
    nulls_offend: bool = False
    counts_every_copy: bool = False  # else only the surplus ones
    skips: Skips = "any null"  # in the keys that are kept, null equals null


@dataclass(frozen=True)
class Orphans:
    fields: tuple[Field, ...]
    parent: SchemaObject
    parent_fields: tuple[Field, ...]


@dataclass(frozen=True)
class Aggregate:
    function: str  # min, max, mean or sum
    field: Field
    is_moment: bool = False


@dataclass(frozen=True)
class ValuesNotFound:
    field: Field
    values: tuple[str, ...]


@dataclass(frozen=True)
class QueryValue:
    query: "UserSql"
    counts_groups: bool = False


@dataclass(frozen=True)
class Freshness:
    field: Field | None  # None measures from when the newest file or commit arrived
    in_months: bool = False


@dataclass(frozen=True)
class Unrunnable:
    """Stands in a suite for a clause that cannot be run, so that every run of the suite reports it."""

    reason: str


Metric = (
    TablePresent
    | RowCount
    | UndeclaredColumns
    | MalformedLines
    | UnregisteredPartitions
    | ColumnPresent
    | OfDeclaredType
    | OfOneOfTypes
    | Offenders
    | FailingRows
    | Duplicates
    | Orphans
    | Aggregate
    | ValuesNotFound
    | QueryValue
    | Freshness
    | Unrunnable
)

# What a count is taken as a percentage of: all rows, or those that the measure looked at.
Share = Literal["rows", "considered"]


@dataclass(frozen=True)
class Threshold:
    comparison: Comparison | Literal["between", "not between"]
    values: tuple[Fraction, ...]
    share_of: Share | None = None
    severity: Severity | None = None  # else the check's
    is_moment: bool = False  # the values are seconds since 1970

    def holds(self, value: Fraction) -> bool:
        if self.comparison in COMPARISONS:
            return COMPARISONS[self.comparison](value, self.values[0])
        return (self.values[0] <= value <= self.values[1]) == (self.comparison == "between")

    def __str__(self) -> str:
        words = COMPARISON_WORDS.get(self.comparison, self.comparison)
        if self.is_moment:
            return f"{words} {iso(moment_of(self.values[0]))}"
        return f"{words} {' and '.join(number(value) + '%' * bool(self.share_of) for value in self.values)}"


NONE_ALLOWED = (Threshold("=", (Fraction(0),)),)


@dataclass(frozen=True)
class Check:
    metric: Metric
    promise: str  # in plain words
    dimension: str
    thresholds: tuple[Threshold, ...] = NONE_ALLOWED
    severity: Severity = "fail"
    in_percent: bool = False  # `observed` is a percentage of all rows
    schedule: Schedule | None = None  # else its suite's
    quarantines: bool = False
    states_severity: bool = False  # of one that quarantines: only then can its threshold block a delivery
