"""The queries of a gate for the rows that it keeps, and for those that it sets aside."""

import re
from collections.abc import Mapping
from dataclasses import replace

from lakepact.sql.builder import FALSE, NULL, Sql, any_of, identifier, joined, negated, select, sql, string, when
from lakepact.sql.table import Table

_OURS = re.compile("(delivered_)*lakepact_(clauses|file|line|text)", re.IGNORECASE)


def without(table: Table, removed: Sql) -> Table:
    if removed == FALSE:
        return table
    columns = [
        *(identifier(name) for name, _ in table.columns.parts),
        *filter(None, (table.file, table.line, table.text)),
    ]
    kept = select(columns, table.relation, negated(sql("coalesce({}, FALSE)", removed)))
    return replace(table, relation=sql("({})", kept), lasting_relation=None)


def _delivered_name(name: str) -> str:
    """Quarantined rows that are fixed and delivered again already have the lakepact_ columns."""
    return f"delivered_{name}" if _OURS.fullmatch(name) else name


def quarantine_query(table: Table, removals: Mapping[str, Sql], bad_lines_clause: str, only_file: str) -> Sql:
    """Each row as it was delivered, with the clauses that it broke and its file and line."""
    broken = joined(when(condition, string(clause_id)) for clause_id, condition in removals.items())
    about = [
        sql("list_filter(CAST([{}] AS VARCHAR[]), lambda _x: _x IS NOT NULL) AS lakepact_clauses", broken),
        sql("{} AS lakepact_file", table.file or string(only_file)),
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
