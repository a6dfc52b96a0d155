"""Strings and patterns. The engines agree on ASCII, and part ways beyond it."""

import re

from sqlglot import exp

from lakepact.model.types import BIGINT, BOOLEAN, VARCHAR, ColumnType
from lakepact.sql import guards
from lakepact.sql.builder import Sql, joined, sql, string
from lakepact.sql.user.translation.context import NULL, Rule, Rules, Translation, require, type_of, typed, whole_number

_WIDE_SPACES = "\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2008\u2009\u200a\u205f\u3000"
_TRIMMED = {
    "trino": f" \t\n\v\f\r\x1c\x1d\x1e\x1f\u2028\u2029{_WIDE_SPACES}",
    "duckdb": f" \xa0\u2007\u202f{_WIDE_SPACES}",
}
_ESCAPE = re.compile(r"\\.", re.DOTALL)
# With the escapes taken out: (? forms, classes within classes, and repeats that only one engine knows.
_FOREIGN_SYNTAX = re.compile(r"\(\?(?!:|i\))|\[[^\]]*\[|\[\^?\]|&&|\{,|[*+?}]\+")


def _require_text(*nodes: exp.Expr) -> None:
    require(all(type_of(node) in (VARCHAR, NULL) for node in nodes))


def _giving(of: ColumnType) -> Rule:
    """For a function of strings that means the same everywhere."""

    def rule(_: Translation, node: exp.Expr) -> exp.Expr:
        _require_text(*node.iter_expressions())
        return typed(node, of)

    return rule


def _like(crossing: Translation, node: exp.Like | exp.ILike) -> exp.Expr:
    _require_text(node.this, node.expression)
    is_escaped_by_default = not (crossing.from_trino or crossing.from_duckdb)
    require(not (is_escaped_by_default and "\\" in node.expression.name))
    if isinstance(node, exp.Like):
        return typed(node, BOOLEAN)
    require(not crossing.from_trino and not isinstance(node.parent, exp.Escape))
    template = "(lower({}) NOT LIKE lower({}))" if node.args.get("negate") else "(lower({}) LIKE lower({}))"
    return crossing.write(BOOLEAN, template, node.this, node.expression)


def _length(crossing: Translation, node: exp.Length | exp.ArraySize) -> exp.Expr:
    if type_of(node.this).kind == "array":
        require(not node.expression and (isinstance(node, exp.ArraySize) or crossing.from_duckdb))
        return crossing.write(BIGINT, "{}", crossing.dialect.size(crossing.text(node.this)))
    require(isinstance(node, exp.Length) and not node.args.get("binary"))
    _require_text(node.this)
    return typed(node, BIGINT)


def _upper(crossing: Translation, node: exp.Upper) -> exp.Expr:
    """Only DuckDB makes a capital of ß."""
    _require_text(node.this)
    if crossing.from_duckdb:
        return crossing.write(VARCHAR, "upper(replace({}, 'ß', 'ẞ'))", node.this)
    return crossing.write(VARCHAR, "replace(upper(replace({}, 'ß', chr(64976))), chr(64976), 'ß')", node.this)


def _trim(crossing: Translation, node: exp.Trim) -> exp.Expr:
    _require_text(*node.iter_expressions())
    function = {"LEADING": "ltrim", "TRAILING": "rtrim"}.get(str(node.args.get("position")), "trim")
    characters = node.expression or string(_TRIMMED.get(crossing.written_for, " "))
    return crossing.write(VARCHAR, "{}({}, {})", Sql(function), node.this, characters)


def _substring(_: Translation, node: exp.Substring) -> exp.Expr:
    _require_text(node.this)
    require(all(whole_number(node.args[key]) > 0 for key in ("start", "length") if node.args.get(key)))
    return typed(node, VARCHAR)


def _concat(crossing: Translation, node: exp.Concat) -> exp.Expr:
    _require_text(*node.expressions)
    template = "coalesce({}, '')" if node.args.get("coalesce") else "{}"
    return crossing.write(VARCHAR, "({})", joined((sql(template, crossing.text(e)) for e in node.expressions), " || "))


def _replace(crossing: Translation, node: exp.Replace) -> exp.Expr:
    _require_text(*node.iter_expressions())
    require(node.expression.is_string and node.expression.name)  # Trino finds an empty string everywhere
    return crossing.write(
        VARCHAR, "replace({}, {}, {})", node.this, node.expression, node.args.get("replacement") or string("")
    )


def _contains(crossing: Translation, node: exp.Contains) -> exp.Expr:
    _require_text(node.this, node.expression)
    return crossing.write(BOOLEAN, "(strpos({}, {}) > 0)", node.this, node.expression)


def _regex(crossing: Translation, node: exp.RegexpLike | exp.RegexpFullMatch) -> exp.Expr:
    _require_text(node.this)
    require(node.expression.is_string and len([*node.iter_expressions()]) == 2)
    require(crossing.from_trino or crossing.from_duckdb)
    pattern = node.expression.name if isinstance(node, exp.RegexpLike) else f"^(?:{node.expression.name})$"
    letters = {escape[1] for escape in _ESCAPE.findall(pattern) if escape[1].isalnum()}
    bare = _ESCAPE.sub("x", pattern)
    require(letters <= {*"dDsSwWbB"} and not _FOREIGN_SYNTAX.search(bare))
    if letters - {"d", "D"} or "(?i)" in bare or "$" in bare[:-1]:
        require(pattern.isascii())
        unusual, matches = crossing.matches(node.this, r"[^\t -~]"), crossing.matches(node.this, pattern)
        return crossing.write(
            BOOLEAN, "CASE WHEN {} THEN {} ELSE {} END", unusual, crossing.stop(guards.NOT_ASCII), matches
        )
    end = r"\n?$" if crossing.from_trino else r"\z"  # Trino's $ also matches before a final newline
    return crossing.matches(node.this, pattern[:-1] + end if bare.endswith("$") else pattern)


RULES: Rules = {
    **dict.fromkeys([exp.Like, exp.ILike], _like),
    **dict.fromkeys([exp.Length, exp.ArraySize], _length),
    **dict.fromkeys([exp.RegexpLike, exp.RegexpFullMatch], _regex),
    **dict.fromkeys([exp.Lower, exp.DPipe], _giving(VARCHAR)),
    exp.Escape: lambda _, node: typed(node, BOOLEAN),
    exp.StartsWith: _giving(BOOLEAN),
    exp.StrPosition: _giving(BIGINT),
    exp.Upper: _upper,
    exp.Trim: _trim,
    exp.Substring: _substring,
    exp.Concat: _concat,
    exp.Replace: _replace,
    exp.Contains: _contains,
}
