"""Tell a broken clause's accepted offenders from new ones.

The accepted keys never enter a query, so their number cannot make one too long. The query counts today's offenders by
key and period, and shares the cache: a later run reads only the partitions that have changed.
"""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from lakepact.checks.acceptance import Acceptance, Identification, Offender
from lakepact.checks.check import Check
from lakepact.engines.engine import QueryFailed
from lakepact.errors import CannotVerify
from lakepact.model.timestamps import iso
from lakepact.results.accepted import AcceptedOffenders, ended, readable
from lakepact.results.measurement import MAX_SAMPLES, Measurement, Sample, Unmeasured
from lakepact.runner.cache import Entries, StateCache
from lakepact.runner.cost import CostTracker, PlannedQuery
from lakepact.runner.execution import CheckResult, Execution, unverified
from lakepact.runner.plan import Plan, PlannedCheck
from lakepact.runner.scan_execution import execute_scans
from lakepact.runner.scan_plan import ScanPlan, plan_scans, scan_query
from lakepact.sql.builder import all_of, count_where, named, sql
from lakepact.sql.merging import state_of_counts
from lakepact.sql.offenders import offenders_of
from lakepact.sql.row_identity import RowIdentity, row_identity
from lakepact.sql.rows import Rows
from lakepact.sql.scan import ScanRequest
from lakepact.words import listed

MAX_COMPARED = 100_000  # ten times as many as can be accepted, so past it there surely are new ones


@dataclass(frozen=True)
class OffenderCounts:
    rows: Counter[Offender]
    counted: Counter[Offender]  # those that the check counts, which for a repeated key leaves out its first copy
    cache_entries: Entries
    partitions_read: int


def count_offenders(
    check: Check, inputs: Sequence[Rows], how: Identification, cache: StateCache, tracker: CostTracker
) -> OffenderCounts:
    """`inputs` are the objects that the check reads, its own first. Raises CannotVerify and QueryFailed."""
    plan, identity = _plan(check, inputs, how, cache)
    scanned = execute_scans(plan, tracker, retries=False)
    rows, counted = Counter[Offender](), Counter[Offender]()
    for *texts, count, of_them_counted in scanned.results[""].rows or ():
        rows[offender := identity.read(texts)] += count
        counted[offender] += of_them_counted
    return OffenderCounts(+rows, counted, scanned.cache_entries.get("", {}), len(scanned.partitions_read))


def _plan(check: Check, inputs: Sequence[Rows], how: Identification, cache: StateCache) -> tuple[ScanPlan, RowIdentity]:
    rows, by_object = inputs[0], {other.object: other for other in inputs}
    identity = row_identity(rows, how)
    if (offenders := offenders_of(check, rows, by_object.__getitem__)) is None:
        raise CannotVerify("the clause names no offending rows in this data")
    counts = [sql("count(*)"), count_where(offenders.is_counted(identity.parts))]
    state = None if offenders.depends_on_other_rows else state_of_counts(counts)
    request = ScanRequest(counts, identity.parts, state, other_tables=[other.table for other in inputs[1:]])
    offending = replace(rows, in_slice=all_of(rows.in_slice, named(offenders.condition)))
    return plan_scans(offending, {"": request}, cache), identity


def possible_comparisons(plan: Plan) -> list[PlannedQuery]:
    """Each runs only if its clause is broken."""
    queries = []
    for clause_id, planned in plan.checks.items():
        if (acceptance := planned.check.acceptance) and plan.rows.as_of < acceptance.until:
            with suppress(CannotVerify):
                scans = _plan(planned.check, planned.inputs, acceptance.identification, plan.cache)[0].scans
                queries += [
                    replace(scan_query(scan), purpose=f"finding new offenders of {clause_id}") for scan in scans
                ]
    return queries


def with_known_offenders(plan: Plan, execution: Execution, tracker: CostTracker) -> Execution:
    """Raises Unavailable if the same run may work later."""
    for clause_id, planned in plan.checks.items():
        result, acceptance = execution.results[clause_id], planned.check.acceptance
        if not (acceptance and isinstance(result.outcome, Measurement) and planned.is_broken_by(result.outcome)):
            continue
        is_cached = clause_id in (execution.cache_entries or {})
        outcome, counts = _compared(planned, result.outcome, acceptance, plan.cache if is_cached else None, tracker)
        results = {**execution.results, clause_id: CheckResult(outcome, result.reused_from, result.cache_entries)}
        execution = replace(execution, results=results)
        if counts and execution.cache_entries and is_cached:
            entries = {**execution.cache_entries[clause_id], **counts.cache_entries}
            execution = replace(
                execution,
                cache_entries={**execution.cache_entries, clause_id: entries},
                partitions_read=max(execution.partitions_read, counts.partitions_read),
            )
    return execution


def _compared(
    planned: PlannedCheck, measured: Measurement, acceptance: Acceptance, cache: StateCache | None, tracker: CostTracker
) -> tuple[Measurement | Unmeasured, OffenderCounts | None]:
    check, inputs, how = planned.check, planned.inputs, acceptance.identification
    until, cache = iso(acceptance.until), cache or StateCache()
    if inputs[0].as_of >= acceptance.until:
        return measured.with_note(ended(until)), None
    try:
        total, counts = int(measured.value or 0), None
        if check.group_by and how.lists_rows:  # its value counts groups
            counts = count_offenders(check, inputs, Identification(), cache, tracker)
            total = counts.rows.total()
        if how.lists_rows and total > MAX_COMPARED:
            most = acceptance.counts.total()
            return measured.with_note(f"at most {most:,} accepted, at least {total - most:,} new"), counts
        entries = counts.cache_entries if counts else {}
        counts = count_offenders(check, inputs, how, cache, tracker)
    except CannotVerify as why:
        return measured.with_note(f"none of its offenders is accepted: {why}; run `lakepact accept` again"), None
    except QueryFailed as failure:
        why_not = unverified(failure, inputs).reason
        return Unmeasured(f"{measured.finding}, and it is not known which of them are accepted: {why_not}"), None
    unknown, total = counts.rows - acceptance.counts, counts.counted.total()
    # A new row may be the first copy of a key, which makes an accepted row the one that is counted.
    new = (unknown & counts.counted).total() or min(unknown.total(), max(total, 1))
    known = max(0, total - new)
    periods = sorted(
        {offender.period for offender in (unknown & counts.counted) or unknown if offender.period}, reverse=True
    )
    where = f" in {listed(periods, 3)}" if periods else ""
    note = f"{known:,} accepted, {new:,} new{where} (accepted until {readable(until)}: {acceptance.reason})"
    accepted = AcceptedOffenders(known=known, new=new, until=until, reason=acceptance.reason)
    samples = _samples_of_new(measured.samples, unknown, how.key)
    counts = replace(counts, cache_entries={**entries, **counts.cache_entries})
    return replace(measured.with_note(note), accepted=accepted, samples=samples), counts


def _samples_of_new(samples: tuple[Sample, ...], new: Counter[Offender], key: Sequence[str]) -> tuple[Sample, ...]:
    """The clause's own samples may all be of accepted rows."""
    keys = sorted({offender.key for offender in new if offender.key})[:MAX_SAMPLES]
    if not keys:
        periods = {offender.period for offender in new}
        return tuple(sample for sample in samples if sample.get("period") in periods) or samples
    own = {tuple(sample.get("key", {}).values()): sample for sample in samples}
    return tuple(own.get(values) or Sample(key=dict(zip(key, values, strict=True))) for values in keys)
