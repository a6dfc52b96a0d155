"""What a gate releases of a text file is what the file holds."""

from pathlib import Path

from tests.support.contracts import settings

CITY = [{"name": "city", "logicalType": "string"}]


def test_letters_are_released_only_in_a_stated_encoding(gate):
    Path("delivery.csv").write_bytes("city\nŁódź\n".encode("cp1250"))
    gate.contract(CITY)
    assert (gate.deliver(None), gate.exit_code) == (None, 3)
    gate.contract(CITY, customProperties=settings(encoding="windows-1250"))
    gate.deliver(None)
    assert gate.released() == [("Łódź",)]


def test_a_null_of_a_one_column_file_is_released(gate):
    gate.contract(CITY)
    gate.deliver("city\nOslo\n\nRome\n")
    assert gate.released() == [("Oslo",), (None,), ("Rome",)]


def test_a_repeated_header_and_a_stray_quote_block(gate):
    gate.contract([{"name": "id"}, *CITY])
    assert gate.deliver('id,city\n1,"Oslo\n2,Rome"\nid,city\n3,Bonn\n') is None
    assert gate.clauses["t:rows"]["observed"] == 3


def test_keys_that_differ_in_case_are_both_released(gate):
    gate.contract([{"name": "id", "logicalType": "integer"}])
    gate.deliver('{"id": 1, "X": 3}\n{"id": 2, "x": 1, "X": 2}\n', name="delivery.jsonl")
    assert gate.released('id, x, "x (2)"') == [(1, None, "3"), (2, "1", "2")]
