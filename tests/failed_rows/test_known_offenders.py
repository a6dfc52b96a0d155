"""`lakepact accept`: known offenders warn, and a new one fails."""

from pathlib import Path

import pytest
import yaml

from tests.failed_rows.conftest import Project
from tests.support.commands import lakepact
from tests.support.contracts import settings

KEY = {"name": "id", "logicalType": "integer", "primaryKey": True}
DAY = {"name": "day", "logicalType": "date"}
X = {"name": "x", "logicalType": "integer", "required": True}
DAILY, CLAUSE = settings(period="day"), "t.x:required"


def table(*rows):
    """Each row is an id, a day of June and x."""
    listed = ", ".join(f"({key}, DATE '2026-06-{day:02}', {x or 'NULL'}::INT)" for key, day, x in rows)
    return f"FROM (VALUES {listed}) v(id, day, x)"


def verdict(clause):
    accepted = clause.get("accepted")
    return (clause["state"], accepted["known"], accepted["new"]) if accepted else (clause["state"],)


def test_a_new_offender_fails_though_as_many_were_fixed(project):
    project.contract([KEY, DAY, X])
    project.data(table((1, 1, None), (2, 1, None), (3, 1, 7)))
    assert project.accept(CLAUSE).exit_code == 0
    known = project.clause(CLAUSE)
    assert (known["state"], known["observed"], "2 accepted, 0 new" in known["reason"]) == ("warn", 2, True)

    project.data(table((1, 1, None), (2, 1, 7), (3, 1, None)))
    swapped = project.clause(CLAUSE)
    assert (verdict(swapped), [sample["key"] for sample in swapped["samples"]]) == (("fail", 1, 1), [{"id": "3"}])
    rows = project.failed_rows("--suite", "known.yaml")
    assert [(row["id"], row["lakepact_accepted"]) for row in rows] == [(1, [CLAUSE]), (3, [])]

    project.data(table((1, 1, 7)))
    assert verdict(project.clause(CLAUSE)) == ("pass",)


def test_the_date_fails_it(files):
    files.contract([KEY, DAY, X])
    files.data(table((1, 1, None)))
    files.accept(CLAUSE)
    assert files.clause(CLAUSE, "--as-of", "2026-06-30T23:59:59Z")["state"] == "warn"
    late = files.clause(CLAUSE, "--as-of", "2026-07-01T00:00:00Z")
    assert (late["state"], "accepted only until 2026-07-01" in late["reason"]) == ("fail", True)


@pytest.mark.parametrize("key", [KEY | {"classification": "pii"}, {"name": "id"}], ids=["sensitive", "none"])
def test_with_no_key_to_list_each_period_has_a_count(project, key):
    project.contract({"properties": [key, DAY, X], "customProperties": DAILY})
    project.data(table((98761, 1, None), (98762, 1, None), (98763, 2, 7)))
    written = project.accept(CLAUSE, out=()).stdout
    assert yaml.safe_load(written)["clauses"][CLAUSE]["accepted"]["offenders"] == [{"period": "2026-06-01", "count": 2}]
    assert "9876" not in written
    Path("known.yaml").write_text(written)
    assert verdict(project.clause(CLAUSE)) == ("warn", 2, 0)
    project.data(table((98761, 1, None), (98762, 1, 7), (98763, 2, None)))
    moved = project.clause(CLAUSE)
    assert (verdict(moved), "1 new in 2026-06-02" in moved["reason"]) == (("fail", 1, 1), True)
    assert [sample["period"] for sample in moved["samples"]] == ["2026-06-02"] * ("primaryKey" in key)


@pytest.mark.parametrize(("count", "how"), [(10_000, "keys"), (10_001, "count")])
def test_at_most_ten_thousand_keys_are_listed(files, count, how):
    files.contract({"properties": [KEY, DAY, X], "customProperties": DAILY})
    files.data(f"SELECT i AS id, DATE '2026-06-01' AS day, NULL::INT AS x FROM range({count}) r(i)")
    files.accept(CLAUSE)
    assert f"{how}:" in Path("known.yaml").read_text()
    assert verdict(files.clause(CLAUSE)) == ("warn", count, 0)


def test_a_further_copy_of_a_repeated_key_is_new(project):
    project.contract([KEY, DAY, X])
    project.data(table((1, 1, 7), (1, 1, 7), (2, 1, 7)))
    project.accept("t:primaryKey")
    assert verdict(project.clause("t:primaryKey")) == ("warn", 1, 0)
    project.data(table((1, 1, 7), (1, 1, 7), (1, 1, 7), (2, 1, 7), (2, 1, 7)))
    assert verdict(project.clause("t:primaryKey")) == ("fail", 1, 2)


def test_a_grouped_rule_and_a_relationship(project):
    daily = {"id": "daily", "metric": "nullValues", "mustBeLessThan": 2, "arguments": {"groupBy": "day"}}
    project.contract([KEY, DAY, {"name": "x", "quality": [daily], "relationships": [{"to": "t.id"}]}])
    old = [(1, 1, None), (2, 1, None), (3, 2, None), (4, 2, 9)]
    project.data(table(*old))
    assert project.accept("t.x:daily", "--clause", "t.x:foreignKey").exit_code == 0
    assert [verdict(project.clause(f"t.x:{name}")) for name in ("daily", "foreignKey")] == [
        ("warn", 2, 0),
        ("warn", 1, 0),
    ]
    project.data(table(*old, (5, 2, None), (6, 2, 9)))
    grouped = project.clause("t.x:daily")
    assert (verdict(grouped), verdict(project.clause("t.x:foreignKey"))) == (("fail", 2, 2), ("fail", 1, 1))
    assert "; 2 accepted, 2 new" in grouped["reason"]
    assert grouped["expected"] == "less than 2 in each group, or only accepted offenders"


def test_offenders_accepted_in_a_file_are_known_in_the_lake(files, on_trino):
    types = {"n": "number", "at": "timestamp", "code": "string"}
    properties = [X, *({"name": name, "logicalType": of, "primaryKey": True} for name, of in types.items())]
    files.contract(properties)
    files.data(("t.csv", "n,at,code,x\n1.50,2026-06-01T10:00:00.500Z,007,\n1e3,2026-06-01T12:00:00+02:00,,\n"))
    files.accept(CLAUSE)
    lake = Project(on_trino)
    lake.contract(properties)
    lake.data(
        "FROM (VALUES (1.5::DOUBLE, TIMESTAMP '2026-06-01 10:00:00.5', '007', NULL::INT), "
        "(1000, TIMESTAMP '2026-06-01 10:00:00', NULL, NULL)) v(n, \"at\", code, x)"
    )
    assert verdict(lake.clause(CLAUSE)) == ("warn", 2, 0)


def test_a_later_run_looks_for_new_offenders_only_in_changed_partitions(lake):
    lake.table("id bigint, x int", "dt date")
    for day in ("2026-06-01", "2026-06-02"):
        lake.add_day(day, f"({day[-1]}::BIGINT, NULL::INT)", "id, x")
    Path("c.yaml").write_text(lake.contract([KEY, X, {"name": "dt", "logicalType": "date"}]))
    lakepact("accept", "c.yaml", "--clause", CLAUSE, "--until", "2999-01-01", "--reason", "old", "--out", "known.yaml")
    check = ["check", "c.yaml", "--suite", "known.yaml", "--format", "json"]
    assert "finding new offenders of t.x:required" in lakepact(*check, "--explain").stdout
    assert lakepact(*check).json["state"] == "warn"
    assert lakepact(*check).json["suites"][0]["queries"] == []
    lake.add_day("2026-06-03", "(3::BIGINT, NULL::INT)", "id, x")
    later = lakepact(*check).json
    assert (later["state"], later["suites"][0]["partitions"]) == ("fail", {"total": 3, "read": 1})


def test_the_gate_releases_known_offenders_and_blocks_new_ones(files):
    files.contract([KEY, X])
    files.data(("t.csv", "id,x\n1,\n"))
    files.accept(CLAUSE)
    for rows, exit_code in [("1,\n2,7\n", 0), ("1,7\n2,\n", 1)]:
        Path("new.csv").write_text(f"id,x\n{rows}")
        assert (
            lakepact(
                "gate", "c.yaml", "new.csv", "--into", "out", "--suite", "known.yaml", "--as-of", "2026-06-15"
            ).exit_code
            == exit_code
        )


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_an_existing_suite_file_keeps_the_rest_of_its_text(files, encoding, newline):
    files.contract([KEY, DAY, X])
    files.data(table((1, 1, None), (2, 1, None)))
    held = f"# ours\nkind: Suite\nid: ours\ncontract: case\nclauses:\n  {CLAUSE}:\n    severity: critical  # é\n"
    Path("known.yaml").write_text(held, encoding=encoding, newline=newline)
    files.accept(CLAUSE)
    files.data(table((2, 1, None)))
    assert files.accept(CLAUSE).exit_code == 0
    assert Path("known.yaml").read_text(encoding).startswith(held)
    files.data(table((1, 1, None), (2, 1, None)))
    assert verdict(files.clause(CLAUSE)) == ("critical", 1, 1)


def test_keys_that_yaml_would_change_stay_text(files):
    files.contract([KEY | {"logicalType": "string"}, X])
    files.data(
        "SELECT unnest(['007', 'null', 'no', '1e3', '', ' a', '2026-06-01', 'a: b', chr(10), '😀']) AS id, "
        "NULL::INT AS x"
    )
    files.accept(CLAUSE)
    assert verdict(files.clause(CLAUSE)) == ("warn", 10, 0)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["t.x:requird"], "did you mean 't.x:required'"),
        (["t:primaryKey"], "nothing to accept"),
        (["t:many"], "does not count offending rows"),
        ([CLAUSE, "--until", "soon"], "not an ISO 8601 date"),
        ([CLAUSE, "--reason", " "], "--reason is empty"),
        ([CLAUSE, "--out", "c.yaml"], "is not a suite file"),
        ([CLAUSE], "could not be told from these"),
    ],
)
def test_what_cannot_be_accepted_is_refused(files, arguments, cause):
    many = {"id": "many", "metric": "rowCount", "mustBeGreaterThan": 9}
    files.contract({"properties": [KEY | {"classification": "pii"}, DAY, X], "quality": [many]})
    files.data(table((1, 1, None)))
    done = files.accept(*arguments)
    assert (done.exit_code, cause in done.output, Path("known.yaml").exists()) == (2, True, False), done.output


def test_a_key_that_has_changed_is_never_a_pass(files):
    files.contract([KEY, DAY, X])
    files.data(table((1, 1, None)))
    files.accept(CLAUSE)
    files.contract([KEY, DAY | {"primaryKey": True}, X])
    done = files.run("check", "--suite", "known.yaml")
    assert (done.exit_code in (1, 3), "run `lakepact accept` again" in done.output) == (True, True)
