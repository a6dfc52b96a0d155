"""The JSON files in an evidence bundle, and what `evidence` prints."""

from typing import Annotated, Any, Literal

from msgspec import Struct

from lakepact.errors import Diagnostic
from lakepact.records import ContractIdentity, Count, Fingerprint, Time, Versioned, doc
from lakepact.results.reports import ArtifactSummary
from lakepact.results.runs import Snapshot
from lakepact.results.stored import ResultKind
from lakepact.results.verdicts import ClauseResult, Counts, OverallState

SectionState = Literal["absent", "declared", "unsupported", "disabled", "partly_enforced", "enforced"]
DeclarationKind = Literal["retention", "roles", "classification"]

_SourceHash = Annotated[Fingerprint, doc("Of the file as it was given, with any samples.")]


class BundleMember(Struct, frozen=True, kw_only=True):
    path: str
    bytes: Count
    hash: Fingerprint


class BundleManifest(Versioned, frozen=True, kw_only=True):
    as_of: Time
    lakepact: Annotated[str, doc("The version that wrote it.")]
    stack: str | None
    members: Annotated[list[BundleMember], doc("All but this file.")]


class BundledArtifact(Struct, frozen=True, kw_only=True):
    path: Annotated[str, doc("Of the original, in the bundle.")]
    team: str | None
    in_graph: Annotated[bool, doc("False if it is refused, only tunes a contract, or yields to another version.")]
    accepted: bool
    artifact: ArtifactSummary
    diagnostics: list[Diagnostic]


class BundleArtifacts(Versioned, frozen=True, kw_only=True):
    artifacts: list[BundledArtifact]


class Declaration(Struct, frozen=True, kw_only=True):
    """A statement that no query could prove, recorded as the author's word."""

    kind: DeclarationKind
    subject: str | None
    value: Any
    pointer: str
    line: Count
    checked: Literal[False] = False


class Proof(Struct, frozen=True, kw_only=True):
    """The run that a clause's state comes from."""

    result: Annotated[str, doc("Its path in the bundle, which holds the SQL.")]
    as_of: Time
    target: str | None
    engine: str | None
    snapshot: Snapshot | None
    slice: str | None


class LedgerEntry(Struct, frozen=True, kw_only=True):
    document: Annotated[str, doc("Its path in the bundle.")]
    family: str
    id: str | None
    version: str | None
    fingerprint: Fingerprint
    state: Annotated[OverallState | None, doc("Null for a document with no checks of its own.")]
    counts: Counts
    verified: Annotated[Count, doc("How many clauses are.")]
    sections: dict[str, SectionState]
    declarations: list[Declaration]
    clauses: list[ClauseResult]
    proofs: Annotated[dict[str, Proof], doc("By clause id: where its state comes from.")]


class BundleLedger(Versioned, frozen=True, kw_only=True):
    documents: list[LedgerEntry]


class BundledResult(Struct, frozen=True, kw_only=True):
    path: str
    source: str
    source_hash: _SourceHash
    origin: Literal["lakepact"] = "lakepact"
    kind: ResultKind
    contract: ContractIdentity | None
    as_of: Time | None
    state: OverallState | None
    is_proof: Annotated[bool, doc("Whether the ledger draws on it.")]
    reason: Annotated[str | None, doc("Why not.")]


class ClaimedContract(Struct, frozen=True, kw_only=True):
    id: str | None
    version: str | None


class BundledAttachment(Struct, frozen=True, kw_only=True):
    path: str
    source: str
    source_hash: _SourceHash
    origin: Literal["datacontract-cli"] = "datacontract-cli"
    origin_version: str | None
    assurance: Literal["attested"] = "attested"
    contract: ClaimedContract
    run_id: str | None
    started: str | None
    claimed_result: str | None
    claimed_counts: dict[str, Count]
    samples_removed: bool


class BundleResults(Versioned, frozen=True, kw_only=True):
    results: list[BundledResult]
    attachments: list[BundledAttachment]


class EvidenceRecord(Versioned, frozen=True, kw_only=True, omit_defaults=True):
    bundle: str
    digest: Annotated[Fingerprint, doc("The SHA-256 of manifest.json.")]
    intact: Annotated[bool | None, doc("From verify.")] = None
    changes: list[str] | None = None
