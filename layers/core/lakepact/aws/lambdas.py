"""What every function shares: logs, metrics, and a queue's batch in which one bad message holds up no other."""

import os
import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote_plus

import boto3
from aws_lambda_powertools import Logger, Metrics
from aws_lambda_powertools.metrics import MetricUnit
from aws_lambda_powertools.utilities.batch import BatchProcessor, EventType, process_partial_response
from aws_lambda_powertools.utilities.data_classes import S3EventBridgeNotificationEvent, SQSRecord
from aws_lambda_powertools.utilities.typing import LambdaContext
from botocore.exceptions import BotoCoreError, ClientError

from lakepact.stack.messages import Reminder, decoded

RETRY_SECONDS = (15, 60, 300, 1200)
LEAST_TIME_MS = 120_000

logger = Logger()
metrics = Metrics(namespace="Lakepact")


def count(name: str, value: int = 1, unit: MetricUnit = MetricUnit.Count) -> None:
    metrics.add_metric(name, unit, value)


def queue_handler(handle: Callable[[SQSRecord, LambdaContext], None]) -> Callable[..., Any]:
    sqs = boto3.client("sqs")
    _clear_leftovers()

    def logged(first: str, record: SQSRecord, lambda_context: LambdaContext) -> None:
        try:
            if record.message_id != first and lambda_context.get_remaining_time_in_millis() < LEAST_TIME_MS:
                raise TimeoutError("it was not started, since running out of time would fail its whole batch")
            handle(record, lambda_context)
        except Exception:
            logger.exception("The message failed, and will come again", message_id=record.message_id)
            count("MessagesFailed")
            _come_again_soon(sqs, record)
            raise

    @logger.inject_lambda_context(clear_state=True)
    @metrics.log_metrics
    def handler(event: dict[str, Any], context: LambdaContext) -> Any:
        count("MessagesReceived", len(event["Records"]))
        processor = BatchProcessor(EventType.SQS, raise_on_entire_batch_failure=False)
        return process_partial_response(event, partial(logged, event["Records"][0]["messageId"]), processor, context)

    return handler


def _clear_leftovers() -> None:
    """After a timeout or a crash, Lambda starts the function again and keeps its temporary files."""
    if os.environ.get("AWS_LAMBDA_INITIALIZATION_TYPE"):  # anywhere else, they may be another process's
        for folder in Path(tempfile.gettempdir()).glob("lakepact-*"):
            shutil.rmtree(folder, ignore_errors=True)


def memory_for_duckdb(context: LambdaContext) -> int:
    """In bytes. Left alone, it would size itself by the machine and not by the function."""
    return int(context.memory_limit_in_mb) * 2**20 // 2


def reminders_in(record: SQSRecord) -> list[Reminder]:
    """Of an S3 event, its key both decoded and as it came: AWS does not say whether EventBridge encodes it.

    Handlers look each key up in the bucket, so one that is wrong finds nothing, or finds work already done.
    """
    if "detail" not in record.json_body:
        return [decoded(Reminder, record.body)]
    changed = S3EventBridgeNotificationEvent(record.json_body).detail.object
    return [
        Reminder(key, changed.get("version-id"))
        for key in dict.fromkeys([changed["key"], unquote_plus(changed["key"])])
    ]


def _come_again_soon(sqs: Any, record: SQSRecord) -> None:
    """Left alone, it would wait out its queue's visibility timeout, which is six times the function's."""
    attempt = min(int(record.attributes.approximate_receive_count), len(RETRY_SECONDS))
    with suppress(BotoCoreError, ClientError):
        sqs.change_message_visibility(
            QueueUrl=record.queue_url, ReceiptHandle=record.receipt_handle, VisibilityTimeout=RETRY_SECONDS[attempt - 1]
        )
