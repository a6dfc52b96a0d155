"""What every rule of translation works with: the two dialects, and nodes that know their type."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, LiteralString

from sqlglot import exp
from sqlglot.errors import ErrorLevel

from lakepact.model.types import BIGINT, BOOLEAN, DATE, DOUBLE, FLOATS, INTEGER_RANGES, TIMESTAMP, ColumnType
from lakepact.sql.builder import Sql, sql, string
from lakepact.sql.dialect import Dialect

NULL, UNKNOWN = ColumnType("null"), ColumnType("unknown")

# Some rules repeat their operands, so that nesting them multiplies the text.
MAX_LENGTH = 100_000

_TYPE = "lakepact.type"
_ORDERED = ("number", "varchar", "moment", "boolean", "time")


class Differs(Exception):
    """The node cannot be made to mean the same."""


def require(condition: object) -> None:
    if not condition:
        raise Differs


@dataclass(frozen=True)
class Translation:
    written_for: str
    dialect: Dialect

    @property
    def from_trino(self) -> bool:
        return self.written_for == "trino"

    @property
    def from_duckdb(self) -> bool:
        return self.written_for == "duckdb"

    @property
    def to_trino(self) -> bool:
        return self.dialect.name == "trino"

    def write(self, of: ColumnType, template: LiteralString, *parts: exp.Expr | Sql | int) -> exp.Expr:
        """In the engine's own words, which sqlglot then leaves alone. Each node among the parts is bracketed."""
        texts = [self.text(part) if isinstance(part, exp.Expr) else part for part in parts]
        written = sql(template, *texts).text
        require(len(written) <= MAX_LENGTH)
        return typed(exp.Var(this=written), of)

    def text(self, node: exp.Expr) -> Sql:
        return Sql(f"({node.sql(self.dialect.name, unsupported_level=ErrorLevel.RAISE)})")

    def stop(self, why: str) -> Sql:
        return self.dialect.failure(string(why))

    def matches(self, text: exp.Expr, pattern: str) -> exp.Expr:
        template = "regexp_like({}, {})" if self.to_trino else "regexp_matches({}, {})"
        return self.write(BOOLEAN, template, text, string(pattern))


# Given a node whose operands are translated already. Raises Differs.
Rule = Callable[[Translation, Any], exp.Expr]
Rules = dict[type[exp.Expr], Rule]


def typed(node: exp.Expr, of: ColumnType) -> exp.Expr:
    node.meta[_TYPE] = of
    return node


def type_of(node: exp.Expr) -> ColumnType:
    found: ColumnType = node.meta.get(_TYPE, UNKNOWN)
    return found


def decimal(scale: int) -> ColumnType:
    return ColumnType("decimal", 38, scale)


def simplified(of: ColumnType) -> ColumnType:
    """Without what changes no answer: widths, and the zone of a timestamp, since both engines work in UTC."""
    if of.kind == "decimal":
        return UNKNOWN if of.scale is None else decimal(of.scale)
    return BIGINT if of.kind in INTEGER_RANGES else TIMESTAMP if of.kind == "timestamptz" else of


def type_inside(of: ColumnType, path: Iterable[str]) -> ColumnType:
    """Only a table's own columns are watched for NaN, so a float inside one is of no known type."""
    for name in path:
        found = of.find(name)
        of = found[1] if found and found[1].kind not in FLOATS else UNKNOWN
    return simplified(of)


def scale_of(of: ColumnType) -> int | None:
    """None unless it is an exact number."""
    return 0 if of == BIGINT else of.scale


def family(of: ColumnType) -> str:
    if of.kind in FLOATS or scale_of(of) is not None:
        return "number"
    return "moment" if of in (DATE, TIMESTAMP) else of.kind


def common_type(types: Iterable[ColumnType]) -> ColumnType:
    """Of values that are compared or mixed. DuckDB casts text to anything and Trino to nothing, so neither may."""
    known = set(types) - {NULL}
    families = set(map(family, known))
    require(len(families) <= 1 and families <= {*_ORDERED})
    if len(known) <= 1:
        return known.pop() if known else NULL
    widest = (candidate for candidate in (TIMESTAMP, DOUBLE, ColumnType("real")) if candidate in known)
    return next(widest, None) or decimal(max(of.scale or 0 for of in known))


def whole_number(node: exp.Expr) -> int:
    """Of a literal."""
    require(node.is_int)
    return int(node.to_py())
