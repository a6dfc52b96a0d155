"""Plan an object's checks: which need no query, which share the scan, and which need a query of their own."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from lakepact.checks.check import Check
from lakepact.checks.metrics import Watch
from lakepact.errors import CannotVerify
from lakepact.model.fields import SchemaObject
from lakepact.results.measurement import Measurement, Outcome, Unmeasured
from lakepact.results.verdicts import broken_thresholds
from lakepact.runner.breakdown.period_counts import PeriodRequests, periods_to_show
from lakepact.runner.cache import Entries, StateCache
from lakepact.runner.cost import PlannedQuery, query_over
from lakepact.runner.scan_plan import ScanPlan, plan_request, plan_scans, scan_query
from lakepact.runner.watch_scan import WatchScan
from lakepact.sql.breakdown.offenders import OffendersQuery, RowTest
from lakepact.sql.builder import Sql
from lakepact.sql.metric_query import MetricQuery, ScanAggregates, StandaloneQuery
from lakepact.sql.metrics.builders import metric_query_for
from lakepact.sql.periods import Periods
from lakepact.sql.rows import Rows
from lakepact.sql.scan import ScanRequest
from lakepact.sql.table import Table


@dataclass(frozen=True)
class PlannedCheck:
    """A check that needs data."""

    clause_id: str
    check: Check
    metric_query: ScanAggregates | StandaloneQuery
    inputs: Sequence[Rows]  # the objects that it reads. For a scan, its own is first
    spare_entries: Entries = field(default_factory=dict)  # of the cache: unused in this run, but worth keeping
    by_period: PeriodRequests | None = None  # if it counts rows, and they have periods

    @property
    def offenders(self) -> RowTest | OffendersQuery | None:
        """None unless it counts rows. A rule with `groupBy` counts groups."""
        return None if self.check.group_by else self.metric_query.offenders

    @property
    def tables(self) -> list[Table]:
        return [rows.table for rows in self.inputs]

    def is_broken_by(self, found: MetricQuery | None) -> bool:
        return isinstance(found, Measurement) and bool(broken_thresholds(self.check, found))

    def cache_key(self, query: Sql, cache: StateCache) -> str | None:
        return None if self.metric_query.is_sensitive else cache.key([query], self.tables)

    def query(self, query: Sql, purpose: str = "checking", passes: int = 1) -> PlannedQuery:
        """One that serves this check alone."""
        return query_over(query, f"{purpose} {self.clause_id}", self.tables, passes)


@dataclass(frozen=True)
class Plan:
    rows: Rows
    from_metadata: Mapping[str, Outcome]  # by clause id, as are the checks and the scans' requests
    checks: Mapping[str, PlannedCheck]
    scans: ScanPlan
    cache: StateCache
    periods: Periods | None = None
    watch: WatchScan | None = None

    def certain_queries(self) -> list[PlannedQuery]:
        standalone = [
            check.query(query.sql, passes=query.passes)
            for check in self.checks.values()
            if isinstance(query := check.metric_query, StandaloneQuery) and not self._is_cached(check, query.sql)
        ]
        return [*map(scan_query, self.scans.scans), *standalone]

    def possible_queries(self) -> list[PlannedQuery]:
        """Run only if earlier results call for them. Retries after a failure are not among them."""
        queries = self.scans.possible_queries()
        for check in self.checks.values():
            query, found = check.metric_query, self._cached_outcome(check)
            is_open = not isinstance(found, Measurement)
            follow_up = query.follow_up if is_open and isinstance(query, ScanAggregates) else None
            samples = query.samples.sql if query.samples and (is_open or check.is_broken_by(found)) else None
            sampling_passes = query.samples.passes if query.samples else 1
            reads = 0 if check.check.group_by else 1  # a grouped rule follows up only to measure no rows
            for later, purpose, passes in ((follow_up, "checking", reads), (samples, "sampling", sampling_passes)):
                if later and not self._is_cached(check, later):
                    queries.append(check.query(later, purpose, passes))
        return queries

    def may_be_broken(self, check: PlannedCheck) -> bool:
        found = self._cached_outcome(check)
        return not isinstance(found, Measurement) or check.is_broken_by(found)

    def reused(self) -> list[str]:
        """The clauses that need no scan."""
        reused = [
            clause_id
            for clause_id, check in self.checks.items()
            if (
                self._is_cached(check, check.metric_query.sql)
                if isinstance(check.metric_query, StandaloneQuery)
                else self.scans.requests[clause_id].cached.reused_from
            )
        ]
        if self.watch and all(self.scans.requests[name].cached.reused_from for name in self.watch.parts):
            reused.append(self.watch.clause_id)
        return reused

    def uncached_queries(self, clause_ids: Collection[str]) -> list[Sql]:
        """Those that would measure these clauses with an empty cache."""
        watched = self.watch.parts if self.watch and self.watch.clause_id in clause_ids else ()
        scans = self.scans.whole_table_scans(name for name in [*clause_ids, *watched] if name in self.scans.requests)
        queries = (self.checks[clause_id].metric_query for clause_id in clause_ids if clause_id in self.checks)
        return [
            *(scan.query for scan in scans),
            *(query.sql for query in queries if isinstance(query, StandaloneQuery)),
        ]

    def _is_cached(self, check: PlannedCheck, query: Sql) -> bool:
        return self.cache.rows(check.cache_key(query, self.cache)) is not None

    def _cached_outcome(self, check: PlannedCheck) -> MetricQuery | None:
        if isinstance(query := check.metric_query, StandaloneQuery):
            cached = self.cache.rows(check.cache_key(query.sql, self.cache))
            return query.read(cached.rows) if cached else None
        rows = self.scans.requests[check.clause_id].cached.rows
        return None if rows is None else query.outcome(rows)


def plan_checks(
    checks: Mapping[str, Check],
    rows: Rows,
    open_rows: Callable[[SchemaObject], Rows],
    cache: StateCache,
    arrivals_until: datetime | None,
    *,
    is_delivery: bool = False,
) -> Plan:
    """Opens any other table that a check reads, and runs no query."""
    found = {key: _plan_check(key, check, rows, open_rows, arrivals_until) for key, check in checks.items()}
    planned = {key: _as_cached(check, cache) for key, check in found.items() if isinstance(check, PlannedCheck)}
    from_metadata = {key: outcome for key, outcome in found.items() if not isinstance(outcome, PlannedCheck)}
    if periods := periods_to_show(rows):
        planned = {key: _by_period(check, periods) for key, check in planned.items()}
    requests: dict[str, ScanRequest] = {}
    for key, check in planned.items():  # side by side, so that a scan which is too long splits them together
        if isinstance(check.metric_query, ScanAggregates):
            requests[key] = _scan_request(check, check.metric_query)
        requests |= check.by_period.for_first_scan() if check.by_period else {}
    watch = None
    for key, metric in ((key, check.metric) for key, check in checks.items()):
        if isinstance(metric, Watch):
            if isinstance(scan := _plan_watch(key, metric, rows, is_delivery=is_delivery), WatchScan):
                watch, requests = scan, requests | scan.requests
                del from_metadata[key]
            else:
                from_metadata[key] = scan
    return Plan(rows, from_metadata, planned, plan_scans(rows, requests, cache), cache, periods, watch)


def _plan_watch(clause_id: str, metric: Watch, rows: Rows, *, is_delivery: bool) -> WatchScan | Unmeasured:
    if rows.object.is_sliced_for_one_run:
        return Unmeasured("--where leaves out the rows that the watch would learn from", "not_enforced")
    try:
        return WatchScan.of(clause_id, metric, rows, is_delivery=is_delivery)
    except CannotVerify as why:
        return Unmeasured(str(why))


def _by_period(check: PlannedCheck, periods: Periods) -> PlannedCheck:
    if check.offenders is None:
        return check
    query = check.metric_query
    if isinstance(check.offenders, OffendersQuery):  # which gives the samples too
        query = replace(query, samples=None)
    requests = PeriodRequests(check.clause_id, check.check, query, check.offenders, periods, check.tables[1:])
    return replace(check, metric_query=query, by_period=requests)


def _plan_check(
    clause_id: str, check: Check, rows: Rows, open_rows: Callable[[SchemaObject], Rows], arrivals_until: datetime | None
) -> PlannedCheck | Outcome:
    try:
        inputs = [rows if of is rows.object else open_rows(of) for of in check.metric.objects(rows.object)]
        query = metric_query_for(check, rows, open_rows, arrivals_until)
    except CannotVerify as why:
        return Unmeasured(str(why))
    return query if isinstance(query, Measurement | Unmeasured) else PlannedCheck(clause_id, check, query, inputs)


def _as_cached(check: PlannedCheck, cache: StateCache) -> PlannedCheck:
    """A rule that failed in the shared scan was run as it is written. If that result is cached, it is used."""
    query = check.metric_query
    if (
        isinstance(query, ScanAggregates)
        and query.standalone
        and cache.rows(check.cache_key(query.standalone.sql, cache))
    ):
        spare = plan_request(check.inputs[0], _scan_request(check, query), cache).cached.cache_entries
        return replace(check, metric_query=query.standalone, spare_entries=spare)
    return check


def _scan_request(check: PlannedCheck, query: ScanAggregates) -> ScanRequest:
    return ScanRequest(
        query.aggregates,
        group_by=query.grouping.keys if query.grouping else (),
        max_rows=query.grouping.max_rows if query.grouping else None,
        state=query.state,
        time_dependence=query.time_dependence,
        joined=query.joined,
        other_tables=check.tables[1:],
        is_user_sql=bool(query.is_user_sql or query.standalone or check.check.where),
        is_sensitive=query.is_sensitive,
        may_store=lambda row: not isinstance(query.read(row), Unmeasured),  # else it may be any value of the data
    )
