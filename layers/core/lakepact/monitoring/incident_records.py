"""Incidents as people see them: what broke in one table in one load, and how each team has responded.

Each object publishes its own part. The parts are joined only after those that a viewer may not see are left out.
"""

from collections.abc import Iterable
from typing import Annotated, Literal

from msgspec import Struct
from msgspec.structs import replace

from lakepact.checks.check import SEVERITIES, Severity
from lakepact.records import NOT_REQUIRED, Count, Time, doc
from lakepact.results.breakdowns import Segment
from lakepact.results.groups import literal_text

LISTED_CLAUSES = 20
LISTED_IN_INDEX = 3
LISTED_PERIODS = 10

IncidentKind = Literal["clause", "unverified", "delivery", "stale_feed"]


class BrokenClause(Struct, frozen=True, kw_only=True):
    clause: Annotated[str | None, doc("Null if it is about the whole object, as a blocked delivery is.")]
    severity: Severity
    summary: str
    details: Annotated[
        list[str], doc("This load's worst periods, groups or findings of the watch, in words."), NOT_REQUIRED
    ] = []


class ReachedProduct(Struct, frozen=True, kw_only=True):
    id: str
    name: str | None
    team: str | None


class UpstreamIncident(Struct, frozen=True, kw_only=True):
    """An incident in the same period, of a table that feeds this one."""

    id: str
    contract: str
    table: Annotated[str | None, doc("Null if the contract is another team's.")]
    period: str


class Response(Struct, frozen=True, kw_only=True):
    """A team's acknowledgement of an incident, or its snooze."""

    action: Literal["ack", "snooze"]
    target: Annotated[str, doc("The incident that was acknowledged, or the contract or table that was snoozed.")]
    by: str
    at: Time
    reason: str | None
    until: Annotated[Time | None, doc("When a snooze ends.")]
    expected: Annotated[bool, doc("What the watch found was a real event.")]
    upload: Annotated[str, doc("Its key in the inbox. `lakepact withdraw` takes it back.")]


class _Incident(Struct, frozen=True, kw_only=True):
    id: Annotated[str, doc("The same for every contract and team that the load broke.")]
    kind: IncidentKind
    table: Annotated[str | None, doc("Null for an object that has no table.")]
    severity: Severity
    opened_at: Time
    closed_at: Time | None
    periods: Annotated[list[str], doc("Those that the load broke, newest first, and at most ten.")]
    file: Annotated[str | None, doc("The file with the most offenders.")]
    segment: Segment | None
    clause_count: Count
    products: Annotated[list[ReachedProduct], doc("Those downstream, as far as the reader may see them.")]


class ObjectIncident(_Incident, frozen=True, kw_only=True):
    """One object's part in an incident."""

    team: str
    contract: str
    suite: str
    owner: str | None
    clauses: Annotated[list[BrokenClause], doc("The worst few, worst first.")]
    upstream: UpstreamIncident | None = None
    muted: Annotated[str | None, doc("Why it sends no alert.")] = None
    can_respond: Annotated[bool, doc("False for a reader outside the team, and on a site with no stack.")] = True
    stack: Annotated[str | None, doc("What to give as `--stack` to respond."), NOT_REQUIRED] = None
    responses: Annotated[list[Response], doc("The team's acknowledgements and snoozes, oldest first.")] = []
    watched: Annotated[list[str], doc("The periods in which the watch found something."), NOT_REQUIRED] = []


class TableIncident(_Incident, frozen=True, kw_only=True):
    """What broke in one table in one load, across the contracts that the reader may see."""

    objects: Annotated[list[ObjectIncident], doc("Worst first.")]


def rank(severity: Severity) -> int:
    return SEVERITIES.index(severity)


def for_index(parts: Iterable[ObjectIncident]) -> list[ObjectIncident]:
    return [replace(part, clauses=part.clauses[:LISTED_IN_INDEX]) for part in parts if not part.closed_at]


def joined(parts: Iterable[ObjectIncident]) -> list[TableIncident]:
    """Worst first, and then newest first."""
    by_id: dict[str, list[ObjectIncident]] = {}
    for part in sorted(parts, key=lambda part: (-rank(part.severity), part.team, part.contract, part.suite)):
        by_id.setdefault(part.id, []).append(part)
    incidents = map(_joined, by_id.values())
    return sorted(incidents, key=lambda incident: (rank(incident.severity), incident.opened_at, incident.id))[::-1]


def _joined(parts: list[ObjectIncident]) -> TableIncident:
    worst, ends = parts[0], [part.closed_at for part in parts if part.closed_at]
    # A warning about a later period must not hide a failure's.
    leading = [part for part in parts if part.severity != "warn" and part.periods] or parts
    periods = sorted({period for part in leading for period in part.periods}, reverse=True)
    of_newest = [part for part in parts if part.periods[:1] in (periods[:1], [])]
    return TableIncident(
        id=worst.id,
        kind=worst.kind,
        table=worst.table,
        severity=worst.severity,
        opened_at=min(part.opened_at for part in parts),
        closed_at=max(ends) if len(ends) == len(parts) else None,
        periods=periods[:LISTED_PERIODS],
        file=next((part.file for part in of_newest if part.file), None),
        segment=next((part.segment for part in of_newest if part.segment), None),
        clause_count=sum(part.clause_count for part in parts),
        products=list(dict.fromkeys(product for part in parts for product in part.products)),
        objects=parts,
    )


def load_in_words(incident: _Incident) -> str:
    """Such as "2013-06-02, file s3://lake/flights/02.csv, mostly where origin is 'EWR'". It may be empty."""
    words = [", ".join(incident.periods[:3]) + (" and earlier" if incident.periods[3:] else "")]
    if incident.file:
        words.append(f"file {incident.file}")
    if segment := incident.segment:
        words.append(f"mostly where {segment.column} is {literal_text(segment.value)}")
    return ", ".join(filter(None, words))
