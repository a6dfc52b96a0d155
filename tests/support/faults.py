"""Stand between a stack's functions and what they call, and make their calls go wrong."""

import sys
from datetime import timedelta
from functools import cache, partial
from pathlib import Path

from botocore.client import BaseClient
from botocore.exceptions import ClientError, ReadTimeoutError

import lakepact
from lakepact.stack.ports import Stack
from lakepact.storage.memory import MemoryBucket, MemoryTable
from tests.support.memory_stack import MemoryChannel, MemoryQueue, MemoryScheduler

PACKAGE = Path(lakepact.__file__).parent
READS = ("Get", "List", "Query", "Head", "Describe")
RETRY_DELAY = timedelta(minutes=1)
PAGE_SIZES = {"Query": "Limit", "ListObjectsV2": "MaxKeys", "GetTables": "MaxResults"}
# The calls of each port: those that read, and those that have an effect.
PORTS = {
    MemoryBucket: (["get", "keys", "history", "versions", "open_version"], ["write", "write_if"]),
    MemoryTable: (["get", "items"], ["put", "delete"]),
    MemoryQueue: ([], ["send", "send_later", "send_all"]),
    MemoryChannel: ([], ["emit", "publish"]),
    MemoryScheduler: (["names", "request_of"], ["create", "delete"]),
}
# These only pass a call on to a port, so a fault belongs to the line that called them.
STORES = {"activity", "leases", "published", "publishing", "registry", "releases", "response_store", "schedules"}


def intercept_calls(stack, monkeypatch, around):
    """`around(function, operation, parameters, call)` is given each call that a handler makes to a port or the lake."""
    running, errors, make_api_call = [], [], BaseClient._make_api_call

    def through(operation, parameters, call):
        try:
            return around(running[-1], operation, parameters, call) if running else call(parameters)
        except (ClientError, ReadTimeoutError) as error:
            errors.append(error)
            raise

    def aws_call(client, operation, parameters):
        return through(operation, parameters, partial(make_api_call, client, operation))

    def port_call(operation, method):
        return lambda *arguments, **options: through(operation, {}, lambda _: method(*arguments, **options))

    def watched(name, handler):
        def invoke(*arguments):
            running.append(name)
            errors.clear()
            try:
                outcome = handler(*arguments)
            finally:
                running.pop()
            if outcome["batchItemFailures"] and not errors:  # it waits for a lease that a failed attempt left behind
                monkeypatch.setattr(Stack, "now", staticmethod(lambda earlier=Stack.now: earlier() + RETRY_DELAY))
            return outcome

        return invoke

    monkeypatch.setattr(BaseClient, "_make_api_call", aws_call)
    for port, (reads, writes) in PORTS.items():
        for name in [*reads, *writes]:
            operation = f"{'Get' if name in reads else 'Put'} {port.__name__}.{name}"
            monkeypatch.setattr(port, name, port_call(operation, getattr(port, name)))
    for name, function in stack.functions.items():
        monkeypatch.setattr(function, "handler", watched(name, function.handler))


def call_site():
    """The lines that led here, from the innermost in a store to the first in a function's own logic."""
    lines, frame = [], sys._getframe()
    while frame := frame.f_back:
        if module := _module_of(frame.f_code.co_filename):
            lines.append(f"{module}:{frame.f_lineno}")
            if module not in STORES:
                break
    return tuple(lines)


@cache
def _module_of(file):
    is_ours = file.startswith((f"{PACKAGE}/stack", f"{PACKAGE}/monitoring")) or file.endswith("handler.py")
    return is_ours and Path(file).stem


class Faults:
    """Fails a call before it takes effect, as a throttle does; or after, as a lost reply does. Each happens once.

    With `only`, that fault alone happens. Without, each attempt at a message dies one call later than the last.
    """

    def __init__(self, *, only=None):
        self._only, self.seen, self.happened = only, {}, []

    def __call__(self, function, operation, parameters, call):
        site = (function, operation, *call_site())
        if self._strikes((*site, "before")):
            throttled = {"Error": {"Code": "ThrottlingException"}, "ResponseMetadata": {"HTTPStatusCode": 503}}
            raise ClientError(throttled, operation)
        reply = call(parameters)
        if not operation.startswith(READS) and self._strikes((*site, "after")):
            raise ReadTimeoutError(endpoint_url="the local cloud")
        return reply

    def _strikes(self, fault):
        strikes = fault not in self.seen and self._only in (None, fault)
        self.seen[fault] = True
        self.happened += [fault] * strikes
        return strikes


def in_small_pages(function, operation, parameters, call):
    """One item on a page, and from DynamoDB an empty page before each."""
    if operation not in PAGE_SIZES:
        return call(parameters)
    if operation != "Query":
        return call({**parameters, PAGE_SIZES[operation]: 1})
    start = parameters.get("ExclusiveStartKey", {})
    if "after_empty_page" not in start:
        return {"Items": [], "LastEvaluatedKey": {"after_empty_page": start}}
    rest = {key: value for key, value in parameters.items() if key != "ExclusiveStartKey"}
    return call(
        {**rest, "Limit": 1} | ({"ExclusiveStartKey": start["after_empty_page"]} if start["after_empty_page"] else {})
    )
