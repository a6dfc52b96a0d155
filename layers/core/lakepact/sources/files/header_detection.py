"""Tell a row from a title or a header, by how much it is like the rows below it."""

import re
from collections.abc import Sequence
from functools import cached_property
from statistics import median

# Numbers, dates, times and codes, as against words.
_FIGURES = re.compile(r"\W*\d[\W\dTZeE]*")
_ADDRESS = re.compile(r"[^@\s]+@[^@\s]+")
_COMPARED_ROWS = 30
_TITLE_CELLS = 2  # a label and its value, such as the day of the export


def is_figure(cell: str) -> bool:
    return bool(_FIGURES.fullmatch(cell))


class HeaderDetector:
    def __init__(self, rows: Sequence[Sequence[str]]) -> None:
        self._rows = rows[:_COMPARED_ROWS]
        self._known: dict[tuple[re.Pattern[str], int], bool] = {}

    def holds_figures(self, column: int) -> bool:
        return self._mostly(_FIGURES, column)

    def is_surely_one(self, cells: Sequence[str]) -> bool:
        """It has figures, or an address, where the rows do, and has no words where they have figures."""
        if not self._rows:
            return any(form.fullmatch(cell) for cell in cells for form in (_FIGURES, _ADDRESS))
        agreeing = self._agreement(cells, _FIGURES) + self._agreement(cells, _ADDRESS)
        return 2 * sum(agreeing) >= len(agreeing) > 0

    def may_be_one(self, cells: Sequence[str], *, is_set_apart: bool) -> bool:
        """True unless something marks it as a title. `is_set_apart` is for a blank line between it and the header."""
        filled = [at for at, cell in enumerate(cells) if cell.strip()]
        if not filled or (is_figure(cells[filled[0]]) and self.holds_figures(filled[0])):
            return bool(filled)
        if (agreeing := self._agreement(cells, _FIGURES)) and not any(agreeing):
            return False
        if len(filled) <= _TITLE_CELLS and len(filled) < (self._usually_filled or len(cells)):
            return False
        if len(filled) == 1:
            longest = max((len(each.split()) for each in self._column(filled[0])), default=1)
            return not is_set_apart and len(cells[filled[0]].split()) <= longest
        return True

    def _agreement(self, cells: Sequence[str], form: re.Pattern[str]) -> list[bool]:
        """For each filled cell of a column that mostly has the form, whether the cell has it."""
        return [bool(form.fullmatch(cell)) for at, cell in enumerate(cells) if cell.strip() and self._mostly(form, at)]

    def _mostly(self, form: re.Pattern[str], column: int) -> bool:
        if (form, column) not in self._known:
            values = self._column(column)
            self._known[form, column] = 2 * sum(bool(form.fullmatch(value)) for value in values) > len(values)
        return self._known[form, column]

    def _column(self, at: int) -> list[str]:
        return [row[at] for row in self._rows if at < len(row) and row[at].strip()]

    @cached_property
    def _usually_filled(self) -> float:
        return median([sum(bool(cell.strip()) for cell in row) for row in self._rows] or [0])
