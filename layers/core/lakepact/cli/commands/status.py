"""`lakepact status`."""

from datetime import UTC, datetime
from typing import Annotated

import typer

from lakepact.cli.options import DEFAULT_STACK, Output, StackName, Team
from lakepact.cli.output import Format, print_json, refusals_reported
from lakepact.cli.stack_text import print_compliance, print_overview
from lakepact.cli.stacks import open_stack
from lakepact.model.timestamps import iso
from lakepact.monitoring.expiry import clauses_at, compliance_at, index_at
from lakepact.monitoring.models import Index


def command(
    contract_id: Annotated[str | None, typer.Argument(metavar="[CONTRACT_ID]")] = None,
    team: Team = None,
    stack_name: StackName = DEFAULT_STACK,
    output: Output = Format.TEXT,
) -> None:
    """Show the state of a stack's contracts, or what is wrong with one of them."""
    now = iso(datetime.now(UTC))
    with refusals_reported(output), open_stack(stack_name) as stack:
        found = stack.index(team) if contract_id is None else stack.compliance(stack.find(contract_id, team))
    if output == Format.JSON:
        print_json(index_at(found, now) if isinstance(found, Index) else compliance_at(found, now))
    elif isinstance(found, Index):
        print_overview(found, now)
    else:
        current = compliance_at(found, now)
        print_compliance(current, clauses_at(found, now), current.shown_state or current.state)
