"""Translate a dbt test into the assertions that give dbt's verdict, with its `where` and its severities."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from lakepact.contracts.other_tools.assertions import Assertion, all_of, has_subquery, select
from lakepact.contracts.other_tools.conditions import Condition, Levels, read_condition, without_idle_warning
from lakepact.errors import CannotRun
from lakepact.formats import Json
from lakepact.importing.dbt import built_in, dbt_utils, expectations_of_rows, expectations_of_tables
from lakepact.importing.dbt.calls import Call, Failures, Translation, number_in
from lakepact.importing.dbt.configs import CONFIG_CALL
from lakepact.importing.dbt.resources import DbtTest, has_jinja, is_off, without_jinja
from lakepact.words import did_you_mean

_UNPREFIXED = ("expression_is_true", "expression_between", "equal_expression")


def _expectation(name: str) -> str:
    return f"dbt_expectations.{'' if name in _UNPREFIXED else 'expect_'}{name}"


_WITH_ROW_CONDITION = {
    _expectation(name): build for name, build in (expectations_of_rows.TESTS | expectations_of_tables.TESTS).items()
}
TESTS: dict[str, Translation] = {
    **{prefix + name: build for name, build in built_in.TESTS.items() for prefix in ("", "dbt.")},
    **{f"dbt_utils.{name}": build for name, build in dbt_utils.TESTS.items()},
    **{_expectation(name): build for name, build in expectations_of_tables.COMPARISONS.items()},
    **_WITH_ROW_CONDITION,
}
_UNTRANSLATED = [
    *map(_expectation, ["column_values_to_be_within_n_moving_stdevs", "table_column_count_to_equal_other_table"])
]


def translate(test: DbtTest, call: Call, own_tests: set[str]) -> list[Assertion]:
    """Raises CannotRun, with why it cannot be carried."""
    config = {key: without_jinja(key, test.config.get(key)) for key in ("where", "limit", "fail_calc")}
    if is_off(test.config.get("enabled")):
        raise CannotRun("it is disabled in dbt")
    if test.kind in own_tests:
        raise CannotRun(
            f"{test.kind} is a macro of this project, and Jinja is never run; write it as a `failedRows` rule"
        )
    if test.kind == "singular":
        failures, where = _singular(test, call), ""
    elif test.kind in TESTS:
        failures = TESTS[test.kind](call)
        where = all_of(
            str(text)
            for text in (config["where"], test.kind in _WITH_ROW_CONDITION and call.get("row_condition"))
            if text
        )
        if unread := sorted(key for key, value in call.arguments.items() if key not in call.read and value is not None):
            raise CannotRun(f"{test.kind} has no argument {unread[0]!r}{did_you_mean(unread[0], call.read)}")
    else:
        near = "" if test.kind in _UNTRANSLATED else did_you_mean(test.kind, TESTS, 0.93)
        raise CannotRun(f"Lakepact has no translation for {test.kind}{near}")
    if placeholder := re.search(r"\b__\w+__\b", where):
        raise CannotRun(f"its `where` holds {placeholder[0]}, which a macro of this project fills in")
    failures = _as_configured(failures, config)
    return [
        _narrowed(replace(part, severity=severity), where, call)
        for severity, condition in _levels(test.config).items()
        for part in _held_to(failures, condition, where, call.column_name)
    ]


def _singular(test: DbtTest, call: Call) -> Failures:
    text = CONFIG_CALL.sub("", re.sub(r"\{#.*?#\}", "", test.arguments["sql"], flags=re.DOTALL))
    if has_jinja(query := call.with_tables(text)) or test.config.get("unreadable"):
        raise CannotRun("its SQL holds Jinja other than ref() and source(), and Jinja is never run")
    return Failures(all_of(["\n".join(line.rstrip() for line in query.strip().rstrip(";").splitlines())]))


def _as_configured(failures: Failures, config: Json) -> Failures:
    """A `limit` caps the count, so it changes no verdict that rests on whether there is a failure."""
    if (count := str(config["fail_calc"] or "count(*)")).replace(
        " ", ""
    ).lower() != "count(*)" and failures.count == "count(*)":
        failures = Failures(failures.rows, count=count)
    if config["limit"] is None or not failures.rows:
        return failures
    if type(limit := number_in(config["limit"])) is not int or limit < 1:
        raise CannotRun("its `limit` must be a whole number above 0")
    return replace(failures, rows=f"{select('*', f'({failures.rows}) AS failures')} LIMIT {limit}", counts_alike=False)


def _levels(config: Json) -> Levels:
    """What the count of failures must meet. A test that fails only above 10 still warns at 1."""
    severity = str(without_jinja("severity", config.get("severity")) or "error").lower()
    if severity not in ("error", "warn"):
        raise CannotRun(f"its severity is {severity!r}, which is neither error nor warn")
    error, warn = (
        read_condition(str(without_jinja(key, config.get(key)) or "!= 0")) for key in ("error_if", "warn_if")
    )
    if severity == "warn":
        return {"warning": warn.negated()}
    return without_idle_warning({"error": error.negated(), "warning": warn.negated()})


def _held_to(failures: Failures, condition: Condition, where: str, column: str | None) -> Iterator[Assertion]:
    simple: Sequence[Assertion] = () if has_subquery(where) and failures.rows else failures.simple
    if simple and condition.is_only_zero:
        yield from simple
        return
    if not failures.rows:
        raise CannotRun("a test of a table's columns is carried only with the default error_if, warn_if and fail_calc")
    if simple and failures.counts_alike:
        measure = simple[0]
    elif failures.count == "count(*)":
        measure = Assertion({"failedRows": failures.rows}, column)
    else:
        measure = Assertion(
            {"query": select(f"coalesce({failures.count}, 0)", f"({failures.rows}) AS failures")}, column
        )
    yield from (replace(measure, operator=operator) for operator in condition.operators(of_a_count=True))


def _narrowed(part: Assertion, where: str, call: Call) -> Assertion:
    """dbt narrows the tested model, and not the same model where the test names it again."""
    if not where or "columns" in part.form:
        return part
    if part.reference:
        return replace(part, reference=part.reference._replace(where=all_of([part.reference.where, where])))
    return replace(part.narrowed(where), inlines_where=call.reads_itself)
