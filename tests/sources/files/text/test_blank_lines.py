"""Lines below the header that are no ordinary rows: blank ones, and the header again."""

from unittest.mock import patch

import pytest

from lakepact.sources.files.text import direct
from tests.support.contracts import contract_text
from tests.support.engines import workbook

CODE = contract_text("[{name: code, logicalType: string, required: true}]")
CITIES = contract_text("[{name: code, logicalType: string}, {name: city, logicalType: string}]")


@pytest.fixture(params=[0, 10**9], ids=["large", "small"])
def check(request, on_duckdb):
    with patch.multiple(direct, MIN_BYTES=request.param, MIN_BYTES_A_FILE=0):
        yield lambda contract, text: on_duckdb.check(contract, t=("t.csv", text))


@pytest.mark.parametrize(
    ("text", "nulls", "rows"),
    [
        ("code\nA\n\n\nB\n\nC\n", [3, 4, 6], 6),
        ("code\r\n\r\nA\r\n", [2], 2),
        ("code,\nA,\n,\nB,\n", [3], 3),
        ("code\nA\n \nB\n", [], 3),
        ("code\nA\nB\n\n\n", [], 2),
    ],
)
def test_an_empty_line_between_the_rows_of_one_column_is_a_null(check, text, nulls, rows):
    results = check(CODE, text)
    assert [sample["line"] for sample in results["t.code:required"].samples] == nulls
    assert results["t:notEmpty"].observed == rows


def test_empty_rows_of_a_wider_file_are_counted(check):
    results = check(CITIES, "code,city\nA,Oslo\n\n,\nB,Rome\n,\n\n")
    assert (results.not_passing, results["t:notEmpty"].observed) == ({}, 2)
    assert results["t:rows"].reason.endswith("; 3 empty rows skipped")


@pytest.mark.parametrize("again", ["code,city", "\ufeffcode,city", '"CODE", City ', "city,code"])
def test_a_header_that_comes_again_is_a_bad_line(check, again):
    results = check(CITIES, f"code,city\nA,Oslo\n{again}\ncode,Rome\n")
    assert (results.not_passing, results["t:notEmpty"].observed) == ({"t:rows": ("fail", 1)}, 2)
    assert "line 3 of" in results["t:rows"].reason
    assert "repeats the header" in results["t:rows"].reason


def test_the_header_of_one_column_comes_again_only_as_it_was_written(check):
    assert check(CODE, "code\nCODE\ncode\nA\n")["t:rows"].samples == [{"line": 3}]


def test_a_workbook_is_read_alike(on_duckdb, tmp_path):
    results = on_duckdb.check(CODE, t=workbook(tmp_path, Data=[["code"], ["A"], [], ["code"], ["B"]]))
    assert results.not_passing == {"t.code:required": ("fail", 1), "t:rows": ("fail", 1)}
    results = on_duckdb.check(CITIES, t=workbook(tmp_path, Data=[["code", "city"], ["A"], [], ["B"]]))
    assert results["t:rows"].reason.endswith("; 1 empty row skipped")
