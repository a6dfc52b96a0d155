"""An upload under triggers/<team>/ asks for a contract to be checked now. Its receipt names the runs."""

import json

from msgspec import structs

from lakepact.errors import Refused
from lakepact.model.timestamps import iso
from lakepact.stack.keys import ContractKey, receipt_key, team_of
from lakepact.stack.messages import RunRequest
from lakepact.stack.ports import Stack
from lakepact.stack.receipts import Receipt, answer_to
from lakepact.stack.stored_contracts import load
from lakepact.storage.bucket import ObjectVersion
from lakepact.words import listed

MAX_BYTES = 10_000


def ingest_trigger(stack: Stack, file: str) -> list[Receipt]:
    """Returns the receipts that it wrote."""
    receipts: list[Receipt] = []
    for version in [] if file.endswith("/") else stack.inbox.history(file):
        if version.is_deletion or stack.results.read(receipt_key(file, version.id)) is not None:
            continue
        try:
            requests = _requests(stack, version)
            stack.checks.send_all(requests)
            receipt = structs.replace(answer_to(version), runs=[request.run_key for request in requests])
        except Refused as refusal:
            receipt = answer_to(version, refusal.diagnostics)
        stack.results.write_json(receipt_key(file, version.id), receipt)
        receipts.append(receipt)
    return receipts


def _requests(stack: Stack, version: ObjectVersion) -> list[RunRequest]:
    try:
        asked = json.loads(stack.inbox.read_version(version, MAX_BYTES)[0])
        contract_id, only = asked["contract"], asked.get("suite")
    except (ValueError, RecursionError, TypeError, KeyError):
        contract_id = None
    if not isinstance(contract_id, str) or (team := team_of(version.key)) is None:
        raise Refused('a trigger goes under triggers/<team>/, and holds {"contract": "ID"}, and "suite" if only one')
    if (registered := load(stack, ContractKey(team, contract_id.encode(errors="replace").decode()))) is None:
        raise Refused(f"the team {team} has no contract {contract_id!r}")
    names = [suite.name for suite in registered.contract.suites if suite.checks]
    if only is not None and only not in names:
        raise Refused(f"{contract_id} has no suite {only!r} with checks; it has {listed(names) or 'none'}")
    chosen = [name for name in names if only in (None, name)]
    return [
        RunRequest(team, contract_id, name, iso(version.at), cause=f"{version.key} {version.id}") for name in chosen
    ]
