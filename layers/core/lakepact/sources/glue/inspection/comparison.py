"""Compare each file of a table or a path, within the slice that is checked, with the columns that it is read as."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from lakepact.errors import CannotVerify
from lakepact.model.types import ColumnType, struct_of
from lakepact.sources.glue.file_reader import FileReader, StoredFile
from lakepact.sources.glue.hive import GlueTable
from lakepact.sources.glue.inspection.file_schemas import FileSchema, FileSchemas, read_schemas
from lakepact.sources.glue.inspection.text_files import columns_by_width
from lakepact.sources.glue.listing import FileListing
from lakepact.sources.listed_table import ListedTable, Needs
from lakepact.sql.table import ANY, Layout
from lakepact.sql.values.athena_casts import as_read
from lakepact.storage.measurements import MeasurementStore

ColumnPath = tuple[str, ...]
_DATA_SUFFIXES = (".csv", ".tsv", ".parquet", ".jsonl", ".ndjson", ".orc", ".avro")
_SKIPPED = "but Athena skips a name that starts with _ or .; rename it to have it read, or else move it away"


def with_archived_files(
    opened: ListedTable, listing: FileListing, keys: Mapping[str, ColumnType], needs: Needs
) -> tuple[ListedTable, list[StoredFile]]:
    """The table, saying which files of the slice are archived; and the slice's other files, newest first."""
    files = sorted(listing.files, key=lambda file: (file.arrived, file.uri), reverse=True)
    if needs.in_slice and keys:
        values = {file: tuple((key.lower(), value) for key, value in listing.files[file].items()) for file in files}
        partitions = [*set(values.values())]
        chosen = {partitions[at] for at in needs.in_slice(keys, [*map(dict, partitions)])}
        files = [file for file in files if values[file] in chosen]
    unread, readable = listing.why_unread(files), [file for file in files if not file.is_archived]
    if unread and not readable:
        raise CannotVerify(unread)
    return replace(opened, unread=unread), readable


def inspect_path(
    opened: ListedTable,
    listing: FileListing,
    keys: Mapping[str, ColumnType],
    read: Callable[[StoredFile], FileSchema],
    needs: Needs,
) -> tuple[ListedTable, FileSchemas]:
    opened, files = with_archived_files(opened, listing, keys, needs)
    schemas = read_schemas(listing, files, read, needs.store, "parquet")
    refuse_hidden_data(listing, files, {name for name, _ in opened.columns.parts} - {*keys}, read, needs.store)
    return replace(opened, uncompared=schemas.why_uncompared(listing)), schemas


def inspect_table(
    opened: ListedTable, table: GlueTable, listing: FileListing, reader: FileReader, needs: Needs
) -> tuple[ListedTable, FileSchemas]:
    opened, files = with_archived_files(opened, listing, table.partition_keys, needs)
    read = table.schema_reader(reader)
    if read_hidden := partial(columns_by_width, reader, table.csv) if table.kind == "csv" else read:
        refuse_hidden_data(listing, files, table.columns.keys(), read_hidden, needs.store)
    if read is None:
        uncompared = None if table.kind == "csv" else "the columns of files in this format are not compared"
        return replace(opened, uncompared=uncompared), FileSchemas({}, 0)
    schemas = read_schemas(listing, files, read, needs.store, table.how_read)
    in_table = {own: table.as_read(own) for own in {schema.columns for schema in schemas.of_files.values()} if own}
    own = {file: in_table[schema.columns] for file, schema in reversed(schemas.of_files.items()) if schema.columns}
    columns = [*own.values()]
    if table.kind != "csv" and not table.is_read_by_position:
        columns = with_added_columns(columns, struct_of(table.columns), are_sparse=table.kind == "json")
    place = "its place in the header of " if table.kind == "csv" else "its place in " * table.is_read_by_position
    newest = {layout: file for file, layout in zip(own, columns, strict=True)}
    layouts = [Layout(place + listing.name_of(file), layout) for layout, file in newest.items()]
    return replace(
        opened,
        layouts=tuple(layout.also(table.partition_keys) for layout in reversed(layouts)),
        uncompared=schemas.why_uncompared(listing),
    ), schemas


def path_layouts(schemas: FileSchemas, listing: FileListing, columns: ColumnType) -> list[Layout]:
    newest = {schema.columns: file for file, schema in reversed(schemas.of_files.items()) if schema.columns}
    return [Layout(listing.name_of(file), as_read(own, columns)) for own, file in reversed(newest.items())]


def with_added_columns(files: Sequence[ColumnType], table: ColumnType, *, are_sparse: bool) -> list[ColumnType]:
    """Each file's columns, oldest first, and those that it rightly lacks. Those are null, as Athena reads them.

    A file may lack a column that only later files have. Sparse files, as JSON's are, may lack any that a later one has.
    But a name that neither the table nor a file with the column has may be that column, renamed.
    """
    paths = {columns: set(_paths(columns)) for columns in set(files)}
    declared, last = set(_paths(table)), {columns: at for at, columns in enumerate(files)}
    first = {columns: at for at, columns in reversed([*enumerate(files)])}
    added: dict[ColumnType, set[ColumnPath]] = {columns: set() for columns in paths}
    for path in declared:
        holders = [columns for columns, own in paths.items() if path in own]
        if not holders or len(holders) == len(paths):
            continue
        since = max(map(last.__getitem__, holders)) if are_sparse else min(map(first.__getitem__, holders))
        familiar = declared.union(*(paths[columns] for columns in holders))
        for columns, own in paths.items():
            is_renamed = any(other[:-1] == path[:-1] for other in own - familiar)
            if path not in own and last[columns] < since and not is_renamed:
                added[columns].add(path)
    filled = {columns: _filled(columns, added[columns]) for columns in paths}
    return [filled[columns] for columns in files]


def _paths(of: ColumnType) -> Iterator[ColumnPath]:
    for name, part in of.parts:
        yield (name.lower(),)
        yield from ((name.lower(), *rest) for rest in _paths(part))


def _filled(of: ColumnType, added: set[ColumnPath]) -> ColumnType:
    if not (added and of.is_container):
        return of
    parts = [
        (name, _filled(part, {path[1:] for path in added if path[1:] and path[0] == name.lower()}))
        for name, part in of.parts
    ]
    new = sorted(path[0] for path in added if len(path) == 1 and of.kind == "struct")
    return replace(of, parts=(*parts, *((name, ANY) for name in new)))


def refuse_hidden_data(
    listing: FileListing,
    in_slice: Collection[StoredFile],
    columns: Collection[str],
    read: Callable[[StoredFile], FileSchema],
    store: MeasurementStore | None,
) -> None:
    """Raises CannotVerify if a skipped file has most of the columns."""
    beyond = tuple({file.uri.rpartition("/")[0] + "/" for file in listing.files.keys() - in_slice})
    if hidden := [file for file in listing.hidden if not file.uri.startswith(beyond)]:
        apart = replace(listing, files={file: {} for file in listing.hidden})
        read_schemas(apart, hidden, partial(_inspect_hidden, columns, read), store, ["hidden", sorted(columns)])


def _inspect_hidden(columns: Collection[str], read: Callable[[StoredFile], FileSchema], file: StoredFile) -> FileSchema:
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
