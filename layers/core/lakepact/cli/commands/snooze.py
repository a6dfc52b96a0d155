"""`lakepact snooze`."""

from typing import Annotated

import typer

from lakepact.aws.responses import respond, team_of_target
from lakepact.cli.options import DEFAULT_STACK, Output, StackName, Team, Timeout
from lakepact.cli.output import Format, refusals_reported
from lakepact.cli.responding import By, print_answer, response_file
from lakepact.cli.stacks import open_stack
from lakepact.errors import Refused
from lakepact.stack.responses import snooze_length


def command(
    target: Annotated[str, typer.Argument(metavar="CONTRACT_OR_TABLE", help="A contract's id, or database.table.")],
    duration: Annotated[str, typer.Option("--for", metavar="TIME", help="Such as 30m, 4h or 2d.")],
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why. The dashboard shows it.")],
    by: By = None,
    team: Team = None,
    stack_name: StackName = DEFAULT_STACK,
    timeout: Timeout = 300,
    output: Output = Format.TEXT,
) -> None:
    """Hold back your team's alerts about a contract or a table for a while. Its checks still run."""
    with refusals_reported(output):
        snooze_length(duration)
        if not reason.strip():
            raise Refused("--reason is empty; say why the alerts can wait")
        response = response_file(by, snooze=target, reason=reason, **{"for": duration})
        with open_stack(stack_name) as stack:
            receipt = respond(stack, team or team_of_target(stack, target), response, timeout)
    print_answer(receipt, output)
