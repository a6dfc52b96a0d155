"""What breaks in one table in one load is one incident, and one message for each team."""

import pytest
import yaml
from msgspec.structs import replace

from lakepact.monitoring.loads import offenders_of
from lakepact.monitoring.notices import notified
from lakepact.monitoring.visibility import Viewer
from lakepact.results.breakdowns import BrokenPeriod
from lakepact.results.verdicts import ClauseResult
from lakepact.stack.messages import PublishRequest
from lakepact.stack.publishing import publish
from lakepact.stack.reader import all_files
from tests.stack.on_call import FIVE, MONDAY, TUESDAY, contract, heard
from tests.stack.shop import mirror
from tests.support.contracts import compiled
from tests.support.documents import product
from tests.support.engines import write_parquet
from tests.support.schemas import valid

TEAMS = ["fin", "ml", "ops"]
SHARE = {"id": "few", "metric": "nullValues", "mustBeLessThan": 5, "unit": "percent"}
FRESH = {"id": "fresh", "property": "latency", "value": 1, "unit": "d", "element": "t.dt"}


@pytest.mark.slow
def test_each_bad_day_of_a_real_table_sends_each_team_one_message_with_the_day_and_the_file(stack, shop, tmp_path):
    def load(day, is_bad):
        folder, carrier = tmp_path / "t" / f"dt={day}", "if(origin = 'EWR', NULL, 'UA')" if is_bad else "'UA'"
        folder.mkdir(parents=True)
        rows = f"SELECT ['EWR', 'JFK', 'LGA'][range % 3 + 1] AS origin, {carrier} AS carrier FROM range(90)"
        write_parquet(folder / "0.parquet", rows)
        mirror().load(shop.database, "t", tmp_path / "t")

    by_origin = {"id": "by", "metric": "nullValues", "mustBe": 0, "arguments": {"groupBy": "origin"}}
    columns = [
        {"name": "dt", "logicalType": "date", "partitioned": True},
        {"name": "origin", "logicalType": "string"},
        {"name": "carrier", "logicalType": "string", "required": True, "quality": [by_origin]},
    ]
    topic, bus = stack.listen(), stack.listen()
    load("2026-05-31", is_bad=False)
    load(MONDAY, is_bad=True)
    for contract_id, team in FIVE.items():
        stack.upload(f"contracts/{team}/{contract_id}.yaml", shop.contract(columns, id=contract_id).encode())
    stack.finish()
    first = topic.messages()
    assert [alert["group"] for alert in bus.alerts()] == [first[0]["incident"]] * 10
    load(TUESDAY, is_bad=True)
    stack.check_again()
    for day, messages in {MONDAY: first, TUESDAY: topic.messages()}.items():
        assert heard(messages, "event", "urgency") == [(team, "opened", "page") for team in TEAMS]
        where = f"{day}, file s3://lake/{shop.database}/t/dt={day}/0.parquet, mostly where origin is 'EWR'"
        assert all(where in message["text"] and f"{day}: 30 of 90 rows" in message["text"] for message in messages)
    assert all("origin=EWR: 30, in 60 rows" in message["text"] for message in first)
    assert [(found["periods"], len(found["objects"])) for found in stack.index()["incidents"]] == [
        ([TUESDAY], 5),
        ([MONDAY], 5),
    ]
    (table_log,) = [key for key in stack.stores.results.keys("incidents/") if key.count("/") == 1]
    valid("table-incidents", stack.stores.results.read_json(table_log))


def test_a_message_names_the_load_the_worst_clauses_and_the_products(on_call):
    on_call.stack.send("contracts/ops/board.yaml", yaml.safe_dump(product("board", ["ops-a"])))
    on_call.add({"ops-a": "ops", "ops-b": "ops"}, team={"name": "Operations"})
    on_call.load(carrier=[MONDAY], dest=[MONDAY])
    (message,) = on_call.check()
    assert message["text"].splitlines() == [
        f"air.flights: 4 clauses in {MONDAY} (fail)",
        f"Where: air.flights, {MONDAY}, file dt={MONDAY}/0.parquet, mostly where origin is 'EWR'",
        "- ops-a, ops-b: t.carrier:required (fail): 10 rows have no carrier",
        f"    {MONDAY}: 10 of 90 rows",
        "- ops-a, ops-b: t.dest:required (fail): 10 rows have no dest",
        f"    {MONDAY}: 10 of 90 rows",
        "Owner: Operations (team ops)",
        "Affects: board",
        f"Acknowledge: lakepact ack {message['incident']} --team ops --stack {on_call.stack.stores.settings.name}",
    ]


@pytest.mark.parametrize("day", [MONDAY, None])
def test_contracts_that_meet_a_load_at_different_times_share_its_incident(on_call, day):
    on_call.add(FIVE)
    on_call.load(carrier=[day])
    messages = []
    for contract_id in FIVE:
        messages += on_call.check(contract_id)
        on_call.load(carrier=[day])  # good rows keep arriving
    assert heard(messages) == [(team, "opened") for team in TEAMS]
    assert [len(found["objects"]) for found in on_call.stack.index()["incidents"]] == [5]


def test_each_day_is_resolved_alone_and_a_team_hears_once_when_all_its_contracts_agree(on_call):
    on_call.add({"ops-a": "ops", "ops-b": "ops"})
    on_call.load(carrier=[MONDAY])
    (monday,) = on_call.check()
    on_call.load(carrier=[MONDAY, TUESDAY])
    (tuesday,) = on_call.check()
    assert on_call.check() == []
    on_call.load(carrier=[TUESDAY])
    assert on_call.check("ops-a") == []
    assert heard(on_call.check("ops-b"), "event", "urgency", "incident") == [
        ("ops", "resolved", "page", monday["incident"])
    ]
    assert [found["id"] for found in on_call.stack.index()["incidents"]] == [tuesday["incident"]]
    on_call.load(carrier=[MONDAY, TUESDAY])
    (again,) = on_call.check()
    assert (again["event"], f"in {MONDAY}" in again["text"]) == ("opened", True)
    events = [alert for alert in on_call.listener.alerts() if alert["contract"]["id"] == "ops-a"]
    assert [(alert["event"], alert["group"], alert["periods"]) for alert in events] == [
        ("opened", monday["incident"], [MONDAY]),
        ("worse", tuesday["incident"], [TUESDAY]),
        ("worse", again["incident"], [MONDAY]),
    ]


def test_a_day_within_a_clauses_share_is_not_news():
    suite = compiled(contract("a", columns=[{"name": "dest", "quality": [SHARE]}])).suites[0]
    result = ClauseResult(id="", pointer="", state="fail", observed=9, reason=None, assurance="attested", samples=[])
    days = [BrokenPeriod(period=TUESDAY, observed=1, rows=900), BrokenPeriod(period=MONDAY, observed=39, rows=900)]
    found = [offenders_of(replace(result, periods=periods), suite.checks["t.dest:few"]) for periods in (days, days[:1])]
    assert [offenders.periods for offenders in found] == [[MONDAY], []]


def test_of_two_contracts_that_race_only_one_alerts_their_team(on_call, monkeypatch):
    on_call.add({"ops-a": "ops", "ops-b": "ops"})
    on_call.load(carrier=[MONDAY])

    def overtaken(*arguments):
        monkeypatch.setattr("lakepact.stack.table_incidents.notified", notified)
        publish(on_call.stack.stores, PublishRequest("ops", "ops-a"), "the quick one")
        return notified(*arguments)

    monkeypatch.setattr("lakepact.stack.table_incidents.notified", overtaken)
    assert heard(on_call.check()) == [("ops", "opened")]


def test_a_table_that_breaks_every_day_keeps_every_period_in_ten_incidents(on_call):
    on_call.add({"ops-a": "ops"})
    days = [f"2026-06-{day:02}" for day in range(1, 13)]
    for count in range(1, 13):
        on_call.load(carrier=days[:count])
        assert heard(on_call.check()) == [("ops", "opened")]
    incidents = on_call.stack.index()["incidents"]
    assert (len(incidents), sorted(day for found in incidents for day in found["periods"])) == (10, days)


def test_two_tables_are_two_incidents(on_call):
    on_call.add({"ops-a": "ops"})
    on_call.add({"ops-b": "ops"}, table="planes")
    on_call.load(carrier=[MONDAY])
    on_call.load("planes", carrier=[MONDAY])
    assert heard(on_call.check(), "urgency") == [("ops", "page")] * 2


def test_a_message_waits_for_its_teams_other_run_but_not_for_long(on_call):
    on_call.add({"ops-a": "ops", "ops-b": "ops"})
    stores = on_call.stack.stores
    stores.activity.start_run(stores.published.contracts()[1], "t", "a slow one", stores.now())
    on_call.load(carrier=[MONDAY])
    assert (on_call.check("ops-a"), len(on_call.stack.index()["incidents"])) == ([], 1)
    assert heard(on_call.wait(11)) == [("ops", "opened")]


def test_the_watchs_later_finding_joins_the_incident_of_its_period(on_call):
    on_call.add({"ops-a": "ops"}, own={"watch": True})
    on_call.load(carrier=[MONDAY])
    on_call.check()
    on_call.load(carrier=[MONDAY], watch=[MONDAY])
    assert on_call.check() == []
    on_call.load(carrier=[MONDAY], watch=[MONDAY, TUESDAY])
    (message,) = on_call.check()
    assert (message["urgency"], f"{TUESDAY} has 9 rows" in message["text"]) == ("notify", True)
    assert MONDAY not in message["text"]


@pytest.mark.parametrize("order", [("ops-a", "fin-a"), ("fin-a", "ops-a")])
@pytest.mark.parametrize("lateness", [{"own": {"watch": True}}, {"slaProperties": [FRESH]}], ids=["watch", "freshness"])
def test_a_load_that_comes_late_and_bad_is_one_new_incident(on_call, order, lateness):
    on_call.add({"ops-a": "ops"}, columns=["carrier", {"name": "dt", "logicalType": "date"}], **lateness)
    on_call.add({"fin-a": "fin"})
    on_call.load(missing=[MONDAY])
    (late,) = on_call.check("ops-a")
    on_call.load(carrier=[MONDAY], watch=[MONDAY])
    messages = [message for contract_id in order for message in on_call.check(contract_id)]
    (bad,) = on_call.stack.index()["incidents"]
    assert heard(messages, "event", "incident") == [
        ("fin", "opened", bad["id"]),
        ("ops", "opened", bad["id"]),
        ("ops", "resolved", late["incident"]),
    ]


@pytest.mark.parametrize("order", [("ops-a", "fin-a"), ("fin-a", "ops-a")])
def test_a_bad_day_that_is_loaded_again_and_breaks_more_is_one_new_incident(on_call, order):
    on_call.add({"ops-a": "ops"})
    on_call.add({"fin-a": "fin"}, columns=["dest"])
    on_call.load(carrier=[MONDAY])
    (first,) = on_call.check()
    on_call.load(carrier=[MONDAY], dest=[MONDAY])
    one, other = (message["incident"] for contract_id in order for message in on_call.check(contract_id))
    assert one == other != first["incident"]


def test_a_warning_about_a_later_day_does_not_hide_the_day_and_the_file_of_a_failure(on_call):
    on_call.add({"ops-a": "ops"}, own={"watch": True})
    on_call.add({"ops-b": "ops"}, columns=["origin"], own={"watch": True})
    on_call.load(carrier=[MONDAY], watch=[TUESDAY])
    (message,) = on_call.check()
    assert f"Where: air.flights, {MONDAY}, file dt={MONDAY}/0.parquet" in message["text"]
    assert (f"t:watch (warn): {TUESDAY} has 9 rows" in message["text"], message["text"].count(TUESDAY)) == (True, 1)


@pytest.fixture
def downstream(on_call):
    """The table of ops-a feeds that of fin-a."""
    on_call.add({"fin-a": "fin"}, table="fares")
    on_call.add({"ops-a": "ops"})
    on_call.stack.send("contracts/fin/fares.yaml", yaml.safe_dump(product("fares", ["ops-a"], ["fin-a"])))
    return on_call


@pytest.mark.parametrize("order", [("ops-a", "fin-a"), ("fin-a", "ops-a")])
def test_a_table_whose_source_broke_in_the_same_period_notifies(downstream, order):
    downstream.load(carrier=[MONDAY])
    downstream.load("fares", carrier=[MONDAY])
    fares, flights = sorted(downstream.check(*order), key=lambda message: message["team"])
    assert (fares["urgency"], flights["urgency"]) == ("notify", "page")
    assert f"Upstream: the table of the contract ops-a broke in {MONDAY} too" in fares["text"]
    assert downstream.stack.compliance("fin-a")["table_incidents"][0]["upstream"]["id"] == flights["incident"]
    assert heard(downstream.listener.alerts(), "urgency") == [("fin", "notify"), ("ops", "page")]
    assert heard(downstream.wait(61), "repeat") == [("ops", "1")]

    downstream.load("fares", carrier=[MONDAY, TUESDAY])
    assert heard(downstream.check(), "urgency") == [("fin", "page")]


def test_a_page_whose_cause_is_found_upstream_later_is_not_repeated_and_its_end_reaches_the_pager(downstream):
    downstream.load(carrier=[MONDAY])
    downstream.load("fares", carrier=[MONDAY])
    assert heard(downstream.check("fin-a") + downstream.check("ops-a"), "urgency") == [("fin", "page"), ("ops", "page")]
    assert heard(downstream.wait(61), "repeat") == [("ops", "1")]
    downstream.load("fares")
    assert heard(downstream.check("fin-a"), "event", "urgency") == [("fin", "resolved", "page")]
    assert {alert["urgency"] for alert in downstream.listener.alerts()} == {"page"}


def test_tables_that_feed_each_other_both_page(downstream):
    downstream.stack.send("contracts/ops/back.yaml", yaml.safe_dump(product("back", ["fin-a"], ["ops-a"])))
    downstream.load(carrier=[MONDAY])
    downstream.load("fares", carrier=[MONDAY])
    assert heard(downstream.check(), "urgency") == [("fin", "page"), ("ops", "page")]


def test_a_shared_incident_shows_a_team_nothing_of_another(on_call):
    on_call.add({"ops-a": "ops"}, columns=["carrier"])
    on_call.add({"secret-a": "secret"}, columns=["secret_column"])
    on_call.load(carrier=[MONDAY], secret_column=[MONDAY])
    ours, theirs = sorted(on_call.check(), key=lambda message: message["team"])
    assert ours["incident"] == theirs["incident"]
    on_call.respond("secret", ack=ours["incident"], reason="a secret reason")
    files = dict(all_files(on_call.stack.stores.published, Viewer(frozenset({"ops"}))))
    events = [alert for alert in on_call.listener.alerts() if alert["team"] == "ops"]
    assert ours["incident"] in str(files["index.json"])
    assert "secret" not in str([files, ours, events, on_call.stack.compliance("ops-a")])


def test_a_reader_outside_the_team_is_not_shown_where_a_withheld_clause_broke(on_call):
    text = yaml.safe_load(contract("ops-a", own={"viewers": ["audit"]}))
    text["schema"].append({"name": "carrier", "properties": [{"name": "code"}]})
    on_call.load(carrier=[MONDAY])
    on_call.stack.send("contracts/ops/ops-a.yaml", yaml.safe_dump(text))
    files = {
        group: dict(all_files(on_call.stack.stores.published, Viewer(frozenset({group})))) for group in ("ops", "audit")
    }
    assert {group: "EWR" in str(seen["index.json"]) for group, seen in files.items()} == {"ops": True, "audit": False}


def test_a_column_that_becomes_sensitive_leaves_the_incident(on_call):
    on_call.add({"ops-a": "ops"}, columns=["carrier", "origin"])
    on_call.load(carrier=[MONDAY])
    on_call.check()
    text = contract("ops-a", columns=["carrier", {"name": "origin", "classification": "pii"}], version="1.1.0")
    on_call.stack.upload("contracts/ops/ops-a.yaml", text.encode())
    on_call.stack.settle_without_runs()
    results = on_call.stack.stores.results
    assert "EWR" not in str([on_call.stack.index(), *map(results.read, results.keys("incidents/"))])
    assert (on_call.check(), len(on_call.stack.index()["incidents"])) == ([], 1)


def test_a_page_that_an_earlier_release_sent_is_neither_announced_nor_repeated_but_a_new_day_is(on_call):
    on_call.add({"ops-a": "ops", "ops-b": "ops"})
    on_call.load(carrier=[MONDAY])
    on_call.check()
    results = on_call.stack.stores.results
    for key in list(results.keys("incidents/")):
        log = results.read_json(key)
        for incident in log.get("incidents", ()):
            del incident["loads"], incident["group"]
        results.write_json(key, log) if "incidents" in log else results.delete(key)
    assert on_call.check() + on_call.wait(61) == []
    assert [found["periods"] for found in on_call.stack.index()["incidents"]] == [[MONDAY]]
    on_call.load(carrier=[MONDAY, TUESDAY])
    assert heard(on_call.check()) == [("ops", "opened")]
    on_call.load()
    assert heard(on_call.check(), "event", "urgency") == [("ops", "resolved", "page")] * 2
