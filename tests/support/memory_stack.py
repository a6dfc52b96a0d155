"""The template's functions and their real handlers, with memory behind every port. The lake stays on moto."""

import json
import os
import uuid
from collections import deque
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from types import SimpleNamespace
from unittest.mock import MagicMock, patch

import boto3

from lakepact.local.clock import Clock
from lakepact.local.cloud import REGION
from lakepact.local.functions import QueueFunction
from lakepact.local.template import Template, variables_of
from lakepact.model.timestamps import iso
from lakepact.stack.messages import encoded
from lakepact.stack.ports import LONGEST_DELAY, Stack, StackSettings
from lakepact.stack.schedules import SCHEDULED_TIME
from lakepact.storage.memory import MemoryBucket, MemoryTable
from tests.support.stacks import DrivenStack

NOWHERE = "http://127.0.0.1:9"
MAX_MESSAGE_BYTES = 256 * 1024  # of an event, and of a message to a topic


class MemoryQueue:
    def __init__(self):
        self.messages, self.dead_letters, self.max_attempts = deque(), [], 5
        self.delayed = []

    def send(self, request):
        self.add(encoded(request))

    def send_later(self, request, delay):
        assert delay <= LONGEST_DELAY
        self.delayed.append((Stack.now() + delay, encoded(request)))

    def send_all(self, requests):
        return len([self.add(encoded(request)) for request in requests])

    def add(self, body):
        attributes = {"ApproximateReceiveCount": 0}
        self.messages.append(
            {"MessageId": uuid.uuid4().hex, "ReceiptHandle": "", "Attributes": attributes, "Body": body}
        )

    def take(self, count=None):
        for entry in [entry for entry in self.delayed if entry[0] <= Stack.now()]:
            self.delayed.remove(entry)
            self.add(entry[1])
        taken = [self.messages.popleft() for _ in list(self.messages)[:count]]
        for message in taken:
            message["Attributes"]["ApproximateReceiveCount"] += 1
        return taken

    def give_back(self, messages):
        for message in reversed(messages):
            is_spent = message["Attributes"]["ApproximateReceiveCount"] == self.max_attempts
            (self.dead_letters.append if is_spent else self.messages.appendleft)(message)


class MemoryChannel:
    """The event bus or the topic. It keeps what was sent in the form in which AWS passes it on."""

    def __init__(self):
        self._sent = []

    def emit(self, kind, detail):
        self._add({"detail-type": kind, "detail": detail})

    def publish(self, subject, text, attributes):
        values = {name: {"Type": "String", "Value": value} for name, value in attributes.items()}
        self._add({"Subject": subject, "Message": text, "MessageAttributes": values})

    def listener(self, is_wanted=lambda _: True):
        heard = len(self._sent)

        def news():
            nonlocal heard
            new, heard = self._sent[heard:], len(self._sent)
            return [message for message in map(json.loads, new) if is_wanted(message)]

        return SimpleNamespace(news=news)

    def _add(self, message):
        text = json.dumps(message)
        assert len(text) <= MAX_MESSAGE_BYTES
        self._sent.append(text)


class MemoryScheduler:
    def __init__(self):
        self.runs = {}

    def names(self, prefix=""):
        return [name for name in self.runs if name.startswith(prefix)]

    def request_of(self, name):
        return self.runs[name].request if name in self.runs else None

    def create(self, name, run):
        self.runs.setdefault(name, run)

    def delete(self, name):
        self.runs.pop(name, None)


class MemoryClock(Clock):
    """Fires the schedules of contracts. The template's own, for the sweeps, exist only on moto."""

    def __init__(self, stores, group):
        self._stores, self._group, self._now = stores, group, datetime.now(UTC)

    def schedules(self):
        return [
            {
                "Name": name,
                "GroupName": self._group,
                "ScheduleExpression": run.expression,
                "ScheduleExpressionTimezone": run.timezone,
            }
            for name, run in self._stores.scheduler.runs.items()
        ]

    def fire(self, schedule, due):
        run = self._stores.scheduler.runs[schedule["Name"]]
        self._stores.checks.add(encoded(run.request).replace(SCHEDULED_TIME, iso(due)))
        if run.is_once:
            self._stores.scheduler.delete(schedule["Name"])


class Inbox(MemoryBucket):
    """Sends the events that the template's rules pass on."""

    def __init__(self, name, now, ingest, gate):
        super().__init__(name, now)
        self._ingest, self._gate = ingest, gate

    def _add_version(self, key, body, metadata):
        version_id = super()._add_version(key, body, metadata)
        event = json.dumps({"detail": {"object": {"key": key, "version-id": version_id}}})
        if key.startswith(("contracts/", "triggers/", "responses/")) or key == "teams.yaml":
            self._ingest.add(event)
        elif key.startswith("deliveries/") and body is not None:
            self._gate.add(event)
        return version_id


class MemoryFunction(QueueFunction):
    def __init__(self, name, properties, overrides, queue):
        super().__init__(name, properties, overrides)
        self.queue = queue

    def poll(self):
        messages = self.queue.take(self.batch_size)
        failed = self.invoke(messages) if messages else set()
        self.queue.give_back([message for message in messages if message["MessageId"] in failed])
        return bool(messages)


class MemoryStack(DrivenStack):
    def __init__(self, *, on_athena=False, variables="", upload_time=lambda: datetime.now(UTC)):
        parameters = {"LakeDatabases": ["*"], "LakeBuckets": ["*"], "Variables": variables}
        self.template = Template(f"s{uuid.uuid4().hex[:8]}", NOWHERE, parameters)
        functions = dict(self.template.functions())
        queues = {name: MemoryQueue() for name in functions}
        environment = variables_of(functions["IngestFunction"])
        self.stores = Stack(
            inbox=Inbox(environment["INBOX_BUCKET"], upload_time, queues["IngestFunction"], queues["GateFunction"]),
            results=MemoryBucket(environment["RESULTS_BUCKET"]),
            releases=MemoryBucket(environment["RELEASES_BUCKET"]),
            table=MemoryTable(),
            events=MemoryChannel(),
            alerts=MemoryChannel(),
            scheduler=MemoryScheduler(),
            uploads=queues["IngestFunction"],
            deliveries=queues["GateFunction"],
            checks=queues["CheckFunction"],
            publications=queues["PublishFunction"],
            settings=StackSettings.from_environment(environment),
        )
        overrides = {} if on_athena else {"ENGINE": "duckdb"}
        with self.in_place_of_aws():
            self.functions = {
                name: MemoryFunction(name, properties, overrides, queues[name])
                for name, properties in functions.items()
            }
        self.clock = MemoryClock(self.stores, self.template.name("Schedules"))
        if on_athena:
            assert "AWS_ENDPOINT_URL_ATHENA" in os.environ, "ask for the `athena` fixture"
            boto3.client("glue").create_database(DatabaseInput={"Name": environment["SCRATCH_DATABASE"]})

    @contextmanager
    def in_place_of_aws(self):
        """A handler that is loaded while this is open, or a command that is run, gets this stack's ports."""
        buckets = {bucket.name: bucket for bucket in (self.stores.inbox, self.stores.results)}
        ports = {"S3Bucket": lambda _, name: buckets[name], "DynamoTable": lambda _: self.stores.table}
        with ExitStack() as patches:
            # The client's module comes first: one that is imported under a patch would keep the patched names.
            patches.enter_context(patch.multiple("lakepact.aws.client", **ports))
            patches.enter_context(patch("lakepact.aws.stack.connect", lambda _: self.stores))
            patches.enter_context(patch("lakepact.aws.buckets.S3Bucket", ports["S3Bucket"]))
            patches.enter_context(patch("lakepact.aws.table.DynamoTable", ports["DynamoTable"]))
            patches.enter_context(patch.multiple(boto3, client=MagicMock(), resource=MagicMock()))
            yield

    def delete(self, key):
        self.stores.inbox.delete(key)

    def description(self):
        outputs, lake = self.template.outputs(), os.environ["AWS_ENDPOINT_URL"]  # moto, if the test has one
        return {"region": REGION, "endpoint": lake, "athena": None, "outputs": outputs, "resources": []}

    def dead_letters(self):
        return sum(len(function.queue.dead_letters) for function in self.functions.values())

    def intercept(self, function):
        """Takes the messages that the function has waiting, so that it never gets them."""
        return [message["Body"] for message in self.functions[f"{function}Function"].queue.take()]

    def hand_to(self, function, body):
        self.functions[f"{function}Function"].queue.add(body)

    def on_topic(self):
        return self.stores.alerts.listener()

    def on_bus(self, kind):
        """Hears the events whose detail-type starts with `kind`."""
        return self.stores.events.listener(lambda event: event["detail-type"].startswith(kind))
