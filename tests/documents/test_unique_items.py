import pytest
from jsonschema import Draft201909Validator

from lakepact.documents.standard import Standard

SCHEMA = {"$schema": "https://json-schema.org/draft/2019-09/schema", "uniqueItems": True}


@pytest.mark.parametrize(
    "items",
    [
        [1, 1.0],
        [1, True],
        [0, False, None, "0"],
        [{"value": 1}, {"value": True}],
        [{"a": 1, "b": [2]}, {"b": [2.0], "a": 1}],
        [[1, 2], [2, 1]],
        [[], {}],
        [[False, 1], 1],
    ],
)
def test_items_are_the_same_where_jsonschema_says_so(items):
    assert (Standard(SCHEMA).errors(items) == []) == Draft201909Validator(SCHEMA).is_valid(items)
