"""`lakepact import soda`: the parts of a file besides its checks."""

from pathlib import Path

import pytest

from tests.importing.conftest import imported, verdicts, write
from tests.support.commands import lakepact

CHECKS = """
checks for orders:
  - attributes: {team: sales}
  - row_count > ${LEAST}
  - row_count < ${MOST}
  - anomaly detection for row_count
  - top = 2: {top sql_file: top.sql}
  - missing_count(id): {warn: when > 0}
checks:
  - failed rows: {name: Unknown buyers, fail query: select * from orders where id not in (select id from buyers)}
  - failed rows: {name: no table, fail query: select 1}
for each dataset D:
  datasets: [buyers, ord%, exclude orders_old]
  checks:
    - row_count = 1: {name: "one in ${D}"}
discover datasets: {datasets: ["%"]}
"""


def test_every_section_is_carried_or_told_of():
    write({"soda/checks.yml": CHECKS, "soda/top.sql": "select max(cast(id as int)) from orders"})
    write({"data/orders.csv": "id\n1\n2\n", "data/buyers.csv": "id\n1\n"})
    record = imported("soda", "soda", "--var", "LEAST=1")
    assert {name: state for name, (state, _) in verdicts(record["tests"], "data").items()} == {
        "row_count > 1": "pass",
        "row_count < ${MOST}": "not carried",
        "anomaly detection for row_count": "not carried",
        "top = 2": "pass",
        "missing_count(id) warn when > 0": "pass",
        "Unknown buyers": "fail",
        "no table": "not carried",
        "one in buyers": "pass",
        "one in orders": "fail",
        "one in ${D}": "not carried",
    }
    assert [note["line"] for note in record["warnings"]] == [16]


def test_a_tables_checks_in_several_files_make_one_contract_which_one_file_alone_does_not_replace():
    write({"a.yml": "checks for t: [row_count > 0]", "b.yml": "checks for T: [row_count < 9]"})
    assert [test["clauses"] for test in imported("soda", "a.yml", "b.yml")["tests"]] == [
        ["t:row_count"],
        ["t:row_count-2"],
    ]
    before = Path("out/t.odcs.yaml").read_text()
    assert lakepact("import", "soda", "b.yml", "--out", "out").exit_code == 1
    assert Path("out/t.odcs.yaml").read_text() == before


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("checks for t:\n  - row_count > 0\n   x: 1", "c.yml:3: error: not valid YAML"),
        ("\ncheks for t:\n  - row_count > 0", "c.yml:2: error: `cheks for t` is not a section of SodaCL"),
        ("checks for t:\n  row_count: 1", "c.yml:1: error: `checks for t` must hold a list"),
        ("checks for t:\n  - [a]", "c.yml:2: error: a check must be a line"),
        ("checks for t: [row_count > 0]\nchecks for t: []", "c.yml:2: error: 'checks for t' is given twice"),
        ("- row_count > 0", "c.yml:1: error: this is not SodaCL"),
        ("", "there are no Soda checks in c.yml"),
    ],
)
def test_bad_input_gets_its_file_its_line_and_its_cause(text, error):
    write({"c.yml": text})
    done = lakepact("import", "soda", "c.yml", "--out", "out")
    assert (done.exit_code, error in done.output, Path("out").exists()) == (2, True, False), done.output
