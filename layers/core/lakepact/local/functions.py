"""Call the real handlers in this process, as Lambda would from their queues."""

import runpy
import time
import uuid
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any

from lakepact.aws.lambdas import logger, metrics
from lakepact.formats import Json
from lakepact.local.assets import ROOT
from lakepact.local.cloud import ACCOUNT, REGION
from lakepact.local.loopback import environment
from lakepact.local.template import Template, variables_of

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


class QueueFunction(ABC):
    """A function of the template, whose handler takes batches of messages from one queue."""

    def __init__(self, name: str, properties: Json, overrides: dict[str, str]) -> None:
        self.name, self.timeout, self._memory_mb = name, properties["Timeout"], properties["MemorySize"]
        self.environment = {**variables_of(properties), **_QUIET, **overrides}
        logger.setLevel("ERROR")
        (event,) = properties["Events"].values()
        self.queue_arn, self.batch_size = event["Properties"]["Queue"], event["Properties"]["BatchSize"]
        module, _, function = properties["Handler"].rpartition(".")
        with environment(self.environment):
            self.handler = runpy.run_path(str(ROOT / properties["CodeUri"] / f"{module}.py"))[function]

    @abstractmethod
    def poll(self) -> bool:
        """Handles one batch, if there is one. A message that fails comes again at once, until its queue gives up."""

    def invoke(self, messages: list[Json]) -> set[str]:
        """Takes messages as SQS returns them, and returns the ids of those that failed."""
        records = [
            {
                "messageId": message["MessageId"],
                "receiptHandle": message["ReceiptHandle"],
                "attributes": message["Attributes"],
                "body": message["Body"],
                "eventSource": "aws:sqs",
                "eventSourceARN": self.queue_arn,
            }
            for message in messages
        ]
        context = _Context(self.name, self._memory_mb, time.monotonic() + self.timeout)
        with environment(self.environment):
            outcome = self.handler({"Records": records}, context)
        metrics.clear_metrics()  # or Powertools, which is told not to print them, prints them once it holds 100
        return {failure["itemIdentifier"] for failure in outcome["batchItemFailures"]}


class SqsFunction(QueueFunction):
    def __init__(self, name: str, properties: Json, overrides: dict[str, str], template: Template, sqs: Any) -> None:
        super().__init__(name, properties, overrides)
        self._sqs, self.queue_url = sqs, template.queue_url(self.queue_arn.rpartition(":")[2])

    def poll(self) -> bool:
        messages = self._sqs.receive_message(
            QueueUrl=self.queue_url,
            MaxNumberOfMessages=self.batch_size,
            MessageSystemAttributeNames=["ApproximateReceiveCount"],
        ).get("Messages", [])
        failed = self.invoke(messages) if messages else set()
        for message in messages:
            address = {"QueueUrl": self.queue_url, "ReceiptHandle": message["ReceiptHandle"]}
            if message["MessageId"] in failed:
                self._sqs.change_message_visibility(**address, VisibilityTimeout=0)
            else:
                self._sqs.delete_message(**address)
        return bool(messages)
