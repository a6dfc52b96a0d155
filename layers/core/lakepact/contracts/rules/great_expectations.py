"""Great Expectations' expectations, as our own checks."""

import re
from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from functools import partial, reduce
from itertools import combinations
from typing import Literal

from lakepact.checks import constraints, metrics
from lakepact.checks.check import NONE_ALLOWED, Check, Threshold
from lakepact.checks.constraints import AcceptedValues, AllOf, Bound, Comparison, Constraint, Matches, Size, literals
from lakepact.checks.predicates import Constant, Term, operation
from lakepact.contracts.near_misses import mistaken_expectation
from lakepact.contracts.rules.rule import Rule, amount, fraction_of_one, only_keys, single_valued, value_list
from lakepact.documents.node import Node
from lakepact.errors import CannotRun, NotEnforced
from lakepact.model.date_formats import read_strftime_format
from lakepact.model.fields import TEMPORAL_TYPES, Field
from lakepact.model.patterns import read_pattern
from lakepact.model.timestamps import read_moment, seconds_of
from lakepact.model.types import parse_type
from lakepact.words import listed

# These shape Great Expectations' own report, not the verdict.
_IGNORED = {"result_format", "catch_exceptions", "include_config", "meta", "batch_id", "notes", "description"}
_PANDAS_TYPES = {"str": "string", "object": "string", "int": "integer", "float": "number", "datetime": "timestamp"}
_PANDAS_TYPES |= {"int8": "tinyint", "int16": "smallint", "int32": "int", "int64": "bigint", "float32": "real"}
_PANDAS_TYPES |= {"float64": "double", "datetime64": "timestamp", "datetime64[ns]": "timestamp", "number": "number"}
_MAX_COLUMNS = 15
_SKIPS: dict[str, metrics.Skips] = {"both_values_are_missing": "all null", "all_values_are_missing": "all null"}
_SKIPS |= {"either_value_is_missing": "any null", "any_value_is_missing": "any null"}
_SKIPS |= {"neither": "nothing", "never": "nothing"}


class _Arguments:
    """The kwargs, in snake case. It remembers which were read, since one that was not may change the meaning."""

    def __init__(self, rule: Rule, kwargs: Node) -> None:
        self.rule = rule
        members = {re.sub("(?<=[a-z])(?=[A-Z])", "_", key).lower(): member for key, member in kwargs.members.items()}
        self.node = Node(members)
        self.read = set(_IGNORED)

    def get(self, name: str) -> Node:
        self.read.add(name)
        return self.node.get(name)

    def need(self, name: str) -> Node:
        if self.get(name).value is None:
            raise CannotRun(f"the argument {name} is missing")
        return self.get(name)

    def flag(self, name: str) -> bool:
        return self.get(name).text.lower() == "true"

    def values(self, name: str) -> tuple[str, ...]:
        return literals(value_list(self.need(name)))

    def column(self) -> Field:
        return self.rule.subject(self.get("column"))

    def pair(self) -> tuple[Field, ...]:
        return single_valued(*(self.rule.subject(self.need(name)) for name in ("column_a", "column_b")))

    def columns(self) -> tuple[Field, ...]:
        if len(columns := self.rule.columns(self.get("column_list"), least=2)) > _MAX_COLUMNS:
            raise CannotRun(f"column_list has more than {_MAX_COLUMNS} columns")
        return columns

    def bounds(self) -> list[tuple[Comparison, Node]]:
        both: list[tuple[Comparison, Node]] = [
            (">" if self.flag("strict_min") else ">=", self.get("min_value")),
            ("<" if self.flag("strict_max") else "<=", self.get("max_value")),
        ]
        stated = [(comparison, node) for comparison, node in both if node.value is not None]
        if not stated or not all(node.is_scalar for _, node in stated):
            raise CannotRun("it needs a lowest or a highest value")
        return stated

    def skips(self) -> metrics.Skips:
        if (ignored := self.get("ignore_row_if").text or "all_values_are_missing") not in _SKIPS:
            raise CannotRun(f"ignore_row_if must be one of {listed(_SKIPS)}")
        return _SKIPS[ignored]

    def tolerance(self) -> tuple[Threshold, ...]:
        mostly = 1 if self.get("mostly").value is None else fraction_of_one(self.get("mostly"))
        return NONE_ALLOWED if mostly == 1 else (Threshold("<=", (100 - Fraction(100 * mostly),), "considered"),)


def expectation_check(rule: Rule, name: str, kwargs: Node) -> Check:
    short_name = name.removeprefix("expect_")
    arguments = _Arguments(rule, kwargs)
    if short_name in _VALUE_EXPECTATIONS:
        field, constraint = arguments.column(), _VALUE_EXPECTATIONS[short_name](arguments)
        dimension = "completeness" if isinstance(constraint, constraints.NotNull) else "conformity"
        check = Check(metrics.Offenders(field, constraint), f"{field.path} {constraint}", dimension)
    elif short_name in _OTHER_EXPECTATIONS:
        check = _OTHER_EXPECTATIONS[short_name](arguments)
    else:
        raise _unsupported(name)
    if check.metric.counts_rows:
        check = replace(check, thresholds=arguments.tolerance())
    only_keys(arguments.node, arguments.read)
    return check


def _unsupported(name: str) -> CannotRun:
    if not name.strip():
        return CannotRun("it names no expectation; add `type`")
    if near := mistaken_expectation(name, NAMES):
        return CannotRun(f"{name} is not an expectation; did you mean {near!r}?")
    return NotEnforced(f"{name} is not supported")


def _lengths(arguments: _Arguments) -> Constraint:
    return AllOf(tuple(_length(comparison, node) for comparison, node in arguments.bounds()))


def _length(comparison: Comparison, node: Node) -> Size:
    if (limit := amount(node)).denominator != 1:
        raise CannotRun("a length must be a whole number")
    return Size(comparison, int(limit), "characters")


def _regex(how_many: Literal["all", "none"], arguments: _Arguments) -> Matches:
    return Matches((read_pattern(arguments.need("regex").text),), how_many)


def _regex_list(arguments: _Arguments, *, wanted: bool) -> Matches:
    match_on = (arguments.get("match_on").text or "any") if wanted else "any"
    if match_on not in ("any", "all") or not (sources := arguments.values("regex_list")):
        raise CannotRun("regex_list must hold a pattern, and match_on must be any or all")
    return Matches(tuple(map(read_pattern, sources)), "none" if not wanted else "all" if match_on == "all" else "any")


_VALUE_EXPECTATIONS: dict[str, Callable[[_Arguments], Constraint]] = {
    "column_values_to_not_be_null": lambda _: constraints.NotNull(),
    "column_values_to_be_null": lambda _: constraints.IsNull(),
    "column_values_to_be_between": lambda given: AllOf(tuple(Bound(how, node.text) for how, node in given.bounds())),
    "column_values_to_be_in_set": lambda given: AcceptedValues(given.values("value_set")),
    "column_values_to_not_be_in_set": lambda given: AcceptedValues(given.values("value_set"), wanted=False),
    "column_values_to_match_regex": partial(_regex, "all"),
    "column_values_to_not_match_regex": partial(_regex, "none"),
    "column_values_to_match_regex_list": partial(_regex_list, wanted=True),
    "column_values_to_not_match_regex_list": partial(_regex_list, wanted=False),
    "column_values_to_match_strftime_format": lambda given: constraints.WrittenAs(
        read_strftime_format(given.need("strftime_format").text)
    ),
    "column_values_to_be_json_parseable": lambda _: constraints.ValidJson(),
    "column_distinct_values_to_be_in_set": lambda given: AcceptedValues(given.values("value_set")),
    "column_value_lengths_to_be_between": _lengths,
    "column_value_lengths_to_equal": lambda given: _length("=", given.need("value")),
}


def _unique(fields: tuple[Field, ...], arguments: _Arguments) -> Check:
    # `mostly` is a share of the rows that Great Expectations calls unexpected, which are all the copies.
    metric = metrics.Duplicates(fields, counts_every_copy=arguments.tolerance() != NONE_ALLOWED)
    if len(fields) > 1:
        metric = replace(metric, skips=arguments.skips())
    return Check(metric, f"{listed(field.path for field in fields)} is unique", "uniqueness")


def _of_type(arguments: _Arguments, written: tuple[str, ...]) -> Check:
    # StringType and INTEGER are how Spark and SQLAlchemy name them.
    names = tuple(_PANDAS_TYPES.get(name) or name.removesuffix("()").removesuffix("Type").lower() for name in written)
    if not any(name == "number" or parse_type(name).is_of_the_lake for name in names):
        raise CannotRun(f"{listed(written) or 'an empty list'} names no type of the lake")
    field = arguments.column()
    arguments.get("mostly")  # a column has one type, so either all values have it or none does
    return Check(metrics.OfOneOfTypes(field, names), f"{field.path} is of type {' or '.join(written)}", "conformity")


def _contains(arguments: _Arguments) -> Check:
    field, values = arguments.column(), arguments.values("value_set")
    if len(values) < len(arguments.need("value_set").items):
        raise CannotRun("value_set holds null, which is never among a column's distinct values; take it out")
    return Check(metrics.ValuesNotFound(field, values), f"{field.path} holds each of {listed(values)}", "coverage")


def _row_check(arguments: _Arguments, fields: tuple[Field, ...], condition: Term, words: str) -> Check:
    nulls: list[Term] = [operation("is.na", field) for field in fields]
    skipped = {"all null": _joined("&", nulls), "any null": _joined("|", nulls), "nothing": None}[arguments.skips()]
    return Check(metrics.FailingRows(condition, words, skipped), words, "consistency")


def _joined(operator: str, terms: list[Term]) -> Term:
    """As a balanced tree, since engines limit how deep an expression goes."""
    middle = len(terms) // 2
    return (
        operation(operator, _joined(operator, terms[:middle]), _joined(operator, terms[middle:]))
        if middle
        else terms[0]
    )


def _compared(arguments: _Arguments, operator: str) -> Check:
    first, second = fields = arguments.pair()
    return _row_check(arguments, fields, operation(operator, first, second), f"{first.path} {operator} {second.path}")


def _pairs_in_set(arguments: _Arguments) -> Check:
    fields, pairs = arguments.pair(), [value_list(pair) for pair in arguments.need("value_pairs_set").items]
    if not pairs or any(len(pair) != 2 for pair in pairs):
        raise CannotRun("value_pairs_set must be a list of pairs")

    def is_value(field: Field, node: Node) -> Term:
        return operation("%in%", field, Constant(None if node.value is None else node.text))

    condition = _joined("|", [operation("&", *map(is_value, fields, pair)) for pair in pairs])
    return _row_check(arguments, fields, condition, f"({listed(field.path for field in fields)}) is a listed pair")


def _distinct_within_row(arguments: _Arguments) -> Check:
    fields = arguments.columns()
    differ: list[Term] = [
        # A null differs from any value, but not from another null.
        operation("|", operation("!=", operation("is.na", one), operation("is.na", other)), operation("!=", one, other))
        for one, other in combinations(fields, 2)
    ]
    return _row_check(arguments, fields, _joined("&", differ), f"{listed(field.path for field in fields)} all differ")


def _sum_equals(arguments: _Arguments) -> Check:
    fields, total = arguments.columns(), arguments.need("sum_total")
    amount(total)
    terms: list[Term] = list(fields)
    condition = operation("==", reduce(partial(operation, "+"), terms), Constant(Decimal(total.number or 0)))
    return _row_check(arguments, fields, condition, f"{' + '.join(field.path for field in fields)} == {total.text}")


def _aggregate(kind: type[metrics.Aggregate], arguments: _Arguments) -> Check:
    (field,) = single_valued(arguments.column())
    metric, bounds = kind(field), arguments.bounds()
    are_dates = field.logical_type in TEMPORAL_TYPES or any(node.number is None for _, node in bounds)
    if are_dates and metric.unit != "count":
        moments = [(how, read_moment(node.text, field.timezone)) for how, node in bounds]
        if not isinstance(metric, metrics.Extreme) or not all(moment for _, moment in moments):
            raise CannotRun("its bounds must be numbers or, for a min or a max, ISO 8601 dates")
        metric = replace(metric, is_moment=True)
        thresholds = tuple(Threshold(how, (seconds_of(moment),), is_moment=True) for how, moment in moments if moment)
    else:
        thresholds = tuple(Threshold(how, (amount(node),)) for how, node in bounds)
    promise = f"{kind.label} of {field.path}: {' and '.join(map(str, thresholds))}"
    return Check(metric, promise, kind.dimension, thresholds)


def _row_count(arguments: _Arguments) -> Check:
    thresholds = tuple(Threshold(comparison, (amount(node),)) for comparison, node in arguments.bounds())
    return Check(metrics.RowCount(), f"rows: {' and '.join(map(str, thresholds))}", "completeness", thresholds)


_OTHER_EXPECTATIONS: dict[str, Callable[[_Arguments], Check]] = {
    "column_values_to_be_unique": lambda given: _unique((given.column(),), given),
    "compound_columns_to_be_unique": lambda given: _unique(given.columns(), given),
    "column_values_to_be_of_type": lambda given: _of_type(given, (given.get("type").text or given.need("type_").text,)),
    "column_values_to_be_in_type_list": lambda given: _of_type(given, given.values("type_list")),
    "column_distinct_values_to_contain_set": _contains,
    "column_pair_values_a_to_be_greater_than_b": lambda given: _compared(
        given, ">=" if given.flag("or_equal") else ">"
    ),
    "column_pair_values_to_be_equal": lambda given: _compared(given, "=="),
    "column_pair_values_to_be_in_set": _pairs_in_set,
    "select_column_values_to_be_unique_within_record": _distinct_within_row,
    "multicolumn_sum_to_equal": _sum_equals,
    **{kind.expectation.removeprefix("expect_"): partial(_aggregate, kind) for kind in metrics.Aggregate.kinds()},
    "table_row_count_to_be_between": _row_count,
}
NAMES = [f"expect_{name}" for name in [*_VALUE_EXPECTATIONS, *_OTHER_EXPECTATIONS]]
