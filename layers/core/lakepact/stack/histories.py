"""Keep each suite's history in step with its runs, and carry it through the renames of a new version."""

from collections.abc import Sequence
from datetime import timedelta
from functools import partial

from lakepact.checks.metrics import Check
from lakepact.contracts.compiler import Contract
from lakepact.contracts.diff.matching import Renames
from lakepact.errors import Refused
from lakepact.formats import Json
from lakepact.monitoring import history
from lakepact.monitoring.redaction import Redaction
from lakepact.stack.keys import COMPLIANCE
from lakepact.stack.ports import Stack
from lakepact.stack.stored_contracts import StoredContract, stored_contract
from lakepact.stack.versions import Upload

MOST_RUNS_REBUILT = 3000  # of one contract, so that a rebuild ends within its function's time


class RenameTracker:
    """From the names in an earlier version of a contract to those in the current one."""

    def __init__(self, stack: Stack, registered: StoredContract, timeline: Sequence[Json]) -> None:
        self._stack, self._registered = stack, registered
        self.fingerprint = registered.contract.document.fingerprint
        self._uploads = {each["upload"]["fingerprint"]: Upload(**each["upload"]) for each in timeline}
        self._found: dict[str | None, Renames] = {self.fingerprint: Renames()}
        self._contracts: dict[str | None, Contract] = {self.fingerprint: registered.contract}
        self.definition, self.redaction = registered.definition, Redaction(registered.contract)

    def since(self, fingerprint: str | None) -> Renames:
        if fingerprint not in self._found:
            upload = self._uploads.get(fingerprint or "")
            self._found[fingerprint] = self._renames(upload) if upload else Renames()
        return self._found[fingerprint]

    def checks(self, fingerprint: str | None) -> dict[str, Check]:
        """As that version had them, under the ids that they have now."""
        ids = self.since(fingerprint).clauses
        suites = self._contracts[fingerprint].suites if fingerprint in self._contracts else []
        checks = {key: check for suite in suites for key, check in suite.checks.items()}
        return checks | {ids[key]: check for key, check in checks.items() if key in ids}

    def _renames(self, upload: Upload) -> Renames:
        try:
            old = stored_contract(self._stack, upload, self._registered.compile_context.suite_files)
        except Refused:
            return Renames()
        self._contracts[upload.fingerprint] = old
        return Renames.between(old, self._registered.contract)


def updated_histories(
    stack: Stack, registered: StoredContract, succession: RenameTracker, suites: Sequence[str], runs: Sequence[Json]
) -> dict[str, Json]:
    """`suites` is every suite that has ever run, and `runs` any that may not be in its history yet."""
    key, present = registered.key, [suite.name for suite in registered.contract.suites]
    inherited: dict[str, Json] = {}
    found, moved = {}, {}
    for name in [suite for suite in suites if suite not in present]:
        if past := stack.published.read(key.history_href(name)):
            if heir := succession.since(past.get("fingerprint")).suites.get(name):
                inherited[heir], moved[name] = past, past
            else:
                found[name] = succession.redaction.history(past)
                if found[name] != past:
                    stack.results.write_json(COMPLIANCE + key.history_href(name), found[name])
    for name in present:
        own = [run for run in runs if _suite_now(run, succession) == name]
        change = partial(_brought_up_to_date, succession, own, inherited.get(name))
        if past := stack.results.update_json(COMPLIANCE + key.history_href(name), change):
            found[name] = past
    for name, past in moved.items():
        stack.results.write_json(COMPLIANCE + key.history_href(name), {**past, "withdrawn": True})
    return found


def rebuild_histories(
    stack: Stack, registered: StoredContract, succession: RenameTracker, suites: Sequence[str]
) -> None:
    key, since = registered.key, f"{stack.now() - timedelta(days=history.KEPT_DAYS):%Y%m%d}"
    rebuilt: dict[str, Json | None] = {}
    for name in suites:
        for run_key in list(stack.results.keys(key.runs(name), after=since))[-MOST_RUNS_REBUILT // len(suites) :]:
            if run := stack.results.read_json(run_key):
                heir = _suite_now(run, succession)
                rebuilt[heir] = _brought_up_to_date(succession, [run], None, rebuilt.get(heir))
    for name in {*suites, *rebuilt}:
        nothing = {"format_version": history.FORMAT_VERSION, "withdrawn": True}
        stack.results.write_json(COMPLIANCE + key.history_href(name), rebuilt.get(name) or nothing)


def _suite_now(run: Json, succession: RenameTracker) -> str:
    return succession.since(run["contract"]["fingerprint"]).suites.get(run["name"]) or str(run["name"])


def _brought_up_to_date(
    succession: RenameTracker, runs: Sequence[Json], inherited: Json | None, stored: Json | None
) -> Json | None:
    past = inherited if stored is None or stored.get("withdrawn") else stored
    if past:
        past = succession.redaction.history(history.renamed(past, succession.since(past.get("fingerprint")).clauses))
    for run in runs:
        ids = succession.since(run["contract"]["fingerprint"]).clauses
        clauses = [
            {**clause, "id": ids.get(clause["id"], clause["id"])}
            for clause in run["clauses"]
            if clause["id"] in ids or clause["id"] not in ids.values()  # else it has ended, and another has its id
        ]
        renamed = {**run, "clauses": clauses}
        if run["definition"] != succession.definition:
            renamed = succession.redaction.earlier_run(renamed)
        past = succession.redaction.marked(
            history.with_run(past, renamed, succession.checks(run["contract"]["fingerprint"]))
        )
    return past and {**past, "fingerprint": succession.fingerprint}
