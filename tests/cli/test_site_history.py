"""What a clause's history keeps of its values."""

import json
from pathlib import Path

import pytest

from tests.support.commands import lakepact
from tests.support.contracts import contract_text
from tests.support.schemas import valid


@pytest.fixture
def checked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def checked(schema_object, values, version="1.0.0"):
        Path("case.yaml").write_text(contract_text(schema_object, version=version))
        Path("t.csv").write_text("n,id\n" + "".join(f"1,{value}\n" for value in values))
        lakepact("check", "case.yaml", "t.csv", "--out", "site")
        return valid("history", json.loads(Path("site/data/history/local/case/t.json").read_text()))["clauses"]

    return checked


@pytest.mark.parametrize(
    ("limit", "counts", "worst"),
    [
        ({"mustBeGreaterThan": 1000}, [900, 10, 500], 10),
        ({"mustBeLessThan": 5}, [10, 900], 900),
        ({"mustBeBetween": [100, 200]}, [210, 10], 10),
    ],
)
def test_a_day_keeps_the_value_furthest_past_its_limit(checked, limit, counts, worst):
    of = {"properties": [{"name": "id"}], "quality": [{"metric": "rowCount", **limit}]}
    *_, clauses = [checked(of, range(count)) for count in counts]
    assert clauses["t:rowCount"]["days"]["observed"] == [worst]


def test_a_count_does_not_turn_into_a_percentage(checked):
    rule, values = {"metric": "nullValues", "mustBeLessThan": 10}, [""] * 7 + [1] * 7
    checked([{"name": "id", "quality": [rule]}], values)
    clause = checked([{"name": "id", "quality": [rule | {"unit": "percent"}]}], values, "2.0.0")["t.id:nullValues"]
    assert clause["runs"] == {"states": "pf", "observed": [7, 50], "units": [None, "percent"]}
    assert (clause["unit"], clause["days"]["observed"]) == ("percent", [50])


def test_a_dropped_clause_forgets_a_column_that_becomes_sensitive(checked):
    rule = {"type": "sql", "name": "top", "query": "SELECT max(id) FROM t", "mustBeLessThan": 2}
    column = {"name": "id", "logicalType": "integer"}
    assert checked({"properties": [column], "quality": [rule]}, [91234])["t:top"]["runs"]["observed"] == [91234]
    clause = checked([column | {"classification": "pii"}], [91234], "2.0.0")["t:top"]
    assert (clause["runs"]["observed"], clause["days"]["observed"]) == ([None, None], [None])
