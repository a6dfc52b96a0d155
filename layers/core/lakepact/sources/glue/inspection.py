"""Hold each file of a table or a path, as far as a slice reaches it, to the columns that it is read as."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from lakepact.errors import CannotVerify
from lakepact.model.types import ColumnType, struct_of
from lakepact.sources.glue.csv_lines import columns_by_width
from lakepact.sources.glue.evolution import with_added_columns
from lakepact.sources.glue.file_reader import FileReader, StoredFile
from lakepact.sources.glue.file_schemas import FileSchema, Schemas, read_schemas
from lakepact.sources.glue.hive import GlueTable
from lakepact.sources.glue.listed_table import ListedTable, Needs
from lakepact.sources.glue.listing import Contents
from lakepact.sources.glue.skipped_files import refuse_hidden_data
from lakepact.sql.table import Layout
from lakepact.sql.values.athena_casts import as_read


def with_unread(
    opened: ListedTable, contents: Contents, keys: Mapping[str, ColumnType], needs: Needs
) -> tuple[ListedTable, list[StoredFile]]:
    """The table, saying which files of the slice are archived; and the slice's other files, newest first."""
    files = sorted(contents.files, key=lambda file: (file.arrived, file.uri), reverse=True)
    if needs.in_slice and keys:
        values = {file: tuple((key.lower(), value) for key, value in contents.files[file].items()) for file in files}
        partitions = [*set(values.values())]
        chosen = {partitions[at] for at in needs.in_slice(keys, [*map(dict, partitions)])}
        files = [file for file in files if values[file] in chosen]
    unread, readable = contents.why_unread(files), [file for file in files if not file.is_archived]
    if unread and not readable:
        raise CannotVerify(unread)
    return replace(opened, unread=unread), readable


def inspected_path(
    opened: ListedTable,
    contents: Contents,
    keys: Mapping[str, ColumnType],
    read: Callable[[StoredFile], FileSchema],
    needs: Needs,
) -> tuple[ListedTable, Schemas]:
    opened, files = with_unread(opened, contents, keys, needs)
    schemas = read_schemas(contents, files, read, needs.store, "parquet")
    refuse_hidden_data(contents, files, {name for name, _ in opened.columns.parts} - {*keys}, read, needs.store)
    return replace(opened, uncompared=schemas.why_uncompared(contents)), schemas


def inspected_table(
    opened: ListedTable, table: GlueTable, contents: Contents, reader: FileReader, needs: Needs
) -> tuple[ListedTable, Schemas]:
    opened, files = with_unread(opened, contents, table.partition_keys, needs)
    read = table.schema_reader(reader)
    if read_hidden := partial(columns_by_width, reader, table.csv) if table.kind == "csv" else read:
        refuse_hidden_data(contents, files, table.columns.keys(), read_hidden, needs.store)
    if read is None:
        uncompared = None if table.kind == "csv" else "the columns of files in this format are not compared"
        return replace(opened, uncompared=uncompared), Schemas({}, 0)
    schemas = read_schemas(contents, files, read, needs.store, table.how_read)
    in_table = {own: table.as_read(own) for own in {schema.columns for schema in schemas.of_files.values()} if own}
    own = {file: in_table[schema.columns] for file, schema in reversed(schemas.of_files.items()) if schema.columns}
    columns = [*own.values()]
    if table.kind != "csv" and not table.is_read_by_position:
        columns = with_added_columns(columns, struct_of(table.columns), are_sparse=table.kind == "json")
    place = "its place in the header of " if table.kind == "csv" else "its place in " * table.is_read_by_position
    newest = {layout: file for file, layout in zip(own, columns, strict=True)}
    layouts = [Layout(place + contents.name_of(file), layout) for layout, file in newest.items()]
    return replace(
        opened,
        layouts=tuple(layout.also(table.partition_keys) for layout in reversed(layouts)),
        uncompared=schemas.why_uncompared(contents),
    ), schemas


def path_layouts(schemas: Schemas, contents: Contents, columns: ColumnType) -> list[Layout]:
    newest = {schema.columns: file for file, schema in reversed(schemas.of_files.items()) if schema.columns}
    return [Layout(contents.name_of(file), as_read(own, columns)) for own, file in reversed(newest.items())]
