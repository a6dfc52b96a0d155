"""A copy of the dashboard in a folder, to which `lakepact check --out` adds its runs. Several jobs may share one."""

import dataclasses
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

from filelock import FileLock
from msgspec.structs import replace

from lakepact.contracts.compiler import CompileContext, Contract, compile_contract
from lakepact.contracts.diff.compare import diff, is_downgrade
from lakepact.contracts.diff.matching import Renames
from lakepact.contracts.export import exported
from lakepact.documents.document import read_document
from lakepact.documents.writing import as_yaml
from lakepact.errors import Refused
from lakepact.lint.collecting import team_of_file
from lakepact.local.assets import ROOT
from lakepact.local.site_incidents import site_incidents
from lakepact.model.timestamps import iso
from lakepact.monitoring.compliance import KEPT_VERSIONS, ComplianceInputs
from lakepact.monitoring.history import History, with_run
from lakepact.monitoring.incident_records import joined
from lakepact.monitoring.models import (
    Compliance,
    ComplianceSummary,
    ContractVersion,
    IncidentSummary,
    Index,
    IndexEntry,
)
from lakepact.monitoring.overview import entry_of, index_of, open_incidents, summary_of
from lakepact.monitoring.publisher import EarlierVersion, Publication, Publisher, with_new_ids
from lakepact.monitoring.record_store import RecordStore
from lakepact.monitoring.redaction import Redaction
from lakepact.monitoring.shown_state import with_shown_state
from lakepact.monitoring.totals import totalled
from lakepact.products.graph import graph_of
from lakepact.records import ContractIdentity, encode, recast
from lakepact.results.paths import contract_href, export_href, history_href
from lakepact.results.reports import CheckReport, identity
from lakepact.results.runs import RunRecord, SuiteRun
from lakepact.results.watch import BacktestRecord, WatchCharts
from lakepact.storage.folder import LOCK_FILE, FolderBucket

DASHBOARD = ROOT / "dashboard"
DEFAULT_TEAM = "local"
_INDEX = "index.json"


class SiteFolder:
    def __init__(self, folder: Path) -> None:
        """Refuses a folder that cannot be a site, so call it before any data is read."""
        self.folder, self._lock = folder, FileLock(folder / LOCK_FILE)
        self._data = FolderBucket(folder / "data", self._lock)
        self.files = RecordStore(self._data)
        with self._explaining_faults():
            has_files = folder.exists() and any(not path.name.startswith(".") for path in folder.iterdir())
            is_foreign = has_files and not self._is_site()  # hidden files, such as a checkout's, are never overwritten
        if is_foreign:
            raise Refused(f"{folder} is not a Lakepact site, and holds other files; give --out a new folder")
        with self._explaining_faults():
            folder.mkdir(parents=True, exist_ok=True)
            with self._lock:
                self._index()

    def add(self, report: CheckReport) -> str | None:
        """If the site keeps showing another version of the contract, returns why."""
        contract = report.contract
        with self._explaining_faults(), self._lock:
            team = team_of_file(Path(contract.document.source)) or self._listed_team(contract)
            runs = [record_of(run, contract, team) for run in report.runs]
            shown = self.files.read(contract_href(team, contract.id), Compliance)
            exports = None
            if shown and shown.fingerprint != contract.document.fingerprint:
                exports = self._exports(shown, contract)
                if _has_later_run(shown, runs):
                    if exports:
                        self._backfill(shown, exports, contract, runs)
                    return f"it has a later run of version {shown.version}, so this run only fills in history"
                if _would_hide_failure(shown, contract):
                    return f"version {shown.version} is newer and does not pass, so this run is left out"
            earlier = EarlierVersion(Renames.between(*exports), {}) if exports else None
            publication = _publication(shown, contract, runs, exports)
            inputs = dataclasses.replace(publication.inputs, charts=_charts(shown, report))
            self.publish(contract, team, dataclasses.replace(publication, inputs=inputs), earlier)
        return None

    def add_backtest(self, record: BacktestRecord) -> None:
        """It replaces the site's earlier backtest."""
        with self._explaining_faults(), self._lock:
            self._write_pages()
            self.files.write("backtest.json", record)

    def publish(
        self, contract: Contract, team: str, publication: Publication, earlier: EarlierVersion | None = None
    ) -> None:
        """The index is written last, so it never links to a file that is not there."""
        publisher = Publisher(self.files, team, contract, lambda _: earlier)
        _, summary = publisher.publish(lambda: publication)
        publisher.write_export("yaml")
        self.files.update_bytes("graph.json", lambda graph: graph or encode(graph_of([], [])))
        self._write_pages()
        self._add_to_index(summary)

    def _write_pages(self) -> None:
        pages = FolderBucket(self.folder, self._lock)
        for path in DASHBOARD.rglob("*.*"):
            pages.write(path.relative_to(DASHBOARD).as_posix(), path.read_bytes())

    def _add_to_index(self, summary: ComplianceSummary) -> None:
        index = self._index()
        entries = {entry.href: entry for entry in [*index.contracts, entry_of(summary)]}
        parts = (part for incident in index.incidents or () for part in incident.objects)
        others = [part for part in parts if (part.team, part.contract) != (summary.team, summary.id)]
        incidents = joined([*others, *open_incidents(summary)])
        contracts = [self._upgraded(entries[href]) for href in sorted(entries)]
        self.files.write(_INDEX, replace(index, contracts=contracts, incidents=incidents))

    def _upgraded(self, entry: IndexEntry) -> IndexEntry:
        """The pages have just been replaced, and they need a shown state, which an earlier release did not write."""
        if not entry.shown_state:
            self.files.update(entry.href, Compliance, lambda stored: stored and totalled(stored))
        return with_shown_state(entry, entry.blocked_since)

    def _exports(self, shown: Compliance, contract: Contract) -> tuple[Contract, Contract] | None:
        """The site's version and this one. A site has only the export of the first, so both are compared as exports."""
        with suppress(Refused):  # the run is still worth keeping, without the differences
            if stored := self._data.read(shown.export):
                return _compiled(stored), _compiled(as_yaml(exported(contract)).encode())
        return None

    def _backfill(
        self, shown: Compliance, exports: tuple[Contract, Contract], contract: Contract, runs: Sequence[RunRecord]
    ) -> None:
        """Adds to history the results of the clauses that the site's version has too, under that version's ids."""
        shown_contract, checked_contract = exports
        version = EarlierVersion.of(contract, Renames.between(checked_contract, shown_contract))
        renames, redaction, histories = version.renames, Redaction(shown_contract), self._histories(shown)
        for run in runs:
            if (name := renames.suites.get(run.name, run.name)) in histories:
                shared = replace(run, clauses=[result for result in run.clauses if result.id in renames.clauses])
                redacted = redaction.earlier_run(with_new_ids(shared, renames.clauses))
                histories[name] = with_run(histories[name], redacted, version.checks)
                self.files.write(history_href(shown.team, shown.id, name), histories[name])
        self._add_to_index(summary_of(shown, histories))

    def _histories(self, shown: Compliance) -> dict[str, History]:
        stored = {name: self.files.read(history_href(shown.team, shown.id, name), History) for name in _names(shown)}
        return {name: history for name, history in stored.items() if history}

    def _listed_team(self, contract: Contract) -> str:
        """For a file whose folder names no team. It continues the entry with its id, unless that is another team's."""
        listed = [entry.team for entry in self._index().contracts if entry.id == contract.id]
        own_name = contract.root.at(["team", "name"]).text
        names = {team: self._team_name_in(export_href(team, contract.id, "yaml")) for team in listed}
        matches = [team for team in listed if own_name and own_name == names[team]]
        matches = matches or [team for team in listed if not (own_name and names[team])]
        if len(matches) == 1:
            return matches[0]
        return own_name if own_name and listed else DEFAULT_TEAM

    def _team_name_in(self, export: str) -> str:
        root = read_document(self._data.read(export) or b"", export).root
        return root.at(["team", "name"]).text if root else ""

    def _is_site(self) -> bool:
        with suppress(Refused):
            return (self.folder / LOCK_FILE).exists() or self.files.read(_INDEX, Index) is not None
        return False

    def _index(self) -> Index:
        return self.files.read(_INDEX, Index) or index_of([])

    @contextmanager
    def _explaining_faults(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise Refused(f"the site cannot be written to {self.folder}: {error.strerror}") from None
        except Refused as damage:
            raise Refused(f"{damage}. Restore the file, or delete it to start afresh") from None


def record_of(run: SuiteRun, contract: Contract, team: str) -> RunRecord:
    now = datetime.now(UTC)
    return recast(
        run.summary(),
        RunRecord,
        run_id=uuid4().hex,
        team=team,
        contract=identity(contract),
        definition="",
        schedule=None,
        started=now.isoformat(timespec="microseconds"),
        # A run dated in the future would stay the latest, and would push real days out of history.
        as_of=iso(min(run.as_of, now)),
        clauses=run.clauses,
    )


def _charts(shown: Compliance | None, report: CheckReport) -> dict[str, WatchCharts | None]:
    """A run as of an earlier time does not displace a later one's."""
    charts = {run.suite: run.watch for run in report.runs}
    if shown is None or shown.fingerprint != report.contract.document.fingerprint:
        return charts
    as_of = {run.suite: iso(run.as_of) for run in report.runs}
    later = (suite for suite in shown.suites if suite.latest_run and suite.latest_run.as_of > as_of.get(suite.name, ""))
    return charts | {suite.name: suite.watch for suite in later}


def _compiled(export: bytes) -> Contract:
    return compile_contract(read_document(export, "export.yaml"), CompileContext())


def _names(shown: Compliance) -> list[str]:
    return [suite.name for suite in shown.suites] + [former.name for former in shown.former_suites]


def _has_later_run(shown: Compliance, runs: Sequence[RunRecord]) -> bool:
    latest = max((suite.latest_run.as_of for suite in shown.suites if suite.latest_run), default="")
    return any(run.as_of < latest for run in runs)


def _would_hide_failure(shown: Compliance, contract: Contract) -> bool:
    """An older version is a rollback only if the newer one passes, or is no longer being checked."""
    now = iso(datetime.now(UTC))
    is_current = any((clause.valid_until or "") > now for clause in shown.clauses)
    return shown.state != "pass" and is_current and is_downgrade(shown.version, contract.version)


def _publication(
    shown: Compliance | None, contract: Contract, runs: list[RunRecord], exports: tuple[Contract, Contract] | None
) -> Publication:
    """Adds the runs to what the site shows. One that `lakepact local` wrote has deliveries, incidents and profiles."""
    versions = _versions(shown, contract, exports)
    if shown is None:
        incidents = [*site_incidents(contract, runs, [])]
        return Publication(ComplianceInputs(runs, table_incidents=incidents, versions=versions, is_scheduled=False))
    is_same_version, redaction = shown.fingerprint == contract.document.fingerprint, Redaction(contract)
    if is_same_version:  # a run as of an earlier time fills in history, and does not displace a later one
        runs = sorted([*_latest_runs(shown), *runs], key=lambda run: run.as_of)
    # In another version, a column that they quote may be sensitive.
    parts = [part if is_same_version else redaction.object_incident(part) for part in shown.table_incidents or ()]
    inputs = ComplianceInputs(
        runs,
        deliveries=[*map(redaction.delivery, shown.deliveries)],
        incidents=[_closed_if_over(redaction.incident(incident), runs) for incident in shown.incidents],
        table_incidents=[*site_incidents(contract, runs, parts)],
        versions=versions,
        # In another version, a profiled column may be sensitive.
        profiles={suite.name: suite.profile for suite in shown.suites if is_same_version},
        is_scheduled=False,
    )
    return Publication(inputs, past_objects=_names(shown))


def _versions(
    shown: Compliance | None, contract: Contract, exports: tuple[Contract, Contract] | None
) -> list[ContractVersion]:
    versions, new = shown.versions if shown else [], identity(contract)
    if shown and versions and shown.fingerprint == new.fingerprint:
        return versions
    if any(version.fingerprint == new.fingerprint for version in versions):
        change = "rolled_back"
    else:
        change = "replaced" if any(version.version == new.version for version in versions) else "new"
    changes = None
    if shown and exports:
        changes = replace(diff(*exports).record(), old=recast(shown, ContractIdentity), new=new)
    return [*versions, recast(new, ContractVersion, at=iso(datetime.now(UTC)), change=change, diff=changes)][
        -KEPT_VERSIONS:
    ]


def _latest_runs(shown: Compliance) -> Iterator[RunRecord]:
    """A site stores no runs, so each object's latest is put together again from the compliance."""
    for suite in shown.suites:
        if run := suite.latest_run:
            yield recast(
                run,
                RunRecord,
                name=suite.name,
                state=suite.state,
                counts=suite.counts,
                team=shown.team,
                contract=recast(shown, ContractIdentity),
                definition="",
                schedule=None,
                started=run.as_of,
                clauses=[clause for clause in shown.clauses if clause.suite == suite.name and clause.checked_at],
            )


def _closed_if_over(incident: IncidentSummary, runs: Sequence[RunRecord]) -> IncidentSummary:
    latest = next((run for run in reversed(runs) if run.name == incident.suite), None)
    if latest is None or incident.closed_at or incident.kind not in ("clause", "unverified"):
        return incident
    states = {clause.id: clause.state for clause in latest.clauses}
    if incident.kind == "unverified":
        is_over = "unverified" not in states.values()
    else:
        is_over = states.get(incident.clause or "", "pass") == "pass"
    return replace(incident, closed_at=latest.as_of) if is_over else incident
