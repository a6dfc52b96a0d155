"""Translate one SodaCL check into the assertions that give Soda's verdict."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from decimal import Decimal
from typing import Literal, Protocol

from lakepact.contracts.other_tools.assertions import (
    OBJECT,
    Assertion,
    Reference,
    all_of,
    column_named,
    has_subquery,
    select,
)
from lakepact.contracts.other_tools.conditions import End, Levels, read_condition, read_number, without_idle_warning
from lakepact.contracts.other_tools.soda import metrics, validity
from lakepact.contracts.other_tools.soda.sections import SodaCheck, checks_in, table_name, unset_variables
from lakepact.contracts.rules.rule import only_keys
from lakepact.documents.node import Node
from lakepact.errors import CannotRun, NotEnforced
from lakepact.formats import Json
from lakepact.words import near_miss

_SEVERITIES: dict[str, Literal["error", "warning"]] = {"fail": "error", "warn": "warning"}
# These shape Soda's own report, not the verdict.
_DESCRIPTIVE = ["name", "identity", "attributes", "samples limit", "samples columns", "collect failed rows"]
_DESCRIPTIVE += ["failed rows query", "failed rows sql_file", "column"]
_NEEDS_HISTORY = re.compile(r"(change|anomaly) .*|group evolution|distribution_difference\b.*")
_SAME_COUNT = re.compile(r"row_count same as (?P<table>[^\s\[]+)(?: ?\[(?P<filter>[^\]]+)\])?(?P<elsewhere> in \S+)?")
_REFERENCE = re.compile(r"values in (?P<from>.+?) must (?P<not>not )?exist in (?P<table>[^\s(]+) ?(?P<to>.+)")
_OLD_FRESHNESS = re.compile(r"freshness using (\S+)(?: with NOW)?")
_METRIC = re.compile(r"(?P<name>\w+) ?(?:\((?P<arguments>[^()]*)\))? ?(?P<threshold>(?:[<>=!]|between|not ).*)?")
_SCHEMA_RULES = ["when required column missing", "when forbidden column present", "when wrong column type"]
_SCHEMA_RULES += ["when wrong column index", "when mismatching columns", "with optional columns"]


class Tables(Protocol):
    """How a contract's SQL names the tables that a check does."""

    def name_in_sql(self, table: str) -> str: ...

    def query(self, text: str) -> str: ...


def translate(check: SodaCheck, tables: Tables) -> list[Assertion]:
    """Raises CannotRun if the check is mistaken, and NotEnforced if Lakepact has nothing like it."""
    if check.obstacle:
        raise CannotRun(check.obstacle)
    if unset := unset_variables(check):
        raise NotEnforced(f"it needs the variable ${{{unset[0]}}}, which is not set")
    if _NEEDS_HISTORY.fullmatch(check.line):
        raise NotEnforced("it compares with earlier scans, which Soda keeps; use `lakepact.watch` instead")
    if build := {"schema": _schema, "failed rows": _failed_rows}.get(check.line):
        return [*build(check, tables)]
    if check.line.split()[:2] == ["group", "by"]:  # any more words only name it
        return [*_group_by(check, tables)]
    if found := _SAME_COUNT.fullmatch(check.line):
        return [_same_count(check, found, tables)]
    if found := _REFERENCE.fullmatch(check.line):
        return [_reference(check, found, tables)]
    if found := _METRIC.fullmatch(_OLD_FRESHNESS.sub(r"freshness(\1)", check.line)):
        return [*_metric(check, found["name"], _names(found["arguments"] or ""), found["threshold"], tables)]
    raise CannotRun(f"{check.line!r} is not a SodaCL check, such as `missing_count(email) = 0`")


def _names(text: str) -> list[str]:
    parts = re.findall(r'(?:"[^"]*"|[^,])+', text.strip().removeprefix("(").removesuffix(")"))
    return [part.strip().replace("`", '"') for part in parts if part.strip()]


def _levels(options: Node, threshold: str | None, amount: Callable[[str], Decimal] = read_number) -> Levels:
    """An inline threshold says what passes, and `warn` and `fail` say what does not."""
    if threshold:
        return {"error": read_condition(threshold, amount)}
    stated = {key: options.get(key) for key in _SEVERITIES if options.get(key).value is not None}
    if wrong := [key for key, node in stated.items() if not node.text.startswith("when ")]:
        raise CannotRun(f"`{wrong[0]}` must be a condition, such as `when > 5`")
    return {_SEVERITIES[key]: read_condition(node.text[5:], amount).negated() for key, node in stated.items()}


def _held_to(measure: Assertion, levels: Levels, *, is_count: bool) -> Iterator[Assertion]:
    if not levels:
        raise CannotRun("it has no threshold, such as `= 0` or `fail: when > 5`")
    for severity, condition in (without_idle_warning(levels) if is_count else levels).items():
        for operator in condition.operators(of_a_count=is_count):
            yield replace(measure, operator=operator, severity=severity)


def _metric(
    check: SodaCheck, name: str, arguments: list[str], threshold: str | None, tables: Tables
) -> Iterator[Assertion]:
    options, own = check.options, [f"{name} expression", f"{name} query"]
    only_keys(options, [*_DESCRIPTIVE, *_SEVERITIES, *validity.OPTIONS, "filter", *own])
    expression, query = (options.get(key).text.strip() for key in own)
    if not (expression or query or name in metrics.NAMES):
        if near := near_miss(name, metrics.NAMES):
            raise CannotRun(f"{name!r} is not a metric; did you mean {near!r}?")
        raise NotEnforced(f"Lakepact has no translation for the metric {name!r}")
    levels = _levels(options, threshold, metrics.hours if name == "freshness" else read_number)
    if query or expression:
        text = tables.query(query) if query else select(expression, where=check.where)
        if expression and options.get("filter").text:
            raise CannotRun("Soda does not apply `filter` to an expression; put the condition in the expression")
        return _held_to(Assertion({"query": text}), levels, is_count=False)
    if name == "freshness":  # Soda fails only an age that is above the limit, whichever sign is written
        levels = {key: replace(level, high=level.high and End(level.high.value)) for key, level in levels.items()}
    if name.endswith("_percent"):
        levels = {severity: condition.before_rounding() for severity, condition in levels.items()}
    allows_none = all(condition.is_only_zero for condition in levels.values())
    return _held_to(_measure(check, name, arguments, allows_none=allows_none), levels, is_count=name.endswith("_count"))


def _measure(check: SodaCheck, name: str, arguments: list[str], *, allows_none: bool) -> Assertion:
    where = all_of([check.where, check.options.get("filter").text]) or None
    if name == "row_count":
        form = {"query": select("count(*)")} if has_subquery(where) else {"metric": "rowCount"}
        return Assertion(form, where=where)
    if not arguments:
        raise CannotRun(f"{name} names no column; write {name}(column)")
    if name in metrics.OF_KEYS:
        return metrics.repeated_values(name, arguments, where, allows_none=allows_none and not has_subquery(where))
    column = column_named(arguments[0]) or arguments[0]
    if name == "freshness":
        if arguments[1:] not in ([], ["NOW"]):
            raise NotEnforced(f"it measures the age at ${{{arguments[1]}}}; Lakepact does so at the as-of time")
        return Assertion({"freshness": column}, where=where)
    values = validity.Validity.merged(arguments[0], check.options, check.column_options.get(column.lower(), {}))
    if name in metrics.OF_ROWS:
        return metrics.rows_with(name, values, where)
    return metrics.aggregate(name, arguments, values, where)


def _failed_rows(check: SodaCheck, tables: Tables) -> Iterator[Assertion]:
    only_keys(check.options, [*_DESCRIPTIVE, *_SEVERITIES, "fail condition", "fail query"])
    if condition := check.options.get("fail condition").text.strip():
        measure = Assertion({"failedRows": select("*", where=condition)}, where=check.where)
    elif query := check.options.get("fail query").text.strip():
        measure = Assertion({"failedRows": tables.query(query)})
    else:
        raise CannotRun("it needs a `fail condition` or a `fail query`")
    return _held_to(measure, _levels(check.options, None) or _levels(check.options, "= 0"), is_count=True)


def _group_by(check: SodaCheck, tables: Tables) -> Iterator[Assertion]:
    only_keys(check.options, [*_DESCRIPTIVE, "query", "fields", "checks", "group_limit", "group_name"])
    groups = f"({all_of([tables.query(check.options.get('query').text.strip())])}) AS groups"
    for inner in checks_in(check.options.get("checks"), "checks"):
        found = _METRIC.fullmatch(inner.line)
        if not found or inner.obstacle or not (levels := _levels(inner.options, found["threshold"])):
            raise NotEnforced(f"{inner.line!r} does not compare a column of its query with a number")
        for severity, condition in levels.items():
            broken = condition.negated().sql(found["name"])
            yield Assertion({"failedRows": select("*", groups, where=broken)}, severity=severity)


def _same_count(check: SodaCheck, found: re.Match[str], tables: Tables) -> Assertion:
    only_keys(check.options, _DESCRIPTIVE)
    if found["elsewhere"]:
        raise NotEnforced("it compares with another data source")
    other, named = table_name(found["table"]), found["filter"]
    if named and (other.lower(), named) not in check.filters:
        raise CannotRun(f"the file has no `filter {other} [{named}]`")
    theirs = select("count(*)", tables.name_in_sql(other), where=check.filters.get((other.lower(), named)))
    return Assertion({"query": f"SELECT ({select('count(*)', where=check.where)}) - ({theirs})"})


def _reference(check: SodaCheck, found: re.Match[str], tables: Tables) -> Assertion:
    """A key of several columns is looked for unless all of it is null, so it is no ODCS relationship."""
    only_keys(check.options, _DESCRIPTIVE)
    columns, other, targets = _names(found["from"]), table_name(found["table"]), _names(found["to"])
    names = [[column_named(column) or column for column in side] for side in (columns, targets)]
    if len(columns) != len(targets) or not columns:
        raise CannotRun(f"it compares {len(columns)} columns with {len(targets)}")
    own = f"({select(', '.join(columns), where=check.where)})" if check.where else OBJECT
    on = all_of(f"child.{column} = parent.{target}" for column, target in zip(columns, targets, strict=True))
    joined = f"{own} AS child {'' if found['not'] else 'LEFT '}JOIN {tables.name_in_sql(other)} AS parent ON {on}"
    is_set = " OR ".join(f"child.{column} IS NOT NULL" for column in columns)
    orphans = None if found["not"] else all_of([is_set, f"parent.{targets[0]} IS NULL"])
    query = select(", ".join(f"child.{column}" for column in columns), joined, where=orphans)
    if found["not"] or len(columns) > 1 or has_subquery(check.where):
        return Assertion({"failedRows": query})
    reference = Reference((*names[0],), other, (*names[1],), check.where)
    return Assertion({"failedRows": query}, names[0][0], reference=reference)


def _schema(check: SodaCheck, _: Tables) -> Iterator[Assertion]:
    only_keys(check.options, [*_DESCRIPTIVE, *_SEVERITIES])
    levels = {severity: rules for key, severity in _SEVERITIES.items() if (rules := check.options.get(key)).members}
    if not levels:
        raise CannotRun("it needs `fail` or `warn`, with a rule such as `when required column missing`")
    for severity, rules in levels.items():
        if "when schema changes" in rules.members:
            raise NotEnforced("it compares with earlier scans, which Soda keeps; declare the columns instead")
        only_keys(rules, _SCHEMA_RULES)
        yield Assertion({"columns": _columns(rules)}, severity=severity)


def _lists_names(node: Node) -> bool:
    names = [*node.members, *(item.text for item in node.items)]
    return bool(names) and all(names)


def _columns(rules: Node) -> Json:
    if wrong := [key for key, node in rules.members.items() if not _lists_names(node)]:
        raise CannotRun(f"`{wrong[0]}` must list columns")
    required, forbidden, typed, placed, exact, optional = map(rules.get, _SCHEMA_RULES)
    types = {name: node.text for name, node in (typed.members | exact.members).items()}
    needed = [*(item.text for item in required.items), *types]
    columns = {
        "required": [name for name in dict.fromkeys(needed) if name not in [item.text for item in optional.items]],
        # Soda matches the start of a name, so `ssn` forbids `ssn_hash` too.
        "forbidden": [item.text.replace("%", "*").rstrip("*") + "*" for item in forbidden.items],
        "allowed": needed if exact.members else [],
        "types": {name: [text] for name, text in types.items() if text},
        "positions": {name: int(read_number(node.text)) + 1 for name, node in placed.members.items()},
    }
    return {key: value for key, value in columns.items() if value}
