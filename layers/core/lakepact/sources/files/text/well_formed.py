"""Prove that a CSV file is so plain that every reader takes it alike: one row on each line, and no line to skip.

Only delimiters, quotes and line ends are looked at, a block at a time, so it costs a fraction of parsing the file.
"""

import os
import re
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import IO

import duckdb

from lakepact.model.patterns import literal_pattern
from lakepact.sources.files.text.headers import Header
from lakepact.sources.files.text.quoting import records
from lakepact.sql.builder import sql, string

BLOCK = 1 << 19  # bytes. It stays in the processor's cache, and no line that DuckDB is given is over twice as long

_THREADS = min(4, os.cpu_count() or 1)
_BLANKS = " \t\r\x1a\u00a0"

# Connecting takes longer than checking most files, so it is done only for quotes, and once for a set of files.
Connect = Callable[[], duckdb.DuckDBPyConnection]


class _NotPlain(Exception):
    pass


def plain_line_end(path: Path, delimiter: str, quote: str | None, header: Header, connect: Connect) -> str | None:
    """The file's one kind of line end; None unless it is UTF-8, and all below the header are whole rows."""
    # DuckDB refuses the pattern for a file of very many columns. Such a file is staged, like any that is not plain.
    with path.open("rb") as file, suppress(_NotPlain, UnicodeDecodeError, duckdb.Error):
        head = [file.readline(BLOCK) for _ in range(header.line)]
        line_end = b"\r\n" if head[0].endswith(b"\r\n") else b"\n"
        _require(all(line.endswith(line_end) for line in head))
        grammar = _Grammar(connect, delimiter, quote, line_end, header)
        grammar.check_head(b"".join(head))
        with ThreadPoolExecutor(_THREADS) as pool:  # DuckDB lets go of the interpreter's lock
            started = deque[Future[None]]()
            for block in _blocks(file, line_end, may_end_blank=len(header.names) > 1):
                started.append(pool.submit(grammar.check_rows, block))
                if len(started) > 2 * _THREADS:
                    started.popleft().result()
            for future in started:
                future.result()
        return line_end.decode()
    return None


def _require(condition: object) -> None:
    if not condition:
        raise _NotPlain


def _blocks(file: IO[bytes], line_end: bytes, *, may_end_blank: bool) -> Iterator[bytes]:
    """Of whole lines. In a file of one column, DuckDB would take the empty lines that end it for nulls."""
    while block := file.read(BLOCK) + (rest := file.readline(BLOCK)):
        _require(len(rest) < BLOCK)
        if not block.endswith(b"\n"):
            _require(not block.endswith(b"\r"))
            block += line_end
        if may_end_blank and block.endswith(2 * line_end):
            _require(not file.read(1))
            rows = block.rstrip(b"\r\n")
            _require(not block[len(rows) :].replace(line_end, b""))
            block = rows + line_end
        yield block


class _Grammar:
    """Of a plain file's lines. Its checks take whole lines, and raise _NotPlain or UnicodeDecodeError."""

    def __init__(self, connect: Connect, delimiter: str, quote: str | None, line_end: bytes, header: Header) -> None:
        self._connect, self._header = connect, header
        self._delimiter, self._quote, self._line_end = delimiter, quote, line_end
        self._other_bytes = bytes(set(range(256)) - set(f"{delimiter}{quote or ''}\r\n\0".encode()))
        self._blank_line = re.compile(b"\n[%s]*+\n" % re.escape(f"{_BLANKS}{delimiter}{quote or ''}".encode()))
        comma, mark, end = map(literal_pattern, (delimiter, quote or "", line_end.decode()))
        # A quote opens at the start of a field and closes at its end, or is one of a doubled pair.
        quoted = rf"|(?:{mark}[^{mark}\r\n\x00]*{mark})+" if quote else ""
        field = rf"(?:[^{comma}{mark}\r\n\x00]*{quoted})"
        self._any_lines = f"(?:{field}(?:{comma}{field})*{end})*"
        self._whole_rows = f"(?:{comma.join([field] * len(header.names))}{end})*"

    def check_head(self, block: bytes) -> None:
        _require(re.fullmatch(self._any_lines, block.decode()))

    def check_rows(self, block: bytes) -> None:
        if self._quote and self._quote.encode() in block:
            self._check_quoted_rows(block)
        else:
            self._check_unquoted_rows(block)
        _require(not self._blank_line.search(b"\n" + block))
        suspects = _lines_with_every_name(block, self._header)
        for _, cells in records(suspects, self._delimiter, self._quote, lambda *_: None):
            _require(not (cells and self._header.is_repeated_in(cells)))

    def _check_unquoted_rows(self, block: bytes) -> None:
        """With its values deleted, each row must be the same. That is several times as fast as the pattern."""
        if not block.isascii():
            block.decode()
        empty_row = self._delimiter.encode() * (len(self._header.names) - 1) + self._line_end
        separators = block.translate(None, self._other_bytes)
        rows = len(separators) // len(empty_row)
        _require(separators == empty_row * rows)
        _require(self._line_end == b"\n" or block.count(self._line_end) == rows)

    def _check_quoted_rows(self, block: bytes) -> None:
        query = sql("SELECT regexp_full_match(?, {})", string(self._whole_rows))
        with self._connect().cursor() as cursor:
            _require(cursor.execute(query.text, [block.decode()]).fetchall() == [(True,)])


def _lines_with_every_name(block: bytes, header: Header) -> list[str]:
    """Those that could repeat the header. Most blocks lack some name altogether, which is quick to see."""
    words = {word for name in header.written for word in re.findall(rb"\w+", name.encode().lower())}
    lowered, words_by_length = block.lower(), sorted(words, key=len, reverse=True)
    if not all(word in lowered for word in words_by_length):
        return []
    lines = block.splitlines()
    for word in words_by_length:
        lines = [line for line in lines if word in line.lower()]
    return [f"{line.decode()}\n" for line in lines]
