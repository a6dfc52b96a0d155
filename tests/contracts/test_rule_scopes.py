"""`where`, `groupBy`, `nulls` and `failedRows` in `diff`, `export` and suite files."""

import pytest
import yaml

from lakepact.contracts.compiler import CompileContext
from tests.contracts.samples import suite_file
from tests.contracts.test_diff import LOOSER, OTHER, SAME, TIGHTER, both_ways, impacts
from tests.support.contracts import compiled, contract_text, settings
from tests.support.exports import reimported

PROPERTIES = "properties: [{name: a, logicalType: integer}, {name: b, logicalType: integer}, {name: day}]"
NULLS, REPEATS = "metric: nullValues, column: a", "metric: duplicateValues, column: a"
CHECKS = """checks:
  - {id: paid, metric: nullValues, column: a, where: b > 0, groupBy: [day, b], unit: percent, mustBeLessThan: 1}
  - {id: ordered, predicate: a <= b, nulls: pass, groupBy: day}
  - {id: bad, failedRows: "SELECT a FROM {object} WHERE a < 0", where: b > 0, mustBeLessThan: 3}
  - {id: total, query: "SELECT sum(a) FROM {object}", mustBeGreaterThan: 0, groupBy: day}
"""


def with_rule(implementation):
    rule = f"{{id: r, type: custom, engine: lakepact, implementation: {{{implementation}}}}}"
    return contract_text(f"{PROPERTIES}\nquality: [{rule}]")


@pytest.mark.parametrize(
    ("old", "new", "impact"),
    [
        (NULLS, f"{NULLS}, where: b > 0", LOOSER),
        (f"{NULLS}, where: b > 0", f"{NULLS}, where: a < 9 AND b > 0", LOOSER),
        (f"{NULLS}, where: b > 0", f"{NULLS}, where: b > 1", OTHER),
        (f"{NULLS}, where: b > 0", f"{NULLS}, where: B>0", SAME),
        (f"{NULLS}, mustBeLessThan: 5", f"{NULLS}, mustBeLessThan: 5, where: b > 0", LOOSER),
        (
            f"{NULLS}, unit: percent, mustBeLessThan: 5",
            f"{NULLS}, unit: percent, mustBeLessThan: 5, where: b > 0",
            OTHER,
        ),
        (NULLS, f"{NULLS}, groupBy: day", SAME),
        (f"{NULLS}, groupBy: [b, day]", f"{NULLS}, groupBy: [day, b]", SAME),
        (f"{NULLS}, mustBeLessThan: 5", f"{NULLS}, mustBeLessThan: 5, groupBy: day", LOOSER),
        (f"{NULLS}, mustBeLessThan: 5, groupBy: day", f"{NULLS}, mustBeLessThan: 2, groupBy: day", TIGHTER),
        (
            f"{NULLS}, unit: percent, mustBeLessThan: 5",
            f"{NULLS}, unit: percent, mustBeLessThan: 5, groupBy: b",
            TIGHTER,
        ),
        (REPEATS, f"{REPEATS}, groupBy: day", LOOSER),
        (f"{REPEATS}, groupBy: b", f"{REPEATS}, groupBy: day", OTHER),
        ("metric: rowCount, mustBe: 9", "metric: rowCount, mustBe: 9, groupBy: day", OTHER),
        ("predicate: a < b", "predicate: a < b, nulls: pass", LOOSER),
        ("predicate: a < b", "predicate: a < b, nulls: fail", SAME),
        ("failedRows: FROM t SELECT a WHERE a < 0", "failedRows: SELECT b FROM t WHERE a < 0", SAME),
        ("failedRows: SELECT a FROM t WHERE a < 0", "failedRows: SELECT a FROM t WHERE a < 1", OTHER),
    ],
)
def test_diff_tells_which_way_a_rule_has_changed(old, new, impact):
    old, new = with_rule(old), with_rule(new)
    assert (both_ways(old, new) if impacts(old, new) else SAME) == impact


def test_a_rule_grouped_by_its_period_changes_with_the_period():
    def daily(**how):
        rule = {"id": "r", "metric": "rowCount", "mustBeGreaterThan": 0, "arguments": {"groupBy": "day"}}
        properties = [{"name": "day", "logicalType": "date"}]
        return contract_text({"properties": properties, "quality": [rule], "customProperties": settings(**how)})

    assert impacts(daily(period="day"), daily(period="day", grain="month"))[0] == "breaking"
    assert impacts(daily(period="day"), daily())[0] == "breaking"
    assert impacts(daily(period="day"), daily(period="day", timezone="UTC")) == ["neutral"]


def test_a_narrowed_or_grouped_row_count_does_not_stand_in_for_not_empty():
    for scope in ("where: b > 0", "groupBy: day"):
        contract = compiled(with_rule(f"metric: rowCount, mustBe: 0, {scope}"))
        assert "t:notEmpty" in contract.suites[0].checks


def test_a_suite_file_takes_the_keys_and_an_export_keeps_them():
    contract = compiled(contract_text(PROPERTIES), suite_files=[suite_file(CHECKS)])
    checks = reimported(contract, CompileContext()).suites[0].checks
    assert [
        (bool(checks[f"t:{key}"].where), len(checks[f"t:{key}"].group_by)) for key in ("paid", "ordered", "bad")
    ] == [
        (True, 2),
        (False, 1),
        (True, 0),
    ]
    assert checks["t:ordered"].metric.nulls_pass


def legacy(*rules):
    model = {"fields": {"a": {"type": "integer", "quality": list(rules)}, "day": {"type": "date"}}}
    header = {"dataContractSpecification": "1.2.0", "id": "old", "info": {"title": "Old", "version": "1.0.0"}}
    return compiled(yaml.safe_dump(header | {"models": {"t": model}}))


def test_an_export_of_a_legacy_contract_keeps_them():
    scope = {"where": "a <> 0", "groupBy": "day"}
    contract = legacy(
        {"type": "library", "rule": "nullValues", "mustBe": 0, "arguments": scope},
        {"type": "custom", "engine": "lakepact", "implementation": {"predicate": "a > 0", "nulls": "pass", **scope}},
    )
    checks = reimported(contract, CompileContext()).suites[0].checks.values()
    assert [check.where.text for check in checks if check.group_by] == ["a <> 0"] * 2


def test_a_key_in_the_wrong_place_is_not_ignored():
    contract = legacy(
        {"type": "sql", "description": "", "query": "SELECT sum(a) FROM t", "mustBe": 0, "groupBy": "day"}
    )
    clause = next(clause for clause in contract.clauses if clause.id == "t.a:sql")
    assert (clause.enforcement, "`groupBy` is not read here" in clause.reason) == ("unverified", True)
