"""Record the AWS calls made in this process, and work out what IAM asks of whoever makes each."""

import re
from contextlib import contextmanager
from dataclasses import dataclass

import boto3
import sqlglot
from botocore import handlers
from sqlglot import exp

from lakepact.local.cloud import ACCOUNT, DUMMY_KEY, REGION

ASSUMED_ROLE = "a team's role"
# Where IAM's name for an action is not the operation's.
S3_ACTIONS = {
    **dict.fromkeys(["CreateMultipartUpload", "UploadPart", "CompleteMultipartUpload"], "PutObject"),
    **dict.fromkeys(["ListObjectsV2", "HeadBucket"], "ListBucket"),
    "HeadObject": "GetObject",
    "ListObjectVersions": "ListBucketVersions",
}
# Each service uses the key as its caller.
KEY_USES = {
    "s3:PutObject|sns:Publish": ["GenerateDataKey", "Decrypt"],
    "glue:(Batch)?Create.*": ["GenerateDataKey", "Encrypt"],
    "s3:GetObject.*|dynamodb:.*|glue:(Batch)?Get.*": ["Decrypt"],
}


@dataclass(frozen=True)
class Need:
    action: str
    resource: str
    context: tuple = ()  # condition keys and their values, in pairs


@dataclass(frozen=True)
class Call:
    service: str
    operation: str
    parameters: dict
    error: str | None


class Recorder:
    def __init__(self):
        self.calls = {}  # by caller
        self._caller = None

    def watch(self, caller, function):
        """Calls are the caller's while the function runs, whichever thread makes them."""

        def watched(*arguments):
            before, self._caller = self._caller, caller
            try:
                return function(*arguments)
            finally:
                self._caller = before

        return watched

    def _keep_parameters(self, params, context, **_):
        context["recorded"] = params

    def _keep_caller(self, request_signer, context, **_):
        is_own = request_signer._credentials.access_key == DUMMY_KEY
        context["caller"] = self._caller and (self._caller if is_own else ASSUMED_ROLE)

    def _record(self, model, parsed, context, **_):
        if context.get("caller"):
            error = parsed.get("Error", {}).get("Code")
            call = Call(model.service_model.service_name, model.name, context["recorded"], error)
            self.calls.setdefault(context["caller"], []).append(call)


@contextmanager
def recording():
    """Sees the clients that are made while it is open."""
    recorder = Recorder()
    hooks = [
        ("before-parameter-build", recorder._keep_parameters),
        ("before-call", recorder._keep_caller),
        ("after-call", recorder._record),
    ]
    handlers.BUILTIN_HANDLERS.extend(hooks)
    boto3.DEFAULT_SESSION = None
    try:
        yield recorder
    finally:
        for hook in hooks:
            handlers.BUILTIN_HANDLERS.remove(hook)
        boto3.DEFAULT_SESSION = None


def arn(service, resource):
    return f"arn:aws:{service}:{REGION}:{ACCOUNT}:{resource}"


class Needs:
    """A service that has no method here fails the test, so that no call goes unjudged."""

    def __init__(self, workgroup, key_of):
        """`key_of` gives the KMS key that a resource is encrypted with, if any."""
        self._workgroup, self._key_of = workgroup, key_of
        self._glue_client = boto3.client("glue")

    def of(self, call):
        for need in getattr(self, f"_{call.service}")(call, call.parameters):
            yield need
            if key := self._key_of(need.resource):
                via = (("kms:ViaService", (f"{need.action.partition(':')[0]}.{REGION}.amazonaws.com",)),)
                uses = (uses for actions, uses in KEY_USES.items() if re.fullmatch(actions, need.action))
                yield from (Need(f"kms:{use}", key, via) for use in next(uses, ()))

    def _s3(self, call, given):
        action, bucket = S3_ACTIONS.get(call.operation, call.operation), f"arn:aws:s3:::{given['Bucket']}"
        if "Key" not in given:
            yield Need(f"s3:{action}", bucket, (("s3:prefix", (given.get("Prefix", ""),)),))
            return
        key = f"{bucket}/{given['Key']}"
        yield Need(f"s3:{action}{'Version' if 'VersionId' in given else ''}", key)
        if action == "PutObject" and "IfMatch" in given:
            yield Need("s3:GetObject", key)
        if call.error in ("NoSuchKey", "404"):  # else S3 answers AccessDenied, so as not to tell what is there
            yield Need("s3:ListBucket", bucket)

    def _dynamodb(self, call, given):
        values = given.get("ExpressionAttributeValues", {})
        key = given.get("Key") or given.get("Item")
        if call.operation == "Query":
            key = {"pk": values[re.search(r"= (:\w+)", given["KeyConditionExpression"])[1]]}
        context = (("dynamodb:LeadingKeys", (key["pk"]["S"],)),) if key else ()
        yield Need(f"dynamodb:{call.operation}", arn("dynamodb", f"table/{given['TableName']}"), context)

    def _sqs(self, call, given):
        yield Need(f"sqs:{call.operation.removesuffix('Batch')}", arn("sqs", given["QueueUrl"].rpartition("/")[2]))

    def _sns(self, call, given):
        yield Need(f"sns:{call.operation.removesuffix('Batch')}", given["TopicArn"])

    def _sts(self, call, given):
        yield Need(f"sts:{call.operation}", given["RoleArn"])

    def _events(self, call, given):
        for entry in given["Entries"]:
            bus = arn("events", f"event-bus/{entry.get('EventBusName', 'default')}")
            yield Need(f"events:{call.operation}", bus, (("events:source", (entry["Source"],)),))

    def _scheduler(self, call, given):
        name = f"{given['GroupName']}/{given['Name']}" if "Name" in given else "*/*"
        yield Need(f"scheduler:{call.operation}", arn("scheduler", f"schedule/{name}"))
        if "Target" in given:
            yield Need("iam:PassRole", given["Target"]["RoleArn"])

    def _glue(self, call, given):
        table = given.get("TableName") or given.get("TableInput", {}).get("Name") or given.get("Name")
        for name in given.get("TablesToDelete") or [table or "any"]:
            yield from _in_glue(call.operation, given["DatabaseName"], name)

    def _athena(self, call, given):
        yield Need(f"athena:{call.operation}", arn("athena", f"workgroup/{given.get('WorkGroup', self._workgroup)}"))
        if call.operation == "StartQueryExecution":
            yield from _in_glue("GetDatabase", given["QueryExecutionContext"]["Database"])
            for table in sqlglot.parse_one(given["QueryString"], read="trino").find_all(exp.Table):
                yield from self._read_by_athena(table.db, table.name.partition("$")[0]) if table.db else ()

    def _read_by_athena(self, database, name):
        """Athena has no rights of its own: it reads the catalog and the files as its caller."""
        table = self._glue_client.get_table(DatabaseName=database, Name=name)["Table"]
        yield from _in_glue("GetDatabase", database)
        partitions = ["GetPartition", "GetPartitions", "BatchGetPartition"] if table.get("PartitionKeys") else []
        for action in ["GetTable", *partitions]:
            yield from _in_glue(action, database, name)
        bucket, prefix = _split(table["StorageDescriptor"]["Location"])
        yield from (Need(f"s3:{action}", bucket) for action in ("ListBucket", "GetBucketLocation"))
        yield Need("s3:GetObject", f"{bucket}/{prefix.rstrip('/')}/file")


def _in_glue(action, database, table=None):
    """Glue asks for the right to the resource and to each that holds it."""
    resources = ["catalog", f"database/{database}", *([f"table/{database}/{table}"] if table else [])]
    return [Need(f"glue:{action}", arn("glue", resource)) for resource in resources]


def _split(uri):
    bucket, _, key = uri.partition("://")[2].partition("/")
    return f"arn:aws:s3:::{bucket}", key
