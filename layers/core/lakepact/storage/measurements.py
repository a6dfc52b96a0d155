"""Where runs store what they measured, so that a later run need not read the same data again."""

import hashlib
import json
import os
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Protocol

from lakepact import __version__
from lakepact.formats import Json
from lakepact.records import Versioned, doc, to_json

CACHE_VARIABLE = "LAKEPACT_CACHE_DIR"
KEPT_SECONDS = 30 * 24 * 3600  # measurements hold samples of the data, which must expire


class StoredState(Versioned, frozen=True, kw_only=True):
    written_by: Annotated[str, doc("A version of Lakepact. No other uses it.")]
    checksum: Annotated[str, doc("Of its key and content. If that does not match, it is not used.")]
    content: Annotated[Json, doc("Private to that version.")]


class MeasurementStore(Protocol):
    """A key is 64 hex digits. Anything may be lost at any time, which costs only a scan."""

    def get(self, key: str) -> Json | None: ...

    def put(self, key: str, document: Json) -> None: ...


def load_state(store: MeasurementStore, key: str) -> Json | None:
    """None unless this version of Lakepact saved it under this key, and it has not been altered since."""
    document = store.get(key)
    content = document.get("content") if isinstance(document, dict) else None
    return content if isinstance(content, dict) and document == _with_checksum(key, content) else None


def save_state(store: MeasurementStore, key: str, content: Json) -> None:
    store.put(key, _with_checksum(key, content))


def _with_checksum(key: str, content: Json) -> Json:
    checksum = hashlib.sha256(json.dumps([key, content], sort_keys=True).encode()).hexdigest()
    envelope: Json = to_json(StoredState(written_by=__version__, checksum=checksum, content={}))
    return envelope | {"content": content}  # it is plain JSON already, and may be large


def user_folder() -> Path:
    caches = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111 - it never raises
    return Path(os.environ.get(CACHE_VARIABLE) or Path(caches, "lakepact"))


class FolderStore:
    """For the command line. A folder that cannot be read or written counts as empty."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @staticmethod
    def of_user() -> "FolderStore":
        return FolderStore(user_folder() / "measurements")

    def get(self, key: str) -> Json | None:
        with suppress(OSError, ValueError, RecursionError):
            document: Json = json.loads((self._folder / f"{key}.json").read_bytes())
            return document
        return None

    def put(self, key: str, document: Json) -> None:
        with suppress(OSError):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            handle, draft = tempfile.mkstemp(dir=self._folder, suffix=".draft")
            with os.fdopen(handle, "w", encoding="utf-8") as file:
                json.dump(document, file, separators=(",", ":"))
            Path(draft).replace(self._folder / f"{key}.json")
            for old in [*self._folder.glob("?" * 64 + ".json"), *self._folder.glob("tmp*.draft")]:
                if old.stat().st_mtime < time.time() - KEPT_SECONDS:
                    old.unlink()
