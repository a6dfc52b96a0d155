"""A check: a metric, the thresholds that its value must meet, and how severe it is to break them."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

from lakepact.checks.acceptance import Acceptance
from lakepact.checks.constraints import COMPARISON_WORDS, Comparison
from lakepact.checks.metrics import Metric
from lakepact.model.fields import Field
from lakepact.model.schedules import Schedule
from lakepact.model.timestamps import iso, moment_of
from lakepact.model.user_sql import UserSql
from lakepact.words import number

Severity = Literal["warn", "fail", "critical"]
Unit = Literal["percent", "hours", "months", "epoch_seconds", "groups"]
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


# What a count is taken as a percentage of: all rows, or those that the metric looked at.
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
    promise: str  # what the check promises, in plain words
    dimension: str
    thresholds: tuple[Threshold, ...] = NONE_ALLOWED
    severity: Severity = "fail"
    in_percent: bool = False  # `observed` is a percentage of all rows
    schedule: Schedule | None = None  # else its object's
    quarantines: bool = False
    states_severity: bool = False  # a check that quarantines can block a delivery only if it states one
    acceptance: Acceptance | None = None  # of its known offenders, from a suite file
    where: UserSql | None = None  # narrows its rows
    group_by: tuple[Field, ...] = ()  # each group is held to the thresholds, and `observed` counts those that break

    @property
    def compared_columns(self) -> set[str]:
        """The columns whose exact values may decide it."""
        keys = {field.lineage[0].column.lower() for field in self.group_by}
        return self.metric.compared_columns | keys | (self.where.columns_read if self.where else set())

    @property
    def observed_thresholds(self) -> tuple[Threshold, ...]:
        """Those that its observed value is held to. With `groupBy`, no group may break."""
        return NONE_ALLOWED if self.group_by else self.thresholds

    @property
    def unit(self) -> Unit | None:
        """Of its observed value. None for a count or a plain number."""
        return "groups" if self.group_by else self.measured_unit

    @property
    def measured_unit(self) -> Unit | None:
        """Of what it measures in all its rows, or in one group."""
        if self.in_percent:
            return "percent"
        match self.metric.unit:
            case "hours" | "months" | "epoch_seconds" as unit:
                return unit
        return None
