"""Published compliance as it stands at a given time. The dashboard judges it in the same way."""

from collections.abc import Iterable

from msgspec import structs

from lakepact.formats import Json
from lakepact.results.verdicts import ClauseResult

_ONLY_COMPLIANCE = ("since", "checked_at", "valid_until", "removed", "bounds", "unit", "reads")
_FIELDS = [name for name in ClauseResult.__struct_fields__ if name not in _ONLY_COMPLIANCE]
_PARTS = ("contracts", "suites", "clauses")


def is_overdue(result: Json, now: str) -> bool:
    return bool(result.get("valid_until")) and result["valid_until"] <= now


def state_at(result: Json, now: str) -> str:
    """Of a clause, a suite or a contract. What was broken stays broken; what held is no longer known to."""
    return "unverified" if result["state"] in ("pass", "warn") and is_overdue(result, now) else str(result["state"])


def clauses_at(clauses: Iterable[Json], now: str) -> list[ClauseResult]:
    results = []
    for clause in clauses:
        result = ClauseResult(**{name: clause[name] for name in _FIELDS if name in clause})
        if state_at(clause, now) != result.state:
            result = structs.replace(result, state="unverified", reason="its scheduled run is overdue", samples=[])
        results.append(result)
    return results


def judged_at(published: Json, now: str) -> Json:
    """An index or a contract's compliance, with each state as it stands."""
    parts = {key: [judged_at(each, now) for each in published[key]] for key in _PARTS if key in published}
    return {**published, **parts, **({"state": state_at(published, now)} if "state" in published else {})}
