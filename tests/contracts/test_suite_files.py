import pytest
import yaml

from lakepact.contracts.compiler import CompileContext, compile_contract
from lakepact.documents.document import read_document
from lakepact.lint.loading import lint, lint_suite_file
from lakepact.model.targets import Unresolved
from lakepact.results.reports import ledger_of
from tests.contracts.samples import EVERY_FORM, ORDERS, suite_file, suite_text
from tests.support.commands import lakepact
from tests.support.contracts import AS_OF, compiled, contract_text, settings
from tests.support.schemas import valid

DATA = "id,email,amount\n1,a@example.com,-5\n2,,20\n3,c@example.com,4000\n4,d@example.com,1\n"
GLUE = [{"server": "lake", "type": "glue", "account": "1", "database": "shop"}]


def tuned(*files, text=None):
    return compiled(text or contract_text(ORDERS), suite_files=files)


def ledger(contract):
    return {clause.id: clause for clause in ledger_of(contract)}


@pytest.fixture
def checked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "contract.yaml").write_text(contract_text(ORDERS))
    (tmp_path / "t.csv").write_text(DATA)

    def run(body, head="contract: case"):
        (tmp_path / "suite.yaml").write_text(suite_text(body, head=head))
        files = ["contract.yaml", "--suite", "suite.yaml"] if ": case" in head else ["suite.yaml"]
        done = lakepact("check", *files, "t.csv", "--format", "json", "--as-of", AS_OF)
        return done.exit_code, {clause["id"]: clause for clause in valid("check", done.json)["clauses"]}

    return run


def test_edits_change_the_verdict_and_say_so(checked):
    exit_code, found = checked("""clauses:
      t.email:required: {mustBeLessOrEqualTo: 25, unit: percent}
      t.amount:minimum: {severity: warn, snoozedUntil: 2026-07-01}
      t:size: {disabled: true, reason: a quiet week}
      t.id:unique: {severity: fail, mustBe: 0}
    """)
    assert exit_code == 0
    email, amount = found["t.email:required"], found["t.amount:minimum"]
    assert (email["state"], email["observed"], email["expected"], email["drifted"]) == ("pass", 25, "at most 25%", True)
    assert (amount["state"], amount["drifted"], amount["snoozed_until"]) == ("warn", True, "2026-07-01T00:00:00Z")
    assert (found["t:size"]["state"], found["t:size"]["reason"]) == (
        "disabled",
        "a suite file disables it: a quiet week",
    )
    assert "drifted" not in found["t.id:unique"]  # it says what the contract does


@pytest.mark.parametrize("head", ["contract: case", "object: t\ncolumns: {amount: number}"], ids=["added", "alone"])
def test_every_form_of_check_runs(checked, head):
    exit_code, found = checked(EVERY_FORM, head)
    assert exit_code == 1
    assert {key: (clause["state"], clause["observed"]) for key, clause in found.items() if clause.get("added")} == {
        "t:small": ("fail", 1),
        "t:named": ("pass", 1),
        "t:ranged": ("critical", 2),
        "t:mails": ("pass", 0),
        "t:nulls": ("warn", 25),
        "t:total": ("pass", 3),
        "t:gx": ("pass", 0),
    }


def test_a_suite_that_stands_alone_shows_no_values(checked):
    found = checked(EVERY_FORM, head="object: t\ncolumns: {amount: number}")[1]
    assert "4000" not in str([clause["samples"] for clause in found.values()])


def test_a_suite_that_stands_alone_is_a_contract_of_its_own():
    body = yaml.safe_dump({"customProperties": settings(schedule="0 6 * * *", viewers=["audit"])})
    contract = compile_contract(suite_file(body, head="target: shop.clicks\nowner: web"), CompileContext())
    (suite,) = contract.suites
    assert (contract.id, contract.version, contract.owner, contract.receipt_warnings) == ("tuning", "", "web", [])
    assert (str(suite.object.target), str(suite.schedule), suite.viewers) == (
        "shop.clicks",
        "0 6 * * * UTC",
        ("audit",),
    )


def test_linking_adds_no_checks(checked):
    exit_code, found = checked(
        """checks:
  - {id: no-twins, column: id, metric: duplicateValues, mustBe: 0}
  - {id: few-nulls, column: email, metric: nullValues, mustBeLessThan: 2}
  - {id: own, predicate: id > 0}
columns: {id: integer}
clauses:
  t.email:present: {}
""",
        head="link: case",
    )
    assert exit_code == 3
    passed = {key: clause.get("drifted", False) for key, clause in found.items() if clause["state"] == "pass"}
    assert passed == dict.fromkeys(
        ["t:present", "t:rows", "t.id:unique", "t.id:present", "t.id:type", "t.email:present", "t:own"], False
    ) | {"t.email:required": True}
    assert {found[key]["state"] for key in ("t.amount:minimum", "t:size", "t.email:type", "t:columns")} == {"missing"}


@pytest.mark.parametrize(
    ("servers", "target", "expected", "is_drifted"),
    [
        ([], "target: shop.orders", "shop.orders", False),
        ([{"server": "x", "type": "kafka", "host": "h"}], "target: s3://lake/t/\nformat: csv", "s3://lake/t/", False),
        (GLUE, "target: ${TABLE:-t}", "shop.t", False),
        (GLUE, "target: t_v2", "shop.t_v2", True),
    ],
)
def test_a_target_resolves_an_object_and_drifts_from_a_resolved_one(servers, target, expected, is_drifted):
    contract = tuned(suite_file(target), text=contract_text(ORDERS, servers=servers))
    assert (str(contract.suites[0].object.target), ledger(contract)["t:present"].drifted) == (expected, is_drifted)


def test_sql_may_name_either_table_and_a_refused_target_is_unresolved():
    rule = {"id": "old", "type": "sql", "query": "SELECT count(*) FROM shop.t", "mustBe": 1}
    file = suite_file("target: hr.pay\nchecks: [{id: new, query: 'SELECT count(*) FROM hr.pay', mustBe: 1}]")
    text = contract_text({"quality": [rule]}, servers=GLUE)
    (suite,) = compiled(text, suite_files=[file], refusal_of=lambda target: f"{target} is not yours").suites
    assert {"t:old", "t:new"} <= suite.checks.keys()
    assert suite.object.target == Unresolved("hr.pay is not yours")


def test_a_relationship_reads_the_other_contract_s_target_if_it_may():
    other = read_document(contract_text("[{name: id}]", id="other").encode(), "other.yaml")
    text = contract_text("[{name: id, relationships: [{to: 'other.yaml#schema/t/properties/id'}]}]")
    given = {"sibling": lambda _: other, "suite_files": [suite_file("target: hr.people", head="contract: other")]}

    def parent_target(**more):
        return compiled(text, **given, **more).suites[0].checks["t.id:foreignKey"].metric.parent.target

    assert str(parent_target()) == "hr.people"
    assert parent_target(refusal_of=lambda _: "not yours") == Unresolved("not yours")


def test_a_new_version_leaves_edited_and_added_checks_alone():
    file = suite_file(
        "checks: [{id: own, column: amount, metric: nullValues}]\nclauses: {'t:size': {mustBeGreaterThan: 2}}"
    )
    later = ORDERS.replace("Than: 10", "Than: 500").replace("name: amount", "name: total")
    before, after = (ledger(tuned(file, text=contract_text(version))) for version in (ORDERS, later))
    for key in ("t:size", "t:own"):
        assert (after[key].state, after[key].expected) == ("not_run", before[key].expected)
    assert after["t:size"].promise == "rows: more than 500"


@pytest.mark.parametrize(
    ("body", "says", "checks_less"),
    [
        (
            "clauses: {'t.mail:required': {disabled: true}}",
            "no clause t.mail:required; did you mean 't.email:required'",
            False,
        ),
        ("object: gone\nchecks: [{id: x, predicate: id > 0}]", "has no object 'gone'; its objects are: t", True),
        ("clauses: {'t:text': {severity: warn}}", "has no check to change: it is not enforced", False),
        ("clauses: {'t.id:type': {disabled: true}}", "only its severity can change", False),
        ("clauses: {'t:rows': {mustBeLessThan: 5}}", "only its severity can change", True),
        ("clauses: {'t.id:present': {mustBeLessThan: 5}}", "takes no threshold", True),
        ("clauses: {'t:columns': {mustBeLessThan: 5, unit: percent}}", "cannot be a percentage", True),
        ("customProperties: [{property: lakepact.where, value: id > 2}]", "only while a suite stands alone", True),
    ],
)
def test_what_does_not_fit_is_warned_of_and_blocks_if_less_is_checked(body, says, checks_less):
    file = suite_file(body)
    contract = tuned(file)
    found, untuned = ledger(contract), ledger(tuned())
    assert {key: found[key] for key in untuned} == untuned
    assert {found[key].state for key in found.keys() - untuned} == ({"unverified"} if checks_less else set())
    assert says in contract.suite_warnings["tuning.yaml"][0].message
    assert contract.warnings[0].message.startswith("tuning.yaml:4: ")
    report = lint_suite_file(file, contract)
    assert report.accepted
    state = "unverified" if checks_less else "not_enforced"
    assert says in next(clause.reason for clause in report.clauses if clause.state == state)
    assert not lint_suite_file(file, contract, strict=True).accepted


def test_strict_refuses_a_contract_whose_suite_file_does_not_fit():
    document = read_document(contract_text("[{name: a}]").encode(), "contract.yaml")
    compile_context = CompileContext(suite_files=[suite_file("clauses: {'t.b:required': {severity: critical}}")])
    assert [lint(document, compile_context, strict=strict).accepted for strict in (False, True)] == [True, False]


def test_files_combine_and_the_first_by_id_wins_a_conflict():
    first = suite_file("target: a.a\nclauses: {'t:size': {severity: warn}}", "a")
    second = suite_file("target: b.b\nclauses: {'t:size': {severity: critical}}", "b")
    third = suite_file("clauses: {'t:size': {mustBe: 4}}", "c")
    contract = tuned(third, second, first, suite_file("target: d.d", "d", "contract: another"))
    (suite,) = contract.suites
    size = suite.checks["t:size"]
    assert (str(suite.object.target), size.severity, str(size.thresholds[0])) == ("a.a", "warn", "exactly 4")
    assert {key: len(warnings) for key, warnings in contract.suite_warnings.items()} == {
        "a.yaml": 0,
        "b.yaml": 2,
        "c.yaml": 0,
    }


def test_an_edit_of_the_first_of_two_repeats_is_applied_with_a_warning():
    rules = [{"metric": "rowCount", "mustBe": 1}, {"metric": "rowCount", "mustNotBe": 2}]
    contract = tuned(suite_file("clauses: {'t:rowCount': {disabled: true}}"), text=contract_text({"quality": rules}))
    assert ledger(contract)["t:rowCount"].state == "disabled"
    assert "give them ids" in contract.suite_warnings["tuning.yaml"][0].message


def test_an_added_check_takes_nothing_from_the_contract():
    file = suite_file("checks: [{id: notEmpty, metric: rowCount, mustBeLessThan: 9}]")
    contract = tuned(file, text=contract_text("[{name: id}]"))
    found = ledger(contract)
    assert (found["t:notEmpty"].expected, found["t:notEmpty#2"].added) == ("more than 0", True)
    assert "give it another id" in contract.suite_warnings["tuning.yaml"][0].message


@pytest.mark.parametrize(
    ("body", "line", "says"),
    [
        ("clauses:\n  t:sql#2: {severity: warn}", 5, "give it an `id` in the contract first"),
        ("version: 1.0.0", 4, "a suite file has no version"),
        ("link: case", 4, "give one of them"),
        ("target: /data/orders.csv", 4, "is not database.table"),
        ("target: a.b\nformat: csv", 5, "goes with an s3:// target"),
        ("clauses:\n  t:size: {snoozedUntil: next week}", 5, "not an ISO 8601 date"),
        ("clauses:\n  t:size: {disable: true}", 5, "did you mean 'disabled'"),
        ("clauses:\n  t:size: {severity: wran}", 5, "did you mean 'warn'"),
        ("clauses:\n  t:size: {unit: percent}", 5, "needs a threshold"),
        ("checks:\n  - {id: a}", 5, "needs one of predicate, values, metric, query, engine"),
        ("checks:\n  - oops", 5, "expected a map"),
        ("checks:\n  - {id: a, predicate: x, mustBe: 3}", 5, "'mustBe' does not go with 'predicate'"),
        ("checks:\n  - {id: a, predicate: x}\n  - {id: a, predicate: y}", 6, "another check has the id 'a'"),
    ],
)
def test_a_bad_suite_file_is_refused_and_its_contract_is_not(body, line, says):
    report = lint(suite_file(body), CompileContext())
    assert not report.accepted
    assert [diagnostic.line for diagnostic in report.diagnostics if says in diagnostic.message] == [line], (
        report.diagnostics
    )
    assert "is not valid" in tuned(suite_file(body)).suite_warnings["tuning.yaml"][0].message


def test_lint_holds_a_suite_file_to_a_contract_in_the_same_call(tmp_path):
    contract, file = tmp_path / "contract.yaml", tmp_path / "suite.yaml"
    contract.write_text(contract_text(ORDERS))
    file.write_text(
        suite_text("checks: [{id: own, predicate: id > 0}]\nclauses: {'t:size': {disabled: true}, 't:x': {}}")
    )
    alone = valid("lint", lakepact("lint", file, "--format", "json").json)
    assert (alone["accepted"], alone["artifact"]["family"], alone["artifact"]["version"]) == (True, "custom", None)
    assert "is not at hand" in alone["diagnostics"][0]["message"]
    together = valid("lint", lakepact("lint", file, contract, "--format", "json").json[0])
    assert {clause["pointer"]: clause["state"] for clause in together["clauses"]} == {
        **dict.fromkeys(["/kind", "/id", "/contract"], "metadata"),
        "/checks/0": "not_run",
        "/clauses/t:size": "disabled",
        "/clauses/t:x": "not_enforced",
    }


@pytest.mark.parametrize(
    ("text", "says"),
    [
        (suite_text(head="contract: another"), "belongs to 'another'"),
        (suite_text(head=""), "stands alone"),
        (contract_text(ORDERS), "not a suite file"),
        ("kind: [", "not valid YAML"),
    ],
)
def test_check_refuses_a_suite_file_that_it_would_not_apply(tmp_path, text, says):
    (tmp_path / "contract.yaml").write_text(contract_text(ORDERS))
    (tmp_path / "suite.yaml").write_text(text)
    done = lakepact("check", tmp_path / "contract.yaml", "--suite", tmp_path / "suite.yaml")
    assert done.exit_code == 2
    assert says in done.output
