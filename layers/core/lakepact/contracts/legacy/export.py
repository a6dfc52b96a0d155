"""A legacy contract as valid ODCS. A promise with no ODCS form becomes prose, and anything else a custom property."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator

from lakepact.checks.metrics import Orphans
from lakepact.contracts.compiler import Contract
from lakepact.contracts.diff.matching import Element, placed_clauses
from lakepact.contracts.ledger import Clause
from lakepact.contracts.legacy.forms import (
    as_properties,
    described,
    is_valid,
    odcs_rule,
    odcs_server,
    odcs_service_level,
    our_rule,
    prose,
    unverified_rule,
)
from lakepact.contracts.rules.quality import rule_key
from lakepact.documents.node import Node, nodes_of
from lakepact.documents.writing import portable
from lakepact.formats import Json
from lakepact.model.fields import Field, SchemaObject

_IN_THE_HEADER = ("title", "version", "status", "owner", "domain")
_INLINED = ("$ref", "dataContractSpecification")


class LegacyExport:
    def __init__(self, contract: Contract) -> None:
        self._contract = contract
        recast = set(nodes_of(contract.root))
        self._checked = {clause.node: clause for clause in contract.clauses if clause.check}
        self._unverified = {clause.node: clause for clause in contract.clauses if clause.enforcement == "unverified"}
        self._left_over = defaultdict[Element | str, dict[str, Clause]](
            dict
        )  # by key: what the ODCS form has no node for
        for clause, owner, scope, key in placed_clauses(contract):
            is_inlined = key in _INLINED and clause.enforcement == "metadata"
            if not (clause.check or clause.added or clause.node in recast or is_inlined):
                self._left_over[owner or scope][key] = clause
        self._targets = {
            clause.node: clause.check.metric
            for clause in self._checked.values()
            if clause.check and isinstance(clause.check.metric, Orphans)
        }
        oddly_named = [orphans for node, orphans in self._targets.items() if not _is_valid_reference(node)]
        self._need_ids = {
            part for orphans in oddly_named for part in [orphans.parent, *orphans.parent_fields[0].lineage]
        }

    def document(self) -> Json:
        contract, left_over = self._contract, dict(self._left_over["contract"])
        root = contract.root
        document: Json = {key: text for key in ("id", "name") if (text := root.get(key).text)}
        document |= {"version": contract.version, "status": contract.status, "domain": contract.domain}
        document |= {"tags": [*contract.tags], "team": contract.owner and {"name": contract.owner}}
        document["support"] = [
            {"channel": channel.name} | ({"url": channel.url} if channel.url else {}) for channel in contract.support
        ]
        schema = [self._object(suite.object) for suite in contract.suites]
        for key in [key for key, clause in left_over.items() if clause.enforcement == "not_enforced" and schema]:
            schema[0].setdefault("quality", []).append(_of_another_tool(key, left_over.pop(key).node))
        for key in [key for key, clause in left_over.items() if clause.enforcement == "unverified" and schema]:
            rule = _kept_unverified(key, left_over.pop(key))
            for written in schema:
                written.setdefault("quality", []).append(rule)
        for key, clause in self._left_over["sla"].items():
            if key.startswith("freshness:") and clause.enforcement == "unverified":
                for written in schema:
                    written.setdefault("quality", []).append(_kept_unverified(key, clause))
        rest = {key: portable(clause.node) for key, clause in left_over.items()}
        info = {key: value for key, value in rest.pop("info", {}).items() if key not in _IN_THE_HEADER}
        terms = rest.pop("terms", {})
        texts = {"purpose": (info, "description"), "usage": (terms, "usage"), "limitations": (terms, "limitations")}
        document["description"] = {
            name: of.pop(key) for name, (of, key) in texts.items() if isinstance(of.get(key), str)
        }
        document |= {
            "servers": [odcs_server(portable(item)) for item in root.get("servers").items],
            "schema": schema,
            "slaProperties": [*self._service_levels()],
        }
        rest |= {key: value for key, value in {"info": info, "terms": terms}.items() if value}
        links = described({"links": rest.pop("links")}, "SchemaObject") if "links" in rest else {}
        document |= links | {"customProperties": [*links.get("customProperties", []), *as_properties(rest)]}
        return {key: value for key, value in document.items() if value or key == "version"}

    def _service_levels(self) -> Iterator[Json]:
        written = (self._contract.document.root or Node(None)).get("servicelevels")
        return (odcs_service_level(name, portable(level)) for name, level in written.members.items())

    def _object(self, of: SchemaObject) -> Json:
        written = {"name": of.name, "properties": [self._field(field) for field in of.fields]}
        return self._completed(of, written, [], "SchemaObject")

    def _field(self, field: Field) -> Json:
        node, rules = field.node, list[Json]()
        written: Json = {
            key: text
            for key in ("name", "logicalType", "physicalType", "classification")
            if (text := node.get(key).text)
        }
        written |= {
            key: flag for key in ("required", "unique", "primaryKey") if isinstance(flag := node.get(key).value, bool)
        }
        for key, option in node.get("logicalTypeOptions").members.items():
            value = option.text if key in ("pattern", "format") else portable(option)
            typed = {"name": "", "logicalType": field.logical_type, "logicalTypeOptions": {key: value}}
            if is_valid("SchemaProperty", typed):
                written.setdefault("logicalTypeOptions", {})[key] = value
            else:
                rules.append(our_rule(key, {"values": {key: value}}))
        if "enum" in node.members:
            values = [
                *{item.text: portable(item, "enum") for item in node.get("enum").items if item.is_scalar}.values()
            ]
            if is_valid("SchemaProperty", {"name": "", "enum": (enum := [{"value": value} for value in values])}):
                written["enum"] = enum
            else:
                rules.append(our_rule("enum", {"metric": "invalidValues", "arguments": {"validValues": values}}))
        for item in node.get("relationships").items:
            if reference := self._reference(item):
                written["relationships"] = [{"to": reference}]
            else:
                reason = f"`references: {item.get('to').text}` has no form in ODCS; write it as a relationship"
                clause = self._unverified.get(item)
                rules.append(unverified_rule("foreignKey", clause.reason if clause else reason, item))
                if field.is_sensitive:  # perhaps only through that reference
                    written.setdefault("classification", "restricted")
        return self._completed(field, written | self._children(field, rules), rules, "SchemaProperty")

    def _children(self, field: Field, rules: list[Json]) -> Json:
        by_role = {child.role: self._field(child) for child in field.children if child.role != "member"}
        sides = {role: by_role[role] for role in ("key", "value") if role in by_role}
        members = [self._field(child) for child in field.children if child.role == "member"]
        children = {"properties": members, "items": by_role.get("item"), "map": sides}
        allowed = {"object": ["properties"], "array": ["items"], "map": ["map"], None: ["properties", "items"]}
        misplaced = [key for key, child in children.items() if child and key not in allowed.get(field.logical_type, [])]
        rules += [prose(key, json.dumps(children.pop(key))) for key in misplaced]
        if field.logical_type == "map":
            children["map"] = {"key": {}, "value": {}} | sides
        return {key: child for key, child in children.items() if child}

    def _reference(self, relationship: Node) -> str | None:
        text = relationship.get("to").text
        if _is_valid_reference(relationship):
            return text
        if not (target := self._targets.get(relationship)) or "#" in text:
            return None
        steps = [step for step in target.parent_fields[0].lineage if step.role == "member"]
        return "/properties/".join([f"schema/{_id_of(target.parent)}", *map(_id_of, steps)])

    def _rule(self, node: Node) -> Json:
        rule = odcs_rule(node, is_checked=node in self._checked)
        if node in self._unverified and rule.get("type") == "text":
            return _kept_unverified(rule_key(node), self._unverified[node])
        return rule

    def _completed(self, part: Element, written: Json, more_rules: list[Json], kind: str) -> Json:
        left_over = self._left_over[part]
        about = described(
            {key: portable(clause.node, key) for key, clause in left_over.items() if clause.enforcement == "metadata"},
            kind,
        )
        rules = [self._rule(node) for node in part.node.get("quality").items]
        rules += [
            _kept_unverified(key, clause) for key, clause in left_over.items() if clause.enforcement == "unverified"
        ]
        rules += more_rules + [
            prose(key, f"{key}: {json.dumps(clause.node.plain(), ensure_ascii=False)}")
            for key, clause in left_over.items()
            if clause.enforcement == "not_enforced"
        ]
        settings = [*map(portable, part.node.get("customProperties").items), *about.pop("customProperties", [])]
        first = {"name": written.get("name"), "id": part in self._need_ids and _id_of(part)}
        whole = first | about | written | {"quality": rules, "customProperties": settings}
        return {key: value for key, value in whole.items() if value or key in written}


def _kept_unverified(key: str, clause: Clause) -> Json:
    return unverified_rule(key, clause.reason, clause.node)


def _is_valid_reference(relationship: Node) -> bool:
    return is_valid("RelationshipPropertyLevel", {"to": relationship.get("to").text})


def _id_of(part: Element) -> str:
    return re.sub(r"[^A-Za-z0-9_]", lambda odd: f"-{ord(odd[0]):x}-", part.name)


def _of_another_tool(key: str, node: Node) -> Json:
    text = json.dumps(node.plain(), ensure_ascii=False)
    if key != "quality" or not node.get("type").text:
        return prose(key, f"{key}: {text}")
    # The prefix keeps a rule that was not run from being taken for one that is.
    return {"name": key, "type": "custom", "engine": f"datacontract/{node.get('type').text}", "implementation": text}
