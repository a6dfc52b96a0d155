"""An Iceberg snapshot's files, partition by partition, from its manifests. That costs no query."""

import io
from collections import defaultdict
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

import fastavro

from lakepact.errors import CannotVerify
from lakepact.formats import Json
from lakepact.sources.glue.client import Lake, max_bytes_read
from lakepact.sources.glue.iceberg import IcebergState
from lakepact.sources.glue.partition_keys import TIME_UNITS, Key, identity_key, partition_listing_of, time_key
from lakepact.sql.partitions import Partition, PartitionListing, digest

_REMOVED = 2  # the status of an entry whose file this snapshot dropped
_READERS = 8

Field = tuple[int, str]  # a partition field: its source column, and its transform


@dataclass(frozen=True)
class _File:
    path: str
    size: int
    deletes_rows: bool
    sequence: int | None  # decides which files a delete file applies to
    partition: dict[Field, object]


def iceberg_partitions(lake: Lake, state: IcebergState, hidden: Collection[str]) -> PartitionListing | None:
    """None if the manifests cannot be read. No key is on a hidden column."""
    try:
        manifests = _records(lake, state.snapshot["manifest-list"]) if state.snapshot else []
        with ThreadPoolExecutor(_READERS) as readers:
            files = [file for found in readers.map(partial(_files, lake, state), manifests) for file in found]
    except (CannotVerify, KeyError, ValueError):
        return None
    # Only what every file is partitioned by counts. So a delete file of no partition leaves one partition.
    fields = sorted(set.intersection(*(set(file.partition) for file in files))) if files else []
    keys = {field: key for field in fields if (key := _key(state, field, hidden))}
    partitions: dict[tuple[object, ...], list[_File]] = defaultdict(list)
    for file in files:
        partitions[tuple(file.partition[field] for field in keys)].append(file)
    return partition_listing_of([*keys.values()], [(values, _partition(group)) for values, group in partitions.items()])


def _records(lake: Lake, location: str) -> list[Any]:
    raw = lake.read(location)
    try:
        return list(fastavro.reader(io.BytesIO(raw)))
    except Exception:  # noqa: BLE001 - each codec has errors of its own
        raise CannotVerify(f"{location} is not Avro that can be read") from None


def _files(lake: Lake, state: IcebergState, manifest: Json) -> list[_File]:
    fields = [(field.get("source-id", 0), field["transform"]) for field in state.specs[manifest["partition_spec_id"]]]
    return [
        _File(
            entry["data_file"]["file_path"],
            entry["data_file"]["file_size_in_bytes"],
            bool(entry["data_file"].get("content")),
            manifest.get("sequence_number") if entry.get("sequence_number") is None else entry["sequence_number"],
            dict(zip(fields, entry["data_file"]["partition"].values(), strict=True)),
        )
        for entry in _records(lake, manifest["manifest_path"])
        if entry["status"] != _REMOVED
    ]


def _key(state: IcebergState, field: Field, hidden: Collection[str]) -> Key | None:
    source, transform = field
    column = state.column_with(source)
    if column is None or column[0] in hidden:
        return None
    return (
        identity_key(*column)
        if transform == "identity"
        else time_key(*column, transform)
        if transform in TIME_UNITS
        else None
    )


def _partition(files: list[_File]) -> Partition:
    data = [max_bytes_read(file.size) for file in files if not file.deletes_rows]
    deletes = [max_bytes_read(file.size) for file in files if file.deletes_rows]
    version = digest(sorted((file.path, file.size, file.sequence or 0) for file in files))
    return Partition((), version, sum(data) + sum(deletes) * len(data), has_deletions=bool(deletes))
