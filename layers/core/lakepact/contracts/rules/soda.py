"""Rules with `engine: soda`. Each check in one is translated into rules of our own."""

from collections.abc import Callable
from dataclasses import replace

from lakepact.checks.check import Check
from lakepact.checks.metrics import Freshness
from lakepact.contracts.other_tools.assertions import Assertion, identifier
from lakepact.contracts.other_tools.soda.checks import translate
from lakepact.contracts.other_tools.soda.contract_language import as_sodacl
from lakepact.contracts.other_tools.soda.sections import (
    SodaCheck,
    is_a_header,
    read_check,
    read_sections,
    with_variables,
)
from lakepact.contracts.rules.rule import Rule
from lakepact.documents.node import Node, placed
from lakepact.documents.parsing import parse
from lakepact.errors import CannotRun, NotEnforced, Refused


class _OwnTables:
    """The contract finds a table by its name, as it does for a SQL rule."""

    def name_in_sql(self, table: str) -> str:
        return ".".join(map(identifier, table.split(".")))

    def query(self, text: str) -> str:
        return text


def soda_checks(rule: Rule, ours: Callable[[Rule], Check]) -> list[Check | CannotRun]:
    """One for each clause. `ours` builds the check of an `engine: lakepact` rule."""
    try:
        written = _checks_of(rule)
    except CannotRun as why:
        return [why]
    except Refused as why:
        return [CannotRun(f"its implementation cannot be read: {why.diagnostics[0].message}")]
    found: list[Check | CannotRun] = []
    for check in written:
        try:
            found += _merged(check, [_built(rule, part, ours) for part in translate(check, _OwnTables())])
        except CannotRun as why:
            found.append(why)
        except Refused as why:
            found.append(CannotRun(why.diagnostics[0].message))
    return found or [NotEnforced("it holds no checks")]


def _checks_of(rule: Rule) -> list[SodaCheck]:
    node = rule.node.get("implementation")
    node = parse(node.text) if node.is_scalar else node
    listed = node.get("checks") if [*node.members] == ["checks"] else node
    if not any(map(is_a_header, listed.members)):
        listed = with_variables(listed, {})
        return [
            as_sodacl(item, rule.field.path if rule.field else None) if "type" in item.members else read_check(item)
            for item in (listed.items if isinstance(listed.value, list) else [listed])
        ]
    of = rule.object
    names = dict.fromkeys(["object", "table", "model"], "{object}")
    sections = read_sections(node, names | dict.fromkeys(["property", "column", "field"], "{property}"))
    if sections.for_each:
        raise NotEnforced("`for each` is about several tables; import the file with `lakepact import soda`")
    own = {None, of.name.lower(), of.physical_name.lower().rpartition(".")[2], *(f"{{{name}}}" for name in names)}
    return [
        replace(check, column_options=sections.column_options.get((check.table or "").lower(), {}))
        if (check.table and check.table.lower().rpartition(".")[2]) in own
        else replace(check, obstacle=f"it checks {check.table}, and the rule stands on {of.name}")
        for check in sections.checks
    ]


def _built(rule: Rule, part: Assertion, ours: Callable[[Rule], Check]) -> Check:
    body = part.implementation | ({"column": part.column} if part.column else {})
    node: Node = placed(rule.node, {"engine": "lakepact", "implementation": body})
    check = ours(replace(rule, node=node))
    metric = replace(check.metric, future_is_fresh=True) if isinstance(check.metric, Freshness) else check.metric
    return replace(check, metric=metric, severity="warn" if part.severity == "warning" else "fail")


def _merged(check: SodaCheck, parts: list[Check]) -> list[Check]:
    """Levels that measure the same are one clause."""
    first = parts[0]
    if any((part.metric, part.where) != (first.metric, first.where) for part in parts):
        return parts
    thresholds = tuple(
        replace(threshold, severity="warn" if part.severity != first.severity else None)
        for part in parts
        for threshold in part.thresholds
    )
    is_described = len(parts) == 1 and first.metric.assertion != "custom_sql"
    return [replace(first, thresholds=thresholds, promise=first.promise if is_described else check.name)]
