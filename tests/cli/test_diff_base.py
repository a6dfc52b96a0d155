"""`lakepact diff --base`, and the GitHub Action that runs it."""

import os
import shlex
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.support.commands import command_line, lakepact
from tests.support.contracts import contract_text
from tests.support.schemas import ROOT, valid

WHOLE, NARROW = "[{name: id, required: true}, {name: note}]", "[{name: id, required: true}]"
ORDERS = "contracts/shop/orders.yaml"
SUITE = "kind: Suite\nid: tuned\ncontract: case\nclauses: {'t.id:required': {disabled: true}}\n"
PRODUCT = """
apiVersion: v1.0.0
kind: DataProduct
id: revenue
status: active
inputPorts: [{name: orders, version: 1.0.0, contractId: case}]
"""


def git(*arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    return subprocess.run(["git", *identity, *arguments], check=True, capture_output=True, text=True).stdout.strip()


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).unlink() if text is None else Path(name).write_text(text)


def commit(files):
    write(files)
    git("add", "-A")
    git("commit", "-m", "change")


def compare(*flags, folder="contracts", base="main"):
    done = lakepact("diff", "--base", base, folder, *flags, "--format", "json")
    return done.exit_code, valid("diff", done.json)


def kinds(report):
    return {contract["id"]: contract["kind"] for contract in report["contracts"]}


@pytest.fixture(autouse=True)
def repository(tmp_path, monkeypatch):
    (tmp_path / "repository").mkdir()
    monkeypatch.chdir(tmp_path / "repository")
    git("init", "-b", "main")
    commit({ORDERS: contract_text(WHOLE), "contracts/finance/revenue.yaml": PRODUCT})


def test_a_deleted_contract_fails_and_names_its_consumers():
    write({ORDERS: None})
    status = git("status", "--porcelain")
    exit_code, report = compare("--allow-major")
    assert (exit_code, kinds(report)) == (1, {"case": "deleted"})
    assert report["contracts"][0]["consumers"] == [{"kind": "product", "id": "revenue", "team": "finance"}]
    assert git("status", "--porcelain") == status


def test_a_deleted_folder_fails():
    git("rm", "-r", "contracts")
    assert compare()[0] == 1


def test_a_retired_contract_may_be_deleted():
    write({ORDERS: contract_text(WHOLE, version="2.0.0", status="retired")})
    assert compare("--allow-major")[0] == 0
    commit({})
    write({ORDERS: None})
    assert compare()[0] == 0


@pytest.mark.parametrize(
    ("version", "flags", "exit_code"),
    [("1.1.0", [], 1), ("1.1.0", ["--allow-major"], 1), ("2.0.0", [], 1), ("2.0.0", ["--allow-major"], 0)],
)
def test_a_renamed_file_that_drops_a_column_needs_a_major_version_and_the_flag(version, flags, exit_code):
    write({ORDERS: None, "contracts/shop/eu/sales é.yml": contract_text(NARROW, version=version)})
    found, report = compare(*flags)
    assert (found, report["contracts"][0]["diff"]["changes"][0]["subject"]) == (exit_code, "t.note")
    Path("old.yaml").write_text(contract_text(WHOLE))
    assert lakepact("diff", "old.yaml", "contracts/shop/eu/sales é.yml", *flags).exit_code == exit_code


@pytest.mark.parametrize(
    ("files", "exit_code", "expected"),
    [
        ({"contracts/shop/sample.json": "[1]", "contracts/notes.yaml": "a: 1"}, 0, {}),
        ({ORDERS: "# a comment\n" + contract_text(WHOLE)}, 0, {}),
        ({ORDERS: None, "contracts/shop/sales.yaml": contract_text(WHOLE)}, 0, {"case": "moved"}),
        ({ORDERS: contract_text(WHOLE, version="1.0.1", name="Orders")}, 0, {"case": "changed"}),
        ({"contracts/shop/new.yaml": contract_text(WHOLE, id="new")}, 0, {"new": "added"}),
        ({ORDERS: contract_text(WHOLE, id="new")}, 1, {"case": "deleted", "new": "added"}),
        ({"contracts/shop/v2.yaml": contract_text(NARROW, version="2.0.0")}, 1, {"case": "changed"}),
        ({"contracts/shop/tuned.yaml": SUITE}, 1, {"case": "changed"}),
    ],
)
def test_contracts_are_matched_by_id(files, exit_code, expected):
    write(files)
    found, report = compare()
    assert (found, kinds(report), report["passes"]) == (exit_code, expected, exit_code == 0)


def test_deleting_a_suite_file_withdraws_its_checks():
    commit({"contracts/shop/s.yaml": "kind: Suite\nid: s\ncontract: case\nchecks: [{id: a, predicate: id > '0'}]\n"})
    write({"contracts/shop/s.yaml": None})
    assert compare()[0] == 1


def test_a_suite_that_stands_alone_needs_only_the_flag():
    commit({"contracts/shop/s.yaml": "kind: Suite\nid: s\ntarget: shop.t\n"})
    write({"contracts/shop/s.yaml": None})
    assert (compare()[0], compare("--allow-major")[0]) == (1, 0)


@pytest.mark.parametrize(
    ("file", "text", "cause"),
    [
        (ORDERS, contract_text(WHOLE, name="Orders"), "version 1.0.0 is already stored with other content"),
        (ORDERS, contract_text(WHOLE, version="1.0.1", schema=7), "schema"),
        (ORDERS, "", ""),
        ("contracts/shop/new.yaml", "id: new\n", "this is not a data contract"),
        ("contracts/shop/new.yaml", contract_text(WHOLE, id="x" * 1001), "at most 1,000 characters"),
        ("contracts/web/orders.yaml", contract_text(WHOLE, version="1.0.1"), "belongs to the team shop"),
        ("contracts/shop/s.yaml", "kind: Suite\nid: case\ntarget: shop.t\n", "cannot share one"),
        ("contracts/teams.yaml", "teams: 7\n", "teams"),
    ],
)
def test_what_an_upload_would_refuse_fails(file, text, cause):
    write({file: text})
    exit_code, report = compare("--allow-major")
    (refused,) = report["refused"]
    assert (exit_code, refused["file"]) == (2, file)
    assert cause in str(refused["diagnostics"])
    assert file in lakepact("diff", "--base", "main", "contracts").stdout


def test_relative_paths_and_files_outside_the_folder_mean_the_same_on_both_sides(monkeypatch):
    child = [{"name": "id", "relationships": [{"to": "../../shared/parent.yaml#/schema/t/properties/id"}]}]
    server = {"server": "here", "type": "local", "path": "data/t.csv", "format": "csv"}
    commit({"shared/parent.yaml": contract_text(WHOLE, id="parent"), ORDERS: contract_text(child, servers=[server])})
    monkeypatch.chdir("contracts/shop")
    exit_code, report = compare(folder=".")
    assert (exit_code, report["contracts"]) == (0, [])


def test_what_the_base_gained_after_the_branch_left_it_is_not_deleted():
    git("branch", "work")
    commit({"contracts/shop/new.yaml": contract_text(WHOLE, id="new")})
    git("checkout", "work")
    assert compare()[0] == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--base", "mian", "contracts"], "Git has no commit 'mian'"),
        (["--base=--all", "contracts"], "Git has no commit '--all'"),
        (["--base", "main", "contratcs"], "holds no contract"),
        (["--base", "main", ORDERS], "is a file"),
        (["--base", "main", ".."], "Git cannot read"),
        (["contracts"], "or one folder with --base"),
    ],
)
def test_a_call_that_compares_nothing_is_refused(arguments, cause):
    done = lakepact("diff", *arguments)
    assert (done.exit_code, cause in done.output) == (2, True)


def test_markdown_keeps_a_contracts_text_as_text():
    commit({ORDERS: contract_text([{"name": "id"}, {"name": "`<b>@all\n# x"}])})
    write({ORDERS: contract_text("[{name: id}]", version="1.1.0")})
    lines = lakepact("diff", "--base", "main", "contracts", "--format", "markdown").stdout.splitlines()
    assert "- **breaking** `` t.`<b>@all\\n# x ``: `the property is removed`" in lines
    assert "Consumers: `product revenue (team finance)`" in lines


@pytest.mark.parametrize(("allow_major", "exit_code"), [("false", 1), ("true", 0)])
def test_the_action_compares_a_shallow_checkout(tmp_path, allow_major, exit_code):
    base = git("rev-parse", "HEAD")
    commit({ORDERS: contract_text(NARROW, version="2.0.0")})
    git("clone", "--depth", "1", Path.cwd().as_uri(), "../checkout")
    installed, summary = tmp_path / "lakepact/bin/lakepact", tmp_path / "summary.md"
    write({installed: f'#!/bin/sh\nexec {shlex.join(command_line())} "$@"\n'})
    installed.chmod(0o755)
    script = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"][-1]["run"]
    inputs = {"FOLDER": "contracts", "BASE": base, "ALLOW_MAJOR": allow_major}
    environment = {**os.environ, **inputs, "RUNNER_TEMP": str(tmp_path), "GITHUB_STEP_SUMMARY": str(summary)}
    done = subprocess.run(["bash", "-eo", "pipefail", "-c", script], cwd="../checkout", env=environment, check=False)
    assert (done.returncode, "**breaking** `t.note`" in summary.read_text()) == (exit_code, True)
