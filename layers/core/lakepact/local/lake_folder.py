"""Mirror a folder of `<database>/<table>/` into the local S3 and Glue, as a crawler would."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from lakepact.engines.duckdb.connection import connect
from lakepact.errors import CannotVerify
from lakepact.formats import Json
from lakepact.model.targets import S3Path, split_uri
from lakepact.model.types import ColumnType, parse_type
from lakepact.sources.files.listing import DataFile, find_files, is_hidden
from lakepact.sources.files.opening import format_of
from lakepact.sources.files.parquet.reader import read_parquet
from lakepact.sources.files.text.delimited import DelimitedFile
from lakepact.sources.glue.athena.scratch_tables import PARQUET_STORAGE, define_table, table_input
from lakepact.sources.glue.client import Lake
from lakepact.sources.glue.listing import list_path
from lakepact.sql.table import TEXT

BUCKET = "lake"

_TEXT_STORAGE = {
    "InputFormat": "org.apache.hadoop.mapred.TextInputFormat",
    "OutputFormat": "org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat",
}


def tables_in(lake_folder: Path) -> Iterator[tuple[str, str, Path]]:
    """Each table's database, name, and folder or single file."""
    for path in sorted(lake_folder.glob("*/*")):
        if not is_hidden(path.parts[-2:]):
            yield path.parent.name.lower(), (path.name if path.is_dir() else path.name.partition(".")[0]).lower(), path


class LakeMirror:
    def __init__(self) -> None:
        self._lake = Lake()
        self._s3 = self._lake.session.client("s3")
        self._s3.create_bucket(Bucket=BUCKET)
        self._uploaded: dict[str, tuple[Path, int, int]] = {}  # by key: the file, when it changed, and its size

    def remove(self, database: str, table: str) -> None:
        self._drop_table(database, table)
        self._sync_files(f"{database}/{table}/", {})

    def _drop_table(self, database: str, table: str) -> None:
        with suppress(self._lake.glue.exceptions.EntityNotFoundException):
            self._lake.glue.delete_table(DatabaseName=database, Name=table)

    def _sync_files(self, prefix: str, files: Mapping[str, Path]) -> None:
        """A file that has not changed is left as it is, so that a check need not read it again."""
        stored = {split_uri(file.uri)[1] for file in self._lake.files(f"s3://{BUCKET}/{prefix}")}
        for key in stored - {prefix + name for name in files}:
            self._s3.delete_object(Bucket=BUCKET, Key=key)
        for name, path in files.items():
            key, stamp = prefix + name, (path, path.stat().st_mtime_ns, path.stat().st_size)
            if key not in stored or self._uploaded.get(key) != stamp:
                self._s3.upload_file(str(path), BUCKET, key)
                self._uploaded[key] = stamp

    def load(self, database: str, table: str, path: Path) -> None:
        """Raises CannotVerify, and leaves no table, if the files do not make one."""
        self._drop_table(database, table)
        files, location = find_files([str(path)], set()), f"s3://{BUCKET}/{database}/{table}/"
        columns, storage, settings = _described(files)
        root = path.absolute() if path.is_dir() else path.absolute().parent
        self._sync_files(f"{database}/{table}/", {file.path.relative_to(root).as_posix(): file.path for file in files})
        contents = list_path(self._lake, S3Path(location, None))
        keys = dict.fromkeys(contents.folder_keys(), TEXT)
        columns = {
            name: of for name, of in columns.items() if name.lower() not in keys or storage is not PARQUET_STORAGE
        }
        keys = {} if keys.keys() & {name.lower() for name in columns} else keys
        with suppress(self._lake.glue.exceptions.AlreadyExistsException):
            self._lake.glue.create_database(DatabaseInput={"Name": database})
        definition = table_input(columns, keys, {**storage, "Location": location}, settings)
        define_table(self._lake, database, {**definition, "Name": table}, contents.folder_partitions())


def _described(files: list[DataFile]) -> tuple[dict[str, ColumnType], Json, Json]:
    newest = max(files, key=lambda file: file.arrived)
    kind = format_of(newest)
    if kind == "Parquet":
        with tempfile.TemporaryDirectory() as scratch:
            return (
                {name: of for name, (_, of) in read_parquet(files, Path(scratch)).columns.items()},
                PARQUET_STORAGE,
                {},
            )
    if kind == "CSV":
        grid = DelimitedFile(newest, set(), decimal_comma=False)
        if len({name.lower() for name in grid.header.names}) < len(grid.header.names):
            raise CannotVerify(f"the header of {newest.name} names a column twice")
        reader = {"separatorChar": grid.delimiter, "quoteChar": '"', "escapeChar": '"'}
        serde = {"SerializationLibrary": "org.apache.hadoop.hive.serde2.OpenCSVSerde", "Parameters": reader}
        settings = {"skip.header.line.count": str(grid.header.line)}
        return dict.fromkeys(grid.header.names, TEXT), {**_TEXT_STORAGE, "SerdeInfo": serde}, settings
    if kind == "JSON":
        with connect() as connection:
            options = "format = 'newline_delimited', ignore_errors = true, hive_partitioning = false"
            query = f"DESCRIBE FROM read_json(?, {options})"
            found = connection.execute(query, [[str(file.path) for file in files]]).fetchall()
        serde = {"SerializationLibrary": "org.openx.data.jsonserde.JsonSerDe"}
        return (
            {name: parse_type(of).with_leaves(TEXT) for name, of, *_ in found},
            {**_TEXT_STORAGE, "SerdeInfo": serde},
            {},
        )
    raise CannotVerify(f"{newest.name} is a workbook, which a lake cannot hold; save it as CSV or Parquet")
