"""What `diff --base` reports: how a folder's contracts have changed, matched by id whatever their files are called."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass

from lakepact.contracts.compiler import Contract
from lakepact.contracts.diff.change import Change
from lakepact.contracts.diff.compare import Diff, diff
from lakepact.errors import Diagnostic
from lakepact.formats import Json
from lakepact.products.artifacts import Artifact, current, graph_among
from lakepact.products.graph import downstream
from lakepact.records import FORMAT_VERSION


@dataclass(frozen=True)
class ContractChange:
    id: str
    old: Contract | None
    new: Contract | None
    diff: Diff | None  # None if it is added or deleted
    consumers: Sequence[Json]

    @property
    def kind(self) -> str:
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
        if self.old.document.family == "custom":  # a suite that stands alone has no version to raise
            return None if allow_major else "This weakens a suite. If that is meant, give --allow-major."
        if self.diff is None:
            return "To delete a contract, first merge a major version of it that has `status: retired`."
        if self.diff.bump_made != "major":
            return "This breaks consumers. If that is meant, raise the major version and give --allow-major."
        return None if allow_major else "This major version breaks consumers. If they are ready, give --allow-major."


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

    def to_json(self) -> Json:
        return {
            "format_version": FORMAT_VERSION,
            "base": self.base,
            "passes": self.passes,
            "breaking": any(contract.is_breaking for contract in self.contracts),
            "refused": [{"file": file, "diagnostics": [*map(asdict, errors)]} for file, errors in self.refused.items()],
            "contracts": [
                {
                    "id": contract.id,
                    "kind": contract.kind,
                    "old_file": contract.old and contract.old.document.source,
                    "new_file": contract.new and contract.new.document.source,
                    "breaking": contract.is_breaking,
                    "objection": contract.objection(allow_major=self.allow_major),
                    "diff": contract.diff and contract.diff.to_json(),
                    "consumers": [{key: node[key] for key in ("kind", "id", "team")} for node in contract.consumers],
                }
                for contract in self.contracts
            ],
        }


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
        consumers = {node["key"]: node for graph in graphs for node in downstream(graph, contract_id)}
        yield ContractChange(contract_id, was, now, found, [*consumers.values()])
