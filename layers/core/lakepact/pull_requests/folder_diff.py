"""What `diff --base` reports: how a folder's contracts have changed, matched by id whatever their files are called."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Struct

from lakepact.contracts.compiler import Contract
from lakepact.contracts.diff.change import Change
from lakepact.contracts.diff.compare import Diff, diff
from lakepact.contracts.diff.records import DiffRecord
from lakepact.errors import Diagnostic
from lakepact.products.artifacts import Artifact, current, graph_among
from lakepact.products.graph import downstream, kind_of
from lakepact.products.records import NodeKind
from lakepact.records import Versioned, doc

ChangeKind = Literal["added", "deleted", "changed", "moved"]


class Consumer(Struct, frozen=True, kw_only=True):
    kind: NodeKind
    id: str
    team: str | None


class RefusedFile(Struct, frozen=True, kw_only=True):
    file: str
    diagnostics: list[Diagnostic]


class ContractChangeRecord(Struct, frozen=True, kw_only=True):
    id: str
    kind: ChangeKind
    old_file: str | None
    new_file: str | None
    breaking: bool
    objection: Annotated[str | None, doc("Why the change does not pass, if it does not.")]
    diff: DiffRecord | None
    consumers: list[Consumer]


class FolderDiffRecord(Versioned, frozen=True, kw_only=True):
    base: Annotated[str, doc("The commit that was compared with.")]
    passes: bool
    breaking: bool
    refused: Annotated[list[RefusedFile], doc("The files that an upload would refuse.")]
    contracts: Annotated[list[ContractChangeRecord], doc("Only those that have changed.")]


@dataclass(frozen=True)
class ContractChange:
    id: str
    old: Contract | None
    new: Contract | None
    diff: Diff | None  # None if it is added or deleted
    consumers: list[Consumer]

    @property
    def kind(self) -> ChangeKind:
        if self.diff is None:
            return "added" if self.new else "deleted"
        return "changed" if self.diff.changes or self.diff.bump_made != "none" else "moved"

    @property
    def changes(self) -> list[Change]:
        if self.old and not self.new and not self.old.is_retired:
            return [Change("breaking", "contract", "no file has this id any more", self.old.root, None)]
        return self.diff.changes if self.diff else []

    @property
    def is_breaking(self) -> bool:
        return any(change.impact == "breaking" for change in self.changes)

    def objection(self, *, allow_major: bool) -> str | None:
        """Why this change fails the comparison, with the way out."""
        if not self.is_breaking or self.old is None:
            return None
        if self.old.document.family == "custom":  # a stand-alone suite file has no version to raise
            return None if allow_major else "This weakens a suite. If that is meant, give --allow-major."
        if self.diff is None:
            return "To delete a contract, first merge a major version of it that has `status: retired`."
        if self.diff.bump_made != "major":
            return "This breaks consumers. If that is meant, raise the major version and give --allow-major."
        return None if allow_major else "This major version breaks consumers. If they are ready, give --allow-major."

    def record(self, *, allow_major: bool) -> ContractChangeRecord:
        return ContractChangeRecord(
            id=self.id,
            kind=self.kind,
            old_file=self.old.document.source if self.old else None,
            new_file=self.new.document.source if self.new else None,
            breaking=self.is_breaking,
            objection=self.objection(allow_major=allow_major),
            diff=self.diff.record() if self.diff else None,
            consumers=self.consumers,
        )


@dataclass(frozen=True)
class FolderDiff:
    base: str  # a commit
    contracts: Sequence[ContractChange]
    refused: dict[str, list[Diagnostic]]  # by file
    allow_major: bool

    @property
    def blocked(self) -> list[ContractChange]:
        return [contract for contract in self.contracts if contract.objection(allow_major=self.allow_major)]

    @property
    def passes(self) -> bool:
        return not (self.refused or self.blocked)

    def record(self) -> FolderDiffRecord:
        return FolderDiffRecord(
            base=self.base,
            passes=self.passes,
            breaking=any(contract.is_breaking for contract in self.contracts),
            refused=[RefusedFile(file=file, diagnostics=errors) for file, errors in self.refused.items()],
            contracts=[contract.record(allow_major=self.allow_major) for contract in self.contracts],
        )


def contract_changes(old: Sequence[Artifact], new: Sequence[Artifact]) -> Iterator[ContractChange]:
    before, after = (
        {file.contract.id: file.contract for file in current(side) if file.contract} for side in (old, new)
    )
    refused = {file.document.source for file in new if not file.report.accepted}
    graphs = graph_among(old), graph_among(new)
    for contract_id in sorted(before.keys() | after.keys()):
        was, now = before.get(contract_id), after.get(contract_id)
        if was and not now and was.document.source in refused:
            continue  # its refusal says more than "deleted" would
        found = diff(was, now) if was and now else None
        is_same = found and not found.changes and found.bump_made == "none"
        if is_same and was and now and was.document.source == now.document.source:
            continue
        nodes = {dependent.node.key: dependent.node for graph in graphs for dependent in downstream(graph, contract_id)}
        consumers = [Consumer(kind=kind_of(node), id=node.id, team=node.team) for node in nodes.values()]
        yield ContractChange(contract_id, was, now, found, consumers)
