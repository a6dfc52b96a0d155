"""What a rule with `groupBy` reads, on Trino."""

import re

import pytest

from lakepact.sql import groups
from tests.sql.test_rule_groups import groups_of, ours
from tests.support.contracts import settings

PROPERTIES = [
    {"name": "id", "logicalType": "integer"},
    {"name": "shop", "logicalType": "string"},
    {"name": "who", "logicalType": "string", "classification": "pii"},
]


@pytest.fixture
def days(lake):
    def add(day, rows):
        lake.add_day(day, rows, "id, shop, who")

    lake.table("id int, shop string, who string", "dt string")
    add("2026-06-10", "(1, 'a', 'SECRET-A'), (2, 'b', 'SECRET-B')")
    add("2026-06-11", "(3, 'a', 'SECRET-A'), (NULL, 'a', 'SECRET-A')")
    return add


def shape(rules):
    quality = [{"id": name, **rule} for name, rule in rules.items()]
    return {"properties": PROPERTIES, "quality": quality, "customProperties": settings(extraColumns="allow")}


def scans(results):
    return [query for query in results.run.queries if "GROUP BY" in query]


def test_a_rule_grouped_by_its_period_shares_the_scan_and_later_reads_only_the_new_day(lake, days):
    rules = {
        "volume": ours(metric="rowCount", mustBe=2, groupBy="dt"),
        "nulls": ours(metric="nullValues", column="id", unit="percent", mustBe=0, groupBy="dt", where="shop = 'a'"),
        "repeats": ours(metric="duplicateValues", column="who", mustBeLessThan=1, groupBy="dt"),
        "share": ours(query="SELECT coalesce(2 * count(id) - count(*), 0) FROM t", mustNotBe=0, groupBy="dt"),
    }
    assert len(lake.check(shape(rules)).run.queries) == 1

    days("2026-06-13", "(5, 'a', 'SECRET-C')")
    results = lake.check(shape(rules))
    (scan,) = scans(results)
    assert """"dt" IN ('2026-06-13')""" in scan
    assert groups_of(results, rules) == {
        "volume": [("2026-06-12", 0, 0), ("2026-06-13", 1, 1)],
        "nulls": [("2026-06-11", 50, 2)],
        "repeats": [("2026-06-11", 1, 2)],
        "share": [("2026-06-12", 0, 0), ("2026-06-11", 0, 2)],
    }
    again = lake.check(shape(rules))
    assert (again.run.queries, groups_of(again, rules)) == ([], groups_of(results, rules))
    assert "SECRET" not in lake.stored_text


def test_other_keys_get_one_more_scan_which_also_reads_only_the_new_day(lake, days):
    rules = {
        "volume": ours(metric="rowCount", mustBeLessThan=4, groupBy="shop"),
        "nulls": ours(metric="nullValues", column="id", groupBy="shop"),
    }
    assert len(lake.check(shape(rules)).run.queries) == 2
    days("2026-06-12", "(5, 'a', 'SECRET-C')")
    results = lake.check(shape(rules))
    assert [""""dt" IN ('2026-06-12')""" in query for query in results.run.queries] == [True, True]
    assert groups_of(results, rules) == {"volume": [("a", 4, 4)], "nulls": [("a", 1, 4)]}


def test_the_budget_counts_the_scan_of_another_key(lake, days):
    def state(rule):
        budget = settings(extraColumns="allow", budget=0.00007)  # Athena's least charge, once and not twice
        return lake.check(shape({"r": rule}) | {"customProperties": budget})["t:r"].state

    assert state(ours(metric="rowCount", mustBe=2, groupBy="dt")) == "pass"
    assert state(ours(metric="nullValues", column="who", groupBy="shop")) == "pass"  # the rest is cached
    days("2026-06-12", "(5, 'a', 'SECRET-C')")
    assert state(ours(metric="nullValues", column="who", groupBy="shop")) == "unverified"


def test_a_sensitive_key_is_not_stored(lake, days):
    rules = {"once": ours(metric="rowCount", mustBe=1, groupBy="who")}
    assert groups_of(lake.check(shape(rules)), rules) == {"once": [("(masked)", 3, 3)]}
    assert lake.check(shape(rules)).run.queries == []
    assert "SECRET" not in lake.stored_text


def test_a_sensitive_value_of_each_sensitive_group_is_not_stored(lake, days):
    rules = {"least": ours(query="SELECT 7770 + min(length(who)) FROM t", mustBe=0, groupBy="who")}
    assert lake.check(shape(rules))["t:least"].state == "fail"
    assert not re.search(r"\b7778\b", lake.stored_text)


def test_too_many_groups_to_keep_by_partition_are_measured_whole_from_then_on(lake, days, monkeypatch):
    monkeypatch.setattr(groups, "_MAX_ROWS", 2)
    rules = {"volume": ours(metric="rowCount", mustBe=1, groupBy="shop")}
    assert groups_of(lake.check(shape(rules)), rules) == {"volume": [("a", 3, 3)]}
    days("2026-06-12", "(5, 'a', 'SECRET-C')")
    results = lake.check(shape(rules))
    assert (len(results.run.queries), groups_of(results, rules)) == (2, {"volume": [("a", 4, 4)]})
    days("2026-06-13", "(6, 'c', 'SECRET-C')")
    assert "it has more than" in lake.check(shape(rules))["t:volume"].reason
