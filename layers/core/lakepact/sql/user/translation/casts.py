"""Casts. DuckDB reads far more forms of text than Trino does, and rounds a double's halves to even."""

import re

from sqlglot import exp

from lakepact.model.types import BIGINT, BOOLEAN, DATE, DOUBLE, TIMESTAMP, VARCHAR, ColumnType, parse_type
from lakepact.sql import guards
from lakepact.sql.builder import Sql, string
from lakepact.sql.user.translation.context import (
    NULL,
    Rules,
    Translation,
    family,
    require,
    scale_of,
    simplified,
    type_of,
)

_DAY = "[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}"
_SECOND = f"{_DAY}( ([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]"
# The forms of text that both engines read, and read alike.
_USUAL_FORMS = {
    "bigint": "-?[0-9]{1,18}",
    "decimal": r"-?[0-9]{1,18}(\.[0-9]{1,18})?",
    "double": r"-?[0-9]{1,30}(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?",
    "date": _DAY,
    "timestamp": _SECOND + r"(\.[0-9]{1,3})?)?)?",
}
_MAY_BE_READ = "(?i)[0-9]|inf|nan|epoch"
_MOMENT_IN_UTC = re.compile(rf"({_SECOND}(\.[0-9]{{1,6}})?)?)?)( ?(UTC|\+00:00))?")


def _cast(crossing: Translation, node: exp.Cast) -> exp.Expr:
    to, operand = parse_type(node.to.sql("duckdb")), node.this
    require(not node.args.get("format") and not (to == VARCHAR and node.to.expressions))
    if simplified(to) == TIMESTAMP:
        # Trino keeps three decimals of a second unless it is told otherwise.
        digits = int(node.to.expressions[0].name) if node.to.expressions else 3 if crossing.from_trino else 6
        if operand.is_string and (literal := _MOMENT_IN_UTC.fullmatch(operand.name)):
            require(len(literal[1].partition(".")[2]) <= digits)
            return crossing.write(
                TIMESTAMP, "CAST({} AS {})", string(literal[1]), crossing.dialect.type_name(TIMESTAMP)
            )
        require(digits >= 3)
        to = TIMESTAMP
    return _converted(crossing, operand, to, is_lenient=isinstance(node, exp.TryCast))


def _date(crossing: Translation, node: exp.Date) -> exp.Expr:
    require(len([*node.iter_expressions()]) == 1)
    return _converted(crossing, node.this, DATE, is_lenient=False)


def _converted(crossing: Translation, operand: exp.Expr, to: ColumnType, *, is_lenient: bool) -> exp.Expr:
    source, result = type_of(operand), simplified(to)
    if source == DOUBLE and result == BIGINT and crossing.from_trino:
        operand, source = crossing.write(BIGINT, "round({})", operand), BIGINT
    require(result.kind in (*_USUAL_FORMS, "varchar", "boolean"))
    function = Sql("TRY_CAST" if is_lenient else "CAST")
    cast = crossing.write(result, "{}({} AS {})", function, operand, crossing.dialect.type_name(to))
    if source != VARCHAR or result.kind not in _USUAL_FORMS:
        require(_is_same(source, result))
        return cast
    usual = _USUAL_FORMS[result.kind]
    if operand.is_string:
        require(re.fullmatch(usual, operand.name))
        return cast
    is_usual, may_be_read = crossing.matches(operand, rf"^(?:{usual})\z"), crossing.matches(operand, _MAY_BE_READ)
    template = "CASE WHEN NOT {} AND {} THEN {} ELSE {} END"
    return crossing.write(result, template, is_usual, may_be_read, crossing.stop(guards.UNUSUAL_TEXT), cast)


def _is_same(source: ColumnType, result: ColumnType) -> bool:
    if source in (NULL, result):
        return True
    if result == VARCHAR:
        return source in (BIGINT, DATE, BOOLEAN)
    if family(result) == "moment":
        return family(source) == "moment"
    is_exact = scale_of(source) is not None or source == BOOLEAN
    return (is_exact and family(result) == "number") or (result == DOUBLE and source.kind == "real")


RULES: Rules = {exp.Cast: _cast, exp.TryCast: _cast, exp.Date: _date}
