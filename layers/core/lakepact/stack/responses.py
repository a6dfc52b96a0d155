"""An upload under responses/<team>/ acknowledges an incident, or snoozes a contract or a table.

It is in force for as long as it is the current version of its file, so deleting the file takes it back.
"""

from collections.abc import Collection
from datetime import timedelta
from typing import Annotated

import msgspec
from msgspec import Meta, Struct, field, structs

from lakepact.documents.parsing import decode
from lakepact.errors import CannotRun, Diagnostic, Refused
from lakepact.model.durations import read_duration
from lakepact.model.timestamps import iso
from lakepact.monitoring.incident_records import ObjectIncident, Response
from lakepact.stack.keys import ContractKey, receipt_key, team_of
from lakepact.stack.messages import PublishRequest
from lakepact.stack.ports import Stack
from lakepact.stack.receipts import Receipt, answer_to
from lakepact.stack.response_store import StoredResponse
from lakepact.stack.table_logs import parts_of_incident
from lakepact.storage.bucket import ObjectVersion
from lakepact.words import did_you_mean, listed

MAX_BYTES = 10_000
MAX_SNOOZE = timedelta(days=90)

_FORM = (
    'a response goes under responses/<team>/, and holds {"ack": "ID", "by": "NAME"} '
    'or {"snooze": "CONTRACT_OR_TABLE", "for": "4h", "reason": "TEXT", "by": "NAME"}'
)


class ResponseFile(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    by: Annotated[str, Meta(min_length=1, max_length=200)]
    ack: str | None = None
    expected: bool = False
    snooze: str | None = None
    duration: str | None = field(default=None, name="for")
    reason: Annotated[str, Meta(max_length=1000)] | None = None


def snooze_length(text: str) -> timedelta:
    try:
        duration = read_duration(text)
    except CannotRun as why:
        raise Refused(f"{text!r} is not a length of time; write it like 30m, 4h or 2d") from why
    seconds = duration.amount * 3600 * (24 * 30 if duration.in_months else 1)
    if not 1 <= seconds <= MAX_SNOOZE.total_seconds():
        raise Refused(f"a snooze lasts from a second to {MAX_SNOOZE.days} days, and not {text}")
    return timedelta(seconds=int(seconds))


def tables_named(name: str, tables: Collection[str]) -> list[str]:
    """A table may be named without its database, and a path without its last slash."""
    exact = [table for table in tables if table.rstrip("/") in (name.rstrip("/"), name.lower())]
    return exact or [table for table in tables if "/" not in table and table.endswith(f".{name.lower()}")]


def ingest_response(stack: Stack, file: str) -> list[Receipt]:
    """Returns the receipts that it wrote. Repeats if the file changes meanwhile, so the last word is the true one."""
    receipts, applied = list[Receipt](), None
    while not file.endswith("/") and (history := stack.inbox.history(file)) != applied:
        for version in history:
            if not version.is_deletion:
                receipts += _apply(stack, version, is_current=version is history[-1])
        applied = history
    return receipts


def _apply(stack: Stack, version: ObjectVersion, *, is_current: bool) -> list[Receipt]:
    team, receipts = team_of(version.key) or "", list[Receipt]()
    if not stack.results.has(receipt_key(version.key, version.id)):
        try:
            stored, warnings = _read(stack, version)
            stack.responses.put(team, version, stored)
            _publish(stack, team, stored)
            answer = structs.replace(answer_to(version), response=stored.response, contracts=stored.contracts)
            receipts.append(structs.replace(answer, diagnostics=warnings))
        except Refused as refusal:
            receipts.append(answer_to(version, refusal.diagnostics))
        stack.results.write_json(receipt_key(version.key, version.id), receipts[0])
    if not is_current and (withdrawn := stack.responses.remove(team, version)):
        _publish(stack, team, withdrawn)
    return receipts


def _publish(stack: Stack, team: str, stored: StoredResponse) -> None:
    stack.publications.send_all(PublishRequest(team, contract_id) for contract_id in stored.contracts)


def _read(stack: Stack, version: ObjectVersion) -> tuple[StoredResponse, list[Diagnostic]]:
    if len(raw := stack.inbox.read_version(version, MAX_BYTES + 1)[0]) > MAX_BYTES:
        raise Refused(f"a response may have at most {MAX_BYTES:,} bytes")
    try:
        asked = msgspec.json.decode(decode(raw), type=ResponseFile)
    except (msgspec.DecodeError, RecursionError) as error:
        raise Refused(f"{error}; {_FORM}") from None
    team, target = team_of(version.key), asked.ack or asked.snooze
    if not (team and target) or (asked.ack and asked.snooze):
        raise Refused(_FORM)
    if asked.snooze and not (asked.duration and (asked.reason or "").strip()):
        raise Refused('a snooze needs "for", such as "4h", and a "reason"')
    if (asked.snooze and asked.expected) or (asked.ack and asked.duration):
        raise Refused('"expected" goes only with "ack", and "for" only with "snooze"')
    response = Response(
        action="snooze" if asked.snooze else "ack",
        target=target,
        by=asked.by,
        at=iso(version.at),
        reason=asked.reason,
        until=iso(version.at + snooze_length(asked.duration)) if asked.duration else None,
        expected=asked.expected,
        upload=version.key,
    )
    return (_snooze(stack, team, response), []) if asked.snooze else _ack(stack, team, response)


def _ack(stack: Stack, team: str, response: Response) -> tuple[StoredResponse, list[Diagnostic]]:
    """Another team's incident is refused in the same words as one that does not exist."""
    found = parts_of_incident(stack.results, stack.published, response.target.partition(".")[0])
    if not (parts := [part for part in found if part.team == team]):
        raise Refused(f"the team {team} has no incident {response.target!r}; `lakepact status` lists the open ones")
    periods = sorted({period for part in parts for period in _watched(stack, part)}) if response.expected else []
    note = Diagnostic("the watch found nothing in this incident, so it is only acknowledged", level="warning")
    stored = StoredResponse(
        response=structs.replace(response, target=parts[0].id, expected=bool(periods)),
        contracts=sorted({part.contract for part in parts}),
        expected_periods=periods,
    )
    return stored, [note] if response.expected and not periods else []


def _watched(stack: Stack, part: ObjectIncident) -> list[str]:
    """The periods, or the blocked deliveries, in which the watch found something."""
    if part.kind != "delivery" or part.closed_at:
        return part.watched
    blocked = stack.activity.blocked(ContractKey(part.team, part.contract))
    return [name for delivery in blocked if delivery.suite == part.suite for name in delivery.watched]


def _snooze(stack: Stack, team: str, response: Response) -> StoredResponse:
    name, ids = response.target, [node.id for node in stack.published.contract_nodes(team)]
    if name in ids:
        return StoredResponse(response=response, contracts=[name])
    by_table: dict[str, list[str]] = {}
    for contract_id in ids:
        for table in stack.registry.targets(ContractKey(team, contract_id)):
            by_table.setdefault(table, []).append(contract_id)
    if not (tables := tables_named(name, by_table)):
        raise Refused(f"the team {team} has no contract or table {name!r}{did_you_mean(name, [*ids, *by_table])}")
    if len({table.rstrip("/") for table in tables}) > 1:
        raise Refused(f"{name!r} may be {listed(tables)}; give its database too")
    contracts = sorted({contract_id for table in tables for contract_id in by_table[table]})
    return StoredResponse(response=structs.replace(response, target=tables[0]), contracts=contracts, is_of_table=True)
