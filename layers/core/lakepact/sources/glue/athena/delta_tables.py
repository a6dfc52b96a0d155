"""A Delta table on Athena, which cannot read it at a version. Its log shows whether it changed during a run."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache

from lakepact.engines.athena.engine import AthenaEngine
from lakepact.errors import CannotVerify
from lakepact.formats import Json
from lakepact.model.targets import CatalogTable
from lakepact.results.runs import Snapshot
from lakepact.sources.delta.log import commit_log, commit_of
from lakepact.sources.glue.athena.parquet_tables import holds_timestamps
from lakepact.sources.glue.client import Lake, folder_uri, max_bytes_read
from lakepact.sources.glue.file_reader import StoredFile
from lakepact.sources.glue.hive import GlueTable
from lakepact.sources.listed_table import ListedTable
from lakepact.sql.commits import Commit
from lakepact.sql.partitions import Partition, PartitionListing, Version, digest
from lakepact.sql.table import Table

_COMMIT = re.compile(r"([0-9]{20})\.json")
_MOST_COMMITS = 50  # that are read in search of the last load
_HEAD_BYTES = 2**20  # of a commit. Writers put its commitInfo first, or else last in a small file


def open_delta_table(lake: Lake, engine: AthenaEngine, target: CatalogTable, table: GlueTable) -> Table:
    """With no log that may be listed, it has no snapshot, and what is measured on it is attested."""

    def state_of(found: GlueTable) -> tuple[str, dict[int, StoredFile]]:
        root = folder_uri(found.settings.get("path") or found.storage.get("Location", ""))
        names = ((file.uri.removeprefix(f"{root}_delta_log/"), file) for file in lake.files(f"{root}_delta_log/"))
        return root, {int(name[:20]): file for name, file in names if _COMMIT.fullmatch(name)}

    def has_changed() -> bool:
        now = state_of(GlueTable.find(lake, target))[1]
        return not now or now[max(now)] != newest

    def partition_listing() -> PartitionListing:
        """Its folder holds every file that the log lists, and those that it no longer does."""
        return PartitionListing((), (Partition((), data, sum(max_bytes_read(file.size) for file in lake.files(root))),))

    try:
        root, log = state_of(table)  # before any query, so that no commit goes unseen
        recent, partitions = _read_log(lake, log)
    except CannotVerify:
        log = {}
    described = engine.describe(target)
    times = {name for name, stored in described.columns.parts if holds_timestamps(stored)}
    opened = ListedTable.of(described, lambda listed, needs: replace(listed, rounded=needs.compared & times))
    if not log:
        return opened
    newest, commits = log[max(log)], commit_log(root, recent)
    keys = [key for key in dict.fromkeys([*partitions, *table.partition_keys]) if described.columns.find(key)]
    data = digest(newest.uri, newest.etag)
    return replace(
        opened,
        snapshot=Snapshot("delta", str(max(log))),
        commits=commits,
        arrivals=commits.arrivals,
        version=Version(digest(root, str(described.columns)), data, not table.is_under_lake_formation),
        partition_columns=tuple(keys),
        folder_values={key: partitions[key] for key in keys},
        partition_listing=cache(partition_listing),
        has_changed=has_changed,
    )


def _read_log(lake: Lake, log: Mapping[int, StoredFile]) -> tuple[list[Commit], dict[str, set[str | None]]]:
    """The commits back to the last one that brought rows, and the partitions that those wrote to, by key."""
    commits, partitions = [], defaultdict[str, set[str | None]](set)
    for version in sorted(log, reverse=True)[:_MOST_COMMITS]:
        actions = [*_actions_in(lake.part_of(log[version], _HEAD_BYTES))]
        info: Json = next((action["commitInfo"] for action in actions if "commitInfo" in action), {})
        commits.append(commit_of(version, info, log[version].arrived))
        for action in actions:
            for key, value in action.get("add", {}).get("partitionValues", {}).items():
                partitions[key.lower()].add(value or None)
        if commits[-1].brought_rows == "yes":
            break
    return commits, partitions


def _actions_in(head: bytes) -> Iterator[Json]:
    for line in head.splitlines():
        with suppress(ValueError, AttributeError):  # the last line may be cut short
            yield {kind: action for kind, action in json.loads(line).items() if isinstance(action, dict)}
