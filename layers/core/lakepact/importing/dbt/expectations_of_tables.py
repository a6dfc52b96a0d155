"""What the tests of the package dbt_expectations that judge an aggregate, or a table's shape, count."""

import re
from decimal import Decimal
from functools import partial

from lakepact.contracts.other_tools.assertions import OBJECT, Assertion, all_of, column_named, select, text_literal
from lakepact.contracts.other_tools.conditions import Condition, End, read_number
from lakepact.errors import CannotRun
from lakepact.importing.dbt.calls import Call, Failures, Translation, every_row, number_in, within
from lakepact.words import listed

_AGGREGATES = {"min": "min({})", "max": "max({})", "mean": "avg({})", "sum": "sum({})", "stdev": "stddev({})"}
_AGGREGATES["unique_value_count"] = "count(DISTINCT {})"
_AGGREGATES["proportion_of_unique_values"] = "coalesce(CAST(count(DISTINCT {0}) AS DOUBLE) / nullif(count({0}), 0), 1)"
_DATE_PARTS = ("hour", "day", "month", "year")
_AGGREGATE_CALL = re.compile(r"\b(count|sum|avg|min|max|stddev\w*|var\w+|median)\s*\(", re.IGNORECASE)


def _bounded(call: Call, aggregate: str, low: object, high: object, *, is_strict: bool) -> Failures:
    """An aggregate that is null passes, which it does not in a SQL rule. Only a count is never null."""
    by = call.columns("group_by")
    rows = select(
        f"{aggregate} AS observed", by=by, having=f"NOT ({within(aggregate, low, high, is_strict=is_strict)})"
    )
    if (
        by
        or not aggregate.startswith("count(")
        or any(number_in(end) is None for end in (low, high) if end is not None)
    ):
        return Failures(rows)
    first, last = (None if end is None else End(read_number(str(end)), is_strict) for end in (low, high))
    form = {"metric": "rowCount"} if aggregate == "count(*)" else {"query": select(aggregate)}
    column = None if aggregate == "count(*)" else call.column_name
    return Failures(rows, [Assertion(form, column, operator) for operator in Condition(first, last).operators()])


def _between(aggregate: str, call: Call) -> Failures:
    text = aggregate.format(call.column) if "{" in aggregate else aggregate
    return _bounded(call, text, call.get("min_value"), call.get("max_value"), is_strict=bool(call.get("strictly")))


def _compared(aggregate: str, sign: str, call: Call) -> Failures:
    text, value = aggregate.format(call.column) if "{" in aggregate else aggregate, call.need("value")
    return _bounded(call, text, None if sign == "<" else value, None if sign == ">" else value, is_strict=sign != "=")


def _quantile(call: Call, fraction: Decimal) -> Failures:
    """Athena has no exact percentile, so the two nearest values are weighted here."""
    by = call.columns("group_by")
    keys, partition = [f"key_{at}" for at in range(len(by))], f"PARTITION BY {', '.join(by)} " if by else ""
    place = f"row_number() OVER ({partition}ORDER BY {call.column}) - 1"
    distance = f"abs({place} - {fraction:f} * (count(*) OVER ({partition.strip()}) - 1)) AS distance"
    outputs = [*(f"{column} AS {key}" for column, key in zip(by, keys, strict=True)), f"{call.column} AS v", distance]
    ranked = select(", ".join(outputs), where=f"{call.column} IS NOT NULL")
    value = "sum(v * (1 - distance))"
    is_fine = within(value, call.get("min_value"), call.get("max_value"), is_strict=bool(call.get("strictly")))
    return Failures(
        select(
            f"{value} AS observed", f"({ranked}) AS ranked", where="distance < 1", by=keys, having=f"NOT ({is_fine})"
        )
    )


def _expression(call: Call, condition: str, groups: str = "group_by_columns") -> Failures:
    if (by := call.columns(groups)) or _AGGREGATE_CALL.search(re.sub(r"(?is)\(\s*select\b.*\)", "", condition)):
        return Failures(select("count(*) AS n_records", by=by, having=f"NOT ({condition})"))
    return every_row(call, condition)


def _expression_is_true(call: Call) -> Failures:
    expression, test = call.sql("expression"), str(call.get("test_condition", "= true"))
    return _expression(call, expression if test == "= true" else f"({expression}) {test}")


def _expression_between(call: Call) -> Failures:
    low, high = call.get("min_value"), call.get("max_value")
    return _expression(call, within(call.sql("expression"), low, high, is_strict=bool(call.get("strictly"))))


def _multicolumn_sum(call: Call) -> Failures:
    """It compares the sums of whole columns, not those of each row."""
    sums, total = (
        " + ".join(f"sum({column})" for column in call.columns("column_list", needed=True)),
        call.need("sum_total"),
    )
    return _expression(call, f"{sums} = {f'sum({total})' if isinstance(total, str) else total}", "group_by")


def _equal_expression(call: Call, ours: str, theirs: str) -> Failures:
    """The other table has the same groups and the same row_condition, unless it is given its own."""
    by = call.columns("group_by")
    other = call.other("compare_model") if call.arguments.get("compare_model") else OBJECT
    our_rows = str(call.get("row_condition") or "")
    their_rows = str(call.get("compare_row_condition") or our_rows)
    sides = [
        select(", ".join([*(f"{column} AS key_{at}" for at, column in enumerate(keys)), value]), table, where=rows)
        + (f" GROUP BY {', '.join(keys)}" if keys else "")
        for value, table, keys, rows in (
            (f"{ours} AS our_value", OBJECT, by, our_rows),
            (f"{theirs} AS their_value", other, call.columns("compare_group_by") or by, their_rows),
        )
    ]
    on = all_of(f"ours.key_{at} = theirs.key_{at}" for at in range(len(by)))
    joined = f"({sides[0]}) AS ours {'FULL' if on else 'CROSS'} JOIN ({sides[1]}) AS theirs{on and f' ON {on}'}"
    gap, tolerance, share = (
        "abs(coalesce(our_value, 0) - coalesce(their_value, 0))",
        call.get("tolerance", 0),
        call.get("tolerance_percent"),
    )
    differs = f"our_value > 0 AND {gap} > {share} * our_value" if share else f"{gap} > {tolerance}"
    return Failures(select("our_value, their_value", joined, where=differs))


def _equal_aggregation(call: Call) -> Failures:
    return _equal_expression(
        call, call.sql("expression"), str(call.get("compare_expression") or call.sql("expression"))
    )


def _equal_row_counts(call: Call) -> Failures:
    factor = call.get("factor", 1)
    return _equal_expression(call, "count(*)", "count(*)" if factor == 1 else f"count(*) * {factor}")


def _equal_distinct_counts(call: Call) -> Failures:
    theirs = call.get("compare_column_name") or call.column
    return _equal_expression(call, f"count(DISTINCT {call.column})", f"count(DISTINCT {theirs})")


def _recent_data(call: Call, column: str, by: list[str]) -> Failures:
    moment = f"CAST({column} AS TIMESTAMP)"
    there = f"CAST(current_timestamp AT TIME ZONE {text_literal(call.time_zone)} AS TIMESTAMP)"
    now = "localtimestamp" if call.time_zone == "UTC" else there
    stale = f"max({moment}) IS NULL OR max({moment}) < {now} - {call.interval('interval')}"
    return Failures(select(f"max({moment}) AS newest", where=f"{moment} <= {now}", by=by, having=stale))


def _grouped_recent_data(call: Call) -> Failures:
    """With no group at all, it passes."""
    return _recent_data(call, call.sql("timestamp_column"), call.columns("group_by"))


def _within_stdevs(call: Call) -> Failures:
    """It compares the sums of groups, not single values."""
    sums = select(f"sum({call.column}) AS total", by=call.columns("group_by"))
    scores = select(
        "total, (total - avg(total) OVER ()) / nullif(stddev(total) OVER (), 0) AS sigma", f"({sums}) AS sums"
    )
    return Failures(select("*", f"({scores}) AS scores", where=f"abs(sigma) > {call.get('sigma_threshold', 3)}"))


def _most_common(call: Call) -> Failures:
    """It judges only the value whose rank is top_n. dbt breaks a tie by chance."""
    texts = call.value_set("value_set", "quote_values")[0]
    kind, value = call.get("data_type", "decimal"), call.column
    if not call.get("quote_values", True):
        value, *texts = (f"CAST({text} AS {kind})" for text in (value, *texts))
    ranked = f"{select(f'{value} AS v, row_number() OVER (ORDER BY count(*) DESC, {value}) AS place')} GROUP BY {value}"
    is_other = f"place = {_whole(call, 'top_n', needed=True)} AND v NOT IN ({', '.join(texts)})"
    return Failures(select("v", f"({ranked}) AS ranked", where=is_other))


def _every_period(call: Call) -> Failures:
    """It counts the periods that have no rows, from the start to before the end.

    dbt steps from the start as it is, so unless that is the start of a period, it finds no rows at any step.
    """
    part, column = str(call.get("date_part", "day")).lower(), f"CAST({call.sql('date_col')} AS TIMESTAMP)"
    if call.get("interval") or call.get("exclusion_condition") or part not in _DATE_PARTS:
        raise CannotRun(f"it is carried only for the date_parts {listed(_DATE_PARTS)}, with no interval or exclusion")
    first, last = (
        f"CAST({text_literal(str(day)) if (day := call.get(name)) else f'{end}(CAST(t AS DATE))'} AS TIMESTAMP)"
        for name, end in (("test_start_date", "min"), ("test_end_date", "max"))
    )
    times = f"({select(f'{column} AS t')}) AS times"
    # With an aggregate in it, this is one row even if both ends are given.
    span = select(f"{first} AS first_step, date_trunc('{part}', {last}) AS last_step, count(*) AS n", times)
    period, start = (f"date_trunc('{part}', {name})" for name in ("t", "first_step"))
    is_a_step = f"first_step = {start} AND t >= first_step AND t < last_step"
    missing = f"coalesce(date_diff('{part}', {start}, last_step), 1) - count(DISTINCT {period})"
    joined = f"({span}) AS span LEFT JOIN {times} ON {is_a_step}"
    rows = select(f"{missing} AS missing", joined, by=["first_step", "last_step"], having=f"{missing} > 0")
    return Failures(rows, count="sum(missing)")


def _shape(call: Call, **columns: object) -> Failures:
    call.get("transform")  # it only makes names compare without regard to case
    return Failures("", [Assertion({"columns": {key: value for key, value in columns.items() if value}})])


def _name(call: Call) -> str:
    return column_named(call.column) or call.column


def _whole(call: Call, name: str, *, needed: bool = False) -> int:
    if type(value := number_in(call.need(name) if needed else call.get(name, 0))) is not int:
        raise CannotRun(f"{name} must be a whole number")
    return value


def _column_exists(call: Call) -> Failures:
    position = _whole(call, "column_index")
    return _shape(call, required=[_name(call)], positions=position and {_name(call): position})


def _column_set(*keys: str) -> Translation:
    def translate(call: Call) -> Failures:
        names = call.columns("column_list", needed=True)
        positions = {name: position for position, name in enumerate(names, 1)}
        return _shape(call, **{key: positions if key == "positions" else names for key in keys})

    return translate


TESTS: dict[str, Translation] = {
    **{f"column_{name}_to_be_between": partial(_between, aggregate) for name, aggregate in _AGGREGATES.items()},
    "column_median_to_be_between": lambda call: _quantile(call, Decimal("0.5")),
    "column_quantile_values_to_be_between": lambda call: _quantile(call, read_number(call.sql("quantile"))),
    "column_distinct_count_to_equal": partial(_compared, "count(DISTINCT {})", "="),
    "column_distinct_count_to_be_greater_than": partial(_compared, "count(DISTINCT {})", ">"),
    "column_distinct_count_to_be_less_than": partial(_compared, "count(DISTINCT {})", "<"),
    "column_values_to_be_within_n_stdevs": _within_stdevs,
    "column_most_common_value_to_be_in_set": _most_common,
    "row_values_to_have_data_for_every_n_datepart": _every_period,
    "multicolumn_sum_to_equal": _multicolumn_sum,
    "table_row_count_to_be_between": partial(_between, "count(*)"),
    "table_row_count_to_equal": partial(_compared, "count(*)", "="),
    "row_values_to_have_recent_data": lambda call: _recent_data(call, call.column, []),
    "grouped_row_values_to_have_recent_data": _grouped_recent_data,
    "expression_is_true": _expression_is_true,
    "expression_between": _expression_between,
    "column_to_exist": _column_exists,
    "column_values_to_be_of_type": lambda call: _shape(call, types={_name(call): [call.sql("column_type")]}),
    "column_values_to_be_in_type_list": lambda call: _shape(
        call, types={_name(call): call.columns("column_type_list", needed=True)}
    ),
    "table_columns_to_contain_set": _column_set("required"),
    "table_columns_to_not_contain_set": _column_set("forbidden"),
    "table_columns_to_match_set": _column_set("required", "allowed"),
    "table_columns_to_match_ordered_list": _column_set("allowed", "positions"),
    "table_column_count_to_equal": lambda call: _shape(
        call, minCount=_whole(call, "value"), maxCount=_whole(call, "value")
    ),
    "table_column_count_to_be_between": lambda call: _shape(
        call, minCount=_whole(call, "min_value"), maxCount=_whole(call, "max_value")
    ),
}
# These apply row_condition themselves, since each of the two tables may have its own.
COMPARISONS: dict[str, Translation] = {
    "equal_expression": _equal_aggregation,
    "table_aggregation_to_equal_other_table": _equal_aggregation,
    "table_row_count_to_equal_other_table": _equal_row_counts,
    "table_row_count_to_equal_other_table_times_factor": _equal_row_counts,
    "column_distinct_count_to_equal_other_table": _equal_distinct_counts,
}
