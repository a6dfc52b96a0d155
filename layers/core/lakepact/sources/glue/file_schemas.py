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
from lakepact.sources.glue.listing import Contents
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
class Schemas:
    of_files: dict[StoredFile, FileSchema]  # newest first
    waiting: int  # files that are left for later runs

    def why_uncompared(self, contents: Contents) -> str | None:
        if self.waiting:
            return f"{counted(self.waiting, 'older file')} will be compared with the table by later runs"
        found = (f"{contents.name_of(file)} {own.uncompared}" for file, own in self.of_files.items() if own.uncompared)
        return next(found, None)


def read_schemas(
    contents: Contents,
    files: Sequence[StoredFile],
    read: Callable[[StoredFile], FileSchema],
    store: MeasurementStore | None,
    how_read: object,
) -> Schemas:
    """Of some of the contents' files, in their order. `how_read` is all that `read` depends on, beside the file."""

    def read_unnamed(file: StoredFile) -> FileSchema:
        with contents.naming(file):
            return read(file)

    key = digest("file schemas", contents.root, how_read)
    stored = (store and load_state(store, key)) or {"schemas": [], "written": time.time()}
    known = {tag: schema for entry in stored["schemas"] for schema in [_decoded(entry)] for tag in entry["files"]}
    new, count = {_tag(file): file for file in reversed(files) if _tag(file) not in known}, len(known)
    try:
        with ThreadPoolExecutor(_READERS) as readers:
            for batch in _while_there_is_time([*new.values()][::-1]):
                known.update(zip(map(_tag, batch), readers.map(read_unnamed, batch), strict=True))
    finally:
        # What is not written again expires, and every file would have to be read anew.
        if store and (len(known) > count or time.time() - stored["written"] > KEPT_SECONDS / 4):
            listed = {_tag(file) for file in contents.files}
            save_state(store, key, _written({tag: schema for tag, schema in known.items() if tag in listed}))
    found = {file: known[_tag(file)] for file in files if _tag(file) in known}
    for file, schema in found.items():
        if schema.misread:
            raise CannotVerify(f"{contents.name_of(file)} {schema.misread}")
    return Schemas(found, len(files) - len(found))


def _while_there_is_time(files: list[StoredFile]) -> Iterator[list[StoredFile]]:
    end, files = time.monotonic() + SECONDS_PER_RUN, files[:FILES_PER_RUN]
    while files and time.monotonic() < end:
        batch = files[:_READERS]
        batch = batch if sum(file.size for file in batch) < 64 << 20 else batch[:1]  # a JSON file is read whole
        files = files[len(batch) :]
        yield batch


def _tag(file: StoredFile) -> str:
    return file.etag.strip('"')


def _written(known: dict[str, FileSchema]) -> Json:
    tags: dict[FileSchema, list[str]] = {}
    for tag, schema in known.items():
        tags.setdefault(schema, []).append(tag)
    return {"written": time.time(), "schemas": [{"schema": asdict(of), "files": files} for of, files in tags.items()]}


def _decoded(entry: Json) -> FileSchema:
    def column_type(of: Any) -> ColumnType:
        return ColumnType(**of | {"parts": tuple((name, column_type(part)) for name, part in of["parts"])})

    schema = FileSchema(**entry["schema"])
    units = tuple((name, unit) for name, unit in schema.time_units)
    return replace(schema, columns=schema.columns and column_type(schema.columns), time_units=units)
