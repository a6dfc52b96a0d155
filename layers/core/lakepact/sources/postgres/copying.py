"""Copy a table's rows into a temporary Parquet file, by way of CSV, so that they need not fit in memory."""

import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import duckdb
from psycopg.abc import Buffer

from lakepact.engines.duckdb.engine import DuckDbEngine
from lakepact.errors import CannotVerify
from lakepact.model.fields import Field
from lakepact.model.types import ColumnType
from lakepact.sources.arrow import from_parquet
from lakepact.sources.files.text.shapes import Shape
from lakepact.sources.postgres.columns import MAX_DIGITS, Digits, StoredColumn
from lakepact.sources.postgres.database import Database
from lakepact.sql.builder import Sql, identifier, joined, select, sql, string
from lakepact.sql.table import Table

_INEXACT = (
    f"has NaN, an infinity or more than {MAX_DIGITS} digits, so it cannot be read exactly; check a view that casts it"
)


@dataclass(frozen=True)
class Copy:
    """What to copy. Two that are equal are made once."""

    label: str
    relation: Sql
    where: Sql
    columns: tuple[tuple[StoredColumn, ColumnType | None], ...]  # each with the type that its contract promises
    documents: tuple[tuple[StoredColumn, Field], ...]  # stay as JSON text, fitted to the shape that each declares


@dataclass(frozen=True)
class Copied:
    table: Table
    shapes: Mapping[str, Shape]  # of the documents
    unreadable: Mapping[str, str]  # columns, each with the cause


def copy_rows(database: Database, engine: DuckDbEngine, copy: Copy) -> Copied:
    """Raises CannotVerify."""
    folder = Path(tempfile.mkdtemp(dir=engine.scratch))
    text, parquet = folder / "rows.csv", folder / "rows.parquet"
    shapes = {column.name: Shape(field) for column, field in copy.documents}
    try:
        count, longest = _download(database, copy, text, shapes)
        with engine.connect_apart() as connection:
            reader = _reader(text, len(shapes), len(copy.columns), longest)
            values = {name: identifier(f"document {at}") for at, name in enumerate(shapes)}
            types, unreadable = dict.fromkeys(shapes, "VARCHAR"), dict[str, str]()
            for at, (column, promised) in enumerate(copy.columns):
                own = identifier(f"column {at}")
                item_type, why = _item_type(connection, reader, column, own, promised)
                if why:
                    unreadable[column.name], own = why, sql("CAST(NULL AS VARCHAR)")
                values[column.name] = column.parsed(own, item_type)
                types[column.name] = item_type + "[]" * column.is_array
            named = [sql("{} AS {}", value, identifier(name)) for name, value in values.items()]
            saving = sql("COPY ({}) TO {} (ROW_GROUP_SIZE_BYTES '64MB')", select(named, reader), string(str(parquet)))
            if connection.execute(saving.text).fetchall() != [(count,)]:
                raise CannotVerify(f"{copy.label} cannot be read: some of its {count:,} rows were lost on the way")
    except duckdb.Error as error:  # its text may quote a value
        raise CannotVerify(f"{copy.label} cannot be read: {str(error).partition(':')[0]} in DuckDB") from None
    except OSError as error:
        raise CannotVerify(f"{copy.label} cannot be copied to the temporary folder: {error.strerror}") from None
    finally:
        text.unlink(missing_ok=True)
    return Copied(from_parquet(engine, copy.label, parquet, types), shapes, unreadable)


def _download(database: Database, copy: Copy, path: Path, shapes: Mapping[str, Shape]) -> tuple[int, int]:
    """Returns the number of rows, and the length of the longest.

    Documents come first and in hex, so that commas split them off. After them comes a 0, so that no line is blank
    and the file never starts with a value's byte order mark, which DuckDB would drop.
    """
    in_hex = [sql("encode(convert_to(to_json({})::text, 'UTF8'), 'hex')", identifier(name)) for name in shapes]
    query = select([*in_hex, sql("0"), *(column.as_text() for column, _ in copy.columns)], copy.relation, copy.where)
    with database.reading(copy.label) as cursor:
        with cursor.copy(sql("COPY ({}) TO STDOUT (FORMAT csv)", query).text.encode()) as lines:
            longest = _write(lines, path, [*shapes.values()])
        return cursor.rowcount, longest


def _write(lines: Iterable[Buffer], path: Path, shapes: Sequence[Shape]) -> int:
    """PostgreSQL sends one row at a time. Returns the length of the longest."""
    longest = 0
    with path.open("wb", buffering=2**20) as file:
        for line in lines:
            if (length := file.write(_fitted(bytes(line), shapes) if shapes else line)) > longest:
                longest = length
    return longest


def _fitted(line: bytes, shapes: Sequence[Shape]) -> bytes:
    *documents, rest = line.split(b",", len(shapes))
    cells = (shape.fit_cell(bytes.fromhex(own.decode()).decode()) for shape, own in zip(shapes, documents, strict=True))
    return b"".join(b'"%s",' % cell.replace('"', '""').encode() if cell else b"," for cell in cells) + rest


def _reader(path: Path, documents: int, others: int, longest: int) -> Sql:
    names = [*(f"document {at}" for at in range(documents)), "zero", *(f"column {at}" for at in range(others))]
    columns = joined(sql("{}: 'VARCHAR'", string(name)) for name in names)
    dialect = sql("""delim = ',', quote = '"', escape = '"', new_line = '\\n', allow_quoted_nulls = false""")
    template = (
        "read_csv({}, columns = {{{}}}, auto_detect = false, header = false, parallel = false, {}, max_line_size = {})"
    )
    return sql(template, string(str(path)), columns, dialect, max(2**21, longest + 1))


def _item_type(
    connection: duckdb.DuckDBPyConnection, reader: Sql, column: StoredColumn, text: Sql, promised: ColumnType | None
) -> tuple[str, str | None]:
    """With why the column cannot be read, if so. PostgreSQL's types do not say all that DuckDB's must."""
    if column.is_array:
        is_nested = sql("bool_or(starts_with({}, '[['))", text)
        if connection.execute(select([is_nested], reader).text).fetchall()[0][0]:
            return column.item_type, "holds arrays of several dimensions; declare its items as arrays"
    if not column.is_numeric:
        return column.item_type, None
    counting = select(Digits.aggregates(column.texts(text)), reader)
    whole, fraction, unusual = connection.execute(counting.text).fetchall()[0]
    exact = Digits(whole, fraction, not unusual).type_for(column, promised)
    return (exact, None) if exact else (column.item_type, _INEXACT)
