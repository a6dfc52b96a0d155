"""A backtest, for a person at a terminal."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from lakepact.cli.text import say
from lakepact.results.cost import in_bytes
from lakepact.results.watch import BacktestObject, BacktestPeriod, BacktestRecord
from lakepact.words import counted, listed

_MAX_LINES = 20
_PER_PERIOD = 3


def print_backtest(record: BacktestRecord) -> None:
    for found in record.objects:
        judged = [period for period in record.periods if period.object == found.name and period.judged]
        if not judged:
            say((found.name, "bold"), f": nothing was judged, because {found.reason}")
            continue
        lines = [*_lines(judged)]
        if len(lines) > _MAX_LINES:
            say(
                (
                    f"({counted(len(lines) - _MAX_LINES, 'earlier line')} left out; --format json has every finding)",
                    "dim",
                )
            )
        for line in lines[-_MAX_LINES:]:
            say(line)
        _print_totals(found, judged)


def _lines(periods: Sequence[BacktestPeriod]) -> Iterator[str]:
    """A gap is one line, however long it is."""
    for has_rows, stretch in groupby(periods, lambda period: period.rows > 0):
        flagged = [period for period in stretch if period.findings]
        if len(flagged) > 1 and not has_rows:
            yield f"{flagged[0].period} to {flagged[-1].period} have no rows"
            continue
        for period in flagged:
            yield from (finding.message for finding in period.findings[:_PER_PERIOD])
            if more := period.findings[_PER_PERIOD:]:
                yield f"{period.period} has {counted(len(more), 'more finding')}"


def _print_totals(found: BacktestObject, judged: Sequence[BacktestPeriod]) -> None:
    share = (
        f"{found.flagged:,} of {counted(found.judged, found.grain or 'period')} ({found.flagged / found.judged:.1%})"
    )
    cost = "" if found.bytes_scanned is None else f"; {in_bytes(found.bytes_scanned)} scanned"
    say(
        (found.name, "bold"),
        f": the watch would have flagged {share}, from {judged[0].period} to {judged[-1].period}{cost}",
    )
    columns = Counter(finding.column or "the table" for period in judged for finding in period.findings)
    if columns.total() > _PER_PERIOD:
        say(
            (
                f"Findings by column: {listed((f'{name} ({count:,})' for name, count in columns.most_common()), 5)}",
                "dim",
            )
        )
