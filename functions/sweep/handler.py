"""The hourly or the daily sweep is due, or someone has asked for a rebuild."""

import os

import boto3
from aws_lambda_powertools.utilities.data_classes import SQSRecord
from aws_lambda_powertools.utilities.typing import LambdaContext

from lakepact.aws.lambdas import logger, queue_handler
from lakepact.aws.scratch_tables import drop_old_tables
from lakepact.aws.stack import connect
from lakepact.aws_session import RETRIES
from lakepact.stack.messages import SweepRequest, decoded
from lakepact.stack.sweep import sweep

stack = connect(os.environ)
glue = boto3.client("glue", config=RETRIES)


@queue_handler
def handler(record: SQSRecord, _: LambdaContext) -> None:
    request = decoded(SweepRequest, record.body)
    reminders = sweep(stack, request)
    if request.full:
        drop_old_tables(glue, os.environ["SCRATCH_DATABASE"], stack.now())
    logger.info("Swept", full=request.full, rebuild=request.rebuild, reminders=reminders)
