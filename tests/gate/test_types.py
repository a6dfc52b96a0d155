"""No value is changed or retyped on its way into a release without a word."""

from datetime import datetime
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pytest
from pyarrow import parquet

from tests.support.commands import lakepact
from tests.support.engines import write_parquet

OSLO = "logicalTypeOptions: {defaultTimezone: Europe/Oslo}"


def test_declared_physical_types_are_kept_exactly(gate):
    gate.contract(f"""
    - {{name: price, logicalType: number, physicalType: "decimal(20,2)"}}
    - {{name: small, logicalType: integer, physicalType: smallint}}
    - {{name: huge, logicalType: integer, logicalTypeOptions: {{format: u64}}}}
    - {{name: day, logicalType: date, physicalType: string}}
    - {{name: at, logicalType: timestamp}}
    - {{name: local, logicalType: timestamp, {OSLO}}}
    - {{name: sold, logicalType: boolean}}
    """)
    row = "123456789012345678.10,7,18446744073709551615,2026-05-01,2026-05-01T10:00+02:00,2026-05-01 10:00,Y,007"
    gate.deliver(f"price,small,huge,day,at,local,sold,extra\n{row}\n")
    assert gate.types()["small"] == "SMALLINT"
    assert {column["name"]: column["type"] for column in gate.manifest["columns"]} == gate.types()
    in_utc = datetime(2026, 5, 1, 8)
    assert gate.released("* REPLACE (timezone('UTC', local) AS local)") == [
        (Decimal("123456789012345678.10"), 7, 2**64 - 1, "2026-05-01", in_utc, in_utc, True, "007")
    ]


def test_a_number_that_a_double_gives_back_is_a_double(gate):
    values = ["0.1", "0.30000000000000004", "-1.5e300", "5e-324", "9007199254740992", "0001.500000000000000000", "-0"]
    gate.contract("[{name: a, logicalType: number}]")
    gate.deliver("\n".join(["a", *values]))
    assert (gate.types(), gate.messages) == ({"a": "DOUBLE"}, [])
    assert [Decimal(repr(value)) for (value,) in gate.released()] == [*map(Decimal, values)]


@pytest.mark.parametrize(
    ("declared", "value", "stored", "shown"),
    [
        ("number", "12345678901234567.89", "DECIMAL(38,9)", "12345678901234567.890000000"),
        ("number", "9007199254740993", "DECIMAL(38,9)", "9007199254740993.000000000"),
        ("number", "1.234567890123456789e-1", "DECIMAL(38,27)", "0.123456789012345678900000000"),
        ("number", "1" * 38, "DECIMAL(38,0)", "1" * 38),
        ("number, physicalType: decimal", "0.1234567891", "DECIMAL(38,18)", "0.123456789100000000"),
        ("integer", "9" * 20, "DECIMAL(38,0)", "9" * 20),
        ("timestamp", "2026-05-01T10:00:00.1234567+02:00", "TIMESTAMP_NS", "2026-05-01 08:00:00.1234567"),
        (f"timestamp, {OSLO}", "2026-05-01 10:00:00.000000001", "TIMESTAMPTZ_NS", "2026-05-01 08:00:00.000000001+00"),
        ("time", "10:00:00.123456789", "TIME_NS", "10:00:00.123456789"),
    ],
)
def test_a_column_is_widened_for_a_value_that_its_usual_type_would_change(gate, declared, value, stored, shown):
    gate.contract(f"[{{name: a, logicalType: {declared}}}, {{name: b}}]")
    gate.deliver(f"a,b\n{value},\n,x\n")
    assert (gate.types()["a"], gate.released("a::VARCHAR")) == (stored, [(shown,), (None,)])
    (note,) = gate.manifest["diagnostics"]
    assert f"so it is released as {stored.lower()}" in note["message"]
    assert note["message"] in lakepact("gate", "contract.yaml", "delivery.csv", "--into", "out").stdout


@pytest.mark.parametrize(
    ("declared", "exact", "value", "shown"),
    [
        ("number, physicalType: double", "0.1", "9007199254740993", "9007199254740992.0"),
        ("number, physicalType: float", "0.1", "16777217", "16777216.0"),
        ("time, physicalType: time", "10:00:00.1234560", "10:00:00.1234567", "10:00:00.123456"),
        (
            "timestamp, physicalType: timestamp",
            "2026-05-01 10:00",
            "9999-12-31 23:59:59.9999999",
            "9999-12-31 23:59:59.999999",
        ),
        (
            "date, logicalTypeOptions: {format: 'yyyy-MM-dd HH:mm'}",
            "2026-05-01 00:00",
            "2026-05-01 10:00",
            "2026-05-01",
        ),
    ],
)
def test_a_declared_type_may_round_but_says_so(gate, declared, exact, value, shown):
    gate.contract(f"[{{name: a, logicalType: {declared}}}]")
    gate.deliver(f"a\n{exact}\n{value}\n")
    assert gate.released("a::VARCHAR")[1] == (shown,)
    assert [message.partition(" to its")[0] for message in gate.messages] == ["a loses detail in 1 row"]


@pytest.mark.parametrize(
    ("declared", "value"),
    [
        ("number, physicalType: 'decimal(5,2)'", "1.005"),
        ("number, physicalType: 'decimal(5,2)'", "1000"),
        ("number, physicalType: 'decimal(5,2)'", "1e-3"),
        ("number, physicalType: 'decimal(5,2)'", "19901E-3"),
        ("number, physicalType: int", "1.5"),
        ("number, physicalType: float", "1e300"),
        ("number", "1e-400"),
        ("number", f"0.{'1' * 40}"),
        ("integer, physicalType: tinyint", "300"),
        ("timestamp", "9999-12-31 23:59:59.9999999"),
        ("timestamp", "2026-05-01 10:00:00.0000000001"),
    ],
)
def test_a_value_that_no_allowed_type_holds_blocks(gate, declared, value):
    gate.contract(f"[{{name: a, logicalType: {declared}}}, {{name: b}}]")
    assert (gate.deliver(f"a,b\n,x\n{value},x\n"), gate.exit_code) == (None, 3)
    assert gate.clauses["t.a:type"]["samples"] == [{"value": value, "line": 3}]
    assert not (gate.out / "releases").exists()


def test_an_exponent_is_applied_before_a_number_is_fitted(gate):
    gate.contract("[{name: a, logicalType: number, physicalType: 'decimal(5,2)'}]")
    gate.deliver("a\n-0019900E-3\n0.000199e5\n99999e-2\n")
    assert gate.released() == [(Decimal("-19.9"),), (Decimal("19.9"),), (Decimal("999.99"),)]


@pytest.mark.parametrize(
    ("declared", "text", "value"),
    [
        ("number", "-0019900E-3", "-19.9"),
        ("number, physicalType: decimal", "-0019900E-3", "-19.9"),
        ("number, physicalType: 'decimal(3,1)'", "-0019900E-3", "-19.9"),
        ("number, physicalType: 'decimal(38,18)'", "-0019900E-3", "-19.9"),
        ("number", "-00900719925474099300E-3", "-900719925474099.3"),
        ("number", "009007199254740993000E-3", "9007199254740993"),
    ],
)
def test_leading_zeros_and_an_exponent_change_no_value(gate, declared, text, value):
    gate.contract(f"[{{name: a, logicalType: {declared}}}]")
    gate.deliver(f"a\n{text}\n")
    assert [Decimal(str(released)) for (released,) in gate.released()] == [Decimal(value)]


def test_a_128_bit_integer_does_not_become_a_double(gate):
    gate.contract("[{name: a, logicalType: integer, physicalType: hugeint}]")
    gate.deliver(f"a\n{10**30 + 1}\n")
    assert gate.released() == [(10**30 + 1,)]


def test_the_same_holds_at_any_depth(gate):
    gate.contract("""
    - name: lines
      logicalType: array
      items:
        logicalType: object
        properties:
          - {name: price, logicalType: number, physicalType: "decimal(5,2)"}
          - {name: serial, logicalType: number}
    - {name: rates, logicalType: array, physicalType: "array<decimal(3,1)>", items: {logicalType: number}}
    """)
    gate.deliver('{"lines": [{"price": 1.10, "serial": 9007199254740993}], "rates": [0.1]}', name="d.jsonl")
    assert gate.released() == [([{"price": Decimal("1.10"), "serial": 9007199254740993}], [Decimal("0.1")])]
    assert gate.deliver('{"lines": [{"price": 1, "serial": 1}, {"price": 1.005}], "rates": []}', name="d.jsonl") is None
    assert gate.clauses["t.lines[].price:type"]["samples"] == [{"value": "1.005", "line": 1}]


def test_a_value_of_another_shape_is_not_released_as_null_where_no_type_is_declared(gate):
    gate.contract("[{name: who, properties: [{name: age}]}]")
    assert gate.deliver('{"who": {"age": 7}}\n{"who": 5}', name="d.jsonl") is None
    assert "who does not have its declared shape in 1 row" in gate.clauses["t:present"]["reason"]


def test_an_undeclared_column_is_not_taken_for_the_property_of_that_name(gate):
    gate.contract("[{name: id, physicalName: order_id, logicalType: integer}]")
    gate.deliver("order_id,id\n1,other\n")
    assert gate.released() == [(1, "other")]


@pytest.mark.parametrize(("whole", "is_released"), [(7, True), (2**53 + 1, False)])
def test_parquet_files_that_disagree_on_a_type(gate, whole, is_released):
    gate.contract("[{name: a, logicalType: number}]")
    write_parquet(Path("in/1.parquet"), f"SELECT {whole}::BIGINT AS a")
    write_parquet(Path("in/2.parquet"), "SELECT 0.5::DOUBLE AS a")
    assert bool(gate.deliver(None, name="in")) is is_released
    assert "the files disagree" in (gate.messages[0] if is_released else gate.clauses["t.a:type"]["reason"])


def test_signed_and_unsigned_integers_stay_exact_together(gate):
    gate.contract("[{name: a, logicalType: integer, unique: true}, {name: b}]")
    for value, of in {2**64 - 1: "UBIGINT", -(2**62) - 1: "BIGINT"}.items():
        write_parquet(Path(f"in/{of}.parquet"), f"SELECT {value}::{of} AS a, [a] AS b")
    gate.deliver(None, name="in")
    assert gate.released() == [(n, [n]) for n in (-(2**62) - 1, 2**64 - 1)]


def test_a_column_of_nulls_alone_is_released_with_its_declared_type(gate):
    gate.contract("[{name: a, logicalType: date}, {name: b, logicalType: array, items: {logicalType: string}}]")
    parquet.write_table(pa.table({"a": [None], "b": [None], "c": [None]}), "d.parquet")
    gate.deliver(None, name="d.parquet")
    assert gate.types() == {"a": "DATE", "b": "VARCHAR[]", "c": "VARCHAR"}
