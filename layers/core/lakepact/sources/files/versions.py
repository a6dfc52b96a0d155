"""Tell which files of a folder are unchanged, so that what was measured in them can be reused.

A file's size and modification time can be set back. Its change time cannot: only the kernel sets that, on every write.
"""

import os
import time
from collections.abc import Collection, Sequence
from dataclasses import replace

from lakepact.sources.files.listing import DataFile
from lakepact.sql.builder import Sql, is_in, sql
from lakepact.sql.partitions import MAX_PARTITIONS, Partition, PartitionKey, PartitionListing, Version, digest
from lakepact.sql.table import Table

# Nanoseconds. Writes within one tick of the kernel's clock get the same change time.
_LONGEST_TICK = 20_000_000
# FAT and mounted buckets keep no change time. They give the modification time, in whole hundredths of a second or less.
_COARSE = 10_000_000


def file_partitions(files: Sequence[DataFile]) -> list[Partition] | None:
    """A partition for each file. None if a change could go unseen. To be called before the files are read."""
    if os.name != "posix" or len(files) > MAX_PARTITIONS:
        return None
    now, partitions = time.time_ns(), []
    for index, file in enumerate(files):
        status = file.path.stat()
        if status.st_ctime_ns % _COARSE == 0:
            return None
        # A file that is still this new may be written again unseen, so its version matches no later one.
        read_at = now if now - status.st_ctime_ns < _LONGEST_TICK else None
        identity = file.name, str(file.path), status.st_ino, status.st_ctime_ns, file.version, file.partition, read_at
        partitions.append(Partition((str(index),), digest(identity)[:32], status.st_size))
    return partitions


def with_versions(table: Table, file_index: Sql, partitions: Sequence[Partition]) -> Table:
    def is_among(indexes: Collection[str | None]) -> Sql:
        return is_in(file_index, (sql("{}", index) for index in sorted(map(int, filter(None, indexes)))))

    listing = PartitionListing((PartitionKey(file_index, is_among),), tuple(partitions))
    version = Version(digest(repr(table.columns)), digest([partition.version for partition in partitions]))
    return replace(table, version=version, partition_listing=lambda: listing)
