"""Failing rows and known offenders, in a stack."""

import csv
import io

from tests.stack.shop import FILE
from tests.support.commands import lakepact
from tests.support.stacks import travel

PEOPLE = """
- {name: id, logicalType: integer, primaryKey: true}
- {name: age, logicalType: integer, required: true, logicalTypeOptions: {minimum: 0}}
- {name: email, logicalType: string, classification: pii}
"""


def people(*ages):
    rows = ", ".join(f"({key}, {age}::INT, 'SECRET')" for key, age in enumerate(ages))
    return f"FROM (VALUES {rows}) v(id, age, email)"


def test_rows_gives_the_rows_that_break_a_contract_or_a_clause(stack, on_stack, shop, tmp_path):
    shop.fill(people("NULL", -1, 30))
    stack.send(FILE, shop.contract(PEOPLE))

    def rows(*arguments):
        done = on_stack("rows", "case", *arguments)
        assert done.exit_code == 0, done.output
        return [(row["id"], row["email"], row["lakepact_clauses"]) for row in csv.DictReader(io.StringIO(done.stdout))]

    assert rows() == [("0", "(masked)", "t.age:required"), ("1", "(masked)", "t.age:minimum")]
    assert rows("t.age:minimum", "--unmasked") == [("1", "SECRET", "t.age:minimum")]
    assert "2 failing rows in" in on_stack("rows", "case", "--out", tmp_path / "bad.parquet").output
    for clause_id, cause in [("t.age:minimun", "did you mean"), ("t:notEmpty", "not about single rows")]:
        done = on_stack("rows", "case", clause_id)
        assert (done.exit_code, cause in done.output) == (2, True)
    shop.drop()
    assert on_stack("rows", "case").exit_code == 3


def test_known_offenders_alert_nobody_until_a_new_one_comes_or_the_date(stack, on_stack, shop, tmp_path, monkeypatch):
    shop.fill(people("NULL", 30))
    (tmp_path / "c.yaml").write_text(shop.contract(PEOPLE))
    accept = ["--clause", "t.age:required", "--until", "2100-01-01", "--reason", "old"]
    known = lakepact("accept", tmp_path / "c.yaml", tmp_path / "t.parquet", *accept).stdout
    listener = stack.listen()
    stack.upload("contracts/sales/known.yaml", known.encode())
    stack.send(FILE, shop.contract(PEOPLE))
    assert (stack.states(), listener.alerts(), stack.incidents("case")) == ({"case": "warn"}, [], [])
    assert "1 accepted, 0 new" in stack.clauses("case")["t.age:required"]["reason"]
    assert "t.age:required,t.age:required" in on_stack("rows", "case").stdout

    shop.fill(people(30, "NULL"))
    stack.check_again()
    assert (stack.states(), len(listener.alerts())) == ({"case": "fail"}, 1)
    shop.fill(people("NULL", 30))
    stack.check_again()
    assert (stack.states(), stack.incidents("case")) == ({"case": "warn"}, [("t.age:required", False)])
    travel(monkeypatch, days=365 * 100)
    stack.check_again()
    assert stack.states() == {"case": "fail"}
