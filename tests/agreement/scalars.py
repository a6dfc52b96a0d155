"""The kinds of column that are drawn: how each is stored, its awkward values, and what a contract may say of it."""

import math
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from decimal import Decimal

from hypothesis import strategies as st

from tests.support.contracts import settings


@dataclass(frozen=True)
class Scalar:
    logical: str
    stored: str
    values: st.SearchStrategy = field(repr=False)
    stated: st.SearchStrategy = field(repr=False)  # bounds and listed values
    options: dict = field(default_factory=dict)
    settings: list = field(default_factory=list)


def _of(*values):
    return st.sampled_from(values)


def _words(text):
    return _of(*text.split("|"))


def _integers(bits):
    half = 2 ** (bits - 1)
    edges = [edge for edge in (127, 128, 255, 256, -129, 2**31, 2**32, 2**53, 2**53 + 1) if abs(edge) < half]
    return st.integers(-3, 12) | _of(-half, half - 1, *edges)


def _decimals(precision, scale, text):
    most = 10**precision - 1
    drawn = _of(most, -most, 1) | st.integers(-most, most)
    return _words(text).map(Decimal) | drawn.map(lambda digits: Decimal(f"{digits}e-{scale}")).map("{:f}".format).map(
        Decimal
    )


_SPECIAL = _of(math.nan, math.inf, -math.inf, -0.0, 0.0)
_PLAIN = _of(1.0, -1.0, 0.1, 0.3, 0.35, 0.7, -1.1, 2.5, 10.0, 19.99, 1e-7, 1e10)
_DOUBLES = (
    _PLAIN
    | _SPECIAL
    | _of(0.1 + 0.2, 2.0**53, 1e22, 1e23, 1e300, 5e-324, 1.7976931348623157e308, 123456789.12)
    | st.floats(-1000, 1000)
)
_WHOLE = _of(0, 1, -1, 2, 3, 10, 12, 127, 1234, 2**31, 2**53, 2**53 + 1, 2**63 - 1, -(2**63), 2**63, 10**40)
_NUMBERS = _of(0, 1, -1, 0.1, 0.3, 0.35, 2.5, -1.1, 10, 19.99, 1234.5, 0.001, 1e-7, 1e22, 1e300, 2**53 + 1, 0.1 + 0.2)
_STRINGS = _words(
    "|a|A|ab|a |abc\n|\n|a\rb|123|١٢٣|é|e\u0301|😀|😀😀|it's|a\\b|%|\u00a0|\u2028|ß|N/A|a.b|\t|\ufeff|\uffff"
)
_TEXTS = _STRINGS | st.text("ab1 _-.\n😀é", max_size=4)

_DAYS = [date(2026, 6, day) for day in (14, 15, 16)] + [
    *(date(2026, 5, 31), date(2026, 3, 8), date(2025, 12, 31), date(2024, 2, 29)),
    *(date(1970, 1, 1), date(1969, 12, 31), date(1900, 1, 1), date(9999, 12, 30)),
]
_STAMPS = [
    *("2026-06-15T12:00:00", "2026-06-15T12:00:00.001", "2026-06-15T08:00:00", "2026-06-14T23:59:59.999"),
    *("2026-06-01T00:00:00", "2026-05-31T23:30:00", "1969-12-31T23:59:59.999", "2099-01-01T00:00:00"),
    # Hours that New York and Berlin skip or repeat, and the instants around them.
    *("2026-03-08T02:30:00", "2026-03-08T07:30:00", "2025-11-02T01:30:00", "2025-11-02T05:30:00"),
    *("2026-03-29T02:30:00", "2025-10-26T02:30:00", "2025-10-26T00:30:00"),
]
_STATED_DAYS = _of(*map(str, _DAYS))
_STATED_STAMPS = st.builds(str.__add__, _of(*_STAMPS), _of("", "Z", "+02:00", "-04:00"))
_MOMENTS = _of(*map(datetime.fromisoformat, _STAMPS))
_STATED_TIMES = _words("00:00:00|09:30:00|12:00:00|23:59:59.999")

_INTEGER_TEXTS = "0|-0|+1|1|01|12|12.0|12.00|12.5| 12 |12\n|1e3|0x10||abc|١٢|1 2|--1|1,234|1_0|9007199254740993|-3"
_NUMBER_TEXTS = "0|-0.0|1|1.0|.5|5.|0.3|0.35|0.10|1e3|1E-7|-1.1|+2.5| 19.99|NaN|inf|Infinity||1,5|1.2.3|1e|1d|0x1p3|."


def _text(logical, values, stated, layout=None, **separators):
    return Scalar(logical, "VARCHAR", values, stated, {"format": layout} if layout else {}, settings(**separators))


STRING = Scalar("string", "VARCHAR", _TEXTS, _STRINGS)
MISTYPED = Scalar("integer", "DOUBLE", _DOUBLES, _WHOLE)
# Columns of one family can be compared with each other.
FAMILIES = {
    "string": [STRING],
    "integer": [
        Scalar("integer", "BIGINT", _integers(64), _WHOLE),
        Scalar("integer", "INTEGER", _integers(32), _WHOLE),
        Scalar("integer", "TINYINT", _integers(8), _WHOLE),
        _text("integer", _words(_INTEGER_TEXTS) | _integers(64).map(str), _WHOLE),
        _text("integer", _words("1,234|1234|12,34|-1,234.0|,123|1,234,567|12"), _WHOLE, thousandsSeparator=","),
    ],
    "number": [
        Scalar("number", "DOUBLE", _DOUBLES, _NUMBERS),
        Scalar("number", "FLOAT", _PLAIN | _SPECIAL | _of(16777216.0, 3.4e38), _NUMBERS),
        Scalar("number", "DECIMAL(9,2)", _decimals(9, 2, "0|1|-1|0.1|0.3|0.35|2.5|10|19.99"), _NUMBERS),
        Scalar("number", "DECIMAL(38,2)", _decimals(38, 2, "0|1|0.3|10.30|-1.1"), _NUMBERS),
        Scalar("number", "DECIMAL(38,18)", _decimals(38, 18, "0|1|0.1|0.3|0.300000000000000001|0.001"), _NUMBERS),
        Scalar("number", "BIGINT", _integers(64), _NUMBERS),
        _text("number", _words(_NUMBER_TEXTS), _NUMBERS),
        _text(
            "number",
            _words("1.234,5|1234,50|0,3|1.5|-1,1|1,234.5|1.000|10|,5|1,0e1"),
            _NUMBERS,
            thousandsSeparator=".",
            decimalSeparator=",",
        ),
    ],
    "boolean": [
        Scalar("boolean", "BOOLEAN", st.booleans(), st.booleans()),
        _text("boolean", _words("true|FALSE|T|f|Yes|no|y|N|1|0| true |2||on|yeſ"), st.booleans()),
    ],
    "date": [
        Scalar("date", "DATE", _of(*_DAYS), _STATED_DAYS),
        _text(
            "date",
            _STATED_DAYS | _words("2026-02-30|2026-6-1|2026/06/01| 2026-06-14 |2026-06-14T00:00:00||2026-13-01|epoch"),
            _STATED_DAYS,
        ),
        *(
            _text("date", _of(*(f"{day:{python}}" for day in _DAYS)) | _words(odd), _STATED_DAYS, jdk)
            for jdk, python, odd in [
                ("dd/MM/yyyy", "%d/%m/%Y", "1/6/2026|31/06/2026|29/02/2026|14/06/26|00/01/2026|2026-06-14"),
                ("M.d.yyyy", "%m.%d.%Y", "6.1.2026|6x1x2026|13.1.2026|6.001.2026"),
                ("yyyyMMdd", "%Y%m%d", "2026061|202606140|20260230"),
                ("dd MMM yyyy", "%d %b %Y", "14 June 2026|31 Apr 2026|14 Foo 2026"),
            ]
        ),
    ],
    "timestamp": [
        Scalar("timestamp", "TIMESTAMP", _MOMENTS, _STATED_STAMPS),
        Scalar("timestamp", "TIMESTAMPTZ", _MOMENTS.map(lambda moment: moment.replace(tzinfo=UTC)), _STATED_STAMPS),
        _text(
            "timestamp",
            _STATED_STAMPS
            | _MOMENTS.map(str)
            | _words(
                "2026-06-14|2026-06-14T24:00:00|2026-06-14T10:00|2026-06-14 10:00:60|2026-02-30T00:00:00|"
                "2026-06-15T13:00:00+0530|2026-06-15T13:00:00+01|2026-06-15T13:00:00+25:00|2026-06-14T10:00:00.5Z"
            ),
            _STATED_STAMPS,
        ),
        *(
            _text("timestamp", _MOMENTS.map(f"{{:{python}}}".format) | _words(odd), _STATED_STAMPS, jdk)
            for jdk, python, odd in [
                ("dd.MM.yyyy HH:mm", "%d.%m.%Y %H:%M", "14.06.2026 24:00|14.06.2026 9:00|14.06.2026"),
                ("MM/dd/yyyy hh:mm:ss a", "%m/%d/%Y %I:%M:%S %p", "06/14/2026 13:00:00 PM|06/14/2026 00:10:00 AM"),
                (
                    "yyyy-MM-dd'T'HH:mm:ss.SSSXXX",
                    "%Y-%m-%dT%H:%M:%S.250-04:00",
                    "2026-06-15T12:00:00.000Z|2026-06-15T12:00:00Z|2026-06-15T12:00:00.000",
                ),
            ]
        ),
    ],
    "time": [
        _text("time", _STATED_TIMES | _words("09:30|9:30:00|24:00:00|12:60:00|12:00:00.000|"), _STATED_TIMES),
        _text("time", _words("09:30 AM|12:00 AM|12:00 PM|11:59 PM|13:00 PM|9:30 AM"), _STATED_TIMES, "hh:mm a"),
    ],
}
ZONES = _of("America/New_York", "Europe/Berlin", "Asia/Kolkata", "Pacific/Auckland")
STEPS = _of(1, 2, 3, 0.1, 0.01, 0.05, 0.001, 2.5, 1e-7, 1000)

_ATOMS = _words(r"a|b|1|.|\d|\D|\w|\W|\s|\S|[a-z]|[^a]|[^\d\s]|[\w.-]|[\S]|😀|é|\u0061|\.|\\|\n|[^]|\p{L}|'|(a)|(?:ab)")
_PIECES = st.builds(str.__add__, _ATOMS, _of("", "", "*", "+", "?", "{2}", "{1,2}", "+?")) | _words(
    r"\b|\B|(?=a)|(?!a)|(?<=a)|(?<!\d)"
)
PATTERNS = st.builds(
    lambda start, pieces, end: start + "".join(pieces) + end,
    _of("", "^", "^", "^$|"),
    st.lists(_PIECES, min_size=1, max_size=3),
    _of("", "$"),
) | _of(r"^(.)\1$", r"^(?<x>a|b)+$", "^.$", "^$")
