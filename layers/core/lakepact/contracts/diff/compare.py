"""What changed between two versions of a contract, and the version bump that it calls for."""

import re
from dataclasses import dataclass
from typing import Any

from lakepact.contracts.compiler import CompileContext, Contract, compile_contract
from lakepact.contracts.diff.change import BUMPS, IMPACTS, Change
from lakepact.contracts.diff.clauses import clause_changes
from lakepact.contracts.diff.matching import Matching
from lakepact.contracts.diff.records import BumpMade, BumpNeeded, ChangeCounts, ChangeRecord, DiffRecord, VersionBump
from lakepact.contracts.diff.structure import element_changes, server_changes
from lakepact.contracts.export import exported
from lakepact.documents.document import read_document
from lakepact.documents.node import nodes_of
from lakepact.documents.writing import as_json
from lakepact.records import ContractIdentity

_VERSION = re.compile(r"[vV]?([0-9]{1,30})(?:\.([0-9]{1,30}))?(?:\.([0-9]{1,30}))?(?:[-+].*)?")
_LARGEST_FIRST = (*BUMPS, "none")


@dataclass(frozen=True)
class Diff:
    old: Contract
    new: Contract
    changes: list[Change]  # worst first

    @property
    def is_breaking(self) -> bool:
        return any(change.impact == "breaking" for change in self.changes)

    @property
    def counts(self) -> dict[str, int]:
        return {impact: sum(change.impact == impact for change in self.changes) for impact in IMPACTS}

    @property
    def bump_needed(self) -> BumpNeeded:
        return min((change.bump for change in self.changes), key=BUMPS.index, default="none")

    @property
    def bump_made(self) -> BumpMade:
        if self.old.version == self.new.version:
            return "none"
        was, now = _numbers(self.old.version), _numbers(self.new.version)
        if was is None or now is None:
            return "unknown"
        if now < was:
            return "downgrade"
        return next((bump for bump, *pair in zip(BUMPS, was, now, strict=True) if pair[0] != pair[1]), "none")

    @property
    def is_bump_enough(self) -> bool | None:
        """None if the versions are not numbers that rise."""
        if self.bump_made not in _LARGEST_FIRST:
            return None
        return _LARGEST_FIRST.index(self.bump_made) <= _LARGEST_FIRST.index(self.bump_needed)

    def record(self) -> DiffRecord:
        old, new = (
            ContractIdentity(id=side.id, version=side.version, fingerprint=side.document.fingerprint or "")
            for side in (self.old, self.new)
        )
        return DiffRecord(
            old=old,
            new=new,
            breaking=self.is_breaking,
            counts=ChangeCounts(**self.counts),
            bump=VersionBump(needed=self.bump_needed, made=self.bump_made, enough=self.is_bump_enough),
            changes=[*map(_change_record, self.changes)],
        )


def _change_record(change: Change) -> ChangeRecord:
    old_line, new_line = (node.line if node and node.line else None for node in (change.old, change.new))
    return ChangeRecord(
        impact=change.impact,
        bump=change.bump,
        kind=change.kind,
        subject=change.subject,
        message=change.message,
        old_line=old_line,
        new_line=new_line,
    )


def diff(old: Contract, new: Contract) -> Diff:
    is_legacy = [contract.document.family == "datacontract" for contract in (old, new)]
    if is_legacy[0] == is_legacy[1]:
        return Diff(old, new, _changes(old, new))
    changes = _changes(_restated(old), new) if is_legacy[0] else _changes(old, _restated(new))
    message = f"it is now written in {'ODCS' if is_legacy[0] else 'the legacy specification'}"
    return Diff(old, new, [*changes, Change("neutral", "contract", message, old.root, new.root)])


def is_downgrade(old_version: str, new_version: str) -> bool:
    was, now = _numbers(old_version), _numbers(new_version)
    return was is not None and now is not None and now < was


def _restated(legacy: Contract) -> Contract:
    """As ODCS, so that moving to that changes nothing by itself. Nobody wrote this text, so it has no lines."""
    document = read_document(as_json(exported(legacy)).encode(), legacy.document.source)
    for node in nodes_of(document.root) if document.root else ():
        node.line = 0
    return compile_contract(document, CompileContext())


def _changes(old: Contract, new: Contract) -> list[Change]:
    matching = Matching(old, new)
    objects = [[suite.object for suite in contract.suites] for contract in (old, new)]
    reordered = Change("neutral", "contract:schema", "its objects are in another order", old.root, new.root)
    changes = [
        *server_changes(old.root.get("servers"), new.root.get("servers")),
        *element_changes(matching, objects[0], objects[1], reordered),
        *clause_changes(matching),
    ]
    if not changes and _without_version(old) != _without_version(new):
        changes = [Change("neutral", "contract", "it says the same in another order or form", old.root, new.root)]
    return sorted(changes, key=_rank)


def _rank(change: Change) -> tuple[int, int]:
    place = change.new or change.old
    return IMPACTS.index(change.impact), place.line if place else 0


def _numbers(version: str) -> tuple[int, ...] | None:
    found = _VERSION.fullmatch(version.strip())
    return tuple(int(group or 0) for group in found.groups()) if found else None


def _without_version(contract: Contract) -> Any:
    content = contract.document.root.plain() if contract.document.root else {}
    content.get("info", content).pop("version", None)
    return content
