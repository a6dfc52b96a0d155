"""Hear what a local stack sends to its SNS topic."""

import json
from collections.abc import Iterator

import boto3

from lakepact.formats import Json

_KEPT = ("Type", "MessageId", "TopicArn", "Subject", "Message", "Timestamp", "MessageAttributes")  # moto signs nothing


class Subscriber:
    def __init__(self, topic_arn: str) -> None:
        self._sqs = boto3.client("sqs")
        self._url = self._sqs.create_queue(QueueName="subscriber")["QueueUrl"]
        queue = self._sqs.get_queue_attributes(QueueUrl=self._url, AttributeNames=["QueueArn"])["Attributes"]
        boto3.client("sns").subscribe(TopicArn=topic_arn, Protocol="sqs", Endpoint=queue["QueueArn"])

    def news(self) -> Iterator[Json]:
        """The messages that have come since the last call, as SNS delivers them to a queue."""
        while messages := self._sqs.receive_message(QueueUrl=self._url, MaxNumberOfMessages=10).get("Messages"):
            for message in messages:
                notification = json.loads(message["Body"])
                yield {key: notification[key] for key in _KEPT}
                self._sqs.delete_message(QueueUrl=self._url, ReceiptHandle=message["ReceiptHandle"])
