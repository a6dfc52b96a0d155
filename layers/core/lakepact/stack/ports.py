"""All that a stack's functions use of the world outside. `aws.stack.connect` puts AWS behind it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Protocol

from lakepact.contracts.compiler import Contract
from lakepact.formats import Json
from lakepact.stack.access_policy import AccessPolicy
from lakepact.stack.activity import Activity
from lakepact.stack.leases import Leases
from lakepact.stack.messages import Request, RunRequest
from lakepact.stack.published import Published
from lakepact.stack.registry import Registry
from lakepact.stack.response_store import ResponseStore
from lakepact.stack.versions import Upload
from lakepact.storage.bucket import Bucket, VersionedBucket
from lakepact.storage.table import Table

LONGEST_DELAY = timedelta(minutes=15)  # of a message in SQS


class Queue(Protocol):
    """A message arrives at least once, in no set order."""

    def send(self, request: Request) -> None: ...

    def send_later(self, request: Request, delay: timedelta) -> None:
        """The delay is at most `LONGEST_DELAY`."""

    def send_all(self, requests: Iterable[Request]) -> int:
        """Returns how many it sent."""


class Events(Protocol):
    """Events for other programs."""

    def emit(self, kind: str, detail: Json) -> None: ...


class Topic(Protocol):
    """Alerts for people. A subscription can filter on the attributes."""

    def publish(self, subject: str, text: str, attributes: Mapping[str, str]) -> None: ...


@dataclass(frozen=True)
class ScheduledRun:
    request: RunRequest
    expression: str  # cron(...), or at(...) for a schedule that fires once and is then deleted
    timezone: str = "UTC"

    @property
    def is_once(self) -> bool:
        return self.expression.startswith("at(")


class Scheduler(Protocol):
    """Named schedules, each of which sends a request to the queue of checks."""

    def names(self, prefix: str = "") -> list[str]: ...

    def request_of(self, name: str) -> RunRequest | None: ...

    def create(self, name: str, run: ScheduledRun) -> None:
        """Does nothing if the name is taken."""

    def delete(self, name: str) -> None:
        """Does nothing if there is no such schedule."""


def variables_in(parameter: str) -> dict[str, str]:
    """Of the stack's parameter `Variables`."""
    assignments = (assignment.partition("=") for assignment in parameter.split(","))
    return {name.strip(): value.strip() for name, sign, value in assignments if sign}


@dataclass(frozen=True)
class StackSettings:
    access_policy: AccessPolicy  # as deployed, before teams.yaml narrows it
    variables: Mapping[str, str]  # for ${NAME} in a contract's server; never the function's own environment
    max_concurrent_runs: int
    dashboard_url: str
    name: str  # what a command gives as --stack
    repeat_pages_after: timedelta  # zero for never

    @classmethod
    def from_environment(cls, environment: Mapping[str, str]) -> "StackSettings":
        return cls(
            AccessPolicy(
                None,
                environment["LAKE_DATABASES"].split(","),
                environment["LAKE_BUCKETS"].split(","),
                forbidden_databases=[environment["SCRATCH_DATABASE"]],
                forbidden_buckets=[environment[f"{bucket}_BUCKET"] for bucket in ("INBOX", "RESULTS", "RELEASES")],
            ),
            variables_in(environment["VARIABLES"]),
            int(environment["MAX_CONCURRENT_RUNS"]),
            environment.get("DASHBOARD_URL", ""),
            environment["STACK_NAME"],
            timedelta(minutes=int(environment["REPEAT_PAGES_AFTER_MINUTES"])),
        )


@dataclass(frozen=True)
class Stack:
    inbox: VersionedBucket
    results: Bucket
    releases: Bucket
    table: Table
    events: Events
    alerts: Topic
    scheduler: Scheduler
    uploads: Queue
    deliveries: Queue
    checks: Queue
    publications: Queue
    settings: StackSettings
    # The cache of `stored_contracts.Compiler`: recent contracts by their inputs, each with the siblings that it read.
    compiled: dict[str, tuple[Contract, dict[str, Upload | None]]] = field(default_factory=dict)

    @property
    def registry(self) -> Registry:
        return Registry(self.table)

    @property
    def activity(self) -> Activity:
        return Activity(self.table)

    @property
    def published(self) -> Published:
        return Published(self.results, self.table)

    @property
    def responses(self) -> ResponseStore:
        return ResponseStore(self.table)

    @property
    def query_leases(self) -> Leases:
        return Leases(self.table, "queries", self.settings.max_concurrent_runs)

    @staticmethod
    def now() -> datetime:
        return datetime.now(UTC)
