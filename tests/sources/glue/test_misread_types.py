"""A Glue table whose types are not those of its Parquet files."""

import pytest

from tests.sources.glue.tables import ID


def check(lake, written, declared, column):
    lake.table(f"id int, c {declared}")
    lake.put_parquet("t/1.parquet", f"SELECT 1 AS id, {written} AS c")
    return lake.check([ID, {"name": "c", **column}])


def at_most(maximum):
    return {"logicalType": "number", "logicalTypeOptions": {"maximum": maximum}}


@pytest.mark.parametrize(
    ("written", "declared", "cause"),
    [
        ("100.004::DECIMAL(10, 3)", "decimal(10,2)", "decimal(10,3), which its table reads as decimal(10,2)"),
        ("'x'", "int", "varchar, which its table reads as integer"),
        ("100.000001::DOUBLE", "float", "double, which its table reads as real"),
    ],
)
def test_a_type_that_changes_values_fails(lake, written, declared, cause):
    results = check(lake, written, declared, at_most(100))
    assert results.not_passing == {"t.c:type": ("fail", None), "t.c:maximum": ("unverified", None)}
    assert results["t.c:type"].reason == f"c in {lake.uri('t/1.parquet')} is {cause}"


def test_a_sql_rule_does_not_see_the_changed_value(lake):
    rule = {"id": "sum", "type": "sql", "query": "SELECT sum(c) FROM {object}", "mustBe": 100}
    results = check(lake, "100.004::DECIMAL(10, 3)", "decimal(10,2)", {"quality": [rule]})
    assert results["t.c:sum"].state == "unverified"


@pytest.mark.parametrize(
    ("written", "declared"),
    [("200::INTEGER", "bigint"), ("100.5::DECIMAL(5, 1)", "decimal(10,2)"), ("200::UINTEGER", "bigint")],
)
def test_a_wider_type_is_checked(lake, written, declared):
    assert check(lake, written, declared, at_most(100)).not_passing == {"t.c:maximum": ("fail", 1)}


def test_an_array_of_unsigned_numbers_has_its_tables_type(lake):
    column = {"logicalType": "array", "physicalType": "array<bigint>", "items": at_most(100)}
    assert check(lake, "[1::UINTEGER]", "array<bigint>", column).not_passing == {}


@pytest.mark.parametrize(
    ("written", "declared", "column", "clause"),
    [
        ("4000000000::UINTEGER", "bigint", at_most(100), "t.c:maximum"),
        ("18000000000000000000::UBIGINT", "bigint", at_most(100), "t.c:maximum"),
        (
            "{n: 4000000000::UINTEGER}",
            "struct<n:int>",
            {"properties": [{"name": "n", **at_most(100)}]},
            "t.c.n:maximum",
        ),
    ],
)
def test_an_unsigned_number_that_wraps_does_not_pass(lake, written, declared, column, clause):
    result = check(lake, written, declared, column)[clause]
    assert (result.state, "reads it as negative" in result.reason) == ("unverified", True)
