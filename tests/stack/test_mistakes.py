"""A mistake in a contract, or a rename, does not weaken what the stack checks."""

import yaml

from tests.stack.shop import FILE
from tests.support.contracts import settings


def test_a_mistyped_rule_is_accepted_named_and_blocks_deliveries(stack, shop):
    rule = {"id": "r", "type": "sql", "query": "SELECT count(*) FORM t WHERE id < 0", "mustBe": 0}
    receipt = stack.send(FILE, shop.contract({"properties": [{"name": "id"}], "quality": [rule]}))
    assert stack.states() == {"case": "unverified"}
    assert (receipt["accepted"], [clause["id"] for clause in receipt["unverified"]]) == (True, ["t:r"])
    assert stack.send("deliveries/sales/case/t/1.csv", "id\n-1\n")["release"] is None


def test_an_edit_follows_a_renamed_property(stack, shop):
    def version(name, number):
        properties = [{"id": "p1", "name": name, "physicalName": "id", "required": True}]
        return shop.contract(properties, version=number, customProperties=settings(severity="warn"))

    edits = {"kind": "Suite", "id": "s", "contract": "case", "clauses": {"t.id:required": {"severity": "critical"}}}
    stack.send(FILE, version("id", "1.0.0"))
    stack.send("contracts/sales/edits.yaml", yaml.safe_dump(edits))
    stack.send(FILE, version("order_id", "2.0.0"))
    assert stack.clauses("case")["t.order_id:required"]["state"] == "critical"
    assert "t.id:required" not in stack.clauses("case")
