"""A folder of Parquet files is read one new file at a time, and never gives a stale result."""

import os
import time

import pytest

from lakepact.api import as_of_time
from lakepact.engines.duckdb.connection import connect
from lakepact.model.targets import LocalFiles
from lakepact.records import to_json
from lakepact.runner.context import RunContext
from lakepact.runner.contract import check_contract
from lakepact.sources.files import source, versions
from lakepact.sources.source import Sources
from lakepact.storage.measurements import FolderStore
from tests.support.contracts import AS_OF, compiled, contract_text
from tests.support.engines import write_parquet

CONTRACT = contract_text(
    """
    properties:
      - {name: id, logicalType: integer, primaryKey: true}
      - {name: code, logicalType: string, unique: true}
      - {name: amount, logicalType: integer, required: true, logicalTypeOptions: {minimum: 0}}
    quality:
      - {id: mean, type: sql, query: "SELECT avg(amount) FROM {object}", mustBeLessThan: 100}
    """
)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "LARGE_BYTES", 0)
    monkeypatch.setattr(versions, "_LONGEST_TICK", 0)
    for day in (1, 2, 3):
        write_day(tmp_path / "t", day)
    return tmp_path / "t"


def write_day(folder, day, key="{day} * 100 + i", amount="i"):
    path = folder / f"day=2026-06-0{day}" / "part.parquet"
    path.parent.mkdir(parents=True, exist_ok=True)
    key = key.format(day=day)
    with connect() as connection:
        rows = connection.sql(f"SELECT {key} AS id, 'c' || ({key}) AS code, {amount} AS amount FROM range(10) r(i)")
        rows.write_parquet(str(path), compression="uncompressed")
    return path


def check(folder, text=CONTRACT, **options):
    """The files that were read, the results, and the queries."""
    contract = compiled(text)
    with Sources() as sources:
        targets, store = {contract.suites[0].object: LocalFiles((str(folder),))}, FolderStore(folder.parent / "cache")
        run_context = RunContext(sources, as_of_time(AS_OF), targets=targets, store=store, **options)
        report = check_contract(contract, run_context)
    results = {clause.id: to_json(clause) | {"reused_from": None, "query": None} for clause in report.clauses}
    (run,) = report.runs
    return run.partitions and to_json(run.partitions), results, run.queries


def test_only_a_new_file_is_read(folder):
    assert check(folder)[0] == {"total": 3, "read": 3}
    assert check(folder)[2] == []
    write_day(folder, 4)
    read, results, queries = check(folder)
    assert read == {"total": 4, "read": 1}
    (query,) = queries
    assert 'WHERE ("lakepact index" IN (3))' in query
    assert results == check(folder, is_full=True)[1]


@pytest.mark.parametrize(
    ("change", "broken"),
    [({"amount": "i - 1"}, {"t.amount:minimum"}), ({"key": "105 + i"}, {"t:primaryKey", "t.code:unique"})],
)
def test_a_file_rewritten_with_the_same_size_and_time_is_read_again(folder, change, broken):
    path = folder / "day=2026-06-02" / "part.parquet"
    before = path.stat()
    check(folder)
    other = write_day(folder.parent / "other", 2, **change)
    time.sleep(0.02)
    with path.open("r+b") as same_file:
        same_file.write(other.read_bytes())
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (path.stat().st_size, path.stat().st_mtime_ns) == (before.st_size, before.st_mtime_ns)
    results = check(folder)[1]
    assert {key for key, result in results.items() if result["state"] == "fail"} == broken
    assert results == check(folder)[1] == check(folder, is_full=True)[1]


def test_a_broken_clauses_periods_are_reused_too(folder):
    write_day(folder, 2, amount="i - 3")
    check(folder)
    assert check(folder)[2] == []
    write_day(folder, 4, amount="i - 1")
    _, results, queries = check(folder)
    assert all('"lakepact index" IN (3)' in query for query in queries)
    assert [period["observed"] for period in results["t.amount:minimum"]["periods"]] == [1, 3]
    assert results == check(folder, is_full=True)[1]


def test_a_deleted_file_no_longer_counts(folder):
    spoiled = write_day(folder, 4, amount="-1")
    assert check(folder)[1]["t.amount:minimum"]["observed"] == 10
    spoiled.unlink()
    read, results, _ = check(folder)
    assert (read["read"], results["t.amount:minimum"]["state"]) == (0, "pass")


def test_a_file_that_was_written_a_moment_ago_is_not_trusted(folder, monkeypatch):
    monkeypatch.setattr(versions, "_LONGEST_TICK", 10**15)
    check(folder)
    assert check(folder)[0] == {"total": 3, "read": 3}


def test_nothing_is_reused_where_change_times_are_coarse(folder, monkeypatch):
    monkeypatch.setattr(versions, "_COARSE", 1)
    assert check(folder)[2] == check(folder)[2] != []


def test_repeats_in_one_file_are_never_taken_for_distinct_keys(folder):
    write_day(folder, 2, key="200 + i // 2")
    check(folder)
    write_day(folder, 4)
    assert check(folder)[1]["t:primaryKey"]["observed"] == 5
    write_day(folder, 2)
    write_day(folder, 5, key="500 + i // 5")
    assert check(folder)[1]["t:primaryKey"]["observed"] == 8


@pytest.mark.parametrize(
    "value",
    [
        "avg(amount * 0.1)",
        "avg(amount / 8) + count_if(amount > 3)",
        "sum(amount * 0.01) FILTER (id > 200)",
        "length(max(code)) + sum(id)",
        "date_diff('hour', TIMESTAMP '2026-01-01', max(TIMESTAMP '2026-01-01' + to_hours(id)))",
        "year(min(DATE '0001-01-01' - CAST(id * 3 AS INTEGER)))",
        "ascii(min(IF(id < 200, 'a', 'B') COLLATE nocase))",
        "coalesce(max(id) FILTER (id < 0), -1)",
    ],
)
def test_a_rule_merged_from_files_has_the_value_of_one_scan(folder, monkeypatch, value):
    rule = {"id": "rule", "type": "sql", "query": f"SELECT {value} FROM {{object}}", "mustBe": 0}
    text = contract_text({"quality": [rule]})
    merged = check(folder, text)[1]["t:rule"]
    monkeypatch.setattr(source, "LARGE_BYTES", 2**40)
    assert merged["state"] == "fail"
    assert merged == check(folder, text)[1]["t:rule"]


def test_groups_merged_from_files_keep_their_samples_though_a_filter_empties_one(folder, monkeypatch):
    scope = {"predicate": "amount < 9", "where": "id < 300", "groupBy": "day"}
    rule = {"id": "rule", "type": "custom", "engine": "lakepact", "implementation": scope}
    properties = [{"name": "amount", "logicalType": "integer"}, {"name": "day", "logicalType": "date"}]
    text = contract_text({"properties": properties, "quality": [rule]})
    merged = check(folder, text)[1]["t:rule"]
    assert (merged["observed"], [sample["value"] for sample in merged["samples"]]) == (2, ["9", "9"])
    monkeypatch.setattr(source, "LARGE_BYTES", 2**40)
    assert merged == check(folder, text)[1]["t:rule"]


def test_a_relationship_reads_only_a_new_file_and_has_periods(folder, tmp_path):
    child = {
        "name": "t",
        "properties": [{"name": "amount", "logicalType": "integer", "relationships": [{"to": "p.n"}]}],
    }
    parent = {"name": "p", "properties": [{"name": "n", "logicalType": "integer"}]}
    contract, parents = compiled(contract_text(schema=[child, parent])), tmp_path / "p"
    for n in range(2):
        write_parquet(parents / f"{n}.parquet", "SELECT range AS n FROM range(10)")

    def run():
        paths = zip(contract.suites, (folder, parents), strict=True)
        targets = {suite.object: LocalFiles((str(path),)) for suite, path in paths}
        with Sources() as sources:
            context = RunContext(sources, as_of_time(AS_OF), targets=targets, store=FolderStore(tmp_path / "cache"))
            return check_contract(contract, context).runs[0]

    run()
    write_day(folder, 4, amount="i + 2")
    later = run()
    (orphans,) = [clause for clause in later.clauses if clause.id == "t.amount:foreignKey"]
    assert to_json(orphans.periods) == [{"period": "2026-06-04", "observed": 2, "rows": 10}]
    assert '"lakepact index" IN (3)' in next(query for query in later.queries if "LEFT JOIN" in query)


def test_a_file_that_sorts_before_the_others_is_read_alone_too(folder):
    write_day(folder, 2, amount="i - 2")
    check(folder)
    write_day(folder, 0, amount="i - 3")
    read, results, _ = check(folder)
    assert (read, results["t.amount:minimum"]["observed"]) == ({"total": 4, "read": 1}, 5)
    assert results == check(folder, is_full=True)[1]
