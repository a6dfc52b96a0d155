"""Bring a small table or path from the lake to DuckDB, which has no S3 client of its own here."""

import re
import tempfile
from dataclasses import replace
from pathlib import Path

from lakepact.engines.duckdb.dialect import DuckDbDialect
from lakepact.engines.duckdb.engine import DuckDbEngine
from lakepact.errors import CannotVerify
from lakepact.model.fields import SchemaObject
from lakepact.model.targets import GLUE_CATALOG, CatalogTable, S3Path
from lakepact.model.types import ColumnType, struct_of
from lakepact.sources.files.listing import DataFile, with_masked_names
from lakepact.sources.files.opening import format_of
from lakepact.sources.files.reading import declared_names, read_files, refuse_skipped
from lakepact.sources.files.relation import FileRows, as_table
from lakepact.sources.files.source import readable_on
from lakepact.sources.files.text.staging import stage_grids
from lakepact.sources.glue.client import Lake
from lakepact.sources.glue.epoch_columns import epoch_units
from lakepact.sources.glue.file_reader import Copies, StoredFile
from lakepact.sources.glue.hive import GlueTable
from lakepact.sources.glue.inspection.comparison import inspect_table, with_archived_files
from lakepact.sources.glue.listing import FileListing, list_path, list_table, refuse_table_formats
from lakepact.sources.glue.serdes import SerdeFile
from lakepact.sources.listed_table import ListedTable, Needs
from lakepact.sql.builder import identifier, sql
from lakepact.sql.table import TEXT, Table

MAX_BYTES = 512 * 2**20


def download_table(engine: DuckDbEngine, lake: Lake, target: CatalogTable, of: SchemaObject) -> Table:
    table = GlueTable.find(lake, target) if target.catalog == GLUE_CATALOG else None
    if table is None or table.kind not in ("parquet", "csv", "json"):
        raise CannotVerify(f"{target} is not a table of Parquet, CSV or JSON files, so only Athena can read it")
    if feature := only_for_athena(table):
        raise CannotVerify(f"{target} has {feature}, which only Athena can read; pass --scratch-database")
    listing = list_table(lake, target.database, table.definition).with_masking(of, table.partition_keys)
    listing.require_no_shared_files()
    refuse_table_formats(lake, listing, is_glue_table=True)
    if table.kind != "parquet":
        table.require_encoding(of.settings.text("encoding"))
    copies = _download(lake, listing, target, of, engine.scratch)
    files, reader = [*copies.values()], Copies(lake, {file: copy.path for file, copy in copies.items()})
    if not files:
        file_rows = _without_rows(table.columns | table.partition_keys)
    elif table.kind == "csv":
        file_rows = _read_as_serde(files, of, engine.scratch, table, is_padded=table.is_padded(reader, listing))
    else:
        file_rows = read_files(files, of, engine.scratch)
    opened = as_table(str(target), replace(file_rows, lasting_reader=None), files, table.partition_keys)

    def inspect(listed: ListedTable, needs: Needs) -> ListedTable:
        return inspect_table(listed, table, listing, reader, needs)[0]

    opened = replace(opened, layouts=(), unregistered=listing.unregistered, projection_doubt=listing.projection_doubt)
    if table.kind == "parquet" and not table.cut_columns:  # Athena would misread the others
        name, columns = identifier(target.database, target.table), struct_of(table.columns | table.partition_keys)
        in_catalog = replace(Table.lasting(str(target), name, columns), partition_columns=(*table.partition_keys,))
        opened = replace(opened, in_catalog=replace(in_catalog, folder_values=opened.folder_values))
    return readable_on(engine, ListedTable.of(opened, inspect), file_rows, of)


def download_path(engine: DuckDbEngine, lake: Lake, target: S3Path, of: SchemaObject) -> Table:
    def inspect(listed: ListedTable, needs: Needs) -> ListedTable:
        keys = {key.lower(): TEXT for partition in listing.files.values() for key in partition}
        in_files = {name.lower() for name in file_rows.columns}
        return with_archived_files(listed, listing, {key: keys[key] for key in keys.keys() - in_files}, needs)[0]

    listing = list_path(lake, target, declared_names(of)).with_masking(of)
    refuse_table_formats(lake, listing, is_glue_table=False)
    if not (files := [*_download(lake, listing, target, of, engine.scratch).values()]):
        raise CannotVerify(listing.why_unread(listing.files))
    if listing.hidden:
        hidden = replace(listing, files={file: {} for file in listing.hidden})
        refuse_skipped([*_download(lake, hidden, target, of, engine.scratch).values()], files[0], of)
    file_rows = read_files(files, of, engine.scratch)
    opened = as_table(str(target), replace(file_rows, lasting_reader=None), files, {})
    return readable_on(engine, ListedTable.of(opened, inspect), file_rows, of)


def can_download(listing: FileListing) -> bool:
    return sum(file.size for file in listing.readable) <= MAX_BYTES


def only_for_athena(table: GlueTable) -> str | None:
    if (
        table.kind == "csv"
        and table.serde == "lazysimpleserde"
        and any(of.is_container for of in table.columns.values())
    ):
        return "nested columns in delimited text"
    renaming = re.compile(r"mapping\..*=.*|(dots\.in\.keys|parquet\.column\.index\.access)=true", re.IGNORECASE)
    found = (name for name, value in table.settings.items() if renaming.fullmatch(f"{name}={value}"))
    return next((f"the setting {name}" for name in found), None)


def _read_as_serde(
    files: list[DataFile], of: SchemaObject, scratch: Path, table: GlueTable, *, is_padded: bool
) -> FileRows:
    for file in files:
        if (kind := format_of(file, table.encoding)) in ("Parquet", "xlsx"):
            raise CannotVerify(f"{file.name} is {kind}, in a table of text files")
    grids = [
        SerdeFile(
            file, table.csv, epoch_units(table.serde, table.columns), encoding=table.encoding, is_padded=is_padded
        )
        for file in files
    ]
    return stage_grids(grids, of, Path(tempfile.mkdtemp(dir=scratch), "rows"))


def _download(
    lake: Lake, listing: FileListing, target: CatalogTable | S3Path, of: SchemaObject, scratch: Path
) -> dict[StoredFile, DataFile]:
    if (size := sum(file.size for file in listing.readable)) > MAX_BYTES:
        fix = "check it on Athena, as a Glue table or as Parquet (with no stack, also pass --scratch-database)"
        raise CannotVerify(
            f"{target} holds {size // 2**20:,} MiB, and at most {MAX_BYTES // 2**20} MiB are downloaded; {fix}"
        )
    folder, files = Path(tempfile.mkdtemp(dir=scratch)), []
    for index, file in enumerate(listing.readable):
        with listing.naming(file):
            lake.download(file, folder / str(index))
        files.append(DataFile(file.uri, folder / str(index), file.arrived, file.etag, listing.files[file]))
    return dict(zip(listing.readable, with_masked_names(files, of), strict=True))


def _without_rows(columns: dict[str, ColumnType]) -> FileRows:
    typed = {name: (sql("CAST(NULL AS {})", DuckDbDialect().type_name(of)), of) for name, of in columns.items()}
    return FileRows(sql("range(0)"), typed, sql("0"), [])
