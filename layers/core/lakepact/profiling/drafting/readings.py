"""The ways in which a column of text could be read. They are matched here as the engines would match them."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import product

from lakepact.model.date_formats import ISO_FORMATS, read_jdk_format
from lakepact.model.patterns import for_python
from lakepact.sql.values.parsing import FALSE_WORDS, SEPARATORS, TRUE_WORDS, number_regex

PADDED_NUMBER = r"\A(?:0[0-9]+|\+[0-9]{7,}|[0-9]{20,})\z"  # a code, which a number would change

_NUMBERED_DATES = [
    separator.join([order[0] * width, order[1] * width, year])
    for separator, orders in [("/", ("Md", "dM")), ("-", ("Md", "dM")), (".", ("dM", "Md"))]
    for year, width, order in product(("yyyy", "yy"), (2, 1), orders)
]
_DATES = ["yyyy-MM-dd", "yyyy/MM/dd", "yyyy.MM.dd", "yyyy-M-d", "yyyy/M/d", *_NUMBERED_DATES]
_DATES += [
    f"{day}{gap}{month}{gap}{year}"
    for gap, day, month, year in product("- /", ("dd", "d"), ("MMM", "MMMM"), ("yyyy", "yy"))
]
_DATES += [
    f"{weekday}{month} {day} yyyy"
    for weekday, month, day in product(("", "EEE, ", "EEEE, "), ("MMM", "MMMM"), ("d,", "d"))
]
_DATES += ["EEE, d MMM yyyy", "ddMMMyyyy"]
_MONTHS = ["yyyy-MM", "yyyy/MM", "MM/yyyy", "MMM yyyy", "MMMM yyyy", "MMM-yyyy", "MMM-yy"]
_CLOCKS = ["HH:mm:ss", "HH:mm", "H:mm:ss", "H:mm", "HH:mm:ss.SSS", "HH:mm:ss.SSSSSS", "H:mm[:ss]"]
_CLOCKS += ["hh:mm:ss a", "h:mm:ss a", "hh:mm a", "h:mm a", "h:mma"]
_ZONES = ["", "XXX", "X", " XXX", " Z", " 'UTC'", " 'GMT'"]


@dataclass(frozen=True)
class Reading:
    """One way to parse text: a logical type, with its date format or number separators."""

    logical_type: str
    format: str = ""
    thousands: str = ""
    decimal: str = "."

    def fits(self, value: str) -> bool:
        return bool(_regex_of(self).match(value))

    def __str__(self) -> str:
        marks = [f"{self.thousands!r} between thousands"] * bool(self.thousands)
        return self.format or " and ".join(marks + ["a decimal comma"] * (self.decimal == ",")) or self.logical_type


STRING = Reading("string")


@lru_cache(maxsize=4096)  # a draft asks many times for each column
def readings_of(values: tuple[str, ...], types: frozenset[str], *, may_be_compact_date: bool) -> tuple[Reading, ...]:
    """Those that fit every value, the likeliest first."""
    return tuple(
        reading
        for reading in _candidates(max(values, key=len), may_be_compact_date=may_be_compact_date)
        if reading.logical_type in types and all(map(reading.fits, values)) and _is_plausible(reading, values)
    )


def disagree(one: Reading, other: Reading) -> bool:
    """Whether values that fit both would mean different things."""

    def order(reading: Reading) -> list[str]:
        return list(dict.fromkeys(re.findall("[dM]", reading.format)))

    if one.format and other.format:
        return order(one) != order(other)
    return bool(one.thousands) and one.thousands == other.decimal


def is_padded(value: str) -> bool:
    return bool(_compiled(PADDED_NUMBER).match(value))


def _candidates(example: str, *, may_be_compact_date: bool) -> Iterator[Reading]:
    if may_be_compact_date:
        yield from (Reading("date", "yyyyMMdd"), Reading("timestamp", "yyyyMMddHHmmss"))
    yield from map(Reading, ("integer", "number", "boolean", "date", "timestamp", "time"))
    for (thousands, decimal), kind in product(SEPARATORS, ("integer", "number")):
        yield Reading(kind, "", thousands, decimal)
    yield from (Reading("date", pattern) for pattern in [*_DATES, *_MONTHS])
    yield from (Reading("time", clock) for clock in _CLOCKS)
    yield from _timestamps(example)


def _timestamps(example: str) -> Iterator[Reading]:
    """Only the parts that the example has are put together: there are tens of thousands of formats in all."""

    def has(part: str, kind: str, loose_end: str) -> bool:
        return bool(_compiled(read_jdk_format(part, kind).regex.replace(loose_end, "")).search(example))

    dates = [date for date in _DATES if has(date, "date", r"\z")] if ":" in example else []
    endings = [
        gap + clock + zone
        for gap, clock, zone in product((" ", "'T'", ", ") if dates else (), _CLOCKS, _ZONES)
        if gap.strip("'") in example and has(gap + clock + zone, "time", r"\A")
    ]
    for form, ending, date in product(("{}{}", "{}[{}]"), endings, dates):  # with a time in every value, or in some
        yield Reading("timestamp", form.format(date, ending))


def _is_plausible(reading: Reading, values: Collection[str]) -> bool:
    if reading.logical_type == "boolean":  # a column of nothing but F is not one of falsehoods
        words = {value.lower() for value in values}
        return any(len(word) > 2 for word in words) or bool(words & {*TRUE_WORDS} and words & {*FALSE_WORDS})
    if reading.logical_type not in ("integer", "number"):
        return True
    has_fraction = any(reading.decimal in value for value in values)
    if any(map(is_padded, values)) or (reading.logical_type == "integer" and has_fraction):
        return False
    if reading.decimal == "," and not has_fraction and all(value.count(".") == 3 for value in values):
        return False  # addresses
    return has_fraction or not all("e" in value.lower() for value in values)  # 9E1 is likelier a code


@cache
def _regex_of(reading: Reading) -> re.Pattern[str]:
    kind = reading.logical_type
    if kind == "boolean":
        return re.compile(rf"(?:{'|'.join(TRUE_WORDS + FALSE_WORDS)})\Z", re.IGNORECASE)
    if kind in ("integer", "number"):
        return _compiled(number_regex(reading.thousands, reading.decimal, is_integer=kind == "integer"))
    return _compiled((read_jdk_format(reading.format, kind) if reading.format else ISO_FORMATS[kind]).regex)


@cache
def _compiled(regex: str) -> re.Pattern[str]:
    return re.compile(for_python(regex))
