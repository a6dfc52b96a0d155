"""What a run first saw of each table. A run that is resumed must send the same queries, to join those it began."""

from dataclasses import astuple, replace

from lakepact.engines.engine import AthenaOptions
from lakepact.formats import Json
from lakepact.sql.partitions import Partition, PartitionListing, Version, digest
from lakepact.sql.table import Table
from lakepact.storage.measurements import load_state, save_state


class RunCheckpoint:
    def __init__(self, options: AthenaOptions) -> None:
        self._store = options.resume_store
        self._key = digest("first sight", options.run_id)  # a stored key: keep its spelling
        saved = self._store and load_state(self._store, self._key)
        self.snapshots: dict[str, int | None] = saved["snapshots"] if saved else {}  # of Iceberg tables, by label
        self.failures: dict[str, int] = saved.get("failures", {}) if saved else {}  # so far, of each query
        self._listings: Json = saved["listings"] if saved else {}
        self._tables: dict[str, Table] = {}

    @property
    def versions(self) -> list[Version]:
        """Of the tables so far. A query is joined only if it was begun on these."""
        return [table.version for table in self._tables.values() if table.version]

    def as_first_seen(self, table: Table, name: str) -> Table:
        """If its files have changed, it keeps the partitions that it had, and says that it has changed."""
        saved = self._listings.get(name)
        if table.version and saved and saved["data"] != table.version.data:
            now = table.partition_listing()
            partitions = tuple(Partition(tuple(values), *rest) for values, *rest in saved["parts"])
            is_alike = now is not None and [key.value.text for key in now.keys] == saved["keys"]
            then = PartitionListing(now.keys, partitions) if now and is_alike else None
            version = replace(table.version, data=saved["data"])
            table = replace(table, version=version, partition_listing=lambda: then, has_changed=lambda: True)
        self._tables[name] = table
        return table

    def save(self) -> None:
        if self._store is None:
            return
        for name, table in self._tables.items():
            is_listed = table.snapshot is not None and table.snapshot.kind == "files"
            if is_listed and table.version and (partition_listing := table.partition_listing()):
                keys = [key.value.text for key in partition_listing.keys]
                partitions = [*map(astuple, partition_listing.partitions)]
                self._listings.setdefault(name, {"data": table.version.data, "keys": keys, "parts": partitions})
        saved = {"snapshots": self.snapshots, "listings": self._listings, "failures": self.failures}
        save_state(self._store, self._key, saved)
