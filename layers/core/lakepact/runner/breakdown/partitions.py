"""Tell from the scan's states which partitions hold a broken check's offenders, so later queries can skip the rest."""

from collections.abc import Callable, Mapping

from lakepact.results.measurement import Measurement
from lakepact.runner.cache import CachedPartitions
from lakepact.runner.plan import Plan, PlannedCheck
from lakepact.runner.scan_plan import RequestResult, States, merge_states
from lakepact.sql.breakdown.offenders import OffendersQuery, RowTest
from lakepact.sql.group_keys import group_keys
from lakepact.sql.metric_query import Row


def offending_partitions(
    plan: Plan, check: PlannedCheck, measured: Measurement, scanned: Mapping[str, RequestResult]
) -> frozenset[str]:
    """Their versions, or none if they are not known. Reading only these finds the same offenders as the whole table."""
    states = states_of(plan, check.clause_id, scanned)
    if not (states and (is_needed := _test_of_state(plan, check, measured, states))):
        return frozenset()
    return frozenset(version for version, rows in states.items() if any(map(is_needed, rows)))


def _test_of_state(
    plan: Plan, check: PlannedCheck, measured: Measurement, states: States
) -> Callable[[Row], bool] | None:
    if check.check.group_by and measured.broken_periods:  # a group is judged on all its rows, so take whole periods
        keys, broken = group_keys(plan.rows, check.check.group_by), {one.period for one in measured.broken_periods}
        at, periods = next((at, key.periods) for at, key in enumerate(keys) if key.periods)
        return lambda state: periods.name(state[at]) in broken
    if isinstance(check.offenders, RowTest):
        return lambda state: bool(state[0])
    request = plan.scans.requests[check.clause_id].request
    if isinstance(check.offenders, OffendersQuery) and merge_states(request, states):  # no key is in two partitions
        return check.offenders.has_offenders
    return None


def states_of(plan: Plan, name: str, scanned: Mapping[str, RequestResult]) -> States | None:
    """A request's state in each partition of the table as it is now, if all are known."""
    entries = scanned.get(name, RequestResult()).cache_entries.values()
    entry = next((entry for entry in entries if isinstance(entry, CachedPartitions)), None)
    if entry is None or not (listing := plan.rows.table.partition_listing()):
        return None
    versions = [partition.version for partition in listing.partitions]
    return {version: entry.states[version] for version in versions} if entry.states.keys() >= {*versions} else None
