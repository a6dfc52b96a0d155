import json
import re
import zipfile
from datetime import date, datetime, timedelta
from functools import reduce

import pytest

from lakepact.sources.files import opening
from lakepact.sources.files.text import json_files
from tests.support.contracts import contract_text, settings
from tests.support.engines import workbook

NESTED = contract_text("""
- {name: id, logicalType: integer, primaryKey: true}
- {name: note, logicalType: string}
- name: lines
  logicalType: array
  items: {logicalType: object, properties: [{name: qty, logicalType: integer, required: true}]}
""")
ROWS = [
    {"id": 9007199254740992, "note": "", "lines": [{"qty": 1}, {}]},
    {"ID": "9007199254740993", "note": {"a": 1}, "lines": [{"qty": "x"}]},
    {"id": 3, "lines": {"qty": 1}},
]
ANSWER = dict.fromkeys(["t.note:type", "t.lines:type", "t.lines[].qty:type", "t.lines[].qty:required"], ("fail", 1))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.jsonl", "\r\n\r\n".join(map(json.dumps, ROWS))),
        ("t.json", "\n".join(map(json.dumps, ROWS))),
        ("t.json", json.dumps(ROWS)),
        ("t.jsonl", json.dumps(ROWS, indent=2)),
        ("t.txt", "\ufeff" + "\n".join(json.dumps(row, indent=1) for row in ROWS)),
    ],
)
def test_json_in_each_of_its_layouts(on_duckdb, name, text):
    assert on_duckdb.check(NESTED, t=(name, text)).not_passing == ANSWER


@pytest.mark.parametrize(
    "line", ['{"id": 1, "id": 2}', '{"id": 1}{"id"', '{"id": NaN}', "[1]", '{"id": "\\ud800"}', "[" * 9999]
)
def test_a_line_that_is_no_row_is_named(on_duckdb, line):
    results = on_duckdb.check(contract_text("[{name: id}]"), t=("t.jsonl", f'{{"id": 0}}\n{line}\n'))
    assert (results.not_passing, results["t:rows"].samples) == ({"t:rows": ("fail", 1)}, [{"line": 2}])


def test_an_array_that_is_cut_short_is_not_read_in_part(on_duckdb):
    results = on_duckdb.check(NESTED, t=("t.json", json.dumps(ROWS, indent=1)[:-20]))
    assert "cut short" in results["t:present"].reason


def test_a_key_that_no_row_has_is_an_absent_column(on_duckdb):
    results = on_duckdb.check(contract_text("[{name: volume}]"), t=("t.jsonl", '{"volumes": 1}'))
    assert results["t.volume:present"].reason == "there is no column 'volume'; did you mean 'volumes'?"


def test_a_json_number_is_not_subject_to_the_separators(on_duckdb):
    european = settings(decimalSeparator=",", thousandsSeparator=".")
    text = contract_text(
        "[{name: a, logicalType: number, logicalTypeOptions: {maximum: 2}}]", customProperties=european
    )
    results = on_duckdb.check(text, t=("t.jsonl", '{"a": 1.234}\n{"a": "1.234"}'))
    assert results["t.a:maximum"].samples == [{"value": "1.234", "line": 2}]


WELLS = contract_text("""
- {name: well, logicalType: string, logicalTypeOptions: {pattern: '^[0-9]+$'}}
- {name: period, logicalType: date, required: true, logicalTypeOptions: {format: MM/dd/yyyy, minimum: '2026-01-01'}}
- {name: volume, logicalType: number, logicalTypeOptions: {multipleOf: 0.1}}
""")
HEADER = ["well", "period", "volume"]


def test_cells_are_read_as_they_are_held_from_the_sheet_that_has_the_columns(on_duckdb, tmp_path):
    rows = [
        [501700001, date(2026, 5, 1), 0.3],
        ["0501", "05/01/2026", "12"],
        [],
        [1e15, datetime(2025, 12, 31), 1e21],
        ["4", datetime(2026, 5, 1, 10), "#DIV/0!"],
        ["5", date(2026, 5, 1), 1, "a remark"],
    ]
    results = on_duckdb.check(
        WELLS, t=workbook(tmp_path, Notes=[["well", "see below"]], Data=[["Title"], [], HEADER, *rows])
    )
    lines = {key: [sample["line"] for sample in results[key].samples] for key in results.not_passing}
    assert lines == {"t.period:minimum": [7], "t.period:type": [8], "t.volume:type": [8], "t:rows": [9]}


@pytest.mark.parametrize(
    ("sheets", "cause"),
    [
        ({"May": [HEADER], "June": [HEADER]}, "the sheets 'May', 'June' all have the columns"),
        ({"Data": [HEADER, ["1", date(2026, 5, 1), "=1+1"]]}, "the formula in C2 has no result"),
    ],
)
def test_a_workbook_that_would_need_a_guess_is_unverified(on_duckdb, tmp_path, sheets, cause):
    results = on_duckdb.check(WELLS, t=workbook(tmp_path, **sheets))
    assert results["t:present"].state == "unverified"
    assert cause in results["t:present"].reason


def rewritten(path, *changes):
    """As another program would have written it."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, reduce(lambda text, change: re.sub(*change, text), changes, content.decode()))
    return path


@pytest.mark.parametrize(("flag", "result", "state"), [("1", 0, "unverified"), ("1", 5, "pass"), ("0", 0, "pass")])
def test_a_zero_that_stands_in_for_a_formulas_result_is_not_one(on_duckdb, tmp_path, flag, result, state):
    changes = [("<v ?/>|<v></v>", f"<v>{result}</v>"), ('fullCalcOnLoad="1"', f'fullCalcOnLoad="{flag}"')]
    path = rewritten(workbook(tmp_path, Data=[["a"], ["=1-6"]]), *changes)
    assert on_duckdb.check(contract_text("[{name: a, logicalType: number}]"), t=path).report.state == state


def test_text_and_elapsed_time_are_read_as_a_spreadsheet_shows_them(on_duckdb, tmp_path):
    cells = {"a_x000D_\nb": "a\r\nb", "box005F_1": "box005F_1", "_x005F_x000D_": "_x000D_", "_xD83D_": "_xD83D_"}
    cells |= {timedelta(hours=9.5): "09:30:00", timedelta(hours=26): "26:00:00"}
    listed = [{"name": "a", "logicalType": "string", "enum": [{"value": cell} for cell in cells.values()]}]
    path = workbook(tmp_path, Data=[["a"], *([cell] for cell in cells)])
    assert on_duckdb.check(contract_text(listed), t=path).not_passing == {}


def test_a_number_past_the_calendar_is_not_read_as_the_text_of_an_error(on_duckdb, tmp_path):
    path = rewritten(workbook(tmp_path, Data=[["a"], ["x"], [date(2024, 1, 2)]]), ("<v>45293</v>", "<v>20240102</v>"))
    assert "line 3 of" in on_duckdb.check(contract_text("[{name: a}]"), t=path)["t:rows"].reason


@pytest.mark.parametrize("other", [HEADER, HEADER[:2], [*HEADER[:2], "barrels"]])
def test_a_second_sheet_with_the_columns_is_left_out_only_on_request(on_duckdb, tmp_path, other):
    row = ["1", date(2026, 5, 1), 1]
    path = workbook(tmp_path, t=[HEADER, row], More=[other, row[: len(other)]])
    found = on_duckdb.check(WELLS, t=path)["t:present"]
    assert (found.state, "'More'" in found.reason, "lakepact.sheet" in found.reason) == ("unverified", True, True)
    columns = [{"name": name} for name in HEADER]
    for sheet, state in ("T", "pass"), ("Gone", "unverified"):
        text = contract_text(columns, customProperties=settings(sheet=sheet))
        assert on_duckdb.check(text, t=path).report.state == state


@pytest.mark.parametrize(
    ("column", "broken"),
    [
        ({"logicalType": "string"}, {"t.b:type": ("fail", 2)}),
        ({"logicalType": "number"}, {"t.b:type": ("fail", 2)}),
        ({"logicalType": "array"}, {"t.b:type": ("fail", 3)}),
        ({}, {"t:rows": ("fail", 2)}),
        (
            {"logicalType": "string", "customProperties": settings(nullValues=["#N/A"])},
            {"t.b:type": ("fail", 1), "t.b:required": ("fail", 1)},
        ),
    ],
)
def test_an_error_cell_is_no_value(on_duckdb, tmp_path, column, broken):
    path = workbook(tmp_path, Data=[["a", "b"], [1, 7], [2, "#N/A"], [3, "#REF!"]])
    text = contract_text([{"name": "a"}, {"name": "b", "required": True, **column}])
    assert on_duckdb.check(text, t=path).not_passing == broken


def test_only_a_declared_key_that_is_spelled_twice_is_unverified(on_duckdb):
    rows = '{"id": 1, "x": 1, "X": 2, "note": "a", "Note": "b", "lines": [{"qty": 1, "QTY": 2, "k": 1, "K": 2}]}'
    results = on_duckdb.check(NESTED, t=("t.jsonl", rows))
    assert [results.of(key) for key in ("t:rows", "t:primaryKey", "t.lines:type")] == [("pass", 0)] * 3
    assert {results[key].state for key in ("t.note:type", "t.lines[].qty:required")} == {"unverified"}
    assert "'note', 'Note'" in results["t.note:type"].reason


def test_keys_that_differ_in_case_keep_their_own_values(on_duckdb):
    rule = {"id": "sums", "type": "sql", "query": 'SELECT sum(x::INT) * 100 + sum("x (2)"::INT) FROM t', "mustBe": 105}
    text = contract_text({"properties": [{"name": "id"}], "quality": [rule]})
    results = on_duckdb.check(text, t=("t.jsonl", '{"id": 1, "X": 3}\n{"id": 2, "x": 1, "X": 2}\n'))
    assert results["t:sums"].state == "pass"


@pytest.mark.parametrize("longest_line", [8_000_000, 24])
def test_objects_with_no_line_break_between_them_are_all_rows(on_duckdb, monkeypatch, longest_line):
    for module in json_files, opening:
        monkeypatch.setattr(module, "MAX_LINE", longest_line)
    text = contract_text("[{name: id, logicalType: integer, logicalTypeOptions: {minimum: 0}}]")
    results = on_duckdb.check(text, t=("t.json", '{"id":1}{"id":-2} {"id":3}{"id":4}{"id":-5}'))
    assert (results.not_passing, results["t:notEmpty"].observed) == ({"t.id:minimum": ("fail", 2)}, 5)
