import os
from datetime import UTC, datetime
from fractions import Fraction

import pytest

from lakepact.errors import CannotRun
from lakepact.model.durations import Duration, read_duration
from tests.support.contracts import compiled, contract_text


@pytest.mark.parametrize(
    ("value", "unit", "hours"),
    [
        ("90", "m", 1.5),
        ("0.5", "Days", 12),
        ("25h", "", 25),
        ("1d 6h", "", 30),
        ("PT6H", "", 6),
        ("P1W1DT30M", "", 192.5),
        ("1", "y", 8760),
        ("36", "s", 0.01),
    ],
)
def test_a_duration_is_read_in_hours(value, unit, hours):
    assert read_duration(value, unit) == Duration(Fraction(str(hours)))


@pytest.mark.parametrize(("value", "unit"), [("2", "months"), ("P2M", ""), ("2 month", "")])
def test_months_stay_months(value, unit):
    assert read_duration(value, unit) == Duration(2, in_months=True)


@pytest.mark.parametrize(
    ("value", "unit"), [("4", ""), ("4", "fortnights"), ("-1", "h"), ("soon", ""), ("P", ""), ("P1M1D", "")]
)
def test_a_duration_is_never_guessed(value, unit):
    with pytest.raises(CannotRun):
        read_duration(value, unit)


def two_objects(element, **top):
    schema = [{"name": name, "properties": [{"name": "at"}, {"name": f"{name}_day"}]} for name in "ab"]
    sla = {"id": "x", "property": "latency", "value": 1, "unit": "h", **({"element": element} if element else {})}
    return [
        clause
        for clause in compiled(contract_text(schema=schema, slaProperties=[sla], **top)).clauses
        if clause.id.startswith("sla:")
    ]


@pytest.mark.parametrize(
    ("element", "top", "measured"),
    [
        ("b.at", {}, [("b", "at")]),
        ("b_day", {}, [("b", "b_day")]),
        ("a", {}, [("a", None)]),
        ("a.at, b.at", {}, [("a", "at"), ("b", "at")]),
        (None, {"slaDefaultElement": "a.at"}, [("a", "at")]),
        (None, {}, [("a", None), ("b", None)]),
    ],
)
def test_what_an_element_names(element, top, measured):
    fields = [(two_object.object.name, two_object.check.metric.field) for two_object in two_objects(element, **top)]
    assert [(name, field and field.path) for name, field in fields] == measured


def test_a_bare_property_of_two_objects_is_not_guessed():
    (clause,) = two_objects("at")
    assert (clause.enforcement, clause.reason) == ("unverified", "at is a property of a, b; write object.property")


def test_with_no_element_the_newest_file_counts(on_duckdb):
    path = on_duckdb.save("t", "SELECT 1 AS a")
    arrived = datetime(2026, 6, 15, 9, tzinfo=UTC).timestamp()
    os.utime(path, (arrived, arrived))
    text = contract_text("[{name: a}]", slaProperties=[{"property": "latency", "value": 2, "unit": "h"}])
    assert on_duckdb.check(text, t=path).of("sla:latency") == ("fail", 3)
