"""Blank lines below a header. Between the rows of a one-column file they are values; elsewhere they are counted."""

from collections.abc import Iterator, Sequence

from lakepact.sources.files.headers import Header


class BlankLines:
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
