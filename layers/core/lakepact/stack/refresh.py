"""Make a contract's suites and schedules follow what is registered, and ask for every run that it is owed."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from msgspec.structs import replace

from lakepact.model.timestamps import iso
from lakepact.monitoring.loads import table_id_of
from lakepact.products.summaries import contract_summary
from lakepact.results.reports import describe_suite
from lakepact.stack.keys import ContractKey
from lakepact.stack.messages import PublishRequest, RunRequest
from lakepact.stack.ports import Stack
from lakepact.stack.schedules import set_schedules
from lakepact.stack.stored_contracts import StoredContract, load

LATE_AFTER = timedelta(minutes=30)


def refresh(stack: Stack, key: ContractKey, *, rebuild: bool = False) -> None:
    """Goes on until its sources have stopped changing, so that of two who race the older cannot have the last word."""
    while True:
        registered = load(stack, key)
        _follow(stack, key, registered)
        sources = stack.registry.sources(key)
        if sources == registered.sources if registered else sources.current is None:
            break
    stack.publications.send(PublishRequest(key.team, key.id, rebuild=rebuild))


def _follow(stack: Stack, key: ContractKey, registered: StoredContract | None) -> None:
    contract = registered.contract if registered else None
    suites = contract.suites if contract else []
    for file in registered.related_files if registered else ():
        stack.registry.add_dependent(file, key.id)
    stack.registry.set_suites(key, {suite.name: describe_suite(suite) for suite in suites})
    node = contract_summary(registered.contract, key.team, registered.compile_context.sibling) if registered else None
    scheduled = suites if contract and not contract.is_retired else []
    tables = {
        suite.name: table_id_of(suite, key.path) for suite in scheduled if suite.checks and suite.object.target.label
    }
    stack.published.set_node("contract", key, node and replace(node, tables=tables))
    set_schedules(stack.scheduler, key, [(suite.name, schedule) for suite in scheduled for schedule in suite.schedules])
    now = stack.now().isoformat(timespec="microseconds")
    since = stack.registry.note_definition(key, registered.definition if registered else "", now)
    if registered and scheduled:
        stack.checks.send_all(_runs_owed(stack, registered, since))


def _runs_owed(stack: Stack, registered: StoredContract, since: str) -> Iterator[RunRequest]:
    """Each is the very request that was, or should have been, sent before. So none can be run twice."""
    key, now = registered.key, stack.now()
    going = {(run.suite, run.run_id) for run in stack.activity.going(key, now)}
    runs = [
        latest_run for latest_run in stack.activity.latest_runs(key) if latest_run.definition == registered.definition
    ]
    for suite in [suite for suite in registered.contract.suites if suite.checks]:
        own = [run for run in runs if run.suite == suite.name and run.started >= since]
        starts = {
            schedule: [run.started for run in own if run.schedule in (None, str(schedule))]
            for schedule in suite.schedules
        }
        if not all(starts.values()):
            if (suite.name, (first := RunRequest(key.team, key.id, suite.name, since)).run_id) not in going:
                yield first
        elif suite.name not in {name for name, _ in going}:
            for schedule, started in starts.items():
                if (due := schedule.next_after(datetime.fromisoformat(max(started)))) + LATE_AFTER < now:
                    yield RunRequest(key.team, key.id, suite.name, iso(due), str(schedule))
