"""Carry out a plan, so that no check's error takes another with it."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from lakepact.engines.protocol import LimitReached, QueryFailed
from lakepact.queries.parts import Part, Values
from lakepact.queries.portable import stops
from lakepact.queries.probe import QueryProbe, Row, ScanProbe
from lakepact.queries.rows import Rows
from lakepact.queries.scans import Scan
from lakepact.queries.sql import TRUE, Sql, all_of, any_of
from lakepact.queries.views import undeclared_names
from lakepact.results.measurement import Measurement, Outcome, Unmeasured
from lakepact.results.runs import PartitionCounts
from lakepact.results.secrecy import engine_message
from lakepact.words import shortened
from lakepact.workflows.suite.meter import Meter, Question
from lakepact.workflows.suite.plan import Plan, Task, working_out


class Execution:
    def __init__(self, plan: Plan, meter: Meter) -> None:
        self._plan, self._tasks, self._meter = plan, plan.tasks, meter
        self._outcomes: dict[str, Outcome] = {}
        self._is_readable = False  # some query on the table has worked
        self._unread = {key for scan in plan.scans for key in scan.probes}
        self._parts_read: set[Part] = set()

    @property
    def partition_counts(self) -> PartitionCounts | None:
        inventory = self._plan.inventory
        return PartitionCounts(len(inventory.parts), len(self._parts_read)) if inventory and inventory.keys else None

    def measure(self) -> dict[str, Outcome]:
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
                found = task.probe if isinstance(task.probe, QueryProbe) else task.probe.read(task.total or ())
                found = self._run_alone(clause_id, found) if isinstance(found, QueryProbe) else found
                self._outcomes[clause_id] = self._with_samples(clause_id, found)
        return self._outcomes

    def _waiting(self) -> list[str]:
        scanning = (key for key, task in self._tasks.items() if isinstance(task.probe, ScanProbe))
        return [key for key in scanning if self._tasks[key].total is None and key not in self._outcomes]

    def _scan(self, scan: Scan) -> None:
        try:
            found = scan.read(self._meter.ask(self._plan.question_for(scan)))
        except QueryFailed as failure:
            for smaller in self._after_failure(scan, failure):
                self._scan(smaller)
            return
        self._is_readable = True
        groups = next(iter(found.by_part.values()), {})
        expected = (scan.only or scan.inventory.parts) if scan.inventory and found.by_part else ()
        are_known = groups.keys() <= {part.values for part in expected}
        if scan.only and not (
            are_known and all(part.values in groups or self._may_be_empty(part) for part in expected)
        ):
            self._scan(replace(scan, only=None))  # the engine does not see the partitions as we do
            return
        for task in () if are_known else self._tasks.values():
            task.shelf.distrust()  # it reads files that we did not list, so we would not see those change
        self._unread -= scan.probes.keys()
        self._parts_read.update(expected if scan.joined is None else ())
        for clause_id, probe in scan.probes.items():
            task = self._tasks[clause_id]
            task.measured_at = None
            if (by_part := found.by_part.get(clause_id)) is not None:
                self._take_parts(task, probe, by_part, expected if are_known else None)
            if clause_id in found.totals:
                self._take_total(task, probe, found.totals[clause_id])

    def _may_be_empty(self, part: Part) -> bool:
        return part.has_deletions or self._plan.rows.in_slice != TRUE

    def _take_parts(
        self, task: Task, probe: ScanProbe, found: Mapping[Values, Row], read: Collection[Part] | None
    ) -> None:
        if read is None:  # the whole table was read, so they still add up; but we cannot tell which is which
            task.parts = {str(at): row for at, row in enumerate(found.values())}
            return
        task.parts |= {part.version: found.get(part.values, ()) for part in read}
        task.shelf.keep_by_part(task.asked(probe, by_part=True), task.parts)

    def _take_total(self, task: Task, probe: ScanProbe, total: Row) -> None:
        task.total = total
        if not isinstance(probe.read(total), Unmeasured):  # else it may be any value of the data
            task.shelf.keep(task.asked(probe), [total])

    def _merge_parts(self, *, may_ask: bool = True) -> None:
        constants: dict[str, tuple[ScanProbe, Sql]] = {}
        for clause_id in self._waiting():
            task = self._tasks[clause_id]
            if isinstance(probe := task.probe, ScanProbe) and probe.by_part and clause_id not in self._unread:
                merged = probe.by_part.merge([*filter(None, task.parts.values())])
                if isinstance(merged, Sql):
                    constants[clause_id] = probe, merged
                elif merged is not None:
                    self._take_total(task, probe, merged)
        if constants and may_ask:
            with suppress(QueryFailed):  # a scan then finds which one fails
                values = self._meter.ask(working_out([each for _, each in constants.values()]))[0]
                for (clause_id, (probe, _)), value in zip(constants.items(), values, strict=True):
                    self._take_total(self._tasks[clause_id], probe, [value])

    def _after_failure(self, scan: Scan, failure: QueryFailed) -> list[Scan]:
        """Smaller scans, until the guilty check stands alone. Raises the failure if none would work."""
        if failure.is_out_of_resources and (lighter := scan.lighter()):
            return lighter
        clause_ids = [*scan.probes]
        if failure.stops_every_query and not failure.is_out_of_resources:
            if scan.joined is None:
                raise failure
            self._outcomes |= {key: unverified(failure, self._tasks[key].read) for key in clause_ids}
            return []
        # A user's own SQL is the likeliest cause.
        rules = [key for key in clause_ids if scan.probes[key].alone]
        if 0 < len(rules) < len(clause_ids):
            return [scan.of([key for key in clause_ids if key not in rules]), scan.of(rules)]
        # These stop whatever reads their column, and say nothing of the other columns.
        is_of_one_column = any(stop in failure.detail for stop in (stops.CUT, stops.NANOSECONDS_ON_ATHENA))
        if not (self._is_readable or rules or scan.joined or failure.is_out_of_resources or is_of_one_column):
            whole = self._plan.question_for(scan)
            self._meter.ask(Question(scan.reading_every_column(), "looking for what failed", whole.most_bytes))
            self._is_readable = True
        if half := len(clause_ids) // 2:
            return [scan.of(clause_ids[:half]), scan.of(clause_ids[half:])]
        task = self._tasks[clause_ids[0]]
        if alone := scan.probes[clause_ids[0]].alone:
            task.probe = alone
        elif scan.inventory:
            return [scan.ungrouped()]
        else:
            self._outcomes[clause_ids[0]] = unverified(failure, task.read)
        return []

    def _take_late_samples(self) -> None:
        wanted, totals = {}, {key: task.total for key, task in self._tasks.items() if task.total}
        for clause_id, total in totals.items():
            task = self._tasks[clause_id]
            if (
                isinstance(probe := task.probe, ScanProbe)
                and probe.late_samples
                and task.is_broken_by(probe.read(total))
            ):
                wanted[clause_id] = replace(probe, aggregates=[probe.late_samples])
        offends, rows = any_of(*(each.offends or TRUE for each in wanted.values())), self._plan.rows
        for scan in Scan(replace(rows, in_slice=all_of(rows.in_slice, offends)), wanted).within_limits():
            with suppress(QueryFailed):  # the verdicts stand without them
                answer = self._meter.ask(replace(self._plan.question_for(scan), doing="sampling"))
                for clause_id, entries in scan.read(answer).totals.items():
                    self._tasks[clause_id].total = [*totals[clause_id][:-1], *entries]

    def _run_alone(self, clause_id: str, probe: QueryProbe) -> Outcome:
        task = self._tasks[clause_id]
        if kept := task.shelf.answer([probe.sql]):
            return probe.read(kept.rows)
        task.measured_at = None
        try:
            rows = self._meter.ask(self._plan.question_of(clause_id, probe.sql, passes=probe.passes))
        except QueryFailed as failure:
            return unverified(failure, task.read)
        if isinstance(found := probe.read(rows), Measurement):
            task.shelf.keep([probe.sql], rows)
        return found

    def _with_samples(self, clause_id: str, found: Outcome) -> Outcome:
        task = self._tasks[clause_id]
        if not ((samples := task.probe.samples) and isinstance(found, Measurement) and task.is_broken_by(found)):
            return found
        with suppress(QueryFailed):  # the verdict stands without them
            kept = task.shelf.answer([samples.sql])
            rows = kept.rows if kept else self._meter.ask(self._plan.question_of(clause_id, samples.sql, "sampling"))
            if not kept:
                task.shelf.keep([samples.sql], rows)
            return replace(found, samples=tuple(map(samples.read, rows)))
        return found


def unverified(failure: QueryFailed, read: Sequence[Rows]) -> Unmeasured:
    detail = shortened(" ".join(failure.detail.split()), 400)
    if not failure.may_quote_data:
        return Unmeasured(f"{failure.kind}: {detail}")
    if why := next((each for each in stops.ALL if each in failure.detail), None):
        return Unmeasured(why)
    if any(map(_has_secrets, read)):
        withheld = "the engine's message is withheld, since it may quote a sensitive or undeclared column"
        return Unmeasured(f"the query failed with {failure.kind}; {withheld}")
    return Unmeasured(f"the query failed with {failure.kind}{engine_message(detail)}")


def _has_secrets(rows: Rows) -> bool:
    is_undeclared = bool(undeclared_names(rows.object.fields, rows.table.columns))
    return is_undeclared or any(each.is_sensitive for each in rows.object.walk())
