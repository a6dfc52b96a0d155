"""The JSON of a frozen report, and what `evidence report` prints."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from lakepact.gate.records import HashedFile, Rows
from lakepact.records import ContractIdentity, Fingerprint, Time, Versioned, doc
from lakepact.results.verdicts import ClauseResult, Counts

Figure = Annotated[
    str | list[list[str | None]] | None,
    doc("One value as text, or the rows of a query that gives any other number of them."),
]


class ReportMetric(Struct, frozen=True, kw_only=True):
    name: str
    sql: str


class ReportEngine(Struct, frozen=True, kw_only=True):
    name: Literal["duckdb"] = "duckdb"
    version: str


class ReportColumn(Struct, frozen=True, kw_only=True):
    name: str
    type: str


class ReportInput(Struct, frozen=True, kw_only=True):
    name: Annotated[str, doc("By which the SQL reads it.")]
    path: Annotated[str, doc("Of the release's folder, from this file's.")]
    manifest_hash: Fingerprint
    release_id: str
    contract: ContractIdentity
    object: str
    state: Literal["pass", "warn"]
    counts: Counts
    as_of: Time
    rows: Rows
    files: list[HashedFile]
    clauses: list[ClauseResult]


class FrozenReport(Versioned, frozen=True, kw_only=True):
    metric: ReportMetric
    as_of: Annotated[Time, doc("What the SQL takes as now.")]
    engine: ReportEngine
    columns: list[ReportColumn]
    value: Figure
    inputs: Annotated[
        list[Annotated[ReportInput, doc("From `release_id` on, as the release's manifest has it.")]], Meta(min_length=1)
    ]


class Finding(Struct, frozen=True):
    """A reason why a report was not reproduced."""

    state: Literal["fail", "unverified"]
    message: str


class Reproduction(Versioned, frozen=True, kw_only=True):
    state: Literal["pass", "fail", "unverified"]
    digest: Annotated[Fingerprint, doc("Of the report's file.")]
    value: Annotated[Figure, doc("Null unless the state is pass.")]
    findings: list[Finding]
