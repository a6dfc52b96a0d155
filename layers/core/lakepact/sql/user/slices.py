"""`lakepact.where`, written so that an engine can skip the partitions that it rules out."""

import re
from contextlib import suppress
from dataclasses import replace

from lakepact.contracts.rules.user_sql import sides_of
from lakepact.errors import CannotVerify
from lakepact.model.user_sql import UserSql
from lakepact.sql.builder import Sql, all_of, any_of, bindings_of, negated
from lakepact.sql.rows import Rows
from lakepact.sql.user.rules import sql_condition
from lakepact.sql.values.reading import is_from_text

MAX_INLINE_LENGTH = 30_000


def narrowed(rows: Rows, where: UserSql) -> Rows:
    """Each side of an AND stands alone, since only a condition on nothing but partition keys can prune."""
    conditions = [_holds_or_is_unreadable(rows, side) for side in sides_of(where, rows.dialect.name)]
    return replace(rows, in_slice=all_of(*map(_inline, conditions)))


def _holds_or_is_unreadable(rows: Rows, side: UserSql) -> Sql:
    """A row that cannot be read well enough to tell stays in, to be reported."""
    condition, fields = sql_condition(rows, side)
    unreadable = []
    for field in fields:
        with suppress(CannotVerify):
            stored = rows.stored_type(field)
            unreadable += [negated(rows.table.is_whole_row)] if stored and is_from_text(stored) else []
            value = rows.value(field, of_any_type=True)
            is_read_parsed = bindings_of(value.typed) <= bindings_of(condition)
            unreadable += [value.is_misfit] if is_read_parsed else []
    return any_of(condition, *dict.fromkeys(unreadable))


def _inline(condition: Sql) -> Sql:
    """Trino does not push a condition below a subquery that computes a value which it uses twice."""
    values = {binding.alias: f"({binding.value.text})" for binding in bindings_of(condition)}
    text, names = condition.text, re.compile("|".join(values))
    while values and names.search(text):
        text = names.sub(lambda name: values[name[0]], text)
        if len(text) > MAX_INLINE_LENGTH:
            return condition
    return Sql(text)
