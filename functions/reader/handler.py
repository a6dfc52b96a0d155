"""A signed-in person asks for a file under the dashboard's data/."""

import base64
import gzip
import json
import os
from typing import Any

import boto3
from aws_lambda_powertools.utilities.typing import LambdaContext

from lakepact.aws.buckets import S3Bucket
from lakepact.aws.claims import groups_in
from lakepact.aws.lambdas import logger
from lakepact.aws.table import DynamoTable
from lakepact.formats import Json
from lakepact.monitoring.visibility import Viewer
from lakepact.stack.published import Published
from lakepact.stack.reader import read_file

LONGEST_BODY = 6_000_000  # Lambda's reply holds 6 MiB, base64 and headers included

published = Published(
    S3Bucket(boto3.client("s3"), os.environ["RESULTS_BUCKET"]),
    DynamoTable(boto3.resource("dynamodb").Table(os.environ["REGISTRY_TABLE"])),
)
admin_group = os.environ["ADMIN_GROUP"]


@logger.inject_lambda_context(clear_state=True)
def handler(event: dict[str, Any], _: LambdaContext) -> Json:
    claims = event["requestContext"].get("authorizer", {}).get("jwt", {}).get("claims", {})
    if not claims.get("sub"):  # the authorizer lets no such request through, unless someone has taken it off the route
        return _refusal(401, "Sign in first")
    groups = groups_in(claims)
    file = read_file(published, Viewer(groups, admin_group in groups), event["pathParameters"]["path"])
    if file is None:
        return _refusal(404, "There is no such file, or you may not see it")
    headers, body = {"Content-Type": file.content_type}, file.body
    if "gzip" in event["headers"].get("accept-encoding", ""):
        headers["Content-Encoding"], body = "gzip", gzip.compress(body, compresslevel=6)
    if len(encoded := base64.b64encode(body).decode()) > LONGEST_BODY:
        return _refusal(413, "This file is too large to send; read it under compliance/ in the results bucket")
    return _reply(200, headers, encoded) | {"isBase64Encoded": True}


def _refusal(status: int, message: str) -> Json:
    return _reply(status, {"Content-Type": "application/json"}, json.dumps({"message": message}))


def _reply(status: int, headers: dict[str, str], body: str) -> Json:
    return {"statusCode": status, "headers": headers | {"Cache-Control": "no-store"}, "body": body}
