"""Incidents and the responses to them, for a person at a terminal."""

from collections.abc import Iterable, Iterator

from lakepact.cli.text import say
from lakepact.monitoring.incident_records import ObjectIncident, Response, TableIncident, load_in_words
from lakepact.words import counted, listed

_INDENT = " " * 12
_STATE_OF_KIND = {"unverified": "unverified", "delivery": "blocked"}  # as the dashboard has them


def print_incidents(incidents: Iterable[TableIncident]) -> None:
    for incident in incidents:
        table, load = incident.table or incident.objects[0].suite, load_in_words(incident)
        state = _STATE_OF_KIND.get(incident.kind, incident.severity)
        say(
            ("incident    ", "bold"),
            (incident.id, "bold"),
            f" {table}{load and ', '}{load}: {state} since {incident.opened_at}",
        )
        for line in dict.fromkeys(_lines(incident)):
            say(_INDENT, line)


def response_in_words(response: Response) -> str:
    did = f"snoozed {response.target} until {response.until}" if response.until else f"acknowledged {response.target}"
    why = f": {response.reason}" if response.reason else ""
    return f"{response.by} {did}{' as expected' * response.expected}, at {response.at}{why}"


def _lines(incident: TableIncident) -> Iterator[str]:
    yield from map(_what_broke, incident.objects)
    for part in incident.objects:
        if part.upstream:
            yield f"Upstream, {part.upstream.table or part.upstream.contract} broke too: incident {part.upstream.id}"
        yield from (f"Team {part.team}: {response_in_words(said)} ({said.upload})" for said in part.responses)
    if incident.products:
        yield f"Affects: {listed(product.name or product.id for product in incident.products)}"


def _what_broke(part: ObjectIncident) -> str:
    worst, muted = part.clauses[0], f" ({part.muted})" if part.muted else ""
    more = f" and {counted(part.clause_count - 1, 'more clause')}" if part.clause_count > 1 else ""
    return f"{part.contract} ({part.team}): {worst.clause or worst.summary}{more}{muted}"
