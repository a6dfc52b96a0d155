"""Groups, `--where` and other contracts' tables on the command line."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

import lakepact as api
from tests.sql.test_rule_groups import ours
from tests.support.commands import lakepact
from tests.support.contracts import contract_text, settings
from tests.support.schemas import valid

PROPERTIES = [{"name": "id", "logicalType": "integer"}, {"name": "shop"}, {"name": "x", "logicalType": "integer"}]
SHARE = {"id": "share", **ours(metric="nullValues", column="x", unit="percent", mustBeLessThan=30, groupBy="shop")}
UNKNOWN_SHOP = 'SELECT t.id, shops.* FROM t JOIN "shops/a.yaml#shops" ON shops.code = t.shop WHERE shops.closed'


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("t.csv").write_text("id,shop,x\n1,a,1\n2,b,\n3,b,2\n4,b,2\n5,\x1b[2J,\n")


def check(*rules, arguments=(), **more):
    Path("c.yaml").write_text(contract_text({"properties": PROPERTIES, "quality": list(rules), **more}))
    return lakepact("check", "c.yaml", "t.csv", *arguments)


def test_broken_groups_are_a_table_in_text_and_in_junit():
    table = ["shop     observed  rows", "\\x1b[2J      100%     1", "b        33.3333%     3"]
    assert "\n".join(" " * 14 + line for line in table) in check(SHARE).output
    junit = ElementTree.fromstring(check(SHARE, arguments=["--format", "junit"]).stdout)
    assert junit.find("*/*/failure").text.splitlines()[:3] == table
    valid("check", check(SHARE, arguments=["--format", "json"]).json)


def test_a_mistyped_group_is_reported_with_its_line():
    done = check({"id": "typo", **ours(metric="rowCount", mustBeGreaterThan=0, groupBy="shops")})
    line = Path("c.yaml").read_text().splitlines().index("  - id: typo") + 1
    assert done.exit_code == 3
    assert f"t:typo (line {line})" in done.output
    assert "there is no column 'shops'; did you mean 'shop'?" in done.output


@pytest.mark.parametrize("scope", [{"groupBy": "shop"}, {"arguments": {"where": "x > 0"}}])
def test_a_sql_rule_is_told_where_its_scope_belongs(scope):
    done = check({"type": "sql", "query": "SELECT avg(x) FROM {object}", "mustBe": 2, **scope})
    assert (done.exit_code, "in the `implementation` of a lakepact rule" in done.output) == (2, True), done.output


def test_a_where_that_is_only_a_number_is_explained():
    done = check({"id": "r", **ours(metric="rowCount", mustBe=3, where="x")})
    assert (done.exit_code, "x is not a boolean; compare it with something" in done.output) == (3, True)


def test_explain_shows_the_grouped_query():
    queries = check(SHARE, arguments=["--explain", "--format", "json"]).json["suites"][0]["queries"]
    assert sum("GROUP BY" in query["sql"] and "LIMIT 100002" in query["sql"] for query in queries) == 1


def test_where_takes_the_place_of_the_contracts_slice():
    done = check(SHARE, arguments=["--where", "id < 2"], customProperties=settings(where="id > 1"))
    assert (done.exit_code, "only where id < 2" in done.output) == (0, True)
    assert api.check("c.yaml", "t.csv", where="id < 2").state == "pass"
    assert api.check("c.yaml", "t.csv").state == "fail"


@pytest.mark.parametrize(
    ("where", "exit_code", "says"),
    [
        (" ", 2, "--where is empty"),
        ("id <", 2, "--where cannot be used: the SQL does not parse"),
        ("id IN (SELECT 1)", 2, "it must be a condition on one row"),
        ("idd > 1", 3, "the --where of t cannot be applied: there is no column 'idd'; did you mean 'id'?"),
        ("id > 99", 1, "t:notEmpty"),
    ],
)
def test_a_bad_where_never_passes(where, exit_code, says):
    done = check(arguments=["--where", where])
    assert (done.exit_code, says in done.output) == (exit_code, True), done.output


def write_shops(**more):
    Path("shops").mkdir()
    Path("shops/shops.csv").write_text("code,closed,owner\na,false,SECRET-A\nb,true,SECRET-B\n")
    people = [{"name": "people", "properties": [{"name": "id", "classification": "pii"}]}]
    Path("shops/people.yaml").write_text(contract_text(id="people", schema=people))
    owner = {"name": "owner", "relationships": [{"to": "people.yaml#schema/people/properties/id"}]}
    shops = {"name": "shops", "properties": [{"name": "code"}, {"name": "closed", "logicalType": "boolean"}, owner]}
    server = {"server": "dev", "type": "local", "path": "shops.csv", "format": "csv"}
    Path("shops/a.yaml").write_text(contract_text(id="shops", schema=[shops | more], servers=[server]))


def test_a_query_reads_another_contracts_table_and_hides_what_that_hides():
    write_shops()
    rule = {"id": "open", **ours(failedRows=UNKNOWN_SHOP)}
    done = check(rule, arguments=["--format", "json", "--lineage", "events.jsonl"])
    clause = next(clause for clause in done.json["clauses"] if clause["id"] == "t:open")
    assert (clause["observed"], clause["samples"][0]["value"]) == (3, "id=2, code=b, closed=true, owner=(masked)")
    (other,) = done.json["suites"][0]["also_read"]
    last_event = json.loads(Path("events.jsonl").read_text().splitlines()[-1])
    assert [Path(dataset["name"]).name for dataset in last_event["inputs"]] == ["t.csv", "shops.csv"]
    assert last_event["inputs"][1]["facets"]["version"]["datasetVersion"] == other["snapshot"]["id"]

    Path("other.csv").write_text("code,closed,owner\nb,false,x\n")
    assert check(rule, arguments=["shops=other.csv"]).exit_code == 0


def test_the_values_of_another_contracts_object_with_viewers_are_masked():
    write_shops(customProperties=settings(viewers=["finance"]))
    assert "id=2, code=(masked), closed=(masked)" in check({"id": "open", **ours(failedRows=UNKNOWN_SHOP)}).output


def test_a_bare_name_finds_the_contract_that_a_relationship_leads_to():
    write_shops()
    rule = {"id": "closed", "type": "sql", "query": "SELECT count(*) FROM shops WHERE closed", "mustBe": 0}
    assert 'name another contract\'s object with its file, as "shops.odcs.yaml#shops"' in check(rule).output
    related = check(
        rule, relationships=[{"from": "schema/t/properties/shop", "to": "shops/a.yaml#schema/shops/properties/code"}]
    )
    assert "the query returned 1; expected 0" in related.output


@pytest.mark.parametrize(
    ("table", "says"),
    [
        ("shops/a.yaml#shop", "shops/a.yaml has no object 'shop'; did you mean 'shops'?"),
        ("none.yaml#shops", "no contract is found there"),
        ("https://example.com/a.yaml#shops", "nothing is fetched"),
        ("shops/shops.csv", "not an object of this contract"),
    ],
)
def test_a_table_that_no_contract_declares_is_not_read(table, says):
    write_shops()
    done = check({"id": "r", "type": "sql", "query": f'SELECT count(*) FROM "{table}"', "mustBe": 2})
    assert (done.exit_code, says in done.output) == (3, True), done.output
