"""A bucket of files by key, with the conditional write that lets several writers share it.

S3 (`aws.buckets`), a folder (`storage.folder`) or memory (`storage.memory`) is behind it.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import IO

from msgspec import Struct

from lakepact.formats import Json, hash_of
from lakepact.records import encode

MAX_RACES = 20


@dataclass(frozen=True)
class StoredFile:
    body: bytes
    tag: str  # changes whenever the body does


class Bucket(ABC):
    name: str

    @abstractmethod
    def get(self, key: str) -> StoredFile | None: ...

    @abstractmethod
    def write(self, key: str, body: bytes) -> None:
        """A reader sees the old file or the new one, never a part."""

    @abstractmethod
    def write_if(self, key: str, body: bytes, tag: str | None) -> bool:
        """Writes only if the file still has this tag or, with None, does not exist. Returns whether it wrote."""

    @abstractmethod
    def keys(self, prefix: str, after: str = "") -> Iterator[str]:
        """In order, starting after the key `prefix + after`."""

    def has(self, key: str) -> bool:
        """Asks by listing: to a read, S3 answers 403 and not 404 if the caller may list only some prefixes."""
        return next(self.keys(key), None) == key

    def read(self, key: str) -> bytes | None:
        found = self.get(key)
        return found.body if found else None

    def update(self, key: str, change: Callable[[bytes | None], bytes | None]) -> bytes | None:
        """Writes and returns what `change` makes of the file. If that is None, the file is left as it is.

        If another writer comes first, `change` is called again with what they wrote.
        """
        for _ in range(MAX_RACES):
            found = self.get(key)
            current, tag = (found.body, found.tag) if found else (None, None)
            wanted = change(current)
            if wanted is None or wanted == current or self.write_if(key, wanted, tag):
                return wanted
        raise TimeoutError(f"{key} changed during each of {MAX_RACES} attempts to write it")

    def write_file_once(self, key: str, path: Path) -> str:
        """The first writer wins. Returns the hash of the file that is stored."""
        return hash_of(self.update(key, lambda current: path.read_bytes() if current is None else current) or b"")

    def read_json(self, key: str) -> Json | None:
        body = self.read(key)
        return None if body is None else dict(json.loads(body))

    def write_json(self, key: str, value: Json | Struct) -> None:
        self.write(key, encode(value))

    def write_json_once(self, key: str, value: Json) -> Json:
        """The first writer wins. Returns what is stored."""
        return self.update_json(key, lambda current: current or value) or value

    def update_json(self, key: str, change: Callable[[Json | None], Json | None]) -> Json | None:
        wanted = None

        def changed(body: bytes | None) -> bytes | None:
            nonlocal wanted
            current = None if body is None else json.loads(body)
            wanted = change(current)
            return None if wanted is None or wanted == current else encode(wanted)

        self.update(key, changed)
        return wanted


@dataclass(frozen=True)
class ObjectVersion:
    key: str
    id: str
    at: datetime  # in whole seconds
    is_deletion: bool = False


@dataclass(frozen=True)
class OpenVersion:
    body: IO[bytes]  # the caller closes it
    size: int
    metadata: dict[str, str]


class VersionedBucket(Bucket):
    """A bucket that keeps every version of a file, and every deletion."""

    @abstractmethod
    def upload(self, key: str, body: bytes, metadata: dict[str, str]) -> str | None:
        """Returns the id of the new version, or None if versioning has been turned off."""

    @abstractmethod
    def delete(self, key: str) -> None:
        """Its earlier versions are kept."""

    @abstractmethod
    def history(self, key: str) -> list[ObjectVersion]:
        """Oldest first."""

    @abstractmethod
    def versions(self, prefix: str) -> Iterator[ObjectVersion]:
        """The versions of every key under the prefix, in no order."""

    @abstractmethod
    def open_version(self, version: ObjectVersion) -> OpenVersion:
        """Raises Refused if the version will never be readable."""

    def read_version(self, version: ObjectVersion, max_bytes: int) -> tuple[bytes, dict[str, str]]:
        """Returns its first bytes and its metadata."""
        opened = self.open_version(version)
        with closing(opened.body) as body:
            return body.read(max_bytes), opened.metadata
