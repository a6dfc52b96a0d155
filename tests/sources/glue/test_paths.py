"""Servers of type s3, whose files have no Glue table."""

import pytest

from lakepact.sources.glue import downloads
from tests.sources.glue.tables import ID, ROWS


def check(lake, location, *properties, **server):
    server = {"server": "prod", "type": "s3", "location": lake.uri(location), **server}
    return lake.check({"properties": [ID, *properties], "quality": ROWS}, server)


@pytest.mark.parametrize(
    ("location", "rows"), [("t", 7), ("{model}/", 7), ("t/*.parquet", 3), ("t/**/b*.parquet", 6), ("t/a.parquet", 1)]
)
def test_parquet_as_a_folder_a_glob_or_one_file(lake, reader, location, rows):
    for key, count in {"t/a.parquet": 1, "t/b.parquet": 2, "t/more/b.parquet": 4, "t2/a.parquet": 8}.items():
        lake.put_parquet(key, f"SELECT NULL::INT AS id FROM range({count})")
    lake.put("t/_SUCCESS", "done")
    results = check(lake, location, format="parquet")
    assert results.run.engine == reader
    assert results.not_passing == {"t.id:required": ("fail", rows)}


@pytest.mark.parametrize("names", ["a", "abc"])
def test_a_glob_never_opens_the_files_beside_it(lake, reader, names):
    for name in names:
        lake.put_parquet(f"t/{name}.parquet", "SELECT 1 AS id")
    lake.put("t/readme.txt", "These are the orders.")
    assert check(lake, "t/*.parquet").not_passing == {}


@pytest.mark.parametrize("location", ["t/", "t/*/*.parquet"])
def test_folders_name_partitions(lake, reader, location):
    for day in ("2026-06-14", "soon%3F", "__HIVE_DEFAULT_PARTITION__"):
        lake.put_parquet(f"t/dt={day}/a.parquet", "SELECT 1 AS id")
    results = check(lake, location, {"name": "dt", "logicalType": "date", "required": True})
    assert results.not_passing == {"t.dt:type": ("fail", 1), "t.dt:required": ("fail", 1)}
    assert results["t.dt:type"].samples[0]["value"] == "soon?"


def test_a_path_inside_a_partition_has_its_key(lake, reader):
    lake.put_parquet("t/dt=2026-06-14/a.parquet", "SELECT 1 AS id")
    assert check(lake, "t/dt=2026-06-14/", {"name": "dt", "logicalType": "date", "required": True}).not_passing == {}
    assert check(lake, "t/dt=2026-06-14/").not_passing == {}


def test_a_damaged_page_leaves_everything_unverified(lake, reader):
    lake.put_parquet("t/a.parquet", "SELECT range AS id FROM range(1000)")
    lake.spoil_a_page("t/a.parquet")
    rules = [{"metric": "invalidValues", "arguments": {"validValues": [value]}, "mustBe": 0} for value in range(20)]
    server = {"server": "prod", "type": "s3", "location": lake.uri("t/")}
    run = lake.check([ID | {"quality": rules}], server).run
    assert {clause.state for clause in run.clauses} == {"unverified"}
    assert len(run.queries) <= 2


def test_a_large_unsigned_number_is_not_read_as_negative(lake, reader):
    lake.put_parquet("t/a.parquet", "SELECT 1 AS id, 4000000000::UINTEGER AS a, 18000000000000000000::UBIGINT AS b")
    natural = {"logicalType": "integer", "logicalTypeOptions": {"minimum": 0}}
    assert check(lake, "t/", {"name": "a", **natural}, {"name": "b", **natural}).not_passing == {}


def test_the_types_of_the_files_are_kept(lake, reader):
    lake.put_parquet(
        "t/a.parquet",
        """SELECT 1::UINTEGER AS Id, 1.5::DECIMAL(5, 2) AS price, TIMESTAMPTZ '2026-06-15 10:00:00+02' AS seen,
        {Zip: 'a'} AS address, MAP {'a': [1]} AS counts, TIME '10:00' AS opens""",
    )
    results = check(
        lake,
        "t/",
        {"name": "price", "physicalType": "decimal(5,2)"},
        {"name": "seen", "logicalType": "timestamp", "logicalTypeOptions": {"minimum": "2026-06-15T09:00:00Z"}},
        {"name": "address", "logicalType": "object", "properties": [{"name": "zip", "required": True}]},
        {"name": "counts", "physicalType": "map<string,array<int>>"},
    )
    assert results.not_passing == {"t:columns": ("warn", 1), "t.seen:minimum": ("fail", 1)}


@pytest.mark.parametrize(
    ("key", "text", "server"),
    [
        ("t/a.csv", "id\n1\nx\n", {"format": "csv"}),
        ("t/a.json", '{"id": 1}\n{"id": "x"}\n', {"format": "json"}),
        ("t/a.csv", "id\n1\nx\n", {}),
    ],
)
def test_text_is_read_by_duckdb(lake, key, text, server):
    lake.put(key, text)
    results = check(lake, "t/", **server)
    assert results.run.engine == "duckdb"
    assert results.not_passing == {"t.id:type": ("fail", 1)}


def test_too_much_text_is_not_downloaded(lake, monkeypatch):
    monkeypatch.setattr(downloads, "MAX_BYTES", 4)
    lake.put("t/a.csv", "id\n1\n2\n")
    present = check(lake, "t/", format="csv")["t:present"]
    assert present.state == "unverified"
    assert "as a Glue table" in present.reason


@pytest.mark.parametrize(
    ("server", "reason"),
    [
        ({}, "holds no data file"),
        ({"format": "delta"}, "there is no Delta table"),
        ({"format": "hudi"}, "register it as a Glue table"),
        ({"endpointUrl": "http://127.0.0.1:9"}, "calls no address that a contract names"),
    ],
)
def test_a_path_that_cannot_be_read_says_why(lake, reader, server, reason):
    results = check(lake, "t/", **server)
    assert {clause.state for clause in results.run.clauses} == {"unverified"}
    assert reason in results["t:present"].reason
