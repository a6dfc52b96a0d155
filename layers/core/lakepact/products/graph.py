"""The graph of products and contracts, and what is downstream in it. Edges run the way that data flows."""

from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec import structs

from lakepact.formats import Json
from lakepact.products.records import (
    ContractNode,
    ContractSummary,
    Edge,
    EdgeKind,
    Graph,
    GraphNode,
    LinkedInputContract,
    LinkedOutputPort,
    LinkedPort,
    NodeKind,
    OutputPort,
    Port,
    ProductNode,
    ProductSummary,
)


class Dependent(NamedTuple):
    """A node that is downstream of a contract, and the last step of the shortest path to it."""

    node: GraphNode
    depth: int
    via: str  # the key of the node before it
    through: EdgeKind


def node_key(kind: NodeKind, node_id: str) -> str:
    """A product and a contract may share an id."""
    return f"{kind}:{node_id}"


def kind_of(node: GraphNode) -> NodeKind:
    return "product" if isinstance(node, ProductNode) else "contract"


def graph_of(products: Iterable[ProductSummary], contracts: Iterable[ContractSummary]) -> Graph:
    """A contract that is named but not given is a node too, with `resolved` false."""
    by_id = {contract.id: contract for contract in contracts}
    nodes: list[GraphNode] = [*map(_contract_node, by_id.values())]
    edges = [
        Edge(kind="relationship", source=node_key("contract", parent), target=node_key("contract", contract.id))
        for contract in by_id.values()
        for parent in contract.references
    ]
    for product in {product.id: product for product in products}.values():
        nodes.append(_product_node(product, by_id))
        edges += _product_edges(product)
    unresolved = _ends_of(edges) - {node.key for node in nodes}
    nodes += [_contract_node(ContractSummary(id=key.partition(":")[2]), resolved=False) for key in unresolved]
    return Graph(
        nodes=sorted(nodes, key=lambda node: node.key), edges=sorted(edges, key=lambda edge: (edge.source, edge.target))
    )


def downstream(graph: Graph, contract_id: str) -> list[Dependent]:
    """What depends on the contract, nearest first. Each node is listed once, and the contract itself never."""
    nodes = {node.key: node for node in graph.nodes}
    edges_from = defaultdict(list)
    for edge in graph.edges:
        edges_from[edge.source].append(edge)
    start = node_key("contract", contract_id)
    reached: dict[str, Dependent] = {}
    queue = deque([(start, 1)])

    def reach(key: str, depth: int, via: str, through: EdgeKind) -> None:
        if key != start and key not in reached:
            reached[key] = Dependent(nodes[key], depth, via, through)
            if isinstance(nodes[key], ContractNode):
                queue.append((key, depth + 1))

    while queue:
        key, depth = queue.popleft()
        for edge in edges_from[key]:
            reach(edge.target, depth, key, edge.kind)
            # Each input of a product may feed different outputs, so they are followed by edge and not by product.
            for output in edge.feeds or ():
                reach(output, depth, edge.target, "output")
    return [*reached.values()]


def feeding(graph: Graph, contract_ids: Collection[str]) -> set[str]:
    """The ids of the contracts upstream of these. One that is downstream too, as in a cycle, is left out."""
    sources = defaultdict(list)
    for edge in graph.edges:
        for target in [edge.target] if edge.kind == "relationship" else edge.feeds or ():
            sources[target].append(edge.source)
    found, queue = set[str](), [node_key("contract", contract_id) for contract_id in contract_ids]
    while queue:
        new = set(sources[queue.pop()]) - found
        found |= new
        queue += new
    found -= {dependent.node.key for contract_id in contract_ids for dependent in downstream(graph, contract_id)}
    return {key.partition(":")[2] for key in found}.difference(contract_ids)


def affected_products(graph: Graph, contract_id: str) -> list[ProductNode]:
    """The products that an alert names: those that publish the contract, then those downstream. None is retired."""
    key = node_key("contract", contract_id)
    publishers = [edge.source for edge in graph.edges if edge.kind == "output" and edge.target == key]
    consumers = [dependent.node.key for dependent in downstream(graph, contract_id)]
    products = {node.key: node for node in graph.nodes if isinstance(node, ProductNode) and not _is_retired(node)}
    return [products[affected] for affected in dict.fromkeys([*publishers, *consumers]) if affected in products]


def visible_part(graph: Graph, may_see: Callable[[GraphNode], bool]) -> Graph:
    """A hidden product leaves no trace. A hidden contract that a visible node names keeps only its id."""
    shown = {node.key for node in graph.nodes if node.resolved and may_see(node)}
    # An edge is shown with the document that states it: an output with its source, any other with its target.
    edges = [edge for edge in graph.edges if (edge.source if edge.kind == "output" else edge.target) in shown]
    named = _ends_of(edges)
    nodes = [
        node if node.key in shown or not node.resolved else _contract_node(ContractSummary(id=node.id), hidden=True)
        for node in graph.nodes
        if node.key in shown or node.key in named
    ]
    return Graph(nodes=nodes, edges=edges)


def _is_retired(node: GraphNode) -> bool:
    return (node.status or "").strip().lower() == "retired"


def _ends_of(edges: Iterable[Edge]) -> set[str]:
    return {end for edge in edges for end in (edge.source, edge.target)}


def _contract_node(contract: ContractSummary, *, resolved: bool = True, hidden: bool = False) -> ContractNode:
    return ContractNode(
        key=node_key("contract", contract.id),
        id=contract.id,
        name=contract.name or contract.id,
        team=contract.team,
        version=contract.version,
        status=contract.status,
        resolved=resolved,
        hidden=hidden,
    )


def _product_node(product: ProductSummary, contract_ids: Collection[str]) -> ProductNode:
    def linked_output(port: OutputPort) -> LinkedOutputPort:
        inputs = [
            LinkedInputContract(**structs.asdict(link), resolved=link.contract in contract_ids)
            for link in port.input_contracts
        ]
        fields: Json = structs.asdict(port) | {"input_contracts": inputs}
        return LinkedOutputPort(**fields, resolved=port.contract in contract_ids)

    inputs = [
        LinkedPort(**structs.asdict(port), resolved=port.contract in contract_ids) for port in product.input_ports
    ]
    ports: Json = {"input_ports": inputs, "output_ports": [*map(linked_output, product.output_ports)]}
    return ProductNode(**structs.asdict(product) | ports, key=node_key("product", product.id), resolved=True)


def _product_edges(product: ProductSummary) -> Iterator[Edge]:
    key, outputs = node_key("product", product.id), product.output_ports
    at_ports = [port.contract for port in product.input_ports if port.contract]
    for contract_id in dict.fromkeys([*at_ports, *(name for port in outputs for name in _inputs_of(port))]):
        # An output that lists no inputs may be made from any. An input that no output lists may feed any.
        fed = [port for port in outputs if contract_id in _inputs_of(port) or not port.input_contracts] or outputs
        feeds = sorted({node_key("contract", port.contract) for port in fed if port.contract})
        ports = _port_names(product.input_ports, contract_id)
        yield Edge(kind="input", source=node_key("contract", contract_id), target=key, ports=ports, feeds=feeds)
    for contract_id in dict.fromkeys(port.contract for port in outputs if port.contract):
        ports = _port_names(outputs, contract_id)
        yield Edge(kind="output", source=key, target=node_key("contract", contract_id), ports=ports)


def _inputs_of(port: OutputPort) -> list[str]:
    return [link.contract for link in port.input_contracts]


def _port_names(ports: Sequence[Port], contract_id: str) -> list[str]:
    return list(dict.fromkeys(port.name for port in ports if port.contract == contract_id))
