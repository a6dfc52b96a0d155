"""Prove that a CSV file is so plain that every reader takes it alike: one row on each line, and no line to skip.

It is told from the places of four bytes, a block at a time, so it costs a fraction of parsing the file.
"""

import os
import re
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import NDArray

from lakepact.sources.files.headers import Header
from lakepact.sources.files.quoting import records

BLOCK = 1 << 19  # bytes. It stays in the processor's cache, and no line that DuckDB is given is over twice as long

_THREADS = min(4, os.cpu_count() or 1)
_LF, _CR = b"\n\r"
_BLANKS = " \t\r\x1a\u00a0".encode()

Places = NDArray[np.intp]


class _NotPlain(Exception):
    pass


def plain_line_end(path: Path, delimiter: str, quote: str | None, header: Header) -> str | None:
    """The file's one kind of line end; None unless it is UTF-8, and all below the header are whole rows."""
    with path.open("rb") as file, suppress(_NotPlain, UnicodeDecodeError):
        head = [file.readline(BLOCK) for _ in range(header.line)]
        line_end = b"\r\n" if head[0].endswith(b"\r\n") else b"\n"
        _require(all(line.endswith(line_end) for line in head))
        _separators(b"".join(head), ord(delimiter), quote, line_end)
        check = partial(_check_rows, delimiter=delimiter, quote=quote, header=header, line_end=line_end)
        with ThreadPoolExecutor(_THREADS) as pool:  # numpy lets go of the interpreter's lock
            started = deque[Future[None]]()
            for block in _blocks(file, line_end, may_end_blank=len(header.names) > 1):
                started.append(pool.submit(check, block))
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


def _separators(block: bytes, delimiter: int, quote: str | None, line_end: bytes) -> tuple[Places, Places]:
    """Where its lines end, and where the delimiters outside quotes are."""
    if not block.isascii():
        block.decode()
    data = np.frombuffer(block, np.uint8)
    ends, delimiters = np.flatnonzero(data == _LF), np.flatnonzero(data == delimiter)
    _require(b"\0" not in block)
    if line_end == b"\n":
        _require(b"\r" not in block)
    else:
        _require(np.count_nonzero(data == _CR) == len(ends) and (data[ends - 1] == _CR).all())
    if quote is None or quote.encode() not in block:
        return ends, delimiters
    is_quote = data == ord(quote)
    quotes, is_inside = np.flatnonzero(is_quote), np.logical_xor.accumulate(is_quote)
    _require(not is_inside[ends].any())
    # A quote opens at the start of a field and closes at its end, or is one of a doubled pair.
    may_touch = np.zeros(256, bool)
    may_touch[[delimiter, _LF, _CR, ord(quote)]] = True
    _require(may_touch[data[quotes[0::2] - 1]].all() and may_touch[data[quotes[1::2] + 1]].all())
    return ends, delimiters[~is_inside[delimiters]]


def _check_rows(block: bytes, delimiter: str, quote: str | None, header: Header, line_end: bytes) -> None:
    ends, delimiters = _separators(block, ord(delimiter), quote, line_end)
    width = len(header.names)
    starts = np.concatenate(([0], ends[:-1] + 1))
    _require(len(delimiters) == len(ends) * (width - 1))
    if width > 1:
        by_line = delimiters.reshape(len(ends), width - 1)
        _require((by_line[:, 0] >= starts).all() and (by_line[:, -1] < ends).all())
    blanks = _BLANKS + f"{delimiter}{quote or ''}".encode()
    if np.isin(np.frombuffer(block, np.uint8)[starts], [*blanks, _LF], kind="table").any():
        _require(b"\n\n" not in b"\n" + block.translate(None, blanks))
    for _, cells in records(_lines_with_every_name(block, header), delimiter, quote, lambda *_: None):
        _require(not (cells and header.is_repeated_in(cells)))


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
