"""A contract's schedules in EventBridge Scheduler."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from lakepact.model.schedules import Schedule
from lakepact.results.paths import digest, safe
from lakepact.stack.keys import ContractKey
from lakepact.stack.messages import RunRequest, encoded, fields_of

SCHEDULED_TIME = "<aws.scheduler.scheduled-time>"
RESUME = "resume."


def expressions(schedule: Schedule) -> list[str]:
    """Scheduler wants one day field to be `?`. Unix cron fires when either matches, which takes two schedules."""
    by_day, by_weekday = (schedule.days, "?"), ("?", schedule.weekdays)
    pairs = [by_day] if schedule.weekdays == "*" else [by_weekday] if schedule.days == "*" else [by_day, by_weekday]
    return [
        f"cron({schedule.minutes} {schedule.hours} {days} {schedule.months} {weekdays} *)" for days, weekdays in pairs
    ]


def _prefix(contract: ContractKey) -> str:
    return f"{safe(contract.id)[:24]}.{digest(contract.team, contract.id, length=16)}."


class Scheduler:
    def __init__(self, client: Any, group: str, role_arn: str, queue_arn: str) -> None:
        self._client, self._group = client, group
        self._target = {"Arn": queue_arn, "RoleArn": role_arn}

    def set_schedules(self, contract: ContractKey, wanted: Iterable[tuple[str, Schedule]]) -> None:
        """For each suite's name, a schedule. One is named by all that it holds, so it never needs updating."""
        prefix = _prefix(contract)
        by_name = {
            prefix + digest(suite, str(schedule), expression, length=16): (suite, schedule, expression)
            for suite, schedule in wanted
            for expression in expressions(schedule)
        }
        existing = {name for name in self._names(NamePrefix=prefix) if name.startswith(prefix)}
        for name in sorted(by_name.keys() - existing):
            suite, schedule, expression = by_name[name]
            # Where both of a pair fire in the same minute, they ask for the same run.
            request = RunRequest(contract.team, contract.id, suite, SCHEDULED_TIME, str(schedule))
            self._create(name, expression, request, ScheduleExpressionTimezone=schedule.timezone)
        for name in sorted(existing - by_name.keys()):
            with suppress(self._client.exceptions.ResourceNotFoundException):
                self._client.delete_schedule(GroupName=self._group, Name=name)

    def contracts_beside(self, known: Iterable[ContractKey]) -> Iterator[ContractKey]:
        """Those that have a schedule and are not among the known."""
        prefixes = set(map(_prefix, known)) | {RESUME}
        for name in self._names():
            if f"{name.rpartition('.')[0]}." not in prefixes:
                with suppress(self._client.exceptions.ResourceNotFoundException):
                    schedule = self._client.get_schedule(GroupName=self._group, Name=name)
                    yield RunRequest(**fields_of(schedule["Target"]["Input"])).contract

    def ask_again(self, request: RunRequest, at: datetime) -> None:
        """Not through the queue itself: Lambda drops a message that has requeued itself 16 times."""
        expression = f"at({at.astimezone(UTC):%Y-%m-%dT%H:%M:%S})"
        name = f"{RESUME}{digest(encoded(request), expression, length=32)}"
        self._create(name, expression, request, ActionAfterCompletion="DELETE")

    def _names(self, **narrowed: str) -> list[str]:
        pages = self._client.get_paginator("list_schedules").paginate(GroupName=self._group, **narrowed)
        return [schedule["Name"] for page in pages for schedule in page["Schedules"]]

    def _create(self, name: str, expression: str, request: RunRequest, **more: str) -> None:
        with suppress(self._client.exceptions.ConflictException):
            self._client.create_schedule(
                GroupName=self._group,
                Name=name,
                ScheduleExpression=expression,
                FlexibleTimeWindow={"Mode": "OFF"},
                Target={**self._target, "Input": encoded(request)},
                **more,
            )
