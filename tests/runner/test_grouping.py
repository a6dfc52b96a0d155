"""Aggregates grouped by any keys: in one scan, alike on both engines, and from the cache where nothing changed."""

from decimal import Decimal

import pytest

from lakepact.api import as_of_time
from lakepact.engines.engine import AthenaOptions, LimitReached
from lakepact.model.targets import LocalFiles
from lakepact.runner.cache import CachedPartitions, CachedRows, load_cache, save_cache
from lakepact.runner.context import RunContext
from lakepact.runner.cost import CostTracker
from lakepact.runner.scan_execution import execute_scans
from lakepact.runner.scan_plan import plan_scans
from lakepact.sources.source import Sources
from lakepact.sql.builder import sql
from lakepact.sql.merging import state_of_counts
from lakepact.sql.scan import ScanRequest
from lakepact.storage.measurements import FolderStore, save_state
from tests.support.contracts import AS_OF, compiled, contract_text
from tests.support.engines import SCRATCH

COLUMNS = [{"name": "id"}, {"name": "dt"}]
COUNT, DISTINCT, DAY, PARITY = sql("count(*)"), sql("count(DISTINCT id)"), sql('"dt"'), sql("(id % 2)")


def counting(*keys):
    return ScanRequest([COUNT], keys, state_of_counts([COUNT]))


def measure(contract, requests, target=None, store=None, budget=None):
    """Each request's groups, and the queries that were run."""
    table = compiled(contract).suites[0].object
    with Sources(AthenaOptions(scratch_database=SCRATCH)) as sources:
        run_context = RunContext(sources, as_of_time(AS_OF), targets={table: target} if target else {}, store=store)
        engine = run_context.engine_for(table)
        cache, tracker = run_context.load_cache(engine, "test"), CostTracker(engine, budget, lambda _: None)
        found = execute_scans(plan_scans(run_context.rows(engine, table), requests, cache), tracker)
    save_cache(cache, found.cache_entries)
    groups = {name: {tuple(row[:-1]): row[-1] for row in result.rows} for name, result in found.results.items()}
    return groups, tracker.queries


def test_requests_with_different_keys_share_one_scan_and_null_is_a_group(engine):
    data = "FROM (VALUES (1, 'a'), (1, 'a'), (2, 'a'), (3, NULL), (NULL, 'b')) t(id, dt)"
    target = engine.load("t", data) if engine.name == "athena" else LocalFiles((str(engine.save("t", data)),))
    requests = {
        "all": counting(),
        "by day": ScanRequest([DISTINCT], [DAY]),
        "by both": counting(PARITY, DAY),
        "zero in a group": ScanRequest([sql("8 / count(id)")]),
    }
    groups, queries = measure(contract_text(COLUMNS), requests, target)
    assert len(queries) == 1
    assert groups == {
        "all": {(): 5},
        "by day": {("a",): 2, (None,): 1, ("b",): 0},
        "by both": {("1", "a"): 2, ("0", "a"): 1, ("1", None): 1, (None, "b"): 1},
        "zero in a group": {(): 2},
    }


def test_groups_are_merged_from_the_cached_partitions_and_the_new_one(lake):
    lake.table("id int", "dt string")
    lake.add_day("01", "(1), (2), (3)")
    contract, requests = lake.contract(COLUMNS), {"all": counting(), "day": counting(DAY), "parity": counting(PARITY)}
    measure(contract, requests, store=lake.store)

    lake.add_day("02", "(5), (NULL)")
    with pytest.raises(LimitReached):
        measure(contract, requests, store=lake.store, budget=Decimal("0.00001"))
    groups, (query,) = measure(contract, requests, store=lake.store)
    assert """"dt" IN ('02')""" in query
    assert groups == {"all": {(): 5}, "day": {("01",): 3, ("02",): 2}, "parity": {("1",): 3, ("0",): 1, (None,): 1}}
    assert measure(contract, requests, store=lake.store) == (groups, [])


def test_the_cache_keeps_what_was_used_or_not_due_and_nothing_new_from_a_table_that_changed(tmp_path):
    def load():
        return load_cache(FolderStore(tmp_path), "a" * 64, is_full=False)

    old, new = CachedRows([[Decimal("0.1"), 0.1, None, "x"]]), CachedPartitions({"v1": [["a", 1.5]], "v2": []})
    save_cache(load(), {owner: {owner: old} for owner in ("later", "removed", "unstable", "due")})
    used = {"unstable": {"unstable": CachedRows([[1]]), "more": new}, "due": {"new": new}}
    save_cache(load(), used, not_due=["later"], unstable=["unstable"])
    assert load().entries == {"later": old, "unstable": old, "new": new}

    save_state(FolderStore(tmp_path), "a" * 64, {"clauses": {}, "answers": {}, "parts": [], "by_part": {}})
    assert load().entries == {}
