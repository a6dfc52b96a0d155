"""Read JSON Lines, or JSON that holds an array of rows, without holding the file in memory."""

import json
import re
from collections.abc import Iterator
from typing import Any, NoReturn, TextIO

from lakepact.errors import CannotVerify
from lakepact.sources.files.listing import DataFile
from lakepact.sources.files.opening import MAX_LINE, as_text, encoding_of, lines_of, suffix_of
from lakepact.sources.files.text.quoting import OnBadLine

_SPACE = re.compile(r"\s*")
_NEXT_OBJECT = re.compile(r"[ \t]*\{")
_LONE_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")


class Number(str):
    """A JSON number, as it was written: a float would round it."""

    __slots__ = ()


class RepeatedKey(ValueError):
    pass


def _not_json(word: str) -> NoReturn:
    raise ValueError(word)


def without_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        raise RepeatedKey
    return found


_DECODER = json.JSONDecoder(
    parse_int=Number, parse_float=Number, parse_constant=_not_json, object_pairs_hook=without_repeated_keys
)
_LENIENT = json.JSONDecoder(parse_int=str)


def decode(text: str) -> Any:
    """Raises ValueError."""
    try:
        value = _DECODER.decode(text)
    except RecursionError:
        raise ValueError("nested too deeply") from None
    if _LONE_SURROGATE_ESCAPE.search(text):
        json.dumps(value, ensure_ascii=False).encode()  # raises if half of a pair stands alone
    return value


def json_rows(file: DataFile, on_bad_line: OnBadLine, encoding: str = "") -> Iterator[tuple[int, dict[str, Any], str]]:
    """Each row with its line and its text."""
    encoding = encoding_of(file, encoding)
    with as_text(file, encoding) as text:
        start = text.read(MAX_LINE).lstrip()
    with as_text(file, encoding) as text:
        pieces = enumerate(lines_of(text, file), 1) if _is_one_per_line(start, file) else _Document(text, file).pieces()
        for line, piece in pieces:
            if piece.strip(" \t\n\x1a"):
                yield from _rows_in(piece, line, on_bad_line)


def _rows_in(piece: str, line: int, on_bad_line: OnBadLine) -> Iterator[tuple[int, dict[str, Any], str]]:
    try:
        row = decode(piece)
    except ValueError as error:
        if len(objects := _joined_objects(piece)) > 1:
            yield from (row for text in objects for row in _rows_in(text, line, on_bad_line))
        else:
            on_bad_line(line, "gives a key twice" if isinstance(error, RepeatedKey) else "is not JSON", piece)
    else:
        if isinstance(row, dict):
            yield line, row, piece
        else:
            on_bad_line(line, "is not a JSON object", piece)


def _joined_objects(line: str) -> list[str]:
    """Firehose writes objects with no line break between them. Empty if the line holds anything else."""
    found, at = list[str](), 0
    while opening := _NEXT_OBJECT.match(line, at):
        try:
            at = _LENIENT.raw_decode(line, opening.end() - 1)[1]
        except (ValueError, RecursionError):
            return []
        found.append(line[opening.end() - 1 : at])
    return [] if line[at:].strip() else found


def _is_one_per_line(start: str, file: DataFile) -> bool:
    """By its content where that tells, so that a file with the wrong extension is still read."""
    try:
        first, end = _LENIENT.raw_decode(start)
    except (ValueError, RecursionError):
        return not start.startswith("[") or (suffix_of(file) in (".jsonl", ".ndjson") and len(start) < MAX_LINE // 2)
    if isinstance(first, list):
        return bool(start[end:].strip()) and "\n" not in start[:end]
    is_one_long_line = len(start) > MAX_LINE // 2 and "\n" not in start and _NEXT_OBJECT.match(start, end)
    return "\n" not in start[:end] and not is_one_long_line


class _Document:
    """An array of values, or values one after another, each of which may span lines."""

    def __init__(self, text: TextIO, file: DataFile) -> None:
        self._text, self._file = text, file
        self._buffer, self._at, self._line = "", 0, 1

    def pieces(self) -> Iterator[tuple[int, str]]:
        if self._take("["):
            if not self._take("]"):
                yield self._value()
                while self._take(","):
                    yield self._value()
                if not self._take("]"):
                    raise self._broken()
            if self._peek():
                raise self._broken()
        while self._peek():
            yield self._value()

    def _peek(self) -> str:
        while True:
            if len(self._buffer) - self._at < MAX_LINE and (more := self._text.read(2 * MAX_LINE)):
                self._buffer, self._at = self._buffer[self._at :] + more, 0
            space = _SPACE.match(self._buffer, self._at)
            if not space or not space[0]:
                return self._buffer[self._at : self._at + 1]
            self._advance(space.end())

    def _advance(self, to: int) -> None:
        self._line += self._buffer.count("\n", self._at, to)
        self._at = to

    def _take(self, sign: str) -> bool:
        found = self._peek() == sign
        self._at += found
        return found

    def _value(self) -> tuple[int, str]:
        self._peek()
        line, start = self._line, self._at
        try:
            self._advance(_LENIENT.raw_decode(self._buffer, start)[1])
        except (json.JSONDecodeError, RecursionError) as error:
            self._advance(getattr(error, "pos", start))
            raise self._broken() from None
        return line, self._buffer[start : self._at]

    def _broken(self) -> CannotVerify:
        return CannotVerify(f"{self._file.name} is not valid JSON from line {self._line:,} on, or is cut short there")


class Spellings:
    """Names the keys of JSON objects. Case is ignored, unless one object has two keys that differ only in case."""

    def __init__(self) -> None:
        self.clashes: dict[str, dict[str, str]] = {}  # by folded key: each of its spellings, and the name for it

    def named(self, members: dict[str, Any]) -> dict[str, Any]:
        """Once a key has several spellings, objects that were named before must be named again."""
        found = {key.strip().lower() or "(no name)": value for key, value in members.items()}
        if len(found) < len(members):
            seen = set()
            for folded in map(_folded, members):
                if folded in seen:
                    self.clashes.setdefault(folded, {})
                seen.add(folded)
        if self.clashes:
            found = {self._name_of(key): value for key, value in members.items()}
        if len(found) < len(members):
            raise RepeatedKey
        return found

    def _name_of(self, key: str) -> str:
        folded = _folded(key)
        if (names := self.clashes.get(folded)) is None:
            return folded
        return names.setdefault(key, f"{folded} ({len(names) + 1})" if names else folded)


def _folded(key: str) -> str:
    return key.strip().lower() or "(no name)"
