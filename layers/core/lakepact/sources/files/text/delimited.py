"""Read CSV and its kin, line by line, so that every line is either a row or is named as bad."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from lakepact.errors import CannotVerify
from lakepact.sources.files.listing import DataFile
from lakepact.sources.files.opening import MAX_COLUMNS, as_text, encoding_of, lines_of, suffix_of
from lakepact.sources.files.text.headers import REPEATED_HEADER, SEARCHED_LINES, Header, Record, find_header, is_blank
from lakepact.sources.files.text.quoting import OnBadLine, StrayQuotes, records

_SEARCHED_CHARACTERS = 2_000_000
_SEPARATOR_LINE = re.compile(r'"?sep=([^"\n])"?[,;\t]*\n?', re.IGNORECASE)


class BlankLines:
    """Those below a header. Between the rows of a one-column file they are values; elsewhere they are counted."""

    def __init__(self, header: Header) -> None:
        self._start, self._is_one_column = header.start, len(header.names) == 1
        self.are_waiting = False
        self._runs: list[tuple[range, str]] = []  # lines with one value, since the last row
        self._count = self._at_the_end = 0

    def add(self, line: int, cells: Sequence[str]) -> None:
        self.are_waiting = True
        self._count += 1
        # Line ends after the last row are no rows, unless each could be a null.
        self._at_the_end = 0 if cells or self._is_one_column else self._at_the_end + 1
        if self._is_one_column:
            value = cells[self._start] if self._start < len(cells) else ""
            is_longer = self._runs and (self._runs[-1][0].stop, self._runs[-1][1]) == (line, value)
            self._runs.append((range(self._runs.pop()[0].start if is_longer else line, line + 1), value))

    def before_row(self) -> Iterator[tuple[int, list[str]]]:
        """The rows that the waiting lines turn out to be, now that another follows them."""
        runs, self._runs, self.are_waiting, self._at_the_end = self._runs, [], False, 0
        self._count -= sum(len(lines) for lines, _ in runs)
        return ((line, [value]) for lines, value in runs for line in lines)

    def skipped(self) -> int:
        return self._count - self._at_the_end


@dataclass(frozen=True)
class FixedLayout:
    """How a catalog says that its files are to be read: by position, whatever their headers say."""

    names: list[str]
    delimiter: str
    quote: str | None
    skipped_lines: int


class DelimitedFile:
    def __init__(
        self,
        file: DataFile,
        declared: set[str],
        *,
        decimal_comma: bool,
        encoding: str = "",
        quote: str = "",
        fixed: FixedLayout | None = None,
    ) -> None:
        """The encoding and the quote are the contract's settings, and are empty where it has none."""
        self.file, self.encoding = file, encoding_of(file, encoding)
        self.quote = fixed.quote if fixed else None if quote == "none" else quote or '"'
        self._is_quote_stated = bool(quote or fixed)
        self.is_spaced = False  # its writer puts a space after every delimiter
        self.empty_rows = 0  # that were skipped; known once the rows have been read
        if fixed:
            self.delimiter, width = fixed.delimiter, len(fixed.names)
            self.header = Header(fixed.skipped_lines, fixed.names, frozenset([width]), width)
            return
        with as_text(file, self.encoding) as text:
            head = _head_of(lines_of(text, file))
        delimiters = "\t,;|" if suffix_of(file) == ".tsv" else ";\t|," if decimal_comma else ",;\t|"
        if head and (stated := _SEPARATOR_LINE.fullmatch(head[0])):
            delimiters, head[0] = stated[1], "\n"
        if any(line.count(sign) > 10 * MAX_COLUMNS for line in head[:1] for sign in delimiters):
            raise CannotVerify(f"{file.name} starts with a line of far more than {MAX_COLUMNS:,} columns")
        if self.quote and self.quote in delimiters:
            raise CannotVerify(f"lakepact.quote is {self.quote!r}, which may separate the fields of {file.name}")
        headers = {sign: find_header([*records(head, sign, self.quote, _ignore)], declared) for sign in delimiters}
        found = {delimiter: header for delimiter, header in headers.items() if header and header.names}
        if not found:
            raise CannotVerify(f"{file.name} is empty: it does not even have a header")
        self.delimiter = max(found, key=lambda sign: found[sign].rank)
        self.header = found[self.delimiter]
        if self.delimiter != "\t" and _is_spaced("".join(head[self.header.line - 1 :]), self.delimiter):
            self.is_spaced = True
            spaced = records(head, self.delimiter, self.quote, _ignore, is_spaced=True)
            self.header = find_header([*spaced], declared) or self.header
        if any("\n" in cell for cell in self.header.written):
            deque(self._records(head, self._refuse_in_header), maxlen=0)

    def _records(
        self, lines: Iterable[str], on_bad_line: OnBadLine, after: int = 0, more: Iterator[list[str]] | None = None
    ) -> Iterator[Record]:
        strays = None if self._is_quote_stated else StrayQuotes(self.delimiter, self.header)
        return records(
            lines, self.delimiter, self.quote, on_bad_line, strays, is_spaced=self.is_spaced, after=after, more=more
        )

    def _refuse_in_header(self, line: int, cause: str, _: str = "") -> None:
        if line == self.header.line:
            raise CannotVerify(f"the header of {self.file.name}, on line {line:,}, {cause}")

    def rows(self, on_bad_line: OnBadLine) -> Iterator[tuple[int, Sequence[str]]]:
        blanks = BlankLines(self.header)
        with as_text(self.file, self.encoding, keeps_line_ends=True) as text:
            yield from self.rows_among(_with_line_feeds(lines_of(text, self.file)), blanks, on_bad_line)
        self.empty_rows = blanks.skipped()

    def rows_among(
        self,
        lines: Iterable[str],
        blanks: BlankLines,
        on_bad_line: OnBadLine,
        *,
        after: int = 0,
        more: Iterator[list[str]] | None = None,
    ) -> Iterator[tuple[int, Sequence[str]]]:
        """The lines may be a part of the file, as for `records`."""
        header, width = self.header, len(self.header.names)

        def below_header(line: int, cause: str, text: str = "") -> None:
            if line > header.line:
                on_bad_line(line, cause, text)

        for line, cells in self._records(lines, below_header, after, more):
            if line in header.misplaced:
                on_bad_line(line, header.misplaced[line], as_line(cells, self.delimiter))
            if line <= header.line:
                continue
            if is_blank(cells) and not (width == 1 and cells == [""]):  # a lone "" is a null wherever it is
                blanks.add(line, cells)
                continue
            if blanks.are_waiting:
                yield from blanks.before_row()
            if len(cells) not in header.widths or (row := header.cells_of(cells)) is None:
                on_bad_line(line, header.fault_of(cells), as_line(cells, self.delimiter))
            elif header.is_repeated_in(row):
                on_bad_line(line, REPEATED_HEADER, as_line(cells, self.delimiter))
            else:
                yield line, row


def _is_spaced(table: str, delimiter: str) -> bool:
    """Whether the header and the rows alike have a space after each delimiter, so that it belongs to no value."""
    unquoted = re.sub('"[^"]*"', '"', table)
    is_close = re.search(f'{re.escape(delimiter)}[^ "\n]', unquoted)
    return f"{delimiter} " in unquoted.partition("\n")[0] and not is_close


def _with_line_feeds(lines: Iterator[str]) -> Iterator[str]:
    """In place of the file's own kind of line end. Inside quotes, any other kind is part of the value."""
    first = next(lines, "")
    end, lines = first[len(first.rstrip("\r\n")) :], chain([first], lines)
    return lines if end in ("", "\n") else (f"{line[: -len(end)]}\n" if line.endswith(end) else line for line in lines)


def _ignore(*_: object) -> None:
    pass


def _head_of(lines: Iterator[str]) -> list[str]:
    head, size = list[str](), 0
    while len(head) < SEARCHED_LINES and size < _SEARCHED_CHARACTERS and (line := next(lines, None)):
        head.append(line)
        size += len(line)
    return head


def as_line(cells: Iterable[object], delimiter: str = ",") -> str:
    line = io.StringIO()
    csv.writer(line, delimiter=delimiter, lineterminator="\n").writerow(cells)
    return line.getvalue().removesuffix("\n")


def first_records(head: bytes, layout: FixedLayout) -> Sequence[list[str]]:
    lines = head.decode("utf-8-sig", errors="replace").replace("\r\n", "\n").replace("\r", "\n").split("\n")
    found = dict(records((f"{line}\n" for line in lines[:SEARCHED_LINES]), layout.delimiter, layout.quote, _ignore))
    return [found.get(line, []) for line in range(1, layout.skipped_lines + 2)]
