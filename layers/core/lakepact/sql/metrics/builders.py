"""From a check to its probe."""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import assert_never

from lakepact.checks import metrics
from lakepact.checks.metrics import Check
from lakepact.errors import CannotVerify
from lakepact.model.fields import SchemaObject
from lakepact.sql.metric_query import MetricQuery
from lakepact.sql.metrics import aggregates, failing_rows, structure
from lakepact.sql.metrics.arrivals import age_despite_doubt
from lakepact.sql.metrics.duplicates import duplicates
from lakepact.sql.metrics.orphans import orphans
from lakepact.sql.rows import Rows


def metric_query_for(  # noqa: C901 - one line for each kind of measure
    check: Check, rows: Rows, rows_of: Callable[[SchemaObject], Rows], arrivals_until: datetime | None
) -> MetricQuery:
    """Raises CannotVerify if the check cannot be measured on this table."""
    match metric := check.metric:
        case metrics.TablePresent():
            return structure.table_present(rows)
        case metrics.RowCount():
            return structure.row_count(rows)
        case metrics.UndeclaredColumns():
            return structure.undeclared_columns(rows)
        case metrics.MalformedLines():
            return structure.malformed_lines(rows)
        case metrics.UnregisteredPartitions():
            return structure.unregistered_partitions(rows)
        case metrics.ColumnPresent(field):
            return structure.column_present(rows, field)
        case metrics.OfDeclaredType(field):
            return structure.of_declared_type(rows, field)
        case metrics.OfOneOfTypes():
            return structure.of_one_of_types(rows, metric)
        case metrics.Offenders():
            is_share = any(limit.share_of == "considered" for limit in check.thresholds)
            return failing_rows.offenders(rows, metric, counts_considered=is_share)
        case metrics.FailingRows():
            return failing_rows.failing_rows(rows, metric)
        case metrics.Duplicates():
            return duplicates(rows, metric)
        case metrics.Orphans():
            return orphans(rows, rows_of(metric.parent), metric)
        case metrics.Aggregate():
            return aggregates.aggregate(rows, metric)
        case metrics.ValuesNotFound():
            return aggregates.values_not_found(rows, metric)
        case metrics.Freshness() if metric.field is None:
            age_of = partial(aggregates.age, metric=metric, arrivals_until=arrivals_until)
            return age_despite_doubt(check, rows, arrivals_until, age_of)
        case metrics.Freshness():
            return aggregates.age(rows, metric, arrivals_until)
        case metrics.QueryValue():
            from lakepact.sql.user.rules import query_value

            return query_value(rows, [rows_of(schema_object) for schema_object in metric.query.objects], metric)
        case metrics.Unrunnable(reason):
            raise CannotVerify(reason)
        case _:
            assert_never(metric)
