"""Keep a local stack in step with a folder: saving a file acts as an upload."""

import hashlib
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from lakepact.errors import CannotVerify
from lakepact.formats import DOCUMENT_SUFFIXES
from lakepact.local.lake_folder import LakeMirror, tables_in
from lakepact.local.stack import LocalStack
from lakepact.sources.files.listing import is_hidden
from lakepact.stack.keys import TEAMS_FILE

STILL_SECONDS = 0.3  # a file that changed more recently may be half written

_Stamps = dict[Path, tuple[int, int]]


def _stamps(path: Path) -> _Stamps:
    stamps = {}
    for file in [path] if path.is_file() else sorted(path.rglob("*")):
        with suppress(OSError):  # an editor's temporary file, gone again
            if file.is_file() and not is_hidden(file.relative_to(path).parts):
                stamps[file] = (file.stat().st_mtime_ns, file.stat().st_size)
    return stamps


def _is_moving(stamps: _Stamps) -> bool:
    return any(0 <= time.time() - changed / 1e9 < STILL_SECONDS for changed, _ in stamps.values())


class FolderWatcher:
    def __init__(self, folder: Path, stack: LocalStack, warn: Callable[[str], None], uploaded: dict[str, str]) -> None:
        """`uploaded` has a digest of each file that the stack already has from the folder, by key."""
        self.uploaded = uploaded
        self._folder, self._stack, self._warn = folder, stack, warn
        self._mirror = LakeMirror()
        self._tables: dict[tuple[str, str], _Stamps] = {}
        self._uploads: dict[str, _Stamps] = {}
        self._is_first_look = True

    def sync(self) -> bool:
        """Hands over what changed, and waits for the stack to finish with it. Whether the stack had anything to do."""
        has_new_data = self._sync_lake()
        was_busy = self._sync_uploads(TEAMS_FILE, lambda _: True)
        if has_new_data:
            self._stack.check_everything()  # the runs start once the changed contracts have been taken in
        was_busy |= self._sync_uploads("contracts", lambda file: file.suffix.lower() in DOCUMENT_SUFFIXES)
        was_busy |= self._sync_uploads("deliveries", lambda _: True)
        self._is_first_look = False
        return was_busy

    def _is_ready(self, stamps: _Stamps) -> bool:
        return self._is_first_look or not _is_moving(stamps)

    def _sync_lake(self) -> bool:
        paths = {(database, table): path for database, table, path in tables_in(self._folder / "lake")}
        found = {name: _stamps(path) for name, path in paths.items()}
        changed = [name for name in found | self._tables if found.get(name) != self._tables.get(name)]
        changed = [name for name in changed if self._is_ready(found.get(name, {}))]
        for name in changed:
            if name not in found:
                del self._tables[name]
                self._mirror.remove(*name)
                continue
            self._tables[name] = found[name]
            try:
                self._mirror.load(*name, paths[name])
            except (CannotVerify, OSError) as why:
                self._mirror.remove(*name)
                self._warn(f"{'.'.join(name)} is left out of the lake: {why}")
        return bool(changed)

    def _sync_uploads(self, prefix: str, is_wanted: Callable[[Path], bool]) -> bool:
        found = {file: stamp for file, stamp in _stamps(self._folder / prefix).items() if is_wanted(file)}
        if not self._is_ready(found):
            found = self._uploads.get(prefix, {})
        known, self._uploads[prefix] = self._uploads.get(prefix, {}), found
        keys = {file: file.relative_to(self._folder).as_posix() for file in found}
        for file in sorted(found, key=lambda path: (found[path][0], path)):
            if found[file] != known.get(file):
                self._upload(keys[file], file)
        for key in {key for key in self.uploaded if key.startswith(prefix)} - set(keys.values()):
            self._stack.delete(key)
            del self.uploaded[key]
        return self._stack.settle()

    def _upload(self, key: str, file: Path) -> None:
        try:
            body = file.read_bytes()
        except OSError as error:
            self._warn(f"{key} cannot be read: {error.strerror}")
            return
        digest = hashlib.sha256(body).hexdigest()
        if not (self._is_first_look and self.uploaded.get(key) == digest):
            self._stack.upload(key, body, replace=key in self.uploaded)  # nobody raises a version for every save
            self.uploaded[key] = digest
