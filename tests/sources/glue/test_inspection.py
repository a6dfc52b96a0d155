"""Every file of a table or a path is compared, once, and none is left out in silence."""

import io

import fastavro
import pyarrow as pa
import pytest
from pyarrow import orc

from lakepact.sources.glue.client import Lake
from tests.runner.lakes import RememberingLake
from tests.sources.glue.tables import HEADER, ID, LAZY_SIMPLE, OPEN_CSV, OPENX_JSON, ROWS
from tests.support.contracts import settings

NOTE = {"name": "note", "logicalType": "string"}
GOOD = "SELECT 1 AS id, 'a' AS note"
SECRET = {"name": "email", "logicalType": "string", "classification": "pii"}


def failing(results):
    return [key for key, result in results.items() if result.state == "fail"]


def at_path(lake, path, properties):
    return lake.check(properties, {"server": "prod", "type": "s3", "location": lake.uri(path)})


def put_good_files(lake, folder="t", names="1234"):
    for name in names:
        lake.put_parquet(f"{folder}/{name}.parquet", f"SELECT {name} AS id, 'a' AS note")


def archive(lake, key):
    content = lake.s3.get_object(Bucket=lake.name, Key=key)["Body"].read()
    lake.s3.put_object(Bucket=lake.name, Key=key, Body=content, StorageClass="GLACIER")


def test_a_column_that_is_renamed_in_an_old_file_is_absent(lake, reader):
    lake.table("id int, note string")
    lake.put_parquet("t/0.parquet", "SELECT 1 AS id, 'a' AS remark")
    put_good_files(lake)
    for results in (lake.check([ID, NOTE]), at_path(lake, "t/", [ID, NOTE])):
        assert failing(results) == ["t.note:present"]
        assert lake.uri("t/0.parquet") in results["t.note:present"].reason


@pytest.mark.parametrize(
    ("serde", "old", "good"),
    [
        (OPEN_CSV, "id,remark\n1,a\n", "id,note\n{},a\n"),
        (OPENX_JSON, '{"id":1,"remark":"a"}', '{{"id":{},"note":"a"}}'),
    ],
    ids=["CSV", "JSON"],
)
def test_so_is_one_in_an_old_text_file(lake, reader, serde, old, good):
    lake.table("id int, note string", serde=serde, settings=HEADER if serde == OPEN_CSV else {})
    for name, text in enumerate([old, *map(good.format, range(4))]):
        lake.put(f"t/{name}", text)
    assert failing(lake.check([ID, NOTE])) == ["t.note:present"]


def test_an_added_column_is_null_in_older_files_but_a_lost_one_is_absent(lake):
    lake.table("id int, note string")
    lake.put_parquet("t/0.parquet", "SELECT 1 AS id")
    put_good_files(lake)
    assert lake.check([ID, NOTE | {"required": True}]).not_passing == {"t.note:required": ("fail", 1)}
    lake.put_parquet("t/5.parquet", "SELECT 2 AS id")
    put_good_files(lake, names="678")
    assert failing(lake.check([ID, NOTE])) == ["t.note:present"]


def test_a_column_that_only_older_files_of_a_path_have_is_checked(lake, reader):
    lake.put_parquet("t/0.parquet", f"{GOOD}, -1 AS size")
    put_good_files(lake)
    size = {"name": "size", "logicalType": "integer", "logicalTypeOptions": {"minimum": 0}}
    results = at_path(lake, "t/", [ID, NOTE, size | {"customProperties": settings(mayBeAbsent=True)}])
    assert results.not_passing == {"t.size:minimum": ("fail", 1)}


def test_files_are_read_once_and_over_several_runs(athena, tmp_path, monkeypatch):
    lake, read, footer = RememberingLake(tmp_path), [], Lake.footer
    monkeypatch.setattr(Lake, "footer", lambda self, file: read.append(file.uri) or footer(self, file))
    monkeypatch.setattr("lakepact.sources.glue.inspection.file_schemas.FILES_PER_RUN", 3)
    lake.table("id int, note string")
    put_good_files(lake)
    first = lake.check([ID, NOTE])["t.note:present"]
    assert (first.state, first.assurance, "1 older file" in first.reason) == ("pass", "attested", True)
    for _ in range(2):
        assert {clause.assurance for clause in lake.check([ID, NOTE]).run.clauses} == {"verified"}
    assert sorted(read) == [lake.uri(f"t/{name}.parquet") for name in "1234"]
    lake.put_parquet("t/1.parquet", "SELECT 1 AS id, 'a' AS remark")
    assert (failing(lake.check([ID, NOTE])), len(read)) == (["t.note:present"], 5)


def as_orc(name):
    orc.write_table(pa.table({"id": pa.array([1], pa.int32()), name: ["a"]}), content := io.BytesIO())
    return content.getvalue()


def as_avro(name):
    fields = [{"name": "id", "type": "int"}, {"name": name, "type": ["null", "string"]}]
    fastavro.writer(content := io.BytesIO(), {"type": "record", "name": "t", "fields": fields}, [{"id": 1, name: "a"}])
    return content.getvalue()


@pytest.mark.parametrize(
    ("classes", "written"),
    [
        (("ql.io.orc.OrcSerde", "ql.io.orc.OrcInputFormat"), as_orc),
        (("serde2.avro.AvroSerDe", "ql.io.avro.AvroContainerInputFormat"), as_avro),
    ],
    ids=["ORC", "Avro"],
)
def test_orc_and_avro_files_are_compared(lake, classes, written):
    serde, input_format = (f"org.apache.hadoop.hive.{name}" for name in classes)
    by_name = {"orc.column.index.access": "false"}
    lake.table("id int, note string", serde=serde, reader=by_name, InputFormat=input_format)
    lake.put("t/1", written("note"))
    assert {(clause.state, clause.assurance) for clause in lake.check([ID, NOTE]).run.clauses} == {("pass", "verified")}
    lake.put("t/2", written("remark"))
    assert failing(lake.check([ID, NOTE])) == ["t.note:present"]


def test_files_that_cannot_be_compared_are_never_verified(lake):
    regex = "org.apache.hadoop.hive.serde2.RegexSerDe"
    lake.table("id int, note string", serde=regex, reader={"input.regex": r"(\d+) (.*)"})
    lake.put("t/1", "1 a\n")
    assert {(clause.state, clause.assurance) for clause in lake.check([ID, NOTE]).run.clauses} == {("pass", "attested")}


def test_archived_files_are_reported_unless_a_slice_leaves_them_out(lake, reader):
    lake.table("id int", keys="dt string", serde=LAZY_SIMPLE)
    for day in ("2020-01-01", "2026-06-15"):
        lake.put(f"t/dt={day}/1.csv", "1\n")
        lake.partition(f"t/dt={day}", day)
    archive(lake, "t/dt=2020-01-01/1.csv")
    table = {"properties": [ID, {"name": "dt", "logicalType": "date"}], "quality": ROWS}
    results = lake.check(table)
    assert (results.not_passing, results.of("t:count")) == ({"t:present": ("unverified", None)}, ("pass", 1))
    assert lake.uri("t/dt=2020-01-01/1.csv") in results["t:present"].reason
    assert results["t.id:required"].assurance == "attested"
    sliced = lake.check(table | {"customProperties": settings(where="dt >= current_date - INTERVAL '7' DAY")})
    assert (sliced.not_passing, sliced["t.id:required"].assurance) == ({}, "verified")


def test_archived_files_of_a_path_are_reported(lake, reader):
    put_good_files(lake, names="12")
    archive(lake, "t/2.parquet")
    assert at_path(lake, "t/", [ID, NOTE]).not_passing == {"t:present": ("unverified", None)}
    archive(lake, "t/1.parquet")
    results = at_path(lake, "t/", [ID])
    assert {clause.state for clause in results.run.clauses} == {"unverified"}
    assert "2 files in Glacier" in results["t:present"].reason


def test_a_folder_that_is_named_by_a_sensitive_value_alone_is_masked(lake, reader):
    lake.table("id int, note string", keys="email string", serde=OPEN_CSV, settings=HEADER)
    lake.put("t/ann@example.com/1.csv", "id,remark\n1,a\n")
    lake.partition("t/ann@example.com", "ann@example.com")
    lake.put("t/bob@example.com/1.csv", "id,note\n1,a\n")
    results = lake.check([ID, NOTE, SECRET])
    assert failing(results) == ["t:partitions", "t.note:present"]
    assert lake.uri("t/(masked)/") in results["t:partitions"].reason
    assert "example.com" not in repr(results.run)


@pytest.mark.parametrize(
    ("log", "folder", "kind"),
    [("t/_delta_log/0.json", "t", "Delta"), ("t/metadata/v1.metadata.json", "t/data", "Iceberg")],
)
def test_a_table_formats_files_are_not_read_as_loose_ones(lake, reader, log, folder, kind):
    lake.table("id int, note string", Location=lake.uri(folder))
    lake.put(log, "{}")
    put_good_files(lake, folder, "1")
    paths = [at_path(lake, path, [ID]) for path in (f"{folder}/", f"{folder}/1.parquet", f"{folder}/*.parquet")]
    for results in (lake.check([ID]), *paths):
        assert (results["t.id:required"].state, kind in results["t:present"].reason) == ("unverified", True)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_skipped_file_that_has_the_columns_is_named(lake, reader, suffix):
    def put(key):
        return lake.put(key, "id,note\n1,a\n") if suffix == "csv" else lake.put_parquet(key, GOOD)

    lake.table("id int, note string", **({"serde": OPEN_CSV, "settings": HEADER} if suffix == "csv" else {}))
    put(f"t/a.{suffix}")
    lake.put("t/_SUCCESS", "done")
    lake.put("t/_manifest.json", '{"files": 1}')
    assert lake.check([ID, NOTE]).not_passing == at_path(lake, "t/", [ID, NOTE]).not_passing == {}
    put(f"t/_b.{suffix}")
    for results in (lake.check([ID, NOTE]), at_path(lake, "t/", [ID, NOTE])):
        assert (results["t:present"].state, f"_b.{suffix}" in results["t:present"].reason) == ("unverified", True)
    assert at_path(lake, "t/[!_]*", [ID, NOTE]).not_passing == {}
