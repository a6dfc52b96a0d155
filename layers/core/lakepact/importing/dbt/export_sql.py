"""A check's conditions and measures as SQL for dbt, in which a table is a ref()."""

import re
from collections.abc import Sequence
from decimal import Decimal
from difflib import SequenceMatcher
from fractions import Fraction

from sqlglot import exp

from lakepact.checks import constraints, metrics
from lakepact.checks.check import Threshold
from lakepact.contracts.other_tools.assertions import all_of, identifier, select, text_literal
from lakepact.contracts.rules.user_sql import OBJECT
from lakepact.documents.node import exact_number
from lakepact.errors import CannotRun
from lakepact.model.fields import TEMPORAL_TYPES, Field, SchemaObject
from lakepact.model.user_sql import UserSql

_AGGREGATES = {"min": "min({})", "max": "max({})", "mean": "avg({})", "sum": "sum({})"}
_AGGREGATES["distinct count"] = "count(distinct {})"
_JINJA = re.compile(r"\{[{%#]|^\s*(env_var|ref|var|source|doc)\s*\(")
_TABLE_MARK = re.compile(r"lakepact_table_([0-9]+)")


def inert(text: str) -> str:
    if _JINJA.search(text):
        raise CannotRun("it holds text that dbt would run as Jinja")
    return text


def ref_to(of: SchemaObject) -> str:
    if not re.fullmatch(r"[\w -]+", of.name):
        raise CannotRun(f"{of.name} cannot be the name of a dbt model")
    return f"ref('{of.name}')"


def table(of: SchemaObject, where: str = "") -> str:
    called = f"{{{{ {ref_to(of)} }}}}"
    return f"({select('*', called, where=where)})" if where else called


def column(field: Field) -> str:
    if field.parent or field.date_format:
        raise CannotRun("dbt's tests take a plain column, not a nested one or one that is parsed with a format")
    return inert(identifier(field.column))


def literal(field: Field, text: str) -> str:
    is_number = field.logical_type in ("integer", "number") and exact_number(text) is not None
    if is_number or (field.logical_type == "boolean" and text.lower() in ("true", "false")):
        return text
    if field.logical_type in TEMPORAL_TYPES:
        return f"{field.logical_type} {text_literal(inert(text.replace('T', ' ').removesuffix('Z')))}"
    return text_literal(inert(text))


def bound(field: Field, text: str) -> str:
    return text if not field.logical_type and exact_number(text) is not None else literal(field, text)


def condition_of(field: Field, constraint: constraints.Constraint) -> str:
    """It is false for a value that breaks the constraint."""
    name = column(field)
    match constraint:
        case constraints.NotNull(stand_ins):
            listed = ", ".join(literal(field, text) for text in stand_ins)
            return all_of([f"{name} is not null", listed and f"{name} not in ({listed})"])
        case constraints.IsNull():
            return f"{name} is null"
        case constraints.Bound(sign, limit):
            return f"{name} {sign} {bound(field, limit)}"
        case constraints.Size(sign, size, "characters"):
            return f"length({name}) {sign} {size}"
        case constraints.MultipleOf(step):
            return f"mod(cast({name} as decimal(38, 9)), {step:f}) = 0"
        case constraints.AcceptedValues(values, wanted) if values:
            return f"{name} {'' if wanted else 'not '}in ({', '.join(literal(field, text) for text in values)})"
        case constraints.AllOf(parts):
            return all_of(condition_of(field, part) for part in parts)
    raise CannotRun("dbt has no test for it that works on every warehouse")


def _likeliest_dialect(written: UserSql) -> str:
    """Without a server there are two readings, and sqlglot garbles one engine's functions if it reads the other's."""

    def likeness(dialect: str) -> float:
        texts = (written.text, written.trees[dialect].sql(dialect))
        theirs, ours = (re.findall(r"\w+", text.lower()) for text in texts)
        return SequenceMatcher(None, theirs, ours).ratio()

    return max(written.trees, key=likeness)


def user_sql(written: UserSql, own: SchemaObject, where: str = "") -> str:
    """`where` narrows the rule's own object."""
    dialect, tree = written.read_by(_likeliest_dialect(written))
    physical = {field.name.lower(): field.column for of in (own, *written.objects) for field in of.fields}
    for name in tree.find_all(exp.Column):
        if physical.get(name.name.lower(), name.name).lower() != name.name.lower():
            stored = physical[name.name.lower()]
            name.set("this", exp.to_identifier(stored, quoted=identifier(stored) != stored))
    for source in (source for source in tree.find_all(exp.Table) if OBJECT in source.meta):
        source.set("alias", source.args.get("alias") or exp.TableAlias(this=source.this))
        source.set("this", exp.to_identifier(f"lakepact_table_{source.meta[OBJECT]}"))
        source.set("db", None)
        source.set("catalog", None)
    tables = [table(of, where if of is own else "") for of in written.objects]
    return _TABLE_MARK.sub(lambda found: tables[int(found[1])], inert(tree.sql(dialect)))


def row_condition(metric: metrics.Metric, own: SchemaObject) -> str | None:
    """False in the rows that it counts. None if no condition on one row says which those are."""
    match metric:
        case metrics.Offenders(field, constraint):
            return condition_of(field, constraint)
        case metrics.FailingRows(UserSql() as condition, nulls_pass=nulls_pass):
            text = user_sql(condition, own)
            return text if nulls_pass else f"coalesce({text}, false)"
        case metrics.SelectedRows(condition=condition):
            return f"not ({user_sql(condition, own)})"
    return None


def all_set(fields: Sequence[Field]) -> str:
    return all_of(f"{column(field)} is not null" for field in fields)


def value_of(metric: metrics.Metric, own: SchemaObject, where: str) -> str:
    """A query of the one number that it measures."""
    rows = f"{table(own, where)} as tested"
    if holds := row_condition(metric, own):
        return select("count(*)", rows, where=f"not ({holds})")
    match metric:
        case metrics.QueryValue(query, counts_groups=False):
            return user_sql(query, own, where)
        case metrics.QueryValue(query) | metrics.ReturnedRows(query):
            return select("count(*)", f"({user_sql(query, own, where)}) as returned")
        case metrics.Duplicates(fields, nulls_offend=False, counts_every_copy=False, skips="any null"):
            keys = select("count(*) as copies", rows, where=all_set(fields), by=[*map(column, fields)])
            return select("coalesce(sum(copies - 1), 0)", f"({keys}) as repeated")
        case metrics.Orphans(fields, parent, targets):
            same = all_of(
                f"parent.{column(to)} = tested.{column(key)}" for key, to in zip(fields, targets, strict=True)
            )
            known = select("1", f"{table(parent)} as parent", where=same)
            return select("count(*)", rows, where=f"{all_set(fields)} and not exists ({known})")
        case metrics.Aggregate(field) if metric.unit != "epoch_seconds" and metric.label in _AGGREGATES:
            return select(_AGGREGATES[metric.label].format(column(field)), rows)
    raise CannotRun("dbt has no test for it")


def number(value: Fraction) -> str:
    return f"{Decimal(value.numerator) / value.denominator:f}"


def breaking(threshold: Threshold) -> str:
    """What follows a value that breaks it."""
    opposites = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "=": "!=", "<>": "="}
    sign = (opposites | {"between": "not between", "not between": "between"})[threshold.comparison]
    return f"{sign} {' and '.join(map(number, threshold.values))}"
