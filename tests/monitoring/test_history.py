from datetime import UTC, datetime, timedelta
from functools import reduce

from hypothesis import given, settings
from hypothesis import strategies as st

from lakepact.model.timestamps import iso
from lakepact.monitoring.history import KEPT_DAYS, KEPT_RUNS, LETTERS, ClauseSeries, renamed, with_run
from lakepact.monitoring.since import since
from lakepact.records import to_json
from lakepact.results.measurement import MASK
from tests.monitoring.runs import clause_result, run_record
from tests.support.schemas import valid

START = datetime(2026, 1, 1, tzinfo=UTC)


def at(hours):
    return iso(START + timedelta(hours=hours))


def run(hours, **results):
    """Each result is a state, or a state and what was observed."""
    pairs = {key: result if isinstance(result, tuple) else (result, 0) for key, result in results.items()}
    clauses = [
        clause_result(key, state, None if observed == MASK else observed, f"it is {observed}", promise=f"as at {hours}")
        for key, (state, observed) in pairs.items()
    ]
    return run_record("t", at(hours), clauses, bytes_scanned=10, estimated_dollars=0.1)


def history_of(runs):
    return reduce(with_run, runs, None)


OBSERVED = st.sampled_from([0, 1, 2.5, None, MASK])
RESULTS = st.dictionaries(st.sampled_from("abc"), st.tuples(st.sampled_from([*LETTERS]), OBSERVED))
HOURS = st.integers(0, 60) | st.integers(0, 24 * 120)


@settings(max_examples=40, deadline=None)
@given(st.dictionaries(HOURS, RESULTS, min_size=1, max_size=45), st.randoms(use_true_random=True))
def test_runs_may_come_in_any_order_and_more_than_once(results, random):
    runs = [run(hours, **results[hours]) for hours in sorted(results)]
    assert history_of(random.sample(runs * 2, len(runs) * 2)) == history_of(runs)
    valid("history", to_json(history_of(runs)))


def test_a_day_keeps_its_worst_result_and_all_of_its_cost():
    history = history_of([run(0, a=("pass", 9)), run(1, a=("fail", 2)), run(2, a=("warn", 5)), run(24, b="pass")])
    assert history.clauses["a"].days == ClauseSeries(states="f-", observed=[2, None])
    assert history.clauses["a"].runs == ClauseSeries(states="pfw-", observed=[9, 2, 5, None])
    assert (history.days.states, history.days.bytes_scanned) == ("fp", [30, 10])
    assert history.days.estimated_dollars == [0.3, 0.1]


def test_values_are_forgotten_when_their_column_becomes_sensitive():
    clause = history_of([run(0, a=("pass", 91_000)), run(24, a=("pass", MASK))]).clauses["a"]
    assert clause.runs == clause.days == ClauseSeries(states="pp", observed=[None, None])


def test_history_stays_small():
    history = history_of(run(12 * n, a="pass") for n in range(200))
    assert (len(history.runs.at), len(history.days.at)) == (KEPT_RUNS, KEPT_DAYS)
    assert since(history, "a", "pass") == at(0)


def test_a_clause_is_broken_since_the_first_run_that_found_it_so():
    runs = [run(0, a="fail"), run(1, a="pass"), run(2, b="pass"), run(3, a="fail"), run(4, a="critical")]
    assert since(history_of(runs), "a", "critical") == at(3)
    assert since(history_of(runs + [run(n, a="fail") for n in range(5, 50)]), "a", "fail") == at(1)
    assert since(history_of(runs), "b", "fail") is None


def test_history_follows_a_rename_and_keeps_the_clause_that_it_displaces():
    history = renamed(history_of([run(0, **{"a": "fail", "a#2": "pass", "b": "warn"})]), {"a#2": "a", "b": "c"})
    states = {key: clause.runs.states for key, clause in history.clauses.items()}
    assert states == {"a": "p", "a (former)": "f", "c": "w"}
