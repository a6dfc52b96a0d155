import pytest

from lakepact.results.paths import digest
from lakepact.stack.definition_digest import definition_digest
from tests.support.contracts import compiled, contract_text


@pytest.mark.parametrize(
    ("server", "stored_text"),
    [
        (
            {"type": "athena", "schema": "shop", "regionName": "eu-west-1"},
            "CatalogTable(catalog='awsdatacatalog', database='shop', table='t', "
            "access=Access(region='eu-west-1', workgroup=None, staging_dir=None))",
        ),
        ({"type": "s3", "location": "s3://lake/t/", "format": "csv"}, "S3Path(uri='s3://lake/t/', format='csv')"),
        (
            {"type": "kafka", "host": "broker"},
            "Unresolved(reason='the server is of type kafka; Lakepact checks athena, glue, s3 and local servers')",
        ),
    ],
)
def test_a_definition_is_hashed_as_the_first_release_hashed_it(server, stored_text):
    contract = compiled(contract_text("[{name: id, classification: pii}]", servers=[{"server": "main", **server}]))
    reasons = [f"{clause.id} {clause.reason}" for clause in contract.clauses]
    assert definition_digest(contract, ["f"], "role") == digest("f", *reasons, stored_text, "role", length=20)
