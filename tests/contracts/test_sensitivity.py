"""Which columns are sensitive: by their classification, and through relationships."""

import json

import pytest
import yaml

from lakepact.documents.document import read_document
from lakepact.records import to_json
from tests.support.commands import lakepact
from tests.support.contracts import compiled, contract_text, settings

PII, PUBLIC = {"classification": "pii"}, {"classification": "public"}


def sensitive(text, **files):
    def sibling(name):
        return read_document(files[name].encode(), name) if name in files else None

    objects = [suite.object for suite in compiled(text, sibling=sibling).suites]
    return {of.scope_of(field) for of in objects for field in of.walk() if field.is_sensitive}


def to(reference):
    return {"relationships": [{"to": reference}]}


def keyed(**objects):
    """Each object has the one property k."""
    return contract_text(schema=[{"name": name, "properties": [{"name": "k", **k}]} for name, k in objects.items()])


@pytest.mark.parametrize("word", ["Highly Confidential", "PII-High", "phi", "C3", "not public", "internal-pii", "秘"])
def test_an_unknown_classification_is_sensitive(word):
    assert sensitive(keyed(t={"classification": word})) == {"t.k"}


@pytest.mark.parametrize("word", ["public", " Open ", "INTERNAL", "general", "Unclassified", "None", ""])
def test_an_open_classification_is_not(word):
    assert sensitive(keyed(t={"classification": word})) == set()


def test_a_contract_or_an_object_adds_open_classifications():
    properties = [{"name": word, "classification": word} for word in ("green", "amber", "public")]
    schema = [
        {"name": "a", "properties": properties},
        {"name": "b", "properties": properties, "customProperties": settings(openClassifications="amber")},
    ]
    text = contract_text(schema=schema, customProperties=settings(openClassifications=["Green"]))
    assert sensitive(text) == {"a.amber", "b.green"}


def test_an_open_member_of_a_sensitive_struct_is_sensitive():
    struct = {"logicalType": "object", "classification": "phi", "properties": [{"name": "m", **PUBLIC}]}
    assert sensitive(keyed(t=struct)) == {"t.k", "t.k.m"}


def test_a_legacy_contract():
    fields = {
        "own": {"type": "string", "classification": "Tier 1"},
        "defined": {"$ref": "#/definitions/secret"},
        "flagged": {"type": "string", "pii": True, "classification": "public"},
        "key": {"type": "string", "references": "t.own"},
        "open": {"type": "string", "classification": "internal"},
    }
    document = {"dataContractSpecification": "1.1.0", "id": "old", "info": {"title": "Old", "version": "1"}}
    document |= {"models": {"t": {"fields": fields}}, "definitions": {"secret": fields["own"].copy()}}
    assert sensitive(yaml.safe_dump(document)) == {"t.own", "t.defined", "t.flagged", "t.key"}


@pytest.mark.parametrize(
    ("objects", "wanted"),
    [
        ({"a": to("b.k"), "b": to("c.k"), "c": PII, "d": {}}, "abc"),
        ({"a": to("b.k") | PUBLIC, "b": PII}, "ab"),
        ({"a": to("schema/b/properties/k"), "b": PII}, "ab"),
        ({"a": to("b.k") | PII, "b": {}, "c": to("b.k")}, "abc"),
        ({"a": to("b.k") | PII, "b": PUBLIC, "c": to("b.k")}, "a"),
        ({"a": to("b.k"), "b": to("a.k")}, ""),
        ({"a": to("b.kk"), "b": PII}, "ab"),
        ({"a": to("gone.yaml#/schema/b/properties/k"), "b": to("gone.yaml#/schema/b/properties/k") | PUBLIC}, "a"),
    ],
    ids=["chain", "open key", "by id", "to the target", "open target", "circle", "mistyped", "no such contract"],
)
def test_through_relationships(objects, wanted):
    assert sensitive(keyed(**objects)) == {f"{name}.k" for name in wanted}


def test_only_the_part_of_a_key_that_refers_to_a_sensitive_column():
    relationship = {"from": ["c.x", "c.y"], "to": ["p.a", "p.b"]}
    schema = [
        {"name": "c", "properties": [{"name": "x"}, {"name": "y"}], "relationships": [relationship]},
        {"name": "p", "properties": [{"name": "a"}, {"name": "b", **PII}]},
    ]
    assert sensitive(contract_text(schema=schema)) == {"c.y", "p.b"}


def test_the_items_of_an_array():
    assert sensitive(keyed(a={"logicalType": "array", "items": to("b.k")}, b=PII)) == {"a.k[]", "b.k"}


@pytest.mark.parametrize(
    ("last", "wanted"), [(PII, {"a.k"}), ({}, set()), (to("../hr/b.yaml#/schema/b/properties/k"), set())]
)
def test_a_chain_through_other_contracts(last, wanted):
    files = {"hr/b.yaml": keyed(b=to("b2.k"), b2=to("c.yaml#/schema/c/properties/k")), "hr/c.yaml": keyed(c=last)}
    assert sensitive(keyed(a=to("hr/b.yaml#/schema/b/properties/k")), **files) == wanted


def test_no_sample_key_or_aggregate_shows_a_value_of_such_a_key(engine):
    visits = {
        "name": "visits",
        "properties": [
            {"name": "patient", "logicalType": "integer", "primaryKey": True, **to("people.id")},
            {"name": "ward", "logicalType": "string", "logicalTypeOptions": {"maxLength": 1}},
        ],
        "quality": [{"id": "last", "type": "sql", "query": "SELECT max(patient) FROM visits", "mustBe": 0}],
    }
    people = {"name": "people", "properties": [{"name": "id", "logicalType": "integer", "classification": "phi"}]}
    results = engine.check(
        contract_text(schema=[visits, people]),
        visits="SELECT 73197319 AS patient, 'East' AS ward FROM range(2)",
        people="SELECT 1 AS id",
    )
    failing = {"visits:primaryKey", "visits:last", "visits.patient:foreignKey", "visits.ward:maxLength"}
    assert set(results.not_passing) == failing
    output = json.dumps(to_json(results.report.record()))
    assert "East" in output
    assert "73197319" not in output
    assert "73,197,319" not in output


def test_a_profile_has_no_range_of_such_columns(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    integer = {"logicalType": "integer"}
    properties = [{"name": "a", "classification": "phi"}, {"name": "b", **to("t.a")}, {"name": "c"}]
    (tmp_path / "contract.yaml").write_text(contract_text([column | integer for column in properties]))
    (tmp_path / "t.csv").write_text("a,b,c\n73197319,73197319,4242\n")
    done = lakepact("profile", "contract.yaml", "t=t.csv", "--format", "json")
    assert "4242" in done.output
    assert "73197319" not in done.output
