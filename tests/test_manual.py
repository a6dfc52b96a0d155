"""The manual says what the product does."""

import sys
import types

import pytest

import lakepact as library
from lakepact.checks import string_formats
from lakepact.contracts.rules import great_expectations
from lakepact.model.settings import SETTINGS
from tests.support.manual import assert_prints_what_it_shows, blocks, page, write_shown_files
from tests.support.schemas import ROOT

SCHEMAS = [path.name.removesuffix(".schema.json") for path in sorted((ROOT / "schemas").iterdir())]


@pytest.mark.parametrize("name", ["index", "contracts", "changing", "failing-rows", "periods", "suite-files"])
def test_each_example_prints_what_it_shows(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_shown_files(name)
    assert_prints_what_it_shows(name)


@pytest.mark.parametrize(("period", "is_loaded"), [("05/01/2026", True), ("2026-05-01", False)])
def test_the_airflow_recipe_loads_only_what_passes(tmp_path, monkeypatch, period, is_loaded):
    def decorator(function=None, **_):
        """Airflow's `dag` and `task`, if they ran each body as it was called."""
        return function or decorator

    monkeypatch.setitem(sys.modules, "airflow", types.ModuleType("airflow"))
    monkeypatch.setitem(sys.modules, "airflow.sdk", types.SimpleNamespace(dag=decorator, task=decorator))
    (tmp_path / "wells.yaml").write_text(blocks("index", "yaml")[0])
    (tmp_path / "export.csv").write_text(f"api_number,period,volume_bbl\n0501700001,{period},1\n")
    recipe = blocks("python", "python")[-1].replace("/opt/wells", str(tmp_path))
    if is_loaded:
        exec(recipe, {})
    else:
        with pytest.raises(library.CheckFailed, match=r"production\.period:type"):
            exec(recipe, {})
    assert (tmp_path / "loaded.csv").exists() is is_loaded


def test_the_reference_names_every_setting_format_and_expectation():
    reference = page("settings") + page("clauses") + page("other-tools")
    names = [*(f"lakepact.{setting}" for setting in SETTINGS), *string_formats.NAMES]
    names += [name.removeprefix("expect_") for name in great_expectations.NAMES]
    assert [name for name in names if f"`{name}`" not in reference] == []


@pytest.mark.parametrize("name", SCHEMAS)
def test_the_manual_lists_each_schema(name):
    assert f"`{name}`" in page("formats")
