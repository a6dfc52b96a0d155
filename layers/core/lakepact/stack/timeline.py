"""The versions that a contract has had, each with how it differs from the one before."""

from dataclasses import asdict

from lakepact.contracts.diff.compare import diff
from lakepact.formats import Json
from lakepact.records import to_json
from lakepact.stack.keys import ContractKey
from lakepact.stack.ports import Stack
from lakepact.stack.stored_contracts import stored_contract
from lakepact.stack.versions import Upload, VersionState

FORMAT_VERSION = 1
KEPT_VERSIONS = 50
KEPT_CHANGES = 200  # of each; its receipt has them all

_SHOWN = ("version", "fingerprint", "at")


def difference(stack: Stack, old: Upload | None, new: Upload) -> Json | None:
    if old is None or old.linked_to or old.fingerprint == new.fingerprint:
        return None
    return dict(to_json(diff(stored_contract(stack, old), stored_contract(stack, new)).record()))


def keep_timeline(stack: Stack, key: ContractKey, version_state: VersionState) -> None:
    steps = [(upload, step) for upload, step in version_state.steps if upload.team == key.team and not upload.linked_to]
    if not steps:
        return
    stored = read_timeline(stack, key)
    known = {(each["follows"], each["upload"]["fingerprint"]): each["diff"] for each in stored}
    versions = []
    for upload, decision in steps[-KEPT_VERSIONS:]:
        follows = decision.previous and decision.previous.fingerprint
        found = known.get((follows, upload.fingerprint)) or difference(stack, decision.previous, upload)
        cut = found and {**found, "changes": found["changes"][:KEPT_CHANGES]}
        versions.append({"upload": asdict(upload), "change": decision.change, "follows": follows, "diff": cut})
    if versions != stored:
        stack.results.write_json(key.versions, {"format_version": FORMAT_VERSION, "versions": versions})


def read_timeline(stack: Stack, key: ContractKey) -> list[Json]:
    """Oldest first."""
    return list((stack.results.read_json(key.versions) or {}).get("versions", ()))


def shown_versions(timeline: list[Json]) -> list[Json]:
    return [
        {**{key: each["upload"][key] for key in _SHOWN}, "change": each["change"], "diff": each["diff"]}
        for each in timeline
    ]
