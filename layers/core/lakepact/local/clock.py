"""Fire schedules. moto stores them, but neither validates nor fires them."""

import re
from datetime import UTC, datetime
from typing import Any
from zoneinfo import ZoneInfo

from cronsim import CronSim

from lakepact.formats import Json
from lakepact.local.template import Template
from lakepact.model.timestamps import iso
from lakepact.stack.schedules import SCHEDULED_TIME

_NUMBERS, _WEEKDAYS = r"(\*|[0-9,-]+)", r"([A-Z,]+)"
# Only what Scheduler takes: six fields, of which exactly one day field is `?`.
_CRON = re.compile(rf"cron\({_NUMBERS} {_NUMBERS} (?:{_NUMBERS} {_NUMBERS} \?|\? {_NUMBERS} {_WEEKDAYS}) \*\)")
_AT = re.compile(r"at\((\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)\)")


def next_firing(schedule: Json, after: datetime) -> datetime:
    expression, zone = schedule["ScheduleExpression"], ZoneInfo(schedule.get("ScheduleExpressionTimezone") or "UTC")
    if once := _AT.fullmatch(expression):
        return datetime.fromisoformat(once[1]).replace(tzinfo=zone)
    if not (cron := _CRON.fullmatch(expression)):
        raise ValueError(f"EventBridge Scheduler would refuse {expression}")
    minutes, hours, days, months, weekday_months, weekdays = cron.groups()
    unix = f"{minutes} {hours} {days or '*'} {months or weekday_months} {weekdays or '*'}"
    return next(CronSim(unix, after.astimezone(zone))).astimezone(UTC)


class Clock:
    def __init__(self, template: Template, scheduler: Any, sqs: Any) -> None:
        self._template, self._scheduler, self._sqs = template, scheduler, sqs
        self._groups = [template.name(group) for group, _ in template.resources("AWS::Scheduler::ScheduleGroup")]
        self._now = datetime.now(UTC)

    def schedules(self) -> list[Json]:
        pages = (
            page
            for group in self._groups
            for page in self._scheduler.get_paginator("list_schedules").paginate(GroupName=group)
        )
        names = [(schedule["GroupName"], schedule["Name"]) for page in pages for schedule in page["Schedules"]]
        return [self._scheduler.get_schedule(GroupName=group, Name=name) for group, name in names]

    def advance(self, to: datetime) -> None:
        """Each schedule that fell due fires once, however often it did."""
        for schedule in self.schedules():
            if (due := next_firing(schedule, self._now)) <= to:
                self.fire(schedule, due)
        self._now = to

    def fire(self, schedule: Json, due: datetime) -> None:
        target = schedule["Target"]
        queue_url = self._template.queue_url(target["Arn"].rpartition(":")[2])
        self._sqs.send_message(QueueUrl=queue_url, MessageBody=target["Input"].replace(SCHEDULED_TIME, iso(due)))
        if schedule["ScheduleExpression"].startswith("at("):
            self._scheduler.delete_schedule(GroupName=schedule["GroupName"], Name=schedule["Name"])
