"""The index of all contracts, built from a small summary of each."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date, timedelta

from lakepact.errors import Diagnostic
from lakepact.monitoring.history import KEPT_DAYS, NO_RESULT, History, worst_letter
from lakepact.monitoring.incident_records import ObjectIncident, for_index, joined
from lakepact.monitoring.models import (
    Compliance,
    ComplianceSummary,
    DailyStates,
    Index,
    IndexEntry,
    ObjectSummary,
    RefusedUpload,
    UploadReference,
    WorstClause,
)
from lakepact.monitoring.totals import clauses_by_object, of_objects, totals_of
from lakepact.records import recast
from lakepact.results.paths import contract_href
from lakepact.results.verdicts import WORST_FIRST, ClauseResult, overall

SHOWN_ERRORS = 10
_MAX_REASON_LENGTH = 160


def summary_of(compliance: Compliance, histories: Mapping[str, History]) -> ComplianceSummary:
    clauses = clauses_by_object(compliance)
    suites = [
        recast(
            suite,
            ObjectSummary,
            finding=_worst_clause(clauses[suite.name]),
            days=_days_of(histories.get(suite.name)),
            incidents=for_index(part for part in compliance.table_incidents or () if part.suite == suite.name),
        )
        for suite in compliance.suites
    ]
    href = contract_href(compliance.team, compliance.id)
    return recast(compliance, ComplianceSummary, href=href, outside_suites=totals_of(clauses[None]), suites=suites)


def refusal_of(
    upload: UploadReference, diagnostics: Iterable[Diagnostic], contract: str | None = None, version: str | None = None
) -> RefusedUpload:
    errors = [diagnostic for diagnostic in diagnostics if diagnostic.level == "error"]
    return recast(
        upload, RefusedUpload, errors=len(errors), diagnostics=errors[:SHOWN_ERRORS], contract=contract, version=version
    )


def index_of(summaries: Iterable[ComplianceSummary], refusals: Iterable[RefusedUpload] = ()) -> Index:
    summaries = list(summaries)
    return Index(
        contracts=sorted(map(entry_of, summaries), key=lambda entry: entry.href),
        refusals=sorted(refusals, key=lambda refusal: refusal.key),
        incidents=joined(part for summary in summaries for part in open_incidents(summary)),
    )


def open_incidents(summary: ComplianceSummary) -> list[ObjectIncident]:
    return [part for suite in summary.suites for part in suite.incidents or ()]


def entry_of(summary: ComplianceSummary) -> IndexEntry:
    suites = summary.suites
    entry = recast(
        summary,
        IndexEntry,
        blocked_since=min((suite.blocked_since for suite in suites if suite.blocked_since), default=None),
        finding=min((suite.finding for suite in suites if suite.finding), key=_rank, default=None),
        days=_worst_days([suite.days for suite in suites if suite.days]),
    )
    return of_objects(entry, suites, summary.outside_suites)


def _rank(result: ClauseResult | WorstClause) -> int:
    return WORST_FIRST.index(overall([result.state]))


def _worst_clause(clauses: Sequence[ClauseResult]) -> WorstClause | None:
    worst = min(
        (clause for clause in clauses if clause.state in (*WORST_FIRST[:-1], "missing")), key=_rank, default=None
    )
    return WorstClause(clause=worst.id, state=worst.state, reason=_shortened(worst.reason or "")) if worst else None


def _shortened(reason: str) -> str:
    """Cuts at a semicolon if it can. What follows one is advice, which the contract's page shows."""
    if len(reason) <= _MAX_REASON_LENGTH:
        return reason
    start = reason[: _MAX_REASON_LENGTH - 1]
    return start.rpartition("; ")[0] or f"{start}…"


def _days_of(history: History | None) -> DailyStates | None:
    if history is None:
        return None
    letters = dict(zip(map(date.fromisoformat, history.days.at), history.days.states, strict=True))
    first, last = min(letters), max(letters)
    states = (letters.get(first + timedelta(days=offset), NO_RESULT) for offset in range((last - first).days + 1))
    return DailyStates(last=last.isoformat(), states="".join(states))


def _worst_days(series: Sequence[DailyStates]) -> DailyStates | None:
    if len(series) < 2:
        return series[0] if series else None
    last = max(days.last for days in series)

    def ending_on_last(days: DailyStates) -> str:
        behind = min((date.fromisoformat(last) - date.fromisoformat(days.last)).days, KEPT_DAYS)
        return (days.states + NO_RESULT * behind).rjust(KEPT_DAYS, NO_RESULT)[-KEPT_DAYS:]

    states = "".join(map(worst_letter, zip(*map(ending_on_last, series), strict=True)))
    return DailyStates(last=last, states=states.lstrip(NO_RESULT))
