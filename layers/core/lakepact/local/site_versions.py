"""Carry a site's record of a contract into a new version. What the last one said is known from its export."""

from collections.abc import Sequence
from datetime import UTC, datetime

from lakepact.contracts.compiler import CompileContext, Contract, compile_contract
from lakepact.contracts.diff.compare import diff, is_downgrade
from lakepact.contracts.diff.matching import Renames
from lakepact.contracts.export import exported
from lakepact.documents.document import read_document
from lakepact.documents.writing import as_yaml
from lakepact.errors import Refused
from lakepact.formats import Json
from lakepact.model.timestamps import iso
from lakepact.monitoring.history import renamed, with_run
from lakepact.monitoring.redaction import Redaction
from lakepact.records import to_json
from lakepact.results.reports import identity

KEPT_VERSIONS = 50


def export_text(contract: Contract) -> bytes:
    return as_yaml(exported(contract)).encode()


class RenameTracker:
    def __init__(self, contract: Contract, earlier: Json | None, earlier_export: bytes | None) -> None:
        """`earlier` is the compliance that the site holds."""
        self._contract, self._earlier = contract, earlier
        self._is_new = earlier is None or earlier["fingerprint"] != contract.document.fingerprint
        self._pair: tuple[Contract, Contract] | None = None
        if self._is_new and earlier_export:
            try:
                self._pair = _compiled(earlier_export), _compiled(export_text(contract))
            except Refused:
                self._pair = None  # the run is still worth keeping, without the differences

    def versions(self) -> list[Json]:
        known: list[Json] = self._earlier["versions"] if self._earlier else []
        if known and not self._is_new:
            return known
        now, changes = to_json(identity(self._contract)), None
        if self._pair and self._earlier:
            changes = to_json(diff(*self._pair).record()) | {
                "old": {key: self._earlier[key] for key in now},
                "new": now,
            }
        if any(each["fingerprint"] == now["fingerprint"] for each in known):
            change = "rolled_back"
        else:
            change = "replaced" if any(each["version"] == now["version"] for each in known) else "new"
        about = {"version": now["version"], "fingerprint": now["fingerprint"], "at": iso(datetime.now(UTC))}
        return [*known, {**about, "change": change, "diff": changes}][-KEPT_VERSIONS:]

    def is_backfill(self, runs: Sequence[Json]) -> bool:
        """Whether the site has a run of another version that is as of a later time."""
        suites = self._earlier["suites"] if self._earlier and self._is_new else []
        latest = max((suite["latest_run"]["as_of"] for suite in suites if suite["latest_run"]), default="")
        return any(run["as_of"] < latest for run in runs)

    def would_hide_trouble(self) -> bool:
        """An older version is a rollback only if the newer one passes, or is no longer being checked."""
        if not (self._earlier and self._is_new) or self._earlier["state"] == "pass":
            return False
        now = iso(datetime.now(UTC))
        is_current = any(clause.get("valid_until", "") > now for clause in self._earlier["clauses"])
        return is_current and is_downgrade(self._earlier["version"], self._contract.version)

    def backfilled(self, histories: dict[str, Json], runs: Sequence[Json]) -> dict[str, Json]:
        """With the results of those clauses that the site's version has too, under that version's names."""
        if self._pair is None:
            return histories
        shown, checked = self._pair
        renames, redaction, filled = Renames.between(checked, shown), Redaction(shown), dict(histories)
        ran = {key: check for suite in self._contract.suites for key, check in suite.checks.items()}
        for run in runs:
            suite = renames.suites.get(run["name"], run["name"])
            kept = [result for result in run["clauses"] if result["id"] in renames.clauses and result["id"] in ran]
            if suite in filled:
                results = [result | {"id": renames.clauses[result["id"]]} for result in kept]
                checks = {renames.clauses[result["id"]]: ran[result["id"]] for result in kept}
                filled[suite] = with_run(filled[suite], redaction.earlier_run(run | {"clauses": results}), checks)
        return filled

    def histories(self, histories: dict[str, Json]) -> dict[str, Json]:
        """By suite, with each suite and clause under the name that it has now."""
        if self._pair is None:
            return histories
        renames = Renames.between(*self._pair)
        moved = {renames.suites[name]: each for name, each in histories.items() if name in renames.suites}
        staying = {name: each for name, each in histories.items() if name not in renames.suites}
        return {name: renamed(each, renames.clauses) for name, each in (moved | staying).items()}


def _compiled(export: bytes) -> Contract:
    return compile_contract(read_document(export, "export.yaml"), CompileContext())
