"""`lakepact doctor`."""

from dataclasses import asdict
from datetime import UTC, datetime
from typing import Annotated

import typer

from lakepact.aws.doctor import examine
from lakepact.cli.options import DEFAULT_STACK, Output, StackName, Timeout
from lakepact.cli.output import Format, exit_code, print_json, refusals_reported
from lakepact.cli.stacks import open_stack
from lakepact.cli.text import badge, say
from lakepact.model.timestamps import iso
from lakepact.results.verdicts import overall


def command(
    contract_id: Annotated[
        str | None, typer.Argument(metavar="[CONTRACT_ID]", help="The contract to use for the test run.")
    ] = None,
    stack_name: StackName = DEFAULT_STACK,
    timeout: Timeout = 300,
    output: Output = Format.TEXT,
) -> None:
    """Check a stack end to end, with one real run, and name what is wrong."""
    findings = []
    with refusals_reported(output), open_stack(stack_name) as stack:
        key = None if contract_id is None else stack.find(contract_id)
        for finding in examine(stack, key, iso(datetime.now(UTC)), timeout):
            findings.append(finding)
            if output == Format.TEXT:
                say(badge(finding.state), (finding.subject, "bold"), f": {finding.message}")
    state = overall(finding.state for finding in findings)
    if output == Format.JSON:
        print_json({"format_version": 1, "state": state, "findings": [asdict(finding) for finding in findings]})
    raise typer.Exit(exit_code(state))
