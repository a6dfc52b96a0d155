"""Count rows and offenders by period.

In the shared scan the counts are histograms, not a GROUP BY. So they add no grouping set, which would repeat every
other aggregate, and they are cached by partition like any other state.
"""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from lakepact.results.measurement import MAX_SAMPLES, Sample
from lakepact.sql.breakdown.offenders import OffendersQuery, RowTest
from lakepact.sql.builder import Sql, as_text, count_where, sql, when
from lakepact.sql.merging import first_samples, state_of
from lakepact.sql.metric_query import MetricState, Row
from lakepact.sql.periods import Periods
from lakepact.sql.rows import Rows
from lakepact.sql.samples import smallest
from lakepact.sql.values.reading import NO_TEXT

_DIGITS = "0123456789"
_NO_PERIOD = "~"  # sorts after every digit

Period = str | None


@dataclass(frozen=True)
class PeriodOffenders:
    counts: Counter[Period]
    samples: Sequence[tuple[Period, Sample]]  # the first few, newest period first
    files: dict[Period, Counter[str]] = field(default_factory=dict)


def rows_by_period(rows: Rows, periods: Periods, condition: Sql) -> MetricState:
    """How many rows the condition is true in. Read it with `read_counts`."""
    aggregates = [count_where(condition), rows.dialect.counts_of(when(condition, periods.start))]
    return state_of(aggregates, [sum, _summed])


def offenders_by_period(test: RowTest, periods: Periods, *, with_samples: bool) -> MetricState:
    """Read it with `read_offenders`."""
    entry = when(test.in_scan, _newest_first(periods.start, test.sampler.entry()))
    samples = smallest(test.rows, entry) if with_samples else NO_TEXT
    counts = rows_by_period(test.rows, periods, test.in_scan).aggregates
    return state_of([*counts, samples], [sum, _summed, first_samples])


def read_counts(periods: Periods, row: Row) -> Counter[Period]:
    counts = Counter({periods.name(start): count for start, count in _histogram(row[1]).items()})
    counts[None] = row[0] - counts.total()  # a histogram skips nulls
    return +counts


def read_offenders(test: RowTest, periods: Periods, row: Row) -> PeriodOffenders:
    return PeriodOffenders(read_counts(periods, row), _samples(periods, [row[2]], test.sampler.sample))


def offenders_query(query: OffendersQuery, rows: Rows, periods: Periods) -> Sql:
    """Read it with `read_offenders_query`."""
    offenders = query.select(rows, periods.start, rows.table.file_of_row or NO_TEXT)
    samples = smallest(rows, _newest_first(sql("_period"), sql("_entry")))
    template = "SELECT CAST(_period AS VARCHAR), _file, count(*), {} FROM ({}) GROUP BY _period, _file"
    return sql(template, samples, offenders)


def read_offenders_query(query: OffendersQuery, periods: Periods, returned: Sequence[Row]) -> PeriodOffenders:
    found = PeriodOffenders(Counter(), _samples(periods, (row[3] for row in returned), query.sample))
    for start, file, count, _ in returned:
        found.counts[period := periods.name(start)] += count
        if file:
            found.files.setdefault(period, Counter())[file] = count
    return found


def _newest_first(start: Sql, entry: Sql) -> Sql:
    """With each digit of the period taken from 9, a later period sorts earlier."""
    inverted = sql("translate({}, '0123456789', '9876543210')", as_text(start))
    return sql("(coalesce({}, '~') || '|' || {})", inverted, entry)


def _samples(
    periods: Periods, arrays: Iterable[str | None], read: Callable[[str], Sample]
) -> list[tuple[Period, Sample]]:
    def period_of(inverted: str) -> Period:
        return periods.name(None if inverted == _NO_PERIOD else inverted.translate(restored))

    restored = str.maketrans(_DIGITS, _DIGITS[::-1])
    entries = json.loads(first_samples([*filter(None, arrays)]))[:MAX_SAMPLES]
    return [(period_of(inverted), read(entry)) for inverted, entry in (text.split("|") for text in entries)]


def _histogram(text: str | None) -> dict[str, int]:
    return json.loads(text or "null") or {}


def _summed(histograms: list[str]) -> str:
    total = Counter[str]()
    for text in histograms:
        total.update(_histogram(text))
    return json.dumps(total, sort_keys=True)
