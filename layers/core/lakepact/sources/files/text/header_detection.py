"""Tell a row from a title or a header, by how much it is like the rows below it."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby
from statistics import median

# Numbers, dates, times and codes, as against words.
_NUMERIC = re.compile(r"\W*\d[\W\dTZeE]*")
_ADDRESS = re.compile(r"[^@\s]+@[^@\s]+")
_COMPARED_ROWS = 30
_TITLE_CELLS = 2  # a label and its value, such as the day of the export
_OWN_DELIMITER = "\0"
# Titles may be labels with their values. Those are few, and their values are of several kinds.
_MOST_LABELS, _MOST_LABELLED_NUMBERS = 30, 3


def is_numeric(cell: str) -> bool:
    return bool(_NUMERIC.fullmatch(cell))


class HeaderDetector:
    def __init__(self, rows: Sequence[Sequence[str]]) -> None:
        self._rows = rows[:_COMPARED_ROWS]
        self._by_column: dict[tuple[re.Pattern[str], int], bool] = {}

    def is_numeric_column(self, column: int) -> bool:
        return self._mostly(_NUMERIC, column)

    def is_surely_a_row(self, cells: Sequence[str]) -> bool:
        """It has numbers or an email address where the rows do, and no words where they have numbers."""
        if not self._rows:
            return any(form.fullmatch(cell) for cell in cells for form in (_NUMERIC, _ADDRESS))
        agreeing = self._agreement(cells, _NUMERIC) + self._agreement(cells, _ADDRESS)
        return 2 * sum(agreeing) >= len(agreeing) > 0

    def may_be_a_row(self, cells: Sequence[str], *, is_set_apart: bool) -> bool:
        """True unless something marks it as a title. `is_set_apart` is for a blank line between it and the header."""
        filled = [at for at, cell in enumerate(cells) if cell.strip()]
        if not filled or (is_numeric(cells[filled[0]]) and self.is_numeric_column(filled[0])):
            return bool(filled)
        if (agreeing := self._agreement(cells, _NUMERIC)) and not any(agreeing):
            return False
        if len(filled) <= _TITLE_CELLS and len(filled) < (self._usually_filled or len(cells)):
            return False
        if len(filled) == 1:
            longest = max((len(cell.split()) for cell in self._column(filled[0])), default=1)
            return not is_set_apart and len(cells[filled[0]].split()) <= longest
        return True

    def _agreement(self, cells: Sequence[str], form: re.Pattern[str]) -> list[bool]:
        """For each filled cell of a column that mostly has the form, whether the cell has it."""
        return [bool(form.fullmatch(cell)) for at, cell in enumerate(cells) if cell.strip() and self._mostly(form, at)]

    def _mostly(self, form: re.Pattern[str], column: int) -> bool:
        if (form, column) not in self._by_column:
            values = self._column(column)
            self._by_column[form, column] = 2 * sum(bool(form.fullmatch(value)) for value in values) > len(values)
        return self._by_column[form, column]

    def _column(self, at: int) -> list[str]:
        return [row[at] for row in self._rows if at < len(row) and row[at].strip()]

    @cached_property
    def _usually_filled(self) -> float:
        return median([sum(bool(cell.strip()) for cell in row) for row in self._rows] or [0])


def rows_of_other_tables(above: Sequence[tuple[int, list[str]]], header_line: int, declared: set[str]) -> set[int]:
    """Tells titles above a header from the rows of another table, which has other columns or another delimiter."""
    found: set[int] = set()
    for delimiter in (_OWN_DELIMITER, *",;\t|"):
        split = [(line, _fields(cells, delimiter)) for line, cells in above]
        for width, run in groupby(split, key=lambda record: len(record[1])):
            if width > 1:
                found.update(_rows_in([*run], header_line, declared))
    return found


def _fields(cells: list[str], delimiter: str) -> list[str]:
    text = _OWN_DELIMITER.join(cells).strip(f"{_OWN_DELIMITER}{delimiter} ")
    return [field.strip(' "') for field in text.split(delimiter)]


def _rows_in(run: list[tuple[int, list[str]]], header_line: int, declared: set[str]) -> Iterator[int]:
    """Of lines that have as many fields each."""
    first = run[0][1]
    has_header = not any(map(is_numeric, first))
    rows = run[1:] if has_header else run
    numbered = sum(is_numeric(fields[0]) for _, fields in rows)
    has_numeric_column = any(
        all(map(is_numeric, column)) for column in zip(*(fields for _, fields in rows), strict=True)
    )
    if (
        len(declared & {*map(str.lower, first)}) > 1
        or numbered > 1
        or (numbered and has_header and run[-1][0] == header_line - 1)
        or len(rows) > (_MOST_LABELLED_NUMBERS if has_numeric_column else _MOST_LABELS)
    ):
        yield from (line for line, _ in rows)
