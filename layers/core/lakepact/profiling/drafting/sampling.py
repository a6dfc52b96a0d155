"""Sample the data: its columns, and enough of their values to guess their types from."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from lakepact.engines.engine import Engine, QueryFailed
from lakepact.errors import CannotVerify
from lakepact.model.fields import Field, SchemaObject
from lakepact.profiling.drafting import names, people
from lakepact.profiling.drafting.budget import Budget
from lakepact.profiling.drafting.columns import MAX_VALUE_LENGTH, DraftColumn
from lakepact.profiling.drafting.reader import TableReader
from lakepact.profiling.drafting.readings import PADDED_NUMBER
from lakepact.runner.context import RunContext
from lakepact.sources.files.text.headers import name_in
from lakepact.sources.files.text.json_files import decode
from lakepact.sql.builder import TRUE, Sql, all_of, any_of, is_in, negated, sql, string
from lakepact.sql.rows import Rows
from lakepact.sql.values.parsing import NULL_WORDS, fits
from lakepact.sql.values.reading import Value, is_from_text

SAMPLED_ROWS = 1000
MAX_EXTRA_SAMPLES = 4

_PERIOD = re.compile(r"(19|20)\d\d(-\d\d){0,2}")


def sampled_columns(of: SchemaObject, run_context: RunContext, budget: Budget | None) -> list[DraftColumn]:
    """The object declares no columns yet. With no budget, no row is read. Raises CannotVerify."""
    engine = run_context.engine_for(of)
    try:
        rows = _with_true_header(engine, run_context.rows(engine, of), run_context)
    except QueryFailed as failure:
        raise CannotVerify(f"{of.target} cannot be read: {failure.kind}") from None
    catalog = run_context.sources.of(of.target).catalog_types()
    columns = [
        DraftColumn.of(name, catalog.get(name.lower(), stored) if is_text else stored, is_text=is_text)
        for name, stored in rows.table.columns.parts
        for is_text in [is_from_text(stored)]
    ]
    order: Iterable[DraftColumn] = ()
    if budget:
        sampler = _Sampler(TableReader(engine, rows, budget), columns, reads_json=not catalog)
        with suppress(QueryFailed):  # the trial run meets the same error, and reports it
            sampler.run()
        order = sampler.order
    if not columns:
        raise CannotVerify(f"{of.target} has no columns")
    if _has_no_header(rows):
        raise CannotVerify(f"the first line of {of.target} looks like a row; add a header line that names the columns")
    _mark_sensitive(columns, of.name)
    return list(dict.fromkeys([*order, *columns]))


def _with_true_header(engine: Engine, rows: Rows, run_context: RunContext) -> Rows:
    """With no declared name to go by, a title of several cells passes for the header, and a header of years for a row.

    In both cases the header is the first line that was found bad.
    """
    bad, of = rows.table.bad_lines, rows.object
    if not bad or not bad.count or rows.table.text:
        return rows
    line = engine.query(sql("SELECT text FROM {} LIMIT 1", bad.relation)).rows[0][0]
    cells = [cell for cell in map(name_in, re.split("[,;\t|]", line)) if cell]
    if _has_no_header(rows):
        numeric = [cell for cell in cells if cell[0].isdigit()]
        is_header = len(numeric) > 1 and all(map(_PERIOD.fullmatch, numeric))
    else:
        is_header = bad.count > engine.query(rows.select([rows.count()])).rows[0][0]
    if not is_header or any(map(names.looks_personal, cells)):
        return rows
    fields = [Field(cell, cell, cell, of.node.get(""), of.settings) for cell in cells]
    again = run_context.rows(engine, replace(of, fields=fields))
    return again if again.table.bad_lines and again.table.bad_lines.count < bad.count else rows


def _has_no_header(rows: Rows) -> bool:
    """The reader numbers the columns of such a file, since their names would be somebody's data."""
    found = [name for name, _ in rows.table.columns.parts]
    is_numbered = found[:2] == [f"column {at}" for at in (1, 2)][: len(found)]
    return (is_numbered and bool(rows.table.bad_lines and rows.table.bad_lines.count)) or any(
        map(names.looks_personal, found)
    )


class _Sampler:
    def __init__(self, reader: TableReader, columns: list[DraftColumn], *, reads_json: bool) -> None:
        self._reader, rows = reader, reader.rows
        # A column that only some files have is sampled too.
        self._rows = replace(rows, table=replace(rows.table, layouts=()))
        self.order: dict[DraftColumn, None] = {}  # of a JSON file's keys, which its table lists by the alphabet
        of_json = {name for name, stored in rows.table.columns.parts if stored.kind == "checked"} if reads_json else ()
        self._in_json = {column.name.lower(): column for column in columns if column.name in of_json}
        self._in_text = [column for column in columns if column.types and column.name not in of_json]

    def run(self) -> None:
        """The first rows; then rows that fill the columns that those left empty; then any that would mislead."""
        sampled = [*self._in_text, *self._in_json.values()]
        if not sampled or self._sample(TRUE) < SAMPLED_ROWS or not self._reader.engine.capabilities.is_local:
            return  # on the lake, another sample may scan the whole table, and be billed for it
        for _ in range(MAX_EXTRA_SAMPLES):
            empty = [column for column in sampled if not (column.non_null_values or column.container or column.refuted)]
            if not empty or not self._sample(self._any(empty, _is_not_null)):
                break
        numbers = [
            column
            for column in self._in_text
            if any(reading.logical_type == "integer" for reading in column.readings())
        ]
        if numbers:
            self._sample(self._any(numbers, lambda value: fits(value.shown, PADDED_NUMBER, self._rows.dialect)))

    def _value(self, column: DraftColumn) -> Value:
        return self._rows.value(self._rows.object.column(column.name), of_any_type=True)

    def _any(self, columns: Sequence[DraftColumn], condition: Callable[[Value], Sql]) -> Sql:
        return any_of(*(condition(self._value(column)) for column in columns))

    def _sample(self, where: Sql) -> int:
        cells = [sql("substr({}, 1, {})", self._value(column).shown, MAX_VALUE_LENGTH) for column in self._in_text]
        whole = [self._rows.table.text] if self._in_json and self._rows.table.text else []
        found = self._reader.query(
            sql("{} LIMIT {}", self._rows.select(cells + whole, where), SAMPLED_ROWS), "sampling"
        )
        for row in found:
            for column, text in zip(self._in_text, row, strict=False):
                column.see_text(text)
            for key, value in decode(row[-1]).items() if whole else ():
                if in_json := self._in_json.get(key.strip().lower()):
                    in_json.name = key.strip()  # as it is written
                    in_json.see_json(value)
                    self.order[in_json] = None
        return len(found)


def _is_not_null(value: Value) -> Sql:
    return all_of(negated(value.is_null), negated(is_in(sql("lower({})", value.shown), map(string, NULL_WORDS))))


def _mark_sensitive(columns: list[DraftColumn], table: str) -> None:
    everything = [nested for column in columns for nested in column.walk()]
    for column in everything:
        name, values = column.name if column.role == "member" else "", column.non_null_values
        are_names = people.are_names(values, is_called_a_name=names.may_name_a_person(name, table))
        column.is_sensitive = are_names or names.is_sensitive(name, values)
    if names.is_about_people(table) or any(column.is_sensitive for column in everything):
        for column in everything:
            column.is_sensitive |= names.is_personal_in_context(column.name)
