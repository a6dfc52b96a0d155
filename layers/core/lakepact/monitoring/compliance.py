"""Compliance: a contract's ledger, with each clause as its latest run found it. Derived, and the same each time."""

import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import accumulate, chain, takewhile

from lakepact.checks.metrics import Check, Orphans, QueryValue
from lakepact.contracts.compiler import Contract, Suite
from lakepact.contracts.ledger import Clause
from lakepact.formats import Json
from lakepact.model.schedules import Schedule
from lakepact.model.timestamps import iso
from lakepact.monitoring import history, totals
from lakepact.records import to_json
from lakepact.results.paths import export_href, history_href
from lakepact.results.reports import describe_suite, identity
from lakepact.results.verdicts import ClauseResult, before_any_run

FORMAT_VERSION = 1
GRACE = timedelta(hours=1)  # for the next run to finish, before the last one stops counting
MOST_SQL = 500_000  # characters of a run, so that a wide table's page still fits a function's reply

# The rest of a clause comes from the contract as it is now, which may be newer than the run.
_MEASURED = ("state", "observed", "reason", "assurance", "samples", "query", "reused_from")
_ABOUT_RUN: tuple[str, ...] = ("run_id", "as_of", "target", "engine", "snapshot", "slice", "queries", "bytes_scanned")
_ABOUT_RUN += ("estimated_dollars", "reused_queries", "changed", "partitions")


@dataclass(frozen=True)
class ComplianceInputs:
    """What is known of a contract, beside its text."""

    team: str
    runs: Sequence[Json] = ()  # oldest first, and only what measured a clause as it is now defined
    deliveries: Sequence[Sequence[Json]] = ()  # of each object, newest first
    going: Collection[str] = ()  # the suites that have a run in progress
    histories: Mapping[str, Json] = field(default_factory=dict)  # by suite, those of earlier versions too
    incidents: Sequence[Json] = ()
    versions: Sequence[Json] = ()  # oldest first
    profiles: Mapping[str, Json] = field(default_factory=dict)  # by suite
    is_scheduled: bool = True  # false where someone runs the checks at times of their own


def contract_compliance(contract: Contract, inputs: ComplianceInputs) -> Json:
    measured = {key: each for suite in contract.suites for key, each in _latest(suite, inputs).items()}
    clauses = [
        _listed(clause, contract) | measured.get(clause.id, {})
        for clause in contract.clauses
        if clause.id in measured or not clause.depends_on_storage
    ]
    former = sorted(inputs.histories.keys() - {suite.name for suite in contract.suites})
    return totalled(
        {
            "format_version": FORMAT_VERSION,
            **to_json(identity(contract)),
            "name": contract.name,
            "team": inputs.team,
            "status": contract.status,
            "purpose": contract.root.at(["description", "purpose"]).text or None,
            "domain": contract.domain,
            "tags": list(contract.tags),
            "owner": contract.owner,
            "support": [{"name": each.name, "url": each.url} for each in contract.support],
            "export": export_href(inputs.team, contract.id, "yaml"),
            "hidden_suites": 0,
            "suites": [_suite(suite, contract, inputs) for suite in contract.suites],
            "former_suites": [
                {"name": name, "history": history_href(inputs.team, contract.id, name)} for name in former
            ],
            "clauses": [*clauses, *_gone(contract, inputs.histories)],
            "deliveries": sorted(chain(*inputs.deliveries), key=lambda each: each["upload"]["at"], reverse=True),
            "incidents": sorted(inputs.incidents, key=lambda each: (each["opened_at"], each["id"]), reverse=True),
            "versions": list(inputs.versions),
        }
    )


def totalled(compliance: Json) -> Json:
    """With every total worked out afresh from `suites` and `clauses`, from which some may have been cut."""
    by_suite: dict[str | None, list[Json]] = {}
    for clause in compliance["clauses"]:
        by_suite.setdefault(clause.get("suite"), []).append(clause)
    suites = [suite | totals.of_clauses(by_suite.get(suite["name"], [])) for suite in compliance["suites"]]
    return {
        **compliance,
        **totals.of_clauses(compliance["clauses"]),
        "results_final": all(suite["results_final"] for suite in suites),
        "blocked_deliveries": sum(suite["blocked_since"] is not None for suite in suites),
        "suites": suites,
    }


def _listed(clause: Clause, contract: Contract) -> Json:
    """Whatever is written inside an object belongs to its suite, checked or not, since its id names the object."""
    places = ((suite.name, f"{suite.object.node.pointer}/") for suite in contract.suites)
    around = next((name for name, place in places if f"{clause.pointer}/".startswith(place)), None)
    listed: Json = to_json(before_any_run(clause)) | (_scale(clause.check) if clause.check else {})
    if reads := _other_suites_read(clause, contract):
        listed["reads"] = reads
    return listed if around is None else {"suite": around} | listed


def _other_suites_read(clause: Clause, contract: Contract) -> list[str]:
    match clause.check and clause.check.metric:
        case Orphans(parent=parent):
            read = [parent]
        case QueryValue(query=query):
            read = list(query.objects)
        case _:
            return []
    return [suite.name for suite in contract.suites if suite.object in read and suite.object is not clause.object]


def _scale(check: Check) -> Json:
    """What a chart of `observed` needs. A limit on a share cannot be drawn beside a count."""
    drawn = [
        threshold for threshold in check.thresholds if threshold.share_of == ("rows" if check.in_percent else None)
    ]
    bounds = [float(value) for each in drawn for value in each.values if abs(value) < sys.float_info.max]
    unit = history.unit_of(check)
    return ({"bounds": bounds} if bounds else {}) | ({"unit": unit} if unit else {})


def _latest(suite: Suite, inputs: ComplianceInputs) -> dict[str, Json]:
    latest: dict[str, Json] = {}
    for run in _runs_of(suite, inputs):
        results, as_of = {clause["id"]: clause for clause in run["clauses"]}, datetime.fromisoformat(run["as_of"])
        deadlines = {schedule: iso(_next_due(schedule, as_of, inputs) + GRACE) for schedule in suite.schedules}
        for clause_id in suite.checks:
            schedule = suite.schedule_of(clause_id)
            if result := results.get(clause_id):
                latest[clause_id] = {key: result[key] for key in _MEASURED if key in result}
                if result["state"] in history.LETTERS:
                    began = history.since(inputs.histories.get(suite.name), clause_id, result["state"])
                    latest[clause_id] |= {
                        "since": min(began or run["as_of"], run["as_of"]),
                        "checked_at": run["as_of"],
                        "valid_until": deadlines[schedule],
                    }
            elif run["schedule"] in (None, str(schedule)):
                latest.pop(clause_id, None)  # it no longer applies to how the data is stored
    return latest


def _next_due(schedule: Schedule, as_of: datetime, inputs: ComplianceInputs) -> datetime:
    """A run made by hand lasts for one whole interval, however near to the next scheduled time it was."""
    due = schedule.next_after(as_of)
    return due if inputs.is_scheduled else max(due, as_of + (schedule.next_after(due) - due))


def _runs_of(suite: Suite, inputs: ComplianceInputs) -> list[Json]:
    return [run for run in inputs.runs if run["name"] == suite.name]


def _gone(contract: Contract, histories: Mapping[str, Json]) -> Iterator[Json]:
    taken = {clause.id for clause in contract.clauses}
    for suite, past in sorted(histories.items()):
        for key, clause in past["clauses"].items():
            if key not in taken and history.has_results(clause):
                taken.add(key)
                about = {name: clause[name] for name in ("promise", "expected", "dimension")}
                reason = "it is no longer in the contract"
                listed = ClauseResult(
                    id=key,
                    pointer=clause["pointer"],
                    state="disabled",
                    observed=None,
                    assurance="attested",
                    samples=[],
                    reason=reason,
                    suite=suite,
                    **about,
                )
                yield to_json(listed) | {"removed": True} | ({"unit": unit} if (unit := clause.get("unit")) else {})


def _suite(suite: Suite, contract: Contract, inputs: ComplianceInputs) -> Json:
    runs = _runs_of(suite, inputs)
    deliveries = [each for each in chain(*inputs.deliveries) if each["object"] == suite.name]
    blocked = list(takewhile(lambda each: each["release"] is None, deliveries))
    return {
        "name": suite.name,
        **describe_suite(suite),
        "viewers": list(suite.viewers),
        "results_final": suite.name not in inputs.going,
        "latest_run": _about_run(runs[-1]) if runs else None,
        "history": history_href(inputs.team, contract.id, suite.name) if suite.name in inputs.histories else None,
        "blocked_since": blocked[-1]["upload"]["at"] if blocked else None,
        "profile": inputs.profiles.get(suite.name),
    }


def _about_run(run: Json) -> Json:
    about = {key: run[key] for key in _ABOUT_RUN if key in run}
    room, left_out = MOST_SQL, 0
    for key in [each for each in ("queries", "reused_queries") if each in run]:
        about[key] = [query for query, end in zip(run[key], accumulate(map(len, run[key])), strict=True) if end <= room]
        room -= sum(map(len, about[key]))
        left_out += len(run[key]) - len(about[key])
    return about | ({"queries_left_out": left_out} if left_out else {})
