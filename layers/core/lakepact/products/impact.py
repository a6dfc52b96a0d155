"""What `impact` reports: everything downstream of a contract, and the files that the answer leaves out."""

from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import Annotated

from msgspec import Struct

from lakepact.errors import Refused
from lakepact.products.artifacts import Artifact, current
from lakepact.products.graph import Dependent, downstream, kind_of, node_key
from lakepact.products.records import ContractNode, EdgeKind, Graph, IsResolved, NodeKey, NodeKind, ProductNode, Team
from lakepact.records import Count, Versioned, doc
from lakepact.words import did_you_mean, shortened

_CONTRACT_FAMILIES = ("odcs", "datacontract")


class ImpactSubject(Struct, frozen=True, kw_only=True):
    id: str
    resolved: bool


class ImpactedNode(Struct, frozen=True, kw_only=True):
    key: NodeKey
    kind: NodeKind
    id: str
    name: str
    team: Team
    version: str | None
    status: str | None
    owner: str | None
    resolved: IsResolved
    depth: Annotated[Count, doc("How many products and relationships lie on the shortest way to it.")]
    via: Annotated[str, doc("The key of the node before it on that way.")]
    through: EdgeKind
    unresolved: Annotated[list[str], doc("The contracts that a product names, and that have not arrived.")]


class LeftOutFile(Struct, frozen=True, kw_only=True):
    source: str
    reason: str


class ImpactRecord(Versioned, frozen=True, kw_only=True):
    contract: ImpactSubject
    complete: Annotated[bool, doc("False if a refused file names one of these contracts.")]
    downstream: list[ImpactedNode]
    left_out: list[LeftOutFile]


def impact_of(graph: Graph, contract_id: str, place: str, artifacts: Sequence[Artifact] = ()) -> ImpactRecord:
    """`place` names the folder or stack in messages. `artifacts` are the files that the graph was made from."""
    refused = [artifact for artifact in artifacts if not artifact.report.accepted]
    start = next((node for node in graph.nodes if node.key == node_key("contract", contract_id)), None)
    if start is None:
        raise Refused(_why_unknown(graph, contract_id, place, refused))
    impacted = [*map(_impacted, downstream(graph, contract_id))]
    # A product names a contract by its id, and a relationship names it by its file.
    ids = [contract_id, *(node.id for node in impacted if node.kind == "contract")]
    files = [
        f"{PurePath(artifact.document.source).name}#"
        for artifact in artifacts
        if artifact.contract and artifact.contract.id in ids
    ]
    may_miss_some = any(
        _mentions(artifact, name)
        for artifact in refused
        for name in (files if artifact.document.family in _CONTRACT_FAMILIES else ids + files)
    )
    return ImpactRecord(
        contract=ImpactSubject(id=contract_id, resolved=start.resolved),
        complete=not may_miss_some,
        downstream=impacted,
        left_out=[*_left_out(artifacts, refused)],
    )


def _impacted(dependent: Dependent) -> ImpactedNode:
    node = dependent.node
    return ImpactedNode(
        key=node.key,
        kind=kind_of(node),
        id=node.id,
        name=node.name,
        team=node.team,
        version=node.version,
        status=node.status,
        owner=node.owner if isinstance(node, ProductNode) else None,
        resolved=node.resolved,
        depth=dependent.depth,
        via=dependent.via,
        through=dependent.through,
        unresolved=_unresolved_contracts(node) if isinstance(node, ProductNode) else [],
    )


def _unresolved_contracts(product: ProductNode) -> list[str]:
    names = [port.contract for port in product.input_ports if not port.resolved]
    for port in product.output_ports:
        names += [] if port.resolved else [port.contract]
        names += [link.contract for link in port.input_contracts if not link.resolved]
    return sorted({name for name in names if name})


def _left_out(artifacts: Sequence[Artifact], refused: Sequence[Artifact]) -> Iterator[LeftOutFile]:
    for artifact in refused:
        yield LeftOutFile(source=artifact.document.source, reason=f"it is refused: {_first_error(artifact)}")
    in_graph = set(current(artifacts))
    for artifact in artifacts:
        if artifact.summary and artifact.is_product and artifact not in in_graph:
            reason = "another file has its id, and a version at least as high"
            yield LeftOutFile(source=artifact.document.source, reason=reason)


def _why_unknown(graph: Graph, contract_id: str, place: str, refused: Sequence[Artifact]) -> str:
    for node in graph.nodes:
        if isinstance(node, ProductNode) and node.id == contract_id:
            outputs = ", ".join(port.contract for port in node.output_ports if port.contract) or "it has none"
            return f"{contract_id} is a product; name the contract of one of its output ports: {outputs}"
    for artifact in refused:
        if _mentions(artifact, contract_id):
            return f"{artifact.document.source} names {contract_id!r}, but is refused: {_first_error(artifact)}"
    hint = did_you_mean(contract_id, [node.id for node in graph.nodes if isinstance(node, ContractNode)])
    return f"{place} has no contract {contract_id!r}, and no product there names it{hint}"


def _mentions(artifact: Artifact, name: str) -> bool:
    return name.encode(errors="replace") in artifact.raw.replace(b"\0", b"")  # the file may be UTF-16


def _first_error(artifact: Artifact) -> str:
    return shortened(str(artifact.report.errors[0]), 160)
