"""The real flights, partitioned by day, in a stack on Trino: each spoiled day is named, and only it is read."""

import re

import pytest

from tests.sources.glue.tables import UsersLake
from tests.support.contracts import contract_text
from tests.support.engines import write_parquet
from tests.support.stacks import MotoStack

DAYS = [f"2013-06-{day:02}" for day in range(1, 15)]
FLIGHT = [
    {"name": "dt", "logicalType": "date", "partitioned": True, "primaryKey": True},
    {"name": "carrier", "logicalType": "string", "primaryKey": True},
    {"name": "flight", "logicalType": "integer", "primaryKey": True},
    {"name": "origin", "logicalType": "string", "primaryKey": True},
    {"name": "dest", "logicalType": "string", "logicalTypeOptions": {"pattern": "^[A-Z]{3}$"}},
]


@pytest.mark.slow
def test_each_run_names_its_day_and_its_file_and_reads_only_that_day(flights, cloud, athena, tmp_path):
    lake, stack = UsersLake(tmp_path), MotoStack(cloud, on_athena=True)
    csv = f"read_csv('{flights}/lake/nyc/flights/flights.csv', nullstr = 'NA')"
    june = write_parquet(tmp_path / "june.parquet", f"FROM {csv} WHERE month = 6")

    def load(day, dest="dest"):
        rows = f"SELECT carrier, flight, origin, {dest} AS dest FROM '{june}' WHERE day = {int(day[-2:])}"
        lake.put_parquet(f"t/dt={day}/part-0.parquet", rows)

    lake.table("carrier string, flight bigint, origin string, dest string", "dt date")
    for day in DAYS:
        load(day)
        lake.partition(f"t/dt={day}", day)
    text = contract_text({"properties": FLIGHT}, id=lake.name, servers=[lake.server])
    assert stack.send(f"contracts/air/{lake.name}.yaml", text)["accepted"]
    (first,) = stack.runs()
    assert (first["state"], len(first["queries"])) == ("pass", 1)

    # The second is the older day, so it cannot hide behind the first.
    for day, airport, broken in (("2013-06-12", "JFK", 1), ("2013-06-03", "LGA", 2)):
        load(day, f"if(origin = '{airport}', lower(dest), dest)")
        stack.check_again()
        run, clause = stack.runs()[-1], stack.clauses(lake.name)["t.dest:pattern"]
        assert run["partitions"] == {"total": len(DAYS), "read": 1}
        assert {found for query in run["queries"] for found in re.findall(r"2013-06-\d\d", query)} == {day}
        assert run["bytes_scanned"] < first["bytes_scanned"] * 4 / len(DAYS)  # the scan, values and segments
        assert (clause["period_count"], clause["periods"][-1]["period"]) == (broken, day)
        assert {
            "period": day,
            "file": f"dt={day}/part-0.parquet",
            "offenders": clause["periods"][-1]["observed"],
        } in clause["files"]
        assert (clause["segment"]["column"], clause["segment"]["value"]) == ("origin", "JFK")
        assert {sample["period"] for sample in clause["samples"]} == {"2013-06-12"}

    (lasting,) = [clause for clause in run["clauses"] if clause["id"] == "t.dest:pattern"]
    assert (lasting["periods"], "segment" in lasting) == (clause["periods"], False)
