"""Column types, whichever of Hive, Trino, DuckDB or a contract spells them."""

import re
from dataclasses import dataclass, field, replace

INTEGER_RANGES = {
    **{
        name: (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)
        for name, bits in {"tinyint": 8, "smallint": 16, "integer": 32, "bigint": 64, "hugeint": 128}.items()
    },
    **{
        name: (0, 2**bits - 1)
        for name, bits in {"utinyint": 8, "usmallint": 16, "uinteger": 32, "ubigint": 64, "uhugeint": 128}.items()
    },
}
FLOATS = ("real", "double")
SURE_DIGITS = {"double": 15, "real": 6}  # a decimal of no more digits reads back from the float
MAX_DEPTH = 50

_SPELLINGS = {
    "varchar": ["string", "text", "char", "character", "character varying"],
    "tinyint": ["byte"],
    "smallint": ["short"],
    "integer": ["int"],
    "bigint": ["long"],
    "real": ["float"],
    "double": ["double precision"],
    "decimal": ["numeric"],
    "boolean": ["bool"],
    "date": [],
    "time": ["time without time zone", "time_ns"],
    "timestamp": ["timestamp without time zone", "timestamp_ntz", "timestamp_s", "timestamp_ms", "timestamp_ns"],
    "timestamptz": ["timestamp with time zone", "timestamp_tz", "timestamptz_ns"],
    "binary": ["varbinary", "blob"],
    "array": ["list"],
    "map": [],
    "struct": ["row"],
}
_KINDS = {name: kind for kind, names in _SPELLINGS.items() for name in [kind, *names]}
_KINDS |= {kind: kind for kind in INTEGER_RANGES}
TYPE_NAMES = tuple(_KINDS)
_LOGICAL_KINDS = {
    "string": {"varchar", "uuid", "json", "enum"},
    "integer": set(INTEGER_RANGES),
    "number": {*INTEGER_RANGES, *FLOATS, "decimal"},
    "boolean": {"boolean"},
    "date": {"date"},
    "time": {"time"},
    "timestamp": {"timestamp", "timestamptz"},
    "object": {"struct", "map"},
    "map": {"map"},
    "array": {"array"},
    "vector": {"array"},
}
_TOKEN = re.compile(r""""(?:[^"]|"")*"|`(?:[^`]|``)*`|'(?:[^']|'')*'|[<>()\[\],:]|[^\s<>()\[\],:]+""")
_CLOSERS = {"<": ">", "(": ")", "[": "]"}


@dataclass(frozen=True)
class ColumnType:
    kind: str
    precision: int | None = None
    scale: int | None = None
    # A struct's fields, an array's one `item`, or a map's `key` and `value`. Empty in a bare `array` or `struct`.
    parts: "tuple[tuple[str, ColumnType], ...]" = ()
    in_nanoseconds: bool = field(default=False, compare=False, repr=False)

    def __str__(self) -> str:
        if self.precision is not None:
            return f"{self.kind}({self.precision},{self.scale})"
        parts = [f"{name}:{part}" if self.kind == "struct" else str(part) for name, part in self.parts]
        return f"{self.kind}<{','.join(parts)}>" if parts else self.kind

    def find(self, name: str) -> "tuple[str, ColumnType] | None":
        """A part and its own spelling of the name, matched without regard to case."""
        folded = name.lower()
        matches = [part for part in self.parts if part[0].lower() == folded]
        return next((part for part in matches if part[0] == name), matches[0] if matches else None)

    @property
    def is_container(self) -> bool:
        return self.kind in ("array", "map", "struct")

    @property
    def is_of_the_lake(self) -> bool:
        return self.kind in _KINDS.values() and all(part.is_of_the_lake for _, part in self.parts)

    def with_leaves(self, leaf: "ColumnType") -> "ColumnType":
        parts = tuple((name, part.with_leaves(leaf)) for name, part in self.parts)
        return replace(self, parts=parts) if self.is_container else leaf

    def belongs_to(self, logical_type: str) -> bool:
        if (logical_type, self.kind) == ("integer", "decimal"):
            return self.scale == 0
        return self.kind in _LOGICAL_KINDS[logical_type]

    def admits(self, actual: "ColumnType") -> bool:
        """Whether a column of the actual type is of this declared one."""
        # Glue calls every timestamp `timestamp`, whatever its files say, so the word must cover both on DuckDB too.
        wider = {"timestamp": {"timestamptz"}, "varchar": _LOGICAL_KINDS["string"]}.get(self.kind, set())
        if actual.kind != self.kind:
            return actual.kind in wider or actual == ALL_NULL
        if self.precision is not None:
            return (self.precision, self.scale) == (actual.precision, actual.scale)
        pairs = [(part, actual.find(name)) for name, part in self.parts]
        same_parts = len(pairs) == len(actual.parts) and all(found and part.admits(found[1]) for part, found in pairs)
        return not self.parts or same_parts


VARCHAR, BOOLEAN, BIGINT, DOUBLE = map(ColumnType, ("varchar", "boolean", "bigint", "double"))
DATE, TIME, TIMESTAMP = map(ColumnType, ("date", "time", "timestamp"))
ALL_NULL = ColumnType("null")  # what Arrow writes for a column with no value to tell its type by


def array_of(item: ColumnType) -> ColumnType:
    return ColumnType("array", parts=(("item", item),))


def map_of(key: ColumnType, value: ColumnType) -> ColumnType:
    return ColumnType("map", parts=(("key", key), ("value", value)))


def struct_of(columns: dict[str, ColumnType]) -> ColumnType:
    return ColumnType("struct", parts=tuple(columns.items()))


def parse_type(text: str) -> ColumnType:
    """Never fails: what cannot be read is a kind of its own, foreign to the lake."""
    tokens = _TOKEN.findall(text)[::-1]
    try:
        parsed = _read_type(tokens, 0)
    except (IndexError, ValueError):
        return ColumnType(f"{text!r}")
    return ColumnType(f"{text!r}") if tokens else parsed


def _read_type(tokens: list[str], depth: int) -> ColumnType:
    if depth > MAX_DEPTH:
        raise ValueError("nested too deeply")
    name = _read_words(tokens)
    parsed = ColumnType(_KINDS.get(name, name), in_nanoseconds=name.endswith("_ns"))
    if tokens and tokens[-1] in ("(", "<"):
        closer = _CLOSERS[tokens.pop()]
        if parsed.is_container:
            parsed = replace(parsed, parts=_read_parts(tokens, parsed.kind, closer, depth))
        else:
            arguments = _read_until(tokens, closer)
            name = f"{name} {_read_words(tokens)}".strip()  # timestamp(3) with time zone
            parsed = ColumnType(_KINDS.get(name, name))
            if parsed.kind == "decimal":
                parsed = ColumnType("decimal", int(arguments[0]), int(arguments[2]) if arguments[1:] else 0)
    while tokens and tokens[-1] == "[" and (depth := depth + 1) <= MAX_DEPTH:
        # varchar[50] is how some catalogs write a length; INTEGER[2] is how DuckDB writes an array of two.
        is_length = len(_read_until(tokens, "]")) > 1 and parsed == VARCHAR
        parsed = parsed if is_length else array_of(parsed)
    return parsed


def _read_words(tokens: list[str]) -> str:
    words = []
    while tokens and tokens[-1] not in "<>()[],:":
        words.append(tokens.pop().lower())
    return " ".join(words).strip('"')


def _read_until(tokens: list[str], closer: str) -> list[str]:
    read = []
    while (token := tokens.pop()) != closer:
        read.append(token)
    return read


def _read_parts(tokens: list[str], kind: str, closer: str, depth: int) -> tuple[tuple[str, ColumnType], ...]:
    names = {"array": ["item"], "map": ["key", "value"]}.get(kind)
    parts: list[tuple[str, ColumnType]] = []
    while tokens[-1] != closer:
        if parts and tokens.pop() != ",":
            raise ValueError("expected a comma")
        name = names[len(parts)] if names else _read_name(tokens)
        parts.append((name, _read_type(tokens, depth + 1)))
    tokens.pop()
    return tuple(parts)


def _read_name(tokens: list[str]) -> str:
    name = tokens.pop()
    if tokens[-1] == ":":
        tokens.pop()
    return name[1:-1].replace(name[0] * 2, name[0]) if name[0] in '"`' else name
