"""DuckDB, Trino and the oracle put each broken clause's offenders in the same periods."""

from hypothesis import Phase

from tests.agreement.oracle import UNSPECIFIED
from tests.agreement.oracle_periods import periods_of_clauses, with_periods
from tests.agreement.test_agreement import (  # noqa: F401 - on_both_engines is a fixture
    differences_from_oracle,
    for_each_example,
    on_both_engines,
    on_duckdb_alone,
)


def assert_periods(example, periods, results):
    wanted = periods_of_clauses(example, periods)
    for key, clause in results.items():
        if wanted.get(key) is UNSPECIFIED:
            assert sum(period.observed for period in clause.periods) == clause.observed, key
        else:
            assert [(found.period, found.observed, found.rows) for found in clause.periods] == wanted.get(key, []), key


def breakdowns(results):
    return {key: (clause.periods, clause.samples, clause.segment) for key, clause in results.items()}


def test_duckdb_agrees_with_the_oracle(far_from_utc):
    def check(example):
        dated, periods = with_periods(example)
        results = on_duckdb_alone(dated)
        assert (
            differences_from_oracle(example, {key: found for key, found in results.items() if ".loaded:" not in key})
            == {}
        )
        assert_periods(example, periods, results)

    for_each_example(check, 30, [Phase.generate])


def test_trino_agrees_with_duckdb_and_the_oracle(on_both_engines, far_from_utc):  # noqa: F811
    def check(example):
        dated, periods = with_periods(example)
        from_duckdb, from_trino = on_both_engines(dated)
        assert_periods(example, periods, from_trino)
        assert breakdowns(from_trino) == breakdowns(from_duckdb)

    for_each_example(check, 6, [Phase.generate])
