import re
from datetime import timedelta

from playwright.sync_api import expect

from lakepact.model.timestamps import iso


def names(page):
    return page.get_by_role("table", name="Contracts").locator("tbody a")


def test_what_is_broken_comes_first_with_since_when_and_whose(visit):
    page = visit()
    expect(page.locator("h1")).to_have_text("5 of 13 contracts are broken")
    expect(page.locator(".lead")).to_have_text(
        re.compile(r"Newest result \d minutes ago · oldest 3 days ago · 1 overdue")
    )
    expect(page.locator(".incident .badge")).to_have_text(["Critical", "Fail", "Fail", "Warn"])
    expect(page.locator(".attention .badge")).to_have_text(["Blocked", "Unverified"])  # no incident tells of these
    orders = page.locator(".incident", has_text="shop.orders")
    for words in ("Shop orders", "is not in customers", "shop · Checkout", "for 3 days"):
        expect(orders).to_contain_text(words)
    expect(page.locator(".refusal")).to_contain_text("Line 2: apiVersion v2.2.2 is not supported")
    orders.get_by_role("link", name="orders.customer_id:foreignKey").click()
    expect(page.locator('[data-clause="orders.customer_id:foreignKey"] > summary')).to_be_focused()


def test_compliance_shows_by_dimension_and_by_day(visit, showcase):
    page = visit("?team=production")
    (entry,) = [contract for contract in showcase.read("index.json")["contracts"] if contract["team"] == "production"]
    share = entry["dimensions"]["conformity"]
    expect(page.locator(".dimensions li", has_text="Conformity")).to_contain_text(
        f"{share['held']} of {share['checks']}"
    )
    chart = page.get_by_role("slider")
    expect(chart).to_have_attribute("aria-valuetext", re.compile(": 1 critical$"))
    for _ in range(2):
        chart.press("ArrowLeft")
    expect(page.locator(".readout")).to_have_text(re.compile(": 1 pass$"))


def test_the_list_is_searched_filtered_and_sorted_and_its_link_can_be_shared(visit):
    page = visit()
    page.get_by_label("Filter by domain").select_option("sales")
    expect(page.locator("h1")).to_have_text("1 of 2 contracts is broken")
    expect(names(page)).to_have_text(["Shop orders", "Shop customers"])
    page.get_by_role("link", name="Contract", exact=True).click()
    expect(names(page)).to_have_text(["Shop customers", "Shop orders"])
    page.get_by_role("searchbox").press_sequentially("DAILY check")
    expect(names(page)).to_have_text(["Shop orders"])
    page.reload()
    expect(names(page)).to_have_text(["Shop orders"])
    expect(page.get_by_role("searchbox")).to_have_value("DAILY check")
    expect(names(visit("?tag=gold&state=pass"))).to_have_text(["Shop customers"])
    visit().get_by_role("link", name="1 Blocked").click()
    expect(names(page)).to_have_text(["Warehouse stock"])
    expect(page.locator("#contracts")).to_be_focused()
    page.get_by_role("searchbox").fill("nothing like it")
    page.get_by_role("link", name="Clear the search").click()
    expect(names(page)).to_have_count(13)


def test_long_lists_come_a_part_at_a_time(visit, copied):
    index = copied.read("index.json")
    (orders,) = [contract for contract in index["contracts"] if contract["id"] == "orders"]
    copied.write("index.json", index | {"incidents": [], "contracts": [orders | {"name": f"n{n}"} for n in range(120)]})
    page = visit("?sort=-name&page=2", copied)
    expect(names(page)).to_have_text([f"n{n}" for n in range(69, 19, -1)])
    page.get_by_role("link", name="Next").click()
    expect(names(page)).to_have_count(20)
    page.get_by_role("button", name="Show more (115 left)").click()
    expect(page.locator(".attention")).to_have_count(105)


def test_a_retired_contract_is_listed_and_not_counted(visit, copied):
    index = copied.read("index.json")
    retired = [
        contract | {"status": "retired", "shown_state": "retired"} if contract["id"] == "carriers" else contract
        for contract in index["contracts"]
    ]
    copied.write("index.json", index | {"contracts": retired})
    page = visit("?team=logistics", copied)
    expect(page.locator("h1")).to_have_text("Every contract is kept")
    expect(page.locator("tbody .badge")).to_have_text(["Pass", "Retired"])
    expect(page.locator("tbody")).not_to_contain_text("Overdue")


def test_one_filter_shows_all_that_is_broken_and_the_narrower_ones_say_what_they_hide(visit):
    page = visit("?state=fail")
    expect(names(page)).to_have_text(["Card payments", "Shop orders", "Settlement"])
    expect(page.locator("#contracts .notice")).to_contain_text("Also broken: 1 critical · 1 blocked")
    page.get_by_role("link", name="Show all that are broken").click()
    expect(page.locator("tbody .badge")).to_have_text(["Critical", "Fail", "Fail", "Fail", "Blocked"])
    expect(page.get_by_role("link", name="5 Broken")).to_have_attribute("aria-current", "true")


def test_filters_that_match_nothing_say_so(visit):
    page = visit("?team=finance&tag=gold")
    expect(page.locator("h1")).to_have_text("No contract matches these filters")
    expect(page.locator("main")).not_to_contain_text("checked")


def test_today_is_not_green_for_a_contract_that_is_overdue_or_blocked(visit, copied, showcase):
    now, index = iso(showcase.made_at - timedelta(seconds=1)), copied.read("index.json")
    (kept,) = [contract for contract in index["contracts"] if contract["id"] == "invoices"]
    kept["days"] = {"last": now[:10], "states": "p"}
    overdue, blocked = {"valid_until": now}, {"blocked_since": now, "shown_state": "blocked"}
    copied.write("index.json", index | {"contracts": [kept | overdue, kept | blocked]})
    page = visit("", copied)
    expect(page.get_by_role("slider")).to_have_attribute("aria-valuetext", re.compile(": 1 fail · 1 unverified$"))
    expect(page.locator("tbody .strip")).to_have_text(["Last 30 days: 1 fail", "Last 30 days: 1 unverified"])


def test_a_phone_shows_each_contracts_team(visit, page):
    page.set_viewport_size({"width": 360, "height": 640})
    expect(visit().get_by_role("row", name="Invoices").get_by_text("finance", exact=True)).to_be_visible()
