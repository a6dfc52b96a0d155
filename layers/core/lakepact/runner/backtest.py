"""What the watch would have said of each past period, from what was known then."""

from lakepact.checks.metrics import Watch
from lakepact.contracts.compiler import Contract, Suite
from lakepact.engines.engine import QueryFailed
from lakepact.errors import CannotVerify, Refused
from lakepact.model.targets import Unresolved
from lakepact.results.masking import FolderMask
from lakepact.results.reports import identity
from lakepact.results.watch import BacktestObject, BacktestPeriod, BacktestRecord
from lakepact.runner.cache import save_cache
from lakepact.runner.context import RunContext
from lakepact.runner.cost import CostTracker, budget_of
from lakepact.runner.execution import unverified
from lakepact.runner.needed_data import parts_read_by
from lakepact.runner.scan_execution import execute_scans
from lakepact.runner.scan_plan import plan_scans
from lakepact.runner.suite import cache_of, rows_of
from lakepact.runner.watch_scan import WatchScan
from lakepact.runner.watching import judgements_of
from lakepact.watch.charts import charts_of
from lakepact.watch.findings import findings_of
from lakepact.watch.loads import Load
from lakepact.watch.seasons import PACES
from lakepact.watch.timeline import closed_loads
from lakepact.watch.verdict import too_short

MAX_CHARTED = 2000  # periods

_NO_PERIOD = "it has no period; name its date or timestamp column as lakepact.period"


def backtest(contract: Contract, run_context: RunContext, *, with_charts: bool = False) -> BacktestRecord:
    """If paths were given, only their objects are tried. Raises Refused, CannotVerify or Unavailable."""
    run_context.parts = parts_read_by(contract, run_context.as_of)
    objects, periods = list[BacktestObject](), list[BacktestPeriod]()
    for suite in contract.suites:
        if not isinstance(run_context.targets.get(suite.object), Unresolved):
            try:
                found, own = _backtest(contract, suite, run_context, with_charts=with_charts)
            except CannotVerify as why:
                raise CannotVerify(FolderMask([suite.object]).reason(f"{suite.name}: {why}")) from None
            objects.append(found)
            periods += own
    if not any(found.grain for found in objects):
        raise Refused(f"{objects[0].name} cannot be backtested: {_NO_PERIOD}" if objects else "there is no object")
    return BacktestRecord(contract=identity(contract), objects=objects, periods=periods)


def _backtest(
    contract: Contract, suite: Suite, run_context: RunContext, *, with_charts: bool
) -> tuple[BacktestObject, list[BacktestPeriod]]:
    engine = run_context.engine_for(suite.object)
    scan = WatchScan.of(*_watch_of(contract, suite), rows_of(contract, engine, run_context, suite.object))
    tracker = CostTracker(
        engine, budget_of(suite.object, engine), lambda _: run_context.progress(f"{suite.name}: scanning")
    )
    judgements = judgements_of(scan, _loads(contract, scan, tracker, run_context) if scan.periods else [])
    periods = [
        BacktestPeriod(
            object=suite.name,
            period=judgement.load.period,
            rows=judgement.load.rows,
            judged=not judgement.lacks,
            findings=findings_of(judgement, scan.step),
        )
        for judgement in judgements
    ]
    judged = sum(period.judged for period in periods)
    return BacktestObject(
        name=suite.name,
        grain=scan.step if scan.periods else None,
        reason=None if judged else too_short(judgements, scan.step) if scan.periods else _NO_PERIOD,
        judged=judged,
        flagged=sum(bool(period.findings) for period in periods),
        bytes_scanned=tracker.bytes_scanned if engine.capabilities.is_billed else None,
        charts=charts_of(judgements[-MAX_CHARTED:], scan.step) if with_charts and judgements else None,
    ), periods


def _watch_of(contract: Contract, suite: Suite) -> tuple[str, Watch]:
    """The contract's own watch or, so that it can be tried before it is turned on, the default one."""
    clause_id = f"{suite.name}:watch"
    for clause in contract.clauses:
        if clause.check and clause.object is suite.object and isinstance(clause.check.metric, Watch):
            return clause.id, clause.check.metric
        if clause.id == clause_id and clause.enforcement == "unverified":
            raise Refused(clause.node.remark(f"lakepact.watch cannot be used: {clause.reason}"))
    return clause_id, Watch(tuple(suite.object.walk()))


def _loads(contract: Contract, scan: WatchScan, tracker: CostTracker, run_context: RunContext) -> list[Load]:
    """The figures go into the cache that `check` uses, so turning the watch on reads nothing again."""
    cache = cache_of(contract, scan.rows, tracker.engine, run_context)
    try:
        scanned = execute_scans(plan_scans(scan.rows, scan.requests, cache), tracker)
        measured, entries = scan.loads(scanned.results, tracker, cache)
    except QueryFailed as failure:
        raise CannotVerify(unverified(failure, [scan.rows]).reason) from None
    if tracker.queries and scan.rows.table.has_changed():
        raise CannotVerify(f"{scan.rows.table.label} changed while it was read; try again")
    if scanned.is_listing_complete:
        save_cache(cache, {scan.clause_id: entries}, not_due=cache.keys_by_owner.keys() - {scan.clause_id})
    loads = closed_loads(measured, scan.calendar, run_context.as_of)
    end = max((at for at, load in enumerate(loads, 1) if load.rows), default=0)
    # Unless a time was asked for, data that ended long ago is tried as it then was, and not as years of missing loads.
    return loads[:end] if not run_context.is_replay and len(loads) - end > PACES[scan.step].memory else loads
