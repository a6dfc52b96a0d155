"""Split lines into fields, so that a stray quote never swallows the rows below it."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Protocol

from lakepact.sources.files.opening import MAX_LINE
from lakepact.sources.files.text.headers import Header, Record, is_blank

_IF_UNQUOTED = "if the file does not quote its fields, set lakepact.quote to none"
_STRAY_QUOTE = (
    "opens a quote that runs on to line {:,}, though the lines look like whole rows; "
    f"{_IF_UNQUOTED}, or, if this is one field, to '\"'"
)


class OnBadLine(Protocol):
    def __call__(self, line: int, cause: str, text: str = "", /) -> None: ...


@dataclass(frozen=True)
class StrayQuotes:
    """Tells a stray quote from a field that has line breaks, where the contract does not name the quote."""

    delimiter: str
    header: Header

    def joined(self, line: int, texts: list[str], cells: list[str]) -> bool:
        """Whether the lines would be whole rows by themselves. A few ragged ones among them do not hide that."""
        if line < self.header.line or not (self._is_whole(texts[0]) and self._is_whole(texts[-1])):
            return False
        between = [self._is_whole(text) for text in texts[1:-1] if not is_blank([text])]
        if between:
            return 2 * sum(between) > len(between)
        # Only a writer that quotes its fields doubles a quote in the middle of one.
        field = "".join(cell for cell in cells if "\n" in cell or "\r" in cell)
        return not any('"' in piece and piece != '"' for piece in re.split(f"[{self._sign}\r\n]", field))

    def _is_whole(self, text: str) -> bool:
        """With its quotes as plain text, or with all but the stray one as quotes."""
        inside = f"[^{self._sign}\r\n]"
        unquoted = re.sub(f'(?<!{inside}) ?"(?:[^"]|"")*+"(?!{inside})', "", text)
        readings = (reading.rstrip("\r\n").split(self.delimiter) for reading in (text, unquoted))
        return any(len(cells) in self.header.widths and self.header.cells_of(cells) is not None for cells in readings)

    @property
    def _sign(self) -> str:
        return re.escape(self.delimiter)


def records(
    lines: Iterable[str],
    delimiter: str,
    quote: str | None,
    on_bad_line: OnBadLine,
    strays: StrayQuotes | None = None,
    *,
    is_spaced: bool = False,
    after: int = 0,
    more: Iterator[list[str]] | None = None,
) -> Iterator[Record]:
    """After a quote that is never closed, reading goes on at the next line, so that it swallows no row.

    Lines that are a part of a file follow the line `after`, and `more` gives the next parts when a quote runs on.
    """
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    waiting, source, line = deque[str](), iter(lines), after
    never_closed = 0  # a quote left open by a line before this one would run into the same fault as an earlier did
    while (text := waiting.popleft() if waiting else next(source, None)) is not None:
        line += 1
        if quote is None or quote not in text:
            cells = bare.split(delimiter) if (bare := text.rstrip("\r\n")) else []
            yield line, [cell.lstrip(" ") for cell in cells] if is_spaced else cells
            continue
        taken = [text]
        feed = [text] if line < never_closed else _feeding(taken, waiting, source, more)
        try:
            cells = next(
                csv.reader(feed, delimiter=delimiter, quotechar=quote, skipinitialspace=is_spaced, strict=True)
            )
        except csv.Error as error:
            is_open = len(taken) > 1 or "end of data" in str(error)
            cause = "ends inside a quote" if is_open else "has text after a closing quote"
            on_bad_line(line, f"{cause}; {_IF_UNQUOTED}", text.rstrip("\r\n"))
            waiting.extendleft(reversed(taken[1:]))
            never_closed = max(never_closed, line + len(taken) - 1)
            continue
        if len(taken) > 1 and strays and strays.joined(line, taken, cells):
            # None of them is passed on: if they are one field after all, its pieces would land in other columns.
            for number, written in enumerate(taken, line):
                if written.rstrip("\r\n"):
                    on_bad_line(number, _STRAY_QUOTE.format(line + len(taken) - 1), written.rstrip("\r\n"))
        else:
            yield line, cells
        line += len(taken) - 1


def _feeding(
    taken: list[str], waiting: deque[str], source: Iterator[str], more: Iterator[list[str]] | None
) -> Iterator[str]:
    yield taken[0]
    size = len(taken[0])
    while size < MAX_LINE:
        if not waiting:
            waiting.extend([*islice(source, 1)] or (next(more, ()) if more else ()))
        if not waiting:
            return
        taken.append(waiting.popleft())
        size += len(taken[-1])
        yield taken[-1]
