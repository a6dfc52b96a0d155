"""Releases in S3. A manifest is written after its data, and `latest.json` after that."""

from pathlib import Path

from msgspec import structs

from lakepact.gate.records import DATA_FILE, MANIFEST_FILE, GateRecord, HashedFile, LatestPointer, Manifest
from lakepact.records import decode, encode
from lakepact.results.paths import safe
from lakepact.stack.keys import ContractKey
from lakepact.storage.bucket import Bucket


class ReleaseBucket:
    def __init__(self, bucket: Bucket, contract: ContractKey, object_name: str) -> None:
        self._bucket = bucket
        self._releases, self._quarantine = (
            f"{prefix}/{contract.path}/{safe(object_name)}/" for prefix in ("releases", "quarantine")
        )

    def manifest_of(self, release_id: str) -> Manifest | None:
        key = f"{self._releases}{release_id}/{MANIFEST_FILE}"
        body = self._bucket.read(key)
        return None if body is None else decode(body, Manifest, key)

    def publish(self, manifest: Manifest, data: Path, quarantined: Path | None) -> Manifest:
        folder = f"{self._releases}{manifest.release_id}/"
        if quarantined:
            self._bucket.write_file_once(f"{self._quarantine}{manifest.release_id}/rows.parquet", quarantined)
        # If two gates race, one's data may be stored with the other's manifest, so that takes the stored data's hash.
        stored_hash = self._bucket.write_file_once(folder + DATA_FILE, data)
        own = encode(structs.replace(manifest, files=[HashedFile(DATA_FILE, stored_hash)]))
        stored = self._bucket.update(folder + MANIFEST_FILE, lambda current: current or own)
        return decode(stored or own, Manifest, folder + MANIFEST_FILE)

    def point_at(self, pointer: LatestPointer) -> bool:
        key, own = f"{self._releases}latest.json", structs.replace(pointer, path=f"{pointer.release_id}/")

        def moved(current: bytes | None) -> bytes:
            return encode(own.unless_earlier_than(decode(current, LatestPointer, key) if current else None))

        return decode(self._bucket.update(key, moved) or b"", LatestPointer, key).release_id == own.release_id

    def hold(self, name: str, delivery: Path, report: GateRecord) -> str:
        """Keeps a blocked delivery with its report, and returns where."""
        folder = f"{self._quarantine}blocked/{name}/"
        self._bucket.write_file_once(f"{folder}delivery", delivery)
        self._bucket.write_json(f"{folder}report.json", report)
        return f"s3://{self._bucket.name}/{folder}"

    def uri_of(self, release_id: str) -> str:
        return f"s3://{self._bucket.name}/{self._releases}{release_id}/"
