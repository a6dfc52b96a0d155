"""A table as parts that can be read, and can change, apart: its partitions, as far as SQL can name them."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass

from lakepact.sql.builder import Sql, all_of

# Past this, measurements for each part cost more to fetch and to keep than they save.
MAX_PARTITIONS = 20_000

Values = tuple[str | None, ...]


def digest(*inputs: object) -> str:
    return hashlib.sha256(json.dumps(inputs, sort_keys=True, default=str).encode()).hexdigest()


@dataclass(frozen=True)
class Version:
    """Equal versions of a table give equal answers."""

    definition: str  # a digest of how its files are read
    data: str  # and of which those are
    is_reusable: bool = True  # unless what a query sees depends on more than that


@dataclass(frozen=True)
class PartitionKey:
    value: Sql  # in a row. As text, it is one of a part's values
    among: Callable[[Collection[str | None]], Sql]  # true in the parts with these values, in a form that prunes


@dataclass(frozen=True)
class Partition:
    values: Values
    version: str
    size: int  # the most bytes that one pass over it can read
    has_deletions: bool = False  # so it may have files, and no rows


@dataclass(frozen=True)
class PartitionListing:
    keys: tuple[PartitionKey, ...]
    parts: tuple[Partition, ...]

    @staticmethod
    def of(keys: Sequence[PartitionKey | None], partitions: Iterable[Partition]) -> "PartitionListing":
        """Partitions that differ only in a key that is None make one part."""
        partitions = list(partitions)
        used = [at for at, key in enumerate(keys) if key]
        while len({tuple(each.values[at] for at in used) for each in partitions}) > MAX_PARTITIONS:
            used.pop()
        groups: dict[Values, list[Partition]] = defaultdict(list)
        for partition in partitions:
            groups[tuple(partition.values[at] for at in used)].append(partition)
        parts = (
            Partition(
                values,
                digest(values, sorted(each.version for each in group))[:32],
                sum(each.size for each in group),
                any(each.has_deletions for each in group),
            )
            for values, group in groups.items()
        )
        return PartitionListing(tuple(filter(None, (keys[at] for at in used))), tuple(parts))

    @property
    def size(self) -> int:
        return sum(part.size for part in self.parts)

    def choosing(self, parts: Collection[Partition]) -> Sql:
        return all_of(*(key.among({part.values[at] for part in parts}) for at, key in enumerate(self.keys)))

    def chosen_with(self, parts: Collection[Partition]) -> frozenset[Partition]:
        """Each key is tested alone, so asking for some parts may bring others."""
        wanted = [{part.values[at] for part in parts} for at in range(len(self.keys))]
        return frozenset(part for part in self.parts if all(map(set.__contains__, wanted, part.values)))
