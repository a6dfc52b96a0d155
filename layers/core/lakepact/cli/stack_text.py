"""What a stack has answered or published, for a person at a terminal."""

from collections.abc import Sequence

from lakepact.checks.check import SEVERITIES
from lakepact.cli.incident_text import print_incidents, response_in_words
from lakepact.cli.text import badge, coverage, print_findings, say
from lakepact.formats import Json
from lakepact.monitoring.expiry import index_at, is_overdue
from lakepact.monitoring.incident_records import joined
from lakepact.monitoring.models import Compliance, Index
from lakepact.monitoring.shown_state import BROKEN_STATES, WORST_FIRST
from lakepact.results.verdicts import ClauseResult, tally
from lakepact.words import counted, listed

SHOWN_CHANGES = 20


def print_receipt(name: str, receipt: Json) -> None:
    _print_diagnostics(name, receipt["diagnostics"])
    for clause in receipt.get("not_enforced", ()) if receipt["accepted"] else ():
        say(("not enforced  ", "yellow"), (clause["id"], "bold"), f": {clause['reason']}")
    for clause in receipt.get("unverified", ()) if receipt["accepted"] else ():
        say(("unverified    ", "bold magenta"), (clause["id"], "bold"), f": {clause['reason']}")
    for suite in receipt.get("suites", ()):
        where = suite["target"] or f"no table: {suite['unresolved']}"
        say(("suite         ", "green" if suite["target"] else "yellow"), (suite["name"], "bold"), f": {where}")
    if diff := receipt.get("diff"):
        for change in diff["changes"][:SHOWN_CHANGES]:
            style = "red" if change["impact"] == "breaking" else "dim"
            say((f"{change['impact']:<14}", style), (change["subject"], "bold"), f": {change['message']}")
        since = f"{counted(len(diff['changes']), 'change')} since {diff['old']['version'] or 'the last upload'}"
        say(f"{since}, which call for a {diff['bump']['needed']} version" if diff["bump"]["enough"] is False else since)
    change = receipt.get("change", "refused").replace("_", " ")
    say(
        badge("accepted" if receipt["accepted"] else "refused"),
        (name, "bold"),
        "" if change == "refused" else f": {change}",
    )


def print_overview(index: Index, now: str) -> None:
    for entry in sorted(
        index_at(index, now).contracts, key=lambda entry: WORST_FIRST.index(entry.shown_state or entry.state)
    ):
        notes = {
            "its run is overdue": is_overdue(entry, now) and entry.shown_state != "retired",
            "a run is going": not entry.results_final,
            "its latest delivery was blocked": entry.blocked_deliveries,
        }
        said = "".join(f"; {note}" for note, holds in notes.items() if holds)
        say(
            badge(entry.shown_state or entry.state),
            (f"{entry.id} {entry.version}", "bold"),
            f" ({entry.team}): {coverage(entry.counts)}{said}",
        )
    for refusal in index.refusals:
        say(
            badge("refused"),
            (refusal.key, "bold"),
            f": {listed([error.message for error in refusal.diagnostics], 1)}",
        )
    print_incidents(index.incidents or ())
    if not index.contracts:
        say("There is no contract yet. Add one with `lakepact upload`.")


def print_compliance(compliance: Compliance, clauses: Sequence[ClauseResult], state: str) -> None:
    print_findings(clauses)
    told = {clause.id for clause in clauses if clause.state in SEVERITIES}
    for incident in [incident for incident in compliance.incidents if not incident.closed_at]:
        muted = f" ({incident.muted})" if incident.muted else ""
        summary = "" if incident.clause in told and incident.kind == "clause" else f": {incident.summary}"
        say(
            ("broken      ", "bold"), f"{incident.clause or incident.suite}, since {incident.opened_at}{muted}{summary}"
        )
    print_incidents(joined(part for part in compliance.table_incidents or () if not part.closed_at))
    for snooze in compliance.snoozes or ():
        say(("snoozed     ", "bold"), f"{response_in_words(snooze)} ({snooze.upload})")
    for suite in compliance.suites:
        ran = f"last run at {suite.latest_run.as_of}" if suite.latest_run else "not run yet"
        ran += f"; its deliveries have been blocked since {suite.blocked_since}" if suite.blocked_since else ""
        say((f"{suite.name}: {ran}{'' if suite.results_final else '; a run is going'}", "dim"))
    states = [clause.state for clause in clauses]
    since = f"; broken since {compliance.shown_since}" if state in BROKEN_STATES and compliance.shown_since else ""
    say(badge(state), (f"{compliance.id} {compliance.version}", "bold"), f": {coverage(tally(states))}{since}")


def _print_diagnostics(name: str, diagnostics: Sequence[Json]) -> None:
    for diagnostic in diagnostics:
        style = "bold red" if diagnostic["level"] == "error" else "bold yellow"
        say(f"{name}:{diagnostic['line'] or 1}: ", (diagnostic["level"], style), f": {diagnostic['message']}")
