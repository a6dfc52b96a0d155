"""What a stored value means, from the specification alone. Numbers become fractions, and timestamps UTC."""

import math
import re
from datetime import UTC, date, datetime, time
from decimal import Decimal
from fractions import Fraction
from zoneinfo import ZoneInfo

UNPARSED = object()
NAN = math.nan  # one object, so that sets and tuples find it equal to itself

_BOOLEANS = dict.fromkeys(["true", "t", "yes", "y", "1"], True) | dict.fromkeys(["false", "f", "no", "n", "0"], False)
_MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
_JDK = {
    "yyyy": r"(?P<year>\d{4})",
    "MMM": f"(?P<name>{'|'.join(_MONTHS)})",
    "MM": r"(?P<month>\d\d)",
    "M": r"(?P<month>\d\d?)",
    "dd": r"(?P<day>\d\d)",
    "d": r"(?P<day>\d\d?)",
    "HH": r"(?P<hour>\d\d)",
    "hh": r"(?P<hour>0[1-9]|1[0-2])",
    "a": "(?P<half>AM|PM)",
    "mm": r"(?P<minute>\d\d)",
    "ss": r"(?P<second>\d\d)",
    "SSS": r"(?P<fraction>\d{3})",
    "XXX": r"(?P<offset>Z|[+-]\d\d:\d\d)",
    "'T'": "T",
}
_ISO_DATE = r"(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d)"
_ISO_TIME = r"(?P<hour>\d\d):(?P<minute>\d\d)(:(?P<second>\d\d)(\.(?P<fraction>\d+))?)?"
_ISO = {
    "date": _ISO_DATE,
    "time": _ISO_TIME,
    "timestamp": rf"{_ISO_DATE}[T ]{_ISO_TIME}(?P<offset>Z|[+-]\d\d(:?\d\d)?)?",
}


def options_of(prop):
    return prop.get("logicalTypeOptions", {})


def zone_of(prop):
    return ZoneInfo(options_of(prop).get("defaultTimezone", "UTC"))


def is_value(meaning):
    return meaning is not None and meaning is not UNPARSED


def exact(number):
    if isinstance(number, float):
        return NAN if math.isnan(number) else number if math.isinf(number) else Fraction(repr(number))
    return Fraction(number)


def meaning(value, prop):
    logical = prop["logicalType"]
    if isinstance(value, str) and logical != "string":
        value = _parsed(value.strip(), prop)
    if isinstance(value, datetime):
        return (value if value.tzinfo else value.replace(tzinfo=zone_of(prop))).astimezone(UTC)
    if isinstance(value, int | float | Decimal) and not isinstance(value, bool):
        return exact(value)
    return value


def stated(value, prop):
    """A bound or a listed value: ISO 8601 and plain numbers, whatever the column's own format."""
    zone = {"defaultTimezone": zone_of(prop).key}
    return meaning(value, {"logicalType": prop["logicalType"], "logicalTypeOptions": zone})


def _parsed(text, prop):
    logical = prop["logicalType"]
    if logical == "boolean":
        return _BOOLEANS.get(text.lower(), UNPARSED)
    if logical in ("integer", "number"):
        return _number(text, prop)
    layout = options_of(prop).get("format")
    tokens = re.findall(r"'T'|y+|M+|d+|H+|h+|m+|s+|S+|X+|.", layout or "")
    found = re.fullmatch(
        "".join(_JDK.get(token, re.escape(token)) for token in tokens) or _ISO[logical], text, re.ASCII
    )
    try:
        return _moment(found.groupdict(), logical) if found else UNPARSED
    except ValueError:
        return UNPARSED


def _number(text, prop):
    settings = {setting["property"]: setting["value"] for setting in prop.get("customProperties", [])}
    group, point = settings.get("lakepact.thousandsSeparator"), settings.get("lakepact.decimalSeparator", ".")
    whole, dot = rf"(\d+|\d{{1,3}}({re.escape(group)}\d{{3}})+)" if group else r"\d+", re.escape(point)
    if prop["logicalType"] == "integer":
        shape = rf"[+-]?{whole}({dot}0+)?"
    else:
        shape = rf"[+-]?({whole}({dot}\d*)?|{dot}\d+)([eE][+-]?\d+)?"
    if not re.fullmatch(shape, text, re.ASCII):
        return UNPARSED
    return Decimal((text.replace(group, "") if group else text).replace(point, "."))


def _moment(parts, logical):
    def part(name):
        return int(parts.get(name) or 0)

    hour = part("hour") % 12 + 12 * (parts["half"] == "PM") if "half" in parts else part("hour")
    clock = time(hour, part("minute"), part("second"), int((parts.get("fraction") or "").ljust(6, "0")))
    if logical == "time":
        return clock
    day = date(part("year"), _MONTHS.index(parts["name"]) + 1 if "name" in parts else part("month"), part("day"))
    if logical == "date":
        return day
    return datetime.fromisoformat(f"{day}T{clock}{parts.get('offset') or ''}")
