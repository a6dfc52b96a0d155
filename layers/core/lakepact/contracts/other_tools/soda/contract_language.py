"""A check in the language of Soda 3's data contracts, such as `type: duplicate_percent`, said in SodaCL."""

from lakepact.contracts.other_tools.assertions import identifier
from lakepact.contracts.other_tools.soda import metrics
from lakepact.contracts.other_tools.soda.sections import SodaCheck
from lakepact.contracts.other_tools.soda.validity import OPTIONS
from lakepact.contracts.rules.rule import only_keys
from lakepact.documents.node import Node, placed
from lakepact.errors import CannotRun, NotEnforced
from lakepact.words import near_miss

_SIGNS = {"must_be": "=", "must_not_be": "!=", "must_be_greater_than": ">", "must_be_less_than": "<"}
_SIGNS |= {f"must_be_greater_than_or_equal{to}": ">=" for to in ("", "_to")}
_SIGNS |= {f"must_be_less_than_or_equal{to}": "<=" for to in ("", "_to")}
_RANGES = {"must_be_between": "between", "must_be_not_between": "not between", "must_not_be_between": "not between"}
_SHORTHANDS = {f"no_{kind}_values": (f"{kind}_count", "= 0") for kind in ("missing", "invalid", "duplicate")}
_SHORTHANDS["rows_exist"] = ("row_count", "> 0")
_AGE_UNITS = {"freshness_in_days": "d", "freshness_in_hours": "h", "freshness_in_minutes": "m"}
_OWN_SQL = ("metric_expression", "metric_query")
_TYPES = (*metrics.NAMES, *_SHORTHANDS, *_AGE_UNITS, *_OWN_SQL)
_OPTIONS = {option.replace(" ", "_") + "_sql" * option.endswith("regex"): option for option in OPTIONS}
_OPTIONS |= {option.replace(" ", "_"): option for option in OPTIONS} | {"filter": "filter", "filter_sql": "filter"}
_OTHERS = ["type", "column", "columns", "metric", "expression_sql", "query_sql", "valid_values_reference_data"]
_OTHERS += ["name", "name_was", "identity", "identity_was", "attributes", "description", "samples_limit"]


def as_sodacl(check: Node, own_column: str | None) -> SodaCheck:
    """`own_column` is that of the property which the rule stands on."""
    only_keys(check, [*_SIGNS, *_RANGES, *_OPTIONS, *_OTHERS])
    kind, named = check.get("type").text, check.first_of("columns", "column")
    if kind not in _TYPES and (near := near_miss(kind, _TYPES)):
        raise CannotRun(f"{kind!r} is not a type of check; did you mean {near!r}?")
    if kind in metrics.NAMES and check.members.keys() == {"type"}:
        raise NotEnforced(f"it only names the metric {kind}; give it a threshold, such as `must_be: 0`")
    columns = [item.text for item in named.items or [named] if item.text] or [*filter(None, [own_column])]
    arguments = f"({', '.join(map(identifier, columns))})" if columns else ""
    options = {_OPTIONS[key]: node for key, node in check.members.items() if key in _OPTIONS}
    metric, implied = _SHORTHANDS.get(kind, (kind, ""))
    threshold = _threshold(check, _AGE_UNITS.get(kind, ""))
    if implied and threshold:
        raise CannotRun(f"{kind} takes no threshold; use {metric}")
    if target := check.get("valid_values_reference_data").members:
        if (threshold or implied) != "= 0" or options or target.keys() != {"dataset", "column"}:
            raise CannotRun("valid_values_reference_data takes a dataset and a column, with `no_invalid_values` alone")
        line = f"values in {arguments} must exist in {target['dataset'].text} ({identifier(target['column'].text)})"
        return SodaCheck(line, Node(None), check)
    if kind in _OWN_SQL:
        way = kind.removeprefix("metric_")
        metric, arguments = check.get("metric").text or "metric", ""
        options[f"{metric} {way}"] = check.get(f"{way}_sql")
    metric = "freshness" if kind in _AGE_UNITS else metric
    line = f"{metric}{arguments * (metric != 'row_count')} {threshold or implied}"
    return SodaCheck(line.strip(), placed(check, options), check)


def _threshold(check: Node, unit: str) -> str:
    bounds = {sign: check.get(key).text + unit for key, sign in _SIGNS.items() if key in check.members}
    stated = [f"{sign} {value}" for sign, value in bounds.items()]
    for key in _RANGES.keys() & check.members.keys():
        if len(ends := check.get(key).items) != 2:
            raise CannotRun(f"{key} must list two numbers")
        stated.append(f"{_RANGES[key]} {ends[0].text}{unit} and {ends[1].text}{unit}")
    if len(stated) < 2:
        return "".join(stated)
    low, high = (next((sign for sign in bounds if sign[0] == side), None) for side in "><")
    if len(stated) > 2 or not (low and high):
        raise CannotRun("it has several thresholds; give one, or a lower and an upper one")
    return f"between {'(' * (low == '>')}{bounds[low]} and {bounds[high]}{')' * (high == '<')}"
