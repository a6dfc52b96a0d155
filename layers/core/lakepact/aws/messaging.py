"""A stack's queues in SQS, its events on the account's own EventBridge bus, its SNS topic, and its schedules."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import timedelta
from itertools import islice
from math import ceil
from typing import Any

from lakepact.formats import Json
from lakepact.stack.messages import Request, RunRequest, decoded, encoded
from lakepact.stack.ports import Events, Queue, ScheduledRun, Scheduler, Topic
from lakepact.words import printable

EVENT_SOURCE = "lakepact"
MAX_BATCH = 10
MAX_SUBJECT_LENGTH = 99


class SqsQueue(Queue):
    def __init__(self, sqs: Any, url: str) -> None:
        self._sqs, self._url = sqs, url

    def send(self, request: Request) -> None:
        self._sqs.send_message(QueueUrl=self._url, MessageBody=encoded(request))

    def send_later(self, request: Request, delay: timedelta) -> None:
        seconds = max(ceil(delay.total_seconds()), 0)
        self._sqs.send_message(QueueUrl=self._url, MessageBody=encoded(request), DelaySeconds=seconds)

    def send_all(self, requests: Iterable[Request]) -> int:
        remaining, sent = iter(requests), 0
        while batch := list(islice(remaining, MAX_BATCH)):
            entries = [{"Id": str(number), "MessageBody": encoded(request)} for number, request in enumerate(batch)]
            if failed := self._sqs.send_message_batch(QueueUrl=self._url, Entries=entries).get("Failed"):
                raise ConnectionError(f"SQS did not take a message: {failed[0]['Code']}")  # though the call succeeded
            sent += len(batch)
        return sent


class EventBus(Events):
    def __init__(self, client: Any) -> None:
        self._client = client

    def emit(self, kind: str, detail: Json) -> None:
        entry = {"Source": EVENT_SOURCE, "DetailType": kind, "Detail": json.dumps(detail)}
        reply = self._client.put_events(Entries=[entry])
        if reply.get("FailedEntryCount"):  # the call succeeds even when its entries do not
            raise ConnectionError(f"EventBridge did not take the event: {reply['Entries'][0].get('ErrorCode')}")


class SnsTopic(Topic):
    def __init__(self, sns: Any, arn: str) -> None:
        self._sns, self._arn = sns, arn

    def publish(self, subject: str, text: str, attributes: Mapping[str, str]) -> None:
        """Sends plain text: SNS sends no attributes with a message that has a form for each protocol."""
        self._sns.publish(
            TopicArn=self._arn,
            Subject=subject.encode("ascii", "replace").decode()[:MAX_SUBJECT_LENGTH],
            Message=text,
            MessageAttributes={
                name: {"DataType": "String", "StringValue": printable(value)} for name, value in attributes.items()
            },
        )


class ScheduleGroup(Scheduler):
    def __init__(self, client: Any, group: str, role_arn: str, queue_arn: str) -> None:
        self._client, self._group = client, group
        self._target = {"Arn": queue_arn, "RoleArn": role_arn}

    def names(self, prefix: str = "") -> list[str]:
        narrowed = {"NamePrefix": prefix} if prefix else {}
        pages = self._client.get_paginator("list_schedules").paginate(GroupName=self._group, **narrowed)
        names = (schedule["Name"] for page in pages for schedule in page["Schedules"])
        return [name for name in names if name.startswith(prefix)]

    def request_of(self, name: str) -> RunRequest | None:
        with suppress(self._client.exceptions.ResourceNotFoundException):
            return decoded(RunRequest, self._client.get_schedule(GroupName=self._group, Name=name)["Target"]["Input"])
        return None

    def create(self, name: str, run: ScheduledRun) -> None:
        options = {"ActionAfterCompletion": "DELETE"} if run.is_once else {"ScheduleExpressionTimezone": run.timezone}
        with suppress(self._client.exceptions.ConflictException):
            self._client.create_schedule(
                GroupName=self._group,
                Name=name,
                ScheduleExpression=run.expression,
                FlexibleTimeWindow={"Mode": "OFF"},
                Target={**self._target, "Input": encoded(run.request)},
                **options,
            )

    def delete(self, name: str) -> None:
        with suppress(self._client.exceptions.ResourceNotFoundException):
            self._client.delete_schedule(GroupName=self._group, Name=name)
