"""Suite files: what a team changes about a contract's checks, or checks that have no contract."""

import re
from collections import Counter
from collections.abc import Iterator

from lakepact.contracts.overrides.accepted import accepted_errors
from lakepact.contracts.rules.operators import OPERATORS
from lakepact.contracts.rules.scopes import SCOPE_KEYS
from lakepact.documents.document import Document
from lakepact.documents.node import Node, placed
from lakepact.documents.standard import suite_standard
from lakepact.documents.validation import validate
from lakepact.errors import Diagnostic
from lakepact.model.servers import target_problem
from lakepact.model.settings import setting_name, settings_errors
from lakepact.model.timestamps import read_moment

_KEYS_OF_ANY_RULE = ("id", "description", "severity", "dimension", "schedule")
_KEYS_BY_FORM = {
    "predicate": ("threshold", "action", "nulls"),
    "failedRows": (*OPERATORS, "unit", "threshold", "action"),
    "values": (*OPERATORS, "unit"),
    "metric": (*OPERATORS, "unit", "arguments"),
    "query": (*OPERATORS, "unit"),
    "engine": ("implementation",),
}


def contract_named_by(document: Document) -> str | None:
    """The id of the contract that a suite file changes, or is linked to."""
    if document.family != "custom" or document.root is None:
        return None
    return document.root.first_of("contract", "link").text or None


def suite_file_errors(document: Document) -> list[Diagnostic]:
    """What is wrong with it whatever its contract says."""
    if document.root is None or not document.is_valid:
        return [diagnostic for diagnostic in document.diagnostics if diagnostic.level == "error"]
    root = document.root
    errors = [
        *_header_errors(root),
        *_check_errors(root.get("checks")),
        *_override_errors(root),
        *settings_errors(root),
    ]
    return sorted(errors, key=lambda error: error.line or 0)


def _header_errors(root: Node) -> Iterator[Diagnostic]:
    for key in ("id", "contract", "link", "object"):
        if key in root.members and not root.get(key).text.strip():
            yield root.get(key).remark(f"the {key} is empty")
    if {"contract", "link"} <= root.members.keys():
        yield root.get("link").remark("`contract` keeps the contract's checks and `link` does not; give one of them")


def _check_errors(checks: Node) -> Iterator[Diagnostic]:
    uses = Counter[str]()
    for check in checks.items:
        uses[name := check.get("id").text] += 1
        if uses[name] == 2:
            yield check.get("id").remark(f"another check has the id {name!r}")
        form = next(key for key in _KEYS_BY_FORM if key in check.members)
        for key, member in check.members.items():
            if key not in (*_KEYS_OF_ANY_RULE, *SCOPE_KEYS, "type", "column", form, *_KEYS_BY_FORM[form]):
                yield member.remark(f"{key!r} does not go with {form!r}")


def suite_setting_errors(contract: Node) -> Iterator[Diagnostic]:
    for item in contract.get("schema").items:
        for custom in item.get("customProperties").items:
            if setting_name(custom) == "suite":
                setting = custom.get("value")
                yield from validate(setting, suite_standard().part("suite_setting")) or _override_errors(setting)


def _override_errors(node: Node) -> Iterator[Diagnostic]:
    """In the parts that a suite file shares with the `lakepact.suite` setting."""
    target = node.get("target")
    if target.value is not None and (problem := target_problem(target.text)):
        yield target.remark(problem)
    elif "format" in node.members and "://" not in target.text and "${" not in target.text:
        yield node.get("format").remark("a format goes with an s3:// target")
    for clause_id, edit in node.get("clauses").members.items():
        if re.search("#[0-9]+$", clause_id):
            yield edit.remark(
                f"{clause_id} is numbered by its place, so a new version could make it another clause; "
                "give it an `id` in the contract first"
            )
        if "unit" in edit.members and not OPERATORS.keys() & edit.members.keys():
            yield edit.get("unit").remark("a unit needs a threshold beside it, such as mustBeLessThan")
        if "accepted" in edit.members:
            yield from accepted_errors(edit.get("accepted"))
        if (until := edit.get("snoozedUntil")).value is not None and read_moment(until.text) is None:
            yield until.remark(f"{until.text!r} is not an ISO 8601 date; write it like 2026-07-01")


def as_rule(check: Node) -> Node:
    """One of `checks`, as the custom rule that it is also exported as."""
    outer = {key: member for key, member in check.members.items() if key in _KEYS_OF_ANY_RULE}
    body = {key: member for key, member in check.members.items() if key not in outer and key != "type"}
    return placed(check, {**outer, "type": "custom", "engine": "lakepact", "implementation": body})


def as_empty_contract(root: Node) -> Node:
    """The contract for a suite file that has none: one object, with every column treated as sensitive."""
    place = root.get("id")
    any_column = [{"property": "lakepact.extraColumns", "value": "allow"}]
    members = {
        key: member for key, member in root.members.items() if key in ("id", "name", "support", "customProperties")
    }
    if "owner" in root.members:
        members["team"] = placed(root.get("owner"), {"name": root.get("owner")})
    if "description" in root.members:
        members["description"] = placed(root.get("description"), {"purpose": root.get("description")})
    columns = [
        placed(logical_type, {"name": name, "logicalType": logical_type, "classification": "restricted"})
        for name, logical_type in root.get("columns").members.items()
    ]
    only_object = {"name": root.first_of("object", "id"), "properties": columns, "customProperties": any_column}
    return placed(root, {**members, "schema": placed(place, [only_object])})
