"""Whatever is in an id, a name or a path stays text: in SQL, in JUnit, on a terminal and in a release's path."""

import csv
import io
import json
import os
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.support.commands import lakepact
from tests.support.contracts import HEADER, contract_text
from tests.support.engines import write_parquet

NAMES = [
    *("a/b", "../up", "a.b", "two words", "Größe", "数量", "İl", 'x"; DROP TABLE t; --', "it's", "{0}%s\\", "<&]]>"),
    *("[red]x[/]", "\x1b]0;x\x07\x9b", "a\nb", "a\u202eb", "file", "line", "c0", "k0", "select", "lakepact line"),
]


def as_csv(*rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


@pytest.mark.parametrize("kind", ["csv", "jsonl", "parquet"])
def test_every_name_is_a_column(on_duckdb, kind):
    declared = [
        {"name": name, "logicalType": "integer", "unique": True, "logicalTypeOptions": {"maximum": at}}
        for at, name in enumerate(NAMES)
    ]
    stored = [name.replace("Größe", "GRÖßE") for name in NAMES]
    rows = [[at + more for at, _ in enumerate(NAMES)] for more in (0, 1, 1)]
    quoted = ", ".join('"' + name.replace('"', '""') + '"' for name in stored)
    data = {
        "csv": ("t.csv", as_csv(stored, *rows)),
        "jsonl": ("t.jsonl", "\n".join(json.dumps(dict(zip(stored, row, strict=True))) for row in rows)),
        "parquet": f"FROM (VALUES {', '.join(str(tuple(row)) for row in rows)}) AS t({quoted})",
    }
    results = on_duckdb.check(contract_text(declared), t=data[kind])
    wanted = {f"t.{name}:{key}": ("fail", count) for name in NAMES for key, count in [("unique", 1), ("maximum", 2)]}
    assert results.not_passing == wanted
    lines = [sample.get("line") for sample in results["t.line:maximum"].samples]
    assert lines == {"csv": [4, 5], "jsonl": [2, 3], "parquet": [None, None]}[kind]


@pytest.mark.parametrize("name", ["../up/a b.é", "<&]]>[/]\x1b]0;x\x07\x9b\n\ufffe'\""])
def test_ids_and_values_reach_no_terminal_xml_or_path_as_they_are(tmp_path, name):
    declared = {"name": name, "enum": [{"value": "ok"}]}
    contract, data = tmp_path / "in" / "c.json", tmp_path / "in" / "t.csv"
    contract.parent.mkdir()
    contract.write_text(json.dumps(HEADER | {"id": name, "schema": [{"name": name, "properties": [declared]}]}))
    data.write_text(as_csv([name], [f"{name}!"]))
    for arguments in (["lint", contract], ["check", contract, data], ["check", contract, data, "--format", "json"]):
        assert lakepact(*arguments).output.replace("\n", "").isprintable()
    junit = ElementTree.fromstring(lakepact("check", contract, data, "--format", "junit").stdout)
    assert junit.get("failures") == "1"
    data.write_text(as_csv([name], ["ok"]))
    assert lakepact("gate", contract, data, "--into", tmp_path / "out").exit_code == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in", "out"]


@pytest.mark.parametrize("name", ["it's {a} \\ *", "数量\x1b"])
@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_any_path_is_read(tmp_path, name, suffix):
    plain, folder = tmp_path / f"t{suffix}", tmp_path / name
    write_parquet(plain, "SELECT 1 AS a") if suffix == ".parquet" else plain.write_text("a\n1\n")
    for town in ("x", name):
        (folder / f"town={town}").mkdir(parents=True)
        (folder / f"town={town}" / f"{name}{suffix}").write_bytes(plain.read_bytes())
    contract = tmp_path / "c.yaml"
    contract.write_text(contract_text("[{name: a, logicalType: integer, logicalTypeOptions: {maximum: 0}}]"))
    report = lakepact("check", contract, folder, "--format", "json").json
    assert [clause["observed"] for clause in report["clauses"] if clause["state"] == "fail"] == [2]
    assert lakepact("check", contract, folder).exit_code == 1


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
@pytest.mark.parametrize("command", [["check"], ["gate", "--into", "out"]])
def test_a_path_that_is_not_utf8_is_named(tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    Path("c.yaml").write_text(contract_text("[{name: a}]"))
    (data := Path(os.fsdecode(b"K\xf6ln.csv"))).write_text("a\n1\n")
    done = lakepact(*command, "c.yaml", data)
    assert done.exit_code == 3
    assert "ln.csv is not UTF-8; rename it" in done.output


def test_a_key_with_a_null_character_is_a_column_like_any_other(on_duckdb):
    results = on_duckdb.check(contract_text([{"name": "a"}]), t=("t.jsonl", '{"a": 1, "b\\u0000": 2}'))
    assert results.not_passing == {"t:columns": ("warn", 1)}
