"""Run one object's checks: load the cache, plan, execute, judge, save. The result names the data that was read."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial

from msgspec import structs

from lakepact.contracts.compiler import Contract, Suite
from lakepact.engines.engine import Engine
from lakepact.errors import CannotVerify, Unavailable
from lakepact.model.fields import SchemaObject
from lakepact.results.cost import over_budget
from lakepact.results.explanations import ExplainedQuery, SuitePlan
from lakepact.results.masking import plan_without_sensitive_folders, without_sensitive_folders
from lakepact.results.measurement import Measurement, Unmeasured
from lakepact.results.runs import Snapshot, SuiteRun
from lakepact.results.verdicts import ClauseResult, hidden_ages, judge
from lakepact.runner.breakdown.locating import possible_breakdowns
from lakepact.runner.cache import StateCache, save_cache
from lakepact.runner.catalog_queries import with_catalog_queries
from lakepact.runner.caveats import compared_columns, with_caveats
from lakepact.runner.context import RunContext
from lakepact.runner.cost import CostTracker, budget_of, max_dollars
from lakepact.runner.execution import Execution, execute, not_executed
from lakepact.runner.known_offenders import possible_comparisons, with_known_offenders
from lakepact.runner.plan import Plan, plan_checks
from lakepact.runner.watching import judge_loads
from lakepact.sql.rows import Rows
from lakepact.sql.table import Table


def run_suite(
    contract: Contract, suite: Suite, run_context: RunContext, only: Collection[str] | None = None
) -> SuiteRun:
    """Raises Unavailable if the same run may work later. Every other problem is part of the result."""
    due = replace(suite, checks={key: check for key, check in suite.checks.items() if only is None or key in only})
    try:
        engine, plan = _plan(contract, due, run_context)
    except CannotVerify as why:
        return unverified_run(contract, due, run_context, str(why))

    budget = budget_of(suite.object, engine)
    tracker = CostTracker(engine, budget, lambda purpose: run_context.progress(f"{suite.name}: {purpose}"))
    obstacle = _budget_obstacle(plan, engine)
    watching = partial(judge_loads, contract, run_context)
    execution = not_executed(plan, Unmeasured(obstacle)) if obstacle else execute(plan, tracker, watching)
    execution = with_known_offenders(plan, execution, tracker)
    execution = with_catalog_queries(plan, execution, run_context.rows_in_catalog)

    own = plan.rows.table
    inputs = {clause_id: check.tables for clause_id, check in plan.checks.items()}
    inputs |= {plan.watch.clause_id: [own]} if plan.watch else {}
    tables = {id(table): table for read in [[own], *inputs.values()] for table in read}.values()
    changed = sorted({table.label for table in tables if tracker.queries and _has_changed(table)})
    snapshots = {table.label: None if table.label in changed else table.snapshot for table in tables}
    results = _judge(contract, due, execution, {key: inputs.get(key) or [own] for key in due.checks}, snapshots)

    if execution.cache_entries is not None:
        unstable = [key for key, read in inputs.items() if any(table.label in changed for table in read)]
        save_cache(plan.cache, execution.cache_entries, not_due=suite.checks.keys() - due.checks, unstable=unstable)

    reused = [result.id for result in results if result.reused_from]
    outcomes = {key: found.outcome for key, found in execution.results.items()}
    run = SuiteRun(
        suite.name,
        run_context.as_of,
        results,
        target=own.label,
        engine=engine.name,
        snapshot=snapshots[own.label],
        slice=suite.object.slice.text if suite.object.slice else None,
        queries=tracker.queries,
        bytes_scanned=tracker.bytes_scanned if engine.capabilities.is_billed else None,
        estimated_dollars=tracker.dollars if engine.capabilities.is_billed else None,
        also_read={label: snapshot for label, snapshot in snapshots.items() if label != own.label},
        changed=changed,
        reused_queries=[query.text for query in plan.uncached_queries(reused)],
        partitions=execution.partition_counts(plan),
        hidden_ages=hidden_ages(due.checks, outcomes),
        watch=execution.charts,
        offending_partitions={key: one.partitions for key, one in outcomes.items() if isinstance(one, Measurement)},
    )
    return without_sensitive_folders(run, _objects(contract))


def explain_suite(contract: Contract, suite: Suite, run_context: RunContext) -> SuitePlan:
    """Opens the tables, and reads none of them."""
    try:
        plan = _explained(suite, *_plan(contract, suite, run_context))
    except (CannotVerify, Unavailable) as why:
        target = run_context.target_of(suite.object)
        plan = SuitePlan(suite.name, target.label, obstacle=str(why))
    return plan_without_sensitive_folders(plan, _objects(contract))


def unverified_run(contract: Contract, suite: Suite, run_context: RunContext, reason: str) -> SuiteRun:
    clauses = [clause for clause in contract.clauses if clause.id in suite.checks and not clause.depends_on_storage]
    judged = [judge(clause, Unmeasured(reason), on_named_snapshot=False) for clause in clauses]
    target = run_context.target_of(suite.object)
    results = [result for result in judged if result]
    run = SuiteRun(suite.name, run_context.as_of, results, target=target.label)
    return without_sensitive_folders(run, [suite.object])


def opener_of(
    contract: Contract, suite: Suite, run_context: RunContext
) -> tuple[Engine, Callable[[SchemaObject], Rows]]:
    """The engine of an object's checks, and a function that opens any object on it. Both raise CannotVerify."""
    engine = run_context.engine_for(suite.object)
    return engine, partial(rows_of, contract, engine, run_context)


def _plan(contract: Contract, suite: Suite, run_context: RunContext) -> tuple[Engine, Plan]:
    """Raises CannotVerify if the object's own table cannot be opened."""
    engine, open_rows = opener_of(contract, suite, run_context)
    rows = open_rows(suite.object)
    cache = cache_of(contract, rows, engine, run_context)
    arrivals_until = run_context.as_of if run_context.is_replay else None
    is_delivery = run_context.delivery is not None
    return engine, plan_checks(suite.checks, rows, open_rows, cache, arrivals_until, is_delivery=is_delivery)


def rows_of(contract: Contract, engine: Engine, run_context: RunContext, of: SchemaObject) -> Rows:
    """As the contract's checks read them. Raises CannotVerify."""
    compared = compared_columns(contract) if engine.capabilities.rounds_timestamps else frozenset()
    return run_context.rows(engine, of, compared)


def cache_of(contract: Contract, rows: Rows, engine: Engine, run_context: RunContext) -> StateCache:
    definition = rows.table.version and rows.table.version.definition
    apart = ["--where"] if rows.object.is_sliced_for_one_run else []  # so that it evicts nothing of the whole table
    return run_context.load_cache(engine, contract.id, rows.object.name, rows.table.label, definition, *apart)


def _budget_obstacle(plan: Plan, engine: Engine) -> str | None:
    budget = budget_of(plan.rows.object, engine)
    why = budget and over_budget(max_dollars(plan.certain_queries()), budget)
    return f"{why}, so it was not started" if why else None


def _explained(suite: Suite, engine: Engine, plan: Plan) -> SuitePlan:
    table, certain, is_billed = plan.rows.table, plan.certain_queries(), engine.capabilities.is_billed
    budget, obstacle = budget_of(suite.object, engine), _budget_obstacle(plan, engine)
    breakdowns = possible_breakdowns(plan, CostTracker(engine, budget, lambda _: None))
    queries = [
        ExplainedQuery(query.sql.text, query.purpose, at < len(certain), query.max_bytes() if is_billed else None)
        for at, query in enumerate([*certain, *plan.possible_queries(), *breakdowns, *possible_comparisons(plan)])
    ]
    return SuitePlan(
        suite.name, table.label, engine.name, table.snapshot, queries, plan.reused(), is_billed, budget, obstacle
    )


def _judge(
    contract: Contract,
    suite: Suite,
    execution: Execution,
    inputs: Mapping[str, Sequence[Table]],
    snapshots: Mapping[str, Snapshot | None],
) -> list[ClauseResult]:
    results = []
    for clause in (clause for clause in contract.clauses if clause.id in suite.checks):
        measured, tables = execution.results[clause.id], inputs[clause.id]
        outcome, has_caveats = with_caveats(suite.checks[clause.id], measured.outcome, tables)
        is_named = not has_caveats and all(snapshots[table.label] for table in tables)
        if result := judge(clause, outcome, on_named_snapshot=is_named):
            reused_from = measured.reused_from if isinstance(outcome, Measurement) else None
            results.append(structs.replace(result, reused_from=reused_from))
    return results


def _has_changed(table: Table) -> bool:
    try:
        return table.has_changed()
    except CannotVerify:  # it is gone
        return True


def _objects(contract: Contract) -> list[SchemaObject]:
    return [suite.object for suite in contract.suites]
