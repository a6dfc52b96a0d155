"""Execute a plan: the shared scans, then each check's own queries, then samples of what is broken."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from lakepact.checks.metrics import OfDeclaredType
from lakepact.engines.engine import LimitReached, QueryFailed
from lakepact.errors import CannotVerify
from lakepact.results.groups import TOO_MANY_GROUPS
from lakepact.results.masking import engine_message
from lakepact.results.measurement import Measurement, Outcome, Unmeasured
from lakepact.results.runs import PartitionCounts
from lakepact.results.watch import WatchCharts
from lakepact.runner.breakdown.locating import break_down
from lakepact.runner.cache import CachedRows, Entries, StateCache, with_each_state
from lakepact.runner.cost import CostTracker
from lakepact.runner.plan import Plan, PlannedCheck
from lakepact.runner.scan_execution import TooManyRows, execute_scans
from lakepact.runner.scan_plan import RequestResult, scan_query
from lakepact.runner.watch_scan import WatchScan
from lakepact.sql import guards
from lakepact.sql.builder import TRUE, all_of, any_of
from lakepact.sql.metric_query import ScanAggregates, StandaloneQuery
from lakepact.sql.rows import Rows
from lakepact.sql.scan import Scan, ScanRequest
from lakepact.sql.user.views import undeclared_names
from lakepact.watch.loads import Load
from lakepact.words import shortened

JudgeLoads = Callable[[WatchScan, Mapping[str, Load]], tuple[Outcome, WatchCharts | None]]


@dataclass(frozen=True)
class CheckResult:
    outcome: Outcome
    reused_from: str | None = None  # when it was measured, if that was in an earlier run
    cache_entries: Entries = field(default_factory=dict)


@dataclass(frozen=True)
class Execution:
    results: Mapping[str, CheckResult]  # by clause id
    cache_entries: Mapping[str, Entries] | None = None  # by clause id. None leaves the cache as it is
    partitions_read: int = 0
    charts: WatchCharts | None = None

    def partition_counts(self, plan: Plan) -> PartitionCounts | None:
        listing = plan.scans.listing
        if listing is None or not listing.keys:
            return None
        return PartitionCounts(total=len(listing.partitions), read=self.partitions_read)


def execute(plan: Plan, tracker: CostTracker, judge_loads: JudgeLoads) -> Execution:
    """A query that fails makes its checks unverified. Raises Unavailable if the same run may work later."""
    try:
        scanned = execute_scans(plan.scans, tracker)
    except QueryFailed as failure:
        return not_executed(plan, unverified(failure, [plan.rows]))
    from_scans = _with_late_samples(plan, scanned.results, tracker)
    cache = plan.cache if scanned.is_listing_complete else StateCache()
    results = {}
    for clause_id, check in plan.checks.items():
        result = _measure(check, from_scans.get(clause_id, RequestResult()), cache, tracker)
        results[clause_id] = _with_samples(check, result, cache, tracker)
    outcomes = {clause_id: result.outcome for clause_id, result in results.items()}
    for clause_id, found in break_down(plan, outcomes, scanned.results, cache, tracker).items():
        own = {**results[clause_id].cache_entries, **found.cache_entries}
        results[clause_id] = replace(results[clause_id], outcome=found.measurement, cache_entries=own)
    charts = None
    if plan.watch:
        results[plan.watch.clause_id], charts = _watched(plan.watch, scanned.results, cache, tracker, judge_loads)
    entries = {clause_id: result.cache_entries for clause_id, result in results.items() if scanned.is_listing_complete}
    results |= {clause_id: CheckResult(outcome) for clause_id, outcome in plan.from_metadata.items()}
    return Execution(results, entries, len(scanned.partitions_read), charts)


def not_executed(plan: Plan, why: Unmeasured) -> Execution:
    """What the catalog says of a table that was not read proves nothing, so only checks that do not apply stand."""
    watch = [plan.watch.clause_id] if plan.watch else []
    results = dict.fromkeys([*plan.checks, *watch, *plan.from_metadata], CheckResult(why))
    for clause_id, outcome in plan.from_metadata.items():
        if isinstance(outcome, Unmeasured) and outcome.state != "unverified":
            results[clause_id] = CheckResult(outcome)
    return Execution(results)


def _watched(
    scan: WatchScan,
    scanned: Mapping[str, RequestResult],
    cache: StateCache,
    tracker: CostTracker,
    judge_loads: JudgeLoads,
) -> tuple[CheckResult, WatchCharts | None]:
    own = [scanned[name] for name in scan.parts]
    entries: Entries = {key: entry for result in own for key, entry in result.cache_entries.items()}
    try:
        loads, entries = scan.loads(scanned, tracker, cache)
        outcome, charts = judge_loads(scan, loads)
    except CannotVerify as why:
        outcome, charts = Unmeasured(str(why)), None
    except QueryFailed as failure:
        outcome, charts = unverified(failure, [scan.rows]), None
    return CheckResult(outcome, min(result.reused_from or "" for result in own) or None, entries), charts


def _with_late_samples(
    plan: Plan, scanned: Mapping[str, RequestResult], tracker: CostTracker
) -> Mapping[str, RequestResult]:
    """Where a second scan is free, samples are taken only of the broken checks, from only the offending rows."""
    requests, conditions = {}, {}
    totals = {name: result.rows[0] for name, result in scanned.items() if result.rows and name in plan.checks}
    for clause_id, total in totals.items():
        check = plan.checks[clause_id]
        # The counts by period bring samples of their own, but a type's reason is worked out from these.
        query = None if check.by_period and not isinstance(check.check.metric, OfDeclaredType) else check.metric_query
        if isinstance(query, ScanAggregates) and query.late_samples and check.is_broken_by(query.read(total)):
            requests[clause_id] = ScanRequest([query.late_samples])
            conditions[clause_id] = query.offends or TRUE
    results = dict(scanned)
    for batch in Scan(plan.rows, requests).within_limits():
        offends = any_of(*(conditions[clause_id] for clause_id in batch.requests))
        scan = replace(batch, rows=replace(plan.rows, in_slice=all_of(plan.rows.in_slice, offends)))
        with suppress(QueryFailed):  # the verdicts stand without samples
            returned = tracker.execute(replace(scan_query(scan), purpose="sampling"))
            for clause_id, (samples,) in scan.read(returned).rows.items():
                results[clause_id] = replace(scanned[clause_id], rows=[[*totals[clause_id][:-1], *samples]])
    return results


def _measure(check: PlannedCheck, scanned: RequestResult, cache: StateCache, tracker: CostTracker) -> CheckResult:
    query = check.metric_query
    if isinstance(query, StandaloneQuery):
        return _run_standalone(check, query, check.spare_entries, cache, tracker)
    if isinstance(scanned.failure, TooManyRows):
        return CheckResult(Unmeasured(TOO_MANY_GROUPS), None, scanned.cache_entries)
    if scanned.failure:
        if query.standalone and not isinstance(scanned.failure, LimitReached):
            return _run_standalone(check, query.standalone, scanned.cache_entries, cache, tracker)
        return CheckResult(unverified(scanned.failure, check.inputs), None, scanned.cache_entries)
    if not isinstance(found := query.outcome(scanned.rows or ()), StandaloneQuery):
        return CheckResult(found, scanned.reused_from, scanned.cache_entries)
    result = _run_standalone(check, found, scanned.cache_entries, cache, tracker)
    complete = query.state and query.state.whole_scan and query.state.whole_scan.complete
    if complete and isinstance(result.outcome, Measurement) and result.outcome.value == 0:
        result = replace(result, cache_entries=with_each_state(result.cache_entries, complete))
    return replace(result, reused_from=result.reused_from and scanned.reused_from)


def _run_standalone(
    check: PlannedCheck, query: StandaloneQuery, entries: Entries, cache: StateCache, tracker: CostTracker
) -> CheckResult:
    """The result has the cache entries that were given, and this query's."""
    key = check.cache_key(query.sql, cache)
    cached = cache.rows(key)
    try:
        entry = cached or CachedRows(tracker.execute(check.query(query.sql, passes=query.passes)))
    except QueryFailed as failure:
        return CheckResult(unverified(failure, check.inputs), None, entries)
    outcome = query.read(entry.rows)
    if key and isinstance(outcome, Measurement):  # else the rows may hold any value of the data
        entries = {**entries, key: entry}
    return CheckResult(outcome, cached.measured_at if cached else None, entries)


def _with_samples(check: PlannedCheck, result: CheckResult, cache: StateCache, tracker: CostTracker) -> CheckResult:
    samples, outcome = check.metric_query.samples, result.outcome
    if not (samples and isinstance(outcome, Measurement) and check.is_broken_by(outcome)):
        return result
    key = check.cache_key(samples.sql, cache)
    try:
        entry = cache.rows(key) or CachedRows(tracker.execute(check.query(samples.sql, "sampling", samples.passes)))
    except QueryFailed:  # the verdict stands without samples
        return result
    entries = {**result.cache_entries, key: entry} if key else result.cache_entries
    return CheckResult(replace(outcome, samples=tuple(map(samples.read, entry.rows))), result.reused_from, entries)


def unverified(failure: QueryFailed, inputs: Sequence[Rows]) -> Unmeasured:
    """The engine's message is shown only if it cannot quote a sensitive value."""
    detail = shortened(" ".join(failure.detail.split()), 400)
    if not failure.may_quote_data:
        return Unmeasured(f"{failure.kind}: {detail}")
    if why := next((guard for guard in guards.ALL if guard in failure.detail), None):
        return Unmeasured(why)
    if any(map(_has_sensitive_columns, inputs)):
        withheld = "the engine's message is withheld, since it may quote a sensitive or undeclared column"
        return Unmeasured(f"the query failed with {failure.kind}; {withheld}")
    return Unmeasured(f"the query failed with {failure.kind}{engine_message(detail)}")


def _has_sensitive_columns(rows: Rows) -> bool:
    has_undeclared = bool(undeclared_names(rows.object.fields, rows.table.columns))
    return has_undeclared or any(column.is_sensitive for column in rows.object.walk())
