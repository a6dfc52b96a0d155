"""Whether data that passes one check must pass another. Where that cannot be shown, the answer is no."""

from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise
from typing import get_args

from lakepact.checks import metrics
from lakepact.checks.check import NONE_ALLOWED, SEVERITIES, Check, Severity, Threshold
from lakepact.checks.constraints import (
    AcceptedValues,
    Bound,
    Comparison,
    Constraint,
    MultipleOf,
    NotNull,
    Size,
    constraint_signature,
    parts_of,
    values_of,
)
from lakepact.contracts.diff.signatures import Signer
from lakepact.documents.node import exact_number
from lakepact.model.fields import Field
from lakepact.model.timestamps import read_moment, read_time, seconds_of

_SHORTEST_MONTH, _LONGEST_MONTH = 28 * 24, 31 * 24  # in hours


@dataclass(frozen=True)
class Signed:
    check: Check
    signer: Signer


def implies(one: Signed, other: Signed) -> bool:
    """It must hold for warnings and for failures. `critical` promises no more of the data than `fail` does."""
    if (accepted := one.check.acceptance) and not (
        accepted.is_within(other.check.acceptance) and one.signer.metric(one.check) == other.signer.metric(other.check)
    ):
        one = replace(one, check=_as_warning(one.check))
    one = _in_units_of(other, one)
    if one.signer.scope(one.check) != other.signer.scope(other.check):
        if not _holds_for_parts(one, other):
            return False
        one, other = (replace(side, check=replace(side.check, where=None, group_by=())) for side in (one, other))
    if one.signer.metric(one.check) != other.signer.metric(other.check):
        thresholds = [*one.check.thresholds, *other.check.thresholds]
        if not (_counts_every_offender_of(one, other) and all(map(_is_ceiling, thresholds))):
            return False
    levels: tuple[Severity, ...] = ("warn", "fail")
    return all(
        _within(_thresholds_at(one.check, level), _thresholds_at(other.check, level), one.check.metric)
        for level in levels
    )


def _holds_for_parts(one: Signed, other: Signed) -> bool:
    """Whether what `one` promises of its rows or its groups carries over to those that `other` judges.

    Only a ceiling on offending rows does. A part has no more of them than the whole, though its share may be larger.
    The whole has no larger share than its worst part, though a key may repeat across parts.
    """
    own, theirs = one.check, other.check
    if not (own.metric.counts_rows and all(map(_is_ceiling, [*own.thresholds, *theirs.thresholds]))):
        return False
    conditions, their_conditions = {*one.signer.conditions(own.where)}, {*other.signer.conditions(theirs.where)}
    keys, their_keys = one.signer.group_keys(own), other.signer.group_keys(theirs)
    adds_up = not isinstance(own.metric, metrics.Duplicates)
    if all(threshold.values[0] == 0 for threshold in own.thresholds):
        return conditions <= their_conditions and (keys <= their_keys or adds_up)
    if all(threshold.share_of for threshold in own.thresholds):
        return conditions == their_conditions and (keys == their_keys or (keys > their_keys and adds_up))
    is_a_count = not any(threshold.share_of for threshold in own.thresholds)
    return is_a_count and conditions <= their_conditions and keys <= their_keys


def _as_warning(check: Check) -> Check:
    """All that a check is sure to do about data that has accepted offenders."""
    thresholds = tuple(replace(threshold, severity=None) for threshold in check.thresholds)
    return replace(check, severity="warn", thresholds=thresholds)


def _in_units_of(other: Signed, one: Signed) -> Signed:
    """Converts freshness thresholds between hours and calendar months, rounding to the larger age."""
    own, theirs = one.check.metric, other.check.metric
    if (
        not (isinstance(own, metrics.Freshness) and isinstance(theirs, metrics.Freshness))
        or own.in_months == theirs.in_months
    ):
        return one

    def converted(age: Fraction) -> Fraction:
        return Fraction((age // 1 + 1) * _LONGEST_MONTH if own.in_months else -(-age // _SHORTEST_MONTH))

    thresholds = tuple(
        replace(threshold, values=tuple(map(converted, threshold.values))) for threshold in one.check.thresholds
    )
    return replace(
        one, check=replace(one.check, metric=replace(own, in_months=theirs.in_months), thresholds=thresholds)
    )


def _thresholds_at(check: Check, level: Severity) -> list[Threshold]:
    return [
        threshold
        for threshold in check.thresholds
        if SEVERITIES.index(threshold.severity or check.severity) >= SEVERITIES.index(level)
    ]


def _is_ceiling(threshold: Threshold) -> bool:
    return threshold.comparison in ("<", "<=") or (threshold.comparison == "=" and threshold.values[0] == 0)


def _within(own: list[Threshold], theirs: list[Threshold], metric: metrics.Metric) -> bool:
    units = {threshold.share_of for threshold in own}, {their.share_of for their in theirs}
    is_whole = units[0] <= {None} and metric.range == "whole and not negative"
    values = _test_values([*own, *theirs], is_whole=is_whole)
    allowed = [
        value
        for value in values
        if (value >= 0 or metric.range == "any") and all(threshold.holds(value) for threshold in own)
    ]
    if all(units) and units[0] != units[1] and allowed != [0]:  # only none is the same as a count and as a share
        return False
    return all(their.holds(value) for their in theirs for value in allowed)


def _test_values(thresholds: list[Threshold], *, is_whole: bool = False) -> list[Fraction]:
    """A value at every end of the thresholds, and one in every stretch between and beyond."""
    ends = sorted({Fraction(0), *(value for threshold in thresholds for value in threshold.values)})
    if is_whole:
        return sorted({Fraction(end // 1 + step) for end in ends for step in (-1, 0, 1)})
    return [ends[0] - 1, *ends, *((low + high) / 2 for low, high in pairwise(ends)), ends[-1] + 1]


def _counts_every_offender_of(one: Signed, other: Signed) -> bool:
    """The pairs of different metrics for which that is proven. No other pair implies anything."""
    match one.check.metric, other.check.metric:
        case metrics.Offenders(field, own), metrics.Offenders(their_field, theirs):
            return one.signer.sign(field) == other.signer.sign(their_field) and all(
                any(_is_as_strict(part, wanted, field) for part in parts_of(own)) for wanted in parts_of(theirs)
            )
        case metrics.FailingRows(nulls_pass=False) as strict, metrics.FailingRows(nulls_pass=True) as lenient:
            return replace(strict, nulls_pass=True).signature(one.signer.sign) == lenient.signature(other.signer.sign)
        case metrics.Watch() as watch, metrics.Watch() as their_watch:
            return _watches_as_much(watch, one.signer, their_watch, other.signer)
        case metrics.Duplicates(key, True, _), metrics.Offenders(field, NotNull(())):
            return other.signer.sign(field) in map(one.signer.sign, key)
        case metrics.Duplicates(key, nulls_offend, every_copy, skips), metrics.Duplicates(
            their_key, False, their_every_copy, their_skips
        ):
            parts, their_parts = {*map(one.signer.sign, key)}, {*map(other.signer.sign, their_key)}
            sees_their_rows = nulls_offend or skips == "nothing" or their_skips == "any null"
            is_narrower = parts <= their_parts and (sees_their_rows or (parts, skips) == (their_parts, their_skips))
            return is_narrower and (every_copy or not their_every_copy or one.check.thresholds == NONE_ALLOWED)
    return False


def _watches_as_much(own: metrics.Watch, signer: Signer, theirs: metrics.Watch, their_signer: Signer) -> bool:
    """A watch covers each new column of its object, and adding a column breaks no consumer."""
    levels = get_args(metrics.Sensitivity)
    parts = ((own.fields, theirs.fields), (own.segments, theirs.segments), (own.aggregates, theirs.aggregates))
    return (
        all({*map(signer.sign, mine)} >= {*map(their_signer.sign, wanted)} for mine, wanted in parts)
        and levels.index(own.sensitivity) >= levels.index(theirs.sensitivity)
        and own.new_normal_after == theirs.new_normal_after
    )


def _is_as_strict(own: Constraint, theirs: Constraint, of: Field) -> bool:
    match own, theirs:
        case AcceptedValues(values, True), AcceptedValues(their_values, True):
            return values_of(of, values) <= values_of(of, their_values)
        case (AcceptedValues(values, False), AcceptedValues(their_values, False)) | (
            NotNull(values),
            NotNull(their_values),
        ):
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
    return constraint_signature(own, of, Signer().sign) == constraint_signature(theirs, of, Signer().sign)


def _is_inside(*bounds: tuple[Comparison, int | Decimal | Fraction], is_whole: bool = False) -> bool:
    own, theirs = (Threshold(comparison, (Fraction(end),)) for comparison, end in bounds)
    return all(theirs.holds(value) for value in _test_values([own, theirs], is_whole=is_whole) if own.holds(value))


def _as_number(limit: str, of: Field) -> Decimal | Fraction | None:
    if of.logical_type == "time":
        time = read_time(limit)
        return _as_number(f"2000-01-01T{time}", replace(of, logical_type="timestamp")) if time else None
    if (number := exact_number(limit)) is not None:
        return number
    moment = read_moment(limit, of.timezone)
    return seconds_of(moment) if moment else None
