import pytest

CONTRACT = """
dataContractSpecification: 1.2.0
id: old
info: {title: Old, version: '1'}
models: {t: {fields: {price: {%s}}}}
"""


@pytest.mark.parametrize(
    ("field", "expected"),
    [
        ("type: decimal, precision: 5, scale: 2", {"precision": ("fail", 2), "scale": ("fail", 1)}),
        ("type: decimal, precision: 38, scale: 3", {"precision": ("pass", 0), "scale": ("pass", 0)}),
        ("type: numeric, precision: 9", {"precision": ("fail", 3)}),
        ("type: number, scale: 1", {"scale": ("fail", 2)}),
        ("type: text, precision: 9", {"precision": ("unverified", None)}),
        ("type: decimal, scale: 1.5", {"scale": ("unverified", None)}),
    ],
)
def test_precision_and_scale_hold_for_a_text_file(on_duckdb, field, expected):
    results = on_duckdb.check(CONTRACT % field, t=("t.csv", "price\n999.99\n1.500\n1000\n-1000.00\n0.125\n"))
    assert {key: results.of(f"t.price:{key}") for key in expected} == expected


def test_both_engines_count_alike_on_text_and_pass_a_column_of_that_type(engine):
    text = engine.check(CONTRACT % "type: decimal, precision: 5, scale: 2", t=("t.csv", "price\n1000\n0.125\n1.5\n"))
    assert text.not_passing == {"t.price:precision": ("fail", 1), "t.price:scale": ("fail", 1)}
    values = "SELECT CAST(unnest(['999.99', '-999.99', NULL]) AS DECIMAL(5, 2)) AS price"
    assert engine.check(CONTRACT % "type: decimal, precision: 5, scale: 2", t=values).not_passing == {}
