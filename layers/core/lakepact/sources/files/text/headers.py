"""Find the header of a grid of cells: the first line that names the most declared columns."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeVar

from lakepact.errors import CannotVerify
from lakepact.sources.files.text.header_detection import HeaderDetector, rows_of_other_tables
from lakepact.words import counted, nearest

SEARCHED_LINES = 200
BESIDE_THE_COLUMNS = "has a value beside the table's columns"
REPEATED_HEADER = "repeats the header, as when two files are joined"
_PADDING = " \t\n\u00a0\ufeff\u200b"
_AROUND_NAMES = _PADDING + '"'

Record = tuple[int, list[str]]  # with the line that it starts on
_Cell = TypeVar("_Cell")


@dataclass(frozen=True)
class Header:
    line: int
    names: list[str]  # without empty ones at the end
    widths: frozenset[int]  # that a whole row may have; its fields beyond the names must be empty
    matches: int
    start: int = 0  # how many empty columns lie before it
    is_sure: bool = True  # it cannot be a row that happens to hold a declared name
    misplaced: Mapping[int, str] = field(default_factory=dict)  # rows at or above its line, and what is wrong with each
    written_width: int = 0  # with the empty columns at either side
    titles: int = 0  # the other lines above it, blank ones aside
    written: Sequence[str] = ()  # the names before any is numbered or withheld
    split_lines: int = 0  # how many lines from it on have several values

    def cells_of(self, row: Sequence[_Cell]) -> Sequence[_Cell] | None:
        """Those under the names; None if there is a value beside them."""
        end = self.start + len(self.names)
        if not self.start and len(row) == end:
            return row
        return row[self.start : end] if is_blank(map(str, [*row[: self.start], *row[end:]])) else None

    def is_repeated_in(self, row: Sequence[str]) -> bool:
        """Whether the cells under the names are the names, in any order. A single name must match in case too."""
        if row[0].strip(_AROUND_NAMES).lower() not in self._folded or self.line in self.misplaced:
            return False
        if len(row) == 1:
            return name_in(row[0]) == self.written[0]
        return {cell.strip(_AROUND_NAMES).lower() for cell in row} == self._folded

    @cached_property
    def _folded(self) -> frozenset[str]:
        return frozenset(name.strip(_AROUND_NAMES).lower() for name in self.written)

    def fault_of(self, row: Sequence[object]) -> str:
        """Of a row that is not whole."""
        if len(row) in self.widths:
            return BESIDE_THE_COLUMNS
        return f"has {counted(len(row), 'field')} where the header has {self.written_width or len(self.names)}"

    @property
    def rank(self) -> tuple[int, ...]:
        """With no declared name to go by, the likeliest delimiter is the one that splits the most lines."""
        if self.matches:
            return self.matches, -self.line, len(self.names)
        return 0, self.split_lines, len(self.names), -self.line


def is_blank(cells: Iterable[str]) -> bool:
    return not "".join(cells).strip(" \t\r\n\u00a0\x1a")


def name_in(cell: str) -> str:
    """After a space, quotes are part of a field. In a header they are still meant as quotes."""
    name = cell.strip(_PADDING)
    return name[1:-1].strip(_PADDING) if name[:1] == name[-1:] == '"' else name


def find_header(records: Sequence[Record], declared: set[str]) -> Header | None:
    filled = [(line, cells) for line, cells in records if not is_blank(cells)]
    if not filled:
        return None
    matches = [len(declared & {name_in(cell).lower() for cell in cells}) for _, cells in filled]
    are_split = [sum(not is_blank([cell]) for cell in cells) > 1 for _, cells in filled]
    index = matches.index(max(matches)) if any(matches) else _first_below_titles(filled, are_split)
    line, cells = filled[index]
    names = [name_in(cell) for cell in cells]
    while names and not names[-1]:
        names.pop()
    # Empty fields at the end are padding if most rows have them. In one row alone they betray a stray delimiter.
    below = [row for _, row in filled[index + 1 :]]
    usual = Counter(len(row) if is_blank(row[len(names) :]) else len(cells) for row in below).most_common(1)
    widths = {len(cells), *(width for width, count in usual if width >= len(names) and 2 * count > len(below))}
    written = names
    names = [name or f"column {position}" for position, name in enumerate(names, 1)]
    start = min(next(at for at, cell in enumerate(row) if not is_blank([cell])) for row in [cells, *below])
    header = Header(line, names[start:], frozenset(widths), matches[index], start, written_width=len(cells))
    rows = HeaderDetector([row[start : len(names)] for row in below])
    above = {*_rows_above(header, filled[:index], matches, rows), *rows_of_other_tables(filled[:index], line, declared)}
    misplaced = dict.fromkeys(above, f"is a row above the header, which is on line {line:,}")
    named = [at for at, name in enumerate(header.names) if name.lower() in declared]
    is_sure = len(named) > 1 or 0 < len(declared) == len(named) or any(map(rows.is_numeric_column, named))
    if not is_sure and rows.is_surely_a_row(cells[start : len(names)]):
        misplaced[line] = "is a row, so there is no header to name the columns"
    header = replace(header, written=written[start:], split_lines=sum(are_split[index:]) if len(names) > 1 else 0)
    return replace(header, is_sure=is_sure, misplaced=misplaced, titles=index - len(above))


def _first_below_titles(filled: Sequence[Record], are_split: Sequence[bool]) -> int:
    """With no declared name to go by, a title is a line with one value. So is each row of a one-column file."""
    if not any(are_split):
        return 0
    index = are_split.index(True)
    width, below = len(filled[index][1]), [cells for _, cells in filled[index + 1 :]]
    rows = sum(len(cells) > 1 for cells in below)
    is_set_apart = index > 0 and filled[index - 1][0] < filled[index][0] - 1
    is_padded = len(filled[0][1]) == width
    are_phrases = 2 * sum(" " in cells[0].strip() for _, cells in filled[:index]) > index
    is_table = 2 * rows > len(below) and (rows >= index or is_set_apart or are_phrases)
    return index if is_table or is_padded else 0


def _rows_above(header: Header, above: Sequence[Record], matches: Sequence[int], rows: HeaderDetector) -> list[int]:
    """Lines that are no titles: those that fit the header and look like its rows, and those under another header."""
    found: list[int] = []
    other_width, is_set_apart = None, bool(above) and above[-1][0] < header.line - 1
    for (line, cells), named in zip(above, matches, strict=False):
        under_names = header.cells_of(cells) if len(cells) in header.widths else None
        fits = under_names is not None and (found or rows.may_be_a_row(under_names, is_set_apart=is_set_apart))
        if named > 1 and not found:
            other_width = len(cells)
        elif fits or len(cells) == other_width:
            found.append(line)
    return found


def without_values_as_names(header: Header, declared: set[str], *, has_sensitive_columns: bool) -> Header:
    """Names are shown, so those of a header that may be a row are kept only if they are near a declared one."""
    may_be_undeclared = not header.matches and 0 < len(declared) < len(header.names)
    may_be_row = not header.is_sure and (has_sensitive_columns or may_be_undeclared or header.line in header.misplaced)

    def is_shown(name: str) -> bool:
        may_hold_rows = has_sensitive_columns and "\n" in name  # after a stray quote
        return not (may_be_row or may_hold_rows) or _is_near(name, declared)

    names = [name if is_shown(name) else f"column {at}" for at, name in enumerate(header.names, 1)]
    return replace(header, names=names)


def _is_near(name: str, declared: set[str]) -> bool:
    return name.lower() in declared or nearest(name, declared, 0.8) is not None


def refuse_duplicate_names(header: Header, file_name: str) -> None:
    for name, count in Counter(name.lower() for name in header.names).items():
        if count > 1:
            cause = f"its header, on line {header.line}, names the column {name!r} twice"
            raise CannotVerify(f"{file_name} cannot be read: {cause}")
