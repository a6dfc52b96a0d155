"""Prove that no key is in two parts of a table, from each part's least and greatest values.

A key that holds the partition column is the plainest case: there, that column's range is one value.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from lakepact.model.types import FLOATS
from lakepact.sql.builder import Sql, sql
from lakepact.sql.dialect import Dialect
from lakepact.sql.values.numbers import identity_of
from lakepact.sql.values.reading import Value

_MAX_HEX_DIGITS = 400  # cutting texts short keeps their order, and can only make ranges seem to touch

Range = tuple[Any, Any]


@dataclass(frozen=True)
class Ends:
    """Of one column of a key, as text."""

    aggregates: tuple[Sql, Sql]
    sort_key: Callable[[str], Any]  # None for a text that cannot be put in order


def ends_of(value: Value, dialect: Dialect) -> Ends | None:
    """Any order will do in which equal keys are equal."""
    if value.family == "text" or value.digits:
        ends = (sql(each, identity_of(value, dialect)) for each in ("min({})", "max({})"))
        least, greatest = (sql("substr({}, 1, {})", dialect.hex_of(end), _MAX_HEX_DIGITS) for end in ends)
        return Ends((least, greatest), str)
    if value.family not in ("number", "moment", "boolean") or value.type.kind in FLOATS:
        return None
    least, greatest = (sql("CAST({}({}) AS VARCHAR)", sql(each), value.typed) for each in ("min", "max"))
    return Ends((least, greatest), Decimal if value.family == "number" else _in_plain_years)


def _in_plain_years(text: str) -> str | None:
    return text if re.match("[0-9]{4}-|true|false", text) else None


def are_apart(columns: Sequence[Ends], parts: Sequence[Sequence[str]]) -> bool:
    """Whether every two parts have a column in which their ranges do not meet. Each gives its ends, in pairs."""
    boxes: list[list[Range]] = [[] for _ in parts]
    for at, column in enumerate(columns):
        ranges = [(column.sort_key(part[2 * at]), column.sort_key(part[2 * at + 1])) for part in parts]
        if all(end is not None for ends in ranges for end in ends):
            for box, ends in zip(boxes, ranges, strict=True):
                box.append(ends)
    waiting = [boxes]
    while waiting:
        if len(group := waiting.pop()) > 1:
            splits = (_overlapping(group, at) for at in range(len(group[0])))
            if not (smaller := next((split for split in splits if len(split) > 1), None)):
                return False
            waiting += smaller
    return True


def _overlapping(boxes: list[list[Range]], at: int) -> list[list[list[Range]]]:
    """In groups that this column tells apart."""
    groups: list[list[list[Range]]] = []
    reach = None
    for box in sorted(boxes, key=lambda each: each[at]):
        least, greatest = box[at]
        if reach is None or least > reach:
            groups.append([])
        groups[-1].append(box)
        reach = greatest if reach is None else max(reach, greatest)
    return groups
