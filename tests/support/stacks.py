"""Drive a stack, and read what it wrote. Everything read is held to its schema.

`MotoStack` is the template deployed on moto. `memory_stack.MemoryStack` is many times quicker.
"""

import json
import uuid
from contextlib import nullcontext
from datetime import UTC, datetime, timedelta

import boto3
import pytest

from lakepact.local.stack import LocalStack
from lakepact.records import to_json
from lakepact.stack.keys import COMPLIANCE, ContractKey, receipt_key
from lakepact.stack.messages import SweepRequest, encoded
from lakepact.stack.ports import Stack
from tests.support.schemas import valid

# Gives a test's `stack` fixture a MotoStack, for what only the template and AWS's services can show.
on_moto = pytest.mark.parametrize("stack", [pytest.param("moto", marks=pytest.mark.slow)], indirect=True)


class Listener:
    """A queue of a test's own, in place of whatever a user would subscribe."""

    def __init__(self):
        self._sqs, self.name = boto3.client("sqs"), f"listener-{uuid.uuid4().hex[:8]}"
        self._url = self._sqs.create_queue(QueueName=self.name)["QueueUrl"]
        self.arn = self._sqs.get_queue_attributes(QueueUrl=self._url, AttributeNames=["All"])["Attributes"]["QueueArn"]

    @classmethod
    def on_bus(cls, **pattern):
        listener, bus = cls(), boto3.client("events")
        bus.put_rule(Name=listener.name, EventPattern=json.dumps({"source": ["lakepact"], **pattern}))
        bus.put_targets(Rule=listener.name, Targets=[{"Id": "listener", "Arn": listener.arn}])
        return listener

    @classmethod
    def on_topic(cls, topic, **filters):
        listener, attributes = cls(), {"FilterPolicy": json.dumps(filters)} if filters else {}
        boto3.client("sns").subscribe(TopicArn=topic, Protocol="sqs", Endpoint=listener.arn, Attributes=attributes)
        return listener

    def news(self):
        """What has come since this was last called."""
        return [json.loads(body) for body in drained(self._sqs, self._url)]


class AlertListener:
    """Each method returns what has come since it was last called."""

    def __init__(self, topic, bus):
        self._topic, self._bus = topic, bus

    def alerts(self):
        """The events, of which there is one for each clause."""
        return [valid("alert", new["detail"]) for new in self._bus.news()]

    def messages(self):
        """What the topic passed on to people: each one's attributes, and its `text`."""
        return [
            {name: attribute["Value"] for name, attribute in new["MessageAttributes"].items()}
            | {"text": new["Message"]}
            for new in self._topic.news()
        ]


def drained(sqs, url):
    bodies = []
    while messages := sqs.receive_message(QueueUrl=url, MaxNumberOfMessages=10).get("Messages"):
        for message in messages:
            sqs.delete_message(QueueUrl=url, ReceiptHandle=message["ReceiptHandle"])
            bodies.append(message["Body"])
    return bodies


def travel(monkeypatch, **amount):
    """The functions' clock is this far ahead from now on."""
    monkeypatch.setattr(Stack, "now", staticmethod(lambda: datetime.now(UTC) + timedelta(**amount)))


class DrivenStack(LocalStack):
    """What tests do with a stack, whatever is behind its ports."""

    def send(self, key, text, **options):
        """Uploads, waits, and returns the receipt."""
        self.upload(key, text.encode() if isinstance(text, str) else text, **options)
        self.finish()
        schema = {"contracts": "receipt", "deliveries": "delivery"}.get(key.partition("/")[0], "answer")
        return valid(schema, self.receipt(key))

    def finish(self):
        self.settle()
        assert self.dead_letters() == 0

    def settle_without_runs(self):
        while self.functions["IngestFunction"].poll() or self.functions["PublishFunction"].poll():
            pass

    def check_again(self):
        self.check_everything()
        self.finish()

    def sweep(self, **options):
        self.hand_to("Sweep", encoded(SweepRequest(**options)))
        self.finish()

    def resume(self):
        """Fires the schedules by which unfinished runs go on. Whether there were any."""
        waiting = [schedule for schedule in self.clock.schedules() if schedule["Name"].startswith("resume.")]
        for schedule in waiting:
            self.clock.fire(schedule, datetime.now(UTC))
        self.finish()
        return bool(waiting)

    def listen(self, **filters):
        return AlertListener(self.on_topic(**filters), self.on_bus("Incident"))

    def receipt(self, key):
        return self.stores.results.read_json(receipt_key(key, self.stores.inbox.history(key)[-1].id))

    def index(self):
        return valid("index", to_json(self.stores.published.index()))

    def states(self):
        return {contract["id"]: contract["state"] for contract in self.index()["contracts"]}

    def compliance(self, contract_id):
        (entry,) = [contract for contract in self.index()["contracts"] if contract["id"] == contract_id]
        return valid("compliance", self.stores.results.read_json(COMPLIANCE + entry["href"]))

    def clauses(self, contract_id):
        return {clause["id"]: clause for clause in self.compliance(contract_id)["clauses"]}

    def history(self, contract_id, suite):
        (href,) = [entry["history"] for entry in self.compliance(contract_id)["suites"] if entry["name"] == suite]
        return valid("history", self.stores.results.read_json(COMPLIANCE + href))

    def incidents(self, contract_id, team="sales"):
        """Each one's clause or else kind, and whether it is open; oldest first."""
        book = self.stores.results.read_json(ContractKey(team, contract_id).incidents)
        found = valid("incidents", book)["incidents"] if book else []
        return [
            (incident["clause"] if incident["kind"] == "clause" else incident["kind"], not incident["closed_at"])
            for incident in found
        ]

    def runs(self):
        found = [valid("run", self.stores.results.read_json(key)) for key in self.stores.results.keys("runs/")]
        return sorted(found, key=lambda run: run["started"])

    def schedules(self):
        """Those of contracts and of their runs, without the stack's own."""
        return [
            schedule for schedule in self.clock.schedules() if schedule["GroupName"] == self.template.name("Schedules")
        ]

    def expressions(self):
        return sorted(schedule["ScheduleExpression"] for schedule in self.schedules())


class MotoStack(DrivenStack):
    def __init__(self, cloud, *, on_athena=False):
        super().__init__(cloud, name=f"s{uuid.uuid4().hex[:8]}", on_athena=on_athena)

    def intercept(self, function):
        """Takes the messages that the function has waiting, so that it never gets them."""
        return drained(self._sqs, self.functions[f"{function}Function"].queue_url)

    def hand_to(self, function, body):
        self._sqs.send_message(QueueUrl=self.functions[f"{function}Function"].queue_url, MessageBody=body)

    def on_topic(self, **filters):
        return Listener.on_topic(self.template.outputs()["AlertsTopic"], **filters)

    def on_bus(self, kind):
        """Hears the events whose detail-type starts with `kind`."""
        return Listener.on_bus(**{"detail-type": [{"prefix": kind}]})

    def in_place_of_aws(self):
        return nullcontext()
