"""A Hive table in Glue, and what its files say of themselves.

Athena reads Parquet and JSON by name and CSV by position, and gives null for what it does not find. Only the files'
own footers and headers show that a column was renamed or moved.
"""

import re
from codecs import lookup
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from lakepact.errors import CannotVerify
from lakepact.formats import Json
from lakepact.model.settings import is_encoding
from lakepact.model.targets import CatalogTable
from lakepact.model.types import ColumnType, parse_type, struct_of
from lakepact.sources.glue.athena.scratch_tables import UNTYPED
from lakepact.sources.glue.client import Lake
from lakepact.sources.glue.file_reader import FileReader, StoredFile
from lakepact.sources.glue.inspection.file_schemas import FileSchema
from lakepact.sources.glue.inspection.footers import ParquetFooters, avro_schema, can_read_orc, orc_schema
from lakepact.sources.glue.inspection.text_files import csv_schema, json_schema
from lakepact.sources.glue.listing import FileListing
from lakepact.sources.glue.serdes import CsvSerde
from lakepact.sql.table import TEXT
from lakepact.sql.values.athena_casts import as_read

_LENGTH = re.compile(r"\b(var)?char\s*\(", re.IGNORECASE)
_SERDES: dict[str, Literal["parquet", "csv", "json"]] = {
    "parquethiveserde": "parquet",
    "opencsvserde": "csv",
    "lazysimpleserde": "csv",
    "jsonserde": "json",
}


@dataclass(frozen=True)
class GlueTable:
    definition: Json

    @staticmethod
    def find(lake: Lake, target: CatalogTable) -> "GlueTable":
        if (definition := lake.table(target.database, target.table)) is None:
            raise CannotVerify(f"there is no table {target} in Glue, in {lake.session.region_name}")
        return GlueTable(definition)

    @property
    def storage(self) -> Json:
        return dict(self.definition.get("StorageDescriptor", {}))

    @property
    def settings(self) -> dict[str, str]:
        serde = self.storage.get("SerdeInfo", {}).get("Parameters", {})
        return {**self.storage.get("Parameters", {}), **serde, **self.definition.get("Parameters", {})}

    @property
    def serde(self) -> str:
        return str(self.storage.get("SerdeInfo", {}).get("SerializationLibrary", "")).rpartition(".")[2].lower()

    @property
    def table_type(self) -> str:
        return (self.settings.get("table_type") or self.settings.get("spark.sql.sources.provider", "")).lower()

    @property
    def is_under_lake_formation(self) -> bool:
        return bool(self.definition.get("IsRegisteredWithLakeFormation"))

    @property
    def kind(self) -> Literal["view", "iceberg", "parquet", "csv", "json", "other", "unlisted"]:
        """`unlisted` tables keep their own list of files, so what lies in their folder says nothing."""
        input_format = self.storage.get("InputFormat", "").lower()
        if self.definition.get("TableType") == "VIRTUAL_VIEW":
            return "view"
        if self.table_type == "iceberg":
            return "iceberg"
        if (
            self.table_type in ("delta", "hudi")
            or re.search("symlink|hoodie", input_format)
            or any(name.startswith("hoodie.") for name in self.settings)
            or self.settings.get("classification", "").lower() in ("hudi", "delta")
            or not self.storage.get("Location")
        ):
            return "unlisted"
        kind = _SERDES.get(self.serde)
        return kind if kind and (kind == "parquet" or "textinputformat" in input_format) else "other"

    @property
    def columns(self) -> dict[str, ColumnType]:
        return _typed(self.storage.get("Columns", []))

    @property
    def partition_keys(self) -> dict[str, ColumnType]:
        return _typed(self.definition.get("PartitionKeys", []))

    @property
    def csv(self) -> CsvSerde:
        return CsvSerde.of([*self.columns], self.settings, is_quoted=self.serde == "opencsvserde")

    @property
    def encoding(self) -> str:
        """Only LazySimpleSerDe can be told to read another."""
        return (self.serde == "lazysimpleserde" and self.settings.get("serialization.encoding")) or "utf-8"

    def require_encoding(self, declared: str) -> None:
        if declared and not (is_encoding(self.encoding) and lookup(declared).name == lookup(self.encoding).name):
            raise CannotVerify(
                f"the contract's encoding is {declared}, but Athena reads this table as {self.encoding}; "
                "write the files in that, or use LazySimpleSerDe and set its serialization.encoding"
            )

    @property
    def cut_columns(self) -> dict[str, str]:
        """Those that hold a varchar(n) or a char(n), whose values Athena cuts to that length, with their types."""
        types = {column["Name"].lower(): column.get("Type", "") for column in self.storage.get("Columns", [])}
        return {name: written for name, written in types.items() if _LENGTH.search(written)}

    @property
    def is_read_by_position(self) -> bool:
        if self.serde == "orcserde":
            return self.settings.get("orc.column.index.access", "").lower() != "false"
        return self.kind == "parquet" and self.settings.get("parquet.column.index.access", "").lower() == "true"

    def is_padded(self, reader: FileReader, listing: FileListing) -> bool:
        """Whether the newest file ends its first line with a delimiter."""
        if not listing.readable:
            return False
        with listing.naming(listing.newest):
            return self.csv.is_padded(reader.head(listing.newest, 1 << 16))

    @property
    def how_read(self) -> object:
        """All that the schema reader goes by."""
        return {"csv": self.csv, "json": [self._mapped, [*self.columns]]}.get(self.kind, self.serde)

    def schema_reader(self, reader: FileReader) -> Callable[[StoredFile], FileSchema] | None:
        """None if the files name no columns that we can read."""

        def of_text(file: StoredFile) -> FileSchema:
            if file.has_athena_only_codec:
                return FileSchema(uncompared="is compressed in a way that only Athena reads, so it was not compared")
            if self.kind == "csv":
                return csv_schema(reader, self.csv, file)
            return json_schema(reader, file, self.columns, self._mapped)

        if self.kind == "json" or (self.kind == "csv" and (self.csv.layout.skipped_lines or len(self.columns) == 1)):
            return of_text
        if self.kind == "parquet":
            return ParquetFooters(reader).schema_of
        if self.serde == "avroserde" and '"aliases"' not in self.settings.get("avro.schema.literal", ""):
            return partial(avro_schema, reader)
        return partial(orc_schema, reader) if self.serde == "orcserde" and can_read_orc() else None

    def as_read(self, own: ColumnType) -> ColumnType:
        """A file's columns, for a layout."""
        if self.is_read_by_position:
            # Reading by position renames columns on purpose. Only a name of the table's in another place has moved.
            pairs = zip(self.columns, own.parts, strict=False)
            parts = ((name, of) for name, (was, of) in pairs if was.lower() == name or was.lower() not in self.columns)
            own = replace(own, parts=tuple(parts))
        return as_read(own, struct_of(self.columns))

    @property
    def _mapped(self) -> dict[str, str]:
        mappings = {name: key for name, key in self.settings.items() if name.startswith("mapping.")}
        return {key.lower(): name.removeprefix("mapping.").lower() for name, key in mappings.items()}


def _typed(columns: list[Json]) -> dict[str, ColumnType]:
    return {
        column["Name"].lower(): TEXT if column.get("Comment") == UNTYPED else parse_type(column.get("Type", ""))
        for column in columns
    }
