"""Carry out a plan, so that no check's error takes another with it."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from lakepact.engines.engine import LimitReached, QueryFailed
from lakepact.results.masking import engine_message
from lakepact.results.measurement import Measurement, Outcome, Unmeasured
from lakepact.results.runs import PartitionCounts
from lakepact.runner.cost import CostTracker, PlannedQuery
from lakepact.runner.plan import Plan, Task, working_out
from lakepact.sql import guards
from lakepact.sql.builder import TRUE, Sql, all_of, any_of
from lakepact.sql.metric_query import Row, ScanAggregates, StandaloneQuery
from lakepact.sql.partitions import Partition, Values
from lakepact.sql.rows import Rows
from lakepact.sql.scan import Scan
from lakepact.sql.user.views import undeclared_names
from lakepact.words import shortened


class Execution:
    def __init__(self, plan: Plan, tracker: CostTracker) -> None:
        self._plan, self._tasks, self._tracker = plan, plan.tasks, tracker
        self._outcomes: dict[str, Outcome] = {}
        self._is_readable = False  # some query on the table has worked
        self._unread = {key for scan in plan.scans for key in scan.metric_queries}
        self._parts_read: set[Partition] = set()

    @property
    def partition_counts(self) -> PartitionCounts | None:
        partition_listing = self._plan.partition_listing
        return (
            PartitionCounts(len(partition_listing.parts), len(self._parts_read))
            if partition_listing and partition_listing.keys
            else None
        )

    def run(self) -> dict[str, Outcome]:
        """Raises QueryFailed if the table is at fault, or if a limit left nothing measured."""
        try:
            for scan in self._plan.scans:
                self._scan(scan)
            self._merge_parts()
            for scan in self._plan.scans_of_whole(self._waiting()):
                self._scan(scan)
        except LimitReached as failure:
            self._merge_parts(may_ask=False)
            if not any(task.total for task in self._tasks.values()):
                raise
            self._outcomes |= dict.fromkeys(self._waiting(), unverified(failure, []))
        self._take_late_samples()
        for clause_id, task in self._tasks.items():
            if clause_id not in self._outcomes:
                found = (
                    task.metric_query
                    if isinstance(task.metric_query, StandaloneQuery)
                    else task.metric_query.read(task.total or ())
                )
                found = self._run_alone(clause_id, found) if isinstance(found, StandaloneQuery) else found
                self._outcomes[clause_id] = self._with_samples(clause_id, found)
        return self._outcomes

    def _waiting(self) -> list[str]:
        scanning = (key for key, task in self._tasks.items() if isinstance(task.metric_query, ScanAggregates))
        return [key for key in scanning if self._tasks[key].total is None and key not in self._outcomes]

    def _scan(self, scan: Scan) -> None:
        try:
            found = scan.read(self._tracker.execute(self._plan.plan_scan(scan)))
        except QueryFailed as failure:
            for smaller in self._after_failure(scan, failure):
                self._scan(smaller)
            return
        self._is_readable = True
        groups = next(iter(found.by_partition.values()), {})
        expected = (scan.only or scan.partition_listing.parts) if scan.partition_listing and found.by_partition else ()
        are_known = groups.keys() <= {part.values for part in expected}
        if scan.only and not (
            are_known and all(part.values in groups or self._may_be_empty(part) for part in expected)
        ):
            self._scan(replace(scan, only=None))  # the engine does not see the partitions as we do
            return
        for task in () if are_known else self._tasks.values():
            task.cache.distrust()  # it reads files that we did not list, so we would not see those change
        self._unread -= scan.metric_queries.keys()
        self._parts_read.update(expected if scan.joined is None else ())
        for clause_id, metric_query in scan.metric_queries.items():
            task = self._tasks[clause_id]
            task.measured_at = None
            if (by_partition := found.by_partition.get(clause_id)) is not None:
                self._take_parts(task, metric_query, by_partition, expected if are_known else None)
            if clause_id in found.totals:
                self._take_total(task, metric_query, found.totals[clause_id])

    def _may_be_empty(self, part: Partition) -> bool:
        return part.has_deletions or self._plan.rows.in_slice != TRUE

    def _take_parts(
        self, task: Task, metric_query: ScanAggregates, found: Mapping[Values, Row], read: Collection[Partition] | None
    ) -> None:
        if read is None:  # the whole table was read, so they still add up; but we cannot tell which is which
            task.parts = {str(at): row for at, row in enumerate(found.values())}
            return
        task.parts |= {part.version: found.get(part.values, ()) for part in read}
        task.cache.save_by_partition(task.asked(metric_query, by_partition=True), task.parts)

    def _take_total(self, task: Task, metric_query: ScanAggregates, total: Row) -> None:
        task.total = total
        if not isinstance(metric_query.read(total), Unmeasured):  # else it may be any value of the data
            task.cache.save(task.asked(metric_query), [total])

    def _merge_parts(self, *, may_ask: bool = True) -> None:
        constants: dict[str, tuple[ScanAggregates, Sql]] = {}
        for clause_id in self._waiting():
            task = self._tasks[clause_id]
            if (
                isinstance(metric_query := task.metric_query, ScanAggregates)
                and metric_query.state
                and clause_id not in self._unread
            ):
                merged = metric_query.state.merge([*filter(None, task.parts.values())])
                if isinstance(merged, Sql):
                    constants[clause_id] = metric_query, merged
                elif merged is not None:
                    self._take_total(task, metric_query, merged)
        if constants and may_ask:
            with suppress(QueryFailed):  # a scan then finds which one fails
                values = self._tracker.execute(working_out([each for _, each in constants.values()]))[0]
                for (clause_id, (metric_query, _)), value in zip(constants.items(), values, strict=True):
                    self._take_total(self._tasks[clause_id], metric_query, [value])

    def _after_failure(self, scan: Scan, failure: QueryFailed) -> list[Scan]:
        """Smaller scans, until the guilty check stands alone. Raises the failure if none would work."""
        if failure.is_out_of_resources and (lighter := scan.lighter()):
            return lighter
        clause_ids = [*scan.metric_queries]
        if failure.stops_every_query and not failure.is_out_of_resources:
            if scan.joined is None:
                raise failure
            self._outcomes |= {key: unverified(failure, self._tasks[key].read) for key in clause_ids}
            return []
        # A user's own SQL is the likeliest cause.
        rules = [key for key in clause_ids if scan.metric_queries[key].standalone]
        if 0 < len(rules) < len(clause_ids):
            return [scan.of([key for key in clause_ids if key not in rules]), scan.of(rules)]
        # These stop whatever reads their column, and say nothing of the other columns.
        is_of_one_column = any(stop in failure.detail for stop in (guards.CUT, guards.NANOSECONDS_ON_ATHENA))
        if not (self._is_readable or rules or scan.joined or failure.is_out_of_resources or is_of_one_column):
            whole = self._plan.plan_scan(scan)
            self._tracker.execute(
                PlannedQuery(scan.reading_every_column(), "looking for what failed", whole.most_bytes)
            )
            self._is_readable = True
        if half := len(clause_ids) // 2:
            return [scan.of(clause_ids[:half]), scan.of(clause_ids[half:])]
        task = self._tasks[clause_ids[0]]
        if alone := scan.metric_queries[clause_ids[0]].standalone:
            task.metric_query = alone
        elif scan.partition_listing:
            return [scan.ungrouped()]
        else:
            self._outcomes[clause_ids[0]] = unverified(failure, task.read)
        return []

    def _take_late_samples(self) -> None:
        wanted, totals = {}, {key: task.total for key, task in self._tasks.items() if task.total}
        for clause_id, total in totals.items():
            task = self._tasks[clause_id]
            if (
                isinstance(metric_query := task.metric_query, ScanAggregates)
                and metric_query.late_samples
                and task.is_broken_by(metric_query.read(total))
            ):
                wanted[clause_id] = replace(metric_query, aggregates=[metric_query.late_samples])
        offends, rows = any_of(*(each.offends or TRUE for each in wanted.values())), self._plan.rows
        for scan in Scan(replace(rows, in_slice=all_of(rows.in_slice, offends)), wanted).within_limits():
            with suppress(QueryFailed):  # the verdicts stand without them
                answer = self._tracker.execute(replace(self._plan.plan_scan(scan), doing="sampling"))
                for clause_id, entries in scan.read(answer).totals.items():
                    self._tasks[clause_id].total = [*totals[clause_id][:-1], *entries]

    def _run_alone(self, clause_id: str, metric_query: StandaloneQuery) -> Outcome:
        task = self._tasks[clause_id]
        if cached := task.cache.answer([metric_query.sql]):
            return metric_query.read(cached.rows)
        task.measured_at = None
        try:
            rows = self._tracker.execute(self._plan.plan_query(clause_id, metric_query.sql, passes=metric_query.passes))
        except QueryFailed as failure:
            return unverified(failure, task.read)
        if isinstance(found := metric_query.read(rows), Measurement):
            task.cache.save([metric_query.sql], rows)
        return found

    def _with_samples(self, clause_id: str, found: Outcome) -> Outcome:
        task = self._tasks[clause_id]
        if not ((samples := task.metric_query.samples) and isinstance(found, Measurement) and task.is_broken_by(found)):
            return found
        with suppress(QueryFailed):  # the verdict stands without them
            cached = task.cache.answer([samples.sql])
            rows = (
                cached.rows
                if cached
                else self._tracker.execute(self._plan.plan_query(clause_id, samples.sql, "sampling"))
            )
            if not cached:
                task.cache.save([samples.sql], rows)
            return replace(found, samples=tuple(map(samples.read, rows)))
        return found


def unverified(failure: QueryFailed, read: Sequence[Rows]) -> Unmeasured:
    detail = shortened(" ".join(failure.detail.split()), 400)
    if not failure.may_quote_data:
        return Unmeasured(f"{failure.kind}: {detail}")
    if why := next((each for each in guards.ALL if each in failure.detail), None):
        return Unmeasured(why)
    if any(map(_has_secrets, read)):
        withheld = "the engine's message is withheld, since it may quote a sensitive or undeclared column"
        return Unmeasured(f"the query failed with {failure.kind}; {withheld}")
    return Unmeasured(f"the query failed with {failure.kind}{engine_message(detail)}")


def _has_secrets(rows: Rows) -> bool:
    is_undeclared = bool(undeclared_names(rows.object.fields, rows.table.columns))
    return is_undeclared or any(each.is_sensitive for each in rows.object.walk())
