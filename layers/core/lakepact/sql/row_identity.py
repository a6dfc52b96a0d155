"""What tells one offending row from another, as text that is the same on every engine and in every file format."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from lakepact.checks.acceptance import Identification, Offender
from lakepact.errors import CannotVerify
from lakepact.model.fields import Field
from lakepact.model.types import INTEGER_RANGES
from lakepact.sql.builder import Sql, all_of, as_text, is_set, joined, named, negated, sql, string, when
from lakepact.sql.dialect import Dialect
from lakepact.sql.periods import Periods, periods_of
from lakepact.sql.rows import Rows
from lakepact.sql.samples import masked_if_spanning
from lakepact.sql.values.numbers import number_key
from lakepact.sql.values.reading import Value
from lakepact.sql.values.timestamps import in_full


@dataclass(frozen=True)
class RowIdentity:
    periods: Periods | None
    key: Sequence[Sql]  # all null in a row that lacks a part of it
    digest: Sql | None  # null in a row that has a whole key

    @property
    def parts(self) -> list[Sql]:
        return [*([self.periods.start] if self.periods else []), *self.key, *([self.digest] if self.digest else [])]

    def read(self, texts: Sequence[str | None]) -> Offender:
        """From `parts`, cast to text."""
        period = self.periods.name(texts[0]) if self.periods else None
        key = tuple(text for text in texts[bool(self.periods) :][: len(self.key)] if text is not None)
        return Offender(period, key or None, texts[-1] if self.digest else None)


def open_periods(rows: Rows) -> tuple[Periods, str] | None:
    """With what they come from. None if their names may not be stored."""
    periods = periods_of(rows)
    if periods is None or periods.is_sensitive:
        return None
    return periods, rows.object.period.path if rows.object.period else "/".join(periods.columns)


def row_identity(rows: Rows, how: Identification) -> RowIdentity:
    """Raises CannotVerify if this table's rows cannot be told apart in that way."""
    periods, source = (open_periods(rows) if how.period else None) or (None, None)
    if (source, periods and periods.calendar.grain) != (how.period, how.grain):
        now = f"the period is now the {periods.calendar.grain} of {source}" if periods else "this data has no period"
        raise CannotVerify(f"they were recorded by the {how.grain} of {how.period}, and {now}")
    parts = [_key_part(rows, field) for field in rows.object.key if how.key]
    is_whole = named(all_of(*map(is_set, parts)))
    digest = _digest(rows) if how.has_digests else None
    if digest and parts:
        digest = when(negated(is_whole), digest)
    return RowIdentity(periods, [when(is_whole, part) for part in parts], digest)


def _key_part(rows: Rows, field: Field) -> Sql:
    value = rows.value(field, of_any_type=True)
    if value.type.is_container:
        raise CannotVerify(f"the primary key's {field.path} is {value.type}, which cannot be recorded")
    text = _canonical(value, rows.dialect)
    return named(when(sql("{} = {}", masked_if_spanning(rows, text, text), text), text))


def _digest(rows: Rows) -> Sql:
    """Of the declared values that are not sensitive. A column that is null adds nothing, so one can be added."""
    texts = [string("")]
    for field in sorted(rows.object.walk(), key=lambda field: field.path):
        with suppress(CannotVerify):  # the column's own clauses report that
            if not (field.holds_sensitive or field.is_repeated):
                value = rows.value(field, of_any_type=True)
                if not value.type.is_container:
                    text = sql("coalesce({}, {})", _canonical(value, rows.dialect), value.shown)
                    texts.append(sql("coalesce({} || {}, '')", string(f",{field.path}="), rows.dialect.hex_of(text)))
    return sql("substr({}, 1, 16)", rows.dialect.sha256(joined(texts, " || ")))


def _canonical(value: Value, dialect: Dialect) -> Sql:
    """Null if the value is, or does not parse."""
    kind = value.type.kind
    if value.family == "number" and kind not in INTEGER_RANGES and value.type.scale != 0:
        key = number_key(value, dialect)  # such as 12e3, which is then written as an integer column would write it
        digits, zeros = sql("split_part({}, 'e', 1)", key), sql("TRY_CAST(split_part({}, 'e', 2) AS INTEGER)", key)
        template = "CASE WHEN {1} BETWEEN 0 AND 38 THEN rpad({0}, CAST(length({0}) + {1} AS INTEGER), '0') ELSE {2} END"
        return named(sql(template, digits, zeros, key))
    if kind in ("time", "timestamp"):
        return named(sql("rtrim(rtrim({}, '0'), '.')", in_full(value.typed, value.finer)))
    return sql("to_base64({})", value.typed) if kind == "binary" else as_text(value.typed)
