"""A Hive table in Glue, and what its newest files say of themselves.

Athena reads Parquet and JSON by name and CSV by position, and gives null for what it does not find. Only the files'
own footers and headers show that a column was renamed or moved.
"""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from lakepact.contracts.targets import CatalogTable
from lakepact.contracts.types import ColumnType, parse_type, struct_of
from lakepact.engines.files.delimited import first_records
from lakepact.engines.files.headers import name_in
from lakepact.engines.files.json_files import decode
from lakepact.engines.files.parquet import footer_columns
from lakepact.engines.lake.contents import Contents
from lakepact.engines.lake.lake import Lake, StoredFile
from lakepact.engines.lake.scratch import UNTYPED
from lakepact.engines.lake.serdes import CsvSerde
from lakepact.errors import CannotVerify
from lakepact.formats import Json
from lakepact.queries.misreading import as_read
from lakepact.queries.table import TEXT, Layout

_HEAD_BYTES = {"csv": 1 << 20, "json": 8 << 20}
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
    def kind(self) -> Literal["view", "iceberg", "parquet", "csv", "json", "other", "unlisted"]:
        """`unlisted` tables keep their own list of files, so what lies in their folder says nothing."""
        input_format = self.storage.get("InputFormat", "").lower()
        table_type = (self.settings.get("table_type") or self.settings.get("spark.sql.sources.provider", "")).lower()
        if self.definition.get("TableType") == "VIRTUAL_VIEW":
            return "view"
        if table_type == "iceberg":
            return "iceberg"
        if (
            table_type in ("delta", "hudi")
            or re.search("symlink|hoodie", input_format)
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

    def is_padded(self, lake: Lake, contents: Contents) -> bool:
        """Whether the newest file ends its first line with a delimiter."""
        return any(self.csv.is_padded(lake.head(file, 1 << 16)[0]) for file in contents.newest[:1])

    def layouts(self, lake: Lake, contents: Contents) -> tuple[Layout, ...]:
        read = {"parquet": self._by_footer, "csv": self._by_header, "json": self._by_keys}.get(self.kind)
        found = [read(lake, file) for file in contents.newest] if read else []
        return tuple(layout.also(self.partition_keys) for layout in found if layout)

    def _by_footer(self, lake: Lake, file: StoredFile) -> Layout | None:
        if self.settings.get("parquet.column.index.access", "").lower() == "true":
            return None
        return Layout(file.uri, as_read(footer_columns(lake.footer(file), file.uri), struct_of(self.columns)))

    def _by_header(self, lake: Lake, file: StoredFile) -> Layout | None:
        layout = self.csv.layout
        if not layout.skipped_lines:
            return None
        header = [name_in(cell) for cell in first_records(lake.head(file, _HEAD_BYTES["csv"])[0], layout)[-2]]
        if not any(name.isprintable() and name for name in header):
            return None  # compressed in a way that only Athena reads
        known = {_loosely(name): name for name in layout.names}
        in_place = [name for name, cell in zip(layout.names, header, strict=False) if _loosely(name) == _loosely(cell)]
        # With no name in its place the line may be a row, whose values must not be shown as names.
        others = [cell for cell in header if cell and _loosely(cell) not in known] if in_place else []
        return Layout.naming(f"its place in the header of {file.uri}", in_place + others)

    def _by_keys(self, lake: Lake, file: StoredFile) -> Layout | None:
        text, is_whole = lake.head(file, _HEAD_BYTES["json"])
        keys: set[str] = set()
        for line in text.splitlines():
            with suppress(ValueError):  # the query itself stops on a line that is not JSON
                row = decode(line.decode("utf-8-sig"))
                keys |= {key.lower() for key in row} if isinstance(row, dict) else set()
        if not keys or not is_whole:
            return None  # a key may yet come further on
        mapped = {
            key.lower(): name.removeprefix("mapping.")
            for name, key in self.settings.items()
            if name.startswith("mapping.")
        }
        return Layout.naming(file.uri, sorted(mapped.get(key, key) for key in keys))


def _typed(columns: list[Json]) -> dict[str, ColumnType]:
    return {
        each["Name"].lower(): TEXT if each.get("Comment") == UNTYPED else parse_type(each.get("Type", ""))
        for each in columns
    }


def _loosely(name: str) -> str:
    """A crawler turns `Order Id` into `order_id`."""
    return re.sub(r"[\W_]", "", name.lower())
