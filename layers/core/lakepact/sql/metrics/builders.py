"""From a check to the query that measures it."""

from collections.abc import Callable
from datetime import datetime

from lakepact.checks.check import Check
from lakepact.checks.metrics import QueryValue, ReturnedRows, SelectedRows, Unrunnable, Watch
from lakepact.errors import CannotVerify
from lakepact.model.fields import SchemaObject
from lakepact.results.measurement import Unmeasured
from lakepact.sql.group_keys import group_keys
from lakepact.sql.groups import in_groups
from lakepact.sql.metric_query import MetricQuery

# Importing these registers their builders.
from lakepact.sql.metrics import aggregates, duplicates, failing_rows, freshness, orphans, structure  # noqa: F401
from lakepact.sql.metrics.registry import BUILDERS, QueryContext, builds
from lakepact.sql.rows import Rows


def metric_query_for(
    check: Check, rows: Rows, rows_of: Callable[[SchemaObject], Rows], arrivals_until: datetime | None
) -> MetricQuery:
    """Raises CannotVerify if the check cannot be measured on this table."""
    rows = rows_judged_by(check, rows)
    keys = group_keys(rows, check.group_by)
    context = QueryContext(check, rows, rows_of, arrivals_until, [key.value for key in keys])
    query = BUILDERS[type(check.metric)](check.metric, context)
    return in_groups(query, check, rows, keys) if keys else query


def rows_judged_by(check: Check, rows: Rows) -> Rows:
    """Narrowed by its `where`. Raises CannotVerify if that cannot be applied."""
    if check.where is None:
        return rows
    from lakepact.sql.user.rules import sql_condition  # sqlglot is slow to import

    try:
        condition, fields = sql_condition(rows, check.where)
        bare = [field for field in fields if field.path.lower() == check.where.text.strip(' "()').lower()]
        if bare and rows.value(bare[0]).family != "boolean":
            raise CannotVerify(f"{bare[0].path} is not a boolean; compare it with something")
        return rows.where(condition)
    except CannotVerify as why:
        raise CannotVerify(f"`where` cannot be applied: {why}") from None


@builds(QueryValue)
def _query_value(metric: QueryValue, context: QueryContext) -> MetricQuery:
    from lakepact.sql.user.rules import query_value  # sqlglot is slow to import

    tables = [*map(context.rows_of, metric.query.objects)]
    return query_value(context.rows, tables, metric, is_grouped=bool(context.check.group_by))


@builds(SelectedRows)
def _selected_rows(metric: SelectedRows, context: QueryContext) -> MetricQuery:
    from lakepact.sql.user.failed_rows import selected_rows  # sqlglot is slow to import

    return selected_rows(context.rows, metric)


@builds(ReturnedRows)
def _returned_rows(metric: ReturnedRows, context: QueryContext) -> MetricQuery:
    from lakepact.sql.user.failed_rows import returned_rows  # sqlglot is slow to import

    check, tables = context.check, [*map(context.rows_of, metric.query.objects)]
    counts_all = check.in_percent or any(threshold.share_of for threshold in check.thresholds)
    return returned_rows(context.rows, tables, metric, counts_all=counts_all)


@builds(Unrunnable)
def _unrunnable(metric: Unrunnable, context: QueryContext) -> MetricQuery:
    raise CannotVerify(metric.reason)


@builds(Watch)
def _watch(metric: Watch, context: QueryContext) -> MetricQuery:
    return Unmeasured("the watch is measured column by column, with the requests of `sql/watch.py`", "not_applicable")
