"""DuckDB's own reading of a file, or of its repaired copy, equals the staged one, row for row and line for line."""

import gzip
import os
import tempfile
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import event, given, settings
from hypothesis import strategies as st

from lakepact.errors import CannotVerify
from lakepact.model.targets import LocalFiles
from lakepact.sources.files.text import direct, repair, well_formed
from lakepact.sources.source import Sources
from lakepact.sql.builder import sql
from tests.support.contracts import compiled, contract_text

EXAMPLES = int(os.environ.get("LAKEPACT_EXAMPLES", "40"))
CONTRACT = contract_text("[{name: a, logicalType: integer, primaryKey: true}, {name: b, required: true}, {name: c}]")
OBJECT = compiled(CONTRACT).suites[0].object


def directly():
    return patch.multiple(direct, MIN_BYTES=0, MIN_BYTES_A_FILE=0)


def everything_read(folder):
    with Sources(memory_limit=2**29) as sources:
        try:
            table = sources.of(LocalFiles((str(folder),))).open(OBJECT, sources.duckdb)
        except CannotVerify as why:
            return "staged", str(why)
        rows, bad = (
            sources.duckdb.query(sql("SELECT * FROM {}", relation)).rows
            for relation in (table.relation, table.bad_lines.relation)
        )
        text = table.relation.text
        way = "repaired" if "parallel = false" in text else "as it is" if "row_number" in text else "staged"
        return way, (table.columns, table.layouts, rows, bad, table.bad_lines.empty_rows)


TEXTS = st.text(st.sampled_from([*"ab1 é\\#',;|\t\u00a0\u2028\x0b\x1a\ufeff\"\n", "€"]), max_size=3)
FAULTS = st.sampled_from(['"', '""', "\n", "\r", "\r\n", ",", ";", " ", "\0", "\n\n", "\n,,\n", "\n \n", '"x\ny"', ""])


@st.composite
def csv_files(draw):
    """Well-formed, or a few slips away from it."""
    delimiter, line_end = draw(st.sampled_from(",;\t|")), draw(st.sampled_from(["\n", "\n", "\r\n", "\r\n", "\r"]))
    header = draw(st.permutations("abcx"))[: draw(st.integers(1, 4))]
    row = st.lists(st.one_of(st.just("7"), TEXTS), min_size=len(header), max_size=len(header))

    def written(cell):
        is_quoted = '"' in cell or "\n" in cell or delimiter in cell or draw(st.integers(0, 3)) == 3
        return '"' + cell.replace('"', '""') + '"' if is_quoted else cell

    titles = draw(st.lists(st.sampled_from(["All the rows", "", '"The, ""rows"""', f"sep={delimiter}"]), max_size=2))
    rows = draw(st.lists(st.one_of(*[row] * 9, st.permutations(header)), max_size=16))
    lines = [*titles, *(delimiter.join(map(written, cells)) for cells in [header, *rows])]
    text = line_end.join(lines) + line_end * draw(st.integers(0, 3))
    for _ in range(draw(st.sampled_from([0, 0, 1, 1, 2, 4]))):
        at = draw(st.integers(0, len(text)))
        text = text[:at] + draw(FAULTS) + text[at + draw(st.integers(0, 1)) :]
    raw = text.encode(draw(st.sampled_from(["utf-8", "utf-8", "utf-8-sig", "utf-16", "cp1252"])), errors="ignore")
    return gzip.compress(raw) if draw(st.integers(0, 5)) == 5 else raw


@settings(derandomize=EXAMPLES < 1000, deadline=None, max_examples=EXAMPLES, database=None)
@given(st.lists(csv_files(), min_size=1, max_size=2), st.sampled_from([well_formed.BLOCK, 40]))
def test_both_ways_read_the_same(files, block):
    with tempfile.TemporaryDirectory() as folder:
        for index, content in enumerate(files):
            Path(folder, f"t[{index}].csv").write_bytes(content)
        _, staged = everything_read(folder)
        with directly(), patch.object(well_formed, "BLOCK", block), patch.object(repair, "PART", block):
            way, found = everything_read(folder)
    event(way)
    assert found == staged


@pytest.mark.parametrize(
    ("content", "way"),
    [
        (b"a,b\n1,x\n2,\n", "as it is"),
        (b'\xef\xbb\xbfAll the rows\r\n\r\n"a";"b"\r\n"1";"x;""y"""\r\n;z\r\n\r\n', "as it is"),
        (b'\xef\xbb\xbf"The, ""rows"""\na\n7', "as it is"),
        (gzip.compress("a\tb\r1\té".encode("utf-16")), "as it is"),
        (b"a,b\n1,x\n\n2,y\n", "repaired"),
        (b"a,b\n1,x\n , \n", "repaired"),
        (b"a,b\n1,x,\n2\n3,y\n4,y\n5,y\n", "repaired"),
        (b'a,b\n1,"x\n2,y"\n', "repaired"),
        (b'a,b\n1, "x"\n', "repaired"),
        (b'a,b\n1,x"y,z"\n', "repaired"),
        (b'a,b\n1,"x"y\n', "repaired"),
        (b'a,b\n"1","x"\n"2"\n"3","y"\n"4","y"\n', "repaired"),
        (b"a,b\r\n1,x\ry\n2,z\r\n", "repaired"),
        (b'a,b\r\n1,"x\n\ny"\r\n2,"x\r\ny\rz"\r\n3\r\n4,z\r\n', "repaired"),
        (b'a,b\n1,x\n"a\n",b\n"\n",\n2,y\n', "repaired"),
        (b"a\n1\n\n2\n", "staged"),
        (b"1,x\na,b\n2,y\n", "staged"),
    ],
)
def test_only_a_well_formed_file_is_read_as_it_is(tmp_path, content, way):
    (tmp_path / "t.csv").write_bytes(content)
    _, staged = everything_read(tmp_path)
    with directly():
        assert everything_read(tmp_path) == (way, staged)


def test_a_large_file_has_the_same_results_and_lines(on_duckdb, tmp_path):
    rows = [f"{'x' if n % 9001 == 9000 else n},{'' if n % 7001 == 7000 else 'b' * 90},c\n" for n in range(30_000)]
    (tmp_path / "t.csv").write_text("All the rows\na,b,c\n" + "".join(rows))
    found = on_duckdb.check(CONTRACT, t=tmp_path / "t.csv")
    with patch.object(direct, "MAX_FILES", 0):
        staged = on_duckdb.check(CONTRACT, t=tmp_path / "t.csv")
    assert [str(tmp_path) in results.report.runs[0].queries[0] for results in (found, staged)] == [True, False]
    assert [sample["line"] for sample in found["t.a:type"].samples] == [9003, 18004, 27005]
    assert found == staged


def test_only_the_blocks_with_a_fault_are_split_into_rows(tmp_path):
    two_lines = "first\nsecond"
    rows = [f'{n},"{two_lines if n % 3 else 90 * "b"}",c\n' for n in range(9000)]
    rows[1000], rows[5000] = "1000,too short\n", '5000,"never closed,c\n'
    (tmp_path / "t.csv").write_text("a,b,c\n" + "".join(rows))
    _, staged = everything_read(tmp_path)
    with (
        directly(),
        patch.object(well_formed, "BLOCK", 4000),
        patch.object(repair, "PART", 50_000),
        patch.object(repair.Repair, "_row", autospec=True, side_effect=repair.Repair._row) as rewritten,
    ):
        assert everything_read(tmp_path) == ("repaired", staged)
    assert [line for _, line, _ in staged[3]] == [1668, 8334]
    assert rewritten.call_count < 400
