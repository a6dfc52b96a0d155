"""A run has ended, or an upload was answered."""

import os
from functools import lru_cache

from aws_lambda_powertools.utilities.data_classes import SQSRecord
from aws_lambda_powertools.utilities.typing import LambdaContext

from lakepact.aws.lambdas import queue_handler
from lakepact.aws.stack import connect
from lakepact.stack.messages import PublishRequest, decoded
from lakepact.stack.publishing import publish

stack = connect(os.environ)


@lru_cache(maxsize=1)
def _met_in(invocation: str) -> set[PublishRequest]:
    """A batch often asks for the same several times, and all of it was asked before any was done."""
    return set()


@queue_handler
def handler(record: SQSRecord, context: LambdaContext) -> None:
    request, met = decoded(PublishRequest, record.body), _met_in(context.aws_request_id)
    if request not in met:
        met |= publish(stack, request, record.message_id)
