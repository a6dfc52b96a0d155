import json
import re

from playwright.sync_api import expect

from lakepact.model.schedules import read_schedule
from tests.support.contracts import HEADER, compiled

ORDERS = "contracts/shop/orders"


def clause(page, clause_id):
    return page.locator(f'[data-clause="{clause_id}"]')


def test_an_alerts_link_opens_the_clause_with_all_that_is_known_of_it(visit):
    page = visit(f"{ORDERS}?clause=orders.status%3Aenum")
    found = clause(page, "orders.status:enum")
    expect(found.locator("> summary")).to_be_in_viewport()
    expect(found.locator(".promise")).to_have_text("status is one of new, paid, shipped, returned")
    expect(found.locator(".observed")).to_have_text("3expected exactly 0")
    expect(found.get_by_role("img", name=re.compile(r"Last 30 runs: \d+ fail · \d+ pass"))).to_be_visible()
    expect(found.locator(".samples .value").first).to_have_text("Paid")
    expect(found.locator("dl")).to_contain_text("Verified")
    expect(found.get_by_role("slider")).to_have_attribute("aria-valuetext", re.compile("Fail, 3$"))
    found.get_by_role("button", name="By day").click()
    expect(found.get_by_role("slider")).to_have_attribute("aria-valuemax", "39")
    found.get_by_text("SQL for every offending row").click()
    expect(found.locator("pre")).to_contain_text("'shipped'")


def test_a_value_in_an_earlier_unit_is_read_out_and_not_plotted(visit, copied):
    file = copied.folder / "data/history/shop/orders/orders.json"
    history = json.loads(file.read_text())
    past = history["clauses"]["orders.carrier:mostly_known"]
    past["unit"], past["runs"]["observed"][-2] = "percent", 700
    past["runs"]["units"] = [*["percent"] * 28, None, "percent"]
    file.write_text(json.dumps(history))
    found = clause(visit(f"{ORDERS}?clause=orders.carrier%3Amostly_known", copied), "orders.carrier:mostly_known")
    expect(found.get_by_role("slider")).to_have_attribute("aria-valuetext", re.compile(r", 12\.5%$"))
    expect(found.locator(".rule", has_text="700")).to_have_count(0)
    found.get_by_role("slider").press("ArrowLeft")
    expect(found.get_by_role("slider")).to_have_attribute("aria-valuetext", re.compile(", 700$"))


def test_what_is_not_checked_as_written_is_said(visit):
    page = visit(ORDERS)
    expect(clause(page, "orders.carrier:mostly_known")).to_contain_text("overridden")
    expect(clause(page, "orders.carrier:mostly_known").locator(".observed")).to_have_text("12.5%expected less than 11%")
    expect(clause(page, "sla:retention")).to_contain_text("no query can prove")
    expect(clause(page, "orders.amount:minimum")).to_contain_text("refunds are negative")
    page.get_by_role("searchbox").fill("carrier null")
    expect(page.locator("[data-clause]")).to_have_count(1)
    expect(visit(f"{ORDERS}?clause=gone").locator(".notice").last).to_contain_text("There is no clause gone")


def test_its_records_each_have_a_tab(visit):
    page = visit(ORDERS)
    expect(page.locator(".figures")).to_contain_text(re.compile(r"5\d\.\d GB\$0\.2\d, estimated"))
    for tab, words in {
        "Objects": "Every 5 minutes",
        "Incidents": "no alert: snoozed",
        "Deliveries": "1,201 rows released, 3 quarantined",
        "Versions": "Breaks consumersorders.coupon",
        "Profiles": "the data fell from 20,000 rows to 10,000",
    }.items():
        page.get_by_role("link", name=tab).click()
        expect(page.locator("main")).to_contain_text(words)
        expect(page.get_by_role("link", name=tab)).to_be_focused()
    page.reload()
    expect(page.get_by_role("row", name="carrier")).to_contain_text("12.5%")
    expect(visit("contracts/shop/stock").get_by_role("table", name="Deliveries")).to_contain_text("(line 3)")


def test_an_unfinished_run_and_hidden_objects_are_warned_of(visit, copied):
    expect(visit("contracts/growth/segments").locator(".notice")).to_contain_text("A run of items is unfinished")
    copied.write(f"{ORDERS}.json", copied.read(f"{ORDERS}.json") | {"hidden_suites": 2})
    expect(visit(ORDERS, copied).locator(".notice").first).to_contain_text(
        "2 objects of this contract are hidden from you"
    )


def test_sql_that_is_too_long_to_show_is_counted(visit, copied):
    contract = copied.read(f"{ORDERS}.json")
    contract["suites"][0]["latest_run"] |= {"queries": ["SELECT 1"], "reused_queries": [], "queries_left_out": 2}
    copied.write(f"{ORDERS}.json", contract)
    page = visit(ORDERS, copied)
    page.get_by_role("link", name="Objects").click()
    page.get_by_text("SQL of the latest run (3 queries)").click()
    expect(page.locator(".object").first).to_contain_text(re.compile("SELECT 1.*Too long to show here: 2 queries"))


def test_the_download_is_the_contract_as_odcs(visit):
    page = visit(ORDERS)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download ODCS").click()
    assert download.value.suggested_filename == "orders.odcs.yaml"
    assert compiled(download.value.path().read_text()).id == "orders"
    page.route("**/exports/**", lambda route: route.fulfill(status=500))
    page.get_by_role("button", name="Download ODCS").click()
    expect(page.get_by_role("alert")).to_contain_text("answered 500. Try again")


def test_a_sensitive_value_is_nowhere_in_the_site(visit, copied, tmp_path):
    (tmp_path / "t.csv").write_text("id,email\n1,top-secret\n")
    email = {"name": "email", "classification": "pii", "logicalType": "string", "logicalTypeOptions": {"maxLength": 3}}
    schema = [{"name": "t", "properties": [{"name": "id", "primaryKey": True}, email]}]
    people = copied.compile({**HEADER, "schema": schema})
    copied.add(people, "hr", {"t": tmp_path / "t.csv"}, profiled=True)
    expect(visit("contracts/hr/case", copied).get_by_role("table", name="Samples")).to_contain_text("masked")
    assert not [path for path in copied.folder.rglob("*.*") if b"top-secret" in path.read_bytes()]


def test_a_schedule_is_put_in_words_only_where_they_are_exact(visit):
    expected = {
        "*/15 * * * *": "Every 15 minutes",
        "*/25 * * * *": None,
        "0 1-23/2 * * *": "Every 2 hours",
        "0 9-17 * * *": None,
        "5 * * * *": "Every hour",
        "5 6 * * *": "Daily at 06:05 Europe/Oslo",
        "5 6 * * 1": None,
    }
    schedules = [str(read_schedule(expression, "Europe/Oslo")) for expression in expected]
    in_words = "async (all) => all.map((await import('./contract/schedules.js')).scheduleInWords)"
    assert visit().evaluate(in_words, schedules) == [*expected.values()]


def test_a_value_is_never_rounded_onto_its_limit(visit):
    cases = [
        (10.001, "percent", "at most 10%", "10.001%"),
        (9.9999, "percent", "less than 10%", "9.9999%"),
        (0.50001, "percent", "at most 0.5% in each group", "0.50001%"),
        (6.0004, "hours", "at most 6", "6.0004 hours"),
        (1234.5651, None, "between 1 and 1,234.566", "1,234.565"),
        (12.3456, "percent", "at most 10%", "12.35%"),
    ]
    shown = """async (cases) => {
        const { inUnit, limitsOf } = await import("./contract/values.js");
        return cases.map(([value, unit, expected]) => inUnit(value, unit, limitsOf({ expected })));
    }"""
    assert visit().evaluate(shown, cases) == [case[-1] for case in cases]


def test_a_share_is_rounded_but_never_to_all_or_nothing(visit):
    cases = {357 / 982: "36.4%", 0.9999: "99.9%", 0.0001: "<0.1%", 1: "100%", 0: "0%"}
    shown = """async (shares) => {
        const { percent } = await import("./shared/words.js");
        return shares.map((share) => percent(share, 1));
    }"""
    assert visit().evaluate(shown, [*cases]) == [*cases.values()]


def test_an_override_says_what_it_changed_and_where_and_a_disabled_clause_claims_no_assurance(visit):
    found = clause(visit(f"{ORDERS}?clause=orders.carrier%3Amostly_known"), "orders.carrier:mostly_known")
    expect(found).to_contain_text("Expects less than 11%; the contract says less than 10%orders-tuning.json, line 1")
    found = clause(visit(f"{ORDERS}?clause=orders.amount%3Aminimum"), "orders.amount:minimum")
    expect(found).to_contain_text("Switched off: refunds are negative")
    expect(found).not_to_contain_text("Attested")


def test_a_blocked_contract_says_for_how_long_it_has_been_blocked(visit):
    expect(visit("contracts/shop/stock").locator(".figures > div").nth(1)).to_contain_text("Blockedfor 5 hours")
