"""Tables whose files do not say what is in them."""

from tests.sources.glue.tables import FRESH, ID


def test_an_iceberg_table_is_read_at_a_named_snapshot(lake):
    lake.execute(f"""
        CREATE TABLE iceberg.{lake.name}.t AS SELECT id, CAST(ROW('a') AS ROW(zip varchar)) AS address,
        ARRAY[1.50] AS prices, TIMESTAMP '2026-06-15 11:00:00.000001 UTC' AS seen FROM (VALUES 1, NULL) v(id)
    """)
    properties = [
        ID,
        {"name": "address", "logicalType": "object", "properties": [{"name": "zip", "required": True}]},
        {"name": "prices", "logicalType": "array", "physicalType": "array<decimal(3,2)>"},
        {"name": "seen", "logicalType": "timestamp", "logicalTypeOptions": {"minimum": "2026-06-15T11:00:00Z"}},
    ]
    results = lake.check(properties, as_of=None, slaProperties=FRESH)
    assert results.not_passing == {"t.id:required": ("fail", 1)}
    assert [results.run.snapshot.id] == lake.execute(f'SELECT snapshot_id FROM iceberg.{lake.name}."t$snapshots"')
    assert results.run.snapshot.id in results.run.queries[0]

    lake.execute(f"ALTER TABLE iceberg.{lake.name}.t RENAME COLUMN id TO order_id")
    results = lake.check(properties, as_of="2999-01-01T00:00:00Z", slaProperties=FRESH)
    assert results["t.id:present"].state == results["sla:fresh"].state == "fail"


def test_an_empty_iceberg_table_is_neither_full_nor_fresh(lake):
    lake.execute(f"CREATE TABLE iceberg.{lake.name}.t (id integer)")
    results = lake.check([ID], as_of=None, slaProperties=FRESH)
    assert results.not_passing == {"t:notEmpty": ("fail", 0), "sla:fresh": ("fail", None)}


def test_a_view_is_checked_but_has_no_arrivals(lake):
    lake.table("id int")
    lake.put_parquet("t/1.parquet", "FROM (VALUES (1), (2)) t(id)")
    lake.execute("CREATE VIEW v AS SELECT nullif(id, 2) AS id, CAST(ROW('a') AS ROW(zip varchar)) AS address FROM t")
    view = lake.glue.get_table(DatabaseName=lake.name, Name="v")["Table"]
    view["StorageDescriptor"]["NumberOfBuckets"] = 0  # Glue fills this in, moto does not, and Trino needs it
    kept = ("Name", "TableType", "Parameters", "StorageDescriptor", "ViewOriginalText", "ViewExpandedText")
    lake.glue.update_table(DatabaseName=lake.name, TableInput={key: view[key] for key in kept})
    properties = [ID, {"name": "address", "physicalType": "struct<zip:string>"}]
    results = lake.check({"physicalName": "v", "properties": properties}, slaProperties=FRESH)
    assert results.not_passing == {"t.id:required": ("fail", 1), "sla:fresh": ("unverified", None)}
    assert results["t.id:required"].assurance == "attested"

    lake.glue.delete_table(DatabaseName=lake.name, Name="t")
    results = lake.check({"physicalName": "v", "properties": properties})
    assert {clause.state for clause in results.run.clauses} == {"unverified"}


def test_a_table_of_another_catalog_is_described_by_athena(lake):
    lake.execute(f"CREATE TABLE iceberg.{lake.name}.t AS SELECT CAST(NULL AS integer) AS id")
    server = lake.server | {"catalog": "iceberg"}
    assert lake.check([ID], server).not_passing == {"t.id:required": ("fail", 1)}
    assert "no table iceberg." in lake.check({"physicalName": "gone", "properties": [ID]}, server)["t:present"].reason
