"""Glue tables of CSV and JSON files give the same answers on Athena as when DuckDB downloads them."""

import gzip
import re

import pytest

from tests.sources.glue.tables import HEADER, HIVE_JSON, LAZY_SIMPLE, OPEN_CSV, OPENX_JSON
from tests.support import contracts
from tests.support.engines import SCRATCH

COLUMNS = "id int, amount double, note string"
ORDERS = {
    "properties": [
        {"name": "id", "logicalType": "integer", "required": True},
        {"name": "amount", "logicalType": "number", "logicalTypeOptions": {"minimum": 0}},
        {"name": "note", "logicalType": "string", "required": True},
    ],
    "quality": [{"id": "count", "metric": "rowCount", "mustBeGreaterThan": 0}],
}
COMMA = {"field.delim": ","}


def with_property(**more):
    return ORDERS | {"properties": [*ORDERS["properties"], more]}


@pytest.mark.parametrize("serde", [OPEN_CSV, LAZY_SIMPLE], ids=["OpenCSV", "LazySimple"])
def test_bad_values_and_ragged_lines_are_counted(lake, reader, serde):
    lake.table(COLUMNS, serde=serde, reader=COMMA, settings=HEADER)
    lake.put("t/1.csv", "id,amount,note\r\n1,2.5,a\r\nx,-1,b\r\n,lots,\r\n\r\n4,1\r\n5,1,a,b\r\n")
    lake.put("t/2.csv.gz", gzip.compress(b"ID,Amount,Note\n6.5,1,a\n"))
    results = lake.check(ORDERS)
    assert results.run.engine == reader
    assert results.not_passing == {
        "t:rows": ("fail", 2),
        "t.id:type": ("fail", 2),
        "t.id:required": ("fail", 1),
        "t.amount:type": ("fail", 1),
        "t.amount:minimum": ("fail", 1),
        "t.note:required": ("fail", 1),
    }
    assert results.of("t:count") == ("pass", 4)


def test_quotes_are_read(lake, reader):
    lake.table(COLUMNS, serde=OPEN_CSV, reader={"separatorChar": ";"}, settings=HEADER)
    lake.put("t/1.csv", '\ufeff"id";"amount";"note"\n"1";"2";"a;b"\n2;3;"say ""hi"""\n3;4;""\n4;5;"open\n')
    results = lake.check(ORDERS)
    assert results.not_passing == {"t:rows": ("fail", 1), "t.note:required": ("fail", 1)}


def test_a_quote_does_not_reach_into_the_next_line(lake, reader):
    lake.table(COLUMNS, serde=OPEN_CSV, settings={"skip.footer.line.count": "1"})
    lake.put("t/1.csv", '1,2,"two\nlines"\n2,"3,a\n3,4,"a \\" mark"\n\nTotal: 3 rows\n')
    results = lake.check(ORDERS)
    assert results.not_passing == {"t:rows": ("fail", 3)}
    assert results.of("t:count") == ("pass", 1)


def test_a_last_blank_line_is_no_row_and_a_lone_empty_quote_is_a_null(lake, reader):
    lake.table("id string", serde=OPEN_CSV)
    lake.put("t/1.csv", '1\n""\n\n \n')
    results = lake.check({"properties": [{"name": "id", "required": True}]})
    assert (results.not_passing, results.of("t:notEmpty")) == ({"t.id:required": ("fail", 1)}, ("pass", 2))


def test_a_slice_of_partitions_skips_the_other_files(lake):
    lake.table(COLUMNS, keys="dt string", serde=OPEN_CSV)
    for day, text in {"2026-06-01": "ragged\n" * 1000, "2026-06-15": "1,2,a\nragged\n"}.items():
        lake.put(f"t/dt={day}/1.csv", text)
        lake.partition(f"t/dt={day}", day)
    orders = with_property(name="dt", logicalType="date")
    results = lake.check(orders | {"customProperties": contracts.settings(where="dt = current_date AND id > 0")})
    assert results.not_passing == {"t:rows": ("fail", 1)}
    assert results.run.bytes_scanned < 1000


@pytest.mark.parametrize(("settings", "null"), [({}, r"\N"), ({"serialization.null.format": "NULL"}, "NULL")])
def test_the_tables_own_spelling_of_null_is_null(lake, reader, settings, null):
    lake.table(COLUMNS, serde=LAZY_SIMPLE, reader={"serialization.format": "|"}, settings=settings)
    lake.put("t/000000_0", f"1|{null}|a\n2|1|{null}\n")
    assert lake.check(ORDERS).not_passing == {"t.note:required": ("fail", 1)}


def test_a_delimiter_at_the_end_of_every_line_is_padding(lake, reader):
    lake.table(COLUMNS, serde=LAZY_SIMPLE, reader=COMMA)
    lake.put("t/1.csv", "1,2,a,\n2,3,b,\n3,4,c,d\n")
    assert lake.check(ORDERS).not_passing == {"t:rows": ("fail", 1)}


@pytest.mark.parametrize(
    ("header", "absent"),
    [("amount,id,note", ["id", "amount"]), ("id,total,note", ["amount"])],
    ids=["moved", "renamed"],
)
def test_a_column_that_is_not_in_its_place_in_the_header_is_absent(lake, reader, header, absent):
    lake.table(COLUMNS, serde=OPEN_CSV, settings=HEADER)
    lake.put("t/1.csv", "id,amount,note\n1,2,a\n")
    lake.put("t/2.csv", f"{header}\n1,2,a\n")
    results = lake.check(ORDERS)
    assert [key for key, result in results.items() if result.state == "fail"] == [
        f"t.{name}:present" for name in absent
    ]


def test_partitions_are_followed_as_they_come_and_go(lake, reader):
    lake.table(COLUMNS, keys="year int", serde=OPEN_CSV, settings=HEADER)
    for year in ("2025", "2026", "2027"):
        lake.put(f"t/year={year}/1.csv", "id,amount,note\n1,2,a\n")
    lake.partition("t/year=2025", "2025")
    lake.partition("t/year=2026", "2026")
    orders = with_property(name="year", logicalType="integer", physicalType="int", logicalTypeOptions={"minimum": 2026})
    assert lake.check(orders).not_passing == {"t:partitions": ("fail", 1), "t.year:minimum": ("fail", 1)}

    lake.glue.delete_partition(DatabaseName=lake.name, TableName="t", PartitionValues=["2025"])
    assert lake.check(orders).not_passing == {"t:partitions": ("fail", 2)}


def test_partitions_that_share_a_folder_are_not_counted_as_one(lake, reader):
    lake.table(COLUMNS, keys="dt string", serde=OPEN_CSV)
    lake.put("t/dt=01/1.csv", "1,2,a\n")
    lake.partition("t/dt=01", "01")
    lake.partition("t/dt=01", "latest")
    present = lake.check(with_property(name="dt"))["t:present"]
    assert present.state == "unverified"
    assert "hold the same file" in present.reason


def test_projected_partitions_take_their_values_from_the_template(lake, reader):
    projection = {
        "projection.enabled": "true",
        "projection.year.type": "integer",
        "projection.year.range": "2025,2026",
        "storage.location.template": lake.uri("t/${year}/"),
    }
    lake.table(COLUMNS, keys="year int", serde=OPEN_CSV, settings=projection)
    for year in (2025, 2026, 2027):
        lake.put(f"t/{year}/1.csv", "1,2,a\n")
    results = lake.check(with_property(name="year", logicalType="integer", logicalTypeOptions={"minimum": 2026}))
    assert results.of("t:partitions") == ("fail", 1)
    if reader == "duckdb":
        assert (results.of("t:count"), results.of("t.year:minimum")) == (("pass", 2), ("fail", 1))
    else:
        twin = lake.glue.get_table(DatabaseName=SCRATCH, Name=re.search(r"t_\w{32}", results.run.queries[0])[0])
        assert projection.items() <= twin["Table"]["Parameters"].items()


def test_a_table_with_no_files_is_empty(lake, reader):
    lake.table(COLUMNS, serde=OPEN_CSV, settings=HEADER)
    assert lake.check(ORDERS).not_passing == {"t:count": ("fail", 0)}


@pytest.mark.parametrize("serde", [OPENX_JSON, HIVE_JSON], ids=["OpenX", "Hive"])
def test_json_values_are_parsed_at_any_depth(lake, reader, serde):
    lake.table(f"{COLUMNS}, lines array<struct<qty:int>>", serde=serde)
    lake.put("t/1.json", '{"id": 1, "Amount": -2.5, "note": "a", "lines": [{"qty": 1}, {"qty": 1.5}]}\n')
    lake.put("t/2.json.gz", gzip.compress(b'{"id": "x", "amount": "3", "note": null, "lines": []}\n'))
    quantity = {"logicalType": "object", "properties": [{"name": "qty", "logicalType": "integer"}]}
    results = lake.check(with_property(name="lines", logicalType="array", items=quantity))
    assert results.not_passing == {
        "t.id:type": ("fail", 1),
        "t.amount:minimum": ("fail", 1),
        "t.note:required": ("fail", 1),
        "t.lines[].qty:type": ("fail", 1),
    }


def test_an_optional_json_key_may_be_missing_from_a_file(lake, reader):
    lake.table(COLUMNS, serde=OPENX_JSON)
    lake.put("t/1.json", '{"id": 1, "amount": 2, "note": "a"}\n{"id": 2, "note": ""}\n')
    assert lake.check(ORDERS).not_passing == {}


def test_an_empty_json_string_is_not_a_number(lake, reader):
    lake.table(COLUMNS, serde=OPENX_JSON)
    lake.put("t/1.json", '{"id": 1, "amount": "", "note": ""}\n')
    assert lake.check(ORDERS).not_passing == {"t.amount:type": ("fail", 1)}


def test_a_renamed_json_key_is_absent_unless_the_table_maps_it(lake):
    lake.table(COLUMNS, serde=OPENX_JSON, reader={"mapping.id": "order-id"})
    lake.put("t/1.json", '{"order-id": 1, "total": 2, "note": "a"}\n')
    results = lake.check(ORDERS)
    assert [key for key, result in results.items() if result.state == "fail"] == ["t.amount:present"]
    assert results.of("t.id:required") == ("pass", 0)

    lake.scratch_database = None
    assert "the setting mapping.id, which only Athena can read" in lake.check(ORDERS)["t:present"].reason


def test_a_line_that_is_not_json_never_passes(lake, reader):
    lake.table(COLUMNS, serde=OPENX_JSON, reader={"ignore.malformed.json": "true"})
    lake.put("t/1.json", '{"id": 1, "amount": 2, "note": "a"}\n{"id": 2, "amou\n')
    results = lake.check(ORDERS)
    if reader == "duckdb":
        assert results.not_passing == {"t:rows": ("fail", 1)}
    else:
        assert {clause.state for clause in results.run.clauses} == {"unverified"}
