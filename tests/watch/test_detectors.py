"""What the watch flags, and what it leaves alone, on tables of every grain and size."""

import re

import pytest

from tests.watch.tables import SALE, backtested, chance, changed, day, kinds, sales, watching

SALES = sales()
SHIFTED = "SELECT * REPLACE (day + {} AS day) FROM ({}) WHERE d = {}"
FAULTS = {
    "missing": (f"FROM ({SALES}) WHERE d <> 45", None, "rows", "has no rows; Thursdays have"),
    "short": (f"FROM ({SALES}) WHERE d <> 45 OR n % 2 = 0", None, "rows", r"has \d+ rows; Thursdays have \d+ to \d+$"),
    "doubled": (f"{SALES} UNION ALL FROM ({SALES}) WHERE d = 45", None, "rows", "about twice the usual"),
    "repeated": (
        f"FROM ({SALES}) WHERE d <> 45 UNION ALL {SHIFTED.format(7, SALES, 38)}",
        None,
        "repeat",
        f"has the same rows as {day(38)}",
    ),
    "a shop missing": (f"FROM ({SALES}) WHERE d <> 45 OR shop <> 'molde'", "shop", "vanished", "no rows .* 'molde'"),
    "nulls": (
        changed(SALES, "d = 45 AND n % 10 = 0", amount="NULL"),
        "amount",
        "nulls",
        r"nulls in 10[.\d]*% of amount",
    ),
    "not a number": (changed(SALES, "d = 45 AND n % 5 = 0", amount="'NaN'::DOUBLE"), "amount", "nulls", "nulls in"),
    "empty text": (changed(SALES, "d = 45 AND n % 3 = 0", note="' '"), "note", "empties", "empty text in"),
    "zeros": (changed(SALES, "d = 45 AND n % 4 = 0", amount="0"), "amount", "zeros", "zeros in"),
    "signs": (changed(SALES, "d = 45", amount="-amount"), "amount", "negatives", "negative numbers in 100%"),
    "signs of a column that has both": (
        changed(changed(SALES, "n % 2 = 0", amount="-amount / 5"), "d = 45", amount="-amount"),
        "amount",
        "negative_scale",
        "negative values of amount with a typical size of",
    ),
    "a fixed fee": (changed(SALES, "true", amount="if(d = 45, 7.5, 2.5)"), "amount", "scale", "amount of 7.5"),
    "padded": (changed(SALES, "d = 45", id="id || ' '"), "id", "padded", "trailing spaces in 100%"),
    "cents": (changed(SALES, "d = 45", amount="round(amount * 100)"), "amount", "scale", "about 100 times the usual"),
    "another currency": (changed(SALES, "d = 45", amount="amount * 1.4"), "amount", "scale", "a typical amount of"),
    "rounded": (changed(SALES, "d = 45", amount="round(amount)"), "amount", "fractions", "fractions in 0%"),
    "stuck": (changed(SALES, "d = 45", amount="19.99"), "amount", "spread", "differ by 0%"),
    "case": (changed(SALES, "d = 45", shop="upper(shop)"), "shop", "capitals", "capital letters in 100%"),
    "cut short": (changed(SALES, "d = 45", id="id[:8]"), "id", "length", "an average length of 8 in id"),
    "one id": (changed(SALES, "d = 45", id="'abcdef1234'"), "id", "distinct", "1 distinct value"),
    "renamed": (changed(SALES, "d = 45 AND shop = 'oslo'", shop="'ullern'"), "shop", "new_values", "new values in"),
    "takeover": (changed(SALES, "d = 45 AND n % 5 < 3", shop="'molde'"), "shop", "takeover", "'molde'"),
    "flags flipped": (changed(SALES, "d = 45", paid="NOT paid"), "paid", "takeover", "'false'"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_one_finding_in_its_own_day(tmp_path, fault):
    table, column, metric, words = FAULTS[fault]
    found = backtested(tmp_path, table)
    assert kinds(found) == {day(45): [(column, metric)]}
    (finding,) = found[day(45)]
    assert re.search(words, finding["message"]), finding["message"]
    assert not finding["expected"]["low"] <= finding["observed"] <= finding["expected"]["high"]


HOURS = "TIMESTAMP '2026-01-05' + to_hours(d)"
BY_HOUR = [{"name": "day", "logicalType": "timestamp"}, *SALE[1:]]
SHAPES = {
    "weekdays only": (120, {"rows": "if(isodow(day) > 5, 0, 200)"}, {}),
    "growth": (150, {"rows": "100 * 1.015 ** d"}, {}),
    "decline": (150, {"rows": "600 * 0.988 ** d"}, {}),
    "month ends": (150, {"rows": "if(day = last_day(day), 600, 200)"}, {}),
    "month starts": (150, {"rows": "if(dayofmonth(day) = 1, 900, 200)"}, {}),
    "hours": (
        24 * 16,
        {"rows": "if(hour(day) < 6, 0, 80 + 50 * sin(hour(day) / 4))", "start": HOURS},
        {"grain": "hour", "properties": BY_HOUR},
    ),
    "weeks": (40, {"rows": "300", "start": "DATE '2026-01-05' + 7 * d::INT"}, {"grain": "week"}),
    "months": (
        30,
        {"rows": "300 + 5 * d", "start": "(DATE '2024-01-01' + to_months(d::INT))::DATE"},
        {"grain": "month"},
    ),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_the_calendar_is_no_fault_and_hides_none(tmp_path, shape):
    periods, table, values = SHAPES[shape]
    bad = {"hours": 24 * 14 + 12, "weeks": 30, "months": 25}.get(shape, 100)
    found = backtested(tmp_path, f"FROM ({sales(periods, **table)}) WHERE d <> {bad} OR n % 3 = 0", watching(**values))
    assert [*kinds(found).values()] == [[(None, "rows")]]


@pytest.mark.parametrize(
    "rows",
    [f"floor(7 * {chance('d, 9')})", f"if({chance('d, 9')} < 0.3 OR d = 150, 20, 0)", "1"],
    ids=["tiny", "sparse", "one"],
)
def test_tiny_and_sparse_tables_are_quiet_until_something_is_plainly_wrong(tmp_path, rows):
    table = sales(200, rows=f"if(d = 150, greatest({rows}, 1), {rows})")
    found = backtested(tmp_path, changed(table, "d = 150", amount="amount * 1000"))
    assert kinds(found) == {day(150): [("amount", "scale")]}


def test_a_noisy_table_hides_no_doubled_load_or_other_unit(tmp_path):
    table = changed(sales(rows=f"if(d = 45, 40, 30 + 300 * {chance('d, 7')})"), "true", amount="amount * 2 ** (d % 5)")
    table = changed(f"{table} UNION ALL FROM ({table}) WHERE d = 45", "d = 24", amount="amount * 10")
    found = backtested(tmp_path, table)
    assert kinds(found) == {day(24): [("amount", "scale")], day(45): [(None, "doubled")]}


def test_rows_that_always_come_in_pairs_are_not_doubled(tmp_path):
    assert backtested(tmp_path, f"{SALES} UNION ALL {SALES}") == {}


@pytest.mark.parametrize(
    "columns",
    [
        {"shop": "monthname(day)", "items": "dayofyear(day)"},
        {"shop": "if(isodow(day) > 5, '0', '1')"},  # which is also the quarter, until April
        {"amount": "1000000 + 100000 * d + n * 8"},
    ],
    ids=["the date again", "a flag", "a counter"],
)
def test_a_column_that_follows_the_calendar_is_no_fault(tmp_path, columns):
    assert backtested(tmp_path, changed(sales(100, rows="200"), "true", **columns)) == {}


@pytest.mark.slow
def test_300_columns_are_not_300_chances(tmp_path):
    numbers = ", ".join(f"nullif(round(exp(3 * {chance('d, n', at)})), 2) - 1 AS c{at}" for at in range(300))
    columns = [SALE[0], *({"name": f"c{at}", "logicalType": "number"} for at in range(300))]
    table = changed(f"SELECT day, d, n, {numbers} FROM ({sales(45, rows='40')})", "d = 40", c123="c123 * 100")
    assert kinds(backtested(tmp_path, table, watching(properties=columns))) == {day(40): [("c123", "scale")]}


def test_a_lasting_change_becomes_the_new_normal_and_says_so(tmp_path):
    table = sales(100, rows="if(d < 50, 300, 900) * if(d = 90, 1 / 3, 1)")
    found = backtested(tmp_path, table)
    assert [*found] == [*map(day, range(50, 57)), day(90)]
    assert found[day(56)][0]["message"].endswith("after 7 days like this, it is the new normal")
    assert [*backtested(tmp_path, table, watching({"newNormalAfter": 3}))] == [*map(day, (50, 51, 52, 90))]


@pytest.mark.parametrize(
    "table",
    [
        sales(100, rows="if(d >= 35 AND isodow(day) < 6, 450, 150)"),
        changed(sales(100, rows="150"), "d >= 35 AND isodow(day) < 6", shop="'web ' || shop"),
    ],
    ids=["rows", "categories"],
)
def test_a_change_that_spares_weekends_becomes_normal_too(tmp_path, table):
    assert [*backtested(tmp_path, table)] == [*map(day, (35, 36, 37, 38, 39, 42, 43))]


def test_an_aggregate_that_has_no_value_is_a_finding(tmp_path):
    watch = {"columns": [], "aggregates": {"revenue": "sum(amount) FILTER (WHERE paid)"}}
    ((finding,),) = backtested(tmp_path, changed(SALES, "d = 45", paid="false"), watching(watch)).values()
    assert finding["message"] == f"{day(45)} has no number for revenue"


def test_a_count_that_has_only_ever_risen_may_not_fall(tmp_path):
    table = f"FROM ({sales(18, rows='1000')}) WHERE n < 40 * if(d = 16, 12, d + 1)"
    assert kinds(backtested(tmp_path, table)) == {day(16): [(None, "rows")]}


def test_an_outage_poisons_no_baseline(tmp_path):
    table = f"FROM ({sales(90)}) WHERE d NOT BETWEEN 40 AND 59 AND (d <> 63 OR n % 2 = 0)"
    assert [*backtested(tmp_path, table)] == [*map(day, range(40, 60)), day(63)]


def test_past_findings_do_not_depend_on_later_data(tmp_path):
    table = changed(sales(90), "d IN (30, 44) OR d > 60", amount="amount * 100", shop="'x' || n", paid="NULL")
    whole = backtested(tmp_path, table)
    for last in (30, 50, 63):
        earlier = {period: own for period, own in whole.items() if period <= day(last)}
        assert backtested(tmp_path, f"FROM ({table}) WHERE d <= {last}") == earlier != {}
        assert backtested(tmp_path, table, as_of=f"{day(last + 1)}T03:00:00Z") == earlier


def test_one_of_many_shops_that_each_report_once_a_day_is_missed(tmp_path):
    table = f"SELECT * REPLACE ('shop ' || n AS shop) FROM ({SALES}) WHERE n < 80 AND (d, n) <> (45, 7)"
    assert kinds(backtested(tmp_path, table)) == {day(45): [("shop", "vanished")]}


def test_the_main_category_is_missed_even_if_few_rows_are_left(tmp_path):
    table = sales(rows=f"if(d = 45, 42, 32 + 60 * {chance('d, 7')} ** 2)")
    table = changed(table, "true", shop="if(n < 30, 'web', shop)")
    found = backtested(tmp_path, f"FROM ({table}) WHERE d <> 45 OR shop <> 'web'")
    assert found[day(45)][0]["message"].startswith(f"{day(45)} has no rows for one shop, namely 'web'")


def test_a_fault_at_one_months_end_does_not_excuse_the_next(tmp_path):
    table = changed(sales(100), "day = last_day(day) AND d > 30", note="NULL")
    assert [*backtested(tmp_path, table)][:2] == ["2026-02-28", "2026-03-31"]


def test_a_rare_value_is_missed_only_if_its_column_is_a_segment(tmp_path):
    table = changed(sales(rows="900"), "n < 14 AND d <> 45", shop="'kiosk'")
    assert backtested(tmp_path, table) == {}
    assert kinds(backtested(tmp_path, table, watching({"segments": ["shop"]}))) == {day(45): [("shop", "vanished")]}


def test_nested_fields_are_watched(tmp_path):
    nested = f"SELECT day, d, n, {{'amount': amount}} AS card, [note, shop] AS tags FROM ({SALES})"
    properties = [
        SALE[0],
        {"name": "card", "logicalType": "object", "properties": [{"name": "amount", "logicalType": "number"}]},
        {"name": "tags", "logicalType": "array", "items": {"logicalType": "string"}},
    ]
    table = changed(changed(nested, "d = 30", card="{'amount': card.amount * 100}"), "d = 45", tags="[NULL, NULL]")
    found = backtested(tmp_path, table, watching(properties=properties))
    assert kinds(found) == {day(30): [("card.amount", "scale")], day(45): [("tags[]", "nulls")]}


def test_stray_dates_are_no_history(tmp_path):
    strays = changed(SALES, "d = 3 AND n < 3", day="[DATE '1970-01-01', DATE '9999-12-31', NULL][n + 1]")
    assert [*backtested(tmp_path, f"FROM ({strays}) WHERE d <> 20")] == [day(20)]


def test_findings_with_one_cause_are_told_as_one(tmp_path):
    table = changed(
        changed(SALES, "d = 30 AND n % 2 = 0", shop="NULL", amount="NULL"), "d = 45", amount="items", items="amount"
    )
    found = backtested(tmp_path, table)
    ((join,), (swap,)) = found.values()
    assert {join["column"], *(change["column"] for change in join["related"])} == {"shop", "amount"}
    assert "may be swapped with" in swap["message"]


def test_an_aggregate_is_told_with_the_column_that_changed_it(tmp_path):
    table = changed(changed(SALES, "d = 30", amount="amount * 100"), "d = 45", amount="NULL")
    found = backtested(tmp_path, table, watching({"aggregates": {"revenue": "sum(amount)"}}))
    assert kinds(found) == {day(30): [("amount", "scale")], day(45): [("amount", "nulls")]}
    assert [finding["related"][-1]["value"] for (finding,) in found.values()] == ["revenue"] * 2


def test_a_short_load_hides_no_fault_that_it_cannot_explain(tmp_path):
    table = changed(f"FROM ({SALES}) WHERE d <> 45 OR n % 2 = 0", "d = 45", note="upper(note)")
    assert kinds(backtested(tmp_path, table)) == {day(45): [(None, "rows"), ("note", "lower_case")]}


def test_a_map_chooses_columns_segments_aggregates_and_sensitivity(tmp_path):
    table = changed(SALES, "d = 30", note="NULL")
    table = changed(table, "d = 40 AND shop = 'molde'", amount="amount * 2")
    table = changed(table, "d = 50", items="if(paid, items * 2, items)")
    watch = {
        "columns": ["amount"],
        "segments": ["shop"],
        "aggregates": {"paid items": "sum(items) FILTER (WHERE paid)"},
    }
    found = backtested(tmp_path, table, watching(watch))
    assert kinds(found) == {day(40): [("amount", "scale")], day(50): [(None, "aggregate")]}
    assert found[day(40)][0]["segment"] == {"column": "shop", "value": "molde"}
    assert found[day(50)][0]["message"].startswith(f"{day(50)} has paid items = ")
    assert day(30) not in backtested(tmp_path, table, watching({"exclude": ["note"]}))

    dips = sales(90, rows="400 * if(d % 10 = 0 AND d > 40, 1 - d / 200, 1)")
    low, medium, high = (
        len(backtested(tmp_path, dips, watching({"sensitivity": level}))) for level in ("low", "medium", "high")
    )
    assert low <= medium <= high
    assert low < high
