"""What a suite file does to one clause: another threshold or severity, disabling, snoozing, or known offenders."""

from dataclasses import replace

from lakepact.checks.check import SEVERITIES, Check, Severity, severity_of
from lakepact.contracts.ledger import Clause
from lakepact.contracts.overrides.accepted import with_acceptance
from lakepact.contracts.rules.operators import OPERATORS, is_in_percent, read_thresholds
from lakepact.documents.node import Node
from lakepact.errors import CannotRun
from lakepact.model.timestamps import iso, read_moment

# From an aspect of a clause, such as its threshold, to the keys that set it.
Edit = dict[str, dict[str, Node]]


def read_edit(node: Node) -> Edit:
    edit: Edit = {}
    for key, member in node.members.items():
        edit.setdefault("threshold" if key in (*OPERATORS, "unit") else key, {})[key] = member
    return edit


def as_node(edit: Edit) -> Node:
    return Node({key: member for keys in edit.values() for key, member in keys.items()})


def may_tighten(edit: Edit) -> bool:
    """Whether data that this edit would stop can pass without it."""
    node = as_node(edit)
    is_raised = "severity" in edit and severity_of(node.get("severity").text) != "warn"
    return node.get("disabled").value is not True and (is_raised or "threshold" in edit)


def edited(clause: Clause, edit: Edit) -> Clause:
    """Raises CannotRun if the clause cannot take the edit."""
    node, check = as_node(edit), clause.check
    if check is None and clause.enforcement != "unverified":
        state = "metadata" if clause.enforcement == "metadata" else f"not enforced ({clause.reason})"
        raise CannotRun(f"{clause.id} has no check to change: it is {state}")
    is_disabled = node.get("disabled").value is True
    if check and check.metric.is_relied_on and (is_disabled or "threshold" in edit):
        raise CannotRun(f"{clause.id} accounts for data that other checks leave out, so only its severity can change")
    if check and "threshold" in edit:
        check = _with_threshold(clause.id, check, node)
    if check and "severity" in edit:
        check = _with_severity(check, severity_of(node.get("severity").text))
    if check and clause.object and "accepted" in edit:
        check = with_acceptance(clause.id, check, clause.object, node.get("accepted"))
    until, why = read_moment(node.get("snoozedUntil").text), node.get("reason").text
    clause = replace(
        clause,
        check=check,
        drifted=clause.drifted or check != clause.check,
        snoozed_until=iso(until) if until else None,
    )
    if is_disabled:
        return replace(clause, enforcement="disabled", reason=f"a suite file disables it{f': {why}' if why else ''}")
    return clause


def _with_threshold(clause_id: str, check: Check, node: Node) -> Check:
    if check.metric.unit in ("yes or no", "epoch_seconds"):
        raise CannotRun(f"{clause_id} observes no number, so it takes no threshold")
    in_percent = is_in_percent(node) if "unit" in node.members else check.in_percent
    if in_percent and not check.in_percent and not check.metric.counts_rows:
        raise CannotRun(f"{clause_id} does not count offending rows, so its threshold cannot be a percentage")
    return replace(check, thresholds=read_thresholds(node, "rows" if in_percent else None), in_percent=in_percent)


def _with_severity(check: Check, severity: Severity) -> Check:
    """A threshold with a severity of its own keeps it, unless that is higher."""
    thresholds = [
        replace(threshold, severity=threshold.severity and min(threshold.severity, severity, key=SEVERITIES.index))
        for threshold in check.thresholds
    ]
    return replace(check, severity=severity, thresholds=tuple(thresholds), states_severity=check.quarantines)
