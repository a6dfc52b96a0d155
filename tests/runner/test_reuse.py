"""What a later run reads, on Trino."""

import json
import re

import pytest

from lakepact.records import to_json
from tests.sources.glue.tables import OPEN_CSV
from tests.support.commands import lakepact
from tests.support.contracts import settings
from tests.support.schemas import valid

DT = {"name": "dt", "logicalType": "string"}
KEY = {"name": "id", "logicalType": "integer", "primaryKey": True}
FRESH = [{"id": "fresh", "property": "latency", "value": 6, "unit": "h", "element": "t.seen"}]


def rule(query, **limit):
    return {"id": "rule", "type": "sql", "query": query, **(limit or {"mustBe": 0})}


def test_an_unchanged_table_is_not_read_and_a_changed_clause_measures_only_itself(lake):
    lake.table("id int, amount int")
    lake.put_parquet("t/0.parquet", "FROM (VALUES (1, 5), (1, -5)) t(id, amount)")

    def check(minimum=0, most=1, **options):
        amount = {"name": "amount", "logicalType": "integer", "logicalTypeOptions": {"minimum": minimum}}
        quality = [rule("SELECT avg(amount) FROM t", mustBeLessThan=most)]
        return lake.check({"properties": [KEY, amount], "quality": quality}, **options)

    first, again = check(), check(most=0)
    assert first.not_passing == {"t:primaryKey": ("fail", 1), "t.amount:minimum": ("fail", 1)}
    assert len(first.run.queries) == 3  # the scan, the samples of the repeated key, and the search for a segment
    assert (again.run.queries, again.run.bytes_scanned, again.run.estimated_dollars) == ([], 0, 0)
    assert again.not_passing == first.not_passing | {"t:rule": ("fail", 0)}
    assert [again[key].samples for key in first] == [result.samples for result in first.values()]
    assert again["t:rule"].reused_from
    assert again["t:rule"].assurance == "verified"
    assert again.run.reused_queries

    changed = check(minimum=-5)
    (query,) = changed.run.queries
    assert "DISTINCT" not in query
    assert changed.of("t.amount:minimum") == ("pass", 0)
    assert changed["t.amount:minimum"].reused_from is None
    assert not any(result.reused_from for result in check(minimum=-5, full=True).values())


def test_only_a_new_day_is_read_and_a_key_that_is_in_two_days_is_found(lake):
    lake.table("id int", "dt string")
    lake.add_day("01", "(1), (2)")
    lake.add_day("02", "(3), (4)")
    shape = {"properties": [KEY, DT], "quality": [rule("SELECT avg(id) FROM t", mustBe=3.5)]}
    assert len(lake.check(shape).run.queries) == 1

    lake.add_day("03", "(5), (6)")
    results = lake.check(shape)
    (query,) = results.run.queries
    assert """"dt" IN ('03')""" in query
    assert results.not_passing == {}
    assert (results.run.partitions.read, results.run.partitions.total) == (1, 3)

    lake.add_day("04", "(1), (6)")
    results = lake.check(shape)
    assert results.not_passing == {"t:primaryKey": ("fail", 2)}
    assert results["t:primaryKey"].samples == [{"value": "1", "copies": 2}, {"value": "6", "copies": 2}]

    lake.glue.delete_partition(DatabaseName=lake.name, TableName="t", PartitionValues=["04"])
    lake.s3.delete_object(Bucket=lake.name, Key="t/dt=04/0.parquet")
    results = lake.check(shape)
    assert (results.not_passing, results.run.queries) == ({}, [])


def test_a_first_run_holds_each_key_once_and_a_key_in_two_days_leaves_no_wrong_count_behind(lake):
    lake.table("id int", "dt string")
    for day in ("01", "02", "03"):
        lake.add_day(day, "(1), (2), (NULL)")
    first = lake.check([KEY, DT])
    assert first.not_passing == {"t:primaryKey": ("fail", 7)}
    assert not re.search("DISTINCT|GROUPING SETS", first.run.queries[0])

    # Whichever day was met first, the count of each of the others is unknown until it is read again.
    for day in ("01", "03"):
        lake.glue.delete_partition(DatabaseName=lake.name, TableName="t", PartitionValues=[day])
        lake.s3.delete_object(Bucket=lake.name, Key=f"t/dt={day}/0.parquet")
    assert lake.check([KEY, DT]).not_passing == {"t:primaryKey": ("fail", 1)}


@pytest.mark.parametrize("kind", ["csv", "projected", "path"])
def test_other_kinds_of_table_are_read_by_partition_too(lake, kind):
    def add(number, value):
        if kind == "csv":
            lake.put(f"t/n={number}/0.csv", f"{value},a\n")
            lake.partition(f"t/n={number}", number)
        else:
            lake.put_parquet(f"t/n={number}/0.parquet", f"SELECT {value} AS id, 'a' AS code")

    projection = {"enabled": "true", "n.type": "integer", "n.range": "1,3", "n.digits": "2"}
    if kind == "csv":
        lake.table("id int, code string", "n int", serde=OPEN_CSV)
    else:
        lake.table(
            "id int, code string", "n int", settings={f"projection.{key}": value for key, value in projection.items()}
        )
    properties = [
        KEY | {"logicalTypeOptions": {"minimum": 0}},
        {"name": "code"},
        {"name": "n", "logicalType": "integer"},
    ]
    shape = {"physicalName": lake.uri("t/") if kind == "path" else "t", "properties": properties}
    add("01", -1)
    lake.check(shape)
    add("02", -2)
    results = lake.check(shape)
    assert results.not_passing == {"t.id:minimum": ("fail", 2)}
    assert (results.run.partitions.read, len(results.run.queries)) == (1, 1)


def test_rules_that_are_added_up_from_partitions_round_as_the_engine_does(lake):
    values = [
        *("avg(price)", "avg(-price)", "avg(id)", "sum(price)", "avg(ratio)", "sum(id) / count(*)", "avg(price) / 7"),
        *("max(code) = 'é'", "date_diff('day', min(day), max(day))", "coalesce(sum(nullif(id, id)), 9)"),
        *("sum(CAST(ratio AS real))", "count(*) FILTER (WHERE id > 1) > 1"),
    ]
    shape = {"quality": [rule(f"SELECT {value} FROM t") | {"id": f"r{at}"} for at, value in enumerate(values)]}
    shape["properties"] = [{"name": name} for name in ("id", "price", "ratio", "code", "day", "dt")]
    lake.table("id int, price decimal(3,2), ratio double, code string, day date", "dt string")
    names = "id, price, ratio, code, day"
    lake.add_day("01", "(1, 1.01, 0.5::DOUBLE, 'é', DATE '2026-01-09')", names)
    lake.check(shape)
    lake.add_day("02", "(2, 1.02, 0.25::DOUBLE, 'z', DATE '2026-01-01'), (4, NULL, NULL, NULL, NULL)", names)
    merged = lake.check(shape)
    observed = [merged[f"t:r{at}"].observed for at in range(len(values))]
    assert observed == [1.02, -1.02, 7 / 3, 2.03, 0.375, 2, 0.15, 1, 8, 9, 0.75, 1]
    assert merged.not_passing == lake.check(shape, remembering=False).not_passing
    new_day, constants, whole = merged.run.queries
    assert whole.count("SUM(") == 1
    assert "'02'" in new_day
    assert " FROM " not in constants


def test_age_is_judged_anew_and_a_value_that_was_in_the_future_counts_once_it_is_not(lake):
    lake.table("seen timestamp")
    lake.put_parquet("t/0.parquet", "SELECT unnest(['2026-06-15 01:00', '2026-06-15 12:00'])::TIMESTAMP AS seen")
    hours = rule("SELECT date_diff('hour', min(seen), localtimestamp) FROM t")
    shape = {"properties": [{"name": "seen", "logicalType": "timestamp"}], "quality": [hours]}
    runs = [lake.check(shape, f"2026-06-15T{hour}:00:00Z", FRESH) for hour in ("02", "11", "13")]
    assert [run.of("sla:fresh") for run in runs] == [("pass", 1), ("fail", 10), ("pass", 1)]
    assert [run["t:rule"].observed for run in runs] == [1, 10, 12]
    assert [run.run.bytes_scanned > 0 for run in runs] == [True, False, True]


@pytest.mark.parametrize(("values", "are_named"), [(("oslo", "bergen"), False), (("2026-06-01", "2026-06-02"), True)])
def test_an_undeclared_partition_is_named_only_if_it_is_a_date(lake, values, are_named):
    lake.table("id int", "dt string")
    for value in values:
        lake.add_day(value, "(1)")
        results = lake.check({"properties": [{"name": "id", "required": True}]})
    assert (values[1] in json.dumps(to_json(results.report.record()))) == are_named


def test_no_sensitive_value_is_stored_or_named_in_a_query(lake):
    lake.table("id int", "dt string")
    secret = {"classification": "pii"}
    shape = {
        "properties": [KEY | secret, DT | secret],
        "quality": [rule("SELECT max(id) > 0 FROM t", mustBe=1), rule("SELECT sum(id) FROM t") | {"id": "sum"}],
    }
    lake.add_day("oslo", "(987654321)")
    lake.check(shape)
    lake.add_day("bergen", "(0)")
    results = lake.check(shape)
    assert results.not_passing == {"t:sum": ("fail", None)}
    for text in (lake.stored_text, json.dumps(to_json(results.report.record()))):
        assert not any(value in text for value in ("987654321", "oslo", "bergen"))


def test_a_rule_that_cannot_be_repeated_is_run_again_and_one_that_fails_takes_no_other(lake):
    lake.table("id int")
    lake.put_parquet("t/0.parquet", "FROM (VALUES (0), (2)) t(id)")
    quality = [rule("SELECT count_if(random() > 2) FROM t"), rule("SELECT sum(4 / id) FROM t") | {"id": "broken"}]
    shape = {
        "properties": [KEY],
        "quality": [*quality, rule("SELECT sum(4 / id) FROM t WHERE id > 0", mustBe=2) | {"id": "guarded"}],
    }
    assert lake.check(shape).not_passing == {"t:broken": ("unverified", None)}
    again = lake.check(shape)
    assert [bool(again[key].reused_from) for key in ("t:rule", "t:broken", "t:guarded")] == [False, False, True]


def test_explain_bounds_the_cost_and_a_run_over_its_budget_does_not_start(lake, athena, tmp_path):
    lake.table("id int")
    lake.put_parquet("t/0.parquet", "FROM (VALUES (1), (1)) t(id)")
    path = tmp_path / "contract.yaml"

    def command(*flags, **custom):
        path.write_text(lake.contract({"properties": [KEY], "customProperties": settings(**custom)}))
        return lakepact("check", path, *flags)

    before = len(athena.executions)
    explained = command("--explain", "--format", "json").json
    valid("explain", explained)
    assert "at most $0.0001. No query was run" in command("--explain").output
    assert command("--explain", budget=0.00004).exit_code == 3
    stopped = command(budget=0.00004)
    assert stopped.exit_code == 3
    assert "up to $0.00005, which is over its lakepact.budget of $0.00004" in stopped.output
    assert len(athena.executions) == before

    (suite,) = command("--format", "json").json["suites"]
    planned = explained["suites"][0]["queries"]
    assert suite["queries"] == [query["sql"] for query in planned]
    assert 0 < suite["bytes_scanned"] <= sum(query["most_bytes"] for query in planned)
    assert suite["estimated_dollars"] == explained["most_dollars"] == 0.0001
    assert "nothing scanned" in command(budget=0.00004).output

    # The budget has room for the verdict, and none for its samples.
    within = command("--full", "--format", "json", budget=0.00005).json
    assert (within["state"], within["suites"][0]["estimated_dollars"]) == ("fail", 0.00005)


def test_a_run_that_reaches_the_workgroups_cut_off_is_unverified_and_billed(lake, athena, monkeypatch):
    def cut_off(execution):
        execution.bytes_scanned = 2 * 10**9
        return {"State": "CANCELLED", "StateChangeReason": "Query cancelled! Bytes scanned limit was exceeded"}

    lake.table("id int")
    monkeypatch.setattr(athena, "_follow", cut_off)
    results = lake.check([KEY])
    assert {clause.state for clause in results.run.clauses} == {"unverified"}
    assert "workgroup's byte cut-off" in results["t:primaryKey"].reason
    assert results.run.summary().estimated_dollars == pytest.approx(0.01)
