"""Which load broke a clause, as far as its result tells: the periods, the files and the segment."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from lakepact.checks.check import Check
from lakepact.contracts.compiler import Suite
from lakepact.results.breakdowns import MAX_LISTED, BrokenPeriod, Segment
from lakepact.results.groups import key_text
from lakepact.results.paths import digest
from lakepact.results.verdicts import ClauseResult
from lakepact.words import counted, number, shortened

MAX_DETAILS = 3  # for each clause of a load


@dataclass(frozen=True)
class Offenders:
    """Where a broken clause's offenders are."""

    periods: Sequence[str] = ()  # the broken ones, newest first
    missing: Sequence[str] = ()  # those of them that have no rows
    listed_from: str | None = None  # if the list of periods was cut short, nothing is known of those before this
    in_newest: float | None = None  # the newest period's count. A share cannot be compared with the whole table's
    files: Mapping[str | None, str] = field(default_factory=dict)  # by period, the one with the most offenders
    segment: Segment | None = None  # of the newest period
    details: Sequence[tuple[str | None, str]] = ()  # a line about each period, group or finding, with its period

    def file_of(self, periods: Sequence[str]) -> str | None:
        files = (self.files.get(period) for period in periods) if periods else [self.files.get(None)]
        return next(filter(None, files), None)

    def segment_of(self, periods: Sequence[str]) -> Segment | None:
        return self.segment if [*periods[:1]] == [*self.periods[:1]] else None

    def details_of(self, periods: Sequence[str]) -> list[str]:
        lines = [line for period, line in self.details if period is None or period in periods]
        return [shortened(line, 300) for line in lines[:MAX_DETAILS]]


def table_id(table: str) -> str:
    """The ids of a table's incidents start with this."""
    return digest(table.rstrip("/"), length=8)


def table_id_of(suite: Suite, contract_path: str) -> str:
    """An object that has no table stands for one of its own."""
    return table_id(suite.object.target.label or f"{contract_path}/{suite.name}")


def offenders_of(clause: ClauseResult, check: Check) -> Offenders:
    if clause.findings:
        return _of_findings(clause)
    named = [period for period in clause.periods if period.period]
    broken = [period for period in named if _breaks(period, check)]
    periods = [period.period for period in broken if period.period]
    files = {file.period: file.file for file in sorted(clause.files, key=lambda file: file.offenders)}
    segment = clause.segment
    if segment and segment.column is None:
        files, segment = files | {named[0].period if named else None: str(segment.value)}, None
    return Offenders(
        periods,
        missing=[period.period for period in broken if period.period and not period.rows],
        listed_from=named[-1].period if named and clause.period_count > len(clause.periods) else None,
        in_newest=broken[0].observed if broken and not check.in_percent else None,
        files=files,
        segment=segment if broken[:1] == named[:1] else None,
        details=[*_group_lines(clause, periods)] or [(period.period, _line(period, check)) for period in broken],
    )


def _of_findings(clause: ClauseResult) -> Offenders:
    periods = list(dict.fromkeys(finding.period for finding in clause.findings))
    return Offenders(
        periods,
        missing=[
            finding.period
            for finding in clause.findings
            if (finding.metric, finding.observed, finding.segment) == ("rows", 0, None)
        ],
        listed_from=periods[-1] if len(clause.findings) == MAX_LISTED else None,
        details=[(finding.period, finding.message) for finding in clause.findings],
    )


def _group_lines(clause: ClauseResult, periods: Sequence[str]) -> Iterator[tuple[str | None, str]]:
    for group in clause.groups:
        period = next((period for period in periods if period in group.key.values()), None)
        observed = "" if group.observed is None else f"{_figure(group.observed, clause.group_unit == 'percent')}, in "
        yield period, f"{key_text(group.key)}: {observed}{counted(group.rows, 'row')}"


def _line(period: BrokenPeriod, check: Check) -> str:
    return f"{period.period}: {_figure(period.observed, check.in_percent)} of {counted(period.rows, 'row')}"


def _figure(observed: float, is_percent: bool) -> str:
    return number(Fraction(observed)) + "%" * is_percent


def _breaks(period: BrokenPeriod, check: Check) -> bool:
    """A clause that allows a share of offenders has some on every day. Such a day is not news."""
    if check.group_by or not all(threshold.share_of for threshold in check.thresholds):
        return True
    share = Fraction(period.observed) * (1 if check.in_percent else Fraction(100, period.rows or 1))
    return not all(threshold.holds(share) for threshold in check.thresholds)
