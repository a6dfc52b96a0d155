"""The event that programs get about one clause's incident. People get one message for a whole load."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Annotated, Literal
from urllib.parse import quote

from msgspec import Struct
from msgspec.structs import replace

from lakepact.checks.check import Severity
from lakepact.monitoring.bad_loads import BadLoad
from lakepact.monitoring.incidents import Event, IncidentEvent
from lakepact.monitoring.models import Channel
from lakepact.records import Versioned, doc, recast
from lakepact.results.paths import contract_href
from lakepact.words import listed, number, printable, shortened

# An alert that is too large to send would hold up all those behind it.
MAX_PRODUCTS, MAX_CHANNELS, MAX_TEXT_LENGTH = 25, 5, 300
NO_LONGER_CHECKED = "Its contract or clause was removed or switched off, so the data may still be wrong."

HEADLINE_ENDINGS = {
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


@dataclass(frozen=True)
class AlertContext:
    """What all of a contract's alerts have in common."""

    contract: AlertedContract
    team: str
    owner: str | None
    support: Sequence[Channel]
    products: Sequence[AffectedProduct]
    dashboard_url: str
    after_upstream: Collection[str]  # the groups that follow from an incident upstream, and have not paged


def alert_for(event: IncidentEvent, loads: Sequence[BadLoad], context: AlertContext) -> Alert:
    """`loads` are those of the event's incident. If any of them paged, so does the end."""
    groups = [event.group] if event.event in ("opened", "worse") else [event.group, *(load.group for load in loads)]
    follows_upstream = all(group in context.after_upstream for group in groups)
    is_page = event.severity != "warn" and event.kind != "unverified" and not follows_upstream
    alert = recast(
        event,
        Alert,
        contract=context.contract,
        suite=cut(event.suite),
        clause=event.clause and cut(event.clause),
        urgency="page" if is_page else "notify",
        team=context.team,
        owner=context.owner and cut(context.owner),
        support=[
            Channel(name=cut(channel.name), url=channel.url and cut(channel.url))
            for channel in context.support[:MAX_CHANNELS]
        ],
        products=[
            AffectedProduct(id=cut(product.id), name=product.name and cut(product.name))
            for product in context.products[:MAX_PRODUCTS]
        ],
        link=contract_link(context.dashboard_url, context.team, context.contract.id, event.clause),
    )
    headline = _headline(alert)
    return replace(alert, headline=headline, text="\n".join(map(printable, [headline, *_lines(alert)])))


def cut(text: str) -> str:
    return shortened(text, MAX_TEXT_LENGTH)


def contract_link(dashboard_url: str, team: str, contract_id: str, clause_id: str | None) -> str | None:
    if not dashboard_url:
        return None
    query = f"?clause={quote(clause_id, safe='')}" if clause_id and len(clause_id) < MAX_TEXT_LENGTH else ""
    return f"{dashboard_url.rstrip('/')}/#/{contract_href(team, contract_id).removesuffix('.json')}{query}"


def state_in_words(event: Event, severity: Severity) -> str:
    words = {"opened": severity, "worse": f"worse, {severity}", "resolved": "resolved", "closed": "no longer checked"}
    return words[event]


def _headline(alert: Alert) -> str:
    state = state_in_words(alert.event, alert.severity)
    what = f"{alert.clause or alert.suite}{HEADLINE_ENDINGS[alert.kind]}"
    return printable(f"{shortened(alert.contract.id)}: {shortened(what, 200)} ({state})")


def _lines(alert: Alert) -> Iterator[str]:
    if alert.event == "closed":
        yield NO_LONGER_CHECKED
    if alert.event in ("resolved", "closed"):
        yield f"Open from {alert.opened_at} to {alert.at}. It was: {alert.summary}"
    else:
        if alert.expected and alert.observed is not None:
            yield f"Observed {number(Fraction(alert.observed))}; expected {alert.expected}"
        elif alert.expected:
            yield f"Expected: {alert.expected}"
        yield alert.summary
        if alert.periods:
            yield f"In: {listed(alert.periods)}"
    yield f"Owner: {alert.owner or 'none is named'} (team {alert.team})"
    if alert.support:
        yield f"Support: {listed([' '.join(filter(None, (channel.name, channel.url))) for channel in alert.support])}"
    if alert.products:
        yield f"Affects: {listed(product.name or product.id for product in alert.products)}"
    if alert.link:
        yield alert.link
