from datetime import UTC, datetime, timedelta

import boto3

from lakepact.model.schedules import read_schedule
from lakepact.stack.keys import COMPLIANCE, ContractKey
from lakepact.stack.schedules import set_schedules
from tests.stack.shop import FILE, KEY, REQUIRED
from tests.support.contracts import settings
from tests.support.stacks import on_moto, travel


@on_moto
def test_the_daily_sweep_makes_up_for_every_lost_event(stack, shop, monkeypatch):
    stack.send("contracts/sales/gone.yaml", shop.contract(id="gone"))
    stack.delete("contracts/sales/gone.yaml")
    stack.upload(FILE, shop.contract().encode())
    stack.upload("deliveries/sales/case/t/1.csv", b"id\n1\n")
    assert len(stack.intercept("Ingest") + stack.intercept("Gate")) == 3
    set_schedules(stack.stores.scheduler, ContractKey("sales", "orphan"), [("t", read_schedule("@daily", "UTC"))])

    travel(monkeypatch, hours=3)
    (daily,) = [schedule for schedule in stack.clock.schedules() if schedule["Name"].endswith("dailysweep")]
    stack.clock.fire(daily, datetime.now(UTC))
    stack.finish()
    assert (stack.states(), len(stack.expressions())) == ({"case": "pass"}, 1)
    assert stack.receipt("deliveries/sales/case/t/1.csv")["release"]


def test_a_sweep_of_a_sound_stack_changes_nothing(stack, shop):
    stack.send(FILE, shop.contract(REQUIRED))
    listener, before = stack.listen(), (stack.runs(), stack.compliance("case"), stack.expressions())
    stack.sweep()
    stack.sweep(full=True)
    assert (stack.runs(), stack.compliance("case"), stack.expressions(), listener.alerts()) == (*before, [])


def test_the_hourly_sweep_runs_what_a_schedule_missed_and_the_late_firing_repeats_nothing(stack, shop, monkeypatch):
    stack.send(FILE, shop.contract(customProperties=settings(schedule="@hourly")))
    travel(monkeypatch, hours=3)
    stack.sweep()
    assert [run["schedule"] for run in stack.runs()] == [None, "0 * * * * UTC"]
    stack.clock.advance(datetime.now(UTC) + timedelta(hours=1))
    stack.finish()
    assert len(stack.runs()) == 2


def test_a_rebuild_gives_back_what_was_published(stack, shop):
    stack.send(FILE, shop.contract(REQUIRED))
    shop.fill("SELECT 1 AS id")
    stack.check_again()
    results = stack.stores.results
    before = {key: results.read_json(key) for key in results.keys(COMPLIANCE)}, stack.index()
    for key in before[0]:
        results.write(key, b"garbage")
    stack.stores.published.set_summary(KEY, None, None)

    stack.sweep(rebuild=True)
    assert ({key: results.read_json(key) for key in results.keys(COMPLIANCE)}, stack.index()) == before
    assert len(stack.runs()) == 2


@on_moto
def test_old_scratch_tables_are_dropped(stack, monkeypatch):
    glue, database = boto3.client("glue"), stack.template.name("ScratchDatabase")
    glue.create_table(DatabaseName=database, TableInput={"Name": "t_old"})
    stack.sweep(full=True)
    assert len(glue.get_tables(DatabaseName=database)["TableList"]) == 1
    travel(monkeypatch, days=31)
    stack.sweep(full=True)
    assert glue.get_tables(DatabaseName=database)["TableList"] == []
