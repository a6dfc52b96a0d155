"""A byte order mark decides the encoding, else the contract, else it is UTF-8. Nothing is guessed."""

import gzip
from unittest.mock import patch

import pytest

from lakepact.sources.files.text import direct
from tests.support.commands import lakepact
from tests.support.contracts import compiled, contract_text, settings

CITY = [{"name": "city", "logicalType": "string", "enum": [{"value": "Łódź"}]}]
TEXTS = {"t.csv": "city\nŁódź\n", "t.jsonl": '{"city": "Łódź"}\n'}


def server(encoding):
    return [{"server": "drop", "type": "local", "path": "t.csv", "format": "csv", "encoding": encoding}]


@pytest.mark.parametrize("name", TEXTS)
@pytest.mark.parametrize(
    ("stated", "saved"),
    [("windows-1250", "cp1250"), ("UTF-16LE", "utf-16-le"), ("windows-1250", "utf-8-sig"), ("utf-8", "utf-16")],
)
def test_the_stated_encoding_is_used_unless_the_file_has_a_mark(on_duckdb, name, stated, saved):
    data = (name, TEXTS[name].encode(saved))
    for text in (
        contract_text(CITY, servers=server(stated)),
        contract_text(CITY, customProperties=settings(encoding=stated)),
    ):
        assert on_duckdb.check(text, t=data).not_passing == {}


def test_an_objects_own_encoding_outranks_the_servers_and_is_used_for_a_large_file(on_duckdb):
    own = {"properties": CITY, "customProperties": settings(encoding="cp1250")}
    with patch.multiple(direct, MIN_BYTES=0, MIN_BYTES_A_FILE=0):
        data = ("t.csv", TEXTS["t.csv"].encode("cp1250"))
        assert on_duckdb.check(contract_text(own, servers=server("utf-8")), t=data).not_passing == {}


def test_an_encoding_does_not_change_the_target():
    lake = {"server": "lake", "type": "s3", "location": "s3://lake/t/", "format": "csv"}
    plain, encoded = (contract_text(CITY, servers=[lake | more]) for more in ({}, {"encoding": "cp1250"}))
    assert repr(compiled(encoded).suites[0].object.target) == repr(compiled(plain).suites[0].object.target)


@pytest.mark.parametrize("least_for_duckdb", [0, 10**9])
@pytest.mark.parametrize("packed", [bytes, gzip.compress])
@pytest.mark.parametrize("line_end", ["\n", "\r"])
def test_bytes_that_do_not_fit_are_named_by_their_line(on_duckdb, least_for_duckdb, packed, line_end):
    saved = ("city\n" + "Oslo\ufffd\n" * 5000).replace("\n", line_end).encode() + "Łódź".encode("cp1250")
    with patch.multiple(direct, MIN_BYTES=least_for_duckdb, MIN_BYTES_A_FILE=0):
        found = on_duckdb.check(contract_text(CITY), t=("t.csv", packed(saved)))["t:present"]
    assert found.state == "unverified"
    assert all(part in found.reason for part in ("line 5,002 of", "not UTF-8", "lakepact.encoding", "windows-1252"))


@pytest.mark.parametrize(
    ("stated", "saved", "cause"),
    [
        ("utf-8", "utf-16-le", "set lakepact.encoding to utf-16-le"),
        ("ANSI", "cp1250", "'ANSI' is not an encoding"),
        ("utf-16", "utf-16-le", "line 1 of"),
        ("ascii", "utf-8", "line 2 of"),
    ],
)
def test_a_wrong_encoding_is_unverified(on_duckdb, stated, saved, cause):
    text = contract_text(CITY, servers=server(stated))
    found = on_duckdb.check(text, t=("t.csv", TEXTS["t.csv"].encode(saved)))["t:present"]
    assert (found.state, cause in found.reason) == ("unverified", True)


def test_init_writes_the_encoding_that_it_is_given(tmp_path):
    (tmp_path / "t.csv").write_bytes("id,miejscowość\n1,Łódź\n".encode("cp1250"))
    assert "--encoding" in lakepact("init", tmp_path / "t.csv").output
    assert lakepact("init", tmp_path / "t.csv", "--encoding", "ANSI").exit_code == 2
    draft = lakepact("init", tmp_path / "t.csv", "--encoding", "windows-1250").stdout
    (tmp_path / "draft.yaml").write_text(draft, encoding="utf-8")
    assert "miejscowość" in draft
    assert lakepact("check", tmp_path / "draft.yaml").exit_code == 0
