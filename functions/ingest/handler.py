"""A document, a trigger or teams.yaml was uploaded or deleted; or a file or a contract is to be looked at again."""

import os

from aws_lambda_powertools.utilities.data_classes import SQSRecord
from aws_lambda_powertools.utilities.typing import LambdaContext

from lakepact.aws.lambdas import count, logger, queue_handler, reminders_in
from lakepact.aws.stack import connect
from lakepact.records import to_json
from lakepact.stack.ingest import attend_to

stack = connect(os.environ)


@queue_handler
def handler(record: SQSRecord, _: LambdaContext) -> None:
    for reminder in reminders_in(record):
        for receipt in attend_to(stack, reminder):
            logger.info("Answered an upload", upload=to_json(receipt.upload), accepted=receipt.accepted)
            count("UploadsAccepted" if receipt.accepted else "UploadsRefused")
