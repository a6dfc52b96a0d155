"""The ODCS form of a legacy rule, server, service level or description. The standard's own schema judges each."""

import json
from typing import Any

from lakepact.contracts.rules.operators import OPERATORS
from lakepact.contracts.rules.quality import rule_key
from lakepact.documents.document import ODCS_VERSIONS
from lakepact.documents.node import Node
from lakepact.documents.standard import Standard, standard
from lakepact.documents.writing import portable
from lakepact.formats import Json
from lakepact.words import near_miss

_DESCRIPTIONS = {"description": "description", "title": "businessName", "tags": "tags", "examples": "examples"}
_OF_A_RULE_BODY = {
    "metric",
    "rule",
    "arguments",
    "validValues",
    "query",
    "engine",
    "implementation",
    "unit",
    *OPERATORS,
}
_AMOUNTS = ("threshold", "percentage", "period", "interval", "responseTime")


def _odcs(definition: str) -> Standard:
    return standard("odcs", ODCS_VERSIONS[-1]).part(definition)


def is_valid(definition: str, value: Json) -> bool:
    return not _odcs(definition).errors(value)


def as_properties(values: Json) -> list[Json]:
    return [{"property": key, "value": value} for key, value in values.items()]


def _fitted(definition: str, core: Json, more: Json) -> Json:
    """The core, with those of the other keys that it may have, and the rest as custom properties."""
    fitting = {key: value for key, value in more.items() if is_valid(definition, core | {key: value})}
    rest = as_properties({key: value for key, value in more.items() if key not in fitting})
    return core | fitting | ({"customProperties": [*fitting.get("customProperties", []), *rest]} if rest else {})


def described(legacy: Json, definition: str) -> Json:
    """The descriptive keys of a model or a field."""
    found, rest = Json(), Json()
    for key, value in legacy.items():
        odcs = {_DESCRIPTIONS[key]: value} if key in _DESCRIPTIONS else None
        if key == "example" and "examples" not in legacy:
            odcs = {"examples": [value]}
        elif key == "type":
            odcs = {"physicalType": value}
        elif key == "links" and isinstance(value, dict):
            odcs = {"authoritativeDefinitions": [{"type": name, "url": url} for name, url in value.items()]}
        if odcs and is_valid(definition, {"name": "", **odcs}):
            found |= odcs
        else:
            rest[key] = value
    return found | ({"customProperties": as_properties(rest)} if rest else {})


def prose(name: str, text: str) -> Json:
    return {"name": name, "type": "text", "description": text}


def our_rule(name: str, implementation: Json) -> Json:
    return {"name": name, "type": "custom", "engine": "lakepact", "implementation": implementation}


def unverified_rule(name: str, reason: str | None, written: Node) -> Json:
    """For a clause that cannot be run and has no valid form in ODCS. As prose, it would no longer block anything."""
    return our_rule(name, {"unverified": reason}) | {"description": json.dumps(written.plain(), ensure_ascii=False)}


def odcs_rule(node: Node, *, is_checked: bool) -> Json:
    written = portable(node) if node.members else {}
    rule = {key.replace("ThanOrEqual", "OrEqual") if key in OPERATORS else key: value for key, value in written.items()}
    core = {key: value for key, value in rule.items() if key in _OF_A_RULE_BODY or key == "type"}
    if not (core and is_valid("DataQuality", core)) or len(core.keys() & OPERATORS.keys()) > 1:
        body = {key: value for key, value in core.items() if key != "type"}
        text = json.dumps(node.plain(), ensure_ascii=False)
        core = our_rule(rule_key(node), body) if is_checked else prose(rule_key(node), text)
    more = {key: value for key, value in rule.items() if key not in (*_OF_A_RULE_BODY, *core)}
    fitted = _fitted("DataQuality", core, more)
    return fitted if "id" in fitted or not node.first_of("id", "name").text else fitted | {"name": rule_key(node)}


def odcs_server(written: Json) -> Json:
    core = {"server": written["server"], "type": written.get("type")}
    errors = _odcs("Server").errors(core)
    if any(error.validator == "enum" for error in errors):
        return _fitted("Server", core | {"type": "custom"}, {"legacyType": core["type"]} | _without(written, core))
    needed = [error.message for error in errors if error.validator == "required"]
    return _fitted("Server", core | dict.fromkeys(needed, ""), _without(written, core))


def odcs_service_level(name: str, written: Any) -> Json:
    level = dict(written) if isinstance(written, dict) else {"description": written}
    amount = next((key for key in _AMOUNTS if isinstance(level.get(key), str | int | float)), None)
    # The legacy latency is from source to table, but in ODCS that word is the data's age, and would be checked.
    kind = "processingLatency" if near_miss(name, ["latency"]) else name
    core = {"property": kind, "value": level.pop(amount) if amount else None}
    renamed = {"element" if key == "timestampField" else key: value for key, value in level.items()}
    return _fitted("ServiceLevelAgreementProperty", core, _without(renamed, core))


def _without(values: Json, others: Json) -> Json:
    return {key: value for key, value in values.items() if key not in others}
