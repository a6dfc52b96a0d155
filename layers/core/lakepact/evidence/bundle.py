"""Put a bundle's members together."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import PurePath

import lakepact
from lakepact.evidence.archive import encoded, sealed
from lakepact.evidence.attachments import Attachment
from lakepact.evidence.cover import cover_page
from lakepact.evidence.proofs import Result, proven_clauses
from lakepact.evidence.sections import declarations_of, sections_of
from lakepact.formats import DOCUMENT_SUFFIXES, Json, hash_of
from lakepact.model.timestamps import iso
from lakepact.products.artifacts import Artifact, current
from lakepact.products.records import Graph
from lakepact.records import FORMAT_VERSION, to_json
from lakepact.results.paths import safe
from lakepact.results.verdicts import overall, tally


@dataclass
class Evidence:
    artifacts: list[Artifact]
    graph: Graph
    results: list[Result] = field(default_factory=list)
    attachments: list[Attachment] = field(default_factory=list)
    stack: str | None = None


@dataclass(frozen=True)
class Bundle:
    content: bytes
    digest: str
    ledger: list[Json]
    results: list[Json]


def bundle_of(evidence: Evidence, at: datetime, *, is_replay: bool) -> Bundle:
    """The same evidence at the same time gives the same bytes. In a replay, later results do not count."""
    artifacts = sorted(evidence.artifacts, key=lambda each: each.document.source)
    results = [each for _, each in sorted({result.path: result for result in evidence.results}.items())]
    attachments = {attachment.record["path"]: attachment for attachment in evidence.attachments}
    records = [_result_record(result, artifacts, at if is_replay else None) for result in results]
    counted = [result for result, record in zip(results, records, strict=True) if record["is_proof"]]
    in_force = {id(each) for each in current(artifacts)}
    ledger = [_ledger_entry(artifact, counted) for artifact in artifacts if artifact.report.accepted]
    attached = [each.record for _, each in sorted(attachments.items())]
    listings = {
        "artifacts": {
            "artifacts": [_artifact_record(artifact, is_current=id(artifact) in in_force) for artifact in artifacts]
        },
        "ledger": {"documents": ledger},
        "results": {"results": records, "attachments": attached},
    }
    members = {f"{name}.json": encoded({"format_version": FORMAT_VERSION} | each) for name, each in listings.items()}
    members |= {"graph.json": encoded(to_json(evidence.graph))}
    members |= {_path_of(artifact): artifact.raw for artifact in artifacts}
    members |= {result.path: encoded(result.without_values()) for result in results}
    members |= {path: each.content for path, each in attachments.items()}
    members["README.txt"] = cover_page(iso(at), listings, evidence.graph).encode()
    about = {
        "format_version": FORMAT_VERSION,
        "as_of": iso(at),
        "lakepact": lakepact.__version__,
        "stack": evidence.stack,
    }
    return Bundle(*sealed(members, about), ledger, records)


def _path_of(artifact: Artifact) -> str:
    return f"documents/{hash_of(artifact.raw).partition(':')[2][:16]}/{_file_name(artifact.document.source)}"


def _file_name(source: str) -> str:
    name = PurePath(source.encode(errors="replace").decode())
    return safe(name.stem) + (name.suffix.lower() if name.suffix.lower() in DOCUMENT_SUFFIXES else "")


def _artifact_record(artifact: Artifact, *, is_current: bool) -> Json:
    report = artifact.report.to_json()
    placed = {"path": _path_of(artifact), "team": artifact.team, "in_graph": is_current}
    return placed | {key: report[key] for key in ("accepted", "artifact", "diagnostics")}


def _ledger_entry(artifact: Artifact, results: Sequence[Result]) -> Json:
    contract, about = artifact.contract, artifact.report.to_json()["artifact"]
    if contract:
        own = [result for result in results if result.content["contract"]["fingerprint"] == about["fingerprint"]]
        clauses, proofs = proven_clauses(contract, own)
    else:
        clauses, proofs = to_json([*artifact.report.clauses]), {}
    declarations, states = declarations_of(artifact), [clause["state"] for clause in clauses]
    return {
        "document": _path_of(artifact),
        **{key: about[key] for key in ("family", "id", "version", "fingerprint")},
        "state": overall(states) if contract else None,
        "counts": tally(states),
        "verified": sum(clause["assurance"] == "verified" for clause in clauses),
        "sections": sections_of(artifact, clauses, declarations),
        "declarations": declarations,
        "clauses": clauses,
        "proofs": proofs,
    }


def _result_record(result: Result, artifacts: Sequence[Artifact], until: datetime | None) -> Json:
    reason = _why_it_proves_nothing(result, artifacts, until)
    return {
        "path": result.path,
        "source": result.source,
        "source_hash": hash_of(result.raw),
        "origin": "lakepact",
        "kind": result.kind,
        "contract": result.content["contract"],
        "as_of": iso(result.as_of) if result.as_of else None,
        "state": None if result.kind == "profile" else result.content["state"],
        "is_proof": reason is None,
        "reason": reason,
    }


def _why_it_proves_nothing(result: Result, artifacts: Sequence[Artifact], until: datetime | None) -> str | None:
    if result.kind == "profile":
        return "a profile describes data, and checks no clause"
    named = result.content["contract"]
    fingerprints = {
        artifact.document.fingerprint
        for artifact in artifacts
        if artifact.contract and artifact.contract.id == named["id"]
    }
    if not fingerprints:
        return f"the contract {named['id']} is not in this bundle, or is refused"
    if named["fingerprint"] not in fingerprints:
        return f"it is of another text of {named['id']}: its fingerprint is not that of the document here"
    return "it is from after the as-of time" if until and result.as_of and result.as_of > until else None
