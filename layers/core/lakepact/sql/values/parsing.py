"""Parse text as its logical type, strictly. A regex decides what is valid; a cast only converts what it let through."""

from dataclasses import dataclass

from lakepact.errors import CannotVerify
from lakepact.model.date_formats import COMMON_DATE, COMMON_TIMESTAMP, ISO_FORMATS, MONTHS, DateFormat
from lakepact.model.fields import Field
from lakepact.model.patterns import Pattern, literal_pattern
from lakepact.model.types import BOOLEAN, DATE, DOUBLE, TIME, ColumnType
from lakepact.sql.builder import (
    FALSE,
    TRUE,
    Sql,
    all_of,
    any_of,
    as_text,
    is_in,
    is_null,
    is_set,
    joined,
    named,
    negated,
    sql,
    string,
    when,
)
from lakepact.sql.dialect import Dialect
from lakepact.sql.values.timestamps import NO_DIGITS

TRUE_WORDS, FALSE_WORDS = ("true", "t", "yes", "y", "1"), ("false", "f", "no", "n", "0")
# What people write. Neither is accepted until a contract says so.
NULL_WORDS = ("na", "n/a", "#n/a", "null", "none", "nil", "nan", "nat", "-", "--", "?", "\\n")
SEPARATORS = ((",", "."), ("", ","), (".", ","), (" ", "."), (" ", ","), ("'", "."))  # of thousands, and of decimals

_SPACES = " \t\r\n\u00a0"
_YEAR, _MONTH, _HOUR = ("year", "short_year"), ("month", "month_name"), ("hour", "clock_hour")
# Each part of a date or time, however it is spelled, and the part without which it means nothing.
_NEEDS: dict[tuple[str, ...], tuple[str, ...]] = {
    **dict.fromkeys([_YEAR, _MONTH, _HOUR, ("weekday",), ("offset",)], ()),
    ("day",): _MONTH,
    ("half_day",): _HOUR,
    ("minute",): _HOUR,
    ("second",): ("minute",),
    ("fraction",): ("second",),
}


@dataclass(frozen=True)
class Parsed:
    value: Sql  # null if the text does not parse
    type: ColumnType
    digits: Sql | None = None  # of a number: its plain text, which is exact where the double is not
    is_date_only: Sql = FALSE
    finer: Sql = NO_DIGITS  # of a time: the digits after its microseconds


def trimmed(text: Sql, dialect: Dialect) -> Sql:
    return dialect.trimmed(text, joined((sql("chr({})", ord(space)) for space in _SPACES), " || "))


def group(text: Sql, regex: str) -> Sql:
    """Null, on both engines, if the group matched nothing."""
    return sql("nullif(regexp_extract({}, {}, 1), '')", text, string(regex))


def number_regex(thousands: str, decimal: str, *, is_integer: bool) -> str:
    point, digits = literal_pattern(decimal), "0*[0-9]{1,38}" if is_integer else "[0-9]+"
    if thousands:
        # A spreadsheet that groups with spaces uses ones that do not break.
        separator = literal_pattern(thousands) if thousands != " " else r"[ \x{A0}\x{202F}]"
        digits = f"(?:{digits}|[1-9][0-9]{{0,2}}(?:{separator}[0-9]{{3}}){{1,11}})"
    if is_integer:
        return rf"\A[+-]?{digits}(?:{point}0+)?\z"
    return rf"\A[+-]?(?:{digits}(?:{point}[0-9]*)?|{point}[0-9]+)(?:[eE][+-]?[0-9]{{1,4}})?\z"


def parse(text: Sql, field: Field, dialect: Dialect) -> Parsed:
    if field.logical_type == "boolean":
        word = named(sql("lower({})", text))
        yes, no = (is_in(word, map(string, words)) for words in (TRUE_WORDS, FALSE_WORDS))
        return Parsed(named(sql("CASE WHEN {} THEN TRUE WHEN {} THEN FALSE END", yes, no)), BOOLEAN)
    if field.logical_type in ("integer", "number"):
        return _number(text, field, dialect)
    if isinstance(field.date_format, str):
        raise CannotVerify(field.date_format)
    kind = str(field.logical_type)
    written = field.date_format or ISO_FORMATS["date or timestamp" if field.admits_timestamps else kind]
    if field.admits_timestamps and written.has("hour", "clock_hour", "hour_and_minute"):
        kind = "timestamp"
    if kind == "date":
        parts = Parts(text, written, dialect)
        return Parsed(named(when(parts.is_valid(), sql("TRY_CAST({} AS DATE)", parts.date()))), DATE)
    return _moment(Parts(text, written, dialect), ColumnType(kind), field, dialect)


def in_common_form(text: Sql, field: Field, dialect: Dialect) -> Sql | None:
    """The value of text that needs no trimming and that a cast reads rightly, as nearly all is; else null.

    It is several times as fast as `parse`, which then gets only the rest. None if the field has no such form.
    """
    has_own_form = field.date_format or field.admits_timestamps or field.settings.text("decimalSeparator", ".") != "."
    may_be_null = any(text[-1:] in "0123456789Z" for text in field.settings.texts("nullValues") if text)
    if has_own_form or may_be_null or text.variables or field.settings.text("thousandsSeparator") == ".":
        return None
    match field.logical_type:
        # On DuckDB, writing the value back as text takes half the time of a pattern.
        case "integer" if dialect.name == "duckdb":
            whole = named(sql("TRY_CAST({} AS BIGINT)", text))
            widened = sql("CAST({} AS {})", whole, dialect.type_name(dialect.whole_number))
            return named(when(sql("{} = {}", as_text(whole), text), widened))
        case "date" if dialect.name == "duckdb":
            day = named(sql("TRY_CAST({} AS DATE)", text))
            is_usual = sql("{} BETWEEN DATE '1000-01-01' AND DATE '9999-12-31'", day)
            return named(when(sql("{} = {} AND {}", as_text(day), text, is_usual), day))
        case "integer":
            regex = "-?[0-9]{1,18}"
            value = sql("CAST(TRY_CAST({} AS BIGINT) AS {})", text, dialect.type_name(dialect.whole_number))
        case "number":
            regex, value = r"-?[0-9]{1,20}(?:\.[0-9]{1,20})?", sql("TRY_CAST({} AS DOUBLE)", text)
        case "date":
            regex, value = COMMON_DATE, sql("TRY_CAST({} AS DATE)", text)
        case "timestamp":
            regex, value = COMMON_TIMESTAMP + "Z?" * field.is_in_utc, dialect.iso_timestamp(text)
        case _:
            return None
    common = named(when(fits(text, rf"\A{regex}\z", dialect), value))
    return in_utc(common, field, dialect) if field.logical_type == "timestamp" else common


def fits(text: Sql, regex: str, dialect: Dialect) -> Sql:
    return dialect.matches(text, Pattern(regex, regex, needs_backtracking=False))


def _number(text: Sql, field: Field, dialect: Dialect) -> Parsed:
    thousands, decimal = field.settings.text("thousandsSeparator"), field.settings.text("decimalSeparator", ".")
    is_integer, plain = field.logical_type == "integer", text
    for separator in " \u00a0\u202f" if thousands == " " else thousands:
        plain = sql("replace({}, {}, '')", plain, string(separator))
    if decimal != ".":
        plain = sql("replace({}, {}, '.')", plain, string(decimal))
    digits = named(when(fits(text, number_regex(thousands, decimal, is_integer=is_integer), dialect), plain))
    if is_integer:
        value = sql("TRY_CAST(split_part({}, '.', 1) AS {})", digits, dialect.type_name(dialect.whole_number))
        return Parsed(named(value), dialect.whole_number)
    double = named(sql("TRY_CAST({} AS DOUBLE)", digits))
    return Parsed(named(when(sql("abs({}) <= 1.7976931348623157e308", double), double)), DOUBLE, digits)


class Parts:
    """The parts of a date or time in some format, each as text of the width that ISO 8601 gives it."""

    def __init__(self, text: Sql, written: DateFormat, dialect: Dialect) -> None:
        self._text, self._format = text, written
        self.fits = fits(text, written.regex, dialect)

    def get(self, part: str) -> Sql | None:
        return _first_set(*self._groups(part))

    def _groups(self, *parts: str) -> list[Sql]:
        numbered = enumerate(self._format.parts)
        return [group(self._text, self._format.capturing(index)) for index, part in numbered if part in parts]

    def _sections_add_up(self) -> Sql:
        """The optional sections that a value uses give no part twice, and none without what it counts from."""
        conditions = []
        for spellings, needed in _NEEDS.items():
            given = self._groups(*spellings)
            if len(given) > 1:
                count = joined((sql("CAST({} AS INTEGER)", is_set(found)) for found in given), " + ")
                conditions.append(sql("({} <= 1)", count))
            if given and (others := self._groups(*needed)):
                conditions.append(any_of(all_of(*map(is_null, given)), *map(is_set, others)))
        if (clock_hour := self.get("clock_hour")) and (half_day := self.get("half_day")):
            conditions.append(any_of(is_null(clock_hour), is_set(half_day)))
        return all_of(*conditions)

    def is_valid(self) -> Sql:
        """It fits, and any weekday that it names is its date's."""
        is_whole = all_of(self.fits, self._sections_add_up() if "[" in self._format.name else TRUE)
        if not (self._format.has("day") and (weekday := self.get("weekday"))):
            return is_whole
        number = sql("extract(DOW FROM TRY_CAST({} AS DATE)) % 7", self.date())  # Sunday is 7 to Trino, 0 to DuckDB
        template = "coalesce(substr({}, 1, 3) = substr('SunMonTueWedThuFriSat', 3 * ({}) + 1, 3), TRUE)"
        return all_of(is_whole, sql(template, weekday, number))

    def has_no_time(self) -> Sql:
        hour = _first_set(*self._groups("hour_and_minute", *_HOUR))
        return is_null(hour) if hour else TRUE

    def date(self) -> Sql:
        if self._format.has("date"):
            return sql("substr({}, 1, 10)", self._text)
        short_year, month = self.get("short_year"), self.get("month")
        year = _first_set(self.get("year"), sql("'20' || {}", short_year) if short_year else None) or string("1900")
        if name := self.get("month_name"):
            names = string("".join(month[:3].lower() for month in MONTHS))
            month = _first_set(month, _whole_as_text(sql("(strpos({}, lower(substr({}, 1, 3))) + 2) / 3", names, name)))
        return joined([year, _two_digits(month, "01"), _two_digits(self.get("day"), "01")], " || '-' || ")

    def time(self) -> Sql:
        hour = self.get("hour")
        if (clock_hour := self.get("clock_hour")) and (half_day := self.get("half_day")):
            offset = sql("CASE {} WHEN 'PM' THEN 12 ELSE 0 END", half_day)
            hour = _first_set(hour, _whole_as_text(sql("CAST({} AS INTEGER) % 12 + {}", clock_hour, offset)))
        start = [_two_digits(hour, "00"), _two_digits(self.get("minute"), "00")]
        if both := self.get("hour_and_minute"):
            start = [sql("coalesce({}, '00:00')", both)]
        clock = joined([*start, _two_digits(self.get("second"), "00")], " || ':' || ")
        fraction = self.get("fraction")
        return sql("{} || '.' || coalesce(substr({}, 1, 6), '0')", clock, fraction) if fraction else clock

    def finer_digits(self) -> Sql:
        fraction = self.get("fraction")
        if not (fraction and self._format.may_pass_microseconds):
            return NO_DIGITS
        return named(sql("coalesce(rtrim(substr({}, 7), '0'), '')", fraction))

    def offset_minutes(self) -> Sql | None:
        """Null in a value that has no offset."""
        if not (found := self.get("offset")):
            return None
        offset = named(sql("replace(replace({}, ':', ''), 'Z', '+00') || '00'", found))
        template = "CAST(substr({0}, 1, 3) AS INTEGER) * 60 + CAST(substr({0}, 1, 1) || substr({0}, 4, 2) AS INTEGER)"
        return named(sql(template, offset))


def _first_set(*candidates: Sql | None) -> Sql | None:
    given = [candidate for candidate in candidates if candidate]
    return sql("coalesce({})", joined(given)) if len(given) > 1 else next(iter(given), None)


def _whole_as_text(number: Sql) -> Sql:
    return sql("CAST(CAST({} AS INTEGER) AS VARCHAR)", number)


def _two_digits(part: Sql | None, default: str) -> Sql:
    return sql("coalesce(lpad({}, 2, '0'), {})", part, string(default)) if part else string(default)


def _moment(parts: Parts, of: ColumnType, field: Field, dialect: Dialect) -> Parsed:
    iso = parts.time() if of == TIME else sql("{} || ' ' || {}", parts.date(), parts.time())
    is_valid = all_of(parts.is_valid(), negated(parts.has_no_time()) if of == TIME and field.date_format else TRUE)
    local = named(when(is_valid, sql("TRY_CAST({} AS {})", iso, dialect.type_name(of))))
    value = local if of == TIME else in_utc(local, field, dialect)
    if minutes := parts.offset_minutes():
        value = named(sql("coalesce({}, {})", dialect.plus_minutes(local, sql("-({})", minutes)), value))
    return Parsed(value, of, None, parts.has_no_time() if field.admits_timestamps else FALSE, parts.finer_digits())


def in_utc(local: Sql, field: Field, dialect: Dialect) -> Sql:
    return local if field.is_in_utc else named(dialect.utc_of_local(local, string(field.timezone)))
