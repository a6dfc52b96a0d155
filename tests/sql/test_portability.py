"""A rule that runs on another engine than it was written for gives its own engine's answer, or none."""

import pytest

from lakepact.engines.duckdb.connection import connect
from lakepact.engines.engine import AthenaOptions, QueryFailed
from lakepact.sources.source import Sources
from lakepact.sql.builder import Sql
from tests.sql.expressions import ANSWERED, DECLARED, DOUBTFUL, TABLE
from tests.sql.rules import LOCAL, answers, by_query, with_rules
from tests.support.contracts import ATHENA

REFUSED = "refused"


def plainly(value):
    return value if value is None else float(value)


@pytest.fixture
def native_trino(on_trino):
    """Runs a query exactly as it was written."""
    target = on_trino.load("t", TABLE)
    with Sources(AthenaOptions()) as sources:

        def ask(query):
            try:
                text = f"WITH t AS (SELECT * FROM {target}) SELECT * FROM ({query})"
                return plainly(sources.of(target).engine().query(Sql(text)).rows[0][0])
            except QueryFailed:
                return REFUSED

        yield ask


def native_duckdb(query):
    with connect() as connection:
        connection.execute(f"CREATE TABLE t AS {TABLE}")
        return plainly(connection.execute(query).fetchone()[0])


def with_a_verdict(results, queries):
    found = by_query(results, queries).items()
    return {query: result.observed for query, result in found if result.state not in ("unverified", "not_enforced")}


def test_rules_written_for_athena_on_duckdb(on_duckdb, native_trino):
    queries = ANSWERED["trino"] + DOUBTFUL
    results = on_duckdb.check(with_rules(queries, DECLARED, ATHENA), t=TABLE)
    found = answers(results, ANSWERED["trino"]) | with_a_verdict(results, queries)
    assert found == {query: native_trino(query) for query in found}


def test_rules_written_for_duckdb_on_trino(on_trino):
    queries = ANSWERED["duckdb"] + DOUBTFUL
    results = on_trino.check(with_rules(queries, DECLARED, LOCAL), t=TABLE)
    found = answers(results, ANSWERED["duckdb"]) | with_a_verdict(results, queries)
    assert found == {query: native_duckdb(query) for query in found}


def test_a_rule_on_its_own_engine_means_what_was_written(on_duckdb):
    queries = ANSWERED["duckdb"]
    results = on_duckdb.check(with_rules(queries, DECLARED, LOCAL), t=TABLE)
    assert answers(results, queries) == {query: native_duckdb(query) for query in queries}


def test_the_reason_names_what_could_differ(on_duckdb):
    reasons = {
        "SELECT 1 + stddev(n / 2) FROM t": "it is written for trino, and STDDEV(n / 2) could differ on duckdb",
        "SELECT count_if(odd > 1) FROM t": "the data holds NaN",
        "SELECT max(x / x) FROM t": "it divides by zero",
        f"SELECT max(price{' / 1.1' * 30}) FROM t": "could differ on duckdb",
    }
    found = answers(on_duckdb.check(with_rules(reasons, server=ATHENA), t=TABLE), reasons)
    assert {query: found[query] for query, reason in reasons.items() if reason not in found[query]} == {}


def test_plain_sql_for_another_database_runs(on_duckdb):
    server = {"server": "db", "type": "postgres", "host": "127.0.0.1", "port": 9, "database": "d", "schema": "s"}
    expected = {"SELECT count(*) / 2 FROM t WHERE d < current_date + 9": 2, "SELECT max(length(s)) FROM t": 8}
    assert answers(on_duckdb.check(with_rules(expected, DECLARED, server), t=TABLE), expected) == expected
