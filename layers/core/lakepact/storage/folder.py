"""A bucket in a folder, which several processes may share. A file system's errors are raised as they are."""

from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock

from lakepact.formats import hash_of
from lakepact.storage.bucket import Bucket, StoredFile
from lakepact.storage.write_once import write_over

LOCK_FILE = ".lakepact.lock"


class FolderBucket(Bucket):
    def __init__(self, folder: Path, lock: FileLock | None = None) -> None:
        """Pass a lock in order to hold it across several writes, or to keep its file out of the folder."""
        self.name, self._folder, self._lock = str(folder), folder, lock or FileLock(folder / LOCK_FILE)

    def get(self, key: str) -> StoredFile | None:
        try:
            body = self._path(key).read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            return None
        return StoredFile(body, hash_of(body))

    def write(self, key: str, body: bytes) -> None:
        path = self._path(key)
        with self._lock:
            if self.read(key) != body:  # an unchanged file keeps its time, so tools that sync the folder skip it
                write_over(path, body)

    def write_if(self, key: str, body: bytes, tag: str | None) -> bool:
        with self._lock:
            found = self.get(key)
            if is_unchanged := (found.tag if found else None) == tag:
                self.write(key, body)
        return is_unchanged

    def keys(self, prefix: str, after: str = "") -> Iterator[str]:
        """Hidden files, such as the lock and drafts, are left out."""
        files = self._path(prefix.rpartition("/")[0]).rglob("[!.]*")
        keys = sorted(file.relative_to(self._folder).as_posix() for file in files if file.is_file())
        return (key for key in keys if key.startswith(prefix) and (not after or key > prefix + after))

    def _path(self, key: str) -> Path:
        if Path(key).anchor or ".." in Path(key).parts:
            raise ValueError(f"the key {key!r} leads out of {self._folder}")
        return self._folder / key
