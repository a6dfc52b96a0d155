"""Exact tests on numbers. A double stands for the shortest decimal that reads back as it, so 0.1 is 0.1."""

import math
import struct
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

from lakepact.checks.check import COMPARISONS
from lakepact.checks.constraints import Comparison
from lakepact.errors import CannotVerify
from lakepact.model.types import FLOATS, INTEGER_RANGES, ColumnType
from lakepact.sql.builder import (
    FALSE,
    TRUE,
    Sql,
    all_of,
    any_of,
    is_in,
    is_set,
    joined,
    named,
    negated,
    sql,
    string,
    when,
)
from lakepact.sql.dialect import Dialect
from lakepact.sql.values.parsing import fits, group
from lakepact.sql.values.reading import Value

_DIGITS = 38
SHORT_DECIMAL = ColumnType("decimal", 19, 6)  # the product of two still fits


def compared(left: Sql, comparison: Comparison, right: Sql) -> Sql:
    return sql("({} {} {})", left, Sql(comparison), right)


def compare_number(value: Value, comparison: Comparison, limit: Decimal, dialect: Dialect) -> Sql:
    """For a value that is not null. NaN is on neither side of any bound, and equal to none."""
    if value.type.kind not in FLOATS:
        return _on_grid(value.typed, value.type, comparison, Fraction(limit), dialect)
    nearest = nearest_float(limit, value.type)
    if math.isinf(nearest):
        nearest = math.copysign(3.4028234663852886e38 if value.type.kind == "real" else 1.7976931348623157e308, nearest)
    literal = _float_literal(nearest, value.type, dialect)
    if value.digits:
        # Doubles decide, unless they are equal. Then the text does, to 38 digits.
        scale = max(0, min(_DIGITS - 1, _DIGITS - 2 - limit.adjusted()))
        fine = ColumnType("decimal", _DIGITS, scale)
        precise = sql("TRY_CAST({} AS {})", value.digits, dialect.type_name(fine))
        tie = _on_grid(precise, fine, comparison, Fraction(limit), dialect) if limit.adjusted() < _DIGITS - 1 else None
        coarse = compared(value.typed, comparison, literal)
        return sql("CASE WHEN {} = {} THEN {} ELSE {} END", value.typed, literal, tie, coarse) if tie else coarse
    holds = _beside(value.typed, comparison, literal, Fraction(shortest(nearest, value.type)), Fraction(limit))
    is_nan = dialect.is_nan(value.typed)
    return any_of(holds, is_nan) if comparison == "<>" else all_of(holds, negated(is_nan))


def as_short_decimal(digits: Sql, dialect: Dialect) -> Sql:
    """A number written as text has no scale. This is exact for money, and null where only a double will do."""
    is_short = fits(digits, r"\A[+-]?[0-9]{0,13}(?:\.[0-9]{0,6}0*)?\z", dialect)
    return named(when(is_short, sql("TRY_CAST({} AS {})", digits, dialect.type_name(SHORT_DECIMAL))))


def common_decimal(one: Value, other: Value) -> ColumnType:
    """For integers and decimals. A huge value of the one with fewer decimals may not fit."""
    return ColumnType("decimal", _DIGITS, max(one.type.scale or 0, other.type.scale or 0))


def compare_exact_numbers(one: Value, comparison: Comparison, other: Value, dialect: Dialect) -> Sql:
    if (one.type.scale or 0) == (other.type.scale or 0):
        return compared(one.typed, comparison, other.typed)
    common = dialect.type_name(common_decimal(one, other))
    left, right = (sql("TRY_CAST({} AS {})", side.typed, common) for side in (one, other))
    # What does not fit is the further from zero, so its sign decides.
    is_left_coarser = (one.type.scale or 0) < (other.type.scale or 0)
    signs = (one.typed, sql("0")) if is_left_coarser else (sql("0"), other.typed)
    by_sign = when(all_of(is_set(one.typed), is_set(other.typed)), compared(signs[0], comparison, signs[1]))
    return sql("coalesce({}, {})", compared(left, comparison, right), by_sign)


def is_among_numbers(value: Value, choices: list[Decimal], dialect: Dialect) -> Sql:
    if value.digits:
        return is_in(number_key(value, dialect), (string(_key_of(choice)) for choice in choices))
    if value.type.kind in FLOATS:
        floats = {choice: nearest_float(choice, value.type) for choice in choices}
        exact = [nearest for choice, nearest in floats.items() if shortest(nearest, value.type) == choice]
        # Trino's IN tells the two zeros apart.
        signed = [*exact, *(-number for number in exact if number == 0)]
        return is_in(value.typed, (_float_literal(number, value.type, dialect) for number in signed))
    fitting = [
        Fraction(choice) for choice in choices if _nearest_on_grid(Fraction(choice), value.type) == Fraction(choice)
    ]
    return is_in(value.typed, (_exact_literal(number, value.type, dialect) for number in fitting))


def is_multiple(value: Value, step: Decimal, dialect: Dialect) -> Sql:
    if value.type.kind not in FLOATS:
        # The smallest multiple of the step that the column can hold.
        unit = Fraction(1, 10 ** (value.type.scale or 0))
        stride = (Fraction(step) / unit).numerator * unit
        if _nearest_on_grid(stride, value.type) == stride:
            return sql("({} % {} = 0)", value.typed, _exact_literal(stride, value.type, dialect))
        return is_among_numbers(value, [Decimal(0), Decimal(-stride.numerator) / stride.denominator], dialect)
    digits, exponent = _split(step)
    if len(digits) > _DIGITS:
        raise CannotVerify(f"multipleOf has more than {_DIGITS} digits")
    parts = _Scientific.of(value, dialect)
    whole = dialect.type_name(dialect.whole_number)
    # digits * 10^shift is a multiple of the step's digits when digits alone is a multiple of what the tens leave over.
    divisors = list(dict.fromkeys(int(digits) // math.gcd(int(digits), 10**shift) for shift in range(4 * _DIGITS)))
    literals = [sql("CAST({} AS {})", string(str(divisor)), whole) for divisor in divisors]
    shift = sql("({} - ({}))", parts.exponent, exponent)
    cases = joined((sql("WHEN {} = {} THEN {}", shift, index, literal) for index, literal in enumerate(literals)), " ")
    divisor = sql("CASE {} WHEN {} > 0 THEN {} END", cases, shift, literals[-1])
    return sql("coalesce({0} = '' OR TRY_CAST({0} AS {1}) % {2} = 0, FALSE)", parts.digits, whole, divisor)


def identity_of(value: Value, dialect: Dialect) -> Sql:
    """Equal for equal values of one column."""
    return number_key(value, dialect) if value.digits else value.identity


def number_key(value: Value, dialect: Dialect) -> Sql:
    """Text that is equal for equal numbers, whatever their types and however they were written."""
    parts = _Scientific.of(value, dialect)
    spelled = sql("{} || {} || 'e' || CAST({} AS VARCHAR)", parts.sign, parts.digits, parts.exponent)
    key = sql("CASE WHEN {} = '' THEN '0' ELSE {} END", parts.digits, spelled)
    if value.type.kind in FLOATS and not value.digits:
        template = "coalesce({}, CASE WHEN {} THEN 'nan' WHEN {} > 0 THEN 'inf' ELSE '-inf' END)"
        key = sql(template, key, dialect.is_nan(value.typed), value.typed)
    return named(when(is_set(value.typed), key))


@dataclass(frozen=True)
class _Scientific:
    """A number as digits * 10^exponent, with no zero at either end of the digits."""

    sign: Sql
    digits: Sql
    exponent: Sql

    @staticmethod
    def of(value: Value, dialect: Dialect) -> "_Scientific":
        is_float = value.type.kind in FLOATS
        stored = dialect.shortest_text(value.typed, value.type) if is_float else sql("CAST({} AS VARCHAR)", value.typed)
        text = named(value.digits or stored)
        padded = named(sql("replace({}, '.', '')", group(text, "([0-9.]+)")))
        power = sql("coalesce(CAST({} AS INTEGER), 0)", group(text, "[eE]([+-]?[0-9]+)"))
        decimals = sql("coalesce(length({}), 0)", group(text, r"\.([0-9]+)"))
        exponent = sql("({0} - {1} + length({2}) - length(rtrim({2}, '0')))", power, decimals, padded)
        sign = sql("CASE WHEN substr({}, 1, 1) = '-' THEN '-' ELSE '' END", text)
        return _Scientific(sign, named(sql("trim({}, '0')", padded)), named(exponent))


def _split(number: Decimal) -> tuple[str, int]:
    padded = "".join(map(str, number.as_tuple().digits))
    digits = padded.rstrip("0")
    return digits, int(number.as_tuple().exponent) + len(padded) - len(digits)


def _key_of(number: Decimal) -> str:
    digits, exponent = _split(number)
    return f"{'-' * (number < 0)}{digits}e{exponent}" if digits else "0"


def nearest_float(number: Decimal | float, of: ColumnType) -> float:
    if of.kind == "double":
        return float(number)
    try:
        return float(struct.unpack("f", struct.pack("f", float(number)))[0])
    except OverflowError:
        return math.copysign(math.inf, number)


def shortest(number: float, of: ColumnType) -> Decimal:
    texts = (f"{number:.{digits}g}" for digits in range(1, 10)) if of.kind == "real" else ()
    return Decimal(next((text for text in texts if nearest_float(float(text), of) == number), repr(number)))


def _float_literal(number: float, of: ColumnType, dialect: Dialect) -> Sql:
    return sql("CAST({} AS {})", string(repr(number)), dialect.type_name(of))


def _exact_literal(number: Fraction, of: ColumnType, dialect: Dialect) -> Sql:
    if of.kind in INTEGER_RANGES and abs(number) < 2**31:
        return sql("({})", int(number))
    scaled = Decimal(f"{int(number * 10 ** (of.scale or 0))}e-{of.scale or 0}")
    return sql("CAST({} AS {})", string(f"{scaled:f}"), dialect.type_name(of))


def _nearest_on_grid(number: Fraction, of: ColumnType) -> Fraction:
    largest = 10 ** (of.precision or _DIGITS) - 1
    lowest, highest = INTEGER_RANGES.get(of.kind, (-largest, largest))
    steps = 10 ** (of.scale or 0)
    return Fraction(min(max(round(number * steps), lowest), highest), steps)


def _on_grid(value: Sql, of: ColumnType, comparison: Comparison, limit: Fraction, dialect: Dialect) -> Sql:
    nearest = _nearest_on_grid(limit, of)
    return _beside(value, comparison, _exact_literal(nearest, of, dialect), nearest, limit)


def _beside(value: Sql, comparison: Comparison, literal: Sql, nearest: Fraction, limit: Fraction) -> Sql:
    """Compare with a bound that the column may not be able to hold, through the nearest value that it can."""
    if comparison in ("=", "<>"):
        return compared(value, comparison, literal) if nearest == limit else FALSE if comparison == "=" else TRUE
    if COMPARISONS[comparison](nearest, limit):
        return compared(value, "<=" if comparison[0] == "<" else ">=", literal)
    return compared(value, "<" if comparison[0] == "<" else ">", literal)
