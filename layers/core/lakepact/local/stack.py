"""The template, deployed on the local cloud."""

import os

import boto3

from lakepact.aws.client import announce_deletion
from lakepact.aws.stack import connect
from lakepact.formats import Json
from lakepact.local.clock import Clock
from lakepact.local.cloud import REGION, LocalCloud
from lakepact.local.functions import SqsFunction
from lakepact.local.resources import KINDS, create_resources
from lakepact.local.template import Template
from lakepact.stack.messages import Reminder, RunRequest, SweepRequest
from lakepact.stack.stored_contracts import load
from lakepact.stack.sweep import sweep


class LocalStack:
    def __init__(
        self,
        cloud: LocalCloud,
        *,
        on_athena: bool,
        name: str = "lakepact",
        parameters: Json | None = None,
        dashboard_url: str = "",
    ) -> None:
        """`parameters` are the template's."""
        self.template = Template(name, cloud.url, {"LakeDatabases": ["*"], "LakeBuckets": ["*"], **(parameters or {})})
        create_resources(self.template)
        self._cloud, self._athena = cloud, os.environ["AWS_ENDPOINT_URL_ATHENA"] if on_athena else None
        self._sqs = boto3.client("sqs")
        overrides = {"DASHBOARD_URL": dashboard_url, "STACK_NAME": dashboard_url or "local"}
        overrides |= {} if on_athena else {"ENGINE": "duckdb"}
        self.functions = {
            logical_id: SqsFunction(logical_id, properties, overrides, self.template, self._sqs)
            for logical_id, properties in self.template.functions()
        }
        self.clock = Clock(self.template, boto3.client("scheduler"), self._sqs)
        self.stores = connect(next(iter(self.functions.values())).environment)

    def upload(self, key: str, body: bytes, *, replace: bool = False) -> None:
        self.stores.inbox.upload(key, body, {"replace": "true"} if replace else {})

    def delete(self, key: str) -> None:
        self.stores.inbox.delete(key)
        announce_deletion(boto3.client("events"), self.stores.inbox.name, key)

    def settle(self) -> bool:
        """Runs the functions until every queue is empty. Whether there was anything to do."""
        was_busy = False
        while any(function.poll() for function in self.functions.values()):
            was_busy = True
        return was_busy

    def check_everything(self) -> None:
        for key in self.stores.published.contracts():
            if (registered := load(self.stores, key)) and not registered.contract.is_retired:
                now = self.stores.now().isoformat()
                self.stores.checks.send_all(
                    RunRequest(key.team, key.id, suite.name, now) for suite in registered.contract.suites
                )

    def catch_up(self) -> None:
        """After a restart: sets the schedules again, and does what fell due or was left undone."""
        self.stores.uploads.send_all(
            Reminder(team=key.team, contract_id=key.id) for key in self.stores.published.contracts()
        )
        sweep(self.stores, SweepRequest(full=True))

    def description(self) -> Json:
        """What `--stack local` needs to reach it."""
        resources = [
            (name, kind, self.template.ref(name)) for kind in KINDS for name, _ in self.template.resources(kind)
        ]
        return {
            "region": REGION,
            "endpoint": self._cloud.url,
            "athena": self._athena,
            "outputs": self.template.outputs(),
            "resources": resources,
            "parameters": {"Variables": ",".join(map("=".join, self.stores.settings.variables.items()))},
        }

    def dead_letters(self) -> int:
        names = [
            self.template.name(logical_id)
            for logical_id, queue in self.template.resources("AWS::SQS::Queue")
            if "RedrivePolicy" not in queue
        ]
        replies = (
            self._sqs.get_queue_attributes(
                QueueUrl=self.template.queue_url(name), AttributeNames=["ApproximateNumberOfMessages"]
            )
            for name in names
        )
        return sum(int(reply["Attributes"]["ApproximateNumberOfMessages"]) for reply in replies)
