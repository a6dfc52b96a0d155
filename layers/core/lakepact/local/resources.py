"""Create the template's resources on moto. Its own CloudFormation skips several of them, and says that it succeeded."""

import json
from typing import Any

import boto3

from lakepact.local.template import Template

# Those that `lakepact doctor` can look at on the local cloud.
KINDS = ("AWS::S3::Bucket", "AWS::Events::Rule", "AWS::SQS::Queue", "AWS::SNS::Topic", "AWS::Scheduler::ScheduleGroup")


def create_resources(template: Template) -> None:
    aws: Any = boto3
    s3, sqs, events = (aws.client(name) for name in ("s3", "sqs", "events"))
    for logical_id, bucket in template.resources("AWS::S3::Bucket"):
        name = template.name(logical_id)
        s3.create_bucket(Bucket=name)
        if versioning := bucket.get("VersioningConfiguration"):
            s3.put_bucket_versioning(Bucket=name, VersioningConfiguration=versioning)
        if "EventBridgeConfiguration" in bucket.get("NotificationConfiguration", {}):
            s3.put_bucket_notification_configuration(
                Bucket=name, NotificationConfiguration={"EventBridgeConfiguration": {}}
            )
    for logical_id, table in template.resources("AWS::DynamoDB::Table"):
        shape = {key: table[key] for key in ("AttributeDefinitions", "KeySchema", "BillingMode")}
        aws.client("dynamodb").create_table(TableName=template.name(logical_id), **shape)
    for logical_id, queue in sorted(
        template.resources("AWS::SQS::Queue"), key=lambda entry: "RedrivePolicy" in entry[1]
    ):
        attributes = {key: json.dumps(queue[key]) for key in ("RedrivePolicy", "VisibilityTimeout") if key in queue}
        sqs.create_queue(QueueName=template.name(logical_id), Attributes=attributes)
    for logical_id, rule in template.resources("AWS::Events::Rule"):
        events.put_rule(Name=template.name(logical_id), EventPattern=json.dumps(rule["EventPattern"]))
        events.put_targets(Rule=template.name(logical_id), Targets=rule["Targets"])
    for logical_id, _ in template.resources("AWS::Scheduler::ScheduleGroup"):
        aws.client("scheduler").create_schedule_group(Name=template.name(logical_id))
    for logical_id, schedule in template.resources("AWS::Scheduler::Schedule"):
        aws.client("scheduler").create_schedule(Name=template.name(logical_id), **schedule)
    for logical_id, _ in template.resources("AWS::SNS::Topic"):
        aws.client("sns").create_topic(Name=template.name(logical_id))
    for _, database in template.resources("AWS::Glue::Database"):
        aws.client("glue").create_database(DatabaseInput=database["DatabaseInput"])
