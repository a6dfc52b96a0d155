"""A stack on AWS, from the names that template.yaml puts in each function's environment."""

from collections.abc import Mapping
from typing import Any

import boto3

from lakepact.aws.buckets import S3Bucket
from lakepact.aws.messaging import EventBus, ScheduleGroup, SnsTopic, SqsQueue
from lakepact.aws.table import DynamoTable
from lakepact.aws_session import RETRIES
from lakepact.stack.ports import Stack, StackSettings


def connect(environment: Mapping[str, str]) -> Stack:
    aws: Any = boto3
    s3, sqs, sns, events, scheduler = (
        aws.client(name, config=RETRIES) for name in ("s3", "sqs", "sns", "events", "scheduler")
    )
    return Stack(
        inbox=S3Bucket(s3, environment["INBOX_BUCKET"]),
        results=S3Bucket(s3, environment["RESULTS_BUCKET"]),
        releases=S3Bucket(s3, environment["RELEASES_BUCKET"]),
        table=DynamoTable(aws.resource("dynamodb", config=RETRIES).Table(environment["REGISTRY_TABLE"])),
        events=EventBus(events),
        alerts=SnsTopic(sns, environment["ALERTS_TOPIC"]),
        scheduler=ScheduleGroup(
            scheduler, environment["SCHEDULE_GROUP"], environment["SCHEDULER_ROLE_ARN"], environment["CHECK_QUEUE_ARN"]
        ),
        uploads=SqsQueue(sqs, environment["INGEST_QUEUE_URL"]),
        deliveries=SqsQueue(sqs, environment["GATE_QUEUE_URL"]),
        checks=SqsQueue(sqs, environment["CHECK_QUEUE_URL"]),
        publications=SqsQueue(sqs, environment["PUBLISH_QUEUE_URL"]),
        settings=StackSettings.from_environment(environment),
    )
