"""Published results expire. An expired pass or warning becomes unverified, and a failure stays a failure.

The dashboard applies the same rule, in dashboard/shared/states.js.
"""

from typing import TypeVar

from msgspec.structs import replace

from lakepact.monitoring.models import Compliance, ContractTotals, Index, Totals
from lakepact.monitoring.totals import totalled
from lakepact.results.verdicts import ClauseResult

_Result = TypeVar("_Result", bound=Totals | ClauseResult)
_Contract = TypeVar("_Contract", bound=ContractTotals)


def is_overdue(result: Totals | ClauseResult, now: str) -> bool:
    return result.valid_until is not None and result.valid_until <= now


def index_at(index: Index, now: str) -> Index:
    return replace(index, contracts=[_contract_at(entry, now) for entry in index.contracts])


def compliance_at(compliance: Compliance, now: str) -> Compliance:
    return replace(
        _contract_at(totalled(compliance), now),  # one that an earlier release stored has no shown state
        suites=[_at(suite, now) for suite in compliance.suites],
        clauses=[_at(clause, now) for clause in compliance.clauses],
    )


def clauses_at(compliance: Compliance, now: str) -> list[ClauseResult]:
    """For a terminal, which has only a clause's reason in which to say that the result has expired."""
    return [
        replace(clause, state="unverified", reason="its scheduled run is overdue", samples=[])
        if _has_expired(clause, now)
        else clause
        for clause in compliance.clauses
    ]


def _has_expired(result: Totals | ClauseResult, now: str) -> bool:
    return result.state in ("pass", "warn") and is_overdue(result, now)


def _contract_at(contract: _Contract, now: str) -> _Contract:
    if contract.shown_state in ("pass", "warn") and is_overdue(contract, now):
        contract = replace(contract, shown_state="unverified", shown_since=contract.valid_until)
    return _at(contract, now)


def _at(result: _Result, now: str) -> _Result:
    return replace(result, state="unverified") if _has_expired(result, now) else result
