import json
from datetime import UTC, datetime, timedelta

from lakepact.monitoring import compliance
from lakepact.stack import run as running
from lakepact.stack.messages import RunRequest
from tests.stack.shop import FILE, REQUIRED
from tests.support.contracts import settings
from tests.support.memory_stack import MemoryStack
from tests.support.schemas import valid


def later(**amount):
    return datetime.now(UTC) + timedelta(**amount)


def test_a_schedule_fires_and_the_result_follows_the_data(stack, shop):
    stack.send(FILE, shop.contract("[{name: id, required: true}]"))
    shop.fill("SELECT 1 AS id")
    stack.clock.advance(later(days=1))
    stack.finish()
    assert [run["state"] for run in stack.runs()] == ["fail", "pass"]
    assert stack.states() == {"case": "pass"}


def test_a_rule_with_its_own_schedule_runs_alone_and_has_its_own_deadline(stack, shop):
    rule = {"id": "often", "metric": "rowCount", "mustBe": 3, "schedule": "*/30 * * * *"}
    text = shop.contract(
        {"properties": [{"name": "id"}], "quality": [rule]}, customProperties=settings(schedule="0 0 29 2 *")
    )
    stack.send(FILE, text)
    shop.fill("SELECT 1 AS renamed")
    stack.clock.advance(later(minutes=30))
    stack.finish()

    assert [clause["id"] for clause in stack.runs()[-1]["clauses"]] == ["t:often"]
    clauses = stack.clauses("case")
    assert (clauses["t:often"]["state"], clauses["t.id:present"]["state"]) == ("fail", "pass")
    assert later(minutes=55) < datetime.fromisoformat(clauses["t:often"]["valid_until"]) <= later(minutes=90)
    assert clauses["t.id:present"]["valid_until"].endswith("-02-29T01:00:00Z")
    assert stack.compliance("case")["valid_until"] == clauses["t:often"]["valid_until"]


def test_a_new_version_moves_its_schedules_and_is_not_green_before_it_has_run(stack, shop):
    stack.send(FILE, shop.contract(customProperties=settings(schedule="0 1 * * *")))
    both_days = settings(schedule="0 2 1 * 0", timezone="Europe/Oslo")
    stack.upload(FILE, shop.contract(version="2.0.0", customProperties=both_days).encode())
    stack.settle_without_runs()
    assert stack.expressions() == ["cron(0 2 1 * ? *)", "cron(0 2 ? * SUN *)"]
    assert {schedule["ScheduleExpressionTimezone"] for schedule in stack.schedules()} == {"Europe/Oslo"}
    assert (stack.states(), stack.clauses("case")["t:present"]["state"]) == ({"case": "unverified"}, "not_run")


def test_going_back_to_a_version_does_not_bring_back_its_pass(stack, shop):
    shop.fill("SELECT 1 AS id")
    first = shop.contract(REQUIRED)
    stack.send(FILE, first)
    stack.clock.advance(later(days=1))
    stack.finish()
    shop.fill("SELECT unnest([1, NULL]) AS id")
    stack.send(FILE, shop.contract(REQUIRED, version="1.1.0"))

    stack.upload(FILE, first.encode())
    stack.settle_without_runs()
    assert (stack.states(), stack.incidents("case")) == ({"case": "unverified"}, [("t.id:required", True)])
    stack.finish()
    assert (stack.states(), stack.incidents("case")) == ({"case": "fail"}, [("t.id:required", True)])


def test_a_run_that_is_overtaken_while_it_loads_does_not_displace_the_newer(stack, shop, monkeypatch):
    stack.send(FILE, shop.contract())
    load = running.load

    def overtaken(*arguments):
        monkeypatch.setattr(running, "load", load)
        found = load(*arguments)
        stack.send(FILE, shop.contract(REQUIRED, version="2.0.0"))
        return found

    monkeypatch.setattr(running, "load", overtaken)
    stack.check_again()
    assert stack.clauses("case")["t.id:required"]["state"] == "fail"


def test_sql_past_the_limit_is_counted_and_stays_in_the_run(stack, shop, monkeypatch):
    monkeypatch.setattr(compliance, "MAX_SQL_LENGTH", 10)
    stack.send(FILE, shop.contract(REQUIRED))
    shown = stack.compliance("case")["suites"][0]["latest_run"]
    assert (shown["queries"], shown["queries_left_out"]) == ([], len(stack.runs()[0]["queries"]))


def test_a_retired_contract_is_not_scheduled(stack, shop):
    stack.send(FILE, shop.contract())
    stack.send(FILE, shop.contract(version="2.0.0", status="retired"))
    assert (stack.expressions(), len(stack.runs())) == ([], 1)


def test_a_repeated_request_is_one_run_and_cannot_displace_a_newer_one(stack, shop):
    stack.send(FILE, shop.contract("[{name: id, required: true}]"))
    old, new = (RunRequest("sales", "case", "t", later(hours=hours).isoformat()) for hours in (1, 2))
    stack.stores.checks.send(old)
    stack.finish()
    shop.fill("SELECT 1 AS id")
    for request in (new, old):
        stack.stores.checks.send(request)
        stack.finish()
    assert [run["state"] for run in stack.runs()] == ["fail", "fail", "pass"]
    assert stack.states() == {"case": "pass"}


def test_samples_are_kept_apart_from_runs_and_sensitive_values_are_nowhere(stack, shop, capfd):
    shop.fill("SELECT 'Trondheim' AS city, 'SECRET' AS ssn")
    short = {"logicalType": "string", "logicalTypeOptions": {"maxLength": 3}}
    stack.send(FILE, shop.contract([{"name": "city", **short}, {"name": "ssn", "classification": "pii", **short}]))

    results = stack.stores.results
    (samples,) = [valid("samples", results.read_json(key)) for key in results.keys("samples/sales/case/t/")]
    assert samples["samples"]["t.city:maxLength"] == [{"value": "Trondheim"}]
    assert "Trondheim" not in json.dumps(stack.runs())
    assert stack.clauses("case")["t.city:maxLength"]["samples"] == [{"value": "Trondheim"}]
    assert [key for key in results.keys("") if b"SECRET" in results.read(key)] == []
    assert "SECRET" not in "".join(capfd.readouterr())


def test_a_query_that_outlives_its_function_is_resumed_without_a_second_scan(athena, shop, monkeypatch):
    stack = MemoryStack(on_athena=True)
    monkeypatch.setattr(athena, "patience", 0)
    check = stack.functions["CheckFunction"]
    check.timeout, before = 0, set(athena.executions)
    stack.send(FILE, shop.contract("[{name: id, unique: true}]"))
    assert (stack.runs(), stack.states()) == ([], {"case": "unverified"})
    assert [expression for expression in stack.expressions() if expression.startswith("at(")]

    check.timeout = 900
    (resume,) = [schedule for schedule in stack.schedules() if schedule["Name"].startswith("resume.")]
    stack.clock.fire(resume, later(minutes=2))
    stack.finish()
    (run,) = stack.runs()
    asked = [execution.request for key, execution in athena.executions.items() if key not in before]
    assert (run["state"], [request["QueryString"] for request in asked]) == ("pass", run["queries"])
    assert {request["WorkGroup"] for request in asked} == {stack.template.name("WorkGroup")}
    assert len(stack.schedules()) == 1
