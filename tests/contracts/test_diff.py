import copy

import pytest
import yaml

from lakepact.contracts.diff.compare import diff
from lakepact.contracts.diff.matching import Renames
from lakepact.records import to_json
from tests.support.commands import lakepact
from tests.support.contracts import compiled, contract_text, settings
from tests.support.schemas import valid

BREAKING, STRICTER, NEUTRAL = "breaking", "stricter", "neutral"


def impacts(old, new):
    found = diff(compiled(old), compiled(new))
    valid("diff", to_json(found.record()))
    return [change.impact for change in found.changes]


def both_ways(old, new):
    """The worst impact of the change, and of undoing it."""
    assert impacts(old, old) == []
    return impacts(old, new)[0], impacts(new, old)[0]


TIGHTER, LOOSER, OTHER, SAME = (STRICTER, BREAKING), (BREAKING, STRICTER), (BREAKING, BREAKING), (NEUTRAL, NEUTRAL)


def options(logical_type, given):
    return f"logicalType: {logical_type}, logicalTypeOptions: {{{given}}}"


def rule(given):
    return f"quality: [{{{given}}}]"


def setting(name, value):
    return f"logicalType: number, customProperties: [{{property: lakepact.{name}, value: {value}}}]"


def sql(query, limit="mustBe: 0"):
    return rule(f"type: sql, query: '{query}', {limit}")


NULLS = "metric: nullValues"
PROPERTY_CHANGES = [
    ("", "required: true", TIGHTER),
    ("required: false", "required: true", TIGHTER),
    ("", "required: false", SAME),
    ("primaryKey: true, required: true, unique: true", "primaryKey: true", SAME),
    ("unique: true", "primaryKey: true", TIGHTER),
    ("required: true", rule(f"{NULLS}, mustBe: 0"), SAME),
    ("", "logicalType: string", TIGHTER),
    ("logicalType: integer", "logicalType: number", OTHER),
    ("physicalType: int", "physicalType: bigint", OTHER),
    ("physicalType: int", "physicalType: INTEGER", SAME),
    ("physicalType: decimal", "physicalType: 'decimal(9,2)'", TIGHTER),
    ("physicalType: NUMBER", "physicalType: VARCHAR2", OTHER),
    ("", "physicalName: b", OTHER),
    ("", "physicalName: A", SAME),
    (options("date", "format: MM/dd/yyyy"), options("date", "format: dd/MM/yyyy"), OTHER),
    (options("date", ""), options("date", "format: dd/MM/yyyy"), OTHER),
    (options("date", ""), options("date", "format: yyyy-MM-dd"), SAME),
    (options("timestamp", ""), options("timestamp", "defaultTimezone: Europe/Oslo"), OTHER),
    (options("timestamp", ""), options("timestamp", "defaultTimezone: Etc/UTC"), SAME),
    (options("number", "minimum: 0"), options("number", "minimum: 0.5"), TIGHTER),
    (options("number", "maximum: 9"), options("number", "maximum: 10"), LOOSER),
    (options("number", "minimum: 0"), options("number", "exclusiveMinimum: 0"), TIGHTER),
    (options("integer", "minimum: 1"), options("integer", "exclusiveMinimum: 0"), SAME),
    (options("integer", "format: i32"), options("integer", "format: i64"), LOOSER),
    (options("number", "multipleOf: 0.1"), options("number", "multipleOf: 0.5"), TIGHTER),
    (options("date", "minimum: '2020-01-01'"), options("date", "minimum: '2021-01-01'"), TIGHTER),
    (options("time", "maximum: '18:00'"), options("time", "maximum: '19:00'"), LOOSER),
    (options("string", "maxLength: 9"), options("string", "maxLength: 10"), LOOSER),
    (options("string", "pattern: a"), options("string", "pattern: b"), OTHER),
    (options("string", "format: password"), options("string", "format: email"), OTHER),
    ("enum: [{value: a}]", "enum: [{value: a}, {value: b}]", LOOSER),
    ("enum: [{value: a}, {value: b}]", "enum: [{value: b, label: B}, {value: a}]", SAME),
    (rule(f"{NULLS}, mustBeLessThan: 5"), rule(f"{NULLS}, mustBeLessThan: 4"), TIGHTER),
    (rule(f"{NULLS}, mustBeLessThan: 5"), rule(f"{NULLS}, mustBeLessOrEqualTo: 4"), SAME),
    (rule(f"{NULLS}, mustBe: 0"), rule(f"{NULLS}, mustBeLessThan: 1, unit: percent"), LOOSER),
    (rule(f"{NULLS}, mustBeLessThan: 5"), rule(f"{NULLS}, mustBeLessThan: 5, unit: percent"), OTHER),
    (rule(f"{NULLS}, mustBe: 0"), rule(f"{NULLS}, mustBe: 0, severity: warning"), LOOSER),
    (rule(f"{NULLS}, mustBe: 0"), rule(f"{NULLS}, mustBe: 0, severity: critical"), SAME),
    (rule(f"{NULLS}, mustBe: 0"), rule(f"{NULLS}, mustBe: 0, id: named, schedule: '0 6 * * *'"), SAME),
    (sql("SELECT sum(a) FROM t"), sql('select  SUM("A") from {object};'), SAME),
    (sql("SELECT sum(a) FROM t"), sql("SELECT max(a) FROM t"), OTHER),
    (sql("SELECT sum(a) FROM t"), sql("SELECT sum(a) FROM t", "mustBeLessOrEqualTo: 0"), LOOSER),
    (sql("SELECT 1", "mustBeBetween: [1, 5]"), sql("SELECT 1", "mustBeBetween: [2, 6]"), OTHER),
    (sql("SELECT sum(a) FROM t"), sql("SELECT sum(a) FROM elsewhere"), OTHER),
    ("", rule("type: custom, engine: soda, implementation: x"), TIGHTER),
    (rule("type: text, description: Right"), rule("type: text, description: Correct"), SAME),
    (setting("mayBeAbsent", "false"), setting("mayBeAbsent", "true"), LOOSER),
    (setting("nullValues", "[NA]"), setting("nullValues", "[NA, '-']"), LOOSER),
    (setting("decimalSeparator", "'.'"), setting("decimalSeparator", "','"), OTHER),
    (setting("severity", "fail"), setting("severity", "warn"), LOOSER),
    ("description: One", "description: Two, tags: [x], classification: pii", SAME),
]


@pytest.mark.parametrize(("old", "new", "expected"), PROPERTY_CHANGES)
def test_a_change_to_a_property(old, new, expected):
    assert both_ways(*(contract_text(f"[{{name: a, {version}}}]") for version in (old, new))) == expected


KEYED = "[{name: a, primaryKey: true}, {name: b%s}]"


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("[{name: a}]", "[{name: a}, {name: b, logicalType: string}]", (NEUTRAL, BREAKING)),
        ("[{name: a}]", "[{name: a}, {name: b, required: true}]", TIGHTER),
        ("[{name: a}, {name: b}]", "[{name: b}, {name: a}]", SAME),
        ("[{name: a, id: x}]", "[{name: b, id: x}]", OTHER),
        ("[{name: a, unique: true}]", "[{name: b, physicalName: a, unique: true}]", SAME),
        (KEYED % "", KEYED % ", primaryKey: true", OTHER),
        ("{}", {"physicalName": "t2"}, OTHER),
        ("{}", {"quality": [{"metric": "rowCount", "mustBeGreaterThan": 10}]}, TIGHTER),
        ("{}", {"customProperties": settings(allowEmpty=True)}, LOOSER),
        ("{}", {"customProperties": settings(extraColumns="fail")}, TIGHTER),
        ("{}", {"customProperties": settings(extraColumns="allow")}, (NEUTRAL, STRICTER)),
        ("{}", {"customProperties": settings(where="a > 1")}, LOOSER),
    ],
)
def test_a_change_to_an_object(old, new, expected):
    assert both_ways(contract_text(old), contract_text(new)) == expected


def level(name, value, unit="", **more):
    return {"slaProperties": [{"property": name, "value": value, **({"unit": unit} if unit else {}), **more}]}


def server(**given):
    return {"servers": [{"server": "lake", "type": "glue", "account": "1", "database": "shop", **given}]}


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (level("latency", 6, "h"), level("latency", 1, "d"), LOOSER),
        (level("latency", 24, "h"), level("freshness", "P1D"), SAME),
        (level("latency", 3, "d"), level("latency", 1, "month"), LOOSER),
        (level("latency", 1, "d"), level("latency", 1, "d", element="t.a"), OTHER),
        ({}, level("latency", 1, "d"), TIGHTER),
        ({}, level("retention", 1, "y"), TIGHTER),
        (level("retention", 1, "y"), level("retention", 6, "months"), LOOSER),
        (level("retention", 1, "y"), level("retention", 365, "d", description="By law"), SAME),
        (level("frequency", 1, "d"), level("frequency", 1, "w"), LOOSER),
        (level("availability", "99.9%"), level("availability", 99, "percent"), LOOSER),
        (level("endOfLife", "2030-01-01"), level("endOfLife", "2029-01-01"), LOOSER),
        (level("timeOfAvailability", "09:00-08:00"), level("timeOfAvailability", "10:00-08:00"), LOOSER),
        (level("ourOwn", 1), level("ourOwn", 2), OTHER),
        (server(), server(database="sales"), OTHER),
        (server(), server(server="prod", description="The lake"), SAME),
        ({}, server(), (NEUTRAL, BREAKING)),
        ({}, {"status": "retired"}, (BREAKING, NEUTRAL)),
        ({}, {"id": "another"}, OTHER),
        ({}, {"team": {"name": "shop"}, "apiVersion": "v3.1.0"}, SAME),
    ],
)
def test_a_change_to_the_contract(old, new, expected):
    assert (
        both_ways(*(contract_text("[{name: a, logicalType: date}]", **version) for version in (old, new))) == expected
    )


RICH = yaml.safe_load("""
name: Orders
description: {purpose: Sales}
servers: [{server: lake, type: glue, account: '1', database: shop}]
slaProperties: [{property: latency, value: 6, unit: h, description: Soon}, {property: retention, value: 1, unit: y}]
customProperties: [{property: colour, value: red, description: Ours}]
schema:
  - name: t
    description: Things
    properties:
      - {name: a, id: x, logicalType: string, physicalType: varchar, required: true, enum: [{value: v, label: V}]}
      - name: b
        logicalType: array
        logicalTypeOptions: {maxItems: 3}
        items:
          logicalType: object
          properties: [{name: c, logicalType: date, logicalTypeOptions: {format: dd.MM.yyyy}}]
    quality:
      - {id: r, metric: rowCount, mustBe: 3, description: Enough, customProperties: [{property: k, value: v}]}
""")


def leaves(value, path=()):
    if not isinstance(value, dict | list):
        return [path]
    return [
        leave
        for key in (value if isinstance(value, dict) else range(len(value)))
        for leave in leaves(value[key], (*path, key))
    ]


@pytest.mark.parametrize(
    "path", [leave for leave in leaves(RICH) if leave[-1] not in ("type", "logicalType", "metric")], ids=str
)
def test_no_change_goes_unlisted(path):
    changed = holder = copy.deepcopy(RICH)
    for step in path[:-1]:
        holder = holder[step]
    was = holder[path[-1]]
    holder[path[-1]] = not was if isinstance(was, bool) else was + (1 if isinstance(was, int) else "s")
    changes = diff(compiled(contract_text(**RICH)), compiled(contract_text(**changed))).changes
    assert [change for change in changes if change.subject != "contract" and change.message]


@pytest.mark.parametrize(
    ("version", "made", "enough"),
    [
        ("2.0.0", "major", True),
        ("v1.1", "minor", True),
        ("1.0.1-rc1", "patch", False),
        ("1.0.0", "none", False),
        ("0.9.0", "downgrade", None),
        ("spring", "unknown", None),
    ],
)
def test_the_bump_called_for_is_held_against_the_bump_made(version, made, enough):
    old, new = contract_text("[{name: a}]"), contract_text("[{name: a}, {name: b}]", version=version)
    assert to_json(diff(compiled(old), compiled(new)).record().bump) == {
        "needed": "minor",
        "made": made,
        "enough": enough,
    }


def test_a_long_text_is_shown_where_it_differs():
    texts = [contract_text(description={"purpose": f"{'Orders. ' * 20}{end}"}) for end in ("Daily.", "Hourly.")]
    (change,) = diff(*map(compiled, texts)).changes
    assert change.message == 'purpose was "…rs. Orders. Orders. Daily.", is now "…rs. Orders. Orders. Hourly."'


def followed(old, new):
    found = Renames.between(compiled(contract_text(**old)), compiled(contract_text(**new))).clauses
    return {key: later for key, later in found.items() if key != later}, found


def test_history_follows_ids_through_a_rename():
    def version(table, first, second):
        columns = [{"id": "one", "name": first, "required": True}, {"id": "two", "name": second, "unique": True}]
        return {"schema": [{"id": "o", "name": table, "properties": columns}]}

    moved, _ = followed(version("t", "a", "b"), version("u", "b", "a"))
    assert (moved["t.a:required"], moved["t.b:unique"], moved["t:present"]) == (
        "u.b:required",
        "u.a:unique",
        "u:present",
    )


@pytest.mark.parametrize(("names", "renamed"), [("u", {"t": "u"}), ("ut", {})])
def test_a_suite_is_renamed_only_if_its_name_is_gone(names, renamed):
    def version(first, *others):
        return compiled(contract_text(schema=[{"id": "o", "name": first}, *({"name": other} for other in others)]))

    assert Renames.between(version("t"), version(*names)).suites == renamed


def test_repeats_are_matched_by_content():
    def version(*conditions, **ids):
        rules = [
            {"type": "sql", "query": f"SELECT count(*) FROM t WHERE {condition}", "mustBe": 0}
            for condition in conditions
        ]
        for name, place in ids.items():
            rules[place]["id"] = name
        return {"schema_object": {"quality": rules}}

    old = version("price < 0", "email = ''", "placed > shipped")
    moved, found = followed(old, version("placed > shipped", "price < 1", "colour IS NULL"))
    assert moved == {"t:sql#3": "t:sql", "t:sql": "t:sql#2"}
    assert "t:sql#2" not in found
    moved, _ = followed(old, version("price < 0", "email = ''", "placed > shipped", mail=1))
    assert moved == {"t:sql#2": "t:mail", "t:sql#3": "t:sql#2"}


def test_the_command_exits_with_1_only_for_what_breaks(tmp_path):
    loose, tight = tmp_path / "loose.yaml", tmp_path / "tight.yaml"
    loose.write_text(contract_text("[{name: a}]"))
    tight.write_text(contract_text("[{name: a, required: true}]", version="1.1.0"))
    assert (lakepact("diff", loose, tight).exit_code, lakepact("diff", loose, loose).exit_code) == (0, 0)
    done = lakepact("diff", tight, loose, "--format", "json")
    assert (done.exit_code, valid("diff", done.json)["changes"][0]["subject"]) == (1, "t.a:required")
    refused = lakepact("diff", loose, tmp_path / "absent.yaml", "--format", "json")
    assert (refused.exit_code, valid("lint", refused.json)["accepted"]) == (2, False)


def watched(watch="true", properties="{name: a}, {name: b}"):
    return contract_text(
        f"properties: [{properties}]\ncustomProperties: [{{property: lakepact.watch, value: {watch}}}]"
    )


def test_a_watch_that_covers_more_breaks_nobody():
    assert impacts(watched(), watched(properties="{name: a}, {name: b}, {name: c}")) == [NEUTRAL]
    assert impacts(watched(), watched(properties="{name: a}")) == [BREAKING]
    assert both_ways(watched("{exclude: [b]}"), watched()) == TIGHTER
    assert both_ways(watched(), watched("{sensitivity: low}")) == LOOSER
