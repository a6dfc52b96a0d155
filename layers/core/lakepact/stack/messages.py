"""What the functions ask of each other, through their queues."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from itertools import islice
from typing import Any

from lakepact.results.paths import digest
from lakepact.stack.keys import ContractKey

FORMAT_VERSION = 1
BATCH = 10


@dataclass(frozen=True)
class RunRequest:
    """All of it together names the run, so a repeated request is the same run."""

    team: str
    contract_id: str
    suite: str
    requested_at: str
    schedule: str | None = None  # None runs every check
    cause: str = ""  # tells apart two requests of the same second

    @property
    def contract(self) -> ContractKey:
        return ContractKey(self.team, self.contract_id)

    @property
    def run_id(self) -> str:
        requested = datetime.fromisoformat(self.requested_at).astimezone(UTC)
        return f"{requested:%Y%m%dT%H%M%SZ}-{digest(str(requested), self.schedule or '', self.cause)}"

    @property
    def run_key(self) -> str:
        return self.contract.run(self.suite, self.run_id)


@dataclass(frozen=True)
class Reminder:
    """Look at a file or a contract again, in case an event was lost."""

    file: str | None = None
    version_id: str | None = None
    team: str | None = None
    contract_id: str | None = None
    rebuild: bool = False


@dataclass(frozen=True)
class PublishRequest:
    """Bring the compliance JSON up to date, for a contract or an uploaded file."""

    team: str | None = None
    contract_id: str | None = None
    file: str | None = None
    run: str | None = None  # the key of the run that has ended, which a newer one may have displaced by now
    rebuild: bool = False  # trust nothing that is published


@dataclass(frozen=True)
class SweepRequest:
    full: bool = False  # else only the contracts for which something has fallen due
    rebuild: bool = False


Request = RunRequest | Reminder | PublishRequest | SweepRequest


def encoded(request: Request) -> str:
    return json.dumps({"format_version": FORMAT_VERSION, **asdict(request)})


def fields_of(body: str) -> dict[str, Any]:
    return {key: value for key, value in json.loads(body).items() if key != "format_version"}


class Queue:
    def __init__(self, sqs: Any, url: str) -> None:
        self._sqs, self._url = sqs, url

    def send(self, request: Request) -> None:
        self._sqs.send_message(QueueUrl=self._url, MessageBody=encoded(request))

    def send_all(self, requests: Iterable[Request]) -> int:
        """Returns how many there were."""
        remaining, sent = iter(requests), 0
        while batch := list(islice(remaining, BATCH)):
            entries = [{"Id": str(number), "MessageBody": encoded(each)} for number, each in enumerate(batch)]
            if failed := self._sqs.send_message_batch(QueueUrl=self._url, Entries=entries).get("Failed"):
                raise ConnectionError(f"SQS did not take a message: {failed[0]['Code']}")  # though the call succeeded
            sent += len(batch)
        return sent
