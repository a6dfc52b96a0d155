"""A stack shows no value of a sensitive column, even one that it saw before the column was classified."""

import re
from datetime import timedelta

import pytest

from lakepact.stack.messages import SweepRequest
from lakepact.stack.sweep import sweep
from tests.stack.shop import FILE, KEY
from tests.support.contracts import contract_text
from tests.support.stacks import travel

SECRET = 9123456789


def largest(column):
    return {"type": "sql", "name": f"top_{column}", "query": f"SELECT max({column}) FROM t", "mustBeLessThan": 2}


def shown(stack):
    everything = [stack.compliance("case"), stack.history("case", "t"), stack.stores.results.read_json(KEY.incidents)]
    return str([*everything, stack.index()]).replace(",", "")


@pytest.mark.parametrize("is_dropped", [False, True])
def test_a_column_that_becomes_sensitive_loses_its_old_values(stack, shop, is_dropped):
    shop.fill(f"SELECT 7 AS id, {SECRET} AS pay")
    identifier, pay = ({"name": name, "logicalType": "integer"} for name in ("id", "pay"))
    rules = [largest("pay"), largest("id")]
    stack.send(FILE, shop.contract({"properties": [identifier, pay], "quality": rules}))
    stack.send(f"deliveries/sales/case/t/pay={SECRET}/1.csv", "id\n1\n")
    assert shown(stack).count(str(SECRET)) >= 5

    classified = {"properties": [identifier, pay | {"classification": "pii"}], "quality": [] if is_dropped else rules}
    stack.upload(FILE, shop.contract(classified, version="2.0.0").encode())
    stack.settle_without_runs()
    assert str(SECRET) not in shown(stack)
    stack.finish()
    assert str(SECRET) not in shown(stack)
    assert stack.history("case", "t")["clauses"]["t:top_id"]["runs"]["observed"][0] == 7
    stack.sweep(rebuild=True)
    assert str(SECRET) not in shown(stack)


def test_a_receipts_key_holds_no_folders_value(stack, monkeypatch):
    stack.send(FILE, contract_text("[{name: id}, {name: patient, classification: pii}]"))
    assert stack.send("deliveries/sales/case/t/patient=SECRET/SECRET.csv", "id\n1\n")["release"]
    (key,) = stack.stores.results.keys("receipts/deliveries/")
    assert key.startswith("receipts/deliveries/sales/case/t/patient=(masked)/(masked).csv/")
    travel(monkeypatch, hours=3)
    sweep(stack.stores, SweepRequest(full=True))
    assert stack.intercept("Gate") == []


@pytest.mark.parametrize(("contract_id", "row"), [("case", "a,1"), ("case", "a,x"), ("case", '"'), ("unknown", "a,1")])
def test_a_folder_that_is_named_by_a_value_alone_is_masked_everywhere(stack, monkeypatch, contract_id, row):
    stack.send(FILE, contract_text("[{name: id, logicalType: integer}, {name: patient, classification: pii}]"))
    events, results, releases = stack.on_bus(""), stack.stores.results, stack.stores.releases
    stack.upload(f"deliveries/sales/{contract_id}/t/SECRET/1980-02-03/SECRET.csv", f"patient,id\n{row}\n".encode())
    stack.finish()
    (key,) = results.keys("receipts/deliveries/")
    masked = f"deliveries/sales/{contract_id}/t/(masked)/(masked)/(masked).csv"
    assert (key.startswith(f"receipts/{masked}/"), results.read_json(key)["upload"]["key"]) == (True, masked)
    stored = [(name, bucket.read(name)) for bucket in (results, releases) for name in bucket.keys("")]
    assert not re.search("SECRET|1980-02-03", str([stored, events.news(), stack.index()]))
    travel(monkeypatch, hours=3)
    sweep(stack.stores, SweepRequest(full=True))
    assert stack.intercept("Gate") == []


def test_a_bare_folder_is_shown_until_its_object_has_a_sensitive_column(stack):
    stack.send(FILE, contract_text("[{name: id}]"))
    key = "deliveries/sales/case/t/north/1.csv"
    assert stack.send(key, "id\n1\n")["upload"]["key"] == key
    stack.send(FILE, contract_text("[{name: id, classification: pii}]", version="2.0.0"))
    assert stack.compliance("case")["deliveries"][0]["upload"]["key"] == key.replace("north", "(masked)")


def test_a_feed_with_a_sensitive_time_goes_stale_on_time(stack, monkeypatch):
    seen = {"name": "seen", "logicalType": "timestamp", "classification": "pii"}
    latency = [{"property": "latency", "value": 24, "unit": "h", "element": "t.seen"}]
    stack.send(FILE, contract_text([seen], slaProperties=latency))
    newest, listener = (stack.stores.now() - timedelta(hours=20)).replace(second=17), stack.listen()
    stack.send("deliveries/sales/case/t/1.csv", f"seen\n{newest:%Y-%m-%d %H:%M:%S}\n")
    travel(monkeypatch, hours=3.9)
    stack.sweep()
    assert listener.alerts() == []
    travel(monkeypatch, hours=5.1)
    stack.sweep()
    assert [alert["kind"] for alert in listener.alerts()] == ["stale_feed"]
    (release,) = stack.stores.activity.releases(KEY)
    assert ":00:00" in release.newest["sla:latency"]
    assert "hidden_age" not in str([stack.stores.releases.read(key) for key in stack.stores.releases.keys("")])
