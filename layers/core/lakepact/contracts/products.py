"""A data product (ODPS): its ports, and its ledger. It states nothing that is checked on data; its contracts do."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from lakepact.contracts.ledger import Clause, Ledger
from lakepact.documents.node import Node
from lakepact.errors import Diagnostic
from lakepact.words import did_you_mean

_PORT_LISTS = ("inputPorts", "outputPorts", "managementPorts")
_DESCRIPTIVE = {"apiVersion", "kind", "id", "name", "version", "status", "domain", "tenant", "description", "tags"}
_DESCRIPTIVE |= {"type", "support", "team", "customProperties", "authoritativeDefinitions", "productCreatedTs"}
_DESCRIPTIVE |= {"context", "deprecated", "synonyms"}


@dataclass(frozen=True)
class Link:
    """One place at which a product names a contract, or could."""

    kind: Literal["inputPort", "outputPort", "inputContract"]
    port: str
    contract_id: str | None
    node: Node


def links_of(root: Node) -> list[Link]:
    def link(kind: Literal["inputPort", "outputPort"], port: Node) -> Link:
        return Link(kind, port.get("name").text, port.get("contractId").text or None, port)

    links = [link("inputPort", port) for port in root.get("inputPorts").items]
    for port in root.get("outputPorts").items:
        links.append(link("outputPort", port))
        links += [
            Link("inputContract", port.get("name").text, item.get("id").text or None, item)
            for item in port.get("inputContracts").items
        ]
    return links


def product_clauses(root: Node) -> list[Clause]:
    ledger = Ledger()
    for link in links_of(root):
        clause_id = f"{link.port}:{link.kind}"
        if link.contract_id:
            ledger.metadata(clause_id, link.node, f"leads to the contract {link.contract_id}")
        else:
            ledger.not_enforced(clause_id, link.node, "it names no contract, so nothing checks its data")
    for port in root.get("outputPorts").items:
        for sbom in port.get("sbom").items:
            ledger.metadata(f"{port.get('name').text}:sbom", sbom, "a reference, which is never fetched")
    for port in root.get("managementPorts").items:
        ledger.metadata(f"{port.get('name').text}:managementPort", port, "a reference, which is never called")
    filled = {key for key in _PORT_LISTS if root.get(key).items}
    ledger.rest("product", root, read=filled, descriptive=_DESCRIPTIVE | {*_PORT_LISTS} - filled)
    return ledger.clauses()


def product_diagnostics(root: Node, known_contracts: Collection[str] | None) -> list[Diagnostic]:
    """With no known contracts at all (None), ports are not looked up."""
    found = [] if root.get("id").text.strip() else [root.get("id").remark("the id is empty")]
    for link in links_of(root):
        if link.contract_id and known_contracts is not None and link.contract_id not in known_contracts:
            hint = did_you_mean(link.contract_id, known_contracts, 0.8)
            note = f"the port {link.port!r} is unresolved: no contract {link.contract_id!r} is known yet{hint}"
            found.append(link.node.first_of("contractId", "id").remark(note, "warning"))
    return found
