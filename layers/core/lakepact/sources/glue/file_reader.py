"""Read parts of a listed file, in S3 or from its downloaded copy."""

import bz2
import gzip
import io
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, TextIO

from botocore.exceptions import BotoCoreError

from lakepact.errors import CannotVerify

_ATHENA_ONLY_CODECS = (".zst", ".snappy", ".lz4", ".lzo", ".lzo_deflate", ".deflate")


@dataclass(frozen=True)
class StoredFile:
    uri: str
    size: int
    arrived: datetime
    etag: str
    is_archived: bool = False  # Athena skips it, and neither its ETag nor its time tells

    @property
    def has_athena_only_codec(self) -> bool:
        """In a way that Python cannot unpack."""
        return self.uri.endswith(_ATHENA_ONLY_CODECS)


class FileReader(ABC):
    @abstractmethod
    def part_of(self, file: StoredFile, size: int) -> bytes:
        """Its first bytes or, for a negative size, its last."""

    @abstractmethod
    def stream(self, file: StoredFile, size: int | None = None) -> AbstractContextManager[Any]:
        """Its bytes, of which no more than `size` will be wanted."""

    @contextmanager
    def text(self, file: StoredFile) -> Iterator[TextIO]:
        with self._unpacked(file) as content:
            yield io.TextIOWrapper(content, "utf-8-sig", errors="surrogateescape")

    def head(self, file: StoredFile, size: int) -> bytes:
        """The start of a text file, unpacked."""
        with self._unpacked(file, size + (1 << 20) * file.uri.endswith((".gz", ".bz2"))) as content:
            start: bytes = content.read(size)
            return start

    def footer(self, file: StoredFile) -> bytes:
        end = self.part_of(file, -65_536)
        length = int.from_bytes(end[-8:-4], "little") + 8
        if end.endswith(b"PARE"):
            raise CannotVerify(f"{file.uri} is an encrypted Parquet file")
        if not end.endswith(b"PAR1") or length > file.size:
            raise CannotVerify(f"{file.uri} is not a whole Parquet file")
        return end[-length:] if length <= len(end) else self.part_of(file, -length)

    @contextmanager
    def _unpacked(self, file: StoredFile, size: int | None = None) -> Iterator[Any]:
        with self.stream(file, size) as stream:
            content = io.BufferedReader(stream)
            is_gzip = content.peek(2).startswith(b"\x1f\x8b")
            try:
                yield gzip.open(content) if is_gzip else bz2.open(content) if file.uri.endswith(".bz2") else content  # noqa: SIM115
            except BotoCoreError:  # some are OSErrors too, and say nothing of the file
                raise
            except (OSError, EOFError, zlib.error):
                raise CannotVerify(f"{file.uri} is a damaged {'gzip ' * is_gzip}file") from None


class Copies(FileReader):
    """Reads a file's copy, if it has one."""

    def __init__(self, original: FileReader, paths: Mapping[StoredFile, Path]) -> None:
        self._original, self._paths = original, paths

    def part_of(self, file: StoredFile, size: int) -> bytes:
        if file not in self._paths:
            return self._original.part_of(file, size)
        with self._paths[file].open("rb") as copy:
            copy.seek(max(0, file.size + size) if size < 0 else 0)
            return copy.read(abs(size))

    def stream(self, file: StoredFile, size: int | None = None) -> AbstractContextManager[Any]:
        return self._paths[file].open("rb") if file in self._paths else self._original.stream(file, size)
