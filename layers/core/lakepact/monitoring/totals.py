"""What a set of clauses comes to, and what several such totals come to. Both ways give the same answer."""

from collections import Counter
from collections.abc import Iterable, Sequence

from lakepact.formats import Json
from lakepact.results.verdicts import overall

KEYS = ("state", "counts", "dimensions", "drifted", "since", "checked_at", "valid_until")
_NOT_CHECKS = ("metadata", "not_enforced", "disabled")


def of_clauses(clauses: Iterable[Json]) -> Json:
    return combined([_of_clause(clause) for clause in clauses])


def combined(parts: Sequence[Json]) -> Json:
    counts = Counter[str]()
    dimensions: dict[str, dict[str, int]] = {}
    for part in parts:
        counts.update(part["counts"])
        for name, share in part["dimensions"].items():
            total = dimensions.setdefault(name, {"held": 0, "checks": 0})
            total["held"] += share["held"]
            total["checks"] += share["checks"]
    state = overall(counts)
    alike = ("critical", "fail") if state in ("critical", "fail") else (state,)
    began = [part["since"] for part in parts if part["since"] and part["state"] in alike]
    return {
        "state": state,
        "counts": dict(sorted(counts.items())),
        "dimensions": dict(sorted(dimensions.items())),
        "drifted": sum(part["drifted"] for part in parts),
        # All must pass for the whole to pass, while one is enough to break it.
        "since": (max if state == "pass" else min)(began, default=None),
        "checked_at": max(filter(None, (part["checked_at"] for part in parts)), default=None),
        "valid_until": min(filter(None, (part["valid_until"] for part in parts)), default=None),
    }


def _of_clause(clause: Json) -> Json:
    state = clause["state"]
    is_scored = "dimension" in clause and state not in _NOT_CHECKS
    return {
        "state": state,
        "counts": {state: 1},
        "dimensions": {clause["dimension"]: {"held": int(state == "pass"), "checks": 1}} if is_scored else {},
        "drifted": int(clause.get("drifted", False)),
        **{key: clause.get(key) for key in ("since", "checked_at", "valid_until")},
    }
