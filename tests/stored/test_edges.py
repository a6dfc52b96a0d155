"""The awkward things that 0.1.0 stored open, whole, and its results still count."""

import json
import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest

from lakepact.stack.delivery import receive
from lakepact.stack.keys import ContractKey
from lakepact.stack.stored_contracts import load
from tests.stored.edges import EDGES, PURPOSE, ROWS, fill_lake, in_windows_1252, with_prose
from tests.stored.keeping import restore
from tests.support.commands import lakepact
from tests.support.schemas import valid
from tests.support.stacks import travel

CAPTURED = datetime(2026, 12, 30, 0, 33, tzinfo=UTC)
UNCHANGED = ("cafes", "prose")


@pytest.fixture
def upgraded(stack, cloud, tmp_path, monkeypatch):
    """A minute after 0.1.0 last wrote to it."""
    travel(monkeypatch, seconds=(CAPTURED - datetime.now(UTC)).total_seconds() + 60)
    fill_lake(tmp_path)
    restore(stack, EDGES / "stack")
    return stack


def measured(stack, contract_id):
    clauses = stack.clauses(contract_id)
    return {key: (clause["state"], clause["observed"], clause.get("checked_at")) for key, clause in clauses.items()}


def test_results_of_unchanged_contracts_are_still_current(upgraded):
    stack, listener = upgraded, upgraded.listen()
    before = {name: (measured(stack, name), stack.incidents(name)) for name in UNCHANGED}
    runs = [run for run in stack.runs() if run["contract"]["id"] in UNCHANGED]
    stack.sweep(full=True)
    assert {name: (measured(stack, name), stack.incidents(name)) for name in UNCHANGED} == before
    assert [run for run in stack.runs() if run["contract"]["id"] in UNCHANGED] == runs
    assert [alert for alert in listener.alerts() if alert["contract"]["id"] in UNCHANGED] == []
    assert [new for new in listener.messages() if any(name in new["text"] for name in UNCHANGED)] == []
    assert (stack.index()["refusals"], stack.compliance("cafes")["purpose"]) == ([], PURPOSE)

    prose = stack.compliance("prose")
    assert ([version["version"] for version in prose["versions"]], prose["version"]) == (["1.0.0", "2.0.0"], "2.0.0")
    assert (prose["blocked_deliveries"], prose["counts"]["not_enforced"]) == (1, 2)
    stack.check_again()
    assert stack.history("prose", "t")["clauses"]["t.id:nullValues"]["runs"]["observed"] == [25, 25, 25]
    assert stack.send("deliveries/sales/prose/t/2.csv", "id\n1\n")["release"]["is_latest"]
    assert stack.incidents("prose")[-1] == ("delivery", False)
    assert stack.stores.activity.releases(ContractKey("sales", "visits"))[0].newest.keys() == {"sla:latency"}


def test_a_site_goes_on_from_what_it_stored(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data = shutil.copytree(EDGES / "site", Path("site")) / "data"
    Path("t.csv").write_text(ROWS)
    for name, text in {"cafes": in_windows_1252().decode("cp1252"), "prose": with_prose("2.0.0")}.items():
        Path(f"{name}.yaml").write_text(text, encoding="utf-8")
        assert lakepact("check", f"{name}.yaml", "t.csv", "--out", "site").exit_code == (name == "prose")
        assert len(json.loads((data / f"contracts/local/{name}.json").read_text())["versions"]) == 1
    history = valid("history", json.loads((data / "history/local/prose/t.json").read_text()))
    assert history["clauses"]["t.id:nullValues"]["runs"] == {"states": "ff", "observed": [25, 25]}
    assert len(valid("index", json.loads((data / "index.json").read_text()))["contracts"]) == 3


def test_a_column_that_is_only_now_sensitive_loses_its_values(upgraded):
    stack = upgraded
    assert "91234" in str(stack.compliance("doses"))
    stack.sweep(full=True)
    assert "91234" not in str([stack.compliance("doses"), stack.history("doses", "t")]).replace(",", "")


def test_an_unchanged_contract_keeps_its_definition(upgraded):
    for name in (*UNCHANGED, "visits"):
        key = ContractKey("sales", name)
        assert {run.definition for run in upgraded.stores.activity.latest_runs(key)} == {
            load(upgraded.stores, key).definition
        }


def test_a_delivery_that_was_answered_is_not_gated_again(upgraded):
    file = "deliveries/sales/doses/t/dose=91234/1.csv"
    assert receive(upgraded.stores, file, upgraded.stores.inbox.history(file)[0].id, open_sources=None) is None
