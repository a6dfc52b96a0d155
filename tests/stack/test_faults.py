"""Whatever call fails, and whenever, the stack ends as it does when none does.

With LAKEPACT_FAULTS=each, every fault is also tried alone on a stack of its own. That takes half an hour or more.
"""

import logging
import os
from datetime import UTC, datetime

import pytest
import yaml

from lakepact.aws.lambdas import queue_handler
from lakepact.records import to_json
from lakepact.stack.activity import Activity
from lakepact.stack.keys import COMPLIANCE
from lakepact.stack.leases import Leases
from lakepact.stack.messages import PublishRequest, RunRequest
from lakepact.stack.ports import Stack
from lakepact.stack.published import Published
from lakepact.stack.publishing import publish
from tests.stack.on_call import MONDAY, TUESDAY, OnCall
from tests.stack.shop import FILE, KEY, REQUIRED, story
from tests.support.documents import product
from tests.support.faults import Faults, in_small_pages, intercept_calls
from tests.support.memory_stack import MemoryStack
from tests.support.stacks import MotoStack, travel


def told(stack, steps):
    """How the stack stands after each step."""
    listener, states = stack.listen(), []
    for key, text in steps:
        if key == "sweep":
            stack.sweep(full=True)
        elif text is None:
            stack.delete(key)
        else:
            stack.upload(key, text.encode())
        stack.finish()
        while stack.resume():
            pass
        states.append(state_of(stack, listener, stack.receipt(key) if text else {}))
    return states


def state_of(stack, listener, receipt):
    stores, compliance = stack.stores, to_json(stack.stores.published.compliance(KEY)) or {}
    return {
        "receipt": [receipt.get(field) for field in ("accepted", "change", "diagnostics", "state")],
        "index": [
            (contract["id"], contract["state"], contract["counts"], contract["results_final"])
            for contract in stack.index()["contracts"]
        ],
        "refusals": [refusal["key"] for refusal in stack.index()["refusals"]],
        "clauses": [
            (clause["id"], clause["state"], clause["observed"], clause["samples"])
            for clause in compliance.get("clauses", ())
        ],
        "versions": [version["version"] for version in compliance.get("versions", ())],
        "deliveries": [delivery["state"] for delivery in compliance.get("deliveries", ())],
        "history": (stores.results.read_json(COMPLIANCE + KEY.history_href("t")) or {}).get("runs", {}).get("states"),
        "runs": [run["state"] for run in stack.runs()],
        "profiles": len(list(stores.results.keys("profiles/"))),
        "releases": len(list(stores.releases.keys(""))),
        "graph": stores.published.graph(),
        "schedules": stack.expressions(),
        "incidents": stack.incidents("case"),
        "alerts": {
            alert["id"]: (alert["event"], alert["products"]) for alert in listener.alerts()
        },  # a repeat has the same id
        "messages": {message["id"]: (message["event"], message["urgency"]) for message in listener.messages()},
        "held": [*stores.table.items("leases#queries"), *stores.activity.going(KEY, stores.now())],
    }


@pytest.fixture
def under(shop):
    """Tells the story to a new stack, with something between it and what it calls."""

    def tell(interference, steps=None, **options):
        stack = MemoryStack(**options)
        for function in stack.functions.values():
            function.queue.max_attempts = None  # a message that meets every fault in turn comes very often
        with pytest.MonkeyPatch.context() as patch:
            intercept_calls(stack, patch, interference)
            return told(stack, steps or story(shop))

    logging.disable()
    yield tell
    logging.disable(logging.NOTSET)


def test_every_call_fails_in_turn_and_nothing_is_lost(under, shop):
    watching, faults = Faults(only=()), Faults()
    clean = under(watching)
    assert [len(state["alerts"]) for state in clean] == [0, 1, 0, 1, 1, 1, 0, 0, 0, 0, 0]
    assert under(faults) == clean
    assert set(faults.happened) >= set(watching.seen)
    assert {fault[0] for fault in faults.happened} == {
        f"{name}Function" for name in ("Ingest", "Check", "Gate", "Publish", "Sweep")
    }
    for fault in watching.seen if os.environ.get("LAKEPACT_FAULTS") == "each" else ():
        assert under(Faults(only=fault)) == clean, fault


def a_night_on_call(interference):
    """What each team hears after each step, and what the dashboard then shows."""
    stack, states = MemoryStack(upload_time=lambda: Stack.now()), []
    for function in stack.functions.values():
        function.queue.max_attempts = None

    def note(messages):
        incidents = [part for found in stack.index()["incidents"] for part in found["objects"]]
        states.append(
            {
                "messages": {(new["id"], new["event"], new["urgency"], new["repeat"]) for new in messages},
                "events": {(new["id"], new["group"], new["urgency"]) for new in on_call.listener.alerts()},
                "shown": {(part["id"], part["contract"], len(part["responses"])) for part in incidents},
            }
        )
        return messages

    with pytest.MonkeyPatch.context() as patch:
        on_call = OnCall(stack, patch)
        on_call.add({"ops-a": "ops", "ops-b": "ops", "ml-a": "ml"})
        on_call.add({"fin-a": "fin"}, table="fares")
        stack.send("contracts/fin/fares.yaml", yaml.safe_dump(product("fares", ["ops-a"], ["fin-a"])))
        intercept_calls(stack, patch, interference)
        on_call.load(carrier=[MONDAY])
        on_call.load("fares", carrier=[MONDAY])
        first = note(on_call.check("fin-a", "ops-a", "ops-b", "ml-a"))
        on_call.respond("ops", ack=next(new["incident"] for new in first if new["team"] == "ops"))
        note(on_call.wait(90))
        on_call.respond("ml", snooze="air.flights", reason="a backfill", **{"for": "1d"})
        on_call.load(carrier=[MONDAY, TUESDAY])
        note(on_call.check())
        stack.delete("responses/ml/2.json")
        note(on_call.wait(0))
        on_call.load()
        note(on_call.check())
    return states


def test_no_fault_loses_a_message_or_a_response_and_a_repeat_has_the_same_id(under):
    watching, faults = Faults(only=()), Faults()
    clean = a_night_on_call(watching)
    assert [len(state["messages"]) for state in clean] == [3, 1, 1, 1, 4]
    assert a_night_on_call(faults) == clean
    assert {"Put MemoryChannel.publish", "Put MemoryQueue.send_later"} <= {fault[1] for fault in faults.happened}
    for fault in watching.seen if os.environ.get("LAKEPACT_FAULTS") == "each" else ():
        assert a_night_on_call(Faults(only=fault)) == clean, fault


def test_a_stack_on_moto_ends_as_one_in_memory_whose_lake_is_listed_in_small_pages(under, cloud, shop):
    steps = story(shop)[:5]
    assert told(MotoStack(cloud), steps) == under(in_small_pages, steps)


def test_no_fault_around_a_query_scans_twice(athena, shop, under):
    def queries_with(interference):
        before = len(athena.executions)
        states = under(interference, [(FILE, shop.contract(REQUIRED))], on_athena=True)
        return states, len(athena.executions) - before

    faults = Faults()
    assert queries_with(faults) == queries_with(Faults(only=()))
    assert {"StartQueryExecution", "GetQueryExecution", "GetQueryResults"} <= {fault[1] for fault in faults.happened}


def test_a_service_that_stays_down_ends_the_run_unverified(stack, shop, monkeypatch):
    def glue_is_down(function, operation, parameters, call):
        return Faults()(function, operation, parameters, call) if operation == "GetTable" else call(parameters)

    intercept_calls(stack, monkeypatch, glue_is_down)
    stack.send(FILE, shop.contract())
    assert stack.resume()
    assert (stack.runs(), stack.compliance("case")["results_final"]) == ([], False)
    travel(monkeypatch, hours=4.1)
    assert (stack.resume(), stack.resume()) == (True, False)
    assert (stack.states(), stack.compliance("case")["results_final"]) == ({"case": "unverified"}, True)
    assert "tried for four hours" in stack.clauses("case")["t:present"]["reason"]


def test_a_run_waits_while_every_lease_is_held_and_takes_one_that_has_expired(stack, shop, monkeypatch):
    now, leases = stack.stores.now(), Leases(stack.stores.table, "queries", 5)
    until = datetime.fromtimestamp(now.timestamp() + 600, UTC)
    assert [leases.take(f"run {number}", now, until) for number in (0, 1, 2, 3, 4, 4, 5)] == [True] * 6 + [False]
    stack.send(FILE, shop.contract())
    assert (stack.resume(), stack.runs()) == (True, [])
    travel(monkeypatch, minutes=11)
    stack.resume()
    assert stack.states() == {"case": "pass"}


def test_an_old_run_that_ends_late_does_not_displace_a_newer_one(stack, shop):
    stack.send(FILE, shop.contract(REQUIRED))
    slow = RunRequest("sales", "case", "t", stack.stores.now().isoformat())
    stack.stores.activity.start_run(KEY, "t", slow.run_id, stack.stores.now())
    shop.fill("SELECT 1 AS id")
    stack.check_again()
    assert (stack.states(), stack.compliance("case")["results_final"]) == ({"case": "pass"}, False)
    shop.fill("SELECT NULL::INTEGER AS id")
    stack.stores.checks.send(slow)
    stack.finish()
    assert (stack.states(), stack.compliance("case")["results_final"]) == ({"case": "pass"}, True)
    assert stack.history("case", "t")["runs"]["states"] == "ffp"


@pytest.mark.parametrize(
    ("owner", "step"), [(Activity, "deliveries"), (Activity, "blocked"), (Published, "set_summary")]
)
def test_of_two_publishers_the_one_with_older_facts_cannot_win(stack, shop, monkeypatch, owner, step):
    stack.send(FILE, shop.contract())
    stack.check_everything()
    stack.functions["CheckFunction"].poll()
    listener, real = stack.listen(), getattr(owner, step)

    def overtaken(*arguments):
        monkeypatch.setattr(owner, step, real)
        shop.fill("SELECT 1 AS renamed")
        stack.check_again()
        return real(*arguments)

    monkeypatch.setattr(owner, step, overtaken)
    publish(stack.stores, PublishRequest("sales", "case"), "the slow one")
    assert (stack.states(), stack.compliance("case")["state"]) == ({"case": "fail"}, "fail")
    assert sorted(alert["event"] for alert in listener.alerts()) == ["opened", "opened"]


@pytest.mark.parametrize(("start", "left"), [("on-demand", ["other"]), ("", ["lakepact-1", "other"])])
def test_on_lambda_a_function_starts_by_clearing_what_a_killed_one_left(tmp_path, monkeypatch, start, left):
    monkeypatch.setenv("AWS_LAMBDA_INITIALIZATION_TYPE", start)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    for name in ("lakepact-1", "other"):
        (tmp_path / name / "rows").mkdir(parents=True)
    queue_handler(print)
    assert sorted(path.name for path in tmp_path.iterdir()) == left
