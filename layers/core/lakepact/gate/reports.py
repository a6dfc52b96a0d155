"""What a gate reports, and the manifest of a release."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, field
from datetime import datetime

from lakepact.contracts.compiler import Contract
from lakepact.formats import Json
from lakepact.gate.lineage import Lineage
from lakepact.model.timestamps import iso
from lakepact.results.masking import without_examples
from lakepact.results.reports import CheckReport

FORMAT_VERSION = 1
DATA_FILE = "data.parquet"
MANIFEST_FILE = "manifest.json"


@dataclass(frozen=True)
class Transformed:
    sql: str  # as its author wrote it
    as_run: str  # with no comments, in one layout, and with the as-of time in place of the clock
    rows_read: int


def release_id(input_hash: str, contract: Contract, object_name: str, transformed: Transformed | None) -> str:
    """From the delivery and the rules that it is held to."""
    rules = [
        contract.document.fingerprint or "",
        *(suite_file.fingerprint or "" for suite_file in contract.suite_files),
    ]
    return short_hash(input_hash, *rules, object_name, *([transformed.as_run] if transformed else []))


def short_hash(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="surrogatepass")).hexdigest()[:20]


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    sensitive: bool  # or undeclared, or holding a member that is either


@dataclass(frozen=True)
class Release:
    id: str
    rows_in: int
    rows_released: int
    rows_quarantined: int
    columns: Sequence[Column] = ()
    rows_hash: str = ""
    is_latest: bool = False

    @property
    def rows(self) -> dict[str, int]:
        return {"in": self.rows_in, "released": self.rows_released, "quarantined": self.rows_quarantined}


@dataclass(frozen=True)
class Appended:
    """A delivery's commit to an Iceberg table."""

    table: str
    location: str
    release_id: str | None  # whose rows the table holds; None once the snapshot has expired
    snapshot_id: str | None
    is_new: bool  # else an earlier gate made it
    rows: int = 0  # that this gate appended


@dataclass(frozen=True)
class GateReport:
    checks: CheckReport
    arrived: datetime
    input_hash: str | None = None  # None if the files could not be read
    release: Release | None = None
    removing: Collection[str] = field(default=())  # the clauses whose offenders are quarantined
    lineage: Lineage | None = None
    transformed: Transformed | None = None
    appended: Appended | None = None
    empty_rows: int = 0  # skipped, and in no other count

    def to_json(self) -> Json:
        run = self.checks.runs[0]
        release = self.release and {
            "id": self.release.id,
            "is_latest": self.release.is_latest,
            "rows": self.release.rows,
        }
        delivery = {"source": run.target, "arrived": iso(self.arrived), "input_hash": self.input_hash}
        report = {**self.checks.to_json(), "object": run.suite, "delivery": delivery, "release": release}
        report["empty_rows"] = self.empty_rows
        if self.transformed and self.lineage:
            about = {"sql": self.transformed.sql, "rows_read": self.transformed.rows_read}
            report["transform"] = {**about, "lineage": self.lineage.to_json()}
        return report | ({"iceberg": asdict(self.appended)} if self.appended else {})

    def to_keep(self, *, with_samples: bool) -> Json:
        """What is quarantined is kept nowhere else, not even as a sample."""
        report = self.to_json()
        for clause in report["clauses"]:
            if clause["id"] in self.removing and clause["samples"] and clause["state"] in ("pass", "warn"):
                clause |= {"reason": f"its {clause['observed']:,} offending rows are for quarantine", "samples": []}
            if not with_samples:
                clause |= {"reason": clause["reason"] and without_examples(clause["reason"]), "samples": []}
            clause.pop("query", None)
        for suite in report["suites"]:
            suite["queries"] = []  # they read temporary files
        return report

    def manifest(self, release: Release, data_hash: str, order: str) -> Json:
        report = self.to_keep(with_samples=False)
        copied = ("contract", "object", "delivery", "empty_rows", "transform", "state", "counts", "diagnostics")
        return {
            "format_version": FORMAT_VERSION,
            "release_id": release.id,
            **{key: report[key] for key in copied if key in report},
            "as_of": report["suites"][0]["as_of"],
            "arrival": order,
            "rows": release.rows,
            "rows_hash": release.rows_hash,
            "files": [{"path": DATA_FILE, "hash": data_hash}],
            "columns": [asdict(column) for column in release.columns],
            "clauses": report["clauses"],
        }


def latest_pointer(manifest: Json, order: str) -> Json:
    return {
        "format_version": FORMAT_VERSION,
        **{key: manifest[key] for key in ("release_id", "contract", "object")},
        "path": f"releases/{manifest['release_id']}/",
        "arrival": order,
    }


def later_of(current: Json | None, candidate: Json) -> Json:
    """A delivery that arrived earlier never displaces a later one."""
    return current if current and current["arrival"] > candidate["arrival"] else candidate
