"""Grouped rules, and SQL across contracts, in the stack."""

import yaml

from tests.sql.test_rule_groups import ours
from tests.stack.shop import FILE, Shop

UNKNOWN = 'SELECT id FROM t WHERE id NOT IN (SELECT id FROM "parents.yaml#t")'


def send_child(stack, shop):
    stack.send(
        FILE, shop.contract({"properties": [{"name": "id"}], "quality": [{"id": "r", **ours(failedRows=UNKNOWN)}]})
    )


def parents(shop, table, **top):
    return shop.contract({"physicalName": table, "properties": [{"name": "id"}]}, **{"id": "parents", **top})


def verdict(stack):
    clause = stack.clauses("case")["t:r"]
    return clause["state"], clause["observed"]


def test_a_query_follows_the_other_contract_as_it_arrives_and_changes(stack, shop):
    shop.fill("SELECT 1 AS id", table="few")
    shop.fill("SELECT unnest([1, 2]) AS id", table="more")
    send_child(stack, shop)
    assert verdict(stack) == ("unverified", None)
    stack.send("contracts/other/parents.yaml", parents(shop, "few"))
    assert verdict(stack) == ("unverified", None)
    stack.send("contracts/sales/parents.yaml", parents(shop, "few", id="ours"))
    assert verdict(stack) == ("fail", 1)
    stack.send("contracts/sales/parents.yaml", parents(shop, "more", id="ours", version="2.0.0"))
    assert verdict(stack) == ("pass", 0)


def test_a_query_reads_no_table_that_the_team_may_not(stack, shop, tmp_path):
    elsewhere = Shop(tmp_path)
    stack.send("teams.yaml", yaml.safe_dump({"teams": {"sales": {"databases": [shop.database]}}}))
    stack.send("contracts/sales/parents.yaml", parents(elsewhere, "t"))
    send_child(stack, shop)
    assert verdict(stack) == ("unverified", None)
    assert "teams.yaml does not give the database" in stack.clauses("case")["t:r"]["reason"]


def test_a_grouped_clause_is_published_as_a_count_of_groups(stack, shop):
    rule = ours(metric="nullValues", column="id", unit="percent", mustBeLessThan=50, groupBy="id")
    stack.send(FILE, shop.contract({"properties": [{"name": "id"}], "quality": [{"id": "r", **rule}]}))
    clause = stack.clauses("case")["t:r"]
    assert [clause[key] for key in ("observed", "unit", "bounds", "group_unit")] == [1, "groups", [0], "percent"]
    assert clause["groups"] == [{"key": {"id": None}, "observed": 100, "rows": 1}]
    kept_for_good = [stack.stores.results.read(key) for key in stack.stores.results.keys("runs/")]
    assert [b'"groups"' in run for run in kept_for_good] == [False]
