"""For values that do not parse: what they look like, and the setting that would accept them.

A setting is named only after it has been tried on the values.
"""

import json
import math
import re
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import product

from lakepact.model.date_formats import ISO_FORMATS, MONTHS, DateFormat, read_jdk_format
from lakepact.model.fields import TEMPORAL_TYPES, Field
from lakepact.model.patterns import for_python
from lakepact.results.masking import example
from lakepact.sql.values.parsing import NULL_WORDS, SEPARATORS, number_regex

_NULL_WORDS = {*NULL_WORDS, "missing", "unknown"}
_SHAPES = ("(an array)", "(an object)", "(a single value)", "(text that is not JSON)")
_DATES = (
    *("yyyy-MM-dd", "yyyy/MM/dd", "yyyyMMdd", "yyyy-MM", "dd.MM.yyyy", "d.M.yyyy", "dd.MM.yy"),
    *("MM/dd/yyyy", "dd/MM/yyyy", "M/d/yyyy", "d/M/yyyy", "MM/dd/yy", "dd/MM/yy", "M/d/yy", "d/M/yy"),
    *("MM-dd-yyyy", "dd-MM-yyyy", "dd-MMM-yyyy", "d-MMM-yy"),
    *("d MMM yyyy", "MMM d, yyyy", "MMMM d, yyyy", "d MMMM yyyy"),
)
_TIMES = ("HH:mm:ss", "HH:mm", "H:mm:ss", "H:mm", "HH:mm:ss.SSS", "HH:mm:ssXXX", "h:mm:ss a", "h:mm a")
_COUNTS = {r"[2-6][0-9]{4}(\.[0-9]+)?": "a spreadsheet's day numbers", "1[0-9]{9}([0-9]{3})?": "Unix times"}
_BOOLEANS = "; a boolean is true/false, t/f, yes/no, y/n or 1/0"


def declared(field: Field) -> str:
    if field.logical_type not in TEMPORAL_TYPES:
        return f"of type {field.logical_type or 'string'}"
    name = field.date_format.name if isinstance(field.date_format, DateFormat) else "ISO 8601"
    return f"a {field.logical_type} written as {name}"


def hint(field: Field, values: Sequence[str], *, is_from_file: bool) -> str:
    """Text to add to a finding. A setting for nulls is suggested only for a text file."""
    is_number, is_temporal = field.logical_type in ("integer", "number"), field.logical_type in TEMPORAL_TYPES
    general = _BOOLEANS * (field.logical_type == "boolean")
    if not values:
        return ""
    if field.holds_sensitive:
        setting = "logicalTypeOptions.format" if is_temporal else "the separator settings" if is_number else None
        return f"; the values are sensitive, so compare them yourself with {setting}" if setting else general
    texts = [value for value in values if value not in _SHAPES]
    others = [text for text in texts if text.lower() not in _NULL_WORDS and text]
    if not others:
        return example(values[0]) + (_null_hint(field, texts) if is_from_file and texts and all(texts) else "")
    if is_from_file and (name := next((other for other in others if other.lower() == field.column.lower()), None)):
        return f"{example(name)}; that is the column's name, so the file may repeat its header"
    advice = _date_hint(field, others) if is_temporal else _number_hint(field, others) if is_number else general
    return example(others[0]) + advice


def _null_hint(field: Field, values: Sequence[str]) -> str:
    def in_yaml(text: str) -> str:
        is_plain = re.fullmatch("[A-Za-z][A-Za-z/.]*", text) and text.lower() not in ("null", "true", "false")
        return text if is_plain else json.dumps(text, ensure_ascii=False)

    spellings = dict.fromkeys([*field.settings.texts("nullValues"), *values])
    return f"; if that means no value, set lakepact.nullValues: [{', '.join(map(in_yaml, spellings))}]"


def _candidate_formats(logical_type: str) -> Iterator[list[str]]:
    """In groups, so that day-first and month-first are offered together: the values may not tell them apart."""
    if logical_type == "time":
        yield from ([time] for time in _TIMES)
        return
    for ending in ["", *(separator + time for separator, time in product([" ", "'T'"], _TIMES))]:
        yield [day + ending for day in _DATES]


def _has_form(written: DateFormat, values: Sequence[str]) -> bool:
    return all(re.match(for_python(written.regex), value) for value in values)


def _accepts(written: DateFormat, values: Sequence[str]) -> bool:
    matches = [re.match(for_python(written.regex), value) for value in values]
    return all(match and _is_a_day(dict(zip(written.parts, match.groups(), strict=True))) for match in matches)


def _is_a_day(parts: dict[str, str]) -> bool:
    name = parts.get("month_name")
    month = [month[:3] for month in MONTHS].index(name[:3]) + 1 if name else int(parts.get("month") or 1)
    year = parts.get("year") or f"20{parts.get('short_year') or '00'}"
    try:
        date.fromisoformat(parts.get("date") or f"{year}-{month:02}-{parts.get('day') or 1:0>2}")
    except ValueError:
        return False
    return True


def _date_hint(field: Field, values: Sequence[str]) -> str:
    kind = str(field.logical_type)
    iso = ISO_FORMATS["date or timestamp" if field.admits_timestamps else kind]
    own = field.date_format if isinstance(field.date_format, DateFormat) else iso
    if _has_form(own, values):
        return "; it has the right form, but there is no such day"
    if kind == "date" and not field.admits_timestamps and _accepts(ISO_FORMATS["timestamp"], values):
        unformatted = " with no format" * (own is not iso)
        return f"; they have a time of day, which logicalType: timestamp{unformatted} would accept"
    instead = f" in place of {own.name}"  # so the values that parse now may then not
    for candidates in _candidate_formats(kind):
        if fitting := [candidate for candidate in candidates if _accepts(read_jdk_format(candidate, kind), values)]:
            padded = [date_format for date_format in fitting if "dd" in date_format] or fitting
            return f"; they look like {' or '.join(padded[:2])}, which logicalTypeOptions.format would accept{instead}"
    if own is not iso and _accepts(iso, values):
        return "; they look like ISO 8601, which is read when there is no logicalTypeOptions.format"
    if counting := next((what for form, what in _COUNTS.items() if all(re.fullmatch(form, v) for v in values)), None):
        return f"; they look like {counting}, which no format reads, so export them as dates"
    return "; logicalTypeOptions.format says how they are written"


def _number_hint(field: Field, values: Sequence[str]) -> str:
    is_integer = field.logical_type == "integer"
    own = (field.settings.text("thousandsSeparator"), field.settings.text("decimalSeparator", "."))

    def accepted(separators: tuple[str, str], *, is_integer: bool) -> set[str]:
        regex = for_python(number_regex(*separators, is_integer=is_integer))
        return {value for value in values if re.match(regex, value) and _is_finite(value, separators[1])}

    if is_integer and accepted(own, is_integer=False) == {*values}:
        return "; logicalType: number would accept such values"
    fitting = {
        separators: accepted(separators, is_integer=is_integer)
        for separators in [("", "."), *SEPARATORS]
        if separators != own
    }
    most = max(map(len, fitting.values()))
    ways = [
        _separator_settings(*separators, own)
        for separators, found in fitting.items()
        if len(found) == most
        and values[0] in found
        and found != fitting.get(("", separators[1]) if separators[0] else own)
    ]
    return f"; {' or '.join(ways[:2])} would accept {'such values' if most == len({*values}) else 'it'}" if ways else ""


def _is_finite(text: str, decimal: str) -> bool:
    return math.isfinite(float(re.sub(f"[^0-9eE+{re.escape(decimal)}-]", "", text).replace(decimal, ".")))


def _separator_settings(thousands: str, decimal: str, own: tuple[str, str]) -> str:
    grouping = f"lakepact.thousandsSeparator: {thousands!r}" if thousands else "no lakepact.thousandsSeparator"
    changes = [grouping] * (thousands != own[0]) + [f"lakepact.decimalSeparator: {decimal!r}"] * (decimal != own[1])
    return " with ".join(changes)
