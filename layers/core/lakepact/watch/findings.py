"""Put what the watch found into words that need no statistics."""

import math
from typing import Any

from lakepact.results.masking import named_value
from lakepact.results.watch import MAX_CATEGORIES, Band, Change, FigureName, Finding, Step
from lakepact.watch.causes import Cause, causes_of
from lakepact.watch.deviations import Deviation
from lakepact.watch.readings import Key
from lakepact.watch.replay import Judgement
from lakepact.words import counted, listed

MAX_RELATED = 20

_IN_A_SHARE: dict[FigureName, str] = {
    "nulls": "nulls",
    "empties": "empty text",
    "padded": "leading or trailing spaces",
    "zeros": "zeros",
    "negatives": "negative numbers",
    "fractions": "fractions",
    "capitals": "capital letters",
    "lower_case": "lower-case letters",
    "new_values": "new values",
}
_LABELS: dict[FigureName, str] = {
    "scale": "typical size of",
    "negative_scale": "typical size of negative",
    "spread": "spread of",
    "length": "average length of",
    "distinct": "distinct values of",
    "vanished": "values of",
    "takeover": "values of",
}
PERCENTAGES = (*_IN_A_SHARE, "spread", "takeover", "repeat", "doubled")
COUNTS = ("rows", "distinct", "vanished")


def findings_of(judgement: Judgement, step: Step) -> list[Finding]:
    period = judgement.load.period
    subject = f"this {step}" if step in ("run", "delivery") else period
    return [
        Finding(
            **_fields(cause.main),
            period=period,
            message=f"{subject} {_sentence(cause, step)}{_if_adopted(cause, judgement, step)}",
            related=[Change(**_fields(deviation)) for deviation in cause.related[:MAX_RELATED]],
        )
        for cause in causes_of(judgement.deviations, judgement.load.columns_read)
    ]


def label_of(key: Key) -> str:
    if key.column is None:
        return f"nulls in {key.value}" if key.metric == "nulls" else key.value or key.metric
    if key.metric in _IN_A_SHARE:
        return f"{_IN_A_SHARE[key.metric]} in {key.column}"
    return f"{_LABELS[key.metric]} {key.column}"


def counted_steps(count: int, step: Step) -> str:
    return f"{count:,} deliveries" if step == "delivery" and count != 1 else counted(count, step)


def rounded(value: float, digits: int = 4) -> int | float:
    """Whole digits are all kept."""
    short = round(value) if abs(value) >= 10 ** (digits - 1) and abs(value) < 1e12 else float(f"{value:.{digits}g}")
    return int(short) if short == int(short) and abs(short) < 1e15 else short


def band_of(metric: FigureName, low: float, high: float) -> Band:
    return (
        Band(math.ceil(round(low, 6)), math.floor(round(high, 6)))
        if metric in COUNTS
        else Band(rounded(low), rounded(high))
    )


def _fields(deviation: Deviation) -> dict[str, Any]:
    key = deviation.key
    return key._asdict() | {
        "observed": rounded(deviation.observed),
        "expected": band_of(key.metric, deviation.low, deviation.high),
    }


def _shown(metric: FigureName, value: float) -> str:
    return f"{round(value) if metric in COUNTS else rounded(value, 3):,}{'%' if metric in PERCENTAGES else ''}"


def _sentence(cause: Cause, step: Step) -> str:
    main = cause.main
    if main.repeats:
        return f"has the same rows as {'the delivery of ' if step == 'delivery' else ''}{main.repeats}"
    metric, segment = main.key.metric, main.key.segment
    if metric == "doubled":
        return "seems to have every row twice, since all of its counts are even"
    if metric == "nulls" and main.key.column is None:
        return f"has no number for {main.key.value}"
    label, least, greatest = main.usual
    usual = " to ".join(dict.fromkeys(_shown(metric, value) for value in (least, greatest)))
    where = f" for one {segment.column}{named_value(segment.value)}" if segment else ""
    sentence = f"has {_what(cause)}{where}{_times(main)}; {label} have {usual}"
    if cause.swapped_with:
        return f"{sentence}; it may be swapped with {cause.swapped_with}"
    if any(other.key.metric == "doubled" for other in cause.related):
        return f"{sentence}; every row seems to be there twice"
    alike = [other.key for other in cause.related if other.key.metric == metric and other.key.column]
    if others := [*dict.fromkeys(key.column for key in alike if key.column != main.key.column and not main.lost_share)]:
        return f"{sentence}; so {'has' if len(others) == 1 else 'have'} {listed(others, 5)}"
    more = sum(key.column == main.key.column for key in alike) if main.lost_share else 0
    return f"{sentence}; it also lacks {counted(more, 'other value')}" if more else sentence


def _what(cause: Cause) -> str:
    key, observed = cause.main.key, cause.main.observed
    amount, rows = _shown(key.metric, observed), counted(round(observed), "row") if observed else "no rows"
    if key.metric in _IN_A_SHARE:
        return f"{_IN_A_SHARE[key.metric]} in {amount} of {key.column}"
    phrases: dict[FigureName, str] = {
        "rows": rows,
        "vanished": f"{rows} for one {key.column}{named_value(key.value or '')}",
        "takeover": f"{amount} of its rows in one {key.column}{named_value(key.value or '')}",
        "scale": f"a typical {key.column} of {amount}",
        "negative_scale": f"negative values of {key.column} with a typical size of {amount}",
        "spread": f"values of {key.column} that differ by {amount}",
        "length": f"an average length of {amount} in {key.column}",
        "distinct": f"{_distinct(observed)} in {key.column}",
        "aggregate": f"{key.value} = {amount}",
    }
    return phrases[key.metric]


def _distinct(count: float) -> str:
    return (
        f"over {MAX_CATEGORIES} distinct values" if count > MAX_CATEGORIES else counted(round(count), "distinct value")
    )


def _times(deviation: Deviation) -> str:
    """Names the factors that give a cause away."""
    factor, metric = deviation.factor, deviation.key.metric
    if metric == "rows" and 1.75 < factor < 2.25:
        return ", about twice the usual"
    if metric == "scale" and 1e-12 < factor < 1e12 and not 0.2 < factor < 5:
        times = float(f"{max(factor, 1 / factor):.1g}")
        return f", about {times:,.0f} times {'the usual' if factor > 1 else 'smaller than usual'}"
    return ""


def _if_adopted(cause: Cause, judgement: Judgement, step: Step) -> str:
    loads = judgement.adopted.get(cause.main.key)
    return f"; after {counted_steps(len(loads), step)} like this, it is the new normal" if loads else ""
