"""A set of files as one table for DuckDB, with the partitions that their folders name."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from lakepact.engines.duckdb.dialect import DuckDbDialect
from lakepact.errors import CannotVerify
from lakepact.model.types import ColumnType
from lakepact.sources.files.listing import DataFile, PartitionValues, listing_snapshot
from lakepact.sql.builder import NULL, Sql, identifier, joined, sql, string
from lakepact.sql.table import TEXT, BadLines, Layout, Table, checked
from lakepact.sql.values.reading import NO_TEXT

_MOST_TO_COPY = 50_000  # characters, which each failing clause would repeat


@dataclass(frozen=True)
class FileRows:
    """How DuckDB reads the rows of a set of files, before the partitions that their folders name are added."""

    reader: Sql
    columns: dict[str, tuple[Sql, ColumnType]]  # by name: how to get it from the reader, and its type
    file_index: Sql
    paths: Sequence[Path]
    layouts: Mapping[DataFile, Layout | None] = field(default_factory=dict)  # None for a file that names no columns
    line: Sql | None = None
    bad_lines: BadLines | None = None
    text: Sql | None = None  # the row as it was written, where its columns do not keep that
    lasting_reader: Sql | None = None
    ambiguous: tuple[tuple[str, str], ...] = ()
    durations: tuple[tuple[str, str], ...] = ()
    reads_files_apart: bool = False  # a file's rows depend on no other file, given the columns' types


def as_table(label: str, file_rows: FileRows, files: Sequence[DataFile], key_types: Mapping[str, ColumnType]) -> Table:
    """A partition's value is text, unless a catalog gives its type. A column in the file outranks a folder's name."""

    def by_file(texts: Sequence[str | None]) -> Sql:
        values = joined(NULL if text is None else string(text) for text in texts)
        return sql("CAST([{}] AS VARCHAR[])[CAST({} AS BIGINT) + 1]", values, file_rows.file_index)

    in_files = {name.lower(): name for name in file_rows.columns}
    own = [file_rows.layouts.get(file) for file in files]
    partitions = [_not_in_file(file.partition, layout, in_files) for file, layout in zip(files, own, strict=True)]
    keys = {key: key_types.get(key, TEXT) for partition in partitions for key in partition}
    columns = dict(file_rows.columns)
    for key, of in keys.items():
        texts = by_file([partition.get(key) for partition in partitions])
        if name := in_files.get(key):
            columns[name] = _from_file_or_folder(*columns[name], texts)
        else:
            columns[key] = (sql("CAST({} AS {})", texts, DuckDbDialect().type_name(of)), of)
    layouts: dict[tuple[ColumnType, tuple[str, ...]], Layout] = {}
    for layout, partition in zip(own, partitions, strict=True):
        # Where only folders give a column, it is null for a file that lies outside them.
        added = tuple(key for key in keys if key in partition or key not in in_files)
        if layout and (layout.columns, added) not in layouts:
            layouts[layout.columns, added] = layout.also(added)
    listed = [sql("{} AS {}", value, identifier(name)) for name, (value, _) in columns.items()]
    names = by_file([file.name for file in files]) if len(files) > 1 else None
    about_rows = {"line": file_rows.line, "text": file_rows.text, "file": names}
    about_rows["index"] = file_rows.file_index if names and file_rows.reads_files_apart else None
    aliases = {what: _unused(f"lakepact {what}", {*in_files, *keys}) for what, value in about_rows.items() if value}
    places = [sql("{} AS {}", value, aliases[what]) for what, value in about_rows.items() if value]
    return Table(
        label,
        sql("(SELECT {} FROM {})", joined(listed + places), file_rows.reader),
        ColumnType("struct", parts=tuple((name, of) for name, (_, of) in columns.items())),
        snapshot=listing_snapshot((file.name, file.version) for file in files),
        layouts=tuple(layouts.values()) if len(layouts) > 1 else (),
        merges_types=len(layouts) > 1,
        arrivals=tuple(file.arrived for file in files),
        bad_lines=file_rows.bad_lines,
        ambiguous=file_rows.ambiguous,
        durations=file_rows.durations,
        line=aliases.get("line"),
        text=aliases.get("text"),
        file=aliases.get("file"),
        file_index=aliases.get("index"),
        only_file=files[0].name if len(files) == 1 else None,
        partition_columns=tuple(keys),
        folder_values={key: {partition.get(key) for partition in partitions} for key in keys},
        lasting_relation=_lasting(file_rows, listed, is_partitioned=bool(keys)),
    )


def _unused(name: str, taken: Collection[str]) -> Sql:
    while name in taken:
        name += "_"
    return identifier(name)


def _not_in_file(partition: PartitionValues, layout: Layout | None, in_any: Collection[str]) -> PartitionValues:
    named = {key.lower(): value for key, value in partition.items()}
    return {
        key: value for key, value in named.items() if key not in in_any or (layout and not layout.columns.find(key))
    }


def _from_file_or_folder(stored: Sql, of: ColumnType, folder: Sql) -> tuple[Sql, ColumnType]:
    """Some files hold the column, and others lie in folders that name it. As text, neither kind is retyped."""
    if of == checked(TEXT):
        wrapped = DuckDbDialect().struct([NO_TEXT, folder, NO_TEXT], of)
        return sql("CASE WHEN {} IS NULL THEN {} ELSE {} END", folder, stored, wrapped), of
    if of.parts:
        raise CannotVerify("a column is nested in some files, and is the name of a folder for others")
    return sql("coalesce({}, CAST({} AS VARCHAR))", folder, stored), TEXT


def _lasting(file_rows: FileRows, listed: list[Sql], *, is_partitioned: bool) -> Sql | None:
    is_staged = file_rows.lasting_reader != file_rows.reader
    if file_rows.lasting_reader is None or (is_staged and is_partitioned):
        return None
    renamed = sql("(SELECT {} FROM {})", joined(listed), file_rows.lasting_reader)
    relation = renamed if is_staged or is_partitioned else file_rows.reader
    return relation if len(relation.text) <= _MOST_TO_COPY else None
