"""Freshness by arrival time, for a table whose commits may not show when rows last arrived."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime

from lakepact.checks.metrics import Check
from lakepact.errors import CannotVerify
from lakepact.model.timestamps import iso
from lakepact.results.measurement import Measurement
from lakepact.results.verdicts import broken_thresholds
from lakepact.sql.metric_query import MetricQuery
from lakepact.sql.rows import Rows


def age_despite_doubt(
    check: Check, rows: Rows, until: datetime | None, age_of: Callable[[Rows], MetricQuery]
) -> MetricQuery:
    """Raises CannotVerify if the verdict depends on a commit that may or may not have brought rows."""
    log = rows.table.commits
    if log is None or (doubt := log.latest_doubt(until)) is None:
        return age_of(rows)
    at_worst, at_best = age_of(rows), age_of(replace(rows, table=replace(rows.table, arrivals=(doubt.at,))))
    if doubt.id is None:
        why = f"its commits before {iso(doubt.at)} have expired"
    else:
        why = f"its commit at {iso(doubt.at)} may have loaded rows, or only deleted or updated some"
    if (
        isinstance(at_worst, Measurement)
        and isinstance(at_best, Measurement)
        and broken_thresholds(check, at_worst) == broken_thresholds(check, at_best)
    ):
        if at_worst.value is None:
            return replace(at_best, finding=f"no rows have arrived since {iso(doubt.at)}, and {why}")
        return replace(at_worst, finding=f"{at_worst.finding}; {why}, which cannot change the verdict")
    raise CannotVerify(
        f"{rows.table.label} does not show when rows last arrived: {why}; name a date or timestamp as the element"
    )
