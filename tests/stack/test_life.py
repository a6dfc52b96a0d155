"""One contract, from its first upload to its deletion."""

import json

import yaml

from lakepact.records import to_json
from tests.stack.shop import FILE, KEY
from tests.support.contracts import settings
from tests.support.documents import product
from tests.support.schemas import valid
from tests.support.stacks import travel

TUNING = "contracts/sales/tuning.yaml"
OWNED = {
    "team": {"name": "Sales data"},
    "support": [{"channel": "#sales-data", "url": "https://chat.example.com/sales-data"}],
}
ID = {"id": "p1", "name": "id", "logicalType": "integer", "required": True}


def suite_file(**keys):
    return yaml.safe_dump({"kind": "Suite", "id": "tuning", **keys})


def test_a_contract_lives_through_versions_edits_and_incidents(stack, shop):
    listener = stack.listen()
    assert stack.send(FILE, shop.contract([{**ID, "unique": True}], **OWNED))["diff"] is None
    (opened,) = listener.alerts()
    assert (opened["event"], opened["clause"], stack.states()) == ("opened", "t.id:required", {"case": "fail"})

    # The team tolerates the null, and adds a check of its own.
    positive = {"id": "positive", "predicate": "id IS NULL OR id > 0"}
    tuned = suite_file(contract="case", clauses={"t.id:required": {"mustBeLessThan": 2}}, checks=[positive])
    assert stack.send(TUNING, tuned)["contract"]["id"] == "case"
    clauses = stack.clauses("case")
    assert (clauses["t.id:required"]["state"], clauses["t.id:required"]["drifted"]) == ("pass", True)
    assert (clauses["t:positive"]["state"], clauses["t:positive"]["added"]) == ("pass", True)
    assert [(alert["event"], alert["incident"]) for alert in listener.alerts()] == [("resolved", opened["incident"])]

    # A new version drops a clause, adds one and moves the schedule. The team's edits are left alone.
    bounded = {**ID, "logicalTypeOptions": {"maximum": 1}}
    second = shop.contract([bounded], version="1.1.0", customProperties=settings(schedule="0 5 * * *"), **OWNED)
    diff = valid("diff", stack.send(FILE, second)["diff"])
    assert {change["subject"]: change["impact"] for change in diff["changes"]}.items() >= {
        "t.id:unique": "breaking",
        "t.id:maximum": "stricter",
    }.items()
    clauses = stack.clauses("case")
    states = {
        clause_id: clauses[clause_id]["state"]
        for clause_id in ("t.id:unique", "t.id:maximum", "t.id:required", "t:positive")
    }
    assert list(states.values()) == ["disabled", "fail", "pass", "pass"]
    assert stack.history("case", "t")["clauses"]["t.id:unique"]["runs"]["states"] == "pp-"
    assert stack.expressions() == ["cron(0 5 * * ? *)"]
    assert [version["version"] for version in stack.compliance("case")["versions"]] == ["1.0.0", "1.1.0"]
    valid("versions", stack.stores.results.read_json(KEY.versions))
    assert "positive" in json.dumps(stack.stores.published.export(KEY))
    assert [alert["clause"] for alert in listener.alerts()] == ["t.id:maximum"]

    # Without the suite file the contract's own threshold is back.
    stack.delete(TUNING)
    stack.finish()
    clauses = stack.clauses("case")
    assert (clauses["t.id:required"]["state"], clauses["t:positive"]["state"]) == ("fail", "disabled")
    assert [alert["clause"] for alert in listener.alerts()] == ["t.id:required"]

    stack.delete(FILE)
    stack.finish()
    assert (stack.states(), stack.expressions(), len(stack.runs())) == ({}, [], 4)
    assert [alert["event"] for alert in listener.alerts()] == ["closed", "closed"]
    assert stack.stores.published.export(KEY) is None


def test_history_and_an_open_incident_follow_a_rename(stack, shop):
    def named(table, column, version):
        properties = [{**ID, "name": column, "physicalName": "id"}]
        return shop.contract(
            {"id": "o1", "name": table, "physicalName": "t", "properties": properties}, version=version
        )

    listener = stack.listen()
    stack.send(FILE, named("t", "id", "1.0.0"))
    stack.send(FILE, named("orders", "order_id", "2.0.0"))
    assert stack.history("case", "orders")["clauses"]["orders.order_id:required"]["runs"]["states"] == "ff"
    assert "t.id:required" not in stack.clauses("case")
    assert (stack.incidents("case"), len(listener.alerts())) == ([("orders.order_id:required", True)], 1)

    stack.send(FILE, named("t", "id", "1.0.0"))
    before = stack.history("case", "t")
    assert before["clauses"]["t.id:required"]["runs"]["states"] == "fff"
    stack.sweep(rebuild=True)
    assert (stack.history("case", "t"), stack.compliance("case")["former_suites"]) == (before, [])


def test_a_suite_file_may_come_before_its_contract_and_give_it_a_table(stack, shop):
    receipt = stack.send(TUNING, suite_file(contract="case", target=f"{shop.database}.t"))
    assert receipt["accepted"]
    assert "takes effect when it arrives" in receipt["diagnostics"][-1]["message"]
    receipt = stack.send(FILE, shop.contract(servers=[{"server": "stream", "type": "kafka", "host": "broker"}]))
    assert (receipt["suites"][0]["target"], stack.states()) == (f"{shop.database}.t", {"case": "pass"})


def test_a_suite_stands_alone_is_linked_and_is_detached(stack, shop):
    own = {"target": f"{shop.database}.t", "checks": [{"id": "some", "metric": "rowCount", "mustBe": 3}]}
    stack.send(FILE, shop.contract([ID]))
    stack.send(TUNING, suite_file(**own))
    assert (stack.states(), len(stack.expressions())) == ({"case": "fail", "tuning": "pass"}, 2)

    assert stack.send(TUNING, suite_file(**own, link="case"))["change"] == "replaced"
    assert (stack.states(), len(stack.expressions())) == ({"case": "unverified"}, 1)
    assert stack.clauses("case")["t.id:required"]["state"] == "missing"

    stack.send(TUNING, suite_file(**own))
    assert stack.states() == {"case": "fail", "tuning": "pass"}


def test_another_teams_suite_file_changes_nothing(stack, shop):
    stack.send(FILE, shop.contract([ID]))
    theirs = suite_file(contract="case", clauses={"t.id:required": {"disabled": True}})
    assert "team web has no contract 'case'" in stack.send("contracts/web/t.yaml", theirs)["diagnostics"][-1]["message"]
    assert stack.states() == {"case": "fail"}


def test_a_suite_file_cannot_take_a_contracts_id(stack, shop):
    stack.send(FILE, shop.contract([ID]))
    receipt = stack.send(TUNING, suite_file(id="case", contract="case", clauses={"t.id:required": {"disabled": True}}))
    assert (receipt["accepted"], stack.states()) == (False, {"case": "fail"})


def test_a_products_port_is_unresolved_until_its_contract_arrives_and_alerts_name_it(stack, shop):
    def contract_node():
        return next(
            node
            for node in valid("graph", to_json(stack.stores.published.graph()))["nodes"]
            if node["kind"] == "contract"
        )

    receipt = stack.send("contracts/web/shop.yaml", json.dumps(product("case", ["case"])))
    assert (receipt["accepted"], contract_node()["resolved"]) == (True, False)
    listener = stack.listen()
    stack.send(FILE, shop.contract([ID]))
    assert contract_node()["resolved"]
    assert [product["id"] for product in listener.alerts()[0]["products"]] == ["case"]
    stack.delete("contracts/web/shop.yaml")
    stack.finish()
    assert [node["kind"] for node in to_json(stack.stores.published.graph().nodes)] == ["contract"]


def test_teams_yaml_decides_who_may_check_a_table(stack, shop):
    def teams(*databases):
        return yaml.safe_dump({"teams": {"sales": {"databases": list(databases)}}})

    stack.send(FILE, shop.contract())
    assert stack.send("teams.yaml", teams("another"))["accepted"]
    assert stack.states() == {"case": "unverified"}
    assert "teams.yaml does not give" in stack.clauses("case")["t:present"]["reason"]
    assert not stack.send("teams.yaml", "teams: [")["accepted"]
    assert (stack.states(), [refusal["key"] for refusal in stack.index()["refusals"]]) == (
        {"case": "unverified"},
        ["teams.yaml"],
    )
    stack.send("teams.yaml", teams(shop.database))
    assert (stack.states(), stack.index()["refusals"]) == ({"case": "pass"}, [])
    stack.send("teams.yaml", teams("another"))
    stack.delete("teams.yaml")
    stack.finish()
    assert stack.states() == {"case": "pass"}


def test_a_profile_is_taken_once_a_day_and_compared(stack, shop, monkeypatch):
    stack.send(FILE, shop.contract(customProperties=settings(profile=True)))
    shop.fill("SELECT unnest(range(100)) AS id")
    stack.check_again()
    assert stack.compliance("case")["suites"][0]["profile"]["latest"]["rows"] == 3
    travel(monkeypatch, days=1)
    stack.check_again()
    profile = stack.compliance("case")["suites"][0]["profile"]
    assert profile["latest"]["rows"] == 100
    assert "volume" in [alert["kind"] for alert in profile["comparison"]["alerts"]]

    secret = [{"name": "id", "logicalType": "integer", "classification": "pii"}]
    stack.send(FILE, shop.contract(secret, version="1.0.1", customProperties=settings(profile=True)))
    assert '"max"' in json.dumps(profile)
    assert '"max"' not in json.dumps(stack.compliance("case")["suites"][0]["profile"])
