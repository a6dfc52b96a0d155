"""Sessions for calling AWS: how often a call is retried, and which errors may pass."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import boto3
from botocore import exceptions
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from botocore.loaders import Loader, create_loader
from botocore.session import get_session

from lakepact.errors import CannotVerify, Unavailable

RETRIES = Config(retries={"mode": "standard", "max_attempts": 5})

_BUSY = {"Throttling", "ThrottlingException", "TooManyRequestsException", "SlowDown", "RequestTimeout"}
_BUSY |= {"OperationTimeoutException", "ConcurrentModificationException", "InternalServiceException"}
_BUSY |= {"PreconditionFailed"}  # a file was replaced after it was listed
_FIXES: dict[type[Exception], str] = {
    exceptions.NoRegionError: "no AWS region is set; give the server a regionName, or set AWS_DEFAULT_REGION",
    exceptions.NoCredentialsError: "there are no AWS credentials; sign in, or name local files to check",
}


def is_transient(error: BaseException) -> bool:
    """Whether the same call may work later."""
    if isinstance(error, ClientError):
        status = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
        return status >= 500 or error.response.get("Error", {}).get("Code") in _BUSY
    return isinstance(error, exceptions.ConnectionError | exceptions.HTTPClientError | exceptions.IncompleteReadError)


@contextmanager
def calling(purpose: str) -> Iterator[None]:
    try:
        yield
    except (ClientError, BotoCoreError) as error:
        cause = _FIXES.get(type(error), error)
        raise (Unavailable if is_transient(error) else CannotVerify)(f"could not {purpose}: {cause}") from None


@cache
def _models() -> Loader:
    return create_loader()


def new_session(region: str | None, *keys: str) -> boto3.Session:
    """Sessions share their services' models, which take longer to read than most runs take otherwise."""
    core = get_session()
    core.register_component("data_loader", _models())
    if keys:
        core.set_credentials(*keys)
    session = boto3.Session(botocore_session=core, region_name=region)
    _models().search_paths[:] = dict.fromkeys(_models().search_paths)  # boto3 adds its own each time
    return session


def assume_role(role_arn: str, session: boto3.Session) -> boto3.Session:
    with calling(f"assume the role {role_arn}"):
        reply = session.client("sts", config=RETRIES).assume_role(RoleArn=role_arn, RoleSessionName="lakepact")
    keys = reply["Credentials"]
    return new_session(session.region_name, keys["AccessKeyId"], keys["SecretAccessKey"], keys["SessionToken"])
