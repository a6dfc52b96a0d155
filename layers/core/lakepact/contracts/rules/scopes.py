"""Read a rule's `where`, which narrows its rows, and its `groupBy`, which judges each group of them alone."""

import re
from dataclasses import replace

from lakepact.checks.check import Check
from lakepact.checks.metrics import FailedRowsQuery, QueryValue, RowCount
from lakepact.contracts.rules.rule import Rule
from lakepact.documents.node import Node
from lakepact.errors import CannotRun

SCOPE_KEYS = ("where", "groupBy")
MAX_KEYS = 10


def scoped(check: Check, rule: Rule, written: Node) -> Check:
    """`written` is the map that may hold the keys."""
    if isinstance(check.metric, RowCount) and check.in_percent and written.members.keys() & {*SCOPE_KEYS}:
        raise CannotRun(
            "a percentage is of the rows that the rule looks at, so this `rowCount` would always be 100%; "
            "to limit the share of rows that match a condition, write a `predicate` with a `threshold`"
        )
    if "where" in written.members:
        check = with_where(rule, check, written.get("where"))
    return _with_groups(check, rule, written.get("groupBy")) if "groupBy" in written.members else check


def _with_groups(check: Check, rule: Rule, group_by: Node) -> Check:
    if check.group_by:
        raise CannotRun("`groupBy` is given twice; list all its columns in one place")
    names = [name.text for name in group_by.items or [group_by]]
    if not all(name.strip() for name in names):
        raise CannotRun("`groupBy` must name a column, or list several, such as [day, shop]")
    undeclared = [name for name in names if not rule.object.find(name)]
    if call := next((name for name in undeclared if re.match(r"\w+\(.*\)$", name)), None):
        raise CannotRun(f"`groupBy` takes columns, and {call} is SQL; for weeks or months, set lakepact.grain")
    if joined := next((name for name in undeclared if "," in name), None):
        raise CannotRun(f"`groupBy` takes several columns as a list; write [{joined}]")
    fields = {field.path.lower(): field for field in map(rule.object.column, names)}
    if len(fields) > MAX_KEYS:
        raise CannotRun(f"`groupBy` lists {len(fields)} columns, and may list {MAX_KEYS}")
    if repeated := next((field for field in fields.values() if field.is_repeated), None):
        raise CannotRun(f"`groupBy` needs one value in each row, and a row holds many of {repeated.path}")
    promise = f"{check.promise}, for each {' and '.join(field.path for field in fields.values())}"
    return replace(check, group_by=(*fields.values(),), promise=promise)


def with_where(rule: Rule, check: Check, where: Node) -> Check:
    if check.where:
        raise CannotRun("`where` is given twice; join the two conditions with AND")
    if not where.text.strip():
        raise CannotRun("`where` must be a SQL condition, such as status = 'paid'")
    metric = check.metric
    if isinstance(metric, QueryValue | FailedRowsQuery) and rule.object not in metric.query.objects:
        raise CannotRun(f"`where` narrows the rows of {rule.object.name}, which the query does not read")
    try:
        condition = rule.sql(where.text, is_condition=True)
    except CannotRun as why:
        raise CannotRun(f"`where` cannot be used: {why}") from None
    return replace(check, where=condition, promise=f"{check.promise}, where “{' '.join(where.text.split())}”")
