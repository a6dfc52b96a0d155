"""DuckDB, Trino and the oracle give each clause the same answer.

LAKEPACT_EXAMPLES sets how many examples are drawn, and LAKEPACT_SEED the seed of the first.
"""

import os
import tempfile
import uuid
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st

from lakepact.engines.engine import AthenaOptions
from lakepact.runner.context import RunContext
from lakepact.runner.contract import check_contract
from lakepact.sources.source import Sources
from tests.agreement.oracle import AS_OF, UNSPECIFIED, answers
from tests.agreement.strategies import examples
from tests.support.contracts import Results, compiled
from tests.support.engines import SCRATCH, OnDuckDb


def for_each_example(check, count, phases, strategy=examples):
    """One run for each seed, since a longer run follows each example with near copies that cost as much."""
    first = int(os.environ.get("LAKEPACT_SEED", 0))
    for number in range(first, first + int(os.environ.get("LAKEPACT_EXAMPLES", count))):

        @seed(number)
        @settings(max_examples=2, phases=phases, database=None, deadline=None, suppress_health_check=list(HealthCheck))
        @given(st.just(number), st.none() | strategy())  # a run begins with the simplest value, so None goes first
        def run(example_seed, example):
            if example:
                check(example)

        run()


def on_duckdb_alone(example):
    with tempfile.TemporaryDirectory() as folder:
        return OnDuckDb(Path(folder)).check(example.text, **example.queries)


def differences_from_oracle(example, results):
    wanted = answers(example)
    found = {key: result for key, result in results.items() if result.state != "metadata"}
    differences = dict.fromkeys(wanted.keys() - found.keys(), "is missing")
    for key, clause in found.items():
        state, observed = wanted.get(key, ("absent", None))
        is_same = observed is UNSPECIFIED or clause.observed == observed or clause.observed == _as_float(observed)
        if clause.state != state or not is_same:
            differences[key] = f"{clause.state}, {clause.observed} ({clause.reason}), not {state}, {observed}"
    return differences


def _as_float(observed):
    return None if observed is None else float(observed)


def differences_between(one, other):
    first, second = ({key: (*run.of(key), run[key].samples) for key in run} for run in (one, other))
    return {key: (first.get(key), second.get(key)) for key in first | second if first.get(key) != second.get(key)}


def test_duckdb_agrees_with_the_oracle(far_from_utc):
    def check(example):
        assert differences_from_oracle(example, on_duckdb_alone(example)) == {}

    for_each_example(check, 40, [Phase.generate, Phase.shrink])


@pytest.fixture
def on_both_engines(on_trino):
    """Keeps one connection to Athena, since making one takes as long as a query."""

    def check(example):
        contract, targets = compiled(example.text), {}
        files = {table: on_trino.save(table, query) for table, query in example.queries.items()}
        try:
            for suite in contract.suites:
                # Under a new name, or Athena would answer a repeated query with the old table's result.
                targets[suite.object] = on_trino.load(f"t_{uuid.uuid4().hex}", files[suite.name])
            report = check_contract(contract, RunContext(sources, AS_OF, is_replay=True, targets=targets))
        finally:
            for target in targets.values():
                on_trino.mirror.remove(target.database, target.table)
        return OnDuckDb(on_trino.folder).check(example.text, **files), Results(report)

    with Sources(AthenaOptions(scratch_database=SCRATCH)) as sources:
        yield check


def test_trino_agrees_with_duckdb_and_the_oracle(on_both_engines, far_from_utc):
    def check(example):
        from_duckdb, from_trino = on_both_engines(example)
        assert differences_from_oracle(example, from_trino) == {}
        assert differences_between(from_duckdb, from_trino) == {}

    for_each_example(check, 20, [Phase.generate])  # shrinking would take hundreds of queries
