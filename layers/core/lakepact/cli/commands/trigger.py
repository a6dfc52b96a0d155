"""`lakepact trigger`."""

from typing import Annotated

import typer
from msgspec.structs import replace

from lakepact.aws.trigger import trigger, wait_for_runs
from lakepact.cli.options import DEFAULT_STACK, Output, StackName, Team, Timeout
from lakepact.cli.output import Format, exit_code, print_json, refusals_reported, spinner
from lakepact.cli.stack_text import print_compliance
from lakepact.cli.stacks import open_stack
from lakepact.cli.text import say
from lakepact.monitoring.models import Compliance
from lakepact.records import ContractIdentity, recast
from lakepact.results.runs import RunRecord
from lakepact.results.verdicts import ClauseResult, overall, tally
from lakepact.words import counted


def command(
    contract_id: Annotated[str, typer.Argument(metavar="CONTRACT_ID")],
    suite: Annotated[str | None, typer.Option("--object", metavar="NAME", help="Check only this object.")] = None,
    wait: Annotated[bool, typer.Option("--wait", help="Wait for the answer, and exit as `check` does.")] = False,
    team: Team = None,
    stack_name: StackName = DEFAULT_STACK,
    timeout: Timeout = 3600,
    output: Output = Format.TEXT,
) -> None:
    """Have a stack check a contract now."""
    with refusals_reported(output), open_stack(stack_name) as stack, spinner() as progress:
        key = stack.find(contract_id, team)
        run_keys = trigger(stack, key, suite, timeout)
        progress(f"waiting for {counted(len(run_keys), 'run')}")
        finished = wait_for_runs(stack, key, run_keys, timeout) if wait else None
    if finished is None:
        if output == Format.JSON:
            print_json({"format_version": 1, "runs": run_keys})
        else:
            say(f"Asked for {counted(len(run_keys), 'run')} of {contract_id}. `lakepact status` shows the results.")
        return
    runs, compliance = finished
    clauses = _as_the_runs_found(compliance, runs, suite)
    states = [clause.state for clause in clauses]
    if output == Format.JSON:
        about = {"contract": recast(compliance, ContractIdentity), "runs": run_keys}
        totals = {"state": overall(states), "counts": tally(states)}
        print_json({"format_version": 1, **totals, **about, "clauses": clauses})
    else:
        print_compliance(compliance, clauses, overall(states))
    raise typer.Exit(exit_code(overall(states)))


def _as_the_runs_found(compliance: Compliance, runs: "list[RunRecord]", suite: str | None) -> list[ClauseResult]:
    """The results of these runs, even if a later run has been published since. They have only the keys of `check`."""
    found = {clause.id: clause for run in runs for clause in run.clauses}
    return [
        found[clause.id]
        if found.get(clause.id, clause).state != clause.state
        else replace(
            clause, since=None, checked_at=None, valid_until=None, removed=False, bounds=[], unit=None, reads=[]
        )
        for clause in compliance.clauses
        if suite in (None, clause.suite)
    ]
