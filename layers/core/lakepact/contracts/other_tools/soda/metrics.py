"""What Soda's built-in metrics measure."""

import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from lakepact.contracts.other_tools.assertions import Assertion, all_of, column_named, duplicates, repeated_keys, select
from lakepact.contracts.other_tools.conditions import read_number
from lakepact.contracts.other_tools.soda.validity import Validity
from lakepact.errors import CannotRun

_PLAIN_AGGREGATES = (
    "min",
    "max",
    "avg",
    "sum",
    "stddev",
    "stddev_pop",
    "stddev_samp",
    "variance",
    "var_pop",
    "var_samp",
)
AGGREGATES = {name: f"{name}({{}})" for name in _PLAIN_AGGREGATES}
AGGREGATES |= {f"{name}_length": f"{name}(length({{}}))" for name in ("min", "max", "avg")}
PERCENTILES = ("percentile", "percentile_disc")
OF_ROWS = ("missing_count", "missing_percent", "invalid_count", "invalid_percent", "valid_count")
OF_KEYS = ("duplicate_count", "duplicate_percent")
NAMES = ("row_count", "freshness", *OF_ROWS, *OF_KEYS, *AGGREGATES, *PERCENTILES)

_HOURS = {"d": Decimal(24), "h": Decimal(1), "m": Decimal(1) / 60, "s": Decimal(1) / 3600}


def rows_with(metric: str, validity: Validity, where: str | None) -> Assertion:
    kind, _, unit = metric.partition("_")
    found = validity.as_library_rule(kind) or Assertion(
        {"failedRows": select(validity.column, where=getattr(validity, kind))}, column_named(validity.column)
    )
    return replace(found, form=found.form | ({"unit": "percent"} if unit == "percent" else {}), where=where)


def repeated_values(metric: str, columns: Sequence[str], where: str | None, *, allows_none: bool) -> Assertion:
    """Soda counts the values that repeat. ODCS counts the rows that repeat them, so the two agree only on zero."""
    names = [name for column in columns if (name := column_named(column))]
    if allows_none and metric == "duplicate_count" and len(names) == len(columns):
        return duplicates(names).narrowed(where)
    column = names[0] if len(columns) == 1 and names else None
    is_whole = all_of(f"{column} IS NOT NULL" for column in columns)
    if metric == "duplicate_count":
        return Assertion({"failedRows": repeated_keys(columns, is_whole)}, column, where=where)
    keys = select("count(*) AS n_records", where=where, by=columns)
    repeated = f"CAST(count(CASE WHEN n_records > 1 AND {is_whole} THEN 1 END) AS DOUBLE)"
    return Assertion({"query": select(f"coalesce(100 * {repeated} / sum(n_records), 0)", f"({keys}) AS keys")}, column)


def aggregate(metric: str, arguments: Sequence[str], validity: Validity, where: str | None) -> Assertion:
    where, value = all_of([validity.valid if validity.options else None, where]), validity.number
    if metric in AGGREGATES:
        query = select(AGGREGATES[metric].format(value), where=where)
    elif len(arguments) == 2:
        where = all_of([where, f"{value} IS NOT NULL"])
        ranked = select(f"{value} AS v, row_number() OVER (ORDER BY {value}) AS i, count(*) OVER () AS n", where=where)
        query = select("min(v)", f"({ranked}) AS ranked", where=f"i >= n * {read_number(arguments[1]):f}")
    else:
        raise CannotRun("a percentile takes a column and a fraction, as in percentile(amount, 0.95)")
    return Assertion({"query": query}, column_named(validity.column))


def hours(text: str) -> Decimal:
    if not re.fullmatch(r"([0-9]{1,9}[dhms])+", text):
        raise CannotRun(f"{text!r} is not an age, such as 1d, 6h or 1h30m")
    return round(sum((int(count) * _HOURS[unit] for count, unit in re.findall(r"([0-9]+)(.)", text)), Decimal(0)), 9)
