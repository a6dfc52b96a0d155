"""Merge an aggregate's values in several groups of rows into its value for them all."""

import json
from collections.abc import Callable, Sequence
from decimal import Context, Decimal
from functools import reduce
from typing import Any

from lakepact.results.measurement import MAX_SAMPLES
from lakepact.sql.builder import Sql
from lakepact.sql.metric_query import MetricState, Row

Merge = Callable[[list[Any]], Any]  # takes the groups' values that are not null

_EXACT = Context(prec=1000, traps=[])  # wide enough for the sum of any doubles


def state_of(aggregates: Sequence[Sql], merges: Sequence[Merge]) -> MetricState:
    """For aggregates that each merge without regard to the others."""

    def merge_groups(groups: Sequence[Row]) -> Row:
        return [merge([group[at] for group in groups if group[at] is not None]) for at, merge in enumerate(merges)]

    return MetricState(aggregates, merge_groups)


def state_of_counts(counts: Sequence[Sql]) -> MetricState:
    return state_of(counts, [sum] * len(counts))


def first_text(texts: list[str]) -> str | None:
    return min(texts, default=None)


def last_text(texts: list[str]) -> str | None:
    return max(texts, default=None)


def first_samples(arrays: list[str]) -> str:
    """Merges JSON arrays of encoded samples."""
    return json.dumps(sorted(entry for array in arrays for entry in json.loads(array) or ())[:MAX_SAMPLES])


def exact_sum(numbers: Sequence[Decimal]) -> Decimal:
    return reduce(_EXACT.add, numbers)


def of_numbers(function: str) -> Merge:
    """Merges numbers that are written as text: by min, by max, or else by their sum."""

    def merge(texts: list[str]) -> str | None:
        numbers = [*map(Decimal, texts)]
        if not numbers or any(number.is_nan() for number in numbers):
            return "NaN" if numbers else None
        return str(min(numbers) if function == "min" else max(numbers) if function == "max" else exact_sum(numbers))

    return merge
