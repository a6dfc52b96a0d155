"""The schedules that ask for a contract's runs, written as EventBridge Scheduler takes them."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

from lakepact.model.schedules import Schedule
from lakepact.results.paths import digest, safe
from lakepact.stack.keys import ContractKey
from lakepact.stack.messages import RunRequest, encoded
from lakepact.stack.ports import ScheduledRun, Scheduler

SCHEDULED_TIME = "<aws.scheduler.scheduled-time>"  # the scheduler replaces it when it fires
RESUME = "resume."


def expressions(schedule: Schedule) -> list[str]:
    """Scheduler wants one day field to be `?`. Unix cron fires when either matches, which takes two schedules."""
    by_day, by_weekday = (schedule.days, "?"), ("?", schedule.weekdays)
    pairs = [by_day] if schedule.weekdays == "*" else [by_weekday] if schedule.days == "*" else [by_day, by_weekday]
    return [
        f"cron({schedule.minutes} {schedule.hours} {days} {schedule.months} {weekdays} *)" for days, weekdays in pairs
    ]


def set_schedules(scheduler: Scheduler, contract: ContractKey, by_suite: Iterable[tuple[str, Schedule]]) -> None:
    """A schedule's name is a digest of all that it holds, so it is created or deleted, and never updated."""
    prefix, wanted = _prefix(contract), {}
    for suite, schedule in by_suite:
        # If both expressions of a schedule fire in the same minute, they ask for the same run.
        request = RunRequest(contract.team, contract.id, suite, SCHEDULED_TIME, str(schedule))
        for expression in expressions(schedule):
            name = prefix + digest(suite, str(schedule), expression, length=16)
            wanted[name] = ScheduledRun(request, expression, schedule.timezone)
    existing = set(scheduler.names(prefix))
    for name in sorted(wanted.keys() - existing):
        scheduler.create(name, wanted[name])
    for name in sorted(existing - wanted.keys()):
        scheduler.delete(name)


def resume_at(scheduler: Scheduler, request: RunRequest, at: datetime) -> None:
    """Goes through a schedule and not the queue, because Lambda drops a message that has requeued itself 16 times."""
    expression = f"at({at.astimezone(UTC):%Y-%m-%dT%H:%M:%S})"
    scheduler.create(RESUME + digest(encoded(request), expression, length=32), ScheduledRun(request, expression))


def orphaned_contracts(scheduler: Scheduler, registered: Iterable[ContractKey]) -> Iterator[ContractKey]:
    """The contracts that have a schedule and are not registered."""
    prefixes = {*map(_prefix, registered), RESUME}
    for name in scheduler.names():
        if f"{name.rpartition('.')[0]}." not in prefixes and (request := scheduler.request_of(name)):
            yield request.contract


def _prefix(contract: ContractKey) -> str:
    return f"{safe(contract.id)[:24]}.{digest(contract.team, contract.id, length=16)}."
