"""What the functions ask of each other, through their queues."""

import json
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from typing import TypeVar

import msgspec

from lakepact.results.paths import digest
from lakepact.stack.keys import ContractKey

FORMAT_VERSION = 1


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
_Request = TypeVar("_Request", bound=Request)


def encoded(request: Request) -> str:
    return json.dumps({"format_version": FORMAT_VERSION, **asdict(request)})


def decoded(kind: type[_Request], body: str) -> _Request:
    """Fields that this release does not know are ignored."""
    return msgspec.convert(json.loads(body), kind)
