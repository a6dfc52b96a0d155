"""A contract as one valid ODCS document that gives the same checks, with what suite files did to them."""

from typing import Any

from lakepact.contracts.compiler import Contract
from lakepact.contracts.legacy.export import LegacyExport
from lakepact.contracts.legacy.forms import unverified_rule
from lakepact.contracts.overrides.applying import Overridden
from lakepact.contracts.overrides.clauses import as_node
from lakepact.documents.document import ODCS_VERSIONS
from lakepact.documents.node import Node
from lakepact.documents.writing import portable
from lakepact.formats import Json
from lakepact.model.fields import Field, SchemaObject

_VERSION_OF_A_SUITE = "1.0.0"  # ODCS needs one, and a suite file has none


def exported(contract: Contract) -> Json:
    version = _odcs_version(contract)
    header = {"apiVersion": f"v{version}", "kind": "DataContract"}
    if contract.document.family == "odcs":
        document: Json = portable(contract.root) | header
    elif contract.document.family == "custom":
        document = header | {"id": contract.id, "version": _VERSION_OF_A_SUITE} | portable(contract.root)
    else:
        document = header | LegacyExport(contract).document()
    names = _CheckNames(contract)
    for suite, written in zip(contract.suites, document.get("schema", []), strict=True):
        of, overridden = suite.object, contract.overrides.of[suite.object]
        names.write(of, None, written)
        for rule in overridden.rules:
            added = {"name" if key == "id" and version < "3.1" else key: value for key, value in portable(rule).items()}
            _set(added, "added", True)
            names.write_one(of.name, rule, added)
            written.setdefault("quality", []).append(added)
        for clause in contract.overrides.misfits_of_files:
            if clause.object in (None, of):
                written.setdefault("quality", []).append(unverified_rule(clause.id, clause.reason, clause.node))
        if setting := _suite_setting(of, overridden):
            _set(written, "suite", setting)
    return document


def _odcs_version(contract: Contract) -> str:
    if contract.document.family != "odcs":
        return ODCS_VERSIONS[-1]
    has_athena = any(item.get("type").text == "athena" for item in contract.root.get("servers").items)
    # By the schemas before v3.0.2, which misspell stagingDir, no Athena server is valid.
    return max(contract.document.read_as or "", "3.0.2" if has_athena else "")


def _set(holder: Json, setting: str, value: Any) -> None:
    name = f"lakepact.{setting}"
    others = [custom for custom in holder.get("customProperties", []) if str(custom.get("property")).lower() != name]
    holder["customProperties"] = [*others, {"property": name, "value": value}]


def _suite_setting(of: SchemaObject, overridden: Overridden) -> Json:
    target = overridden.target.root.members if overridden.target else {}
    setting: Json = {key: target[key].text for key in ("target", "format") if key in target} | {
        "linked": overridden.is_linked
    }
    earlier = of.settings.values.get("suite", Node(None)).get("clauses").members  # kept even if they no longer fit
    edits = earlier | {overridden.written_as.get(key, key): as_node(edit) for key, edit in overridden.edits.items()}
    setting |= {"clauses": {key: portable(edit) for key, edit in edits.items()}}
    return {key: value for key, value in setting.items() if value}


class _CheckNames:
    """Writes on each rule the id of the check that enforces it."""

    def __init__(self, contract: Contract) -> None:
        self._ids: dict[Node, list[str]] = {}  # a legacy definition's rule is that of every field that refers to it
        for clause in contract.clauses:
            if clause.enforcement == "enforced":
                self._ids.setdefault(clause.node, []).append(clause.id)

    def write(self, of: SchemaObject, owner: Field | None, written: Json) -> None:
        for rule, copy in zip((owner or of).node.get("quality").items, written.get("quality", []), strict=False):
            self.write_one(of.scope_of(owner), rule, copy)
        members = iter(written.get("properties", []))
        for child in owner.children if owner else of.fields:
            others = {"item": written.get("items"), **written.get("map", {})}
            if inner := next(members, None) if child.role == "member" else others.get(child.role):
                self.write(of, child, inner)

    def write_one(self, scope: str, rule: Node, written: Json) -> None:
        if found := [clause_id for clause_id in self._ids.get(rule, []) if clause_id.startswith(f"{scope}:")]:
            _set(written, "check", found[0])
