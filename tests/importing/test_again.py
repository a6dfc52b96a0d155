"""Importing into a folder that an earlier import wrote."""

import json
from pathlib import Path

import jsonschema
import pytest

from tests.importing.conftest import imported, write
from tests.support.commands import lakepact

FILE = Path("out/m.odcs.yaml")


def project(tests, *others):
    models = [{"name": "m", "columns": [{"name": "a", "tests": tests}]}, *({"name": name} for name in others)]
    write({"p/dbt_project.yml": "name: p", "p/models/m.yml": json.dumps({"models": models})})


def again(*flags):
    done = lakepact("import", "dbt", "p", "--out", "out", "--format", "json", *flags)
    return done.exit_code, [contract["state"] for contract in done.json["contracts"]]


@pytest.fixture
def first():
    project(["not_null"])
    return imported("dbt", "p")


def test_nothing_changes_even_with_windows_line_ends(first):
    jsonschema.validate(first, json.loads((Path(__file__).parents[2] / "schemas/import.schema.json").read_text()))
    before = FILE.stat().st_mtime_ns
    assert (again(), FILE.stat().st_mtime_ns) == ((0, ["unchanged"]), before)
    FILE.write_bytes(FILE.read_bytes().replace(b"\n", b"\r\n"))
    assert again() == (0, ["unchanged"])


@pytest.mark.usefixtures("first")
def test_a_changed_project_updates_the_file_and_raises_its_version():
    project([])
    assert again() == (0, ["updated"])
    assert "version: 2.0.0" in FILE.read_text()
    assert again() == (0, ["unchanged"])


@pytest.mark.usefixtures("first")
def test_an_edited_file_is_overwritten_only_when_asked():
    FILE.write_text(edited := FILE.read_text() + "domain: sales\n")
    assert again() == (0, ["kept"])
    project(["not_null", "unique"], "other")
    done = lakepact("import", "dbt", "p", "--out", "out", "--format", "json")
    assert (done.exit_code, [contract["state"] for contract in done.json["contracts"]]) == (1, ["conflict", "created"])
    assert [test["clauses"] for test in done.json["tests"]] == [["m.a:required"], []]
    assert FILE.read_text() == edited
    assert again("--force") == (0, ["updated", "unchanged"])
    assert "unique: true" in FILE.read_text()


def test_a_file_that_no_import_wrote_is_left_alone():
    project(["not_null"])
    write({str(FILE): "mine"})
    assert (again(), FILE.read_text()) == ((1, ["conflict"]), "mine")


def test_the_file_of_a_model_that_is_gone_is_told_of_and_kept():
    project([], "other")
    imported("dbt", "p")
    project([])
    assert [note["file"] for note in imported("dbt", "p")["warnings"]] == ["out/other.odcs.yaml"]
    assert Path("out/other.odcs.yaml").exists()
