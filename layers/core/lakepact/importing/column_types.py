"""The ODCS types of a column whose type a warehouse's word gives."""

import re

from lakepact.formats import Json
from lakepact.model.types import parse_type

_LOGICAL_TYPES = ("string", "integer", "number", "boolean", "date", "time", "timestamp", "array", "map", "object")
_OF_WAREHOUSES = {
    "string": "n(var)?char|n?varchar2|bpchar|n?clob",
    "integer": "int(2|4|8|16|32|64)|byteint|(big|small)?serial",
    "number": "number|float(4|8|32|64)|big(numeric|decimal)|money",
    "timestamp": "datetime2?|timestamp_ltz",
}


def odcs_types(data_type: str, *, is_exact: bool) -> Json:
    """A physical type is a promise, so one that only documents the column becomes a logical type alone."""
    parsed, word = parse_type(data_type), re.split(r"[\s(<]", data_type.lower())[0]
    # A decimal is a number even with no scale: a warehouse's bare `numeric` holds fractions.
    of_the_lake = ["number"] if parsed.kind == "decimal" else filter(parsed.belongs_to, _LOGICAL_TYPES)
    logical = [*of_the_lake, *(name for name, words in _OF_WAREHOUSES.items() if re.fullmatch(words, word))]
    types = {"logicalType": logical[0]} if logical and logical[0] != "map" else {}  # an ODCS map needs its parts
    return types | ({"physicalType": data_type} if is_exact and parsed.is_of_the_lake else {})
