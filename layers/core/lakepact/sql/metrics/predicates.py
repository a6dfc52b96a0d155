"""A row condition as SQL, with R's meaning: NA spreads, NaN is NA, division is real, and %in% is never NA."""

from dataclasses import replace
from decimal import Decimal

from lakepact.checks.constraints import Comparison
from lakepact.checks.predicates import Constant, Operation, Term, fields_of
from lakepact.errors import CannotVerify
from lakepact.model.fields import Field
from lakepact.model.types import BOOLEAN, DOUBLE, FLOATS, VARCHAR, ColumnType
from lakepact.sql.builder import FALSE, TRUE, Sql, all_of, any_of, is_null, is_set, named, negated, sql, string, when
from lakepact.sql.metrics.constraints import as_timestamp, compare_with_text, expecting, is_among
from lakepact.sql.rows import Rows
from lakepact.sql.values.numbers import (
    SHORT_DECIMAL,
    as_short_decimal,
    common_decimal,
    compare_exact_numbers,
    compare_number,
    compared,
)
from lakepact.sql.values.reading import NO_TEXT, Value
from lakepact.sql.values.timestamps import compare_instants

_NA = sql("CAST(NULL AS BOOLEAN)")
_COMPARISONS: dict[str, Comparison] = {"==": "=", "!=": "<>", "<": "<", "<=": "<=", ">": ">", ">=": ">="}
_MIRRORED: dict[Comparison, Comparison] = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_MAX_SCALE = 18


def condition_of(rows: Rows, term: Term) -> Sql:
    return expecting(_value(rows, term), "boolean").typed


def _computed(typed: Sql, of: ColumnType) -> Value:
    return Value(typed, of, is_null(typed), NO_TEXT, typed)


def _without_nan(rows: Rows, value: Value) -> Value:
    if value.type.kind not in FLOATS or value.digits:
        return value
    number = named(value.typed)
    return replace(value, typed=named(when(negated(rows.dialect.is_nan(number)), number)))


def _value(rows: Rows, term: Term, *, text_as_decimal: bool = False) -> Value:
    if isinstance(term, Field):
        value = rows.value(term)
        if text_as_decimal and value.digits:
            return _computed(as_short_decimal(value.digits, rows.dialect), SHORT_DECIMAL)
        return _without_nan(rows, value)
    if isinstance(term, Constant):
        return _constant(rows, term)
    if term.operator in ("+", "-", "*", "/"):
        operands = (_value(rows, operand, text_as_decimal=text_as_decimal) for operand in term.operands)
        return _arithmetic(rows, term.operator, *operands)
    return _computed(_logic(rows, term), BOOLEAN)


def _constant(rows: Rows, constant: Constant) -> Value:
    match constant.value:
        case str(text):
            return _computed(string(text), VARCHAR)
        case Decimal() as number:
            scale = max(0, -int(number.as_tuple().exponent))
            is_exact = scale <= _MAX_SCALE and number.adjusted() < _MAX_SCALE
            of = ColumnType("decimal", 38, scale) if is_exact else DOUBLE
            return _computed(sql("CAST({} AS {})", string(f"{number:f}"), rows.dialect.type_name(of)), of)
    return _computed({True: TRUE, False: FALSE, None: _NA}[constant.value], BOOLEAN)


def _logic(rows: Rows, term: Operation) -> Sql:
    first, *others = term.operands
    match term.operator:
        case "!":
            return negated(condition_of(rows, first))
        case "&" | "|":
            return (all_of if term.operator == "&" else any_of)(
                *(condition_of(rows, operand) for operand in term.operands)
            )
        case "is.na":
            return is_null(_value(rows, first).typed)
        case "%in%":
            value, choices = _value(rows, first), [other.value for other in others if isinstance(other, Constant)]
            texts = tuple(
                str(choice).upper() if isinstance(choice, bool) else str(choice)
                for choice in choices
                if choice is not None
            )
            found = all_of(is_set(value.typed), is_among(value, texts, rows.dialect))
            return any_of(found, is_null(value.typed)) if None in choices else found
    return _comparison(rows, _COMPARISONS[term.operator], first, others[0])


def _comparison(rows: Rows, comparison: Comparison, left: Term, right: Term) -> Sql:
    if Constant(None) in (left, right):
        return _NA
    if isinstance(left, Constant) and not isinstance(right, Constant):
        return _comparison(rows, _MIRRORED.get(comparison, comparison), right, left)
    plainly = _compared(rows, comparison, _value(rows, left), _value(rows, right), right)
    is_against_constant = isinstance(left, Field) and isinstance(right, Constant)  # which is exact as it is
    if is_against_constant or not any(rows.value(field).digits for term in (left, right) for field in fields_of(term)):
        return plainly
    one, other = (_value(rows, side, text_as_decimal=True) for side in (left, right))
    # Exactly, unless a number in this row's text is too long for that.
    return sql("coalesce({}, {})", _compared(rows, comparison, one, other, right), plainly)


def _compared(rows: Rows, comparison: Comparison, one: Value, other: Value, right: Term) -> Sql:
    if isinstance(right, Constant) and isinstance(right.value, str):
        return compare_with_text(one, comparison, right.value, rows.dialect)
    if isinstance(right, Constant) and isinstance(right.value, Decimal):
        return when(is_set(one.typed), compare_number(_number(one), comparison, right.value, rows.dialect))
    if "number" in (one.family, other.family):
        one, other = _number(one), _number(other)
        if _are_exact(one, other):
            return compare_exact_numbers(one, comparison, other, rows.dialect)
        return compared(_cast(rows, one, DOUBLE), comparison, _cast(rows, other, DOUBLE))
    if one.family != other.family or one.type.is_container:
        raise CannotVerify(f"it compares {one.type} with {other.type}")
    first, second = (
        as_timestamp(side, rows.dialect) if side.family == "moment" else side.typed for side in (one, other)
    )
    return compare_instants((first, one.finer), comparison, (second, other.finer))


def _number(value: Value) -> Value:
    if value.type == BOOLEAN:
        return _computed(sql("CAST({} AS INTEGER)", value.typed), ColumnType("integer"))
    return expecting(value, "number")


def _cast(rows: Rows, value: Value, to: ColumnType) -> Sql:
    if to == DOUBLE and value.type != DOUBLE:
        # Through text, since the engines round a decimal to a double differently, and so that a real's 0.1 stays 0.1.
        is_real = value.type.kind == "real"
        text = (
            rows.dialect.shortest_text(value.typed, value.type) if is_real else sql("CAST({} AS VARCHAR)", value.typed)
        )
        return sql("CAST({} AS DOUBLE)", text)
    return value.typed if value.type == to else sql("CAST({} AS {})", value.typed, rows.dialect.type_name(to))


def _are_exact(*values: Value) -> bool:
    return all(value.type.kind not in FLOATS for value in values)


def _arithmetic(rows: Rows, operator: str, *operands: Value) -> Value:
    """Integers and decimals stay exact, so that 0.10 + 0.20 == 0.30 holds for money."""
    one, other = map(_number, operands)
    result = common_decimal(one, other)
    cast_to = [result, result]
    if operator == "*":
        cast_to = [ColumnType("decimal", 38, side.type.scale or 0) for side in (one, other)]
        result = ColumnType("decimal", 38, sum(target.scale or 0 for target in cast_to))
    if operator == "/" or not _are_exact(one, other) or (result.scale or 0) > _MAX_SCALE:
        result, cast_to = DOUBLE, [DOUBLE, DOUBLE]
    first, second = (_cast(rows, side, to) for side, to in zip((one, other), cast_to, strict=True))
    return _without_nan(rows, _computed(named(sql("({} {} {})", first, Sql(operator), second)), result))
