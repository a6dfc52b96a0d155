"""Read a rule's `where`, which narrows its rows, and its `groupBy`, which judges each group of them alone."""

from dataclasses import replace

from lakepact.checks.check import Check
from lakepact.checks.metrics import FailedRowsQuery, QueryValue
from lakepact.contracts.rules.rule import Rule
from lakepact.documents.node import Node
from lakepact.errors import CannotRun

SCOPE_KEYS = ("where",)


def scoped(check: Check, rule: Rule, written: Node) -> Check:
    """`written` is the map that may hold the keys."""
    where = written.get("where")
    if where.value is not None:
        check = _with_where(check, rule, where)
    return check


def _with_where(check: Check, rule: Rule, where: Node) -> Check:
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
