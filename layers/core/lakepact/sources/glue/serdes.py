"""A CSV table's lines, split as its SerDe splits them, so that DuckDB sees the rows that Athena would."""

import csv
import re
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from lakepact.sources.files.listing import DataFile
from lakepact.sources.files.opening import as_text, lines_of
from lakepact.sources.files.text.delimited import BlankLines, DelimitedFile, FixedLayout
from lakepact.sources.files.text.headers import REPEATED_HEADER, Record, is_blank
from lakepact.sources.files.text.quoting import OnBadLine
from lakepact.sources.glue.epoch_columns import as_iso
from lakepact.words import counted


@dataclass(frozen=True)
class CsvSerde:
    layout: FixedLayout
    escape: str | None
    null: str | None
    footer_lines: int

    @staticmethod
    def of(names: Sequence[str], settings: Mapping[str, str], *, is_quoted: bool) -> "CsvSerde":
        header, footer = (_count(settings.get(f"skip.{end}.line.count", "")) for end in ("header", "footer"))
        if is_quoted:
            delimiter, quote = settings.get("separatorChar") or ",", settings.get("quoteChar") or '"'
            escape = settings.get("escapeChar", "")[:1].replace('"', "") or "\\"  # Hive takes " to mean the default
            return CsvSerde(FixedLayout([*names], delimiter[0], quote[0], header), escape, None, footer)
        delimiter = settings.get("field.delim") or settings.get("serialization.format") or "1"
        delimiter = chr(int(delimiter)) if 0 < _count(delimiter) < 128 else delimiter[0]
        escape, null = settings.get("escape.delim", "")[:1], settings.get("serialization.null.format", "\\N")
        return CsvSerde(FixedLayout([*names], delimiter, None, header), escape or None, null, footer)

    def cells(self, line: str) -> list[str] | None:
        """None if it ends inside a quote: no SerDe reads on into the next line."""
        delimiter, quote = self.layout.delimiter, self.layout.quote
        if not any(mark and mark in line for mark in (quote, self.escape)):
            return line.split(delimiter)
        escaped = line if quote else line.replace(f"{self.escape}N", f"{self.escape}{self.escape}N")
        lines = iter([escaped.removesuffix(self.escape or ""), ""])
        reader = csv.reader(lines, delimiter=delimiter, quotechar=quote, escapechar=self.escape)
        cells = next(reader)
        return cells if reader.line_num == 1 else None

    @cached_property
    def header_names(self) -> list[str]:
        """What a line that repeats the header holds, loosely. In one column, that may as well be a value."""
        names = self.layout.names
        return [*map(normalized_name, names)] if self.layout.skipped_lines and len(names) > 1 else []

    def is_header(self, cells: Sequence[str]) -> bool:
        names = self.header_names
        return 0 < len(names) <= len(cells) and all(map(str.__eq__, map(normalized_name, cells), names))

    def is_padded(self, head: bytes) -> bool:
        """Whether empty fields follow the columns in a file's first line."""
        first = next(iter(head.decode("utf-8-sig", errors="replace").splitlines()), "")
        beyond = (self.cells(first) or [])[len(self.layout.names) :]
        return bool(beyond) and not any(beyond)


class SerdeFile(DelimitedFile):
    def __init__(
        self, file: DataFile, serde: CsvSerde, units: Mapping[str, str], *, encoding: str, is_padded: bool
    ) -> None:
        super().__init__(file, set(), decimal_comma=False, encoding=encoding, fixed=serde.layout)
        self._serde, self._is_padded = serde, is_padded
        self._units = [units.get(name) for name in serde.layout.names]

    def rows(self, on_bad_line: OnBadLine) -> Iterator[Record]:
        width, blanks = len(self._serde.layout.names), BlankLines(self.header)
        for number, line in self._body():
            cells = self._serde.cells(line)
            if cells is not None and is_blank(cells) and not (width == 1 and line and cells == [""]):
                blanks.add(number, cells)  # a lone "" is a null wherever it is
                continue
            if blanks.are_waiting:
                yield from blanks.before_row()
            if cells is None:
                on_bad_line(number, "ends inside a quote")
            elif self._serde.is_header(cells):
                on_bad_line(number, REPEATED_HEADER)
            elif len(cells) == width or (self._is_padded and cells[width : width + 1] == [""]):
                pairs = zip(cells, self._units, strict=False)
                yield number, ["" if cell == self._serde.null else as_iso(cell, unit) for cell, unit in pairs]
            else:
                on_bad_line(number, f"has {counted(len(cells), 'field')} where the table has {width}")
        self.empty_rows = blanks.skipped()

    def _body(self) -> Iterator[tuple[int, str]]:
        held = deque[tuple[int, str]]()
        with as_text(self.file, self.encoding) as text:
            for number, line in enumerate(lines_of(text, self.file), 1):
                if number > self._serde.layout.skipped_lines:
                    held.append((number, line.removesuffix("\n")))
                if len(held) > self._serde.footer_lines:
                    yield held.popleft()


def normalized_name(name: str) -> str:
    """A crawler turns `Order Id` into `order_id`."""
    return re.sub(r"[\W_]", "", name.lower())


def _count(text: str) -> int:
    return int(text) if text.isdecimal() else 0
