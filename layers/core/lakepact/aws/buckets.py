"""A bucket in S3."""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from botocore.exceptions import ClientError

from lakepact.errors import Refused
from lakepact.storage.bucket import MAX_RACES, ObjectVersion, OpenVersion, StoredFile, VersionedBucket

_LOST_A_RACE = ("PreconditionFailed", "ConditionalRequestConflict", "NoSuchKey")
_UNREADABLE = {
    "AccessDenied": "if it has a KMS key of its own, upload it again with the bucket's",
    "InvalidObjectState": "it is archived, so upload it again in the standard storage class",
}


class S3Bucket(VersionedBucket):
    def __init__(self, s3: Any, name: str) -> None:
        self._s3, self.name = s3, name

    def get(self, key: str) -> StoredFile | None:
        try:
            reply = self._s3.get_object(Bucket=self.name, Key=key)
        except self._s3.exceptions.NoSuchKey:
            return None
        return StoredFile(reply["Body"].read(), reply["ETag"])

    def write(self, key: str, body: bytes) -> None:
        self._put(key, body)

    def write_if(self, key: str, body: bytes, tag: str | None) -> bool:
        try:
            self._put(key, body, **({"IfMatch": tag} if tag else {"IfNoneMatch": "*"}))
        except ClientError as error:
            if _code(error) not in _LOST_A_RACE:
                raise
            return False
        return True

    def write_file_once(self, key: str, path: Path) -> str:
        """Streams the file, and stores its hash as metadata so that a later writer need not download it."""
        with path.open("rb") as file:
            file_hash = f"sha256:{hashlib.file_digest(file, 'sha256').hexdigest()}"
        for _ in range(MAX_RACES):
            try:
                with path.open("rb") as file:
                    self._put(key, file, Metadata={"hash": file_hash}, IfNoneMatch="*")
                return file_hash
            except ClientError as error:
                if _code(error) == "PreconditionFailed":
                    return str(self._s3.head_object(Bucket=self.name, Key=key)["Metadata"].get("hash", ""))
                if _code(error) != "ConditionalRequestConflict":  # which means that another write is under way
                    raise
        raise TimeoutError(f"{key} was being written during each of {MAX_RACES} attempts to write it")

    def keys(self, prefix: str, after: str = "") -> Iterator[str]:
        start = {"StartAfter": prefix + after} if after else {}
        for page in self._s3.get_paginator("list_objects_v2").paginate(Bucket=self.name, Prefix=prefix, **start):
            yield from (entry["Key"] for entry in page.get("Contents", ()))

    def upload(self, key: str, body: bytes, metadata: dict[str, str]) -> str | None:
        return self._put(key, body, Metadata=metadata)

    def delete(self, key: str) -> None:
        self._s3.delete_object(Bucket=self.name, Key=key)

    def history(self, key: str) -> list[ObjectVersion]:
        # S3 lists uploads and deletions apart, each newest first, with times in whole seconds.
        # Within one second, only IsLatest says how the two lists interleave.
        listed = [(version, is_latest) for version, is_latest in self._listed(key) if version.key == key]
        listed.sort(key=lambda entry: (entry[1], entry[0].at, not entry[0].is_deletion), reverse=True)
        return [version for version, _ in reversed(listed)]

    def versions(self, prefix: str) -> Iterator[ObjectVersion]:
        return (version for version, _ in self._listed(prefix))

    def open_version(self, version: ObjectVersion) -> OpenVersion:
        try:
            reply = self._s3.get_object(Bucket=self.name, Key=version.key, VersionId=version.id)
        except ClientError as error:
            if cause := _UNREADABLE.get(_code(error)):
                raise Refused(f"the stack cannot read this upload; {cause}") from None
            raise
        return OpenVersion(reply["Body"], reply["ContentLength"], reply["Metadata"])

    def _listed(self, prefix: str) -> Iterator[tuple[ObjectVersion, bool]]:
        """Each version, and whether it is the latest of its key."""
        for page in self._s3.get_paginator("list_object_versions").paginate(Bucket=self.name, Prefix=prefix):
            for kind, is_deletion in (("Versions", False), ("DeleteMarkers", True)):
                for entry in page.get(kind, ()):
                    version = ObjectVersion(entry["Key"], entry["VersionId"], entry["LastModified"], is_deletion)
                    yield version, entry["IsLatest"]

    def _put(self, key: str, body: bytes | IO[bytes], **options: Any) -> str | None:
        if key.endswith(".json"):
            options["ContentType"] = "application/json"
        version_id: str | None = self._s3.put_object(Bucket=self.name, Key=key, Body=body, **options).get("VersionId")
        return version_id


def _code(error: ClientError) -> str:
    return error.response["Error"]["Code"]
