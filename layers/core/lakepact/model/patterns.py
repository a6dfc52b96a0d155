"""ECMA-262 regular expressions, rewritten so that every engine reads them alike.

The engines disagree about `$`, `.`, `\\d`, `\\w`, `\\s` and `\\b`, so the rewritten pattern spells each of them out.
"""

import re
from dataclasses import dataclass

from lakepact.errors import CannotRun

Ranges = list[tuple[int, int]]

_WORD = "[0-9A-Z_a-z]"
WORD_BOUNDARY = f"(?:(?<={_WORD})(?!{_WORD})|(?<!{_WORD})(?={_WORD}))"
_INSIDE_OR_OUTSIDE_WORD = f"(?:(?<={_WORD})(?={_WORD})|(?<!{_WORD})(?!{_WORD}))"
_LAST = 0x10FFFF
_LINE_ENDS = [(0x0A, 0x0A), (0x0D, 0x0D), (0x2028, 0x2029)]
_SPACES = (0x20, 0xA0, 0x1680, 0x202F, 0x205F, 0x3000, 0xFEFF)
_CLASSES: dict[str, Ranges] = {
    "d": [(0x30, 0x39)],
    "w": [(0x30, 0x39), (0x41, 0x5A), (0x5F, 0x5F), (0x61, 0x7A)],
    "s": [(0x09, 0x0D), (0x2000, 0x200A), (0x2028, 0x2029), *((space, space) for space in _SPACES)],
}
_CONTROLS = {"t": 9, "n": 10, "v": 11, "f": 12, "r": 13}
_CATEGORY = re.compile(r"[pP]\{(L[ultmo]?|M[nce]?|N[dlo]?|P[cdseifo]?|S[mcko]?|Z[slp]?|C[cf])\}")
_QUANTIFIER = re.compile(r"(?:[*+?]|\{([0-9]{1,5})(,([0-9]{0,5}))?\})\??")
_CODE_POINT = re.compile(r"x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|u\{([0-9a-fA-F]{1,6})\}")
_LOW_SURROGATE = re.compile(r"\\u([dD][c-fC-F][0-9a-fA-F]{2})")
_GROUP = re.compile(r"\?(?:(:|=|!|<=|<!)|<([A-Za-z_$][\w$]*)>)")
_BACKREFERENCE = re.compile(r"([1-9][0-9]?)|k<([^>]+)>")
_POSIX_CLASS = re.compile(r"\[:[a-z]+:\]")
_MAX_DEPTH = 50
_MAX_LENGTH = 20_000
_MAX_REPEATS = 100_000  # a backtracking engine holds a copy of a group for each
_MAX_LINEAR_REPEATS = 1000  # RE2's limit, on the product of nested counts


@dataclass(frozen=True)
class Pattern:
    source: str
    rewritten: str
    needs_backtracking: bool  # for anything other than WORD_BOUNDARY, which RE2 has as \b


@dataclass(frozen=True)
class _Piece:
    text: str
    width: int | None = 1  # None if it varies
    repeats: int = 1


def read_pattern(source: str) -> Pattern:
    if len(source) > _MAX_LENGTH:
        raise CannotRun(f"the pattern is longer than {_MAX_LENGTH:,} characters")
    reader = _Reader(source)
    whole = _either(reader.alternatives(0))
    if reader.at < len(source):
        raise reader.problem("a ) has no (")
    if whole.repeats > _MAX_REPEATS:
        raise reader.problem(f"its nested counts multiply to more than {_MAX_REPEATS:,}")
    return Pattern(source, whole.text, reader.backtracks or whole.repeats > _MAX_LINEAR_REPEATS)


def literal_pattern(text: str) -> str:
    return "".join(_char(ord(char)) for char in text)


def for_python(rewritten: str) -> str:
    """Python spells a code point and the end of the text in its own way. A literal backslash is never doubled."""
    return re.sub(r"\\x\{(\w+)\}", lambda code: f"\\U{code[1]:0>8}", rewritten).replace(r"\z", r"\Z")


def _char(code: int) -> str:
    if code > 0x7F:
        return f"\\x{{{code:X}}}"
    char = chr(code)
    if char.isalnum() or char in "_ /:,@=%;<>!\"'":
        return char
    return f"\\{char}" if char.isprintable() and char != "\\" else f"\\x{code:02X}"


def _complement(ranges: Ranges) -> Ranges:
    gaps, start = [], 0
    for low, high in sorted([*ranges, (0xD800, 0xDFFF)]):
        if low > start:
            gaps.append((start, low - 1))
        start = max(start, high + 1)
    return [*gaps, (start, _LAST)] if start <= _LAST else gaps


def _members(ranges: Ranges) -> str:
    return "".join(_char(low) if low == high else f"{_char(low)}-{_char(high)}" for low, high in ranges)


def _either(branches: list[_Piece]) -> _Piece:
    widths = {branch.width for branch in branches}
    text = "|".join(branch.text for branch in branches)
    return _Piece(text, widths.pop() if len(widths) == 1 else None, max(branch.repeats for branch in branches))


class _Reader:
    def __init__(self, source: str) -> None:
        self.source = source
        self.at = 0
        self.backtracks = False
        self._groups: list[str | None] = []
        # The engines disagree about a reference to a group that took no part, so only these may be referred to.
        self._sure_groups: set[int] = set()

    def problem(self, what: str) -> CannotRun:
        return CannotRun(f"the pattern {self.source} cannot be used as ECMA-262: {what} (at character {self.at})")

    def _take(self, text: str) -> bool:
        found = self.source.startswith(text, self.at)
        self.at += len(text) * found
        return found

    def _match(self, regex: re.Pattern[str]) -> re.Match[str] | None:
        match = regex.match(self.source, self.at)
        self.at = match.end() if match else self.at
        return match

    def _next(self, if_none: str) -> str:
        if self.at == len(self.source):
            raise self.problem(if_none)
        self.at += 1
        return self.source[self.at - 1]

    def alternatives(self, depth: int) -> list[_Piece]:
        if depth > _MAX_DEPTH:
            raise self.problem("its groups are nested too deeply")
        sure = set(self._sure_groups)
        branches = [self._sequence(depth)]
        while self._take("|"):
            self._sure_groups = set(sure)
            branches.append(self._sequence(depth))
            self._sure_groups = set(sure)
        return branches

    def _sequence(self, depth: int) -> _Piece:
        pieces = []
        while self.at < len(self.source) and self.source[self.at] not in "|)":
            pieces.append(self._repeated(depth))
        widths = [piece.width for piece in pieces if piece.width is not None]
        width = sum(widths) if len(widths) == len(pieces) else None
        return _Piece(
            "".join(piece.text for piece in pieces), width, max((piece.repeats for piece in pieces), default=1)
        )

    def _repeated(self, depth: int) -> _Piece:
        sure = set(self._sure_groups)
        if self._match(_QUANTIFIER):
            raise self.problem("there is nothing to repeat")
        atom = self._atom(depth)
        quantifier = self._match(_QUANTIFIER)
        if not quantifier:
            return atom
        least = int(quantifier[1] or quantifier[0][0] == "+")
        most = int(quantifier[3] or least)
        if most < least or atom.width == 0:
            raise self.problem("the counts are out of order" if most < least else "there is nothing to repeat")
        if least == 0:
            self._sure_groups = sure
        if quantifier[1] and not quantifier[2]:  # Trino reads a{2}? as an optional a{2}, so the idle ? is left out
            return _Piece(f"{atom.text}{{{least}}}", atom.width and atom.width * least, atom.repeats * max(least, 1))
        return _Piece(atom.text + quantifier[0], None, atom.repeats * max(most, 1))

    def _atom(self, depth: int) -> _Piece:
        match self._next(""):
            case "^":
                return _Piece(r"\A", 0)
            case "$":
                return _Piece(r"\z", 0)
            case ".":
                return _Piece(f"[^{_members(_LINE_ENDS)}]")
            case "[":
                return _Piece(self._class())
            case "(":
                return self._group(depth)
            case "\\":
                return self._escaped_atom()
            case char:
                return _Piece(_char(ord(char)))

    def _group(self, depth: int) -> _Piece:
        opening = self._match(_GROUP)
        if not opening and self._take("?"):
            raise self.problem("flags and other (? forms are not part of it; for either case write [Aa]")
        kind, sure = opening and opening[1], set(self._sure_groups)
        if not kind:
            self._groups.append(opening[2] if opening else None)
        number = len(self._groups)
        branches = self.alternatives(depth + 1)
        if not self._take(")"):
            raise self.problem("a ( is not closed")
        inner = _either(branches)
        if not kind:
            self._sure_groups.add(number)
            return _Piece(f"({inner.text})", inner.width, inner.repeats)
        if kind == ":":
            return _Piece(f"(?:{inner.text})", inner.width, inner.repeats)
        if kind[0] == "<" and any(branch.width is None for branch in branches):
            raise self.problem("Athena needs a lookbehind of fixed length")
        self.backtracks = True
        self._sure_groups = self._sure_groups if kind == "=" else sure
        return _Piece(f"(?{kind}{inner.text})", 0, inner.repeats)

    def _escaped_atom(self) -> _Piece:
        if self._take("b"):
            return _Piece(WORD_BOUNDARY, 0)
        if self._take("B"):
            self.backtracks = True
            return _Piece(_INSIDE_OR_OUTSIDE_WORD, 0)
        if reference := self._match(_BACKREFERENCE):
            named = self._groups.index(reference[2]) + 1 if reference[2] in self._groups else 0
            number = int(reference[1] or named)
            if number not in self._sure_groups:
                raise self.problem("a backreference must name an earlier group that always takes part")
            self.backtracks = True
            return _Piece(f"(?:\\{number})", None)
        escaped = self._escape()
        return _Piece(_char(escaped) if isinstance(escaped, int) else f"[{escaped}]")

    def _escape(self) -> int | str:
        """One character, or the members of a class."""
        if category := self._match(_CATEGORY):
            return f"\\{category[0]}"
        if digits := self._match(_CODE_POINT):
            return self._code_point(int(digits[1] or digits[2] or digits[3], 16))
        char = self._next("it ends in a backslash")
        if ranges := _CLASSES.get(char.lower()):
            return _members(ranges if char.islower() else _complement(ranges))
        if char in _CONTROLS or char == "0":
            return _CONTROLS.get(char, 0)
        if char.isascii() and char.isalnum():
            fix = "; anchor with ^ and $" if char in "AZz" else ""
            raise self.problem(f"\\{char} is not supported{fix}")
        return ord(char)

    def _code_point(self, code: int) -> int:
        if 0xD800 <= code <= 0xDBFF and (low := self._match(_LOW_SURROGATE)):
            return 0x10000 + ((code - 0xD800) << 10) + int(low[1], 16) - 0xDC00
        if 0xD800 <= code <= 0xDFFF or code > _LAST:
            raise self.problem(f"U+{code:X} is not a character")
        return code

    def _class(self) -> str:
        negated, members = self._take("^"), ""
        while not self._take("]"):
            low = self._class_member()
            if isinstance(low, int) and not self.source.startswith("-]", self.at) and self._take("-"):
                high = self._class_member()
                if isinstance(high, int) and high < low:
                    raise self.problem("a range is out of order")
                members += _members([(low, high)]) if isinstance(high, int) else f"{_char(low)}\\-{high}"
            else:
                members += _char(low) if isinstance(low, int) else low
        if not members:  # [] matches nothing, and [^] anything
            negated, members = not negated, _members([(0, _LAST)])
        return f"[{'^' * negated}{members}]"

    def _class_member(self) -> int | str:
        if self._match(_POSIX_CLASS):
            raise self.problem("it has no POSIX classes; write a range such as A-Za-z")
        char = self._next("a [ is not closed")
        if char != "\\":
            return ord(char)
        return 8 if self._take("b") else self._escape()
