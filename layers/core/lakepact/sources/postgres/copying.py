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
from lakepact.sources.arrow import from_parquet
from lakepact.sources.files.text.shapes import Shape
from lakepact.sources.postgres.columns import MAX_DIGITS, Digits, StoredColumn
from lakepact.sources.postgres.database import Database
from lakepact.sql.builder import Sql, identifier, joined, select, sql, string
from lakepact.sql.table import Table

_INEXACT = (
    f"holds NaN, an infinity or more than {MAX_DIGITS} digits, so it cannot be read exactly; check a view that casts it"
)


@dataclass(frozen=True)
class Copy:
    """What to copy. Two that are equal are made once."""

    label: str
    relation: Sql
    where: Sql
    columns: tuple[StoredColumn, ...]
    documents: tuple[tuple[StoredColumn, Field], ...]  # stay as JSON text, fitted to the shape that each declares
    decimals: frozenset[str]  # columns that their contract does not allow to be read as doubles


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
    # Documents come first and in hex, so that commas split them off. With the 0, no line is blank.
    in_hex = [sql("encode(convert_to(to_json({})::text, 'UTF8'), 'hex')", identifier(name)) for name in shapes]
    query = select([*in_hex, *(column.as_text() for column in copy.columns), sql("0")], copy.relation, copy.where)
    try:
        with database.reading(copy.label) as cursor:
            with cursor.copy(sql("COPY ({}) TO STDOUT (FORMAT csv)", query).text.encode()) as lines:
                longest = _write(lines, text, [*shapes.values()])
            count = cursor.rowcount
        with engine.connect_apart() as connection:
            reader = _reader(text, len(shapes) + len(copy.columns) + 1, longest)
            texts = [identifier(f"c{at}") for at in range(len(shapes) + len(copy.columns))]
            values = {name: (own, "VARCHAR") for name, own in zip(shapes, texts, strict=False)}
            unreadable: dict[str, str] = {}
            for column, own in zip(copy.columns, texts[len(shapes) :], strict=True):
                item_type, why = _item_type(
                    connection, reader, column, own, may_be_double=column.name not in copy.decimals
                )
                parsed = column.parsed(sql("CAST(NULL AS VARCHAR)") if why else own, item_type)
                values[column.name] = parsed, item_type + "[]" * column.is_array
                unreadable |= {column.name: why} if why else {}
            named = [sql("{} AS {}", value, identifier(name)) for name, (value, _) in values.items()]
            saving = sql("COPY ({}) TO {} (ROW_GROUP_SIZE_BYTES '64MB')", select(named, reader), string(str(parquet)))
            if connection.execute(saving.text).fetchall() != [(count,)]:
                raise CannotVerify(f"{copy.label} cannot be read: some of its {count:,} rows were lost on the way")
    except duckdb.Error as error:  # its text may quote a value
        raise CannotVerify(f"{copy.label} cannot be read: {str(error).partition(':')[0]} in DuckDB") from None
    except OSError as error:
        raise CannotVerify(f"{copy.label} cannot be copied to the temporary folder: {error.strerror}") from None
    finally:
        text.unlink(missing_ok=True)
    types = {name: of for name, (_, of) in values.items()}
    return Copied(from_parquet(engine, copy.label, parquet, types), shapes, unreadable)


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


def _reader(path: Path, width: int, longest: int) -> Sql:
    columns = joined(sql("c{}: 'VARCHAR'", at) for at in range(width))
    dialect = sql("""delim = ',', quote = '"', escape = '"', new_line = '\\n', allow_quoted_nulls = false""")
    template = (
        "read_csv({}, columns = {{{}}}, auto_detect = false, header = false, parallel = false, {}, max_line_size = {})"
    )
    return sql(template, string(str(path)), columns, dialect, max(2**21, longest + 1))


def _item_type(
    connection: duckdb.DuckDBPyConnection, reader: Sql, column: StoredColumn, text: Sql, *, may_be_double: bool
) -> tuple[str, str | None]:
    """With why the column cannot be read, if so. PostgreSQL's types do not say all that DuckDB's must."""
    if column.is_array:
        is_nested = sql("bool_or(starts_with({}, '[['))", text)
        if connection.execute(select([is_nested], reader).text).fetchall()[0][0]:
            return column.item_type, "holds arrays of several dimensions; declare its items as arrays"
    if not column.is_numeric:
        return column.item_type, None
    whole, fraction, unusual = connection.execute(
        select(Digits.aggregates(column.texts(text)), reader).text
    ).fetchall()[0]
    exact = Digits(whole, fraction, not unusual).type_for(column, may_be_double=may_be_double)
    return (exact, None) if exact else (column.item_type, _INEXACT)
