"""CloudFormation's custom resource that puts the dashboard's files in the site's bucket.

It imports only what Lambda's runtime has, since a deployment waits on a function that cannot start.
"""

import json
import logging
import os
import time
import urllib.request
from pathlib import Path
from typing import Any

import boto3

CONTENT_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".json": "application/json",
    ".svg": "image/svg+xml",
    ".png": "image/png",
}
OWN_ORIGIN_ONLY = b"connect-src 'self'"
ANSWER_ATTEMPTS = 4

s3 = boto3.client("s3")


def handler(event: dict[str, Any], _: object) -> None:
    given = event["ResourceProperties"]
    outcome = {"Status": "SUCCESS"}
    try:
        is_deletion = event["RequestType"] == "Delete"  # CloudFormation deletes only an empty bucket
        folder = Path(os.environ["SITE_FOLDER"])
        mirror(given["Bucket"], {} if is_deletion else site_files(folder, given["SignInAddress"], given["ClientId"]))
    except Exception as error:
        logging.exception("The site was not deployed")
        outcome = {"Status": "FAILED", "Reason": f"{type(error).__name__}: {error}"[:500]}
    echoed = {key: event[key] for key in ("StackId", "RequestId", "LogicalResourceId")}
    # The id changes only with the bucket: after a new id, CloudFormation deletes what had the old one.
    _answer(event["ResponseURL"], {**echoed, **outcome, "PhysicalResourceId": given["Bucket"]})


def site_files(folder: Path, sign_in_address: str, client_id: str) -> dict[str, bytes]:
    paths = [path for path in folder.rglob("*") if path.is_file() and path.suffix in CONTENT_TYPES]
    files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
    page = files.pop("index.html")
    return {
        **files,
        "sign-in.json": json.dumps({"address": sign_in_address, "client_id": client_id}).encode(),
        # Last, so that what it loads is there. Its own policy must allow what the header's does.
        "index.html": page.replace(OWN_ORIGIN_ONLY, OWN_ORIGIN_ONLY + b" " + sign_in_address.encode()),
    }


def mirror(bucket: str, files: dict[str, bytes]) -> None:
    for key, body in files.items():
        content_type = CONTENT_TYPES[Path(key).suffix]
        s3.put_object(Bucket=bucket, Key=key, Body=body, ContentType=content_type, CacheControl="no-cache")
    try:
        pages = list(s3.get_paginator("list_objects_v2").paginate(Bucket=bucket))
    except s3.exceptions.NoSuchBucket:
        return
    for key in {entry["Key"] for page in pages for entry in page.get("Contents", ())} - files.keys():
        s3.delete_object(Bucket=bucket, Key=key)


def _answer(url: str, answer: dict[str, str]) -> None:
    # The address is signed for an empty content type.
    request = urllib.request.Request(url, json.dumps(answer).encode(), {"Content-Type": ""}, method="PUT")
    for attempt in range(1, ANSWER_ATTEMPTS + 1):
        try:
            urllib.request.urlopen(request, timeout=10).close()
            return
        except OSError:
            if attempt == ANSWER_ATTEMPTS:
                raise
            time.sleep(attempt)
