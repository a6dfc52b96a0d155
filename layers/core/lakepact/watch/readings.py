"""Turn a load's sums and counts into the figures that are followed over time."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from lakepact.results.watch import FigureName, WatchedSegment
from lakepact.watch.loads import ColumnFigures, Figures, Load
from lakepact.watch.series import Reading, Scale, counts, percentages, signed_sizes, sizes

SHARE = percentages(0.3)
_SCALES: dict[FigureName, Scale] = {
    "rows": counts(least_factor=1.3),
    "scale": sizes(least_factor=1.25, least_noise=0.8),
    "spread": sizes(least_factor=2.5, least_noise=1, offset=0.01),
    "length": sizes(least_factor=1.1, least_noise=0.8, offset=0.01),
    "distinct": counts(least_factor=3),
    "new_values": percentages(0.7),
}
_MIN_FOR_SPREAD = 20  # values
_LABEL_FACTOR = 40  # a number that is the same in every row labels the load, as a day of the month does


class Key(NamedTuple):
    """Names a figure."""

    metric: FigureName
    column: str | None = None
    segment: WatchedSegment | None = None
    value: str | None = None  # a category, or the name of an aggregate


ROWS = Key("rows")


def scale_of(key: Key, first: Reading, leeway: float) -> Scale:
    """The least change that matters is multiplied by `leeway`."""
    if key.metric == "aggregate":
        scale = signed_sizes(least_factor=1.3, small=abs(first.value) / 100 or 1)
    else:
        scale = _SCALES.get(key.metric, SHARE)
    return replace(scale, least_change=scale.least_change * leeway)


def readings_of(load: Load) -> Iterator[tuple[Key, Reading]]:
    """A load with no rows has none."""
    yield from _of_rows(load, None)
    for name, value in load.aggregates.items():
        yield Key("aggregate", value=name), Reading(value, max(load.rows, 1))
    for column, segments in load.segments.items():
        for category, figures in segments.items():
            yield from _of_rows(figures, WatchedSegment(column, category))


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
    shares: dict[FigureName, int | None] = {
        "empties": column.empties,
        "zeros": column.zeros,
        "negatives": column.negatives,
        "fractions": column.fractions,
        "capitals": column.capitals,
        "lower_case": column.lower_case,
    }
    for metric, count in shares.items():
        if count is not None:
            yield metric, Reading(100 * count / present, present)
    if column.log_sum is not None and column.log_squares is not None and (size := present - (column.zeros or 0)):
        mean, variance = _moments(column.log_sum, column.log_squares, size)
        least = math.log(_LABEL_FACTOR) if size > 2 and not variance else 0.0
        yield "scale", Reading(math.exp(min(mean, 700)), size, variance, least, least)
        if size >= _MIN_FOR_SPREAD:
            yield "spread", Reading(100 * math.sqrt(variance), size)
    if column.length_sum is not None and column.length_squares is not None:
        mean, variance = _moments(column.length_sum, column.length_squares, present)
        one_more = math.log1p(1.05 / (mean or 1))  # a counter gains a digit now and then
        yield "length", Reading(mean, present, variance / (mean or 1) ** 2, least_rise=one_more)


def _moments(total: float, squares: float, count: int) -> tuple[float, float]:
    """Rounded, since the last digits of a sum depend on the order in which an engine adds."""
    mean = total / count
    variance = squares / count - mean**2
    return round(mean, 8), float(f"{variance:.4g}") if variance > 1e-8 * (1 + mean**2) else 0.0
