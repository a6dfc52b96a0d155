"""Plan the fewest scans that answer some requests, reading only what the cache lacks.

cache = run_context.load_cache(engine, "my feature", table.label)
found = execute_scans(plan_scans(rows, {"total": ScanRequest([total], group_by=[day])}, cache), tracker)
save_cache(cache, found.cache_entries)  # unless table.has_changed()
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from lakepact.engines.engine import QueryFailed
from lakepact.runner.cache import Entries, StateCache
from lakepact.runner.cost import PlannedQuery, bytes_in
from lakepact.sql.builder import TRUE, Sql, joined, sql
from lakepact.sql.metric_query import Row
from lakepact.sql.partitions import KeyValues, Partition, PartitionListing
from lakepact.sql.rows import Rows
from lakepact.sql.scan import MAX_AGGREGATES, Scan, ScanRequest
from lakepact.words import counted

# A longer filter of partitions leaves the aggregates too little room in the query, and saves little.
MAX_FILTER_BYTES = 20_000
# Each distinct count holds a hash table on every thread, and DuckDB slows with the square of their number.
_FREE_SCAN_DISTINCT_COUNTS = 25

States = Mapping[str, Sequence[Row]]  # by the partition's version: for each group, its keys and then its state


@dataclass(frozen=True)
class RequestResult:
    """What is known of one request, from the cache or from scans."""

    rows: Sequence[Row] | None = None  # for each group, in no order: its keys, then its aggregates
    states: States | None = None  # once every partition has one
    reused_from: str | None = None  # when it was measured, if no scan was needed
    failure: QueryFailed | None = None
    cache_entries: Entries = field(default_factory=dict)  # those worth keeping for the next run


@dataclass(frozen=True)
class PlannedRequest:
    request: ScanRequest
    rows_key: str | None  # in the cache
    states_key: str | None
    cached: RequestResult
    listing: PartitionListing | None = None  # if it is measured by partition
    valid_states: States = field(default_factory=dict)  # cached, of the partitions that have not changed


@dataclass(frozen=True)
class ScanPlan:
    rows: Rows
    requests: Mapping[str, PlannedRequest]
    scans: Sequence[Scan]
    listing: PartitionListing | None  # if any request is measured by partition

    def whole_table_scans(self, names: Iterable[str]) -> list[Scan]:
        """Those that would answer the requests with nothing cached."""
        by_relation: dict[Hashable, dict[str, ScanRequest]] = defaultdict(dict)
        for name in names:
            request = self.requests[name].request
            by_relation[request.scan_key][name] = request
        return [scan for requests in by_relation.values() for scan in Scan(self.rows, requests).within_limits()]

    def possible_queries(self) -> list[PlannedQuery]:
        """Those that follow the scans if some states turn out not to merge."""
        read_whole = {name for scan in self.scans if scan.only is None for name in scan.requests}
        names = [name for name, planned in self.requests.items() if name not in read_whole and _may_not_merge(planned)]
        queries = [*map(scan_query, self.whole_table_scans(names))]
        has_constants = any(self.requests[name].request.is_user_sql for name in names)
        return [*queries, constants_query([sql("NULL")])] if has_constants else queries  # they are not known yet


def plan_scans(
    rows: Rows, requests: Mapping[str, ScanRequest], cache: StateCache, max_distinct_counts: int = MAX_AGGREGATES
) -> ScanPlan:
    if not rows.dialect.prefers_one_scan:
        max_distinct_counts = min(max_distinct_counts, _FREE_SCAN_DISTINCT_COUNTS)
    planned = {name: plan_request(rows, request, cache) for name, request in requests.items()}
    listing = next((entry.listing for entry in planned.values() if entry.listing), None)
    batches: dict[tuple[Hashable, frozenset[Partition] | None], list[str]] = defaultdict(list)
    for name, entry in planned.items():
        if entry.cached.rows is None and entry.cached.states is None:
            # Where a second scan is free, it costs less than computing every aggregate both by partition and in all.
            is_apart = entry.listing is None and not rows.dialect.prefers_one_scan
            batches[(entry.request.scan_key, is_apart), _partitions_to_read(entry)].append(name)
    scans: list[Scan] = []
    joins_last = sorted(batches.items(), key=lambda batch: requests[batch[1][0]].joined is not None)
    for (_, only), names in joins_last:
        scan = Scan(rows, {name: requests[name] for name in names})
        if listing and any(planned[name].listing for name in names):
            scan = replace(scan, listing=listing, only=only and listing.matched_by_filter_for(only))
        scans += scan.within_limits(max_distinct_counts)
    return ScanPlan(rows, planned, scans, listing)


def plan_request(rows: Rows, request: ScanRequest, cache: StateCache) -> PlannedRequest:
    """Finds what the cache has for it, and is still valid."""
    table, state, timing = rows.table, request.state, request.time_dependence

    def key(aggregates: Sequence[Sql], *, by_partition: bool) -> str | None:
        inputs = [*(timing.cache_key if timing else aggregates), joined(request.group_by), request.joined or TRUE]
        tables = [table, *request.other_tables]
        return None if request.is_sensitive else cache.key([*inputs, rows.in_slice], tables, by_partition=by_partition)

    def is_valid(groups: Sequence[Row]) -> bool:
        return timing is None or all(timing.is_still_valid(group[len(request.group_by) :]) for group in groups)

    rows_key = key(request.aggregates, by_partition=False)
    states_key = key(state.aggregates, by_partition=True) if state else None
    cached_rows, cached_states = cache.rows(rows_key), cache.partitions(states_key)
    # The states are kept even while they are not needed, for the table's next change.
    entries: Entries = {states_key: cached_states} if states_key and cached_states else {}
    planned = PlannedRequest(request, rows_key, states_key, RequestResult(cache_entries=entries))
    if rows_key and cached_rows and is_valid(cached_rows.rows):
        entries = {**entries, rows_key: cached_rows}
        return replace(planned, cached=RequestResult(cached_rows.rows, None, cached_rows.measured_at, None, entries))
    if not (state and states_key and (table.partition_columns or table.file_index or state.outlives_result)):
        return planned
    listing = table.partition_listing()
    if not (listing and listing.partitions and (listing.keys or state.outlives_result)):
        return planned
    if cached_states is None:
        return replace(planned, listing=listing)
    if not cached_states.states:  # an earlier run found too many groups to keep by partition
        return planned
    found = ((partition.version, cached_states.states.get(partition.version)) for partition in listing.partitions)
    valid = {
        version: groups
        for version, groups in found
        if groups is not None and is_valid(groups)
        if all(state.is_complete(group[len(request.group_by) :]) for group in groups)
    }
    if len(valid) < len(listing.partitions):
        return replace(planned, listing=listing, valid_states=valid)
    return replace(
        planned, listing=listing, cached=RequestResult(None, valid, cached_states.measured_at, None, entries)
    )


def _partitions_to_read(planned: PlannedRequest) -> frozenset[Partition] | None:
    """None for the whole table."""
    if planned.listing is None or not planned.valid_states:
        return None
    changed = frozenset(other for other in planned.listing.partitions if other.version not in planned.valid_states)
    return changed if len(planned.listing.filter_for(changed).text.encode()) <= MAX_FILTER_BYTES else None


def merge_states(request: ScanRequest, states: States) -> dict[KeyValues, Row] | None:
    """Each group's aggregates. Any may be a constant for the engine to evaluate. None if only a scan can tell."""
    width = len(request.group_by)
    groups: dict[KeyValues, list[Row]] = defaultdict(list, {} if width else {(): []})  # an empty table has a total
    for row in (row for rows in states.values() for row in rows):
        groups[tuple(row[:width])].append(row[width:])
    merged = {}
    for keys, rows in groups.items():
        if request.state is None or (values := request.state.merge(rows)) is None:
            return None
        merged[keys] = [values] if isinstance(values, Sql) else values
    return merged


def _may_not_merge(planned: PlannedRequest) -> bool:
    state, cached = planned.request.state, planned.cached
    if cached.rows is not None or state is None or state.always_merges:
        return False
    merged = None if cached.states is None else merge_states(planned.request, cached.states)
    return merged is None or any(isinstance(value, Sql) for values in merged.values() for value in values)


def scan_query(scan: Scan) -> PlannedQuery:
    def max_bytes() -> int | None:
        own = sum(partition.size for partition in scan.only) if scan.only else bytes_in([scan.rows.table])
        others = bytes_in(next(iter(scan.requests.values())).other_tables)  # the requests share one join
        return None if own is None or others is None else own + others

    partitions = f" {counted(len(scan.only), 'partition')}" if scan.only else ""
    checks = sum(not request.is_optional for request in scan.requests.values())
    purpose = counted(checks, "check") if checks else "counts by period"
    return PlannedQuery(scan.query, f"scanning{partitions} for {purpose}", max_bytes)


def constants_query(constants: Sequence[Sql]) -> PlannedQuery:
    return PlannedQuery(sql("SELECT {}", joined(constants)), "working out rules from stored values", lambda: 0)
