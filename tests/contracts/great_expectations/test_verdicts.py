"""Lakepact's verdicts beside those of the real Great Expectations, which record.py wrote down.

The library's backends do not always agree with each other. Where they differ, Lakepact must side with one of them.
"""

from pathlib import Path

import pytest
import yaml

from lakepact.contracts.rules.great_expectations import NAMES
from tests.support.contracts import contract_text

HERE = Path(__file__).parent
RECORDED = {path.stem: yaml.safe_load(path.read_text("utf-8")) for path in HERE.glob("*.yaml")}
GROUPS, BACKENDS = RECORDED.pop("cases"), RECORDED.values()
LOGICAL_TYPES = {"bigint": "integer", "double": "number", "varchar": "string", "date": "date"}
TABLES = [
    pytest.param(at, title, id=f"{at} {title}")
    for at, group in enumerate(GROUPS)
    for title in ["empty", *group["tables"]]
]

# The manual lists these. None is a pass.
STRICTER = {
    ("infinite", "expect_column_max_to_be_between"),
    ("not a number", "expect_column_values_to_be_between"),
    ("not a number", "expect_column_min_to_be_between"),
    ("not a number", "expect_column_values_to_be_json_parseable"),
}


def agrees(title, name, kwargs, state, verdicts):
    if name.endswith("contain_set") and None in kwargs["value_set"]:  # the library can never pass it
        return state == "unverified"
    if kwargs.get("type_") in ("LongType", "int64"):  # other backends' names for BIGINT, whose verdict is recorded
        return state == "pass"
    return state in verdicts or {*verdicts} == {"none"} or (state == "fail" and (title, name) in STRICTER)


def expectations_of(group):
    return [(f"expect_{name}", kwargs) for one in group["expectations"] for name, kwargs in one.items()]


def query_of(columns, rows):
    def literal(value, kind):
        return f"NULL::{kind}" if value is None else f"$${value}$$::{kind}"

    values = ", ".join(f"({', '.join(map(literal, row, columns.values()))})" for row in rows or [[None] * len(columns)])
    return f"FROM (VALUES {values}) v({', '.join(columns)}) LIMIT {len(rows)}"


def disagreements(engine, at, title):
    group = GROUPS[at]
    expectations = expectations_of(group)
    rules = [
        {
            "id": f"r{number}",
            "type": "custom",
            "engine": "great-expectations",
            "implementation": {"type": name, "kwargs": kwargs},
        }
        for number, (name, kwargs) in enumerate(expectations)
    ]
    properties = [{"name": name, "logicalType": LOGICAL_TYPES[kind]} for name, kind in group["columns"].items()]
    text = contract_text({"properties": properties, "quality": rules})
    results = engine.check(text, t=query_of(group["columns"], group["tables"].get(title, [])))
    ours = [results[f"t:{rule['id']}"].state for rule in rules]
    theirs = zip(*(backend[at][title].split() for backend in BACKENDS), strict=True)
    return [
        f"{expectation}: {state}, not {verdicts}"
        for expectation, state, verdicts in zip(expectations, ours, theirs, strict=True)
        if not agrees(title, *expectation, state, verdicts)
    ]


@pytest.mark.parametrize(("at", "title"), TABLES)
def test_each_verdict_is_the_librarys(on_duckdb, at, title):
    assert disagreements(on_duckdb, at, title) == []


@pytest.mark.parametrize(
    ("at", "title"),
    [
        (0, "empty"),
        (0, "all null"),
        (0, "repeats"),
        (3, "lower case"),
        (6, "all null"),
        (6, "half missing twice"),
        (7, "missing twice"),
    ],
)
def test_and_on_athena(on_trino, at, title):
    assert disagreements(on_trino, at, title) == []


def test_the_library_has_passed_and_failed_every_supported_expectation():
    seen = {
        (name, verdict)
        for backend in BACKENDS
        for group, tables in zip(GROUPS, backend, strict=True)
        for verdicts in tables.values()
        for (name, _), verdict in zip(expectations_of(group), verdicts.split(), strict=True)
    }
    assert {(name, verdict) for name in NAMES for verdict in ("pass", "fail")} <= seen
