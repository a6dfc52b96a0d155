import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lakepact.model.types import parse_type


@pytest.mark.parametrize(
    ("declared", "actual", "is_same"),
    [
        ("varchar(36)", "string", True),
        ("TEXT", "VARCHAR", True),
        ("varchar[50]", "string", True),
        ("int", "INTEGER", True),
        ("int", "bigint", False),
        ("float", "double", False),
        ("decimal", "DECIMAL(16,4)", True),
        ("decimal(16, 4)", "decimal(16,2)", False),
        ("numeric(9)", "decimal(9,0)", True),
        ("timestamp(3) with time zone", "TIMESTAMP WITH TIME ZONE", True),
        ("timestamptz", "timestamp", False),
        ("array", "INTEGER[]", True),
        ("struct<a:int,B:array<string>>", 'row("b" array(varchar), a integer)', True),
        ("struct<a:int>", "STRUCT(a INTEGER, b INTEGER)", False),
        ("map<string,array<int>>", "MAP(VARCHAR, BIGINT[])", False),
    ],
)
def test_types_are_compared_as_types(declared, actual, is_same):
    assert parse_type(declared).is_of_the_lake
    assert parse_type(declared).admits(parse_type(actual)) is is_same


@pytest.mark.parametrize("text", ["NUMBER(10)", "jsonb", "array<geography>", "decimal(a)", "struct<", ""])
def test_other_types_are_foreign(text):
    assert not parse_type(text).is_of_the_lake


@settings(derandomize=True, max_examples=300)
@given(
    st.lists(st.sampled_from(["array", "map", "struct", "decimal", "int", "a", "1", " ", '"', *"<>()[],:"])).map(
        "".join
    )
)
def test_any_text_gives_a_type_that_admits_itself(text):
    parsed = parse_type(text)
    assert parsed.admits(parsed) or len({name for name, _ in parsed.parts}) < len(parsed.parts)
