"""A check that is meant for Lakepact and cannot be run never lets data pass."""

from pathlib import Path

import pytest
import yaml

import lakepact as library
from tests.support.commands import lakepact
from tests.support.contracts import compiled, contract_text, settings
from tests.support.schemas import valid

MISTYPED = {"id": "r", "type": "sql", "query": "SELECT count(*) FORM t WHERE id < 0", "mustBe": 0}
LEGACY = "dataContractSpecification: 1.2.0\nid: case\ninfo: {title: Old, version: '1'}\nmodels: {t: {fields: {id: %s}}}"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("t.csv").write_text("id,placed\n-1,2026-01-01\n")


def with_rule(rule, **top):
    return contract_text(f"[{{name: id, logicalType: integer, quality: [{{name: r, {rule}}}]}}]", **top)


def with_expectation(body):
    return with_rule(f"type: custom, engine: great-expectations, implementation: {{{body}}}")


def with_sla(**keys):
    return contract_text("[{name: id}, {name: placed}]", slaProperties=[{"id": "r", "value": 1, "unit": "d", **keys}])


def run(command, text, *arguments):
    Path("contract.yaml").write_text(text)
    return lakepact(command, "contract.yaml", *arguments, "--format", "json")


def reasons(done, state):
    return " ".join(clause["reason"] for clause in done.json["clauses"] if clause["state"] == state)


MISTAKES = {
    "t.id": contract_text("[{name: id, relationships: [{to: t.idd}]}]"),
    "tt": with_rule("type: sql, query: SELECT count(*) FROM tt, mustBe: 0"),
    "'validValues'": with_rule("metric: invalidValues, arguments: {validValue: [1]}, mustBe: 0"),
    "'nullCheck'": with_rule("rule: nulCheck", apiVersion="v3.0.2"),
    "'email'": contract_text("[{name: id, logicalType: string, logicalTypeOptions: {format: emial}}]"),
    "'latency'": with_sla(property="latancy"),
    "'t.placed'": with_sla(property="latency", element="t.plcd"),
    "'required'": LEGACY % "{type: int, requird: true}",
    "'lakepact'": with_rule("type: custom, engine: lakepakt, implementation: {predicate: id > 0}"),
    "'lakepact.maxAgeHours'": contract_text(
        "[{name: id}]", customProperties=[{"property": "lakepakt.maxAgeHours", "value": 1}]
    ),
    "'expect_column_values_to_be_unique'": with_expectation("type: expect_column_value_to_be_unique"),
    "value_set is missing": with_expectation("type: expect_column_values_to_be_in_set, kwargs: {}"),
    "ends too early": with_rule("type: custom, engine: dataraft, implementation: {predicate: id >}"),
}


@pytest.mark.parametrize("fix", MISTAKES)
def test_a_mistake_is_unverified_with_its_fix(fix):
    done = run("check", MISTAKES[fix], "t.csv")
    assert done.exit_code == 3
    assert fix in reasons(done, "unverified")


@pytest.mark.parametrize(
    "text",
    [
        with_rule("type: text, description: Reviewed each quarter"),
        with_rule("type: custom, engine: soda, implementation: 'checks: []'"),
        with_expectation("type: expect_column_median_to_be_between, kwargs: {min_value: 1}"),
        with_sla(property="retention"),
        contract_text("[{name: id, physicalType: NUMBER(3)}]"),
        contract_text("[{name: id, logicalType: string, logicalTypeOptions: {format: password}}]"),
        LEGACY % "{type: int, colour: red}",
    ],
    ids=["prose", "soda", "median", "retention", "oracle", "password", "colour"],
)
def test_what_is_not_meant_for_lakepact_does_not_block(text):
    done = run("check", text, "t.csv")
    assert (done.exit_code, bool(reasons(done, "not_enforced"))) == (0, True)


@pytest.mark.parametrize("mistake", ["clasification: secret", "PII: true", "$ref: '#/definitions/gone'"])
def test_a_mistake_that_may_hide_a_classification_shows_no_value(mistake):
    Path("t.csv").write_text("id\nhunter2\n")
    done = run("check", LEGACY % f"{{type: text, maxLength: 3, {mistake}}}", "t.csv")
    assert (done.exit_code, "hunter2" in done.output) == (1, False)


def test_the_gate_releases_nothing_past_a_mistyped_rule():
    done = run("gate", contract_text({"properties": [{"name": "id"}], "quality": [MISTYPED]}), "t.csv", "--into", "out")
    assert (done.exit_code, list(Path("out").rglob("data.parquet"))) == (3, [])


def test_a_suite_file_for_a_mistyped_object_is_unverified():
    Path("suite.yaml").write_text(
        "{kind: Suite, id: s, contract: case, object: tt, checks: [{id: r, predicate: id > 0}]}"
    )
    done = run("check", contract_text("[{name: id}]"), "t.csv", "--suite", "suite.yaml")
    assert done.exit_code == 3
    assert "its objects are: t" in reasons(done, "unverified")


def test_a_suite_file_can_disable_a_rule_that_cannot_be_run():
    Path("suite.yaml").write_text("{kind: Suite, id: s, contract: case, clauses: {'t:r': {disabled: true}}}")
    text = contract_text({"properties": [{"name": "id"}], "quality": [MISTYPED]})
    assert run("check", text, "t.csv", "--suite", "suite.yaml").exit_code == 0


def test_lint_accepts_and_names_a_mistake_unless_it_is_strict():
    text = contract_text({"quality": [MISTYPED]})
    done = run("lint", text)
    assert (done.exit_code, valid("lint", done.json)["artifact"]["coverage"].get("unverified")) == (0, 1)
    assert "unverified    t:r" in lakepact("lint", "contract.yaml").output
    assert run("lint", text, "--strict").exit_code == 2


def test_strict_refuses_a_contract_whose_only_servers_cannot_be_checked():
    kafka, local = (
        {"server": "a", "type": "kafka", "host": "a"},
        {"server": "b", "type": "local", "path": "t.csv", "format": "csv"},
    )
    texts = [contract_text("[{name: id}]", servers=servers) for servers in ([kafka], [kafka, local])]
    assert [run("lint", text, "--strict").exit_code for text in texts] == [2, 0]
    assert run("lint", texts[0]).exit_code == 0


def test_strict_in_python():
    Path("contract.yaml").write_text(contract_text({"properties": [{"name": "id"}], "quality": [MISTYPED]}))
    assert library.check("contract.yaml", "t.csv").state == "unverified"
    with pytest.raises(library.Refused, match="t:r"):
        library.check("contract.yaml", "t.csv", strict=True)


@pytest.mark.parametrize(
    ("rule", "exit_code"),
    [
        ("metric: rowCount, mustBeLessThan: 1000000", 1),
        ("metric: rowCount, mustNotBe: 7", 1),
        ("metric: rowCount, mustBeGreaterThan: 5, severity: warning", 1),
        ("type: custom, engine: dataq, implementation: {kind: volume, config: {max_rows: 9}}", 1),
        ("metric: rowCount, mustBeGreaterThan: 5", 1),
        ("metric: rowCount, mustBeGreaterOrEqualTo: 0", 0),
        ("metric: rowCount, mustBeBetween: [0, 10]", 0),
        ("metric: rowCount, mustBe: 0", 0),
    ],
)
def test_an_empty_file_passes_only_a_rule_that_names_zero(rule, exit_code):
    Path("t.csv").write_text("id\n")
    text = contract_text(f"{{properties: [{{name: id}}], quality: [{{{rule}}}]}}")
    assert run("check", text, "t.csv").exit_code == exit_code


@pytest.mark.parametrize("edit", [{"disabled": True}, {"severity": "warn"}, {"mustBeLessThan": 9}], ids=str)
def test_not_empty_returns_when_a_suite_file_weakens_the_rule_that_stood_for_it(edit):
    Path("t.csv").write_text("id\n")
    Path("suite.yaml").write_text(
        yaml.safe_dump({"kind": "Suite", "id": "s", "contract": "case", "clauses": {"t:r": edit}})
    )
    text = contract_text("{properties: [{name: id}], quality: [{id: r, metric: rowCount, mustBeGreaterThan: 5}]}")
    assert "t:notEmpty" not in compiled(text).suites[0].checks
    assert run("check", text, "t.csv", "--suite", "suite.yaml").exit_code == 1


def test_allow_empty_leaves_out_not_empty():
    text = contract_text("quality: [{metric: rowCount, mustBeLessThan: 9}]", customProperties=settings(allowEmpty=True))
    assert "t:notEmpty" not in compiled(text).suites[0].checks
