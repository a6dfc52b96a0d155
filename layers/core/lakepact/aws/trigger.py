"""Ask a stack, from outside it, to check a contract now."""

import json
import time
import uuid

from lakepact.aws.client import StackClient
from lakepact.errors import Refused
from lakepact.formats import Json
from lakepact.monitoring.models import Compliance
from lakepact.records import from_json
from lakepact.results.runs import RunRecord
from lakepact.stack.keys import COMPLIANCE, TRIGGERS, ContractKey


def trigger(stack: StackClient, key: ContractKey, suite: str | None, seconds: float) -> list[str]:
    """Returns the keys at which the runs will be."""
    asked = json.dumps({"contract": key.id, "suite": suite}).encode()
    receipt = stack.wait_for(stack.upload(f"{TRIGGERS}{key.team}/{uuid.uuid4()}.json", asked), seconds)
    if not receipt["accepted"]:
        raise Refused(*(diagnostic["message"] for diagnostic in receipt["diagnostics"]))
    return list(receipt["runs"])


def wait_for_runs(
    stack: StackClient, key: ContractKey, run_keys: list[str], seconds: float
) -> tuple[list[RunRecord], Compliance]:
    """Returns the runs, and the contract's compliance once it includes them."""
    deadline = time.monotonic() + seconds
    runs = [from_json(stack.wait_for(run_key, deadline - time.monotonic()), RunRecord, run_key) for run_key in run_keys]

    def includes_runs(content: Json) -> bool:
        if content.get("withdrawn"):
            raise Refused(f"the contract {key.id!r} was withdrawn while it was being checked")
        suites = from_json(content, Compliance, key.href).suites
        latest = {suite.name: suite.latest_run.as_of if suite.latest_run else "" for suite in suites}
        return all(latest[run.name] >= run.as_of for run in runs if run.name in latest)

    content = stack.wait_for(COMPLIANCE + key.href, deadline - time.monotonic(), until=includes_runs)
    return runs, from_json(content, Compliance, key.href)
