import subprocess
from datetime import date, datetime
from pathlib import Path
from xml.etree import ElementTree

import pytest

import lakepact as library
from lakepact.cli import output
from tests.support.commands import command_line, lakepact
from tests.support.contracts import contract_text, settings
from tests.support.schemas import valid

PROPERTIES = [
    {"name": "id", "logicalType": "integer", "primaryKey": True},
    {"name": "code", "logicalType": "string", "logicalTypeOptions": {"maxLength": 2}},
]
PROSE = {"id": "prose", "type": "text", "description": "Trust us"}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("c.yaml").write_text(contract_text({"properties": PROPERTIES, "quality": [PROSE]}))
    Path("good.csv").write_text("id,code\n1,DE\n")
    Path("bad.csv").write_text("id,code\n1,DE\n2,\x1b[31m[bold]<x>\u009b\n", encoding="utf-8")


def test_text_leads_with_what_broke_and_sends_no_control_character():
    done = lakepact("check", "c.yaml", "bad.csv")
    lines = done.stdout.splitlines()
    assert lines[0].split() == ["FAIL", "t.code:maxLength"]
    assert lines[2].strip() == r"line 3: '\x1b[31m[bold]<x>\x9b'  key id='2'"
    assert lines[-1] == "FAIL        case 1.0.0: 1 fail, 9 pass; 1 not enforced"
    assert not {"\x1b", "\x9b"} & set(done.output + lakepact("check", "c.yaml", "bad.csv", "--format", "json").output)


@pytest.mark.parametrize(
    ("data", "exit_code", "tag"), [("good.csv", 0, None), ("bad.csv", 1, "failure"), ("none.csv", 3, "error")]
)
def test_json_and_junit_agree_with_the_exit_code(data, exit_code, tag):
    as_json, as_junit = (lakepact("check", "c.yaml", data, "--format", output) for output in ("json", "junit"))
    assert (as_json.exit_code, as_junit.exit_code) == (exit_code, exit_code)
    counts, suite = valid("check", as_json.json)["counts"], ElementTree.fromstring(as_junit.stdout).find("testsuite")
    assert {element.tag for element in suite.findall("testcase/*")} == {"skipped", tag} - {None}
    totals = {key: int(suite.get(key)) for key in ("failures", "errors", "skipped")}
    assert totals == {"failures": counts.get("fail", 0), "errors": counts.get("unverified", 0), "skipped": 1}


@pytest.mark.parametrize(("data", "exit_code"), [("good.csv", 0), ("none.csv", 3)])
def test_a_reader_that_has_left_does_not_change_the_exit_code(data, exit_code):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command_line("check", "c.yaml", data), **pipes) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", exit_code)


def test_a_contract_with_no_check_is_not_green():
    Path("c.yaml").write_text(contract_text())
    done = lakepact("check", "c.yaml", "--format", "junit")
    assert (done.exit_code, ElementTree.fromstring(done.stdout).get("errors")) == (3, "1")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nowhere.yaml", "good.csv"], "nowhere.yaml cannot be read"),
        ([".", "good.csv"], "good.csv is not a folder"),
        (["c.yaml", "tt=good.csv"], "no object 'tt'"),
        (["c.yaml", "good.csv", "--as-of", "yesterday"], "not ISO 8601"),
        (["c.yaml", "--var", "DB"], "NAME=VALUE"),
        (["c.yaml", "good.csv", "--strict"], "t:prose"),
    ],
)
def test_a_wrong_call_is_refused_in_every_format(arguments, cause):
    text, as_json, as_junit = (
        lakepact("check", *arguments, "--format", output) for output in ("text", "json", "junit")
    )
    assert {text.exit_code, as_json.exit_code, as_junit.exit_code} == {2}
    assert cause in text.output
    assert cause in valid("lint", as_json.json)["diagnostics"][0]["message"]
    assert cause in ElementTree.fromstring(as_junit.stdout).find("*/*/error").text


def test_paths_find_their_objects_by_name_and_an_object_with_none_is_unverified():
    schema = [{"name": name, "properties": PROPERTIES} for name in ("good", "other")]
    Path("c.yaml").write_text(contract_text(schema=schema))
    done = lakepact("check", "c.yaml", "good.csv", "--format", "json")
    assert {suite["name"]: suite["state"] for suite in done.json["suites"]} == {"good": "pass", "other": "unverified"}
    assert "which object is bad.csv for" in lakepact("check", "c.yaml", "bad.csv").output


def test_a_path_with_an_equals_sign_is_a_path():
    Path("day=1").mkdir()
    Path("good.csv").rename("day=1/a.csv")
    assert lakepact("check", "c.yaml", "day=1/a.csv").exit_code == 0


def test_a_local_server_is_read_from_the_contracts_folder_with_its_variables(monkeypatch):
    Path("contracts").mkdir()
    server = {"server": "files", "type": "local", "format": "csv", "path": "../${WHICH:-good}.csv"}
    Path("contracts/c.yaml").write_text(contract_text(PROPERTIES, servers=[server]))
    assert lakepact("check", "contracts/c.yaml").exit_code == 0
    monkeypatch.setenv("WHICH", "bad")
    assert lakepact("check", "contracts/c.yaml").exit_code == 1
    assert lakepact("check", "contracts/c.yaml", "--var", "WHICH=good").exit_code == 0


def test_a_relationship_reaches_a_sibling_contract():
    Path("codes.yaml").write_text(contract_text(schema=[{"name": "codes", "properties": PROPERTIES}], id="codes"))
    link = {"name": "id", "logicalType": "integer", "relationships": [{"to": "codes.yaml#schema/codes/properties/id"}]}
    Path("c.yaml").write_text(contract_text([link], customProperties=settings(extraColumns="allow")))
    result = library.check("c.yaml", {"t": "bad.csv", "codes": "good.csv"})
    assert [(clause.id, clause.observed) for clause in result.clauses if clause.state == "fail"] == [
        ("t.id:foreignKey", 1)
    ]


def test_long_work_shows_progress_in_a_log(monkeypatch, capsys):
    monkeypatch.setattr(output, "QUIET_SECONDS", 0.01)
    with output.spinner() as progress:
        progress("orders: scanning")
        seen = ""
        while "orders: scanning" not in seen:
            out, seen = capsys.readouterr()
            assert out == ""


def test_lint_gives_the_ledger_and_the_artifact_record():
    report = valid("lint", lakepact("lint", "c.yaml", "--format", "json").json)
    assert {clause["state"] for clause in report["clauses"]} == {"not_run", "metadata", "not_enforced"}
    wanted = {
        "family": "odcs",
        "format_version": "v3.2.0",
        "id": "case",
        "status": "active",
        "parsed": True,
        "valid": True,
    }
    assert report["artifact"].items() >= wanted.items()
    assert report["artifact"]["coverage"] == {"enforced": 9, "metadata": 5, "not_enforced": 1, "unverified": 0}


def test_lint_reports_on_every_file_and_fails_if_one_is_refused():
    Path("product.yaml").write_text("{apiVersion: v1.0.0, kind: DataProduct, id: p, status: active}")
    done = lakepact("lint", "c.yaml", "good.csv", "product.yaml", "--format", "json")
    families = [(valid("lint", report)["artifact"]["family"], report["accepted"]) for report in done.json]
    assert (done.exit_code, families) == (2, [("odcs", True), ("unknown", False), ("odps", True)])
    assert "enforced      t:primaryKey: id is unique and never null" in lakepact("lint", "c.yaml").stdout


@pytest.mark.parametrize(
    "data", ["good.csv", Path("good.csv"), ["good.csv"], {"t": "good.csv"}, {"t": [Path("good.csv")]}]
)
def test_the_library_takes_paths_in_any_form(data):
    result = library.check("c.yaml", data)
    result.raise_for_failure()
    assert (result.passed, result.state, bool(result)) == (True, "pass", True)


@pytest.mark.parametrize(
    ("data", "cause"), [("bad.csv", "fail: t.code:maxLength: 1 of 2 rows"), ("none.csv", "unverified")]
)
def test_the_library_raises_for_what_failed_and_for_what_was_not_verified(data, cause):
    result = library.check("c.yaml", data)
    assert not result
    with pytest.raises(library.CheckFailed, match=cause):
        result.raise_for_failure()


def test_the_library_applies_suite_files():
    lenient = "{kind: Suite, id: s, contract: case, clauses: {'t.code:maxLength': {severity: warn}}}"
    Path("s.yaml").write_text(lenient)
    assert [library.check("c.yaml", "bad.csv", suites=suites).state for suites in ("s.yaml", [])] == ["warn", "fail"]
    with pytest.raises(library.Refused, match="not a suite file"):
        library.check("c.yaml", "bad.csv", suites=[Path("c.yaml")])


@pytest.mark.parametrize("data", [[], {}, 7, [(1, "DE")]])
def test_the_library_refuses_what_is_not_paths(data):
    with pytest.raises(library.Refused):
        library.check("c.yaml", data)


@pytest.mark.parametrize("as_of", ["2026-01-02", date(2026, 1, 2), datetime(2026, 1, 2), "2026-01-02T01:00+01:00"])
def test_an_as_of_time_with_no_zone_is_utc(as_of, far_from_utc):
    sla = {"property": "latency", "value": 1, "unit": "d", "element": "t.at"}
    Path("c.yaml").write_text(contract_text("[{name: at, logicalType: timestamp}]", slaProperties=[sla]))
    Path("t.csv").write_text("at\n2026-01-01 18:00\n")
    assert [
        clause.observed
        for clause in library.check("c.yaml", "t.csv", as_of=as_of).clauses
        if clause.id == "sla:latency"
    ] == [6]
