"""Judge an object's measured loads against its history, and keep that history up to date."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress

from msgspec import structs

from lakepact.checks.metrics import Watch
from lakepact.contracts.compiler import Contract, Suite
from lakepact.errors import CannotVerify, Refused
from lakepact.model.fields import SchemaObject
from lakepact.records import decode, encode
from lakepact.results.measurement import Outcome, Unmeasured
from lakepact.results.watch import WatchCharts
from lakepact.runner.context import RunContext
from lakepact.runner.watch_scan import WatchScan
from lakepact.sql.partitions import digest
from lakepact.watch.charts import charts_of
from lakepact.watch.history import WatchHistory
from lakepact.watch.loads import Load
from lakepact.watch.replay import Judgement, replay
from lakepact.watch.seasons import PACES
from lakepact.watch.timeline import closed_loads
from lakepact.watch.verdict import outcome_of

CHARTED_LOADS = 120


def judgements_of(scan: WatchScan, loads: Sequence[Load], expected: Collection[str] = ()) -> list[Judgement]:
    return replay(loads, scan.step, scan.metric.sensitivity, scan.metric.new_normal_after, expected)


def judge_loads(
    contract: Contract, run_context: RunContext, scan: WatchScan, measured: Mapping[str, Load]
) -> tuple[Outcome, WatchCharts | None]:
    """Raises CannotVerify if there are no periods, and the earlier loads cannot be read."""
    of, changed_in = scan.rows.object, dict[str, str]()
    if scan.periods:
        loads = closed_loads(measured, scan.calendar, run_context.as_of)[-PACES[scan.step].history :]
        with suppress(CannotVerify):  # it only says which old periods were rewritten
            changed_in = _note_periods(contract, scan, loads, run_context)
    elif run_context.histories is None:
        return Unmeasured("the watch has no place to keep its history", "not_enforced"), None
    else:
        (load,) = measured.values()
        loads = _add_load(contract, scan, load, run_context)
    expected = run_context.expected_periods.get(of.name, ())
    judgements = judgements_of(scan, loads, expected)
    charts = charts_of(judgements[-CHARTED_LOADS:], scan.step) if judgements else None
    return outcome_of(judgements, scan.step, changed_in, expected), charts


def note_released(contract: Contract, suite: Suite, run_context: RunContext) -> None:
    """Until this is called, a delivery counts as blocked, and the watch does not learn from it."""
    if (delivery := run_context.delivery) and any(isinstance(check.metric, Watch) for check in suite.checks.values()):
        key = _key(contract, suite.object, "delivery", "")
        with suppress(CannotVerify):  # the release stands, and the watch has one delivery less to learn from
            _update(run_context, key, lambda history: history.with_released(delivery.id))


def _note_periods(
    contract: Contract, scan: WatchScan, loads: Sequence[Load], run_context: RunContext
) -> dict[str, str]:
    """By period: the newest closed period when its figures last changed."""
    definition = digest([figure.text for request in scan.requests.values() for figure in request.aggregates])[:16]

    def noted(history: WatchHistory) -> WatchHistory:
        newest = next(reversed(history.periods), None)
        is_past = newest and history.definition == definition and start(newest) > start(loads[-1].period)
        return history if is_past else history.with_periods(loads, definition)

    if not loads:
        return {}
    start, key = scan.calendar.start, _key(contract, scan.rows.object, scan.step, scan.rows.table.label)
    return {period: seen.since for period, seen in _update(run_context, key, noted).periods.items()}


def _add_load(contract: Contract, scan: WatchScan, load: Load, run_context: RunContext) -> list[Load]:
    of, delivery, judged = scan.rows.object, run_context.delivery, list[Load]()
    if delivery:
        load = structs.replace(load, delivery=delivery.id, arrival=delivery.arrival, is_blocked=True)
    else:
        load = structs.replace(load, arrival=run_context.as_of.isoformat())
    public = {field.path for field in of.walk() if not field.is_sensitive}

    def added(history: WatchHistory) -> WatchHistory:
        history, judged[:] = history.with_load(load, scan.step, public)
        return history

    # Files that are named on the command line are one history, whatever their names.
    table = "" if delivery or of in run_context.targets else scan.rows.table.label
    _update(run_context, _key(contract, of, scan.step, table), added)
    return judged


def _key(contract: Contract, of: SchemaObject, step: str, table: str) -> str:
    return f"{digest(contract.id, of.name, step, table, of.slice and of.slice.text)[:32]}.json"


def _update(run_context: RunContext, name: str, change: Callable[[WatchHistory], WatchHistory]) -> WatchHistory:
    histories, changed = run_context.histories, WatchHistory()
    if histories is None:
        return changed

    def rewritten(body: bytes | None) -> bytes:
        nonlocal changed
        place = f"the watch's history, {histories.bucket.name}/{histories.prefix}{name},"
        changed = change(decode(body, WatchHistory, place) if body else WatchHistory())
        return encode(changed)

    try:
        histories.bucket.update(histories.prefix + name, rewritten)
    except Refused as damage:
        raise CannotVerify(f"{damage}; delete it to have the watch learn anew") from None
    except OSError as error:
        raise CannotVerify(f"the watch's history cannot be kept: {error.strerror or error}") from None
    return changed
