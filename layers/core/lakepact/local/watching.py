"""Keep a local stack in step with a folder: saving a file acts as an upload."""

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
    def __init__(self, folder: Path, stack: LocalStack, warn: Callable[[str], None]) -> None:
        self._folder, self._stack, self._warn = folder, stack, warn
        self._mirror = LakeMirror()
        self._tables: dict[tuple[str, str], _Stamps] = {}
        self._uploads: dict[str, _Stamps] = {}
        self._is_first_look = True

    def sync(self) -> None:
        """Hands over what changed, and waits for the stack to finish with it."""
        if self._sync_lake():
            self._stack.check_everything()
        self._sync_uploads(TEAMS_FILE, lambda _: True)
        self._sync_uploads("contracts", lambda file: file.suffix.lower() in DOCUMENT_SUFFIXES)
        self._sync_uploads("deliveries", lambda _: True)
        self._is_first_look = False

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

    def _sync_uploads(self, prefix: str, is_wanted: Callable[[Path], bool]) -> None:
        found = {file: stamp for file, stamp in _stamps(self._folder / prefix).items() if is_wanted(file)}
        if not self._is_ready(found):
            found = self._uploads.get(prefix, {})
        known, self._uploads[prefix] = self._uploads.get(prefix, {}), found
        for file in [*sorted(found, key=lambda path: (found[path][0], path)), *(known.keys() - found.keys())]:
            key = file.relative_to(self._folder).as_posix()
            try:
                if file not in found:
                    self._stack.delete(key)
                elif found[file] != known.get(file):
                    # Nobody raises a version for every save.
                    self._stack.upload(key, file.read_bytes(), replace=file in known)
            except OSError as error:
                self._warn(f"{key} cannot be read: {error.strerror}")
        self._stack.settle()
