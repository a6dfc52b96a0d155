"""`lakepact trigger`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from lakepact.cli.options import Output
from lakepact.cli.output import Format, exit_code, print_json, refusals_reported, spinner
from lakepact.cli.stacks import DEFAULT_STACK, StackName, Team, Timeout, open_stack

if TYPE_CHECKING:
    from lakepact.results.verdicts import ClauseResult


def command(
    contract_id: Annotated[str, typer.Argument(metavar="CONTRACT_ID")],
    suite: Annotated[str | None, typer.Option("--object", metavar="NAME", help="Check only this one.")] = None,
    wait: Annotated[bool, typer.Option("--wait", help="Wait for the answer, and exit as `check` does.")] = False,
    team: Team = None,
    stack_name: StackName = DEFAULT_STACK,
    timeout: Timeout = 3600,
    output: Output = Format.TEXT,
) -> None:
    """Have a stack check a contract now."""
    from lakepact.aws.trigger import trigger, wait_for_runs
    from lakepact.cli.stack_text import print_compliance
    from lakepact.cli.text import say
    from lakepact.results.verdicts import overall, tally
    from lakepact.words import counted

    with refusals_reported(output), open_stack(stack_name) as stack, spinner() as progress:
        key = stack.find(contract_id, team)
        run_keys = trigger(stack, key, suite, timeout)
        progress(f"waiting for {counted(len(run_keys), 'run')}")
        runs, compliance = wait_for_runs(stack, key, run_keys, timeout) if wait else ([], {})
    if not wait:
        if output == Format.JSON:
            print_json({"format_version": 1, "runs": run_keys})
        else:
            say(f"Asked for {counted(len(run_keys), 'run')} of {contract_id}. `lakepact status` shows the results.")
        return
    clauses = _as_the_runs_found(compliance, runs, suite)
    states = [clause.state for clause in clauses]
    if output == Format.JSON:
        about = {"contract": {name: compliance[name] for name in ("id", "version", "fingerprint")}, "runs": run_keys}
        totals = {"state": overall(states), "counts": tally(states)}
        print_json({"format_version": 1, **totals, **about, "clauses": clauses})
    else:
        print_compliance(compliance, clauses)
    raise typer.Exit(exit_code(overall(states)))


def _as_the_runs_found(
    compliance: dict[str, Any], runs: list[dict[str, Any]], suite: str | None
) -> "list[ClauseResult]":
    """The answer is that of these runs, even if a later one has been published since."""
    from lakepact.monitoring.expiry import clauses_at

    found = {clause["id"]: clause for run in runs for clause in run["clauses"]}
    listed = [clause for clause in compliance["clauses"] if suite in (None, clause.get("suite"))]
    is_same = {each["id"]: found.get(each["id"], each)["state"] == each["state"] for each in listed}
    return clauses_at([each if is_same[each["id"]] else found[each["id"]] for each in listed], now="")
