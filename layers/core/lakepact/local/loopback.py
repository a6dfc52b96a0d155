"""Point this process's AWS clients at a cloud on this machine."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import boto3

DUMMY_KEY = "testing"

_THIS_MACHINE = "127.0.0.1,localhost"


@contextmanager
def environment(variables: Mapping[str, str]) -> Iterator[None]:
    """Sets the variables, and afterwards puts the whole environment back as it was."""
    before = dict(os.environ)
    os.environ.update(variables)
    try:
        yield
    finally:
        os.environ.update(before)  # never cleared first: another thread would see no endpoint, and reach for AWS
        for added in os.environ.keys() - before.keys():
            del os.environ[added]


@contextmanager
def only_loopback(url: str, region: str) -> Iterator[None]:
    """While this is open, every AWS client that is made talks to that address, with dummy keys."""
    with environment({}):
        # Profiles, web identities and endpoints of single services would each outrank what is set below.
        for name in [name for name in os.environ if name.upper().startswith(("AWS_", "MOTO_", "BOTO_"))]:
            del os.environ[name]
        os.environ.update(
            AWS_ENDPOINT_URL=url,
            AWS_ACCESS_KEY_ID=DUMMY_KEY,
            AWS_SECRET_ACCESS_KEY=DUMMY_KEY,
            AWS_DEFAULT_REGION=region,
            AWS_CONFIG_FILE=os.devnull,
            AWS_SHARED_CREDENTIALS_FILE=os.devnull,
            AWS_EC2_METADATA_DISABLED="true",
            no_proxy=_THIS_MACHINE,
            NO_PROXY=_THIS_MACHINE,
        )
        cached_session, boto3.DEFAULT_SESSION = boto3.DEFAULT_SESSION, None
        try:
            yield
        finally:
            boto3.DEFAULT_SESSION = cached_session
