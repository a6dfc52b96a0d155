"""How checks share queries, and are separated when one fails."""

import json
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lakepact.engines.duckdb import engine as duckdb_engine
from lakepact.engines.engine import QueryFailed
from lakepact.results.cost import dollars_for
from lakepact.sql import scan
from lakepact.sql.metrics.key_ranges import Ends, are_apart
from lakepact.storage.measurements import FolderStore, load_state, save_state
from tests.support.contracts import contract_text
from tests.support.schemas import valid

ROWS = "FROM (VALUES (1, 'a', 0), (2, 'a', 4), (3, NULL, NULL)) t(id, code, n)"
PROPERTIES = [
    {"name": "id", "logicalType": "integer", "primaryKey": True},
    {"name": "code", "logicalType": "string", "unique": True},
    {"name": "n", "logicalType": "integer", "logicalTypeOptions": {"minimum": 0}},
]


def queries_of(results):
    return results.report.runs[0].queries


@pytest.mark.parametrize(
    ("query", "value", "is_shared"),
    [
        ("SELECT count(*) FROM t WHERE n > 0", 1, True),
        ("SELECT count(o.code) AS filled FROM t o WHERE o.id > 1", 1, True),
        ("SELECT max(id) - min(id) FROM t WHERE code = 'a'", 1, True),
        ("SELECT count(DISTINCT code) FILTER (WHERE id > 1) FROM t WHERE n = 0", 0, True),
        ("SELECT sum(n) FROM t WHERE id > 9", None, True),
        ("SELECT bool_and(n > 0) FROM t WHERE id > 1", 1, True),
        ("SELECT count(*) FROM t HAVING count(*) > 9", None, False),
        ("SELECT count(*) FROM t WHERE id IN (SELECT max(id) FROM t)", 1, False),
        ("SELECT count(*) FROM t a, t b", 9, False),
        ("SELECT len(array_agg(n)) FROM t WHERE id > 1", 2, False),
        ("SELECT 7 FROM t WHERE id = 9", None, False),
    ],
)
def test_a_rule_that_is_a_plain_aggregate_shares_the_scan(on_duckdb, query, value, is_shared):
    quality = [{"id": "rule", "type": "sql", "query": query, "mustBeGreaterThan": -1}]
    results = on_duckdb.check(contract_text({"properties": PROPERTIES[:1], "quality": quality}), t=ROWS)
    assert results["t:rule"].state != "unverified"
    assert len(queries_of(results)) == (1 if is_shared else 2)
    declared = [{"name": prop["name"]} for prop in PROPERTIES]
    assert (
        on_duckdb.check(contract_text({"properties": declared, "quality": quality}), t=ROWS)["t:rule"].observed == value
    )


def test_an_object_too_big_for_one_query_is_split(on_duckdb, monkeypatch):
    whole = on_duckdb.check(contract_text(PROPERTIES), t=ROWS)
    monkeypatch.setattr(scan, "MAX_AGGREGATES", 5)
    split = on_duckdb.check(contract_text(PROPERTIES), t=ROWS)
    assert len(queries_of(split)) > len(queries_of(whole))
    assert split.not_passing == whole.not_passing == {"t.code:unique": ("fail", 1)}


def test_a_query_that_runs_out_of_resources_is_retried_with_its_distinct_counts_apart(on_duckdb, monkeypatch):
    def with_room_for_one(engine, query, answer=duckdb_engine.DuckDbEngine.query):
        if query.text.count("DISTINCT") > 1:
            raise QueryFailed("Athena error", "Query exhausted resources at this scale factor", may_quote_data=True)
        return answer(engine, query)

    monkeypatch.setattr(duckdb_engine.DuckDbEngine, "query", with_room_for_one)
    results = on_duckdb.check(contract_text(PROPERTIES), t=ROWS)
    assert results.not_passing == {"t.code:unique": ("fail", 1)}
    assert [query.count("DISTINCT") for query in queries_of(results)[:4]] == [2, 0, 1, 1]


@pytest.mark.parametrize(
    "key",
    [
        "i % 90 - 50",
        "(i % 90) * 1000000007",
        "i % 90 + 9223372036854775000",
        "'k' || i % 90",
        "DATE '2026-01-01' + (i % 90)::INT",
    ],
)
def test_the_cheaper_counts_of_repeated_keys_are_exact(on_duckdb, monkeypatch, key):
    monkeypatch.setattr("lakepact.sources.files.source.LARGE_BYTES", 0)
    properties = [{"name": "k", "unique": True, "primaryKey": True}, {"name": "half", "primaryKey": True}]
    rows = f"SELECT CASE WHEN i <> 1 THEN {key} END AS k, i // 95 AS half FROM range(100) r(i)"
    results = on_duckdb.check(contract_text(properties), t=rows)
    assert results.not_passing == {"t.k:unique": ("fail", 9), "t:primaryKey": ("fail", 5)}
    assert "DISTINCT" not in queries_of(results)[0]


@given(st.lists(st.lists(st.tuples(st.integers(0, 12), st.integers(0, 3)), min_size=1, max_size=3), max_size=5))
def test_partitions_are_proved_apart_only_if_no_key_is_in_two(partitions):
    ends = [[str(end(column)) for column in zip(*keys, strict=True) for end in (min, max)] for keys in partitions]
    if are_apart([Ends((), Decimal)] * 2, ends):
        assert sum(len(set(keys)) for keys in partitions) == len({key for keys in partitions for key in keys})


def test_each_column_of_a_key_may_tell_some_partitions_apart():
    by_day_then_number = [["1", "1", "0", "9"], ["1", "1", "10", "20"], ["2", "2", "0", "20"]]
    assert are_apart([Ends((), Decimal)] * 2, by_day_then_number)


def test_a_stored_document_is_used_only_as_it_was_left(tmp_path):
    store, key, other = FolderStore(tmp_path / "store"), "a" * 64, "b" * 64
    save_state(store, key, {"count": 3})
    document = store.get(key)
    valid("measurements", document)
    assert load_state(store, key) == {"count": 3}
    store.put(other, document)
    assert load_state(store, other) is None
    for text in [
        "",
        "[]",
        json.dumps(document | {"content": {"count": 0}}),
        json.dumps(document | {"written_by": "0"}),
    ]:
        (tmp_path / "store" / f"{key}.json").write_text(text)
        assert load_state(store, key) is None
    save_state(FolderStore(tmp_path / "store" / f"{key}.json" / "not a folder"), key, {})


@pytest.mark.parametrize(("scanned", "dollars"), [(0, "0.00005"), (10_000_001, "0.000055"), (10**12, "5")])
def test_a_query_costs_whole_megabytes_and_at_least_ten(scanned, dollars):
    assert dollars_for(scanned) == Decimal(dollars)
