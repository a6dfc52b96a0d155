"""What is not known of a table's files, and what that takes from each result."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import fields, is_dataclass, replace

from lakepact.contracts import checks
from lakepact.contracts.checks import Check
from lakepact.contracts.contract import Contract
from lakepact.contracts.fields import Field
from lakepact.contracts.requirements import Absent, Present
from lakepact.engines.listed_table import ListedTable
from lakepact.queries.portable import stops
from lakepact.queries.table import Table
from lakepact.results.measurement import Measurement, Outcome, Unmeasured
from lakepact.words import listed

_OF_SHAPE = checks.TablePresent | checks.ColumnPresent | checks.OfDeclaredType | checks.OfOneOfTypes


def compared_in(contract: Contract) -> frozenset[str]:
    """Of all its checks, due or not, so that every run reads a table alike and can reuse another's answers."""
    every = (check for suite in contract.suites for check in suite.checks.values())
    return frozenset(name for check in every for name in compared_columns(check))


def compared_columns(check: Check) -> set[str]:
    """Those whose exact values may decide the check, in lower case. Of SQL, every word is taken for one."""
    measure = check.measure
    is_about_nulls = isinstance(measure, checks.Offenders) and measure.requirement in (Present(), Absent())
    return set() if is_about_nulls or isinstance(measure, _OF_SHAPE | checks.Age) else set(_names_in(measure))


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
    is_repeated = isinstance(check.measure, checks.Duplicates) and bool(found.value)
    return is_repeated or isinstance(check.measure, checks.Orphans)


def with_doubts(check: Check, outcome: Outcome, tables: Sequence[Table]) -> tuple[Outcome, bool]:
    """The outcome, saying what it leaves out, and whether it does leave something out."""
    doubts = []
    for table in [table for table in tables if isinstance(table, ListedTable)]:
        if (why := table.unread or table.unsplit) and isinstance(check.measure, checks.TablePresent):
            return Unmeasured(why), True
        rounded = sorted(table.rounded & compared_columns(check)) if table.rounded else []
        if rounded and isinstance(outcome, Measurement) and _turns_on_equality(check, outcome):
            return Unmeasured(f"{listed(rounded)} cannot be compared exactly: {stops.ROUNDED}"), True
        doubts += [table.unread and "archived files were not read", table.uncompared]
        doubts += [f"Athena gives {listed(rounded)} only to the millisecond"] * bool(rounded)
    notes = [*dict.fromkeys(filter(None, doubts))]
    if notes and isinstance(outcome, Measurement):
        outcome = replace(outcome, finding=f"{outcome.finding} ({'; '.join(notes)})")
    return outcome, bool(notes)
