"""Past a limit, the cause is named. Where a real input would be slow to make, the limit is lowered instead."""

import gzip
import json
import zipfile

import pytest

from lakepact.documents import parsing
from lakepact.documents.document import read_document
from lakepact.engines.duckdb import functions, time_limit
from lakepact.engines.duckdb.engine import DuckDbEngine
from lakepact.engines.engine import QueryFailed
from lakepact.errors import Refused
from lakepact.sources.files import opening
from lakepact.sources.files.text import workbooks
from lakepact.sql.builder import sql
from tests.support.contracts import compiled, contract_text
from tests.support.engines import workbook

TWO = contract_text("[{name: a}, {name: b}]")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        pytest.param(f"a: &a {'x' * 10**6}\nb: [{'*a,' * 10**5}]", "characters, with any aliases", id="a long alias"),
        pytest.param(json.dumps({"k" * 10**6: [0] * 10**5}), "characters, with any aliases", id="a long key"),
        pytest.param("? " * 5000 + "a", "a key must be text", id="keys in keys"),
        pytest.param('{"a":' * 100 + "1" + "}" * 100, f"more than {parsing.MAX_DEPTH} levels", id="nesting"),
    ],
)
def test_documents(text, cause):
    assert cause in read_document(text.encode(), "c.yaml").diagnostics[0].message


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ({"metric": "invalidValues", "arguments": {"pattern": "(?=(a{999}){999})"}}, "nested counts multiply"),
        ({"metric": "invalidValues", "arguments": {"pattern": "a" * 20_001}}, "longer than 20,000"),
        ({"type": "custom", "engine": "dataraft", "implementation": {"predicate": "a" + " %in% c(1)" * 2000}}, "terms"),
        ({"type": "sql", "query": f"SELECT {'(' * 50}1{')' * 50}", "mustBe": 0}, "keep them to 30 levels"),
    ],
)
def test_rules(rule, cause):
    operator = {"mustBe": 0} if "metric" in rule else {}
    contract = compiled(contract_text([{"name": "a", "quality": [{"id": "rule", **rule, **operator}]}]))
    (clause,) = [clause for clause in contract.clauses if clause.id == "t.a:rule"]
    assert clause.enforcement == "unverified"
    assert cause in clause.reason


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        pytest.param(b"a,b\n" + b"x" * opening.MAX_LINE, "a line of more than 8,000,000", id="line"),
        pytest.param(",".join(map("c{}".format, range(20_001))), "more than 20,000 columns", id="columns"),
        pytest.param(gzip.compress(b"a,b\n" + b"1,2\n" * 10**6), "more than 200 times its size", id="gzip"),
    ],
)
def test_files(on_duckdb, monkeypatch, content, cause):
    monkeypatch.setattr(opening, "ANY_ARCHIVE_BYTES", 10**6)
    result = on_duckdb.check(TWO, t=("t.csv", content))["t:present"]
    assert result.state == "unverified"
    assert cause in result.reason


@pytest.mark.parametrize(
    ("module", "limit", "cause"),
    [(opening, "ANY_ARCHIVE_BYTES", "200 times its size"), (workbooks, "MAX_HELD_BYTES", "1,000,000 bytes of text")],
)
def test_workbooks(on_duckdb, monkeypatch, tmp_path, module, limit, cause):
    path = workbook(tmp_path, Data=[["a", "b"], [1, 2]])
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/more.xml", " " * 10**7)
    monkeypatch.setattr(module, limit, 10**6)
    assert cause in on_duckdb.check(TWO, t=path)["t:present"].reason


def test_quotes_that_never_close_are_not_each_followed_to_the_end(on_duckdb):
    results = on_duckdb.check(TWO, t=("t.csv", "a,b\n" + 'x","y\n' * 30_000 + "1,2\n"))
    assert (results.of("t:rows"), results["t:notEmpty"].observed) == (("fail", 30_000), 1)


def test_a_pattern_that_runs_away_is_unverified_and_the_rest_is_checked(on_duckdb, monkeypatch):
    monkeypatch.setattr(functions, "REGEX_SECONDS", 0.2)
    text = contract_text(
        """
    - {name: a, logicalType: string, logicalTypeOptions: {pattern: '^(?=a)(a|aa)+$'}}
    - {name: b, logicalType: string, logicalTypeOptions: {pattern: '^(?=a)a$'}}
    """
    )
    results = on_duckdb.check(text, t=("t.csv", "a,b\n" + f"{'a' * 24}!,b\n" * 5000))
    assert results.not_passing == {"t.a:pattern": ("unverified", None), "t.b:pattern": ("fail", 5000)}
    assert "takes too long" in results["t.a:pattern"].reason


def test_thirty_levels_of_calls_are_read(on_duckdb):
    rule = {"type": "sql", "query": f"SELECT {'abs(' * 29}max(a){')' * 29} FROM t", "mustBe": 1}
    text = contract_text({"properties": [{"name": "a"}], "quality": [rule]})
    assert on_duckdb.check(text, t="SELECT -1 AS a").of("t:sql") == ("pass", 1)


def test_running_out_of_memory_names_the_flag():
    with DuckDbEngine(2**28) as engine, pytest.raises(QueryFailed) as failure:
        engine.query(sql("SELECT len(list(range)) FROM range(100000000)"))
    assert failure.value.is_out_of_resources
    assert "--memory-limit" in failure.value.detail


def test_sql_that_never_ends_is_stopped(on_duckdb, monkeypatch):
    monkeypatch.setenv(time_limit.VARIABLE, "1")
    query = "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) SELECT count(*) FROM r"
    text = contract_text({"properties": [{"name": "a"}], "quality": [{"type": "sql", "query": query, "mustBe": 0}]})
    results = on_duckdb.check(text, t="SELECT 1 AS a")
    assert results.not_passing == {"t:sql": ("unverified", None)}
    assert "stopped after 1 second;" in results["t:sql"].reason


def test_a_time_limit_that_is_no_number_is_refused(on_duckdb, monkeypatch):
    monkeypatch.setenv(time_limit.VARIABLE, "1h")
    with pytest.raises(Refused, match="whole number of seconds"):
        on_duckdb.check(TWO, t="SELECT 1 AS a")


def test_arrays_nested_too_deeply_are_unverified(on_duckdb):
    declared = {"logicalType": "timestamp"}
    for _ in range(25):
        declared = {"logicalType": "array", "items": declared}
    results = on_duckdb.check(contract_text([{"name": "a", **declared}]), t=("t.jsonl", '{"a": []}'))
    assert results[f"t.a{'[]' * 6}:type"].state == "pass"
    assert "more than 6 arrays" in results[f"t.a{'[]' * 7}:type"].reason
