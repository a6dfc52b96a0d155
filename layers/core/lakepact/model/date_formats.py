"""JDK and strftime date formats, as regular expressions with a group for each part.

Neither engine's own date parser is strict, and they are lenient in different ways.
"""

import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import count, permutations

from lakepact.errors import CannotRun
from lakepact.model.patterns import literal_pattern

MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_HOURS, _MINUTES, _YEAR = "(?:[01][0-9]|2[0-3])", "[0-5][0-9]", "(?:[1-9][0-9]{3}|0[1-9][0-9]{2}|00[1-9][0-9]|000[1-9])"
_OFFSET = "[+-](?:0[0-9]|1[0-8])"
_ANY_OFFSET = f"Z|{_OFFSET}(?::?{_MINUTES})?"

# From a run of letters to the part that it holds and what that looks like.
_RUNS = {
    **dict.fromkeys(["y", "yyy", "yyyy", "u", "uuuu"], ("year", _YEAR)),
    **dict.fromkeys(["yy", "uu"], ("short_year", "[0-9]{2}")),
    "M": ("month", "1[0-2]|0?[1-9]"),
    "MM": ("month", "0[1-9]|1[0-2]"),
    "MMM": ("month_name", "|".join(month[:3] for month in MONTHS)),
    "MMMM": ("month_name", "|".join(MONTHS)),
    "d": ("day", "[12][0-9]|3[01]|0?[1-9]"),
    "dd": ("day", "0[1-9]|[12][0-9]|3[01]"),
    **dict.fromkeys(["E", "EE", "EEE"], ("weekday", "|".join(day[:3] for day in _DAYS))),
    "EEEE": ("weekday", "|".join(_DAYS)),
    "H": ("hour", "2[0-3]|[01]?[0-9]"),
    "HH": ("hour", _HOURS),
    "h": ("clock_hour", "1[0-2]|0?[1-9]"),
    "hh": ("clock_hour", "0[1-9]|1[0-2]"),
    "a": ("half_day", "AM|PM"),
    "m": ("minute", "[0-5]?[0-9]"),
    "mm": ("minute", _MINUTES),
    "s": ("second", "[0-5]?[0-9]"),
    "ss": ("second", _MINUTES),
    **{"S" * digits: ("fraction", f"[0-9]{{{digits}}}") for digits in range(1, 10)},
    "X": ("offset", f"Z|{_OFFSET}(?:{_MINUTES})?"),
    "x": ("offset", f"{_OFFSET}(?:{_MINUTES})?"),
    **dict.fromkeys(["XX", "Z", "ZZ", "ZZZ"], ("offset", f"Z|{_OFFSET}{_MINUTES}")),
    "xx": ("offset", f"{_OFFSET}{_MINUTES}"),
    **dict.fromkeys(["XXX", "ZZZZZ"], ("offset", f"Z|{_OFFSET}:{_MINUTES}")),
    "xxx": ("offset", f"{_OFFSET}:{_MINUTES}"),
}
_STRFTIME_RUNS = {"Y": "yyyy", "y": "yy", "m": "M", "b": "MMM", "B": "MMMM", "d": "d", "a": "E", "A": "EEEE"}
_STRFTIME_RUNS |= {"H": "H", "I": "h", "p": "a", "M": "m", "S": "s"}
_STRFTIME = {letter: _RUNS[run] for letter, run in _STRFTIME_RUNS.items()}
_STRFTIME |= {letter: (_STRFTIME[letter][0], f"(?i:{_STRFTIME[letter][1]})") for letter in "aAbBp"}
_STRFTIME |= {"f": ("fraction", "[0-9]{1,6}"), "z": ("offset", f"Z|{_OFFSET}:?{_MINUTES}")}
_JDK_TOKEN = re.compile(r"''|'((?:[^']|'')+)'|([A-Za-z])\2*|.", re.DOTALL)
_DAY_OR_MONTH = "dd?|(?<!M)MM?(?!M)"
_MAX_PARTS = 60


@dataclass(frozen=True)
class DateFormat:
    name: str
    regex: str
    parts: tuple[str, ...]  # in the order of the regex's groups; optional sections may each hold the same one

    def has(self, *parts: str) -> bool:
        return any(part in self.parts for part in parts)

    def capturing(self, index: int) -> str:
        """The regex with just that group, since DuckDB can extract only the first nine."""
        numbers = count()
        return re.sub(r"\\.|(\((?!\?))", lambda m: "(?:" if m[1] and next(numbers) != index else m[0], self.regex)

    @property
    def may_pass_microseconds(self) -> bool:
        return self in ISO_FORMATS.values() or "S" * 7 in self.name


def _anchored(name: str, regex: str, parts: tuple[str, ...] | list[str]) -> DateFormat:
    return DateFormat(name, rf"\A{regex}\z", tuple(parts))


_ISO_DATE = f"({_YEAR}-[0-9]{{2}}-[0-9]{{2}})"
_ISO_TIME = f"({_HOURS}:{_MINUTES})(?::({_MINUTES})(?:[.,]([0-9]+))?)?({_ANY_OFFSET})?"
_TIME_PARTS = ("hour_and_minute", "second", "fraction", "offset")
COMMON_DATE = "[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}"
COMMON_TIMESTAMP = rf"{COMMON_DATE}[T ]{_HOURS}:{_MINUTES}:{_MINUTES}(?:\.[0-9]{{1,6}})?"
ISO_FORMATS = {
    "date": _anchored("ISO 8601", _ISO_DATE, ["date"]),
    "time": _anchored("ISO 8601", _ISO_TIME, _TIME_PARTS),
    "timestamp": _anchored("ISO 8601", f"{_ISO_DATE}[T ]{_ISO_TIME}", ("date", *_TIME_PARTS)),
    "date or timestamp": _anchored("ISO 8601", f"{_ISO_DATE}(?:[T ]{_ISO_TIME})?", ("date", *_TIME_PARTS)),
}


def read_jdk_format(text: str, logical_type: str) -> DateFormat:
    regex, parts = "", []
    sections: list[int] = []  # where each open one starts
    places: list[tuple[str, set[int]]] = []  # each part, and the sections that it is in
    for token in _JDK_TOKEN.finditer(text):
        if token[0] in _RUNS:
            part, looks = _RUNS[token[0]]
            regex += f"({looks})"
            parts.append(part)
            places.append((part, {*sections}))
        elif token[0] == "[":
            sections.append(token.start())
            regex += "(?:"
        elif token[0] == "]" and sections:
            sections.pop()
            regex += ")?"
        elif (token[2] and token[0] != "T") or token[0] in ("'", "%", "]"):  # the standard itself leaves T unquoted
            raise _unusable(text, f"{token[0]} is not supported{_likely_meant(text)}")
        else:
            regex += literal_pattern((token[1] or token[0]).replace("''", "'"))
    found = _anchored(text, regex + ")?" * len(sections), parts)
    if len(parts) > _MAX_PARTS:
        raise _unusable(text, f"it has more than {_MAX_PARTS} parts")
    if any(part == other and within <= around for (part, within), (other, around) in permutations(places, 2)):
        raise _unusable(text, "it holds a part twice; MM is the month and mm the minute")
    if _has_lookalike_sections(text):
        raise _unusable(text, "a value could be read both day first and month first; keep one of those sections")
    if found.has("clock_hour") and not found.has("half_day"):
        raise _unusable(text, "hh counts to 12 and needs `a` for AM or PM; HH counts to 23")
    if found.has("minute") and not found.has("hour", "clock_hour"):
        raise _unusable(text, "it has minutes but no hours; MM is the month and mm the minute")
    if not found.has(*(("hour", "clock_hour") if logical_type == "time" else ("year", "short_year"))):
        raise _unusable(text, f"it has no {'hour' if logical_type == 'time' else 'year'}")
    return found


def _has_lookalike_sections(text: str) -> bool:
    orders = defaultdict[str, set[str]](set)
    for section in re.findall(r"\[([^][]*)", text):
        if numbers := re.findall(_DAY_OR_MONTH, section):
            orders[re.sub(_DAY_OR_MONTH, "0", section)].add("".join(number[0] for number in numbers))
    return any({"dM", "Md"} <= found for found in orders.values())


def read_strftime_format(text: str) -> DateFormat:
    regex, parts = "", []
    for directive, literal in re.findall(r"%(.?)|([^%]+)", text, re.DOTALL):
        if literal or directive == "%":
            regex += r"[ \t\n\r]+".join(map(literal_pattern, re.split(r"\s+", literal or "%")))
        elif directive in _STRFTIME:
            parts.append(_STRFTIME[directive][0])
            regex += f"({_STRFTIME[directive][1]})"
        else:
            raise _unusable(text, f"%{directive} is not supported")
    return _anchored(text, regex, parts)


def _unusable(text: str, why: str) -> CannotRun:
    return CannotRun(f"the date format {text} cannot be used: {why}")


def _likely_meant(text: str) -> str:
    meant = text.replace("YY", "yy").replace("DD", "dd")
    return f"; did you mean {meant}?" if meant != text else "; write a JDK format such as yyyy-MM-dd HH:mm:ss"
