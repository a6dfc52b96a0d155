"""A table's incidents across all its contracts, and what each team has been told of them.

Contracts on one table run at different moments. Each adds its loads to this one record with a conditional write, so
they agree on an incident's id, and only one of them announces it to a team.
"""

from typing import Annotated, Literal

from msgspec import Struct
from msgspec.structs import replace

from lakepact.checks.check import Severity
from lakepact.monitoring.bad_loads import Ending
from lakepact.monitoring.incident_records import IncidentKind, ObjectIncident, UpstreamIncident
from lakepact.monitoring.incidents import Event
from lakepact.monitoring.models import Channel
from lakepact.records import Count, Time, Versioned, doc
from lakepact.results.paths import safe

Urgency = Literal["page", "notify"]
Revision = Annotated[Count, doc("Of the log. It orders what happened within one second.")]


def object_path(team: str, contract_id: str, suite: str) -> str:
    return f"{safe(team)}/{safe(contract_id)}/{safe(suite)}"


class Part(Struct, frozen=True, kw_only=True):
    """One object's part in an incident."""

    shown: ObjectIncident
    support: list[Channel]
    loads: Annotated[list[str], doc("The ids of the loads in the contract's own log.")]
    snapshots: list[str]
    definition: str
    is_absent: Annotated[bool, doc("What is wrong is that no data came.")]
    severity: Annotated[Severity | None, doc("The worst that has been announced. Null if nothing has.")]
    is_alerting: Annotated[bool, doc("A clause that was announced is still broken.")]
    is_paging: Annotated[bool, doc("One of those is worse than a warning, and is not snoozed.")]
    ending: Ending
    announced: Annotated[Count, doc("How many clauses have been announced on the event bus.")]
    worsened: Count
    news: Annotated[Literal["opened", "worse"] | None, doc("What the team has yet to hear.")] = None
    news_revision: Revision = 0
    was_muted: Annotated[str | None, doc("Why the news was not told when it was found.")] = None

    @property
    def path(self) -> str:
        return object_path(self.shown.team, self.shown.contract, self.shown.suite)


class Notice(Struct, frozen=True, kw_only=True):
    """A message to one team about one incident."""

    incident: str
    team: str
    number: Count
    event: Event
    severity: Severity
    urgency: Urgency
    at: Time
    revision: Annotated[Count, doc("Of the log, when what it tells was first found.")] = 0
    snapshot: Annotated[str | None, doc("Of the table, at that time.")] = None
    repeat: Annotated[int | None, doc("How often it has been sent again. Null if it never will be.")] = 0

    @property
    def id(self) -> str:
        return f"{self.incident}.{safe(self.team)}.{self.number}"

    @property
    def is_open(self) -> bool:
        return self.event in ("opened", "worse")


class Group(Struct, frozen=True, kw_only=True):
    """What broke in one load."""

    id: str
    kind: IncidentKind
    opened_at: Time
    revision: Revision
    is_inherited: Annotated[bool, doc("An earlier release of Lakepact announced it, clause by clause.")] = False
    upstream: UpstreamIncident | None = None
    upstream_team: str | None = None
    parts: list[Part] = []
    told: Annotated[dict[str, Notice], doc("Each team's latest message.")] = {}

    @property
    def is_open(self) -> bool:
        return any(not part.shown.closed_at for part in self.parts)

    @property
    def periods(self) -> list[str]:
        return sorted({period for part in self.parts for period in part.shown.periods}, reverse=True)

    def parts_of(self, team: str) -> list[Part]:
        return [part for part in self.parts if part.shown.team == team]

    def has_paged(self, team: str) -> bool:
        return team in self.told and self.told[team].urgency == "page"

    def upstream_for(self, team: str) -> UpstreamIncident | None:
        """Another team's table is not named."""
        return self.upstream if team == self.upstream_team else self.upstream and replace(self.upstream, table=None)


class Look(Struct, frozen=True, kw_only=True):
    """The latest run of an object that the log takes into account."""

    run_id: Annotated[str, doc("Empty until the object's current version has run.")] = ""
    as_of: str = ""
    snapshot: str | None = None
    next_due: Time | None = None
    revision: Revision = 0


class TableLog(Versioned, Struct, frozen=True, kw_only=True):
    revision: Count = 0
    opened: Annotated[Count, doc("How many incidents there have ever been.")] = 0
    groups: Annotated[list[Group], doc("Oldest first.")] = []
    looks: Annotated[dict[str, Look], doc("By `<team>/<contract>/<object>`.")] = {}
    held_since: Annotated[dict[str, Time], doc("By team, while its message waits for other runs.")] = {}
    outbox: Annotated[list[Notice], doc("Messages that are still to be sent.")] = []
