import json

import pytest

from lakepact.api import as_of_time
from lakepact.documents.document import read_document
from lakepact.engines.engine import AthenaOptions
from lakepact.errors import Refused
from lakepact.local.lake_folder import LakeMirror
from lakepact.model.targets import GLUE_CATALOG, Access, CatalogTable, LocalFiles, S3Path
from lakepact.runner.context import RunContext
from lakepact.runner.contract import check_contract
from lakepact.sources.source import Sources
from lakepact.stack.access_policy import AccessPolicy
from lakepact.stack.teams import SCHEMA, read_teams
from tests.support.contracts import Results, compiled, contract_text
from tests.support.engines import write_parquet
from tests.support.schemas import published, valid

ROLE = "arn:aws:iam::111122223333:role/hr-checks"
TEAMS = read_teams(
    f"""
teams:
  shop:
    databases: [Shop, shop_*, undeployed]
    prefixes: [s3://lake/shop, "s3://lake/landing/*/shop/", "s3://lake/tmp-shop*", "s3://shop-*/out/", "s3://lake/[a]/"]
  hr:
    databases: [hr, partner.hr]
    prefixes: [s3://payroll]
    role: {ROLE}
  platform: {{databases: ["*"], prefixes: ["s3://*"], role: "{ROLE}"}}
""".encode()
)
OWN = {"forbidden_databases": ["lakepact_1"], "forbidden_buckets": ["results"]}
REACH = AccessPolicy(TEAMS, ["shop*", "hr"], ["lake", "shop-*"], **OWN)


def target(text):
    if "://" in text:
        return S3Path(text, None)
    return CatalogTable(*[GLUE_CATALOG, *text.split(".")][-3:], Access())


@pytest.mark.parametrize(
    ("team", "name"),
    [
        ("shop", "shop.orders"),
        ("shop", "shop_eu.orders"),
        ("shop", "s3://lake/shop"),
        ("shop", "s3a://lake/shop/orders/"),
        ("shop", "s3://lake/shop/**/*.parquet"),
        ("shop", "s3://lake/shop/a..b/at=12%3A00/"),
        ("shop", "s3://lake/landing/2026/shop/*.csv"),
        ("shop", "s3://lake/tmp-shop-1/a.csv"),
        ("shop", "s3://shop-eu/out/a.csv"),
        ("shop", "s3://lake/landing/x/shop"),
        ("hr", "partner.hr.people"),
        ("hr", "s3://payroll/*"),
    ],
)
def test_a_team_reaches_what_it_was_given(team, name):
    assert REACH.refusal_for(team)(target(name)) is None


@pytest.mark.parametrize(
    ("team", "name", "reason"),
    [
        ("shop", "hr.people", "teams.yaml does not give the database hr to the team 'shop'"),
        ("shop", "shopping.lists", "does not give"),
        ("shop", "partner.shop.orders", "does not give the database partner.shop"),
        ("platform", "partner.hr.people", "does not give"),
        ("shop", "undeployed.t", "outside the stack's LakeDatabases"),
        ("Shop", "shop.orders", "has no team 'Shop'"),
        ("shop", "s3://lake/shopping/", "does not give"),
        ("shop", "s3://lake/Shop/", "does not give"),
        ("shop", "s3://lake/shop*", "does not give"),
        ("shop", "s3://lake/shop?/a", "does not give"),
        ("shop", "s3://lake/sho[p-z]/a", "does not give"),
        ("shop", "s3://lake/**/shop/", "does not give"),
        ("shop", "s3://lake/landing/*/shop/", "does not give"),
        ("shop", "s3://lake//shop/", "does not give"),
        ("shop", "s3://lake/a/", "does not give"),
        ("shop", "s3://lake", "does not give"),
        ("shop", "s3://shop-eu/hr/out/", "does not give"),
        ("hr", "s3://payroll-2/a", "does not give"),
        ("shop", "s3://lake/shop/../hr/", "has a . or .."),
        ("shop", "s3://lake/shop/*/../../hr/", "has a . or .."),
        ("shop", "s3://lake/shop/%2E%2e/hr/", "has a . or .."),
        ("shop", "s3://lake/shop/..\\hr/", "has a . or .."),
        ("platform", "s3://resul*/runs/", "whole name of a bucket"),
        ("platform", "s3://lake@results/runs/", "whole name of a bucket"),
        ("platform", "s3://results/samples/", "belongs to the stack itself"),
        ("platform", "s3n://RESULTS", "belongs to the stack itself"),
        ("platform", "lakepact_1.t_0", "belongs to the stack itself"),
        ("platform", "alias.lakepact_1.t_0", "belongs to the stack itself"),
    ],
)
def test_and_nothing_else(team, name, reason):
    assert reason in REACH.refusal_for(team)(target(name))


def test_without_teams_every_team_reaches_what_was_named_at_deployment():
    refusal = AccessPolicy(None, ["shop", "lake*"], ["lake", "res*"], **OWN).refusal_for("anyone")
    assert [refusal(target(place)) for place in ("shop.orders", "lake_2.t", "s3://lake/a/*")] == [None] * 3
    for outside in ("hr.people", "other.shop.orders", "s3://lake-2/a", "lakepact_1.t", "s3://results/runs/"):
        assert refusal(target(outside))
    assert refusal(LocalFiles(("orders.csv",)))


def test_an_empty_list_of_teams_gives_nothing():
    assert AccessPolicy(read_teams(b"teams: {}"), ["*"], ["*"]).refusal_for("shop")(target("shop.orders"))


def test_teams_are_stored_in_the_format_that_they_are_written_in():
    assert published("teams").items() >= SCHEMA.items()
    assert read_teams(json.dumps(valid("teams", TEAMS.to_json())).encode()) == TEAMS
    assert [TEAMS.role_of(team) for team in ("hr", "shop", "nobody")] == [ROLE, None, None]


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("", 1, "empty"),
        ("shop: {databases: [shop]}", 1, "teams"),
        ("teams:\n  shop:\n    database: [shop]", 3, "did you mean 'databases'"),
        ("teams:\n  shop:\n    databases: shop", 3, "a list"),
        ("teams:\n  shop:\n    databases:\n    - a, b", 4, "is not a database"),
        ("teams:\n  shop:\n    databases: ['*.shop']", 3, "is not a database"),
        ("teams:\n  shop:\n    prefixes: [lake/shop]", 3, "s3://bucket/folder/"),
        ("teams:\n  shop:\n    role: checks", 3, "a role's ARN"),
        ("teams:\n  a/b: {}", 2, "cannot name a team"),
        ("teams:\n  shop: {}\n  shop: {}", 3, "shop"),
    ],
)
def test_a_mistake_is_refused_with_its_line(text, line, message):
    with pytest.raises(Refused) as refusal:
        read_teams(text.encode())
    assert any(diagnostic.line == line and message in diagnostic.message for diagnostic in refusal.value.diagnostics), (
        refusal.value
    )


def contract_of_shop(schema, **more):
    servers = [{"server": "lake", "type": "athena", "schema": "shop"}]
    return compiled(contract_text(schema=schema, servers=servers), refusal_of=REACH.refusal_for("shop"), **more)


@pytest.mark.parametrize(
    "query",
    [
        "SELECT count(*) FROM hr.people",
        "SELECT count(*) FROM hr.orders",
        "SELECT count(*) FROM partner.shop.orders",
        'SELECT count(*) FROM "hr.people"',
        "SELECT count(*) FROM information_schema.tables",
        "SELECT (SELECT max(pay) FROM hr.people) FROM orders",
        "WITH people AS (SELECT 1) SELECT count(*) FROM hr.people",
        "SELECT count(*) FROM orders WHERE id IN (TABLE hr.people)",
        "SELECT count(*) FROM TABLE(system.query(query => 'SELECT * FROM hr.people'))",
        "SELECT count(*) FROM read_parquet('s3://payroll/a.parquet')",
        "SELECT count(*) FROM 's3://payroll/a.parquet'",
    ],
)
def test_a_sql_rule_can_name_no_table_but_the_contracts_own(query):
    contract = contract_of_shop([{"name": "orders", "quality": [{"type": "sql", "query": query, "mustBe": 0}]}])
    assert [clause.enforcement for clause in contract.clauses if clause.id == "orders:sql"] == ["unverified"]


def test_nothing_is_read_of_an_object_out_of_reach_by_a_rule_or_a_relationship(athena, tmp_path):
    LakeMirror().load("hr", "people", write_parquet(tmp_path / "people.parquet", "SELECT 1 AS id"))
    LakeMirror().load("shop_reach", "orders", write_parquet(tmp_path / "orders.parquet", "SELECT 1 AS id"))
    people = {"name": "people", "physicalName": "hr.people", "properties": [{"name": "id"}]}
    links = [{"to": "people.id"}, {"to": "hr.yaml#/schema/people/properties/id"}]
    orders = {
        "name": "orders",
        "physicalName": "shop_reach.orders",
        "properties": [{"name": "id", "relationships": links}],
        "quality": [{"type": "sql", "query": "SELECT count(*) FROM hr.people", "mustBe": 1}],
    }
    theirs = read_document(contract_text(schema=[people]).encode(), "hr.yaml")
    contract = contract_of_shop([orders, people], sibling=lambda _: theirs)
    with Sources(AthenaOptions()) as sources:
        results = Results(check_contract(contract, RunContext(sources, as_of_time(None))))
    assert results.of("orders:present")[0] == "pass"
    for clause in ("people:present", "orders:sql", "orders.id:foreignKey", "orders.id:foreignKey#2"):
        assert results.of(clause) == ("unverified", None)
        assert "teams.yaml does not give the database hr" in results[clause].reason
