"""The real flights, partitioned by day, in a local stack on Trino: each spoiled day is named, and only it is read."""

import csv
import io
import re
import uuid

import pytest

from lakepact.local.watching import FolderWatcher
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


@pytest.fixture
def stack(cloud, athena):
    return MotoStack(cloud, on_athena=True)


@pytest.mark.slow
def test_each_run_names_its_day_and_its_file_and_reads_only_that_day(flights, stack, on_stack, tmp_path, monkeypatch):
    monkeypatch.setattr("lakepact.local.watching.STILL_SECONDS", 0)
    name, source = f"nyc{uuid.uuid4().hex[:8]}", f"read_csv('{flights}/lake/nyc/flights/flights.csv', nullstr = 'NA')"
    june = write_parquet(tmp_path / "june.parquet", f"FROM {source} WHERE month = 6")

    def load(day, dest="dest"):
        rows = f"SELECT carrier, flight, origin, {dest} AS dest FROM '{june}' WHERE day = {int(day[-2:])}"
        write_parquet(tmp_path / "lake" / name / "t" / f"dt={day}" / "part-0.parquet", rows)

    for day in DAYS:
        load(day)
    server = {"server": "lake", "type": "athena", "schema": name, "stagingDir": "s3://example-athena-results/"}
    (tmp_path / "contracts" / "air").mkdir(parents=True)
    (tmp_path / "contracts" / "air" / "t.yaml").write_text(
        contract_text({"properties": FLIGHT}, id=name, servers=[server])
    )
    watcher = FolderWatcher(tmp_path, stack, pytest.fail, {})
    watcher.sync()
    (first,) = stack.runs()
    assert (first["state"], len(first["queries"])) == ("pass", 1)

    # The second is the older day, so it cannot hide behind the first.
    for day, airport, broken in (("2013-06-12", "JFK", 1), ("2013-06-03", "LGA", 2)):
        load(day, f"if(origin = '{airport}', lower(dest), dest)")
        watcher.sync()
        run, clause = stack.runs()[-1], stack.clauses(name)["t.dest:pattern"]
        assert run["partitions"] == {"total": len(DAYS), "read": 1}
        assert {found for query in run["queries"] for found in re.findall(r"2013-06-\d\d", query)} == {day}
        assert run["bytes_scanned"] < first["bytes_scanned"] * 4 / len(DAYS)  # the scan, values and segments
        assert (clause["period_count"], clause["periods"][-1]["period"]) == (broken, day)
        file = {"period": day, "file": f"dt={day}/part-0.parquet", "offenders": clause["periods"][-1]["observed"]}
        assert file in clause["files"]
        assert (clause["segment"]["column"], clause["segment"]["value"]) == ("origin", "JFK")
        assert {sample["period"] for sample in clause["samples"]} == {"2013-06-12"}

    (lasting,) = [clause for clause in run["clauses"] if clause["id"] == "t.dest:pattern"]
    assert (lasting["periods"], "segment" in lasting) == (clause["periods"], False)
    rows = [*csv.DictReader(io.StringIO(on_stack("rows", name).stdout))]
    assert len(rows) == clause["observed"]
    assert {(row["dt"], row["origin"]) for row in rows} == {("2013-06-12", "JFK"), ("2013-06-03", "LGA")}
