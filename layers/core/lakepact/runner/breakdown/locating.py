"""Say where each broken check's offenders are: in which periods, files and segment.

None of this can change a verdict. A query that fails, or that would cost too much, only leaves its part out.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction

from lakepact.engines.engine import QueryFailed
from lakepact.results.breakdowns import BrokenFile, BrokenPeriod, Segment
from lakepact.results.measurement import MAX_SAMPLES, Measurement, Outcome, Sample
from lakepact.runner.breakdown.dilution import with_note_of_dilution
from lakepact.runner.breakdown.extent import Extent
from lakepact.runner.breakdown.partitions import offending_partitions, states_of
from lakepact.runner.breakdown.period_counts import PeriodRequests
from lakepact.runner.breakdown.tracing import TRACED_PERIODS, Trace, TraceRequest, possible_traces, trace
from lakepact.runner.cache import CachedPartitions, CachedRows, Entries, StateCache
from lakepact.runner.cost import CostTracker, PlannedQuery
from lakepact.runner.plan import Plan, PlannedCheck
from lakepact.runner.scan_execution import execute_scans
from lakepact.runner.scan_plan import RequestResult, plan_scans
from lakepact.sql.breakdown.by_period import (
    Period,
    PeriodOffenders,
    offenders_query,
    read_counts,
    read_offenders,
    read_offenders_query,
)
from lakepact.sql.breakdown.offenders import OffendersQuery, RowTest
from lakepact.sql.breakdown.tracing import MAX_FILES


@dataclass(frozen=True)
class Breakdown:
    """A check's measurement with what was learned of its offenders, and the cache entries that went into that."""

    measurement: Measurement
    cache_entries: Entries = field(default_factory=dict)


def break_down(
    plan: Plan,
    outcomes: Mapping[str, Outcome],
    scanned: Mapping[str, RequestResult],
    cache: StateCache,
    tracker: CostTracker,
) -> dict[str, Breakdown]:
    """By clause id, for the checks that count rows and were measured."""
    measured = {
        clause_id: outcome
        for clause_id, outcome in outcomes.items()
        if plan.checks[clause_id].metric_query.offends and isinstance(outcome, Measurement)
    }
    broken = [key for key, found in measured.items() if found.value and plan.checks[key].is_broken_by(found)]
    for clause_id in broken:
        partitions = offending_partitions(plan, plan.checks[clause_id], measured[clause_id], scanned)
        measured[clause_id] = replace(measured[clause_id], partitions=partitions)
    late = _counted_late(plan, broken, scanned, cache, tracker)
    entries = {key: _entries_of(plan.checks[key], [scanned, late]) for key in measured}
    scanned = {**scanned, **late}
    by_period: dict[str, PeriodOffenders] = {}
    for clause_id in broken:
        found, more = _offenders_by_period(plan.checks[clause_id], measured[clause_id], scanned, cache, tracker)
        entries[clause_id] |= more
        by_period |= {clause_id: found} if found else {}
    requests = {
        clause_id: request
        for clause_id in broken
        if (request := _trace_request(plan, plan.checks[clause_id], measured[clause_id], by_period, scanned))
    }
    traces = trace(plan.rows, plan.periods, requests, cache, tracker)
    breakdowns = {}
    for clause_id, measurement in measured.items():
        check, traced = plan.checks[clause_id], traces.get(clause_id, Trace())
        if check.by_period and clause_id in by_period:
            measurement = _with_periods(check.by_period, measurement, by_period[clause_id], traced, scanned)
        elif check.by_period and not check.is_broken_by(measurement):
            measurement = with_note_of_dilution(check.by_period, measurement, scanned)
        if traced.segment:
            column, value, offenders, rows = traced.segment
            segment = Segment(column=column, value=value, observed=_observed(check, offenders, rows), rows=rows)
            measurement = replace(measurement, segment=segment)
        breakdowns[clause_id] = Breakdown(measurement, {**entries[clause_id], **traced.cache_entries})
    return breakdowns


def possible_breakdowns(plan: Plan, tracker: CostTracker) -> list[PlannedQuery]:
    """The queries that follow if checks are broken. Which periods they will read is not known yet."""
    queries, traced = [], {}
    for clause_id, check in plan.checks.items():
        if not (check.offenders and plan.may_be_broken(check)):
            continue
        if isinstance(check.offenders, RowTest):
            traced[clause_id] = check
        elif plan.periods:
            queries.append(
                check.query(offenders_query(check.offenders, check.offenders.rows, plan.periods), "sampling")
            )
    return [*queries, *possible_traces(plan.rows, plan.periods, traced, tracker)]


def _counted_late(
    plan: Plan, broken: Iterable[str], scanned: Mapping[str, RequestResult], cache: StateCache, tracker: CostTracker
) -> Mapping[str, RequestResult]:
    """Where a second scan is free, only broken checks are counted by period. That scan takes their samples too."""
    if plan.rows.dialect.prefers_one_scan:
        return {}
    requests = {
        name: request
        for counts in filter(None, (plan.checks[clause_id].by_period for clause_id in broken))
        for name, request in counts.requests().items()
        if name == counts.offenders_name or not scanned.get(name, RequestResult()).rows
    }
    with suppress(QueryFailed):
        found = execute_scans(plan_scans(plan.rows, requests, cache), tracker, retries=False)
        kept = found.cache_entries
        return {name: replace(result, cache_entries=kept.get(name, {})) for name, result in found.results.items()}
    return {}


def _entries_of(
    check: PlannedCheck, scans: Iterable[Mapping[str, RequestResult]]
) -> dict[str, CachedRows | CachedPartitions]:
    names = check.by_period.names if check.by_period else ()
    results = (scanned[name] for scanned in scans for name in names if name in scanned)
    return {key: entry for result in results for key, entry in result.cache_entries.items()}


def _offenders_by_period(
    check: PlannedCheck,
    measured: Measurement,
    scanned: Mapping[str, RequestResult],
    cache: StateCache,
    tracker: CostTracker,
) -> tuple[PeriodOffenders | None, Entries]:
    counts, offenders = check.by_period, check.offenders
    if counts is None or offenders is None:
        return None, {}
    if isinstance(offenders, RowTest):
        found = scanned.get(counts.offenders_name, RequestResult()).rows
        return read_offenders(offenders, counts.periods, found[0]) if found else None, {}
    extent = Extent.of(offenders.rows.table, measured.partitions)
    query = offenders_query(offenders, extent.narrow(offenders.rows), counts.periods)
    key, planned = extent.cache_key(cache, [query], check.tables), check.query(query, "sampling")
    try:
        entry = cache.rows(key) or CachedRows(
            tracker.execute(replace(planned, max_bytes=extent.size) if extent.partitions else planned)
        )
    except QueryFailed:
        return None, {}
    return read_offenders_query(offenders, counts.periods, entry.rows), {key: entry} if key else {}


def _trace_request(
    plan: Plan,
    check: PlannedCheck,
    measurement: Measurement,
    by_period: Mapping[str, PeriodOffenders],
    scanned: Mapping[str, RequestResult],
) -> TraceRequest | None:
    table, counts = plan.rows.table, check.by_period
    if not isinstance(check.offenders, RowTest):
        return None
    if counts is None:
        return TraceRequest(check, {None: Extent(table)}, measurement.rows, measurement.value == measurement.rows)
    if check.clause_id not in by_period or not (rows := counts.rows_in(scanned)):
        return None
    offenders = by_period[check.clause_id].counts
    if not (newest := counts.periods.newest_first(offenders)[:TRACED_PERIODS]):
        return None
    held = {
        version: read_counts(counts.periods, row)
        for version, state in (states_of(plan, counts.rows_name, scanned) or {}).items()
        for row in state
    }
    extents = {period: Extent.of(table, {version for version in held if held[version][period]}) for period in newest}
    return TraceRequest(check, extents, rows[newest[0]], offenders[newest[0]] == rows[newest[0]])


def _with_periods(
    counts: PeriodRequests,
    measurement: Measurement,
    offenders: PeriodOffenders,
    traced: Trace,
    scanned: Mapping[str, RequestResult],
) -> Measurement:
    newest, rows = counts.periods.newest_first(offenders.counts), counts.rows_in(scanned)
    if rows is None:
        return measurement
    periods = [
        BrokenPeriod(
            period=period, observed=_observed(counts, offenders.counts[period], rows[period]), rows=rows[period]
        )
        for period in newest
    ]
    by_file = offenders.files | traced.files
    files = [
        BrokenFile(period=period, file=file, offenders=count)
        for period in newest[:TRACED_PERIODS]
        for file, count in sorted(by_file.get(period, {}).items(), key=lambda pair: (-pair[1], pair[0]))[:MAX_FILES]
    ]
    samples = measurement.samples if counts.query.samples else _samples(counts.offenders, newest, offenders, traced)
    return replace(measurement, broken_periods=(*periods,), files=(*files,), samples=samples)


def _samples(
    test: RowTest | OffendersQuery, newest: Sequence[Period], offenders: PeriodOffenders, traced: Trace
) -> tuple[Sample, ...]:
    """Where there are values to show, each comes once, from the newest period that has it. Otherwise they are rows."""
    has_values = isinstance(test, RowTest) and test.sampler.shows_values
    samples: list[Sample] = []
    for period in newest[:MAX_SAMPLES]:
        own = [sample.copy() for of, sample in offenders.samples if of == period and sample]
        if has_values and period in traced.samples:
            own = traced.samples[period]
        elif has_values and len(own) == offenders.counts[period]:
            copies = Counter(sample.get("value") for sample in own)
            for sample in own:
                sample["count"] = copies[sample.get("value")]
            own.sort(key=lambda sample: -sample["count"])
        for sample in own:
            if not (has_values and any(sample.get("value") == shown.get("value") for shown in samples)):
                samples.append(sample if period is None else {**sample, "period": period})
    return tuple(samples[:MAX_SAMPLES])


def _observed(of: PlannedCheck | PeriodRequests, offenders: int, rows: int) -> int | float:
    value = Fraction(100 * offenders, rows) if of.check.in_percent and rows else Fraction(offenders)
    return int(value) if value.denominator == 1 else float(value)
