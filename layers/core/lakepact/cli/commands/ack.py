"""`lakepact ack`."""

from typing import Annotated

import typer

from lakepact.aws.responses import respond, team_of_incident
from lakepact.cli.options import DEFAULT_STACK, Output, StackName, Team, Timeout
from lakepact.cli.output import Format, refusals_reported
from lakepact.cli.responding import By, print_answer, response_file
from lakepact.cli.stacks import open_stack


def command(
    incident_id: Annotated[
        str, typer.Argument(metavar="ID", help="Of the incident, or of an alert or event about it.")
    ],
    expected: Annotated[
        bool, typer.Option("--expected", help="Tell the watch that what it found was a real event.")
    ] = False,
    reason: Annotated[str | None, typer.Option(metavar="TEXT", help="A note for the dashboard.")] = None,
    by: By = None,
    team: Team = None,
    stack_name: StackName = DEFAULT_STACK,
    timeout: Timeout = 300,
    output: Output = Format.TEXT,
) -> None:
    """Acknowledge an incident for your team, so that its page is not sent again. The contract stays broken."""
    with refusals_reported(output):
        response = response_file(by, ack=incident_id, expected=expected, reason=reason)
        with open_stack(stack_name) as stack:
            receipt = respond(stack, team or team_of_incident(stack, incident_id), response, timeout)
    print_answer(receipt, output)
