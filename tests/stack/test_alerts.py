from datetime import UTC, datetime, timedelta

import boto3
import pytest
import yaml

from tests.stack.shop import FILE, REQUIRED
from tests.support.contracts import contract_text, settings
from tests.support.schemas import valid
from tests.support.stacks import Listener, on_moto, travel


def with_nulls(shop, count):
    shop.fill(f"SELECT if(range < {count}, NULL, range) AS id FROM range(100)")


def events_of(listener):
    """With one clause broken at a time, people and programs hear the same."""
    events = [alert["event"] for alert in listener.alerts()]
    assert [message["event"] for message in listener.messages()] == events
    return events


def test_a_failure_is_announced_once_again_when_markedly_worse_and_when_it_ends(stack, shop):
    listener, heard = stack.listen(), []
    with_nulls(shop, 2)
    stack.send(FILE, shop.contract(REQUIRED))
    heard.append(events_of(listener))
    for nulls in (2, 5, 6, 7, 0, 0, 1):
        with_nulls(shop, nulls)
        stack.check_again()
        heard.append(events_of(listener))
    assert heard == [["opened"], [], [], ["worse"], [], ["resolved"], [], ["opened"]]
    assert stack.incidents("case") == [("t.id:required", False), ("t.id:required", True)]


@on_moto
def test_an_alert_says_what_broke_whose_it_is_and_where_to_look(stack, shop):
    on_topic, on_bus = stack.listen(), Listener.on_bus(detail={"team": ["sales"]})
    owned = {"team": {"name": "Sales data"}, "support": [{"channel": "#sales", "url": "https://example.com/sales"}]}
    assert stack.send(FILE, shop.contract(REQUIRED, **owned))["diagnostics"] == []
    (alert,), (event,) = on_topic.alerts(), on_bus.news()
    assert (event["detail-type"], valid("alert", event["detail"])) == ("Incident Opened", alert)
    assert alert["text"].splitlines()[:5] == [
        "case: t.id:required (fail)",
        "Observed 1; expected exactly 0",
        "1 of 3 rows has no id",
        "Owner: Sales data (team sales)",
        "Support: #sales https://example.com/sales",
    ]


def test_a_contract_with_no_owner_gets_a_warning(stack, shop):
    (warning,) = stack.send(FILE, shop.contract())["diagnostics"]
    assert warning["level"] == "warning"
    assert "owner" in warning["message"]


@on_moto
def test_subscribers_filter_by_team_and_a_warning_pages_nobody(stack, shop):
    pager, sales, web = stack.listen(urgency=["page"]), stack.listen(team=["sales"]), stack.listen(team=["web"])
    for version, severity in [("1.0.0", "warn"), ("1.0.1", "critical")]:
        column = {"name": "id", "required": True, "customProperties": settings(severity=severity)}
        stack.send(FILE, shop.contract([column], version=version))
    assert [(alert["event"], alert["severity"]) for alert in sales.messages()] == [
        ("opened", "warn"),
        ("worse", "critical"),
    ]
    assert ([message["event"] for message in pager.messages()], web.messages()) == (["worse"], [])


def test_a_draft_alerts_nobody_until_it_is_active(stack, shop):
    listener = stack.listen()
    stack.send(FILE, shop.contract(REQUIRED, status="draft"))
    assert (events_of(listener), stack.incidents("case")) == ([], [("t.id:required", True)])
    stack.send(FILE, shop.contract(REQUIRED, version="1.0.1"))
    assert events_of(listener) == ["opened"]


def test_a_snooze_holds_an_alert_back_until_its_date(stack, shop, monkeypatch):
    listener, until = stack.listen(), f"{datetime.now(UTC) + timedelta(days=2):%Y-%m-%d}"
    snooze = {"kind": "Suite", "id": "quiet", "contract": "case", "clauses": {"t.id:required": {"snoozedUntil": until}}}
    stack.send("contracts/sales/quiet.yaml", yaml.safe_dump(snooze))
    stack.send(FILE, shop.contract(REQUIRED, customProperties=settings(schedule="0 0 29 2 *")))
    assert (stack.states(), events_of(listener)) == ({"case": "fail"}, [])
    assert until in stack.compliance("case")["incidents"][0]["muted"]
    travel(monkeypatch, days=3)
    stack.sweep()
    assert events_of(listener) == ["opened"]


@pytest.mark.parametrize("what_confirms_it", ["a second run", "six hours"])
def test_a_suite_that_stays_unverified_alerts_and_closes_no_incident(stack, shop, monkeypatch, what_confirms_it):
    stack.send(FILE, shop.contract(REQUIRED, customProperties=settings(schedule="0 0 29 2 *")))
    listener = stack.listen()
    shop.drop()
    stack.check_again()
    stack.sweep()
    assert (stack.states(), listener.alerts()) == ({"case": "unverified"}, [])
    if what_confirms_it == "six hours":
        travel(monkeypatch, hours=7)
        stack.sweep()
    else:
        travel(monkeypatch, seconds=2)  # runs are told apart by their times, in whole seconds
        stack.check_again()
    (alert,), (message,) = listener.alerts(), [new for new in listener.messages() if new["repeat"] == "0"]
    assert (alert["kind"], alert["urgency"], message["urgency"]) == ("unverified", "notify", "notify")
    assert stack.incidents("case") == [("t.id:required", True), ("unverified", True)]
    shop.fill("SELECT 1 AS id")
    stack.check_again()
    assert events_of(listener) == ["resolved", "resolved"]


def test_an_alert_quotes_no_data(stack, shop):
    listener = stack.listen()
    shop.fill("SELECT 'Trondheim' AS id")
    stack.send(FILE, shop.contract(REQUIRED))
    assert "Trondheim" in str(stack.clauses("case")["t.id:type"])
    assert "Trondheim" not in str(
        [listener.alerts(), listener.messages(), stack.runs(), stack.compliance("case")["incidents"]]
    )


@pytest.fixture
def feed(stack):
    """A contract with no table, whose deliveries may be a day old."""
    properties = [{"name": "at", "logicalType": "timestamp", "required": True}]
    sla = [{"property": "latency", "value": 1, "unit": "d", "element": "t.at"}]
    stack.send(FILE, contract_text(properties, slaProperties=sla))
    return lambda name, hours_old: (
        f"deliveries/sales/case/t/{name}.csv",
        f"at\n{(stack.stores.now() - timedelta(hours=hours_old)).isoformat()}\n".encode(),
    )


def test_a_blocked_delivery_is_announced_even_if_a_good_one_follows_at_once(stack, feed):
    listener = stack.listen()
    stack.upload(*feed("a", 30))
    stack.upload(*feed("b", 1))
    stack.finish()
    assert [(alert["kind"], alert["event"]) for alert in listener.alerts()] == [
        ("delivery", "opened"),
        ("delivery", "resolved"),
    ]
    stack.sweep(full=True)
    assert (listener.alerts(), stack.incidents("case")) == ([], [("delivery", False)])


def test_a_feed_whose_latest_release_has_gone_stale_is_announced(stack, feed, monkeypatch):
    listener = stack.listen()
    stack.send(*feed("a", 20))
    travel(monkeypatch, hours=3)
    stack.sweep()
    assert listener.alerts() == []
    travel(monkeypatch, hours=5)
    stack.sweep()
    assert [(alert["kind"], alert["clause"]) for alert in listener.alerts()] == [("stale_feed", "sla:latency")]
    assert "case: sla:latency is stale (fail)" in listener.messages()[0]["text"]
    stack.send(*feed("b", 1))
    assert events_of(listener) == ["resolved"]


def test_a_blocked_delivery_among_many_good_ones_is_announced(stack, feed, monkeypatch):
    monkeypatch.setattr("lakepact.stack.publishing.SHOWN_DELIVERIES", 1)
    listener = stack.listen()
    for name, hours_old in {"a": 30, "b": 31, "c": 1, "d": 2}.items():
        stack.upload(*feed(name, hours_old))
    stack.finish()
    assert events_of(listener) == ["opened", "resolved"]


def test_an_older_good_delivery_that_ends_late_resolves_nothing(stack, feed):
    listener = stack.listen()
    stack.upload(*feed("a", 1))
    (late,) = stack.intercept("Gate")
    stack.send(*feed("b", 30))
    stack.hand_to("Gate", late)
    stack.finish()
    assert (events_of(listener), stack.incidents("case")) == (["opened"], [("delivery", True)])


def test_a_delivery_too_large_to_gate_is_announced_without_its_sensitive_folder(stack, monkeypatch):
    monkeypatch.setattr("lakepact.stack.delivery.MAX_BYTES", 10)
    stack.send(FILE, contract_text("[{name: id}, {name: patient, classification: pii}]"))
    listener, folder = stack.listen(), "deliveries/sales/case/t/patient=SECRET"
    receipts = [stack.send(f"{folder}/{name}.csv", text) for name, text in {"a": "id\n1\n", "b": "id\n1\n" * 9}.items()]
    (alert,) = listener.alerts()
    assert "stage it as a table" in alert["summary"]
    latest = stack.stores.releases.read_json("releases/sales/case/t/latest.json")
    assert "SECRET" not in str([receipts, alert, listener.messages(), latest, stack.index()])

    stack.delete(f"{folder}/b.csv")
    stack.sweep(full=True)
    assert stack.index()["refusals"] == []


def test_a_new_version_does_not_resolve_a_clause_that_only_a_run_can_list(stack, shop):
    boto3.client("s3").create_bucket(Bucket=(bucket := f"{stack.stores.inbox.name}-lake"))
    boto3.client("s3").put_object(Bucket=bucket, Key="t.csv", Body=b"id\n1\n2,3\n")
    servers, listener = [{"server": "lake", "type": "s3", "location": f"s3://{bucket}/t.csv"}], stack.listen()
    stack.send(FILE, shop.contract(servers=servers))
    stack.upload(FILE, shop.contract(servers=servers, version="1.0.1").encode())
    stack.settle_without_runs()
    stack.finish()
    assert [(alert["event"], alert["clause"]) for alert in listener.alerts()] == [("opened", "t:rows")]


def test_a_table_that_breaks_in_every_column_does_not_flood_its_people(stack, shop):
    topic, bus = stack.on_topic(), stack.on_bus("Incident Opened")
    names = [f"c{number}" for number in range(23)]
    shop.fill(f"SELECT {', '.join(f'NULL::INT AS {name}' for name in names)}")
    stack.send(FILE, shop.contract([{"name": name, "required": True} for name in names]))
    texts = [new["Message"] for new in topic.news()]
    assert (len(texts), len(bus.news()), len(stack.incidents("case"))) == (1, 23, 23)
    assert "- and 18 more clauses, of case" in texts[0]


def test_a_clause_that_can_no_longer_be_enforced_is_not_resolved(stack, shop):
    shop.fill("SELECT 1 AS id", "p")
    parent = [{"id": "p", "name": "p", "properties": [{"id": "id", "name": "id"}]}]
    stack.send("contracts/sales/parent.yaml", shop.contract(None, id="parent", schema=parent))
    link = [{"to": "parent.yaml#/schema/p/properties/id"}]
    stack.send(FILE, shop.contract([{"name": "id", "relationships": link}]))
    ((clause, _),) = stack.incidents("case")
    stack.delete("contracts/sales/parent.yaml")
    stack.finish()
    assert (stack.clauses("case")[clause]["state"], stack.incidents("case")) == ("unverified", [(clause, True)])
