"""The index of all contracts, made from a small summary of each.

A summary keeps its suites apart and holds no total, so that the index can be made from the suites that a person sees.
"""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date, timedelta

from lakepact.formats import Json
from lakepact.monitoring import totals
from lakepact.monitoring.history import KEPT_DAYS, NO_RESULT, worst_letter
from lakepact.results.paths import contract_href
from lakepact.results.verdicts import WORST_FIRST, overall

FORMAT_VERSION = 1
SHOWN_ERRORS = 10
_LONGEST_TEXT = 160


_ABOUT = ("id", "name", "version", "team", "status", "domain", "tags", "owner", "hidden_suites")


def summary_of(compliance: Json, histories: Mapping[str, Json]) -> Json:
    by_suite: dict[str | None, list[Json]] = {suite["name"]: [] for suite in compliance["suites"]}
    rest: list[Json] = []
    for clause in compliance["clauses"]:
        by_suite.get(clause.get("suite"), rest).append(clause)
    return {
        "format_version": FORMAT_VERSION,
        **{key: compliance[key] for key in _ABOUT},
        "href": contract_href(compliance["team"], compliance["id"]),
        "outside_suites": totals.of_clauses(rest),
        "suites": [
            {
                **{key: suite[key] for key in ("name", "viewers", *totals.KEYS, "results_final", "blocked_since")},
                "finding": _worst_finding(by_suite[suite["name"]]),
                "days": _days_of(histories.get(suite["name"])),
            }
            for suite in compliance["suites"]
        ],
    }


def refusal_of(receipt: Json) -> Json:
    errors = [diagnostic for diagnostic in receipt["diagnostics"] if diagnostic["level"] == "error"]
    return {**receipt["upload"], "errors": len(errors), "diagnostics": errors[:SHOWN_ERRORS]}


def index_of(summaries: Iterable[Json], refusals: Iterable[Json] = ()) -> Json:
    return {
        "format_version": FORMAT_VERSION,
        "contracts": sorted(map(entry_of, summaries), key=lambda each: each["href"]),
        "refusals": sorted(refusals, key=lambda each: each["key"]),
    }


def entry_of(summary: Json) -> Json:
    suites = summary["suites"]
    blocked = [suite["blocked_since"] for suite in suites if suite["blocked_since"]]
    return {
        **{key: summary[key] for key in (*_ABOUT, "href")},
        **totals.combined([*suites, summary["outside_suites"]]),
        "results_final": all(suite["results_final"] for suite in suites),
        "blocked_deliveries": len(blocked),
        "blocked_since": min(blocked, default=None),
        "finding": min((suite["finding"] for suite in suites if suite["finding"]), key=_rank, default=None),
        "days": _worst_days([suite["days"] for suite in suites if suite["days"]]),
    }


def _rank(result: Json) -> int:
    return WORST_FIRST.index(overall([result["state"]]))


def _worst_finding(clauses: Sequence[Json]) -> Json | None:
    troubled = [clause for clause in clauses if clause["state"] in (*WORST_FIRST[:-1], "missing")]
    if not troubled:
        return None
    worst = min(troubled, key=_rank)
    return {"clause": worst["id"], "state": worst["state"], "reason": _shortened(worst["reason"] or "")}


def _shortened(reason: str) -> str:
    """Advice follows a semicolon, and can wait for the contract's page."""
    if len(reason) <= _LONGEST_TEXT:
        return reason
    start = reason[: _LONGEST_TEXT - 1]
    return start.rpartition("; ")[0] or f"{start}…"


def _days_of(history: Json | None) -> Json | None:
    if not history:
        return None
    letters = dict(zip(map(date.fromisoformat, history["days"]["at"]), history["days"]["states"], strict=True))
    first, last = min(letters), max(letters)
    states = (letters.get(first + timedelta(days=n), NO_RESULT) for n in range((last - first).days + 1))
    return {"last": last.isoformat(), "states": "".join(states)}


def _worst_days(strips: Sequence[Json]) -> Json | None:
    if len(strips) < 2:
        return strips[0] if strips else None
    last = max(date.fromisoformat(strip["last"]) for strip in strips)
    behind = [min((last - date.fromisoformat(strip["last"])).days, KEPT_DAYS) for strip in strips]
    padded = [each["states"] + NO_RESULT * days for each, days in zip(strips, behind, strict=True)]
    aligned = [each.rjust(KEPT_DAYS, NO_RESULT)[-KEPT_DAYS:] for each in padded]
    states = "".join(map(worst_letter, zip(*aligned, strict=True)))
    return {"last": last.isoformat(), "states": states.lstrip(NO_RESULT)}
