"""Offer a query for the failing rows of a Glue table that was downloaded and checked on DuckDB.

The downloaded files are gone after the run, so the query is written for Athena, on the table itself.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from lakepact.checks.check import Check
from lakepact.checks.metrics import ReturnedRows
from lakepact.errors import CannotVerify
from lakepact.model.fields import SchemaObject
from lakepact.results.measurement import Measurement
from lakepact.runner.execution import Execution
from lakepact.runner.plan import Plan
from lakepact.sql.metrics.builders import rows_judged_by
from lakepact.sql.offenders import offenders_of
from lakepact.sql.rows import Rows
from lakepact.sql.samples import query_to_copy


def with_catalog_queries(plan: Plan, execution: Execution, in_catalog: Callable[[SchemaObject], Rows]) -> Execution:
    results = dict(execution.results)
    for clause_id, planned in plan.checks.items() if plan.rows.table.in_catalog else ():
        if isinstance(measured := results[clause_id].outcome, Measurement) and planned.is_broken_by(measured):
            with suppress(CannotVerify):  # the verdict stands without a query
                query = _query(planned.check, in_catalog(plan.rows.object), in_catalog)
                results[clause_id] = replace(results[clause_id], outcome=replace(measured, offenders_query=query))
    return replace(execution, results=results)


def _query(check: Check, rows: Rows, in_catalog: Callable[[SchemaObject], Rows]) -> str | None:
    if isinstance(metric := check.metric, ReturnedRows):
        from lakepact.sql.user.failed_rows import returned_to_copy  # sqlglot is slow to import

        return returned_to_copy(rows_judged_by(check, rows), [*map(in_catalog, metric.query.objects)], metric)
    offenders = offenders_of(check, rows, in_catalog)
    return query_to_copy(rows, offenders.condition) if offenders else None
