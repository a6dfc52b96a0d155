import json
from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest
import yaml

from tests.support.contracts import settings
from tests.support.engines import write_parquet
from tests.support.manual import blocks

TOTALS = """
- {name: id, logicalType: string, primaryKey: true}
- {name: total, logicalType: number, required: true, logicalTypeOptions: {minimum: 0}}
"""
ORDERS = "Order No,qty,price\n007,2,1.10\n008,0,5\n"
PRICED = 'SELECT "Order No" AS id, qty::INT * price::DECIMAL(9,2) AS total FROM source'


def test_the_checks_and_the_release_see_what_the_transform_makes(gate):
    gate.contract(TOTALS)
    transform = f"{PRICED} WHERE qty <> '0'"
    release = gate.project(f"Monthly export\n\n{ORDERS}", transform=transform)
    assert (gate.released(), release["rows"]["in"]) == ([("007", Decimal("2.20"))], 1)
    assert gate.manifest["transform"] == {
        "sql": transform,
        "rows_read": 2,
        "lineage": {
            "complete": True,
            "reason": None,
            "columns": {
                "id": [{"column": "Order No", "use": "identity"}],
                "total": [{"column": "price", "use": "transformation"}, {"column": "qty", "use": "transformation"}],
            },
            "rows": [{"column": "qty", "use": "filter"}],
        },
    }


@pytest.mark.parametrize("transform", [PRICED, f"SELECT * EXCLUDE (qty), {PRICED[7:]}"])
def test_an_offender_is_named_by_its_line_in_the_delivery(gate, transform):
    gate.contract(TOTALS)
    assert (gate.project(f"{ORDERS}009,-1,3\n", transform=transform), gate.exit_code) == (None, 1)
    assert gate.clauses["t.total:minimum"]["samples"] == [{"value": "-3.00", "key": {"id": "009"}, "line": 4}]


def test_a_column_is_not_taken_for_the_line(gate):
    gate.contract("[{name: id}]")
    gate.project("id,lakepact line\na,x\n", transform="SELECT * FROM source")
    assert gate.released() == [("a", "x")]


def test_what_is_made_from_a_sensitive_column_is_not_shown(gate):
    gate.contract(f"{TOTALS}- {{name: ssn, classification: pii}}")
    gate.project("ssn,total\nSECRET,-1\n", transform="SELECT ssn, trim(ssn) AS id, total FROM source")
    assert gate.clauses["t.total:minimum"]["samples"][0]["value"] == "-1"
    assert "SECRET" not in gate.output


def test_text_that_it_gives_is_parsed_strictly(gate):
    gate.contract("[{name: day, logicalType: date, physicalType: date, logicalTypeOptions: {format: MM/dd/yyyy}}]")
    transform = "SELECT replace(period, '.', '/') AS day FROM t"
    gate.project("period\n05.01.2026\n", transform=transform)
    assert gate.released() == [(date(2026, 5, 1),)]
    assert gate.project("period\n2026.05.01\n", transform=transform) is None
    assert gate.clauses["t.day:type"]["state"] == "fail"


def test_it_is_part_of_the_identity_of_a_release_but_its_layout_is_not(gate):
    gate.contract(TOTALS)
    transforms = [PRICED, f"-- priced\n{PRICED.replace('FROM', 'from')};", f"{PRICED} WHERE qty <> '0'"]
    first, laid_out, changed = (gate.project(ORDERS, transform=transform)["id"] for transform in transforms)
    assert first == laid_out != changed


def test_its_clock_is_the_as_of_time(gate):
    gate.contract("[{name: day, logicalType: date}]")
    ids = {
        gate.project("a\n1\n", transform="SELECT current_date AS day FROM source", as_of=moment)["id"]
        for moment in ("2026-06-01", "2026-06-02T01:00", "2026-06-02T02:00")
    }
    assert (len(ids), gate.released()) == (2, [(date(2026, 6, 2),)])


def test_a_sum_of_integers_stays_exact(gate):
    gate.contract("[{name: n, logicalType: integer}]")
    gate.project(f"a\n{2**62}\n1\n", transform="SELECT sum(a::BIGINT) AS n FROM source")
    assert gate.released() == [(2**62 + 1,)]


def test_rows_that_it_makes_are_quarantined_with_the_lines_that_it_could_not_read(gate):
    rule = {"predicate": "total > 0", "action": "quarantine"}
    quality = [{"id": "sold", "type": "custom", "engine": "lakepact", "implementation": rule}]
    properties = [{"name": "id"}, {"name": "total", "logicalType": "number"}]
    gate.contract({"properties": properties, "quality": quality})
    assert gate.project(f"{ORDERS}009,1\n", transform=PRICED) is None
    assert gate.clauses["t:rows"]["state"] == "fail"
    lenient = settings(severity="warn", maxQuarantined=0.8)
    gate.contract({"properties": properties, "quality": quality, "customProperties": lenient})
    assert gate.project(None, transform=PRICED)["rows"] == {"in": 3, "released": 1, "quarantined": 2}
    assert gate.quarantined("id, lakepact_line, lakepact_clauses") == [("008", 3, ["t:sold"]), (None, 4, ["t:rows"])]


def test_nested_json_passes_through_and_can_be_taken_apart(gate):
    gate.contract("""
    - {name: who, logicalType: object, properties: [{name: age, logicalType: integer}]}
    - {name: days, logicalType: array, items: {logicalType: date}}
    - {name: zip, logicalType: string}
    """)
    transform = "SELECT who, days, home ->> '$.zip' AS zip FROM source WHERE who.age <> '0'"
    row = '{"who": {"age": 7}, "days": ["2026-05-01"], "home": {"zip": "0501"}}'
    gate.project(row, name="d.jsonl", transform=transform)
    assert gate.released() == [({"age": 7}, [date(2026, 5, 1)], "0501")]
    assert gate.project(row.replace('["2026-05-01"]', "5"), name="d.jsonl", transform=transform) is None
    assert "is not the object, array or single value" in gate.clauses["t:present"]["reason"]


def test_parquet_keeps_its_types(gate):
    gate.contract("""
    - {name: n, logicalType: integer, physicalType: int}
    - {name: day, logicalType: date, physicalType: date}
    """)
    write_parquet(Path("in/day=2026-05-01/a.parquet"), "SELECT 2 AS a")
    gate.project(None, name="in", transform="SELECT a * a AS n, day FROM source")
    assert (gate.types(), gate.released()) == ({"n": "INTEGER", "day": "DATE"}, [(4, date(2026, 5, 1))])


def test_a_column_that_one_file_lacks_is_not_read_as_null(gate):
    gate.contract("[{name: id}]")
    Path("in").mkdir()
    Path("in/1.csv").write_text("a,b\n1,2\n")
    Path("in/2.csv").write_text("a,c\n1,2\n")
    assert gate.project(None, name="in", transform="SELECT a AS id FROM source")
    assert gate.project(None, name="in", transform="SELECT b AS id FROM source") is None
    assert "there is no column 'b' in in/2.csv" in gate.clauses["t:present"]["reason"]


@pytest.mark.parametrize(
    ("transform", "cause"),
    [
        ("SELECT nothing AS id FROM source", '"nothing" not found'),
        ("SELECT qty * price AS total FROM source", "CAST them"),
        ("SELECT price::INT AS total FROM source", "Conversion Error in the column price"),
        ("SELECT *, trim(price) AS price FROM source", "two columns the name 'price'"),
    ],
)
def test_one_that_fails_on_the_delivery_blocks_it_and_quotes_no_value(gate, transform, cause):
    gate.contract(TOTALS)
    assert (gate.project(f"{ORDERS}009,1,SECRET\n", transform=transform), gate.exit_code) == (None, 3)
    assert cause in gate.clauses["t:present"]["reason"]
    assert "SECRET" not in gate.output


@pytest.mark.parametrize(
    ("transform", "cause"),
    [
        ("SELECT * FROM read_csv('other.csv')", "read_csv() reaches outside its input"),
        ("SELECT * FROM 'other.csv'", "it reads other.csv, which is not its input (source, t)"),
        ("SELECT getenv('HOME') FROM source", "reaches outside its input"),
        ("SELECT * FROM source; SELECT 1", "one statement"),
        ("COPY source TO 'other.csv'", "only a read-only SELECT"),
        ("SELECT * FROM", "does not parse"),
        ("SELECT uuid() AS id FROM source", "uuid() gives another answer"),
        ("SELECT * FROM source WHERE random() < 0.5", "random() gives another answer"),
        ("SELECT * FROM source USING SAMPLE 1", "only a plain"),
        ("SELECT 1 AS id", "does not read its input"),
    ],
)
def test_anything_but_one_repeatable_select_of_the_delivery_is_refused_with_its_line(gate, transform, cause):
    gate.contract(TOTALS)
    assert (gate.project(ORDERS, transform=transform), gate.exit_code) == (None, 2)
    (error,) = gate.report["diagnostics"]
    assert error["line"] == 5
    assert cause in error["message"]
    assert not gate.out.exists()


def test_the_manual_shows_the_lineage_that_its_project_has(gate):
    (project,), (lineage,) = blocks("transforms", "yaml"), blocks("transforms", "json")
    gate.contract(TOTALS)
    gate.project("Order No,qty,price,status\n007,2,1.10,paid\n", transform=yaml.safe_load(project)["transform"])
    assert gate.manifest["transform"]["lineage"] == json.loads(lineage)
