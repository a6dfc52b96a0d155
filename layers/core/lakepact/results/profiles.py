"""The records of `profile`: a table's profile, and the comparison of two."""

from typing import Annotated, Literal

from msgspec import UNSET, Meta, Struct, UnsetType, structs

from lakepact.records import ContractIdentity, Count, Time, Versioned, doc
from lakepact.results.runs import Snapshot

_Contract = Annotated[ContractIdentity | None, doc("Null for data that was profiled with no contract.")]
_Snapshot = Annotated[Snapshot | None, doc("The version of the input. Null for data that has none, such as a view.")]
_COUNTED_IF_TYPED = Meta(
    extra_json_schema={
        "if": {"properties": {"type": {"type": "string"}}},
        "then": {"required": ["values", "nulls", "invalid"]},
    }
)


class ProfiledColumn(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """An end of the range is unset if it was not measured, and None if the column has no valid value."""

    name: str
    sensitive: Annotated[bool, doc("If so, it has counts and no range.")]
    type: Annotated[str | None, doc("Null if it is absent or cannot be read.")]
    reason: Annotated[str | None, doc("Why it has no figures.")] = None
    values: Annotated[Count | None, doc("Rows; or, if it is nested, the places at which it could be.")] = None
    nulls: Count | None = None
    invalid: Annotated[Count | None, doc("Values that do not parse, NaN and infinities.")] = None
    distinct: Annotated[Count | None, doc("Exact, among valid values.")] = None
    min: Annotated[str | None, doc("As text, which keeps every digit.")] | UnsetType = UNSET
    max: str | UnsetType | None = UNSET
    min_length: Count | UnsetType | None = UNSET
    max_length: Count | UnsetType | None = UNSET

    def __post_init__(self) -> None:
        if self.type and None in (self.values, self.nulls, self.invalid):
            raise ValueError("a column that has a type must have values, nulls and invalid")

    @property
    def missing(self) -> int:
        """A value that does not parse is as much use as none."""
        return (self.nulls or 0) + (self.invalid or 0)

    def as_sensitive(self) -> "ProfiledColumn":
        return structs.replace(self, sensitive=True, min=UNSET, max=UNSET, min_length=UNSET, max_length=UNSET)


class Profile(Versioned, frozen=True, kw_only=True, omit_defaults=True):
    contract: _Contract
    suite: str
    taken_at: Time
    target: str
    engine: str
    snapshot: _Snapshot
    slice: str | None
    bytes_scanned: Count | None
    rows: Count
    bad_lines: Annotated[
        Count | None, doc("Lines that are not whole rows, and are left out. Null unless DuckDB read text.")
    ]
    columns: list[Annotated[ProfiledColumn, _COUNTED_IF_TYPED]]
    version: Annotated[Annotated[int, Meta(ge=1)] | None, doc("Counts up from 1 in the folder that stores it.")] = None


class ComparedProfile(Struct, frozen=True, kw_only=True):
    contract: _Contract
    suite: str
    version: Count | None
    taken_at: Time
    target: str
    snapshot: _Snapshot
    rows: Count


class AlertLimits(Struct, frozen=True, kw_only=True):
    volume: Annotated[float, doc("Percent of the baseline's rows.")]
    missing: Annotated[float, doc("Percentage points.")]


class ProfileAlert(Struct, frozen=True, kw_only=True):
    kind: Literal["volume", "missingness"]
    column: str | None
    message: str
    baseline: Annotated[float, doc("Rows, or the percentage missing.")]
    later: float


class FigureChange(Struct, frozen=True, kw_only=True):
    column: str
    figure: str
    baseline: str | int | None
    later: str | int | None


class ProfileComparison(Versioned, frozen=True, kw_only=True):
    baseline: ComparedProfile
    later: ComparedProfile
    limits: AlertLimits
    alerts: list[ProfileAlert]
    changes: list[FigureChange]
    notes: list[str]


class LatestProfile(Struct, frozen=True, kw_only=True):
    """What the dashboard shows of an object's daily profiles."""

    latest: Profile
    comparison: Annotated[ProfileComparison | None, doc("With the profile before it. Null if there is none.")]


class StoredProfile(Struct, frozen=True, kw_only=True):
    path: str
    profile: Profile
    comparison: Annotated[ProfileComparison | None, doc("Null with no baseline.")]


class UnreadableObject(Struct, frozen=True, kw_only=True):
    suite: str
    reason: str


class ProfilingRecord(Versioned, frozen=True, kw_only=True):
    profiles: list[StoredProfile]
    unreadable: list[UnreadableObject]
