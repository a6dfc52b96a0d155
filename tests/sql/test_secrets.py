"""No SQL rule shows the value of a sensitive or undeclared column, as its answer or in an engine's error."""

import json

from lakepact.records import to_json
from tests.sql.rules import by_query, with_rules

PEOPLE = {
    "properties": [
        {"name": "id"},
        {"name": "pay", "physicalName": "salary", "classification": "confidential"},
        {"name": "ssn", "classification": "pii"},
        {"name": "home", "logicalType": "object", "properties": [{"name": "rooms"}]},
    ]
}
DATA = "SELECT 1 AS id, 73519 AS salary, 'x73519' AS ssn, {rooms: 3, code: 73519} AS home, 73519 AS bonus"


def check(engine, queries, schema_object=PEOPLE, data=DATA):
    results = engine.check(with_rules(queries, schema_object), t=data)
    assert "73519" not in json.dumps(to_json(results.report.record())).replace(",", "")
    return by_query(results, queries)


def test_a_value_is_judged_but_hidden(on_duckdb):
    found = check(
        on_duckdb,
        [
            "SELECT max(pay) FROM t",
            "SELECT sum(t.salary) / count(*) FROM t",
            "WITH a AS (SELECT salary AS x FROM t) SELECT max(x) FROM a",
            "SELECT (SELECT max(salary) FROM t) + count(*) FROM t",
            "SELECT CAST(substr(ssn, 2) AS INTEGER) FROM t",
            "SELECT b FROM t AS a(a, b)",
            "SELECT b FROM (SELECT * FROM t) AS a(a, b)",
            "SELECT #2 FROM t",
            "SELECT max(COLUMNS('sal.*')) FROM t",
            "SELECT struct_extract(t, 'salary') FROM t",
            "WITH a AS (SELECT * FROM t) SELECT struct_extract(a, 'salary') FROM a",
            "SELECT max(bonus) FROM t",
            "SELECT max(home.code) FROM t",
            "SELECT max(home['code']) FROM t",
            "SELECT 0 AS n WHERE false UNION ALL SELECT salary FROM t",
        ],
    )
    assert {
        query: result.reason for query, result in found.items() if (result.state, result.observed) != ("pass", None)
    } == {}


def test_counts_and_other_columns_are_shown(on_duckdb):
    expected = {
        "SELECT count(DISTINCT ssn) FROM t": 1,
        "SELECT 100 * count_if(salary > 0) / count(*) FROM t": 100,
        "SELECT sum(CASE WHEN ssn IS NULL THEN 1 ELSE 0 END) FROM t": 0,
        "SELECT max(id) FROM t WHERE salary > 0": 1,
        "SELECT max(home.rooms) FROM t": 3,
    }
    assert {query: result.observed for query, result in check(on_duckdb, expected).items()} == expected


def test_an_engines_error_is_withheld_where_it_may_quote_one(engine):
    queries = [
        "SELECT count(*) FROM t WHERE CAST(ssn AS INTEGER) > 0",
        "SELECT count(*) FROM t WHERE json_extract('{}', '$' || ssn) IS NULL",
        "SELECT count(*) FROM t WHERE date_trunc(ssn, current_date) IS NULL",
        "SELECT count(nothing) FROM t",
    ]
    found = check(engine, queries)
    assert {result.state for result in found.values()} == {"unverified"}
    assert "withheld" in found[queries[0]].reason
    assert "nothing" in found[queries[-1]].reason


def test_an_undeclared_member_is_as_secret_as_an_undeclared_column(on_duckdb):
    home = {"properties": PEOPLE["properties"][-1:]}
    query = "SELECT count(*) FROM t WHERE CAST(home.code AS INTEGER) > 0"
    assert "withheld" in check(on_duckdb, [query], home, "SELECT {rooms: 3, code: 'x73519'} AS home")[query].reason
