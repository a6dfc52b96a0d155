"""Evaluate a DataRaft predicate's tree as R would. None is NA."""

import math
import operator
from fractions import Fraction

from tests.agreement.oracle_values import exact

_COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul}


def as_operand(stored, meaning):
    return stored if isinstance(stored, float) else meaning


def columns_in(tree):
    if tree[0] == "column":
        return {tree[1]}
    return {name for part in tree[1:] if isinstance(part, tuple) for name in columns_in(part)}


def evaluate(tree, row):
    """In the row, a double is a float and any other number a Fraction."""
    kind, *parts = tree
    if kind == "column":
        return row[parts[0]]
    if kind == "literal":
        return _literal(parts[0])
    left = evaluate(parts[0], row)
    if kind == "!":
        return None if left is None else not left
    if kind == "is.na":
        return is_na(left)
    if kind == "%in%":
        return any(_compare("==", left, _literal(item)) for item in parts[1])
    right = evaluate(parts[1], row)
    if kind in ("&", "|"):
        decides = kind == "|"
        return decides if decides in (left, right) else None if None in (left, right) else not decides
    return _compare(kind, left, right) if kind in _COMPARISONS else _calculate(kind, left, right)


def _literal(value):
    return value if isinstance(value, str | bool) else exact(value)


def is_na(value):
    return value is None or value != value


def _compare(sign, left, right):
    if is_na(left) or is_na(right):
        return None
    has_double = isinstance(left, float) or isinstance(right, float)
    return _COMPARISONS[sign](float(left), float(right)) if has_double else _COMPARISONS[sign](left, right)


def _calculate(sign, left, right):
    if left is None or right is None:
        return None
    if sign != "/":
        is_exact = isinstance(left, Fraction) and isinstance(right, Fraction)
        return _ARITHMETIC[sign](left, right) if is_exact else _ARITHMETIC[sign](float(left), float(right))
    if right == 0:
        return float(left) * math.copysign(math.inf, right)
    return float(left) / float(right)
