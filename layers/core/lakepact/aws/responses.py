"""Acknowledge an incident, or snooze a contract or a table, from outside the stack."""

import uuid
from collections.abc import Collection
from contextlib import suppress

from lakepact.aws.client import LISTING_SECONDS, NoAnswer, StackClient
from lakepact.errors import Refused
from lakepact.records import encode, from_json
from lakepact.results.paths import safe
from lakepact.stack.keys import COMPLIANCE, RESPONSES, ContractKey
from lakepact.stack.receipts import Answer
from lakepact.stack.responses import ResponseFile, tables_named
from lakepact.stack.table_logs import parts_of_incident
from lakepact.words import did_you_mean, listed


def team_of_incident(stack: StackClient, given_id: str) -> str:
    """Takes an incident's id, or that of a message about it, which names its team."""
    incident_id, _, rest = given_id.partition(".")
    if not (teams := {part.team for part in parts_of_incident(stack.results, stack.published, incident_id)}):
        raise Refused(f"the stack {stack.name} has no incident {incident_id!r}; `lakepact status` lists the open ones")
    return _only({team for team in teams if rest.rpartition(".")[0] == safe(team)} or teams, incident_id)


def team_of_target(stack: StackClient, name: str) -> str:
    """Takes a contract's id or a table."""
    contracts = stack.published.contracts()
    if teams := {key.team for key in contracts if key.id == name}:
        return _only(teams, name)
    tables = [(table, key.team) for key in contracts for table in stack.registry.targets(key)]
    named = tables_named(name, [table for table, _ in tables])
    if not named:
        known = [*(key.id for key in contracts), *(table for table, _ in tables)]
        raise Refused(f"the stack {stack.name} has no contract or table {name!r}{did_you_mean(name, known)}")
    return _only({team for table, team in tables if table in named}, name)


def respond(stack: StackClient, team: str, response: ResponseFile, seconds: float) -> Answer:
    """Returns the receipt, once the response shows in the contracts that it concerns."""
    upload = f"{RESPONSES}{team}/{uuid.uuid4().hex[:12]}.json"
    place = stack.upload(upload, encode(response))
    receipt = from_json(stack.wait_for(place, seconds), Answer, place)
    if not receipt.accepted:
        raise Refused(*(diagnostic.message for diagnostic in receipt.diagnostics))
    with suppress(NoAnswer):  # it is in force all the same
        for contract_id in receipt.contracts or ():
            compliance = COMPLIANCE + ContractKey(team, contract_id).href
            stack.wait_for(compliance, min(seconds, LISTING_SECONDS), lambda found: repr(upload) in str(found))
    return receipt


def _only(teams: Collection[str], name: str) -> str:
    """One team's answer must not silence another team's pager."""
    if len(teams) > 1:
        raise Refused(
            f"{name} concerns the teams {listed(sorted(teams))}, and each answers for itself; add --team NAME"
        )
    return next(iter(teams))
