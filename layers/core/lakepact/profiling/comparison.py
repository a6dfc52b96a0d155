"""Compare two profiles. The same two, with the same limits, always give the same alerts."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

from msgspec import UNSET

from lakepact.results.profiles import (
    AlertLimits,
    ComparedProfile,
    FigureChange,
    Profile,
    ProfileAlert,
    ProfileComparison,
    ProfiledColumn,
)
from lakepact.words import counted, number

_COUNTS = ("type", "values", "nulls", "invalid", "distinct")
_RANGES = ("min", "max", "min_length", "max_length")


@dataclass(frozen=True)
class Limits:
    """A change must exceed its limit to raise an alert."""

    volume: Fraction = Fraction(20)  # percent of the baseline's rows, up or down
    missing: Fraction = Fraction(5)  # the rise of a column's share of missing values, in percentage points


def compare(baseline: Profile, later: Profile, limits: Limits | None = None) -> ProfileComparison:
    limits = limits or Limits()
    before, after = _columns(baseline), _columns(later)
    alerts = [*_volume(baseline.rows, later.rows, limits.volume)]
    alerts += [alert for key, old in before.items() for alert in _missingness(old, after.get(key), limits.missing)]
    return ProfileComparison(
        baseline=_identity(baseline),
        later=_identity(later),
        limits=AlertLimits(volume=float(limits.volume), missing=float(limits.missing)),
        alerts=alerts,
        changes=[
            change
            for key, column in (before | after).items()
            for change in _changes(column.name, before.get(key), after.get(key))
        ],
        notes=[*_notes(baseline, later)],
    )


def _identity(profile: Profile) -> ComparedProfile:
    return ComparedProfile(**{name: getattr(profile, name) for name in ComparedProfile.__struct_fields__})


def _columns(profile: Profile) -> dict[str, ProfiledColumn]:
    return {column.name.lower(): column for column in profile.columns if column.type}


def _percent_missing(column: ProfiledColumn) -> Fraction | None:
    return Fraction(100 * column.missing, column.values) if column.values else None


def _volume(before: int, after: int, limit: Fraction) -> Iterator[ProfileAlert]:
    change = 100 * abs(after - before)
    if change > limit * before:
        share = f" ({number(Fraction(change, before))}%; the limit is {number(limit)}%)" if before else ""
        message = f"the data {'grew' if after > before else 'fell'} from {counted(before, 'row')} to {after:,}{share}"
        yield ProfileAlert(kind="volume", column=None, message=message, baseline=float(before), later=float(after))


def _missingness(old: ProfiledColumn, new: ProfiledColumn | None, limit: Fraction) -> Iterator[ProfileAlert]:
    before, after = _percent_missing(old) or Fraction(0), _percent_missing(new) if new else Fraction(100)
    if after is None or (new and after - before <= limit):
        return
    message = f"{old.name} is gone, or can no longer be read"
    if new:
        cause = f", of which {new.invalid:,} are not of its type" if new.invalid else ""
        found = f"{number(after)}% ({new.missing:,} of {new.values:,}{cause})"
        message = f"{old.name} is missing in {found}, up from {number(before)}%; the limit is {counted(limit, 'point')}"
    yield ProfileAlert(kind="missingness", column=old.name, message=message, baseline=float(before), later=float(after))


def _changes(name: str, old: ProfiledColumn | None, new: ProfiledColumn | None) -> Iterator[FigureChange]:
    """If either profile marks the column as sensitive, only its counts are shown, whatever the other stored."""
    figures = (_COUNTS if old.sensitive or new.sensitive else _COUNTS + _RANGES) if old and new else ("type",)
    for figure in figures:
        before, after = (None if (value := getattr(side, figure, None)) is UNSET else value for side in (old, new))
        if before != after:
            yield FigureChange(column=name, figure=figure, baseline=before, later=after)


def _notes(baseline: Profile, later: Profile) -> Iterator[str]:
    if baseline.snapshot and baseline.snapshot == later.snapshot:
        yield "both were taken of the same snapshot"
    if baseline.slice != later.slice:
        yield f"they cover different rows: {baseline.slice or 'all'}, then {later.slice or 'all'}"
    if baseline.taken_at > later.taken_at:
        yield "the baseline was taken after the profile that it is compared with"
    if len({profile.contract and (profile.contract.id, profile.suite) for profile in (baseline, later)}) > 1:
        yield "they are not of the same contract and object"
