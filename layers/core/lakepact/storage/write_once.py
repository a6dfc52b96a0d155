"""Files that are written whole, and most of them only once."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lakepact.errors import Refused

LARGEST_READ = 2**31


@contextmanager
def refused_if_unusable(path: Path, verb: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Refused(f"{error.filename or path} cannot be {verb}: {error.strerror or error}") from None


def read_whole(path: Path) -> bytes:
    with refused_if_unusable(path, "read"):
        if path.stat().st_size > LARGEST_READ:
            raise Refused(f"{path} is larger than {LARGEST_READ // 2**30} GiB, which no file of this kind is")
        return path.read_bytes()


def write_once(path: Path, content: bytes) -> bool:
    """False if the name is taken. Nobody sees half of the file, and of two that race one wins."""
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    with refused_if_unusable(path, "written"):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            return _take_name(draft, path)
        finally:
            draft.unlink(missing_ok=True)


def write_over(path: Path, content: bytes) -> None:
    """Nobody sees half of the file."""
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _take_name(draft: Path, path: Path) -> bool:
    try:
        path.hardlink_to(draft)
    except FileExistsError:
        return False
    except OSError:  # a file system with no links
        if path.exists():
            return False
        draft.replace(path)
    return True
