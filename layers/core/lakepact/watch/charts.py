"""The figures over time, with their bands, for the dashboard to draw."""

from collections.abc import Sequence

from lakepact.results.watch import FigureChart, Step, WatchCharts
from lakepact.watch.findings import COUNTS, PERCENTAGES, band_of, findings_of, label_of, rounded
from lakepact.watch.readings import DOUBLED, REPEAT, ROWS, Key
from lakepact.watch.replay import Judgement

MAX_FIGURES = 48
_MAX_FINDINGS = 500


def charts_of(judgements: Sequence[Judgement], step: Step) -> WatchCharts:
    values: dict[Key, set[float]] = {}
    flagged: dict[Key, list[int]] = {}
    for at, judgement in enumerate(judgements):
        for key, (value, _, _) in judgement.points.items():
            values.setdefault(key, set()).add(value)
        values.pop(DOUBLED, None)
        for deviation in judgement.deviations:
            flagged.setdefault(ROWS if deviation.key in (REPEAT, DOUBLED) else deviation.key, []).append(at)
    changing = [key for key, seen in values.items() if len(seen) > 1 or key == ROWS or key in flagged]
    changing.sort(
        key=lambda key: (key != ROWS, -flagged.get(key, [-1])[-1], key.segment is not None, key.column is not None)
    )
    findings = [finding for judgement in judgements for finding in findings_of(judgement, step)]
    return WatchCharts(
        grain=step,
        periods=[judgement.load.period for judgement in judgements],
        figures=[_chart(key, judgements, flagged.get(key, [])) for key in changing[:MAX_FIGURES]],
        steady=len(values) - len(changing),
        left_out=max(0, len(changing) - MAX_FIGURES),
        findings=findings[-_MAX_FINDINGS:],
    )


def _chart(key: Key, judgements: Sequence[Judgement], flagged: Sequence[int]) -> FigureChart:
    points = [judgement.points.get(key, (None, None, None)) for judgement in judgements]
    bands = [None if low is None or high is None else band_of(key.metric, low, high) for _, low, high in points]
    return FigureChart(
        label=label_of(key) + (f" where {key.segment.column} is {key.segment.value}" if key.segment else ""),
        column=key.column,
        metric=key.metric,
        unit="count" if key.metric in COUNTS else "percent" if key.metric in PERCENTAGES else "number",
        observed=[None if value is None else rounded(value) for value, _, _ in points],
        low=[band.low if band else None for band in bands],
        high=[band.high if band else None for band in bands],
        flagged=sorted(set(flagged)),
    )
