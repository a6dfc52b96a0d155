"""When rows last arrived in an Iceberg table, after real deletes, compactions and expiries on Trino."""

import json
from datetime import UTC, datetime, timedelta

import pytest
from pyiceberg.catalog.glue import GlueCatalog

from lakepact.engines.engine import AthenaOptions
from lakepact.runner.context import RunContext
from lakepact.runner.contract import check_contract
from lakepact.sources.source import Sources
from lakepact.storage.measurements import FolderStore
from tests.sources.glue.tables import FRESH, ID
from tests.support.contracts import Results, compiled


class Feed:
    """A table that was loaded twice, and must be loaded every hour."""

    def __init__(self, lake):
        self.lake, self.name = lake, f"iceberg.{lake.name}.t"
        lake.execute(f"CREATE TABLE {self.name} AS SELECT * FROM (VALUES 1, 2, 3) v(id)")
        self.run("INSERT INTO {} VALUES 4, 5")

    def run(self, statement):
        self.lake.execute(statement.format(self.name))

    def vacuum(self):
        """Trino expires no snapshot that is under a week old, so they are dropped here as Iceberg drops them."""
        self.run("ALTER TABLE {} EXECUTE optimize")
        self.rewrite_metadata(lambda old: {key: old[key][-1:] for key in ("snapshots", "snapshot-log")})
        assert self.lake.execute(f'SELECT operation FROM iceberg.{self.lake.name}."t$snapshots"') == ["replace"]

    def rewrite_metadata(self, changes):
        lake = self.lake
        table = lake.glue.get_table(DatabaseName=lake.name, Name="t")["Table"]
        key = table["Parameters"]["metadata_location"].removeprefix(lake.uri(""))
        metadata = json.load(lake.s3.get_object(Bucket=lake.name, Key=key)["Body"])
        key = key.replace(".metadata.json", "-0.metadata.json")
        lake.put(key, json.dumps(metadata | changes(metadata)))
        table["Parameters"]["metadata_location"] = lake.uri(key)
        kept = {name: table[name] for name in ("Name", "TableType", "Parameters", "StorageDescriptor") if name in table}
        lake.glue.update_table(DatabaseName=lake.name, TableInput=kept)

    def freshness(self, *, an_hour_after=None, store=None):
        as_of = an_hour_after + timedelta(hours=1) if an_hour_after else datetime.now(UTC)
        contract = compiled(self.lake.contract([ID], slaProperties=FRESH))
        with Sources(AthenaOptions()) as sources:
            return Results(check_contract(contract, RunContext(sources, as_of, store=store)))["sla:fresh"]


@pytest.fixture
def feed(lake):
    return Feed(lake)


def test_a_merge_on_read_delete_or_update_does_not_keep_a_dead_feed_fresh(feed):
    loaded = datetime.now(UTC)
    feed.run("DELETE FROM {} WHERE id = 1")
    assert feed.freshness(an_hour_after=loaded).state == "fail"
    feed.run("UPDATE {} SET id = 0 WHERE id = 2")
    assert feed.freshness(an_hour_after=loaded).state == "unverified"
    feed.run("MERGE INTO {} t USING (VALUES 3, 6) s(id) ON t.id = s.id WHEN MATCHED THEN UPDATE SET id = s.id "
             "WHEN NOT MATCHED THEN INSERT VALUES (s.id)")  # fmt: skip
    assert feed.freshness(an_hour_after=loaded).state == "pass"


def test_a_copy_on_write_delete_decides_no_verdict(feed, cloud):
    loaded = datetime.now(UTC)
    # Trino deletes only by merge-on-read. With no region, pyarrow would ask AWS for the bucket's.
    local = {"glue.endpoint": cloud.url, "s3.endpoint": cloud.url, "s3.region": "us-east-1"}
    GlueCatalog("glue", **local).load_table((feed.lake.name, "t")).delete("id = 1")
    assert feed.lake.execute(f'SELECT operation FROM iceberg.{feed.lake.name}."t$snapshots"').count("overwrite") == 1
    doubtful = feed.freshness(an_hour_after=loaded)
    assert doubtful.state == "unverified"
    assert "name a date or timestamp as the element" in doubtful.reason
    assert feed.freshness().state == "pass"
    assert feed.freshness(an_hour_after=datetime.now(UTC)).state == "fail"


def test_the_last_arrival_is_remembered_after_its_commit_expires(feed, tmp_path):
    store, loaded = FolderStore(tmp_path / "store"), datetime.now(UTC)
    before = feed.freshness(an_hour_after=loaded, store=store)
    feed.vacuum()
    for _ in ("from the expired parent", "from the note"):
        after = feed.freshness(an_hour_after=loaded, store=store)
        assert (after.state, after.reason) == ("fail", before.reason)
    assert feed.freshness(store=store).state == "pass"

    forgotten = feed.freshness()
    assert forgotten.state == "unverified"
    assert "have expired" in forgotten.reason
    assert feed.freshness(an_hour_after=datetime.now(UTC)).state == "fail"

    feed.run("INSERT INTO {} VALUES 6")  # which no run sees
    feed.vacuum()
    assert feed.freshness(an_hour_after=loaded, store=store).state == "unverified"
    assert feed.freshness(store=store).state == "pass"


@pytest.mark.parametrize("kind", ["GENERIC_INTERNAL_ERROR", "ICEBERG_INVALID_METADATA"])
def test_a_query_that_fails_on_format_version_3_says_so(feed, athena, monkeypatch, kind):
    # Trino tries such a table again for 90 seconds before it fails, so the failure is given here at once.
    failure = {"State": "FAILED", "StateChangeReason": f"{kind}: Cannot read unsupported version 3"}
    monkeypatch.setattr(athena, "_follow", lambda _: failure)
    feed.rewrite_metadata(lambda _: {"format-version": 3, "next-row-id": 0})
    required = feed.lake.check([ID])["t.id:required"]
    assert required.state == "unverified"
    assert "Athena cannot read Iceberg format version 3" in required.reason
