"""Read a published release back, and prove that it is as it was published."""

import json
from dataclasses import dataclass
from pathlib import Path

from lakepact.errors import CannotVerify
from lakepact.formats import Json, hash_of
from lakepact.gate.pipeline import file_hash
from lakepact.gate.reports import DATA_FILE, FORMAT_VERSION, MANIFEST_FILE
from lakepact.sources.files.listing import is_hidden, reading

# What a report repeats of an input's manifest.
RECORDED = ("release_id", "contract", "object", "state", "counts", "as_of", "rows", "files", "clauses")


class Altered(CannotVerify):
    """It is there, and is not what it was."""


@dataclass(frozen=True)
class StoredRelease:
    folder: Path
    manifest: Json
    manifest_hash: str

    @property
    def sensitive_columns(self) -> set[str]:
        return {column["name"].lower() for column in self.manifest["columns"] if column["sensitive"]}


def latest_in(folder: Path) -> Path:
    """The release that a gate's folder points at. Any other folder is taken for a release itself."""
    pointer = folder / "latest.json"
    if not pointer.is_file():
        return folder
    try:
        return folder / str(json.loads(pointer.read_bytes())["path"])
    except (OSError, ValueError, KeyError, TypeError):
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
        if manifest["files"] != [{"path": DATA_FILE, "hash": file_hash(folder / DATA_FILE)}]:
            raise Altered(f"{folder / DATA_FILE} has been changed since it was published")
    return StoredRelease(folder, manifest, hash_of(content))


def _manifest(content: bytes, folder: Path) -> Json:
    try:
        manifest: Json = json.loads(content)
        names = [manifest["object"], *(column["name"] for column in manifest["columns"] if column["sensitive"])]
        is_whole = manifest.keys() >= {*RECORDED} and all(isinstance(name, str) for name in names)
        if is_whole and manifest["format_version"] == FORMAT_VERSION:
            return manifest
    except (ValueError, KeyError, TypeError, RecursionError):
        pass
    raise Altered(f"{folder / MANIFEST_FILE} has been changed, or is from a later version of Lakepact")
