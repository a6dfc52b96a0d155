"""A copy of the dashboard in a folder, to which `lakepact check --out` adds its runs. Jobs may share one."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

from filelock import FileLock

from lakepact.contracts.compiler import Contract
from lakepact.errors import Refused
from lakepact.formats import Json
from lakepact.lint.collecting import team_of_file
from lakepact.lint.loading import read_file
from lakepact.local.assets import ROOT
from lakepact.local.site_versions import RenameTracker, export_text
from lakepact.model.timestamps import iso
from lakepact.monitoring.compliance import ComplianceInputs, contract_compliance
from lakepact.monitoring.history import with_run
from lakepact.monitoring.overview import entry_of, index_of, summary_of
from lakepact.monitoring.redaction import Redaction
from lakepact.products.graph import graph_of
from lakepact.records import to_json
from lakepact.results.paths import contract_href, export_href, history_href
from lakepact.results.reports import CheckReport
from lakepact.results.runs import SuiteRun

DASHBOARD = ROOT / "dashboard"
DEFAULT_TEAM = "local"
_LOCK = ".lakepact.lock"


class SiteFolder:
    def __init__(self, folder: Path) -> None:
        """Refuses a folder that cannot be a site, so call it before any work is done."""
        self.folder, self._data = folder, folder / "data"
        with self._reporting_faults():
            names = [each.name for each in folder.iterdir()] if folder.exists() else []
            # Hidden files, such as a checkout's, are never written over.
            if any(not name.startswith(".") for name in names) and not ((folder / _LOCK).exists() or self._has_index()):
                raise Refused(f"{folder} is not a Lakepact site, and holds other files; give --out a new folder")
            folder.mkdir(parents=True, exist_ok=True)
            with FileLock(folder / _LOCK):
                self._index()

    def add(self, report: CheckReport) -> str | None:
        """Returns why the run does not become the contract's current result, if another version's stays."""
        contract = report.contract
        with self._reporting_faults(), FileLock(self.folder / _LOCK):
            team = team_of_file(Path(contract.document.source)) or self._listed_team(contract)
            earlier = self._read(contract_href(team, contract.id), "former_suites")
            export = self._data / export_href(team, contract.id, "yaml")
            succession = RenameTracker(contract, earlier, export.read_bytes() if export.exists() else None)
            runs = [record_of(run) for run in report.runs]
            histories = self._histories(contract, team, earlier)
            if earlier and succession.is_backfill(runs):
                self._fill_in(earlier, succession.backfilled(histories, runs))
                return f"it has a later run of version {earlier['version']}, so this run only fills in history"
            if earlier and succession.would_hide_trouble():
                return f"version {earlier['version']} is newer and does not pass, so this run is left out"
            histories = succession.histories(histories)
            histories = _with_runs(histories, runs, contract)
            # A run as of an earlier time fills in history, and does not displace a later one.
            runs = sorted([*_runs_in(earlier, contract), *runs], key=lambda run: run["as_of"])
            inputs = ComplianceInputs(
                team, runs, histories=histories, versions=succession.versions(), is_scheduled=False
            )
            self.publish(contract, _with_records_in(earlier, contract, inputs) if earlier else inputs)
        return None

    def publish(self, contract: Contract, inputs: ComplianceInputs) -> None:
        """The index is written last, so it never leads to a file that is not there."""
        compliance = contract_compliance(contract, inputs)
        for file in DASHBOARD.rglob("*.*"):
            _replace(self.folder / file.relative_to(DASHBOARD), file.read_bytes())
        for suite, history in inputs.histories.items():
            self.write(history_href(inputs.team, contract.id, suite), history)
        if not (self._data / "graph.json").exists():
            self.write("graph.json", to_json(graph_of([], [])))
        _replace(self._data / compliance["export"], export_text(contract))
        self.write(contract_href(inputs.team, contract.id), compliance)
        self._list(compliance, inputs.histories)

    def write(self, href: str, value: Json) -> None:
        _replace(self._data / href, json.dumps(value, separators=(",", ":")).encode())

    def _list(self, compliance: Json, histories: Mapping[str, Json]) -> None:
        entry, index = entry_of(summary_of(compliance, histories)), self._index()
        others = [other for other in index["contracts"] if other["href"] != entry["href"]]
        self.write("index.json", index | {"contracts": sorted([*others, entry], key=lambda listed: listed["href"])})

    def _fill_in(self, compliance: Json, histories: Mapping[str, Json]) -> None:
        for suite, history in histories.items():
            self.write(history_href(compliance["team"], compliance["id"], suite), history)
        self._list(compliance, histories)

    def _listed_team(self, contract: Contract) -> str:
        """For a file whose folder names no team. It carries on the record of its id, unless that is another team's."""
        listed = [entry["team"] for entry in self._index()["contracts"] if entry["id"] == contract.id]
        named = contract.root.at(["team", "name"]).text
        theirs = {team: self._team_named_in(export_href(team, contract.id, "yaml")) for team in listed}
        matches = [team for team in listed if named and named == theirs[team]]
        matches = matches or [team for team in listed if not (named and theirs[team])]
        if len(matches) == 1:
            return str(matches[0])
        return named if named and listed else DEFAULT_TEAM

    def _team_named_in(self, export: str) -> str:
        root = read_file(self._data / export).root
        return root.at(["team", "name"]).text if root else ""

    def _histories(self, contract: Contract, team: str, earlier: Json | None) -> dict[str, Json]:
        known = [each["name"] for each in (*earlier["suites"], *earlier["former_suites"])] if earlier else []
        names = dict.fromkeys([*known, *(suite.name for suite in contract.suites)])
        found = {name: self._read(history_href(team, contract.id, name), "runs") for name in names}
        return {name: history for name, history in found.items() if history}

    def _has_index(self) -> bool:
        try:
            return self._read("index.json", "contracts") is not None
        except Refused:
            return False

    def _index(self) -> Json:
        return self._read("index.json", "contracts") or index_of([])

    def _read(self, href: str, telltale_key: str) -> Json | None:
        path = self._data / href
        try:
            found = json.loads(path.read_bytes())
        except (FileNotFoundError, NotADirectoryError):
            return None
        except ValueError:
            found = None
        if not isinstance(found, dict) or found.get("format_version") != 1 or telltale_key not in found:
            raise Refused(f"{path} is damaged, or is from a newer Lakepact; restore it, or delete it to start afresh")
        return found

    @contextmanager
    def _reporting_faults(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise Refused(f"the site cannot be written to {self.folder}: {error.strerror}") from None


def _replace(path: Path, content: bytes) -> None:
    """Whoever is reading sees the old file or the new one."""
    if path.is_file() and path.read_bytes() == content:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(".unfinished")
    unfinished.write_bytes(content)
    unfinished.replace(path)


def _with_runs(histories: Mapping[str, Json], runs: Sequence[Json], contract: Contract) -> dict[str, Json]:
    redaction, checks = Redaction(contract), {suite.name: suite.checks for suite in contract.suites}
    updated = {name: redaction.history(history) for name, history in histories.items()}
    for run in runs:
        updated[run["name"]] = redaction.marked(with_run(updated.get(run["name"]), run, checks[run["name"]]))
    return updated


def record_of(run: SuiteRun) -> Json:
    now = datetime.now(UTC)
    return {
        **to_json(run.summary()),
        "run_id": uuid4().hex,
        "schedule": None,
        "started": now.isoformat(timespec="microseconds"),
        # One dated in the future would stay the latest, and would push real days out of history.
        "as_of": iso(min(run.as_of, now)),
        "clauses": to_json(run.clauses),
    }


def _runs_in(compliance: Json | None, contract: Contract) -> list[Json]:
    if compliance is None or compliance["fingerprint"] != contract.document.fingerprint:
        return []
    measured = [clause for clause in compliance["clauses"] if "checked_at" in clause]
    return [
        {**suite["latest_run"], "name": suite["name"], "schedule": None, "clauses": measured}
        for suite in compliance["suites"]
        if suite["latest_run"]
    ]


def _with_records_in(compliance: Json, contract: Contract, inputs: ComplianceInputs) -> ComplianceInputs:
    """A site that `lakepact local` wrote has deliveries, incidents and profiles, which a check does not make."""
    is_same = compliance["fingerprint"] == contract.document.fingerprint  # else a column may have become sensitive
    redaction = Redaction(contract)
    return replace(
        inputs,
        deliveries=[[*map(redaction.delivery, compliance["deliveries"])]],
        incidents=[_closed_if_over(redaction.incident(incident), inputs.runs) for incident in compliance["incidents"]],
        profiles={suite["name"]: suite["profile"] for suite in compliance["suites"] if is_same},
    )


def _closed_if_over(incident: Json, runs: Sequence[Json]) -> Json:
    latest = next((run for run in reversed(runs) if run["name"] == incident["suite"]), None)
    if latest is None or incident["closed_at"] or incident["kind"] not in ("clause", "unverified"):
        return incident
    states = {clause["id"]: clause["state"] for clause in latest["clauses"]}
    is_over = states.get(incident["clause"], "pass") == "pass"
    if incident["kind"] == "unverified":
        is_over = "unverified" not in states.values()
    return incident | {"closed_at": latest["as_of"]} if is_over else incident
