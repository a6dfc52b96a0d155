"""The bundle as a file: a zip archive in which every byte follows from the members, and the members from one digest."""

import io
import json
import re
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from lakepact.errors import Refused
from lakepact.formats import Json, hash_of
from lakepact.results.stored import read_json

MANIFEST = "manifest.json"

_MOST_UNPACKED = 100  # times the size of the file
_UNIX, _READABLE_FILE = 3, 0o100644 << 16


def encoded(content: Json) -> bytes:
    return (json.dumps(content, indent=1) + "\n").encode()


def sealed(members: Mapping[str, bytes], about: Json) -> tuple[bytes, str]:
    """The bundle, and the digest of its manifest."""
    listed = [{"path": path, "bytes": len(each), "hash": hash_of(each)} for path, each in sorted(members.items())]
    manifest = encoded(about | {"members": listed})
    return _archive({**members, MANIFEST: manifest}), hash_of(manifest)


def read_digest(text: str) -> str:
    if not (found := re.fullmatch("(?:sha256:)?([0-9a-f]{64})", text.strip().lower())):
        raise Refused("the digest is not one that `lakepact evidence` printed: that is sha256: and 64 hex digits")
    return f"sha256:{found[1]}"


def changes_in(bundle: bytes, digest: str) -> list[str]:
    """Empty only if the bundle is, byte for byte, the one that the digest was printed for."""
    try:
        members = _members(bundle)
    except Exception:  # noqa: BLE001 - zipfile raises errors of many kinds on a damaged header
        return ["the file is damaged, or is no bundle: it cannot be read as a zip archive"]
    if MANIFEST not in members:
        return [f"{MANIFEST} is missing"]
    if (manifest := members[MANIFEST]) is None or hash_of(manifest) != digest:
        return [f"{MANIFEST} does not have this digest: it was changed, or the digest is another bundle's"]
    if changes := [*_changed_members(members, read_json(manifest))]:
        return changes
    # Zip readers pass over much: dates, comments, gaps, a second member of one name.
    if _archive({path: each or b"" for path, each in members.items()}) != bundle:
        return ["its members are as listed, but the archive around them was changed"]
    return []


def _archive(members: Mapping[str, bytes]) -> bytes:
    """Not compressed, since two versions of zlib may not give the same bytes."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_STORED) as archive:
        for path, content in sorted(members.items()):
            entry = zipfile.ZipInfo(path)
            entry.create_system, entry.external_attr = _UNIX, _READABLE_FILE
            archive.writestr(entry, content)
    return file.getvalue()


def _members(bundle: bytes) -> dict[str, bytes | None]:
    """None for one that cannot be read. One that was packed again is read too, within bounds, to say what changed."""
    members: dict[str, bytes | None] = {}
    room = _MOST_UNPACKED * len(bundle)
    with zipfile.ZipFile(io.BytesIO(bundle)) as archive:
        for entry in archive.infolist():
            members[entry.filename] = None
            if entry.file_size <= room and entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                room -= max(entry.file_size, entry.compress_size)
                with suppress(zipfile.BadZipFile), archive.open(entry) as member:  # its checksum is wrong
                    members[entry.filename] = member.read(entry.file_size + 1)
    return members


def _changed_members(members: Mapping[str, bytes | None], manifest: Any) -> Iterator[str]:
    try:
        listed = {member["path"]: member["hash"] for member in manifest["members"]}
    except (KeyError, TypeError):
        yield f"{MANIFEST} is not the manifest of a bundle"
        return
    for path, expected in listed.items():
        if path not in members:
            yield f"{path} was removed"
        elif (content := members[path]) is None or hash_of(content) != expected:
            yield f"{path} was changed"
    yield from (f"{path} was added" for path in members if path not in listed and path != MANIFEST)
