"""A bundle as a zip archive. Its members decide every byte of it, and the manifest's digest decides the members."""

import io
import re
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import suppress

from msgspec import Struct

from lakepact.errors import Refused
from lakepact.evidence.records import BundleMember
from lakepact.formats import hash_of
from lakepact.records import decode

MANIFEST = "manifest.json"

_MAX_EXPANSION = 100  # the most that is unpacked, as a multiple of the archive's size
_UNIX, _READABLE_FILE = 3, 0o100644 << 16


class _Listing(Struct, frozen=True):
    """All that verifying needs of a manifest, whichever version of Lakepact wrote it."""

    members: list[BundleMember]


def short_hash(content: bytes) -> str:
    """For a member's path."""
    return hash_of(content).removeprefix("sha256:")[:16]


def listing_of(members: Mapping[str, bytes]) -> list[BundleMember]:
    return [BundleMember(path=path, bytes=len(members[path]), hash=hash_of(members[path])) for path in sorted(members)]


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
    if changes := [*_changed_members(members, manifest)]:
        return changes
    # Zip readers ignore dates, comments, gaps and a second member of the same name, so compare the bytes too.
    if archive_of({path: content or b"" for path, content in members.items()}) != bundle:
        return ["its members are as listed, but the archive around them was changed"]
    return []


def archive_of(members: Mapping[str, bytes]) -> bytes:
    """Uncompressed, because two versions of zlib may give different bytes."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_STORED) as archive:
        for path, content in sorted(members.items()):
            entry = zipfile.ZipInfo(path)
            entry.create_system, entry.external_attr = _UNIX, _READABLE_FILE
            archive.writestr(entry, content)
    return file.getvalue()


def _members(bundle: bytes) -> dict[str, bytes | None]:
    """None for a member that cannot be read. A recompressed archive is unpacked too, so as to say what changed."""
    members: dict[str, bytes | None] = {}
    room = _MAX_EXPANSION * len(bundle)
    with zipfile.ZipFile(io.BytesIO(bundle)) as archive:
        for entry in archive.infolist():
            members[entry.filename] = None
            if entry.file_size <= room and entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                room -= max(entry.file_size, entry.compress_size)
                with suppress(zipfile.BadZipFile), archive.open(entry) as member:  # its checksum is wrong
                    members[entry.filename] = member.read(entry.file_size + 1)
    return members


def _changed_members(members: Mapping[str, bytes | None], manifest: bytes) -> Iterator[str]:
    try:
        listed = {member.path: member.hash for member in decode(manifest, _Listing, MANIFEST).members}
    except Refused:
        yield f"{MANIFEST} is not the manifest of a bundle"
        return
    for path, expected in listed.items():
        if path not in members:
            yield f"{path} was removed"
        elif (content := members[path]) is None or hash_of(content) != expected:
            yield f"{path} was changed"
    yield from (f"{path} was added" for path in members if path not in listed and path != MANIFEST)
