"""`where`, `groupBy`, `nulls` and `failedRows` in the gate."""

import pytest

from tests.sql.test_rule_groups import ours

PROPERTIES = [
    {"name": "id", "logicalType": "integer"},
    {"name": "shop"},
    {"name": "who", "classification": "pii"},
    {"name": "x", "logicalType": "integer"},
]
ROWS = "id,shop,who,x\n1,a,p,1\n2,a,p,-1\n3,b,q,-1\n4,b,q,\n5,b,q,2\n6,b,q,2\n7,b,q,2\n"


@pytest.mark.parametrize(
    ("rule", "set_aside"),
    [
        ({"predicate": "x > 0", "where": "shop = 'b'"}, ["3", "4"]),
        ({"predicate": "x > 0", "nulls": "pass"}, ["2", "3"]),
        ({"predicate": "x > 0", "groupBy": "shop"}, ["2", "3", "4"]),
        ({"predicate": "x > 0", "groupBy": "who"}, ["2", "3", "4"]),
        ({"failedRows": "SELECT id + 1 FROM {object} WHERE x < 0", "where": "shop = 'a'"}, ["2"]),
    ],
)
def test_quarantine_takes_just_the_rules_offenders(gate, rule, set_aside):
    gate.contract({"properties": PROPERTIES, "quality": [{"id": "r", **ours(action="quarantine", **rule)}]})
    release = gate.deliver(ROWS)
    assert (gate.clauses["t:r"]["state"], release["rows"]["released"]) == ("warn", 7 - len(set_aside))
    assert [row[0] for row in gate.quarantined("id")] == set_aside


def test_one_bad_group_blocks_a_delivery(gate):
    rule = ours(predicate="x > 0", threshold=0.45, groupBy="shop", action="quarantine")
    gate.contract({"properties": PROPERTIES, "quality": [{"id": "r", "severity": "error", **rule}]})
    assert gate.deliver(ROWS) is None
    assert gate.clauses["t:r"]["groups"] == [{"key": {"shop": "a"}, "observed": 1, "rows": 2}]
