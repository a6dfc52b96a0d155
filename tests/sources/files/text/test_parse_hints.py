"""Whatever a reason advises is applied, and must then accept the values."""

import re

import pytest
import yaml

from lakepact.results.masking import engine_message, without_examples
from tests.support.contracts import contract_text, settings


def type_result(on_duckdb, values, logical, written=None, **chosen):
    declared = {"name": "a", "logicalType": logical, "customProperties": settings(**chosen)}
    declared |= {"logicalTypeOptions": {"format": written}} if written else {}
    text = "a\n" + "".join(f'"{value}"\n' for value in values)
    return on_duckdb.check(contract_text([declared]), t=("t.csv", text))["t.a:type"]


def advised(reason):
    """Each way that the reason offers, as changes to the property."""
    if found := re.search(r"nullValues: (\[.*\])", reason):
        return [{"nullValues": yaml.safe_load(found[1])}]
    if found := re.search(r"logicalType: (\w+)", reason):
        return [{"logical": found[1], "written": None}]
    if found := re.search("look like (.*), which (?:logical|is read)", reason):
        return [{"written": None if written == "ISO 8601" else written} for written in found[1].split(" or ")]
    ways = [re.findall(r"lakepact\.(\w+Separator)(?:: ['\"](.))?", advice) for advice in reason.split(" or ")]
    return [{name: value or None for name, value in way} for way in ways if way]


@pytest.mark.parametrize(
    ("values", "declared", "advice"),
    [
        (["1.234,5"], {"logical": "number"}, "lakepact.thousandsSeparator: '.' with lakepact.decimalSeparator: ','"),
        (["4,000"], {"logical": "number"}, "thousandsSeparator: ',' or lakepact.decimalSeparator: ','"),
        (["4,000", "1,5"], {"logical": "number"}, "; lakepact.decimalSeparator: ',' would"),
        (["1,5"], {"logical": "number", "thousandsSeparator": ","}, "no lakepact.thousandsSeparator with"),
        (["1.5"], {"logical": "number", "thousandsSeparator": ".", "decimalSeparator": ","}, "no lakepact.thousands"),
        (["1,5"], {"logical": "integer", "decimalSeparator": ","}, "logicalType: number"),
        (["N/A"], {"logical": "number"}, "lakepact.nullValues: [N/A]"),
        (["#N/A", "null", "-", "?", "x"], {"logical": "number", "nullValues": ["x"]}, "lakepact.nullValues: [x, "),
        (["01/02/2026"], {"logical": "date"}, "MM/dd/yyyy or dd/MM/yyyy"),
        (["2026-05-01 10:00:00"], {"logical": "date"}, "logicalType: timestamp"),
        (["2026-05-01T10:00:00.12Z"], {"logical": "timestamp", "written": "dd.MM.yyyy HH:mm"}, "ISO 8601"),
    ],
)
def test_the_advice_accepts_the_values(on_duckdb, values, declared, advice):
    reason = type_result(on_duckdb, values, **declared).reason
    assert advice in reason
    assert advised(reason)
    for changes in advised(reason):
        changed = {name: value for name, value in (declared | changes).items() if value is not None}
        assert type_result(on_duckdb, values, **changed).state == "pass", changes


@pytest.mark.parametrize(
    ("values", "logical", "says"),
    [
        (["2026-02-30"], "date", "no such day"),
        (["2026-02-30 10:00:00"], "timestamp", "no such day"),
        (["31/02/2026"], "date", "says how they are written"),
        (["46024"], "date", "a spreadsheet's day numbers"),
        (["1780000000000"], "timestamp", "Unix times"),
        (["1e999"], "integer", "such as '1e999'"),
        (["x", "A"], "integer", "may repeat its header"),
        (["ja"], "boolean", "true/false"),
    ],
)
def test_nothing_is_advised_where_no_setting_would_help(on_duckdb, values, logical, says):
    reason = type_result(on_duckdb, values, logical).reason
    assert advised(reason) == []
    assert says in reason


def test_a_typed_file_is_not_told_to_spell_its_nulls(on_duckdb):
    results = on_duckdb.check(contract_text("[{name: a, logicalType: date}]"), t="SELECT 'N/A' AS a")
    assert results["t.a:type"].reason.endswith("such as 'N/A'")


@pytest.mark.parametrize("value", ["VALUE", "it's; VALUE", '\'""VALUE\\', "VALUE\nVALUE, a" * 9])
def test_a_reason_can_be_kept_without_its_example(on_duckdb, value):
    reason = type_result(on_duckdb, [value], "boolean").reason
    assert "VALUE" in reason
    assert without_examples(reason).startswith("1 of 1 row has a value that is not of type boolean; a boolean is")


def test_a_reason_can_be_kept_without_the_message_of_an_engine():
    assert without_examples("it failed" + engine_message("cannot cast\nVALUE")) == "it failed"
