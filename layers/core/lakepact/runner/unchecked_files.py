"""What is not known of a table's files, and what that takes from each result."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import fields, is_dataclass, replace

from lakepact.checks import metrics
from lakepact.checks.constraints import IsNull, NotNull
from lakepact.checks.metrics import Check
from lakepact.contracts.compiler import Contract
from lakepact.model.fields import Field
from lakepact.results.measurement import Measurement, Outcome, Unmeasured
from lakepact.sources.glue.listed_table import ListedTable
from lakepact.sql import guards
from lakepact.sql.table import Table
from lakepact.words import listed

_OF_SHAPE = metrics.TablePresent | metrics.ColumnPresent | metrics.OfDeclaredType | metrics.OfOneOfTypes


def compared_in(contract: Contract) -> frozenset[str]:
    """Of all its checks, due or not, so that every run reads a table alike and can reuse another's answers."""
    every = (check for suite in contract.suites for check in suite.checks.values())
    return frozenset(name for check in every for name in compared_columns(check))


def compared_columns(check: Check) -> set[str]:
    """Those whose exact values may decide the check, in lower case. Of SQL, every word is taken for one."""
    metric = check.metric
    is_about_nulls = isinstance(metric, metrics.Offenders) and metric.constraint in (NotNull(), IsNull())
    return set() if is_about_nulls or isinstance(metric, _OF_SHAPE | metrics.Freshness) else set(_names_in(metric))


def _names_in(value: object) -> Iterator[str]:
    if isinstance(value, Field):
        yield value.lineage[0].column.lower()
    elif hasattr(value, "trees"):  # UserSql, whose module is slow to import
        words = {*re.findall(r"\w+", text := vars(value)["text"].lower()), *re.findall(r'"([^"]+)"', text)}
        columns = [field for of in vars(value)["objects"] for field in of.fields]
        yield from words | {field.column.lower() for field in columns if field.name.lower() in words}
    elif isinstance(value, tuple | list):
        yield from (name for item in value for name in _names_in(item))
    elif is_dataclass(value) and not hasattr(value, "physical_name"):
        yield from (name for field in fields(value) for name in _names_in(getattr(value, field.name)))


def _turns_on_equality(check: Check, found: Measurement) -> bool:
    """Rounding makes different times equal, so it hides orphans and makes up duplicates."""
    is_repeated = isinstance(check.metric, metrics.Duplicates) and bool(found.value)
    return is_repeated or isinstance(check.metric, metrics.Orphans)


def with_doubts(check: Check, outcome: Outcome, tables: Sequence[Table]) -> tuple[Outcome, bool]:
    """The outcome, saying what it leaves out, and whether it does leave something out."""
    doubts = []
    for table in [table for table in tables if isinstance(table, ListedTable)]:
        if (why := table.unread or table.unsplit) and isinstance(check.metric, metrics.TablePresent):
            return Unmeasured(why), True
        rounded = sorted(table.rounded & compared_columns(check)) if table.rounded else []
        if rounded and isinstance(outcome, Measurement) and _turns_on_equality(check, outcome):
            return Unmeasured(f"{listed(rounded)} cannot be compared exactly: {guards.ROUNDED}"), True
        doubts += [table.unread and "archived files were not read", table.uncompared]
        doubts += [f"Athena gives {listed(rounded)} only to the millisecond"] * bool(rounded)
    notes = [*dict.fromkeys(filter(None, doubts))]
    if notes and isinstance(outcome, Measurement):
        outcome = replace(outcome, finding=f"{outcome.finding} ({'; '.join(notes)})")
    return outcome, bool(notes)
