"""Note a share that passes on the whole table only because older periods dilute the newest."""

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction

from lakepact.results.measurement import Measurement
from lakepact.results.verdicts import broken_thresholds, compared
from lakepact.runner.breakdown.period_counts import PeriodRequests
from lakepact.runner.scan_plan import RequestResult
from lakepact.sql.breakdown.by_period import read_counts
from lakepact.words import number


def with_note_of_dilution(
    counts: PeriodRequests, measurement: Measurement, scanned: Mapping[str, RequestResult]
) -> Measurement:
    found, periods = scanned.get(counts.offenders_name, RequestResult()).rows, counts.periods
    rows, considered = counts.rows_in(scanned), counts.considered_in(scanned)
    if not (found and rows and considered and (named := [*filter(None, periods.newest_first(rows))])):
        return measurement
    as_of, of = counts.offenders.rows.as_of, counts.offenders.rows.object
    newest = next((period for period in named if periods.calendar.start(period) <= as_of), named[0])
    alone = Measurement("", Fraction(read_counts(periods, found[0])[newest]), rows[newest], considered[newest])
    if not (limits := [limit for limit in broken_thresholds(counts.check, alone) if limit.share_of]):
        return measurement
    share = number(compared(alone, limits[0].share_of) or 0)
    names = [(of.period or of.column(column)).path for column in periods.columns]
    group_by = names[0] if len(names) == 1 else f"[{', '.join(names)}]"
    note = (
        f"the newest {periods.calendar.grain}, {newest}, would fail on its own, at {share}%; "
        f"add `groupBy: {group_by}` to judge each {periods.calendar.grain}"
    )
    return replace(measurement.with_note(note), newest_period_fails=True)
