"""Write the failing rows of all objects as one file, sorted by where they stand."""

import re
import uuid
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from lakepact.engines.duckdb.engine import DuckDbEngine
from lakepact.failed_rows.columns import Column
from lakepact.model.types import BIGINT, VARCHAR, ColumnType, array_of
from lakepact.sql.builder import Sql, as_text, identifier, joined, select, sql, string

CLAUSES, ACCEPTED, OBJECT, FILE, LINE, TEXT = (
    f"lakepact_{name}" for name in ("clauses", "accepted", "object", "file", "line", "text")
)
CLAUSE_IDS = array_of(VARCHAR)

_OURS = {CLAUSES: CLAUSE_IDS, ACCEPTED: CLAUSE_IDS, OBJECT: VARCHAR, FILE: VARCHAR, LINE: BIGINT, TEXT: VARCHAR}
_OUR_NAMES = re.compile(f"(delivered_)*({'|'.join(_OURS)})", re.IGNORECASE)
# A spreadsheet skips leading blanks, and some take the full-width signs too.
_FORMULA = "^(?:[\t\r\n]|[\\s\u00a0\u3000\ufeff]*[=+@\uff1d\uff0b\uff20\uff0d-])"
_NEGATIVE_NUMBER = r"-(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"


@dataclass(frozen=True)
class Part:
    """Some of the rows, on DuckDB."""

    relation: Sql
    values: Mapping[str, Column]  # of the data, by name
    about: Mapping[str, Sql]  # our own columns, by name
    key: Sequence[str] = ()  # the values by which to sort rows that have no line


def rows_by_clause(engine: DuckDbEngine, part: Part) -> dict[str, int]:
    ids = select([sql("unnest({}) AS id", part.about[CLAUSES])], part.relation)
    return {row[0]: row[1] for row in engine.query(sql("SELECT id, count(*) FROM ({}) GROUP BY id", ids)).rows}


def write_parts(engine: DuckDbEngine, parts: Sequence[Part], path: Path) -> int:
    """Returns the number of rows. Nobody sees half of the file. Raises QueryFailed."""
    query, types = _united(parts)
    if path.suffix.lower() == ".csv":
        cells = (sql("{} AS {}", _cell(name, of), identifier(_header(name))) for name, of in types.items())
        query, options = select(cells, sql("({})", query)), sql("FORMAT csv, HEADER true")
    else:
        options = sql("FORMAT parquet, COMPRESSION zstd, ROW_GROUP_SIZE 30000")  # a group is held in memory
    draft = path.absolute().with_name(f".{uuid.uuid4().hex}.tmp")
    engine.allow([draft])
    try:
        copy = sql("COPY ({}) TO {} ({}, USE_TMP_FILE false)", query, string(str(draft)), options)
        count: int = engine.query(copy).rows[0][0]
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    return count


def _united(parts: Sequence[Part]) -> tuple[Sql, dict[str, ColumnType]]:
    """Columns of one name are one column, which is text if their types differ."""
    spellings: dict[str, str] = {}
    found = defaultdict[str, set[ColumnType]](set)

    def name_of(name: str) -> str:
        return spellings.setdefault(name.lower(), f"delivered_{name}" if _OUR_NAMES.fullmatch(name) else name)

    for part in parts:
        for name, column in part.values.items():
            found[name_of(name)].add(column.type)
    types = {name: next(iter(of)) if len(of) == 1 else VARCHAR for name, of in found.items()}
    always = sql(
        "SELECT CAST(NULL AS VARCHAR[]) AS {}, CAST(NULL AS VARCHAR) AS {}, CAST(NULL AS BIGINT) AS {} WHERE FALSE",
        *map(identifier, (CLAUSES, FILE, LINE)),
    )
    queries = [always]
    for part in parts:
        values = {
            name_of(name): column.sql if column.type == types[name_of(name)] else _text(column.sql, column.type)
            for name, column in part.values.items()
        }
        named = (sql("{} AS {}", value, identifier(name)) for name, value in {**values, **part.about}.items())
        queries.append(select(named, part.relation))
    used = {CLAUSES, FILE, LINE, *(name for part in parts for name in part.about)}
    types |= {name: of for name, of in _OURS.items() if name in used}
    order = [name for name in (OBJECT, FILE, LINE) if name in used] + [name_of(k) for part in parts for k in part.key]
    union = joined((sql("({})", query) for query in queries), " UNION ALL BY NAME ")
    template = "SELECT {} FROM ({}) ORDER BY {}"
    return sql(template, joined(map(identifier, types)), union, joined(map(identifier, dict.fromkeys(order)))), types


def _text(value: Sql, of: ColumnType) -> Sql:
    return as_text(sql("to_json({})", value) if of.is_container else value)


def _cell(name: str, of: ColumnType) -> Sql:
    """With an apostrophe before text that a spreadsheet would run as a formula."""
    value = identifier(name)
    if of.belongs_to("integer"):
        return value
    text = sql("nullif(array_to_string({}, ', '), '')", value) if name in (CLAUSES, ACCEPTED) else _text(value, of)
    template = "CASE WHEN regexp_matches({0}, {1}) AND NOT regexp_full_match({0}, {2}) THEN '''' || {0} ELSE {0} END"
    return sql(template, text, string(_FORMULA), string(_NEGATIVE_NUMBER))


def _header(name: str) -> str:
    return f"'{name}" if re.match(_FORMULA, name) else name
