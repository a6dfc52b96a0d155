"""The graph of products and contracts, and what is downstream in it. Edges run the way that data flows."""

from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any

from lakepact.formats import Json
from lakepact.records import FORMAT_VERSION

_OF_EVERY_NODE = ("id", "name", "team", "version", "status")


def graph_of(products: Iterable[Json], contracts: Iterable[Json]) -> Json:
    """From summaries. A contract that is named and not given is a node too, with `resolved` false."""
    known = {contract["id"]: contract for contract in contracts}
    nodes = {_key("contract", name): _node("contract", each) for name, each in known.items()}
    edges = [
        _edge("relationship", _key("contract", parent), _key("contract", name))
        for name, each in known.items()
        for parent in each.get("references", ())
    ]
    for product in {product["id"]: product for product in products}.values():
        nodes[_key("product", product["id"])] = product | _node("product", product) | _ports(product, known)
        edges += _product_edges(product)
    for key in {end for edge in edges for end in (edge["from"], edge["to"])} - nodes.keys():
        nodes[key] = _node("contract", {"id": key.partition(":")[2]}) | {"resolved": False}
    return {
        "format_version": FORMAT_VERSION,
        "nodes": [nodes[key] for key in sorted(nodes)],
        "edges": sorted(edges, key=lambda edge: (edge["from"], edge["to"])),
    }


def downstream(graph: Json, contract_id: str) -> list[Json]:
    """What depends on the contract, nearest first. Each is listed once, by its shortest way; the contract never is."""
    leaving = defaultdict(list)
    for edge in graph["edges"]:
        leaving[edge["from"]].append(edge)
    start = _key("contract", contract_id)
    reached: dict[str, Json] = {start: {"depth": 0}}
    waiting = deque([start])

    def reach(key: str, via: str, depth: int, how: str) -> None:
        if key not in reached:
            reached[key] = {"depth": depth, "via": via, "through": how}
            waiting.extend([key] if key.startswith("contract:") else [])

    while waiting:
        key = waiting.popleft()
        depth = reached[key]["depth"] + 1
        for edge in leaving[key]:
            reach(edge["to"], key, depth, edge["kind"])
            # A product is passed through anew for each input, since each may feed other outputs.
            for output in edge.get("feeds", ()):
                reach(output, edge["to"], depth, "output")
    nodes = {node["key"]: node for node in graph["nodes"]}
    return [
        {name: nodes[key].get(name) for name in ("key", "kind", *_OF_EVERY_NODE, "owner", "resolved")} | way
        for key, way in reached.items()
        if key != start
    ]


def affected_products(graph: Json, contract_id: str) -> list[Json]:
    """The nodes that an alert names: the products that publish the contract, then those downstream of it."""
    key = _key("contract", contract_id)
    publishers = [edge["from"] for edge in graph["edges"] if edge["kind"] == "output" and edge["to"] == key]
    consumers = [each["key"] for each in downstream(graph, contract_id) if each["kind"] == "product"]
    nodes = {node["key"]: node for node in graph["nodes"]}
    return [nodes[fromkey] for fromkey in dict.fromkeys([*publishers, *consumers])]


def visible_part(graph: Json, may_see: Callable[[Json], bool]) -> Json:
    """A hidden product leaves no trace. A hidden contract that a visible node names keeps its id, and no more."""
    shown = {node["key"] for node in graph["nodes"] if node["resolved"] and may_see(node)}
    # An input is written in the document of the node that it leads to, as is a relationship; an output, in its product.
    edges = [edge for edge in graph["edges"] if edge["from" if edge["kind"] == "output" else "to"] in shown]
    named = {end for edge in edges for end in (edge["from"], edge["to"])}
    nodes = [
        node if node["key"] in shown or not node["resolved"] else _hidden(node)
        for node in graph["nodes"]
        if node["key"] in shown or node["key"] in named
    ]
    return graph | {"nodes": nodes, "edges": edges}


def _key(kind: str, name: str) -> str:
    """A product and a contract may share an id."""
    return f"{kind}:{name}"


def _node(kind: str, summary: Json) -> Json:
    described = {key: summary.get(key) for key in _OF_EVERY_NODE} | {"name": summary.get("name") or summary["id"]}
    return {"key": _key(kind, summary["id"]), "kind": kind, **described, "resolved": True}


def _hidden(node: Json) -> Json:
    return _node("contract", {"id": node["id"]}) | {"hidden": True}


def _edge(kind: str, source: str, target: str, **inputs: Any) -> Json:
    return {"kind": kind, "from": source, "to": target, **inputs}


def _ports(product: Json, known: Collection[str]) -> Json:
    def judged(port: Json) -> Json:
        return port | {"resolved": port["contract"] in known}

    outputs = [
        judged(port) | {"input_contracts": [*map(judged, port["input_contracts"])]} for port in product["output_ports"]
    ]
    return {"input_ports": [*map(judged, product["input_ports"])], "output_ports": outputs}


def _product_edges(product: Json) -> Iterator[Json]:
    key, outputs = _key("product", product["id"]), product["output_ports"]
    at_ports = [port["contract"] for port in product["input_ports"] if port["contract"]]
    for name in dict.fromkeys([*at_ports, *(name for port in outputs for name in _inputs_of(port))]):
        # An output that lists no inputs may be made from any. An input that nothing accounts for may feed any.
        fed = [port for port in outputs if name in _inputs_of(port) or not port["input_contracts"]] or outputs
        feeds = sorted({_key("contract", port["contract"]) for port in fed if port["contract"]})
        ports = _names(product["input_ports"], name)
        yield _edge("input", _key("contract", name), key, ports=ports, feeds=feeds)
    for name in dict.fromkeys(port["contract"] for port in outputs if port["contract"]):
        yield _edge("output", key, _key("contract", name), ports=_names(outputs, name))


def _inputs_of(port: Json) -> list[str]:
    return [input_contract["contract"] for input_contract in port["input_contracts"]]


def _names(ports: list[Json], contract_id: str) -> list[str]:
    return list(dict.fromkeys(port["name"] for port in ports if port["contract"] == contract_id))
