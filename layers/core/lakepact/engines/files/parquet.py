"""Parquet files, each described by its own footer."""

import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from mmap import ACCESS_READ, mmap
from pathlib import Path

import duckdb

from lakepact.contracts.types import ColumnType, parse_type
from lakepact.engines.dialects import DuckDbDialect
from lakepact.engines.files.finding import WILDCARD, DataFile
from lakepact.engines.files.source import Source
from lakepact.errors import CannotVerify
from lakepact.queries.sql import Sql, identifier, joined, sql, string
from lakepact.queries.table import Layout

_MAX_DIGITS = 38
# Nothing is fetched at run time, and no Python variable is ever taken for a table.
_SETTINGS = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
}


def connect() -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(config={**_SETTINGS})
    connection.execute("SET TimeZone = 'UTC'; SET Calendar = 'gregorian'; SET enable_progress_bar = false")
    return connection


def parquet_source(files: Sequence[DataFile], scratch: Path) -> Source:
    paths = [without_wildcards(file.path, scratch) for file in files]
    with connect() as connection:
        by_schema: dict[str, ColumnType] = {}
        layouts = {}
        for file, path in zip(files, paths, strict=True):
            if (schema := _schema_of(connection, path, file.name)) not in by_schema:
                by_schema[schema] = _columns(connection, _reader([path]), file.name)
            layouts[file] = Layout(file.name, by_schema[schema])
        _refuse_joined(connection, {path: file.name for file, path in zip(files, paths, strict=True)})
        reader = _reader(paths, are_alike=len(by_schema) == 1)
        columns = by_schema[schema] if len(by_schema) == 1 else _columns(connection, reader, "the set of files")
    return Source(
        reader,
        {name: _storable(identifier(name), of) for name, of in columns.parts},
        sql("file_index"),
        paths,
        layouts=layouts,
        lasting_reader=reader if paths == [file.path for file in files] else None,
    )


def _storable(column: Sql, of: ColumnType) -> tuple[Sql, ColumnType]:
    """Signed and unsigned integers merge into 128 bits, which DuckDB would write to Parquet as a double."""

    def narrowed(each: ColumnType) -> ColumnType:
        parts = tuple((name, narrowed(part)) for name, part in each.parts)
        return ColumnType("decimal", 38, 0) if each.kind == "hugeint" else replace(each, parts=parts)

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


def _reader(paths: Sequence[Path], *, are_alike: bool = True) -> Sql:
    """A footer's range leaves out NaN. Unless it is told so, DuckDB concludes from that range that there is none."""
    union = sql("" if are_alike else ", union_by_name = true")
    return sql("read_parquet({}, hive_partitioning = false, can_have_nan = true{})", _listed(paths), union)


def _listed(paths: Sequence[Path]) -> Sql:
    return sql("[{}]", joined(string(str(path)) for path in paths))


def _refuse_joined(connection: duckdb.DuckDBPyConnection, names: Mapping[Path, str]) -> None:
    """Files that were joined end to end would be read as the first one's bytes under the last one's footer."""
    template = """
        SELECT file_name, any_value(file_size_bytes - footer_size) - coalesce(sum(total_compressed_size), 0)
        FROM parquet_file_metadata({0}) LEFT JOIN parquet_metadata({0}) USING (file_name) GROUP BY file_name"""
    for path, unexplained in _fetched(connection, sql(template, _listed([*names])), "the set of files"):
        with Path(path).open("rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as content:
            seam = content.rfind(b"PAR1PAR1", 8, int(unexplained) + 4)
            if seam > 0 and int.from_bytes(content[seam - 4 : seam], "little") < seam:  # the length of a footer
                cause = "is several Parquet files joined into one; give their folder instead"
                raise CannotVerify(f"{names[Path(path)]} {cause}")


def _schema_of(connection: duckdb.DuckDBPyConnection, path: Path, name: str) -> str:
    query = sql(
        "SELECT name, precision, num_children, * EXCLUDE (file_name) FROM parquet_schema({})", string(str(path))
    )
    schema = _fetched(connection, query, name)
    for column, precision, *_ in schema:
        if precision and int(precision) > _MAX_DIGITS:  # DuckDB would round it to a double
            raise CannotVerify(f"in {name}, {column} is a decimal of {precision} digits, and {_MAX_DIGITS} is the most")
    for names, count in Counter(_paths_in(schema)).items():
        if count > 1:  # DuckDB would rename the second
            raise CannotVerify(f"{name} cannot be read: it names the column {'.'.join(names)!r} twice")
    return repr(schema)


def _paths_in(schema: Sequence[tuple[str, ...]]) -> Iterator[tuple[str, ...]]:
    """A footer lists its tree depth first, from the root, with each node's number of children."""
    parents: list[tuple[str, ...]] = []  # one for each node that is still to come
    for name, _, children, *_ in schema:
        path = (*parents.pop(), name.lower()) if parents else ()
        parents += [path] * int(children or 0)
        yield path


def _columns(connection: duckdb.DuckDBPyConnection, reader: Sql, name: str) -> ColumnType:
    described = _fetched(connection, sql("DESCRIBE SELECT * FROM {}", reader), name)
    return ColumnType("struct", parts=tuple((column, parse_type(of)) for column, of, *_ in described))


def _fetched(connection: duckdb.DuckDBPyConnection, query: Sql, name: str) -> list[tuple[str, ...]]:
    try:
        return connection.execute(query.text).fetchall()
    except duckdb.Error as error:
        cause = str(error).partition("\n")[0].partition(": ")[2]
        raise CannotVerify(f"{name} cannot be read as Parquet; it may be cut short or damaged ({cause})") from None
