"""A stack's stores, as template.yaml names them in each function's environment."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import boto3
from botocore.config import Config

from lakepact.aws.buckets import Bucket
from lakepact.aws.events import Events, Topic
from lakepact.aws.scheduler import Scheduler
from lakepact.aws.table import Table
from lakepact.stack.access_policy import AccessPolicy
from lakepact.stack.activity import Activity
from lakepact.stack.leases import Leases
from lakepact.stack.messages import Queue
from lakepact.stack.published import Published
from lakepact.stack.registry import Registry

RETRIES = Config(retries={"mode": "standard", "max_attempts": 5})


@dataclass(frozen=True)
class Stack:
    inbox: Bucket
    results: Bucket
    releases: Bucket
    table: Table
    registry: Registry
    activity: Activity
    published: Published
    query_leases: Leases
    events: Events
    alerts: Topic
    scheduler: Scheduler
    uploads: Queue
    deliveries: Queue
    checks: Queue
    publications: Queue
    access_policy: AccessPolicy  # as deployed, before teams.yaml narrows it
    variables: Mapping[str, str]  # for ${NAME} in a contract's server; never the function's own environment
    dashboard_url: str

    @staticmethod
    def now() -> datetime:
        return datetime.now(UTC)


def connect(environment: Mapping[str, str]) -> Stack:
    aws: Any = boto3
    s3, sqs, sns, events, scheduler = (
        aws.client(name, config=RETRIES) for name in ("s3", "sqs", "sns", "events", "scheduler")
    )
    table = Table(aws.resource("dynamodb", config=RETRIES).Table(environment["REGISTRY_TABLE"]))
    inbox, results, releases = (Bucket(s3, environment[f"{each}_BUCKET"]) for each in ("INBOX", "RESULTS", "RELEASES"))
    assignments = (each.partition("=") for each in environment["VARIABLES"].split(","))
    return Stack(
        inbox=inbox,
        results=results,
        releases=releases,
        table=table,
        registry=Registry(table),
        activity=Activity(table),
        published=Published(results, table),
        query_leases=Leases(table, "queries", int(environment["MAX_CONCURRENT_RUNS"])),
        events=Events(events),
        alerts=Topic(sns, environment["ALERTS_TOPIC"]),
        scheduler=Scheduler(
            scheduler, *(environment[each] for each in ("SCHEDULE_GROUP", "SCHEDULER_ROLE_ARN", "CHECK_QUEUE_ARN"))
        ),
        uploads=Queue(sqs, environment["INGEST_QUEUE_URL"]),
        deliveries=Queue(sqs, environment["GATE_QUEUE_URL"]),
        checks=Queue(sqs, environment["CHECK_QUEUE_URL"]),
        publications=Queue(sqs, environment["PUBLISH_QUEUE_URL"]),
        access_policy=AccessPolicy(
            None,
            environment["LAKE_DATABASES"].split(","),
            environment["LAKE_BUCKETS"].split(","),
            forbidden_databases=[environment["SCRATCH_DATABASE"]],
            forbidden_buckets=[inbox.name, results.name, releases.name],
        ),
        variables={name.strip(): value.strip() for name, sign, value in assignments if sign},
        dashboard_url=environment.get("DASHBOARD_URL", ""),
    )
