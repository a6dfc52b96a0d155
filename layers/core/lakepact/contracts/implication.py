"""Whether data that keeps one check must keep another. Where that cannot be shown, the answer is no."""

from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise

from lakepact.contracts import checks
from lakepact.contracts.checks import SEVERITIES, Check, Limit, Severity
from lakepact.contracts.fields import Field
from lakepact.contracts.moments import read_moment, read_time, seconds_of
from lakepact.contracts.requirements import Among, Bound, Comparison, MultipleOf, Present, Requirement, Size
from lakepact.contracts.signatures import Signer, parts_of, values_of
from lakepact.documents.node import exact_number

_SHORTEST_MONTH, _LONGEST_MONTH = 28 * 24, 31 * 24  # in hours
_ANY_NUMBER = (checks.Aggregate, checks.QueryValue)


@dataclass(frozen=True)
class Signed:
    check: Check
    signer: Signer


def implies(one: Signed, other: Signed) -> bool:
    """Both for what only warns and for what fails. How hard it fails promises nothing more of the data."""
    one = _in_units_of(other, one)
    if one.signer.measure(one.check) != other.signer.measure(other.check):
        limits = [*one.check.limits, *other.check.limits]
        if not (_counts_every_offender_of(one, other) and all(map(_is_ceiling, limits))):
            return False
    levels: tuple[Severity, ...] = ("warn", "fail")
    return all(_within(_limits(one.check, each), _limits(other.check, each), one.check.measure) for each in levels)


def _in_units_of(other: Signed, one: Signed) -> Signed:
    """The most that an age in hours may be in calendar months, or the reverse."""
    own, theirs = one.check.measure, other.check.measure
    if not (isinstance(own, checks.Age) and isinstance(theirs, checks.Age)) or own.in_months == theirs.in_months:
        return one

    def converted(age: Fraction) -> Fraction:
        return Fraction((age // 1 + 1) * _LONGEST_MONTH if own.in_months else -(-age // _SHORTEST_MONTH))

    limits = tuple(replace(each, values=tuple(map(converted, each.values))) for each in one.check.limits)
    return replace(one, check=replace(one.check, measure=replace(own, in_months=theirs.in_months), limits=limits))


def _limits(check: Check, level: Severity) -> list[Limit]:
    return [
        each for each in check.limits if SEVERITIES.index(each.severity or check.severity) >= SEVERITIES.index(level)
    ]


def _is_ceiling(limit: Limit) -> bool:
    return limit.comparison in ("<", "<=") or (limit.comparison == "=" and limit.values[0] == 0)


def _within(own: list[Limit], theirs: list[Limit], measure: checks.Measure) -> bool:
    units = {each.share_of for each in own}, {each.share_of for each in theirs}
    is_whole = units[0] <= {None} and not isinstance(measure, (*_ANY_NUMBER, checks.Age))
    values = _telling_values([*own, *theirs], is_whole=is_whole)
    allowed = [
        value
        for value in values
        if (value >= 0 or isinstance(measure, _ANY_NUMBER)) and all(each.holds(value) for each in own)
    ]
    if all(units) and units[0] != units[1] and allowed != [0]:  # only none is the same as a count and as a share
        return False
    return all(each.holds(value) for each in theirs for value in allowed)


def _telling_values(limits: list[Limit], *, is_whole: bool = False) -> list[Fraction]:
    """A value at every end of the limits, and one in every stretch between and beyond."""
    ends = sorted({Fraction(0), *(value for each in limits for value in each.values)})
    if is_whole:
        return sorted({Fraction(end // 1 + step) for end in ends for step in (-1, 0, 1)})
    return [ends[0] - 1, *ends, *((low + high) / 2 for low, high in pairwise(ends)), ends[-1] + 1]


def _counts_every_offender_of(one: Signed, other: Signed) -> bool:
    match one.check.measure, other.check.measure:
        case checks.Offenders(field, own), checks.Offenders(their_field, theirs):
            return one.signer.sign(field) == other.signer.sign(their_field) and all(
                any(_asks_as_much(part, wanted, field) for part in parts_of(own)) for wanted in parts_of(theirs)
            )
        case checks.Duplicates(key, True, _), checks.Offenders(field, Present(())):
            return other.signer.sign(field) in map(one.signer.sign, key)
        case checks.Duplicates(key, nulls_offend, every_copy, skips), checks.Duplicates(
            their_key, False, their_every_copy, their_skips
        ):
            parts, their_parts = {*map(one.signer.sign, key)}, {*map(other.signer.sign, their_key)}
            sees_their_rows = nulls_offend or skips == "nothing" or their_skips == "any null"
            is_narrower = parts <= their_parts and (sees_their_rows or (parts, skips) == (their_parts, their_skips))
            return is_narrower and (every_copy or not their_every_copy or one.check.limits == checks.NONE_ALLOWED)
    return False


def _asks_as_much(own: Requirement, theirs: Requirement, of: Field) -> bool:
    match own, theirs:
        case Among(values, True), Among(their_values, True):
            return values_of(of, values) <= values_of(of, their_values)
        case (Among(values, False), Among(their_values, False)) | (Present(values), Present(their_values)):
            return values_of(of, values) >= values_of(of, their_values)
        case MultipleOf(step), MultipleOf(their_step):
            return Fraction(step) % Fraction(their_step) == 0
        case Size(comparison, limit, unit), Size(their_comparison, their_limit, their_unit):
            return unit == their_unit and _is_inside((comparison, limit), (their_comparison, their_limit))
        case Bound(comparison, limit), Bound(their_comparison, their_limit):
            ends = _as_number(limit, of), _as_number(their_limit, of)
            if ends[0] is not None and ends[1] is not None:
                is_whole = of.logical_type == "integer"
                return _is_inside((comparison, ends[0]), (their_comparison, ends[1]), is_whole=is_whole)
    return Signer().requirement(of, own) == Signer().requirement(of, theirs)


def _is_inside(*bounds: tuple[Comparison, int | Decimal | Fraction], is_whole: bool = False) -> bool:
    own, theirs = (Limit(comparison, (Fraction(end),)) for comparison, end in bounds)
    return all(theirs.holds(each) for each in _telling_values([own, theirs], is_whole=is_whole) if own.holds(each))


def _as_number(limit: str, of: Field) -> Decimal | Fraction | None:
    if of.logical_type == "time":
        time = read_time(limit)
        return _as_number(f"2000-01-01T{time}", replace(of, logical_type="timestamp")) if time else None
    if (number := exact_number(limit)) is not None:
        return number
    moment = read_moment(limit, of.timezone)
    return seconds_of(moment) if moment else None
