"""Products, their graph, and what is downstream."""

import pytest
from msgspec import structs

from lakepact.products.graph import affected_products, downstream, graph_of, visible_part
from lakepact.products.records import ContractSummary, Graph
from lakepact.products.summaries import product_report, product_summary
from lakepact.records import from_json, to_json
from tests.support.documents import document, product
from tests.support.schemas import valid


def graph(*products, contracts=()):
    summaries = [product_summary(document(product), product["id"]) for product in products]
    made = graph_of(summaries, [ContractSummary(id=contract, team=contract) for contract in contracts])
    assert from_json(valid("graph", to_json(made)), Graph, "graph.json") == made
    return made


def reached(of, contract_id):
    return {dependent.node.id: dependent.depth for dependent in downstream(of, contract_id)}


def test_impact_goes_downstream_only_and_through_a_cycle():
    products = [product("P0", [], "a"), product("P1", "a", "b"), product("P2", "b", "ca"), product("P3", "x", "y")]
    assert reached(graph(*products), "a") == {"P1": 1, "b": 1, "P2": 2, "c": 2}
    assert [node.id for node in affected_products(graph(*products), "a")] == ["P0", "P2", "P1"]


def test_a_chain_may_be_deeper_than_the_call_stack():
    step = product_summary(document(product("P", "a", "b")), None)
    (reads,), (publishes,) = step.input_ports, step.output_ports
    chain = [
        structs.replace(
            step,
            id=f"P{n}",
            input_ports=[structs.replace(reads, contract=f"c{n}")],
            output_ports=[structs.replace(publishes, contract=f"c{n + 1}")],
        )
        for n in range(3000)
    ]
    assert reached(graph_of(chain, []), "c0")["c3000"] == 3000


@pytest.mark.parametrize(
    ("inputs", "outputs", "fed_by_a"),
    [
        ("ab", [("x", "a"), ("y", "b")], "x"),
        ("ab", [("x", "b"), "y"], "y"),
        ("ab", [("x", "a"), "y"], "xy"),
        ("", [("x", "a")], "x"),
        ("ab", [("x", "b"), ("y", "b")], "xy"),
    ],
)
def test_input_contracts_say_which_outputs_an_input_feeds(inputs, outputs, fed_by_a):
    assert reached(graph(product("P", inputs, outputs)), "a").keys() == {"P", *fed_by_a}


def test_a_product_reached_again_passes_on_to_its_other_outputs():
    assert reached(graph(product("P", "ax", [("x", "a"), ("y", "x")])), "a") == {"P": 1, "x": 1, "y": 2}


def test_a_port_is_unresolved_until_its_contract_arrives():
    def resolved(*contracts):
        *others, node = graph(product("a", "a", [("b", "a")]), contracts=contracts).nodes
        (output,) = node.output_ports
        return [link.resolved for link in (*others, *node.input_ports, output, *output.input_contracts)]

    assert resolved() == [False] * 5
    assert resolved("a") == [True, False, True, False, True]


def test_a_reader_sees_only_what_their_own_documents_name():
    whole = graph(product("mine", "ab", "c"), product("theirs", "cd", "e"), contracts="acd")
    part = valid("graph", to_json(visible_part(whole, lambda node: node.team in ("mine", "c"))))
    seen = {node["id"]: (node["team"], node["resolved"], "hidden" in node) for node in part["nodes"]}
    assert seen == {"a": (None, True, True), "b": (None, False, False), "c": ("c", True, False)} | {
        "mine": ("mine", True, False)
    }
    assert "theirs" not in str(part)


def test_every_part_of_a_product_is_in_its_summary_and_its_ledger():
    sbom = {"type": "external", "url": "https://example.com/sbom"}
    members = [{"username": "old", "role": "owner", "dateOut": "2020-01-01"}, {"username": "bi", "role": "Owner"}]
    content = product(
        "P",
        "a",
        apiVersion="v1.1.0",
        outputPorts=[{"name": "bare", "sbom": [sbom]}],
        managementPorts=[{"name": "dictionary", "content": "dictionary", "type": "topic"}],
        support=[{"channel": "#bi", "url": "https://example.com/bi"}],
        team={"members": members},
    )
    (node,) = [node for node in to_json(graph(content).nodes) if node["kind"] == "product"]
    assert (node["owner"], node["support"]) == ("bi", [{"name": "#bi", "url": "https://example.com/bi"}])
    assert (node["output_ports"][0]["sbom"], node["management_ports"][0]["type"]) == ([sbom], "topic")
    report = valid("lint", to_json(product_report(document(content), {"aa"}).record()))
    assert {
        clause["id"]: clause["state"] for clause in report["clauses"] if not clause["id"].startswith("product:")
    } == {
        "from-a:inputPort": "metadata",
        "bare:outputPort": "not_enforced",
        "bare:sbom": "metadata",
        "dictionary:managementPort": "metadata",
    }
    assert [(diagnostic["level"], diagnostic["path"]) for diagnostic in report["diagnostics"]] == [
        ("warning", "/inputPorts/0/contractId")
    ]


def test_a_product_needs_an_id():
    assert not product_report(document(product(" "))).accepted
