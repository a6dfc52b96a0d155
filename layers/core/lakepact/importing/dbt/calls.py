"""One use of a generic test: its arguments as SQL, and what it is found to count."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from lakepact.contracts.other_tools.assertions import OBJECT, Assertion, column_named, select, text_literal
from lakepact.contracts.other_tools.conditions import plain
from lakepact.documents.node import exact_number
from lakepact.errors import CannotRun
from lakepact.formats import Json
from lakepact.importing.dbt.resources import CALL, Name, without_jinja
from lakepact.importing.tables import Table

_CALL_IN_SQL = re.compile(rf"\{{\{{-?\s*{CALL.pattern}\s*-?\}}\}}")
_UNITS = {unit: (unit, 1) for unit in ("second", "minute", "hour", "day", "month", "year")}
_UNITS |= {"week": ("day", 7), "quarter": ("month", 3)}


@dataclass(frozen=True)
class Failures:
    """What dbt compares with `error_if` and `warn_if`."""

    rows: str  # a query with one row for each failure
    simple: Sequence[Assertion] = ()  # plainer rules, of which one breaks just if there is a failure
    counts_alike: bool = False  # there is one of those, and it counts the failures too
    count: str = "count(*)"  # of the query's rows: dbt's `fail_calc`


@dataclass
class Call:
    arguments: Json
    own: Table
    tables: Mapping[Name, Table]
    time_zone: str = "UTC"  # in which dbt_expectations takes the time
    read: set[str] = field(default_factory=set)
    reads_itself: bool = False  # by name, so not through the test's `where`

    def get(self, name: str, default: Any = None) -> Any:
        self.read.add(name)
        value = self.arguments.get(name)
        return default if value is None else self._resolved(name, value)

    def need(self, name: str) -> Any:
        if (value := self.get(name)) in (None, "", []):
            raise CannotRun(f"the argument {name} is missing")
        return value

    def _resolved(self, name: str, value: Any) -> Any:
        if isinstance(value, list):
            return [self._resolved(name, item) for item in value]
        if isinstance(value, dict):
            raise CannotRun(f"the argument {name} cannot be a map")
        if isinstance(value, str) and re.fullmatch(r"\s*(env_var|var|doc)\s*\(.+\)\s*", value):
            value = f"{{{{ {value} }}}}"  # dbt takes a bare call for Jinja too
        return without_jinja(name, self.with_tables(value) if isinstance(value, str) else value)

    def with_tables(self, sql: str) -> str:
        return _CALL_IN_SQL.sub(lambda found: self.name_in_sql(self.table_called(Name.called_in(found))), sql)

    def sql(self, name: str) -> str:
        return str(self.need(name)).strip()

    def items(self, name: str, *, needed: bool = True) -> list[Any]:
        value = self.need(name) if needed else self.get(name) or []
        if not isinstance(value, list):
            raise CannotRun(f"the argument {name} must be a list")
        return value

    def columns(self, name: str, *, needed: bool = False) -> list[str]:
        if not all(columns := [str(item).strip() for item in self.items(name, needed=needed)]):
            raise CannotRun(f"the argument {name} lists a column with no name")
        return columns

    @property
    def column(self) -> str:
        """As SQL. It may be an expression."""
        text = self.sql("column_name")
        return f'"{text[1:-1]}"' if re.fullmatch("`[^`]+`", text) else text

    @property
    def column_name(self) -> str | None:
        return column_named(str(self.arguments.get("column_name") or ""))

    def table(self, name: str) -> Table:
        self.read.add(name)
        written = str(self.arguments.get(name) or "").strip()
        if not (found := CALL.fullmatch(written.removeprefix("{{").removesuffix("}}").strip())):
            raise CannotRun(f"the argument {name} must be a ref() or a source() with plain names")
        return self.table_called(Name.called_in(found))

    def table_called(self, name: Name) -> Table:
        if name not in self.tables:
            called = f"source {name.source}.{name.name}" if name.source else f"model {name.name}"
            raise CannotRun(f"the project has no enabled {called}; for one of a package, import manifest.json")
        return self.tables[name]

    def name_in_sql(self, table: Table) -> str:
        self.reads_itself |= table is self.own
        return table.name_in_sql_of(self.own)

    def other(self, name: str) -> str:
        return self.name_in_sql(self.table(name))

    def value_set(self, name: str, quote: str) -> tuple[list[str], list[Any] | None]:
        """As SQL, and as plain values unless one is an expression. dbt puts quotes around a value, and escapes none."""
        values = self.items(name)
        texts = [text_literal(str(v).replace("''", "'")) if self.get(quote, True) else str(v) for v in values]
        literals = [_literal(text, value) for text, value in zip(texts, values, strict=True)]
        return texts, None if None in literals else [*{str(value): value for value in literals}.values()]

    def interval(self, amount: str, unit: str = "datepart", default: int | None = None) -> str:
        count = exact_number(str(self.need(amount) if default is None else self.get(amount, default)))
        word = self.sql(unit).lower().removesuffix("s")
        if count is None or count != int(count) or word not in _UNITS:
            raise CannotRun(f"{amount} must be a whole number, and {unit} one of {', '.join(_UNITS)}")
        return f"INTERVAL '{int(count) * _UNITS[word][1]}' {_UNITS[word][0].upper()}"


Translation = Callable[[Call], Failures]


def number_in(value: object) -> int | float | None:
    found = exact_number(str(value).strip())
    return None if found is None else plain(found)


def _literal(sql: str, written: object) -> object:
    if found := re.fullmatch(r"'((?:[^']|'')*)'", sql):
        return written if type(written) is int else found[1].replace("''", "'")
    return {"true": True, "false": False}.get(sql.lower(), number_in(sql))


def every_row(call: Call, condition: str, *simple: Assertion | None) -> Failures:
    """A row fails if the condition is false. `simple` counts the same rows."""
    assertion = next(filter(None, simple), Assertion({"predicate": condition}, call.column_name))
    return Failures(select("*", OBJECT, where=f"NOT ({condition})"), [assertion], counts_alike=True)


def within(value: str, low: object, high: object, *, is_strict: bool) -> str:
    ends = [
        f"{value} {sign}{'=' * (not is_strict)} {end}" for sign, end in ((">", low), ("<", high)) if end is not None
    ]
    if not ends:
        raise CannotRun("it has neither min_value nor max_value")
    return " AND ".join(ends)


def in_range(call: Call, *, is_strict: bool) -> Failures:
    low, high = call.get("min_value"), call.get("max_value")
    keys = ("exclusiveMinimum", "exclusiveMaximum") if is_strict else ("minimum", "maximum")
    options = {key: number_in(end) for key, end in zip(keys, (low, high), strict=True) if end is not None}
    simple = Assertion({"values": options}, call.column_name) if None not in options.values() else None
    return every_row(call, within(call.column, low, high, is_strict=is_strict), simple if call.column_name else None)
