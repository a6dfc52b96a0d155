"""Read a published release back, and prove that it is as it was published."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from lakepact.errors import CannotVerify, Refused
from lakepact.formats import hash_of
from lakepact.gate.records import DATA_FILE, MANIFEST_FILE, HashedFile, LatestPointer, Manifest
from lakepact.records import decode
from lakepact.sources.files.listing import is_hidden, reading


class Altered(CannotVerify):
    """A release has been changed since it was published."""


@dataclass(frozen=True)
class StoredRelease:
    folder: Path
    manifest: Manifest
    manifest_hash: str

    @property
    def sensitive_columns(self) -> set[str]:
        return {column.name.lower() for column in self.manifest.columns if column.sensitive}


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return f"sha256:{hashlib.file_digest(file, 'sha256').hexdigest()}"


def latest_in(folder: Path) -> Path:
    """The release that a gate's folder points at. Any other folder is taken for a release itself."""
    pointer = folder / "latest.json"
    if not pointer.is_file():
        return folder
    try:
        return folder / decode(pointer.read_bytes(), LatestPointer, str(pointer)).path
    except (OSError, Refused):
        raise CannotVerify(f"{pointer} does not name a release") from None


def read_release(folder: Path, manifest_hash: str | None = None) -> StoredRelease:
    """Raises Altered, or CannotVerify if it cannot be read."""
    with reading(str(folder)):
        if not (folder / MANIFEST_FILE).is_file():
            raise CannotVerify(f"there is no release at {folder}: it has no {MANIFEST_FILE}")
        content = (folder / MANIFEST_FILE).read_bytes()
        if manifest_hash not in (None, hash_of(content)):
            raise Altered(f"{folder / MANIFEST_FILE} has been changed, or is another release's")
        manifest = _manifest(content, folder)
        names = {file.name for file in folder.iterdir() if not is_hidden([file.name])}
        if differing := sorted(names ^ {MANIFEST_FILE, DATA_FILE}):
            raise Altered(f"{folder / differing[0]} has been {'added' if differing[0] in names else 'removed'}")
        if manifest.files != [HashedFile(DATA_FILE, file_hash(folder / DATA_FILE))]:
            raise Altered(f"{folder / DATA_FILE} has been changed since it was published")
    return StoredRelease(folder, manifest, hash_of(content))


def _manifest(content: bytes, folder: Path) -> Manifest:
    try:
        return decode(content, Manifest, MANIFEST_FILE)
    except Refused:
        raise Altered(f"{folder / MANIFEST_FILE} has been changed, or is from a later version of Lakepact") from None
