"""YAML or JSON text to a tree of nodes.

PyYAML only tokenises here. Its own loader follows YAML 1.1, where `NO` is false, `007` is octal and a repeated key
silently wins, so the tree is built from its events with YAML 1.2's rules.
"""

import codecs
import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import yaml

from lakepact.documents.node import Node, Scalar, child_pointer
from lakepact.errors import Diagnostic, Refused

MAX_BYTES = 10_000_000
MAX_DEPTH = 64
MAX_NODES = 500_000
MAX_CHARACTERS = 4 * MAX_BYTES  # of its values and their paths, since an alias or a long key repeats its text

_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_WORDS: dict[str, Scalar] = {
    **dict.fromkeys(["", "~", "null", "Null", "NULL"]),
    **dict.fromkeys(["true", "True", "TRUE"], True),
    **dict.fromkeys(["false", "False", "FALSE"], False),
}
_INTEGER = re.compile(r"[-+]?[0-9]{1,300}")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]{1,3})?")
_JSON_TOKEN = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|[{}\[\]\n]|[^\s,:{}\[\]]+')
_SURROGATE = re.compile("[\ud800-\udfff]")
_STANDARD_TAG = re.compile(r"!|tag:yaml\.org,2002:(str|int|float|bool|null|map|seq|timestamp|merge)")
_COMMON_MISTAKES = {
    "\t": "indent with spaces, not tabs",
    "\u00a0": "there is a no-break space here, where YAML needs a plain one",
    "```": "remove the Markdown fence",
    "// ": "JSON has no comments, and those of YAML start with #",
}

_Kind = Literal["map", "list", "end", "plain", "quoted", "alias"]
_JSON_KINDS: dict[str, _Kind] = {"{": "map", "[": "list", "}": "end", "]": "end"}


@dataclass(frozen=True)
class _Token:
    kind: _Kind
    line: int
    text: str = ""
    anchor: str | None = None


def marked_encoding(head: bytes) -> str | None:
    """The encoding that a text file names with a byte order mark."""
    return next((encoding for mark, encoding in _BYTE_ORDER_MARKS if head.startswith(mark)), None)


def decode(raw: bytes, encoding: str = "utf-8") -> str:
    if len(raw) > MAX_BYTES:
        raise _refusal(f"the document is larger than the limit of {MAX_BYTES:,} bytes", 1)
    encoding = marked_encoding(raw) or encoding
    try:
        return raw.decode(encoding)
    except UnicodeDecodeError as error:
        line = len(re.split(r"\r\n?|\n", error.object[: error.start].decode(encoding, errors="replace")))
        raise _refusal(
            f"this line is not {encoding.removesuffix('-sig').upper()}; save the file as UTF-8", line
        ) from None


def parse(text: str, repeats: list[Diagnostic] | None = None) -> Node:
    """With `repeats`, a key that is given twice is noted there instead of refused, and its last value counts."""
    text = re.sub(r"\r\n?", "\n", text)
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise _refusal("this line has a null byte, as text in UTF-16 does; save the file as UTF-8", line)
    found = [] if repeats is None else repeats
    root = _Builder(_json_tokens(text) if _is_json(text) else _yaml_tokens(text), found).document()
    if found and repeats is None:
        raise Refused(*found)
    return root


def _refusal(message: str, line: int) -> Refused:
    return Refused(Diagnostic(message, line))


def _is_json(text: str) -> bool:
    """Some JSON is not YAML to PyYAML: tabs, surrogate pairs, long keys."""
    try:
        return isinstance(json.loads(text), dict)
    except (ValueError, RecursionError):
        return False


def _json_tokens(text: str) -> Iterator[_Token]:
    line = 1
    for token in (found[0] for found in _JSON_TOKEN.finditer(text)):
        if token == "\n":
            line += 1
        elif token[0] == '"':
            yield _Token("quoted", line, json.loads(token))
        else:
            yield _Token(_JSON_KINDS.get(token, "plain"), line, token)


def _yaml_tokens(text: str) -> Iterator[_Token]:
    try:
        for event in yaml.parse(text, Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
            if isinstance(event, yaml.NodeEvent | yaml.CollectionEndEvent):
                yield _yaml_token(event)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        start = f" ({error.context} from line {error.context_mark.line + 1})" if error.context_mark else ""
        nearby = "".join(text.split("\n")[max(0, line - 2) : line])
        fix = next((f"; {advice}" for mark, advice in _COMMON_MISTAKES.items() if mark in nearby), "")
        raise _refusal(f"not valid YAML or JSON: {error.problem}{start}{fix}", line) from None
    except (yaml.YAMLError, UnicodeError):
        control = yaml.reader.Reader.NON_PRINTABLE.search(text)
        line = text.count("\n", 0, control.start()) + 1 if control else 1
        raise _refusal("not valid YAML or JSON: it holds a control character", line) from None


def _yaml_token(event: yaml.Event) -> _Token:
    line = event.start_mark.line + 1 if event.start_mark else 1
    tag, anchor = getattr(event, "tag", None), getattr(event, "anchor", None)
    if tag and not _STANDARD_TAG.fullmatch(tag):
        raise _refusal(f"the YAML tag {tag} is not supported; write the value itself", line)
    if isinstance(event, yaml.ScalarEvent):
        quoted = tag.endswith((":str", "!")) if tag else bool(event.style)
        return _Token("quoted" if quoted else "plain", line, event.value, anchor)
    if isinstance(event, yaml.AliasEvent):
        return _Token("alias", line, anchor or "")
    if isinstance(event, yaml.CollectionStartEvent):
        return _Token("map" if isinstance(event, yaml.MappingStartEvent) else "list", line, anchor=anchor)
    return _Token("end", line)


def _plain_value(text: str) -> Scalar:
    if text in _WORDS:
        return _WORDS[text]
    if _INTEGER.fullmatch(text):
        return int(text)
    return float(text) if _FLOAT.fullmatch(text) and math.isfinite(float(text)) else text


class _Builder:
    def __init__(self, tokens: Iterator[_Token], repeats: list[Diagnostic]) -> None:
        self._tokens = tokens
        self._anchors: dict[str, Node] = {}
        self._repeats = repeats
        self._nodes = self._characters = 0

    def document(self) -> Node:
        first = next(self._tokens, None)
        if first is None:
            raise _refusal("the document is empty", 1)
        root = self._build(first, "")
        for extra in self._tokens:
            if extra.kind != "plain" or extra.text:
                raise _refusal("a second YAML document starts here; put each in a file of its own", extra.line)
        return root

    def _new(self, pointer: str, line: int, text: str) -> Node:
        self._nodes += 1
        self._characters += len(pointer) + len(text)
        if self._characters > MAX_CHARACTERS:
            raise _refusal(f"the document has over {MAX_CHARACTERS:,} characters, with any aliases expanded", line)
        if self._nodes > MAX_NODES:
            raise _refusal(f"the document has more than {MAX_NODES:,} values, with any aliases expanded", line)
        if pointer.count("/") > MAX_DEPTH:
            raise _refusal(f"the document is nested more than {MAX_DEPTH} levels deep", line)
        return Node(None, pointer, line)

    def _until_end(self) -> Iterator[_Token]:
        while (token := next(self._tokens)).kind != "end":
            yield token

    def _build(self, token: _Token, pointer: str) -> Node:
        if token.kind == "alias":
            if token.text not in self._anchors:
                raise _refusal(f"the alias *{token.text} has no finished anchor above it", token.line)
            return self._copy(self._anchors[token.text], pointer)
        node = self._new(pointer, token.line, token.text)
        if token.kind == "map":
            node.value = self._members(pointer)
        elif token.kind == "list":
            node.value = [self._build(item, child_pointer(pointer, i)) for i, item in enumerate(self._until_end())]
        elif token.kind == "plain":
            node.value, node.spelling = _plain_value(token.text), token.text
        elif _SURROGATE.search(token.text):
            raise _refusal("this text holds half of a Unicode surrogate pair", token.line)
        else:
            node.value = token.text
        if token.anchor:
            self._anchors[token.anchor] = node
        return node

    def _members(self, pointer: str) -> dict[str, Node]:
        members: dict[str, Node] = {}
        merged: dict[str, Node] = {}
        firsts: dict[str, int] = {}
        for token in self._until_end():
            key_node = None if token.kind in ("map", "list") else self._build(token, pointer)
            if key_node is None or not key_node.is_scalar:
                raise _refusal("a key must be text, not a list or a map; quote a value that starts with {", token.line)
            key = key_node.spelling or key_node.text
            member = self._build(next(self._tokens), child_pointer(pointer, key))
            member.line = token.line
            if (token.kind, key) == ("plain", "<<"):
                self._merge(member, pointer, merged)
                continue
            if key in members:
                first = firsts.setdefault(key, members[key].line)
                self._repeats.append(member.remark(f"{key!r} is given twice, first on line {first}"))
            members[key] = member
        return merged | members

    def _merge(self, source: Node, pointer: str, merged: dict[str, Node]) -> None:
        for mapping in source.items or [source]:
            if not isinstance(mapping.value, dict):
                raise _refusal("<< merges a map, or a list of maps", source.line)
            for key, member in self._copy(mapping, pointer).members.items():
                merged.setdefault(key, member)

    def _copy(self, source: Node, pointer: str) -> Node:
        node = self._new(pointer, source.line, source.text)
        if isinstance(source.value, dict):
            node.value = {key: self._copy(member, child_pointer(pointer, key)) for key, member in source.value.items()}
        elif isinstance(source.value, list):
            node.value = [self._copy(item, child_pointer(pointer, i)) for i, item in enumerate(source.value)]
        else:
            node.value, node.spelling = source.value, source.spelling
        return node
