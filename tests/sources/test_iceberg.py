"""Iceberg tables written by pyiceberg, and read by path or from a catalog."""

import json
import shutil
import sys
import uuid
from pathlib import Path

import boto3
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyiceberg.manifest import DataFile, DataFileContent, FileFormat
from pyiceberg.typedef import Record
from pyiceberg.types import StringType

from lakepact import check
from lakepact.model.targets import LocalFiles, S3Path
from tests.sources.test_delta import CONTRACT, FRESH, PROPERTIES, ROWS
from tests.support.commands import lakepact
from tests.support.contracts import contract_text
from tests.support.engines import run
from tests.support.sources import iceberg_catalog

AT_LAST = {"t.status:enum": ("fail", 1)}


def edited(table):
    with table.update_spec() as spec:
        spec.add_identity("Day")
    table.append(ROWS)
    table.delete("status = 'gone'")
    table.upsert(pa.table({"id": [2], "status": ["open"], "Day": ["2026-06-02"]}), join_cols=["id"])
    return table


@pytest.fixture
def catalog(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYICEBERG_CATALOG__LAKE__URI", f"sqlite:///{tmp_path}/catalog.db")
    Path("c.yaml").write_text(CONTRACT)
    with iceberg_catalog(tmp_path) as made:
        yield made


@pytest.fixture
def table(catalog):
    return edited(catalog.create_table("shop.t", ROWS.schema))


def checked(path="shop/t", text=CONTRACT, **options):
    return run(text, {"t": LocalFiles((str(path),))}, **options)


def on_server(name="t", **more):
    server = {"server": "prod", "type": "iceberg", "catalog": "lake", "catalogUrl": "http://127.0.0.1:9"}
    declared = {"physicalName": name, "properties": PROPERTIES}
    return run(contract_text(declared, servers=[server | {"namespace": "shop"} | more]), folder=Path())


def add_delete_file(table, content, rows, **more):
    """pyiceberg writes no delete files, but it commits one that it is given."""
    pq.write_table(rows, path := Path(f"{uuid.uuid4().hex}.parquet").absolute())
    file = DataFile.from_args(
        content=content,
        file_path=str(path),
        file_format=FileFormat.PARQUET,
        partition=Record(),
        record_count=len(rows),
        file_size_in_bytes=path.stat().st_size,
        **more,
    )
    with table.transaction() as transaction, transaction.update_snapshot().fast_append() as append:
        append.append_data_file(file)


def test_by_folder_metadata_file_name_or_server_deleted_rows_are_not_counted(table):
    by_file = checked(table.metadata_location.removeprefix("file://"))
    for results in (checked(), by_file, on_server(), on_server("lake.shop.t")):
        assert results.not_passing == AT_LAST
        assert results.report.runs[0].snapshot.id == str(table.current_snapshot().snapshot_id)
        assert results["t.status:enum"].samples[0]["period"] == "2026-06-03"
    assert lakepact("check", "c.yaml", "iceberg:lake.shop.t").exit_code == 1
    assert checked(text=FRESH, as_of=None).not_passing == AT_LAST


def test_a_table_in_s3_gives_the_same(catalog, cloud):
    boto3.client("s3").create_bucket(Bucket=(bucket := f"iceberg-{uuid.uuid4().hex[:8]}"))
    catalog.properties |= {"s3.endpoint": cloud.url, "s3.region": "us-east-1"}
    table = edited(catalog.create_table("shop.t", ROWS.schema, f"s3://{bucket}/t"))
    key, s3 = table.metadata_location.removeprefix(f"s3://{bucket}/"), boto3.client("s3")
    metadata = json.load(s3.get_object(Bucket=bucket, Key=key)["Body"])
    metadata["properties"] = {"s3.endpoint": "http://127.0.0.1:9"}  # a table may not say where credentials go
    s3.put_object(Bucket=bucket, Key=key, Body=json.dumps(metadata))
    results = run(CONTRACT, {"t": S3Path(f"s3://{bucket}/t/", None)})
    assert (results.not_passing, results["t.status:enum"].samples[0]["period"]) == (AT_LAST, "2026-06-03")


def test_a_snapshot_can_be_pinned(table):
    first = check("c.yaml", "iceberg:lake.shop.t", snapshot=table.snapshots()[0].snapshot_id)
    assert {clause.id: clause.observed for clause in first.clauses if clause.state == "fail"} == {
        "t.id:unique": 1,
        "t.status:enum": 3,
    }
    assert lakepact("check", "c.yaml", "shop/t", "--snapshot", "7").exit_code == 2


def test_a_column_is_found_by_its_id_and_not_by_its_name(table):
    with table.update_schema() as schema:
        schema.rename_column("status", "old status")
    with table.update_schema() as schema:
        schema.add_column("status", StringType())
    with table.update_schema() as schema:
        schema.delete_column("old status")
    required = contract_text([{"name": "status", "required": True}])
    assert checked(text=required).of("t.status:required") == ("fail", 4)


def test_position_deletes_are_applied_and_equality_deletes_are_unverified(catalog):
    table = catalog.create_table("shop.t", ROWS.schema)
    table.append(ROWS)
    (task,) = table.scan().plan_files()
    positions = pa.table({"file_path": [task.file.file_path] * 2, "pos": [1, 2]})
    add_delete_file(table, DataFileContent.POSITION_DELETES, positions)
    assert checked().not_passing == AT_LAST
    add_delete_file(table, DataFileContent.EQUALITY_DELETES, pa.table({"id": [3]}), equality_ids=[1])
    assert (checked().report.state, "has equality deletes" in checked()["t:present"].reason) == ("unverified", True)


def test_a_folder_that_has_held_two_tables_is_not_guessed_at(table, catalog):
    catalog.drop_table("shop.t")
    catalog.create_table("shop.t", ROWS.schema).append(ROWS)
    assert "only its catalog knows which is current" in checked()["t:present"].reason
    assert on_server().of("t.id:unique") == ("fail", 1)


def test_what_is_missing_is_named(table, monkeypatch):
    assert "there is no Iceberg table lake.other.t" in on_server(namespace="other")["t:present"].reason
    assert "no Iceberg catalog 'lame' is set up" in on_server(catalog="lame")["t:present"].reason
    shutil.rmtree("shop/t/data")
    assert "which is not there" in checked()["t:present"].reason
    monkeypatch.setitem(sys.modules, "pyiceberg", None)
    assert 'pip install ".[iceberg]"' in checked()["t:present"].reason


def test_credentials_go_only_to_the_address_in_the_users_settings_and_are_never_shown(catalog, monkeypatch):
    monkeypatch.setenv("PYICEBERG_CATALOG__LAKE__URI", "http://127.0.0.1:9")
    monkeypatch.setenv("PYICEBERG_CATALOG__LAKE__TOKEN", "hunter2")
    assert "only a contract names" in on_server(catalogUrl="http://localhost:9")["t:present"].reason
    refused = on_server()["t:present"]
    assert (refused.state, "ConnectionError" in refused.reason, "hunter2" in refused.reason) == (
        "unverified",
        True,
        False,
    )


@pytest.mark.parametrize("source", ["shop/t", "iceberg:lake.shop.t"])
def test_it_is_drafted_profiled_and_gated(table, source):
    Path("draft.yaml").write_text(lakepact("init", source).stdout)
    assert lakepact("check", "draft.yaml", source).exit_code == 0
    assert lakepact("profile", source, "--format", "json").json["profiles"][0]["profile"]["rows"] == 4
    done = lakepact("gate", "draft.yaml", source, "--into", "out", "--lineage", "events", "--format", "json")
    assert done.json["release"]["rows"] == {"in": 4, "released": 4, "quarantined": 0}
