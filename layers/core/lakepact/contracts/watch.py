"""Read `lakepact.watch`."""

from collections.abc import Iterator
from functools import partial
from typing import cast, get_args

from lakepact.checks.check import Check, severity_of
from lakepact.checks.metrics import Sensitivity, Watch
from lakepact.contracts.ledger import Ledger
from lakepact.contracts.rules.rule import Rule, single_valued
from lakepact.documents.node import Node
from lakepact.errors import CannotRun, Diagnostic
from lakepact.model.fields import Field, SchemaObject
from lakepact.model.user_sql import UserSql
from lakepact.words import did_you_mean, listed

_LISTS = ("columns", "exclude", "segments", "aggregates")
_KEYS = (*_LISTS, "sensitivity", "newNormalAfter")
_MAX_SEGMENTS = 5  # columns. Each repeats every figure


def add_watch(rule: Rule, ledger: Ledger) -> None:
    of = rule.object
    setting = of.settings.values.get("watch")
    if setting is None or setting.text.lower() == "false":
        return
    if mistakes := [*_mistakes(setting)]:
        ledger.diagnostics += mistakes
    else:
        ledger.enforce(f"{of.name}:watch", setting, of, partial(watch_check, rule, setting))


def watch_check(rule: Rule, setting: Node) -> Check:
    of, after = rule.object, setting.get("newNormalAfter").number
    chosen, excluded, segments = (_fields(of, setting, key) for key in ("columns", "exclude", "segments"))
    chosen = [*of.fields] if setting.get("columns").value is None else chosen
    watched = {inner for field in chosen for inner in field.walk()}
    watched -= {inner for field in excluded for inner in field.walk()}
    if hidden := next((field for field in single_valued(*segments) if field.holds_sensitive), None):
        raise CannotRun(f"{hidden.path} is sensitive, so it cannot be one of the watch's segments")
    aggregates = _aggregates(setting.get("aggregates"))
    metric = Watch(
        tuple(field for field in of.walk() if field in watched or field in segments),
        cast("Sensitivity", setting.get("sensitivity").text or "medium"),
        tuple(segments),
        tuple(aggregates),
        tuple(_query(rule, text) for text in aggregates.values()),
        None if after is None else int(after),
    )
    severity = severity_of(of.settings.text("severity", "warn"))
    return Check(metric, f"each load of {of.name} is like those before it", "consistency", severity=severity)


def _mistakes(setting: Node) -> Iterator[Diagnostic]:
    for key, value in setting.members.items():
        place = f"`{key}` of lakepact.watch"
        if key not in _KEYS:
            fix = did_you_mean(key, _KEYS) or f"; its keys are {listed(_KEYS)}"
            yield value.remark(f"lakepact.watch has no key {key!r}{fix}")
        elif key == "sensitivity" and value.text not in get_args(Sensitivity):
            yield value.remark(f"{place} must be low, medium or high")
        elif key == "newNormalAfter" and value.number not in range(1, 1001):
            yield value.remark(f"{place} must be a number of periods from 1 to 1,000")
        elif key in _LISTS and not _is_list_of_texts(value, may_be_map=key == "aggregates"):
            example = '["sum(amount)"]' if key == "aggregates" else "[shop, channel]"
            yield value.remark(f"{place} must be a list, such as {example}")
        elif key == "segments" and len(value.items) > _MAX_SEGMENTS:
            yield value.remark(f"{place} may list {_MAX_SEGMENTS} columns")


def _is_list_of_texts(node: Node, *, may_be_map: bool) -> bool:
    return all(item.text.strip() for item in (node.members.values() if may_be_map and node.members else _items(node)))


def _items(node: Node) -> list[Node]:
    return node.items if isinstance(node.value, list) else [node]


def _fields(of: SchemaObject, setting: Node, key: str) -> list[Field]:
    found = []
    for name in _items(setting.get(key)) if key in setting.members else ():
        if (field := of.find(name.text)) is None:
            near = did_you_mean(name.text, [field.path for field in of.walk()])
            raise CannotRun(f"`{key}` names {name.text!r}, which is not a property of {of.name}{near}")
        found.append(field)
    return [*dict.fromkeys(found)]


def _aggregates(node: Node) -> dict[str, str]:
    """By name. In a list, each is named by its own text."""
    if node.members:
        return {name: member.text for name, member in node.members.items()}
    return {" ".join(item.text.split()): item.text for item in _items(node) if item.text}


def _query(rule: Rule, aggregate: str) -> UserSql:
    try:
        query = rule.sql(f"SELECT {aggregate}\nFROM {{object}}")
    except CannotRun as why:
        raise CannotRun(f"the aggregate “{aggregate}” cannot be used: {why}") from None
    if query.objects != (rule.object,):
        raise CannotRun(f"the aggregate “{aggregate}” may read only {rule.object.name}")
    return query
