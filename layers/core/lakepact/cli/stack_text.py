"""What a stack has answered or published, for a person at a terminal."""

from collections.abc import Sequence

from lakepact.cli.text import badge, coverage, print_findings, say
from lakepact.formats import Json
from lakepact.monitoring.expiry import is_overdue, state_at
from lakepact.results.verdicts import WORST_FIRST, ClauseResult, overall, tally
from lakepact.words import counted, listed

SHOWN_CHANGES = 20


def print_receipt(name: str, receipt: Json) -> None:
    _print_diagnostics(name, receipt["diagnostics"])
    for each in receipt.get("not_enforced", ()) if receipt["accepted"] else ():
        say(("not enforced  ", "yellow"), (each["id"], "bold"), f": {each['reason']}")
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


def print_overview(index: Json, now: str) -> None:
    for each in sorted(index["contracts"], key=lambda each: WORST_FIRST.index(overall([state_at(each, now)]))):
        notes = {
            "its run is overdue": is_overdue(each, now),
            "a run is going": not each["results_final"],
            "its latest delivery was blocked": each["blocked_deliveries"],
        }
        said = "".join(f"; {note}" for note, holds in notes.items() if holds)
        say(
            badge(state_at(each, now)),
            (f"{each['id']} {each['version']}", "bold"),
            f" ({each['team']}): {coverage(each['counts'])}{said}",
        )
    for each in index["refusals"]:
        say(
            badge("refused"),
            (each["key"], "bold"),
            f": {listed([error['message'] for error in each['diagnostics']], 1)}",
        )
    if not index["contracts"]:
        say("There is no contract yet. Add one with `lakepact upload`.")


def print_compliance(compliance: Json, clauses: Sequence[ClauseResult]) -> None:
    print_findings(clauses)
    for each in [incident for incident in compliance["incidents"] if not incident["closed_at"]]:
        muted = f" ({each['muted']})" if each["muted"] else ""
        say(
            ("incident    ", "bold"),
            f"{each['clause'] or each['suite']}, since {each['opened_at']}{muted}: {each['summary']}",
        )
    for suite in compliance["suites"]:
        ran = f"last run at {suite['latest_run']['as_of']}" if suite["latest_run"] else "not run yet"
        say((f"{suite['name']}: {ran}{'' if suite['results_final'] else '; a run is going'}", "dim"))
    states = [clause.state for clause in clauses]
    say(badge(overall(states)), (f"{compliance['id']} {compliance['version']}", "bold"), f": {coverage(tally(states))}")


def _print_diagnostics(name: str, diagnostics: Sequence[Json]) -> None:
    for diagnostic in diagnostics:
        style = "bold red" if diagnostic["level"] == "error" else "bold yellow"
        say(f"{name}:{diagnostic['line'] or 1}: ", (diagnostic["level"], style), f": {diagnostic['message']}")
