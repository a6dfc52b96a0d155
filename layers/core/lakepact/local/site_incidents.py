"""The incidents of a site that `check --out` writes. It sends no alerts, so they follow from the latest runs alone."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from lakepact.checks.check import SEVERITIES
from lakepact.contracts.compiler import Contract, Suite
from lakepact.monitoring.incident_records import LISTED_CLAUSES, LISTED_PERIODS, BrokenClause, ObjectIncident, rank
from lakepact.monitoring.loads import offenders_of, table_id
from lakepact.monitoring.violations import summary_of_reason
from lakepact.results.paths import digest
from lakepact.results.runs import RunRecord


def site_incidents(
    contract: Contract, runs: Sequence[RunRecord], shown: Sequence[ObjectIncident]
) -> Iterator[ObjectIncident]:
    """`runs` is oldest first. `shown` is what the site has now, which `lakepact local` may have written."""
    latest = {run.name: run for run in runs}
    for suite in contract.suites:
        own, run = [part for part in shown if part.suite == suite.name], latest.get(suite.name)
        states = {clause.id: clause.state for clause in run.clauses} if run else {}
        found = _incident(contract, suite, run, own) if run else None
        for part in own:
            # A clause that could not be checked has not been fixed.
            is_undecided = any(states.get(broken.clause or "") == "unverified" for broken in part.clauses)
            if run is None or part.kind in ("delivery", "stale_feed") or (is_undecided and not found):
                yield part
        yield from [found] if found else []


def _incident(
    contract: Contract, suite: Suite, run: RunRecord, shown: Sequence[ObjectIncident]
) -> ObjectIncident | None:
    broken = [
        (
            BrokenClause(clause=clause.id, severity=clause.state, summary=summary_of_reason(clause.reason or "")),
            offenders_of(clause, suite.checks[clause.id]),
        )
        for clause in run.clauses
        if clause.state in SEVERITIES and clause.id in suite.checks and not clause.is_accepted
    ]
    if not broken:
        return None
    broken.sort(key=lambda entry: (rank(entry[0].severity), [*entry[1].periods[:1]]), reverse=True)
    # A warning about a later period must not hide a failure's.
    failing = [period for clause, offenders in broken if clause.severity != "warn" for period in offenders.periods]
    periods = sorted({*failing} or {period for _, offenders in broken for period in offenders.periods}, reverse=True)
    incident_id = f"{table_id(run.target or f'{contract.id}/{suite.name}')}-{digest(*periods[:1], length=4)}"
    return ObjectIncident(
        id=incident_id,
        kind="clause",
        table=run.target,
        severity=broken[0][0].severity,
        opened_at=min([run.as_of, *(part.opened_at for part in shown if part.id == incident_id)]),
        closed_at=None,
        periods=periods[:LISTED_PERIODS],
        file=next(filter(None, (offenders.file_of(periods[:1]) for _, offenders in broken)), None),
        segment=next(filter(None, (offenders.segment_of(periods) for _, offenders in broken)), None),
        clause_count=len(broken),
        products=[],
        team=run.team,
        contract=contract.id,
        suite=suite.name,
        owner=contract.owner,
        can_respond=False,
        clauses=[replace(clause, details=found.details_of(found.periods)) for clause, found in broken[:LISTED_CLAUSES]],
    )
