"""Find the column chunks of Parquet files that are damaged or unreadable.

DuckDB verifies no page's checksum, and does not notice two files that were joined into one.
"""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import Any, NamedTuple

import duckdb

from lakepact.errors import CannotVerify
from lakepact.sources.files.parquet.footers import encrypted_columns
from lakepact.sources.files.parquet.thrift import Thrift
from lakepact.sql.builder import Sql, joined, sql, string

ENCRYPTED = "encrypted, and Lakepact takes no Parquet keys; give it a decrypted copy"

_ONLY_NUMBERS = "which DuckDB reads only for numbers of 32 or 64 bits; write it with another encoding"
_SUMMARY = """
    SELECT file_name, sum(total_compressed_size),
        bool_or(type = 'INT64' AND num_values > coalesce(stats_null_count, 0)
            AND coalesce(stats_min_value, stats_min, '') SIMILAR TO '|(1677-09-21|290309-12-2).*'),
        list_append(list(data_page_offset) FILTER (column_id = 0), min(nullif(dictionary_page_offset, 0))),
        list(DISTINCT path_in_schema) FILTER (type = 'FIXED_LEN_BYTE_ARRAY' AND encodings LIKE '%BYTE_STREAM_SPLIT%')
    FROM parquet_metadata({}) GROUP BY file_name"""
_WRITERS = "SELECT file_name, created_by, encryption_algorithm IS NOT NULL FROM parquet_file_metadata({})"
_CHUNKS = """
    SELECT file_name, list([path_in_schema, least(nullif(dictionary_page_offset, 0), data_page_offset)::VARCHAR,
        total_compressed_size::VARCHAR])
    FROM parquet_metadata({}) WHERE num_values > 0 GROUP BY file_name"""
_SIZE, _CHECKSUM = 3, 4  # fields of a page's header


@dataclass
class ChunkFindings:
    faults: dict[str, str] = field(default_factory=dict)  # by column, in lower case: why it cannot be read
    with_nat: set[Path] = field(default_factory=set)  # the files that may hold pandas's NaT


def inspect_chunks(connection: duckdb.DuckDBPyConnection, names: Mapping[Path, str]) -> ChunkFindings:
    """Raises CannotVerify for a file that is damaged."""
    found, with_checksums, encrypted = ChunkFindings(), [], dict[Path, set[str]]()
    paths, everything = listed_paths([*names]), "the set of files"
    summaries = {name: rest for name, *rest in query_files(connection, sql(_SUMMARY, paths), everything)}
    try:
        writers = query_files(connection, sql(_WRITERS, paths), everything)
    except CannotVerify:  # DuckDB cannot list the footer of some encrypted files
        writers = [(str(path), None, True) for path in names]
    for written, writer, may_be_encrypted in writers:
        path, (page_bytes, may_hold_nat, page_starts, split) = Path(written), summaries.get(written, (0, False, [], []))
        refuse_joined(path, names[path], int(page_bytes))
        encrypted[path] = encrypted_columns(path) if may_be_encrypted else set()
        found.faults |= {column.lower(): f"is {ENCRYPTED} of {names[path]}" for column in encrypted[path]}
        for leaf in split or ():
            cause = f"is encoded as BYTE_STREAM_SPLIT in {names[path]}, {_ONLY_NUMBERS}"
            found.faults |= dict.fromkeys((leaf.lower(), _column_of(leaf).lower()), cause)
        if may_hold_nat or (writer or "").startswith("fastparquet"):
            found.with_nat.add(path)
        if has_checksums(path, [*filter(None, page_starts)]):
            with_checksums.append(path)
    query = sql(_CHUNKS, listed_paths(with_checksums))
    for written, listed in sorted(query_files(connection, query, everything)) if with_checksums else ():
        path = Path(written)
        chunks = [Chunk(_column_of(leaf), int(start), int(size)) for leaf, start, size in listed]
        verify_checksums(path, names[path], [chunk for chunk in chunks if chunk.column not in encrypted[path]])
    return found


def _column_of(path_in_schema: str) -> str:
    return path_in_schema.partition(", ")[0]


def listed_paths(paths: Sequence[Path]) -> Sql:
    return sql("[{}]", joined(string(str(path)) for path in paths))


def query_files(connection: duckdb.DuckDBPyConnection, query: Sql, name: str) -> list[Any]:
    try:
        return connection.execute(query.text).fetchall()
    except duckdb.Error as error:
        cause = str(error).partition("\n")[0].partition(": ")[2]
        if "is encrypted" in cause:
            raise CannotVerify(f"{name} is {ENCRYPTED}") from None
        raise CannotVerify(f"{name} cannot be read as Parquet; it may be cut short or damaged ({cause})") from None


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
