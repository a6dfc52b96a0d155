"""A suite file's edit is not lost when its property is renamed."""

import pytest
import yaml

from lakepact.contracts.export import exported
from lakepact.documents.document import read_document
from tests.contracts.samples import suite_file
from tests.support.contracts import compiled, contract_text, settings

CRITICAL = "clauses: {'t.email:required': {severity: critical}}"


def version(**names):
    properties = [{"id": own_id, "name": name, "required": True} for own_id, name in names.items()]
    return contract_text(properties, customProperties=settings(severity="warn"))


def renamed(text, *earlier):
    history = (
        {"versions_for": lambda _: [read_document(one.encode(), "old.yaml") for one in earlier]} if earlier else {}
    )
    return compiled(text, suite_files=[suite_file(CRITICAL)], **history)


def severities(contract):
    return {key: check.severity for key, check in contract.suites[0].checks.items() if key.endswith(":required")}


def test_an_edit_follows_a_name_that_lives_on_as_the_id():
    contract = renamed(version(email="mail"))
    assert severities(contract) == {"t.mail:required": "critical"}
    assert "t.email:required is now t.mail:required" in contract.warnings[0].message
    assert severities(compiled(yaml.safe_dump(exported(contract)))) == severities(contract)


def test_an_edit_follows_the_id_though_another_property_takes_the_old_name():
    contract = renamed(version(p1="mail", p2="email"), version(p1="email"))
    assert severities(contract) == {"t.mail:required": "critical", "t.email:required": "warn"}


@pytest.mark.parametrize("is_exported", [False, True])
def test_an_edit_that_cannot_be_followed_is_unverified(is_exported):
    contract = renamed(version(p1="mail"))
    contract = compiled(yaml.safe_dump(exported(contract))) if is_exported else contract
    (lost,) = [clause for clause in contract.clauses if clause.enforcement == "unverified"]
    assert "no clause t.email:required" in lost.reason
