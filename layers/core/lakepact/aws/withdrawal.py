"""Take an upload back, by deleting its file from the inbox. The file's versions and receipts are kept."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from operator import ne

from lakepact.aws.client import LISTING_SECONDS, NoAnswer, StackClient
from lakepact.errors import Refused
from lakepact.formats import Json
from lakepact.stack.keys import COMPLIANCE, DELIVERIES, TEAMS_FILE, ContractKey, team_of
from lakepact.words import did_you_mean


def check_withdrawal(stack: StackClient, key: str, *, force: bool) -> None:
    """Refuses a file that is not there, and one whose deletion would end more than the caller may think."""
    if not stack.inbox.has(key):
        folder = "/".join(key.split("/")[:2])
        raise Refused(f"the inbox has no file {key}{did_you_mean(key, list(stack.inbox.keys(f'{folder}/')))}")
    if force:
        return
    if key == TEAMS_FILE:
        raise Refused(f"without {key}, every team may check every table that the stack can read; add --force")
    receipts = _receipts(stack, key)
    accepted = [receipt["upload"]["at"] for receipt in receipts if receipt["accepted"]]
    refused = [receipt["upload"]["at"] for receipt in receipts if not receipt["accepted"]]
    if accepted and refused and max(refused) >= max(accepted):
        raise Refused(
            f"the latest upload of {key} was refused, and withdrawing the file also ends the one that was accepted "
            "before it; add --force to end both, or upload the accepted one again to clear the refusal"
        )


def withdraw(stack: StackClient, key: str, seconds: float) -> None:
    """A deletion gets no receipt, so this waits a little for the contracts that the file concerned to change."""
    receipts = [receipt for receipt in _receipts(stack, key) if receipt["accepted"]]
    ids = _contracts_of(max(receipts, key=lambda receipt: receipt["upload"]["at"])) if receipts else []
    places = [COMPLIANCE + ContractKey(team_of(key) or "", contract_id).href for contract_id in ids]
    before = {place: stack.results.read_json(place) for place in places if stack.results.has(place)}
    stack.delete(key)
    with suppress(NoAnswer):  # the file may not have held the current version
        for place, compliance in before.items():
            stack.wait_for(place, min(seconds, LISTING_SECONDS), partial(ne, compliance))


def _receipts(stack: StackClient, key: str) -> list[Json]:
    """Deleting a delivery takes back nothing that the gate did with it."""
    places = [] if key.startswith(DELIVERIES) else stack.results.keys(f"receipts/{key}/")
    return [*filter(None, map(stack.results.read_json, places))]


def _contracts_of(receipt: Json) -> Sequence[str]:
    return [receipt["contract"]["id"]] if receipt.get("contract") else receipt.get("contracts", [])
