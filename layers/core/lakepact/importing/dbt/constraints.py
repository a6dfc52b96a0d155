"""A model's constraints, and a source's freshness, as tests."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import partial
from typing import Literal

from lakepact.contracts.other_tools.assertions import (
    OBJECT,
    Assertion,
    Reference,
    all_of,
    column_named,
    duplicates,
    select,
)
from lakepact.contracts.other_tools.conditions import plain, read_number
from lakepact.errors import CannotRun
from lakepact.formats import Json
from lakepact.importing.dbt.calls import Call
from lakepact.importing.dbt.resources import CALL, Name, Resource, as_map, without_jinja
from lakepact.importing.dbt.yaml_values import list_at, value_of
from lakepact.importing.tables import Place, Table, Test

_MINUTES = {"minute": 1, "hour": 60, "day": 24 * 60}
_LEVELS: dict[str, Literal["error", "warning"]] = {"error_after": "error", "warn_after": "warning"}


def constraint_tests(resource: Resource, table: Table, tables: dict[Name, Table]) -> Iterator[Test]:
    """dbt-athena enforces none of them, but each is a promise about the data."""
    for holder in [*resource.columns, resource.properties]:
        for entry in list_at(holder, "constraints"):
            written = as_map(value_of(entry))
            own = {} if holder is resource.properties else {"columns": [holder.get("name").text]}
            call, kind = Call(written | own, table, tables), str(written.get("type"))
            columns = [item.text for item in entry.get("columns").items] or own.get("columns", [])
            name = str(written.get("name") or "_".join([kind, table.name, *columns]))
            test = Test(
                name, "constraint", str(written.get("name") or kind), Place(resource.place.file, entry.line), written
            )
            yield test.translated(partial(_constraint, kind, call))


def _constraint(kind: str, call: Call) -> list[Assertion]:
    if kind == "check":
        return [Assertion({"predicate": all_of([call.sql("expression")])})]
    if kind not in ("not_null", "unique", "primary_key", "foreign_key"):
        raise CannotRun(f"a constraint of type {kind} is for the warehouse alone")
    columns = [column_named(column) or column for column in call.columns("columns", needed=True)]
    if kind == "not_null":
        return [Assertion({"metric": "nullValues"}, column) for column in columns]
    if kind == "unique":
        return [duplicates(columns)]
    if kind == "primary_key":
        if any("primaryKey" in part.form for test in call.own.tests for part in test.assertions):
            raise CannotRun("the model has a primary key already; for a key of several columns, write one constraint")
        return [Assertion({"primaryKey": columns})]
    parent, targets = _target(call)
    if len(targets) != len(columns):
        raise CannotRun(f"it leads from {len(columns)} columns to {len(targets)}")
    return [Assertion({}, reference=Reference((*columns,), parent.key, (*(column_named(t) or t for t in targets),)))]


def _target(call: Call) -> tuple[Table, list[str]]:
    """Before dbt 1.9, it was an `expression` such as `shop.customers (id)`. A compiled manifest has a table in `to`."""
    written, targets = str(call.arguments.get("to") or ""), call.columns("to_columns")
    if not written:
        written, _, listed = str(call.arguments.get("expression") or "").rpartition("(")
        targets = [name.strip() for name in listed.strip().removesuffix(")").split(",")]
    if found := CALL.search(written):
        return call.table_called(Name.called_in(found)), targets
    name = re.split(r"\.(?![^{]*\})", written.strip())[-1]
    name = column_named(name) or name
    stored = (table for table in call.tables.values() if table.physical_name.rpartition(".")[2] == name)
    return call.tables.get(Name(None, name)) or next(stored, None) or call.table_called(Name(None, name)), targets


def freshness_test(resource: Resource, table: Table, tables: dict[Name, Table]) -> Test | None:
    """A level with no count is off."""
    stated = as_map(resource.config.get("freshness"))
    levels = {key: level for key in _LEVELS if (level := as_map(stated.get(key))).get("count") is not None}
    if not (levels and resource.name.source):
        return None
    written = levels | {key: resource.config.get(key) for key in ("loaded_at_field", "loaded_at_query")}
    written = {key: value for key, value in (written | {"filter": stated.get("filter")}).items() if value}
    test = Test(
        f"source_freshness_{resource.name.source}_{table.name}", "freshness", "freshness", resource.place, written
    )
    return test.translated(lambda: [_age(key, level, Call(written, table, tables)) for key, level in levels.items()])


def _age(key: str, level: Json, call: Call) -> Assertion:
    period = str(without_jinja("period", level.get("period")))
    if period not in _MINUTES:
        raise CannotRun(f"the period of {key} must be minute, hour or day")
    minutes = read_number(str(without_jinja("count", level["count"]))) * _MINUTES[period]
    if query := call.arguments.get("loaded_at_query"):
        text = without_jinja("loaded_at_query", re.sub(r"\{\{\s*this\s*\}\}", OBJECT, call.with_tables(str(query))))
        return _older_than(f"SELECT ({all_of([text])}) AS newest", minutes, key)
    field, where = call.get("loaded_at_field"), call.get("filter")
    if field and not column_named(str(field)):
        return _older_than(select(f"max({field}) AS newest", where=where and str(where)), minutes, key)
    hours = {"mustBeLessOrEqualTo": plain(round(minutes / 60, 9))}
    column = column_named(str(field)) if field else None
    return Assertion({"freshness": column}, None, hours, _LEVELS[key], str(where) if where and field else None)


def _older_than(newest: str, minutes: Decimal, key: str) -> Assertion:
    stale = f"newest IS NULL OR CAST(newest AS TIMESTAMP) < localtimestamp - INTERVAL '{int(minutes)}' MINUTE"
    return Assertion({"failedRows": select("newest", f"({newest}) AS loaded", where=stale)}, severity=_LEVELS[key])
