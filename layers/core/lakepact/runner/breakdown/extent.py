"""Narrow a further query to the partitions that hold what it is about, and key its cached answer by them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from lakepact.runner.cache import StateCache
from lakepact.runner.cost import bytes_in
from lakepact.runner.scan_plan import MAX_FILTER_BYTES
from lakepact.sql.builder import TRUE, Sql, all_of, string
from lakepact.sql.partitions import Partition, digest
from lakepact.sql.rows import Rows
from lakepact.sql.table import Table


@dataclass(frozen=True)
class Extent:
    """The partitions that a query needs to read."""

    table: Table
    partitions: frozenset[Partition] = frozenset()  # none stands for the whole table

    @staticmethod
    def of(table: Table, versions: Collection[str]) -> "Extent":
        listing = table.partition_listing() if versions else None
        if listing is None or not listing.keys:
            return Extent(table)
        extent = Extent(
            table, frozenset(partition for partition in listing.partitions if partition.version in versions)
        )
        return extent if len(extent.filter.text.encode()) <= MAX_FILTER_BYTES else Extent(table)

    @staticmethod
    def union(extents: Sequence["Extent"]) -> "Extent":
        versions = {partition.version for extent in extents for partition in extent.partitions}
        return Extent.of(extents[0].table, versions if all(extent.partitions for extent in extents) else ())

    def narrow(self, rows: Rows) -> Rows:
        return replace(rows, in_slice=all_of(self.filter, rows.in_slice))

    def size(self) -> int | None:
        if self.partitions and (listing := self.table.partition_listing()):
            return sum(partition.size for partition in listing.matched_by_filter_for(self.partitions))
        return bytes_in([self.table])

    def skipped_bytes(self) -> int:
        return (bytes_in([self.table]) or 0) - (self.size() or 0) if self.partitions else 0

    def cache_key(self, cache: StateCache, inputs: Sequence[Sql], tables: Sequence[Table]) -> str | None:
        versions = string(digest(sorted(partition.version for partition in self.partitions)))
        return cache.key([*inputs, versions], tables, by_partition=bool(self.partitions))

    @property
    def filter(self) -> Sql:
        listing = self.table.partition_listing() if self.partitions else None
        return listing.filter_for(self.partitions) if listing else TRUE
