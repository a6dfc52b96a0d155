"""A file under deliveries/ was uploaded."""

import os

from aws_lambda_powertools.utilities.data_classes import SQSRecord
from aws_lambda_powertools.utilities.typing import LambdaContext

from lakepact.aws.lambdas import count, logger, memory_for_duckdb, queue_handler, reminders_in
from lakepact.aws.stack import connect
from lakepact.sources.source import Sources
from lakepact.stack.delivery import receive

stack = connect(os.environ)


@queue_handler
def handler(record: SQSRecord, context: LambdaContext) -> None:
    def open_sources(role: str | None) -> Sources:
        return Sources(
            None,
            memory_for_duckdb(context),
            role_arn=role,
            forbidden_buckets=tuple(stack.settings.access_policy.forbidden_buckets),
            in_stack=True,
        )

    for reminder in reminders_in(record):
        file, version_id = reminder.file or "", reminder.version_id or ""
        if receipt := receive(stack, file, version_id, open_sources):
            outcome = "Refused" if not receipt.accepted else "Released" if receipt.release else "Blocked"
            logger.info("Gated a delivery", version_id=version_id, outcome=outcome)
            count(f"Deliveries{outcome}")
