import pytest
import yaml

from lakepact.contracts.rules.quality import _COMMON_KEYS, _KEYS_BY_TYPE
from lakepact.documents.standard import standard
from lakepact.errors import Refused
from tests.contracts.samples import LEGACY
from tests.support.contracts import compiled, contract_text, settings

ODCS = standard("odcs", "3.2.0")
DEFINITIONS = ODCS.schema["$defs"]


def ledger(text):
    return {clause.id: clause for clause in compiled(text).clauses}


def example_of(schema):
    """The least value that the standard accepts."""
    while "$ref" in schema and "type" not in schema:
        schema = DEFINITIONS[schema["$ref"].rpartition("/")[2]]
    schema = (schema.get("oneOf") or [schema])[0]
    if "$ref" in schema and "type" not in schema:
        return example_of(schema)
    if "enum" in schema:
        return schema["enum"][0]
    values = {"string": "a", "boolean": True, "integer": 1, "number": 1, "array": [], "object": {}}
    return values[schema["type"]]


def keys_in(*schemas):
    return {key: definition for schema in schemas for key, definition in schema["properties"].items()}


def every_key_of_the_standard():
    """For each key of a contract, an object, a property and a type's options: a document that has it, and where."""
    filled = {
        "enum": [{"value": 1}],
        "logicalTypeOptions": None,
        "quality": [{"metric": "rowCount", "mustBe": 1}],
        "customProperties": [{"property": "mine", "value": 1}],
        "slaProperties": [{"property": "retention", "value": 1}],
        "schema": [{"name": "t"}],
        "properties": [{"name": "a"}],
        "required": ["a"],
        "apiVersion": "v3.2.0",
        "defaultTimezone": "UTC",
        "map": {"key": {}, "value": {}},
    }

    def value(key, schema):
        return filled[key] if key in filled and schema.get("type") != "boolean" else example_of(schema)

    for key, schema in ODCS.schema["properties"].items():
        yield contract_text(**{key: value(key, schema)}), f"/{key}"
    link = {"relationships": [{"from": "t.a", "to": "t.a"}]}
    for key, schema in keys_in(DEFINITIONS["SchemaElement"], DEFINITIONS["SchemaObject"]).items():
        yield contract_text({key: link.get(key) or value(key, schema)}), f"/schema/0/{key}"
    base, link = DEFINITIONS["SchemaBaseProperty"], {"relationships": [{"to": "t.a"}]}
    for key, schema in keys_in(DEFINITIONS["SchemaElement"], base).items():
        if key != "logicalTypeOptions":
            yield (
                contract_text([{"name": "a", key: link.get(key) or value(key, schema)}]),
                f"/schema/0/properties/0/{key}",
            )
    for branch in [part for part in base["allOf"] if "if" in part]:
        condition = (branch["if"].get("anyOf") or [branch["if"]])[0]
        typed = {"name": "a", "logicalType": condition["properties"]["logicalType"]["const"]}
        for key, schema in branch["then"]["properties"].items():
            if key != "logicalTypeOptions":
                yield contract_text([typed | {key: value(key, schema)}]), f"/schema/0/properties/0/{key}"
                continue
            needed = dict.fromkeys(schema.get("required", ()), 1)
            for option, definition in schema["properties"].items():
                options = {key: needed | {option: value(option, definition)}}
                yield contract_text([typed | options]), f"/schema/0/properties/0/{key}/{option}"


def test_no_key_of_the_standard_is_missing_from_the_ledger():
    cases = list(every_key_of_the_standard())
    assert len(cases) > 100
    for text, pointer in cases:
        clauses = compiled(text).clauses
        pointers = [pointer for clause in clauses for pointer in (clause.pointer, *clause.covers)]
        # A name is what its owner's `present` clause checks, and that points at the owner.
        wanted = pointer.removesuffix("/name") or pointer
        assert [pointer for pointer in pointers if f"{pointer}/".startswith(f"{wanted}/")], pointer
        assert [clause.id for clause in clauses if "does not know" in (clause.reason or "")] == [], pointer


@pytest.mark.parametrize("kind", ["Library", "Sql", "Custom"])
def test_no_key_of_a_rule_is_unknown(kind):
    keys = DEFINITIONS["DataQuality"]["properties"].keys() | ODCS.keys_of(DEFINITIONS[f"DataQuality{kind}"])
    assert keys <= _COMMON_KEYS | _KEYS_BY_TYPE[kind.lower()]


def test_every_key_of_a_service_level_is_read_or_listed():
    keys = DEFINITIONS["ServiceLevelAgreementProperty"]["properties"]
    sla = {key: [] if "$ref" in schema else "a" for key, schema in keys.items()}
    sla |= {"id": "a", "property": "latency", "value": 1, "valueExt": 2, "unit": "h", "element": "t"}
    found = ledger(contract_text({}, slaProperties=[sla]))
    assert found["sla:a"].enforcement == "enforced"
    assert [key for key, clause in found.items() if clause.enforcement == "not_enforced"] == ["sla:a:valueExt"]


def test_what_is_not_recognised_is_never_metadata():
    rule = {"rule": "nullCheck", "ignoreWeekends": True}
    found = ledger(contract_text([{"name": "a", "quality": [rule]}], apiVersion="v3.0.2"))
    assert found["t.a:nullCheck:ignoreWeekends"].enforcement == "not_enforced"


@pytest.mark.parametrize(
    ("declared", "key", "cause"),
    [
        ("physicalType: bigitn", "physicalType", "did you mean 'bigint'"),
        ("logicalType: string, logicalTypeOptions: {pattern: '(a'}", "pattern", "not closed"),
        ("logicalType: date, logicalTypeOptions: {format: YYYY-MM-DD}", "format", "did you mean yyyy-MM-dd"),
        ("logicalType: date, logicalTypeOptions: {minimum: 01/02/2020}", "minimum", "not ISO 8601"),
        ("relationships: [{to: t.b}]", "foreignKey", "names no property"),
        ("relationships: [{to: 'https://a.example/c.yaml#schema/t/properties/a'}]", "foreignKey", "nothing is fetched"),
        ("quality: [{metric: nullValues, mustBe: 0, unit: bytes}]", "nullValues", "neither rows nor percent"),
        ("quality: [{metric: nullValues, mustBe: none}]", "nullValues", "must be a number"),
        ("quality: [{metric: invalidValues, mustBe: 0, arguments: {ignoreCase: true}}]", "invalidValues", "ignoreCase"),
        ("customProperties: [{property: lakepact.where, value: a}]", "lakepact.where", "applies only to"),
    ],
)
def test_a_clause_that_cannot_be_run_says_why(declared, key, cause):
    clause = ledger(contract_text(f"[{{name: a, {declared}}}]"))[f"t.a:{key}"]
    assert clause.enforcement == "unverified"
    assert cause in clause.reason


def test_ids_are_unique_with_schema_clauses_first_and_metadata_last():
    rules = [{"name": name, "metric": "nullValues", "mustBe": 0} for name in ("required", "required#2", "description")]
    found = ledger(contract_text([{"name": "a", "description": "", "quality": rules, "required": True}]))
    pointers = {
        key: found[f"t.a:{key}"].pointer.removeprefix("/schema/0/properties/0")
        for key in ("required", "required#2", "required#3", "description", "description#2")
    }
    assert pointers == {
        "required": "/required",
        "required#2": "/quality/1",
        "required#3": "/quality/0",
        "description": "/quality/2",
        "description#2": "/description",
    }


def test_the_nearest_severity_wins():
    properties = [
        {"name": "a", "required": True, "customProperties": settings(severity="blocker")},
        {"name": "b", "required": True},
    ]
    found = ledger(contract_text(properties, customProperties=settings(severity="low")))
    assert [found[key].check.severity for key in ("t.a:required", "t.b:required", "t:notEmpty")] == [
        "critical",
        "warn",
        "warn",
    ]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"alowEmpty": True}, "did you mean 'lakepact.allowEmpty'"),
        ({"extraColumns": "ignore"}, "allow, warn or fail"),
        ({"timezone": "Mars/Olympus"}, "a zone such as"),
        ({"thousandsSeparator": "."}, "also the decimal separator"),
        ({"where": "1 = 1; DROP TABLE t"}, "lakepact.where cannot be used"),
    ],
)
def test_a_wrong_setting_is_refused(given, cause):
    with pytest.raises(Refused, match=cause):
        compiled(contract_text("[{name: a}]", customProperties=settings(**given)))


def test_a_legacy_contract_has_the_same_ids_and_its_own_pointers():
    contract, found = compiled(LEGACY), ledger(LEGACY)
    enforced = [
        "orders:primaryKey",
        "orders.id:format",
        "orders.id:foreignKey",
        "orders.line:minimum",
        "orders.price:enum",
    ]
    enforced += ["orders.tags[]:minLength", "orders:sql", "sla:freshness"]
    assert {found[key].enforcement for key in enforced} == {"enforced"}
    assert {key for key, clause in found.items() if clause.enforcement == "unverified"} == {
        "orders.line:maxLength",
        "orders.tree.child:$ref",
        "orders.far:$ref",
    }
    assert {key for key, clause in found.items() if clause.enforcement == "not_enforced"} == {
        "orders.line:colour",
        "sla:latency",
        "contract:quality",
    }
    assert found["orders.line:minimum"].pointer == "/models/orders/fields/line/minimum"
    assert (found["orders:columns"].check.severity, found["contract:terms"].enforcement) == ("fail", "metadata")
    orders = contract.suites[0].object
    assert (str(orders.target), orders.find("id").is_sensitive, str(orders.find("price").physical_type)) == (
        "shop.orders",
        True,
        "decimal(9,2)",
    )
    for clause in contract.clauses:
        node = yaml.safe_load(LEGACY)
        for step in clause.pointer.split("/")[1:]:
            node = node[int(step) if isinstance(node, list) else step]
        assert clause.pointer, clause.id
