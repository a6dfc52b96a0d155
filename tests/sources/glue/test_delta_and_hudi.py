"""Delta and Hudi tables, whose columns and files only Athena knows."""

from tests.sources.glue.tables import ID


def test_columns_come_from_a_query_of_no_rows_and_not_from_the_catalog(lake, athena):
    lake.table("id int, address struct<zip:string>, price decimal(9,2)", settings={"classification": "delta"})
    lake.put_parquet("t/1.parquet", "SELECT 1 AS id, {zip: 'a'} AS address, 1.5::DECIMAL(9, 2) AS price")
    earlier = len(athena.executions)
    types = {"address": "struct<zip:string>", "price": "decimal(9,3)"}
    results = lake.check([ID, *({"name": name, "physicalType": of} for name, of in types.items())])
    assert [*results.not_passing] == ["t.price:type"]
    describing = [*athena.executions.values()][earlier : earlier + 2]
    assert [("LIMIT 0" in query.request["QueryString"], query.bytes_scanned) for query in describing] == [(True, 0)] * 2


def test_a_read_optimised_hudi_table_is_never_verified(lake):
    lake.table("id int", reader={"hoodie.query.as.ro.table": "true"})
    lake.put_parquet("t/1.parquet", "SELECT 1 AS id")
    assert {(clause.state, clause.assurance) for clause in lake.check([ID]).run.clauses} == {("pass", "attested")}
