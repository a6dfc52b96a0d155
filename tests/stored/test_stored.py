"""What each release stored opens, whole, in this one. The folders beside this file are never edited."""

import json
import shutil
from pathlib import Path

import pytest

from lakepact import __version__
from tests.stack.shop import FILE
from tests.stored import loads
from tests.stored.capture import HERE, contract, fill_lake
from tests.stored.keeping import restore
from tests.support.commands import lakepact
from tests.support.stacks import on_moto

RELEASES = sorted(folder.parent.name for folder in HERE.glob("*/stack"))
WITH_LOADS = sorted(folder.parent.name for folder in HERE.glob("*/loads"))


def test_this_version_has_its_samples():
    assert __version__ in RELEASES


@pytest.mark.parametrize("release", RELEASES)
def test_releases_reports_bundles_profiles_and_sites_open(release, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(HERE / release / "files", tmp_path / "files"))
    assert lakepact("evidence", "verify", "bundle.zip", Path("bundle.digest").read_text()).exit_code == 0
    assert lakepact("evidence", "report", "verify", "report.json").exit_code == 0
    assert lakepact("evidence", "case.yaml", "--results", "result.json", "--out", "again.zip").exit_code == 0
    assert lakepact("profile", "case.yaml", "t.csv", "--baseline", "previous").exit_code == 0

    released = json.loads(Path("released/latest.json").read_text())["release_id"]
    assert (
        lakepact("gate", "case.yaml", "t.csv", "--into", "released", "--format", "json").json["release"]["id"]
        == released
    )
    assert lakepact("check", "case.yaml", "t.csv", "--out", "site").exit_code == 0
    (history,) = Path("site/data/history").rglob("*.json")
    assert json.loads(history.read_text())["runs"]["states"] == "pp"


@on_moto
@pytest.mark.parametrize("release", RELEASES)
def test_a_stack_goes_on_from_what_it_stored(release, stack, cloud, tmp_path):
    fill_lake(tmp_path)
    restore(stack, HERE / release / "stack")
    listener = stack.listen()
    assert (stack.states(), len(stack.index()["refusals"])) == ({"case": "warn"}, 1)
    assert [node.id for node in stack.stores.published.graph().nodes] == ["case", "report"]

    stack.sweep(full=True)
    assert stack.send(FILE, contract("1.0.1"))["diff"]["old"]["version"] == "1.0.0"
    compliance = stack.compliance("case")
    assert (compliance["state"], len(compliance["versions"]), len(compliance["deliveries"])) == ("warn", 2, 1)
    assert stack.history("case", "t")["runs"]["states"].startswith("ww")
    assert (stack.incidents("case"), listener.alerts()) == ([("t.id:maximum", True)], [])
    assert ([incident["clause_count"] for incident in stack.index()["incidents"]], listener.messages()) == ([1], [])
    assert stack.send("deliveries/sales/case/t/2.csv", "id\n2\n")["release"]["is_latest"]


@pytest.mark.parametrize("release", WITH_LOADS)
def test_known_offenders_and_the_watchs_history_open(release, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(HERE / release / "loads" / "files", tmp_path / "files"))
    assert "1 accepted, 0 new" in lakepact("check", "case.yaml", "t.csv", "--suite", "known.yaml").stdout

    Path("2.csv").write_text(loads.delivery(2))
    assert lakepact("gate", "watched.yaml", "2.csv", "--into", "released").exit_code == 0
    (history,) = Path("released/watch").rglob("*.json")
    assert len(json.loads(history.read_text())["loads"]) == 2


@on_moto
@pytest.mark.parametrize("release", WITH_LOADS)
def test_an_incident_keeps_its_period_and_its_answer(release, stack, cloud, tmp_path):
    loads.fill_lake(tmp_path)
    restore(stack, HERE / release / "loads" / "stack")
    stack.sweep(full=True)
    stack.check_again()
    (incident,) = stack.index()["incidents"]
    assert (incident["periods"], stack.incidents("case")) == (["2026-06-02"], [("t.amount:required", True)])
    assert stack.receipt("responses/sales/1.json")["response"]["reason"] == "a backfill"
