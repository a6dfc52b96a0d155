"""The versions that a contract has had, each with how it differs from the one before."""

from typing import Annotated

from msgspec import Struct
from msgspec.structs import astuple, replace

from lakepact.contracts.diff.compare import diff
from lakepact.contracts.diff.records import DiffRecord
from lakepact.monitoring.compliance import KEPT_VERSIONS
from lakepact.monitoring.models import ContractVersion
from lakepact.monitoring.record_store import RecordStore
from lakepact.records import Versioned, doc
from lakepact.stack.keys import ContractKey
from lakepact.stack.ports import Stack
from lakepact.stack.stored_contracts import stored_contract
from lakepact.stack.versions import Change, Upload, VersionState

KEPT_CHANGES = 200  # for each version; its receipt has them all


class StoredVersion(Struct, frozen=True, kw_only=True):
    upload: Upload
    change: Change
    follows: Annotated[str | None, doc("The fingerprint of the version before.")]
    diff: DiffRecord | None

    def shown(self) -> ContractVersion:
        upload, diff = self.upload, self.diff
        return ContractVersion(
            version=upload.version,
            fingerprint=upload.fingerprint,
            at=upload.at,
            change=self.change,
            diff=diff,
            cut_short=bool(diff and sum(astuple(diff.counts)) > len(diff.changes)),
        )


class Timeline(Versioned, frozen=True, kw_only=True):
    versions: list[StoredVersion]


def difference(stack: Stack, old: Upload | None, new: Upload) -> DiffRecord | None:
    if old is None or old.linked_to or old.fingerprint == new.fingerprint:
        return None
    return diff(stored_contract(stack, old), stored_contract(stack, new)).record()


def keep_timeline(stack: Stack, key: ContractKey, version_state: VersionState) -> None:
    steps = [(upload, step) for upload, step in version_state.steps if upload.team == key.team and not upload.linked_to]
    if not steps:
        return
    stored = read_timeline(stack, key)
    stored_diffs = {(version.follows, version.upload.fingerprint): version.diff for version in stored}
    versions = []
    for upload, decision in steps[-KEPT_VERSIONS:]:
        follows = decision.previous.fingerprint if decision.previous else None
        whole = stored_diffs.get((follows, upload.fingerprint)) or difference(stack, decision.previous, upload)
        shortened = replace(whole, changes=whole.changes[:KEPT_CHANGES]) if whole else None
        versions.append(StoredVersion(upload=upload, change=decision.change, follows=follows, diff=shortened))
    if versions != stored:
        RecordStore(stack.results).write(key.versions, Timeline(versions=versions))


def read_timeline(stack: Stack, key: ContractKey) -> list[StoredVersion]:
    """Oldest first."""
    timeline = RecordStore(stack.results).read(key.versions, Timeline)
    return timeline.versions if timeline else []
