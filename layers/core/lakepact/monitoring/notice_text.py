"""Put a team's message about an incident into words. It is made from that team's own parts alone."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from lakepact.monitoring.alerts import (
    HEADLINE_ENDINGS,
    MAX_CHANNELS,
    NO_LONGER_CHECKED,
    contract_link,
    cut,
    state_in_words,
)
from lakepact.monitoring.incident_records import BrokenClause, TableIncident, joined, load_in_words, rank
from lakepact.monitoring.table_log import Group, Notice, Part
from lakepact.records import encode
from lakepact.words import counted, listed, printable, shortened

SHOWN_CLAUSES = 5


@dataclass(frozen=True)
class Message:
    subject: str
    text: str
    attributes: dict[str, str]  # what a subscription can filter on


def message_for(notice: Notice, group: Group, dashboard_url: str, stack_name: str) -> Message | None:
    """None if nothing is left of the team's part."""
    announced = [part for part in group.parts_of(notice.team) if part.severity]
    parts = [part for part in announced if part.is_alerting and notice.is_open] or announced
    if not parts:
        return None
    (incident,) = joined(part.shown for part in parts)
    lines = [_headline(notice, incident), *_what_happened(notice, group, incident), *_who(notice, incident, parts)]
    if notice.is_open:
        flags = shlex.join(["--team", notice.team, "--stack", stack_name])
        lines.append(f"Acknowledge: lakepact ack {group.id} {flags}")
    worst = incident.objects[0]
    if link := contract_link(dashboard_url, notice.team, worst.contract, worst.clauses[0].clause):
        lines.append(link)
    attributes = {
        "team": notice.team,
        "severity": notice.severity,
        "urgency": notice.urgency,
        "event": notice.event,
        "id": notice.id,
        "incident": notice.incident,
        "repeat": str(notice.repeat or 0),
    }
    return Message(printable(lines[0]), "\n".join(map(printable, lines)), attributes)


def _headline(notice: Notice, incident: TableIncident) -> str:
    worst = incident.objects[0]
    if incident.kind == "clause" and incident.clause_count > 1:
        what = f"{shortened(incident.table or worst.suite)}: {counted(incident.clause_count, 'clause')}"
    else:
        subject = shortened(worst.clauses[0].clause or worst.suite, 200)
        what = f"{shortened(worst.contract)}: {subject}{HEADLINE_ENDINGS[incident.kind]}"
    period = f" in {incident.periods[0]}" if incident.periods else ""
    state = state_in_words(notice.event, notice.severity)
    return f"{what}{period} ({f'not acknowledged, {notice.severity}' if notice.repeat else state})"


def _what_happened(notice: Notice, group: Group, incident: TableIncident) -> Iterator[str]:
    if load := ", ".join(filter(None, [incident.table and cut(incident.table), load_in_words(incident)])):
        yield f"Where: {shortened(load, 1500)}"
    if notice.event == "closed":
        yield NO_LONGER_CHECKED
    if not notice.is_open:
        yield f"Open from {incident.opened_at} to {notice.at}. It was:"
    elif notice.repeat:
        yield f"Open since {incident.opened_at}, and nobody has acknowledged it."
    if notice.is_open and (upstream := group.upstream_for(notice.team)):
        name = upstream.table or f"the table of the contract {upstream.contract}"
        yield f"Upstream: {cut(name)} broke in {upstream.period} too, so look there first (incident {upstream.id})"
    shown = _worst_clauses(incident)
    for broken, contract_ids in shown:
        about = ": ".join([listed(map(cut, contract_ids)), *([cut(broken.clause)] if broken.clause else [])])
        yield f"- {about} ({broken.severity}): {broken.summary}"
        yield from (f"    {line}" for line in broken.details)
    if rest := incident.clause_count - sum(len(contract_ids) for _, contract_ids in shown):
        contracts = listed(map(cut, dict.fromkeys(part.contract for part in incident.objects)))
        yield f"- and {counted(rest, 'more clause')}, of {contracts}"


def _worst_clauses(incident: TableIncident) -> list[tuple[BrokenClause, list[str]]]:
    """Each with the contracts in which it broke alike. Among clauses of one severity, the contracts take turns."""
    ranked = [
        ((-rank(broken.severity), position), part.contract, broken)
        for part in incident.objects
        for position, broken in enumerate(part.clauses)
    ]
    alike: dict[bytes, tuple[BrokenClause, list[str]]] = {}
    for _, contract_id, broken in sorted(ranked, key=lambda entry: entry[0]):
        alike.setdefault(encode(broken), (broken, []))[1].append(contract_id)
    return list(alike.values())[:SHOWN_CLAUSES]


def _who(notice: Notice, incident: TableIncident, parts: Sequence[Part]) -> Iterator[str]:
    owners = dict.fromkeys(cut(part.owner) for part in incident.objects if part.owner)
    yield f"Owner: {listed(owners) or 'none is named'} (team {notice.team})"
    channels = (" ".join(map(cut, filter(None, (link.name, link.url)))) for part in parts for link in part.support)
    if support := listed(dict.fromkeys(channels), MAX_CHANNELS):
        yield f"Support: {support}"
    if incident.products:
        yield f"Affects: {listed(cut(product.name or product.id) for product in incident.products)}"
