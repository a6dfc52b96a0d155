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
    expect(page.locator(".reach dd a")).to_have_text(["Revenue reporting", "Daily revenue"])
    page.locator(".node", has_text="Daily revenue").click()
    expect(page.locator(".notice")).to_have_text("Broken upstream: Shop orders")
    assert "Audiences" not in states(page)
    page.get_by_role("link", name="Open the contract").click()
    expect(page.get_by_role("button", name="Download ODCS")).to_be_visible()


def test_a_tangle_with_cycles_is_drawn_without_overlap_and_agrees_with_impact(visit, copied):
    chance, names = random.Random(1), ["orders", *(f"c{n}" for n in range(24))]
    products = []
    for n in range(16):
        inputs = chance.sample(names[:8] if n < 4 else names, 2)
        products.append(("shop", product(f"P{n}", inputs, [(each, inputs[:1]) for each in chance.sample(names, 2)])))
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
