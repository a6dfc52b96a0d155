"""`lakepact withdraw`."""

from pathlib import Path
from typing import Annotated

import typer

from lakepact.aws.withdrawal import check_withdrawal, withdraw
from lakepact.cli.options import DEFAULT_STACK, Output, StackName, Team, Timeout
from lakepact.cli.output import Format, print_json, refusals_reported
from lakepact.cli.stacks import inbox_key, open_stack
from lakepact.cli.text import badge, say
from lakepact.stack.keys import DELIVERIES, RESPONSES, TRIGGERS

_OF_A_DELIVERY = ": a release stays released, and a refusal leaves the dashboard at the daily sweep"


def command(
    names: Annotated[
        list[str], typer.Argument(metavar="FILE...", help="As you gave it to `upload`, or its key in the inbox.")
    ],
    force: Annotated[
        bool, typer.Option("--force", help="Also withdraw teams.yaml, or a file whose latest upload was refused.")
    ] = False,
    team: Team = None,
    stack_name: StackName = DEFAULT_STACK,
    timeout: Timeout = 300,
    output: Output = Format.TEXT,
) -> None:
    """Withdraw a contract, a suite file, a product, an acknowledgement or a snooze from a stack."""
    with refusals_reported(output):
        keys = list(dict.fromkeys(_key(name, team) for name in names))
        with open_stack(stack_name) as stack:
            for key in keys:
                check_withdrawal(stack, key, force=force)
            for key in keys:
                withdraw(stack, key, timeout)
    if output == Format.JSON:
        print_json({"format_version": 1, "withdrawn": keys})
    else:
        for key in keys:
            say(badge("withdrawn"), (key, "bold"), _OF_A_DELIVERY * key.startswith(DELIVERIES))


def _key(name: str, team: str | None) -> str:
    return name if name.startswith((RESPONSES, DELIVERIES, TRIGGERS)) else inbox_key(Path(name), team)
