"""`groupBy`, on both engines."""

import json

import pytest

from lakepact.records import to_json
from tests.support.contracts import compiled, contract_text, settings

PROPERTIES = [
    {"name": "id", "logicalType": "integer"},
    {"name": "day", "logicalType": "date"},
    {"name": "shop", "logicalType": "string"},
    {"name": "x", "logicalType": "integer"},
    {"name": "who", "logicalType": "string", "classification": "pii"},
    {"name": "pay", "logicalType": "integer", "classification": "pii"},
]
DATA = """SELECT id, CAST(day AS DATE) AS day, shop, x, who, pay FROM (VALUES
    (1, '2026-06-10', 'a', 1, 'SECRET-A', 7001), (1, '2026-06-10', 'a', NULL, 'SECRET-A', 7002),
    (2, '2026-06-10', 'b', 5, 'SECRET-B', 7003), (2, '2026-06-11', 'b', 9, 'SECRET-B', 7004),
    (3, '2026-06-13', 'b', NULL, 'SECRET-C', 7005), (4, '2026-06-13', NULL, NULL, NULL, 9006)
) v(id, day, shop, x, who, pay)"""


def ours(**implementation):
    return {"type": "custom", "engine": "lakepact", "implementation": implementation}


def expectation(name, group_by, **kwargs):
    return ours(engine="great-expectations", implementation={"type": name, "kwargs": kwargs}, groupBy=group_by)


def text_of(rules, properties=PROPERTIES, **more_settings):
    quality = [{"id": name, **rule} for name, rule in rules.items()]
    customs = settings(**{"period": "day", **more_settings})
    return contract_text({"properties": properties, "quality": quality, "customProperties": customs})


def groups_of(results, rules):
    found = {name: results[f"t:{name}"] for name in rules}
    assert {name: result.reason for name, result in found.items() if result.state == "unverified"} == {}
    assert all(result.observed == result.group_count for result in found.values())
    return {
        name: [(*group.key.values(), group.observed, group.rows) for group in result.groups]
        for name, result in found.items()
    }


def test_every_kind_of_rule_is_judged_in_each_group(engine):
    freshness = {"kind": "freshness", "config": {"column": "day"}, "fail_threshold": 48}
    ratio = "SELECT 100 * count(x) / count(*) FROM {object}"
    rules = {
        "nulls": ours(metric="nullValues", column="x", unit="percent", mustBeLessThan=40, groupBy="shop"),
        "pairs": ours(metric="nullValues", column="x", groupBy=["day", "shop"]),
        "daily": ours(metric="rowCount", mustBeGreaterThan=1, groupBy="day"),
        "narrow": ours(metric="rowCount", mustBe=1, groupBy="day", where="shop = 'b' AND id = 2"),
        "repeats": ours(metric="duplicateValues", column="id", groupBy="day"),
        "copies": expectation("expect_column_values_to_be_unique", "day", column="id", mostly=0.9),
        "mean": expectation("expect_column_mean_to_be_between", "shop", column="x", max_value=5),
        "distinct": expectation("expect_column_unique_value_count_to_be_between", "day", column="shop", min_value=2),
        "fresh": ours(engine="dataq", implementation=freshness, groupBy="shop"),
        "predicate": ours(predicate="x < 6", nulls="pass", groupBy="shop"),
        "picked": ours(failedRows="SELECT id FROM t WHERE x IS NULL", groupBy="id", mustBeLessThan=1),
        "sum": ours(query="SELECT sum(x) FROM {object}", mustBeLessThan=7, groupBy="day"),
        "ratio": ours(query=ratio, mustBe=100, groupBy="day", where="day < DATE '2026-06-12' AND shop = 'a'"),
    }
    results = engine.check(text_of(rules), t=DATA)
    assert groups_of(results, rules) == {
        "nulls": [(None, 100, 1), ("a", 50, 2)],
        "pairs": [("2026-06-13", "b", 1, 1), ("2026-06-13", None, 1, 1), ("2026-06-10", "a", 1, 2)],
        "daily": [("2026-06-12", 0, 0), ("2026-06-11", 1, 1)],
        "narrow": [],
        "repeats": [("2026-06-10", 1, 3)],
        "copies": [("2026-06-10", 2, 3)],
        "mean": [(None, None, 1), ("b", 7, 3)],
        "distinct": [("2026-06-12", 0, 0), ("2026-06-13", 1, 2), ("2026-06-11", 1, 1)],
        "fresh": [("a", 108, 2)],
        "predicate": [("b", 1, 3)],
        "picked": [(1, 1, 2), (3, 1, 1), (4, 1, 1)],
        "sum": [("2026-06-13", None, 2), ("2026-06-12", None, 0), ("2026-06-11", 9, 1)],
        "ratio": [("2026-06-10", 50, 2)],
    }
    nulls, pairs = results["t:nulls"], results["t:pairs"]
    assert nulls.reason == (
        "it is broken in 2 of 3 groups by shop, such as 'shop=null'; in the worst, 1 of 1 row has no x (100%); "
        "expected less than 40%"
    )
    assert (nulls.expected, nulls.group_unit) == ("less than 40% in each group", "percent")
    assert [(period.period, period.observed) for period in pairs.periods] == [("2026-06-13", 2), ("2026-06-10", 1)]
    assert [sample["value"] for sample in results["t:predicate"].samples] == ["9"]
    assert [sample["value"] for sample in results["t:repeats"].samples] == ["1"]


@pytest.mark.parametrize(
    "data",
    [
        ("t.csv", "n,i,seen,ok,day\n1.50,07,2026-06-10T12:00:00Z,true,\n1.5,7,2026-06-10T14:00:00+02:00,TRUE,\n"),
        "SELECT 1.5::DOUBLE n, 7 i, TIMESTAMP '2026-06-10 12:00:00' seen, true ok, NULL::DATE AS day FROM range(2)",
    ],
    ids=["text", "typed"],
)
def test_keys_are_spelled_alike_and_equal_values_are_one_group(engine, data):
    kinds = {"n": "number", "i": "integer", "seen": "timestamp", "ok": "boolean", "day": "date"}
    properties = [{"name": name, "logicalType": kind} for name, kind in kinds.items()]
    rules = {"all": ours(metric="rowCount", mustBe=0, groupBy=["n", "i", "seen", "ok"])}
    results = engine.check(text_of(rules, properties), t=data)
    assert groups_of(results, rules) == {"all": [(1.5, 7, "2026-06-10T12:00:00Z", True, 2, 2)]}


def test_a_week_with_no_rows_is_a_group_and_so_are_rows_with_no_period(engine):
    rules = {"weekly": ours(metric="rowCount", mustBeGreaterThan=1, groupBy="day")}
    data = ("t.csv", "day,id\n2026-06-01,1\n2026-06-07,1\n2026-06-15,1\n2026-06-21,1\n,1\n")
    results = engine.check(text_of(rules, PROPERTIES[:2], grain="week"), t=data)
    assert groups_of(results, rules) == {"weekly": [("2026-06-08", 0, 0), (None, 1, 1)]}


def test_sensitive_keys_and_values_never_leave_the_engine(engine):
    rules = {
        "keys": ours(metric="nullValues", column="x", groupBy=["shop", "who"]),
        "undeclared": ours(metric="rowCount", mustBe=1, groupBy="note"),
        "values": expectation("expect_column_max_to_be_between", "shop", column="pay", max_value=10),
    }
    results = engine.check(text_of(rules), t=f"SELECT *, who AS note FROM ({DATA})")
    assert groups_of(results, rules) == {
        "keys": [("a", "(masked)", 1, 2), ("b", "(masked)", 1, 1), (None, "(masked)", 1, 1)],
        "undeclared": [("(masked)", 2, 2), ("(masked)", 2, 2)],
        "values": [("b", None, 3), ("a", None, 2), (None, None, 1)],
    }
    output = json.dumps(to_json(results.report.record()))
    assert [text for text in ("SECRET", "9006", "9,006", 'CAST(\\"who\\" AS VARCHAR)') if text in output] == []


def test_what_cannot_be_grouped_is_unverified(engine):
    rules = {
        "mistyped": ours(metric="rowCount", mustBeGreaterThan=0, groupBy="shpo"),
        "nested": ours(metric="rowCount", mustBeGreaterThan=0, groupBy="ids"),
        "query": ours(query="SELECT count(*) FROM (SELECT DISTINCT id FROM t) AS ids", mustBe=0, groupBy="shop"),
        "schema": expectation("expect_column_values_to_be_of_type", "shop", column="x", type_="int"),
        "none": ours(metric="rowCount", mustBeGreaterThan=0, groupBy="shop", where="id > 9"),
        "vacuous": ours(metric="nullValues", column="x", groupBy="shop", where="id > 9"),
    }
    results = engine.check(text_of(rules), t=f"SELECT *, [id] AS ids FROM ({DATA})")
    assert [results[f"t:{name}"].state for name in rules] == [*["unverified"] * 4, "fail", "pass"]
    assert (
        results["t:mistyped"].reason == "`groupBy` cannot be applied: there is no column 'shpo'; did you mean 'shop'?"
    )
    assert "write the GROUP BY in a `failedRows` query" in results["t:query"].reason


def test_past_100_000_groups_a_rule_is_unverified(on_duckdb):
    rules = {
        "most": ours(metric="rowCount", mustBe=1, groupBy="id", where="id < 100000"),
        "more": ours(metric="rowCount", mustBe=1, groupBy="id", where="id <= 100000"),
        "hidden": ours(metric="rowCount", mustBe=1, groupBy="pay"),
        "listed": ours(metric="rowCount", mustBe=0, groupBy="id", where="id < 150"),
        "hours": ours(metric="rowCount", mustBeGreaterThan=0, groupBy="day"),
    }
    properties = [PROPERTIES[0], PROPERTIES[-1], {"name": "day", "logicalType": "timestamp"}]
    data = "SELECT i AS id, i AS pay, make_timestamp(2000 + 12 * (i % 2), 1, 1, 0, 0, 0) AS day FROM range(200000) r(i)"
    results = on_duckdb.check(text_of(rules, properties, grain="hour"), t=data)
    assert [results[f"t:{name}"].state for name in rules] == ["pass", "unverified", "unverified", "fail", "unverified"]
    assert all("more than 100,000 groups" in results[f"t:{name}"].reason for name in ("more", "hidden", "hours"))
    assert (results["t:listed"].observed, len(results["t:listed"].groups)) == (150, 100)


@pytest.mark.parametrize(
    ("group_by", "reason"),
    [
        ([], "must name a column"),
        ({"column": "day"}, "must name a column"),
        (["day", None], "must name a column"),
        ("day, shop", "write [day, shop]"),
        ("date_trunc('month', day)", "for weeks or months, set lakepact.grain"),
        ([f"c{at}" for at in range(11)], "may list 10"),
    ],
)
def test_a_mistake_leaves_the_rule_unverified(group_by, reason):
    contract = compiled(text_of({"rule": {"metric": "rowCount", "mustBe": 1, "arguments": {"groupBy": group_by}}}))
    clause = next(clause for clause in contract.clauses if clause.id == "t:rule")
    assert (clause.enforcement, reason in clause.reason) == ("unverified", True)
