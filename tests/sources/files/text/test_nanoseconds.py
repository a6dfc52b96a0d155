"""Times written as text are compared to their last digit, though the engines keep only microseconds."""

import pytest

from tests.support.contracts import contract_text

NOON = "2026-06-01T12:00:00.123456"


def column(*texts):
    return "FROM (VALUES " + ", ".join(f"('{text}')" for text in texts) + ") AS t(a)"


@pytest.mark.parametrize(
    ("logical", "start", "options"),
    [
        ("timestamp", NOON, {}),
        ("time", NOON[11:], {}),
        ("timestamp", NOON, {"format": "yyyy-MM-dd'T'HH:mm:ss.SSSSSSSSS"}),
    ],
)
def test_bounds_lists_and_uniqueness_see_every_digit(engine, logical, start, options):
    declared = {
        "name": "a",
        "logicalType": logical,
        "unique": True,
        "logicalTypeOptions": {"maximum": start, "minimum": f"{start}05", **options},
        "quality": [{"metric": "invalidValues", "arguments": {"validValues": [start, f"{start}1"]}, "mustBe": 0}],
    }
    data = column(*(start + digits for digits in ("000", "001", "100", "100", "050")))
    assert engine.check(contract_text([declared]), t=data).not_passing == {
        "t.a:unique": ("fail", 1),
        "t.a:maximum": ("fail", 4),
        "t.a:minimum": ("fail", 2),
        "t.a:invalidValues": ("fail", 2),
    }


def test_predicates_and_relationships_see_every_digit(engine):
    rule = {"id": "rule", "type": "custom", "engine": "dataraft", "implementation": {"predicate": "a <= b"}}
    properties = [
        {"name": "a", "logicalType": "timestamp", "relationships": [{"to": "t.b"}]},
        {"name": "b", "logicalType": "timestamp"},
    ]
    stored = "2026-06-01 12:00:00.123"
    data = f"SELECT a, TIMESTAMP '{stored}' AS b " + column(f"{stored}0001", f"{stored}0000", f"{stored}Z", stored[:16])
    results = engine.check(contract_text({"properties": properties, "quality": [rule]}), t=data)
    assert results.not_passing == {"t:rule": ("fail", 1), "t.a:foreignKey": ("fail", 2)}
