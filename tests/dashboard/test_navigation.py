"""Addresses, Back, and keeping the reader's place."""

import re

from playwright.sync_api import expect

ORDERS = "contracts/shop/orders"
PHONE = {"width": 360, "height": 640}


def scrolled(page):
    return page.evaluate("Math.round(scrollY)")


def test_back_forward_and_a_reload_return_to_where_the_reader_was(visit):
    page = visit()
    link = page.get_by_role("table", name="Contracts").get_by_role("link", name="Invoices")
    link.scroll_into_view_if_needed()
    in_list = scrolled(page)
    link.click()
    expect(page.locator("h1")).to_have_text("Invoices")
    assert (in_list > 500, scrolled(page)) == (True, 0)
    page.locator("[data-clause] > summary").last.click()
    in_contract = scrolled(page)
    page.go_back()
    expect(link).to_be_in_viewport()
    assert scrolled(page) == in_list
    for step in (page.go_forward, page.reload):
        step()
        expect(page.locator("[data-clause]").last).to_have_attribute("open", "")
        assert scrolled(page) == in_contract > 0


def test_passing_over_options_by_key_is_one_step_for_back(visit):
    for view, label in {"products": "Focus on a product", "": "Filter by team"}.items():
        page = visit(view)
        start = page.url
        page.get_by_label(label).focus()
        for _ in range(3):
            before = page.locator("main > div").element_handle()
            page.keyboard.press("ArrowDown")
            before.wait_for_element_state("hidden")
        assert page.get_by_label(label).evaluate("(select) => select.selectedIndex") == 3
        page.go_back()
        expect(page).to_have_url(start)


def test_an_address_that_is_nearly_right_finds_its_page(visit):
    for view, title in {
        "products/": "Failures reach",
        f"{ORDERS}/?tab=versions": "Shop orders",
        "contracts/shop/": "2 of 3 contracts",
        "product": "No such page",
    }.items():
        expect(visit(view).locator("h1")).to_contain_text(title)


def test_on_a_phone_a_tapped_node_and_its_title_are_on_the_screen_and_a_refresh_moves_nothing(visit, copied, page):
    page.set_viewport_size(PHONE)
    visit("products", copied)
    for name in ("Daily revenue", "Shop orders"):
        page.locator(".node", has_text=name).click()
        expect(page.locator("h1")).to_have_text(name)
        expect(page.locator("h1")).to_be_in_viewport(ratio=1)
        expect(page.locator(".node[aria-current]")).to_be_in_viewport(ratio=0.99)
    page.locator(".graph").evaluate("(graph) => graph.scrollTo(77, 0)")
    graph = copied.read("graph.json")
    copied.write("graph.json", graph | {"nodes": [node | {"name": "Renamed"} for node in graph["nodes"]]})
    page.clock.fast_forward(6000)
    expect(page.locator("h1")).to_have_text("Renamed")
    assert page.locator(".graph").evaluate("(graph) => graph.scrollLeft") == 77


def test_a_charts_choices_are_in_the_address(visit):
    page = visit(ORDERS)
    found = page.locator('[data-clause="orders.status:enum"]')
    found.locator("> summary").click()
    found.get_by_role("button", name="By day").click()
    for _ in range(5):
        found.get_by_role("slider").press("ArrowLeft")
    chosen = found.get_by_role("slider").get_attribute("aria-valuetext")
    shared = page.url.partition("#/")[2]
    assert re.search(r"by=day&at=\d{4}-\d\d-\d\d", shared)
    visit()
    visit(shared)
    expect(found.get_by_role("button", name="By day", pressed=True)).to_be_visible()
    expect(found.get_by_role("slider")).to_have_attribute("aria-valuetext", chosen)


def test_each_run_has_a_link_that_outlives_the_list_of_runs(visit, showcase):
    page = visit(f"{ORDERS}?clause=orders.status%3Aenum")
    page.get_by_role("slider").press("Home")
    page.get_by_role("link", name="Open this run").click()
    history = showcase.read("history/shop/orders/orders.json")
    expect(page).to_have_url(re.compile(f"tab=runs&run={history['runs']['marks'][0]}$"))
    expect(page.locator("[data-target]")).to_be_in_viewport()
    expect(page.get_by_role("row", name="orders.status:enum")).to_contain_text("Pass")
    visit(f"{ORDERS}?tab=runs&run={history['days']['marks'][0]}")
    expect(page.locator(".notice").last).to_contain_text("worst results of its day")
    expect(page.get_by_role("row", name="orders.status:enum")).to_be_visible()
