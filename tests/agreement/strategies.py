"""Draw a contract together with small tables for it."""

from dataclasses import dataclass

from hypothesis import strategies as st

from tests.agreement.example import Example, Predicate
from tests.agreement.scalars import FAMILIES, MISTYPED, PATTERNS, STEPS, STRING, ZONES, Scalar

_NUMERIC = ("integer", "number")
_ORDERED = (*_NUMERIC, "date", "timestamp", "time")
_FAMILY = st.sampled_from([*FAMILIES, "number", "number", "string", "string", "integer", "timestamp"])
_LIMITS = st.sampled_from([0, 1, 2, 3, 20, 25, 33.3, 50, 100])
_SMALL = st.integers(0, 3)
_PRECEDENCE = {"|": 1, "&": 2, "!": 3, "+": 5, "-": 5, "*": 6, "/": 6, "%in%": 7}
_COMPARISON, _ATOM = 4, 8


@dataclass
class Column:
    prop: dict
    stored: object
    values: st.SearchStrategy
    scalar: Scalar | None = None

    @property
    def name(self):
        return self.prop["name"]


def _one(draw, *choices):
    return draw(st.sampled_from(choices))


def _one_in(draw, times):
    return _one(draw, *[False] * (times - 1), True)


def _some(draw, **choices):
    return {key: draw(values) for key, values in choices.items() if _one_in(draw, 3)}


def _or_null(values):
    return st.integers(0, 5).flatmap(lambda roll: st.none() if roll == 5 else values)


def _listed(scalar):
    return st.lists(scalar.stated, min_size=1, max_size=4, unique=True)


@st.composite
def examples(draw):
    family = draw(_FAMILY)
    kin = st.sampled_from(FAMILIES[family])
    twins = [_scalar_column(draw, draw(kin)) for _ in range(_one(draw, 1, 1, 2))]
    columns = [*twins, _column(draw, depth=2)] if _one_in(draw, 3) else [*twins]
    for name, column in zip("abc", columns, strict=False):
        column.prop["name"] = name
    flat = [column for column in columns if column.scalar and column.scalar is not MISTYPED]
    has_key = _one_in(draw, 8)
    for column in flat:
        column.prop |= {"primaryKey": True} if has_key else {}
        rules = [_one(draw, _metric, _expectation)(draw, column.scalar) for _ in range(_one(draw, 0, 1))]
        column.prop["quality"] = _numbered(rules)
    table = {"name": "t", "quality": _numbered(_table_rules(draw, flat, twins))}
    tables, schema = {"t": columns}, [table]
    if _one_in(draw, 10):
        tables["u"] = _relate(draw, table, columns, twins, kin)
        schema.append({"name": "u"})
    for of in schema:
        of["properties"] = [column.prop for column in tables[of["name"]]]
    dated = [column for column in flat if column.scalar.logical in ("date", "timestamp")]
    return Example(
        {"schema": schema, "slaProperties": _numbered([_latency(draw, column) for column in dated])},
        {name: {column.name: column.stored for column in table} for name, table in tables.items()},
        {name: _rows(draw, table) for name, table in tables.items()},
    )


def _numbered(rules):
    return [{"id": f"r{number}", **rule} for number, rule in enumerate(rules)]


def _rows(draw, columns):
    row = st.fixed_dictionaries({column.name: _or_null(column.values) for column in columns})
    rows = [draw(row) for _ in range(_one(draw, 4, 0, 1, 2, 3, 5, 6, 8))]
    return rows + rows[: _one(draw, 0, 0, 1, 2)]


def _column(draw, depth):
    shape = _one(draw, "scalar", "scalar", "array", "struct", "map") if depth else "scalar"
    if shape == "scalar":
        return _scalar_column(draw, MISTYPED if _one_in(draw, 30) else _one(draw, *FAMILIES[draw(_FAMILY)]))
    inner = _column(draw, depth - 1)
    if shape == "array":
        column = _array_of(draw, inner)
    elif shape == "map":
        key = _scalar_column(draw, STRING)
        prop = {"logicalType": "map", "map": {"key": key.prop, "value": inner.prop}}
        values = st.dictionaries(key.values, _or_null(inner.values), max_size=3)
        column = Column(prop, ("map", key.stored, inner.stored), values)
    else:
        fields = {"x": inner, "y": _column(draw, 0)}
        prop = {"logicalType": "object", "properties": [{"name": name, **inner.prop} for name, inner in fields.items()]}
        values = st.fixed_dictionaries({name: _or_null(inner.values) for name, inner in fields.items()})
        column = Column(prop, ("struct", {name: inner.stored for name, inner in fields.items()}), values)
    column.prop |= _some(draw, required=st.just(True))
    return column


def _array_of(draw, item):
    options = _some(draw, minItems=_SMALL, maxItems=_SMALL)
    if item.scalar and item.scalar is not MISTYPED and _one_in(draw, 2):
        options["uniqueItems"] = True
    prop = {"logicalType": "array", "logicalTypeOptions": options, "items": item.prop}
    return Column(prop, ("array", item.stored), st.lists(_or_null(item.values), max_size=3))


def _scalar_column(draw, scalar):
    options, logical = dict(scalar.options), scalar.logical
    if logical in _ORDERED:
        options |= _some(
            draw, **dict.fromkeys(["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"], scalar.stated)
        )
    if logical in _NUMERIC:
        options |= _some(draw, multipleOf=STEPS)
    if logical == "integer":
        options |= _some(draw, format=st.sampled_from(["i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64"]))
    if logical == "string":
        options |= {"pattern": draw(PATTERNS)} | _some(draw, minLength=_SMALL, maxLength=_SMALL)
    # The catalog does not say that a timestamp is an instant, so Athena would shift it.
    if logical == "timestamp" and scalar.stored != "TIMESTAMPTZ" and _one_in(draw, 2):
        options["defaultTimezone"] = draw(ZONES)
    enum = _listed(scalar).map(lambda values: [{"value": value} for value in values])
    prop = {"logicalType": logical} | _some(draw, required=st.just(True), enum=enum)
    prop |= {"unique": True} if _one_in(draw, 8) else {}  # rare, as its samples take a query of their own
    prop |= {
        key: value for key, value in [("logicalTypeOptions", options), ("customProperties", scalar.settings)] if value
    }
    return Column(prop, scalar.stored, scalar.values, scalar)


def _operator(draw):
    name = "must" + _one(
        draw,
        *("Be", "NotBe", "BeGreaterThan", "BeGreaterOrEqualTo", "BeLessThan", "BeLessOrEqualTo"),
        *("BeBetween", "NotBeBetween"),
    )
    ends = st.lists(_LIMITS, min_size=2, max_size=2, unique=True).map(sorted)
    return {name: draw(ends if name.endswith("Between") else _LIMITS)}


def _metric(draw, scalar):
    metric = _one(draw, "nullValues", "missingValues", "invalidValues", "duplicateValues")
    rule = {"metric": metric, **_operator(draw), **_some(draw, unit=st.just("percent"))}
    if metric == "missingValues":
        rule["arguments"] = {"missingValues": draw(_listed(scalar))}
    if metric == "invalidValues":
        pattern = _some(draw, pattern=PATTERNS) if scalar is STRING else {}
        rule["arguments"] = (
            pattern if pattern and _one_in(draw, 2) else {"validValues": draw(_listed(scalar)), **pattern}
        )
    return rule


def _great_expectations(name, kwargs):
    implementation = {"type": f"expect_{name}", "kwargs": kwargs}
    return {"type": "custom", "engine": "great-expectations", "implementation": implementation}


def _mostly(draw):
    return _some(draw, mostly=st.sampled_from([0.5, 0.75, 0.8, 1]))


def _range(draw, values):
    ends = {end: draw(values) for end in _one(draw, ["min_value"], ["max_value"], ["min_value", "max_value"])}
    return ends | _some(draw, strict_min=st.booleans(), strict_max=st.booleans())


def _expectation(draw, scalar):
    names = ["values_to_not_be_null", "values_to_be_null", "values_to_be_unique", "values_to_be_in_set"]
    names += ["values_to_not_be_in_set", "distinct_values_to_be_in_set", "distinct_values_to_contain_set"]
    names += ["unique_value_count_to_be_between"]
    if scalar.logical in _ORDERED:
        names += ["values_to_be_between"] * 2
    if scalar.logical in _NUMERIC:
        names += ["min_to_be_between", "max_to_be_between"]
    # A total of doubles depends on the order in which they are added, and one of more than 38 digits is an error.
    if scalar.logical == "integer" or scalar.stored == "DECIMAL(9,2)":
        names += ["sum_to_be_between", "mean_to_be_between"]
    if scalar is STRING:
        names += ["values_to_match_regex", "values_to_not_match_regex", "value_lengths_to_be_between"]
    name = _one(draw, *names)
    kwargs = _mostly(draw) if name.startswith("value") else {}
    if name.endswith("set"):
        kwargs["value_set"] = draw(_listed(scalar))
    if name.endswith("regex"):
        kwargs["regex"] = draw(PATTERNS)
    if name.endswith("between"):
        kwargs |= _range(draw, _SMALL if scalar is STRING or name.startswith("unique") else scalar.stated)
    return _great_expectations(f"column_{name}", kwargs)


def _table_rules(draw, flat, twins):
    names = [column.name for column in flat]
    if _one_in(draw, 4):
        yield {"metric": "rowCount", **_operator(draw)}
    if len(flat) > 1 and _one_in(draw, 10):
        yield {"metric": "duplicateValues", "arguments": {"properties": names}, **_operator(draw)}
    if len(flat) > 1 and _one_in(draw, 10):
        yield _great_expectations("compound_columns_to_be_unique", {"column_list": names, **_mostly(draw)})
    if len(twins) > 1 and _one_in(draw, 2):
        pair = {"column_A": "a", "column_B": "b", **_mostly(draw)}
        if twins[0].scalar.logical in _ORDERED and _one_in(draw, 2):
            pair |= _some(draw, or_equal=st.booleans())
            yield _great_expectations("column_pair_values_a_to_be_greater_than_b", pair)
        else:
            yield _great_expectations("column_pair_values_to_be_equal", pair)
    usable = [column for column in flat if column.scalar.logical in (*_NUMERIC, "string", "boolean")]
    if usable and _one_in(draw, 2):
        tree = _condition(draw, usable, depth=2)
        predicate = Predicate(_r_source(tree))
        predicate.tree = tree
        given = {"predicate": predicate, **_some(draw, threshold=st.sampled_from([0.25, 0.5]))}
        yield {"type": "custom", "engine": "dataraft", "implementation": given}


def _condition(draw, columns, depth):
    shape = _one(draw, "compare", "compare", "compare", "is.na", "%in%", *(["!", "&", "|"] if depth else []))
    if shape in ("!", "&", "|"):
        return (shape, *(_condition(draw, columns, depth - 1) for _ in range(1 if shape == "!" else 2)))
    column = _one(draw, *columns)
    named = ("column", column.name)
    if shape == "is.na":
        return shape, named
    if column.scalar.logical == "boolean":
        return named
    literals = st.sampled_from(
        ["a", "", "é", "it's", "😀"] if column.scalar is STRING else [0, 1, 2, -1, 0.1, 0.3, 2.5]
    )
    if shape == "%in%":
        return shape, named, draw(st.lists(literals, min_size=1, max_size=3))
    if column.scalar is STRING:
        return _one(draw, "==", "!="), named, ("literal", draw(literals))
    numbers = [("column", column.name) for column in columns if column.scalar.logical in _NUMERIC]
    operand = st.sampled_from(numbers) | literals.map(lambda value: ("literal", value))
    may_overflow = any(column.stored.startswith("DECIMAL(38") for column in columns)
    left = named if may_overflow or _one_in(draw, 3) else (_one(draw, "+", "-", "*", "/"), named, draw(operand))
    return _one(draw, "==", "!=", "<", "<=", ">", ">="), left, draw(operand)


def _r_source(tree, binding=0):
    """With no more brackets than R needs, so that precedence is tested."""
    kind, *parts = tree
    own = _ATOM if kind in ("column", "literal", "is.na") else _PRECEDENCE.get(kind, _COMPARISON)
    match kind:
        case "column":
            text = parts[0]
        case "literal":
            text = f'"{parts[0]}"' if isinstance(parts[0], str) else str(parts[0])
        case "is.na":
            text = f"is.na({_r_source(parts[0])})"
        case "!":
            text = f"!{_r_source(parts[0], own)}"
        case "%in%":
            text = f"{_r_source(parts[0], own)} %in% c({', '.join(_r_source(('literal', v)) for v in parts[1])})"
        case _:
            text = f"{_r_source(parts[0], own)} {kind} {_r_source(parts[1], own + 1)}"
    return f"({text})" if own < binding else text


def _relate(draw, table, columns, twins, kin):
    """Points the first columns, or the items of a new array, at another table, whose columns are returned."""
    scalars = [twin.scalar if _one_in(draw, 2) else draw(kin) for twin in twins]
    targets = [
        Column(
            {"name": name, "logicalType": of.logical}
            | ({"logicalTypeOptions": of.options} if of.options else {})
            | ({"customProperties": of.settings} if of.settings else {}),
            of.stored,
            of.values,
        )
        for name, of in zip("ab", scalars, strict=False)
    ]
    if len(twins) > 1:
        table["relationships"] = [{"from": ["t.a", "t.b"], "to": ["u.a", "u.b"]}]
    source = twins[0]
    if _one_in(draw, 2):
        source = _scalar_column(draw, source.scalar)
        columns.append(_array_of(draw, source))
        columns[-1].prop["name"] = "links"
    source.prop["relationships"] = [{"to": "u.a"}]
    return targets


def _latency(draw, column):
    value, unit = _one(draw, (12, "h"), (0.5, "d"), (4, "h"), (90, "m"), (100, "d"), (1, "month"), (6, "month"))
    return {"property": "latency", "value": value, "unit": unit, "element": f"t.{column.name}"}
