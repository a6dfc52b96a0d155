"""Athena can say which file a row is in, through every kind of relation that wraps a table."""

import pytest

from lakepact.api import as_of_time
from lakepact.engines.engine import AthenaOptions
from lakepact.runner.context import RunContext
from lakepact.sources.source import Sources
from tests.sources.glue.tables import HEADER, ID, OPEN_CSV, OPENX_JSON
from tests.support.contracts import AS_OF, compiled
from tests.support.engines import SCRATCH


def files_of_rows(lake, properties=(ID,), server=None):
    (suite,) = compiled(lake.contract({"properties": [*properties]}, server)).suites
    with Sources(AthenaOptions(scratch_database=SCRATCH)) as sources:
        run_context = RunContext(sources, as_of_time(AS_OF))
        engine = run_context.engine_for(suite.object)
        rows = run_context.rows(engine, suite.object)
        file = rows.table.file_of_row
        return file and [row[0] for row in engine.query(rows.select([file])).rows]


@pytest.mark.parametrize(
    ("serde", "settings", "content"),
    [(OPEN_CSV, HEADER, "id\n1\n"), (OPENX_JSON, {}, '{"id": 1}\n\n')],
    ids=["csv", "json"],
)
def test_of_a_text_table(lake, serde, settings, content):
    lake.table("id int", serde=serde, settings=settings)
    lake.put("t/a.txt", content)
    assert files_of_rows(lake) == ["a.txt"]


def test_of_parquet_unless_a_folder_is_named_after_a_sensitive_value(lake):
    lake.table("id int, code varchar(3)", "dt string")
    lake.add_day("2026-06-01", "(1, 'a')", "id, code")
    path = {"server": "prod", "type": "s3", "location": lake.uri("t/"), "format": "parquet"}
    assert files_of_rows(lake) == files_of_rows(lake, server=path) == ["dt=2026-06-01/0.parquet"]
    assert files_of_rows(lake, [ID, {"name": "dt", "classification": "pii"}]) is None
