"""The pages on a whole stack. tests/dashboard has the rest, on sites that are quicker to make."""

import re
import shlex

import pytest
import yaml
from playwright.sync_api import expect

from lakepact.local.serving import serving
from lakepact.local.site import site_application
from tests.stack.shop import FILE, REQUIRED
from tests.support.contracts import contract_text, settings
from tests.support.stacks import travel

PAGE = "#/contracts/sales/case"


@pytest.fixture
def address(stack):
    with serving(site_application(stack.stores.published)) as serving_at:
        yield serving_at


def test_what_is_uploaded_shows_on_the_dashboard(stack, shop, address, page):
    page.goto(address)
    expect(page.get_by_role("heading", level=1)).to_have_text("No contracts yet")
    stack.send("contracts/sales/a.yaml", shop.contract(id="kept"))
    stack.send("contracts/sales/b.yaml", shop.contract("[{name: id, required: true}]", id="broken"))
    stack.send("contracts/sales/c.yaml", "kind: DataContract\napiVersion: v2.2.2\n")
    page.reload()
    expect(page.locator("tbody a")).to_have_text(["broken", "kept"])
    expect(page.locator("tbody tr").first).to_contain_text("1 fail · 4 pass")
    expect(page.locator(".refusal")).to_contain_text("Line 2: apiVersion v2.2.2 is not supported")
    page.get_by_role("link", name="broken", exact=True).first.click()
    expect(page.locator('[data-clause="t.id:required"]')).to_contain_text("Verified")
    for tab, words in {"Incidents": "t.id:required", "Versions": "current"}.items():
        page.get_by_role("link", name=tab).click()
        expect(page.locator("main .card").last).to_contain_text(words)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download ODCS").click()
    assert "id: broken" in download.value.path().read_text()


def test_a_clause_with_no_limit_shows_only_what_it_observed(stack, shop, address, page):
    stack.send("contracts/sales/a.yaml", shop.contract(customProperties=settings(extraColumns="allow")))
    page.goto(f"{address}/#/contracts/sales/case")
    expect(page.locator('[data-clause="t:columns"] .observed')).to_have_text("0")


def test_a_contract_is_broken_since_its_first_failure_whatever_came_between(stack, shop, address, page, monkeypatch):
    stack.send(FILE, shop.contract("[{name: id, logicalType: integer, required: true, unique: true}]"))
    first = stack.compliance("case")["checked_at"]
    for hours, change in enumerate([shop.drop, lambda: shop.fill("SELECT unnest([1, 1]) AS id")], 1):
        change()
        travel(monkeypatch, hours=hours)
        stack.check_again()
    assert stack.clauses("case")["t.id:required"]["state"] == "pass"
    for view, since in {"": ".by-state time", PAGE: ".figures strong time"}.items():
        page.goto(f"{address}/{view}")
        expect(page.locator(since).first).to_have_attribute("datetime", first)


def test_status_and_the_page_show_the_same_state(stack, shop, address, page, on_stack):
    stack.send("contracts/sales/old.yaml", shop.contract(id="old", status="retired"))
    stack.send(FILE, shop.contract())
    stack.send("deliveries/sales/case/t/1.csv", "id\nx\n")
    page.goto(address)
    expect(page.locator("tbody .badge")).to_have_text(["Blocked", "Retired"])
    printed = [line.split()[:2] for line in on_stack("status").stdout.splitlines()]
    assert printed[:2] == [["BLOCKED", "case"], ["RETIRED", "old"]]
    expect(page.locator(".incident .badge")).to_have_text("Blocked")
    assert ": blocked since" in on_stack("status").stdout


def test_a_contract_for_the_gate_alone_shows_its_latest_release(stack, address, page):
    stack.send(FILE, contract_text(REQUIRED))
    page.goto(f"{address}/{PAGE}?tab=suites")
    expect(page.locator("main")).to_contain_text("no results until the gate releases a delivery")
    stack.send("deliveries/sales/case/t/1.csv", "id\n1\n")
    stack.check_again()
    page.reload()
    expect(page.locator(".titled .badge")).to_have_text("Pass")
    expect(page.locator(".notice")).to_have_text(
        "It is used only for the gate, so its results are those of its latest release."
    )


def test_what_did_not_take_effect_shows_on_the_contracts_page(stack, shop, address, page):
    stack.send(FILE, shop.contract(REQUIRED))
    edits = {"kind": "Suite", "id": "tuning", "contract": "case", "clauses": {"t.id:required": {"mustBe": 1}}}
    stack.send("contracts/sales/tuning.yaml", yaml.safe_dump(edits))
    stack.send(FILE, shop.contract(version="2.0.0"))
    stack.send(FILE, shop.contract(version="3.0.0", apiVersion="v2.2.2"))
    stack.send("deliveries/sales/case/nothing/1.csv", "id\n1\n")
    page.goto(f"{address}/{PAGE}")
    expect(page.locator(".notice", has_text="did not apply")).to_contain_text(
        re.compile("t.id:required.*contracts/sales/tuning.yaml, line 2")
    )
    expect(page.locator(".refusal", has_text=FILE)).to_be_visible()
    expect(page.locator(".refusal", has_text="nothing/1.csv")).to_be_visible()


def test_a_link_follows_a_renamed_clause_and_a_cut_list_of_changes_says_so(stack, shop, address, page, monkeypatch):
    monkeypatch.setattr("lakepact.stack.timeline.KEPT_CHANGES", 2)
    column = {"id": "c1", "physicalName": "id", "required": True}
    stack.send(FILE, shop.contract([{**column, "name": "id"}]))
    stack.send(FILE, shop.contract([{**column, "name": "key"}, {"name": "a"}, {"name": "b"}], version="2.0.0"))
    page.goto(f"{address}/{PAGE}?clause=t.id:required")
    expect(page.locator('[data-clause="t.key:required"] > summary')).to_be_focused()
    expect(page.locator(".notice").last).to_have_text("t.id:required has been renamed to t.key:required.")
    page.get_by_role("link", name="Versions").click()
    expect(page.locator(".record").first).to_contain_text("the 2 most serious of 3 changes")


def test_the_commands_that_an_incident_offers_work_and_their_responses_show(stack, shop, address, page, on_stack):
    for name in ("a", "b"):
        stack.send(f"contracts/sales/{name}.yaml", shop.contract(REQUIRED, id=name))
    page.goto(address)
    page.get_by_role("link", name=f"{shop.database}.t").click()
    page.get_by_label("Reason").fill("It's the reload")

    def run(label):
        _, *arguments = shlex.split(page.get_by_role("group", name=label).locator("code").text_content())
        done = on_stack(*arguments)
        assert done.exit_code == 0, done.output
        page.reload()

    team = page.locator(".team")
    expect(team).to_contain_text("not acknowledged")
    run(re.compile("^Acknowledge"))
    expect(team).to_contain_text(re.compile("acknowledged just now.*It's the reload"))
    (upload,) = stack.stores.inbox.keys("responses/")
    take_back = f"lakepact withdraw {upload} --stack {stack.stores.settings.name}"
    expect(page.get_by_role("group", name="Take back").locator("code")).to_have_text(take_back)
    run("Snooze for 4 hours")
    expect(team).to_contain_text(f"snoozed {shop.database}.t just now")
    expect(team).not_to_contain_text("not acknowledged")
    expect(page.locator(".titled .badge")).to_have_text("Fail")


def test_the_failing_rows_query_of_a_parquet_table_runs_on_athena(stack, lake, address, page):
    lake.table("id int, amount int", "dt date")
    lake.add_day("2026-06-01", "(1, 5), (2, -5)", "id, amount")
    amount = {"name": "amount", "logicalType": "integer", "logicalTypeOptions": {"minimum": 0}}
    stack.send(FILE, lake.contract([{"name": "id"}, amount, {"name": "dt"}]))
    page.goto(f"{address}/{PAGE}?clause=t.amount:minimum")
    page.get_by_text("SQL for every offending row").click()
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert lake.execute(page.evaluate("navigator.clipboard.readText()")) == ["2"]


def test_another_site_cannot_read_the_results(address, browser):
    requests = browser.new_context().request
    assert requests.get(f"{address}/data/index.json").ok
    for headers in ({"Origin": "http://elsewhere.example"}, {"Host": "elsewhere.example"}):
        assert requests.get(f"{address}/data/index.json", headers=headers).status == 403
