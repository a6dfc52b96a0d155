"""`--failed-rows`: every offending row, with the clauses that it breaks and its place."""

import re
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import pytest

from lakepact.runner.cost import CostTracker
from tests.agreement.test_offenders import OFFENDING_IDS, ORDERS, ROWS
from tests.failed_rows.conftest import rows_in
from tests.support.commands import lakepact
from tests.support.engines import write_parquet
from tests.support.schemas import valid

ID = {"name": "id", "logicalType": "integer"}
AMOUNT = {"name": "amount", "logicalType": "integer", "required": True, "logicalTypeOptions": {"minimum": 0}}
EMAIL = {"name": "email", "logicalType": "string", "classification": "pii"}


def ids_by_clause(rows):
    found = {}
    for row in rows:
        for clause_id in row["lakepact_clauses"]:
            found.setdefault(clause_id, []).append(int(row["id"]))
    return {clause_id: sorted(ids) for clause_id, ids in found.items()}


def rule(name, **implementation):
    return {"id": name, "type": "custom", "engine": "lakepact", "implementation": implementation}


def test_each_row_is_listed_once_with_every_clause_that_it_breaks(project):
    project.contract(ORDERS)
    project.data(ROWS)
    rows = project.failed_rows()
    assert (ids_by_clause(rows), len(rows)) == (OFFENDING_IDS, 4)
    assert all(row["lakepact_file"].endswith(".parquet") for row in rows)
    assert valid("check", project.done.json)["failed_rows"] == {"path": "bad.parquet", "rows": 4, "unlisted": []}
    assert project.done.exit_code == 1


def test_values_keep_their_types_and_every_digit(project):
    types = {"big": "integer", "price": "number", "ratio": "number", "day": "date", "at": "timestamp", "note": "string"}
    nested = {"name": "tags", "logicalType": "array", "items": {"logicalType": "string"}}
    project.contract([AMOUNT, nested, *({"name": name, "logicalType": of} for name, of in types.items())])
    project.data(
        """SELECT -1 AS amount, ['a, b', NULL] AS tags, 9007199254740993 AS big, 1.10::DECIMAL(9, 2) AS price,
        0.1::DOUBLE + 0.2 AS ratio, DATE '2026-06-01' AS day, TIMESTAMP '2026-06-01 01:02:03.004' AS "at", '' AS note"""
    )
    (row,) = project.failed_rows()
    assert [row[name] for name in ("tags", "big", "price", "ratio", "day", "note")] == [
        ["a, b", None],
        2**53 + 1,
        Decimal("1.10"),
        0.1 + 0.2,
        date(2026, 6, 1),
        "",
    ]
    assert row["at"].replace(tzinfo=UTC) == datetime(2026, 6, 1, 1, 2, 3, 4000, UTC)


def test_sensitive_and_undeclared_values_are_masked_unless_asked_for(project):
    address = {"name": "address", "logicalType": "object", "properties": [{"name": "city"}, EMAIL]}
    project.contract([AMOUNT, EMAIL, address])
    project.data(
        "SELECT -1 AS amount, 'SECRET1' AS email, 'SECRET2' AS extra, "
        "{city: 'Oslo', email: 'SECRET3', other: 'SECRET4'} AS address"
    )
    (row,) = project.failed_rows()
    assert "SECRET" not in repr(row)
    assert (row["email"], row["extra"], row["address"]["city"]) == ("(masked)", "(masked)", "Oslo")
    assert repr(project.failed_rows("--unmasked")).count("SECRET") == 4
    assert "SECRET" not in project.done.output


def test_a_folder_does_not_give_a_sensitive_value_away(lake):
    lake.table("amount int, email string")
    lake.put_parquet("t/SECRET/0.parquet", "SELECT -1 AS amount, 'SECRET' AS email")
    Path("c.yaml").write_text(lake.contract([AMOUNT, EMAIL]))
    lakepact("check", "c.yaml", "--failed-rows", "bad.csv")
    assert [row["lakepact_file"] for row in rows_in("bad.csv")] == ["(masked)/0.parquet"]


def test_a_grouped_rule_lists_only_the_offenders_of_groups_that_break(project):
    def each(name, metric, **limit):
        return {"id": name, "metric": metric, "arguments": {"groupBy": "shop"}, **limit}

    rules = [
        each("share", "nullValues", unit="percent", mustBeLessThan=50),
        each("none", "nullValues", mustBe=0),
        each("repeats", "duplicateValues", mustBeLessOrEqualTo=1),
    ]
    project.contract([ID, {"name": "shop"}, {"name": "x", "logicalType": "integer", "quality": rules}])
    project.data(
        "FROM (VALUES (1, 'a', NULL), (2, 'a', 1), (3, 'a', 1), (4, NULL, NULL), (5, NULL, 1), (6, 'b', 1), "
        "(7, 'b', 1), (8, 'b', 1)) v(id, shop, x)"
    )
    assert ids_by_clause(project.failed_rows()) == {"t.x:share": [4], "t.x:none": [1, 4], "t.x:repeats": [6, 7, 8]}


def test_rules_with_a_filter_or_a_query_list_their_rows(project):
    rules = [
        rule("picked", failedRows="SELECT id FROM {object} WHERE amount > 7"),
        rule("summed", failedRows="SELECT min(id) AS id, email FROM {object} GROUP BY email HAVING count(*) > 1"),
        rule("narrow", predicate="amount < 5", where="id > 1"),
        {"id": "many", "metric": "rowCount", "mustBeGreaterThan": 9},
    ]
    project.contract({"properties": [ID, AMOUNT, EMAIL], "quality": rules})
    project.data("FROM (VALUES (1, 9, 'SECRET'), (2, 6, 'SECRET'), (3, 1, 'b')) v(id, amount, email)")
    rows = project.failed_rows()
    assert ids_by_clause(rows) == {"t:picked": [1], "t:summed": [1], "t:narrow": [2]}
    assert "SECRET" not in repr(rows)
    assert [(clause["id"], clause["has_rows"]) for clause in project.done.json["failed_rows"]["unlisted"]] == [
        ("t:many", False)
    ]


def test_only_the_partitions_with_offenders_are_read(project, tmp_path, monkeypatch):
    monkeypatch.setattr("lakepact.sources.files.source.LARGE_BYTES", 0)
    for day, rows in {1: "(10, 1), (11, 9)", 2: "(20, 7), (21, 8)", 3: "(30, 1), (30, 6)"}.items():
        write_parquet(tmp_path / "t" / f"dt=2026-06-0{day}" / "0.parquet", f"FROM (VALUES {rows}) v(id, amount)")
    project.data(tmp_path / "t")
    queries, execute = [], CostTracker.execute
    monkeypatch.setattr(CostTracker, "execute", lambda own, query: queries.append(query) or execute(own, query))
    for implementation, wanted, days in [
        ({"predicate": "amount <> 7"}, [20], {"2"}),
        ({"metric": "duplicateValues", "column": "id"}, [30, 30], {"3"}),
        ({"metric": "duplicateValues", "column": "amount"}, [10, 30], set()),
        ({"predicate": "amount < 5", "threshold": 0.5, "groupBy": "dt", "where": "id < 30"}, [20, 21], {"2"}),
        ({"predicate": "amount < 5", "threshold": 0.5, "groupBy": "id"}, [11, 20, 21], set()),
    ]:
        properties = [ID, AMOUNT, {"name": "dt", "logicalType": "date"}]
        project.contract({"properties": properties, "quality": [rule("r", **implementation)]})
        assert sorted(row["id"] for row in project.failed_rows()) == wanted
        if project.engine.name == "athena":
            assert {*re.findall(r"2026-06-0(\d)", queries[-1].sql.text)} == days


def test_more_rows_than_one_page_of_athenas_results(project):
    project.contract([ID, AMOUNT])
    project.data("SELECT i AS id, i % 2 - 1 AS amount FROM range(5000) r(i)")
    assert sorted(int(row["id"]) for row in project.failed_rows(file="bad.csv")) == [*range(0, 5000, 2)]


def test_a_text_file_gives_lines_and_what_was_written(files):
    files.contract([ID, AMOUNT, {"name": "note"}])
    files.data(("t.csv", 'id,amount,note\n1,1,"two\nlines"\n2,ten,a\n3,1,b,SECRET\n4,,c\n'))
    rows = files.failed_rows(file="bad.csv")
    assert [(row["lakepact_line"], row["lakepact_clauses"], row["amount"]) for row in rows] == [
        ("4", "t.amount:type", "ten"),
        ("5", "t:rows", ""),
        ("6", "t.amount:required", ""),
    ]
    assert {Path(row["lakepact_file"]).name for row in rows} == {"t.csv"}
    assert "SECRET" not in repr(rows)
    assert files.failed_rows("--unmasked")[1]["lakepact_text"] == "3,1,b,SECRET"


def test_a_cell_never_becomes_a_formula(files):
    notes = ["=1+1", "+a", "-b", "@c", " =d", "\t=e", "-1.5", "plain"]
    files.contract([AMOUNT, {"name": "=name", "logicalType": "string"}])
    files.data(f'SELECT -1 AS amount, unnest({notes!r}) AS "=name"'.replace("\\t", "\t"))
    rows = files.failed_rows(file="bad.csv")
    assert {row["'=name"] for row in rows} == {*(f"'{note}" for note in notes[:6]), "-1.5", "plain"}
    assert {row["amount"] for row in rows} == {"-1"}
    assert {row["=name"] for row in files.failed_rows()} == {*notes}


def test_a_passing_run_replaces_an_earlier_file_with_a_header(files):
    Path("bad.csv").write_text("old rows\n")
    files.contract([AMOUNT])
    files.data("SELECT 1 AS amount")
    done = files.run("check", "--failed-rows", "bad.csv")
    assert (done.exit_code, "0 failing rows in bad.csv" in done.output) == (0, True)
    assert Path("bad.csv").read_text() == "amount,lakepact_clauses,lakepact_file,lakepact_line\n"


def test_several_objects_share_the_file_and_what_is_unverified_is_named(files):
    files.contract(None, schema=[{"name": name, "properties": [AMOUNT]} for name in "tuv"])
    files.data("SELECT -1 AS amount")
    files.data(("u.csv", "amount\nx\n"), "u")
    assert [(row["lakepact_object"], row["amount"]) for row in files.failed_rows()] == [("t", "-1"), ("u", "x")]
    assert "v.amount:minimum" in [clause["id"] for clause in files.done.json["failed_rows"]["unlisted"]]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--failed-rows", "data/t.csv"], "is among the files that are read"),
        (["--failed-rows", "data/bad.csv"], "is among the files that are read"),
        (["--failed-rows", "bad.xlsx"], "ends in .csv or .parquet"),
        (["--failed-rows", "s3://bucket/bad.csv"], "give a path"),
        (["--failed-rows", "taken/bad.csv"], "cannot be written"),
        (["--failed-rows", "bad.csv", "--explain"], "no result for --failed-rows"),
        (["--unmasked"], "applies only to --failed-rows"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused_and_no_data_is_lost(files, arguments, cause):
    files.contract([AMOUNT])
    Path("data").mkdir()
    Path("taken").touch()
    Path("data/t.csv").write_text("amount\n-1\n")
    done = lakepact("check", "c.yaml", "t=data", *arguments)
    assert (done.exit_code, cause in done.output) == (2, True), done.output
    assert Path("data/t.csv").read_text() == "amount\n-1\n"


@pytest.mark.parametrize(("last", "exit_code", "more"), [("5", 0, []), ("-1", 1, [("5", "t.amount:minimum")])])
def test_the_gate_lists_what_it_quarantines_and_what_blocks(files, last, exit_code, more):
    aside = rule("small", predicate="amount < 100", action="quarantine")
    files.contract({"properties": [AMOUNT, EMAIL], "quality": [aside]})
    Path("t.csv").write_text(f"amount,email\n1,SECRET\n500,SECRET\n2,SECRET\n{last},SECRET\n")
    done = lakepact("gate", "c.yaml", "t.csv", "--into", "out", "--failed-rows", "bad.csv", "--format", "json")
    rows = rows_in("bad.csv")
    assert (done.exit_code, valid("gate", done.json)["failed_rows"]["rows"]) == (exit_code, len(rows))
    assert [(row["lakepact_line"], row["lakepact_clauses"]) for row in rows] == [("3", "t:small"), *more]
    assert "SECRET" not in repr(rows)


@pytest.mark.parametrize(("amounts", "lines"), [((500, 1, 500), ["2", "5"]), ((500, 1, 1), ["2"]), ((1, 1, 1), [])])
def test_the_gate_lists_what_a_grouped_rule_quarantines_in_a_group_that_holds(files, amounts, lines):
    aside = rule("small", predicate="amount < 100", groupBy="id", threshold=0.4, action="quarantine")
    files.contract({"properties": [ID, AMOUNT], "quality": [aside]})
    Path("t.csv").write_text("id,amount\n1,{}\n1,1\n1,{}\n2,{}\n".format(*amounts))
    done = lakepact("gate", "c.yaml", "t.csv", "--into", "out", "--failed-rows", "bad.csv", "--format", "json")
    assert (done.exit_code, done.json["failed_rows"]["unlisted"]) == (0, [])
    assert [row["lakepact_line"] for row in rows_in("bad.csv")] == lines
