"""Run the planned scans and merge the partitions' states. A request that fails takes no other with it."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from lakepact.engines.engine import LimitReached, QueryFailed
from lakepact.runner.cache import CachedPartitions, CachedRows, Entries
from lakepact.runner.cost import CostTracker
from lakepact.runner.scan_plan import PlannedRequest, RequestResult, ScanPlan, constants_query, merge_states, scan_query
from lakepact.sql import guards
from lakepact.sql.builder import TRUE, Sql
from lakepact.sql.metric_query import Row
from lakepact.sql.partitions import KeyValues, Partition
from lakepact.sql.scan import MAX_AGGREGATES, Scan, ScanResult

_MAX_CONSTANTS = 5 * MAX_AGGREGATES


class TooManyRows(QueryFailed):
    """A request has more groups than its `max_rows`."""

    def __init__(self) -> None:
        super().__init__("too many groups", "", may_quote_data=False)


@dataclass(frozen=True)
class ScanResults:
    results: Mapping[str, RequestResult]  # in the end, each has rows or a failure
    partitions_read: frozenset[Partition] = frozenset()
    # False if the engine read partitions that we did not list. We would not see those change, so nothing is cached.
    is_listing_complete: bool = True
    is_table_readable: bool = False  # some query on it has worked
    limit: LimitReached | None = None  # that stopped the scans

    @property
    def cache_entries(self) -> dict[str, Entries]:
        return {name: result.cache_entries for name, result in self.results.items() if self.is_listing_complete}

    @property
    def waiting(self) -> list[str]:
        return [name for name, result in self.results.items() if result.rows is None and result.failure is None]

    def updated(self, results: Mapping[str, RequestResult]) -> "ScanResults":
        return replace(self, results={**self.results, **results})

    def failed(self, names: Iterable[str], failure: QueryFailed) -> "ScanResults":
        return self.updated({name: replace(self.results[name], failure=failure) for name in names})


def execute_scans(plan: ScanPlan, tracker: CostTracker, *, retries: bool = True) -> ScanResults:
    """Raises QueryFailed if the table is at fault or a limit left nothing measured. Without retries, on any failure."""
    scanner = _Scanner(plan, tracker, retries)
    found = ScanResults({name: planned.cached for name, planned in plan.requests.items()})
    found = scanner.merged(scanner.run(plan.scans, found))
    found = scanner.run(plan.whole_table_scans(found.waiting), found)
    if found.limit is None:
        return found
    if all(result.rows is None or plan.requests[name].request.is_optional for name, result in found.results.items()):
        raise found.limit
    return found.failed(found.waiting, found.limit)


@dataclass(frozen=True)
class _Scanner:
    """Each method takes what has been found so far, and returns it with more."""

    plan: ScanPlan
    tracker: CostTracker
    retries: bool

    def run(self, scans: Iterable[Scan], found: ScanResults) -> ScanResults:
        for scan in scans:
            if found.limit:
                break
            try:
                returned = self.tracker.execute(scan_query(scan))
            except QueryFailed as failure:
                if not self.retries:
                    raise
                found = self._retried(scan, failure, found)
                continue
            found = replace(found, is_table_readable=True)
            if scan.max_rows is not None and len(returned) > scan.max_rows:
                found = self._overflowed(scan, found)
            else:
                found = self._with_scan(scan, scan.read(returned), found)
        return found

    def merged(self, found: ScanResults) -> ScanResults:
        """A request whose states do not merge is left waiting."""
        merged = {
            name: groups
            for name in found.waiting
            if (states := found.results[name].states) is not None
            and (groups := merge_states(self.plan.requests[name].request, states)) is not None
        }
        values = (value for groups in merged.values() for row in groups.values() for value in row)
        constants = [*dict.fromkeys(value for value in values if isinstance(value, Sql))]
        evaluated = {} if found.limit else self._evaluated(constants)
        results = {}
        for name, groups in merged.items():
            rows = [
                [*keys, *(evaluated.get(value, value) if isinstance(value, Sql) else value for value in row)]
                for keys, row in groups.items()
            ]
            if not any(isinstance(value, Sql) for row in rows for value in row):
                results[name] = _with_rows(self.plan.requests[name], found.results[name], rows)
        return found.updated(results)

    def _evaluated(self, constants: Sequence[Sql]) -> dict[Sql, object]:
        """Those that are left out are measured by a scan, which also finds one that fails."""
        evaluated: dict[Sql, object] = {}
        with suppress(QueryFailed):
            for start in range(0, min(len(constants), _MAX_CONSTANTS), MAX_AGGREGATES):
                batch = constants[start : start + MAX_AGGREGATES]
                (row,) = self.tracker.execute(constants_query(batch))
                evaluated |= zip(batch, row, strict=True)
        return evaluated

    def _overflowed(self, scan: Scan, found: ScanResults) -> ScanResults:
        """The groups may be few enough without the partitions. Empty states tell later runs to leave those out."""
        if scan.listing is None:
            return found.failed(scan.requests, TooManyRows())
        keys = {name: key for name in scan.requests if (key := self.plan.requests[name].states_key)}
        marked = {
            name: replace(found.results[name], cache_entries={key: CachedPartitions({})}) for name, key in keys.items()
        }
        return self.run([scan.unpartitioned()], found.updated(marked))

    def _with_scan(self, scan: Scan, scanned: ScanResult, found: ScanResults) -> ScanResults:
        seen = next(iter(scanned.states.values()), {}).keys()
        expected = (scan.only or scan.listing.partitions) if scan.listing and scanned.states else ()
        are_listed = seen <= {partition.values for partition in expected}
        if scan.only:
            absent = [partition for partition in expected if partition.values not in seen]
            may_be_empty = scan.rows.in_slice != TRUE or all(partition.has_deletions for partition in absent)
            if not (are_listed and may_be_empty):  # the engine does not see the partitions as we do
                return self.run([replace(scan, only=None)], found)
        results = {}
        for name in scan.requests:
            planned, result = self.plan.requests[name], replace(found.results[name], reused_from=None)
            if (states := scanned.states.get(name)) is not None:
                result = _with_states(planned, result, states, expected if are_listed else None)
            results[name] = _with_rows(planned, result, scanned.rows[name]) if name in scanned.rows else result
        return replace(
            found.updated(results),
            partitions_read=found.partitions_read.union(() if scan.joined else expected),
            is_listing_complete=found.is_listing_complete and are_listed,
        )

    def _retried(self, scan: Scan, failure: QueryFailed, found: ScanResults) -> ScanResults:
        """Runs smaller scans, until the request at fault stands alone. Raises the failure if none would work."""
        if failure.is_out_of_resources and (lighter := scan.lighter()):
            return self.run(lighter, found)
        names = [*scan.requests]
        if failure.stops_every_query and not failure.is_out_of_resources:
            return found.failed(names, failure) if scan.joined else _stopped(failure, found)
        if optional := [name for name in names if scan.requests[name].is_optional]:
            return self._optional_last(scan, optional, failure, found)
        rules = [name for name in names if scan.requests[name].is_user_sql]
        if 0 < len(rules) < len(names):
            return self.run([scan.of([name for name in names if name not in rules]), scan.of(rules)], found)
        # These stop whatever reads their column, and say nothing of the other columns.
        is_of_one_column = any(
            guard in failure.detail for guard in (guards.CUT, guards.NANOSECONDS_ON_ATHENA, guards.NANOSECONDS_ON_TRINO)
        )
        if not (found.is_table_readable or rules or scan.joined or failure.is_out_of_resources or is_of_one_column):
            try:
                self.tracker.execute(
                    replace(scan_query(scan), sql=scan.reading_every_column(), purpose="looking for what failed")
                )
            except QueryFailed as unreadable:
                return _stopped(unreadable, found)
            found = replace(found, is_table_readable=True)
        if half := len(names) // 2:
            return self.run([scan.of(names[:half]), scan.of(names[half:])], found)
        return self.run([scan.unpartitioned()], found) if scan.listing and not rules else found.failed(names, failure)

    def _optional_last(self, scan: Scan, optional: list[str], failure: QueryFailed, found: ScanResults) -> ScanResults:
        if not (required := [name for name in scan.requests if name not in optional]):
            return found.failed(optional, failure)
        found = self.run([scan.of(required)], found)
        failed = {name for name, result in found.results.items() if result.failure}
        doomed = [name for name in optional if scan.requests[name].fails_with in failed]
        rest = [name for name in optional if name not in doomed]
        return self.run([scan.of(rest)] if rest else [], found.failed(doomed, failure))


def _stopped(failure: QueryFailed, found: ScanResults) -> ScanResults:
    """After a limit, what was measured still stands. Any other failure is the table's, and is raised."""
    if not isinstance(failure, LimitReached):
        raise failure
    return replace(found, limit=failure)


def _with_states(
    planned: PlannedRequest,
    result: RequestResult,
    scanned: Mapping[KeyValues, Sequence[Row]],
    partitions: Collection[Partition] | None,
) -> RequestResult:
    if partitions is None:  # the whole table was read, so the states merge, though we cannot tell whose each is
        return replace(result, states={str(at): rows for at, rows in enumerate(scanned.values())})
    states = {**planned.valid_states, **{other.version: scanned.get(other.values, ()) for other in partitions}}
    new = {planned.states_key: CachedPartitions(states)} if planned.states_key else {}
    return replace(result, states=states, cache_entries={**result.cache_entries, **new})


def _with_rows(planned: PlannedRequest, result: RequestResult, rows: Sequence[Row]) -> RequestResult:
    request, key = planned.request, planned.rows_key
    if key and all(request.may_store(row[len(request.group_by) :]) for row in rows):
        return replace(result, rows=rows, cache_entries={**result.cache_entries, key: CachedRows(rows)})
    return replace(result, rows=rows)
