"""What a gate found, and the records that are made from it."""

import hashlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from msgspec import UNSET, structs

from lakepact.contracts.compiler import Contract
from lakepact.gate.records import (
    DATA_FILE,
    Column,
    DeliveredData,
    GateRecord,
    HashedFile,
    IcebergCommit,
    LineageRecord,
    Manifest,
    Origin,
    Release,
    RowCounts,
    TransformRecord,
)
from lakepact.model.timestamps import iso
from lakepact.results.failed_rows import FailedRowsFile
from lakepact.results.masking import without_values
from lakepact.results.reports import CheckReport
from lakepact.results.verdicts import ClauseResult
from lakepact.sql.table import Table


@dataclass(frozen=True)
class Lineage:
    """Which columns of a delivery each released column comes from."""

    columns: Mapping[str, frozenset[Origin] | None]  # None where it could not be derived
    rows: frozenset[Origin] = frozenset()  # what chooses and orders the rows
    gap: str | None = None  # why it is incomplete

    @staticmethod
    def unchanged(names: Iterable[str]) -> "Lineage":
        return Lineage({name: frozenset([Origin(name, "identity")]) for name in names})

    def of(self, column: str) -> list[Origin]:
        found = (origins or () for name, origins in self.columns.items() if name.lower() == column.lower())
        return sorted(next(found, ()))

    def record(self) -> LineageRecord:
        columns = {name: None if origins is None else sorted(origins) for name, origins in self.columns.items()}
        return LineageRecord(complete=self.gap is None, reason=self.gap, columns=columns, rows=sorted(self.rows))


@dataclass(frozen=True)
class Transformed:
    sql: str  # as its author wrote it
    as_run: str  # with no comments, in one layout, and with the as-of time in place of the clock
    rows_read: int


def release_id(input_hash: str, contract: Contract, object_name: str, transformed: Transformed | None) -> str:
    """Changes with the delivery's bytes, the contract, its suite files, the object and the transform."""
    rules = [document.fingerprint or "" for document in (contract.document, *contract.suite_files)]
    return short_hash(input_hash, *rules, object_name, *([transformed.as_run] if transformed else []))


def short_hash(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="surrogatepass")).hexdigest()[:20]


@dataclass(frozen=True)
class GateReport:
    checks: CheckReport
    arrived: datetime
    input_hash: str | None = None  # None if the files could not be read
    release: Release | None = None
    columns: Sequence[Column] = ()  # of the release
    quarantining: Collection[str] = ()  # the ids of the clauses whose offending rows are quarantined
    lineage: Lineage | None = None
    transformed: Transformed | None = None
    iceberg: IcebergCommit | None = None
    empty_rows: int = 0  # skipped, and in no other count
    stages: Sequence[tuple[Table, Collection[str]]] = ()  # as in FilteredDelivery; readable while its engine is open
    failed_rows: FailedRowsFile | None = None

    def record(self) -> GateRecord:
        run, transform = self.checks.runs[0], None
        if self.transformed and self.lineage:
            transform = TransformRecord(
                sql=self.transformed.sql, rows_read=self.transformed.rows_read, lineage=self.lineage.record()
            )
        return GateRecord(
            **structs.asdict(self.checks.record()),
            object=run.suite,
            delivery=DeliveredData(source=run.target or "", arrived=iso(self.arrived), input_hash=self.input_hash),
            release=self.release,
            empty_rows=self.empty_rows,
            transform=transform or UNSET,
            iceberg=self.iceberg or UNSET,
        )

    def stored_record(self, *, with_samples: bool) -> GateRecord:
        """Has no sample of a quarantined row, and no SQL, since that reads temporary files."""

        def stored(clause: ClauseResult) -> ClauseResult:
            reason, samples = clause.reason, clause.samples
            if clause.id in self.quarantining and samples and clause.state in ("pass", "warn"):
                reason, samples = f"its {clause.observed:,} offending rows are for quarantine", []
            kept = structs.replace(clause, reason=reason, samples=samples, query=None)
            return kept if with_samples else without_values(kept)

        record = self.record()
        runs = [structs.replace(run, queries=[]) for run in record.suites]
        return structs.replace(record, suites=runs, clauses=[*map(stored, record.clauses)])

    def manifest(self, release_id: str, rows: RowCounts, rows_hash: str, data_hash: str, arrival: str) -> Manifest:
        record = self.stored_record(with_samples=False)
        assert record.state in ("pass", "warn")
        return Manifest(
            release_id=release_id,
            contract=record.contract,
            object=record.object,
            delivery=record.delivery,
            empty_rows=record.empty_rows,
            transform=record.transform,
            state=record.state,
            counts=record.counts,
            diagnostics=record.diagnostics,
            as_of=record.suites[0].as_of,
            arrival=arrival,
            rows=rows,
            rows_hash=rows_hash,
            files=[HashedFile(DATA_FILE, data_hash)],
            columns=[*self.columns],
            clauses=record.clauses,
        )
