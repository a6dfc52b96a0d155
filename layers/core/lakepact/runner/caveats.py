"""Add to a result what the engine could not see: archived files, unread schemas, and digits that it rounds away."""

from collections.abc import Sequence
from dataclasses import replace

from lakepact.checks import metrics
from lakepact.checks.check import Check
from lakepact.contracts.compiler import Contract
from lakepact.results.measurement import Measurement, Outcome, Unmeasured
from lakepact.sources.listed_table import ListedTable
from lakepact.sql import guards
from lakepact.sql.table import Table
from lakepact.words import listed


def compared_columns(contract: Contract) -> frozenset[str]:
    """Of all its checks, due or not, so that checks run reads a table the same way and can reuse the cache."""
    checks = (check for suite in contract.suites for check in suite.checks.values())
    # Rounded to the millisecond, the last instant of a day would fall in the next.
    periods = (suite.object.period for suite in contract.suites if suite.object.settings.text("period"))
    compared = [name for check in checks for name in check.compared_columns]
    return frozenset([*compared, *(period.lineage[0].column.lower() for period in periods if period)])


def with_caveats(check: Check, outcome: Outcome, tables: Sequence[Table]) -> tuple[Outcome, bool]:
    """The outcome with its caveats added, and whether it has any."""
    caveats = []
    for table in [table for table in tables if isinstance(table, ListedTable)]:
        if (why := table.unread or table.unsplit) and isinstance(check.metric, metrics.TablePresent):
            return Unmeasured(why), True
        rounded = sorted(table.rounded & check.compared_columns) if table.rounded else []
        if rounded and isinstance(outcome, Measurement) and check.metric.is_misled_by_rounding(outcome.value):
            return Unmeasured(f"{listed(rounded)} cannot be compared exactly: {guards.ROUNDED}"), True
        caveats += [table.unread and "archived files were not read", table.uncompared]
        caveats += [f"Athena gives {listed(rounded)} only to the millisecond"] * bool(rounded)
    notes = [*dict.fromkeys(filter(None, caveats))]
    if notes and isinstance(outcome, Measurement):
        outcome = replace(outcome, finding=f"{outcome.finding} ({'; '.join(notes)})")
    return outcome, bool(notes)
