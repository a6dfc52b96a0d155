"""Which folders a table's partition projection reaches."""

from datetime import UTC, datetime, timedelta

import pytest

from lakepact.sources.glue.projection import Projection
from tests.sources.glue.tables import ID, LAZY_SIMPLE

HOURS = {"type": "date", "format": "yyyy/MM/dd/HH", "range": "2026/01/01/00,NOW"}
NUMBERS = {"type": "integer", "range": "0,20", "interval": "5", "digits": "2"}
DAYS = {"type": "date", "format": "yyyy-MM-dd", "range": "2026-01-01,2026-03-01"}
MONTHS = {"type": "date", "format": "yyyy-M", "range": "2025-11,2026-6"}


def days_ago(count):
    return str((datetime.now(UTC) - timedelta(days=count)).date())


def projection_of(settings):
    return Projection("s3://b/t", ["k"], {f"projection.k.{name}": value for name, value in settings.items()})


@pytest.mark.parametrize(
    ("settings", "reached", "missed"),
    [
        (HOURS, ["2026/06/15/09"], ["2025/12/31/23", "2026/6/15/09", "2026/06/15", "errors/a/b/c"]),
        (NUMBERS, ["05", "20"], ["5", "06", "25", "x"]),
        ({"type": "enum", "values": "eu, us"}, ["eu", " us"], ["EU", "us", "%20us"]),
        ({"type": " Enum ", "values": "eu"}, ["eu"], ["us"]),
        (DAYS | {"interval": " 7 ", "interval.unit": "days"}, ["2026-01-01", "2026-01-08"], ["2026-01-02"]),
        (DAYS | {"interval": "1", "interval.unit": "WEEKS"}, ["2026-02-26"], ["2026-03-01", "2026-03-05"]),
        (DAYS | {"interval": "1", "interval.unit": "MONTHS"}, ["2026-02-01", "2026-03-01"], ["2026-02-02"]),
        (DAYS | {"interval": "6", "interval.unit": "HOURS"}, ["2026-01-02", "2026-03-01"], ["2026-03-02"]),
        (MONTHS | {"interval": "2"}, ["2025-11", "2026-1"], ["2025-12", "2026-01", "2026-7"]),
        (HOURS | {"interval": "6", "interval.unit": "HOURS"}, ["2026/06/15/06"], ["2026/06/15/09"]),
        (DAYS | {"range": "NOW-3YEARS,NOW"}, [days_ago(1), days_ago(1090)], [days_ago(-2), days_ago(1100)]),
        (DAYS | {"range": " now - 1 week , NOW+1MONTH"}, [days_ago(5), days_ago(-27)], [days_ago(9), days_ago(-33)]),
        ({"type": "injected"}, ["anything"], []),
    ],
)
def test_only_projected_values_are_partitions(settings, reached, missed):
    found = [projection_of(settings).partition_of(f"s3://b/t/k={value}/file") for value in reached + missed]
    assert found == [{"k": value} for value in reached] + [None] * len(missed)


@pytest.mark.parametrize(
    ("dated", "arrived", "has_aged_out"),
    [(40, 40, True), (40, 45, True), (40, 0, False), (3, 3, False), (-5, 0, False)],
)
def test_a_file_ages_out_only_if_the_range_once_held_it(dated, arrived, has_aged_out):
    projection, at = projection_of(DAYS | {"range": "NOW-30DAYS,NOW"}), datetime.now(UTC) - timedelta(days=arrived)
    assert projection.has_aged_out(f"s3://b/t/k={days_ago(dated)}/file", at) == has_aged_out


def test_a_value_is_escaped_in_hives_folders_and_not_in_a_template():
    settings = {"projection.k.type": "enum", "projection.k.values": "a:b,c%3Ad"}
    assert Projection("s3://b/t", ["k"], settings).partition_of("s3://b/t/k=a%3Ab/file") == {"k": "a:b"}
    templated = Projection("s3://b/t", ["k"], settings | {"storage.location.template": "s3://b/t/${k}"})
    assert [templated.partition_of(f"s3://b/t/{name}/file") for name in ("a%3Ab", "c%3Ad")] == [None, {"k": "c%3Ad"}]


def test_a_date_format_that_is_not_understood_leaves_partitions_unverified(lake):
    weeks = {"type": "date", "format": "yyyy-'W'ww", "range": "2026-W01,2026-W10"}
    settings = {"projection.enabled": "true"} | {f"projection.week.{name}": value for name, value in weeks.items()}
    lake.scratch_database = None  # so DuckDB reads it: Trino refuses this format
    lake.table("id int", "week string", serde=LAZY_SIMPLE, settings=settings)
    lake.put("t/week=2026-W24/0.csv", b"1\n")
    partitions = lake.check([ID])["t:partitions"]
    assert partitions.state == "unverified"
    assert "projection.week.format" in partitions.reason


def test_a_file_written_outside_a_moving_range_fails_partitions(lake):
    settings = {f"projection.dt.{name}": value for name, value in (DAYS | {"range": "NOW-30DAYS,NOW"}).items()}
    columns = [ID, {"name": "dt"}]
    lake.table("id int", "dt string", settings={"projection.enabled": "true", **settings})
    lake.put_parquet(f"t/dt={days_ago(2)}/0.parquet", "SELECT 1 AS id")
    assert lake.check(columns).not_passing == {}
    for age in (40, -3):
        lake.put_parquet(f"t/dt={days_ago(age)}/0.parquet", "SELECT NULL::INT AS id")
    assert lake.check(columns).not_passing == {"t:partitions": ("fail", 2)}
