"""What another tool's test comes to in a contract, and the pieces of SQL that it is written with.

The SQL is a contract's own, so it is vetted like any other. It keeps to what DuckDB and Athena both read alike.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from lakepact.contracts.other_tools.conditions import NONE_FOUND
from lakepact.errors import CannotRun
from lakepact.formats import Json
from lakepact.model.patterns import read_pattern

OBJECT = "{object}"

_NAME = re.compile(r"""([^\W\d]\w*)|"((?:[^"]|"")+)"|`([^`]+)`""")
_SUBQUERY = re.compile(r"\(\s*(select|with)\b", re.IGNORECASE)
_NOT_ECMA = re.compile(r"\[:\w+:\]|\\[AzZpPQ]|\\x\{|\(\?[a-zA-Z-]")  # JavaScript reads these otherwise, or not at all


class Reference(NamedTuple):
    columns: tuple[str, ...]
    table: str  # as the import knows it
    target_columns: tuple[str, ...]
    where: str | None = None  # narrows the rows that hold the key


@dataclass(frozen=True)
class Assertion:
    form: Json  # of an `engine: lakepact` rule: a metric, values, a predicate, a query and so on
    column: str | None = None
    operator: Json = field(default_factory=NONE_FOUND.copy)
    severity: Literal["error", "warning"] = "error"
    where: str | None = None
    reference: Reference | None = None  # a relationship that says the same
    inlines_where: bool = False  # a rule's `where` would also narrow its table where the SQL names it again

    @property
    def allows_none(self) -> bool:
        return self.operator == NONE_FOUND

    def narrowed(self, *conditions: str | None) -> "Assertion":
        return replace(self, where=all_of([self.where, *conditions]) or None)

    @property
    def implementation(self) -> Json:
        """Without its column."""
        form, where = dict(self.form), self.where
        inlines_where = self.inlines_where or has_subquery(where)
        if "predicate" in form and (not self.allows_none or inlines_where or has_subquery(form["predicate"])):
            form = {"failedRows": select("*", where=f"NOT ({form['predicate']})")}
        key = next((key for key in ("query", "failedRows") if key in form), None)
        if key and where and (key == "query" or inlines_where):
            form[key], where = form[key].replace(OBJECT, f"({select('*', where=where)})"), None
        is_implied = self.allows_none and not form.keys() & {"metric", "query", "freshness"}
        nulls = {"nulls": "pass"} if "predicate" in form else {}
        return form | nulls | ({} if is_implied else self.operator) | ({"where": where} if where else {})


def has_subquery(text: str | None) -> bool:
    return bool(_SUBQUERY.search(text or ""))


def column_named(text: str) -> str | None:
    """None if the SQL is more than the name of a column."""
    found = _NAME.fullmatch(text.strip())
    return found and (found[1] or found[3] or found[2].replace('""', '"'))


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def identifier(name: str) -> str:
    """Quoted only if it must be, since some dialects take a quoted name for a text."""
    from sqlglot.dialects import DuckDB, Trino  # slow to import

    is_reserved = any(name.lower() in engine.generator_class.RESERVED_KEYWORDS for engine in (DuckDB, Trino))
    return name if column_named(name) == name and not is_reserved else quoted(name)


def text_literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def all_of(conditions: Iterable[str | None]) -> str:
    parts = [condition.strip() for condition in conditions if condition and condition.strip()]
    if len(parts) == 1:
        return parts[0] + "\n" * ("--" in parts[0])  # a comment must not swallow what follows
    wrapped = (f"({all_of([part])})" if re.search(r"\bor\b|--", part, re.IGNORECASE) else part for part in parts)
    return " AND ".join(wrapped)


def select(
    outputs: str, source: str = OBJECT, *, where: str | None = None, by: Sequence[str] = (), having: str | None = None
) -> str:
    """The columns that it groups by are selected first."""
    clauses = {"SELECT": ", ".join([*by, *filter(None, [outputs])]), "FROM": source, "WHERE": all_of([where])}
    clauses |= {"GROUP BY": ", ".join(by), "HAVING": having or ""}
    return " ".join(f"{word} {text}" for word, text in clauses.items() if text)


def repeated_keys(columns: Sequence[str], where: str | None = None) -> str:
    return select("count(*) AS n_records", where=where, by=columns, having="count(*) > 1")


def matches(column: str, regex: str) -> str:
    return f"regexp_like({column}, {text_literal(regex)})"


def is_a_pattern(regex: str) -> bool:
    """Whether a warehouse's regex means the same as an ODCS `pattern`."""
    try:
        read_pattern(regex)
    except CannotRun:
        return False
    return bool(regex) and not _NOT_ECMA.search(regex)


def duplicates(columns: Sequence[str]) -> Assertion:
    if len(columns) == 1:
        return Assertion({"metric": "duplicateValues"}, columns[0])
    return Assertion({"metric": "duplicateValues", "arguments": {"properties": [*columns]}})


def invalid_values(column: str, **arguments: object) -> Assertion:
    return Assertion({"metric": "invalidValues", "arguments": arguments}, column)
