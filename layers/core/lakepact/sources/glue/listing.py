"""Which files make up a Hive table or an S3 path, and which lie there unread."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property

from lakepact.errors import CannotVerify, Unavailable
from lakepact.formats import Json
from lakepact.model.fields import SchemaObject
from lakepact.model.targets import S3Path
from lakepact.results.masking import masked_folders, masked_path, sensitive_keys
from lakepact.results.runs import Snapshot
from lakepact.sources.files.listing import (
    NULL_PARTITION,
    WILDCARD,
    PartitionValues,
    is_hidden,
    listing_snapshot,
    may_be_left_out,
    partition_of,
    refuse_table_files,
)
from lakepact.sources.glue.client import Lake, folder_uri, max_bytes_read
from lakepact.sources.glue.file_reader import StoredFile
from lakepact.sources.glue.projection import Projection
from lakepact.sql.partitions import Partition, digest
from lakepact.words import counted

_FOLDERS_WORTH_ONE_LISTING = 20

_STATISTICS = re.compile(
    r"(Create|Update|LastAccess|LastAnalyzed)Time|VersionId|transient_lastDdlTime|last_modified_\w+|UPDATED_BY_\w+"
    r"|CRAWL_RUN_ID|sizeKey|objectCount|recordCount|averageRecordSize|num(Files|Rows|Partitions)|(total|rawData)Size"
    r"|COLUMN_STATS_ACCURATE|STATS_GENERATED\w*|spark\.sql\.statistics\..*"
)


@dataclass
class FileListing:
    root: str
    files: dict[StoredFile, PartitionValues] = field(default_factory=dict)
    partitions: dict[str, list[str]] = field(default_factory=dict)  # from each folder to its values
    unregistered: tuple[str, ...] | None = None
    projection_doubt: str | None = None  # why more folders than those may be unread
    others: list[StoredFile] | None = field(default_factory=list)  # beside those that a path chose; None if not listed
    # Each registered partition: its values, how it is read, and its files. Folders may nest, or be shared.
    registered: list[tuple[list[str], Json, list[StoredFile]]] | None = None
    is_settled: bool = True  # unless Athena may read others than these, now or as time passes
    listed: list[StoredFile] | None = None  # all that lies under the root, if it was listed
    hidden: list[StoredFile] = field(default_factory=list)  # skipped for their names, though they may hold rows
    sensitive: set[str] = field(default_factory=set)  # the columns whose values no path may show
    has_sensitive_key: bool = False  # one of them is a partition key of the catalog's

    def with_masking(self, of: SchemaObject, keys: Collection[str] = ()) -> "FileListing":
        """No catalog says what an unregistered folder's name stands for, so it may be any column's value."""
        hidden = replace(self, sensitive=sensitive_keys([of]), has_sensitive_key=bool(sensitive_keys([of]) & {*keys}))
        if hidden.sensitive and self.unregistered:
            hidden.unregistered = tuple(map(hidden._masked, self.unregistered))
        return hidden

    def _masked(self, uri: str) -> str:
        return masked_folders(uri, self.root, self.sensitive, keeps_dates=not self.has_sensitive_key)

    def name_of(self, file: StoredFile) -> str:
        uri = masked_path(file.uri, self.sensitive, self.files.get(file)) if self.sensitive else file.uri
        return self._masked(uri) if self.has_sensitive_key else uri

    @contextmanager
    def naming(self, file: StoredFile) -> Iterator[None]:
        try:
            yield
        except (CannotVerify, Unavailable) as why:
            raise type(why)(str(why).replace(file.uri, self.name_of(file))) from None

    def why_unread(self, files: Collection[StoredFile]) -> str | None:
        if not (archived := [file for file in files if file.is_archived]):
            return None
        return (
            f"{counted(len(archived), 'file')} in Glacier cannot be read, such as {self.name_of(archived[0])}; "
            "copy archived files to another storage class, or leave their partitions out with lakepact.where"
        )

    def partition_versions(self, keys: Sequence[str]) -> list[tuple[Sequence[object], Partition]]:
        """Each partition that has files, with its values."""
        if self.registered is not None:
            return [
                ([None if value == NULL_PARTITION else value for value in values], _partition(files, values, storage))
                for values, storage, files in self.registered
                if files
            ]
        groups: dict[tuple[str | None, ...], list[StoredFile]] = defaultdict(list)
        for file, partition in self.files.items():
            values = {key.lower(): value for key, value in partition.items()}
            groups[tuple(values.get(key) for key in keys)].append(file)
        return [(values, _partition(files)) for values, files in groups.items()]

    @cached_property
    def version(self) -> str:
        return digest(sorted(partition.version for _, partition in self.partition_versions(())))

    @property
    def readable(self) -> list[StoredFile]:
        return [file for file in self.files if not file.is_archived]

    @property
    def newest(self) -> StoredFile:
        if not (readable := self.readable):
            raise CannotVerify(self.why_unread(self.files) or f"{self.root} holds no data file")
        return max(readable, key=lambda file: (file.arrived, file.uri))

    @property
    def snapshot(self) -> Snapshot:
        return listing_snapshot((file.uri, file.etag) for file in self.readable)

    @property
    def arrivals(self) -> tuple[datetime, ...]:
        return tuple(file.arrived for file in self.files)

    def require_no_shared_files(self) -> None:
        """Athena reads a file once for each partition that holds it. A copy of the table would read it only once."""
        holders: dict[StoredFile, list[str]] = {}
        for values, _, files in self.registered or ():
            if any(holders.setdefault(file, values) != values for file in files):
                raise CannotVerify(f"two partitions of the table at {self.root} hold the same file; drop or move one")

    def folder_keys(self) -> tuple[str, ...]:
        """The partition keys that the folders name, where there is no catalog to say."""
        keys = {tuple(key.lower() for key in partition) for partition in self.files.values()}
        if len(keys) > 1:
            raise CannotVerify(f"the folders under {self.root} do not all name the same partition keys")
        return keys.pop() if keys else ()

    def folder_partitions(self) -> dict[str, list[str]]:
        partitions = {}
        for file, partition in self.files.items():
            if innermost := re.match(r".*/[^/]+=[^/]*/", file.uri) if partition else None:
                folder = max(innermost[0], self.root, key=len)
                partitions[folder] = [NULL_PARTITION if value is None else value for value in partition.values()]
        if len(set(map(tuple, partitions.values()))) < len(partitions):
            raise CannotVerify(f"two folders under {self.root} name the same partition")
        return partitions


def _partition(files: list[StoredFile], *how_read: object) -> Partition:
    listing = sorted((file.uri, file.etag, file.size, file.arrived, file.is_archived) for file in files)
    return Partition((), digest(listing, how_read), sum(max_bytes_read(file.size) for file in files))


def without_statistics(definition: Json) -> Json:
    """Of a table or a partition: what decides how it is read. Crawlers and writers update the rest all the time."""
    return {
        key: without_statistics(value) if isinstance(value, dict) else value
        for key, value in definition.items()
        if not _STATISTICS.fullmatch(key)
    }


def _is_read(file: StoredFile, folder: str) -> bool:
    """By Athena, which does not skip a workbook's lock file."""
    return not is_hidden(file.uri.removeprefix(folder).replace("~$", "~").split("/"))


def _visible(listed: list[StoredFile], root: str) -> list[StoredFile]:
    return [file for file in listed if not is_hidden(file.uri.removeprefix(root).split("/"))]


def _hidden(listed: list[StoredFile], root: str) -> list[StoredFile]:
    return [file for file in listed if not file.is_archived and may_be_left_out(file.uri.removeprefix(root).split("/"))]


def _folders(file: StoredFile, root: str) -> list[str]:
    return file.uri.removeprefix(root).split("/")[:-1]


def _folder_of(file: StoredFile) -> str:
    return file.uri.rpartition("/")[0] + "/"


def list_table(lake: Lake, database: str, table: Json) -> FileListing:
    root = folder_uri(table["StorageDescriptor"]["Location"])
    keys = [key["Name"].lower() for key in table.get("PartitionKeys", ())]
    if not keys:
        listed = lake.files(root)
        files: dict[StoredFile, PartitionValues] = {file: {} for file in listed if _is_read(file, root)}
        return FileListing(root, files, listed=listed, hidden=_hidden(listed, root))
    if table.get("Parameters", {}).get("projection.enabled", "").lower() == "true":
        return _projected(lake, Projection(root, keys, table["Parameters"]))
    partitions = lake.partitions(database, table["Name"])
    folders = [folder_uri(partition["StorageDescriptor"]["Location"]) for partition in partitions]
    listing = FileListing(root, partitions={at: entry["Values"] for at, entry in zip(folders, partitions, strict=True)})
    by_folder: dict[str, list[StoredFile]] = {folder: [] for folder in folders}
    registered, unregistered = {tuple(partition["Values"]) for partition in partitions}, set()
    elsewhere = _listed_elsewhere(lake, {folder for folder in folders if not folder.startswith(root)}, len(keys))
    listing.listed = [*dict.fromkeys([*lake.files(root), *elsewhere])]
    for file in listing.listed:
        listing.is_settled &= f"{file.uri}/" not in by_folder  # a partition that is one file
        parents = (file.uri[: slash.end()] for slash in re.finditer("/", file.uri))
        holders = [folder for folder in parents if folder in by_folder]
        listing.hidden += _hidden([file], holders[-1]) if holders else []
        for folder in [folder for folder in holders if _is_read(file, folder)]:
            values = (None if value == NULL_PARTITION else value for value in listing.partitions[folder])
            listing.files[file] = dict(zip(keys, values, strict=False))
            by_folder[folder].append(file)
        if file in listing.files or not file.uri.startswith(root) or not _is_read(file, root):
            continue
        named = {key.lower(): value for key, value in partition_of(_folders(file, root)).items()}
        # A partition that was pointed at newer files leaves its old ones behind on purpose.
        if tuple(named.get(key, "") or NULL_PARTITION * (key in named) for key in keys) not in registered:
            unregistered.add(_folder_of(file))
    listing.unregistered = tuple(sorted(unregistered))
    listing.registered = [
        (entry["Values"], without_statistics(entry["StorageDescriptor"]), by_folder[folder])
        for folder, entry in zip(folders, partitions, strict=True)
    ]
    return listing


def _listed_elsewhere(lake: Lake, folders: set[str], depth: int) -> list[StoredFile]:
    """Many partitions under one other folder are listed together, so that the calls grow by pages."""
    above = {folder: "/".join(folder.split("/")[: max(3, folder.count("/") - depth)]) + "/" for folder in folders}
    listed: dict[str, list[StoredFile]] = {}
    for parent, count in Counter(above.values()).items():
        if count >= _FOLDERS_WORTH_ONE_LISTING:
            with suppress(CannotVerify):  # we may be allowed only the partitions
                listed[parent] = lake.files(parent)
    listed |= {folder: lake.files(folder) for folder in sorted(folders) if above[folder] not in listed}
    return [file for files in listed.values() for file in files]


def _projected(lake: Lake, projection: Projection) -> FileListing:
    everything = lake.files(projection.root)
    hidden = [file for file in everything if _hidden([file], projection.folder_of(file.uri))]
    listed = [file for file in everything if _is_read(file, projection.folder_of(file.uri))]
    found = {file: projection.partition_of(file.uri) for file in listed}
    outside = [file for file, partition in found.items() if partition is None]
    unread = {_folder_of(file) for file in outside if not projection.has_aged_out(file.uri, file.arrived)}
    files = {file: partition for file, partition in found.items() if partition is not None}
    is_settled = not (unread or projection.why_uncertain) and projection.is_settled(files.values())
    listing = FileListing(projection.root, files, unregistered=tuple(sorted(unread)), is_settled=is_settled)
    hidden = [file for file in hidden if projection.partition_of(file.uri)]
    return replace(listing, listed=everything, hidden=hidden, projection_doubt=projection.why_uncertain)


def list_path(lake: Lake, path: S3Path, declared: Collection[str] = ()) -> FileListing:
    """Of a file, a folder or a glob. A key=value folder above it is a partition only if its key is declared."""
    uri = folder_uri(path.uri).rstrip("/")
    fixed = WILDCARD.split(uri)[0]
    root = fixed[: fixed.rindex("/") + 1]
    others: list[StoredFile] | None = []
    listed: list[StoredFile] | None
    if fixed == uri and (listed := lake.files(f"{uri}/")):
        root = f"{uri}/"
        files, hidden = _visible(listed, root), _hidden(listed, root)
    elif fixed.count("/") < 3:
        listed, files, hidden = None, [], []
    elif fixed == uri:
        listed, files, hidden, others = None, [file for file in lake.files(uri) if file.uri == uri], [], None
    else:
        listed, chosen = lake.files(root), re.compile(_glob_regex(uri))
        matches = [file for file in listed if chosen.fullmatch(file.uri)]
        files, hidden = _visible(matches, root), _hidden(matches, root)
        others = [file for file in _visible(listed, root) if not chosen.fullmatch(file.uri)]
    if not files:
        raise CannotVerify(
            f"{path.uri} holds no data file{'; a name that starts with _ or . is skipped' * bool(hidden)}"
        )
    above = {key: value for key, value in partition_of(root.split("/")).items() if key.lower() in declared}
    partitions = {file: above | partition_of(_folders(file, root)) for file in files}
    return FileListing(root, partitions, others=others, listed=listed, hidden=hidden)


def _glob_regex(pattern: str) -> str:
    wildcards = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
    pieces = re.findall(r"\*\*/?|\[!?[\w.-]+\]|.", pattern)
    translated = "".join(
        wildcards.get(piece) or (piece.replace("[!", "[^/") if len(piece) > 1 else re.escape(piece)) for piece in pieces
    )
    try:
        return re.compile(f"{translated}(?:/.*)?").pattern
    except re.error:
        raise CannotVerify(f"{pattern} is not a valid glob") from None


def refuse_table_formats(lake: Lake, listing: FileListing, *, is_glue_table: bool) -> None:
    """Above a Glue table, which is checked often, we look only where its folder's name suggests another table's."""
    listed: dict[str, list[str]] = {}
    for file in listing.listed or ():
        folder, _, name = file.uri.rpartition("/")
        listed.setdefault(f"{folder}/", []).append(name)
    looks_above = not is_glue_table or "/data/" in listing.root[len("s3://") :] or "=" in listing.root

    def names_in(folder: str) -> list[str]:
        if folder in listed or (listing.listed is not None and folder.startswith(listing.root)):
            return listed.get(folder, [])
        return lake.names_in(folder) if looks_above and listing.root.startswith(folder.rsplit("/", 2)[0]) else []

    refuse_table_files([listing.root, *(file.uri for file in listing.files)], names_in)
