"""Prove that a block of a CSV file is so plain that every reader takes it alike: whole rows, and no line to skip.

Only delimiters, quotes and line ends are looked at, so it costs a fraction of parsing the block.
"""

import os
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from io import BufferedReader

import duckdb

from lakepact.model.patterns import literal_pattern
from lakepact.sources.files.text.headers import Header
from lakepact.sources.files.text.quoting import records
from lakepact.sql.builder import sql, string

BLOCK = 1 << 19  # bytes. It stays in the processor's cache, and DuckDB takes a row three times as long

_THREADS = min(4, os.cpu_count() or 1)
_BLANKS = " \t\r\x1a\u00a0"

# Connecting takes longer than checking most files, so it is done only for quotes, and once for a set of files.
Connect = Callable[[], duckdb.DuckDBPyConnection]


class NeedsStaging(Exception):
    """The file cannot be taken block by block."""


@dataclass(frozen=True)
class Block:
    """Whole lines. What is known of them holds only if no quote is open where they start."""

    text: bytes
    is_well_formed: bool
    has_quoted_breaks: bool = False


class Grammar:
    """Of a well-formed file with this header."""

    def __init__(self, connect: Connect, delimiter: str, quote: str | None, line_end: bytes, header: Header) -> None:
        self._connect, self._header, self._width = connect, header, len(header.names)
        self._delimiter, self._quote, self.line_end = delimiter.encode(), (quote or "").encode(), line_end
        self._other_bytes = bytes(set(range(256)) - set(self._delimiter + self._quote + b"\r\n\0"))
        words = {word for name in header.written for word in re.findall(rb"\w+", name.encode().lower())}
        self._words = sorted(words, key=len, reverse=True)
        self._letters = {bytes([letter]) for word in self._words for letter in word}
        blanks, signs = re.escape(_BLANKS.replace(delimiter, "").encode()), re.escape(self._delimiter + self._quote)
        # Among whole rows of several columns, a line with no delimiter and no quote lies inside a value.
        first_sign = b"[%s]*+[%s]" % (blanks, signs) if self._width > 1 else b""
        self._blank_row = re.compile(b"\n%s[%s%s]*+\n" % (first_sign, blanks, signs))
        comma, mark, end = map(literal_pattern, (delimiter, quote or "", line_end.decode()))
        unquoted = rf"[^{comma}{mark}\r\n\x00]*"
        # A quote opens at the start of a field and closes at its end, or is one of a doubled pair.
        on_one_line = rf"(?:{unquoted}|(?:{mark}[^{mark}\r\n\x00]*{mark})+)" if quote else unquoted
        field = rf"(?:{unquoted}|(?:{mark}(?:[^{mark}\r\x00]|{end})*{mark})+)"
        self._any_lines = f"(?:{on_one_line}(?:{comma}{on_one_line})*{end})*"
        self._whole_rows = f"(?:{comma.join([field] * self._width)}{end})*"
        self._row = re.compile(rf"(?:[^{mark}\n]++|{mark}[^{mark}]*+{mark})*+\n".encode()) if quote else None

    def allows_head(self, lines: list[bytes]) -> bool:
        """The header and the lines above it."""
        are_whole = all(line.endswith(self.line_end) for line in lines)
        return are_whole and re.fullmatch(self._any_lines, b"".join(lines).decode()) is not None

    def cut(self, file: BufferedReader) -> Iterator[bytes]:
        """Into whole lines, and outside quotes where that is within reach."""
        while text := file.read(BLOCK) + _rest_of_line(file):
            if self._seems_open(text):
                text += self._rest_of_quote(file)
            text += b"" if text.endswith(b"\n") else self.line_end
            # In a file of one column, the empty lines that end it may be nulls.
            if self._width > 1 and not file.peek(1):
                rows = text.rstrip(b"\r\n")
                if not text[len(rows) :].replace(self.line_end, b""):
                    text = rows and rows + self.line_end
            if text:
                yield text

    def _rest_of_quote(self, file: BufferedReader) -> bytes:
        rest = bytearray()
        while len(rest) < BLOCK // 2 and (line := _rest_of_line(file)):
            rest += line
            if self._quote in line and not self._seems_open(line):
                break
        return bytes(rest)

    def _seems_open(self, text: bytes) -> bool:
        """Judged by the last quote alone. Counting quotes would be wrong for ever after a stray one."""
        after = text.rfind(self._quote) + 1 if self._quote else 0
        return after > 0 and text[after : after + 1] not in self._delimiter + b"\r\n"

    def judge_each(self, texts: Iterable[bytes]) -> Iterator[Block]:
        with ThreadPoolExecutor(_THREADS) as pool:  # DuckDB lets go of the interpreter's lock
            started = deque[Future[Block]]()
            for text in texts:
                started.append(pool.submit(self._judge, text))
                if len(started) > 2 * _THREADS:
                    yield started.popleft().result()
            yield from (future.result() for future in started)

    def _judge(self, text: bytes) -> Block:
        """Raises UnicodeDecodeError unless it is UTF-8."""
        signs, open_lines = text.translate(None, self._other_bytes), list[bytes]()
        if self._quote and self._quote in signs:
            lines = signs.split(b"\n")
            odd = {line for line in set(lines) if line.count(self._quote) % 2}
            open_lines = [*filter(odd.__contains__, lines)] if odd else []
            are_rows = self._are_quoted_rows(text) and not self._may_have_stray_quotes(open_lines)
        else:
            are_rows = self._are_unquoted_rows(text, signs)
        has_breaks = bool(open_lines)
        is_well_formed = are_rows and not (self._may_have_blank_row(text) or self._repeats_header(text, has_breaks))
        return Block(text, is_well_formed, has_breaks)

    def _are_unquoted_rows(self, text: bytes, signs: bytes) -> bool:
        """With its values deleted, each row must be the same. That is several times as fast as the pattern."""
        if not text.isascii():
            text.decode()
        empty_row = self._delimiter * (self._width - 1) + self.line_end
        rows = len(signs) // len(empty_row)
        return signs == empty_row * rows and (self.line_end == b"\n" or text.count(self.line_end) == rows)

    def _are_quoted_rows(self, text: bytes) -> bool:
        query = sql("SELECT regexp_full_match(?, {})", string(self._whole_rows))
        with self._connect().cursor() as cursor:
            return cursor.execute(query.text, [text.decode()]).fetchall() == [(True,)]

    def _may_have_stray_quotes(self, open_lines: list[bytes]) -> bool:
        """Whether the first and the last line of some row each have enough delimiters to be a row alone."""
        full = {line for line in set(open_lines) if line.count(self._delimiter) >= self._width - 1}
        return bool(full) and any(map(full.issuperset, zip(open_lines[::2], open_lines[1::2], strict=False)))

    def _may_have_blank_row(self, text: bytes) -> bool:
        return bool(self._blank_row.match(b"\n" + text[: text.index(b"\n") + 1]) or self._blank_row.search(text))

    def _repeats_header(self, text: bytes, has_quoted_breaks: bool) -> bool:
        """Most blocks lack some letter or some name altogether, which is quick to see."""
        if not all(letter in text or letter.upper() in text for letter in self._letters):
            return False
        lowered = text.lower()
        if not all(word in lowered for word in self._words):
            return False
        rows = self._row.findall(text) if self._row and has_quoted_breaks else text.splitlines(keepends=True)
        for word in self._words:
            rows = [row for row in rows if word in row.lower()]
        texts = (row.replace(self.line_end, b"\n").decode() for row in rows)
        found = records(texts, self._delimiter.decode(), self._quote.decode() or None, lambda *_: None)
        return any(cells and self._header.is_repeated_in(cells) for _, cells in found)


def _rest_of_line(file: BufferedReader) -> bytes:
    if len(line := file.readline(BLOCK)) == BLOCK:
        raise NeedsStaging
    return line
