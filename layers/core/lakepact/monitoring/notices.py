"""Decide which messages a team gets about a table: one when an incident opens, gets worse and ends, and repeats."""

from collections.abc import Collection, Iterable, Iterator
from datetime import datetime, timedelta

from msgspec.structs import replace

from lakepact.checks.check import Severity
from lakepact.model.timestamps import iso
from lakepact.monitoring.incident_records import rank
from lakepact.monitoring.incidents import Event
from lakepact.monitoring.table_log import Group, Look, Notice, Part, TableLog, Urgency

LONGEST_BETWEEN_REPEATS = timedelta(days=1)


def urgency_of(group: Group, severity: Severity) -> Urgency:
    return "notify" if severity == "warn" or group.kind == "unverified" or group.upstream else "page"


def worst_of(parts: Iterable[Part]) -> Severity:
    return max((part.severity or "warn" for part in parts), key=rank)


def with_news(log: TableLog, team: str) -> list[tuple[Group, Part]]:
    """The team's parts of which it has yet to hear, in the order in which they were found."""
    found = [(group, part) for group in log.groups for part in group.parts_of(team) if part.news]
    return sorted(found, key=lambda entry: entry[1].news_revision)


def is_waking(log: TableLog, team: str) -> bool:
    """Whether a snooze has ended, and some of the contracts that it covered have yet to be reviewed."""
    return any(
        part.was_muted.startswith("snoozed") and other.shown.muted == part.was_muted
        for group, part in with_news(log, team)
        for other in group.parts_of(team)
        if part.was_muted
    )


def notified(
    log: TableLog, team: str, acknowledged: Collection[str], repeat_after: timedelta, now: datetime
) -> TableLog:
    """Puts in the outbox what the team is owed. `acknowledged` has the ids of incidents."""
    opening = [rank(part.severity or "warn") for _, part in with_news(log, team) if part.news == "opened"]
    groups, outbox = [], list(log.outbox)
    for group in log.groups:
        notices = [*_changes(log, group, team, max(opening, default=-1), iso(now))]
        due = None if notices or group.id in acknowledged else repeat_due(group, team, repeat_after)
        if due and due <= now:
            notices = [replace(group.told[team], at=iso(now), repeat=(group.told[team].repeat or 0) + 1)]
        parts = [replace(part, news=None) if part.shown.team == team else part for part in group.parts]
        groups.append(replace(group, parts=parts, told=group.told | {team: notices[-1]} if notices else group.told))
        outbox += notices
    held_since = {other: since for other, since in log.held_since.items() if other != team}
    return replace(log, groups=groups, outbox=outbox, held_since=held_since)


def repeat_due(group: Group, team: str, repeat_after: timedelta) -> datetime | None:
    """When the team's page is sent again, unless it is acknowledged. The wait doubles each time."""
    told = group.told.get(team)
    if not (repeat_after and told and told.is_open and told.urgency == "page") or told.repeat is None:
        return None
    if group.upstream or not any(part.is_paging for part in group.parts_of(team)):
        return None
    return datetime.fromisoformat(told.at) + min(repeat_after * (1 << min(told.repeat, 12)), LONGEST_BETWEEN_REPEATS)


def _changes(log: TableLog, group: Group, team: str, opening_rank: int, now: str) -> Iterator[Notice]:
    """`opening_rank` is that of the worst incident that is being opened for the team on this table."""
    parts, told = group.parts_of(team), group.told.get(team)
    if news := sorted((part for part in parts if part.news), key=lambda part: part.news_revision):
        severity = worst_of([*news, *(part for part in parts if part.is_alerting)])
        event: Event = "worse" if told and told.is_open else "opened"
        # A new load that also worsens what an older one broke is told once, as the new incident.
        if event == "opened" or rank(severity) > opening_rank:
            severity = max(severity, told.severity, key=rank) if told and told.is_open else severity
            told = Notice(
                incident=group.id,
                team=team,
                number=told.number + 1 if told else 1,
                event=event,
                severity=severity,
                urgency=urgency_of(group, severity),
                at=now,
                revision=news[0].news_revision,
                snapshot=log.looks.get(news[0].path, Look()).snapshot,
            )
            if event == "worse" and group.has_paged(team):
                told = replace(told, urgency="page")  # the pager that has it must hear of its end
            yield told
    if told and told.is_open and not any(part.is_alerting for part in parts):
        # With the last message's severity and urgency, so that the same subscribers hear of the end.
        ending: Event = "closed" if any(part.ending == "closed" for part in parts) else "resolved"
        if parts:  # or else the incident became part of a later one
            yield replace(told, number=told.number + 1, event=ending, at=now, repeat=0)
