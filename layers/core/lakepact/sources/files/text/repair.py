"""Copy a CSV file for DuckDB block by block: well-formed blocks as they are, and only the others row by row."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from lakepact.sources.files.text.delimited import BlankLines, DelimitedFile
from lakepact.sources.files.text.quoting import OnBadLine
from lakepact.sources.files.text.well_formed import Block, NeedsStaging

PART = 1 << 23  # bytes. One thread reads each, since a thread that starts midway must guess whether a quote is open
_LONGEST_ROW = 1 << 20  # bytes


class Repair:
    """The copy keeps every row on its line: a row of nulls stands for each line that holds no row."""

    def __init__(self, grid: DelimitedFile, line_end: bytes, on_bad_line: OnBadLine) -> None:
        self.has_gaps = self.has_quoted_breaks = False
        self._grid, self._line_end, self._on_bad_line = grid, line_end, on_bad_line
        self._blanks = BlankLines(grid.header)
        self._line = grid.header.line  # the last that was read

    def texts(self, blocks: Iterator[Block]) -> Iterator[bytes]:
        """Whole rows, with line feeds for line ends."""
        for block in blocks:
            if block.is_well_formed:
                self._blanks.before_row()
                self._line += block.text.count(b"\n")
                self.has_quoted_breaks |= block.has_quoted_breaks
                yield block.text if self._line_end == b"\n" else block.text.replace(self._line_end, b"\n")
            elif len(self._grid.header.names) == 1:  # there, a row of nulls is a row
                raise NeedsStaging
            else:
                yield from self._rewritten(block, blocks)
        self._grid.empty_rows = self._blanks.skipped()

    def _rewritten(self, block: Block, later: Iterator[Block]) -> Iterator[bytes]:
        """A quote that is open at the block's end takes in later blocks, as far as it runs."""
        written = self._line
        lines, more = self._lines_of(block), map(self._lines_of, later)
        for line, cells in self._grid.rows_among(lines, self._blanks, self._on_bad_line, after=written, more=more):
            row = self._row(cells)
            yield self._gap(line - written - 1) + row
            written = line + row.count(b"\n") - 1
            self.has_quoted_breaks |= written > line
        yield self._gap(self._line - written)

    def _lines_of(self, block: Block) -> list[str]:
        lines = block.text.splitlines(keepends=True)
        self._line += len(lines)
        return [line.replace(self._line_end, b"\n").decode() for line in lines]

    def _row(self, cells: Sequence[str]) -> bytes:
        mark, delimiter = self._grid.quote or "", self._grid.delimiter
        row = (
            f"{mark}{(mark + delimiter + mark).join([cell.replace(mark, 2 * mark) for cell in cells])}{mark}\n".encode()
        )
        if len(row) > _LONGEST_ROW:
            raise NeedsStaging
        return row

    def _gap(self, lines: int) -> bytes:
        self.has_gaps |= lines > 0
        return (self._grid.delimiter * (len(self._grid.header.names) - 1) + "\n").encode() * lines


def write_parts(texts: Iterable[bytes], folder: Path) -> list[Path]:
    """Each part starts with a line to skip, or DuckDB would drop a byte order mark that starts a value."""
    parts, waiting, is_last = list[Path](), iter(texts), False
    while not is_last:
        parts.append(folder / f"part-{len(parts)}")
        with parts[-1].open("wb") as part:
            size, is_last = part.write(b"-\n"), True
            for text in waiting:
                if (size := size + part.write(text)) >= PART:
                    is_last = False
                    break
    return parts
