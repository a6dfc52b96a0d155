"""Samples of what failed. A sensitive value is never selected, so it cannot leak from anywhere later."""

import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress

from lakepact.errors import CannotVerify
from lakepact.model.fields import Field
from lakepact.model.types import FLOATS
from lakepact.results.measurement import MASK, MAX_SAMPLES, Sample
from lakepact.sql.builder import Sql, all_of, is_set, joined, select, sql, string, when
from lakepact.sql.rows import Rows
from lakepact.sql.values.reading import NO_TEXT, Value
from lakepact.sql.values.timestamps import without_padding

MAX_LENGTH = 200
_NULL = "null"

Shown = Sequence[tuple[Field, Sql]]


def masked(rows: Rows, field: Field, shown: Sql) -> Sql:
    if field.holds_sensitive:
        return string(MASK)
    return masked_if_spanning(rows, shown, sql("substr({}, 1, {})", shown, MAX_LENGTH))


def masked_if_spanning(rows: Rows, text: Sql, otherwise: Sql) -> Sql:
    read = rows.table.bad_lines
    if read and read.may_span_lines and any(column.holds_sensitive for column in rows.object.fields):
        # After a stray quote, a field holds the rest of its line and the start of a later one.
        template = "CASE WHEN strpos(replace({}, chr(13), chr(10)), chr(10)) > 0 THEN {} ELSE {} END"
        return sql(template, text, string(MASK), otherwise)
    return otherwise


def smallest(rows: Rows, entry: Sql) -> Sql:
    """An aggregate: the first few entries in sorted order, so that both engines choose the same."""
    return rows.dialect.json_text(sql("min({}, {})", entry, MAX_SAMPLES))


def tidied(rows: Rows, field: Field, text: str | None) -> str | None:
    """The same text from either engine."""
    stored = rows.stored_type(field)
    if text is None or stored is None or field.holds_sensitive or text == "null":
        return text
    if stored.kind in FLOATS:
        return repr(float(text))
    if stored.kind in ("time", "timestamp", "timestamptz"):
        return without_padding(text)
    return text


def value_text(rows: Rows, fields: Sequence[Field], texts: Sequence[str | None]) -> str | None:
    tidy = [tidied(rows, field, text) for field, text in zip(fields, texts, strict=True)]
    if len(fields) == 1:
        return tidy[0]
    return ", ".join(
        f"{field.path}={'null' if text is None else text}" for field, text in zip(fields, tidy, strict=True)
    )


def encoded(rows: Rows, texts: Sequence[Sql]) -> Sql:
    """In hex, which sorts as the texts do. The engines escape JSON differently, and so would sort it apart."""
    null = string(_NULL)
    coded = (null if text == NO_TEXT else sql("coalesce({}, {})", rows.dialect.hex_of(text), null) for text in texts)
    return sql("concat_ws(',', {})", joined(coded))


def decoded(entry: str) -> list[str | None]:
    return [None if part == _NULL else bytes.fromhex(part).decode(errors="replace") for part in entry.split(",")]


class Sampler:
    """Takes the offending values of a row, with its key and its line."""

    def __init__(self, rows: Rows, shown: Shown) -> None:
        self._rows, self._fields, self._keys = rows, [field for field, _ in shown], list[Field]()
        line = rows.table.line and sql("lpad(CAST({} AS VARCHAR), 12, '0')", rows.table.line)
        self.values = [masked(rows, field, text) for field, text in shown]
        self.about_row = [rows.table.file or NO_TEXT, line or NO_TEXT]
        for field in rows.object.key:
            with suppress(CannotVerify):  # the key's own clauses report that
                self.about_row.append(masked(rows, field, rows.value(field, of_any_type=True).shown))
                self._keys.append(field)

    def aggregate(self, offends: Sql) -> Sql:
        return smallest(self._rows, when(offends, self.entry()))

    def entry(self, about_row: Sequence[Sql] = ()) -> Sql:
        """A query that has passed what is about the row through a subquery gives its names there."""
        return encoded(self._rows, [*(about_row or self.about_row), *self.values])

    @property
    def shows_values(self) -> bool:
        return not all(field.holds_sensitive for field in self._fields)

    def value(self) -> Sql:
        """Equal in the rows whose samples show the same value."""
        return encoded(self._rows, self.values) if self.shows_values else string("")

    def read(self, entries: str | None) -> tuple[Sample, ...]:
        return tuple(filter(None, map(self.sample, json.loads(entries or "null") or ())))

    def sample(self, entry: str) -> Sample:
        file, line, *texts = decoded(entry)
        sample, count = Sample(), len(self._keys)
        if self._fields:
            sample["value"] = value_text(self._rows, self._fields, texts[count:])
        if self._keys:
            parts = zip(self._keys, texts[:count], strict=True)
            sample["key"] = {field.path: tidied(self._rows, field, text) for field, text in parts}
        if file:
            sample["file"] = file
        if line:
            sample["line"] = int(line)
        return sample


def query_to_copy(rows: Rows, offends: Sql) -> str | None:
    """Returns every offending row to someone who may read the table."""
    if (relation := rows.table.lasting_relation) is None:
        return None
    return runnable(select([rows.table.column_list], relation, all_of(rows.in_slice, rows.is_counted, offends)))


def elements_query_to_copy(
    rows: Rows, field: Field, key: Callable[[Value], Sql], offends: Callable[[Sql], Sql]
) -> str | None:
    """The same for a repeated field, when a value's key offends by what other rows hold."""
    if (relation := rows.table.lasting_relation) is None:
        return None
    keys, are_set = (rows.collect(field, leaf, of_any_type=True) for leaf in (key, lambda value: is_set(value.typed)))
    arrays = sql("row_number() OVER () AS _row, {} AS _keys, {} AS _are_set", keys, are_set)
    elements = sql(
        "(SELECT *, _keys[_at] AS _key FROM ({}) CROSS JOIN UNNEST({}) AS _u(_at) WHERE _are_set[_at])",
        select([rows.table.column_list, arrays], relation, all_of(rows.in_slice, rows.is_counted)),
        rows.dialect.positions(sql("_keys")),
    )
    found = select([sql("*, row_number() OVER (PARTITION BY _row) AS _nth")], elements, offends(sql("_key")))
    return runnable(select([rows.table.column_list], sql("({})", found), sql("_nth = 1")))


def runnable(query: Sql) -> str | None:
    """None if it calls a function that only we have."""
    return None if re.search(r"lakepact_(matches|is_json)\(", query.text) else query.text
