"""A broken clause's periods, files and segment in words, for a terminal or a CI report."""

from lakepact.results.breakdowns import BrokenPeriod, Segment
from lakepact.results.groups import literal_text
from lakepact.results.verdicts import ClauseResult
from lakepact.words import counted, listed, number


def breakdown_lines(clause: ClauseResult, most: int) -> list[str]:
    """A grouped rule and the watch have periods too, but their groups and findings say more."""
    periods = [] if clause.groups or clause.findings else clause.periods[:most]
    lines = []
    for period in periods:
        files = [file.file for file in clause.files if file.period == period.period]
        lines.append(f"{period.period or 'no period'}: {_share(clause, period)}{f', in {listed(files)}' * bool(files)}")
    if periods and (more := clause.period_count - len(periods)):
        lines.append(f"and {counted(more, 'more period')}")
    lines += [finding.message for finding in clause.findings[1 : 2 * most]]  # the first is in the reason
    if segment := clause.segment:
        place = f"where {segment.column} is {literal_text(segment.value)}" if segment.column else f"in {segment.value}"
        during = f" in {periods[0].period}" if periods and periods[0].period else ""
        lines.append(f"mostly {place}: {_share(clause, segment)}{during}")
    return lines


def _share(clause: ClauseResult, part: BrokenPeriod | Segment) -> str:
    observed = f"{part.observed:.4g}%" if clause.unit == "percent" else number(int(part.observed))
    return f"{observed} of {counted(part.rows, 'row')}"
