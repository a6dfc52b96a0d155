"""An object that has no table, and is used only for the gate. Its results are those of its latest release."""

from collections.abc import Iterable, Iterator

from lakepact.contracts.compiler import Contract, Suite
from lakepact.model.targets import Unresolved
from lakepact.results.runs import ON_RELEASE, RunRecord

_FILE_DROPS = ("local", "sftp")


def is_gate_only(contract: Contract, suite: Suite) -> bool:
    """False if the contract names a table that cannot be read, since a good delivery says nothing of that table."""
    if not isinstance(suite.object.target, Unresolved) or contract.overrides.of[suite.object].target:
        return False
    if servers := contract.root.get("servers").items:
        return all(server.get("type").text in _FILE_DROPS for server in servers)
    return not {".", "/"} & set(suite.object.physical_name)


def without_idle_runs(runs: Iterable[RunRecord]) -> Iterator[RunRecord]:
    """Drops each scheduled run that followed a release, and only found again that there is no table. Oldest first."""
    released = set()
    for run in runs:
        if run.schedule == ON_RELEASE:
            released.add((run.name, run.definition))
        if run.engine or (run.name, run.definition) not in released:
            yield run
