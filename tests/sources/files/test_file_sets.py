import os

import pytest

from lakepact.records import to_json
from tests.support.contracts import contract_text
from tests.support.engines import write_parquet

CONTRACT = contract_text("[{name: id, logicalType: integer, primaryKey: true}, {name: town, logicalType: string}]")


@pytest.fixture
def folder(tmp_path):
    def holding(files):
        for name, content in files.items():
            (tmp_path / "set" / name).parent.mkdir(parents=True, exist_ok=True)
            if name.endswith(".parquet"):
                write_parquet(tmp_path / "set" / name, content)
            else:
                (tmp_path / "set" / name).write_text(content)
        return tmp_path / "set"

    return holding


def test_every_file_is_read_by_its_own_header_and_keys_span_the_set(on_duckdb, folder):
    files = {
        "a.csv": "id,town\n1,x\n",
        "b/b.tsv": "Title\ntown\tid\ny\t1\nz\tq\n",
        "_SUCCESS": "",
        ".a.crc": "?",
        "~$a.xlsx": "?",
    }
    results = on_duckdb.check(CONTRACT, t=folder(files))
    assert results.not_passing == {"t:primaryKey": ("fail", 1), "t.id:type": ("fail", 1)}
    (sample,) = results["t.id:type"].samples
    assert (sample["file"].endswith("b/b.tsv"), sample["line"]) == (True, 4)


@pytest.mark.parametrize(
    "files",
    [
        {"a.csv": "id,town\n1,x\n", "b.csv": "id,city\n2,y\n"},
        {"a.jsonl": '{"id": 1, "town": "x"}', "b.jsonl": '{"id": 2, "city": "y"}'},
        {"a.parquet": "SELECT 1 AS id, 'x' AS town", "b.parquet": "SELECT 2 AS id, 'y' AS city"},
    ],
)
def test_a_column_that_one_file_lacks_is_not_read_as_null(on_duckdb, folder, files):
    results = on_duckdb.check(CONTRACT, t=folder(files))
    assert (results["t.town:present"].state, results.of("t:columns")) == ("fail", ("warn", 1))
    assert "set/b." in results["t.town:present"].reason


def test_a_file_of_another_type_is_not_retyped(on_duckdb, folder):
    files = {"a.parquet": "SELECT 1 AS id, 'x' AS town", "b.parquet": "SELECT 2 AS id, 7 AS town"}
    assert on_duckdb.check(CONTRACT, t=folder(files))["t.town:type"].reason.endswith(
        "b.parquet is integer, which is not of type string"
    )


def test_folders_name_partitions_whose_values_are_parsed(on_duckdb, folder):
    text = contract_text(
        """
    - {name: id}
    - {name: day, logicalType: date, physicalType: date, required: true}
    - {name: town, enum: [{value: a/b}]}
    """
    )
    days = ("2026-05-01", "2026-13-01", "__HIVE_DEFAULT_PARTITION__")
    root = folder({f"day={day}/town=a%2Fb/x.parquet": "SELECT 1 AS id" for day in days})
    assert on_duckdb.check(text, t=root).not_passing == {"t.day:type": ("fail", 1), "t.day:required": ("fail", 1)}
    assert on_duckdb.check(text, t=root / "day=2026-05*" / "**" / "*.parquet").not_passing == {}


@pytest.mark.parametrize(
    "files",
    [
        {"a.csv": "id,day\n1,2026-05-01\n", "day=2026-05-02/b.csv": "id\n2\n", "day=x/c.csv": "id\n3\n"},
        {
            "day=ignored/a.jsonl": '{"id": 1, "day": "2026-05-01"}',
            "day=2026-05-02/b.jsonl": '{"id": 2}',
            "day=x/c.jsonl": '{"id": 3}',
        },
        {
            "a.parquet": "SELECT 1 AS id, DATE '2026-05-01' AS day",
            "day=2026-05-02/b.parquet": "SELECT 2 AS id",
            "day=x/c.parquet": "SELECT 3 AS id",
        },
    ],
)
def test_a_column_comes_from_the_file_that_has_it_and_else_from_its_folder(on_duckdb, folder, files):
    text = contract_text(
        "[{name: id}, {name: day, logicalType: date, required: true, logicalTypeOptions: {maximum: '2026-05-01'}}]"
    )
    results = on_duckdb.check(text, t=folder(files))
    assert results.not_passing == {"t.day:type": ("fail", 1), "t.day:maximum": ("fail", 1)}


PATIENTS = contract_text("[{name: id, required: true}, {name: the patient, classification: pii, required: true}]")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("x.parquet", "SELECT NULL::INT AS id"),
        ("x.parquet", "SELECT NULL::INT AS id, 'a' AS \"the patient\""),
        ("x.csv", 'id\n""\n'),
        ("x.csv", "id\n1\n1,2\n"),
        ("x.csv", "id,id\n"),
        ("SECRET O'SECRET.jsonl", '{"id": null}'),
    ],
)
@pytest.mark.parametrize("key", ["The Patient", "the%20patient"])
def test_a_sensitive_partition_shows_in_no_path_and_no_query(on_duckdb, folder, key, name, content):
    own = f"{key}=SECRET O'SECRET"
    root = folder({f"{own}/{name}": content, f"{key}=SECRET2/a.{name.partition('.')[2]}": content})
    for path in (root, root / own, root / own / name, root / f"{own}3"):
        results = on_duckdb.check(PATIENTS, t=path)
        assert results.not_passing
        assert "SECRET" not in str(to_json(results.report.record()))


def test_masking_a_folder_leaves_the_rest_of_a_reason(on_duckdb, folder):
    rule = {"type": "custom", "engine": "dataraft", "implementation": {"predicate": "ssn==1 & id/2 > 0"}}
    properties = [{"name": name, "logicalType": "integer", "classification": "pii"} for name in ("id", "ssn")]
    text = contract_text({"properties": properties, "quality": [rule | {"id": "rule"}]})
    root = folder({"ssn=2/x.csv": "id\n1\n", "ssn=3/x.csv": "id\n1\n", "ssn=4 5/_SUCCESS": ""})
    result = on_duckdb.check(text, t=root)["t:rule"]
    assert "“ssn==1 & id/2 > 0”" in result.reason
    assert result.samples[0]["file"].endswith("ssn=(masked)/x.csv")
    assert on_duckdb.check(text, t=root / "ssn=4 5")["t:present"].reason.endswith("ssn=(masked) holds no data file")


def test_a_name_that_looks_like_a_glob_is_that_file(on_duckdb, folder):
    root = folder({"a[1].parquet": "SELECT NULL::INT AS id, '' AS town", "a1.parquet": "SELECT 1 AS id, '' AS town"})
    assert on_duckdb.check(CONTRACT, t=root / "a[1].parquet").not_passing == {"t:primaryKey": ("fail", 1)}


@pytest.mark.parametrize(
    ("files", "cause"),
    [({"_SUCCESS": ""}, "holds no data file"), ({"a.csv": "id\n", "b.parquet": "SELECT 1"}, "files of one format")],
)
def test_a_set_that_is_not_one_table_is_unverified(on_duckdb, folder, files, cause):
    assert cause in on_duckdb.check(CONTRACT, t=folder(files))["t:present"].reason


@pytest.mark.parametrize("named", [".", "pipe.csv", "*.csv"])
def test_a_pipe_is_not_waited_for(on_duckdb, folder, named):
    root = folder({"a.csv": "id,town\n1,x\n"})
    os.mkfifo(root / "pipe.csv")
    assert "pipe.csv is not a regular file" in on_duckdb.check(CONTRACT, t=root / named)["t:present"].reason
