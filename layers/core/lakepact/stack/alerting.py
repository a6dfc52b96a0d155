"""Keep a contract's incidents in step with its compliance, and send their events."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta
from itertools import takewhile

from msgspec import structs

from lakepact.monitoring.alerts import AlertContext, alert_for
from lakepact.monitoring.feeds import Blocked, LatestRelease
from lakepact.monitoring.incidents import IncidentLog, reviewed
from lakepact.monitoring.publisher import Publisher
from lakepact.monitoring.record_store import RecordStore
from lakepact.monitoring.violations import Assessment, assess
from lakepact.records import to_json
from lakepact.stack.keys import ContractKey
from lakepact.stack.leases import Leases
from lakepact.stack.ports import Stack

SENDING_LEASE = timedelta(minutes=5)  # the function's timeout
SAVE_EVERY = 25  # alerts, so that a function that dies while sending many repeats only a few
MAX_SAVES = 20  # because each save writes the whole log


class Superseded(Exception):
    """Another function is working on the same contract. The queue delivers the message again."""


def read_incidents(stack: Stack, key: ContractKey) -> IncidentLog:
    return RecordStore(stack.results).read(key.incidents, IncidentLog) or IncidentLog()


def review_incidents(stack: Stack, key: ContractKey, publisher: Publisher) -> tuple[IncidentLog, Assessment]:
    """Works from the published compliance, which may be newer than the caller's."""
    now, assessment, redaction = stack.now(), Assessment(), publisher.redaction

    def review(stored: IncidentLog | None) -> IncidentLog | None:
        nonlocal assessment
        compliance = stack.published.compliance(key)
        if compliance is None or compliance.fingerprint != publisher.fingerprint:
            raise Superseded(f"{key.path} has changed")
        releases = [_current_release(release, publisher) for release in stack.activity.releases(key)]
        blocked = [_current_blocked(delivery, publisher) for delivery in stack.activity.blocked(key)]
        snoozes = stack.responses.snoozes(key, publisher.contract.suites, now)
        assessment = assess(publisher.contract, compliance, releases, blocked, snoozes, now)
        assessment.definition = publisher.definition
        log = stored or IncidentLog()
        before = redaction.incident_log(log.renamed(publisher.renames_since(log.fingerprint)))
        after = reviewed(before, assessment, key.path, now)
        return None if stored is None and after == before else structs.replace(after, fingerprint=publisher.fingerprint)

    log = update_incidents(stack, key, review)
    for feed in assessment.blocked_feeds.values():
        for announced in feed.violations[:-1]:
            stack.activity.forget_blocked(key, announced.seen_in)
    return log, assessment


def close_incidents(stack: Stack, key: ContractKey) -> IncidentLog:
    """For a contract that was withdrawn."""
    return update_incidents(stack, key, lambda log: log and reviewed(log, Assessment(), key.path, stack.now()))


def send_events(stack: Stack, key: ContractKey, context: AlertContext, message_id: str) -> None:
    """An event that has no group yet is left, with those after it, to the function that is finding its group."""
    sent = set[str]()

    def save_progress() -> None:
        update_incidents(stack, key, lambda log: log and log.without_sent(sent))

    with sending(stack, key.path, message_id):
        log = read_incidents(stack, key)
        outbox = list(takewhile(lambda event: event.group, log.outbox))
        loads = {incident.id: incident.loads or [] for incident in log.incidents}
        try:
            for event in outbox:
                alert = alert_for(event, loads.get(event.incident, []), context)
                stack.events.emit(f"Incident {event.event.title()}", to_json(alert))
                sent.add(event.id)
                if len(sent) % max(SAVE_EVERY, len(outbox) // MAX_SAVES) == 0:
                    save_progress()
        finally:
            save_progress()


@contextmanager
def sending(stack: Stack, outbox: str, message_id: str) -> Iterator[None]:
    """One function at a time empties an outbox. The lease is the message's, so a retry does not wait for it."""
    lease, now = Leases(stack.table, f"alerts#{outbox}", 1), stack.now()
    if not lease.take(message_id, now, now + SENDING_LEASE):
        raise Superseded(f"the alerts of {outbox} are being sent")
    try:
        yield
    finally:
        lease.give_back(message_id)


def update_incidents(
    stack: Stack, key: ContractKey, change: Callable[[IncidentLog | None], IncidentLog | None]
) -> IncidentLog:
    return RecordStore(stack.results).update(key.incidents, IncidentLog, change) or IncidentLog()


def _current_release(release: LatestRelease, publisher: Publisher) -> LatestRelease:
    renames = publisher.renames_since(release.fingerprint)
    newest = {renames.clauses.get(clause_id, clause_id): moment for clause_id, moment in release.newest.items()}
    return replace(release, suite=renames.suites.get(release.suite, release.suite), newest=newest)


def _current_blocked(blocked: Blocked, publisher: Publisher) -> Blocked:
    suite = publisher.renames_since(blocked.fingerprint).suites.get(blocked.suite, blocked.suite)
    return replace(blocked, suite=suite, summary=publisher.redaction.text(blocked.summary, blocked.sensitive))
