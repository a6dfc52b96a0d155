"""In a stack, a finding opens an incident, is charted, and can be answered."""

import json
from datetime import UTC, datetime, timedelta

from lakepact.stack.ports import Stack
from tests.stack.shop import FILE
from tests.support.engines import write_parquet
from tests.support.stacks import travel
from tests.watch.tables import changed, declared, sales, watching


def test_a_finding_is_an_incident_and_an_expected_one_is_learned(stack, shop, monkeypatch):
    today, listener = datetime.now(UTC).date(), stack.listen()
    table = changed(sales(31, rows="300", start=f"DATE '{today}' - 30 + d::INT"), "d >= 29", shop="'narvik'")
    shop.fill(declared(table))
    stack.send(FILE, shop.contract(watching()))

    yesterday, clause = str(today - timedelta(1)), stack.clauses("case")["t:watch"]
    assert (clause["state"], [finding["period"] for finding in clause["findings"]]) == ("warn", [yesterday])
    assert [alert["clause"] for alert in listener.alerts()] == ["t:watch"]
    assert stack.compliance("case")["suites"][0]["watch"]["periods"][-1] == yesterday
    assert "oslo" in clause["reason"]
    assert "oslo" not in json.dumps(stack.runs())  # values expire with the samples

    (incident,) = stack.index()["incidents"]
    assert incident["periods"] == [yesterday]
    answer = {"ack": incident["id"], "expected": True, "by": "ada"}
    assert stack.send("responses/sales/1.json", json.dumps(answer))["accepted"]
    stack.check_again()
    assert stack.clauses("case")["t:watch"]["state"] == "warn"  # an answer turns nothing green
    travel(monkeypatch, days=1)
    stack.check_again()
    assert stack.clauses("case")["t:watch"]["state"] == "pass"


def test_the_gate_blocks_a_delivery_that_is_unlike_earlier_releases(stack, shop, tmp_path, monkeypatch):
    now = datetime.now(UTC)
    monkeypatch.setattr(Stack, "now", staticmethod(lambda: now))  # deliveries of one second must be told apart
    stack.send(FILE, shop.contract(watching(severity="fail"), servers=[]))

    def deliver(number, rows=300):
        file = write_parquet(tmp_path / "d.parquet", declared(f"FROM ({sales(10, rows=rows)}) WHERE d = {number}"))
        return stack.send(f"deliveries/sales/case/t/{number}.parquet", file.read_bytes())

    assert all(deliver(number)["release"] for number in range(8))
    assert len(stack.compliance("case")["suites"][0]["watch"]["periods"]) == 8
    short = deliver(8, rows=60)
    assert (short["release"], [finding["id"] for finding in short["findings"]]) == (None, ["t:watch"])

    (incident,) = stack.index()["incidents"]
    stack.send("responses/sales/1.json", json.dumps({"ack": incident["id"], "expected": True, "by": "ada"}))
    assert deliver(8, rows=60)["release"]
    assert deliver(9, rows=10)["release"] is None
