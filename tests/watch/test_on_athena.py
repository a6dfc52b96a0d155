"""On Trino the watch finds what it finds on DuckDB, shares the scan, and reads each day once."""

import re

import pytest

from lakepact.records import to_json
from tests.runner.lakes import RememberingLake
from tests.support.contracts import contract_text
from tests.support.engines import write_parquet
from tests.watch.tables import SALE, changed, day, declared, sales, watching

WATCH = {"aggregates": ["sum(amount)", "count(DISTINCT id)"]}


@pytest.mark.slow
def test_both_engines_agree_and_a_daily_run_reads_one_day(athena, on_duckdb, tmp_path):
    lake, table = (
        RememberingLake(tmp_path),
        changed(sales(24), "n % 7 = 0", note="['STRAßE', 'İ', '', '😀'][1 + n % 4]"),
    )
    table = changed(table, "d = 18", amount="amount * -100", shop="upper(shop)", items="0")
    again = f"SELECT * REPLACE (day + 1 AS day, 22 AS d) FROM ({table}) WHERE d = 21"
    table = f"FROM ({table}) WHERE (d <> 19 OR shop <> 'molde') AND d NOT IN (20, 22) UNION ALL {again}"
    whole = write_parquet(tmp_path / "whole.parquet", table)
    lake.table("id string, shop string, note string, amount double, items int, paid boolean", "day date")

    def load(number):
        for half in (0, 1):
            rows = declared(f"FROM '{whole}' WHERE d = {number} AND n % 2 = {half}", but=["day"])
            lake.put_parquet(f"t/day={day(number)}/{half}.parquet", rows)
        lake.partition(f"t/day={day(number)}", day(number))

    for number in [*range(20), 21]:
        load(number)
    of = watching(WATCH, [*SALE[:-1], {**SALE[-1], "required": True}])
    first = lake.check(of, as_of=day(22))
    assert (len(first.run.queries), first["t:watch"].state) == (1, "warn")

    load(22)
    daily = lake.check(of, as_of=day(23))
    assert to_json(daily.run.partitions) == {"total": 22, "read": 1}
    assert {found for query in daily.run.queries for found in re.findall(r"2026-\d\d-\d\d", query)} == {day(22)}
    assert daily.run.bytes_scanned < first.run.bytes_scanned / 10

    local = on_duckdb.check(contract_text(of), as_of=day(23), t=declared(f"FROM '{whole}' WHERE d < 23"))
    assert daily["t:watch"].findings == local["t:watch"].findings
    assert daily.run.watch == local.report.runs[0].watch
    assert [(period.period, period.observed) for period in daily["t:watch"].periods] == [
        (day(22), 1),
        (day(20), 1),
        (day(19), 1),
        (day(18), 3),
    ]
    again = lake.check(of, as_of=day(23))
    assert (again.run.queries, again["t:watch"].findings) == ([], daily["t:watch"].findings)


@pytest.mark.slow
def test_the_figures_of_a_periods_partitions_merge(athena, on_duckdb, tmp_path):
    lake, table = RememberingLake(tmp_path), sales(18)
    again = f"SELECT * REPLACE (day + 1 AS day, n * 2 + n % 3 AS n) FROM ({table}) WHERE d = 16"
    table = f"FROM ({table}) WHERE d <> 17 UNION ALL {again}"
    whole = write_parquet(tmp_path / "whole.parquet", changed(table, "d = 15 AND shop = 'oslo'", amount="amount * 3"))
    lake.table("day date, id string, shop string, note string, amount double, items int, paid boolean", "part int")
    for part in (0, 1):
        lake.put_parquet(f"t/part={part}/0.parquet", declared(f"FROM '{whole}' WHERE n % 2 = {part}"))
        lake.partition(f"t/part={part}", str(part))
    of = watching({**WATCH, "segments": ["shop"]})
    there = lake.check(of, as_of=day(18))
    here = on_duckdb.check(contract_text(of), as_of=day(18), t=declared(f"FROM '{whole}'"))
    assert there["t:watch"].findings == here["t:watch"].findings
    assert [finding.metric for finding in there["t:watch"].findings] == ["repeat", "scale"]
    assert there.run.watch == here.report.runs[0].watch
