from pathlib import Path

import pytest

from tests.support.contracts import settings

WARN = settings(severity="warn")
LENIENT = settings(maxQuarantined=0.8)


def predicate(text, engine="lakepact", **more):
    implementation = {"predicate": text, "action": "quarantine", **more}
    return {"id": "sane", "type": "custom", "engine": engine, "implementation": implementation}


def orders(*rules, amount=None, **more):
    properties = [{"name": "id", "primaryKey": True}, {"name": "amount", "logicalType": "number", **(amount or {})}]
    return {"properties": properties, "quality": list(rules), **more}


def test_a_warning_publishes_every_row(gate):
    gate.contract(orders(amount={"logicalTypeOptions": {"minimum": 0}, "customProperties": WARN}))
    release = gate.deliver("id,amount\na,1\nb,-1\n")
    assert (gate.exit_code, gate.report["state"], release["rows"]["released"]) == (0, "warn", 2)


@pytest.mark.parametrize("engine", ["lakepact", "dataraft"])
@pytest.mark.parametrize(("threshold", "state"), [(0, "warn"), (0.9, "pass")])
def test_a_quarantine_predicate_removes_every_offender_whatever_the_threshold(gate, engine, threshold, state):
    gate.contract(orders(predicate("amount >= 0", engine, threshold=threshold), customProperties=LENIENT))
    release = gate.deliver("id,amount\na,1\nOFFENDER,-1.50\na,\n")  # the repeated key goes with its row
    assert release["rows"] == {"in": 3, "released": 1, "quarantined": 2}
    assert (gate.clauses["t:sane"]["state"], gate.released()) == (state, [("a", 1)])
    assert gate.quarantined("id, amount, lakepact_clauses, lakepact_line") == [
        ("OFFENDER", "-1.50", ["t:sane"], 3),
        ("a", None, ["t:sane"], 4),
    ]
    assert [file for file in gate.out.rglob("*.json") if "OFFENDER" in file.read_text()] == []


def amounts(good, bad, written="-1"):
    return "id,amount\n" + "".join(f"k{at},{1 if at < good else written}\n" for at in range(good + bad))


@pytest.mark.parametrize(
    ("severity", "threshold", "share", "bad", "state"),
    [
        ("fail", 0.1, None, 1, "pass"),
        ("fail", 0.1, None, 2, "fail"),
        ("error", 0, 1, 1, "fail"),
        ("critical", 0.1, None, 2, "critical"),
        ("fail", 0.9, None, 9, "pass"),
        ("fail", 0.9, 0.3, 4, "fail"),
        (None, 0.1, None, 5, "warn"),
        (None, 0.1, None, 6, "fail"),
        (None, 0.9, None, 6, "fail"),
        ("warn", 0, None, 6, "fail"),
        (None, 0, 0.7, 7, "warn"),
        (None, 0, 0.7, 8, "fail"),
        (None, 0, 0, 1, "fail"),
    ],
)
def test_too_many_offenders_block(gate, severity, threshold, share, bad, state):
    rule = predicate("amount >= 0", threshold=threshold) | ({"severity": severity} if severity else {})
    gate.contract(orders(rule, customProperties=[] if share is None else settings(maxQuarantined=share)))
    release, blocks = gate.deliver(amounts(10 - bad, bad)), state in ("fail", "critical")
    assert (gate.clauses["t:sane"]["state"], gate.exit_code, release is None) == (state, int(blocks), blocks)
    assert (gate.out / "quarantine").exists() != blocks


@pytest.mark.parametrize(
    ("rules", "overrides"),
    [
        ([predicate("amount >= 0")], "clauses: {'t:sane': {severity: fail}}"),
        ([], "checks: [{id: sane, predicate: amount >= 0, action: quarantine, severity: fail}]"),
    ],
)
def test_a_suite_file_may_state_the_severity(gate, rules, overrides):
    gate.contract(orders(*rules))
    Path("suite.yaml").write_text(f"kind: Suite\nid: tuned\ncontract: case\n{overrides}\n")
    assert gate.deliver(amounts(9, 1), "--suite", "suite.yaml") is None
    assert gate.clauses["t:sane"]["state"] == "fail"


@pytest.mark.parametrize(("written", "clause"), [("lots", "t.amount:type"), ("4,000", "t:rows")])
def test_rows_that_cannot_be_read_count_towards_the_limit(gate, written, clause):
    gate.contract(orders(customProperties=WARN))
    assert gate.deliver(amounts(2, 2, written))["rows"]["quarantined"] == 2
    assert (gate.deliver(amounts(2, 3, written)), gate.clauses[clause]["state"]) == (None, "fail")
    assert "3 of 5 rows would be quarantined, more than 50%" in gate.clauses[clause]["reason"]


def test_the_limit_is_on_all_clauses_together(gate):
    gate.contract(orders(predicate("amount >= 0"), customProperties=WARN))
    assert gate.deliver("id,amount\na,1\nb,1\nc,-1\nd,-1\ne,4,000\n") is None
    assert [key for key, clause in sorted(gate.clauses.items()) if clause["state"] == "fail"] == ["t:rows", "t:sane"]


def test_rows_outside_the_slice_count_towards_the_limit(gate):
    gate.contract(orders(customProperties=settings(where="id = 'k0'")))
    assert (gate.deliver(amounts(1, 2, "lots")), gate.clauses["t.amount:type"]["state"]) == (None, "fail")


@pytest.mark.parametrize(("condition", "then"), [("day <= current_date", "abc"), ("abs(day - current_date) < 2", "bc")])
def test_a_file_whose_rows_have_become_valid_is_released_anew(gate, condition, then):
    properties = [{"name": "id"}, {"name": "day", "logicalType": "date"}]
    gate.contract({"properties": properties, "quality": [predicate(condition)]})
    first = gate.deliver("id,day\na,2026-05-01\nb,2026-05-02\nc,2026-05-04\n", as_of="2026-05-02")
    assert gate.released("id") == [("a",), ("b",)]
    second = gate.deliver(None, as_of="2026-05-04" if "a" in then else "2026-05-03")
    assert (gate.released("id"), second["id"] != first["id"]) == ([(name,) for name in then], True)
    assert gate.deliver(None, as_of="2026-05-02") == first


def test_the_rows_that_remain_must_pass_everything_else(gate):
    gate.contract(orders(predicate("amount >= 0"), {"metric": "rowCount", "mustBeGreaterThan": 1}))
    assert (gate.deliver("id,amount\na,1\nb,-1\n"), gate.exit_code) == (None, 1)
    assert gate.clauses["t:rowCount"]["observed"] == 1
    assert not (gate.out / "quarantine").exists()


def test_a_predicate_does_not_excuse_a_value_that_does_not_parse(gate):
    gate.contract(orders(predicate("amount >= 0")))
    assert gate.deliver("id,amount\na,1\nb,lots\n") is None
    assert gate.clauses["t.amount:type"]["state"] == "fail"


def test_a_value_that_does_not_parse_is_never_released_as_null(gate):
    gate.contract(orders(amount={"customProperties": WARN}))
    release = gate.deliver("id,amount\na,1\nb,OFFENDER\nc,\n", "--quarantine", "elsewhere")
    assert release["rows"] == {"in": 3, "released": 2, "quarantined": 1}
    assert (gate.clauses["t.amount:type"]["state"], gate.released()) == ("warn", [("a", 1), ("c", None)])
    assert gate.quarantined("amount, lakepact_clauses", "elsewhere") == [("OFFENDER", ["t.amount:type"])]
    assert [file for file in gate.out.rglob("*.json") if "OFFENDER" in file.read_text()] == []
    assert not (gate.out / "quarantine").exists()


def test_a_ragged_line_that_is_let_through_is_quarantined_as_text(gate):
    gate.contract(orders(customProperties=WARN + LENIENT))
    release = gate.deliver('id,amount\na,1\nb,4,000\nc,"2\n')
    assert release["rows"] == {"in": 3, "released": 1, "quarantined": 2}
    assert gate.quarantined("lakepact_text, lakepact_clauses") == [("b,4,000", ["t:rows"]), ('c,"2', ["t:rows"])]


def test_a_json_row_is_quarantined_whole(gate):
    lines = {"name": "lines", "logicalType": "array", "items": {"logicalType": "integer"}}
    gate.contract({"properties": [lines], "customProperties": WARN + LENIENT})
    rows = ['{"lines": [1]}', '{"lines": [1, "x"]}', '{"lines": {"a": 1}}', '{"lines": [']
    gate.deliver("\n".join(rows), name="d.jsonl")
    assert gate.released() == [([1],)]
    assert gate.quarantined("lakepact_text, lakepact_clauses") == [
        (rows[1], ["t.lines[]:type"]),
        (rows[2], ["t.lines:type"]),
        (rows[3], ["t:rows"]),
    ]


def test_rows_that_come_back_from_quarantine_keep_their_old_notes_apart(gate):
    gate.contract(orders(predicate("amount >= 0"), customProperties=WARN + LENIENT))
    gate.deliver("id,amount,lakepact_line\na,1,7\nb,-1,8\nc\n")
    assert gate.quarantined("lakepact_line, delivered_lakepact_line") == [(3, "8"), (4, None)]


def test_quarantine_cannot_be_put_among_the_releases(gate):
    gate.contract(orders())
    assert (gate.deliver("id,amount\na,1\n", "--quarantine", Path("out/releases/q")), gate.exit_code) == (None, 2)
