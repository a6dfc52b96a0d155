from pathlib import Path

import pytest

from lakepact.results.verdicts import WORST_FIRST
from tests.support.commands import lakepact


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, encoding="utf-8")


def imported(tool, *arguments):
    done = lakepact("import", tool, *arguments, "--out", "out", "--format", "json")
    assert done.exit_code == 0, done.output
    return done.json


def verdicts(tests, *arguments):
    """By each test's name, the worst state of its clauses, and why."""
    reports = lakepact("check", "out", *arguments, "--format", "json").json
    clauses = {(report["contract"]["id"], clause["id"]): clause for report in reports for clause in report["clauses"]}
    found = {}
    for test in tests:
        own = [clauses[test["contract"], clause] for clause in test["clauses"]]
        worst = min(own, key=lambda clause: WORST_FIRST.index(clause["state"]), default=None)
        found[test["name"]] = (worst["state"], worst["reason"]) if worst else ("not carried", test["reason"])
    return found
