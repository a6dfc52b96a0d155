"""What earlier runs measured: loaded once before a run is planned, and saved once after it is judged.

An entry's key is a digest of its SQL and of the versions of the tables that it read, so anything that could change
the entry changes the key. Thresholds are not in the key: cached values are judged again on every run.
"""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

from lakepact.formats import Json
from lakepact.model.timestamps import iso
from lakepact.sql.builder import Sql, bindings_of
from lakepact.sql.metric_query import Row
from lakepact.sql.partitions import digest
from lakepact.sql.table import Table
from lakepact.storage.measurements import MeasurementStore, load_state, save_state

_LAYOUT = 2  # of the stored content. Any other counts as empty
_NUMBERS = (float, Decimal)
# Functions that may give another result on the same data. The clock is not among them: it is a literal by now.
_UNREPEATABLE = re.compile(r"\b((rand|random|uuid|shuffle)\s*\(|current_(user|groups|role)\b)", re.IGNORECASE)


def _now() -> str:
    return iso(datetime.now(UTC))


@dataclass(frozen=True)
class CachedRows:
    rows: Sequence[Row]
    measured_at: str = field(default_factory=_now)


@dataclass(frozen=True)
class CachedPartitions:
    states: Mapping[str, Sequence[Row]]  # by the partition's version: a row for each of its groups
    measured_at: str = field(default_factory=_now)  # of the newest


Entries = Mapping[str, CachedRows | CachedPartitions]  # by key


@dataclass(frozen=True)
class StateCache:
    """The entries of one object's checks, or of its profile. With no store it is empty, and gives no keys."""

    store: MeasurementStore | None = None
    name: str = ""
    entries: Entries = field(default_factory=dict)
    keys_by_owner: Mapping[str, list[str]] = field(default_factory=dict)  # an owner is a clause, or a profile's column

    def key(self, inputs: Sequence[Sql], tables: Sequence[Table], *, by_partition: bool = False) -> str | None:
        """None if the result cannot be reused. A key by partition leaves out the version of the first table's data."""
        versions = [table.version for table in tables if table.version and table.version.is_reusable]
        if self.store is None or len(versions) < len(tables):
            return None
        texts = [part.text for part in inputs] + sorted(binding.value.text for binding in bindings_of(*inputs))
        if any(map(_UNREPEATABLE.search, texts)):
            return None
        for at, table in enumerate(tables):  # an Iceberg table's relation names its snapshot
            texts = [text.replace(table.relation.text, f"\0{at}") for text in texts]
        definitions = [(table.label, version.definition) for table, version in zip(tables, versions, strict=True)]
        return digest(by_partition, texts, definitions, [version.data for version in versions[by_partition:]])[:32]

    def rows(self, key: str | None) -> CachedRows | None:
        return entry if key and isinstance(entry := self.entries.get(key), CachedRows) else None

    def partitions(self, key: str | None) -> CachedPartitions | None:
        return entry if key and isinstance(entry := self.entries.get(key), CachedPartitions) else None


def with_each_state(entries: Entries, change: Callable[[Row], Row]) -> Entries:
    return {
        key: replace(entry, states={version: [*map(change, rows)] for version, rows in entry.states.items()})
        if isinstance(entry, CachedPartitions)
        else entry
        for key, entry in entries.items()
    }


def load_cache(store: MeasurementStore | None, name: str, *, is_full: bool) -> StateCache:
    """A full run reuses nothing, but still saves what it measures."""
    content = load_state(store, name) if store and not is_full else None
    if content is None or content.get("layout") != _LAYOUT:
        return StateCache(store, name)
    entries: dict[str, CachedRows | CachedPartitions] = {}
    for key, entry in content["rows"].items():
        entries[key] = CachedRows(_decoded(entry["rows"]), entry["at"])
    for key, entry in content["states"].items():
        states = zip(content["partitions"], entry["rows"], strict=True)
        entries[key] = CachedPartitions(
            {version: _decoded(rows) for version, rows in states if rows is not None}, entry["at"]
        )
    return StateCache(store, name, entries, content["owners"])


def save_cache(
    loaded: StateCache, used: Mapping[str, Entries], *, not_due: Collection[str] = (), unstable: Collection[str] = ()
) -> None:
    """Keeps the entries that each owner used or measured, and those of the owners that did not run. Drops the rest.

    An unstable owner's tables changed during the run, so nothing new is saved for it.
    """
    if loaded.store is None:
        return
    keys = {owner: owned for owner, owned in loaded.keys_by_owner.items() if owner in not_due}
    entries = {key: loaded.entries[key] for owned in keys.values() for key in owned}
    for owner, found in used.items():
        trusted = {key: loaded.entries[key] for key in found if key in loaded.entries} if owner in unstable else found
        if trusted:
            keys[owner] = sorted(trusted)
            entries.update(trusted)
    if (keys, entries) != (loaded.keys_by_owner, loaded.entries):
        save_state(loaded.store, loaded.name, _content(keys, entries))


def _content(keys_by_owner: Mapping[str, list[str]], entries: Entries) -> Json:
    """The partitions' versions are listed once, and each entry has its states in that order."""
    by_partition = {key: entry for key, entry in entries.items() if isinstance(entry, CachedPartitions)}
    versions = sorted({version for entry in by_partition.values() for version in entry.states})
    return {
        "layout": _LAYOUT,
        "owners": keys_by_owner,
        "rows": {
            key: {"at": entry.measured_at, "rows": _encoded(entry.rows)}
            for key, entry in entries.items()
            if isinstance(entry, CachedRows)
        },
        "partitions": versions,
        "states": {
            key: {
                "at": entry.measured_at,
                "rows": [_encoded(entry.states[version]) if version in entry.states else None for version in versions],
            }
            for key, entry in by_partition.items()
        },
    }


def _encoded(rows: Sequence[Row]) -> list[list[Any]]:
    """JSON would round a decimal, and has no NaN."""
    return [[{type(cell).__name__: str(cell)} if type(cell) in _NUMBERS else cell for cell in row] for row in rows]


def _decoded(rows: list[list[Any]]) -> list[Row]:
    return [[_number(cell) if isinstance(cell, dict) else cell for cell in row] for row in rows]


def _number(cell: Json) -> float | Decimal:
    return float(cell["float"]) if "float" in cell else Decimal(cell["Decimal"])
