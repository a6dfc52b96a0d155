"""An upload of teams.yaml. The newest valid one is in force; deleting the file lifts it.

While the file has only been refused, no team may check anything: whoever uploaded it meant to narrow what they may.
"""

from lakepact.documents.parsing import MAX_BYTES
from lakepact.errors import Diagnostic, Refused
from lakepact.formats import Json
from lakepact.stack.keys import TEAMS, TEAMS_FILE, receipt_key
from lakepact.stack.messages import PublishRequest, Reminder
from lakepact.stack.ports import Stack
from lakepact.stack.receipts import Receipt, answer_to
from lakepact.stack.teams import Teams, read_teams
from lakepact.storage.bucket import ObjectVersion

_NO_TEAMS = {"format_version": 1, "teams": None}
_LOCKED = Diagnostic("until a valid teams.yaml is uploaded, or this one is deleted, no team may check any table")


def ingest_teams(stack: Stack) -> list[Receipt]:
    """Returns the receipts that it wrote."""
    receipts: dict[str, Receipt] = {}

    def in_force(stored: Json | None) -> Json | None:
        history, found = stack.inbox.history(TEAMS_FILE), None
        receipts.clear()
        for version in reversed(history):
            answer = None if version.is_deletion else stack.results.read_json(receipt_key(TEAMS_FILE, version.id))
            is_answered = version.is_deletion or answer is not None
            if found and is_answered:
                continue
            teams, receipt = (_NO_TEAMS, None) if version.is_deletion else _examine(stack, version)
            if teams is None and answer and answer["accepted"]:
                teams = stored  # an earlier release accepted it, as in Windows-1252, so it stays in force
            found = found or teams
            if receipt and not is_answered:
                receipts[version.id] = receipt
        if history and not history[-1].is_deletion and found in (None, _NO_TEAMS):
            if history[-1].id in receipts:
                receipts[history[-1].id].diagnostics.append(_LOCKED)
            return Teams({}).to_json()
        return found

    if stack.results.update_json(TEAMS, in_force) is None:
        return []
    if receipts or stack.inbox.history(TEAMS_FILE)[-1].is_deletion:
        contracts = stack.published.contract_nodes()
        stack.uploads.send_all(Reminder(team=contract.team or "", contract_id=contract.id) for contract in contracts)
    for version_id, receipt in receipts.items():
        stack.results.write_json(receipt_key(TEAMS_FILE, version_id), receipt)
    stack.publications.send(PublishRequest(file=TEAMS_FILE))
    return list(receipts.values())


def _examine(stack: Stack, version: ObjectVersion) -> tuple[Json | None, Receipt]:
    try:
        teams = read_teams(stack.inbox.read_version(version, MAX_BYTES + 1)[0])
    except Refused as refusal:
        return None, answer_to(version, refusal.diagnostics)
    return teams.to_json(), answer_to(version)
