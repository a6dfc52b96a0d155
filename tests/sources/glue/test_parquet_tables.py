"""Glue tables of Parquet files."""

import pytest
import yaml

from tests.sources.glue.tables import FRESH, ID, ROWS
from tests.support.contracts import settings

DAY = {"name": "dt", "logicalType": "date", "required": True}
BY_DAY = {"properties": [ID, DAY], "quality": ROWS}


def add_day(lake, day, query="SELECT 1 AS id"):
    lake.put_parquet(f"t/dt={day}/part.parquet", query)
    lake.partition(f"t/dt={day}", day)


def test_files_in_an_unregistered_partition_fail(lake):
    lake.table("id int", keys="dt date")
    add_day(lake, "2026-06-13")
    lake.put("t/_SUCCESS", "done")
    lake.put_parquet("t/_temporary/0/part.parquet", "SELECT 1 AS id")
    assert lake.check(BY_DAY).not_passing == {}

    lake.put_parquet("t/dt=2026-06-14/part.parquet", "SELECT 2 AS id")
    results = lake.check(BY_DAY)
    assert results.not_passing == {"t:partitions": ("fail", 1)}
    assert lake.uri("t/dt=2026-06-14/") in results["t:partitions"].reason


def test_partitions_that_are_elsewhere_moved_or_null(lake):
    lake.table("id int", keys="dt string")
    lake.put_parquet("t/dt=2026-06-13/old.parquet", "SELECT NULL::INT AS id")
    lake.put_parquet("archive/13/part.parquet", "SELECT 1 AS id FROM range(2)")
    lake.partition("archive/13/", "2026-06-13")
    add_day(lake, "__HIVE_DEFAULT_PARTITION__")
    add_day(lake, "yesterday")
    results = lake.check(BY_DAY)
    assert results.not_passing == {"t.dt:required": ("fail", 1), "t.dt:type": ("fail", 1)}
    assert results.of("t:count") == ("pass", 4)


PROJECTION = {
    "projection.enabled": "true",
    "projection.dt.type": "date",
    "projection.dt.format": "yyyy-MM-dd",
    "projection.dt.range": "2026-06-13,2026-06-14",
}


def test_files_beyond_the_projected_range_fail(lake):
    template = {"storage.location.template": lake.uri("elsewhere/${dt}/")}
    lake.table("id int", keys="dt string", settings=PROJECTION | template)
    lake.put_parquet("elsewhere/2026-06-14/part.parquet", "SELECT 1 AS id")
    lake.put_parquet("elsewhere/2026-06-15/part.parquet", "SELECT 2 AS id")
    lake.partition("elsewhere/2026-06-14", "2026-06-14")  # left from before projection, which ignores it
    results = lake.check(BY_DAY, as_of=None, slaProperties=FRESH)
    assert results.not_passing == {"t:partitions": ("fail", 1)}
    assert results.of("t:count") == ("pass", 1)
    assert lake.uri("elsewhere/2026-06-15/") in results["t:partitions"].reason


@pytest.mark.parametrize(
    ("newest", "absent"),
    [
        ("SELECT 1 AS order_id, {zip: 'a'} AS address, [{sku: 'a'}] AS lines", ["t.id"]),
        ("SELECT 1 AS id, {postcode: 'a'} AS address, [{code: 'a'}] AS lines", ["t.address.zip", "t.lines[].sku"]),
    ],
)
def test_what_is_renamed_in_the_newest_file_is_absent(lake, newest, absent):
    lake.table("id int, address struct<zip:string>, lines array<struct<sku:string>>")
    lake.put_parquet("t/1.parquet", "SELECT 1 AS ID, {Zip: 'a'} AS address, [{sku: 'a'}] AS lines")
    lake.put_parquet("t/2.parquet", newest)
    results = lake.check("""
        - {name: id, logicalType: integer}
        - {name: address, logicalType: object, properties: [{name: zip}]}
        - {name: lines, logicalType: array, items: {logicalType: object, properties: [{name: sku}]}}
    """)
    assert [key for key, result in results.items() if result.state == "fail"] == [f"{name}:present" for name in absent]
    assert lake.uri("t/2.parquet") in results[f"{absent[0]}:present"].reason


def test_a_slice_reads_only_its_partitions(lake):
    lake.table("id int", keys="dt string")
    add_day(lake, "2026-06-01", "SELECT NULL::INT AS id")
    add_day(lake, "2026-06-15")
    # Only a query that never opens this file can succeed.
    lake.put("t/dt=2026-06-01/part.parquet", "damaged")
    for name in "xyz":
        lake.put_parquet(f"t/dt=2026-06-15/{name}.parquet", "SELECT 1 AS id")
    for where in ("dt = '2026-06-15'", "dt >= current_date - INTERVAL '1' DAY AND id > 0"):
        results = lake.check(BY_DAY | {"customProperties": settings(where=where)})
        assert results.not_passing == {}
        assert results.of("t:count") == ("pass", 4)
        assert results.run.slice == where


def test_freshness_by_arrival_and_the_snapshot_follow_the_files(lake):
    lake.table("id int")
    lake.put_parquet("t/1.parquet", "SELECT 1 AS id")
    now = lake.check([ID], as_of=None, slaProperties=FRESH)
    assert now["sla:fresh"].state == "pass"
    lake.put_parquet("t/2.parquet", "SELECT 1 AS id")
    later = lake.check([ID], as_of="2999-01-01T00:00:00Z", slaProperties=FRESH)
    assert later["sla:fresh"].state == "fail"
    assert now.run.snapshot != later.run.snapshot


def test_a_corrupt_file_leaves_everything_unverified_in_few_queries(lake):
    lake.table("id bigint")
    lake.put("t/0.parquet", "not Parquet at all")
    for name in "123":
        lake.put_parquet(f"t/{name}.parquet", "SELECT 1::BIGINT AS id")
    rules = [{"metric": "invalidValues", "arguments": {"validValues": [value]}, "mustBe": 0} for value in range(20)]
    results = lake.check([ID | {"quality": rules}])
    assert {clause.state for clause in results.run.clauses} == {"unverified"}
    assert len(results.run.queries) <= 2


def test_the_row_checks_of_a_suite_share_one_query(lake):
    lake.table("id int, code string")
    lake.put_parquet("t/1.parquet", "FROM (VALUES (1, 'ab'), (-1, 'B'), (NULL, NULL)) t(id, code)")
    results = lake.check("""
        - {name: id, logicalType: integer, required: true, logicalTypeOptions: {minimum: 0}}
        - {name: code, logicalType: string, required: true, logicalTypeOptions: {pattern: '^[a-z]+$', minLength: 2}}
    """)
    assert list(results.not_passing.values()) == [("fail", 1)] * 5
    assert len(results.run.queries) == 2  # and one search for their segments
    assert results.run.bytes_scanned > 0
    assert lake.execute(results["t.id:minimum"].query) == ["-1"]


def test_a_wide_contract_is_split_under_the_limit_on_a_query(lake):
    names = [f"c{index}" for index in range(12)]
    lake.table(", ".join(f"{name} string" for name in names))
    lake.put_parquet("t/1.parquet", "SELECT " + ", ".join(f"'x' AS {name}" for name in names))
    rule = yaml.safe_load("{id: known, metric: invalidValues, mustBe: 0}")
    values = [f"{index:é<500}" for index in range(30)]
    results = lake.check([{"name": name, "quality": [rule | {"arguments": {"validValues": values}}]} for name in names])
    assert results.not_passing == {f"t.{name}:known": ("fail", 1) for name in names}
    assert len(results.run.queries) == 2
