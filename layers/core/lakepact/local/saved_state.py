"""Keep a local stack's buckets and registry in one SQLite file, so that its history outlasts a restart.

The registry refers to uploads by S3 version id, which S3's API cannot set. So the buckets are reached inside moto.
"""

import base64
import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec
from moto.dynamodb.models import dynamodb_backends
from moto.s3.models import FakeDeleteMarker, s3_backends

from lakepact.errors import Refused
from lakepact.formats import Json
from lakepact.local.cloud import ACCOUNT, REGION
from lakepact.local.stack import LocalStack

FILE_NAME = "stack.sqlite"
FORMAT_VERSION = 1

_TABLES = f"""
CREATE TABLE IF NOT EXISTS objects (bucket, key, version, at, metadata, body, UNIQUE (bucket, key, version, at));
CREATE TABLE IF NOT EXISTS items (item);
CREATE TABLE IF NOT EXISTS uploaded (key, digest);
PRAGMA user_version = {FORMAT_VERSION};
"""


@contextmanager
def saved_state(folder: Path) -> Iterator["SavedState"]:
    """Holds the file's lock until it is closed."""
    file = folder / FILE_NAME
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise Refused(f"{folder} cannot hold the stack's state: {error.strerror}") from None
    try:
        with closing(sqlite3.connect(file, timeout=0)) as database:
            database.execute("PRAGMA locking_mode = EXCLUSIVE")
            if database.execute("PRAGMA user_version").fetchone()[0] > FORMAT_VERSION:
                raise Refused(f"{file} was written by a later version of Lakepact; upgrade, or use another folder")
            database.executescript(_TABLES)
            yield SavedState(database)
    except sqlite3.Error as error:
        is_busy = error.sqlite_errorcode == sqlite3.SQLITE_BUSY
        raise Refused(f"{file} cannot be used: {'another `lakepact local` has it' if is_busy else error}") from None


class SavedState:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def restore(self, stack: LocalStack) -> dict[str, str]:
        """Returns what `save` was given as `uploaded`."""
        s3, rows = _s3(), self._database.execute("SELECT * FROM objects ORDER BY rowid")
        for bucket, key, version_id, at, metadata, body in rows:
            if body is None:
                version = s3._set_delete_marker(bucket, key)
            else:
                version = s3.put_object(bucket, key, body, disable_notification=True)
                version.set_metadata(json.loads(metadata))
            version._version_id, version.last_modified = version_id, datetime.fromisoformat(at)
        for (item,) in self._database.execute("SELECT item FROM items"):
            _registry(stack).put_item(json.loads(item, object_hook=_with_bytes))
        return dict(self._database.execute("SELECT key, digest FROM uploaded"))

    def save(self, stack: LocalStack, uploaded: Mapping[str, str]) -> None:
        """One transaction, so a crash leaves the state as it was at the last save."""
        versions = {
            (bucket, version.name, version.version_id, version.last_modified.isoformat()): version
            for bucket, version in _versions(stack)
        }
        items = [(msgspec.json.encode(item.to_json()["Attributes"]),) for item in _registry(stack).all_items()]
        with self._database as database:
            saved = set(database.execute("SELECT bucket, key, version, at FROM objects"))
            database.executemany(
                "DELETE FROM objects WHERE (bucket, key, version, at) = (?, ?, ?, ?)", saved - versions.keys()
            )
            new = ((*place, *_content(version)) for place, version in versions.items() if place not in saved)
            database.executemany("INSERT INTO objects VALUES (?, ?, ?, ?, ?, ?)", new)
            database.execute("DELETE FROM items")
            database.executemany("INSERT INTO items VALUES (?)", items)
            database.execute("DELETE FROM uploaded")
            database.executemany("INSERT INTO uploaded VALUES (?, ?)", uploaded.items())


def _s3() -> Any:
    return s3_backends[ACCOUNT]["aws"]


def _registry(stack: LocalStack) -> Any:
    return dynamodb_backends[ACCOUNT][REGION].get_table(stack.template.outputs()["RegistryTable"])


def _with_bytes(value: Json) -> Json:
    """DynamoDB's JSON has a blob in base64."""
    return {"B": base64.b64decode(value["B"])} if isinstance(value.get("B"), str) else value


def _versions(stack: LocalStack) -> Iterator[tuple[str, Any]]:
    """Oldest first. Only the inbox's earlier versions are ever read."""
    stores = stack.stores
    for bucket in (stores.inbox, stores.results, stores.releases):
        keys = _s3().get_bucket(bucket.name).keys
        for key in list(keys):
            history = keys.getlist(key)
            yield from ((bucket.name, version) for version in (history if bucket is stores.inbox else history[-1:]))


def _content(version: Any) -> tuple[str, bytes | None]:
    """A deletion has no body."""
    return (
        ("{}", None) if isinstance(version, FakeDeleteMarker) else (json.dumps(dict(version.metadata)), version.value)
    )
