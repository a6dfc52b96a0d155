"""Write a contract's compliance, history and export: to a stack's results bucket, or to the folder of `check --out`.

Each file is derived between reading it and writing it conditionally, so a publisher with older facts cannot win a race.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

from msgspec.structs import replace

from lakepact.checks.check import Check
from lakepact.contracts.compiler import Contract
from lakepact.contracts.diff.matching import Renames
from lakepact.contracts.export import exported
from lakepact.documents.writing import as_json, as_yaml
from lakepact.monitoring.compliance import ComplianceInputs, contract_compliance
from lakepact.monitoring.history import History, renamed, with_former_ids, with_run
from lakepact.monitoring.models import Compliance, ComplianceSummary, Withdrawn
from lakepact.monitoring.overview import summary_of
from lakepact.monitoring.record_store import RecordStore
from lakepact.monitoring.redaction import Redaction
from lakepact.results.paths import contract_href, export_href, history_href
from lakepact.results.runs import RunRecord


@dataclass(frozen=True)
class EarlierVersion:
    """How another version of a contract maps onto the one that is being published."""

    renames: Renames
    checks: Mapping[str, Check]  # as that version defined them, under their current ids

    @staticmethod
    def of(contract: Contract, renames: Renames) -> "EarlierVersion":
        checks = {key: check for suite in contract.suites for key, check in suite.checks.items()}
        ids = renames.clauses
        return EarlierVersion(renames, checks | {ids[key]: check for key, check in checks.items() if key in ids})


@dataclass(frozen=True)
class Publication:
    """What to publish for a contract."""

    inputs: ComplianceInputs
    past_objects: Collection[str] = ()  # every object that has ever had a run
    past_runs: Sequence[RunRecord] = ()  # runs that only add to history


class Publisher:
    def __init__(
        self,
        files: RecordStore,
        team: str,
        contract: Contract,
        find_version: Callable[[str | None], EarlierVersion | None],
        definition: str = "",
    ) -> None:
        """`find_version` takes a fingerprint. A run with another `definition` is redacted as it enters history."""
        self._files, self._team, self.contract = files, team, contract
        self._find_version, self.definition = find_version, definition
        self.fingerprint, self.redaction = contract.document.fingerprint, Redaction(contract)
        self._versions = {self.fingerprint: EarlierVersion.of(contract, Renames())}

    def renames_since(self, fingerprint: str | None) -> Renames:
        return self._version(fingerprint).renames

    def write_export(self, extension: Literal["json", "yaml"]) -> None:
        body = (as_json if extension == "json" else as_yaml)(exported(self.contract)).encode()
        self._files.update_bytes(export_href(self._team, self.contract.id, extension), lambda _: body)

    def publish(self, gather: Callable[[], Publication]) -> tuple[Compliance, ComplianceSummary]:
        """Writes the histories, and then the compliance. If another writer comes first, `gather` is called again."""
        histories: dict[str, History] = {}

        def derive() -> Compliance:
            nonlocal histories
            publication = gather()
            runs = [*publication.inputs.runs, *publication.past_runs]
            histories = self._update_histories(publication.past_objects, runs)
            return contract_compliance(self.contract, self._team, publication.inputs, histories)

        compliance = self._files.overwrite(contract_href(self._team, self.contract.id), derive)
        return compliance, summary_of(compliance, histories)

    def rebuild_histories(self, names: Collection[str], runs: Iterable[RunRecord]) -> None:
        """Replaces the histories of these objects with what the runs add up to, without reading them."""
        rebuilt: dict[str, History | None] = {}
        for run in runs:
            name = self._current_name(run)
            rebuilt[name] = self._with_runs([run], None, rebuilt.get(name))
        for name in {*names, *rebuilt}:
            self._files.write(self._history_href(name), rebuilt.get(name) or Withdrawn())

    def _update_histories(self, past_objects: Collection[str], runs: Sequence[RunRecord]) -> dict[str, History]:
        current = [suite.name for suite in self.contract.suites]
        histories, inherited, old_names = {}, {}, []
        for name in [name for name in past_objects if name not in current]:
            if (stored := self._files.read(self._history_href(name), History)) is None:
                continue
            if new_name := self.renames_since(stored.fingerprint).suites.get(name):
                inherited[new_name] = stored
                old_names.append(name)
            else:
                histories[name] = self.redaction.history(stored)
                if histories[name] != stored:
                    self._files.write(self._history_href(name), histories[name])
        for name in current:
            change = partial(
                self._with_runs, [run for run in runs if self._current_name(run) == name], inherited.get(name)
            )
            if history := self._files.update(self._history_href(name), History, change):
                histories[name] = history
        for name in old_names:  # last, so that a crash cannot lose a history that has not yet been copied
            self._files.write(self._history_href(name), Withdrawn())
        return histories

    def _with_runs(
        self, runs: Sequence[RunRecord], inherited: History | None, stored: History | None
    ) -> History | None:
        """`inherited` is the object's history under its old name."""
        if history := stored or inherited:
            history = self.redaction.history(renamed(history, self.renames_since(history.fingerprint).clauses))
        for run in runs:
            version = self._version(run.contract.fingerprint)
            run_now = with_new_ids(run, version.renames.clauses)
            if run.definition != self.definition:
                run_now = self.redaction.earlier_run(run_now)
            history = with_former_ids(with_run(history, run_now, version.checks), version.renames.clauses)
            history = self.redaction.marked(history)
        return replace(history, fingerprint=self.fingerprint) if history else None

    def _version(self, fingerprint: str | None) -> EarlierVersion:
        if fingerprint not in self._versions:
            self._versions[fingerprint] = self._find_version(fingerprint) or EarlierVersion(Renames(), {})
        return self._versions[fingerprint]

    def _current_name(self, run: RunRecord) -> str:
        return self.renames_since(run.contract.fingerprint).suites.get(run.name, run.name)

    def _history_href(self, name: str) -> str:
        return history_href(self._team, self.contract.id, name)


def with_new_ids(run: RunRecord, ids: Mapping[str, str]) -> RunRecord:
    """Drops the result of a removed clause whose id now belongs to another clause."""
    taken = set(ids.values())
    results = (result for result in run.clauses if result.id in ids or result.id not in taken)
    return replace(run, clauses=[replace(result, id=ids.get(result.id, result.id)) for result in results])
