"""What must hold everywhere: access for all, a phone's width, and text that stays text."""

import json
import os
import re

import pytest
from playwright.sync_api import expect

from tests.support.schemas import ROOT

AXE = ROOT / "node_modules" / "axe-core" / "axe.min.js"
TABS = ["suites", "runs", "incidents", "deliveries", "versions", "profiles"]
VIEWS = [
    "",
    "contracts/shop/orders",
    *(f"contracts/shop/orders?tab={tab}" for tab in TABS),
    "contracts/shop/stock",
    "contracts/billing/payments",
    "contracts/billing/payments?tab=watch",
    "contracts/treasury/settlement",
    "products",
    "products?node=product:checkout",
]
SCREENS = [(1280, "light"), (360, "dark"), (1280, "dark"), (360, "light"), (800, "light")]
MARKUP = '"><img src=x onerror=alert(1)><script>alert(1)</script>'
INCIDENT_ID = re.compile("[0-9a-f]{8}-[0-9a-f]{4}")
# What the pages compute with, or find other files by. Every other string is someone's text.
NOT_TEXT = {"href", "history", "export", "key", "from", "to", "feeds", "kind", "state", "states", "assurance", "unit"}
NOT_TEXT |= {"at", "as_of", "since", "last", "checked_at", "valid_until", "blocked_since", "opened_at", "closed_at"}
NOT_TEXT |= {"shown_state", "shown_since", "severity", "until", "grain", "action"}


def open_everything(page):
    """The first rows are enough, since the rest are alike."""
    for _ in range(2):
        page.evaluate(
            """() => [...document.querySelectorAll("details")].slice(0, 8).forEach((each) => {
                each.open = true;
                each.dispatchEvent(new Event("toggle"));
            })"""
        )


def incident_of(site):
    return next(
        f"incidents/{incident['id']}" for incident in site.read("index.json")["incidents"] if incident["objects"][1:]
    )


def overflow(page):
    return page.evaluate("document.documentElement.scrollWidth - document.documentElement.clientWidth")


@pytest.mark.parametrize(("width", "scheme"), SCREENS if os.environ.get("LAKEPACT_EVERY_SCREEN") else SCREENS[:2])
def test_axe_finds_nothing_and_nothing_is_wider_than_the_screen(visit, showcase, page, width, scheme):
    if not AXE.exists():
        pytest.skip("axe-core is not installed. Run: npm install")
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(color_scheme=scheme)
    visit().evaluate(AXE.read_text())
    for view in [*VIEWS, incident_of(showcase), "contracts/no/such"]:
        open_everything(visit(view))
        violations = page.evaluate("axe.run({resultTypes: ['violations']}).then((found) => found.violations)")
        assert [
            (view, violation["id"], violation["nodes"][0]["html"], violation["nodes"][0]["any"])
            for violation in violations
        ] == []
        assert (view, overflow(page)) == (view, 0)


def with_markup(value, key=None):
    if isinstance(value, dict):
        return {name: with_markup(item, "value" if key == "key" else name) for name, item in value.items()}
    if isinstance(value, list):
        return [with_markup(item, key) for item in value]
    if isinstance(value, str) and INCIDENT_ID.fullmatch(value):
        return value
    is_text = isinstance(value, str) and (key not in NOT_TEXT or value.startswith(("contracts/growth", "deliveries/")))
    return f"{value}{MARKUP}{'long' * 30}" if is_text and key != "href" else value


def test_markup_in_every_text_field_stays_text(visit, copied, page):
    for path in [*copied.folder.glob("data/*.json"), *copied.folder.glob("data/contracts/*/*.json")]:
        path.write_text(json.dumps(with_markup(json.loads(path.read_text()))))
    page.set_viewport_size({"width": 360, "height": 800})
    asked_for = [f"?team={MARKUP}&q={MARKUP}", f"contracts/shop/orders?clause={MARKUP}&sort=constructor"]
    for view in [*VIEWS, incident_of(copied), *asked_for]:
        open_everything(visit(view, copied))
        expect(page.locator("main")).to_contain_text(MARKUP)
        expect(page.locator("h1")).not_to_contain_text("cannot be")
        assert (view, page.locator("main :is(img, script, [onerror])").count(), overflow(page)) == (view, 0, 0)


def test_only_web_and_mail_addresses_become_links(visit, copied):
    linked = ["https://example.com/a", "http://example.com/b", "mailto:data@example.com"]
    others = [
        "javascript:alert(1)",
        " JaVa\tScript:alert(1)",
        "data:text/html,x",
        "//example.com",
        "slack://open",
        None,
    ]
    support = [{"name": "channel", "url": url} for url in [*linked, *others]]
    copied.write("contracts/shop/orders.json", copied.read("contracts/shop/orders.json") | {"support": support})
    graph = copied.read("graph.json")
    copied.write("graph.json", graph | {"nodes": [node | {"support": support} for node in graph["nodes"]]})
    for view in ("contracts/shop/orders", "products?node=product:checkout"):
        links = visit(view, copied).locator("main a:not([href^='#'])")
        assert links.evaluate_all("all => all.map((link) => link.href)") == linked


def test_the_keyboard_reaches_a_clause_and_its_sql(visit):
    page = visit()

    def press_on(words):
        for _ in range(40):
            page.keyboard.press("Tab")
            if page.evaluate("document.activeElement.textContent").startswith(words):
                return page.keyboard.press("Enter")
        pytest.fail(f"Tab does not reach {words}")

    press_on("Shop orders")
    expect(page).to_have_title("Shop orders · Lakepact")
    press_on("SQL for every offending row")
    expect(page.locator("pre")).to_be_visible()
