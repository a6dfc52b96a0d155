"""Quality rules: the library's metrics and SQL rules. Custom rules are read by their own modules."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from lakepact.checks import metrics
from lakepact.checks.check import NONE_ALLOWED, Check, severity_of
from lakepact.checks.constraints import AcceptedValues, AllOf, Constraint, Matches, NotNull, literals
from lakepact.checks.metrics import Metric
from lakepact.contracts.ledger import Ledger, Precedence, key_of
from lakepact.contracts.near_misses import mistaken_key
from lakepact.contracts.rules.columns import columns_check
from lakepact.contracts.rules.custom import custom_check, implementation_of
from lakepact.contracts.rules.operators import OPERATORS, is_in_percent, read_thresholds
from lakepact.contracts.rules.rule import Rule, only_keys, value_list
from lakepact.contracts.rules.scopes import SCOPE_KEYS, scoped
from lakepact.contracts.schedules import own_schedule
from lakepact.contracts.service_levels import age_check
from lakepact.contracts.type_options import constraint_of
from lakepact.documents.node import Node, placed
from lakepact.errors import CannotRun, NotEnforced
from lakepact.model.patterns import read_pattern
from lakepact.model.schedules import Schedule
from lakepact.words import listed, near_miss, shortened

_METRICS = {
    **{name: name for name in ("nullValues", "missingValues", "invalidValues", "duplicateValues", "rowCount")},
    "nullCheck": "nullValues",
    "nullCount": "nullValues",
    "duplicateCount": "duplicateValues",
    "validValues": "invalidValues",
}
_ARGUMENTS = {
    "missingValues": ["missingValues"],
    "invalidValues": ["validValues", "pattern"],
    "duplicateValues": ["properties"],
}
_DIMENSIONS = {"ac": "accuracy", "cp": "completeness", "cf": "conformity", "cs": "consistency"}
_DIMENSIONS |= {"cv": "coverage", "tm": "timeliness", "uq": "uniqueness"}
_COMMON_KEYS = {"id", "name", "type", "description", "dimension", "severity", "unit", "schedule", "scheduler", "tags"}
_COMMON_KEYS |= {"method", "businessImpact", "authoritativeDefinitions", "customProperties"}
_KEYS_BY_TYPE = {
    "library": {"metric", "rule", "arguments", "validValues", *OPERATORS},
    "sql": {"query", "dialect", *OPERATORS},
    "custom": {"engine", "implementation"},
}
_ALL_KEYS = _COMMON_KEYS.union(*_KEYS_BY_TYPE.values())


def add_rule(rule: Rule, ledger: Ledger, *, is_added: bool = False) -> None:
    node, scope = rule.node, rule.object.scope_of(rule.field)
    key, settings = rule_key(node), rule.object.settings.within(node, "rule")
    schedule = own_schedule(node, settings, ledger)
    precedence = Precedence.ADDED if is_added or settings.flag("added") else Precedence.RULE
    enforcements = {
        ledger.enforce(f"{scope}:{key}", node, rule.object, partial(_check, rule, build, schedule), precedence)
        for build in _builders(rule)
    }
    if (kind := _type_of(node)) in _KEYS_BY_TYPE:
        is_ours = enforcements != {"not_enforced"}
        ledger.rest(f"{scope}:{key}", node, read=_COMMON_KEYS | _KEYS_BY_TYPE[kind], is_ours=is_ours)
    ledger.custom_properties(f"{scope}:{key}", node, "rule")


def rule_key(node: Node) -> str:
    return key_of(node, "metric", "rule", "type", default="library")


def _type_of(node: Node) -> str:
    return node.get("type").text or "library"


def _builders(rule: Rule) -> list[Callable[[], Check]]:
    """One for each of its clauses. Only a Soda rule may hold several checks."""
    if _type_of(rule.node) == "custom" and _is_for_soda(rule):
        return _soda_builders(rule)
    return [partial(_of_its_type, rule)]


def _is_for_soda(rule: Rule) -> bool:
    return re.sub("[-_ ]", "", rule.node.get("engine").text.lower()) in ("soda", "sodacl", "sodacore")


def _soda_builders(rule: Rule) -> list[Callable[[], Check]]:
    from lakepact.contracts.rules.soda import soda_checks  # few contracts need it

    def built(found: Check | CannotRun) -> Check:
        if isinstance(found, CannotRun):
            raise found
        return found

    return [partial(built, found) for found in soda_checks(rule, _custom_check)]


def _other_tools_check(rule: Rule) -> Check:
    if not _is_for_soda(rule):
        return custom_check(rule)
    build, *more = _soda_builders(rule)
    if more:
        raise CannotRun("it holds several Soda checks; here, give each a check of its own")
    return build()


def _of_its_type(rule: Rule) -> Check:
    node = rule.node
    build = {"library": _library_rule, "sql": _sql_check, "custom": _custom_check}.get(_type_of(node))
    if build is None and (near := near_miss(_type_of(node), _KEYS_BY_TYPE)):
        raise CannotRun(f"{_type_of(node)!r} is not a type of rule; did you mean {near!r}?")
    if build is None:
        raise NotEnforced("it is prose, which no engine can run")
    return build(rule)


def _check(rule: Rule, build: Callable[[], Check], schedule: Schedule | None) -> Check:
    node = rule.node
    check, dimension = build(), node.get("dimension").text
    if key := next((key for key in SCOPE_KEYS if key in node.members), None):
        raise CannotRun(f"`{key}` is not read here; put it in a metric's `arguments`, or a lakepact `implementation`")
    return replace(
        check,
        dimension=_DIMENSIONS.get(dimension, dimension) or check.dimension,
        severity="warn" if check.severity == "warn" else severity_of(node.get("severity").text),
        schedule=schedule,
        states_severity=check.quarantines and bool(node.get("severity").text.strip()),
    )


def _as_ours(build: Callable[[Rule], Check], rule: Rule) -> Check:
    """No other tool will run this rule, so whatever Lakepact does not know in it leaves it unverified."""
    try:
        return build(rule)
    except NotEnforced as why:
        raise CannotRun(str(why)) from None


def _library_rule(rule: Rule) -> Check:
    """In v3.0, `rule` may also be prose or another tool's word, and a rule may have a description alone."""
    node = rule.node
    if "metric" in node.members or near_miss(node.get("rule").text, _METRICS):
        return _as_ours(_library_check, rule)
    if "rule" not in node.members and any(mistaken_key(key, _ALL_KEYS) for key in node.members.keys() - _COMMON_KEYS):
        raise CannotRun("it names no metric; add `metric`, or `type: sql` for a query, or `type: custom` for an engine")
    return _library_check(rule)


def _custom_check(rule: Rule) -> Check:
    """Our own engine holds a predicate or, so that any added check can be exported, another kind of rule."""
    if rule.node.get("engine").text.lower() != "lakepact":
        return custom_check(rule)
    written = implementation_of(rule.node)
    if reason := written.get("unverified").text:  # an export keeps in this way what has no other form in ODCS
        raise CannotRun(reason)
    if reason := written.get("notEnforced").text:  # and an import, a test that it could not carry
        raise NotEnforced(reason)
    for key in written.members.keys() - {*SCOPE_KEYS}:
        if near := near_miss(key, SCOPE_KEYS):
            raise CannotRun(f"the argument {key!r} is not supported here; did you mean {near!r}?")
    body = {key: member for key, member in written.members.items() if key not in ("column", *SCOPE_KEYS)}
    if column := written.get("column").text:
        rule = replace(rule, field=rule.object.column(column))
    return scoped(_our_check(rule, placed(written, body)), rule, written)


def _our_check(rule: Rule, body: Node) -> Check:
    forms = {
        "values": (_values_check, {"values", *OPERATORS}),
        **dict.fromkeys(["metric", "rule"], (_library_check, _KEYS_BY_TYPE["library"])),
        "query": (_sql_check, _KEYS_BY_TYPE["sql"]),
        "columns": (columns_check, {"columns"}),
        "freshness": (_freshness_check, {"freshness", *OPERATORS}),
        "engine": (_other_tools_check, _KEYS_BY_TYPE["custom"]),
    }
    for form, (build, keys) in forms.items():
        if form in body.members:
            only_keys(body, {*keys, "unit"}, unknown=CannotRun)
            described = replace(rule, node=placed(body, {**body.members, "description": rule.node.get("description")}))
            return build(described) if form == "engine" else _as_ours(build, described)
    return _as_ours(custom_check, replace(rule, node=placed(rule.node, {**rule.node.members, "implementation": body})))


def _values_check(rule: Rule) -> Check:
    field, in_percent = rule.subject(), is_in_percent(rule.node)
    parts = [constraint_of(field, key, option) for key, option in rule.node.get("values").members.items()]
    if not parts:
        raise CannotRun("`values` must be a map of options, such as {minimum: 0}")
    constraint = parts[0] if len(parts) == 1 else AllOf(tuple(parts))
    thresholds = read_thresholds(rule.node, "rows" if in_percent else None) or NONE_ALLOWED
    metric = metrics.Offenders(field, constraint)
    return Check(metric, f"{field.path} {constraint}", "conformity", thresholds, in_percent=in_percent)


def _freshness_check(rule: Rule) -> Check:
    if rule.node.get("unit").text not in ("", "h", "hours"):
        raise CannotRun("the age in a `freshness` rule is in hours")
    if not (thresholds := read_thresholds(rule.node)):
        raise CannotRun("it has no operator, such as mustBeLessThan, for the age in hours")
    return age_check(rule.object, rule.subject(rule.node.get("freshness")), thresholds)


def _library_check(rule: Rule) -> Check:
    node = rule.node
    name = node.first_of("metric", "rule").text
    if name not in _METRICS:
        found = f"{shortened(name)!r} is not a metric" if name else "it names no metric"
        if near := near_miss(name, _METRICS):
            raise CannotRun(f"{found}; did you mean {near!r}?")
        raise NotEnforced(f"{found}; the metrics are {listed(dict.fromkeys(_METRICS.values()))}")
    in_percent = is_in_percent(node)
    thresholds = read_thresholds(node, "rows" if in_percent else None)
    if not thresholds and _METRICS[name] == "rowCount":
        raise CannotRun("it has no operator, such as mustBeGreaterThan")
    thresholds = thresholds or NONE_ALLOWED
    metric, counted, dimension = _metric(_METRICS[name], rule)
    promise = f"{counted}: {' and '.join(map(str, thresholds))}"
    return scoped(Check(metric, promise, dimension, thresholds, in_percent=in_percent), rule, node.get("arguments"))


def _metric(metric: str, rule: Rule) -> tuple[Metric, str, str]:
    """What to measure, its name in words, and its dimension."""
    arguments = rule.node.get("arguments")
    only_keys(arguments, [*_ARGUMENTS.get(metric, []), *SCOPE_KEYS])
    if metric == "rowCount":
        return metrics.RowCount(), "rows", "completeness"
    if metric == "duplicateValues":
        names = arguments.get("properties")
        fields = (rule.subject(),) if names.value is None else rule.columns(names)
        return metrics.Duplicates(fields), f"duplicates of {listed(field.path for field in fields)}", "uniqueness"
    field = rule.subject()
    if metric == "invalidValues":
        constraint = _validity(
            arguments.members.get("validValues", rule.node.get("validValues")), arguments.get("pattern")
        )
        return metrics.Offenders(field, constraint), f"exceptions to “{field.path} {constraint}”", "conformity"
    stand_ins = arguments.get("missingValues")
    present = NotNull(() if stand_ins.value is None else literals(value_list(stand_ins)))
    adjective = "null" if metric == "nullValues" else "missing"
    return metrics.Offenders(field, present), f"{adjective} values of {field.path}", "completeness"


def _validity(valid_values: Node, pattern: Node) -> Constraint:
    parts: list[Constraint] = [] if valid_values.value is None else [AcceptedValues(literals(value_list(valid_values)))]
    parts += [Matches((read_pattern(pattern.text),))] if pattern.text else []
    if not parts:
        raise CannotRun("it has neither arguments.validValues nor arguments.pattern, so no value could be invalid")
    return AllOf(tuple(parts))


def _sql_check(rule: Rule) -> Check:
    query, thresholds = rule.sql(rule.node.get("query").text), read_thresholds(rule.node)
    if not thresholds:
        raise CannotRun("it has no operator, such as mustBe")
    metric = metrics.QueryValue(query, counts_groups=query.counts_per_group and thresholds == NONE_ALLOWED)
    subject = " ".join(rule.node.get("description").text.split()).rstrip(".") or "the query's value"
    return Check(metric, f"{shortened(subject, 200)}: {' and '.join(map(str, thresholds))}", "accuracy", thresholds)
