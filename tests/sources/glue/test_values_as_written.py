"""A check sees what a table's files hold, not what Athena makes of it."""

import io
import zlib
from datetime import datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from lakepact.sources.glue import downloads
from tests.sources.glue.tables import HEADER, HIVE_JSON, ID, LAZY_SIMPLE, OPEN_CSV, OPENX_JSON, ROWS

POSITIVE = ID | {"logicalTypeOptions": {"minimum": 0}}
SHORT = {"name": "code", "logicalType": "string", "logicalTypeOptions": {"maxLength": 3}}
MOMENT = {"name": "at", "logicalType": "timestamp"}


def as_table_and_path(lake, properties):
    return [lake.check(properties), lake.check(properties, {"server": "prod", "type": "s3", "location": lake.uri("t")})]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"id":1}{"id":-2}', "goes on after its first JSON object"),
        ('{"id":-2,"id":1}', "gives a key twice"),
        ('{"ID":-2,"id":1}', "gives a key twice"),
    ],
)
def test_a_json_line_that_athena_reads_in_part_never_passes(lake, reader, line, cause):
    lake.table("id int", serde=OPENX_JSON)
    for name, text in enumerate(['{"id":1}\n' + line, *(f'{{"id":{at}}}' for at in range(3))]):
        lake.put(f"t/{name}.json", text)
    result = lake.check([POSITIVE])["t.id:minimum"]
    assert (result.state, f"0.json has a line, 2, that {cause}" in result.reason) == ("unverified", True)


def test_a_json_table_is_unverified_until_every_line_is_known_to_be_one_row(lake, monkeypatch):
    lake.table("id int", serde=OPENX_JSON)
    lake.put("t/0.json.deflate", zlib.compress(b'{"id":1}{"id":-2}'))
    result = lake.check([POSITIVE])["t:present"]
    assert (result.state, "0.json.deflate" in result.reason) == ("unverified", True)
    monkeypatch.setattr("lakepact.sources.glue.inspection.file_schemas.FILES_PER_RUN", 1)
    lake.put("t/1.json", '{"id":1}')
    result = lake.check([POSITIVE])["t:present"]
    assert (result.state, "1 older file" in result.reason) == ("unverified", True)


def test_a_blank_line_is_no_row_of_a_json_table(lake, reader):
    lake.table("id int", serde=OPENX_JSON)
    lake.put("t/1.json", '{"id":1}\n\n{"id":2}\n \n')
    results = lake.check({"properties": [ID], "quality": ROWS})
    assert (results.not_passing, results.of("t:count")) == ({}, ("pass", 2))
    lake.put("t/2.json", '{"id":null}\n')
    assert lake.check([ID])["t.id:required"].state == {"athena": "unverified", "duckdb": "fail"}[reader]


@pytest.mark.parametrize("serde", [OPENX_JSON, HIVE_JSON], ids=["OpenX", "Hive"])
def test_an_empty_json_string_is_no_number_at_any_depth(lake, reader, serde):
    lake.table("one struct<n:int,s:string>, many array<struct<n:int>>, keyed map<string,int>", serde=serde)
    lake.put("t/1.json", '{"one": {"n": "", "s": ""}, "many": [{"n": ""}], "keyed": {"n": ""}}\n{"many": [null]}\n')
    number = {"logicalType": "object", "properties": [{"name": "n", "logicalType": "integer"}]}
    many = {"name": "many", "logicalType": "array", "items": number}
    results = lake.check([{"name": "one", **number}, many, {"name": "keyed", **number}])
    assert results.not_passing == {f"t.{path}.n:type": ("fail", 1) for path in ("one", "many[]", "keyed")}


def test_a_varchar_hides_nothing(lake, reader):
    lake.table("code varchar(3), n char(3), tags array<varchar(3)>", keys="dt string")
    rows = "('ABCDEF', '123x', ['ABCD']), ('ABC', '12', ['A'])"
    lake.add_day("2026-06-15", rows, "code, n, tags")
    tags = {"name": "tags", "logicalType": "array", "items": SHORT}
    results = lake.check([SHORT, {"name": "n", "logicalType": "integer"}, tags, {"name": "dt"}])
    assert [*results.not_passing.values()] == [("fail", 1)] * 3
    assert results["t.code:maxLength"].samples[0]["value"] == "ABCDEF"


def test_with_no_way_to_the_whole_text_a_full_varchar_is_unverified(lake, monkeypatch):
    monkeypatch.setattr(downloads, "MAX_BYTES", 0)
    lake.scratch_database = None
    lake.table("code varchar(3), tags array<varchar(3)>")
    lake.put_parquet("t/1.parquet", "SELECT 'AB' AS code, ['ABCD'] AS tags")
    results = lake.check([SHORT, {"name": "tags", "logicalType": "array", "items": SHORT}])
    assert results["t.code:maxLength"].state == "pass"
    assert results["t.tags[]:maxLength"].state == "unverified"
    assert "--scratch-database" in results["t.tags[]:maxLength"].reason


@pytest.mark.parametrize("stored", ["TIMESTAMP", "TIMESTAMPTZ", "TIMESTAMP_NS"])
def test_microseconds_count(lake, stored):
    lake.table("at timestamp")
    moments = "('2026-01-01 00:00:00.000001'), ('2026-01-01 00:00:00.000002'), ('1969-12-31 23:59:59.999999')"
    lake.put_parquet("t/1.parquet", f'SELECT written::{stored} AS "at" FROM (VALUES {moments}) t(written)')
    bounds = {"minimum": "1970-01-01T00:00:00Z", "maximum": "2026-01-01T00:00:00Z"}
    for results in as_table_and_path(lake, [MOMENT | {"unique": True, "logicalTypeOptions": bounds}]):
        assert results.not_passing == {"t.at:minimum": ("fail", 1), "t.at:maximum": ("fail", 2)}


def test_timestamps_that_athena_can_only_round_are_not_verified(lake):
    lake.table("at timestamp")
    rows = pa.table({"at": [datetime.fromisoformat("2026-01-01 00:00:00.000001")]})
    pq.write_table(rows, content := io.BytesIO(), use_deprecated_int96_timestamps=True)
    lake.put("t/1.parquet", content.getvalue())

    def at_most(maximum):
        results = lake.check([MOMENT | {"required": True, "logicalTypeOptions": {"maximum": maximum}}])
        assert results["t.at:required"].assurance == "verified"
        return results["t.at:maximum"].state, results["t.at:maximum"].assurance

    assert at_most("2027-01-01T00:00:00Z") == ("pass", "attested")
    assert at_most("2026-01-01T00:00:00Z")[0] == "unverified"
    assert lake.check([MOMENT | {"unique": True}])["t.at:unique"].state == "pass"
    lake.put("t/2.parquet", content.getvalue())
    results = lake.check([MOMENT | {"unique": True, "relationships": [{"id": "own", "to": "t.at"}]}])
    assert [state for state, _ in results.not_passing.values()] == ["unverified"] * 2


def test_a_default_zone_is_not_applied_to_an_instant(lake):
    lake.table("at timestamp, trip struct<at:timestamp>")
    noon = "TIMESTAMPTZ '2026-01-01 12:00:00Z'"
    lake.put_parquet("t/1.parquet", f"""SELECT {noon} AS "at", {{'at': {noon}}} AS trip""")
    zoned = MOMENT | {"logicalTypeOptions": {"defaultTimezone": "Asia/Tokyo", "maximum": "2026-01-01T11:00:00Z"}}
    for results in as_table_and_path(lake, [zoned, {"name": "trip", "logicalType": "object", "properties": [zoned]}]):
        assert results.not_passing == {"t.at:maximum": ("fail", 1), "t.trip.at:maximum": ("fail", 1)}


@pytest.mark.parametrize(
    ("written", "declared", "value"),
    [
        ("{n: 1.004::DECIMAL(10, 3)}", "struct<n:decimal(10,2)>", "c.n"),
        ("[{n: 4000000000::UINTEGER}]", "array<struct<n:int>>", "c[1].n"),
    ],
)
def test_a_sql_rule_does_not_see_a_changed_part(lake, written, declared, value):
    lake.table(f"c {declared}")
    lake.put_parquet("t/1.parquet", f"SELECT {written} AS c")
    rule = {"id": "most", "type": "sql", "query": f"SELECT max({value}) FROM {{object}}", "mustBeLessOrEqualTo": 1}
    result = lake.check({"properties": [{"name": "c"}], "quality": [rule]})["t:most"]
    assert (result.state, "reads" in result.reason) == ("unverified", True)


@pytest.mark.parametrize("serde", [OPEN_CSV, LAZY_SIMPLE], ids=["OpenCSV", "LazySimple"])
def test_a_header_that_comes_again_and_undecoded_bytes_never_pass(lake, reader, serde):
    lake.table("the_code string, note string", serde=serde, reader={"field.delim": ","}, settings=HEADER)
    lake.put("t/1.csv", "The Code,note\né,a\nThe Code,note\n")
    assert lake.check([{"name": "the_code"}, {"name": "note"}]).not_passing == {"t:rows": ("fail", 1)}
    lake.put("t/1.csv", "The Code,note\n1,Łódź\n".encode("cp1250"))
    result = lake.check([{"name": "note", "required": True}])["t.note:required"]
    assert (result.state, "not UTF-8" in result.reason) == ("unverified", True)


@pytest.mark.parametrize("serde", [OPEN_CSV, LAZY_SIMPLE], ids=["OpenCSV", "LazySimple"])
def test_a_blank_line_between_the_rows_of_one_column_is_a_null(lake, reader, serde):
    lake.table("id int", serde=serde)
    lake.put("t/1.csv", "1\n2\n\n")
    assert lake.check([ID]).not_passing == {}
    lake.put("t/1.csv", "1\n\n2\n")
    assert lake.check([ID]).not_passing == {"t.id:required": ("fail", 1)}
