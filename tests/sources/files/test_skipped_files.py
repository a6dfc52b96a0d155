"""A folder is read whole or not at all: no rows are skipped without a word, and no table is read as loose files."""

from pathlib import Path

import pytest

from lakepact.errors import CannotVerify
from lakepact.sources.files.listing import refuse_table_files
from tests.support.commands import lakepact
from tests.support.contracts import contract_text
from tests.support.engines import write_parquet

CONTRACT = contract_text("[{name: id, logicalType: integer}, {name: town, logicalType: string}]")
ROWS = "id,town\n1,x\n"
LOGS = {
    "Delta": "_delta_log/00000000000000000000.json",
    "Iceberg": "metadata/00001-5f2c.metadata.json",
    "Hudi": ".hoodie/hoodie.properties",
}


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("contract.yaml").write_text(CONTRACT)


def save(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        if content.startswith("SELECT"):
            write_parquet(Path(name), content)
        else:
            Path(name).write_text(content)


def outcomes(source, into="out"):
    """Of check and of the gate: the exit code, and the report."""
    commands = [("check", "contract.yaml", source), ("gate", "contract.yaml", source, "--into", into)]
    done = [lakepact(*command, "--format", "json") for command in commands]
    return [(run.exit_code, run.output) for run in done]


@pytest.mark.parametrize("kind", LOGS)
@pytest.mark.parametrize("source", ["lake/t", "lake/t/data/d=1", "lake", "l*/*/data/**/*.parquet", "link"])
def test_a_table_is_not_read_as_loose_files(kind, source):
    save({f"lake/t/{LOGS[kind]}": "{}", "lake/t/data/d=1/a.parquet": "SELECT 1 AS id, 'x' AS town"})
    Path("link").symlink_to("lake/t/data")
    for code, output in outcomes(source):
        is_read_as_one = source == "lake/t" and kind != "Hudi"  # and its log, which is empty, is refused
        assert (code, ("cannot be read" if is_read_as_one else f"{kind} table") in output) == (3, True)


def test_files_beside_a_table_or_another_metadata_folder_are_read():
    save({f"lake/t/{LOGS['Delta']}": "{}", "lake/a.csv": ROWS, "metadata/a.metadata.json": "{}"})
    assert [code for code, _ in outcomes("lake/*.csv")] == [0, 0]


def test_a_table_is_told_by_its_keys_in_s3():
    asked = []

    def names_in(folder):
        asked.append(folder)
        return ["v1.metadata.json"] * (folder == "s3://b/t/metadata/")

    with pytest.raises(CannotVerify, match="s3://b/t/ is an Iceberg table"):
        refuse_table_files(["s3://b/t/data/a.parquet"], names_in)
    assert all(folder.startswith("s3://b/") for folder in asked)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("_b.csv", ROWS),
        (".b.csv", ROWS),
        ("_late/b", ROWS),
        ("_b.jsonl", '{"id": 1, "town": "x"}'),
        ("_b.parquet", "SELECT 1 AS id, 'x' AS town"),
        ("_b.parquet", "cut short"),
    ],
)
def test_a_skipped_file_with_the_declared_columns_is_named(name, content):
    save({"set/a.csv": ROWS, f"set/{name}": content})
    for code, output in outcomes("set"):
        assert (code, f"set/{name}" in output, "rename it" in output) == (3, True, True)
    assert [code for code, _ in outcomes("set/[!_]*")] == [0, 0]


def test_markers_work_files_and_the_gates_own_folder_are_skipped_in_silence():
    rows = "SELECT 1 AS id, 'x' AS town"
    others = {"_SUCCESS": "", "_common_metadata": rows, "_temporary/0/a.parquet": rows, "._a.parquet": "\0"}
    others |= {"_manifest.json": '{"id": 7, "files": 1}', "_README.txt": "Sent daily.", "_empty.csv": ""}
    save({f"set/{name}": content for name, content in (others | {"a.parquet": rows}).items()})
    for _ in range(2):
        assert [code for code, _ in outcomes("set", into="set/_out")] == [0, 0]
