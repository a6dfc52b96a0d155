"""Record today's offenders of a clause, for `lakepact accept`."""

from dataclasses import replace
from datetime import datetime
from decimal import Decimal

from lakepact.checks.acceptance import MAX_LISTED, Acceptance, Identification
from lakepact.checks.check import SEVERITIES
from lakepact.contracts.compiler import Contract, Suite
from lakepact.contracts.overrides.accepted import why_not_acceptable
from lakepact.engines.engine import QueryFailed
from lakepact.errors import CannotVerify, Refused
from lakepact.runner.cache import StateCache
from lakepact.runner.context import RunContext
from lakepact.runner.cost import CostTracker, budget_of
from lakepact.runner.execution import unverified
from lakepact.runner.known_offenders import count_offenders
from lakepact.runner.suite import opener_of, run_suite
from lakepact.sql.offenders import offenders_of
from lakepact.sql.row_identity import open_periods
from lakepact.sql.rows import Rows
from lakepact.sql.user.views import undeclared_names
from lakepact.words import did_you_mean


def suite_with(contract: Contract, clause_id: str) -> Suite:
    """Raises Refused unless the clause is one that is checked."""
    clause = next((clause for clause in contract.clauses if clause.id == clause_id), None)
    if clause is None:
        near = did_you_mean(clause_id, [key for suite in contract.suites for key in suite.checks], 0.6)
        raise Refused(f"the contract has no clause {clause_id}{near}")
    if clause.enforcement != "enforced":
        raise Refused(f"{clause_id} is not checked: {clause.reason or f'it is {clause.enforcement}'}")
    return next(suite for suite in contract.suites if clause_id in suite.checks)


def todays_offenders(
    contract: Contract, clause_id: str, until: datetime, reason: str, run_context: RunContext
) -> Acceptance:
    """Raises Refused if there are none that can be accepted, and CannotVerify if they cannot be found."""
    suite = suite_with(contract, clause_id)
    check = replace(suite.checks[clause_id], acceptance=None)
    if why := why_not_acceptable(clause_id, check):
        raise Refused(why)
    run = run_suite(contract, replace(suite, checks={**suite.checks, clause_id: check}), run_context, [clause_id])
    (result,) = run.clauses
    if result.state == "pass":
        raise Refused(f"{clause_id} passes, so there is nothing to accept: {result.reason}")
    if result.state not in SEVERITIES:
        raise CannotVerify(f"{clause_id} could not be checked: {result.reason}")
    engine, open_rows = opener_of(contract, suite, run_context)
    inputs = [*map(open_rows, check.metric.objects(suite.object))]
    if offenders_of(check, inputs[0], open_rows) is None:
        raise Refused(f"{clause_id} is broken by the table as a whole, not by some of its rows: {result.reason}")
    tracker = CostTracker(engine, budget_of(suite.object, engine), run_context.progress)
    tracker.dollars = run.estimated_dollars or Decimal(0)
    found = open_periods(inputs[0])
    how = Identification(period=found[1], grain=found[0].calendar.grain) if found else Identification()
    try:
        counts = count_offenders(check, inputs, how, StateCache(), tracker).rows
        if finer := _way_to_list(clause_id, inputs[0], how, counts.total()):
            how, counts = finer, count_offenders(check, inputs, finer, StateCache(), tracker).rows
    except QueryFailed as failure:
        raise CannotVerify(f"its offenders could not be listed: {unverified(failure, inputs).reason}") from None
    if not counts or run.changed or any(rows.table.has_changed() for rows in inputs):
        raise CannotVerify("the data changed while its offenders were being listed; try again")
    how = replace(how, has_digests=any(offender.digest for offender in counts))
    return Acceptance(until, reason, how, frozenset(counts.items()))


def _way_to_list(clause_id: str, rows: Rows, by_period: Identification, offenders: int) -> Identification | None:
    """None if they are to be counted for each period. One count for the whole table would let new offenders pass."""
    of = rows.object
    is_key_open = bool(of.key) and not any(field.holds_sensitive for field in of.key)
    if is_key_open and offenders <= MAX_LISTED:
        return replace(by_period, key=tuple(field.path for field in of.key), has_digests=True)
    if by_period.period:
        return None
    has_unrecorded = any(field.is_sensitive or field.is_repeated for field in of.walk())
    if offenders <= MAX_LISTED and not (has_unrecorded or undeclared_names(of.fields, rows.table.columns)):
        return Identification(has_digests=True)
    if offenders > MAX_LISTED:
        cause, fix = f"it has {offenders:,} offenders, and at most {MAX_LISTED:,} can be listed", ""
    else:
        cause = f"the primary key of {of.name} is sensitive" if of.key else f"{of.name} has no primary key"
        fix = "" if of.key else "declare a primary key, or "
    advice = f"{fix}set lakepact.period to a date that is not sensitive, so that they can be counted for each period"
    raise Refused(f"new offenders of {clause_id} could not be told from these: {cause}; {advice}")
