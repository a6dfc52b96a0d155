"""What each file of a table says of itself. It is read once, and remembered by the file's ETag."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, replace
from typing import Any

from lakepact.errors import CannotVerify
from lakepact.formats import Json
from lakepact.model.types import ColumnType
from lakepact.sources.glue.file_reader import StoredFile
from lakepact.sources.glue.listing import FileListing
from lakepact.sql.partitions import digest
from lakepact.storage.measurements import KEPT_SECONDS, MeasurementStore, load_state, save_state
from lakepact.words import counted

# A run stops at the first of these, and the next one goes on from there.
FILES_PER_RUN = 5_000
SECONDS_PER_RUN = 120

_READERS = 10  # as many as a client keeps connections


@dataclass(frozen=True)
class FileSchema:
    columns: ColumnType | None = None  # None if it names none
    uncompared: str | None = None  # why they are not known; this and `misread` follow the file's name
    misread: str | None = None  # why its table does not give its rows
    time_units: tuple[tuple[str, str], ...] = ()  # of a Parquet file's columns that hold timestamps
    bad_line: int | None = None  # the first that is not a JSON object, or that ends inside a quote
    has_blank_lines: bool = False  # that are no rows
    has_null_rows: bool = False  # that Athena gives as it gives a blank line


@dataclass(frozen=True)
class FileSchemas:
    of_files: dict[StoredFile, FileSchema]  # newest first
    waiting: int  # files that are left for later runs

    def why_uncompared(self, listing: FileListing) -> str | None:
        if self.waiting:
            return f"{counted(self.waiting, 'older file')} will be compared with the table by later runs"
        found = (f"{listing.name_of(file)} {own.uncompared}" for file, own in self.of_files.items() if own.uncompared)
        return next(found, None)


def read_schemas(
    listing: FileListing,
    files: Sequence[StoredFile],
    read: Callable[[StoredFile], FileSchema],
    store: MeasurementStore | None,
    how_read: object,
) -> FileSchemas:
    """Of some of the listed files, in their order. `how_read` is all that `read` depends on, beside the file."""

    def read_unnamed(file: StoredFile) -> FileSchema:
        with listing.naming(file):
            return read(file)

    key = digest("file schemas", listing.root, how_read)
    stored = (store and load_state(store, key)) or {"schemas": [], "written": time.time()}
    by_etag = {etag: schema for entry in stored["schemas"] for schema in [_decoded(entry)] for etag in entry["files"]}
    new, count = {_etag(file): file for file in reversed(files) if _etag(file) not in by_etag}, len(by_etag)
    try:
        with ThreadPoolExecutor(_READERS) as readers:
            for batch in _while_there_is_time([*new.values()][::-1]):
                by_etag.update(zip(map(_etag, batch), readers.map(read_unnamed, batch), strict=True))
    finally:
        # What is not written again expires, and every file would have to be read anew.
        if store and (len(by_etag) > count or time.time() - stored["written"] > KEPT_SECONDS / 4):
            listed = {_etag(file) for file in listing.files}
            save_state(store, key, _written({etag: schema for etag, schema in by_etag.items() if etag in listed}))
    found = {file: by_etag[_etag(file)] for file in files if _etag(file) in by_etag}
    for file, schema in found.items():
        if schema.misread:
            raise CannotVerify(f"{listing.name_of(file)} {schema.misread}")
    return FileSchemas(found, len(files) - len(found))


def _while_there_is_time(files: list[StoredFile]) -> Iterator[list[StoredFile]]:
    end, files = time.monotonic() + SECONDS_PER_RUN, files[:FILES_PER_RUN]
    while files and time.monotonic() < end:
        batch = files[:_READERS]
        batch = batch if sum(file.size for file in batch) < 64 << 20 else batch[:1]  # a JSON file is read whole
        files = files[len(batch) :]
        yield batch


def _etag(file: StoredFile) -> str:
    return file.etag.strip('"')


def _written(by_etag: dict[str, FileSchema]) -> Json:
    etags: dict[FileSchema, list[str]] = {}
    for etag, schema in by_etag.items():
        etags.setdefault(schema, []).append(etag)
    return {"written": time.time(), "schemas": [{"schema": asdict(of), "files": files} for of, files in etags.items()]}


def _decoded(entry: Json) -> FileSchema:
    def column_type(of: Any) -> ColumnType:
        return ColumnType(**of | {"parts": tuple((name, column_type(part)) for name, part in of["parts"])})

    schema = FileSchema(**entry["schema"])
    units = tuple((name, unit) for name, unit in schema.time_units)
    return replace(schema, columns=schema.columns and column_type(schema.columns), time_units=units)
