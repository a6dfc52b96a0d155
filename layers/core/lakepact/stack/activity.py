"""What has happened to a contract's suites: runs going and finished, and deliveries."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, fields
from datetime import UTC, datetime, timedelta
from typing import TypeVar

from lakepact.monitoring.feeds import Blocked, LatestRelease, StoredDelivery
from lakepact.records import decode
from lakepact.results.paths import digest, safe
from lakepact.stack.keys import ContractKey
from lakepact.stack.messages import PublishRequest
from lakepact.storage.table import Item, Table

ABANDONED_AFTER = timedelta(hours=6)  # longer than any run is given
DELIVERIES_KEPT = timedelta(days=400)


@dataclass(frozen=True)
class LatestRun:
    key: str  # in the results bucket
    suite: str
    schedule: str | None
    definition: str
    started: str


@dataclass(frozen=True)
class ActiveRun:
    suite: str
    run_id: str
    until: datetime


@dataclass(frozen=True)
class Waiter:
    """A contract whose message is held until another's suite has a newer run than `run_id`."""

    team: str
    contract_id: str
    suite: str
    run_id: str

    @property
    def request(self) -> PublishRequest:
        return PublishRequest(self.team, self.contract_id)

    @property
    def sort_key(self) -> str:
        return f"waiter#{safe(self.suite)}#{ContractKey(self.team, self.contract_id).path}"


_Kind = TypeVar("_Kind", LatestRun, LatestRelease, Blocked, Waiter)


def _as(kind: type[_Kind], item: Item) -> _Kind:
    return kind(**{field.name: item[field.name] for field in fields(kind) if field.name in item})


class Activity:
    def __init__(self, table: Table) -> None:
        self._table = table

    def start_run(self, key: ContractKey, suite: str, run_id: str, now: datetime) -> datetime:
        """When the run's first attempt started, so that every attempt asks the same queries."""
        pk, sk = key.partition, f"going#{safe(suite)}#{run_id}"
        going: Item = {"suite": suite, "started": now.isoformat(), "expires": int((now + ABANDONED_AFTER).timestamp())}
        if self._table.put(pk, sk, going, if_any=[("expires", "lt", int(now.timestamp()))]):
            return now
        return datetime.fromisoformat((self._table.get(pk, sk) or going)["started"])

    def end_run(self, key: ContractKey, suite: str, run_id: str) -> None:
        self._table.delete(key.partition, f"going#{safe(suite)}#{run_id}")

    def going(self, key: ContractKey, now: datetime) -> list[ActiveRun]:
        # DynamoDB may take days to remove what has expired.
        items = self._table.items(key.partition, "going#")
        found = (
            ActiveRun(item["suite"], item["sk"].rpartition("#")[2], datetime.fromtimestamp(item["expires"], UTC))
            for item in items
        )
        return [run for run in found if run.until > now]

    def note_run(self, key: ContractKey, run: LatestRun) -> None:
        """An old run that ends late does not displace a newer one."""
        sk = f"latest#{safe(run.suite)}#{digest(run.schedule) if run.schedule else 'all'}"
        self._table.put(key.partition, sk, vars(run), if_any=[("started", "le", run.started)])

    def latest_runs(self, key: ContractKey) -> list[LatestRun]:
        """Oldest first, and of suites and schedules that have gone too."""
        runs = [_as(LatestRun, item) for item in self._table.items(key.partition, "latest#")]
        return sorted(runs, key=lambda run: run.started)

    def add_waiter(self, key: ContractKey, waiter: Waiter, until: datetime) -> None:
        self._table.put(key.partition, waiter.sort_key, vars(waiter) | {"expires": int(until.timestamp())})

    def waiters(self, key: ContractKey) -> list[Waiter]:
        return [_as(Waiter, item) for item in self._table.items(key.partition, "waiter#")]

    def forget_waiter(self, key: ContractKey, waiter: Waiter) -> None:
        """Unless it has meanwhile begun to wait for a later run."""
        self._table.delete(key.partition, waiter.sort_key, if_any=[("run_id", "eq", waiter.run_id)])

    def note_delivery(self, key: ContractKey, suite: str, name: str, order: str, summary: Item) -> None:
        pk, item = key.partition, {"order": order, "summary": json.dumps(summary)}
        expires = datetime.fromisoformat(summary["upload"]["at"]) + DELIVERIES_KEPT
        self._table.put(pk, f"delivery#{safe(suite)}#{name}", {**item, "expires": int(expires.timestamp())})

    def deliveries(self, key: ContractKey, suites: Iterable[str], most: int) -> list[StoredDelivery]:
        """Newest first."""
        pk, items = key.partition, list[Item]()
        for suite in suites:
            items += self._table.items(pk, f"delivery#{safe(suite)}#", last=most)
        newest = sorted(items, key=lambda item: item["order"], reverse=True)[:most]
        return [decode(item["summary"], StoredDelivery, f"the registry's item {item['sk']}") for item in newest]

    def note_release(self, key: ContractKey, release: LatestRelease) -> None:
        pk, sk = key.partition, f"release#{safe(release.suite)}"
        self._table.put(pk, sk, vars(release), if_any=[("order", "le", release.order)])

    def releases(self, key: ContractKey) -> list[LatestRelease]:
        """The latest of each suite."""
        return [_as(LatestRelease, item) for item in self._table.items(key.partition, "release#")]

    def note_blocked(self, key: ContractKey, blocked: Blocked) -> None:
        self._table.put(key.partition, f"blocked#{blocked.name}", vars(blocked))

    def blocked(self, key: ContractKey) -> list[Blocked]:
        return [_as(Blocked, item) for item in self._table.items(key.partition, "blocked#")]

    def forget_blocked(self, key: ContractKey, name: str) -> None:
        self._table.delete(key.partition, f"blocked#{name}")
