"""The Data Contract Specification, 0.9 to 1.2, recast as ODCS. Every node keeps the place where it was written."""

from dataclasses import replace
from decimal import Decimal

from lakepact.contracts.ledger import Ledger, Precedence
from lakepact.documents.node import Node, placed
from lakepact.words import did_you_mean, near_miss

_LOGICAL_TYPES = {
    **dict.fromkeys(["string", "text", "varchar"], "string"),
    **dict.fromkeys(["int", "integer", "long", "bigint"], "integer"),
    **dict.fromkeys(["number", "decimal", "numeric", "float", "double"], "number"),
    **dict.fromkeys(["timestamp", "timestamp_tz", "timestamp_ntz"], "timestamp"),
    **dict.fromkeys(["object", "record", "struct"], "object"),
    **{kind: kind for kind in ("boolean", "date", "time", "array", "map")},
}
_TEXT_OPTIONS = ("minLength", "maxLength", "pattern", "format")
_NUMBER_OPTIONS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
_SAME_KEYS = ("required", "unique", "primaryKey", "enum", "classification", "quality")
_FIELD_READ = {"type", "fields", "items", "keys", "values", "primary", "references", "$ref", "precision", "scale"}
_FIELD_READ |= {*_SAME_KEYS, *_TEXT_OPTIONS, *_NUMBER_OPTIONS}
_DESCRIPTIVE = {"description", "title", "tags", "links", "lineage", "example", "examples", "config"}
_MAX_DEPTH = 30
_MAX_DIGITS = 38
_MAX_FIELDS = 100_000


def as_odcs(root: Node, ledger: Ledger) -> Node:
    """What has no counterpart in ODCS goes straight into the ledger."""
    info, reader = root.get("info"), _FieldReader(root.get("definitions"), ledger)
    members: dict[str, Node] = {key: info.get(key) for key in ("version", "status") if key in info.members}
    members |= {"id": root.get("id"), "name": info.get("title")} | _about(root, info)
    servers = [
        replace(node, value={**node.members, "server": placed(node, name)})
        for name, node in root.get("servers").members.items()
    ]
    if servers:
        members["servers"] = replace(root.get("servers"), value=servers)
    members["schema"] = Node([_object(name, node, reader, ledger) for name, node in root.get("models").members.items()])
    members["slaProperties"] = Node(_service_levels(root.get("servicelevels"), ledger))
    reasons = {
        "quality": "checks for another tool are not run; state them as `quality` rules on a model or a field",
        "schema": "a schema in another tool's format is not read; state it under `models`",
    }
    for key in [key for key in reasons if key in root.members]:
        ledger.not_enforced(f"contract:{key}", root.get(key), reasons[key])
    descriptive = {"dataContractSpecification", "info", "terms", "definitions", *_DESCRIPTIVE}
    ledger.rest("contract", root, read={"id", "servers", "models", "servicelevels", *reasons}, descriptive=descriptive)
    return replace(root, value=members)


def _about(root: Node, info: Node) -> dict[str, Node]:
    about = {key: node.get(key) for key, node in {"tags": root, "domain": info}.items() if key in node.members}
    if (owner := info.get("owner")).text:
        about["team"] = placed(owner, {"name": owner})
    contact = info.get("contact")
    if (channel := contact.first_of("name", "email", "url")).text:
        url = contact.get("url").text or (contact.get("email").text and f"mailto:{contact.get('email').text}")
        about["support"] = placed(contact, [{"channel": channel.text} | ({"url": url} if url else {})])
    return about


def _object(name: str, node: Node, reader: "_FieldReader", ledger: Ledger) -> Node:
    fields = {key: reader.field(f"{name}.{key}", key, member) for key, member in node.get("fields").members.items()}
    members = {"name": placed(node, name), "properties": Node(list(fields.values())), "quality": node.get("quality")}
    key = node.get("primaryKey")
    if unknown := [part.text for part in key.items if part.text not in fields]:
        reason = f"{unknown[0]!r} is not a field of {name}{did_you_mean(unknown[0], fields)}"
        ledger.unverified(f"{name}:primaryKey", key, reason)
    else:
        for part in key.items:
            fields[part.text].members["primaryKey"] = placed(part, True)
    if isinstance((extra := node.get("additionalFields")).value, bool):
        setting = {
            "property": placed(extra, "lakepact.extraColumns"),
            "value": placed(extra, "allow" if extra.value else "fail"),
        }
        members["customProperties"] = Node([placed(extra, setting)])
    ledger.rest(
        name, node, read={"fields", "primaryKey", "quality", "additionalFields"}, descriptive={"type", *_DESCRIPTIVE}
    )
    return placed(node, members)


def _service_levels(levels: Node, ledger: Ledger) -> list[Node]:
    enforced = []
    for name, node in levels.members.items():
        if name == "freshness":
            members = {
                "property": placed(node, name),
                "value": node.get("threshold"),
                "element": node.get("timestampField"),
            }
            enforced.append(placed(node, members))
            ledger.rest("sla:freshness", node, read={"threshold", "timestampField", "description"})
        elif near_miss(name, ["freshness"]):
            reason = f"{name} is not a service level; did you mean 'freshness'?"
            ledger.unverified(f"sla:{name}", node, reason, Precedence.RULE)
        else:
            reason = f"{name} is a declaration that is not checked; of the legacy service levels, only freshness is"
            ledger.not_enforced(f"sla:{name}", node, reason, Precedence.RULE)
    return enforced


def _digit_options(key: str, digits: dict[str, int]) -> dict[str, str]:
    scale = digits.get("scale", 0)
    step = {"multipleOf": f"{Decimal(10) ** -scale:f}"}
    if key == "scale":
        return step
    limit = f"{Decimal(10) ** (digits['precision'] - scale):f}"
    return {"exclusiveMinimum": f"-{limit}", "exclusiveMaximum": limit} | ({} if "scale" in digits else step)


def _hidden_classification(field: Node) -> Node | None:
    """A misspelt key, or a definition that was not found, which may say that the field is sensitive."""
    for key, member in field.members.items():
        if key not in ("classification", "pii") and near_miss(key, ["classification", "pii"]):
            return member
    return None if "classification" in field.members else field.members.get("$ref")


class _FieldReader:
    def __init__(self, definitions: Node, ledger: Ledger) -> None:
        self._definitions, self._ledger = definitions, ledger
        self._fields = 0

    def field(self, scope: str, name: str | None, written: Node, through: tuple[Node, ...] = ()) -> Node:
        node, through = self._with_definition(scope, written, through)
        members = {key: node.get(key) for key in _SAME_KEYS if key in node.members}
        members |= {"name": placed(node, name)} if name is not None else {}
        members |= self._types(scope, node)
        if "primary" in node.members:
            members.setdefault("primaryKey", node.get("primary"))
        if node.get("pii").value is True:
            members["classification"] = placed(node.get("pii"), "pii")
            if "classification" in node.members:
                self._ledger.metadata(f"{scope}:classification", node.get("classification"))
        elif doubt := _hidden_classification(node):
            members["classification"] = placed(doubt, "restricted")
        if "references" in node.members:
            members["relationships"] = Node([placed(node.get("references"), {"to": node.get("references")})])
        if digits := self._digit_rules(scope, node):
            members["quality"] = Node([*digits, *node.get("quality").items])
        members |= self._children(scope, node, through)
        self._ledger.rest(scope, node, read=_FIELD_READ, descriptive={"pii", "name", "domain", *_DESCRIPTIVE})
        return placed(node, members)

    def _with_definition(self, scope: str, node: Node, through: tuple[Node, ...]) -> tuple[Node, tuple[Node, ...]]:
        self._fields += 1
        reference = node.get("$ref")
        if reference.value is None:
            return node, through
        name = reference.text.removeprefix("#/definitions/")
        definition = self._definitions.members.get(name) if name != reference.text else None
        if definition is None:
            reason = f"{reference.text} is not among this document's definitions, and nothing is fetched"
            reason += did_you_mean(name, self._definitions.members)
        elif definition in through or len(through) > _MAX_DEPTH or self._fields > _MAX_FIELDS:
            reason = f"{reference.text} contains itself, or expands too far"
        else:
            self._ledger.metadata(f"{scope}:$ref", reference)
            own = {key: member for key, member in node.members.items() if key != "$ref"}
            return self._with_definition(scope, placed(node, definition.members | own), (*through, definition))
        self._ledger.unverified(f"{scope}:$ref", reference, reason)
        return node, through

    def _types(self, scope: str, node: Node) -> dict[str, Node]:
        kind, members = node.get("type"), {}
        logical_type = _LOGICAL_TYPES.get(kind.text)
        if logical_type:
            members["logicalType"] = placed(kind, logical_type)
        elif near := near_miss(kind.text, _LOGICAL_TYPES, 0.85):
            self._ledger.unverified(f"{scope}:type", kind, f"{kind.text} is not a type; did you mean {near!r}?")
        elif kind.text:
            self._ledger.not_enforced(f"{scope}:type", kind, f"ODCS has no logical type for {kind.text}")
        precision, scale = node.get("precision"), node.get("scale")
        if kind.text in ("decimal", "numeric") and precision.text:
            members["physicalType"] = placed(precision, f"decimal({precision.text},{scale.text or 0})")
        taken = {"string": _TEXT_OPTIONS, "integer": _NUMBER_OPTIONS, "number": _NUMBER_OPTIONS}
        options = {key: node.get(key) for key in _TEXT_OPTIONS + _NUMBER_OPTIONS if key in node.members}
        for idle in [key for key in options if logical_type and key not in taken.get(logical_type, ())]:
            # On a date or a number, `format` only describes how it is written.
            record = self._ledger.not_enforced if idle == "format" else self._ledger.unverified
            record(f"{scope}:{idle}", options.pop(idle), f"it does not apply to type {kind.text}")
        return members | {"logicalTypeOptions": Node(options)}

    def _digit_rules(self, scope: str, node: Node) -> list[Node]:
        """Precision and scale, held against the values: text has no physical type to compare them with."""
        stated = {key: member for key, member in sorted(node.members.items()) if key in ("precision", "scale")}
        digits = {key: member.value for key, member in stated.items() if isinstance(member.value, int)}
        if node.get("type").text not in ("decimal", "numeric", "number"):
            problem = "it needs `type: decimal`, `numeric` or `number`"
        elif digits.keys() != stated.keys() or not all(0 <= digit <= _MAX_DIGITS for digit in digits.values()):
            problem = f"precision and scale must be whole numbers from 0 to {_MAX_DIGITS}"
        else:
            rule = {"type": "custom", "engine": "lakepact"}
            return [
                placed(stated[key], {"name": key, **rule, "implementation": {"values": _digit_options(key, digits)}})
                for key in stated
            ]
        # On a float or a time, they describe how it is stored.
        is_of_storage = node.get("type").text.startswith(("float", "double", "time"))
        for key, member in stated.items():
            (self._ledger.not_enforced if is_of_storage else self._ledger.unverified)(f"{scope}:{key}", member, problem)
        return []

    def _children(self, scope: str, node: Node, through: tuple[Node, ...]) -> dict[str, Node]:
        fields = node.get("fields").members
        children = {
            "properties": Node([self.field(f"{scope}.{key}", key, member, through) for key, member in fields.items()])
        }
        if "items" in node.members:
            children["items"] = self.field(f"{scope}[]", None, node.get("items"), through)
        roles = [role for role in ("key", "value") if f"{role}s" in node.members]
        sides = {role: self.field(f"{scope}{{{role}}}", None, node.get(f"{role}s"), through) for role in roles}
        return children | {"map": Node(sides)}
