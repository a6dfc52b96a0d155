"""One contract gives the same answers on the same rows, in every source.

A run shares the cases and the drawn examples out among the sources. LAKEPACT_SOURCES=all gives each source all of them.
"""

import json
import os

import pytest
from hypothesis import Phase

from lakepact.api import as_of_time
from lakepact.records import to_json
from lakepact.runner.backtest import backtest
from lakepact.runner.context import RunContext
from lakepact.sources.source import Sources
from tests.agreement.test_agreement import differences_between, differences_from_oracle, for_each_example
from tests.support.contracts import AS_OF, compiled, contract_text, settings
from tests.support.sources import SOURCES, CannotHold
from tests.test_cases import assert_answers, cases_of, data_of, text_of

IS_FULL = os.environ.get("LAKEPACT_SOURCES") == "all"
CASES = [
    case
    for (case,) in (param.values for param in cases_of("core", "clauses", "edges", "loads"))
    if case["exit"] != 2 and case.get("data") and all("sql" in given for given in case["data"].values())
]

ORDERS = """
    SELECT 9007199254740992 + i % 97 AS id, DATE '2026-06-01' + CAST(i // 10 AS INT) AS day,
        CAST('12345678901234567890.12' AS DECIMAL(22, 2)) + CAST(i AS DECIMAL(3, 0)) * 0.01 AS amount,
        CASE i WHEN 3 THEN 'NaN'::DOUBLE WHEN 4 THEN NULL ELSE i END AS weight,
        TIMESTAMPTZ '2026-06-15 09:59:59.999950+02' + to_microseconds(i) AS placed,
        CASE i WHEN 95 THEN 'Open' WHEN 96 THEN '' WHEN 97 THEN NULL ELSE 'open' END AS status
    FROM range(100) rows(i)"""
EXACT = contract_text(
    {
        "customProperties": settings(period="day"),
        "properties": [
            {"name": "id", "logicalType": "integer", "unique": True},
            {"name": "day", "logicalType": "date"},
            {"name": "amount", "logicalType": "number", "logicalTypeOptions": {"maximum": 12345678901234567891}},
            {"name": "weight", "logicalType": "number", "required": True, "logicalTypeOptions": {"minimum": 0}},
            {"name": "placed", "logicalType": "timestamp", "logicalTypeOptions": {"maximum": "2026-06-15T08:00:00Z"}},
            {"name": "status", "logicalType": "string", "required": True, "enum": [{"value": "open"}]},
        ],
        "quality": [{"id": "heavy", "type": "sql", "query": "SELECT count(*) FROM t WHERE weight = 7", "mustBe": 0}],
    }
)


NAMES = [*SOURCES, "postgres"]
DAYS = """
    SELECT DATE '2026-06-14' - CAST(ago AS INT) AS day, i % 7 AS size
    FROM range(40) days(ago), range(200) rows(i) WHERE i < if(ago = 4, 10, 190 + ago % 10)"""
WATCHED = contract_text(
    {
        "customProperties": settings(period="day", watch=True),
        "properties": [{"name": "day", "logicalType": "date"}, {"name": "size", "logicalType": "integer"}],
    }
)


@pytest.fixture(params=[*SOURCES, pytest.param("postgres", marks=pytest.mark.slow)])
def source(request, tmp_path):
    made = SOURCES[request.param](tmp_path) if request.param in SOURCES else request.getfixturevalue(request.param)
    made.place = NAMES.index(request.param)
    return made


def test_values_keep_their_exactness_and_their_periods(source, on_duckdb, far_from_utc):
    found, in_parquet = source.check(EXACT, t=ORDERS), on_duckdb.check(EXACT, t=ORDERS)
    assert {key: observed for key, (_, observed) in found.not_passing.items()} == {
        "t.id:unique": 3,
        "t.amount:maximum": 11,
        "t.weight:required": 1,
        "t.weight:minimum": 1,
        "t.placed:maximum": 49,
        "t.status:required": 1,
        "t.status:enum": 2,
        "t:heavy": 1,
    }
    assert differences_between(found, in_parquet) == {}
    assert found["t.status:enum"].periods == in_parquet["t.status:enum"].periods != []
    assert {clause.assurance for clause in found.values() if clause.state == "pass"} == {"verified"}


def assert_cases(source, cases):
    checked, wrong = 0, {}
    for case in cases:
        try:
            report = to_json(source.check(text_of(case), **data_of(case)).report.record())
            assert_answers(case, report, json.dumps(report, ensure_ascii=False))
            checked += 1
        except CannotHold:
            continue
        except AssertionError as error:
            wrong[case["name"]] = str(error)
    assert not wrong, "\n".join(f"{name}: {why}" for name, why in wrong.items())
    assert checked > len(cases) / 2


def test_the_watch_finds_a_short_day(source):
    contract = compiled(WATCHED)
    with Sources() as sources:
        context = RunContext(sources, as_of_time(AS_OF), True, {contract.suites[0].object: source.load("t", DAYS)})
        periods = backtest(contract, context).periods
    assert len(periods) == 40
    assert [(period.period, period.rows) for period in periods if period.findings] == [("2026-06-10", 10)]


def test_the_cases_give_their_answers(source, far_from_utc):
    assert_cases(source, CASES if IS_FULL else CASES[source.place :: len(NAMES)])


def test_drawn_examples_agree_with_the_oracle(source, far_from_utc, monkeypatch):
    def check(example):
        try:
            results = source.check(example.text, **example.queries)
        except CannotHold:
            return
        assert differences_from_oracle(example, results) == {}
        checked.append(example)

    checked = []
    if not IS_FULL:
        monkeypatch.setenv("LAKEPACT_SEED", str(int(os.environ.get("LAKEPACT_SEED", 0)) + 3 * source.place))
    for_each_example(check, 40 if IS_FULL else 3, [Phase.generate])
    assert checked
