"""A condition on a number as dbt and Soda write it, such as `> 5` or `between (1 and 9]`, and its ODCS operators."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from fractions import Fraction
from typing import Literal, NamedTuple

from lakepact.documents.node import exact_number
from lakepact.documents.writing import long_number
from lakepact.errors import CannotRun
from lakepact.formats import Json

NONE_FOUND: Json = {"mustBe": 0}

_COMPARISON = re.compile(r"(<=|>=|<>|!=|==|<|>|=)\s*(\S.*)")
_BETWEEN = re.compile(r"(not\s+)?between\s*([(\[]?)\s*(\S.*?)\s+and\s+(\S.*?)\s*([)\]]?)", re.IGNORECASE)
_MAX_DIGITS = 38
_HUNDREDTH = Decimal("0.01")
_STEP = Decimal("1e-9")  # mustNotBeBetween has no open end, so such an end is moved inward by this much


class End(NamedTuple):
    value: Decimal
    is_open: bool = False


@dataclass(frozen=True)
class Condition:
    low: End | None
    high: End | None
    is_outside: bool = False  # only where it has both ends

    def negated(self) -> "Condition":
        if self.low and self.high:
            return replace(self, is_outside=not self.is_outside)
        low, high = (end and End(end.value, not end.is_open) for end in (self.high, self.low))
        return Condition(low, high)

    def holds(self, value: int | Fraction) -> bool:
        above = not self.low or value > self.low.value or (value == self.low.value and not self.low.is_open)
        below = not self.high or value < self.high.value or (value == self.high.value and not self.high.is_open)
        return (above and below) != self.is_outside

    @property
    def is_only_zero(self) -> bool:
        """Whether 0 is the only count that meets it."""
        return bool(self.high) and not self.is_outside and self.holds(0) and not self.holds(1)

    def before_rounding(self) -> "Condition":
        """Met by just the percentages that meet this one once Python has rounded them to two decimals."""
        low, high = self.low and _unrounded(self.low, 1), self.high and _unrounded(self.high, -1)
        if low and high and low.value < 0:
            return Condition(None, high).negated() if self.is_outside else Condition(None, high)
        return replace(self, low=low, high=high)

    def operators(self, *, of_a_count: bool = False) -> list[Json]:
        """One for each rule that it takes, since an ODCS rule has one operator."""
        low, high = self.low, self.high
        if of_a_count and self.is_only_zero:
            return [NONE_FOUND]
        if low and high and (self.is_outside or not (low.is_open or high.is_open)):
            first, last = _closed(low, 1, of_a_count=of_a_count), _closed(high, -1, of_a_count=of_a_count)
            name = "mustNotBe" if self.is_outside else "mustBe"
            if first > last:
                raise CannotRun("no value is within its range")
            return [{name: plain(first)} if first == last else {f"{name}Between": [plain(first), plain(last)]}]
        ends = {"mustBeGreater": low, "mustBeLess": high}
        return [
            {name + ("Than" if end.is_open else "OrEqualTo"): plain(end.value)} for name, end in ends.items() if end
        ]

    def sql(self, value: str) -> str:
        ends = {">": self.low, "<": self.high}
        parts = [f"{value} {sign}{'=' * (not end.is_open)} {end.value:f}" for sign, end in ends.items() if end]
        return f"NOT ({' AND '.join(parts)})" if self.is_outside else " AND ".join(parts)


Levels = dict[Literal["error", "warning"], Condition]  # what must hold, at each severity


def without_idle_warning(levels: Levels) -> Levels:
    """Of a count. A warning that could only come with a failure is left out."""
    error, warning = levels.get("error"), levels.get("warning")
    is_idle = error and warning and (error == warning or (error.is_only_zero and warning.holds(0)))
    return {severity: level for severity, level in levels.items() if severity == "error" or not is_idle}


def read_number(text: str) -> Decimal:
    if (value := exact_number(text.removesuffix("%").strip())) is None or abs(value.adjusted()) > _MAX_DIGITS:
        raise CannotRun(f"{text!r} is not a number of up to {_MAX_DIGITS} digits")
    return value


def read_condition(text: str, amount: Callable[[str], Decimal] = read_number) -> Condition:
    text = " ".join(text.split())
    if found := _BETWEEN.fullmatch(text):
        low, high = End(amount(found[3]), found[2] == "("), End(amount(found[4]), found[5] == ")")
        if low.value > high.value:
            raise CannotRun(f"{text!r} must start with its lower end")
        return Condition(low, high, is_outside=bool(found[1]))
    if not (found := _COMPARISON.fullmatch(text)):
        raise CannotRun(f"{text!r} is not a comparison, such as > 5 or between 1 and 9")
    sign, end = found[1], End(amount(found[2]), found[1] in ("<", ">"))
    if sign in ("=", "==", "!=", "<>"):
        return Condition(end, end, is_outside=sign in ("!=", "<>"))
    return Condition(end, None) if sign[0] == ">" else Condition(None, end)


def plain(value: Decimal) -> int | float:
    return int(value) if value == value.to_integral_value() else long_number(f"{value:f}")


def _closed(end: End, inward: int, *, of_a_count: bool) -> Decimal:
    step = 1 if of_a_count and end.value == end.value.to_integral_value() else _STEP
    return end.value + inward * step * end.is_open


def _unrounded(end: End, inward: int) -> End:
    hundredths = (100 * end.value).to_integral_value(ROUND_CEILING if inward > 0 else ROUND_FLOOR)
    last = (hundredths + inward * (end.is_open and hundredths == 100 * end.value)) * _HUNDREDTH
    edge = last - inward * _HUNDREDTH / 2
    return End(edge, is_open=round(float(edge), 2) != float(last))
