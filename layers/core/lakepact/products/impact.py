"""What `impact` reports."""

from collections.abc import Sequence
from pathlib import PurePath

from lakepact.errors import Refused
from lakepact.formats import Json
from lakepact.products.artifacts import Artifact, current
from lakepact.products.graph import downstream
from lakepact.records import FORMAT_VERSION
from lakepact.words import did_you_mean, shortened

_CONTRACTS = ("odcs", "datacontract")


def impact_of(graph: Json, contract_id: str, place: str, artifacts: Sequence[Artifact] = ()) -> Json:
    """`artifacts` are those that the graph was made from, so that what it leaves out can be said."""
    nodes = {node["key"]: node for node in graph["nodes"]}
    refused = [artifact for artifact in artifacts if not artifact.report.accepted]
    if (start := nodes.get(f"contract:{contract_id}")) is None:
        raise Refused(_why_unknown(nodes, contract_id, place, refused))
    reached = downstream(graph, contract_id)
    ids = [contract_id, *(each["id"] for each in reached if each["kind"] == "contract")]
    files = [
        f"{PurePath(artifact.document.source).name}#"
        for artifact in artifacts
        if artifact.contract and artifact.contract.id in ids
    ]
    # A product names a contract by its id, and a relationship by its file.
    doubtful = [
        each
        for each in refused
        if any(_mentions(each, name) for name in (files if each.document.family in _CONTRACTS else ids + files))
    ]
    chosen = {id(each) for each in current(artifacts)}
    superseded = [
        artifact for artifact in artifacts if artifact.summary and artifact.is_product and id(artifact) not in chosen
    ]
    return {
        "format_version": FORMAT_VERSION,
        "contract": {"id": contract_id, "resolved": start["resolved"]},
        "complete": not doubtful,
        "downstream": [each | {"unresolved": _unresolved(nodes[each["key"]])} for each in reached],
        "left_out": [
            *({"source": each.document.source, "reason": f"it is refused: {_first_error(each)}"} for each in refused),
            *(
                {"source": each.document.source, "reason": "another file has its id, and a version at least as high"}
                for each in superseded
            ),
        ],
    }


def _why_unknown(nodes: dict[str, Json], contract_id: str, place: str, refused: list[Artifact]) -> str:
    if product := nodes.get(f"product:{contract_id}"):
        outputs = ", ".join(port["contract"] for port in product["output_ports"] if port["contract"]) or "it has none"
        return f"{contract_id} is a product; name the contract of one of its output ports: {outputs}"
    if culprit := next((each for each in refused if _mentions(each, contract_id)), None):
        return f"{culprit.document.source} names {contract_id!r}, but is refused: {_first_error(culprit)}"
    hint = did_you_mean(contract_id, [node["id"] for node in nodes.values() if node["kind"] == "contract"])
    return f"{place} has no contract {contract_id!r}, and no product there names it{hint}"


def _mentions(artifact: Artifact, name: str) -> bool:
    return name.encode(errors="replace") in artifact.raw.replace(b"\0", b"")


def _first_error(artifact: Artifact) -> str:
    return next(
        shortened(str(diagnostic), 160) for diagnostic in artifact.report.diagnostics if diagnostic.level == "error"
    )


def _unresolved(node: Json) -> list[str]:
    outputs = node.get("output_ports", [])
    links = [
        *node.get("input_ports", []),
        *outputs,
        *(input_contract for port in outputs for input_contract in port["input_contracts"]),
    ]
    return sorted({link["contract"] for link in links if link["contract"] and not link["resolved"]})
