"""What a Parquet file's footer says is not taken for what its rows hold."""

import math
import struct
from datetime import UTC, datetime
from decimal import Decimal

import pyarrow as pa
import pytest
from pyarrow import parquet

from tests.support.contracts import contract_text, settings

BOUNDED = {"logicalType": "number", "logicalTypeOptions": {"minimum": 0, "maximum": 100}}
TOWNS = contract_text("[{name: id, logicalType: integer}, {name: town, logicalType: string}]")


def written(path, options=None, **columns):
    parquet.write_table(pa.table(columns), path, **(options or {}))
    return path


def test_a_nan_is_found_though_the_footers_range_leaves_it_out(engine, tmp_path):
    values = [1.0, math.nan, 1.0]
    path = written(tmp_path / "t.parquet", a=values, b=[{"x": value} for value in values], c=[0.0, 0.0, 0.0])
    properties = [
        {"name": "a", **BOUNDED, "enum": [{"value": 1}], "relationships": [{"to": "t.a"}]},
        {"name": "b", "logicalType": "object", "properties": [{"name": "x", **BOUNDED}]},
        {"name": "c"},
    ]
    rule = {"id": "small", "type": "custom", "engine": "dataraft", "implementation": {"predicate": "a < 100"}}
    results = engine.check(contract_text({"properties": properties, "quality": [rule]}), t=path)
    broken = ["t.a:minimum", "t.a:maximum", "t.a:enum", "t.b.x:minimum", "t.b.x:maximum", "t:small"]
    assert results.not_passing == dict.fromkeys(broken, ("fail", 1))
    assert [sample["value"].lower() for sample in results["t.a:maximum"].samples] == ["nan"]


def test_a_slice_keeps_its_nan(engine, tmp_path):
    path = written(tmp_path / "t.parquet", a=[1.0, math.nan, 1.0])
    sliced = {"properties": [{"name": "a", **BOUNDED}], "customProperties": settings(where="isnan(a)")}
    assert engine.check(contract_text(sliced), t=path).of("t.a:maximum")[0] != "pass"


@pytest.mark.parametrize("options", [{}, {"write_page_index": True, "row_group_size": 1}])
@pytest.mark.parametrize("parts", [[[-5], [5]], [[-5, 1, 2], [], [5]], [[-5], []]])
def test_files_that_were_joined_end_to_end_are_unverified(on_duckdb, tmp_path, options, parts):
    files = [written(tmp_path / "t.parquet", options, a=pa.array(part, pa.int64())).read_bytes() for part in parts]
    present = on_duckdb.check(contract_text([{"name": "a", **BOUNDED}]), t=("t.parquet", b"".join(files)))["t:present"]
    assert present.state == "unverified"
    assert "several Parquet files joined" in present.reason


def test_a_value_may_look_like_the_seam_of_two_files(on_duckdb, tmp_path):
    path = written(tmp_path / "t.parquet", {"compression": "none", "write_page_index": True}, a=["... PAR1PAR1"])
    assert on_duckdb.check(contract_text("[{name: a}]"), t=path).not_passing == {}


def test_a_decimal_too_wide_to_be_read_exactly_is_not_rounded(on_duckdb, tmp_path):
    parquet.write_table(pa.table({"id": pa.array([10**45 + 1], pa.decimal256(50, 0))}), tmp_path / "t.parquet")
    assert "id is a decimal of 50 digits" in on_duckdb.check(TOWNS, t=tmp_path / "t.parquet")["t:present"].reason


def test_a_parquet_file_that_names_a_column_twice_is_unreadable(on_duckdb, tmp_path):
    nested = pa.table({"a": [{"id": [1], "b": {"id": 1}}], "id": [1], "town": ["x"]})
    parquet.write_table(nested, tmp_path / "once.parquet")
    parquet.write_table(nested.append_column("ID", [[2]]), tmp_path / "twice.parquet")
    assert on_duckdb.check(TOWNS, t=tmp_path / "once.parquet")["t:present"].state == "pass"
    assert "the column 'id' twice" in on_duckdb.check(TOWNS, t=tmp_path / "twice.parquet")["t:present"].reason


def test_the_rows_are_read_though_the_footer_would_answer(engine, tmp_path):
    path = written(tmp_path / "t.parquet", {"compression": "none", "use_dictionary": False}, a=[1, 77, 99])
    path.write_bytes(path.read_bytes().replace(struct.pack("<q", 77), struct.pack("<q", -77)))
    bounded = {"name": "a", "logicalType": "integer", "logicalTypeOptions": {"minimum": 0}}
    assert engine.check(contract_text([bounded]), t=path).not_passing == {"t.a:minimum": ("fail", 1)}


def test_a_damaged_page_is_found_though_the_footer_would_answer(on_duckdb, tmp_path):
    path = written(tmp_path / "t.parquet", a=[*range(1000)])
    path.write_bytes(b"PAR1" + b"\xff" * 200 + path.read_bytes()[204:])
    required = contract_text("[{name: a, logicalType: integer, required: true}]")
    assert on_duckdb.check(required, t=path).report.state == "unverified"


def test_a_struct_that_names_a_field_twice_is_unreadable(on_duckdb, tmp_path):
    path = written(tmp_path / "t.parquet", s=[{"ID": 1, "id": None}])
    assert "the column 's.id' twice" in on_duckdb.check(contract_text("[{name: s}]"), t=path)["t:present"].reason


def test_a_string_that_is_not_utf8_is_named_as_that(on_duckdb, tmp_path):
    path = written(tmp_path / "t.parquet", a=pa.array([b"\xff"]).view(pa.string()))
    text = contract_text("[{name: a, classification: pii, required: true}]")
    assert "is not UTF-8" in on_duckdb.check(text, t=path)["t.a:required"].reason


EXACT = pa.decimal128(38, 18), pa.decimal128(38, 2)
NOON = datetime(2026, 1, 1, 12)


@pytest.mark.parametrize(
    ("declared", "one", "other", "state"),
    [
        (BOUNDED, pa.array([Decimal("100.004")], EXACT[0]), pa.array([Decimal(1)], EXACT[1]), "unverified"),
        (BOUNDED, pa.array([Decimal("100.004")]), pa.array([Decimal("1.5")]), "fail"),
        ({"logicalType": "number", "logicalTypeOptions": {"maximum": 2**53}}, [2**53 + 1], [0.5], "unverified"),
        (BOUNDED, [101], [0.5], "fail"),
        (BOUNDED, [100], [0.5], "pass"),
        (
            {
                "logicalType": "timestamp",
                "logicalTypeOptions": {"defaultTimezone": "America/Lima", "maximum": "2026-01-01T13:00:00Z"},
            },
            [NOON],
            [NOON.replace(tzinfo=UTC)],
            "unverified",
        ),
    ],
)
@pytest.mark.parametrize("is_nested", [False, True])
def test_files_that_disagree_on_a_type_give_no_false_pass(on_duckdb, tmp_path, declared, one, other, state, is_nested):
    (folder := tmp_path / "set").mkdir()
    for at, values in enumerate((one, other)):
        written(folder / f"{at}.parquet", a=pa.ListArray.from_arrays([0, 1], values) if is_nested else values)
    column = {"name": "a"} | ({"logicalType": "array", "items": declared} if is_nested else declared)
    result = on_duckdb.check(contract_text([column]), t=folder)[f"t.a{'[]' * is_nested}:maximum"]
    assert result.state == state
    assert ("the files disagree" in result.reason) == (state == "unverified")


def test_a_column_of_nulls_alone_is_of_any_type(on_duckdb, tmp_path):
    path = written(tmp_path / "t.parquet", a=[None], b=[None], c=[[]], d=[{"x": None}], e=[None])
    text = contract_text("""
    - {name: a, logicalType: string, physicalType: string, unique: true, logicalTypeOptions: {maxLength: 1}}
    - name: b
      logicalType: date
      required: true
      quality: [{type: sql, query: 'SELECT count(year(b)) FROM t', mustBe: 0}]
    - {name: c, logicalType: array, physicalType: array<int>, items: {logicalType: integer, enum: [{value: 1}]}}
    - {name: d, logicalType: object, properties: [{name: x, logicalType: number, logicalTypeOptions: {minimum: 0}}]}
    - {name: e, logicalType: object, properties: [{name: x, logicalType: integer, required: true}]}
    """)
    assert on_duckdb.check(text, t=path).not_passing == {"t.b:required": ("fail", 1)}


@pytest.mark.parametrize(
    ("of", "midnight", "bound"),
    [
        (pa.timestamp("ns"), 1735689600, "2025-01-01T00:00:00"),
        (pa.timestamp("ns", "UTC"), 1735689600, "2025-01-01T00:00:00Z"),
        (pa.timestamp("ns"), -86400, "1969-12-31T00:00:00"),
        (pa.time64("ns"), 43200, "12:00:00"),
    ],
)
def test_nanoseconds_are_not_rounded_across_a_bound(on_duckdb, tmp_path, of, midnight, bound):
    path = written(tmp_path / "t.parquet", a=pa.array([midnight * 10**9 - 1, None], of))
    logical = "time" if pa.types.is_time(of) else "timestamp"
    column = {"name": "a", "logicalType": logical, "logicalTypeOptions": {"minimum": bound, "exclusiveMaximum": bound}}
    now = "current_time" if logical == "time" else "now()"
    past = {"type": "sql", "query": f"SELECT count(*) FROM t WHERE a >= {now}", "mustBe": 0}
    results = on_duckdb.check(contract_text({"properties": [column], "quality": [past]}), t=path)
    assert results.not_passing == {"t.a:minimum": ("fail", 1)}
