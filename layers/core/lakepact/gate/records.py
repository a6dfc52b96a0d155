"""The JSON that a gate writes: its report, a release's manifest, and `latest.json`."""

from typing import Annotated, Literal

from msgspec import UNSET, Struct, UnsetType, field

from lakepact.errors import Diagnostic
from lakepact.records import NOT_REQUIRED, ContractIdentity, Count, Fingerprint, Time, Versioned, doc
from lakepact.results.reports import CheckRecord
from lakepact.results.verdicts import ClauseResult, Counts

DATA_FILE = "data.parquet"
MANIFEST_FILE = "manifest.json"

# OpenLineage's words. The first three make a value, and the rest choose or order rows.
Use = Literal["identity", "transformation", "aggregation", "filter", "join", "group_by", "sort"]
EmptyRows = Annotated[
    Count, NOT_REQUIRED, doc("Rows with nothing in them, which were skipped and are in no other count.")
]


class RowCounts(Struct, frozen=True, kw_only=True):
    delivered: Count = field(name="in")
    released: Count
    quarantined: Count


Rows = Annotated[RowCounts, doc("Rows in always equal rows released plus rows quarantined.")]


class Release(Struct, frozen=True, kw_only=True):
    id: str
    is_latest: Annotated[bool, doc("False if latest.json stays on a delivery that arrived later.")]
    rows: Rows


class DeliveredData(Struct, frozen=True, kw_only=True):
    source: str
    arrived: Time
    input_hash: Fingerprint | None  # None if the files could not be read


class Origin(Struct, frozen=True, order=True):
    """A column of the delivery, and how a transform uses it."""

    column: str
    use: Use


class LineageRecord(Struct, frozen=True, kw_only=True):
    complete: bool
    reason: Annotated[str | None, doc("Why it is not complete.")]
    columns: Annotated[
        dict[str, list[Origin] | None], doc("What each column is made from; null where that could not be derived.")
    ]
    rows: Annotated[list[Origin], doc("What chooses and orders the rows.")]


class TransformRecord(Struct, frozen=True, kw_only=True):
    sql: str
    rows_read: Annotated[int, doc("Of the delivery. `rows` counts what the transform made of them.")]
    lineage: LineageRecord


class IcebergCommit(Struct, frozen=True, kw_only=True):
    table: str
    location: str
    release_id: Annotated[str | None, doc("Whose rows the table holds. Null once the snapshot has expired.")] = None
    snapshot_id: str | None = None
    is_new: Annotated[bool, doc("False if an earlier gate made the commit.")]
    rows: Annotated[Count, NOT_REQUIRED, doc("How many this gate appended.")] = 0


class GateRecord(CheckRecord, frozen=True, kw_only=True):
    object: str
    delivery: DeliveredData
    release: Annotated[Release | None, doc("Null if the delivery was blocked.")]
    empty_rows: EmptyRows = 0
    transform: TransformRecord | UnsetType = UNSET
    iceberg: Annotated[IcebergCommit | UnsetType, doc("The delivery's commit to the Iceberg target.")] = UNSET
    report: Annotated[str | UnsetType, doc("Where the report is stored. Only what is printed has it.")] = UNSET
    project: Annotated[str | UnsetType, doc("The project's id. Only what run prints has it.")] = UNSET


class Column(Struct, frozen=True):
    name: str
    type: Annotated[str, doc("As DuckDB names it.")]
    sensitive: Annotated[bool, doc("It, or a part of it, is sensitive or undeclared.")]


class HashedFile(Struct, frozen=True):
    path: str
    hash: Fingerprint


class Manifest(Versioned, frozen=True, kw_only=True):
    release_id: str
    contract: ContractIdentity
    object: str
    delivery: DeliveredData
    empty_rows: EmptyRows = 0
    transform: TransformRecord | UnsetType = UNSET
    state: Literal["pass", "warn"]
    counts: Counts
    diagnostics: Annotated[
        list[Diagnostic], doc("Warnings, with one for each column that was widened, merged or rounded.")
    ]
    as_of: Time
    arrival: Annotated[str, NOT_REQUIRED, doc("Sorts as deliveries first arrived.")] = ""
    rows: Rows
    rows_hash: Annotated[str, NOT_REQUIRED, doc("Tells the gate whether a delivery gives these rows again.")] = ""
    files: list[HashedFile]
    columns: list[Column]
    clauses: list[ClauseResult]


class LatestPointer(Versioned, frozen=True, kw_only=True):
    release_id: str
    contract: ContractIdentity
    object: str
    path: Annotated[str, doc("Of the release's folder, from this file's.")]
    arrival: Annotated[str, doc("Sorts as deliveries arrived.")]
    team: Annotated[str | UnsetType | None, doc("In a folder: the contract's, if it is under contracts/<team>/.")] = (
        UNSET
    )
    source: Annotated[str | UnsetType, doc("In a folder: a digest of the delivery's path.")] = UNSET
    read_at: Annotated[str | UnsetType, doc("In a folder: when the gate began to read that path.")] = UNSET

    def unless_earlier_than(self, current: "LatestPointer | None") -> "LatestPointer":
        """A delivery that arrived earlier never replaces a later one."""
        return current if current and current.arrival > self.arrival else self
