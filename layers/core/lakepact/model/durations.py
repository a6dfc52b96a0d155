"""How old data may be, in the ways that people write it."""

import re
from dataclasses import dataclass
from fractions import Fraction

from lakepact.documents.node import exact_number
from lakepact.errors import CannotRun

_HOURS = {
    **dict.fromkeys(["s", "sec", "secs", "second", "seconds"], Fraction(1, 3600)),
    **dict.fromkeys(["m", "min", "mins", "minute", "minutes"], Fraction(1, 60)),
    **dict.fromkeys(["h", "hr", "hrs", "hour", "hours"], Fraction(1)),
    **dict.fromkeys(["d", "day", "days"], Fraction(24)),
    **dict.fromkeys(["w", "wk", "week", "weeks"], Fraction(24 * 7)),
    **dict.fromkeys(["y", "yr", "yrs", "year", "years"], Fraction(24 * 365)),
}
_MONTHS = ("mo", "month", "months")
_AMOUNT = r"[0-9]{1,20}(?:\.[0-9]{1,20})?"
_ISO_UNITS = ("y", "month", "w", "d", "h", "m", "s")
_ISO = re.compile("P{0}Y)?{0}M)?{0}W)?{0}D)?(?:T{0}H)?{0}M)?{0}S)?)?".format(f"(?:({_AMOUNT})"), re.IGNORECASE)
_WITH_UNIT = re.compile(rf"({_AMOUNT})\s*([A-Za-z]+)")


@dataclass(frozen=True)
class Duration:
    amount: Fraction
    in_months: bool = False  # else in hours


def read_duration(value: str, unit: str = "") -> Duration:
    terms = _terms(value.strip(), unit.strip())
    if [name for _, name in terms if name in _MONTHS] and len(terms) == 1:
        return Duration(terms[0][0], in_months=True)
    for _, name in terms:
        if name in _MONTHS:
            raise CannotRun(f"{value} mixes months with other units")
        if name not in _HOURS:
            raise CannotRun(f"the unit {name!r} is not known; use s, m, h, d, w, month or y")
    return Duration(sum((amount * _HOURS[name] for amount, name in terms), Fraction()))


def _terms(value: str, unit: str) -> list[tuple[Fraction, str]]:
    if (amount := exact_number(value)) is not None and amount >= 0:
        if not unit:
            raise CannotRun(f"{value} has no unit; add one, such as `unit: h`")
        return [(Fraction(amount), unit.lower())]
    if (iso := _ISO.fullmatch(value)) and any(iso.groups()):
        return [(Fraction(part), name) for part, name in zip(iso.groups(), _ISO_UNITS, strict=True) if part]
    if terms := _WITH_UNIT.findall(value):
        leftover = _WITH_UNIT.sub("", value).strip()
        if not leftover:
            return [(Fraction(part), name.lower()) for part, name in terms]
    raise CannotRun(f"{value!r} is not a length of time; write it like 25h or PT6H, or as a value and a unit")
