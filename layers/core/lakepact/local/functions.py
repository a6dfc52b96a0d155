"""Call the real handlers in this process, as Lambda would from their queues."""

import runpy
import time
import uuid
from dataclasses import dataclass, field
from typing import Any

from lakepact.aws.lambdas import logger, metrics
from lakepact.formats import Json
from lakepact.local.assets import ROOT
from lakepact.local.cloud import ACCOUNT, REGION, environment
from lakepact.local.template import Template

_QUIET = {"POWERTOOLS_METRICS_DISABLED": "true"}


@dataclass
class _Context:
    function_name: str
    memory_limit_in_mb: int
    deadline: float
    invoked_function_arn: str = f"arn:aws:lambda:{REGION}:{ACCOUNT}:function:local"
    aws_request_id: str = field(default_factory=lambda: str(uuid.uuid4()))

    def get_remaining_time_in_millis(self) -> int:
        return int((self.deadline - time.monotonic()) * 1000)


class QueueFunction:
    def __init__(self, name: str, properties: Json, template: Template, sqs: Any, overrides: dict[str, str]) -> None:
        self.name, self.timeout, self._cache, self._sqs = name, properties["Timeout"], properties["MemorySize"], sqs
        variables = {name: str(value) for name, value in properties["Environment"]["Variables"].items()}
        self.environment = {**variables, **_QUIET, **overrides}
        logger.setLevel("ERROR")
        (event,) = properties["Events"].values()
        self._source = event["Properties"]
        self.queue_url = template.queue_url(self._source["Queue"].rpartition(":")[2])
        module, _, function = properties["Handler"].rpartition(".")
        with environment(self.environment):
            self.handler = runpy.run_path(str(ROOT / properties["CodeUri"] / f"{module}.py"))[function]

    def poll(self) -> bool:
        """Whether there was work. A message that fails comes again at once, until its queue gives up on it."""
        reply = self._sqs.receive_message(
            QueueUrl=self.queue_url,
            MaxNumberOfMessages=self._source["BatchSize"],
            MessageSystemAttributeNames=["ApproximateReceiveCount"],
        )
        if not (messages := reply.get("Messages")):
            return False
        records = [
            {
                "messageId": each["MessageId"],
                "receiptHandle": each["ReceiptHandle"],
                "attributes": each["Attributes"],
                "body": each["Body"],
                "eventSource": "aws:sqs",
                "eventSourceARN": self._source["Queue"],
            }
            for each in messages
        ]
        with environment(self.environment):
            outcome = self.handler(
                {"Records": records}, _Context(self.name, self._cache, time.monotonic() + self.timeout)
            )
        metrics.clear_metrics()  # or Powertools, which is told not to print them, prints them once it holds 100
        failed = {batch_item_failure["itemIdentifier"] for batch_item_failure in outcome["batchItemFailures"]}
        for message in messages:
            which = {"QueueUrl": self.queue_url, "ReceiptHandle": message["ReceiptHandle"]}
            if message["MessageId"] in failed:
                self._sqs.change_message_visibility(**which, VisibilityTimeout=0)
            else:
                self._sqs.delete_message(**which)
        return True
