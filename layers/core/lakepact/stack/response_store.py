"""The acknowledgements and snoozes that are in force, in the registry."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from msgspec import Struct

from lakepact.contracts.compiler import Suite
from lakepact.model.timestamps import iso
from lakepact.monitoring.incident_records import Response
from lakepact.monitoring.loads import table_id, table_id_of
from lakepact.records import decode, encode
from lakepact.results.paths import digest, safe
from lakepact.stack.keys import ContractKey
from lakepact.storage.bucket import ObjectVersion
from lakepact.storage.table import Item, Table


class StoredResponse(Struct, frozen=True, kw_only=True):
    response: Response
    contracts: list[str]  # those that it concerned when it arrived
    is_of_table: bool = False  # for a snooze, which is otherwise of a contract
    expected_periods: list[str] = []

    def snoozes(self, key: ContractKey, suite: Suite) -> bool:
        if self.is_of_table:
            return table_id(self.response.target) == table_id_of(suite, key.path)
        return self.response.target == key.id


class ResponseStore:
    def __init__(self, table: Table) -> None:
        self._table = table

    def put(self, team: str, version: ObjectVersion, stored: StoredResponse) -> None:
        """The note under the file comes first, so that whatever is in force can be found and removed."""
        response, item = stored.response, {"body": encode(stored)}
        expiry: Item = {"expires": int(datetime.fromisoformat(response.until).timestamp())} if response.until else {}
        self._table.put(f"file#{version.key}", f"response#{version.id}", item | expiry)
        self._table.put(f"responses#{safe(team)}", _sort_key(response, version), item | expiry)

    def remove(self, team: str, version: ObjectVersion) -> StoredResponse | None:
        """Returns what was removed, now or before."""
        if (item := self._table.get(f"file#{version.key}", f"response#{version.id}")) is None:
            return None
        stored = _stored(item)
        self._table.delete(f"responses#{safe(team)}", _sort_key(stored.response, version))
        return stored

    def acks(self, team: str, of_table: str) -> list[StoredResponse]:
        return list(self._items(team, f"ack#{of_table}-"))

    def snoozes(self, key: ContractKey, suites: Iterable[Suite], now: datetime) -> dict[str, list[Response]]:
        """By object, those that have not ended."""
        found = [stored for stored in self._items(key.team, "snooze#") if (stored.response.until or "") > iso(now)]
        return {suite.name: [stored.response for stored in found if stored.snoozes(key, suite)] for suite in suites}

    def expected_periods(self, key: ContractKey, suite: Suite) -> set[str]:
        """The periods of the object's table in which, the team says, what the watch found was a real event."""
        acks = self.acks(key.team, table_id_of(suite, key.path))
        return {period for ack in acks for period in ack.expected_periods}

    def _items(self, team: str, prefix: str) -> Iterator[StoredResponse]:
        return map(_stored, self._table.items(f"responses#{safe(team)}", prefix))


def _stored(item: Item) -> StoredResponse:
    return decode(item["body"], StoredResponse, f"the registry's item {item['sk']}")


def _sort_key(response: Response, version: ObjectVersion) -> str:
    incident = f"{response.target}#" if response.action == "ack" else ""
    return f"{response.action}#{incident}{digest(version.key, version.id, length=32)}"
