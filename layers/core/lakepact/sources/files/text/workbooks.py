"""Read an .xlsx workbook: the sheet that has the declared columns, with dates and numbers as its cells hold them."""

import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import date, time, timedelta
from decimal import MAX_PREC, Context, Decimal
from itertools import islice
from typing import Any

from lakepact.errors import CannotVerify
from lakepact.sources.files.listing import DataFile
from lakepact.sources.files.opening import refuse_expansion
from lakepact.sources.files.text.delimited import BlankLines, as_line
from lakepact.sources.files.text.headers import (
    BESIDE_THE_COLUMNS,
    REPEATED_HEADER,
    SEARCHED_LINES,
    Header,
    find_header,
    is_blank,
)
from lakepact.sources.files.text.json_files import Number
from lakepact.sources.files.text.quoting import OnBadLine
from lakepact.sources.files.text.shapes import ErrorCell
from lakepact.words import how_to_add, listed

MAX_UNPACKED_BYTES = 2_000_000_000
MAX_HELD_BYTES = 200_000_000  # outside its sheets: the shared strings and the styles, which are read whole
MAX_ROWS = 1_048_576  # Excel's own
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    LookupError,
    ValueError,
    TypeError,
    AttributeError,
    ArithmeticError,
    SyntaxError,
    EOFError,
    RuntimeError,
    OSError,
)

_EXACT = Context(prec=MAX_PREC)
_ESCAPE = re.compile("_x(?![dD][89a-fA-F])([0-9a-fA-F]{4})_")  # of any character but half of a pair

Cell = str | date | time


class Workbook:
    def __init__(self, file: DataFile, declared: set[str], object_name: str, sheet: str = "") -> None:
        self.file, self._is_uncalculated = file, False
        # These two are known once the rows have been read.
        self.empty_rows, self.columns_with_errors = 0, set[str]()
        _refuse_if_too_large(file)
        with self._opened(with_results=True) as book:
            headers = {tab.title: _header_of(tab, declared) for tab in book.worksheets}
        found = {title: header for title, header in headers.items() if header}
        if not found:
            raise CannotVerify(f"{file.name} is empty: it does not even have a header")
        self._sheet = _named_sheet(file, found, sheet) if sheet else _only_sheet(file, found, object_name)
        self.header = found[self._sheet]

    def rows(self, on_bad_line: OnBadLine) -> Iterator[tuple[int, Sequence[Cell]]]:
        width, blanks = len(self.header.names), BlankLines(self.header)
        with self._opened(with_results=True) as results, self._opened(with_results=False) as formulas:
            pairs = zip(_rows_of(results[self._sheet]), _rows_of(formulas[self._sheet]), strict=True)
            for line, (row, as_written) in enumerate(pairs, 1):
                if line > MAX_ROWS:
                    raise CannotVerify(f"{self.file.name} is a damaged workbook: it has more than {MAX_ROWS:,} rows")
                cells = [
                    ErrorCell(cell.value) if cell.data_type == "e" and cell.value else _cell(cell.value) for cell in row
                ]
                if line in self.header.misplaced:
                    on_bad_line(line, self.header.misplaced[line], as_line(cells))
                if line <= self.header.line:
                    continue
                for cell, written in zip(row, as_written, strict=True):
                    if written.data_type == "f":
                        self._require_result(cell)
                if is_blank(texts := [*map(str, cells)]):
                    blanks.add(line, texts if any(texts) else [])
                    continue
                yield from blanks.before_row()
                cells += [""] * (self.header.start + width - len(cells))
                if lost := next((cell for cell in row if cell.value == "#VALUE!" and _is_dated(cell)), None):
                    on_bad_line(line, f"has no date in {lost.coordinate}, which is formatted as one", as_line(cells))
                elif (under_names := self.header.cells_of(cells)) is None:
                    on_bad_line(line, BESIDE_THE_COLUMNS, as_line(cells))
                elif self.header.is_repeated_in([*map(str, under_names)]):
                    on_bad_line(line, REPEATED_HEADER, as_line(cells))
                else:
                    named = zip(self.header.names, under_names, strict=True)
                    self.columns_with_errors |= {name.lower() for name, cell in named if isinstance(cell, ErrorCell)}
                    yield line, under_names
        self.empty_rows = blanks.skipped()

    def _require_result(self, cell: Any) -> None:
        is_placeholder = self._is_uncalculated and cell.value in (0, time())
        if is_placeholder or (cell.value is None and cell.data_type != "str"):
            fix = "open the workbook in a spreadsheet, have it recalculated, and save it again"
            raise CannotVerify(f"in {self.file.name}, the formula in {cell.coordinate} has no result; {fix}")

    @contextmanager
    def _opened(self, *, with_results: bool) -> Iterator[Any]:
        try:
            from lakepact.sources.files.text import openpyxl_reader
        except ImportError:
            raise CannotVerify(f"{self.file.name} is a workbook; to read it, {how_to_add('xlsx')}") from None
        try:
            with warnings.catch_warnings(action="ignore"), self.file.path.open("rb") as raw:
                book, self._is_uncalculated = openpyxl_reader.load(raw, with_results=with_results)
                with closing(book):
                    yield book
        except _DAMAGE as error:
            raise CannotVerify(f"{self.file.name} is a damaged workbook ({type(error).__name__})") from None


def _named_sheet(file: DataFile, headers: dict[str, Header], name: str) -> str:
    for title in headers:
        if title.strip().lower() == name.strip().lower():
            return title
    raise CannotVerify(f"{file.name} has no sheet {name!r} with a header; it has {listed(map(repr, headers))}")


def _only_sheet(file: DataFile, headers: dict[str, Header], object_name: str) -> str:
    """A sheet's name does not settle it: beside `orders`, `orders (2)` may hold the rest of the delivery."""
    most = max(header.matches for header in headers.values())
    if not most:
        return next((title for title in headers if title.strip().lower() == object_name.lower()), next(iter(headers)))
    # A sheet that has lost or renamed a few columns is still part of the delivery.
    candidates = [title for title, header in headers.items() if 2 * header.matches > most]
    if len(candidates) > 1:
        fix = "join them into one, or choose the one to check with lakepact.sheet"
        raise CannotVerify(f"in {file.name}, the sheets {listed(map(repr, candidates))} all have the columns; {fix}")
    return candidates[0]


def _refuse_if_too_large(file: DataFile) -> None:
    """By the sizes that the archive states, beyond which Python does not unpack."""
    with zipfile.ZipFile(file.path) as archive:
        sizes = {member.filename: member.file_size for member in archive.infolist()}
    refuse_expansion(file, file.path.stat().st_size, sum(sizes.values()))
    held = sum(size for name, size in sizes.items() if not name.startswith(("xl/worksheets/", "xl/media/")))
    for size, most, what in (sum(sizes.values()), MAX_UNPACKED_BYTES, ""), (held, MAX_HELD_BYTES, " of text"):
        if size > most:
            raise CannotVerify(f"{file.name} unpacks to more than {most:,} bytes{what}; export it as CSV")


def _rows_of(sheet: Any) -> Any:
    sheet.reset_dimensions()  # some programs state a size that is too small, which would cut rows off
    return sheet.iter_rows()


def _header_of(sheet: Any, declared: set[str]) -> Header | None:
    rows = enumerate(islice(_rows_of(sheet), SEARCHED_LINES), 1)
    records = [(line, [str(_cell(cell.value)) for cell in row]) for line, row in rows]
    width = max((len(cells) for _, cells in records), default=0)  # a sheet leaves out the empty cells that end a row
    return find_header([(line, cells + [""] * (width - len(cells))) for line, cells in records], declared)


def _cell(value: Any) -> Cell:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return Number(f"{Decimal(repr(value)).normalize(_EXACT):f}")
    if isinstance(value, str):
        return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), value)
    if isinstance(value, timedelta):  # hours that a format lets pass 24
        hours, rest = divmod(abs(value), timedelta(hours=1))
        return f"{'-' * (value < timedelta())}{hours:02}{str(rest)[1:]}"
    return "" if value is None else value


def _is_dated(cell: Any) -> bool:
    """openpyxl gives an error in place of a number that is past the calendar."""
    from openpyxl.styles.numbers import is_date_format

    return cell.data_type == "e" and is_date_format(cell.number_format)
