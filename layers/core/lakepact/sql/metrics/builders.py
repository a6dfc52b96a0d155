"""From a check to the query that measures it."""

from collections.abc import Callable
from datetime import datetime

from lakepact.checks.check import Check
from lakepact.checks.metrics import QueryValue, Unrunnable
from lakepact.errors import CannotVerify
from lakepact.model.fields import SchemaObject
from lakepact.sql.metric_query import MetricQuery

# Importing these registers their builders.
from lakepact.sql.metrics import aggregates, duplicates, failing_rows, freshness, orphans, structure  # noqa: F401
from lakepact.sql.metrics.registry import BUILDERS, QueryContext, builds
from lakepact.sql.rows import Rows


def metric_query_for(
    check: Check, rows: Rows, rows_of: Callable[[SchemaObject], Rows], arrivals_until: datetime | None
) -> MetricQuery:
    """Raises CannotVerify if the check cannot be measured on this table."""
    return BUILDERS[type(check.metric)](check.metric, QueryContext(check, rows, rows_of, arrivals_until))


@builds(QueryValue)
def _query_value(metric: QueryValue, context: QueryContext) -> MetricQuery:
    from lakepact.sql.user.rules import query_value  # sqlglot is slow to import

    return query_value(context.rows, [*map(context.rows_of, metric.query.objects)], metric)


@builds(Unrunnable)
def _unrunnable(metric: Unrunnable, context: QueryContext) -> MetricQuery:
    raise CannotVerify(metric.reason)
