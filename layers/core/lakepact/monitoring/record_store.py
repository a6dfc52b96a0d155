"""Records in a bucket, by path: under compliance/ in a stack's results bucket, or under data/ in a site."""

import json
from collections.abc import Callable
from typing import TypeVar

from msgspec import Struct

from lakepact.documents.writing import long_number
from lakepact.formats import Json
from lakepact.records import decode, encode, from_json
from lakepact.storage.bucket import Bucket

_Record = TypeVar("_Record", bound=Struct)


class RecordStore:
    """A file that was withdrawn reads as None. A damaged one raises Refused."""

    def __init__(self, bucket: Bucket, prefix: str = "") -> None:
        self._bucket, self._prefix = bucket, prefix

    def read(self, href: str, record: type[_Record]) -> _Record | None:
        return self._decoded(href, self._bucket.read(self._prefix + href), record)

    def read_export(self, href: str) -> Json | None:
        """Keeps each number as the contract's author wrote it, even one that a double cannot hold."""
        body = self._bucket.read(self._prefix + href)
        export: Json | None = json.loads(body, parse_float=long_number) if body else None
        return None if export is None or export.get("withdrawn") else export

    def write(self, href: str, record: Struct) -> None:
        self._bucket.write(self._prefix + href, encode(record))

    def update_bytes(self, href: str, change: Callable[[bytes | None], bytes | None]) -> None:
        self._bucket.update(self._prefix + href, change)

    def update(
        self, href: str, record: type[_Record], change: Callable[[_Record | None], _Record | None]
    ) -> _Record | None:
        """Writes and returns what `change` makes of the record, unless that is None. A lost race calls it again."""
        wanted = None

        def changed(body: bytes | None) -> bytes | None:
            nonlocal wanted
            stored = self._decoded(href, body, record)
            wanted = change(stored)
            return None if wanted is None or wanted == stored else encode(wanted)

        self.update_bytes(href, changed)
        return wanted

    def overwrite(self, href: str, derive: Callable[[], _Record]) -> _Record:
        """Like `update`, for a record that does not depend on the stored one. So it also replaces a damaged file."""
        derived: list[_Record] = []

        def changed(_: bytes | None) -> bytes:
            derived.append(derive())
            return encode(derived[-1])

        self.update_bytes(href, changed)
        return derived[-1]

    def _decoded(self, href: str, body: bytes | None, record: type[_Record]) -> _Record | None:
        if body is None:
            return None
        source = f"{self._bucket.name}/{self._prefix}{href}"
        content = decode(body, dict, source)
        return None if content.get("withdrawn") else from_json(content, record, source)
