"""Lineage is held to what DuckDB does: a column that changes the result must be named in it."""

import pytest
import sqlglot

from lakepact.engines.duckdb.connection import connect
from lakepact.gate.column_lineage import column_lineage
from lakepact.records import to_json

COLUMNS = {"a": "INTEGER", "b": "INTEGER", "C": "INTEGER", "s": "STRUCT(x INTEGER)", "l": "INTEGER[]"}
ROWS = "VALUES (1, 2, 3, {x: 4}, [5, 6]), (2, 1, 3, {x: 5}, [6]), (2, 5, 1, {x: 1}, [1, 2])"
CHANGES = {"a": "7 - 3 * a", "b": "7 - 3 * b", "C": "7 - 3 * C", "s": "{x: -s.x}", "l": "[9]"}

# The query; each output's origins; the origins of its rows. A use is given by its first letter.
DERIVED = [
    ("SELECT a, c AS renamed, a + b, 1 FROM t", ["a:i", "C:i", "a:t b:t", ""], ""),
    ("SELECT * EXCLUDE (s, l) REPLACE (b * 2 AS a) FROM t", ["b:t", "b:i", "C:i"], ""),
    ("SELECT * EXCLUDE (s, l, c) RENAME (a AS z) FROM t", ["a:i", "b:i"], ""),
    ("SELECT a + 1 AS x, x * b AS y FROM t WHERE x > 2", ["a:t", "a:t b:t"], "a:f"),
    ("SELECT b AS a, a AS b FROM t ORDER BY a LIMIT 1", ["b:i", "a:i"], "b:s"),
    ("SELECT a, sum(b), count(*) FROM t GROUP BY 1 HAVING max(c) > 1", ["a:i", "b:a", ""], "C:f a:g"),
    ("SELECT a, sum(b) FILTER (c > 1) FROM t GROUP BY ALL", ["a:i", "C:t b:a"], "a:g"),
    ("SELECT DISTINCT c FROM t", ["C:i"], "C:g"),
    ("SELECT DISTINCT ON (a) b FROM t ORDER BY c", ["b:i"], "C:s a:g"),
    ("SELECT a, b FROM t ORDER BY ALL", ["a:i", "b:i"], "a:s b:s"),
    ("WITH w(p, q) AS (SELECT a, b FROM t) SELECT q FROM (SELECT * FROM w) WHERE p = 1", ["b:i"], "a:f"),
    ("SELECT a FROM t UNION ALL SELECT b FROM t", ["a:i b:i"], ""),
    ("SELECT a FROM t UNION SELECT b FROM t ORDER BY a", ["a:i b:i"], "a:g a:s b:g b:s"),
    ("SELECT a, b FROM t UNION ALL BY NAME SELECT c AS b FROM t", ["a:i", "C:i b:i"], ""),
    ("SELECT a FROM t EXCEPT ALL SELECT b FROM t", ["a:i"], "a:f b:f"),
    ("SELECT x.a FROM t x JOIN t y ON x.b = y.c", ["a:i"], "C:j b:j"),
    ("SELECT y.a FROM t x JOIN t y USING (c)", ["a:i"], "C:j"),
    ("SELECT (SELECT max(i.b) FROM t i WHERE i.c = o.a) FROM t o", ["b:a"], "C:f a:f"),
    ("SELECT a FROM t WHERE b IN (SELECT c FROM t)", ["a:i"], "C:f b:f"),
    ("SELECT sum(a) OVER w FROM t WINDOW w AS (PARTITION BY c)", ["C:t a:a"], ""),
    ("SELECT a FROM t QUALIFY row_number() OVER (PARTITION BY c ORDER BY b) = 1", ["a:i"], "C:f b:f"),
    ("SELECT s.x, list_transform(l, lambda e: e + a) FROM t", ["s:t", "a:t l:t"], ""),
    ("SELECT a, unnest(l) FROM t", ["a:i", "l:t"], "l:j"),
    ("SELECT e FROM t, unnest(l) AS u(e)", ["l:t"], "l:j"),
    ("SELECT name FROM t JOIN (VALUES (1, 'one')) AS v(n, name) ON a = n", [""], "a:j"),
    ("SELECT z FROM t, LATERAL (SELECT a + b AS z)", ["a:t b:t"], ""),
]
NOT_DERIVED = [
    "SELECT COLUMNS('a|b') FROM t",
    "SELECT #1 FROM t",
    "SELECT a, to_json(t) FROM t",
    "SELECT b FROM t AS r(b, a)",
    "SELECT x.a FROM t x POSITIONAL JOIN t y",
    "WITH RECURSIVE r AS (SELECT a FROM t UNION SELECT a - 1 FROM r WHERE a > 0) SELECT a FROM r",
]


@pytest.fixture(scope="module")
def run():
    with connect() as connection:

        def on_rows(query, changed=None):
            replaced = f"REPLACE ({CHANGES[changed]} AS {changed})" if changed else ""
            connection.execute(f"CREATE OR REPLACE VIEW t AS SELECT * {replaced} FROM ({ROWS}) v(a, b, C, s, l)")
            rows = connection.execute(query).fetchall()
            return [column[0] for column in connection.description], rows

        yield on_rows


def lineage_of(query, run):
    return column_lineage(sqlglot.parse_one(query, "duckdb"), "t", COLUMNS, run(query)[0])


def spelled(origins):
    return " ".join(f"{origin.column}:{origin.use[0]}" for origin in sorted(origins))


@pytest.mark.parametrize(("query", "columns", "rows"), DERIVED)
def test_what_is_derived(run, query, columns, rows):
    lineage = lineage_of(query, run)
    assert lineage.gap is None
    assert ([*map(spelled, lineage.columns.values())], spelled(lineage.rows)) == (columns, rows)
    for position, origins in enumerate(lineage.columns.values()):
        for unnamed in COLUMNS.keys() - {origin.column for origin in origins | lineage.rows}:
            before, after = ([repr(row[position]) for row in run(query, changed)[1]] for changed in (None, unnamed))
            assert sorted(before) == sorted(after)


@pytest.mark.parametrize("query", NOT_DERIVED)
def test_what_cannot_be_derived_is_marked_incomplete(run, query):
    published = to_json(lineage_of(query, run).record())
    assert (published["complete"], bool(published["reason"])) == (False, True)


def test_a_gap_in_one_column_leaves_the_others(run):
    columns = to_json(lineage_of("SELECT a, to_json(t) AS whole FROM t", run).record().columns)
    assert columns == {"a": [{"column": "a", "use": "identity"}], "whole": None}
