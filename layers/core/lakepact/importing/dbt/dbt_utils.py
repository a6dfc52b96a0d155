"""What the generic tests of the package dbt_utils count."""

from decimal import Decimal

from lakepact.contracts.other_tools.assertions import OBJECT, Assertion, all_of, quoted, select
from lakepact.contracts.other_tools.conditions import Condition, End, read_number
from lakepact.errors import CannotRun
from lakepact.importing.dbt import built_in
from lakepact.importing.dbt.built_in import operand
from lakepact.importing.dbt.calls import Call, Failures, Translation, every_row, in_range

_GAPS = {"allowed": "<=", "not_allowed": "=", "required": "<"}


def _groups(call: Call) -> list[str]:
    return call.columns("group_by_columns")


def _expression_is_true(call: Call) -> Failures:
    column = f"{call.column} " if call.get("column_name") else ""
    return every_row(call, all_of([column + call.sql("expression")]))


def _not_empty_string(call: Call) -> Failures:
    if call.get("trim_whitespace", True) is True:
        return every_row(call, f"trim({call.column}) <> ''")
    simple = Assertion({"values": {"minLength": 1}}, call.column_name) if call.column_name else None
    return every_row(call, f"{call.column} <> ''", simple)


def _not_accepted_values(call: Call) -> Failures:
    texts = ", ".join(call.value_set("values", "quote")[0])
    simple = Assertion({"predicate": f"{operand(call.column)} NOT IN ({texts})"}, call.column_name)
    return Failures(select(f"DISTINCT {call.column}", where=f"{operand(call.column)} IN ({texts})"), [simple])


def _not_null_proportion(call: Call) -> Failures:
    least, most = (read_number(str(value)) for value in (call.need("at_least"), call.get("at_most", 1)))
    filled = f"count({call.column})"
    outside = f"{filled} < {least:f} * count(*) OR {filled} > {most:f} * count(*)"
    rows = select(f"{filled} AS filled, count(*) AS total", by=_groups(call), having=outside)
    if _groups(call) or most < 1 or not call.column_name:
        return Failures(rows)
    (operator,) = Condition(None, End(100 * (Decimal(1) - least))).operators()
    return Failures(rows, [Assertion({"metric": "nullValues", "unit": "percent"}, call.column_name, operator)])


def _having(call: Call, aggregate: str, value: int) -> Failures:
    rows = select(f"{aggregate} AS observed", by=_groups(call), having=f"{aggregate} = {value}")
    simple = Assertion({"query": select(aggregate)}, call.column_name, {"mustNotBe": value})
    return Failures(rows, () if _groups(call) else [simple])


def _recency(call: Call) -> Failures:
    kind = "DATE" if call.get("ignore_time_component") else "TIMESTAMP"
    newest = f"max({call.sql('field')})"
    stale = (
        f"{newest} IS NULL OR CAST({newest} AS {kind}) < CAST(localtimestamp - {call.interval('interval')} AS {kind})"
    )
    return Failures(select(f"{newest} AS most_recent", by=_groups(call), having=stale))


def _row_counts(call: Call, excess: str) -> Failures:
    """As in dbt_utils, a group that only one table has is not compared, and an empty table has no group."""
    keys = [f"{column} AS key_{at}" for at, column in enumerate(_groups(call))]
    grouping = f" GROUP BY {', '.join(_groups(call))}" if keys else " HAVING count(*) > 0"
    ours, theirs = (
        select(", ".join([*keys, f"count(*) AS {name}"]), table) + grouping
        for name, table in (("our_rows", OBJECT), ("their_rows", call.other("compare_model")))
    )
    on = all_of(f"ours.key_{at} = theirs.key_{at}" for at in range(len(keys)))
    joined = f"({ours}) AS ours {'' if on else 'CROSS '}JOIN ({theirs}) AS theirs{on and f' ON {on}'}"
    return Failures(select(f"{excess} AS excess", joined), count="sum(excess)")


def _differences(ours: str, theirs: str) -> str:
    sides = [(1, ours, theirs), (-1, theirs, ours)]
    return " UNION ALL ".join(
        f"SELECT {side} AS side FROM ({one} EXCEPT {other}) AS extra" for side, one, other in sides
    )


def _cardinality_equality(call: Call) -> Failures:
    ours, theirs = select("count(*)", by=[call.column]), select("count(*)", call.other("to"), by=[call.sql("field")])
    return Failures(_differences(ours, theirs))


def _equality(call: Call) -> Failures:
    if call.get("precision") or not (columns := call.columns("compare_columns")):
        raise CannotRun("dbt asks the warehouse for its columns; list `compare_columns`, and give no `precision`")
    ours, theirs = (select(", ".join(columns), table) for table in (OBJECT, call.other("compare_model")))
    return Failures(_differences(ours, theirs), count="count(*) + abs(sum(side))")


def window(by: list[str], order: str) -> str:
    partition = f"PARTITION BY {', '.join(by)} " if by else ""
    return f"OVER ({partition}ORDER BY {order})"


def _sequential_values(call: Call) -> Failures:
    pairs = select(f"{call.column} AS this, lag({call.column}) {window(_groups(call), call.column)} AS previous")
    if call.get("datepart"):
        follows = f"CAST(this AS TIMESTAMP) = CAST(previous AS TIMESTAMP) + {call.interval('interval', default=1)}"
    else:
        follows = f"this = previous + {call.get('interval', 1)}"
    return Failures(select("*", f"({pairs}) AS pairs", where=f"NOT ({follows})"))


def _mutually_exclusive_ranges(call: Call) -> Failures:
    low, high, gaps = call.sql("lower_bound_column"), call.sql("upper_bound_column"), str(call.get("gaps", "allowed"))
    if gaps not in _GAPS:
        raise CannotRun(f"gaps must be one of {', '.join(_GAPS)}")
    by = [call.sql("partition_by")] if call.get("partition_by") else []
    following = f"lead({low}) {window(by, f'{low}, {high}')} AS next_lower_bound"
    is_last = f"row_number() {window(by, f'{low} DESC, {high} DESC')} = 1 AS is_last"
    ranges = select(f"{low} AS lower_bound, {high} AS upper_bound, {following}, {is_last}")
    is_range = f"coalesce(lower_bound <{'=' * bool(call.get('zero_length_range_allowed'))} upper_bound, FALSE)"
    is_apart = f"coalesce(upper_bound {_GAPS[gaps]} next_lower_bound, is_last)"
    return Failures(
        select("lower_bound, upper_bound", f"({ranges}) AS ranges", where=f"NOT ({is_range} AND {is_apart})")
    )


def _unique_combination(call: Call) -> Failures:
    columns = call.columns("combination_of_columns", needed=True)
    return built_in.unique_keys(
        [*map(quoted, columns)] if call.get("quote_columns") else columns, None, skips_any_null=False
    )


def _relationships_where(call: Call) -> Failures:
    own, theirs = (str(call.get(name, "1=1")).strip() for name in ("from_condition", "to_condition"))
    return built_in.relationships(call, *(None if condition == "1=1" else condition for condition in (own, theirs)))


TESTS: dict[str, Translation] = {
    "accepted_range": lambda call: in_range(call, is_strict=not call.get("inclusive", True)),
    "at_least_one": lambda call: _having(call, f"count({call.column})", 0),
    "cardinality_equality": _cardinality_equality,
    "equal_rowcount": lambda call: _row_counts(call, "abs(our_rows - their_rows)"),
    "equality": _equality,
    "expression_is_true": _expression_is_true,
    "fewer_rows_than": lambda call: _row_counts(
        call, "CASE WHEN our_rows >= their_rows THEN greatest(our_rows - their_rows, 1) ELSE 0 END"
    ),
    "mutually_exclusive_ranges": _mutually_exclusive_ranges,
    "not_accepted_values": _not_accepted_values,
    "not_constant": lambda call: _having(call, f"count(DISTINCT {call.column})", 1),
    "not_empty_string": _not_empty_string,
    "not_null_proportion": _not_null_proportion,
    "recency": _recency,
    "relationships_where": _relationships_where,
    "sequential_values": _sequential_values,
    "unique_combination_of_columns": _unique_combination,
    # These two were in dbt_utils before its version 1.
    "not_null_where": built_in.not_null,
    "unique_where": built_in.unique,
}
