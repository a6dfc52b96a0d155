"""What a run found for one check, before any threshold is applied."""

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Literal, NotRequired, TypedDict

from lakepact.checks.check import Threshold
from lakepact.records import Count
from lakepact.results.accepted import AcceptedOffenders
from lakepact.results.breakdowns import BrokenFile, BrokenGroup, BrokenPeriod, Segment
from lakepact.results.watch import Finding

MAX_SAMPLES = 5
MASK = "(masked)"


class Sample(TypedDict):
    value: NotRequired[str | None]
    key: NotRequired[dict[str, str | None]]
    file: NotRequired[str]
    line: NotRequired[Count]
    copies: NotRequired[Count]
    period: NotRequired[str]
    count: NotRequired[Count]  # of the offenders in that period with this value


@dataclass(frozen=True)
class Measurement:
    finding: str
    value: Fraction | None  # None: there was nothing to measure, which breaks every threshold
    rows: int = 0
    considered: int = 0  # the rows that the check looked at
    shows_value: bool = True
    samples: tuple[Sample, ...] = ()
    offenders_query: str | None = None
    accepted: AcceptedOffenders | None = None
    note: str | None = None  # ends the reason, after what was expected
    groups: tuple[BrokenGroup, ...] = ()  # the worst of those that break
    group_count: int = 0  # of all that break
    broken_in_groups: tuple[Threshold, ...] = ()  # by any group
    broken_periods: tuple[BrokenPeriod, ...] = ()  # all that have offenders or a broken group, newest first
    files: tuple[BrokenFile, ...] = ()
    partitions: frozenset[str] = frozenset()  # the versions of those that hold its offenders, if that is known
    segment: Segment | None = None
    newest_period_fails: bool = False  # though the whole table passes
    findings: tuple[Finding, ...] = ()  # of the watch, newest first
    highest: Fraction | None = None  # of any group

    def with_note(self, note: str) -> "Measurement":
        return replace(self, note=f"{self.note}; {note}" if self.note else note)

    def noted(self, reason: str) -> str:
        return f"{reason}; {self.note}" if self.note else reason

    @staticmethod
    def yes_or_no(finding: str, *, holds: bool) -> "Measurement":
        return Measurement(finding, Fraction(not holds), shows_value=False)


@dataclass(frozen=True)
class Unmeasured:
    reason: str
    state: Literal["unverified", "not_enforced", "not_applicable"] = "unverified"


Outcome = Measurement | Unmeasured
