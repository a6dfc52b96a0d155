"""Parquet on Athena, read as the files hold it. Athena itself cuts text, rounds timestamps and drops their zones."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace

from lakepact.engines.athena.dialect import TrinoDialect
from lakepact.errors import CannotVerify
from lakepact.model.fields import Field, SchemaObject
from lakepact.model.types import ColumnType, parse_type, struct_of
from lakepact.sources.glue.inspection.file_schemas import FileSchemas
from lakepact.sources.listed_table import ListedTable
from lakepact.sql import guards
from lakepact.sql.builder import FALSE, Sql, identifier, select, sql, string
from lakepact.sql.partitions import digest
from lakepact.sql.table import PATH
from lakepact.sql.values.athena_casts import in_any_leaf

_DIALECT = TrinoDialect()
_INSTANT = ColumnType("timestamptz")


def with_relation(table: ListedTable, relation: Sql, values: Mapping[str, Sql]) -> ListedTable:
    """The table with its rows from another relation, and some of its columns worked out."""
    names = {name: identifier(name) for name, _ in table.columns.parts}
    columns = [sql("{} AS {}", values[name], plain) if name in values else plain for name, plain in names.items()]
    columns += [PATH] if table.athena_file else []
    relation = sql("({})", select(columns, relation)) if values else relation
    version = table.version and replace(table.version, definition=digest(table.version.definition, relation.text))
    return replace(table, relation=relation, lasting_relation=relation, version=version)


def holds_timestamps(of: ColumnType) -> bool:
    return of.kind == "timestamp" or any(holds_timestamps(part) for _, part in of.parts)


def finer_than_milliseconds(schemas: FileSchemas, among: Collection[str]) -> dict[str, str | None]:
    """Each such column, with its unit if every file counts in that one, so that it can be read as a number."""
    units: dict[str, set[str]] = {}
    for schema in set(schemas.of_files.values()):
        for name, unit in schema.time_units:
            units.setdefault(name, set()).add(unit)
    finer = {name: found for name, found in units.items() if name in among and found != {"millis"}}
    return {
        name: found.pop() if found in ({"micros"}, {"nanos"}) and not schemas.waiting else None
        for name, found in finer.items()
    }


def timestamp_of(name: str, unit: str) -> Sql:
    """From the column read as a number."""
    count = identifier(name)
    if unit == "nanos":
        stop = _DIALECT.failure(string(guards.NANOSECONDS_ON_ATHENA))
        count = sql("CASE WHEN {0} % 1000 <> 0 THEN {1} ELSE {0} / 1000 END", count, stop)
    return _DIALECT.utc_of_instant(sql("from_unixtime_nanos(CAST({} AS DECIMAL(19, 0)) * 1000)", count))


def unless_cut(name: str, hive_type: str) -> Sql:
    """Where the files' own text cannot be had: stops at a value that fills its varchar(n)."""

    def is_full(value: Sql, of: ColumnType) -> Sql:
        return sql("length({}) >= {}", value, int(of.kind[4:])) if of.kind.startswith("cut_") else FALSE

    limited = parse_type(re.sub(r"\b(?:var)?char\s*\(\s*(\d+)\s*\)", r"cut_\1", hive_type, flags=re.IGNORECASE))
    column, stop = identifier(name), _DIALECT.failure(string(guards.CUT))
    return sql("CASE WHEN {} THEN {} ELSE {} END", in_any_leaf(column, limited, is_full, _DIALECT), stop, column)


def with_zones(table: ListedTable, schemas: FileSchemas, of: SchemaObject) -> ListedTable:
    """Athena gives an instant as its time in UTC, to which a `defaultTimezone` would be applied once more."""
    owns = {schema.columns for schema in schemas.of_files.values() if schema.columns}
    columns = table.columns
    for field in [field for field in of.walk() if not field.is_in_utc]:
        kinds = {found.kind for own in owns if (found := _type_at(own, field))}
        if kinds >= {"timestamp", "timestamptz"}:
            raise CannotVerify(
                f"{field.path} has a zone in some files of {table.label} and none in others, and Athena cannot tell "
                "them apart; write them alike, or drop its defaultTimezone"
            )
        columns = _as_instant(columns, field.lineage) if "timestamptz" in kinds else columns
    changed = {name: part for name, part in columns.parts if (name, part) not in table.columns.parts}
    if not changed:
        return table
    zoned = {
        name: sql("CAST({} AS {})", identifier(name), _DIALECT.type_name(_for_trino(part)))
        for name, part in changed.items()
    }
    return with_relation(replace(table, columns=struct_of(dict(columns.parts))), table.relation, zoned)


def _part_name(field: Field) -> str:
    return field.column.lower() if field.role == "member" else field.role


def _type_at(columns: ColumnType, field: Field) -> ColumnType | None:
    for step in field.lineage:
        if not (found := columns.find(_part_name(step))):
            return None
        columns = found[1]
    return columns


def _as_instant(of: ColumnType, steps: list[Field]) -> ColumnType:
    if not steps:
        return _INSTANT if of.kind == "timestamp" else of
    wanted = _part_name(steps[0])
    parts = ((name, _as_instant(part, steps[1:]) if name.lower() == wanted else part) for name, part in of.parts)
    return replace(of, parts=tuple(parts))


def _for_trino(of: ColumnType) -> ColumnType:
    if of == _INSTANT:
        return ColumnType("timestamp(6) with time zone")
    return replace(of, parts=tuple((name, _for_trino(part)) for name, part in of.parts))
