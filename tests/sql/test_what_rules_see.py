"""The clock, the columns and the rows that a contract's SQL is given."""

import pytest
import yaml

from tests.sql.rules import LOCAL, answers, with_rules
from tests.support.contracts import ATHENA, contract_text, settings

SERVERS = pytest.mark.parametrize("server", [ATHENA, LOCAL], ids=["for athena", "for duckdb"])
ORDERS = yaml.safe_load("""
    properties:
      - {name: id, logicalType: integer, required: true}
      - {name: amount, physicalName: Net Amount, logicalType: number}
      - {name: day, logicalType: date, logicalTypeOptions: {format: dd/MM/yyyy}}
      - {name: paid, logicalType: boolean}
""")
CSV = ("t.csv", "id,Net Amount,day,paid\n9,1.5,14/06/2026,yes\n10,2.25,16/06/2026,no\n11,lots,01/01/2026,\n")


def predicate(name, condition):
    return {"id": name, "type": "custom", "engine": "lakepact", "implementation": {"predicate": condition}}


@SERVERS
def test_the_clock_is_the_as_of_time(engine, server, far_from_utc):
    expected = {
        "SELECT count(*) FROM t WHERE current_date = DATE '2026-06-15' AND now() = ts AND current_timestamp = ts": 1,
        "SELECT date_diff('hour', max(ts) - INTERVAL '3' HOUR, now()) + hour(localtimestamp) FROM t": 15,
    }
    text = with_rules(expected, {"properties": [{"name": "ts"}]}, server)
    assert answers(engine.check(text, t="SELECT TIMESTAMP '2026-06-15 12:00:00' AS ts"), expected) == expected


def test_duckdbs_other_clocks_are_too(on_duckdb):
    expected = {
        "SELECT day(today()) + hour(current_localtime())": 27,
        "SELECT day(ago(INTERVAL 2 DAY))": 13,
        "SELECT day(age(TIMESTAMP '2026-06-10'))": 5,
    }
    assert answers(on_duckdb.check(with_rules(expected), t="SELECT 1 AS id"), expected) == expected


@SERVERS
def test_text_is_parsed_and_known_by_either_name(engine, server):
    expected = {
        'SELECT max(id) + sum(amount) + max("Net Amount") FROM t': 17,
        "SELECT count(*) FROM t WHERE day > current_date OR paid": 2,
        "SELECT count(*) FROM (SELECT * FROM t) a WHERE day BETWEEN '2026-06-01' AND '2026-06-14'": 1,
    }
    assert answers(engine.check(with_rules(expected, ORDERS, server), t=CSV), expected) == expected


def test_nested_json_is_parsed(engine):
    properties = yaml.safe_load("""
        - {name: address, logicalType: object, properties: [{name: floor, logicalType: integer}]}
        - name: lines
          logicalType: array
          items: {logicalType: object, properties: [{name: qty, logicalType: integer}]}
    """)
    rows = '{"address": {"floor": 9}, "lines": [{"qty": 2}, {"qty": 3}]}\n{"address": {"floor": 10}, "lines": []}\n'
    expected = {"SELECT max(address.floor) FROM t": 10, "SELECT sum(lines[2].qty) FROM t WHERE address.floor = 9": 3}
    results = engine.check(with_rules(expected, {"properties": properties}), t=("t.jsonl", rows))
    assert answers(results, expected) == expected


def test_a_string_column_is_parsed_only_where_the_sql_needs_that(engine):
    expected = {
        "SELECT count(*) FROM t WHERE dt LIKE '2026-06%'": 1,
        "SELECT date_diff('day', max(dt), current_date) FROM t": 1,
    }
    text = with_rules(expected, {"properties": [{"name": "dt", "logicalType": "date"}]})
    assert answers(engine.check(text, t="SELECT '2026-06-14' AS dt"), expected) == expected


@SERVERS
def test_a_slice_narrows_predicates_and_queries(engine, server):
    quality = [
        predicate("small", "amount / 2 < 1 AND t.day <= current_date"),
        {"id": "count", "type": "sql", "query": "SELECT count(*) FROM t", "mustBe": 2},
    ]
    orders = ORDERS | {"quality": quality, "customProperties": settings(where="day >= '2026-06-01' AND amount > 0")}
    results = engine.check(contract_text(orders, servers=[server]), t=CSV)
    assert results.not_passing == {"t:small": ("fail", 1)}


def test_a_row_that_may_be_in_the_slice_is_reported(on_duckdb):
    results = on_duckdb.check(contract_text(ORDERS | {"customProperties": settings(where="amount > 2")}), t=CSV)
    assert results.not_passing == {"t.amount:type": ("fail", 1)}


def test_a_slice_that_cannot_be_applied_verifies_nothing(on_duckdb):
    results = on_duckdb.check(contract_text(ORDERS | {"customProperties": settings(where="region = 'eu'")}), t=CSV)
    assert {clause.state for clause in results.report.runs[0].clauses} == {"unverified"}
    assert "no column 'region'" in results["t:present"].reason


def test_a_predicate_that_stops_the_engine_takes_no_other_check_with_it(engine):
    quality = [predicate("broken", "CAST(code AS INTEGER) > 0"), predicate("sound", "length(code) > 1")]
    results = engine.check(
        contract_text({"properties": [{"name": "code"}], "quality": quality}), t="SELECT 'x' AS code"
    )
    assert results.not_passing == {"t:broken": ("unverified", None), "t:sound": ("fail", 1)}


def test_what_is_not_one_number(engine):
    states = {
        "SELECT id FROM t WHERE id < 0": "fail",
        "SELECT max(id) FROM t WHERE id < 0": "fail",
        "SELECT id FROM t": "unverified",
        "SELECT min(id), max(id) FROM t": "unverified",
        "SELECT 'many'": "unverified",
    }
    found = answers(engine.check(with_rules(states), t="SELECT range AS id FROM range(2)"), states)
    assert {query: answer.partition(":")[0] for query, answer in found.items()} == states
