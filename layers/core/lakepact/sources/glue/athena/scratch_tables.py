"""Scratch tables, defined over the lake's files, so that Athena reads them the way that we need. No data is copied."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from lakepact.aws_session import calling
from lakepact.errors import CannotVerify
from lakepact.formats import Json
from lakepact.model.types import ColumnType
from lakepact.sources.glue.client import Lake
from lakepact.sql.builder import Sql, identifier
from lakepact.sql.partitions import digest
from lakepact.sql.table import TEXT

UNTYPED = "text with no type of its own"  # the comment on such a column of a table that we defined
PARQUET_STORAGE = {
    "InputFormat": "org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat",
    "OutputFormat": "org.apache.hadoop.hive.ql.io.parquet.MapredParquetOutputFormat",
    "SerdeInfo": {"SerializationLibrary": "org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe"},
}

_HIVE_NAMES = {
    **dict.fromkeys(["varchar", "untyped", "json", "enum"], "string"),
    **dict.fromkeys(["integer", "usmallint"], "int"),
    **dict.fromkeys(["uinteger", "ubigint"], "bigint"),
    "utinyint": "smallint",
    "real": "float",
    "timestamptz": "timestamp",
    "uuid": "binary",
}
_PLAIN = ("tinyint", "smallint", "bigint", "double", "decimal", "boolean", "date", "timestamp", "binary")


def hive_type(of: ColumnType) -> str | None:
    """None if Athena has no such type."""
    if not of.is_container:
        return str(of) if of.kind in _PLAIN else _HIVE_NAMES.get(of.kind)
    parts = [(name.lower(), hive_type(part)) for name, part in of.parts]
    if not all(part for _, part in parts):
        return None
    return f"{of.kind}<{','.join(f'{name}:{part}' if of.kind == 'struct' else str(part) for name, part in parts)}>"


def table_input(
    columns: Mapping[str, ColumnType], keys: Mapping[str, ColumnType], storage: Json, settings: Json
) -> Json:
    def described(types: Mapping[str, ColumnType]) -> list[Json]:
        if foreign := [name for name, of in types.items() if not hive_type(of)]:
            raise CannotVerify(f"Athena cannot read the column {foreign[0]!r}, which is {types[foreign[0]]}")
        return [
            {"Name": name.lower(), "Type": hive_type(of), "Comment": UNTYPED * (of == TEXT)}
            for name, of in types.items()
        ]

    return {
        "TableType": "EXTERNAL_TABLE",
        "Parameters": {"EXTERNAL": "TRUE", **settings},
        "PartitionKeys": described(keys),
        "StorageDescriptor": {**storage, "Columns": described(columns), "NumberOfBuckets": -1},
    }


@dataclass
class ScratchTables:
    """Those over one table or path."""

    lake: Lake
    database: str
    source: str
    _partitioned: dict[str, Mapping[str, list[str]]] = field(default_factory=dict)

    def define(self, table: Json, partitions: Mapping[str, list[str]]) -> Sql:
        """Named by its source and definition, so that runs share it and none changes its columns under another."""
        name = "t_" + digest(self.source, table)[:32]
        define_table(self.lake, self.database, {**table, "Name": name}, partitions)
        if table["PartitionKeys"]:
            self._partitioned[name] = partitions
        return identifier(self.database, name)

    def was_altered(self) -> bool:
        """By another run, which listed the source at another time."""
        defined = self._partitioned.items()
        return any(_registered(self.lake, self.database, name) != _pairs(wanted) for name, wanted in defined)


def _pairs(partitions: Mapping[str, list[str]]) -> set[tuple[str, tuple[str, ...]]]:
    return {(folder, tuple(values)) for folder, values in partitions.items()}


def _registered(lake: Lake, database: str, name: str) -> set[tuple[str, tuple[str, ...]]]:
    return {
        (partition["StorageDescriptor"]["Location"], tuple(partition["Values"]))
        for partition in lake.partitions(database, name)
    }


def define_table(lake: Lake, database: str, table: Json, partitions: Mapping[str, list[str]]) -> None:
    """Creates it if it is not there, and makes its partitions the given folders."""
    where = {"DatabaseName": database, "TableName": table["Name"]}
    with calling(f"define a table in the database {database}"):
        glue = lake.own_glue
        with suppress(glue.exceptions.AlreadyExistsException):
            glue.create_table(DatabaseName=database, TableInput=table)
        if not table["PartitionKeys"]:
            return
        wanted, found = _pairs(partitions), _registered(lake, database, table["Name"])
        for batch in _batches([{"Values": values} for _, values in sorted(found - wanted)], 25):
            _raise_errors(glue.batch_delete_partition(**where, PartitionsToDelete=batch), "EntityNotFoundException")
        new = [
            {"Values": values, "StorageDescriptor": {**table["StorageDescriptor"], "Location": folder}}
            for folder, values in sorted(wanted - found)
        ]
        for batch in _batches(new, 100):
            _raise_errors(glue.batch_create_partition(**where, PartitionInputList=batch), "AlreadyExistsException")


def _batches(items: list[Any], size: int) -> Iterator[list[Any]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def _raise_errors(reply: Json, harmless: str) -> None:
    """A batch call succeeds even where its parts fail. The harmless error means that another run got there first."""
    for error in reply.get("Errors", ()):
        if error["ErrorDetail"]["ErrorCode"] != harmless:
            raise CannotVerify(f"could not register a partition: {error['ErrorDetail'].get('ErrorMessage')}")
