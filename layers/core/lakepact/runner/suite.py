"""Run a suite's checks on its engine, in the fewest queries, and say exactly which data the result is about."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial

from lakepact.checks.metrics import QueryValue
from lakepact.contracts.compiler import Contract, Suite
from lakepact.engines.engine import Engine, EngineFor, QueryFailed
from lakepact.errors import CannotVerify, Unavailable
from lakepact.model.fields import SchemaObject
from lakepact.model.targets import Target, Unresolved
from lakepact.model.types import ColumnType
from lakepact.results.cost import over_budget
from lakepact.results.explanations import ExplainedQuery, SuitePlan
from lakepact.results.masking import without_sensitive_folders
from lakepact.results.measurement import Measurement, Outcome, Unmeasured
from lakepact.results.runs import SuiteRun
from lakepact.results.verdicts import ClauseResult, judge
from lakepact.runner.cache import StateCache
from lakepact.runner.cost import CostTracker
from lakepact.runner.execution import Execution, unverified
from lakepact.runner.plan import Plan, Task, most_dollars
from lakepact.runner.unchecked_files import compared_in, with_doubts
from lakepact.sources.glue.known_commits import with_known_commits
from lakepact.sources.glue.listed_table import ListedTable, Needs
from lakepact.sql.metrics.builders import metric_query_for
from lakepact.sql.partitions import digest
from lakepact.sql.rows import Rows
from lakepact.sql.table import Table
from lakepact.storage.measurements import MeasurementStore


@dataclass
class RunContext:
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
        from lakepact.sql.user.slices import narrowed  # sqlglot is slow to import

        try:
            return narrowed(rows, of.slice)
        except CannotVerify as why:
            raise CannotVerify(f"the lakepact.where of {of.name} cannot be applied: {why}") from None

    def _partitions_in_slice(
        self, of: SchemaObject, keys: Mapping[str, ColumnType], partitions: Sequence[Mapping[str, str | None]]
    ) -> set[int]:
        from lakepact.sources.glue.partitions_in_slice import partitions_in_slice  # sqlglot is slow to import

        return partitions_in_slice(of, self.as_of, keys, partitions)


def _or_why_not(opening: Callable[[], Table]) -> Table | CannotVerify:
    try:
        return opening()
    except CannotVerify as why:
        return why


def run_suite(
    contract: Contract, suite: Suite, run_context: RunContext, only: Collection[str] | None = None
) -> SuiteRun:
    """Raises Unavailable if the same run may work later. Every other trouble is part of the result."""
    chosen = replace(suite, checks={key: check for key, check in suite.checks.items() if only is None or key in only})
    try:
        run = _Run(contract, chosen, run_context)
    except CannotVerify as why:
        return unverified_run(contract, chosen, run_context, str(why))
    return without_sensitive_folders(run.execute(suite.checks.keys() - chosen.checks), _objects(contract))


def explain_suite(contract: Contract, suite: Suite, run_context: RunContext) -> SuitePlan:
    """Opens its tables, and reads none."""
    try:
        plan = _Run(contract, suite, run_context).explained()
    except (CannotVerify, Unavailable) as why:
        target = run_context.target_of(suite.object)
        plan = SuitePlan(suite.name, None if isinstance(target, Unresolved) else str(target), obstacle=str(why))
    obstacle = [ClauseResult("", "", "unverified", reason=plan.obstacle)]
    as_run = SuiteRun("", run_context.as_of, obstacle, plan.target, queries=[query.sql for query in plan.queries])
    safe = without_sensitive_folders(as_run, _objects(contract))
    queries = [replace(each, sql=text) for each, text in zip(plan.queries, safe.queries, strict=True)]
    return replace(plan, target=safe.target, queries=queries, obstacle=safe.clauses[0].reason)


def _objects(contract: Contract) -> list[SchemaObject]:
    return [suite.object for suite in contract.suites]


def unverified_run(contract: Contract, suite: Suite, run_context: RunContext, reason: str) -> SuiteRun:
    clauses = [clause for clause in contract.clauses if clause.id in suite.checks and not clause.depends_on_storage]
    judged = [judge(clause, Unmeasured(reason), on_named_snapshot=False) for clause in clauses]
    target = run_context.target_of(suite.object)
    results = [result for result in judged if result]
    run = SuiteRun(
        suite.name, run_context.as_of, results, target=None if isinstance(target, Unresolved) else str(target)
    )
    return without_sensitive_folders(run, [suite.object])


class _Run:
    def __init__(self, contract: Contract, suite: Suite, run_context: RunContext) -> None:
        """Raises CannotVerify if the suite's own table cannot be opened."""
        self._contract, self._suite, self._context = contract, suite, run_context
        self._engine = run_context.engine_for(run_context.target_of(suite.object))
        self._compared = compared_in(contract) if self._engine.dialect.is_billed else frozenset()
        self._rows = run_context.rows(self._engine, suite.object, self._compared)
        self._is_billed = self._engine.dialect.is_billed
        budget = suite.object.settings.values.get("budget")
        self._budget = budget.number if budget and self._is_billed else None
        table = self._rows.table
        key = digest(contract.id, suite.name, table.label, table.version and table.version.definition)
        self._cache = StateCache(run_context.store if self._is_billed else None, key, is_full=run_context.is_full)
        found = {clause_id: self._task(clause_id) for clause_id in suite.checks}
        self._known = {key: each for key, each in found.items() if not isinstance(each, Task)}
        self._plan = Plan(self._rows, {key: each for key, each in found.items() if isinstance(each, Task)})

    def _task(self, clause_id: str) -> Task | Outcome:
        def rows_of(of: SchemaObject) -> Rows:
            read.append(self._context.rows(self._engine, of, self._compared))
            return read[-1]

        check = self._suite.checks[clause_id]
        arrivals_until = self._context.as_of if self._context.is_replay else None
        read = [] if isinstance(check.metric, QueryValue) else [self._rows]
        try:
            metric_query = metric_query_for(check, self._rows, rows_of, arrivals_until)
        except CannotVerify as why:
            return Unmeasured(str(why))
        if isinstance(metric_query, Measurement | Unmeasured):
            return metric_query
        cache = self._cache.cache(clause_id, [each.table for each in read], is_secret=metric_query.is_sensitive)
        return Task(check, metric_query, read, cache)

    def _obstacle(self) -> str | None:
        why = self._budget and over_budget(most_dollars(self._plan.certain), self._budget)
        return f"{why}, so it was not started" if why else None

    def explained(self) -> SuitePlan:
        table, certain = self._rows.table, self._plan.certain
        queries = [
            ExplainedQuery(each.sql.text, each.doing, at < len(certain), each.most_bytes() if self._is_billed else None)
            for at, each in enumerate([*certain, *self._plan.possible])
        ]
        reused = [key for key, task in self._plan.tasks.items() if task.measured_at]
        about = (self._suite.name, table.label, self._engine.name, table.snapshot)
        return SuitePlan(*about, queries, reused, self._is_billed, self._budget, self._obstacle())

    def execute(self, not_due: Collection[str]) -> SuiteRun:
        tracker = CostTracker(
            self._engine, self._budget, lambda doing: self._context.progress(f"{self._suite.name}: {doing}")
        )
        execution, obstacle, own = Execution(self._plan, tracker), self._obstacle(), self._rows.table
        try:
            outcomes = self._all(Unmeasured(obstacle)) if obstacle else self._known | execution.run()
        except QueryFailed as failure:
            outcomes = self._all(unverified(failure, [self._rows]))
        read = {key: [rows.table for rows in task.read] for key, task in self._plan.tasks.items()}
        tables = {id(table): table for each in [[own], *read.values()] for table in each}.values()
        changed = sorted({table.label for table in tables if tracker.queries and _has_changed(table)})
        snapshots = {table.label: None if table.label in changed else table.snapshot for table in tables}
        if not obstacle:
            in_doubt = [key for key, each in read.items() if any(table.label in changed for table in each)]
            self._cache.save(not_due, in_doubt)
        named = {key for key in outcomes if all(snapshots[table.label] for table in read.get(key) or [own])}
        results = self._judged(outcomes, named)
        return SuiteRun(
            self._suite.name,
            self._context.as_of,
            results,
            target=own.label,
            engine=self._engine.name,
            snapshot=snapshots.pop(own.label),
            slice=self._suite.object.slice.text if self._suite.object.slice else None,
            queries=tracker.queries,
            bytes_scanned=tracker.bytes_scanned if self._is_billed else None,
            estimated_dollars=tracker.dollars if self._is_billed else None,
            also_read=snapshots,
            changed=changed,
            reused_queries=[
                query.text for query in self._plan.queries_of([result.id for result in results if result.reused_from])
            ],
            partitions=execution.partition_counts,
        )

    def _judged(self, outcomes: dict[str, Outcome], on_named_snapshots: Collection[str]) -> list[ClauseResult]:
        results = []
        for clause in (clause for clause in self._contract.clauses if clause.id in outcomes):
            outcome, task = outcomes[clause.id], self._plan.tasks.get(clause.id)
            tables = [rows.table for rows in (task and task.read) or [self._rows]]
            outcome, is_in_doubt = with_doubts(self._suite.checks[clause.id], outcome, tables)
            if result := judge(clause, outcome, on_named_snapshot=clause.id in on_named_snapshots and not is_in_doubt):
                reused_from = task.measured_at if task and isinstance(outcome, Measurement) else None
                results.append(replace(result, reused_from=reused_from))
        return results

    def _all(self, violation: Unmeasured) -> dict[str, Outcome]:
        """What the catalog says of a table that was not read is no proof of anything."""
        moot = {
            key: each
            for key, each in self._known.items()
            if isinstance(each, Unmeasured) and each.state != "unverified"
        }
        return {key: moot.get(key, violation) for key in self._suite.checks}


def _has_changed(table: Table) -> bool:
    try:
        return table.has_changed()
    except CannotVerify:  # it is gone
        return True
