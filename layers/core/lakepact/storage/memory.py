"""A bucket and a table in memory, for one thread. They refuse what S3 and DynamoDB would refuse."""

import io
import operator
import uuid
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from datetime import UTC, datetime

from lakepact.formats import hash_of
from lakepact.storage.bucket import ObjectVersion, OpenVersion, StoredFile, VersionedBucket
from lakepact.storage.table import MAX_ITEM_BYTES, MAX_SORT_KEY_BYTES, Condition, Item, Table, stored_item

_MAX_KEY_BYTES = 1024
_MAX_PARTITION_KEY_BYTES = 2048


class MemoryBucket(VersionedBucket):
    def __init__(self, name: str = "memory", now: Callable[[], datetime] = lambda: datetime.now(UTC)) -> None:
        self.name, self._now = name, now
        self._files: dict[str, StoredFile] = {}
        self._versions: dict[ObjectVersion, tuple[bytes, dict[str, str]]] = {}

    def get(self, key: str) -> StoredFile | None:
        return self._files.get(key)

    def write(self, key: str, body: bytes) -> None:
        self._add_version(key, body, {})

    def write_if(self, key: str, body: bytes, tag: str | None) -> bool:
        if is_unchanged := (self._files[key].tag if key in self._files else None) == tag:
            self._add_version(key, body, {})
        return is_unchanged

    def keys(self, prefix: str, after: str = "") -> Iterator[str]:
        return iter(
            sorted(key for key in self._files if key.startswith(prefix) and (not after or key > prefix + after))
        )

    def upload(self, key: str, body: bytes, metadata: dict[str, str]) -> str:
        return self._add_version(key, body, metadata)

    def delete(self, key: str) -> None:
        self._add_version(key, None, {})

    def history(self, key: str) -> list[ObjectVersion]:
        return [version for version in self._versions if version.key == key]

    def versions(self, prefix: str) -> Iterator[ObjectVersion]:
        return iter([version for version in self._versions if version.key.startswith(prefix)])

    def open_version(self, version: ObjectVersion) -> OpenVersion:
        body, metadata = self._versions[version]
        return OpenVersion(io.BytesIO(body), len(body), metadata)

    def _add_version(self, key: str, body: bytes | None, metadata: dict[str, str]) -> str:
        if len(key.encode()) > _MAX_KEY_BYTES:
            raise ValueError(f"the key {key} is too long")
        version = ObjectVersion(key, str(uuid.uuid4()), self._now().replace(microsecond=0), body is None)
        self._versions[version] = body or b"", metadata
        if body is None:
            self._files.pop(key, None)
        else:
            self._files[key] = StoredFile(body, hash_of(body))
        return version.id


class MemoryTable(Table):
    def __init__(self) -> None:
        self.partitions: dict[str, dict[str, Item]] = {}

    def get(self, pk: str, sk: str) -> Item | None:
        return deepcopy(self._partition(pk, sk).get(sk))

    def items(self, pk: str, prefix: str = "", *, last: int | None = None) -> Iterator[Item]:
        found = [item for sk, item in sorted(self._partition(pk, prefix).items()) if sk.startswith(prefix)]
        return iter(deepcopy(found if last is None else found[::-1][:last]))

    def put(self, pk: str, sk: str, attributes: Item, if_any: Sequence[Condition] = ()) -> bool:
        partition, item = self._partition(pk, sk), stored_item(pk, sk, attributes)
        if _size(item) > MAX_ITEM_BYTES:
            raise ValueError(f"the item {pk} {sk} is too large")
        if may_write := _meets(partition.get(sk), if_any):
            partition[sk] = deepcopy(item)
        return may_write

    def delete(self, pk: str, sk: str, if_any: Sequence[Condition] = ()) -> None:
        if _meets((partition := self._partition(pk, sk)).get(sk), if_any):
            partition.pop(sk, None)

    def _partition(self, pk: str, sk: str) -> dict[str, Item]:
        if len(pk.encode()) > _MAX_PARTITION_KEY_BYTES or len(sk.encode()) > MAX_SORT_KEY_BYTES:
            raise ValueError(f"the key {pk} {sk} is too long")
        return self.partitions.setdefault(pk, {})


def _meets(item: Item | None, conditions: Sequence[Condition]) -> bool:
    if item is None or not conditions:
        return True
    return any(getattr(operator, comparison)(item[name], value) for name, comparison, value in conditions)


def _size(value: object) -> int:
    match value:
        case dict():
            return sum(len(name.encode()) + _size(member) for name, member in value.items())
        case list():
            return sum(map(_size, value))
        case bytes():
            return len(value)
        case str() | int() | None:
            return len(str(value).encode(errors="surrogatepass"))
    raise TypeError(f"a table cannot hold a {type(value).__name__}")
