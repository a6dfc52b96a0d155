"""Which folders a table's partition projection reaches."""

import pytest

from lakepact.engines.lake.projection import Projection

HOURS = {"type": "date", "format": "yyyy/MM/dd/HH", "range": "2026/01/01/00,NOW"}
NUMBERS = {"type": "integer", "range": "0,20", "interval": "5", "digits": "2"}


@pytest.mark.parametrize(
    ("settings", "reached", "missed"),
    [
        (HOURS, ["2026/06/15/09"], ["2025/12/31/23", "2026/6/15/09", "2026/06/15", "errors/a/b/c"]),
        (NUMBERS, ["05", "20"], ["5", "06", "25", "x"]),
        ({"type": "enum", "values": "eu, us"}, ["eu", " us"], ["EU", "us"]),
        ({"type": "injected"}, ["anything"], []),
        ({"type": "date", "format": "yyyy-'W'ww", "range": "2026-W01,NOW"}, ["2026-W24"], []),
    ],
)
def test_only_projected_values_are_partitions(settings, reached, missed):
    projection = Projection("s3://b/t", ["k"], {f"projection.k.{name}": value for name, value in settings.items()})
    found = [projection.partition_of(f"s3://b/t/k={value}/file") for value in reached + missed]
    assert found == [{"k": value} for value in reached] + [None] * len(missed)
