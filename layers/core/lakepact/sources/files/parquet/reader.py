"""Parquet files, each described by its own footer."""

import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import duckdb

from lakepact.engines.duckdb.connection import connect
from lakepact.engines.duckdb.dialect import DuckDbDialect
from lakepact.errors import CannotVerify
from lakepact.model.types import ALL_NULL, ColumnType, parse_type
from lakepact.sources.files.listing import WILDCARD, DataFile
from lakepact.sources.files.parquet.chunks import inspect_chunks, listed_paths, query_files
from lakepact.sources.files.parquet.durations import duration_units
from lakepact.sources.files.parquet.footers import with_keys_as_lists, with_millis_as_micros
from lakepact.sources.files.parquet.timestamps import SchemaGroup, choose_time_units, with_int96
from lakepact.sources.files.relation import FileRows
from lakepact.sql.builder import Sql, identifier, joined, select, sql, string
from lakepact.sql.table import Layout
from lakepact.words import listed

# Of each node: its name, precision, children, type, logical type, converted type, and the rest.
_Schema = Sequence[tuple[str, ...]]

_MAX_DIGITS = 38
_FILE_INDEX = identifier("lakepact file index")


def read_parquet(files: Sequence[DataFile], scratch: Path) -> FileRows:
    """Its `ambiguous` columns are those whose values cannot be read exactly."""
    try:
        return _read(files, scratch, relabels=False)
    except CannotVerify as why:
        if "convert Timestamp(MS)" not in str(why):
            raise
    return _read(files, scratch, relabels=True)  # DuckDB refuses pandas's NaT in a column of milliseconds


def _read(files: Sequence[DataFile], scratch: Path, *, relabels: bool) -> FileRows:
    with connect() as connection:
        described = [_described(connection, file, scratch) for file in files]
        paths = [
            with_millis_as_micros(path, _in_millis(schema).values(), scratch)
            if relabels and _in_millis(schema)
            else path
            for path, schema in described
        ]
        footers = inspect_chunks(connection, {path: file.name for path, file in zip(paths, files, strict=True)})
        by_schema = defaultdict[str, list[int]](list)
        for at, (_, schema) in enumerate(described):
            by_schema[repr(schema)].append(at)
        groups, layouts, faults = [], dict[DataFile, Layout](), dict(footers.faults)
        for places in by_schema.values():
            own, name, schema = [paths[at] for at in places], files[places[0]].name, described[places[0]][1]
            group = _schema_group(connection, own, name, schema, may_hold_nat=not footers.with_nat.isdisjoint(own))
            if relabels:
                group.may_hold_nat, group.relabelled = True, _in_millis(schema)
            elif group.may_hold_nat and _in_millis(schema):
                latest = [sql("max({})", identifier(column)) for column in _in_millis(schema)]
                query_files(connection, select(latest, group.reader), name)  # fails on a NaT that the footer leaves out
            groups.append(group)
            layouts |= {files[at]: Layout(files[at].name, group.columns) for at in places}
            faults |= _cut_times(schema, name)
        layouts = {file: layouts[file] for file in files}
        durations = _durations(connection, paths, [*layouts.values()])
        faults |= choose_time_units(connection, groups) | _mixed_units(durations)
        reader, columns = _reader(paths, are_alike=len(groups) == 1), groups[0].columns
        if is_converted := any(group.conversions for group in groups):
            reader = _converted(groups, [*by_schema.values()])
        if is_converted or len(groups) > 1:
            columns = _columns(connection, reader, "the set of files")
    parts = [(name, of) for name, of in columns.parts if not (is_converted and identifier(name) == _FILE_INDEX)]
    return FileRows(
        reader,
        {name: storable(identifier(name), of) for name, of in parts},
        _FILE_INDEX if is_converted else sql("file_index"),
        paths,
        layouts=layouts,
        lasting_reader=reader if paths == [file.path for file in files] else None,
        ambiguous=tuple((name, faults[name.lower()]) for name, _ in parts if name.lower() in faults),
        durations=tuple((name, unit) for name, _ in parts for unit in durations.get(name.lower(), ())),
        reads_files_apart=not is_converted,
    )


def _described(connection: duckdb.DuckDBPyConnection, file: DataFile, scratch: Path) -> tuple[Path, _Schema]:
    path = without_wildcards(file.path, scratch)
    try:
        return path, _schema_of(connection, path, file.name)
    except CannotVerify as why:
        if "MAP_KEY_VALUE requires two children" not in str(why):
            raise
    path = with_keys_as_lists(path, scratch)
    return path, _schema_of(connection, path, file.name)


def _schema_group(
    connection: duckdb.DuckDBPyConnection, paths: Sequence[Path], name: str, schema: _Schema, *, may_hold_nat: bool
) -> SchemaGroup:
    columns, reader = _columns(connection, _reader(paths[:1]), name), _reader(paths)
    if all(node[3] != "INT96" for node in schema):
        return SchemaGroup(name, reader, columns, reader, columns, may_hold_nat)
    exact = _columns(connection, _reader(paths[:1], whole_int96=True), name)
    return SchemaGroup(
        name, reader, columns, _reader(paths, whole_int96=True), with_int96(columns, exact), may_hold_nat
    )


def _converted(groups: Sequence[SchemaGroup], places: Sequence[Sequence[int]]) -> Sql:
    selects = []
    for group, own in zip(groups, places, strict=True):
        values = [
            sql("{} AS {}", group.conversions.get(name, identifier(name)), identifier(name))
            for name, _ in group.columns.parts
        ]
        index = sql("[{}][CAST(file_index AS BIGINT) + 1] AS {}", joined(sql("{}", at) for at in own), _FILE_INDEX)
        selects.append(select([*values, index], group.exact_reader if group.conversions else group.reader))
    return sql("({})", joined(selects, " UNION ALL BY NAME "))


def _in_millis(schema: _Schema) -> dict[str, int]:
    """The columns that are timestamps in milliseconds, each with its place in the footer."""
    return {
        node[0]: at
        for at, (path, node) in enumerate(zip(_paths_in(schema), schema, strict=True))
        if len(path) == 1 and re.match("TIMESTAMP_MILLIS|TimestampType.*MilliSeconds", node[4] or node[5] or "")
    }


def _cut_times(schema: _Schema, name: str) -> dict[str, str]:
    cause = f"is a time of day in UTC to the nanosecond in {name}, which cannot be read; write it in microseconds"
    nodes = zip(_paths_in(schema), schema, strict=True)
    return {path[0]: cause for path, node in nodes if re.match(r"TimeType\(isAdjustedToUTC=1.*NanoS", node[4] or "")}


def _durations(
    connection: duckdb.DuckDBPyConnection, paths: Sequence[Path], layouts: Sequence[Layout]
) -> dict[str, dict[str, str]]:
    """By column, in lower case: each unit that it has, and a file in which it has that."""
    template = "SELECT file_name, value FROM parquet_kv_metadata({}) WHERE key = 'ARROW:schema'"
    schemas = dict(query_files(connection, sql(template, listed_paths(paths)), "the set of files"))
    by_schema = {encoded: duration_units(encoded) for encoded in {None, *schemas.values()}}
    return {
        column: {
            listed(by_schema[schemas.get(str(path))].get(column, ("no unit",))): layout.file
            for path, layout in zip(paths, layouts, strict=True)
            if (found := layout.columns.find(column)) and found[1] != ALL_NULL
        }
        for column in {column for units in by_schema.values() for column in units}
    }


def _mixed_units(durations: Mapping[str, Mapping[str, str]]) -> dict[str, str]:
    places = {column: [f"{unit} in {file}" for unit, file in units.items()] for column, units in durations.items()}
    return {
        column: f"is a duration with {found[0]}, and {found[1]}; write the files with one unit"
        for column, found in places.items()
        if len(found) > 1
    }


def storable(column: Sql, of: ColumnType) -> tuple[Sql, ColumnType]:
    """Signed and unsigned integers merge into 128 bits, which DuckDB would write to Parquet as a double."""

    def narrowed(stored: ColumnType) -> ColumnType:
        parts = tuple((name, narrowed(part)) for name, part in stored.parts)
        return ColumnType("decimal", 38, 0) if stored.kind == "hugeint" else replace(stored, parts=parts)

    wanted = narrowed(of)
    return (column if wanted == of else sql("CAST({} AS {})", column, DuckDbDialect().type_name(wanted))), wanted


def footer_columns(footer: bytes, name: str) -> ColumnType:
    """From the end of a file alone. DuckDB describes a file without reading its rows."""
    with tempfile.TemporaryDirectory() as folder, connect() as connection:
        path = Path(folder, "footer.parquet")
        path.write_bytes(b"PAR1" + footer)
        return _columns(connection, _reader([path]), name)


def without_wildcards(path: Path, scratch: Path) -> Path:
    """DuckDB would take a[1].parquet for a pattern, and read a1.parquet."""
    if not WILDCARD.search(str(path)):
        return path
    link = Path(tempfile.mkdtemp(dir=scratch), "file")
    link.symlink_to(path)
    return link


def _reader(paths: Sequence[Path], *, are_alike: bool = True, whole_int96: bool = False) -> Sql:
    """A footer's range leaves out NaN. Unless it is told so, DuckDB concludes from that range that there is none."""
    options = sql("" if are_alike else ", union_by_name = true"), sql(", int96_as = 'struct'" if whole_int96 else "")
    return sql("read_parquet({}, hive_partitioning = false, can_have_nan = true{}{})", listed_paths(paths), *options)


def _schema_of(connection: duckdb.DuckDBPyConnection, path: Path, name: str) -> _Schema:
    template = """SELECT name, precision, num_children, type, logical_type, converted_type, * EXCLUDE (file_name)
        FROM parquet_schema({})"""
    schema = query_files(connection, sql(template, string(str(path))), name)
    for column, precision, *_ in schema:
        if precision and int(precision) > _MAX_DIGITS:  # DuckDB would round it to a double
            raise CannotVerify(f"in {name}, {column} is a decimal of {precision} digits, and {_MAX_DIGITS} is the most")
    for names, count in Counter(_paths_in(schema)).items():
        if count > 1:  # DuckDB would rename the second
            raise CannotVerify(f"{name} cannot be read: it names the column {'.'.join(names)!r} twice")
    return schema


def _paths_in(schema: _Schema) -> Iterator[tuple[str, ...]]:
    """A footer lists its tree depth first, from the root, with each node's number of children."""
    parents: list[tuple[str, ...]] = []  # one for each node that is still to come
    for name, _, children, *_ in schema:
        path = (*parents.pop(), name.lower()) if parents else ()
        parents += [path] * int(children or 0)
        yield path


def _columns(connection: duckdb.DuckDBPyConnection, reader: Sql, name: str) -> ColumnType:
    described = query_files(connection, sql("DESCRIBE SELECT * FROM {}", reader), name)
    return ColumnType("struct", parts=tuple((column, parse_type(of)) for column, of, *_ in described))
