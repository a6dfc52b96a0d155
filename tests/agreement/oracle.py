"""Each clause's state and `observed`, in plain Python. Written from the specification; imports nothing of ours."""

import operator
from collections import Counter
from datetime import UTC, date, datetime, time, timedelta
from fractions import Fraction

import regress

from tests.agreement.oracle_predicates import as_operand, columns_in, evaluate, is_na
from tests.agreement.oracle_values import NAN, UNPARSED, exact, is_value, meaning, options_of, stated, zone_of

AS_OF = datetime(2026, 6, 15, 12, tzinfo=UTC)
UNSPECIFIED = object()  # an `observed` that the specification leaves open; the engines must still agree
UNVERIFIED = ("unverified", None)

_BOUNDS = {
    "minimum": operator.ge,
    "maximum": operator.le,
    "exclusiveMinimum": operator.gt,
    "exclusiveMaximum": operator.lt,
}
_OPERATORS = {
    "mustBe": operator.eq,
    "mustNotBe": operator.ne,
    "mustBeGreaterThan": operator.gt,
    "mustBeGreaterOrEqualTo": operator.ge,
    "mustBeLessThan": operator.lt,
    "mustBeLessOrEqualTo": operator.le,
    "mustBeBetween": lambda value, ends: ends[0] <= value <= ends[1],
    "mustNotBeBetween": lambda value, ends: not ends[0] <= value <= ends[1],
}


def answers(example):
    """Clause id → (state, observed)."""
    found = {}
    for schema in example.contract["schema"]:
        found |= _object_answers(example, schema)
    for sla in example.contract.get("slaProperties", []):
        found[f"sla:{sla['id']}"] = _freshness(example, sla)
    return found


def _verdict(holds, observed):
    return "pass" if holds else "fail", observed


def _none_allowed(count):
    return _verdict(count == 0, count)


def _surplus(values):
    return len(values) - len(set(values))


def _matches(pattern, text):
    return regress.Regex(pattern, "u").find(text) is not None


def _column(example, table, name):
    schema = next(of for of in example.contract["schema"] if of["name"] == table)
    prop = next(prop for prop in schema["properties"] if prop["name"] == name)
    return prop, [meaning(row[name], prop) for row in example.rows[table]]


def _tuples(example, table, names):
    return list(zip(*(_column(example, table, name)[1] for name in names), strict=True))


def _whole(keys):
    return [key for key in keys if all(map(is_value, key))]


def _speaks_of_no_rows(rule):
    limit = next(value for key, value in rule.items() if key in _OPERATORS)
    return _held_to_operator(rule, 0, 0)[0] == "fail" or 0 in (limit if isinstance(limit, list) else [limit])


def _object_answers(example, schema):
    table = schema["name"]
    rows, rules = example.rows[table], schema.get("quality", [])
    found = {f"{table}:present": ("pass", UNSPECIFIED), f"{table}:columns": ("pass", 0)}
    if not any(_speaks_of_no_rows(rule) for rule in rules if rule.get("metric") == "rowCount"):
        found[f"{table}:notEmpty"] = _verdict(rows, UNSPECIFIED)
    if key := [prop["name"] for prop in schema["properties"] if prop.get("primaryKey")]:
        keys = [parts for parts in _tuples(example, table, key) if UNPARSED not in parts]
        found[f"{table}:primaryKey"] = _none_allowed(sum(None in key for key in keys) + _surplus(_whole(keys)))
    for prop in schema["properties"]:
        per_row = [[row[prop["name"]]] for row in rows]
        found |= _property_answers(
            example, f"{table}.{prop['name']}", prop, example.types[table][prop["name"]], per_row
        )
    for rule in rules:
        found[f"{table}:{rule['id']}"] = _table_rule(example, table, rule)
    for link in schema.get("relationships", []):
        ours, theirs = ([reference.split(".")[1] for reference in link[end]] for end in ("from", "to"))
        known = set(_tuples(example, link["to"][0].split(".")[0], theirs))
        found[f"{table}:foreignKey"] = _none_allowed(
            sum(key not in known for key in _whole(_tuples(example, table, ours)))
        )
    return found


def _property_answers(example, path, prop, stored, per_row):
    """`per_row` has each row's values at this path: none under a null parent, and several inside an array."""
    meant = [[meaning(value, prop) for value in values] for values in per_row]

    def rows_with(offends):
        return sum(any(map(offends, values)) for values in meant)

    is_mistyped = prop["logicalType"] == "integer" and stored == "DOUBLE"
    unparsed = rows_with(lambda value: value is UNPARSED)
    found = {f"{path}:type": _verdict(not (unparsed or is_mistyped), unparsed or UNSPECIFIED)}
    if "name" in prop:
        found[f"{path}:present"] = "pass", UNSPECIFIED
    if prop.get("required"):
        found[f"{path}:required"] = _none_allowed(rows_with(lambda value: value is None))
    if prop.get("unique"):
        found[f"{path}:unique"] = _none_allowed(_surplus([item for row in meant for item in row if is_value(item)]))
    for key, holds in _value_tests(example, prop).items():
        offenders = rows_with(lambda value, holds=holds: is_value(value) and not holds(value))
        found[f"{path}:{key}"] = UNVERIFIED if is_mistyped else _none_allowed(offenders)
    for rule in prop.get("quality", []):
        values = [item for row in meant for item in row]
        answer = _expectation if rule.get("type") == "custom" else _metric
        found[f"{path}:{rule['id']}"] = answer(rule, prop, values)
    for suffix, child, child_type, values_in in _children(prop, stored):
        inside = [[item for value in values if value is not None for item in values_in(value)] for values in per_row]
        found |= _property_answers(example, path + suffix, child, child_type, inside)
    return found


def _children(prop, stored):
    if "items" in prop:
        yield "[]", prop["items"], stored[1], list
    if "map" in prop:
        yield "{key}", prop["map"]["key"], stored[1], dict.keys
        yield "{value}", prop["map"]["value"], stored[2], dict.values
    for child in prop.get("properties", []):
        name = child["name"]
        yield f".{name}", child, stored[1][name], lambda value, name=name: [value[name]]


def _value_tests(example, prop):
    options = options_of(prop)
    tests = {
        key: lambda value, key=key, compare=compare: compare(value, stated(options[key], prop))
        for key, compare in _BOUNDS.items()
    } | {
        "multipleOf": lambda value: isinstance(value, Fraction) and value % exact(options["multipleOf"]) == 0,
        "minLength": lambda value: len(value) >= options["minLength"],
        "maxLength": lambda value: len(value) <= options["maxLength"],
        "pattern": lambda value: _matches(options["pattern"], value),
        "minItems": lambda value: len(value) >= options["minItems"],
        "maxItems": lambda value: len(value) <= options["maxItems"],
        "uniqueItems": lambda value: not _repeats_an_item(value, prop["items"]),
    }
    tests = {key: test for key, test in tests.items() if key in options}
    if prop["logicalType"] == "integer" and "format" in options:
        size = 2 ** int(options["format"][1:])
        least = 0 if options["format"][0] == "u" else -size // 2
        tests["format"] = lambda value: least <= value < least + size
    if "enum" in prop:
        tests["enum"] = {stated(entry["value"], prop) for entry in prop["enum"]}.__contains__
    for link in prop.get("relationships", []):
        tests["foreignKey"] = set(_column(example, *link["to"].split("."))[1]).__contains__
    return tests


def _repeats_an_item(items, prop):
    return _surplus([each for item in items if (each := meaning(item, prop)) is not UNPARSED]) > 0


def _metric(rule, prop, values):
    arguments, present = rule.get("arguments", {}), list(filter(is_value, values))
    listed = {stated(entry, prop) for entry in arguments.get("missingValues", arguments.get("validValues", []))}
    match rule["metric"]:
        case "nullValues" | "missingValues":
            count = sum(value is None or value in listed for value in values)
        case "duplicateValues":
            count = _surplus(present)
        case _:
            count = sum(
                ("validValues" in arguments and value not in listed)
                or ("pattern" in arguments and not _matches(arguments["pattern"], value))
                for value in present
            )
    return _held_to_operator(rule, count, len(values))


def _held_to_operator(rule, count, rows):
    observed = Fraction(100 * count, rows or 1) if rule.get("unit") == "percent" else count
    name = next(key for key in rule if key in _OPERATORS)
    limit = list(map(exact, rule[name])) if isinstance(rule[name], list) else exact(rule[name])
    return _verdict(_OPERATORS[name](observed, limit), observed)


def _table_rule(example, table, rule):
    rows = len(example.rows[table])
    if rule.get("metric") == "rowCount":
        return _held_to_operator(rule, rows, rows)
    if rule.get("metric") == "duplicateValues":
        return _held_to_operator(rule, _surplus(_whole(_tuples(example, table, rule["arguments"]["properties"]))), rows)
    if rule["engine"] == "dataraft":
        return _predicate(example, table, rule["implementation"])
    return _several_column_expectation(example, table, rule["implementation"])


def _operands(example, table, names):
    """The rows in which all of these columns parse."""
    return [
        {name: as_operand(stored[name], value) for name, value in zip(names, values, strict=True)}
        for stored, values in zip(example.rows[table], _tuples(example, table, names), strict=True)
        if UNPARSED not in values
    ]


def _predicate(example, table, given):
    tree = given["predicate"].tree
    offenders = sum(evaluate(tree, row) is not True for row in _operands(example, table, list(columns_in(tree))))
    return _verdict(offenders <= exact(given.get("threshold", 0)) * len(example.rows[table]), offenders)


def _is_between(value, kwargs, read):
    above = operator.gt if kwargs.get("strict_min") else operator.ge
    below = operator.lt if kwargs.get("strict_max") else operator.le
    ends = [(above, "min_value"), (below, "max_value")]
    return all(compare(value, read(kwargs[end])) for compare, end in ends if end in kwargs)


def _mostly(kwargs, offenders, considered):
    return _verdict(offenders <= (1 - exact(kwargs.get("mostly", 1))) * considered, offenders)


def _repeats(kwargs, values):
    copies = sum(count for count in Counter(values).values() if count > 1)
    return _mostly(kwargs, copies if kwargs.get("mostly", 1) < 1 else _surplus(values), len(values))


def _expectation(rule, prop, values):
    name, kwargs = rule["implementation"]["type"].removeprefix("expect_column_"), rule["implementation"]["kwargs"]
    present = list(filter(is_value, values))
    listed = {stated(entry, prop) for entry in kwargs.get("value_set", [])}
    row_tests = {
        "values_to_be_between": lambda value: _is_between(value, kwargs, lambda end: stated(end, prop)),
        "values_to_be_in_set": lambda value: value in listed,
        "values_to_not_be_in_set": lambda value: value not in listed,
        "values_to_match_regex": lambda value: _matches(kwargs["regex"], value),
        "values_to_not_match_regex": lambda value: not _matches(kwargs["regex"], value),
        "value_lengths_to_be_between": lambda value: _is_between(len(value), kwargs, exact),
    }
    if name in row_tests:
        return _mostly(kwargs, sum(not row_tests[name](value) for value in present), len(present))
    match name:
        case "values_to_not_be_null":
            return _mostly(kwargs, sum(value is None for value in values), len(values))
        case "values_to_be_null":
            return _mostly(kwargs, len(present), len(values))
        case "values_to_be_unique":
            return _repeats(kwargs, present)
        case "distinct_values_to_be_in_set":
            return _verdict(set(present) <= listed, UNSPECIFIED)
        case "distinct_values_to_contain_set":
            return _verdict(set(present) >= listed, UNSPECIFIED)
        case "unique_value_count_to_be_between":
            return _verdict(_is_between(len(set(present)), kwargs, exact), len(set(present)))
    return _aggregate(name.partition("_")[0], kwargs, present)


def _aggregate(function, kwargs, values):
    if not values or any(value is NAN for value in values):
        return "fail", UNSPECIFIED
    found = {"min": min, "max": max, "sum": sum, "mean": lambda numbers: sum(numbers) / len(numbers)}[function](values)
    return _verdict(_is_between(found, kwargs, exact), found if isinstance(found, Fraction) else UNSPECIFIED)


def _several_column_expectation(example, table, given):
    name, kwargs = given["type"].removeprefix("expect_"), given["kwargs"]
    if name == "compound_columns_to_be_unique":
        keys = _tuples(example, table, kwargs["column_list"])
        return _repeats(kwargs, [key for key in keys if UNPARSED not in key and any(part is not None for part in key)])
    names = kwargs["column_A"], kwargs["column_B"]
    sign = "==" if name.endswith("equal") else ">=" if kwargs.get("or_equal") else ">"
    # Great Expectations leaves out a row only when both of its values are missing.
    rows = [row for row in _operands(example, table, names) if not all(map(is_na, row.values()))]
    tree = (sign, *(("column", name) for name in names))
    return _mostly(kwargs, sum(evaluate(tree, row) is not True for row in rows), len(rows))


def _freshness(example, sla):
    prop, values = _column(example, *sla["element"].split("."))
    zone = zone_of(prop)

    def instant(value, days_later=0):
        if type(value) is not date:
            return value
        return datetime.combine(value + timedelta(days_later), time(), zone).astimezone(UTC)

    past = [value for value in values if is_value(value) and instant(value) <= AS_OF]
    if not past:
        return "fail", None
    if sla["unit"] == "month":
        now, then = AS_OF.astimezone(zone), instant(max(past)).astimezone(zone)
        behind = (now.year - then.year) * 12 + now.month - then.month
        return _verdict(behind <= sla["value"], behind)
    hours = Fraction(max((AS_OF - instant(max(past), 1)) // timedelta(milliseconds=1), 0), 3_600_000)
    return _verdict(hours <= exact(sla["value"]) * {"m": Fraction(1, 60), "h": 1, "d": 24}[sla["unit"]], hours)
