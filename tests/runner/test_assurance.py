"""A result is about the data that it names, whatever is written meanwhile."""

import json

import pytest

from lakepact.engines.engine import StillRunning
from lakepact.runner import contract
from tests.sources.glue.tables import ID
from tests.support.commands import lakepact

COUNTED_APART = {"id": "count", "type": "sql", "query": "SELECT count(*) FROM (SELECT * FROM t)", "mustBe": 1}


@pytest.fixture
def iceberg(lake):
    lake.execute(f"CREATE TABLE iceberg.{lake.name}.t AS SELECT 1 AS id")
    return lambda: lake.execute(f"INSERT INTO iceberg.{lake.name}.t VALUES NULL")


@pytest.fixture
def interrupt(lake, athena, monkeypatch):
    """Begins a run, and leaves it as soon as its first query is under way. That query ends."""

    def begin():
        with monkeypatch.context() as patch:
            patch.setattr(athena, "patience", 0)
            patch.setattr(contract, "Unavailable", ())
            with pytest.raises(StillRunning):
                lake.check([ID], run_id=lake.name, seconds_left=lambda: 0)
        assert [*athena.executions.values()][-1].ended.wait(120)

    return begin


def test_a_row_written_to_an_iceberg_table_in_mid_run_does_not_change_that_run(lake, iceberg, tmp_path):
    def write_between_queries(doing):
        if "checking t:count" in doing:
            iceberg()

    shape = {"properties": [ID], "quality": [COUNTED_APART]}
    during = lake.check(shape, progress=write_between_queries)
    assert (during.not_passing, during.run.changed, during["t:count"].assurance) == ({}, [], "verified")
    assert [f"FOR VERSION AS OF {during.run.snapshot.id}" in query for query in during.run.queries] == [True, True]

    (path := tmp_path / "contract.yaml").write_text(lake.contract([ID]))
    assert lakepact("check", path).exit_code == 1
    older = lakepact("check", path, "--snapshot", during.run.snapshot.id)
    assert older.exit_code == 0
    assert f"at snapshot {during.run.snapshot.id}" in older.output
    unknown = lakepact("check", path, "--snapshot", 7)
    assert unknown.exit_code == 2
    assert "snapshot 7: it may have expired" in unknown.output


def test_an_iceberg_table_stays_pinned_after_its_columns_change(lake, iceberg):
    lake.execute(f"ALTER TABLE iceberg.{lake.name}.t RENAME COLUMN id TO number")
    lake.execute(f"ALTER TABLE iceberg.{lake.name}.t ADD COLUMN id bigint")
    results = lake.check([ID, {"name": "number", "required": True}])
    assert results.not_passing == {"t.id:required": ("fail", 1)}
    assert f"FOR VERSION AS OF {results.run.snapshot.id}" in results.run.queries[0]


def test_a_resumed_run_keeps_its_iceberg_snapshot(lake, athena, iceberg, interrupt):
    (first,) = lake.execute(f'SELECT snapshot_id FROM iceberg.{lake.name}."t$snapshots"')
    interrupt()
    iceberg()
    started = len(athena.executions)
    resumed = lake.check([ID], run_id=lake.name)
    assert (resumed.not_passing, resumed.run.snapshot.id, len(athena.executions)) == ({}, first, started)


def test_a_resumed_run_does_not_vouch_for_files_that_came_later(lake, athena, interrupt):
    lake.table("id int", "dt string")
    lake.add_day("01", "(1)")
    interrupt()
    lake.add_day("02", "(NULL::INT)")
    started = len(athena.executions)
    resumed = lake.check([ID], run_id=lake.name)
    assert (resumed.run.snapshot, resumed.run.changed) == (None, [f"{lake.name}.t"])
    assert (resumed["t.id:required"].assurance, len(athena.executions)) == ("attested", started)
    assert lake.check([ID]).of("t.id:required") == ("fail", 1)


def test_no_measurement_is_stored_of_a_table_that_changed_under_the_run(lake):
    def replace_the_file(doing):
        if "scanning" in doing:
            lake.put_parquet("t/0.parquet", "SELECT 1 AS id")

    lake.table("id int")
    lake.put_parquet("t/0.parquet", "SELECT NULL::INT AS id")
    results = lake.check([ID], progress=replace_the_file)
    assert (results.run.snapshot, results.run.changed) == (None, [f"{lake.name}.t"])
    assert {result.assurance for result in results.values()} == {"attested"}
    # A file's columns are kept by its ETag, so they stay true.
    assert [*json.loads(lake.stored_text)["content"]] == ["written", "schemas"]
