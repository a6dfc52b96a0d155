"""Rules with `engine: soda`, and the forms of our own engine that they are translated into."""

import json
from fractions import Fraction

import pytest

from lakepact.contracts.other_tools.conditions import read_condition
from tests.support.commands import lakepact

ROWS = "id,code,amount,parent,due\n1,a,10,1,2999-01-01\n2,a,-5,9,2020-01-01\n3,a,,1,\n4,b,20,,\n"
PROPERTIES = [{"name": "code", "logicalType": "string"}, {"name": "due", "logicalType": "date"}]
PROPERTIES += [{"name": name, "logicalType": "integer"} for name in ("id", "amount", "parent")]


@pytest.fixture
def clauses(tmp_path):
    def check(*, on_code=(), **more):
        properties = [PROPERTIES[0] | {"quality": [*on_code]}, *PROPERTIES[1:]]
        contract = {"apiVersion": "v3.2.0", "kind": "DataContract", "id": "c", "version": "1.0.0"}
        contract["schema"] = [{"name": "t", "properties": properties, **more}]
        (tmp_path / "c.json").write_text(json.dumps(contract))
        (tmp_path / "t.csv").write_text(ROWS)
        report = lakepact("check", tmp_path / "c.json", tmp_path / "t.csv", "--format", "json").json
        return [clause for clause in report["clauses"] if ":rule" in clause["id"] and clause["state"] != "metadata"]

    return check


def soda(implementation, **more):
    return {"id": "rule", "type": "custom", "engine": "soda", "implementation": implementation, **more}


@pytest.mark.parametrize(
    ("implementation", "states"),
    [
        ("row_count = 4", ["pass"]),
        ("freshness(due) < 1d", ["pass"]),
        ("freshness(due) < 1d: {filter: id > 1}", ["fail"]),
        ("- duplicate_count(code) = 1\n- duplicate_count(code) = 0", ["pass", "fail"]),
        ("checks for t:\n  - missing_count(amount): {warn: when > 0, fail: when > 1}", ["warn"]),
        ("checks for t:\n  - duplicate_count(code): {warn: when > 0, fail: when > 1}", ["warn"]),
        ("checks for ${table}:\n  - failed rows: {fail query: 'select * from ${table} where id > 3'}", ["fail"]),
        ({"checks": [{"invalid_count(amount) = 0": {"valid min": 0, "filter": "id <> 2"}}]}, ["pass"]),
        ("filter t [b]: {where: code = 'b'}\nchecks for t [b]:\n  - row_count = 1", ["pass"]),
        ("values in (parent) must exist in t (id)", ["fail"]),
        ("schema: {warn: {when forbidden column present: [amo%]}}", ["warn"]),
        ("schema: {fail: {when wrong column index: {code: 1}, when wrong column type: {id: bigint}}}", ["pass"]),
        # The standard's own example has this form.
        ("type: duplicate_percent\ncolumns: [code]\nmust_be_less_than: 25", ["fail"]),
        ("type: duplicate_percent\ncolumns: [code]\nmust_be_less_than: 25.01", ["pass"]),
        ({"type": "no_invalid_values", "column": "code", "valid_values": ["a"]}, ["fail"]),
        ({"type": "avg", "column": "amount", "must_be_greater_than": 8, "must_be_less_than": 9}, ["pass"]),
        ({"type": "metric_expression", "metric": "top", "expression_sql": "max(id)", "must_be": 4}, ["pass"]),
        ({"type": "rows_exist"}, ["pass"]),
        ("row_count = 1: {filter: \"due > DATE '${NOW}'\"}", ["pass"]),
        ("group by code: {query: 'select code, count(*) n from t group by code', checks: [n < 3]}", ["fail"]),
        ("configurations for t: {samples limit: 5}\nchecks for t:\n  - row_count = 4", ["pass"]),
        ("change for row_count < 5", ["not_enforced"]),
        ("row_count > ${LEAST}", ["not_enforced"]),
        ("missing_cuont(code) = 0", ["unverified"]),
        ("invalid_count(code) = 0: {valid valeus: [a]}", ["unverified"]),
        ("type: duplicate_percent", ["not_enforced"]),
        ("type: duplicate_percent\ncolumns: [code]", ["unverified"]),
        ("type: rows_exsit", ["unverified"]),
        ("checks for other:\n  - row_count > 0", ["unverified"]),
        ("checks for t: [", ["unverified"]),
        ("failed rows: {fail query: \"select * from read_csv('t.csv')\"}", ["unverified"]),
    ],
)
def test_a_soda_rule_gives_sodas_verdict(clauses, implementation, states):
    assert [clause["state"] for clause in clauses(quality=[soda(implementation)])] == states


def test_on_a_property_the_column_is_that_property_and_the_rules_severity_counts(clauses):
    (clause,) = clauses(on_code=[soda({"type": "duplicate_count", "must_be_less_than": 1}, severity="warning")])
    assert (clause["id"], clause["state"]) == ("t.code:rule", "warn")


@pytest.mark.parametrize("text", ["< 5%", "<= 33.33", "> 0", "= 0", "!= 12.5", "between (0.12 and 66.67)", ">= 2.675"])
def test_a_percentage_is_judged_as_if_it_had_been_rounded(text):
    stated = read_condition(text)
    unrounded = stated.before_rounding()
    for rows in (3, 8, 800, 4_000, 20_000):
        for count in range(min(rows, 1_100) + 1):
            rounded = Fraction(str(round(count * 100 / rows, 2)))
            assert unrounded.holds(Fraction(100 * count, rows)) == stated.holds(rounded), (count, rows)


@pytest.mark.parametrize(
    ("columns", "state", "reason"),
    [
        ({"required": ["ID"], "forbidden": ["ssn*"], "minCount": 5, "maxCount": 5}, "pass", "are as stated"),
        ({"required": ["x"], "allowed": ["id", "code", "amount"]}, "fail", "x is absent, parent is not allowed"),
        ({"positions": {"id": 2}, "types": {"code": "date"}}, "fail", "id is in position 1, code is read as string"),
        ({"maxCount": 3}, "fail", "it has 5 columns"),
        ({"requierd": ["id"]}, "unverified", "did you mean 'required'"),
        ({}, "unverified", "must be a map"),
    ],
)
def test_a_rule_about_columns(clauses, columns, state, reason):
    (clause,) = clauses(quality=[soda({"columns": columns}, engine="lakepact")])
    assert (clause["state"], reason in clause["reason"]) == (state, True), clause


@pytest.mark.parametrize(
    ("settings", "state"),
    [({}, "fail"), ({"severity": "warn"}, "warn"), ({"where": "id = 3"}, "pass"), ({"where": "id >"}, "unverified")],
)
def test_a_relationship_has_its_own_severity_and_a_where_that_leaves_its_target_whole(clauses, settings, state):
    customs = [{"property": f"lakepact.{name}", "value": value} for name, value in settings.items()]
    link = {"id": "rule", "from": "t.parent", "to": "t.id", "customProperties": customs}
    assert [clause["state"] for clause in clauses(relationships=[link])] == [state]
