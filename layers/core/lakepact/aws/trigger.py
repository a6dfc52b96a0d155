"""Ask a stack, from outside it, to check a contract now."""

import json
import time
import uuid

from lakepact.aws.client import StackClient
from lakepact.errors import Refused
from lakepact.formats import Json
from lakepact.stack.keys import COMPLIANCE, TRIGGERS, ContractKey


def trigger(stack: StackClient, key: ContractKey, suite: str | None, seconds: float) -> list[str]:
    """Returns the keys at which the runs will be."""
    asked = json.dumps({"contract": key.id, "suite": suite}).encode()
    receipt = stack.wait_for(stack.upload(f"{TRIGGERS}{key.team}/{uuid.uuid4()}.json", asked), seconds)
    if not receipt["accepted"]:
        raise Refused(*(diagnostic["message"] for diagnostic in receipt["diagnostics"]))
    return list(receipt["runs"])


def wait_for_runs(stack: StackClient, key: ContractKey, run_keys: list[str], seconds: float) -> tuple[list[Json], Json]:
    """The runs, and the contract's compliance once it has taken them in."""
    deadline = time.monotonic() + seconds
    runs = [stack.wait_for(run_key, deadline - time.monotonic()) for run_key in run_keys]

    def has_them(compliance: Json) -> bool:
        latest = {each["name"]: each["latest_run"] for each in compliance.get("suites", ())}
        return all(
            (latest.get(run["name"]) or {}).get("as_of", "") >= run["as_of"] for run in runs if run["name"] in latest
        )

    return runs, stack.wait_for(COMPLIANCE + key.href, deadline - time.monotonic(), until=has_them)
