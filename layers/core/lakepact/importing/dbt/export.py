"""A contract as a dbt properties file: a model for each object, and a test for each clause that dbt can run."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from lakepact.checks import constraints, metrics
from lakepact.checks.check import NONE_ALLOWED, Check, Threshold
from lakepact.contracts.compiler import Contract, Suite
from lakepact.contracts.other_tools.assertions import all_of, identifier, select
from lakepact.documents.writing import as_yaml
from lakepact.errors import CannotRun
from lakepact.formats import Json
from lakepact.importing.dbt import export_sql as sql
from lakepact.importing.dbt.calls import number_in
from lakepact.importing.tables import slug, unused
from lakepact.model.fields import Field, SchemaObject
from lakepact.words import printable

_DATA_TYPES = {"string": "varchar", "integer": "bigint", "number": "double"}
_DATA_TYPES |= {name: name for name in ("boolean", "date", "time", "timestamp")}
_OF_THE_SCHEMA = (metrics.ColumnPresent, metrics.OfDeclaredType, metrics.UndeclaredColumns)
_UNCHECKED = ("not_enforced", "unverified", "disabled", "missing")


@dataclass(frozen=True)
class _Test:
    kind: str
    arguments: Json
    config: Json
    field: Field | None = None  # that it stands on


@dataclass(frozen=True)
class DbtExport:
    properties: Json
    packages: list[str]
    left_out: dict[str, list[str]]  # clause ids, by why

    @property
    def notes(self) -> list[str]:
        needs = [f"Needs the dbt packages: {', '.join(self.packages)}"] if self.packages else []
        return needs + [printable(f"No test for {', '.join(ids)}: {why}") for why, ids in self.left_out.items()]

    def as_yaml(self) -> str:
        return "".join(f"# {note}\n" for note in self.notes) + as_yaml(self.properties)


def as_dbt(contract: Contract) -> DbtExport:
    left_out, models, packages, names = defaultdict[str, list[str]](list), [], set[str](), set[str]()
    for clause in (clause for clause in contract.clauses if clause.enforcement in _UNCHECKED):
        left_out[f"it is {clause.enforcement.replace('_', ' ')} in Lakepact too"].append(clause.id)
    for suite in contract.suites:
        model, columns = _model(suite, contract)
        for clause_id, check in suite.checks.items():
            if check.metric.is_implicit or isinstance(check.metric, metrics.Unrunnable):
                continue
            try:
                tests = [*_tests(check, suite.object)]
            except CannotRun as why:
                left_out[str(why)].append(clause_id)
                continue
            for test in tests:
                names.add(name := unused(slug(clause_id).replace("-", "_"), names))
                packages.update(filter(None, [test.kind.rpartition(".")[0]]))
                holder = columns.get(test.field, model) if test.field else model
                named = {"column_name": sql.column(test.field)} if test.field and holder is model else {}
                body = {"name": name.replace("-", "__"), "arguments": named | test.arguments, "config": test.config}
                holder.setdefault("data_tests", []).append({test.kind: _filled(body)})
        models.append(_filled(model | {"columns": [*columns.values()]}))
    return DbtExport({"version": 2, "models": models}, sorted(packages), left_out)


def _filled(values: Json) -> Json:
    return {key: value for key, value in values.items() if value not in (None, "", {}, [])}


def _as_text(text: str) -> str:
    """dbt runs the Jinja in every text of its YAML."""
    return text.replace("{", "{{ '{' }}") if any(mark in text for mark in ("{{", "{%", "{#")) else text


def _model(suite: Suite, contract: Contract) -> tuple[Json, dict[Field, Json]]:
    of = suite.object
    table = of.physical_name.rpartition(".")[2]
    config = {
        "alias": _as_text(table) if table != of.name and "/" not in of.physical_name else None,
        "tags": [*map(_as_text, contract.tags)],
        "meta": _filled({"owner": _as_text(contract.owner or ""), "contract": _as_text(contract.id)}),
    }
    description = of.node.get("description").text or contract.root.get("description").get("purpose").text
    model = {"name": _as_text(of.name), "description": _as_text(description), "config": _filled(config)}
    return model, {field: _column(field) for field in of.fields}


def _column(field: Field) -> Json:
    imported = (
        item for item in field.node.get("customProperties").items if item.get("property").text == "dbt.data_type"
    )
    stated = field.node.get("physicalType").text or next((item.get("value").text for item in imported), "")
    return _filled(
        {
            "name": _as_text(field.column),
            "quote": identifier(field.column) != field.column or None,
            "description": _as_text(field.node.get("description").text),
            "data_type": _as_text(stated) or _DATA_TYPES.get(field.logical_type or ""),
            "config": {"meta": {"sensitive": True}} if field.is_sensitive else None,
        }
    )


def _tests(check: Check, of: SchemaObject) -> Iterator[_Test]:
    """One or more for each threshold. Raises CannotRun."""
    sql.ref_to(of)
    if not check.thresholds:
        return
    if isinstance(check.metric, _OF_THE_SCHEMA):
        raise CannotRun("dbt checks columns and their types only for a model with `contract: {enforced: true}`")
    if check.group_by or check.acceptance:
        raise CannotRun("dbt's tests have no groups, and no accepted offenders")
    where = all_of(sql.user_sql(condition, of) for condition in (of.slice, check.where) if condition)
    for threshold in check.thresholds:
        severity = {"severity": "warn"} if (threshold.severity or check.severity) == "warn" else {}
        for test in _held_to(check.metric, threshold, of, where):
            yield replace(test, config=_filled(test.config | severity))


def _held_to(metric: metrics.Metric, threshold: Threshold, of: SchemaObject, where: str) -> list[_Test]:
    if isinstance(metric, metrics.Freshness):
        return [_recency(metric, threshold, where)]
    allows_none = (replace(threshold, severity=None, share_of=None),) == NONE_ALLOWED
    limits = {} if allows_none else dict.fromkeys(["error_if", "warn_if"], sql.breaking(threshold))
    if allows_none and (tests := _finding_any(metric, where)):
        return tests
    if (allows_none or not threshold.share_of) and (test := _counting(metric, of)):
        return [replace(test, config={"where": where} | limits)]
    value = f"({sql.value_of(metric, of, where)})"
    if threshold.share_of == "considered":
        raise CannotRun("dbt's tests have no `mostly`")
    if threshold.share_of:
        total = select("count(*)", f"{sql.table(of, where)} as tested")
        value = f"coalesce(100.0 * {value} / nullif(({total}), 0), 0)"
    # With an aggregate in it, the expression is judged once, even on an empty table.
    expression = f"count(*) >= 0 and coalesce(not ({value} {sql.breaking(threshold)}), false)"
    return [_Test("dbt_expectations.expression_is_true", {"expression": expression}, {})]


def _finding_any(metric: metrics.Metric, where: str) -> list[_Test]:
    """Tests that fail if there is an offender, though they may count offenders otherwise."""
    config = {"where": where}
    for field in metric.columns:
        sql.column(field)
    match metric:
        case metrics.Offenders(field, constraint):
            return [_of_values(field, part, config) for part in constraints.parts_of(constraint)]
        case metrics.Duplicates(fields, nulls_offend, skips=skips):
            required = [_Test("not_null", {}, config, field) for field in fields if nulls_offend]
            if len(fields) == 1:
                return [_Test("unique", {}, config, fields[0]), *required]
            is_set = [f"{sql.column(field)} is not null" for field in fields]
            judged = {"any null": " and ".join(is_set), "all null": " or ".join(is_set), "nothing": ""}[skips]
            arguments = {"combination_of_columns": [*map(sql.column, fields)]}
            return [
                _Test("dbt_utils.unique_combination_of_columns", arguments, {"where": all_of([where, judged])}),
                *required,
            ]
        case metrics.Orphans((field,), parent, (target,)):
            return [_Test("relationships", {"to": sql.ref_to(parent), "field": sql.column(target)}, config, field)]
    return []


def _of_values(field: Field, constraint: constraints.Constraint, config: Json) -> _Test:
    if named := _named_test(field, constraint):
        return _Test(*named, config, field)
    return _Test("dbt_utils.expression_is_true", {"expression": sql.condition_of(field, constraint)}, config)


def _named_test(field: Field, constraint: constraints.Constraint) -> tuple[str, Json] | None:
    match constraint:
        case constraints.NotNull(()):
            return "not_null", {}
        case constraints.AcceptedValues(values, wanted=True) if values:
            texts = [sql.literal(field, value) for value in values]
            if all(text.startswith("'") for text in texts):
                return "accepted_values", {"values": [text[1:-1] for text in texts]}
            return "accepted_values", {"values": [*map(_plain, texts)], "quote": False}
        case constraints.Bound(sign, limit) if sign[0] in "<>" and sign != "<>":
            end = {"min_value" if sign[0] == ">" else "max_value": _plain(sql.bound(field, limit))}
            return "dbt_utils.accepted_range", end | ({} if "=" in sign else {"inclusive": False})
        case constraints.Matches(patterns, how_many) if not any(pattern.needs_backtracking for pattern in patterns):
            regexes = [sql.inert(pattern.source).replace("'", "''") for pattern in patterns]
            kind = f"dbt_expectations.expect_column_values_to_{'not_' * (how_many == 'none')}match_regex"
            if len(regexes) == 1:
                return kind, {"regex": regexes[0]}
            return f"{kind}_list", {"regex_list": regexes, "match_on": "any" if how_many == "any" else "all"}
    return None


def _plain(text: str) -> object:
    return number if str(number := number_in(text)) == text else text


def _counting(metric: metrics.Metric, of: SchemaObject) -> _Test | None:
    """A test that counts what the metric does."""
    if metric == metrics.RowCount():
        return _Test("not_null", {"column_name": "null"}, {})  # every row fails it, so dbt counts the rows
    if isinstance(metric, metrics.Offenders) and metric.constraint == constraints.NotNull():
        sql.column(metric.field)
        return _Test("not_null", {}, {}, metric.field)
    holds = sql.row_condition(metric, of)
    return _Test("dbt_utils.expression_is_true", {"expression": holds}, {}) if holds else None


def _recency(metric: metrics.Freshness, threshold: Threshold, where: str) -> _Test:
    if metric.field is None or metric.in_months or threshold.comparison not in ("<", "<="):
        raise CannotRun("dbt's recency test takes a column, and an age in hours")
    hours = threshold.values[0] + 24 * (metric.field.logical_type == "date")  # a date's age counts from its end
    arguments = {"field": sql.column(metric.field), "datepart": "minute", "interval": math.ceil(60 * hours)}
    return _Test(
        "dbt_utils.recency",
        arguments | ({} if hours % 1 else {"datepart": "hour", "interval": int(hours)}),
        {"where": where},
    )
