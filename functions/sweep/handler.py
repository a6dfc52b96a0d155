"""The hourly or the daily sweep is due, or someone has asked for a rebuild."""

import os
from datetime import timedelta

import boto3
from aws_lambda_powertools.utilities.data_classes import SQSRecord
from aws_lambda_powertools.utilities.typing import LambdaContext

from lakepact.aws.lambdas import logger, queue_handler
from lakepact.aws.stack import connect
from lakepact.aws_session import RETRIES
from lakepact.stack.messages import SweepRequest, decoded
from lakepact.stack.sweep import sweep

SCRATCH_TABLES_KEPT = timedelta(days=30)
MAX_BATCH = 100

stack = connect(os.environ)
glue = boto3.client("glue", config=RETRIES)


@queue_handler
def handler(record: SQSRecord, _: LambdaContext) -> None:
    request = decoded(SweepRequest, record.body)
    reminders = sweep(stack, request)
    if request.full:
        _drop_old_tables(os.environ["SCRATCH_DATABASE"])
    logger.info("Swept", full=request.full, rebuild=request.rebuild, reminders=reminders)


def _drop_old_tables(database: str) -> None:
    """Runs define these over the lake's files. A run that needs one defines it again."""
    pages, oldest = glue.get_paginator("get_tables").paginate(DatabaseName=database), stack.now() - SCRATCH_TABLES_KEPT
    old = [table["Name"] for page in pages for table in page["TableList"] if table["CreateTime"] < oldest]
    for start in range(0, len(old), MAX_BATCH):
        glue.batch_delete_table(DatabaseName=database, TablesToDelete=old[start : start + MAX_BATCH])
