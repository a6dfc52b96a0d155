"""Acknowledging, snoozing, and the pages that are sent again until someone does."""

import json
from datetime import UTC, datetime

import pytest

from tests.stack.on_call import FIVE, MONDAY, TUESDAY, heard
from tests.stack.shop import FILE
from tests.support.contracts import contract_text
from tests.support.schemas import valid
from tests.support.stacks import on_moto


@pytest.fixture
def incident(on_call):
    """The id of one that has paged three teams."""
    on_call.add(FIVE)
    on_call.load(carrier=[MONDAY])
    return on_call.check()[0]["incident"]


def responses_in(stack):
    parts = [part for found in stack.index()["incidents"] for part in found["objects"]]
    return {part["contract"]: [response["action"] for response in part["responses"]] for part in parts}


def test_a_page_is_sent_again_on_time_with_the_same_id_and_ever_less_often(on_call):
    on_call.add({"ops-a": "ops", "ops-b": "ops"})
    on_call.load(carrier=[MONDAY])
    (first,) = on_call.check()
    assert on_call.wait(59) == []
    (again,) = on_call.wait(2)
    assert again | {"repeat": "0", "text": first["text"]} == first
    assert (again["repeat"], "nobody has acknowledged it" in again["text"]) == ("1", True)
    assert on_call.wait(105) == []
    assert heard(on_call.wait(30), "id", "repeat") == [("ops", first["id"], "2")]
    assert len(on_call.listener.alerts()) == 2


def test_ack_and_snooze_show_and_stop_only_their_own_teams_repeats(on_call, on_stack, incident):
    stack = on_call.stack
    done = on_stack("ack", incident, "--team", "ops", "--by", "on-call", "--reason", "reloading", "--format", "json")
    said = valid("answer", done.json)["response"]
    assert (said["by"], said["reason"], done.json["contracts"]) == ("on-call", "reloading", ["ops-a", "ops-b"])
    assert on_stack("snooze", "flights", "--for", "2h", "--reason", "a backfill", "--team", "fin").exit_code == 0
    shown = {"ops-a": ["ack"], "ops-b": ["ack"], "fin-a": ["snooze"], "fin-b": ["snooze"], "ml-a": []}
    assert responses_in(stack) == shown
    assert f"on-call acknowledged {incident}" in on_stack("status").stdout
    assert heard(on_call.wait(61), "repeat") == [("ml", "1")]
    assert set(stack.states().values()) == {"fail"}

    assert heard(on_call.wait(75), "repeat") == [("fin", "1")]
    assert responses_in(stack) == shown | {"fin-a": [], "fin-b": []}
    stack.delete(said["upload"])
    assert heard(on_call.wait(0), "repeat") == [("ops", "1")]


def test_the_id_of_a_clauses_event_acknowledges_its_teams_incident(on_call, on_stack, incident):
    (event,) = [alert for alert in on_call.listener.alerts() if alert["contract"]["id"] == "ops-a"]
    assert not on_call.respond("ml", ack=event["id"])["accepted"]
    assert f"acknowledged {incident}" in on_stack("ack", event["id"]).stdout
    assert heard(on_call.wait(61), "repeat") == [("fin", "1"), ("ml", "1")]


def test_an_acknowledgement_does_not_cover_the_next_day_and_a_snooze_holds_it_back(on_call, incident):
    on_call.respond("ops", ack=incident)
    on_call.respond("ml", snooze="ml-a", reason="a backfill", **{"for": "20m"})
    on_call.load(carrier=[MONDAY, TUESDAY])
    assert heard(on_call.check()) == [("fin", "opened"), ("ops", "opened")]
    (late,) = on_call.wait(30)
    assert (late["team"], late["event"], f"in {TUESDAY}" in late["text"]) == ("ml", "opened", True)


@pytest.mark.parametrize("is_withdrawn", [True, False])
def test_the_end_of_a_tables_snooze_sends_one_message_about_all_its_contracts(on_call, is_withdrawn):
    on_call.add({"ops-a": "ops", "ops-b": "ops", "ops-c": "ops"})
    snooze = on_call.respond("ops", snooze="air.flights", reason="a backfill", **{"for": "20m"})
    on_call.load(carrier=[MONDAY])
    assert on_call.check() == []
    if is_withdrawn:
        on_call.stack.delete(snooze["upload"]["key"])
    (message,) = on_call.wait(0 if is_withdrawn else 30)
    assert (message["event"], message["text"].splitlines()[0]) == (
        "opened",
        f"air.flights: 3 clauses in {MONDAY} (fail)",
    )


def test_expected_reaches_the_watch_even_after_the_incident_has_ended(on_call, on_stack):
    on_call.add({"ops-a": "ops", "ml-a": "ml"}, own={"watch": True})
    on_call.load(watch=[MONDAY])
    message = next(message for message in on_call.check() if message["team"] == "ops")
    on_call.load()
    on_call.check()
    assert "as expected" in on_stack("ack", message["id"], "--expected").stdout
    for contract_id, expected in {"ops-a": {MONDAY}, "ml-a": set()}.items():
        on_call.check(contract_id)
        assert on_call.expected == expected


def test_a_command_that_cannot_be_followed_says_why(on_call, on_stack, incident):
    snooze = ["--for", "4h", "--reason", "a backfill"]
    causes = {
        ("ack", incident): "concerns the teams fin, ml, ops",
        ("ack", "0a1b2c3d-1"): "has no incident '0a1b2c3d-1'",
        ("ack", incident, "--team", "web"): f"the team web has no incident '{incident}'",
        ("ack", incident, "--reason", "x" * 1001): "--reason",
        ("snooze", "air.flights", *snooze): "add --team NAME",
        ("snooze", "air.flight", *snooze): "did you mean 'air.flights'",
        ("snooze", "ml-a", *snooze, "--team", "ops"): "the team ops has no contract or table 'ml-a'",
        ("snooze", "ml-a", "--for", "4", "--reason", "x"): "write it like 30m",
        ("snooze", "ml-a", "--for", "91d", "--reason", "x"): "to 90 days",
        ("snooze", "ml-a", "--for", "4h", "--reason", " "): "--reason is empty",
    }
    for arguments, cause in causes.items():
        done = on_stack(*arguments)
        assert (done.exit_code, cause in done.output) == (2, True), done.output
    assert not any(responses_in(on_call.stack).values())


def test_a_response_is_read_as_people_save_it_or_refused_with_its_cause(on_call, incident):
    good = json.dumps({"ack": incident, "by": "Åse"}, ensure_ascii=False)
    for body in (good.encode("utf-8-sig"), good.encode("utf-16"), f"{good}\r\n".encode()):
        assert on_call.stack.send("responses/ops/a.json", body)["response"]["by"] == "Åse"
    causes = {
        b"": "a response goes under",
        b"[" * 5000: "a response goes under",
        good.encode("cp1252"): "UTF-8",
        good.replace("ack", "ach").encode(): "unknown field `ach`",
        good.replace("}", ', "for": "4h"}').encode(): 'only with "snooze"',
        b'{"snooze": "ops-a", "for": "4h", "by": "me"}': "a snooze needs",
        good.encode() + b" " * 10_000: "10,000 bytes",
    }
    for body, cause in causes.items():
        receipt = on_call.stack.send("responses/ops/b.json", body)
        assert (receipt["accepted"], cause in receipt["diagnostics"][0]["message"]) == (False, True), receipt
    assert responses_in(on_call.stack)["ops-a"] == ["ack"]


def test_the_daily_sweep_finds_a_response_whose_event_was_lost(on_call, incident):
    on_call.stack.upload("responses/ml/1.json", json.dumps({"ack": incident, "by": "on-call"}).encode())
    on_call.stack.intercept("Ingest")
    on_call.stack.sweep(full=True)
    assert responses_in(on_call.stack)["ml-a"] == ["ack"]


@on_moto
def test_withdraw_takes_back_a_snooze_and_a_contract(stack, on_stack):
    stack.send(FILE, contract_text("[{name: id}]"))
    snooze = on_stack("snooze", "case", "--for", "1d", "--reason", "a backfill", "--format", "json").json["response"]
    assert stack.compliance("case")["snoozes"] == [snooze]
    assert datetime.fromisoformat(snooze["until"]) > datetime.now(UTC)
    assert on_stack("withdraw", snooze["upload"]).exit_code == 0
    assert stack.compliance("case")["snoozes"] == []

    stack.send(FILE, "schema: [")
    stack.send("teams.yaml", "teams: {sales: {databases: [shop]}}")
    causes = {FILE: "also ends the one that was accepted", "teams.yaml": "every team", f"{FILE}l": "did you mean"}
    for name, cause in causes.items():
        done = on_stack("withdraw", name)
        assert (done.exit_code, cause in done.output) == (2, True), done.output
    assert on_stack("withdraw", "case.yaml", "--team", "sales", "--force").exit_code == 0
    stack.finish()
    assert (stack.states(), stack.index()["refusals"]) == ({}, [])
