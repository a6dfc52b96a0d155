"""OpenCSVSerde's dates and timestamps are numbers, on both engines."""

from tests.sources.glue.tables import ID, OPEN_CSV

DAY = {"name": "day", "logicalType": "date", "logicalTypeOptions": {"minimum": "2020-01-15"}}
SEEN = {"name": "seen", "logicalType": "timestamp", "logicalTypeOptions": {"minimum": "2020-01-15T03:44:40Z"}}


def test_a_date_is_days_since_1970_and_a_timestamp_milliseconds(lake, reader):
    lake.table("id int, day date, seen timestamp", serde=OPEN_CSV)
    lake.put("t/1.csv", b'1,"18276","1579059880000"\n2,,\n')
    assert lake.check([ID, DAY, SEEN]).not_passing == {}

    lake.put("t/2.csv", b"3,18275,1579059879999\n4,-1,-1\n5,2020-01-16,2020-01-16 00:00:00\n6,20200116,x\n")
    results = lake.check([ID, DAY, SEEN])
    assert results.not_passing == {
        f"t.{column}:{clause}": ("fail", 2) for column in ("day", "seen") for clause in ("type", "minimum")
    }
    assert {sample["value"] for sample in results["t.seen:minimum"].samples} == {
        "2020-01-15T03:44:39.999Z",
        "1969-12-31T23:59:59.999Z",
    }
    assert "OpenCSVSerde needs days since 1970" in results["t.day:type"].samples[0]["value"]
