"""AWS on loopback: moto, and on request a real Trino behind the Athena API."""

import json
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any, cast
from wsgiref.types import WSGIApplication

from moto.core.base_backend import BackendDict
from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app
from werkzeug import Request, Response

from lakepact.local.athena_front import AthenaFront
from lakepact.local.loopback import DUMMY_KEY, environment, only_loopback
from lakepact.local.serving import serving
from lakepact.local.trino import running_trino

REGION = "us-east-1"
ACCOUNT = "123456789012"  # moto's own


@dataclass(frozen=True)
class LocalCloud:
    url: str
    athena: AthenaFront | None


@contextmanager
def local_cloud(*, with_trino: bool) -> Iterator[LocalCloud]:
    """While this is open, every AWS client made in this process, or in a child of it, talks to loopback alone."""
    with ExitStack() as stack:
        stack.callback(BackendDict.reset)
        url = stack.enter_context(serving(_moto()))
        stack.enter_context(_only_loopback(url))
        yield LocalCloud(url, stack.enter_context(local_athena(url)) if with_trino else None)


@contextmanager
def local_athena(cloud_url: str) -> Iterator[AthenaFront]:
    with running_trino(cloud_url, REGION, DUMMY_KEY) as trino:
        athena = AthenaFront(trino)
        with serving(athena.application) as url, environment({"AWS_ENDPOINT_URL_ATHENA": url}):
            yield athena


def _only_loopback(url: str) -> AbstractContextManager[None]:
    return only_loopback(url, REGION)


def _moto() -> WSGIApplication:
    moto: Any = DomainDispatcherApplication(create_backend_app)
    moto.get_backend_for_host = cache(moto.get_backend_for_host)  # it lists moto's folders, twice for each call

    @Request.application
    def application(request: Request) -> WSGIApplication:
        if not request.headers.get("X-Amz-Target", "").endswith(".BatchGetPartition"):
            return cast(WSGIApplication, moto)
        # Trino needs the UnprocessedKeys that Glue sends and moto leaves out.
        reply = Response.from_app(moto, request.environ)
        reply.headers.remove("x-amz-crc32")
        reply.set_data(json.dumps({"UnprocessedKeys": [], **json.loads(reply.get_data())}))
        return reply

    return application
