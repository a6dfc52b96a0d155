"""`where`, `nulls` and `failedRows`, on both engines."""

import json

import pytest

from lakepact.records import to_json
from tests.support.contracts import compiled, contract_text

PROPERTIES = [
    {"name": "id", "logicalType": "integer"},
    {"name": "status", "logicalType": "string"},
    {"name": "a", "logicalType": "integer"},
    {"name": "b", "logicalType": "integer"},
    {"name": "price", "logicalType": "number"},
    {"name": "email", "logicalType": "string", "classification": "pii"},
]
DATA = """SELECT id, status, a, b, CAST(price AS DOUBLE) AS price, email, 'SECRET-' || id AS note, [id] AS ids
FROM (VALUES (1, 'paid', 1, 2, 1.5, 'SECRET-A'), (2, 'paid', NULL, 2, 2.5, 'SECRET-B'),
    (3, 'new', 77, 0, 100, 'SECRET-B'), (4, NULL, 8, 2, NULL, NULL), (4, 'new', NULL, 0, 4, NULL)
) v(id, status, a, b, price, email)"""
PAID = "status = 'paid'"


def ours(**implementation):
    return {"type": "custom", "engine": "lakepact", "implementation": implementation}


def expectation(name, where, **kwargs):
    return ours(engine="great-expectations", implementation={"type": name, "kwargs": kwargs}, where=where)


def text_of(**rules):
    quality = [{"id": name, **rule} for name, rule in rules.items()]
    return contract_text({"properties": PROPERTIES, "quality": quality})


def values(result):
    return [sample["value"] for sample in result.samples]


def test_where_narrows_every_kind_of_rule(engine):
    rules = {
        "share": ours(metric="nullValues", column="a", unit="percent", mustBe=0, where=PAID),
        "count": {"metric": "rowCount", "mustBe": 2, "arguments": {"where": "status <> 'paid'"}},
        "repeats": ours(metric="duplicateValues", arguments={"properties": ["id"], "where": "status IS NOT NULL"}),
        "guarded": ours(predicate="a / b < 1", nulls="pass", where="b <> 0"),
        "values": ours(column="a", values={"maximum": 5}, where="id > 3"),
        "mean": expectation("expect_column_mean_to_be_between", PAID, column="price", max_value=2),
        "copies": expectation("expect_column_values_to_be_unique", "b = 0", column="status", mostly=0.9),
        "shared": ours(query="SELECT sum(price) FROM {object}", mustBe=4, where=PAID),
        "alone": ours(query="SELECT count(*) FROM (SELECT DISTINCT b FROM t) AS bs", mustBe=0, where=PAID),
        "picked": ours(failedRows="SELECT id FROM t WHERE a IS NULL", where=PAID),
        "nothing": ours(predicate="a > 0", where="status = 'payed'"),
        "mistyped": ours(predicate="a > 0", where="staus = 'paid'"),
    }
    results = engine.check(text_of(**rules), t=DATA)
    assert {name: results.of(f"t:{name}") for name in rules} == {
        "share": ("fail", 50),
        "count": ("pass", 2),
        "repeats": ("pass", 0),
        "guarded": ("fail", 1),
        "values": ("fail", 1),
        "mean": ("pass", 2),
        "copies": ("fail", 2),
        "shared": ("pass", 4),
        "alone": ("fail", 1),
        "picked": ("fail", 1),
        "nothing": ("pass", 0),
        "mistyped": ("unverified", None),
    }
    assert results["t:alone"].reason == "the query returned 1; expected 0"
    assert results["t:nothing"].reason.endswith("no row matches its `where`")
    assert results["t:mistyped"].reason.endswith("there is no column 'staus'; did you mean 'status'?")
    assert results.of("t:notEmpty") == ("pass", 5)


def test_nulls_offend_unless_they_pass_and_the_reason_counts_them(engine):
    results = engine.check(text_of(strict=ours(predicate="a < b"), lax=ours(predicate="a < b", nulls="pass")), t=DATA)
    assert (results.of("t:strict"), results.of("t:lax")) == (("fail", 4), ("fail", 2))
    assert "in 2 of them the predicate is null" in results["t:strict"].reason
    assert "null" not in results["t:lax"].reason


def test_failed_rows_are_counted_and_shown_without_sensitive_values(engine):
    queries = {
        "picked": "SELECT o.id, a, email FROM {object} AS o WHERE o.a > 70",
        "star": "SELECT * FROM t WHERE a > 70",
        "computed": "SELECT a - b AS gap, upper(email) AS who, price, ids FROM t WHERE a > 70",
        "repeated": "SELECT email, count(*) AS n FROM t WHERE email IS NOT NULL GROUP BY email HAVING count(*) > 1",
        "renamed": "WITH c AS (SELECT id, email AS status, note AS n FROM t) SELECT * FROM c WHERE id = 1",
        "listed": "SELECT * FROM (SELECT id, email FROM t) AS s(x, y) WHERE x = 1",
        "union": "SELECT id, status FROM t WHERE id = 1 UNION ALL SELECT id, email FROM t WHERE id = 2",
        "joined": "SELECT * FROM (SELECT email, id FROM t) x JOIN (SELECT a, id FROM t) y USING (id) WHERE id = 1",
        "scalar": "SELECT id, (SELECT max(email) FROM t) AS top FROM t WHERE id = 1",
    }
    results = engine.check(text_of(**{name: ours(failedRows=query) for name, query in queries.items()}), t=DATA)
    assert {name: (results[f"t:{name}"].observed, values(results[f"t:{name}"])) for name in queries} == {
        "picked": (1, ["id=3, a=77, email=(masked)"]),
        "star": (1, ["a=77, id=3, status=new, b=0, price=100.0, email=(masked)"]),
        "computed": (1, ["gap=77, who=(masked), price=100.0, ids=(masked)"]),
        "repeated": (1, ["email=(masked), n=2"]),
        "renamed": (1, ["id=1, status=(masked), n=(masked)"]),
        "listed": (1, ["x=1, y=(masked)"]),
        "union": (2, ["id=1, status=(masked)", "id=2, status=(masked)"]),
        "joined": (1, [{"duckdb": "email=(masked), id=1, a=1", "athena": "id=1, email=(masked), a=1"}[engine.name]]),
        "scalar": (1, ["id=1, top=(masked)"]),
    }
    assert "SECRET" not in json.dumps(to_json(results.report.record()))


def test_failed_rows_take_thresholds(engine):
    repeats = "SELECT id FROM t GROUP BY id HAVING count(*) > 1"
    rules = {
        "few": ours(failedRows=repeats, mustBeLessThan=2),
        "share": ours(failedRows=repeats, unit="percent", mustBeLessThan=20),
        "fraction": ours(failedRows="SELECT id FROM t WHERE a IS NULL", threshold=0.4),
        "mistyped": ours(failedRows="SELECT idd FROM t WHERE a > 1000"),
    }
    results = engine.check(text_of(**rules), t=DATA)
    assert [results.of(f"t:{name}") for name in rules] == [("pass", 1), ("fail", 20), ("pass", 2), ("unverified", None)]


@pytest.mark.parametrize(
    ("rule", "reason"),
    [
        ({"metric": "rowCount", "mustBe": 1, "arguments": {"were": PAID}}, "did you mean 'where'?"),
        ({"metric": "rowCount", "mustBe": 1, "arguments": {"where": ""}}, "`where` must be a SQL condition"),
        ({"metric": "rowCount", "mustBe": 1, "arguments": {"where": [PAID]}}, "`where` must be a SQL condition"),
        ({"metric": "rowCount", "mustBe": 1, "arguments": {"where": None}}, "`where` must be a SQL condition"),
        ({"metric": "rowCount", "mustBe": 1, "arguments": {"groupBy": None}}, "`groupBy` must name a column"),
        (ours(predicate="a > 0", where="(a - 1)"), "`where` cannot be used: it gives a number"),
        (ours(metric="rowCount", unit="percent", mustBeGreaterThan=90, where=PAID), "would always be 100%"),
        (ours(predicate="a > 0", were=PAID), "did you mean 'where'?"),
        (ours(predicate="a > 0", where="status ="), "`where` cannot be used: the SQL does not parse"),
        (ours(predicate="a > 0", where="a IN (SELECT 1)"), "`where` cannot be used: it must be a condition on one row"),
        (ours(metric="rowCount", mustBe=1, where=PAID, arguments={"where": PAID}), "`where` is given twice"),
        (ours(query="SELECT 1", mustBe=1, where=PAID), "which the query does not read"),
        (ours(predicate="a > 0", nulls="ignore"), "`nulls` must be pass or fail"),
        (ours(failedrows="SELECT * FROM t"), "did you mean 'failedRows'?"),
        (ours(failedRows="SELECT * FROM t", predicate="a > 0"), "'predicate' does not go with 'failedRows'"),
        (ours(failedRows="SELECT 1 WHERE FALSE"), "reads no table"),
        (ours(failedRows="DELETE FROM t"), "only a read-only SELECT is run"),
        (ours(failedRows="SELECT * FROM t", threshold=0.1, mustBe=0), "both `threshold` and an operator"),
        (ours(failedRows="SELECT DISTINCT a FROM t", action="quarantine"), "only rows of the object can be"),
    ],
)
def test_a_mistake_leaves_the_rule_unverified(rule, reason):
    clause = next(clause for clause in compiled(text_of(rule=rule)).clauses if clause.id == "t:rule")
    assert clause.enforcement == "unverified"
    assert reason in clause.reason
