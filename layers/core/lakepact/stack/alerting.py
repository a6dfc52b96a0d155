"""Keep a contract's incidents in step with its compliance, and send their alerts."""

from dataclasses import replace
from datetime import timedelta

from lakepact.formats import Json
from lakepact.monitoring import incidents
from lakepact.monitoring.alerts import alert_of, for_people
from lakepact.monitoring.feeds import Blocked, LatestRelease
from lakepact.monitoring.redaction import Redaction
from lakepact.monitoring.violations import Violations, violations_of
from lakepact.products.graph import affected_products, graph_of
from lakepact.stack.histories import RenameTracker
from lakepact.stack.keys import ContractKey
from lakepact.stack.leases import Leases
from lakepact.stack.ports import Stack
from lakepact.stack.stored_contracts import StoredContract

SENDING = timedelta(minutes=5)  # a function's whole time
NOTED_EVERY = 25  # alerts, so that a function that dies in a flood of them repeats few
MOST_NOTES = 20  # since each writes the whole book


class Superseded(Exception):
    """Another function is at the same contract. The message comes again."""


def review_incidents(
    stack: Stack, registered: StoredContract, succession: RenameTracker
) -> tuple[Json | None, Violations]:
    """From the compliance as it is published, which may be newer than the caller's own."""
    key, now = registered.key, stack.now()
    findings, redaction = Violations(), Redaction(registered.contract)

    def reviewed(stored: Json | None) -> Json | None:
        nonlocal findings
        compliance = stack.published.read(key.href)
        if compliance is None or compliance["fingerprint"] != succession.fingerprint:
            raise Superseded(f"{key.path} has changed")
        releases, blocked = _feeds(stack, key, succession)
        blocked = [replace(held, summary=redaction.text(held.summary, held.sensitive)) for held in blocked]
        findings = violations_of(registered.contract, compliance, releases, blocked, now)
        book = stored or incidents.empty_book()
        renames = succession.since(book["fingerprint"])
        book = redaction.incident_book(incidents.renamed(book, renames.clauses, renames.suites))
        book = incidents.reviewed(book, findings, key.path, now)
        is_blank = stored is None and book == redaction.incident_book(incidents.empty_book())
        return None if is_blank else {**book, "fingerprint": succession.fingerprint}

    book = stack.results.update_json(key.incidents, reviewed)
    for blocked_delivery in findings.blocked_deliveries.values():
        for announced in blocked_delivery.violations[:-1]:
            stack.activity.forget_blocked(key, announced.seen_in)
    return book, findings


def _feeds(stack: Stack, key: ContractKey, succession: RenameTracker) -> tuple[list[LatestRelease], list[Blocked]]:
    """Under the names that their suites and clauses have now."""

    def suite_of(each: LatestRelease | Blocked) -> str:
        return succession.since(each.fingerprint).suites.get(each.suite, each.suite)

    def newest_of(release: LatestRelease) -> dict[str, str]:
        ids = succession.since(release.fingerprint).clauses
        return {ids.get(clause, clause): moment for clause, moment in release.newest.items()}

    releases = [
        replace(release, suite=suite_of(release), newest=newest_of(release)) for release in stack.activity.releases(key)
    ]
    return releases, [replace(each, suite=suite_of(each)) for each in stack.activity.blocked(key)]


def close_incidents(stack: Stack, key: ContractKey) -> Json | None:
    """Of a contract that was withdrawn."""
    return stack.results.update_json(
        key.incidents, lambda book: book and incidents.reviewed(book, Violations(), key.path, stack.now())
    )


def send_alerts(stack: Stack, key: ContractKey, about: Json, sender: str) -> None:
    """`sender` is the same for each attempt at a message, so that it is not kept waiting by its own lease."""
    turn, now = Leases(stack.table, f"alerts#{key.path}", 1), stack.now()
    if not turn.take(sender, now, now + SENDING):
        raise Superseded(f"the alerts of {key.path} are being sent")
    outbox = (stack.results.read_json(key.incidents) or {}).get("outbox", [])
    products = stack.published.product_nodes()
    affected = affected_products(graph_of(products, stack.published.contract_nodes()), key.id) if products else []
    page = (
        f"{stack.settings.dashboard_url.rstrip('/')}/#/{key.href.removesuffix('.json')}"
        if stack.settings.dashboard_url
        else None
    )
    sent, told = set[str](), for_people(outbox)
    try:
        for entry in outbox:
            alert = alert_of(entry, about, affected, page, told.get(entry["id"], 0))
            stack.events.emit(f"Incident {alert['event'].title()}", alert)
            if entry["id"] in told:
                # Last, so that trouble elsewhere does not page anyone twice.
                attributes = {name: alert[name] for name in ("team", "severity", "urgency", "event", "id")}
                stack.alerts.publish(alert["headline"], alert["text"], attributes)
            sent.add(entry["id"])
            if len(sent) % max(NOTED_EVERY, len(outbox) // MOST_NOTES) == 0:
                _note_sent(stack, key, sent)
    finally:
        _note_sent(stack, key, sent)
        turn.give_back(sender)


def _note_sent(stack: Stack, key: ContractKey, alert_ids: set[str]) -> None:
    stack.results.update_json(key.incidents, lambda book: book and incidents.without_sent(book, alert_ids))
