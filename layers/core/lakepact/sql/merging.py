"""From an aggregate's values in the parts of a table to its value in the whole."""

import json
from collections.abc import Callable, Sequence
from decimal import Context, Decimal
from functools import reduce
from typing import Any

from lakepact.results.measurement import MAX_SAMPLES
from lakepact.sql.builder import Sql
from lakepact.sql.metric_query import ByPartition, Row

Merge = Callable[[list[Any]], Any]  # given the values that are not null

_EXACT = Context(prec=1000, traps=[])  # wide enough for the sum of any doubles


def column_wise(aggregates: Sequence[Sql], merges: Sequence[Merge]) -> ByPartition:
    def merge(rows: Sequence[Row]) -> Row:
        return [each([row[at] for row in rows if row[at] is not None]) for at, each in enumerate(merges)]

    return ByPartition(aggregates, merge)


def added(counts: Sequence[Sql]) -> ByPartition:
    return column_wise(counts, [sum] * len(counts))


def first_text(texts: list[str]) -> str | None:
    return min(texts, default=None)


def last_text(texts: list[str]) -> str | None:
    return max(texts, default=None)


def first_entries(arrays: list[str]) -> str:
    return json.dumps(sorted(entry for array in arrays for entry in json.loads(array) or ())[:MAX_SAMPLES])


def exact_sum(numbers: Sequence[Decimal]) -> Decimal:
    return reduce(_EXACT.add, numbers)


def of_numbers(function: str) -> Merge:
    """Of numbers as text: their min, their max, or else their sum."""

    def merge(texts: list[str]) -> str | None:
        numbers = [*map(Decimal, texts)]
        if not numbers or any(number.is_nan() for number in numbers):
            return "NaN" if numbers else None
        return str(min(numbers) if function == "min" else max(numbers) if function == "max" else exact_sum(numbers))

    return merge
