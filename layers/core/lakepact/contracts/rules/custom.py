"""Rules written for another engine, or for ours. Their `implementation` is read as data and never run."""

from dataclasses import replace
from fractions import Fraction

from lakepact.checks import metrics
from lakepact.checks.check import NONE_ALLOWED, SEVERITIES, Check, Share, Threshold
from lakepact.checks.predicates import fields_of, read_predicate
from lakepact.contracts.rules.great_expectations import expectation_check
from lakepact.contracts.rules.operators import OPERATORS, is_in_percent, read_thresholds
from lakepact.contracts.rules.rule import Rule, amount, fraction_of_one, only_keys, single_valued
from lakepact.contracts.service_levels import age_check
from lakepact.documents.node import Node
from lakepact.documents.parsing import parse
from lakepact.errors import CannotRun, NotEnforced, Refused
from lakepact.words import near_miss, shortened

_DATAQ_THRESHOLDS = {f"{severity}_threshold": severity for severity in SEVERITIES}


def custom_check(rule: Rule) -> Check:
    engine = rule.node.get("engine").text
    build = {
        "greatexpectations": _great_expectations,
        "dataraft": _dataraft,
        "lakepact": _lakepact,
        "dataq": _dataq,
    }.get(engine.lower().replace("-", "").replace("_", ""))
    if not engine.strip():
        raise CannotRun("it names no engine; for a SQL condition on each row, write `engine: lakepact`")
    if build is None and (near := near_miss(engine, ["great-expectations", "dataraft", "dataq", "lakepact", "soda"])):
        raise CannotRun(f"the engine {engine!r} is not known; did you mean {near!r}?")
    if build is None:
        known = "great-expectations, soda, dataraft, dataq and lakepact"
        raise NotEnforced(f"Lakepact runs {known} rules, not {engine!r} ones")
    return build(rule, implementation_of(rule.node))


def implementation_of(rule: Node) -> Node:
    node = rule.get("implementation")
    try:
        parsed = parse(node.text) if node.is_scalar else node
    except Refused as why:
        raise CannotRun(f"its implementation cannot be read: {why}") from None
    if not parsed.members:
        raise CannotRun("its implementation must be a map, or YAML or JSON text that holds one")
    return parsed


def _great_expectations(rule: Rule, body: Node) -> Check:
    only_keys(body, ["type", "expectation_type", "expectationType", "kwargs", "meta", "id", "notes", "description"])
    return expectation_check(
        rule, body.first_of("type", "expectation_type", "expectationType").text, body.get("kwargs")
    )


def _dataraft(rule: Rule, body: Node) -> Check:
    text = body.get("predicate").text
    condition = read_predicate(text, rule.object)
    single_valued(*fields_of(condition))
    only_keys(body, ["predicate", "threshold", "action"])
    return _row_check(metrics.FailingRows(condition, text), f"every row satisfies {text}", body)


def _lakepact(rule: Rule, body: Node) -> Check:
    if "failedRows" in body.members:
        return _failed_rows(rule, body)
    only_keys(body, ["predicate", "failedRows", "nulls", "threshold", "action"])
    text, nulls = body.get("predicate").text, body.get("nulls")
    if nulls.value is not None and nulls.text not in ("pass", "fail"):
        raise CannotRun("`nulls` must be pass or fail")
    metric = metrics.FailingRows(rule.sql(text, is_condition=True), text, nulls_pass=nulls.text == "pass")
    return _row_check(metric, f"every row satisfies {text}{', or makes it null' * metric.nulls_pass}", body)


def _failed_rows(rule: Rule, body: Node) -> Check:
    from lakepact.contracts.rules.failed_rows import failed_rows_metric  # sqlglot is slow to import

    if other := next((key for key in ("predicate", "nulls") if key in body.members), None):
        raise CannotRun(f"{other!r} does not go with 'failedRows'")
    only_keys(body, ["failedRows", "threshold", "action", "unit", *OPERATORS])
    query = rule.sql(body.get("failedRows").text)
    if not query.objects:
        raise CannotRun("`failedRows` reads no table; select the bad rows FROM {object}")
    text, in_percent = shortened(" ".join(query.text.split()), 200), is_in_percent(body)
    check = _row_check(failed_rows_metric(query, rule.object), f"no row is returned by “{text}”", body)
    if check.quarantines and not check.metric.counts_rows:
        raise CannotRun("only rows of the object can be quarantined; write SELECT … FROM {object} WHERE a condition")
    if thresholds := read_thresholds(body, "rows" if in_percent else None):
        if body.get("threshold").value is not None:
            raise CannotRun("it has both `threshold` and an operator; give one of them")
        promise = f"rows returned by “{text}”: {' and '.join(map(str, thresholds))}"
        check = replace(check, thresholds=thresholds, promise=promise)
    return replace(check, in_percent=in_percent)


def _row_check(metric: metrics.Metric, promise: str, body: Node) -> Check:
    action = body.get("action").text or "block"
    if action not in ("block", "warn", "quarantine"):
        raise CannotRun(f"the action {action!r} is not block, warn or quarantine")
    allowed = fraction_of_one(body.get("threshold")) if body.get("threshold").value is not None else Fraction(0)
    return Check(
        metric,
        promise,
        "consistency",
        (Threshold("<=", (100 * allowed,), "rows"),) if allowed else NONE_ALLOWED,
        "warn" if action == "warn" else "fail",
        quarantines=action == "quarantine",
    )


def _dataq(rule: Rule, body: Node) -> Check:
    only_keys(body, ["kind", "name", "expectation_type", "config", *_DATAQ_THRESHOLDS])
    kind, config = body.get("kind").text or "expectation", body.get("config")
    if kind == "freshness":
        only_keys(config, ["column"])
        if not (thresholds := _dataq_thresholds(body, None)):
            raise CannotRun("it has no fail_threshold")
        return age_check(rule.object, rule.subject(config.get("column")), thresholds)
    if kind == "volume":
        only_keys(config, ["min_rows", "max_rows"])
        bounds = Node({"min_value": config.get("min_rows"), "max_value": config.get("max_rows")})
        check = expectation_check(rule, "expect_table_row_count_to_be_between", bounds)
    elif kind == "expectation":
        check = expectation_check(rule, body.get("expectation_type").text, config)
    else:
        error = CannotRun if near_miss(kind, ["expectation", "freshness", "volume"]) else NotEnforced
        raise error(f"the dataq kind {kind!r} is not expectation, freshness or volume")
    if check.metric.counts_rows:
        return replace(check, thresholds=_dataq_thresholds(body, "considered") or check.thresholds)
    return check


def _dataq_thresholds(body: Node, share_of: Share | None) -> tuple[Threshold, ...]:
    """A threshold trips when it is reached; one of zero, at the first offender."""
    stated = {severity: amount(body.get(key)) for key, severity in _DATAQ_THRESHOLDS.items() if body.get(key).text}
    return tuple(
        Threshold("<" if value else "=", (value,), share_of, None if severity == "fail" else severity)
        for severity, value in stated.items()
    )
