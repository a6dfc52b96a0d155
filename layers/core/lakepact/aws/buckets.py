"""An S3 bucket, with the conditional writes that make concurrent handlers safe."""

import json
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import IO, Any

from botocore.exceptions import ClientError

from lakepact.errors import Refused
from lakepact.formats import Json
from lakepact.model.timestamps import iso

MAX_RACES = 20

_LOST_A_RACE = ("PreconditionFailed", "ConditionalRequestConflict", "NoSuchKey")
_UNREADABLE = {
    "AccessDenied": "if it has a KMS key of its own, upload it again with the bucket's",
    "InvalidObjectState": "it is archived, so upload it again in the standard storage class",
}


@dataclass(frozen=True)
class ObjectVersion:
    key: str
    id: str
    at: datetime
    is_deletion: bool = False

    @property
    def when(self) -> str:
        return iso(self.at)

    def about(self, team: str | None) -> Json:
        """As a receipt names it."""
        return {"key": self.key, "version_id": self.id, "at": self.when, "team": team}


class Bucket:
    def __init__(self, s3: Any, name: str) -> None:
        self._s3, self.name = s3, name

    def read(self, key: str) -> bytes | None:
        found = self._get(key)
        return found and found[0]

    def has(self, key: str) -> bool:
        """By listing: S3 says 403, not 404, to a caller who may list only some prefixes."""
        return next(self.keys(key), None) == key

    def read_json(self, key: str) -> Json | None:
        raw = self.read(key)
        return None if raw is None else dict(json.loads(raw))

    def write(self, key: str, body: bytes | IO[bytes], **more: Any) -> str | None:
        """Returns the version's id, if the bucket keeps versions."""
        version_id: str | None = self._s3.put_object(Bucket=self.name, Key=key, Body=body, **more).get("VersionId")
        return version_id

    def write_json(self, key: str, value: Json, **conditions: str) -> None:
        body = json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="backslashreplace")
        self.write(key, body, ContentType="application/json", **conditions)

    def write_json_once(self, key: str, value: Json) -> Json:
        """Whoever writes first wins. Returns what is stored."""
        return self.update_json(key, lambda current: current or value) or value

    def write_file_once(self, key: str, path: Path, metadata: dict[str, str]) -> dict[str, str]:
        """Whoever writes first wins. Returns the metadata that is stored."""
        for _ in range(MAX_RACES):
            try:
                with path.open("rb") as body:
                    self.write(key, body, Metadata=metadata, IfNoneMatch="*")
                return metadata
            except ClientError as error:
                if error.response["Error"]["Code"] == "PreconditionFailed":
                    return dict(self._s3.head_object(Bucket=self.name, Key=key)["Metadata"])
                if error.response["Error"]["Code"] != "ConditionalRequestConflict":  # another write is under way
                    raise
        raise TimeoutError(f"{key} was being written during each of {MAX_RACES} attempts to write it")

    def update_json(self, key: str, change: Callable[[Json | None], Json | None]) -> Json | None:
        """Writes only if nobody has since `change` was called, so it may be called again. None writes nothing."""
        for _ in range(MAX_RACES):
            found = self._get(key)
            current = found and json.loads(found[0])
            wanted = change(current)
            if wanted is None or wanted == current:
                return wanted
            try:
                self.write_json(key, wanted, **({"IfMatch": found[1]} if found else {"IfNoneMatch": "*"}))
                return wanted
            except ClientError as error:
                if error.response["Error"]["Code"] not in _LOST_A_RACE:
                    raise
        raise TimeoutError(f"{key} changed under each of {MAX_RACES} attempts to write it")

    def keys(self, prefix: str, after: str = "") -> Iterator[str]:
        start = {"StartAfter": prefix + after} if after else {}
        for page in self._s3.get_paginator("list_objects_v2").paginate(Bucket=self.name, Prefix=prefix, **start):
            yield from (each["Key"] for each in page.get("Contents", ()))

    def history(self, key: str) -> list[ObjectVersion]:
        """Oldest first."""
        uploads, deletions = [], []
        for page in self._s3.get_paginator("list_object_versions").paginate(Bucket=self.name, Prefix=key):
            uploads += [(each, False) for each in page.get("Versions", ()) if each["Key"] == key]
            deletions += [(each, True) for each in page.get("DeleteMarkers", ()) if each["Key"] == key]
        # Times are whole seconds. Within one, each list is in order, and only IsLatest says how the two interleave.
        entries = sorted(
            [*deletions[::-1], *uploads[::-1]], key=lambda entry: (entry[0]["IsLatest"], entry[0]["LastModified"])
        )
        return [
            ObjectVersion(key, each["VersionId"], each["LastModified"], is_deletion) for each, is_deletion in entries
        ]

    def versions(self, prefix: str) -> Iterator[ObjectVersion]:
        """Of every key under the prefix, in no order."""
        for page in self._s3.get_paginator("list_object_versions").paginate(Bucket=self.name, Prefix=prefix):
            for kind in ("Versions", "DeleteMarkers"):
                for each in page.get(kind, ()):
                    yield ObjectVersion(each["Key"], each["VersionId"], each["LastModified"], kind == "DeleteMarkers")

    def read_version(self, version: ObjectVersion, most: int) -> tuple[bytes, dict[str, str]]:
        """Its first bytes, and its metadata."""
        reply = self.open_version(version)
        with closing(reply["Body"]) as body:
            return body.read(most), reply["Metadata"]

    def open_version(self, version: ObjectVersion) -> Json:
        """S3's own reply: `Body`, `ContentLength` and `Metadata`. Raises Refused if it will never be readable."""
        try:
            return dict(self._s3.get_object(Bucket=self.name, Key=version.key, VersionId=version.id))
        except ClientError as error:
            if cause := _UNREADABLE.get(error.response["Error"]["Code"]):
                raise Refused(f"the stack cannot read this upload; {cause}") from None
            raise

    def _get(self, key: str) -> tuple[bytes, str] | None:
        try:
            reply = self._s3.get_object(Bucket=self.name, Key=key)
        except self._s3.exceptions.NoSuchKey:
            return None
        return reply["Body"].read(), reply["ETag"]
