"""Copy text files and workbooks into one plain file that DuckDB cannot misread, with each row's file and line."""

import csv
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TextIO

from lakepact.engines.duckdb.dialect import DuckDbDialect
from lakepact.errors import CannotVerify
from lakepact.model.fields import Field, SchemaObject
from lakepact.results.measurement import MAX_SAMPLES, Sample
from lakepact.sources.files.listing import DataFile
from lakepact.sources.files.opening import MAX_COLUMNS, MAX_LINE, Format
from lakepact.sources.files.relation import FileRows
from lakepact.sources.files.text.delimited import DelimitedFile, as_line
from lakepact.sources.files.text.direct import column_types, direct_rows, lasting_reader, no_guessing
from lakepact.sources.files.text.headers import refuse_duplicate_names, without_values_as_names
from lakepact.sources.files.text.json_files import RepeatedKey, Spellings, json_rows
from lakepact.sources.files.text.quoting import OnBadLine
from lakepact.sources.files.text.shapes import ErrorCell, Shape
from lakepact.sources.files.text.workbooks import Workbook
from lakepact.sql.builder import Sql, identifier, sql, string
from lakepact.sql.table import TEXT, BadLines, Layout
from lakepact.words import listed

_DIALECT = DuckDbDialect()


class BadLineLog:
    """Lines that are not whole rows: counted, named, and kept on disk, so that the gate can quarantine them."""

    def __init__(self, path: Path, output: TextIO, *, names_files: bool) -> None:
        self.path, self._output, self._names_files = path, output, names_files
        self.count, self._cause = 0, ""
        self._first: list[Sample] = []

    def add(self, file: DataFile, line: int, cause: str, text: str = "") -> None:
        self.count += 1
        self._cause = self._cause or f"line {line:,} of {file.name} {cause}"
        if len(self._first) < MAX_SAMPLES:
            self._first.append(Sample(file=file.name, line=line) if self._names_files else Sample(line=line))
        self._output.write(json.dumps({"file": file.name, "line": line, "text": text.removesuffix("\n")}) + "\n")

    def result(self) -> BadLines:
        template = (
            "read_json({}, format = 'newline_delimited', maximum_object_size = {}, "
            "columns = {{file: 'VARCHAR', line: 'BIGINT', text: 'VARCHAR'}})"
        )
        return BadLines(
            self.count, tuple(self._first), self._cause, sql(template, string(str(self.path)), 8 * MAX_LINE)
        )


@contextmanager
def bad_line_log(beside: Path, *, names_files: bool) -> Iterator[BadLineLog]:
    path = beside.with_name("bad-lines")
    with path.open("w", encoding="utf-8") as output:
        yield BadLineLog(path, output, names_files=names_files)


def _room_for(characters: int) -> int:
    """In bytes. DuckDB sizes its buffers by this, so it is no larger than it must be."""
    return max(2**21, 4 * characters)


def grid_of(file: DataFile, kind: Format, of: SchemaObject) -> DelimitedFile | Workbook:
    declared, setting = {field.column.lower() for field in of.fields}, of.settings.text
    if kind == "xlsx":
        return Workbook(file, declared, of.name, setting("sheet"))
    decimal_comma = any(field.settings.text("decimalSeparator") == "," for field in of.fields)
    return DelimitedFile(
        file, declared, decimal_comma=decimal_comma, encoding=setting("encoding"), quote=setting("quote")
    )


def stage_grids(grids: Sequence[DelimitedFile | Workbook], of: SchemaObject, path: Path) -> FileRows:
    has_sensitive_columns = any(field.is_sensitive for field in of.walk())
    fields = {field.column.lower(): field for field in of.fields}
    names: dict[str, str] = {}
    for grid in grids:
        grid.header = without_values_as_names(grid.header, {*fields}, has_sensitive_columns=has_sensitive_columns)
        refuse_duplicate_names(grid.header, grid.file.name)
        names |= {name.lower(): name for name in grid.header.names if name.lower() not in names}
    if len(names) > MAX_COLUMNS:
        raise CannotVerify(f"the headers name more than {MAX_COLUMNS:,} columns")
    shapes = {name: Shape(fields.get(name)) for name in names}
    has_cells = any(isinstance(grid, Workbook) for grid in grids)
    wrapped = {
        name
        for name, shape in shapes.items()
        if shape.kind != "scalar" or (has_cells and shape.field and shape.field.date_format)
    }
    with bad_line_log(path, names_files=len(grids) > 1) as log:
        copies = path.with_name(f"{path.name}-copies")
        direct = None if wrapped else direct_rows(grids, [*names], copies, lambda file: partial(log.add, file))
    if direct:
        reader, paths = direct.relation, direct.paths
    else:
        with bad_line_log(path, names_files=len(grids) > 1) as log:
            reader, paths = _staged_rows(grids, shapes, wrapped, path, log), [path]
    # Error cells show only as the rows are read, and a column of plain text cannot mark them.
    if with_errors := {name for grid in grids if isinstance(grid, Workbook) for name in grid.columns_with_errors}:
        wrapped |= with_errors & fields.keys()
        with bad_line_log(path, names_files=len(grids) > 1) as log:
            reader = _staged_rows(grids, shapes, wrapped, path, log)
    columns = {}
    for at, (key, name) in enumerate(names.items()):
        stored, cell = shapes[key].stored_type() if key in wrapped else TEXT, identifier(f"c{at}")
        structure = string(json.dumps(_DIALECT.type_name(stored).text))
        columns[name] = (sql("from_json({}, {})", cell, structure) if key in wrapped else cell, stored)
    is_plain = len(grids) == 1 and not wrapped and not log.count
    return FileRows(
        reader,
        columns,
        identifier("file"),
        [*paths, log.path],
        layouts={grid.file: Layout.naming(grid.file.name, grid.header.names) for grid in grids},
        line=identifier("line"),
        bad_lines=replace(
            log.result(),
            titles=sum(grid.header.titles for grid in grids),
            empty_rows=sum(grid.empty_rows for grid in grids),
            may_span_lines=direct.may_span_lines if direct else any(isinstance(grid, DelimitedFile) for grid in grids),
        ),
        text=identifier("text") if wrapped else None,
        lasting_reader=lasting_reader(grids[0]) if is_plain else None,
    )


def _staged_rows(
    grids: Sequence[DelimitedFile | Workbook], shapes: dict[str, Shape], wrapped: set[str], path: Path, log: BadLineLog
) -> Sql:
    converters = {name: shape.fit_cell if name in wrapped else shape.text_of for name, shape in shapes.items()}
    longest = 0
    with path.open("w", encoding="utf-8", newline="") as output:
        write = csv.writer(output, lineterminator="\n", quoting=csv.QUOTE_ALL).writerow
        for index, grid in enumerate(grids):
            own = {name.lower(): at for at, name in enumerate(grid.header.names)}
            rows: Any = grid.rows(partial(log.add, grid.file))
            if isinstance(grid, Workbook):
                untyped = {name: at for name, at in own.items() if _is_untyped(shapes[name].field)}
                rows = _without_errors(rows, untyped, shapes, partial(log.add, grid.file))
            if [*own] != [*shapes] or wrapped or isinstance(grid, Workbook):
                arrange = _arranger([(own[name], converters[name]) if name in own else None for name in shapes])
                rows = ((line, arrange(cells) + ([as_line(cells)] if wrapped else [])) for line, cells in rows)
            longest = max(longest, max((write((index, line, *cells)) for line, cells in rows), default=0))
    types = {"file": sql("INTEGER"), "line": sql("BIGINT"), **{f"c{at}": sql("VARCHAR") for at in range(len(shapes))}}
    types |= {"text": sql("VARCHAR")} if wrapped else {}
    template = "read_csv({}, columns = {}, max_line_size = {}, new_line = '\\n', {})"
    return sql(template, string(str(path)), column_types(types), _room_for(longest), no_guessing('"'))


def _is_untyped(field: Field | None) -> bool:
    return field is not None and field.logical_type is None


def _without_errors(
    rows: Iterable[tuple[int, Sequence[Any]]], columns: Mapping[str, int], shapes: dict[str, Shape], on_bad: OnBadLine
) -> Iterator[tuple[int, Sequence[Any]]]:
    """A column with no logicalType has no `type` clause for an error cell to fail, so its row is a bad line."""
    for line, cells in rows:
        errors = (name for name, at in columns.items() if isinstance(cells[at], ErrorCell))
        if name := next((name for name in errors if shapes[name].fit_cell(cells[columns[name]])), None):
            on_bad(line, f"has an error cell in the column {name!r}", as_line(cells))
        else:
            yield line, cells


def _arranger(sources: list[tuple[int, Callable[[Any], str]] | None]) -> Callable[[Sequence[Any]], list[str]]:
    return lambda cells: [file_rows[1](cells[file_rows[0]]) if file_rows else "" for file_rows in sources]


def stage_json(files: Sequence[DataFile], of: SchemaObject, path: Path) -> FileRows:
    shapes, spellings = {field.column.lower(): Shape(field) for field in of.fields}, Spellings()
    file_rows = _staged_json(files, of, path, shapes, spellings)
    clashes = [(shapes[name].field if name in shapes else None, names) for name, names in spellings.clashes.items()]
    clashes += [clash for shape in shapes.values() for clash in shape.clashing_keys()]
    if not clashes:
        return file_rows
    file_rows = _staged_json(files, of, path, shapes, spellings)  # earlier rows had these keys folded into one column
    why = "is ambiguous: an object has the keys {}, and case does not tell columns apart; rename one of them"
    ambiguous = tuple((field.path, why.format(listed(map(repr, names)))) for field, names in clashes if field)
    return replace(file_rows, ambiguous=ambiguous)


def _staged_json(
    files: Sequence[DataFile], of: SchemaObject, path: Path, shapes: dict[str, Shape], spellings: Spellings
) -> FileRows:
    declared, keys = {field.column.lower(): field.column for field in of.fields}, dict[str, str]()
    layouts, longest = dict[DataFile, Layout | None](), 0
    with path.open("w", encoding="utf-8") as output, bad_line_log(path, names_files=len(files) > 1) as log:
        for index, file in enumerate(files):
            seen: set[str] = set()
            for line, row, text in json_rows(file, partial(log.add, file), of.settings.text("encoding")):
                try:
                    members = spellings.named(row)
                    for name in members.keys() - keys.keys():
                        keys[name] = f"c{len(keys)}"
                        shapes.setdefault(name, Shape(None))
                    staged = {keys[name]: shapes[name].fit(value) for name, value in members.items()}
                except (RepeatedKey, RecursionError) as error:
                    cause = "gives a key twice" if isinstance(error, RepeatedKey) else "is nested too deeply"
                    log.add(file, line, cause, text)
                    continue
                if len(keys) > MAX_COLUMNS:
                    raise CannotVerify(f"the rows of {file.name} have more than {MAX_COLUMNS:,} different keys")
                seen |= members.keys()
                staged_line = json.dumps({"file": index, "line": line, "text": text.removesuffix("\n"), **staged})
                longest = max(longest, output.write(staged_line + "\n"))
            layouts[file] = Layout.naming(file.name, sorted(seen)) if seen else None
    keys = keys or {name: f"c{at}" for at, name in enumerate(declared)}  # with no rows, no column is known to be absent
    stored = {name: shapes[name].stored_type() for name in [*(key for key in declared if key in keys), *sorted(keys)]}
    types = {
        "file": sql("INTEGER"),
        "line": sql("BIGINT"),
        "text": sql("VARCHAR"),
        **{keys[name]: _DIALECT.type_name(column_type) for name, column_type in stored.items()},
    }
    template = "read_json({}, format = 'newline_delimited', columns = {}, maximum_object_size = {})"
    return FileRows(
        sql(template, string(str(path)), column_types(types), _room_for(longest)),
        {declared.get(name, name): (identifier(keys[name]), column_type) for name, column_type in stored.items()},
        identifier("file"),
        [path, log.path],
        layouts=layouts,
        line=identifier("line"),
        bad_lines=log.result(),
        text=identifier("text"),
    )
