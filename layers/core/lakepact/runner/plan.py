"""What a run must still ask for, given what is stored, and the most that this can cost."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from lakepact.checks.metrics import Check
from lakepact.results.cost import dollars_for
from lakepact.results.measurement import Measurement
from lakepact.results.verdicts import broken_thresholds
from lakepact.runner.cache import CheckCache
from lakepact.runner.cost import PlannedQuery
from lakepact.sql.builder import TRUE, Sql, joined, sql
from lakepact.sql.metric_query import MetricQuery, Row, SampleQuery, ScanAggregates, StandaloneQuery
from lakepact.sql.partitions import Partition, PartitionListing
from lakepact.sql.rows import Rows
from lakepact.sql.scan import Scan
from lakepact.sql.table import Table
from lakepact.words import counted

# A longer choice of partitions leaves the checks too little room, and saves little.
MAX_CHOICE_BYTES = 20_000


@dataclass
class Task:
    """One check that needs data."""

    check: Check
    metric_query: ScanAggregates | StandaloneQuery
    read: Sequence[Rows]  # the objects that it reads; for a scan, its own first
    cache: CheckCache
    total: Row | None = None  # a scan's values for the whole table
    parts: dict[str, Row] = field(default_factory=dict)  # and for each part, by its version
    measured_at: str | None = None  # if all of it was stored

    def is_broken_by(self, found: MetricQuery) -> bool:
        return isinstance(found, Measurement) and bool(broken_thresholds(self.check, found))

    def asked(self, metric_query: ScanAggregates, *, by_partition: bool = False) -> list[Sql]:
        """All the SQL that its values depend on."""
        aggregates = metric_query.state.aggregates if by_partition and metric_query.state else metric_query.aggregates
        asked = metric_query.time_dependence.cache_key if metric_query.time_dependence else aggregates
        return [sql("by part" if by_partition else "whole"), *asked, metric_query.joined or TRUE, self.read[0].in_slice]


class Plan:
    def __init__(self, rows: Rows, tasks: dict[str, Task]) -> None:
        self.rows, self.tasks = rows, tasks
        self.partition_listing: PartitionListing | None = None  # if any check goes by part
        self.scans: list[Scan] = []
        wanted: dict[tuple[Sql | None, frozenset[Partition] | None], dict[str, ScanAggregates]] = defaultdict(dict)
        grouped = set()
        for clause_id, task in tasks.items():
            if isinstance(metric_query := task.metric_query, StandaloneQuery):
                self._load_result(task, metric_query)
                continue
            if self._load_total(task, metric_query):
                continue
            missing = self._load_partitions(task, metric_query)
            if missing != frozenset():
                only = missing if missing and self._can_choose(missing) else None
                wanted[metric_query.joined, only][clause_id] = metric_query
                grouped |= {(metric_query.joined, only)} if missing else set()
        for (relation, only), metric_queries in sorted(wanted.items(), key=lambda each: each[0][0] is not None):
            partition_listing = self.partition_listing if (relation, only) in grouped else None
            chosen = partition_listing.chosen_with(only) if partition_listing and only else None
            self.scans += Scan(rows, metric_queries, partition_listing, chosen).within_limits()

    def _load_result(self, task: Task, metric_query: StandaloneQuery) -> bool:
        cached = task.cache.answer([metric_query.sql])
        task.measured_at = cached.measured_at if cached else None
        return cached is not None

    def _load_total(self, task: Task, metric_query: ScanAggregates) -> bool:
        if metric_query.state:
            task.cache.by_partition(
                task.asked(metric_query, by_partition=True)
            )  # so that they are kept for the next change
        if metric_query.standalone and self._load_result(task, metric_query.standalone):
            task.metric_query = metric_query.standalone
            return True
        cached = task.cache.answer(task.asked(metric_query))
        if cached and (
            metric_query.time_dependence is None or metric_query.time_dependence.is_still_valid(cached.rows[0])
        ):
            task.total, task.measured_at = cached.rows[0], cached.measured_at
        return task.total is not None

    def _load_partitions(self, task: Task, metric_query: ScanAggregates) -> frozenset[Partition] | None:
        """Those that must be read. None if the check does not go by part."""
        table, is_worth_one_part = (
            self.rows.table,
            metric_query.state and metric_query.state.outlives_result,
        )
        is_wanted = metric_query.state and task.cache.is_open and (table.partition_columns or is_worth_one_part)
        partition_listing = table.partition_listing() if is_wanted else None
        if not (partition_listing and partition_listing.parts and (partition_listing.keys or is_worth_one_part)):
            return None
        self.partition_listing = partition_listing
        if cached := task.cache.by_partition(task.asked(metric_query, by_partition=True)):
            found = ((part.version, cached.rows.get(part.version)) for part in partition_listing.parts)
            holds = metric_query.time_dependence.is_still_valid if metric_query.time_dependence else bool
            task.parts = {version: row for version, row in found if row is not None and (not row or holds(row))}
            task.measured_at = cached.measured_at if len(task.parts) == len(partition_listing.parts) else None
        return frozenset(part for part in partition_listing.parts if part.version not in task.parts)

    def _can_choose(self, parts: frozenset[Partition]) -> bool:
        if self.partition_listing is None or len(parts) == len(self.partition_listing.parts):
            return False
        return len(self.partition_listing.choosing(parts).text.encode()) <= MAX_CHOICE_BYTES

    def plan_scan(self, scan: Scan) -> PlannedQuery:
        of_parts = f" {counted(len(scan.only), 'partition')}" if scan.only else ""
        others = [rows.table for key in scan.metric_queries for rows in self.tasks[key].read[1:]] if scan.joined else []

        def most_bytes() -> int | None:
            own = sum(part.size for part in scan.only) if scan.only else _size(self.rows.table)
            return _sum([own, *map(_size, others[:1])])

        return PlannedQuery(
            scan.query, f"scanning{of_parts} for {counted(len(scan.metric_queries), 'check')}", most_bytes
        )

    def plan_query(self, clause_id: str, query: Sql, doing: str = "checking", passes: int = 1) -> PlannedQuery:
        """A check's own query."""

        def most_bytes() -> int | None:
            tables = {rows.table.relation.text: rows.table for rows in self.tasks[clause_id].read}
            times = {text: passes * max(1, query.text.count(text)) for text in tables}
            return _sum([size and size * times[text] for text, table in tables.items() for size in [_size(table)]])

        return PlannedQuery(query, f"{doing} {clause_id}", most_bytes)

    def scans_of_whole(self, clause_ids: Sequence[str]) -> Iterator[Scan]:
        by_relation: dict[Sql | None, dict[str, ScanAggregates]] = defaultdict(dict)
        for clause_id in clause_ids:
            if isinstance(metric_query := self.tasks[clause_id].metric_query, ScanAggregates):
                by_relation[metric_query.joined][clause_id] = metric_query
        return (
            scan for metric_queries in by_relation.values() for scan in Scan(self.rows, metric_queries).within_limits()
        )

    def queries_of(self, clause_ids: Sequence[str]) -> list[Sql]:
        """Those that would measure the checks with nothing stored."""
        own = (
            metric_query.sql
            for key in clause_ids
            if isinstance(metric_query := self.tasks[key].metric_query, StandaloneQuery)
        )
        return [*(scan.query for scan in self.scans_of_whole(clause_ids)), *own]

    @property
    def certain(self) -> list[PlannedQuery]:
        own = {
            key: task.metric_query for key, task in self.tasks.items() if isinstance(task.metric_query, StandaloneQuery)
        }
        return [
            *map(self.plan_scan, self.scans),
            *(
                self.plan_query(key, metric_query.sql, passes=metric_query.passes)
                for key, metric_query in own.items()
                if not self.tasks[key].measured_at
            ),
        ]

    @property
    def possible(self) -> list[PlannedQuery]:
        """Asked only if the answers so far call for them. Retries after a failure are not among them."""
        read_whole = {key for scan in self.scans if scan.only is None for key in scan.metric_queries}
        scanned = {key for scan in self.scans for key in scan.metric_queries}
        unmerged = [
            key for key, task in self.tasks.items() if key not in read_whole and self._may_not_merge(key, scanned)
        ]
        planned_queries = [*map(self.plan_scan, self.scans_of_whole(unmerged))]
        if any(
            isinstance(metric_query := self.tasks[key].metric_query, ScanAggregates) and metric_query.standalone
            for key in unmerged
        ):
            planned_queries.append(working_out([sql("NULL")]))  # its constants are not known yet
        for key, task in self.tasks.items():
            follow_up, samples = self._afterwards(task)
            for query, doing in ((follow_up, "checking"), (samples and samples.sql, "sampling")):
                planned_queries += (
                    [self.plan_query(key, query, doing)] if query and not task.cache.answer([query]) else []
                )
        return planned_queries

    def _may_not_merge(self, clause_id: str, scanned: set[str]) -> bool:
        task = self.tasks[clause_id]
        by_partition = (
            task.metric_query.state if isinstance(task.metric_query, ScanAggregates) and task.total is None else None
        )
        if by_partition is None or by_partition.always_merges:
            return False
        return clause_id in scanned or not isinstance(by_partition.merge([*filter(None, task.parts.values())]), list)

    def _afterwards(self, task: Task) -> tuple[Sql | None, SampleQuery | None]:
        if isinstance(metric_query := task.metric_query, StandaloneQuery):
            cached = task.cache.answer([metric_query.sql])
            found: MetricQuery | None = metric_query.read(cached.rows) if cached else None
        else:
            found = metric_query.read(task.total) if task.total else None
        if not isinstance(found, Measurement):
            return metric_query.follow_up if isinstance(metric_query, ScanAggregates) else None, metric_query.samples
        return None, metric_query.samples if task.is_broken_by(found) else None


def working_out(constants: Sequence[Sql]) -> PlannedQuery:
    return PlannedQuery(sql("SELECT {}", joined(constants)), "working out rules from stored values", lambda: 0)


def most_dollars(planned_queries: Sequence[PlannedQuery]) -> Decimal | None:
    sizes = [planned.most_bytes() for planned in planned_queries]
    return None if None in sizes else sum((dollars_for(size or 0) for size in sizes), Decimal(0))


def _size(table: Table) -> int | None:
    partition_listing = table.partition_listing()
    return partition_listing.size if partition_listing else None


def _sum(sizes: list[int | None]) -> int | None:
    return None if None in sizes else sum(filter(None, sizes))
