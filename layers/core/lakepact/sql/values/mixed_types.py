"""Files of a set that disagree on a column's type are read as one type, which may not hold all their values."""

from collections.abc import Callable, Mapping

from lakepact.errors import CannotVerify
from lakepact.model.fields import Field
from lakepact.model.types import ALL_NULL, FLOATS, SURE_DIGITS, VARCHAR, ColumnType
from lakepact.sql import guards
from lakepact.sql.builder import FALSE, Sql, any_of, is_set, sql, string
from lakepact.sql.dialect import Dialect
from lakepact.sql.table import TEXT


def guard_against_merging(
    field: Field, merged: ColumnType, files: Mapping[ColumnType, str], dialect: Dialect
) -> Callable[[Sql], Sql]:
    """Wraps a value so that the query stops if it has changed. Raises CannotVerify if any value may have."""
    if merged.is_container or merged in (
        VARCHAR,
        TEXT,
    ):  # parts are guarded one by one, and text holds anything
        files = {}
    lossy = [own for own in sorted(files, key=str) if not _holds_all(merged, own, field)]
    for own in lossy:
        if not (merged.kind in FLOATS and own.belongs_to("number")):
            found = f"{field.path} is {own} in {files[own]}, and would be read as {merged}"
            raise CannotVerify(f"the files disagree on a type: {found}; write them with one")

    def guarded(value: Sql) -> Sql:
        changed = any_of(*(changed_by_merging(value, own, merged, field) for own in lossy))
        stop = dialect.failure(string(guards.TOO_LARGE_TO_MERGE))
        return value if changed == FALSE else sql("CASE WHEN {} THEN {} ELSE {} END", changed, stop, value)

    return guarded


def changed_by_merging(column: Sql, own: ColumnType, merged: ColumnType, field: Field) -> Sql:
    """Whether the merged type may have changed a value."""
    if _holds_all(merged, own, field):
        return FALSE
    if merged.kind in FLOATS and own.belongs_to("number"):
        return sql("coalesce(abs({}) >= 1e{}, FALSE)", column, SURE_DIGITS[merged.kind] - (own.scale or 0))
    return is_set(column)


def _holds_all(merged: ColumnType, own: ColumnType, field: Field) -> bool:
    if own.is_container:
        pairs = [(merged.find(name), part) for name, part in own.parts]
        return own.kind == merged.kind and all(found and _holds_all(found[1], part, field) for found, part in pairs)
    if own.belongs_to("number") and merged.belongs_to("number") and merged.kind not in FLOATS:
        return own.kind not in FLOATS and (merged.scale or 0) >= (own.scale or 0)  # what is too large stops the query
    widenings = {("real", "double"), ("date", "timestamp"), *[("timestamp", "timestamptz")] * field.is_in_utc}
    return own in (merged, ALL_NULL) or (own.kind, merged.kind) in widenings
