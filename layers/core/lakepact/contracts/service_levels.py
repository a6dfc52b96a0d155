"""Service levels. Freshness is the one that data can prove."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from lakepact.checks.check import Check, Threshold, severity_of
from lakepact.checks.metrics import Freshness
from lakepact.contracts.ledger import Ledger, Precedence, key_of
from lakepact.contracts.relationships import find_property
from lakepact.contracts.rules.rule import amount, single_valued
from lakepact.contracts.schedules import own_schedule
from lakepact.documents.node import Node
from lakepact.errors import CannotRun, NotEnforced
from lakepact.model.durations import read_duration
from lakepact.model.fields import Field, SchemaObject
from lakepact.model.schedules import Schedule
from lakepact.words import did_you_mean, listed, near_miss

_FRESHNESS = ("latency", "ly", "freshness")
_KEYS = {"id", "property", "value", "unit", "element", "driver", "description", "schedule", "scheduler"}
_KEYS |= {"customProperties", "authoritativeDefinitions"}

_Element = tuple[SchemaObject, Field | None]


def add_service_levels(root: Node, objects: Sequence[SchemaObject], ledger: Ledger) -> None:
    for node in root.get("slaProperties").items:
        clause_id = f"sla:{key_of(node, 'property', default='property')}"
        try:
            elements = _elements(node, root.get("slaDefaultElement").text, objects)
        except NotEnforced as why:
            ledger.not_enforced(clause_id, node, str(why), Precedence.RULE)
            continue
        except CannotRun as why:
            element = node.get("element").text or root.get("slaDefaultElement").text
            ledger.unverified(clause_id, node, str(why), Precedence.RULE, _object_meant(element, objects))
            continue
        for of, field in elements:
            schedule = own_schedule(node, of.settings.within(node, "sla"), ledger)
            ledger.enforce(clause_id, node, of, partial(_latency_check, node, of, field, schedule), Precedence.RULE)
        ledger.rest(clause_id, node, read=_KEYS)
        ledger.custom_properties(clause_id, node, "sla")


def add_max_age(of: SchemaObject, ledger: Ledger) -> None:
    hours, column = of.settings.values.get("maxAgeHours"), of.settings.values.get("freshnessColumn")
    if hours:
        ledger.enforce(f"{of.name}:maxAgeHours", hours, of, partial(_max_age_check, of, hours, column))
    elif column:
        ledger.unverified(
            f"{of.name}:maxAgeHours", column, "freshnessColumn has no lakepact.maxAgeHours beside it", of=of
        )


def age_check(
    of: SchemaObject, field: Field | None, thresholds: tuple[Threshold, ...], *, in_months: bool = False
) -> Check:
    if field and single_valued(field)[0].logical_type not in (None, "date", "timestamp"):
        raise CannotRun(f"{field.path} is of type {field.logical_type}; freshness needs a date or a timestamp")
    subject = f"the newest {field.path}" if field else f"the newest file of {of.name}"
    main = next((threshold for threshold in thresholds if threshold.severity is None), thresholds[0])
    promise = f"{subject} is {main} {'calendar months behind' if in_months else 'hours old'}"
    metric = Freshness(field, in_months, bool(field and field.settings.flag("futureIsFresh")))
    return Check(metric, promise, "timeliness", thresholds)


def _max_age_check(of: SchemaObject, hours: Node, column: Node | None) -> Check:
    field = of.find(column.text) if column else None
    if column and not field:
        near = did_you_mean(column.text, [declared.path for declared in of.walk()])
        raise CannotRun(f"the freshnessColumn {column.text!r} is not a property of {of.name}{near}")
    check = age_check(of, field, (Threshold("<=", (amount(hours),)),))
    return replace(check, severity=severity_of(of.settings.text("severity")))


def _latency_check(node: Node, of: SchemaObject, field: Field | None, schedule: Schedule | None) -> Check:
    max_age = read_duration(node.get("value").text, node.get("unit").text)
    check = age_check(of, field, (Threshold("<=", (max_age.amount,)),), in_months=max_age.in_months)
    return replace(check, severity=severity_of(of.settings.within(node, "sla").text("severity")), schedule=schedule)


def _elements(node: Node, default: str, objects: Sequence[SchemaObject]) -> list[_Element]:
    kind = node.get("property").text.strip()
    if kind.lower() in ("frequency", "fy"):
        raise NotEnforced("a cadence is not a limit; state `latency` to have late data fail")
    if kind.lower() not in _FRESHNESS and (near := near_miss(kind, ["latency", "freshness"])):
        raise CannotRun(f"{kind} is not a service level; did you mean {near!r}?")
    if kind.lower() not in _FRESHNESS:
        raise NotEnforced(f"{kind} is a declaration that no query can prove; only latency is checked")
    if not objects:
        raise NotEnforced("the contract has no object to measure")
    if names := node.get("element").text or default:
        return [_element(name.strip(), objects) for name in names.split(",")]
    return [(schema_object, None) for schema_object in objects]


def _object_meant(element: str, objects: Sequence[SchemaObject]) -> SchemaObject | None:
    names = {name.strip().partition(".")[0].lower() for name in element.split(",")}
    return next((of for of in objects if names == {of.name.lower()}), None)


def _element(name: str, objects: Sequence[SchemaObject]) -> _Element:
    if place := find_property(name, objects):
        return place
    for schema_object in objects:
        if name.lower() in (schema_object.name.lower(), schema_object.physical_name.lower()):
            return schema_object, None
    holders = [(holder, field) for holder in objects if (field := holder.find(name))]
    if len(holders) > 1:
        raise CannotRun(
            f"{name} is a property of {listed(holder.name for holder, _ in holders)}; write object.property"
        )
    if not holders:
        known = [holder.scope_of(field) for holder in objects for field in [None, *holder.walk()]]
        raise CannotRun(f"the element {name!r} names nothing in the contract{did_you_mean(name, known)}")
    return holders[0]
