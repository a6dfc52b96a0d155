"""Check a stack end to end: its resources, what it has published, and one real run through every hop."""

from collections.abc import Iterator

from lakepact.aws.client import NoAnswer, StackClient
from lakepact.aws.inspection import Finding, inspect, why_uploads_go_unanswered
from lakepact.aws.known_answers import ask_known_answers
from lakepact.aws.trigger import trigger, wait_for_runs
from lakepact.errors import Refused
from lakepact.formats import Json
from lakepact.monitoring.expiry import is_overdue
from lakepact.stack.keys import ContractKey
from lakepact.words import counted, listed

_NOBODY = ContractKey("doctor", "no contract")


def examine(stack: StackClient, key: ContractKey | None, now: str, seconds: float) -> Iterator[Finding]:
    yield from inspect(stack)
    if stack.has_athena:
        yield from ask_known_answers(stack, seconds)
    index = stack.index()
    running = [contract for contract in index.contracts if contract.status.strip().lower() != "retired"]
    if overdue := [entry.id for entry in running if is_overdue(entry, now)]:
        yield Finding("Contracts", "fail", f"the scheduled runs of {listed(overdue)} are overdue")
    else:
        yield Finding("Contracts", "pass", f"no run of {counted(len(running), 'contract')} is overdue")
    if refused := [refusal.key for refusal in index.refusals]:
        yield Finding("Uploads", "warn", f"the latest upload of {listed(refused)} was refused")
    # One that has been verified before has a table, and is likely to reuse what was measured.
    likeliest = min(running, key=lambda contract: contract.state == "unverified", default=None)
    key = key or (ContractKey(likeliest.team, likeliest.id) if likeliest else None)
    yield from _one_run(stack, key, seconds)


def _one_run(stack: StackClient, key: ContractKey | None, seconds: float) -> Iterator[Finding]:
    try:
        run_keys, refusal = trigger(stack, key or _NOBODY, None, seconds), None
    except NoAnswer:
        yield Finding(
            "Ingest", "fail", f"an upload got no receipt in {seconds:g} s; {why_uploads_go_unanswered(stack)}"
        )
        return
    except Refused as why:
        run_keys, refusal = [], why
    yield Finding("Ingest", "pass", "an upload was answered")
    if key is None or not run_keys:
        why_not = f"no run was started: {refusal}" if key and refusal else "there is no contract with checks to run"
        yield Finding("Check", "unverified", f"{why_not}; upload one, and try again")
        return
    try:
        yield from (_of_run(key, stack.wait_for(run_key, seconds)) for run_key in run_keys)
    except NoAnswer:
        yield Finding("Check", "fail", f"a run of {key.id} did not end in {seconds:g} s; read the check function's log")
        return
    try:
        wait_for_runs(stack, key, run_keys, seconds)
        yield Finding("Publish", "pass", "the run was published")
    except NoAnswer:
        yield Finding("Publish", "fail", f"the run was not published in {seconds:g} s; read the publish function's log")


def _of_run(key: ContractKey, run: Json) -> Finding:
    if run["engine"] and run["counts"].keys() - {"unverified"}:
        return Finding("Check", "pass", f"{run['name']} of {key.id} was checked on {run['engine']}")
    reason = next((clause["reason"] for clause in run["clauses"]), "it has no check")
    return Finding("Check", "fail", f"{run['name']} of {key.id} could not be checked: {reason}")
