"""Find what a lost event, or the passing of time, has left undone, and ask the function whose job it is to do it."""

from collections.abc import Iterator
from datetime import timedelta

from lakepact.stack.keys import DELIVERIES, RESPONSES, TEAMS_FILE, TRIGGERS, ContractKey, is_delivery, receipt_keys
from lakepact.stack.messages import PublishRequest, Reminder, SweepRequest
from lakepact.stack.ports import Stack
from lakepact.stack.schedules import orphaned_contracts

LOST_AFTER = timedelta(hours=2)  # until then, an upload may be waiting its turn
LOOKS_BACK = timedelta(days=14)  # as long as a dead-letter queue keeps a message


def sweep(stack: Stack, request: SweepRequest) -> int:
    """Returns how many reminders it sent."""
    if not (request.full or request.rebuild):
        return stack.uploads.send_all(map(_of_contract, stack.published.contracts(to_review_by=stack.now())))
    files = {version.key for version in stack.inbox.versions("contracts/")}
    files |= {version.key for version in stack.inbox.versions(RESPONSES) if stack.now() - version.at < LOOKS_BACK}
    # Whatever says that a contract exists, so that what a withdrawn one left behind is cleared away.
    contracts = {ContractKey(node.team or "", node.id) for node in stack.published.contract_nodes()}
    contracts |= set(stack.published.contracts())
    orphans = set(orphaned_contracts(stack.scheduler, contracts))
    again = contracts | orphans if request.rebuild else orphans
    reminders = [
        *(Reminder(file) for file in [TEAMS_FILE, *sorted(files)]),
        *(_of_contract(key, rebuild=request.rebuild) for key in sorted(again, key=str)),
        *_unanswered(stack, TRIGGERS),
    ]
    deliveries = (reminder for reminder in _unanswered(stack, DELIVERIES) if is_delivery(reminder.file or ""))
    # Deleting a refused delivery sends no event.
    stack.publications.send_all(PublishRequest(file=file) for file in stack.published.refused_files())
    return stack.uploads.send_all(reminders) + stack.deliveries.send_all(deliveries)


def _of_contract(key: ContractKey, *, rebuild: bool = False) -> Reminder:
    return Reminder(team=key.team, contract_id=key.id, rebuild=rebuild)


def _unanswered(stack: Stack, prefix: str) -> Iterator[Reminder]:
    now, answered = stack.now(), set(stack.results.keys(f"receipts/{prefix}"))
    for version in stack.inbox.versions(prefix):
        is_lost = LOST_AFTER < now - version.at < LOOKS_BACK and not version.is_deletion
        if is_lost and answered.isdisjoint(receipt_keys(version.key, version.id)):
            yield Reminder(version.key, version.id)
