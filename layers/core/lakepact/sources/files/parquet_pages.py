"""What DuckDB does not look at in a Parquet file's bytes: its pages' checksums, and a seam between two files."""

import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import NamedTuple

from lakepact.errors import CannotVerify
from lakepact.sources.files.thrift import Thrift

_SIZE, _CHECKSUM = 3, 4  # fields of a page's header


class Chunk(NamedTuple):
    """The pages of one column in one row group."""

    column: str
    start: int
    size: int


def refuse_joined(path: Path, name: str, page_bytes: int) -> None:
    """Files that were joined end to end would be read as the first one's bytes under the last one's footer."""
    with path.open("rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as content:
        unexplained = len(content) - int.from_bytes(content[-8:-4], "little") - page_bytes
        seam = content.rfind(b"PAR1PAR1", 8, unexplained + 4)
        if seam > 0 and int.from_bytes(content[seam - 4 : seam], "little") < seam:  # the length of a footer
            raise CannotVerify(f"{name} is several Parquet files joined into one; give their folder instead")


def has_checksums(path: Path, page_starts: Sequence[int]) -> bool:
    """A writer gives them to every page of one kind in a row group, or to none."""
    with path.open("rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as content:
        for start in page_starts:
            with suppress(ValueError, IndexError, RecursionError):
                if _CHECKSUM in Thrift(content, start).struct():
                    return True
    return False


def verify_checksums(path: Path, name: str, chunks: Sequence[Chunk]) -> None:
    with path.open("rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as content:
        for chunk in chunks:
            try:
                for checksum, start, size in _pages(content, chunk):
                    file.seek(start)  # read through the map, the whole file would count as our memory
                    if checksum is not None and zlib.crc32(file.read(size)) != checksum & 0xFFFFFFFF:
                        raise ValueError
            except (ValueError, LookupError, TypeError, RecursionError):
                cause = f"a page of {chunk.column} fails its checksum; have the file sent again"
                raise CannotVerify(f"{name} is damaged: {cause}") from None


def _pages(content: mmap, chunk: Chunk) -> Iterator[tuple[int | None, int, int]]:
    reader = Thrift(content, chunk.start)
    while reader.at < chunk.start + chunk.size:
        header = reader.struct()
        if not 0 <= header[_SIZE] <= len(content):
            raise ValueError
        yield header.get(_CHECKSUM), reader.at, header[_SIZE]
        reader.at += header[_SIZE]
