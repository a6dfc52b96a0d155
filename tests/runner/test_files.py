"""`check` on local files, at the edges of what it is given."""

import pytest

from lakepact.engines.duckdb.engine import DuckDbEngine
from tests.support.commands import lakepact
from tests.support.contracts import contract_text
from tests.support.engines import write_parquet


@pytest.fixture
def contract(tmp_path):
    fresh = [{"property": "latency", "value": 1, "unit": unit, "element": "t.day"} for unit in ("d", "month")]
    (path := tmp_path / "contract.yaml").write_text(
        contract_text([{"name": "day", "logicalType": "date"}], slaProperties=fresh)
    )
    return path


@pytest.mark.parametrize(
    ("as_of", "exit_code"), [("9999-12-31", 0), ("9999-12-31T23:59:59Z", 0), ("0002-01-01", 1), ("0001-01-01", 2)]
)
def test_the_as_of_time_may_be_at_either_end_of_the_calendar(contract, tmp_path, as_of, exit_code):
    data = write_parquet(tmp_path / "t.parquet", "SELECT DATE '9999-12-31' AS day")
    assert lakepact("check", contract, data, "--as-of", as_of, "--out", tmp_path / "site").exit_code == exit_code


@pytest.mark.parametrize("argument", ["", " ", "t="])
def test_an_empty_path_is_refused(contract, argument):
    done = lakepact("check", contract, argument)
    assert done.exit_code == 2
    assert "is empty" in done.output


def test_a_file_that_changes_under_the_run_is_not_vouched_for(contract, tmp_path, monkeypatch):
    def then_add_a_file(engine, query, answer=DuckDbEngine.query):
        write_parquet(tmp_path / "t" / "late.parquet", "SELECT DATE '2026-06-15' AS day")
        return answer(engine, query)

    write_parquet(tmp_path / "t" / "0.parquet", "SELECT DATE '2026-06-15' AS day")
    monkeypatch.setattr(DuckDbEngine, "query", then_add_a_file)
    assert (
        "changed during the run, so what was measured on it is attested"
        in lakepact("check", contract, tmp_path / "t").output
    )
