"""`lakepact export`, against a stack."""

from tests.stack.shop import FILE
from tests.support.contracts import compiled

BOUNDED = "[{name: id, logicalType: number, logicalTypeOptions: {maximum: 123}}]"
LONG = "99999999999999999999.99"
SUITE_FILE = """
kind: Suite
id: tuning
contract: case
checks: [{id: positive, predicate: id > 0}]
clauses: {'t.id:maximum': {severity: warn}}
"""


def test_the_export_holds_the_contract_and_its_suite_files(stack, on_stack, shop):
    stack.send(FILE, shop.contract(BOUNDED).replace("maximum: 123", f"maximum: {LONG}"))
    stack.send("contracts/sales/tuning.yaml", SUITE_FILE)
    for output in ("yaml", "json"):
        checks = compiled(on_stack("export", "case", "--format", output).stdout).suites[0].checks
        assert (checks["t.id:maximum"].promise, checks["t.id:maximum"].severity) == (f"id is at most {LONG}", "warn")
        assert checks["t:positive"].promise == "every row satisfies id > 0"
    unknown = on_stack("export", "cas")
    assert unknown.exit_code == 2
    assert "did you mean 'case'" in unknown.output
