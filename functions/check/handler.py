"""A suite is due, by its schedule or because its contract is new."""

import os
from dataclasses import replace

from aws_lambda_powertools.metrics import MetricUnit
from aws_lambda_powertools.utilities.data_classes import SQSRecord
from aws_lambda_powertools.utilities.typing import LambdaContext

from lakepact.aws.lambdas import count, logger, memory_for_duckdb, queue_handler
from lakepact.aws.stack import connect
from lakepact.engines.engine import AthenaOptions
from lakepact.model.targets import Access
from lakepact.sources.source import Sources
from lakepact.stack.messages import RunRequest, decoded
from lakepact.stack.run import run

SECONDS_TO_WIND_UP = 60

stack = connect(os.environ)


@queue_handler
def handler(record: SQSRecord, context: LambdaContext) -> None:
    def open_sources(options: AthenaOptions, role: str | None) -> Sources:
        athena = replace(
            options,
            access=Access(workgroup=os.environ["WORKGROUP"]),
            scratch_database=os.environ["SCRATCH_DATABASE"],
            seconds_left=lambda: context.get_remaining_time_in_millis() / 1000 - SECONDS_TO_WIND_UP,
        )
        return Sources(
            athena if os.environ["ENGINE"] == "athena" else None,
            memory_for_duckdb(context),
            role_arn=role,
            forbidden_buckets=tuple(stack.settings.access_policy.forbidden_buckets),
            in_stack=True,
        )

    request = decoded(RunRequest, record.body)
    if result := run(stack, request, open_sources):
        logger.info("Ran a suite", contract=request.contract.path, run_id=result["run_id"], state=result["state"])
        count(f"Runs{result['state'].title()}")
        count("BytesScanned", result["bytes_scanned"] or 0, MetricUnit.Bytes)
