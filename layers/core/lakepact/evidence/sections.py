"""For each section of a document, whether it is absent, only declared, or enforced."""

import re
from collections.abc import Iterator, Sequence
from typing import get_args

from lakepact.documents.node import Node
from lakepact.evidence.records import Declaration, DeclarationKind, SectionState
from lakepact.products.artifacts import Artifact
from lakepact.results.verdicts import ClauseResult

# A clause belongs to the first section whose pattern its pointer matches. The later alternatives are legacy names.
_CONTRACT_SECTIONS = {
    "quality": r".*/quality/\d+|/quality|/checks",
    "relationships": r".*/relationships/\d+|.*/references$",
    "schema": "/schema|/models|/columns|/object",
    "service_levels": "/slaProperties|/servicelevels",
    "servers": "/servers",
    "description": "/description|/terms",
    "team": "/team|/owner",
    "support": "/support",
    "price": "/price",
}
_PRODUCT_SECTIONS = {
    "input_contracts": r"/outputPorts/\d+/inputContracts",
    "sbom": r"/outputPorts/\d+/sbom",
    "input_ports": "/inputPorts",
    "output_ports": "/outputPorts",
    "management_ports": "/managementPorts",
    "description": "/description",
    "team": "/team",
    "support": "/support",
}
_UNCHECKED = ("not_enforced", "disabled", "missing")


def sections_of(
    artifact: Artifact, clauses: Sequence[ClauseResult], declarations: Sequence[Declaration]
) -> dict[str, SectionState]:
    root = artifact.document.root or Node(None)
    patterns = _PRODUCT_SECTIONS if artifact.is_product else _CONTRACT_SECTIONS
    states: dict[str, set[str]] = {name: set() for name in patterns}
    empty = {member.pointer for member in root.members.values() if member.value in (None, [], {})}
    elsewhere = empty | {declaration.pointer for declaration in declarations}
    for clause in clauses:
        name = next((name for name, pattern in patterns.items() if re.match(pattern, clause.pointer)), None)
        if name and clause.pointer not in elsewhere and not clause.added:
            states[name].add(clause.state)
    sections = {name: _section_state(found) for name, found in states.items()}
    if artifact.is_product:
        return sections
    for name, is_stated in _stated_in_info(artifact).items():
        sections[name] = "declared" if is_stated and sections[name] == "absent" else sections[name]
    kinds = {declaration.kind for declaration in declarations}
    for kind in get_args(DeclarationKind):
        sections[kind] = "declared" if kind in kinds else "absent"
    return sections


def declarations_of(artifact: Artifact) -> list[Declaration]:
    return [
        Declaration(kind=kind, subject=subject, value=node.plain(), pointer=node.pointer, line=node.line)
        for kind, subject, node in _declared(artifact)
    ]


def _section_state(clause_states: set[str]) -> SectionState:
    checked, unchecked = clause_states - {"metadata", *_UNCHECKED}, clause_states & {*_UNCHECKED}
    if checked:
        return "partly_enforced" if unchecked else "enforced"
    if unchecked:
        return "unsupported" if "not_enforced" in unchecked else "disabled"
    return "declared" if clause_states else "absent"


def _stated_in_info(artifact: Artifact) -> dict[str, bool]:
    """A legacy contract keeps these under `info`."""
    info = (artifact.document.root or Node(None)).get("info").members
    return {"team": "owner" in info, "support": "contact" in info, "description": "description" in info}


def _declared(artifact: Artifact) -> Iterator[tuple[DeclarationKind, str | None, Node]]:
    root = artifact.document.root
    if root is None or artifact.contract is None:
        return
    for level in root.get("slaProperties").items:
        if level.get("property").text.strip().lower() in ("retention", "re"):
            yield "retention", level.get("element").text or None, level
    if "retention" in root.get("servicelevels").members:
        yield "retention", None, root.at(["servicelevels", "retention"])
    yield from (("roles", None, role) for role in root.get("roles").items)
    for server in artifact.contract.root.get("servers").items:
        yield from (("roles", server.get("server").text, role) for role in server.get("roles").items)
    for schema_object in (suite.object for suite in artifact.contract.suites):
        nodes = ((schema_object.scope_of(field), field.node.get("classification")) for field in schema_object.walk())
        yield from (("classification", scope, node) for scope, node in nodes if node.text)
