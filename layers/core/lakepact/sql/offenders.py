"""Which rows of a table offend against a check."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction

from lakepact.checks import metrics
from lakepact.checks.check import NONE_ALLOWED, Check, Threshold
from lakepact.model.fields import SchemaObject
from lakepact.sql.builder import FALSE, TRUE, Sql, all_of, joined, named, negated, sql, string
from lakepact.sql.group_keys import group_keys
from lakepact.sql.metric_query import ScanAggregates, StandaloneQuery
from lakepact.sql.metrics.builders import metric_query_for, rows_judged_by
from lakepact.sql.metrics.duplicates import is_first_copy
from lakepact.sql.rows import Rows


@dataclass(frozen=True)
class Offenders:
    condition: Sql  # pass it through `select`
    depends_on_other_rows: bool  # of its own table, so it cannot be worked out one partition at a time
    # False in the first copy of a key, if the check counts only the others. It takes the order of the copies.
    is_counted: Callable[[Sequence[Sql]], Sql]


def offenders_of(check: Check, rows: Rows, rows_of: Callable[[SchemaObject], Rows]) -> Offenders | None:
    """None if the check is not about single rows. Raises CannotVerify if it cannot be measured on this table."""
    if not check.metric.counts_rows:
        return None
    query = metric_query_for(check, rows, rows_of, None)
    if not isinstance(query, ScanAggregates | StandaloneQuery) or query.offends is None:
        return None
    metric, rows = check.metric, rows_judged_by(check, rows)
    groups = [key.value for key in group_keys(rows, check.group_by)]

    def is_counted(order: Sequence[Sql]) -> Sql:
        return negated(is_first_copy(rows, metric, groups, order) if isinstance(metric, metrics.Duplicates) else FALSE)

    if groups and check.thresholds != NONE_ALLOWED:
        offends = named(query.offends)
        in_broken_group = _breaks_in_group(check, rows, groups, all_of(offends, is_counted(())))
        return Offenders(all_of(offends, in_broken_group), True, is_counted)
    merges = isinstance(query, ScanAggregates) and query.state is not None and query.state.always_merges
    return Offenders(query.offends, not merges, is_counted)


def _breaks_in_group(check: Check, rows: Rows, groups: Sequence[Sql], is_counted: Sql) -> Sql:
    """An offender in a group that is within the threshold breaks nothing."""
    if any(threshold.share_of == "considered" for threshold in check.thresholds):
        return TRUE  # only the metric knows which rows it looked at
    template = "CAST(count_if({}) OVER (PARTITION BY {}) AS DECIMAL(19, 0))"
    count, total = (
        named(sql(template, all_of(rows.in_slice, rows.is_counted, condition), joined(groups)))
        for condition in (is_counted, TRUE)
    )
    return negated(all_of(*(_holds(threshold, count, total) for threshold in check.thresholds)))


def _holds(threshold: Threshold, count: Sql, total: Sql) -> Sql:
    """In whole numbers, since the engines round and divide differently."""

    def compared(comparison: str, limit: Fraction) -> Sql:
        limit, whole = (limit / 100, total) if threshold.share_of else (limit, sql("1"))
        limit = limit.limit_denominator(10**18)
        above, below = (sql("CAST({} AS DECIMAL(38, 0))", string(str(part))) for part in limit.as_integer_ratio())
        return sql("({} * {} {} {} * {})", count, below, Sql(comparison), whole, above)

    if "between" not in threshold.comparison:
        return compared(threshold.comparison, threshold.values[0])
    is_between = all_of(compared(">=", threshold.values[0]), compared("<=", threshold.values[1]))
    return is_between if threshold.comparison == "between" else negated(is_between)
