"""Look over a stack's resources for what would keep it from working."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from botocore.exceptions import BotoCoreError, ClientError

from lakepact.aws.client import Resource, StackClient
from lakepact.words import counted


@dataclass(frozen=True)
class Finding:
    subject: str
    state: Literal["pass", "warn", "fail", "unverified"]
    message: str


def inspect(stack: StackClient) -> Iterator[Finding]:
    for resource in stack.resources():
        if resource.status.endswith("FAILED"):
            yield Finding(resource.name, "fail", f"CloudFormation says {resource.status}; see the stack's events")
        elif look := _LOOKS.get(resource.kind):
            try:
                yield from look(stack, resource)
            except (BotoCoreError, ClientError) as error:
                yield Finding(resource.name, "unverified", str(error))


def why_uploads_go_unanswered(stack: StackClient) -> str:
    if "EventBridgeConfiguration" in stack.service("s3").get_bucket_notification_configuration(Bucket=stack.inbox.name):
        return "read the ingest function's log"
    return "the inbox sends no events to EventBridge; turn them on"


def _held(resource: Resource, holds: object, promise: str, otherwise: str) -> Finding:
    return Finding(resource.name, "pass", promise) if holds else Finding(resource.name, "fail", otherwise)


def _bucket(stack: StackClient, bucket: Resource) -> Iterator[Finding]:
    if bucket.id != stack.inbox.name:
        return
    s3 = stack.service("s3")
    is_versioned = s3.get_bucket_versioning(Bucket=bucket.id).get("Status") == "Enabled"
    yield _held(bucket, is_versioned, "it keeps versions", "versioning is off, so uploads have no order; turn it on")


def _rule(stack: StackClient, rule: Resource) -> Iterator[Finding]:
    is_on = stack.service("events").describe_rule(Name=rule.id)["State"] != "DISABLED"
    yield _held(rule, is_on, "it is enabled", f"the rule {rule.id} is disabled, so uploads reach no function")


def _event_source(stack: StackClient, source: Resource) -> Iterator[Finding]:
    state = stack.service("lambda").get_event_source_mapping(UUID=source.id)["State"]
    yield _held(source, state == "Enabled", "it reads its queue", f"it is {state}, so its queue is not read")


def _queue(stack: StackClient, queue: Resource) -> Iterator[Finding]:
    if queue.name.endswith("DeadLetters"):
        reply = stack.service("sqs").get_queue_attributes(QueueUrl=queue.id, AttributeNames=["All"])
        count = int(reply["Attributes"]["ApproximateNumberOfMessages"])
        function = queue.name.removesuffix("DeadLetters").lower()
        advice = f"the {function} function gave up on {counted(count, 'message')}; read its log, then redrive the queue"
        yield _held(queue, not count, "it is empty", advice)


def _topic(stack: StackClient, topic: Resource) -> Iterator[Finding]:
    pages = stack.service("sns").get_paginator("list_subscriptions_by_topic").paginate(TopicArn=topic.id)
    confirmed = sum(
        subscription["SubscriptionArn"].startswith("arn:") for page in pages for subscription in page["Subscriptions"]
    )
    if confirmed:
        yield Finding(topic.name, "pass", f"it has {counted(confirmed, 'subscription')}")
    else:
        yield Finding(topic.name, "warn", f"nobody has a confirmed subscription to {topic.id}")


def _workgroup(stack: StackClient, workgroup: Resource) -> Iterator[Finding]:
    is_on = stack.service("athena").get_work_group(WorkGroup=workgroup.id)["WorkGroup"]["State"] == "ENABLED"
    yield _held(workgroup, is_on, "it is enabled", f"the workgroup {workgroup.id} is disabled, so no query runs")


def _schedules(stack: StackClient, group: Resource) -> Iterator[Finding]:
    pages = stack.service("scheduler").get_paginator("list_schedules").paginate(GroupName=group.id)
    schedules = [schedule for page in pages for schedule in page["Schedules"]]
    off = [schedule["Name"] for schedule in schedules if schedule["State"] == "DISABLED"]
    yield _held(group, not off, f"it has {counted(len(schedules), 'schedule')}", f"{', '.join(off[:3])} is disabled")


_LOOKS: dict[str, Callable[[StackClient, Resource], Iterator[Finding]]] = {
    "AWS::S3::Bucket": _bucket,
    "AWS::Events::Rule": _rule,
    "AWS::Lambda::EventSourceMapping": _event_source,
    "AWS::SQS::Queue": _queue,
    "AWS::SNS::Topic": _topic,
    "AWS::Athena::WorkGroup": _workgroup,
    "AWS::Scheduler::ScheduleGroup": _schedules,
}
