"""Tell titles above a header from the rows of another table, which has other columns or another delimiter."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from lakepact.sources.files.header_detection import is_figure

_OWN_DELIMITER = "\0"
# Titles may be labels with their values. Those are few, and their values are of several kinds.
_MOST_LABELS, _MOST_LABELLED_FIGURES = 30, 3


def rows_of_other_tables(above: Sequence[tuple[int, list[str]]], header_line: int, declared: set[str]) -> set[int]:
    found: set[int] = set()
    for delimiter in (_OWN_DELIMITER, *",;\t|"):
        split = [(line, _fields(cells, delimiter)) for line, cells in above]
        for width, run in groupby(split, key=lambda each: len(each[1])):
            if width > 1:
                found.update(_rows_in([*run], header_line, declared))
    return found


def _fields(cells: list[str], delimiter: str) -> list[str]:
    text = _OWN_DELIMITER.join(cells).strip(f"{_OWN_DELIMITER}{delimiter} ")
    return [each.strip(' "') for each in text.split(delimiter)]


def _rows_in(run: list[tuple[int, list[str]]], header_line: int, declared: set[str]) -> Iterator[int]:
    """Of lines that have as many fields each."""
    first = run[0][1]
    has_header = not any(map(is_figure, first))
    rows = run[1:] if has_header else run
    numbered = sum(is_figure(fields[0]) for _, fields in rows)
    has_figures = any(all(map(is_figure, column)) for column in zip(*(fields for _, fields in rows), strict=True))
    if (
        len(declared & {*map(str.lower, first)}) > 1
        or numbered > 1
        or (numbered and has_header and run[-1][0] == header_line - 1)
        or len(rows) > (_MOST_LABELLED_FIGURES if has_figures else _MOST_LABELS)
    ):
        yield from (line for line, _ in rows)
