"""The JSON of a comparison of two versions of a contract."""

from typing import Annotated, Literal

from msgspec import Struct

from lakepact.contracts.diff.change import Bump, Impact, Kind
from lakepact.records import ContractIdentity, Versioned, doc

BumpNeeded = Literal[Bump, "none"]
BumpMade = Literal[BumpNeeded, "downgrade", "unknown"]


class ChangeRecord(Struct, frozen=True, kw_only=True):
    impact: Annotated[Impact, doc("Breaking for consumers, stricter for the producer, or neither.")]
    bump: Bump
    kind: Kind
    subject: Annotated[str, doc("A clause's id, an object or object.property, as the new version has it.")]
    message: str
    old_line: int | None
    new_line: int | None


class ChangeCounts(Struct, frozen=True, kw_only=True):
    breaking: int
    stricter: int
    neutral: int


class VersionBump(Struct, frozen=True, kw_only=True):
    needed: BumpNeeded
    made: BumpMade
    enough: Annotated[bool | None, doc("Null if the versions are not numbers that rise.")]


class DiffRecord(Versioned, frozen=True, kw_only=True):
    old: ContractIdentity
    new: ContractIdentity
    breaking: bool
    counts: ChangeCounts
    bump: VersionBump
    changes: list[ChangeRecord]
