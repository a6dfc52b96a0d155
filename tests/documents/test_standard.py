import pytest
from jsonschema import Draft201909Validator

from lakepact.documents.standard import Standard, standard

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


def test_every_faulty_entry_of_an_enum_is_found_among_valid_ones():
    entries = [{"value": 1}, {"value": [2]}, {"value": 3}, {"value": [4]}, {"value": 5, "label": 5}, 6]
    entries += [{"value": 7, "id": "fine"}, {"value": 8, "id": "not fine"}]
    errors = standard("odcs", "3.2.0").part("SchemaProperty").errors({"name": "c", "enum": entries})
    assert sorted({error.path[1] for error in errors}) == [1, 3, 4, 5, 7]
