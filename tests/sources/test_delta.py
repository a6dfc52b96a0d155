"""Delta tables written by deltalake: in a folder, in S3, and in Glue through Athena."""

import json
import struct
import sys
import uuid
import zlib
from datetime import UTC, datetime, timedelta
from pathlib import Path

import boto3
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake

from lakepact.engines.athena.engine import AthenaEngine
from lakepact.engines.engine import AthenaOptions
from lakepact.model.targets import GLUE_CATALOG, Access, CatalogTable, LocalFiles, S3Path
from lakepact.runner.context import RunContext
from lakepact.runner.contract import check_contract
from lakepact.sources.delta.log import commit_of
from lakepact.sources.source import Sources
from lakepact.storage.measurements import FolderStore
from tests.support.commands import lakepact
from tests.support.contracts import Results, compiled, contract_text
from tests.support.engines import run

PROPERTIES = [
    {"name": "id", "logicalType": "integer", "unique": True},
    {"name": "status", "logicalType": "string", "enum": [{"value": "open"}]},
    {"name": "Day", "logicalType": "string", "required": True},
]
CONTRACT = contract_text(PROPERTIES)
FRESH = contract_text(PROPERTIES, slaProperties=[{"property": "latency", "value": 1, "unit": "d"}])
ROWS = pa.table(
    {
        "id": [1, 1, 2, 3, 4],
        "status": ["open", "gone", "bad", "bad", "open"],
        "Day": ["2026-06-01", "2026-06-01", "2026-06-02", "2026-06-03", ""],
    }
)
AT_FIRST = {"t.id:unique": ("fail", 1), "t.status:enum": ("fail", 3), "t.Day:required": ("fail", 1)}
AT_LAST = {"t.status:enum": ("fail", 1), "t.Day:required": ("fail", 1)}


def edited_table(path, **options):
    """Version 0 is a load, 1 a delete and 2 an update."""
    write_deltalake(path, ROWS, partition_by=["Day"], **options)
    DeltaTable(path).delete("status = 'gone'")
    DeltaTable(path).update({"status": "'open'"}, predicate="id = 2")
    return path


def checked(path, text=CONTRACT, **options):
    return run(text, {"t": LocalFiles((str(path),))}, **options)


def commit(path, *actions):
    version = DeltaTable(path).version() + 1
    (path / "_delta_log" / f"{version:020}.json").write_text("\n".join(map(json.dumps, actions)))


def actions_in(path, kind):
    lines = (path / "_delta_log" / f"{0:020}.json").read_text().splitlines()
    return [action[kind] for action in map(json.loads, lines) if kind in action]


def uploaded(folder):
    s3, bucket = boto3.client("s3"), f"delta-{uuid.uuid4().hex[:8]}"
    s3.create_bucket(Bucket=bucket)

    def upload():
        for file in sorted((file for file in folder.rglob("*") if file.is_file()), key=lambda file: file.suffix)[::-1]:
            s3.upload_file(str(file), bucket, f"t/{file.relative_to(folder).as_posix()}")

    upload()
    return f"s3://{bucket}/t", upload


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("c.yaml").write_text(CONTRACT)
    return edited_table(tmp_path / "my orders")


def test_deleted_and_replaced_rows_are_not_counted(table):
    results = checked(table)
    assert results.not_passing == AT_LAST
    assert (results.report.runs[0].snapshot.kind, results.report.runs[0].snapshot.id) == ("delta", "2")
    (sample,) = results["t.status:enum"].samples
    assert (sample["value"], sample["period"], "Day=2026-06-03" in sample["file"]) == ("bad", "2026-06-03", True)


def test_a_table_in_s3_gives_the_same(table, cloud):
    results = run(CONTRACT, {"t": S3Path(uploaded(table)[0], None)})
    assert results.not_passing == AT_LAST
    assert results["t.status:enum"].periods == checked(table)["t.status:enum"].periods


def test_a_version_can_be_pinned(table):
    done = lakepact("check", "c.yaml", table, "--snapshot", "t=0", "--format", "json")
    failed = {clause["id"]: (clause["state"], clause["observed"]) for clause in done.json["clauses"]}
    assert {key: found for key, found in failed.items() if found[0] == "fail"} == AT_FIRST
    assert "at version 1" in lakepact("check", "c.yaml", table, "--snapshot", "1").output
    assert "at the snapshot 3" in (refused := lakepact("check", "c.yaml", table, "--snapshot", "3")).output
    assert refused.exit_code == 2


def test_a_version_must_say_which_of_several_tables_it_is_of(table):
    Path("c.yaml").write_text(contract_text(schema=[{"name": name, "properties": PROPERTIES} for name in "tu"]))
    data = [f"t={table}", f"u={edited_table(Path('u'))}"]
    assert "as OBJECT=0" in lakepact("check", "c.yaml", *data, "--snapshot", "0").output
    done = lakepact("check", "c.yaml", *data, "--snapshot", "u=0", "--format", "json")
    assert [suite["snapshot"]["id"] for suite in done.json["suites"]] == ["2", "0"]


def test_a_deletion_vector_is_applied(tmp_path):
    write_deltalake(path := tmp_path / "t", ROWS, configuration={"delta.enableDeletionVectors": "true"})
    (add,), deleted = actions_in(path, "add"), [1, 2]
    # deltalake writes none, so this is a portable Roaring bitmap of one container, in a file as the protocol has it.
    bitmap = struct.pack("<IQIIIHHI2H", 1681511377, 1, 0, 12346, 1, 0, len(deleted) - 1, 16, *deleted)
    (file := path / "deletions.bin").write_bytes(
        struct.pack(">BI", 1, len(bitmap)) + bitmap + struct.pack(">I", zlib.crc32(bitmap))
    )
    vector = {"storageType": "p", "pathOrInlineDv": file.as_uri(), "offset": 1, "sizeInBytes": len(bitmap)}
    removal = {"path": add["path"], "dataChange": True, "deletionTimestamp": 1}
    commit(path, {"remove": removal}, {"add": add | {"deletionVector": vector | {"cardinality": 2}}})
    assert checked(path).not_passing == {"t.status:enum": ("fail", 1)}


@pytest.mark.parametrize(("mode", "keys"), [("name", []), ("name", ["id"]), ("id", [])])
def test_a_mapped_column_is_found_by_its_new_name(tmp_path, monkeypatch, mode, keys):
    if mode == "name":
        monkeypatch.setattr(DeltaTable, "scan", None)  # DuckDB reads the files itself
    rows = ROWS.rename_columns({"status": "Day", "Day": "status"})
    write_deltalake(path := tmp_path / "t", rows, partition_by=keys, configuration={"delta.columnMapping.mode": mode})
    (metadata,) = actions_in(path, "metaData")
    schema = json.loads(metadata["schemaString"])
    schema["fields"][1]["name"], schema["fields"][2]["name"] = "status", "Day"
    commit(path, {"metaData": metadata | {"schemaString": json.dumps(schema)}})
    assert checked(path).not_passing == {"t.id:unique": ("fail", 1), "t.status:enum": ("fail", 3)}


def test_a_mapped_column_that_was_dropped_and_added_again_has_no_values(tmp_path):
    write_deltalake(path := tmp_path / "t", ROWS)
    (metadata,) = actions_in(path, "metaData")
    schema = json.loads(metadata["schemaString"])
    for at, (field, stored) in enumerate(zip(schema["fields"], ["id", "status", "col-new"], strict=True), 1):
        field["metadata"] = {"delta.columnMapping.id": at, "delta.columnMapping.physicalName": stored}
    mapping = {"delta.columnMapping.mode": "name", "delta.columnMapping.maxColumnId": "3"}
    commit(
        path,
        {"protocol": {"minReaderVersion": 2, "minWriterVersion": 5}},
        {"metaData": metadata | {"schemaString": json.dumps(schema), "configuration": mapping}},
    )
    assert checked(path).not_passing == AT_FIRST | {"t.Day:required": ("fail", 5)}


def test_an_error_shows_no_sensitive_value_from_a_folder_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_deltalake(path := Path("t"), pa.table({"who": ["secret"], "id": [1]}), partition_by=["who"])
    (add,) = actions_in(path, "add")
    commit(path, {"add": add | {"path": (tmp_path / "t/who=secret/gone.parquet").as_uri()}})
    reason = checked(path, contract_text([{"name": "who", "classification": "pii"}, PROPERTIES[0]]))[
        "t.id:unique"
    ].reason
    assert ("who=(masked)/gone.parquet" in reason, "secret" in reason) == (True, False), reason


def test_only_the_columns_that_are_checked_are_read(tmp_path, monkeypatch):
    write_deltalake(path := tmp_path / "t", ROWS, configuration={"delta.columnMapping.mode": "id"})
    asked, scan = [], DeltaTable.scan
    monkeypatch.setattr(DeltaTable, "scan", lambda table, columns: asked.append(columns) or scan(table, columns))
    rule = {"id": "bad", "type": "sql", "query": "SELECT count(*) FROM t WHERE status = 'bad'", "mustBe": 0}
    results = checked(path, contract_text({"properties": PROPERTIES[:1], "quality": [rule]}))
    assert results.not_passing == {"t.id:unique": ("fail", 1), "t:bad": ("fail", 2), "t:columns": ("warn", 2)}
    assert asked == [["id", "status"]]


def test_a_column_that_was_added_is_null_in_older_rows(tmp_path):
    write_deltalake(path := tmp_path / "t", ROWS.drop_columns("Day").slice(2))
    write_deltalake(path, ROWS.slice(0, 1), mode="append", schema_mode="merge")
    assert checked(path).not_passing == {"t.status:enum": ("fail", 2), "t.Day:required": ("fail", 3)}


def test_an_emptied_table_has_no_rows(table):
    DeltaTable(table).delete()
    assert checked(table).not_passing == {"t:notEmpty": ("fail", 0)}


def test_a_delete_or_an_update_is_no_arrival(table):
    first = table / "_delta_log" / f"{0:020}.json"
    then = int((datetime.now(UTC) - timedelta(days=3)).timestamp() * 1000)
    first.write_text(first.read_text().replace(str(actions_in(table, "commitInfo")[0]["timestamp"]), str(then)))

    def latency():
        return next(found.state for key, found in checked(table, FRESH, as_of=None).items() if "latency" in key)

    assert latency() == "fail"
    write_deltalake(table, ROWS, mode="append")
    assert latency() == "pass"


@pytest.mark.parametrize(
    ("operation", "metrics", "brought_rows"),
    [
        ("WRITE", {"numOutputRows": "5"}, "yes"),
        ("WRITE", {"numOutputRows": "0"}, "no"),
        ("WRITE", {}, "maybe"),
        ("CREATE TABLE AS SELECT", {"numOutputRows": "5"}, "yes"),
        ("MERGE", {"numTargetRowsInserted": "0", "numOutputRows": "9"}, "no"),
        ("MERGE", {"num_target_rows_inserted": 1}, "yes"),
        ("OPTIMIZE", {"numOutputRows": "9"}, "no"),
        ("SOMETHING NEW", {"numOutputRows": "9"}, "maybe"),
    ],
)
def test_which_commits_bring_rows(operation, metrics, brought_rows):
    info = {"operation": operation, "operationMetrics": metrics}
    assert commit_of(1, info, datetime.now(UTC)).brought_rows == brought_rows


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda path: Path(DeltaTable(path).file_uris()[0]).unlink(), "may have been vacuumed"),
        (lambda path: Path(DeltaTable(path).file_uris()[0]).write_bytes(b"PAR1"), ".parquet"),
        (lambda path: commit(path, "cut sho"), "cannot be read"),
        (lambda path: commit(path, {"protocol": {"minReaderVersion": 9, "minWriterVersion": 9}}), "cannot be read"),
    ],
)
def test_a_table_that_cannot_be_read_is_unverified(table, damage, cause):
    damage(table)
    results = checked(table)
    assert (results.report.state, cause in results["t:present"].reason) == ("unverified", True), results["t:present"]


def test_a_missing_table_or_extra_is_named(table, monkeypatch):
    assert "there is no Delta table" in run(CONTRACT, {"t": LocalFiles((".",), "delta")})["t:present"].reason
    monkeypatch.setitem(sys.modules, "deltalake", None)
    assert 'pip install ".[delta]"' in checked(table)["t:present"].reason


def test_a_stack_reads_no_table_by_its_path():
    contract = compiled(CONTRACT)
    with Sources(in_stack=True) as sources:
        targets = {contract.suites[0].object: S3Path("s3://lake/t", "delta")}
        results = Results(check_contract(contract, RunContext(sources, datetime.now(UTC), targets=targets)))
    assert "register s3://lake/t as a Glue table" in results["t:present"].reason


def test_it_is_drafted_profiled_and_gated(table):
    Path("draft.yaml").write_text(lakepact("init", table).stdout)
    assert "format: delta" in Path("draft.yaml").read_text()
    assert lakepact("check", "draft.yaml").exit_code == 0
    assert lakepact("profile", table, "--format", "json").json["profiles"][0]["profile"]["rows"] == 4
    by_path = lakepact("gate", "draft.yaml", table, "--into", "out", "--format", "json").json
    by_server = lakepact("gate", "draft.yaml", "--server", "local", "--into", "out", "--format", "json").json
    assert by_path["release"] == by_server["release"]
    assert by_path["suites"][0]["snapshot"] == {"kind": "delta", "id": "2"}
    released = pq.read_table(f"out/releases/{by_path['release']['id']}/data.parquet")
    assert (released.column_names, sorted(released["id"].to_pylist())) == (ROWS.column_names, [1, 2, 3, 4])
    assert lakepact("gate", "draft.yaml", "--into", "out").exit_code == 2


def test_on_athena_it_is_verified_unless_its_log_moves_during_the_run(table, on_trino, monkeypatch):
    def on_athena():
        contract = compiled(FRESH)
        targets = {contract.suites[0].object: CatalogTable(GLUE_CATALOG, on_trino.database, "t", Access())}
        with Sources(AthenaOptions()) as sources:
            context = RunContext(sources, datetime.now(UTC), targets=targets, store=FolderStore(table.parent / "cache"))
            return Results(check_contract(contract, context))

    def query_during_a_load(engine, query):
        if "count" in query.text and DeltaTable(table).version() == 3:
            write_deltalake(table, ROWS.slice(0, 1), mode="append")
            upload()
        return query_as_usual(engine, query)

    (location, upload), query_as_usual = uploaded(table), AthenaEngine.query
    storage = {
        "Location": location,
        "Columns": [],
        "NumberOfBuckets": -1,
        "SerdeInfo": {"Parameters": {"path": location}},
    }
    definition = {"Name": "t", "TableType": "EXTERNAL_TABLE", "StorageDescriptor": storage}
    settings = {"table_type": "DELTA", "spark.sql.sources.provider": "delta"}
    on_trino.glue.create_table(DatabaseName=on_trino.database, TableInput=definition | {"Parameters": settings})
    first = on_athena()
    assert (first.not_passing, first.report.runs[0].snapshot.id) == (AT_LAST, "2")
    assert {clause.assurance for clause in first.values() if clause.state == "pass"} == {"verified"}
    assert first["t.status:enum"].periods == checked(table)["t.status:enum"].periods
    again = on_athena()
    assert (again.not_passing, again.report.runs[0].queries) == (AT_LAST, [])

    DeltaTable(table).delete("id = 3")
    upload()
    monkeypatch.setattr(AthenaEngine, "query", query_during_a_load)
    (moved,) = on_athena().report.runs
    assert (moved.snapshot, moved.changed) == (None, [f"{on_trino.database}.t"])
    assert on_athena().not_passing == {"t.id:unique": ("fail", 1), "t.Day:required": ("fail", 1)}
