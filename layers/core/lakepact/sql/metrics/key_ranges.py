"""Prove that no key is in two groups of rows, from each group's least and greatest values.

In the simplest case the key includes the grouping column, whose range in each group is one value.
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
    """The least and the greatest value of one column of a key, as text."""

    aggregates: tuple[Sql, Sql]
    sort_key: Callable[[str], Any]  # None for a text that cannot be put in order


def ends_of(value: Value, dialect: Dialect) -> Ends | None:
    """Any order will do in which equal keys are equal."""
    if value.family == "text" or value.digits:
        ends = (sql(template, identity_of(value, dialect)) for template in ("min({})", "max({})"))
        least, greatest = (sql("substr({}, 1, {})", dialect.hex_of(end), _MAX_HEX_DIGITS) for end in ends)
        return Ends((least, greatest), str)
    if value.family not in ("number", "moment", "boolean") or value.type.kind in FLOATS:
        return None
    least, greatest = (sql("CAST({}({}) AS VARCHAR)", sql(function), value.typed) for function in ("min", "max"))
    return Ends((least, greatest), Decimal if value.family == "number" else _in_plain_years)


def _in_plain_years(text: str) -> str | None:
    return text if re.match("[0-9]{4}-|true|false", text) else None


def are_apart(columns: Sequence[Ends], groups: Sequence[Sequence[str]]) -> bool:
    """Whether every two groups have a column in which their ranges do not meet. Ends come in pairs."""
    boxes: list[list[Range]] = [[] for _ in groups]
    for at, column in enumerate(columns):
        ranges = [(column.sort_key(row[2 * at]), column.sort_key(row[2 * at + 1])) for row in groups]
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
    """Splits the boxes into sets whose ranges in this column do not meet."""
    groups: list[list[list[Range]]] = []
    highest = None
    for box in sorted(boxes, key=lambda ranges: ranges[at]):
        least, greatest = box[at]
        if highest is None or least > highest:
            groups.append([])
        groups[-1].append(box)
        highest = greatest if highest is None else max(highest, greatest)
    return groups
