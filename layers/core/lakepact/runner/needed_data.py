"""How much of each table a contract's checks read, for a source that must copy what is read."""

from datetime import datetime

from lakepact.checks.check import Check
from lakepact.checks.metrics import FailedRowsQuery, Orphans, QueryValue, Watch
from lakepact.contracts.compiler import Contract
from lakepact.model.fields import SchemaObject
from lakepact.model.user_sql import UserSql
from lakepact.sources.source import Part


def parts_read_by(contract: Contract, as_of: datetime, *, whole_rows: bool = False) -> dict[SchemaObject, Part]:
    """Each object's declared columns, and the others that some check names."""
    checks = [(suite.object, check) for suite in contract.suites for check in suite.checks.values()]
    parts = {}
    for of in {read for own, check in checks for read in (own, *check.metric.objects(own))}:
        reading = [check for own, check in checks if of in (own, *check.metric.objects(own))]
        fields = [*of.fields, *filter(None, [of.period]), *(field for check in reading for field in check.group_by)]
        names = {field.lineage[0].column.lower() for field in fields}
        for statement in filter(None, [of.slice, *(check.where for check in reading)]):
            names |= statement.columns_read
        names = names.union(*(check.metric.columns_read for check in reading))
        is_whole = whole_rows or any(map(_may_read_any_column, reading))
        is_parent = any(isinstance(check.metric, Orphans) and check.metric.parent is of for check in reading)
        parts[of] = Part(None if is_whole else frozenset(names), None if is_parent else as_of)
    return parts


def _may_read_any_column(check: Check) -> bool:
    metric = check.metric
    if isinstance(metric, Watch):
        return bool(metric.aggregates) or any(not field.node.members for field in (*metric.fields, *metric.segments))
    return isinstance(metric, QueryValue | FailedRowsQuery) and _has_unnamed_columns(metric.query)


def _has_unnamed_columns(query: UserSql) -> bool:
    from lakepact.sql.user.queries import reads_unnamed_columns  # sqlglot is slow to import

    return any(map(reads_unnamed_columns, query.trees.values()))
