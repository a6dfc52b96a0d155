"""What dbt's own four generic tests count."""

from collections.abc import Sequence

from lakepact.contracts.other_tools.assertions import (
    OBJECT,
    Assertion,
    Reference,
    all_of,
    column_named,
    duplicates,
    has_subquery,
    invalid_values,
    repeated_keys,
    select,
)
from lakepact.importing.dbt.calls import Call, Failures, Translation, every_row


def not_null(call: Call) -> Failures:
    simple = Assertion({"metric": "nullValues"}, call.column_name) if call.column_name else None
    return every_row(call, f"{operand(call.column)} IS NOT NULL", simple)


def operand(sql: str) -> str:
    return sql if column_named(sql) else f"({sql})"


def unique_keys(columns: Sequence[str], where: str | None, *, skips_any_null: bool) -> Failures:
    """It counts the keys that repeat, where ODCS counts the rows that repeat them."""
    names = [name for column in columns if (name := column_named(column))]
    is_standard = skips_any_null and len(names) == len(columns)
    return Failures(repeated_keys(columns, where), [duplicates(names)] if is_standard else ())


def unique(call: Call) -> Failures:
    return unique_keys([call.column], f"{operand(call.column)} IS NOT NULL", skips_any_null=True)


def _accepted_values(call: Call) -> Failures:
    texts, values = call.value_set("values", "quote")
    outside = f"{operand(call.column)} NOT IN ({', '.join(texts)})"
    simple = [invalid_values(call.column_name, validValues=values)] if values and call.column_name else ()
    return Failures(select("count(*) AS n_records", where=outside, by=[call.column]), simple)


def relationships(call: Call, own_rows: str | None = None, their_rows: str | None = None) -> Failures:
    parent, column, field = call.table("to"), call.column, call.sql("field")
    # dbt_utils puts no brackets around a condition, so one with OR lets null keys in.
    is_set = " AND ".join(filter(None, [f"{operand(column)} IS NOT NULL", own_rows]))
    keys = select(f"{column} AS from_field", OBJECT, where=is_set)
    known = select(f"{field} AS to_field", call.name_in_sql(parent), where=their_rows)
    joined = f"({keys}) AS child LEFT JOIN ({known}) AS parent ON from_field = to_field"
    rows, target = select("from_field", joined, where="to_field IS NULL"), column_named(field)
    is_one_condition = all_of([own_rows, "1"]).startswith(own_rows or "1") and not has_subquery(own_rows)
    if not (call.column_name and target and is_one_condition) or their_rows:
        return Failures(rows)
    reference = Reference((call.column_name,), parent.key, (target,), own_rows)
    return Failures(rows, [Assertion({}, call.column_name, reference=reference)])


TESTS: dict[str, Translation] = {
    "not_null": not_null,
    "unique": unique,
    "accepted_values": _accepted_values,
    "relationships": relationships,
}
