"""Published compliance as it stands at a given time. The dashboard judges it in the same way."""

from collections.abc import Iterable
from dataclasses import fields, replace

from lakepact.formats import Json
from lakepact.results.verdicts import ClauseResult

_FIELDS = [field.name for field in fields(ClauseResult)]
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
            result = replace(result, state="unverified", reason="its scheduled run is overdue", samples=[])
        results.append(result)
    return results


def judged_at(published: Json, now: str) -> Json:
    """An index or a contract's compliance, with each state as it stands."""
    parts = {key: [judged_at(each, now) for each in published[key]] for key in _PARTS if key in published}
    return {**published, **parts, **({"state": state_at(published, now)} if "state" in published else {})}
