"""Files in S3 that must not be taken at face value: a table format's, and data whose name gets it skipped."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial

from lakepact.errors import CannotVerify
from lakepact.sources.files.table_formats import refuse_table_files
from lakepact.sources.glue.client import Lake
from lakepact.sources.glue.file_reader import StoredFile
from lakepact.sources.glue.file_schemas import FileSchema, read_schemas
from lakepact.sources.glue.listing import Contents
from lakepact.storage.measurements import MeasurementStore

_DATA_SUFFIXES = (".csv", ".tsv", ".parquet", ".jsonl", ".ndjson", ".orc", ".avro")
_SKIPPED = "but Athena skips a name that starts with _ or .; rename it to have it read, or else move it away"


def refuse_table_formats(lake: Lake, contents: Contents, *, is_glue_table: bool) -> None:
    """Above a Glue table, which is checked often, we look only where its folder's name suggests another table's."""
    listed: dict[str, list[str]] = {}
    for file in contents.listed or ():
        folder, _, name = file.uri.rpartition("/")
        listed.setdefault(f"{folder}/", []).append(name)
    looks_above = not is_glue_table or "/data/" in contents.root[len("s3://") :] or "=" in contents.root

    def names_in(folder: str) -> list[str]:
        if folder in listed or (contents.listed is not None and folder.startswith(contents.root)):
            return listed.get(folder, [])
        return lake.names_in(folder) if looks_above and contents.root.startswith(folder.rsplit("/", 2)[0]) else []

    refuse_table_files([contents.root, *(file.uri for file in contents.files)], names_in)


def refuse_hidden_data(
    contents: Contents,
    in_slice: Collection[StoredFile],
    columns: Collection[str],
    read: Callable[[StoredFile], FileSchema],
    store: MeasurementStore | None,
) -> None:
    """Raises CannotVerify if a skipped file has most of the columns."""
    beyond = tuple({file.uri.rpartition("/")[0] + "/" for file in contents.files.keys() - in_slice})
    if hidden := [file for file in contents.hidden if not file.uri.startswith(beyond)]:
        apart = replace(contents, files={file: {} for file in contents.hidden})
        read_schemas(apart, hidden, partial(_verdict_on, columns, read), store, ["hidden", sorted(columns)])


def _verdict_on(columns: Collection[str], read: Callable[[StoredFile], FileSchema], file: StoredFile) -> FileSchema:
    try:
        schema = read(file)
    except CannotVerify:
        is_data = file.uri.lower().removesuffix(".gz").endswith(_DATA_SUFFIXES)
        return FileSchema(misread=f"may hold rows, {_SKIPPED}" if is_data else None)
    if schema.misread or schema.uncompared:
        return FileSchema(misread=f"may hold rows, {_SKIPPED}")
    names = {name.lower() for name, _ in schema.columns.parts} if schema.columns else set()
    has_most = 2 * len(names & {*columns}) > len(columns)
    return FileSchema(misread=f"has the columns of the other files, {_SKIPPED}" if has_most else None)
