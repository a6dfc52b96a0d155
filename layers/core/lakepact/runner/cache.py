"""What earlier runs of a suite measured.

An answer is filed under the SQL that asked for it and the versions of the tables that it read, so whatever could change
it leads to another place. Limits are not part of that: every answer is judged anew.
"""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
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

# What may give another answer on the same data. The clock is not here: it is a literal by now.
_UNREPEATABLE = re.compile(r"\b((rand|random|uuid|shuffle)\s*\(|current_(user|groups|role)\b)", re.IGNORECASE)


@dataclass(frozen=True)
class CachedState:
    measured_at: str
    rows: Sequence[Row]


@dataclass(frozen=True)
class CachedPartitions:
    measured_at: str  # of the newest
    rows: Mapping[str, Row]  # by a part's version; empty where it has no rows


@dataclass
class CheckCache:
    """One check's view of the memory. It is empty, and stays so, unless the check's answers may be reused."""

    tables: Sequence[Table]
    is_open: bool
    _answers: Mapping[str, CachedState]
    _by_partition: Mapping[str, CachedPartitions]
    keys: set[str] = field(default_factory=set)  # that the check still has a use for
    new: dict[str, CachedState] = field(default_factory=dict)
    new_by_partition: dict[str, CachedPartitions] = field(default_factory=dict)

    def answer(self, asked: Sequence[Sql]) -> CachedState | None:
        return self._answers.get(self._key(asked, self.tables))

    def save(self, asked: Sequence[Sql], rows: Sequence[Row]) -> None:
        if key := self._key(asked, self.tables):
            self.new[key] = CachedState(iso(datetime.now(UTC)), rows)

    def by_partition(self, asked: Sequence[Sql]) -> CachedPartitions | None:
        """Of the first table. The others must be the same as a whole."""
        return self._by_partition.get(self._key(asked, self.tables[1:]))

    def save_by_partition(self, asked: Sequence[Sql], rows: Mapping[str, Row]) -> None:
        if key := self._key(asked, self.tables[1:]):
            self.new_by_partition[key] = CachedPartitions(iso(datetime.now(UTC)), rows)

    def distrust(self) -> None:
        self.is_open, self.keys, self.new, self.new_by_partition = False, set(), {}, {}

    def _key(self, asked: Sequence[Sql], unchanged: Sequence[Table]) -> str:
        if not self.is_open:
            return ""
        texts = [each.text for each in asked] + sorted(binding.value.text for binding in bindings_of(*asked))
        if any(map(_UNREPEATABLE.search, texts)):
            return ""
        for at, table in enumerate(self.tables):  # an Iceberg table's relation names its snapshot
            texts = [text.replace(table.relation.text, f"\0{at}") for text in texts]
        definitions = [(table.label, table.version.definition) for table in self.tables if table.version]
        key = digest(texts, definitions, [table.version.data for table in unchanged if table.version])[:32]
        self.keys.add(key)
        return key


class StateCache:
    def __init__(self, store: MeasurementStore | None, key: str, *, is_full: bool) -> None:
        self._store, self._key = store, key
        content = load_state(store, key) if store and not is_full else None
        self._keys: dict[str, list[str]] = content["clauses"] if content else {}
        self._answers, self._by_partition = _read(content) if content else ({}, {})
        self._check_caches: dict[str, CheckCache] = {}

    def cache(self, clause_id: str, tables: Sequence[Table], *, is_secret: bool) -> CheckCache:
        are_versioned = all(table.version and table.version.is_reusable for table in tables)
        is_open = self._store is not None and are_versioned and not is_secret
        self._check_caches[clause_id] = CheckCache(tables, is_open, self._answers, self._by_partition)
        return self._check_caches[clause_id]

    def save(self, not_due: Collection[str], in_doubt: Collection[str]) -> None:
        """Keeps what this run's checks, and those that were not due, can use. Nothing new of the clauses in doubt."""
        trusted = [cache for clause_id, cache in self._check_caches.items() if clause_id not in in_doubt]
        answers = self._answers | {key: cached for cache in trusted for key, cached in cache.new.items()}
        by_partition = self._by_partition | {
            key: cached for cache in trusted for key, cached in cache.new_by_partition.items()
        }
        wanted: dict[str, Iterable[str]] = {key: keys for key, keys in self._keys.items() if key in not_due}
        wanted |= {clause_id: cache.keys for clause_id, cache in self._check_caches.items()}
        clauses = {
            key: held
            for key, keys in wanted.items()
            if (held := sorted(key for key in keys if key in answers or key in by_partition))
        }
        if self._store and (clauses != self._keys or any(cache.new or cache.new_by_partition for cache in trusted)):
            save_state(self._store, self._key, _written(clauses, answers, by_partition))


def _written(
    clauses: dict[str, list[str]], answers: dict[str, CachedState], by_partition: dict[str, CachedPartitions]
) -> Json:
    used = {key for keys in clauses.values() for key in keys}
    parts = sorted({version for key in used & by_partition.keys() for version in by_partition[key].rows})
    return {
        "clauses": clauses,
        "answers": {
            key: {"at": cached.measured_at, "rows": [[*map(_encoded, row)] for row in cached.rows]}
            for key, cached in answers.items()
            if key in used
        },
        "parts": parts,
        "by_part": {
            key: {"at": cached.measured_at, "rows": [*map(cached.rows.get, parts)]}
            for key, cached in by_partition.items()
            if key in used
        },
    }


def _read(content: Json) -> tuple[dict[str, CachedState], dict[str, CachedPartitions]]:
    def by_version(rows: list[Row | None]) -> dict[str, Row]:
        return {version: row for version, row in zip(content["parts"], rows, strict=True) if row is not None}

    return (
        {
            key: CachedState(each["at"], [[*map(_decoded, row)] for row in each["rows"]])
            for key, each in content["answers"].items()
        },
        {key: CachedPartitions(each["at"], by_version(each["rows"])) for key, each in content["by_part"].items()},
    )


def _encoded(value: Any) -> Any:
    """JSON would round a decimal, and has no NaN."""
    return {type(value).__name__.lower(): str(value)} if isinstance(value, float | Decimal) else value


def _decoded(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return float(value["float"]) if "float" in value else Decimal(value["decimal"])
