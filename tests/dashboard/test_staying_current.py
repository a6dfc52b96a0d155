"""Refreshing, going stale, and what is said when there is nothing to show."""

import pytest
from playwright.sync_api import expect

from lakepact.monitoring.overview import index_of

HOUR = 3_600_000


@pytest.mark.parametrize("view", ["?team=finance", "contracts/finance/invoices", "products"])
def test_a_page_left_open_on_a_stack_that_has_stopped_does_not_stay_green(visit, view):
    page = visit(view)
    expect(page.locator('[data-state="pass"]').first).to_be_visible()
    page.route("**/data/**", lambda route: route.abort())
    page.clock.fast_forward(26 * HOUR)
    expect(page.locator("#connection")).to_contain_text("could not be refreshed")
    expect(page.locator('[data-state="pass"]')).to_have_count(0)
    expect(page.locator('[data-state="unverified"]').first).to_be_visible()


def test_new_results_appear_and_take_nothing_from_the_reader(visit, copied):
    page = visit("contracts/shop/orders", copied)
    row = page.locator('[data-clause="sla:fresh"]')
    row.locator("summary").press("Enter")
    row.get_by_role("button", name="By day").press("Enter")
    copied.write("contracts/shop/orders.json", copied.read("contracts/shop/orders.json") | {"name": "Renamed"})
    page.clock.fast_forward(6000)
    expect(page.locator("h1")).to_have_text("Renamed")
    expect(row.get_by_role("button", name="By day", pressed=True)).to_be_focused()


def test_empty_and_missing_pages_say_what_to_do(visit, copied):
    copied.write("index.json", index_of([]))
    copied.write("contracts/shop/stock.json", {"format_version": 1, "id": "stock", "team": "shop", "withdrawn": True})
    (copied.folder / "data/graph.json").unlink()
    for view, words in {
        "": "Upload one under contracts/<team>/",
        "products": "Upload one (ODPS)",
        "products?node=contract:x": "Nothing is known to depend on it",
        "contracts/shop/stock": "No such contract",
        "contracts/nobody/nothing": "No such contract",
        "contracts/../index": "No such contract",
        "contracts/shop/customers?tab=deliveries": "deliveries/shop/customers/<object>/",
    }.items():
        expect(visit(view, copied).locator("main")).to_contain_text(words)


def test_a_page_that_fails_says_why_and_recovers(visit, page):
    reply = {"status": 503}
    page.route("**/data/index.json", lambda route: route.fulfill(**reply))
    expect(visit().locator("main")).to_contain_text("answered 503. Check that the stack is running")
    for body, words in {"<html>": "index.json is not JSON", "{}": "The results cannot be shown"}.items():
        reply.update(status=200, body=body)
        page.clock.fast_forward(6000)
        expect(page.locator("main")).to_contain_text(words)
    page.unroute("**/data/index.json")
    page.clock.fast_forward(6000)
    expect(page.locator("h1")).to_have_text("5 of 13 contracts are broken")


def test_a_contract_shows_without_its_history(visit, page):
    page.route("**/history/**", lambda route: route.fulfill(status=500))
    expect(visit("contracts/shop/orders").locator(".notice").last).to_contain_text("Its history could not be loaded")
    expect(page.locator('[data-clause="orders:primaryKey"]')).to_contain_text("Fail")
