"""The one state that people are shown for a contract. The dashboard, `status` and `local` all read it from here.

A contract's `state` is that of its clauses alone. It may pass while deliveries are blocked, or after it was retired.
"""

from typing import TypeVar

from msgspec.structs import replace

from lakepact.monitoring.models import ContractTotals, ShownState
from lakepact.monitoring.since import BROKEN

WORST_FIRST: tuple[ShownState, ...] = ("critical", "fail", "blocked", "unverified", "warn", "pass", "retired")
BROKEN_STATES = (*BROKEN, "blocked")

_Contract = TypeVar("_Contract", bound=ContractTotals)


def with_shown_state(contract: _Contract, blocked_since: str | None) -> _Contract:
    if contract.status.strip().lower() == "retired":
        return replace(contract, shown_state="retired", shown_since=None)
    if contract.state in BROKEN:
        began = min(filter(None, [contract.since, blocked_since]), default=None)
        return replace(contract, shown_state=contract.state, shown_since=began)
    if blocked_since:
        return replace(contract, shown_state="blocked", shown_since=blocked_since)
    return replace(contract, shown_state=contract.state, shown_since=contract.since)
