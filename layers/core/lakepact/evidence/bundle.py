"""Build an evidence bundle from documents, results and attachments."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import PurePath

import lakepact
from lakepact.evidence.archive import MANIFEST, archive_of, listing_of, short_hash
from lakepact.evidence.attachments import Attachment
from lakepact.evidence.cover import cover_page
from lakepact.evidence.proofs import proven_clauses
from lakepact.evidence.records import (
    BundleArtifacts,
    BundledArtifact,
    BundledResult,
    BundleLedger,
    BundleManifest,
    BundleResults,
    LedgerEntry,
)
from lakepact.evidence.results import Result
from lakepact.evidence.sections import declarations_of, sections_of
from lakepact.formats import DOCUMENT_SUFFIXES, hash_of
from lakepact.model.timestamps import iso
from lakepact.products.artifacts import Artifact, current
from lakepact.products.records import Graph
from lakepact.records import encode
from lakepact.results.paths import safe
from lakepact.results.verdicts import overall, tally


@dataclass
class Evidence:
    """What goes into a bundle."""

    artifacts: list[Artifact]
    graph: Graph
    results: list[Result] = field(default_factory=list)
    attachments: list[Attachment] = field(default_factory=list)
    stack: str | None = None


@dataclass(frozen=True)
class Bundle:
    content: bytes
    digest: str
    ledger: list[LedgerEntry]
    results: list[BundledResult]


def bundle_of(evidence: Evidence, at: datetime, *, is_replay: bool) -> Bundle:
    """The same evidence at the same time gives the same bytes. In a replay, results from after `at` do not count."""
    artifacts = sorted(evidence.artifacts, key=lambda artifact: artifact.document.source)
    # A path holds a hash of the content, so a file that was given twice is bundled once.
    results = {result.path: result for result in evidence.results}
    attachments = {attachment.record.path: attachment for attachment in evidence.attachments}

    in_graph = set(current(artifacts))
    documents = BundleArtifacts(artifacts=[_bundled_artifact(file, in_graph=file in in_graph) for file in artifacts])
    listing = BundleResults(
        results=[_bundled_result(results[path], artifacts, at if is_replay else None) for path in sorted(results)],
        attachments=[attachments[path].record for path in sorted(attachments)],
    )
    proofs = [results[result.path] for result in listing.results if result.is_proof]
    ledger = BundleLedger(documents=[_ledger_entry(file, proofs) for file in artifacts if file.report.accepted])

    json_files = {"artifacts.json": documents, "ledger.json": ledger, "results.json": listing}
    members = {
        "README.txt": cover_page(iso(at), documents, ledger, listing, evidence.graph).encode(),
        "graph.json": encode(evidence.graph, indent=1),
        **{path: encode(record, indent=1) for path, record in json_files.items()},
        **{_path_of(artifact): artifact.raw for artifact in artifacts},
        **{path: encode(result.content, indent=1) for path, result in results.items()},
        **{path: attachment.content for path, attachment in attachments.items()},
    }
    manifest = BundleManifest(
        as_of=iso(at), lakepact=lakepact.__version__, stack=evidence.stack, members=listing_of(members)
    )
    members[MANIFEST] = encode(manifest, indent=1)
    return Bundle(archive_of(members), hash_of(members[MANIFEST]), ledger.documents, listing.results)


def _path_of(artifact: Artifact) -> str:
    name = PurePath(artifact.document.source.encode(errors="replace").decode())
    suffix = name.suffix.lower() if name.suffix.lower() in DOCUMENT_SUFFIXES else ""
    return f"documents/{short_hash(artifact.raw)}/{safe(name.stem)}{suffix}"


def _bundled_artifact(artifact: Artifact, *, in_graph: bool) -> BundledArtifact:
    return BundledArtifact(
        path=_path_of(artifact),
        team=artifact.team,
        in_graph=in_graph,
        accepted=artifact.report.accepted,
        artifact=artifact.report.artifact,
        diagnostics=[*artifact.report.diagnostics],
    )


def _ledger_entry(artifact: Artifact, results: Sequence[Result]) -> LedgerEntry:
    contract, summary = artifact.contract, artifact.report.artifact
    own = [result for result in results if result.contract and result.contract.fingerprint == summary.fingerprint]
    clauses, proofs = proven_clauses(contract, own) if contract else ([*artifact.report.clauses], {})
    declarations, states = declarations_of(artifact), [clause.state for clause in clauses]
    return LedgerEntry(
        document=_path_of(artifact),
        family=summary.family,
        id=summary.id,
        version=summary.version,
        fingerprint=summary.fingerprint or "",
        state=overall(states) if contract else None,
        counts=tally(states),
        verified=sum(clause.assurance == "verified" for clause in clauses),
        sections=sections_of(artifact, clauses, declarations),
        declarations=declarations,
        clauses=clauses,
        proofs=proofs,
    )


def _bundled_result(result: Result, artifacts: Sequence[Artifact], until: datetime | None) -> BundledResult:
    reason = _why_it_proves_nothing(result, artifacts, until)
    return BundledResult(
        path=result.path,
        source=result.source,
        source_hash=hash_of(result.raw),
        kind=result.kind,
        contract=result.contract,
        as_of=iso(result.as_of) if result.as_of else None,
        state=result.state,
        is_proof=reason is None,
        reason=reason,
    )


def _why_it_proves_nothing(result: Result, artifacts: Sequence[Artifact], until: datetime | None) -> str | None:
    checked = result.contract
    if result.kind == "profile" or checked is None:
        return "a profile describes data, and checks no clause"
    fingerprints = {file.document.fingerprint for file in artifacts if file.contract and file.contract.id == checked.id}
    if not fingerprints:
        return f"the contract {checked.id} is not in this bundle, or is refused"
    if checked.fingerprint not in fingerprints:
        return f"it is of another text of {checked.id}: its fingerprint is not that of the document here"
    return "it is from after the as-of time" if until and result.as_of and result.as_of > until else None
