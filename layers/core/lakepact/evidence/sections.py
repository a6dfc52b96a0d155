"""What a document has, lacks and merely declares, section by section."""

import re
from collections.abc import Iterator, Sequence

from lakepact.documents.node import Node
from lakepact.formats import Json
from lakepact.products.artifacts import Artifact

# A clause belongs to the first section whose pattern its pointer matches. Legacy documents have the second names.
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
_DECLARED = ("retention", "roles", "classification")
_UNCHECKED = ("not_enforced", "disabled", "missing")


def sections_of(artifact: Artifact, clauses: Sequence[Json], declarations: Sequence[Json]) -> dict[str, str]:
    root = artifact.document.root or Node(None)
    patterns = _PRODUCT_SECTIONS if artifact.is_product else _CONTRACT_SECTIONS
    states: dict[str, set[str]] = {name: set() for name in patterns}
    empty = {member.pointer for member in root.members.values() if member.value in (None, [], {})}
    elsewhere = empty | {declaration["pointer"] for declaration in declarations}
    for clause in clauses:
        name = next((name for name, pattern in patterns.items() if re.match(pattern, clause["pointer"])), None)
        if name and clause["pointer"] not in elsewhere and not clause.get("added"):
            states[name].add(clause["state"])
    sections = {name: _standing(found) for name, found in states.items()}
    if artifact.is_product:
        return sections
    for name, is_stated in _stated_elsewhere(artifact).items():
        sections[name] = "declared" if is_stated and sections[name] == "absent" else sections[name]
    kinds = {declaration["kind"] for declaration in declarations}
    return sections | {kind: "declared" if kind in kinds else "absent" for kind in _DECLARED}


def declarations_of(artifact: Artifact) -> list[Json]:
    """What no query could prove. It is recorded as the author's word."""
    return [
        {
            "kind": kind,
            "subject": subject,
            "value": node.plain(),
            "pointer": node.pointer,
            "line": node.line,
            "checked": False,
        }
        for kind, subject, node in _declared(artifact)
    ]


def _standing(states: set[str]) -> str:
    checked, unchecked = states - {"metadata", *_UNCHECKED}, states & {*_UNCHECKED}
    if checked:
        return "partly_enforced" if unchecked else "enforced"
    return (
        "unsupported"
        if "not_enforced" in unchecked
        else "disabled"
        if unchecked
        else "declared"
        if states
        else "absent"
    )


def _stated_elsewhere(artifact: Artifact) -> dict[str, bool]:
    """A legacy contract keeps these under `info`."""
    info = (artifact.document.root or Node(None)).get("info").members
    return {"team": "owner" in info, "support": "contact" in info, "description": "description" in info}


def _declared(artifact: Artifact) -> Iterator[tuple[str, str | None, Node]]:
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
    for of in (suite.object for suite in artifact.contract.suites):
        nodes = ((of.scope_of(field), field.node.get("classification")) for field in of.walk())
        yield from (("classification", scope, node) for scope, node in nodes if node.text)
