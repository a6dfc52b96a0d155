"""What people are told of an incident."""

from collections.abc import Sequence
from urllib.parse import quote

from lakepact.formats import Json
from lakepact.products.records import ProductNode
from lakepact.words import counted, listed, number, printable, shortened

FORMAT_VERSION = 1
MOST_PRODUCTS, MOST_CHANNELS = 25, 5
MOST_ALIKE = 20

_WHAT = {
    "clause": "",
    "unverified": " is not being verified",
    "delivery": " had a delivery blocked",
    "stale_feed": " is stale",
}


def for_people(outbox: Sequence[Json]) -> dict[str, int]:
    """By id, the alerts that people are sent, and how many others each stands for. A whole table can break at once."""
    alike: dict[tuple[str, ...], list[str]] = {}
    for entry in outbox:
        likeness = (entry[key] for key in ("at", "suite", "event", "severity"))
        alike.setdefault((*likeness,) if entry["kind"] == "clause" else (entry["id"],), []).append(entry["id"])
    told = {alert_id: 0 for ids in alike.values() for alert_id in ids[:MOST_ALIKE]}
    return told | {ids[MOST_ALIKE - 1]: len(ids) - MOST_ALIKE for ids in alike.values() if len(ids) > MOST_ALIKE}


def alert_of(entry: Json, about: Json, products: Sequence[ProductNode], page: str | None, others: int = 0) -> Json:
    """`entry` is from an outbox, `about` is the contract's compliance, and `page` its address on the dashboard."""
    clause = f"?clause={quote(entry['clause'], safe='')}" if 0 < len(entry["clause"] or "") < 300 else ""
    channels = about.get("support", [])[:MOST_CHANNELS]
    is_urgent = entry["severity"] != "warn" and entry["kind"] != "unverified"
    alert = {
        "format_version": FORMAT_VERSION,
        "contract": {"id": about["id"], "version": about.get("version")},
        **entry,
        "suite": _cut(entry["suite"]),
        "clause": entry["clause"] and _cut(entry["clause"]),
        "urgency": "page" if is_urgent else "notify",
        "team": about["team"],
        "owner": about.get("owner") and _cut(about["owner"]),
        "support": [
            {"name": _cut(channel["name"]), "url": channel["url"] and _cut(channel["url"])} for channel in channels
        ],
        "products": [{"id": _cut(product.id), "name": _cut(product.name)} for product in products[:MOST_PRODUCTS]],
        "link": page and page + clause,
    }
    return {**alert, "headline": _headline(alert), "text": _as_text(alert, others)}


def _cut(text: str) -> str:
    """An alert that is too large for SNS would hold up all those behind it."""
    return shortened(text, 300)


def _headline(alert: Json) -> str:
    state = {
        "opened": alert["severity"],
        "worse": f"worse, {alert['severity']}",
        "resolved": "resolved",
        "closed": "no longer checked",
    }[alert["event"]]
    what = f"{alert['clause'] or alert['suite']}{_WHAT[alert['kind']]}"
    return printable(f"{shortened(alert['contract']['id'])}: {shortened(what, 200)} ({state})")


def _as_text(alert: Json, others: int) -> str:
    lines = [_headline(alert)]
    if alert["event"] == "closed":
        lines.append("Its contract or clause was removed or switched off, so the data may still be wrong.")
    if alert["event"] in ("resolved", "closed"):
        lines.append(f"Open from {alert['opened_at']} to {alert['at']}. It was: {alert['summary']}")
    else:
        if alert["expected"]:
            observed = "" if alert["observed"] is None else f"Observed {number(alert['observed'])}; "
            lines.append(f"{observed}expected {alert['expected']}" if observed else f"Expected: {alert['expected']}")
        lines.append(alert["summary"])
    if others:
        lines.append(f"So it is with {counted(others, 'more clause')} of {alert['suite']}, not announced one by one")
    channels = [" ".join(filter(None, (each["name"], each.get("url")))) for each in alert["support"]]
    lines.append(f"Owner: {alert['owner'] or 'none is named'} (team {alert['team']})")
    lines += [f"Support: {listed(channels)}"] if channels else []
    lines += (
        [f"Affects: {listed(product['name'] or product['id'] for product in alert['products'])}"]
        if alert["products"]
        else []
    )
    lines += [alert["link"]] if alert["link"] else []
    return "\n".join(map(printable, lines))
