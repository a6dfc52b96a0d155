"""Run a suite's checks on its engine, in the fewest queries, and say exactly which data the result is about."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial

from lakepact.contracts.checks import QueryValue
from lakepact.contracts.contract import Contract, Suite
from lakepact.contracts.fields import SchemaObject
from lakepact.contracts.targets import Target, Unresolved
from lakepact.contracts.types import ColumnType
from lakepact.engines.known_commits import with_known_commits
from lakepact.engines.listed_table import ListedTable, Needs
from lakepact.engines.protocol import Engine, EngineFor, QueryFailed, Unavailable
from lakepact.engines.store import MeasurementStore
from lakepact.errors import CannotVerify
from lakepact.queries.parts import digest
from lakepact.queries.planning import probe_for
from lakepact.queries.rows import Rows
from lakepact.queries.table import Table
from lakepact.results.cost import over_budget
from lakepact.results.explanations import PlannedQuery, SuitePlan
from lakepact.results.measurement import Measurement, Outcome, Unmeasured
from lakepact.results.runs import SuiteRun
from lakepact.results.secrecy import without_sensitive_folders
from lakepact.results.verdicts import ClauseResult, judge
from lakepact.workflows.suite.doubts import compared_in, with_doubts
from lakepact.workflows.suite.execution import Execution, unverified
from lakepact.workflows.suite.memory import Memory
from lakepact.workflows.suite.meter import Meter
from lakepact.workflows.suite.plan import Plan, Task, most_dollars


@dataclass
class Occasion:
    """What the suites of one run of a contract share."""

    engine_for: EngineFor
    as_of: datetime
    is_replay: bool = False  # the as-of time was asked for, so files that arrived after it do not count
    targets: Mapping[SchemaObject, Target] = field(default_factory=dict)  # in place of the objects' own
    progress: Callable[[str], None] = lambda _: None
    store: MeasurementStore | None = None  # with none, every run reads everything
    is_full: bool = False  # reuse nothing from the store
    _tables: dict[tuple[Engine, SchemaObject], Table | CannotVerify] = field(default_factory=dict)
    _inspected: dict[tuple[Engine, SchemaObject, frozenset[str]], Table | CannotVerify] = field(default_factory=dict)

    def target_of(self, of: SchemaObject) -> Target:
        return self.targets.get(of, of.target)

    def rows(self, engine: Engine, of: SchemaObject, compared: frozenset[str] = frozenset()) -> Rows:
        """A column in `compared` is read with every digit, even where that takes more work."""
        if (engine, of) not in self._tables:
            self.progress(f"{of.name}: opening")
            self._tables[engine, of] = _or_why_not(
                lambda: with_known_commits(engine.open(self.target_of(of), of), self.store)
            )
        if isinstance(table := self._tables[engine, of], ListedTable):
            if (engine, of, compared) not in self._inspected:
                in_slice = partial(self._partitions_in_slice, of) if of.slice else None
                needs = Needs(self.store, in_slice, compared)
                self._inspected[engine, of, compared] = _or_why_not(partial(table.inspect, table, needs))
            table = self._inspected[engine, of, compared]
        if isinstance(table, CannotVerify):
            raise table
        rounded = table.rounded if isinstance(table, ListedTable) else frozenset()
        rows = Rows(of, table, engine.dialect, self.as_of, rounded=rounded)
        if of.slice is None:
            return rows
        from lakepact.queries.slices import narrowed  # sqlglot is slow to import

        try:
            return narrowed(rows, of.slice)
        except CannotVerify as why:
            raise CannotVerify(f"the lakepact.where of {of.name} cannot be applied: {why}") from None

    def _partitions_in_slice(
        self, of: SchemaObject, keys: Mapping[str, ColumnType], partitions: Sequence[Mapping[str, str | None]]
    ) -> set[int]:
        from lakepact.engines.lake.partitions_in_slice import partitions_in_slice  # sqlglot is slow to import

        return partitions_in_slice(of, self.as_of, keys, partitions)


def _or_why_not(opening: Callable[[], Table]) -> Table | CannotVerify:
    try:
        return opening()
    except CannotVerify as why:
        return why


def run_suite(contract: Contract, suite: Suite, occasion: Occasion, only: Collection[str] | None = None) -> SuiteRun:
    """Raises Unavailable if the same run may work later. Every other trouble is part of the result."""
    chosen = replace(suite, checks={key: check for key, check in suite.checks.items() if only is None or key in only})
    try:
        run = _Run(contract, chosen, occasion)
    except CannotVerify as why:
        return unverified_run(contract, chosen, occasion, str(why))
    return without_sensitive_folders(run.carry_out(suite.checks.keys() - chosen.checks), _objects(contract))


def explain_suite(contract: Contract, suite: Suite, occasion: Occasion) -> SuitePlan:
    """Opens its tables, and reads none."""
    try:
        plan = _Run(contract, suite, occasion).explained()
    except (CannotVerify, Unavailable) as why:
        target = occasion.target_of(suite.object)
        plan = SuitePlan(suite.name, None if isinstance(target, Unresolved) else str(target), obstacle=str(why))
    obstacle = [ClauseResult("", "", "unverified", reason=plan.obstacle)]
    as_run = SuiteRun("", occasion.as_of, obstacle, plan.target, queries=[each.sql for each in plan.queries])
    safe = without_sensitive_folders(as_run, _objects(contract))
    queries = [replace(each, sql=text) for each, text in zip(plan.queries, safe.queries, strict=True)]
    return replace(plan, target=safe.target, queries=queries, obstacle=safe.clauses[0].reason)


def _objects(contract: Contract) -> list[SchemaObject]:
    return [each.object for each in contract.suites]


def unverified_run(contract: Contract, suite: Suite, occasion: Occasion, reason: str) -> SuiteRun:
    clauses = [clause for clause in contract.clauses if clause.id in suite.checks and not clause.depends_on_storage]
    judged = [judge(clause, Unmeasured(reason), on_named_snapshot=False) for clause in clauses]
    target = occasion.target_of(suite.object)
    results = [result for result in judged if result]
    run = SuiteRun(suite.name, occasion.as_of, results, target=None if isinstance(target, Unresolved) else str(target))
    return without_sensitive_folders(run, [suite.object])


class _Run:
    def __init__(self, contract: Contract, suite: Suite, occasion: Occasion) -> None:
        """Raises CannotVerify if the suite's own table cannot be opened."""
        self._contract, self._suite, self._occasion = contract, suite, occasion
        self._engine = occasion.engine_for(occasion.target_of(suite.object))
        self._compared = compared_in(contract) if self._engine.dialect.is_billed else frozenset()
        self._rows = occasion.rows(self._engine, suite.object, self._compared)
        self._is_billed = self._engine.dialect.is_billed
        budget = suite.object.settings.values.get("budget")
        self._budget = budget.number if budget and self._is_billed else None
        table = self._rows.table
        key = digest(contract.id, suite.name, table.label, table.version and table.version.definition)
        self._memory = Memory(occasion.store if self._is_billed else None, key, is_full=occasion.is_full)
        found = {clause_id: self._task(clause_id) for clause_id in suite.checks}
        self._known = {key: each for key, each in found.items() if not isinstance(each, Task)}
        self._plan = Plan(self._rows, {key: each for key, each in found.items() if isinstance(each, Task)})

    def _task(self, clause_id: str) -> Task | Outcome:
        def rows_of(of: SchemaObject) -> Rows:
            read.append(self._occasion.rows(self._engine, of, self._compared))
            return read[-1]

        check = self._suite.checks[clause_id]
        arrivals_until = self._occasion.as_of if self._occasion.is_replay else None
        read = [] if isinstance(check.measure, QueryValue) else [self._rows]
        try:
            probe = probe_for(check, self._rows, rows_of, arrivals_until)
        except CannotVerify as why:
            return Unmeasured(str(why))
        if isinstance(probe, Measurement | Unmeasured):
            return probe
        shelf = self._memory.shelf(clause_id, [each.table for each in read], is_secret=probe.is_secret)
        return Task(check, probe, read, shelf)

    def _obstacle(self) -> str | None:
        why = self._budget and over_budget(most_dollars(self._plan.certain), self._budget)
        return f"{why}, so it was not started" if why else None

    def explained(self) -> SuitePlan:
        table, certain = self._rows.table, self._plan.certain
        queries = [
            PlannedQuery(each.sql.text, each.doing, at < len(certain), each.most_bytes() if self._is_billed else None)
            for at, each in enumerate([*certain, *self._plan.possible])
        ]
        reused = [key for key, task in self._plan.tasks.items() if task.measured_at]
        about = (self._suite.name, table.label, self._engine.name, table.snapshot)
        return SuitePlan(*about, queries, reused, self._is_billed, self._budget, self._obstacle())

    def carry_out(self, not_due: Collection[str]) -> SuiteRun:
        meter = Meter(self._engine, self._budget, lambda doing: self._occasion.progress(f"{self._suite.name}: {doing}"))
        execution, obstacle, own = Execution(self._plan, meter), self._obstacle(), self._rows.table
        try:
            outcomes = self._all(Unmeasured(obstacle)) if obstacle else self._known | execution.measure()
        except QueryFailed as failure:
            outcomes = self._all(unverified(failure, [self._rows]))
        read = {key: [rows.table for rows in task.read] for key, task in self._plan.tasks.items()}
        tables = {id(table): table for each in [[own], *read.values()] for table in each}.values()
        changed = sorted({table.label for table in tables if meter.queries and _has_changed(table)})
        snapshots = {table.label: None if table.label in changed else table.snapshot for table in tables}
        if not obstacle:
            in_doubt = [key for key, each in read.items() if any(table.label in changed for table in each)]
            self._memory.save(not_due, in_doubt)
        named = {key for key in outcomes if all(snapshots[table.label] for table in read.get(key) or [own])}
        results = self._judged(outcomes, named)
        return SuiteRun(
            self._suite.name,
            self._occasion.as_of,
            results,
            target=own.label,
            engine=self._engine.name,
            snapshot=snapshots.pop(own.label),
            slice=self._suite.object.slice.text if self._suite.object.slice else None,
            queries=meter.queries,
            bytes_scanned=meter.bytes_scanned if self._is_billed else None,
            estimated_dollars=meter.dollars if self._is_billed else None,
            also_read=snapshots,
            changed=changed,
            reused_queries=[
                query.text for query in self._plan.queries_of([each.id for each in results if each.reused_from])
            ],
            partitions=execution.partition_counts,
        )

    def _judged(self, outcomes: dict[str, Outcome], on_named_snapshots: Collection[str]) -> list[ClauseResult]:
        results = []
        for clause in (each for each in self._contract.clauses if each.id in outcomes):
            outcome, task = outcomes[clause.id], self._plan.tasks.get(clause.id)
            tables = [rows.table for rows in (task and task.read) or [self._rows]]
            outcome, is_in_doubt = with_doubts(self._suite.checks[clause.id], outcome, tables)
            if result := judge(clause, outcome, on_named_snapshot=clause.id in on_named_snapshots and not is_in_doubt):
                reused_from = task.measured_at if task and isinstance(outcome, Measurement) else None
                results.append(replace(result, reused_from=reused_from))
        return results

    def _all(self, trouble: Unmeasured) -> dict[str, Outcome]:
        """What the catalog says of a table that was not read is no proof of anything."""
        moot = {
            key: each
            for key, each in self._known.items()
            if isinstance(each, Unmeasured) and each.state != "unverified"
        }
        return {key: moot.get(key, trouble) for key in self._suite.checks}


def _has_changed(table: Table) -> bool:
    try:
        return table.has_changed()
    except CannotVerify:  # it is gone
        return True
