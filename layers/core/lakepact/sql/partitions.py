"""A table's partitions, as far as SQL can name them. Each can change, and be read, without the others."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass

from lakepact.sql.builder import Sql, all_of

# Past this, a state for each partition costs more to fetch and to store than it saves.
MAX_PARTITIONS = 20_000

KeyValues = tuple[str | None, ...]  # of a partition or a group, as text


def digest(*inputs: object) -> str:
    return hashlib.sha256(json.dumps(inputs, sort_keys=True, default=str).encode()).hexdigest()


@dataclass(frozen=True)
class Version:
    """Equal versions of a table give equal query results."""

    definition: str  # a digest of how its files are read
    data: str  # a digest of which files it has
    is_reusable: bool = True  # false if what a query sees depends on more, such as the clock


@dataclass(frozen=True)
class PartitionKey:
    value: Sql  # of a row. Cast to text, it equals the value of the row's partition
    is_in: Callable[[Collection[str | None]], Sql]  # true in the partitions with these values, in a form that prunes


@dataclass(frozen=True)
class Partition:
    values: KeyValues
    version: str
    size: int  # the most bytes that one pass over it can read
    has_deletions: bool = False  # so it may have files but no rows


@dataclass(frozen=True)
class PartitionListing:
    keys: tuple[PartitionKey, ...]  # with none, the whole table is one partition
    partitions: tuple[Partition, ...]

    @staticmethod
    def of(keys: Sequence[PartitionKey | None], partitions: Iterable[Partition]) -> "PartitionListing":
        """A key that SQL cannot name is None. Partitions that differ only in such keys are combined."""
        partitions = list(partitions)
        used = [at for at, key in enumerate(keys) if key]
        while len({tuple(partition.values[at] for at in used) for partition in partitions}) > MAX_PARTITIONS:
            used.pop()
        groups: dict[KeyValues, list[Partition]] = defaultdict(list)
        for partition in partitions:
            groups[tuple(partition.values[at] for at in used)].append(partition)
        combined = (
            Partition(
                values,
                digest(values, sorted(partition.version for partition in group))[:32],
                sum(partition.size for partition in group),
                any(partition.has_deletions for partition in group),
            )
            for values, group in groups.items()
        )
        return PartitionListing(tuple(filter(None, (keys[at] for at in used))), tuple(combined))

    @property
    def size(self) -> int:
        return sum(partition.size for partition in self.partitions)

    def filter_for(self, wanted: Collection[Partition]) -> Sql:
        return all_of(*(key.is_in({partition.values[at] for partition in wanted}) for at, key in enumerate(self.keys)))

    def matched_by_filter_for(self, wanted: Collection[Partition]) -> frozenset[Partition]:
        """The filter tests each key alone, so it may match more partitions than were wanted."""
        values = [{partition.values[at] for partition in wanted} for at in range(len(self.keys))]
        return frozenset(other for other in self.partitions if all(map(set.__contains__, values, other.values)))
