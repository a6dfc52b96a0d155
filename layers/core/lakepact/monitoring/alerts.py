"""Turn the events in an outbox into alerts: one for each event, and a message to people for some of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Annotated, Literal
from urllib.parse import quote

from msgspec import Struct
from msgspec.structs import replace

from lakepact.monitoring.incidents import IncidentEvent
from lakepact.monitoring.models import Channel
from lakepact.records import Versioned, doc, recast
from lakepact.words import counted, listed, number, printable, shortened

# An alert that is too large for SNS would hold up all those behind it.
MAX_PRODUCTS, MAX_CHANNELS, MAX_TEXT_LENGTH = 25, 5, 300
MAX_SIMILAR_MESSAGES = 20

_HEADLINE_ENDINGS = {
    "clause": "",
    "unverified": " is not being verified",
    "delivery": " had a delivery blocked",
    "stale_feed": " is stale",
}


class AlertedContract(Struct, frozen=True, kw_only=True):
    id: str
    version: Annotated[str | None, doc("Null if the contract was withdrawn.")]


class AffectedProduct(Struct, frozen=True, kw_only=True):
    id: str
    name: str | None


class Alert(IncidentEvent, Versioned, frozen=True, kw_only=True):
    contract: AlertedContract
    urgency: Literal["page", "notify"]
    team: str
    owner: str | None
    support: list[Channel]
    products: list[AffectedProduct]
    link: str | None
    headline: str = ""
    text: Annotated[str, doc("The whole alert in words.")] = ""

    @property
    def attributes(self) -> dict[str, str]:
        """What a subscription can filter on."""
        return {
            "team": self.team,
            "severity": self.severity,
            "urgency": self.urgency,
            "event": self.event,
            "id": self.id,
        }


@dataclass(frozen=True)
class AlertContext:
    """What all of a contract's alerts have in common."""

    contract: AlertedContract
    team: str
    owner: str | None
    support: Sequence[Channel]
    products: Sequence[AffectedProduct]
    page: str | None  # the contract's address on the dashboard


def alerts_for(outbox: Sequence[IncidentEvent], context: AlertContext) -> Iterator[tuple[Alert, bool]]:
    """Yields an alert for each event, and whether to send it to people as well as to programs.

    A whole table can break at once, so people get only the first few of a group. The last of those counts the rest.
    """
    groups: dict[tuple[str, ...], list[str]] = {}
    for event in outbox:
        groups.setdefault(_group_of(event), []).append(event.id)
    for event in outbox:
        group = groups[_group_of(event)]
        announced = group[:MAX_SIMILAR_MESSAGES]
        unannounced = len(group) - len(announced) if event.id == announced[-1] else 0
        yield _alert(event, context, unannounced), event.id in announced


def _group_of(event: IncidentEvent) -> tuple[str, ...]:
    return (event.at, event.suite, event.event, event.severity) if event.kind == "clause" else (event.id,)


def _alert(event: IncidentEvent, context: AlertContext, unannounced: int) -> Alert:
    query = f"?clause={quote(event.clause, safe='')}" if event.clause and len(event.clause) < MAX_TEXT_LENGTH else ""
    alert = recast(
        event,
        Alert,
        contract=context.contract,
        suite=_cut(event.suite),
        clause=event.clause and _cut(event.clause),
        urgency="page" if event.severity != "warn" and event.kind != "unverified" else "notify",
        team=context.team,
        owner=context.owner and _cut(context.owner),
        support=[
            Channel(name=_cut(channel.name), url=channel.url and _cut(channel.url))
            for channel in context.support[:MAX_CHANNELS]
        ],
        products=[
            AffectedProduct(id=_cut(product.id), name=product.name and _cut(product.name))
            for product in context.products[:MAX_PRODUCTS]
        ],
        link=context.page and context.page + query,
    )
    headline = _headline(alert)
    return replace(alert, headline=headline, text="\n".join(map(printable, [headline, *_lines(alert, unannounced)])))


def _cut(text: str) -> str:
    return shortened(text, MAX_TEXT_LENGTH)


def _headline(alert: Alert) -> str:
    state = {
        "opened": alert.severity,
        "worse": f"worse, {alert.severity}",
        "resolved": "resolved",
        "closed": "no longer checked",
    }[alert.event]
    what = f"{alert.clause or alert.suite}{_HEADLINE_ENDINGS[alert.kind]}"
    return printable(f"{shortened(alert.contract.id)}: {shortened(what, 200)} ({state})")


def _lines(alert: Alert, unannounced: int) -> Iterator[str]:
    if alert.event == "closed":
        yield "Its contract or clause was removed or switched off, so the data may still be wrong."
    if alert.event in ("resolved", "closed"):
        yield f"Open from {alert.opened_at} to {alert.at}. It was: {alert.summary}"
    else:
        if alert.expected and alert.observed is not None:
            yield f"Observed {number(Fraction(alert.observed))}; expected {alert.expected}"
        elif alert.expected:
            yield f"Expected: {alert.expected}"
        yield alert.summary
    if unannounced:
        yield f"The same goes for {counted(unannounced, 'more clause')} of {alert.suite}, not announced one by one"
    yield f"Owner: {alert.owner or 'none is named'} (team {alert.team})"
    if alert.support:
        yield f"Support: {listed([' '.join(filter(None, (channel.name, channel.url))) for channel in alert.support])}"
    if alert.products:
        yield f"Affects: {listed(product.name or product.id for product in alert.products)}"
    if alert.link:
        yield alert.link
