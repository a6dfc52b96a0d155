"""Which of an Iceberg table's commits brought rows."""

from datetime import UTC, datetime

import pytest

from lakepact.sources.glue.iceberg import IcebergState
from lakepact.sql.commits import Commit, CommitLog


@pytest.mark.parametrize(
    ("counts", "is_arrival"),
    [
        ({"total-records": "12"}, True),  # a MERGE that only inserted
        ({"total-records": "12", "deleted-records": "3", "deleted-data-files": "1"}, True),
        ({"total-records": "9", "deleted-records": "10", "deleted-data-files": "1"}, False),
        ({"total-records": "9", "deleted-data-files": "1"}, False),
        ({}, False),
    ],
)
def test_an_overwrite_is_an_arrival_only_if_its_counts_show_that_the_table_grew(counts, is_arrival):
    summary = {"operation": "overwrite", "added-records": "9", **counts}
    snapshot = {"snapshot-id": 2, "parent-snapshot-id": 1, "timestamp-ms": 0, "summary": summary}
    assert bool(IcebergState({"snapshots": [snapshot]}, snapshot, {}).arrivals) == is_arrival


@pytest.mark.parametrize(("until", "doubted"), [(9, 8), (7, 6), (4, 4), (2, 2)])
def test_a_replay_doubts_only_what_may_have_come_before_it(until, doubted):
    def day(number):
        return datetime(2026, 1, number, tzinfo=UTC)

    commits = [(3, 8, "maybe"), (2, 6, "no"), (None, 6, "maybe"), (1, 1, "yes")]
    log = CommitLog("t", 2, tuple(Commit(snapshot, day(number), rows) for snapshot, number, rows in commits))
    assert log.latest_doubt(day(until)).at == day(doubted)
