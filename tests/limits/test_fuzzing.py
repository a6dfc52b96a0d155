"""Whatever the parsers are given, they give a result or an error of ours. LAKEPACT_EXAMPLES makes a longer run."""

import io
import json
import os
import tempfile
import zipfile
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import duckdb
import openpyxl
import pytest
import regex
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from lakepact.checks.predicates import read_predicate
from lakepact.documents.document import read_document
from lakepact.engines.duckdb.dialect import DuckDbDialect
from lakepact.errors import CannotRun, CannotVerify
from lakepact.model.date_formats import read_jdk_format, read_strftime_format
from lakepact.model.durations import read_duration
from lakepact.model.patterns import for_python, read_pattern
from lakepact.model.schedules import read_schedule
from lakepact.model.targets import LocalFiles
from lakepact.model.types import parse_type
from lakepact.sources.files.listing import find_files
from lakepact.sources.files.text.delimited import DelimitedFile
from lakepact.sources.source import Sources
from lakepact.sql.builder import sql, string
from tests.support.contracts import compiled, contract_text
from tests.support.engines import OnDuckDb, write_parquet

SCALE = int(os.environ.get("LAKEPACT_EXAMPLES", "100")) / 100
PROPERTIES = """
- {name: a, logicalType: integer}
- {name: b, logicalType: string}
- {name: c, logicalType: timestamp}
- {name: d, logicalType: number}
"""
OBJECT = compiled(contract_text(PROPERTIES)).suites[0].object
NOW = datetime(2026, 1, 1, tzinfo=UTC)


def fuzzed(count, *strategies):
    chosen = settings(
        max_examples=int(count * SCALE),
        derandomize=SCALE == 1,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    return lambda test: chosen(given(*strategies)(test))


def soup(words, most=12):
    """Mostly the parser's own words, since random text would stop at its first character."""
    known = st.sampled_from([*words.split(), " "])
    odd = st.sampled_from(["\0", "\n", "٣", "²", "İ", "ſ", "\\", "'", '"', "9" * 5000]) | st.characters(codec="utf-8")
    return st.lists(st.one_of(*[known.map(str) for _ in range(8)], odd), max_size=most).map("".join)


PREDICATES = soup("a b c d `e` ( ) ! & | == != < >= + - * / is.na( %in% c( , 1 1.5 1e400 2L 'x' '2026-01-01' NA TRUE")
TERMS = st.recursive(
    st.sampled_from(["a", "b", "c", "d", "0", "1.5", "1e300", "1e-300", "'x'", "'2026-01-01'", "NA", "TRUE"]),
    lambda inner: (
        st.builds(
            "({} {} {})".format, inner, st.sampled_from(["&", "|", "==", "!=", "<", ">=", "+", "-", "*", "/"]), inner
        )
        | st.builds(str.format, st.sampled_from(["!{}", "-{}", "is.na({})", "({} %in% c(1, 'x', NA))"]), inner)
    ),
    max_leaves=5,
)


@fuzzed(100, PREDICATES)
def test_predicates(text):
    with suppress(CannotRun):
        assert read_predicate(text, OBJECT) is not None


@fuzzed(15, TERMS)
def test_a_predicate_that_is_read_is_never_sent_as_broken_sql(text):
    rule = {"id": "rule", "type": "custom", "engine": "dataraft", "implementation": {"predicate": text}}
    declared = contract_text(PROPERTIES).replace("  properties:", f"  quality: [{json.dumps(rule)}]\n  properties:")
    with tempfile.TemporaryDirectory() as folder:
        results = OnDuckDb(Path(folder)).check(declared, t=("t.csv", "a,b,c,d\n1,x,2026-01-01 10:00:00,1.5\n0,,,\n"))
    assert not regex.search("Binder|Parser|INTERNAL", results["t:rule"].reason)


@fuzzed(100, soup("yyyy yy MM MMM M dd d HH hh mm ss SSS a XXX E [ ] ' '' 'T' T - / : . ( % %Y %m %d %H %z %f %%"))
def test_date_formats(text):
    for read in (read_strftime_format, lambda written: read_jdk_format(written, "timestamp")):
        with suppress(CannotRun):
            written = read(text)
            assert regex.compile(for_python(written.regex)).groups == len(written.parts)


@fuzzed(
    100,
    soup(r"a 1 . \d \W \b \B \1 \k<x> \p{L} \u{1F600} \ud83d \x4 [ [^ ] - ( (?: (?= (?<! (?<x> ) | * +? {2} {1, } ^ $"),
)
def test_patterns(text):
    with suppress(CannotRun):
        pattern = read_pattern(text)
        assert regex.compile(for_python(pattern.rewritten))
        if not pattern.needs_backtracking:
            assert duckdb.execute(sql("SELECT {}", DuckDbDialect().matches(string("a"), pattern)).text).fetchall()


CRON_WORDS = "* * */2 */7 0 1 7 29 30 31 2 1-5 5-0 2/3 0-0 30-31 SUN-SUN fri-sun FEB 1,*/31"
CRON_ITEMS = st.sampled_from(CRON_WORDS.split())


@fuzzed(100, st.lists(CRON_ITEMS | soup("* / - , 0 1 7 60 SUN jan L # ? @daily", 3), min_size=5, max_size=5))
def test_cron(fields):
    try:
        schedule = read_schedule(" ".join(fields), "Europe/Oslo")
    except ValueError as error:
        assert regex.match("expected five fields|bad ", str(error))  # noqa: PT017 - most draws raise nothing
        return
    assert schedule.is_due(schedule.next_after(NOW))
    assert read_schedule(schedule.cron, "Europe/Oslo") == schedule


@fuzzed(100, soup("P T 1 0.5 . 1e3 1e400 - Y M W D H S h d month min , NaN", 6), soup("h month d x", 1))
def test_durations(value, unit):
    with suppress(CannotRun):
        assert read_duration(value, unit).amount >= 0


@fuzzed(100, soup('array map struct row decimal varchar int timestamp with time zone < > ( ) [ ] , : 10 2 -1 " ` a'))
def test_types(text):
    parsed = parse_type(text)
    assert parsed.admits(parsed)
    assert isinstance(str(parsed), str)


@fuzzed(100, soup('a: - ? &x *x <<: { } [ ] , : " ! !!int | > --- # %YAML kind:DataContract 1e999 \\ud800', 20))
def test_documents(text):
    assert read_document(text.encode(), "fuzzed").diagnostics


@fuzzed(150, st.lists(soup('a b a,b , , ; | " "" 1 x sep= \ufeff', 6), max_size=6), st.sampled_from(["\n", "\r\n"]))
def test_every_line_of_a_csv_file_below_its_header_is_a_row_or_is_named(lines, line_end):
    with tempfile.TemporaryDirectory() as folder, suppress(CannotVerify):
        Path(folder, "t.csv").write_bytes(line_end.join(lines).encode())
        grid, bad = DelimitedFile(find_files([folder], set())[0], {"a", "b"}, decimal_comma=False), []
        rows = list(grid.rows(lambda line, cause, text: bad.append((line, [text]))))
        assert {len(cells) for _, cells in rows} <= {len(grid.header.names)}
        body = Path(folder, "t.csv").read_text(grid.encoding).split("\n")[grid.header.line :]
        kept = "".join(cell for line, cells in rows + bad if line > grid.header.line for cell in cells)
        in_header = "".join(grid.header.names).count("x") if "\n" in "".join(grid.header.names) else 0
        assert grid.delimiter == "x" or 0 <= "".join(body).count("x") - kept.count("x") <= in_header


def damaged(whole):
    def spliced(at, length, new):
        return whole[:at] + new + whole[at + length :]

    return st.builds(spliced, st.integers(0, len(whole)), st.sampled_from([0, 1, 1, 4, 10**6]), st.binary(max_size=4))


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder, book = tmp_path_factory.mktemp("samples"), openpyxl.Workbook()
    for row in (["a", "b", "c"], [1, "x", NOW.replace(tzinfo=None)]):
        book.active.append(row)
    book.save(folder / "t.xlsx")
    return {
        "t.csv": b'a,b,c\n1,"x",2026-01-01 10:00:00\n',
        "t.jsonl": b'{"a": 1, "b": ["x"]}\n{"a": {"e": 1.5}}\n',
        "t.json": b'[{"a": 1, "b": "x"},\n {"c": null}]',
        "t.xlsx": (folder / "t.xlsx").read_bytes(),
        "t.parquet": write_parquet(folder / "t.parquet", "SELECT 1 AS a, 'x' AS b").read_bytes(),
    }


def with_a_damaged_member(whole, data):
    output = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(whole)) as source, zipfile.ZipFile(output, "w") as target:
        chosen = data.draw(st.sampled_from(source.namelist()))
        for name in source.namelist():
            target.writestr(name, data.draw(damaged(source.read(name))) if name == chosen else source.read(name))
    return output.getvalue()


@fuzzed(40, st.data())
def test_damaged_files(samples, data):
    name = data.draw(st.sampled_from([*samples]))
    is_inside = name == "t.xlsx" and data.draw(st.booleans())
    content = with_a_damaged_member(samples[name], data) if is_inside else data.draw(damaged(samples[name]))
    with tempfile.TemporaryDirectory() as folder, Sources(memory_limit=2**29) as sources, suppress(CannotVerify):
        Path(folder, name).write_bytes(content)
        table = sources.of(LocalFiles((folder,))).open(OBJECT, sources.duckdb)
        assert name == "t.parquet" or sources.duckdb.query(sql("SELECT * FROM {}", table.relation))
