"""What makes a table, or one of its partitions, count as changed. No query is needed to tell."""

from collections import Counter
from datetime import date, timedelta

import boto3
import pytest

from lakepact.engines.engine import AthenaOptions
from lakepact.model.targets import GLUE_CATALOG, Access, CatalogTable
from lakepact.sources.glue.athena.tables import AthenaTables
from lakepact.sources.glue.client import Lake
from tests.sources.glue.tables import LAZY_SIMPLE, UsersLake
from tests.support.contracts import compiled, contract_text
from tests.support.engines import SCRATCH


@pytest.fixture
def lake(cloud, tmp_path):
    lake = UsersLake(tmp_path)
    lake.table("id int", "dt string", serde=LAZY_SIMPLE)
    for day in ("01", "02"):
        lake.put(f"t/dt={day}/0", "1\n")
        lake.partition(f"t/dt={day}", day)
    return lake


def opened(lake, name="t", through=None):
    of = compiled(contract_text([{"name": "id"}])).suites[0].object
    options, target = AthenaOptions(scratch_database=SCRATCH), CatalogTable(GLUE_CATALOG, lake.name, name, Access())
    return AthenaTables(through or Lake(), options, {}).open_glue_table(target, of, engine=None)


def redefine(lake, name="t", **settings):
    now = lake.glue.get_table(DatabaseName=lake.name, Name="t")["Table"]
    table = {key: now[key] for key in ("TableType", "PartitionKeys", "StorageDescriptor")}
    define = lake.glue.update_table if name == "t" else lake.glue.create_table
    define(DatabaseName=lake.name, TableInput={**table, "Name": name, "Parameters": now["Parameters"] | settings})


def move(lake, folder):
    lake.put(f"{folder}/0", "1\n")
    lake.glue.delete_partition(DatabaseName=lake.name, TableName="t", PartitionValues=["02"])
    lake.partition(folder, "02")


@pytest.mark.parametrize(
    ("change", "changed"),
    [
        (lambda lake: lake.put("t/dt=02/0", "2\n"), {"02"}),
        (lambda lake: lake.put("t/dt=02/deeper/1", "2\n"), {"02"}),
        (lambda lake: lake.put("t/dt=02/~$1", "2\n"), {"02"}),
        (
            lambda lake: lake.s3.put_object(Bucket=lake.name, Key="t/dt=02/0", Body="1\n", StorageClass="GLACIER"),
            {"02"},
        ),
        (lambda lake: move(lake, "elsewhere"), {"02"}),
        (lambda lake: move(lake, "t/_staging/02"), {"02"}),
        (lambda lake: (lake.put("later/0", "1\n"), lake.partition("later", "03")), {"03"}),
        (lambda lake: lake.put("t/dt=02/_temporary/1", "2\n"), set()),
        (lambda lake: lake.put("t/dt=03/unregistered", "2\n"), set()),
        (lambda lake: redefine(lake, recordCount="7", transient_lastDdlTime="1"), set()),
    ],
)
def test_a_partition_has_changed_if_athena_would_read_it_otherwise(lake, change, changed):
    before = opened(lake)
    change(lake)
    assert before.has_changed() == bool(changed)
    after = opened(lake)
    assert {
        partition.values[0]
        for partition in {*after.partition_listing().partitions} - {*before.partition_listing().partitions}
    } == changed
    assert (after.version == before.version) == (not changed)


def test_a_setting_of_the_reader_changes_the_whole_table(lake):
    before = opened(lake)
    redefine(lake, **{"skip.footer.line.count": "1"})
    assert opened(lake).version.definition != before.version.definition
    assert before.has_changed()


@pytest.mark.parametrize(
    ("bounds", "days_ahead", "is_reusable"),
    [("2001-01-01,NOW", -1, True), ("2001-01-01,NOW", 2, False), ("NOW-3YEARS,NOW", -1, False)],
)
def test_a_projection_that_moves_with_the_clock_is_not_reused(lake, bounds, days_ahead, is_reusable):
    lake.put(f"projected/{date.today() + timedelta(days=days_ahead)}/0", "1\n")
    projection = {"enabled": "true", "dt.type": "date", "dt.format": "yyyy-MM-dd", "dt.range": bounds}
    template = {"storage.location.template": lake.uri("projected/${dt}")}
    redefine(lake, **template, **{f"projection.{key}": value for key, value in projection.items()})
    assert opened(lake).version.is_reusable == is_reusable


def test_two_tables_over_one_folder_do_not_share_a_scratch_table(lake):
    redefine(lake, "other")
    first = opened(lake)
    assert opened(lake, "other").relation != first.relation
    assert not first.has_changed()


def test_calls_grow_by_pages_even_where_partitions_lie_elsewhere(lake):
    def calls_to_open():
        opened(lake)
        through, calls = Lake(), Counter()
        for client in (through.glue, through._s3):
            client.meta.events.register("before-call", lambda model, **_: calls.update([model.name]))
        opened(lake, through=through)
        return calls.total()

    few = calls_to_open()
    for day in range(25):
        lake.put(f"archive/dt=old{day}/0", "1\n")
        lake.partition(f"archive/dt=old{day}", f"old{day}")
    assert calls_to_open() == few + 1


def test_a_teams_role_reads_and_the_callers_own_defines_scratch_tables(cloud):
    lake = Lake(role_arn="arn:aws:iam::123456789012:role/shop")
    assert ":assumed-role/shop/" in lake.session.client("sts").get_caller_identity()["Arn"]
    own, assumed = boto3.Session().get_credentials().access_key, lake.session.get_credentials().access_key
    used = [client._get_credentials().access_key for client in (lake.glue, lake._s3, lake.own_glue)]
    assert used == [assumed, assumed, own]


def test_a_second_partition_on_one_folder_of_parquet_is_a_change(cloud, tmp_path):
    lake = UsersLake(tmp_path)
    lake.table("id int", "dt string")
    lake.add_day("01", "(1)")
    before = opened(lake)
    lake.partition("t/dt=01", "latest")
    assert before.has_changed()
    assert opened(lake).partition_listing().partitions != before.partition_listing().partitions
