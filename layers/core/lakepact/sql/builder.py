"""SQL that is composed, never concatenated.

Templates are literals in our source, and everything put into them is itself `Sql`, so a user's text can only enter
through `string` and `identifier`, which quote it. Trino and DuckDB quote alike.
"""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import LiteralString


@dataclass(frozen=True)
class Sql:
    text: str
    bindings: "frozenset[Binding]" = field(default=frozenset(), compare=False)  # that the text refers to
    variables: frozenset[str] = field(default=frozenset(), compare=False)  # of the lambdas around it


@dataclass(frozen=True)
class Binding:
    alias: str
    value: Sql = field(compare=False)
    depth: int = field(compare=False)


TRUE, FALSE, NULL = Sql("TRUE"), Sql("FALSE"), Sql("NULL")


def made_of(text: str, parts: Iterable[Sql]) -> Sql:
    parts = list(parts)
    bindings = frozenset[Binding]().union(*(part.bindings for part in parts))
    return Sql(text, bindings, frozenset[str]().union(*(part.variables for part in parts)))


def sql(template: LiteralString, *parts: Sql | int) -> Sql:
    fragments = [Sql(f"{part:d}") if isinstance(part, int) else part for part in parts]
    return made_of(template.format(*(fragment.text for fragment in fragments)), fragments)


def string(value: str) -> Sql:
    quoted = "'" + value.replace("'", "''").replace("\0", "' || chr(0) || '") + "'"
    return Sql(f"({quoted})" if "\0" in value else quoted)


def identifier(*names: str) -> Sql:
    return Sql(".".join('"' + name.replace('"', '""') + '"' for name in names))


def joined(parts: Iterable[Sql], separator: LiteralString = ", ") -> Sql:
    parts = list(parts)
    return made_of(separator.join(part.text for part in parts), parts)


def all_of(*conditions: Sql) -> Sql:
    remaining = [condition for condition in conditions if condition != TRUE]
    return (
        FALSE
        if FALSE in remaining
        else TRUE
        if not remaining
        else remaining[0]
        if len(remaining) == 1
        else _bracketed(remaining, " AND ")
    )


def any_of(*conditions: Sql) -> Sql:
    remaining = [condition for condition in conditions if condition != FALSE]
    return (
        TRUE
        if TRUE in remaining
        else FALSE
        if not remaining
        else remaining[0]
        if len(remaining) == 1
        else _bracketed(remaining, " OR ")
    )


def _bracketed(conditions: list[Sql], operator: LiteralString) -> Sql:
    return sql("({})", joined(conditions, operator))


def negated(condition: Sql) -> Sql:
    return {TRUE: FALSE, FALSE: TRUE}.get(condition) or sql("(NOT {})", condition)


def is_null(value: Sql) -> Sql:
    return sql("({} IS NULL)", value)


def is_set(value: Sql) -> Sql:
    return sql("({} IS NOT NULL)", value)


def when(condition: Sql, value: Sql) -> Sql:
    return value if condition == TRUE else sql("CASE WHEN {} THEN {} END", condition, value)


def as_text(value: Sql) -> Sql:
    return sql("CAST({} AS VARCHAR)", value)


def is_in(value: Sql, choices: Iterable[Sql]) -> Sql:
    distinct = list(dict.fromkeys(choices))
    return sql("({} IN ({}))", value, joined(distinct)) if distinct else FALSE


def count_where(condition: Sql) -> Sql:
    return sql("count(*)") if condition == TRUE else sql("coalesce(count_if({}), 0)", condition)


def named(value: Sql) -> Sql:
    """The same value, computed once for each row however often it is used."""
    if value.variables or "(" not in value.text:
        return value
    alias = "_" + hashlib.sha256(value.text.encode()).hexdigest()[:12]
    depth = 1 + max((binding.depth for binding in value.bindings), default=0)
    return Sql(alias, frozenset([Binding(alias, value, depth)]))


def bindings_of(*parts: Sql) -> set[Binding]:
    found: set[Binding] = set()
    pending = [binding for part in parts for binding in part.bindings]
    while pending:
        if (binding := pending.pop()) not in found:
            found.add(binding)
            pending += binding.value.bindings
    return found


def select(columns: Iterable[Sql], relation: Sql, where: Sql = TRUE, *, within: Sql = TRUE) -> Sql:
    """A whole query, with a subquery for each layer of the named values that it uses.

    `within` narrows the relation before those are computed, so that it prunes partitions even below a window.
    """
    selected = joined(columns)
    if within != TRUE and (bindings_of(within) or not bindings_of(selected, where)):
        where, within = all_of(within, where), TRUE
    bindings = sorted(bindings_of(selected, where), key=lambda binding: binding.alias)
    for depth in sorted({binding.depth for binding in bindings}):
        layer = ", ".join(f"{binding.value.text} AS {binding.alias}" for binding in bindings if binding.depth == depth)
        relation, within = Sql(f"(SELECT *, {layer} FROM {relation.text}{_where(within)})"), TRUE
    return Sql(f"SELECT {selected.text} FROM {relation.text}{_where(where)}")


def _where(condition: Sql) -> str:
    return "" if condition == TRUE else f" WHERE {condition.text}"


def aliased(parts: list[Sql], prefix: str) -> tuple[list[Sql], list[Sql]]:
    """Each part with a numbered name, and those names."""
    names = [identifier(f"{prefix}{index}") for index in range(len(parts))]
    return [sql("{} AS {}", part, name) for part, name in zip(parts, names, strict=True)], names
