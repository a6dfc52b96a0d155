"""Periods, segments, groups, accepted offenders and the watch, from real checks of a spoiled table."""

import re
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from tests.dashboard.bad_load import PAYMENTS, YESTERDAY
from tests.dashboard.sites import Site
from tests.support.commands import lakepact
from tests.support.contracts import contract_text, settings
from tests.support.engines import write_parquet

PAGE = "contracts/billing/payments"
SPOILED = [YESTERDAY - timedelta(days=age) for age in (0, 9, 33)]
SHORT = YESTERDAY - timedelta(days=20)


def opened(visit, clause_id, view=PAGE, *site):
    return visit(f"{view}?clause={clause_id}", *site).locator(f'[data-clause="{clause_id}"]')


def periods_of(marks):
    return marks.evaluate_all("all => all.map((mark) => mark.dataset.period)")


def test_a_broken_clause_has_a_calendar_a_segment_and_a_table_of_its_periods(visit):
    found = opened(visit, "payments.currency:required")
    assert periods_of(found.locator(".calendar [data-period]")) == sorted(map(str, SPOILED))
    assert periods_of(found.locator('.calendar [data-level="3"]')) == [str(YESTERDAY)]
    column = "(cell) => ([...cell.parentNode.children].indexOf(cell)) % 7"
    assert found.locator('[data-level="3"]').evaluate(column) == YESTERDAY.weekday()
    expect(found.locator(".segment")).to_have_text(re.compile(r"Mostly where app is ios: (\d+) of \1 rows"))
    expect(found.get_by_role("table", name="Periods").locator("td:first-child")).to_have_text(
        [f"{day:%a %F}" for day in SPOILED]
    )


@pytest.mark.parametrize(
    ("grain", "period", "cell", "name"),
    [
        (None, "2026-03-29T05:00:00+05:30", "05", "Sun 2026-03-29 05:00 +05:30"),
        ("week", "2026-06-29", "29", "Week of 2026-06-29"),
        ("month", "2026-02-01", "Feb", "2026-02"),
    ],
)
def test_each_grain_has_its_calendar_and_a_cut_list_says_so(visit, copied, grain, period, cell, name):
    contract = copied.read(f"{PAGE}.json")
    contract["suites"][0]["grain"] = grain
    listed = [{"period": name, "observed": 1, "rows": 2} for name in (period, None)]
    contract["clauses"] = [clause | {"periods": listed, "period_count": 300} for clause in contract["clauses"]]
    copied.write(f"{PAGE}.json", contract)
    found = opened(visit, "payments.amount:maximum", PAGE, copied)
    expect(found.locator(".calendar [data-period]")).to_have_text([cell])
    expect(found.get_by_role("table", name="Periods").locator("td:first-child")).to_have_text([name, "No period"])
    expect(found).to_contain_text("the newest 2 of 300")


def test_samples_that_differ_in_nothing_are_shown_once(visit, copied):
    contract = copied.read(f"{PAGE}.json")
    alike = {"samples": [{"file": "a.parquet"}, {"file": "a.parquet"}, {"file": "b.parquet"}]}
    copied.write(f"{PAGE}.json", contract | {"clauses": [clause | alike for clause in contract["clauses"]]})
    found = opened(visit, "payments.currency:required", PAGE, copied)
    expect(found.get_by_role("table", name="Samples").locator("tbody tr")).to_have_text(["a.parquet", "b.parquet"])


def test_groups_are_listed_worst_first_and_periods_count_them(visit):
    found = opened(visit, "payments.currency:known_each_day", "contracts/treasury/settlement")
    worst = found.get_by_role("table", name="Groups").locator("tbody tr").first
    expect(worst.locator("td")).to_contain_text([str(YESTERDAY), "ios", "100%"])
    expect(found.get_by_role("table", name="Periods").locator("td:nth-child(2)")).to_have_text(["1 group"] * 3)


def test_accepted_offenders_say_how_many_until_when_and_from_which_file(visit):
    found = opened(visit, "payments.merchant:required")
    expect(found.locator(".notice")).to_contain_text(re.compile("12 accepted, 0 new.*Lost in the migration"))
    expect(found).to_contain_text("Accepts 12 rows until 2099-01-01known.json")


def test_a_watched_figure_has_its_band_and_flags_and_one_period_is_followed_across_figures(visit):
    page = visit(f"{PAGE}?tab=watch")
    rows, nulls = (page.get_by_role("slider", name=name, exact=True) for name in ("rows", "nulls in currency"))
    assert (periods_of(rows.locator(".flag")), periods_of(nulls.locator(".flag"))) == ([str(SHORT)], [str(YESTERDAY)])
    expect(nulls).to_have_attribute("aria-valuetext", re.compile(r": 2\d[.\d]*%, flagged; expected 0% to"))
    assert rows.locator(".band").get_attribute("d").count("M") > 40
    page.get_by_role("link", name=str(SHORT)).click()
    expect(rows).to_have_attribute("aria-valuetext", re.compile(f"{SHORT}: 400, flagged; expected"))
    expect(nulls).to_have_attribute("aria-valuetext", re.compile(f"{SHORT}: 0%, expected"))
    nulls.press("Home")
    expect(rows).to_have_attribute("aria-valuetext", re.compile("not judged$"))
    expect(nulls).to_be_focused()
    expect(opened(visit, "payments:watch").get_by_role("slider", name="nulls in currency")).to_be_visible()


def test_a_backtests_folder_opens_on_its_charts(visit, tmp_path):
    data = write_parquet(tmp_path / "t.parquet", f"SELECT day FROM ({PAYMENTS})")
    watched = {"customProperties": settings(period="day"), "properties": [{"name": "day", "logicalType": "date"}]}
    (tmp_path / "c.yaml").write_text(contract_text(watched))
    assert lakepact("backtest", tmp_path / "c.yaml", data, "--out", tmp_path / "site").exit_code == 0
    page = visit("", Site(tmp_path / "site"))
    expect(page.locator("h1")).to_have_text(re.compile(r"The watch would have flagged 1 of \d+ periods"))
    assert periods_of(page.locator(".plot .flag")) == [str(SHORT)]
