"""The dashboard in Chromium, behind stand-ins for Cognito and CloudFront."""

import re
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from tests.stack.access.hosting import hosted

PATIENCE = 30_000  # milliseconds, for several pages in a row
LINK = "#/contracts/shop/ledger"
STATUSES = """async () => {
  const { fetchData } = await import("./session.js");
  const replies = await Promise.all(["index.json", "graph.json"].map(fetchData));
  return replies.map((reply) => reply.status);
}"""


@pytest.fixture
def site(company):
    with hosted(company) as running:
        yield running


def sign_in(page, groups):
    page.locator("input[name=groups]").fill(groups)
    page.get_by_role("button", name="Sign in").click()


def expect_the_ledger(page):
    expect(page.get_by_role("heading", level=1)).to_contain_text("ledger", timeout=PATIENCE)


def test_a_shared_link_leads_through_the_sign_in_to_what_the_person_may_see(site, page):
    address, service = site
    page.goto(address + LINK)
    sign_in(page, "finance")
    expect_the_ledger(page)
    assert page.url == address + LINK  # and the code is gone from it
    assert "secret" not in page.content()
    with page.expect_download() as download:
        page.get_by_text("Download ODCS").click()
    assert "name: orders" in download.value.path().read_text()
    page.reload()
    expect_the_ledger(page)
    assert service.grants == ["authorization_code"]
    assert page.evaluate("localStorage.length + document.cookie.length") == 0

    expect(page.get_by_text("ånalyst@example.com")).to_be_visible()


def test_signing_out_ends_every_session_and_back_shows_nothing(site, page):
    address, service = site
    page.goto(address + LINK)
    sign_in(page, "shop")
    expect_the_ledger(page)
    page.get_by_text("Sign out").click()
    expect(page.get_by_role("button", name="Sign in")).to_be_visible(timeout=PATIENCE)
    assert service.refresh_tokens == service.sessions == {}
    page.go_back(wait_until="commit")
    expect(page.get_by_role("button", name="Sign in")).to_be_visible(timeout=PATIENCE)
    assert service.grants == ["authorization_code"]


def test_a_page_left_open_renews_its_token_and_after_twelve_hours_asks_for_a_sign_in(site, page):
    address, service = site
    page.clock.install()
    page.goto(address + LINK)
    sign_in(page, "shop")
    expect(page.get_by_text("Sign out")).to_be_visible(timeout=PATIENCE)

    service.elapsed = timedelta(minutes=16)  # on the server's clock alone, so the page learns it from a 401
    assert page.evaluate(STATUSES) == [200, 200]
    assert service.grants == ["authorization_code", "refresh_token"]

    service.elapsed = timedelta(minutes=32)
    with page.expect_response(re.compile("/data/contracts/")) as refreshed:
        page.clock.fast_forward("16:00")
    assert (refreshed.value.status, service.grants[2:]) == (200, ["refresh_token"])

    service.elapsed = timedelta(hours=12, minutes=1)
    page.evaluate(f"void ({STATUSES})()")
    sign_in(page, "shop")
    expect_the_ledger(page)


@pytest.mark.parametrize(
    ("setting", "without", "message"),
    [("ReadAttributes", "locale", "the code was not accepted"), ("AllowedOAuthScopes", "profile", "invalid_scope")],
)
def test_a_client_that_lacks_a_scope_or_one_of_its_attributes_signs_nobody_in(site, page, setting, without, message):
    address, service = site
    service.client[setting] = [name for name in service.client[setting] if name != without]
    page.goto(address)
    if setting == "ReadAttributes":
        sign_in(page, "shop")
    expect(page.locator("main")).to_contain_text(message, timeout=PATIENCE)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ("code=theirs&state=theirs", "not to this tab's request"),
        ("code=unknown&state={state}", "the code was not accepted"),
        ("error=access_denied&error_description=<b>Not+assigned</b>&state={state}", "<b>Not assigned</b>"),
    ],
)
def test_a_sign_in_that_fails_says_why_and_does_not_go_round_again(site, page, answer, message):
    address, service = site
    page.goto(address)
    page.wait_for_url(re.compile("/oauth2/authorize"))
    page.goto(f"{address}?{answer.format(state=re.search('state=([^&]+)', page.url)[1])}")
    expect(page.locator("main")).to_contain_text(message, timeout=PATIENCE)
    assert service.id_tokens == {}


def test_a_code_in_a_link_that_this_tab_did_not_ask_for_is_not_used(site, page):
    address, service = site
    page.goto(f"{address}?code=theirs&state=theirs")
    expect(page.get_by_role("button", name="Sign in")).to_be_visible(timeout=PATIENCE)
    assert service.grants == []
