"""Which load broke a clause, as far as its result tells: the periods, the files and the segment."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from lakepact.checks.check import Check
from lakepact.results.breakdowns import BrokenPeriod, Segment
from lakepact.results.paths import digest
from lakepact.results.verdicts import ClauseResult


@dataclass(frozen=True)
class Offenders:
    """Where a broken clause's offenders are."""

    periods: Sequence[str] = ()  # the broken ones, newest first
    listed_from: str | None = None  # if the list of periods was cut short, nothing is known of those before this
    in_newest: float | None = None  # what was observed in the newest period
    files: Mapping[str | None, str] = field(default_factory=dict)  # by period, the one with the most offenders
    segment: Segment | None = None  # of the newest period

    def file_of(self, periods: Sequence[str]) -> str | None:
        return next((self.files[period] for period in periods or [None] if period in self.files), None)

    def segment_of(self, periods: Sequence[str]) -> Segment | None:
        return self.segment if [*periods[:1]] == [*self.periods[:1]] else None


def table_id(table: str) -> str:
    """The ids of a table's incidents start with this."""
    return digest(table.rstrip("/"), length=8)


def offenders_of(clause: ClauseResult, check: Check) -> Offenders:
    named = [period for period in clause.periods if period.period]
    broken = [period for period in named if _breaks(period, check)] or named
    files = {file.period: file.file for file in sorted(clause.files, key=lambda file: file.offenders)}
    segment = clause.segment
    if segment and segment.column is None:
        files, segment = files | {named[0].period if named else None: segment.value or ""}, None
    return Offenders(
        [period.period for period in broken if period.period],
        listed_from=named[-1].period if named and clause.period_count > len(clause.periods) else None,
        in_newest=broken[0].observed if broken else None,
        files=files,
        segment=segment if broken[:1] == named[:1] else None,
    )


def _breaks(period: BrokenPeriod, check: Check) -> bool:
    """A clause that allows a share of offenders has some on every day. Such a day is not news."""
    if not all(threshold.share_of for threshold in check.thresholds):
        return True
    share = Fraction(period.observed) * (1 if check.in_percent else Fraction(100, period.rows or 1))
    return not all(threshold.holds(share) for threshold in check.thresholds)
