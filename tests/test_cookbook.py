"""Each of the cookbook's samples gives the result that the page says it does."""

import json
import re
from pathlib import Path

import duckdb
import pytest

from tests.support.commands import lakepact
from tests.support.manual import blocks, page

STATES = {"Passes": "pass", "Warns": "warn", "Fails": "fail"}
RECIPES = dict(section.split("\n", 1) for section in page("cookbook").split("\n### ")[1:])
AS_OF = re.search(r"--as-of \S+", page("cookbook"))[0].split()


def samples(title):
    """Each CSV block of a recipe, with the line that introduces it."""
    return re.findall(r"([^\n]+):\n\n```csv\n(.*?)```", RECIPES[title], re.DOTALL)


def results(title):
    """For each sample: the state that it should have, the clauses that should have it, and the command's result."""
    recipe = re.search(r"```yaml\n(.*?)```", RECIPES[title], re.DOTALL)[1]
    Path("orders.yaml").write_text(blocks("cookbook", "yaml")[0] + recipe)
    command = ["gate", "--into", "released"] if "action: quarantine" in recipe else ["check"]
    other_tables = []
    for introduction, rows in samples(title):
        names = re.findall("`(.+?)`", introduction)
        if introduction.endswith(".csv`"):
            Path(names[0]).write_text(rows)
            other_tables += names
        else:
            Path("orders.csv").write_text(rows)
            done = lakepact(*command, "orders.yaml", "orders.csv", *other_tables, *AS_OF, "--format", "json")
            yield STATES[re.match(r"\w+", introduction)[0]], set(names), done


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("title", RECIPES)
def test_each_sample_has_the_result_that_is_stated(title):
    shown = set()
    for state, clause_ids, done in results(title):
        assert done.exit_code == (1 if state == "fail" else 0), done.output
        states = {clause["id"]: clause["state"] for clause in done.json["clauses"]}
        assert done.json["state"] == state
        assert {*states.values()} <= {"pass", "warn", "fail", "metadata"}
        assert {key for key, found in states.items() if found == state != "pass"} == clause_ids
        shown.add(state)
    assert {"pass", "fail"} <= shown


def test_quarantine_splits_the_rows_as_stated():
    next(done for state, _, done in results("Quarantine bad rows and load the rest") if state == "warn")
    latest = Path("released", json.loads(Path("released/latest.json").read_text())["path"])
    assert duckdb.sql(f"SELECT id FROM '{latest}/data.parquet' ORDER BY id").fetchall() == [(1,), (3,)]
    assert duckdb.sql("SELECT id FROM 'released/quarantine/*/rows.parquet'").fetchall() == [("2",)]


def test_personal_data_is_masked():
    *_, (_, _, done) = results("Check personal data without showing it")
    assert "(masked)" in done.stdout
    assert "ada.example" not in done.output
