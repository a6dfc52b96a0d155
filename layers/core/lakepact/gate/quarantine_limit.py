"""Block a delivery that would lose too many of its rows to quarantine."""

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction

from msgspec import structs

from lakepact.contracts.compiler import Suite
from lakepact.results.runs import SuiteRun
from lakepact.results.verdicts import ClauseResult
from lakepact.words import counted, number

DEFAULT_SHARE = Fraction(1, 2)


def has_own_limit(suite: Suite, clause_id: str) -> bool:
    """Whether the clause's own threshold says when it blocks."""
    check = suite.checks[clause_id]
    return check.states_severity and check.severity != "warn"


def held_to_limit(
    run: SuiteRun, suite: Suite, by_clause: Mapping[str, int], set_aside: int, delivered: int
) -> SuiteRun:
    """Past the limit, the clauses that set rows aside fail. A row may count under several."""
    setting = suite.object.settings.values.get("maxQuarantined")
    share = DEFAULT_SHARE if setting is None or setting.number is None else Fraction(setting.number)
    if set_aside <= share * delivered:
        return run
    excess = f"{set_aside:,} of {counted(delivered, 'row')} would be quarantined, more than {number(100 * share)}%"
    advice = "mend them, or allow a larger share with lakepact.maxQuarantined"

    def judged(result: ClauseResult) -> ClauseResult:
        if result.id not in by_clause or (setting is None and has_own_limit(suite, result.id)):
            return result
        reason = f"it sets aside {counted(by_clause[result.id], 'row')}; in all, {excess}; {advice}"
        return structs.replace(result, state="fail", reason=reason)

    return replace(run, clauses=[*map(judged, run.clauses)])
