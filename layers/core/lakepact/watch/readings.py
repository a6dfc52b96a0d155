"""Turn a load's sums and counts into the figures that are followed over time."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from lakepact.results.watch import FigureName, WatchedSegment
from lakepact.watch.loads import TESTS, ColumnFigures, Figures, Load
from lakepact.watch.series import Reading, Scale, counts, exp, percentages, signed_sizes, sizes

SHARES = ("nulls", *TESTS, "new_values")
SHARE = percentages(0.3)
_SCALES: dict[FigureName, Scale] = {
    "rows": replace(counts(least_factor=1.3), has_long_view=True, gross_change=math.log(2)),
    "scale": replace(sizes(least_factor=1.25, least_noise=0.8), gross_change=math.log(5)),
    "negative_scale": sizes(least_factor=2, least_noise=0.8),
    "spread": sizes(least_factor=2.5, least_noise=1, offset=0.02),
    "length": sizes(least_factor=1.1, least_noise=0.8, offset=0.01),
    "distinct": counts(least_factor=3),
    "new_values": percentages(0.7),
}
_MIN_FOR_SPREAD, _MIN_NEGATIVES = 20, 5  # values
_LABEL_FACTOR = 60  # a small whole number that is the same in every row labels the load, as a fiscal week does


class Key(NamedTuple):
    """Names a figure."""

    metric: FigureName
    column: str | None = None
    segment: WatchedSegment | None = None
    value: str | None = None  # a category, or the name of an aggregate


ROWS, DOUBLED, REPEAT = Key("rows"), Key("doubled"), Key("repeat")


def scale_of(key: Key, first: Reading, leeway: float) -> Scale:
    """The least change that matters is multiplied by `leeway`."""
    if key.metric == "aggregate":
        scale = signed_sizes(least_factor=1.3, small=abs(first.value) / 100 or 1)
    else:
        scale = _SCALES.get(key.metric, SHARE)
    return replace(scale, least_change=scale.least_change * leeway, gross_change=scale.gross_change * leeway)


def readings_of(load: Load) -> Iterator[tuple[Key, Reading]]:
    """A load with no rows has none."""
    yield from _of_rows(load, None)
    for name, value in load.aggregates.items():
        yield Key("nulls", value=name), whether(value is None)
        if value is not None:
            yield Key("aggregate", value=name), Reading(value, load.rows)
    for column, segments in load.segments.items():
        for category, figures in segments.items():
            yield from _of_rows(figures, WatchedSegment(column, category))


def whether(is_so: bool) -> Reading:
    """A share that is all or nothing, and of which only a rise is news."""
    return Reading(100 * is_so, variance=0, least_fall=math.pi)


def _of_rows(figures: Figures, segment: WatchedSegment | None) -> Iterator[tuple[Key, Reading]]:
    if figures.rows:
        yield Key("rows", segment=segment), Reading(figures.rows)
    for name, column in figures.columns.items():
        for metric, reading in _of_column(column):
            yield Key(metric, name, segment), reading


def _of_column(column: ColumnFigures) -> Iterator[tuple[FigureName, Reading]]:
    present = column.present
    if column.values:
        yield "nulls", Reading(100 * (column.values - present) / column.values, column.values)
    if not present:
        return
    for metric in TESTS:
        if (count := getattr(column, metric)) is not None:
            yield metric, Reading(100 * count / present, present)
    yield from _of_numbers(column)
    if column.length_sum is not None and column.length_squares is not None:
        mean, variance = _moments(column.length_sum, column.length_squares, present)
        one_more = math.log1p(1.05 / (mean or 1))  # a counter gains a digit now and then
        yield "length", Reading(mean, present, variance / (mean or 1) ** 2, least_rise=one_more)


def _of_numbers(column: ColumnFigures) -> Iterator[tuple[FigureName, Reading]]:
    size, negatives = column.present - (column.zeros or 0), column.negatives or 0
    if column.log_sum is None or column.log_squares is None or not size:
        return
    mean, variance = _moments(column.log_sum, column.log_squares, size)
    is_label = size > 2 and not variance and not column.fractions and mean < math.log(_LABEL_FACTOR)
    least = math.log(_LABEL_FACTOR) if is_label else 0.0
    yield "scale", Reading(exp(mean), size, variance, least, least)
    if size >= _MIN_FOR_SPREAD:
        yield "spread", Reading(100 * math.sqrt(variance), size)
    # Where both signs are common, swapping them may hardly change the share of negatives.
    if column.negative_log_sum is not None and _MIN_NEGATIVES <= negatives < size:
        yield "negative_scale", Reading(exp(round(column.negative_log_sum / negatives, 8)), negatives, variance)


def _moments(total: float, squares: float, count: int) -> tuple[float, float]:
    """Rounded, since the last digits of a sum depend on the order in which an engine adds."""
    mean = total / count
    variance = squares / count - mean**2
    return round(mean, 8), float(f"{variance:.4g}") if variance > 1e-10 * (1 + mean**2) else 0.0
