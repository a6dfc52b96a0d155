"""The dashboard in Chromium, behind stand-ins for Cognito and CloudFront."""

import re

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
    page.get_by_text("Sign out").click()
    expect(page.get_by_role("button", name="Sign in")).to_be_visible(timeout=PATIENCE)
    assert service.refresh_tokens == {}


def test_an_expired_token_is_renewed_once_and_an_ended_session_signs_in_again(site, page):
    address, service = site
    page.goto(address + LINK)
    sign_in(page, "shop")
    expect_the_ledger(page)
    service.id_tokens.clear()
    assert page.evaluate(STATUSES) == [200, 200]
    assert service.grants == ["authorization_code", "refresh_token"]
    service.id_tokens.clear()
    service.refresh_tokens.clear()
    page.reload()
    sign_in(page, "shop")
    expect_the_ledger(page)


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
