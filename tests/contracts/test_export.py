import json

import pytest

from lakepact.contracts.compiler import CompileContext, compile_contract
from lakepact.contracts.diff.compare import diff
from lakepact.contracts.export import exported
from tests.contracts.samples import EVERY_FORM, LEGACY, ORDERS, suite_file, suite_text
from tests.support.commands import lakepact
from tests.support.contracts import compiled, contract_text, settings
from tests.support.exports import reimported

EDITS = """target: s3://lake/t/
format: csv
clauses:
  t.email:required: {mustBeLessThan: 2.50, unit: percent, severity: critical, snoozedUntil: 2026-07-01}
  t.amount:minimum: {disabled: true}
  t:small: {severity: warn}
"""


def test_it_is_the_document_with_the_name_of_each_rule_s_check():
    contract = compiled(contract_text(ORDERS))
    expected = contract.root.plain()
    expected["schema"][0]["quality"][0]["customProperties"] = settings(check="t:size")
    assert exported(contract) == expected


def test_an_added_check_is_a_custom_rule():
    file = suite_file("checks: [{id: small, predicate: amount < 9, action: quarantine}]")
    assert exported(compiled(contract_text(ORDERS), suite_files=[file]))["schema"][0]["quality"][-1] == {
        "id": "small",
        "type": "custom",
        "engine": "lakepact",
        "implementation": {"predicate": "amount < 9", "action": "quarantine"},
        "customProperties": settings(added=True, check="t:small"),
    }


@pytest.mark.parametrize("head", ["contract: case", "link: case\ncolumns: {id: integer}"])
@pytest.mark.parametrize("version", ["v3.0.0", "3.1.0", "v3.9.0"])
def test_importing_recreates_what_suite_files_did(version, head):
    server = {"server": "lake", "type": "athena", "schema": "shop", "stagingDir": "s3://lake/tmp"}
    own = ORDERS.replace("id: size, metric", "name: size, rule") if version == "v3.0.0" else ORDERS
    text = contract_text(own, apiVersion=version, servers=[server])
    contract = compiled(text, suite_files=[suite_file(EVERY_FORM + EDITS, head=head)])
    assert contract.suite_warnings == {"tuning.yaml": []}
    assert reimported(contract, CompileContext()).warnings == []


def test_a_suite_file_outranks_what_an_export_kept():
    first = compiled(
        contract_text(ORDERS), suite_files=[suite_file("clauses: {'t:size': {mustBe: 1, severity: warn}}")]
    )
    later = compiled(json.dumps(exported(first)), suite_files=[suite_file("clauses: {'t:size': {mustBe: 2}}")])
    size = reimported(later, CompileContext()).suites[0].checks["t:size"]
    assert (str(size.thresholds[0]), size.severity, later.warnings) == ("exactly 2", "warn", [])


def test_a_suite_that_stands_alone_exports_as_a_contract():
    file = suite_file(EVERY_FORM, head="target: shop.t\nowner: web\ncolumns: {amount: number}")
    assert reimported(compile_contract(file, CompileContext()), CompileContext()).owner == "web"


def test_scalars_keep_what_their_spelling_meant():
    text = (
        contract_text()
        + """schema:
  - name: 007
    customProperties: [{property: lakepact.nullValues, value: [NULL, ~, 0.0]}]
    properties:
      - {name: code, enum: [{value: 007}, {value: 1.10}, {value: True}, {value: '1e3'}, {value: NO}]}
      - {name: big, logicalType: number, logicalTypeOptions: {maximum: 99999999999999999999.99, minimum: 1.0e-7}}
      - name: odd
        description: "a\\u0085b\\u2028\\n c"
        quality: [{metric: missingValues, arguments: {missingValues: [+1, null]}, mustBe: 0}]
"""
    )
    again = reimported(compiled(text), CompileContext())
    assert again.suites[0].checks["007.big:maximum"].promise == "big is at most 99999999999999999999.99"


ODD_LEGACY = """
dataContractSpecification: 0.9.3
id: odd
info: {title: Odd, version: 1.10, description: All of it, colour: red}
servers: {frame: {type: dataframe}, files: {type: s3, location: 's3://lake/{model}/', format: csv, colour: red}}
definitions:
  code: {name: code, type: string, quality: [{type: sql, query: 'SELECT count({field}) FROM {model}', mustBe: 1}]}
models:
  t:
    fields:
      untyped: {minimum: 1, pattern: a, format: email, enum: []}
      one: {$ref: '#/definitions/code', references: 'u.the id'}
      two: {$ref: '#/definitions/code', title: Two, example: x, pii: true, classification: internal}
      blob: {type: bytes, references: nothing at all}
      labels: {type: map, values: {type: int, required: true}}
    quality:
      - {type: sql, query: SELECT 1, dialect: trino, mustBeGreaterThan: 0, mustBeLessThanOrEqualTo: 5}
      - {type: library, metric: nullCount, severity: warning}
      - {type: library, rule: rowCount, mustBe: 3, id: a.b}
      - {type: custom, engine: soda, implementation: [x]}
  u: {fields: {the id: {type: text}}}
"""


@pytest.mark.parametrize("text", [LEGACY, ODD_LEGACY], ids=["usual", "odd"])
def test_a_legacy_contract_exports_as_odcs_and_drops_no_promise(text):
    contract = compiled(text)
    again = reimported(contract, CompileContext())
    assert (again.document.read_as, again.version, again.owner) == ("3.2.0", contract.version, contract.owner)
    for enforcement in ("not_enforced", "unverified"):
        before, after = (sum(clause.enforcement == enforcement for clause in one.clauses) for one in (contract, again))
        assert before == after
    assert [change.message for change in diff(contract, again).changes] == ["it is now written in ODCS"]


def test_the_command_exports_a_file_with_its_suite_files(tmp_path):
    (tmp_path / "c.yaml").write_text(contract_text(ORDERS))
    (tmp_path / "s.yaml").write_text(suite_text("clauses: {'t:size': {mustBe: 4}, 't:gone': {}}"))
    for output in ("yaml", "json"):
        done = lakepact("export", tmp_path / "c.yaml", "--suite", tmp_path / "s.yaml", "--format", output)
        assert str(compiled(done.stdout).suites[0].checks["t:size"].thresholds[0]) == "exactly 4"
        assert "no clause t:gone" in done.output
    assert lakepact("export", tmp_path / "absent.yaml").exit_code == 2
