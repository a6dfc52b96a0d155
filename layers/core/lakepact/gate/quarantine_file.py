"""Write the rows that a delivery loses to quarantine, each with the reason and its place in the delivery."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from lakepact.engines.duckdb.engine import DuckDbEngine
from lakepact.sql.builder import NULL, Sql, any_of, identifier, joined, select, sql, string, when
from lakepact.sql.table import Table

_OUR_COLUMNS = re.compile("(delivered_)*lakepact_(clauses|file|line|text)", re.IGNORECASE)


@dataclass(frozen=True)
class QuarantineFile:
    path: Path | None  # None if it has no rows
    rows: int
    rows_delivered: int  # counted by a query of its own
    rows_by_clause: dict[str, int]  # a row may count under several


def write_quarantine(
    engine: DuckDbEngine, table: Table, removals: Mapping[str, Sql], bad_lines_clause: str
) -> QuarantineFile | None:
    """`removals` are the conditions under which each clause takes a row out. Returns None if no row could go."""
    bad_lines = table.bad_lines.count if table.bad_lines else 0
    if not removals and not bad_lines:
        return None
    path, rows = engine.write_parquet(_query(table, removals, bad_lines_clause))
    delivered = engine.query(select([sql("count(*)")], table.relation)).rows[0][0] + bad_lines
    counting = "SELECT id, count(*) FROM (SELECT unnest(lakepact_clauses) AS id FROM read_parquet({})) GROUP BY id"
    by_clause = {row[0]: row[1] for row in engine.query(sql(counting, string(str(path)))).rows}
    return QuarantineFile(path if rows else None, rows, delivered, by_clause)


def _delivered_name(name: str) -> str:
    """Quarantined rows that are fixed and delivered again already have the lakepact_ columns."""
    return f"delivered_{name}" if _OUR_COLUMNS.fullmatch(name) else name


def _query(table: Table, removals: Mapping[str, Sql], bad_lines_clause: str) -> Sql:
    """Each row as it was delivered, with the clauses that it broke and its file and line."""
    broken = joined(when(condition, string(clause_id)) for clause_id, condition in removals.items())
    about = [
        sql("list_filter(CAST([{}] AS VARCHAR[]), lambda _x: _x IS NOT NULL) AS lakepact_clauses", broken),
        sql("{} AS lakepact_file", table.file or string(table.label)),
        sql("CAST({} AS BIGINT) AS lakepact_line", table.line or NULL),
        sql("CAST({} AS VARCHAR) AS lakepact_text", table.text or NULL),
    ]
    # A nested JSON value is left out: only the row's text is sure to hold all of it.
    values = [
        sql(
            "({}).value AS {}" if of.kind == "checked" else "{} AS {}",
            identifier(name),
            identifier(_delivered_name(name)),
        )
        for name, of in table.columns.parts
        if of.kind != "checked" or not of.parts[1][1].is_container
    ]
    rows = select([*values, *about], table.relation, any_of(*removals.values()))
    if not (table.bad_lines and table.bad_lines.count):
        return rows
    lines = (
        "SELECT [{}] AS lakepact_clauses, file AS lakepact_file, line AS lakepact_line, text AS lakepact_text FROM {}"
    )
    return sql("{} UNION ALL BY NAME {}", rows, sql(lines, string(bad_lines_clause), table.bad_lines.relation))
