import random
from itertools import combinations

from playwright.sync_api import expect

from lakepact.products.graph import downstream
from lakepact.products.records import Graph
from lakepact.records import from_json
from tests.support.documents import product


def states(page):
    return dict(page.locator(".node").evaluate_all("all => all.map(n => [n.firstChild.textContent, n.dataset.state])"))


def test_the_graph_shows_what_a_failure_reaches(visit):
    page = visit("products")
    expect(page.locator("h1")).to_have_text("Failures reach 2 of 3 products")
    assert states(page) == {
        **dict.fromkeys(["Checkout", "Shop orders"], "fail"),
        **dict.fromkeys(["Revenue reporting", "Daily revenue"], "at_risk"),
        **dict.fromkeys(["Shop customers", "Audiences", "Customer segments"], "pass"),
        "exchange-rates": "absent",
    }
    expect(page.locator(".edge[data-failing]")).to_have_count(2)
    expect(page.locator(".reach dd a")).to_have_text(["Checkout", "Revenue reporting", "Daily revenue"])
    page.locator(".node", has_text="Daily revenue").click()
    expect(page.locator(".notice").first).to_have_text("Broken upstream: Shop orders")
    assert "Audiences" not in states(page)
    page.get_by_role("link", name="Open the contract").click()
    expect(page.get_by_role("button", name="Download ODCS")).to_be_visible()


def test_a_tangle_with_cycles_is_drawn_without_overlap_and_agrees_with_impact(visit, copied):
    chance, names = random.Random(1), ["orders", *(f"c{n}" for n in range(24))]
    products = []
    for n in range(16):
        inputs = chance.sample(names[:8] if n < 4 else names, 2)
        products.append(
            ("shop", product(f"P{n}", inputs, [(output, inputs[:1]) for output in chance.sample(names, 2)]))
        )
    copied.add_products(("shop", product("loop", ["orders"], ["orders", "c1"])), *products)
    page = visit("products?node=contract:orders", copied)
    page.get_by_role("button", name="Show more").last.click()
    reached = page.locator("section", has_text="Downstream").locator(".title").all_text_contents()
    graph = from_json(copied.read("graph.json"), Graph, "graph.json")
    assert sorted(reached) == sorted(dependent.node.name for dependent in downstream(graph, "orders"))
    boxes = page.locator(".node").evaluate_all("all => all.map(node => node.getBoundingClientRect().toJSON())")
    assert len(boxes) > len(reached) > 10
    for one, other in combinations(boxes, 2):
        assert abs(one["x"] - other["x"]) >= one["width"] or abs(one["y"] - other["y"]) >= one["height"]
    feeding = [name for name in names if any(found.node.id == "c1" for found in downstream(graph, name))]
    assert sorted(upstream_contracts(visit("products?node=contract:c1", copied))) == sorted(feeding)


def upstream_contracts(page):
    section = page.locator("section", has=page.get_by_role("heading", name="Upstream"))
    for more in section.get_by_role("button", name="Show more").all():
        more.click()
    keys = section.locator(".title").evaluate_all("all => all.map((link) => decodeURIComponent(link.hash))")
    return [key.partition("=contract:")[2] for key in keys if "=contract:" in key]


def test_every_broken_contract_is_listed_and_no_retired_product_is(visit, copied):
    copied.add_products(
        ("shop", product("old", ["orders"], status="retired")), ("shop", product("counts", [], ["stock"]))
    )
    page = visit("products", copied)
    expect(page.locator("h1")).to_have_text("Failures reach 1 of 1 product")
    expect(page.locator(".reach .title")).to_contain_text(["oil production", "orders", "payments", "stock"])
    expect(page.locator(".reach dd a")).to_have_text(["counts"])
    assert states(page)["old"] == "retired"


def test_upstream_has_only_the_inputs_that_an_output_is_made_from(visit, copied):
    outputs = [("revenue", ["orders"]), ("invoices", ["forecast"])]
    copied.add_products(("finance", product("books", ["orders", "forecast"], outputs)))
    assert upstream_contracts(visit("products?node=contract:invoices", copied)) == ["forecast"]


def test_a_product_is_not_green_while_an_input_is_missing_or_unverified(visit, copied):
    inputs = {"missing": "nowhere", "overdue": "carriers", "well": "forecast"}
    outputs = ["revenue", "invoices", "shipments"]
    made = zip(inputs.items(), outputs, strict=True)
    copied.add_products(*(("finance", product(name, [source], [output])) for (name, source), output in made))
    page = visit("products", copied)
    expect(page.locator("h1")).to_have_text("2 of 3 products could not be verified")
    assert [states(page)[name] for name in inputs] == ["unsure", "unsure", "pass"]
    page.locator(".node", has_text="missing").click()
    expect(page.locator(".notice")).to_have_text("Missing or unverified upstream: nowhere")
