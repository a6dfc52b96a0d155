"""Add one contract's bad loads to its table's log: decide which incident each belongs to, and whether it is news."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from msgspec.structs import replace

from lakepact.checks.check import Severity
from lakepact.model.timestamps import iso
from lakepact.monitoring.bad_loads import BadLoad
from lakepact.monitoring.incident_records import (
    LISTED_CLAUSES,
    LISTED_PERIODS,
    BrokenClause,
    ObjectIncident,
    ReachedProduct,
    rank,
)
from lakepact.monitoring.incidents import Incident, IncidentLog
from lakepact.monitoring.models import Channel
from lakepact.monitoring.notices import urgency_of, worst_of
from lakepact.monitoring.table_log import Group, Look, Notice, Part, TableLog, object_path
from lakepact.monitoring.violations import summary_of_reason
from lakepact.records import recast
from lakepact.results.paths import safe
from lakepact.words import listed

SAME_LOAD_WITHIN = timedelta(hours=25)  # every contract on a daily schedule has run by then
KEPT_CLOSED = 50


@dataclass(frozen=True)
class Member:
    """A contract on the table."""

    team: str
    id: str
    owner: str | None = None
    support: Sequence[Channel] = ()
    products: Sequence[ReachedProduct] = ()

    def owns(self, part: Part, suite: str | None = None) -> bool:
        return (part.shown.team, part.shown.contract) == (self.team, self.id) and suite in (None, part.shown.suite)


class _Broken(NamedTuple):
    incident: Incident
    load: BadLoad

    @property
    def is_of_watch(self) -> bool:
        return self.incident.clause == f"{self.incident.suite}:watch"

    def shown(self) -> BrokenClause:
        summary, details = self.incident.summary, self.load.details
        if self.is_of_watch and self.load.periods:  # the watch's own summary is of its newest finding, in any load
            summary = summary_of_reason(details[0]) if details else f"it flagged {listed(self.load.periods)}"
        details = [line for line in details if line != summary]
        return recast(self.incident, BrokenClause, summary=summary, details=details)


def groups_by_load(log: TableLog) -> dict[str, str]:
    return {load_id: group.id for group in log.groups for part in group.parts for load_id in part.loads}


def overlap(period: str, other: str) -> bool:
    """An hour overlaps its day."""
    return period.startswith(other) or other.startswith(period)


def grouped(
    log: TableLog, table_id: str, member: Member, incidents: IncidentLog, looks: Mapping[str, Look], now: datetime
) -> TableLog:
    """`looks` has the latest run of each of the contract's objects on this table, by name."""
    grouping = _Grouping(log, table_id, member, now)
    by_load: dict[str, list[_Broken]] = {}
    for incident in incidents.incidents:
        for load in incident.loads or ():
            if load.table_id == table_id:
                by_load.setdefault(load.id, []).append(_Broken(incident, load))
    grouping.add(sorted(by_load.values(), key=lambda broken: broken[0].load.opened_at))
    after = replace(log, opened=grouping.opened, groups=grouping.kept(), looks=grouping.with_looks(looks))
    return log if after == log else replace(after, revision=log.revision + 1)


class _Grouping:
    def __init__(self, log: TableLog, table_id: str, member: Member, now: datetime) -> None:
        self._log, self._table_id, self._member, self._now = log, table_id, member, now
        self._groups = {group.id: group for group in log.groups}
        self.opened, self._revision = log.opened, log.revision + 1

    def add(self, loads: Sequence[list[_Broken]]) -> None:
        """Replaces the contract's parts with what its loads add up to."""
        placed, new = groups_by_load(self._log), []
        by_group: dict[str, list[_Broken]] = {}
        for broken in loads:
            if group_id := broken[0].load.group or placed.get(broken[0].load.id):
                by_group.setdefault(group_id, []).extend(broken)
            else:
                new.append(broken)
        for group_id in self._groups:
            self._set_parts(group_id, by_group.get(group_id, []))
        for broken in new:
            group_id = self._group_for(broken)
            by_group.setdefault(group_id, []).extend(broken)
            self._set_parts(group_id, by_group[group_id])
            self._note_inherited(group_id, broken[0].incident.suite)

    def kept(self) -> list[Group]:
        sending = {notice.incident for notice in self._log.outbox}
        groups = [group for group in self._groups.values() if group.parts]
        over = [group.id for group in groups if not (group.is_open or group.id in sending or _has_news(group))]
        dropped = set(over[:-KEPT_CLOSED])
        return [group for group in groups if group.id not in dropped]

    def with_looks(self, looks: Mapping[str, Look]) -> dict[str, Look]:
        own = f"{safe(self._member.team)}/{safe(self._member.id)}/"
        kept = {path: look for path, look in self._log.looks.items() if not path.startswith(own)}
        for suite, look in looks.items():
            last = self._look(suite)
            if not look.run_id:
                kept[own + safe(suite)] = replace(last, run_id="")
            elif look.run_id == last.run_id or look.as_of < last.as_of:
                kept[own + safe(suite)] = last
            else:
                kept[own + safe(suite)] = replace(look, revision=self._revision)
        return kept

    def _set_parts(self, group_id: str, broken: Sequence[_Broken]) -> None:
        group = self._groups[group_id]
        parts = [part for part in group.parts if not self._member.owns(part)]
        for suite in {incident.suite for incident, _ in broken}:
            part = self._part(group, [entry for entry in broken if entry.incident.suite == suite])
            parts.append(self._with_news(group, part))
        self._groups[group_id] = replace(group, parts=sorted(parts, key=lambda part: part.path))

    def _look(self, suite: str) -> Look:
        return self._log.looks.get(object_path(self._member.team, self._member.id, suite), Look())

    def _group_for(self, broken: list[_Broken]) -> str:
        kind, is_inherited = broken[0].incident.kind, broken[0].load.is_inherited
        for group in reversed(self._groups.values()):
            is_alike = group.is_open and (group.kind, group.is_inherited) == (kind, is_inherited)
            if is_alike and (is_inherited or self._is_same_load(group, broken)):
                return group.id
        self.opened += 1
        group_id, opened_at = f"{self._table_id}-{self.opened}", broken[0].load.opened_at
        self._groups[group_id] = Group(
            id=group_id, kind=kind, opened_at=opened_at, revision=self._revision, is_inherited=is_inherited
        )
        return group_id

    def _is_same_load(self, group: Group, broken: list[_Broken]) -> bool:
        suite, loads = broken[0].incident.suite, [load for _, load in broken]
        own = next((part for part in group.parts if self._member.owns(part, suite)), None)
        is_recent = self._now - datetime.fromisoformat(group.opened_at) < SAME_LOAD_WITHIN
        if group.kind != "clause":
            return group.kind == "unverified" and is_recent and not own
        last, snapshots = self._look(suite), {load.snapshot for load in loads}
        seen = {snapshot for part in group.parts for snapshot in part.snapshots}
        is_first_look = last.revision < group.revision and last.snapshot not in seen
        is_same_snapshot = not snapshots.isdisjoint(seen)
        if all(load.is_absent for load in loads) != all(part.is_absent for part in group.parts):
            return is_first_look and is_same_snapshot  # that a load is late and that it is bad are two incidents

        newest = max((period for load in _leading(broken) for period in load.periods), default=None)
        has_period = newest is not None and any(overlap(newest, period) for period in group.periods)
        if has_period and all(entry.is_of_watch for entry in broken):
            return True  # the watch judges a period only once it is closed, by when the table has moved on
        if own:
            # The object has been here before. Only a rule on another schedule can still be meeting the same load.
            is_unchanged = own.definition == loads[0].definition and not snapshots.isdisjoint(own.snapshots)
            return is_unchanged and not own.shown.closed_at and (has_period or newest is None)
        if has_period:
            # If the object passed on the incident's own snapshot, then the period has been loaded again since.
            return is_same_snapshot or not (last.run_id and last.snapshot in seen)
        if newest and group.periods:
            return is_first_look and is_same_snapshot
        # With no period to go by, what an object finds on its first run since the load is put down to that load.
        files, known = {load.file for load in loads} - {None}, {part.shown.file for part in group.parts} - {None}
        return is_same_snapshot or (is_first_look and is_recent and not (files and known and files.isdisjoint(known)))

    def _part(self, group: Group, broken: list[_Broken]) -> Part:
        told = [entry for entry in broken if entry.load.severity]
        alerting = [entry for entry in told if not entry.load.closed_at]
        return Part(
            shown=self._shown(group, broken),
            support=list(self._member.support),
            loads=sorted({load.id for _, load in broken}),
            snapshots=sorted({load.snapshot for _, load in broken if load.snapshot}),
            definition=broken[-1].load.definition,
            is_absent=all(load.is_absent for _, load in broken),
            severity=max((load.severity for _, load in alerting or told if load.severity), key=rank, default=None),
            is_alerting=bool(alerting),
            is_paging=any(incident.severity != "warn" and not incident.muted for incident, _ in alerting),
            ending="closed" if any(load.ending == "closed" for _, load in told) else "resolved",
            announced=len(told),
            worsened=sum(load.worsened for _, load in broken),
        )

    def _shown(self, group: Group, broken: list[_Broken]) -> ObjectIncident:
        still_open = [entry for entry in broken if not entry.load.closed_at]
        worst_first = sorted(
            still_open or broken,
            key=lambda entry: (not entry.incident.muted, rank(entry.incident.severity), entry.load.periods[:1]),
            reverse=True,
        )
        clauses, leading = list({entry.incident.id: entry for entry in worst_first}.values()), _leading(worst_first)
        periods = sorted({period for load in leading for period in load.periods}, reverse=True)
        of_newest = [load for load in leading if load.periods[:1] == periods[:1]]
        return ObjectIncident(
            id=group.id,
            kind=group.kind,
            table=broken[0].load.table,
            severity=max((incident.severity for incident, _ in clauses), key=rank),
            opened_at=min(load.opened_at for _, load in broken),
            closed_at=None if still_open else max(load.closed_at or "" for _, load in broken),
            periods=periods[:LISTED_PERIODS],
            file=next((load.file for load in of_newest if load.file), None),
            segment=next((load.segment for load in of_newest if load.segment), None),
            clause_count=len(clauses),
            products=list(self._member.products) if still_open else [],
            team=self._member.team,
            contract=self._member.id,
            suite=broken[0].incident.suite,
            owner=self._member.owner,
            clauses=[entry.shown() for entry in clauses[:LISTED_CLAUSES]],
            muted=clauses[0].incident.muted if still_open else None,
            watched=[period for entry in broken if entry.is_of_watch for period in entry.load.periods],
        )

    def _note_inherited(self, group_id: str, suite: str) -> None:
        """Notes what an earlier release told the team, so that it is neither told again nor reminded."""
        group, team = self._groups[group_id], self._member.team
        if not group.is_inherited:
            return
        severity, last = worst_of(group.parts_of(team)), group.told.get(team)
        told = Notice(
            incident=group.id,
            team=team,
            number=last.number if last else 0,
            event="opened",
            severity=severity,
            urgency=urgency_of(group, severity),
            at=iso(self._now),
            repeat=None,
        )
        parts = [
            replace(part, news="worse" if part.worsened else None) if self._member.owns(part, suite) else part
            for part in group.parts
        ]
        self._groups[group_id] = replace(group, parts=parts, told=group.told | {team: told})

    def _with_news(self, group: Group, part: Part) -> Part:
        before = next((old for old in group.parts if not set(old.loads).isdisjoint(part.loads)), None)
        if before and before.news:
            return replace(part, news=before.news, news_revision=before.news_revision, was_muted=before.was_muted)
        announced, worsened = (before.announced, before.worsened) if before else (0, 0)
        if part.severity is None or (part.announced <= announced and part.worsened <= worsened):
            return part
        told = group.told.get(self._member.team)
        news = replace(part, news_revision=self._revision, was_muted=before.shown.muted if before else None)
        if told is None or not told.is_open:
            return replace(news, news="opened")
        is_worse = part.worsened > worsened or rank(part.severity) > rank(told.severity)
        if is_worse and not self._was_told_since(group, self._look(part.shown.suite), part.severity):
            return replace(news, news="worse")
        return part

    def _was_told_since(self, group: Group, last: Look, severity: Severity) -> bool:
        """Whether another contract has already told the team of the load that this object has only now met."""
        team = self._member.team
        notices = (other.told.get(team) for other in self._groups.values() if other.revision >= group.revision)
        return any(
            told.revision > last.revision and told.snapshot != last.snapshot and rank(told.severity) >= rank(severity)
            for told in notices
            if told and told.is_open
        )


def _leading(broken: Sequence[_Broken]) -> list[BadLoad]:
    """The loads that say where an incident is. A warning about a later period must not hide a failure's."""
    failing = [load for incident, load in broken if incident.severity != "warn" and load.periods]
    return failing or [load for _, load in broken]


def _has_news(group: Group) -> bool:
    return any(part.news for part in group.parts) or any(told.is_open for told in group.told.values())
