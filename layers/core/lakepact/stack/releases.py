"""Releases in S3. A manifest is written after its data, and `latest.json` after that."""

from pathlib import Path

from lakepact.formats import Json
from lakepact.gate.reports import DATA_FILE, MANIFEST_FILE, later_of
from lakepact.results.paths import safe
from lakepact.stack.keys import ContractKey
from lakepact.storage.bucket import Bucket


class ReleaseBucket:
    def __init__(self, bucket: Bucket, contract: ContractKey, object_name: str) -> None:
        self._bucket = bucket
        self._releases, self._quarantine = (
            f"{each}/{contract.path}/{safe(object_name)}/" for each in ("releases", "quarantine")
        )

    def manifest_of(self, release_id: str) -> Json | None:
        return self._bucket.read_json(f"{self._releases}{release_id}/{MANIFEST_FILE}")

    def publish(self, manifest: Json, data: Path, quarantined: Path | None) -> Json:
        release_id = manifest["release_id"]
        if quarantined:
            self._bucket.write_file_once(f"{self._quarantine}{release_id}/rows.parquet", quarantined)
        # Of two gates that race, the data of one may stand with the manifest of the other, so it carries its own hash.
        stored_hash = self._bucket.write_file_once(f"{self._releases}{release_id}/{DATA_FILE}", data)
        manifest = {**manifest, "files": [{"path": DATA_FILE, "hash": stored_hash}]}
        return self._bucket.write_json_once(f"{self._releases}{release_id}/{MANIFEST_FILE}", manifest)

    def point_at(self, pointer: Json) -> bool:
        own = {**pointer, "path": f"{pointer['release_id']}/"}
        chosen = self._bucket.update_json(f"{self._releases}latest.json", lambda current: later_of(current, own))
        return bool(chosen and chosen["release_id"] == pointer["release_id"])

    def hold(self, name: str, delivery: Path, report: Json) -> str:
        """Keeps a blocked delivery with its report, and returns where."""
        folder = f"{self._quarantine}blocked/{name}/"
        self._bucket.write_file_once(f"{folder}delivery", delivery)
        self._bucket.write_json(f"{folder}report.json", report)
        return f"s3://{self._bucket.name}/{folder}"

    def uri_of(self, release_id: str) -> str:
        return f"s3://{self._bucket.name}/{self._releases}{release_id}/"
