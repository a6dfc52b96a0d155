import uuid

import pytest
import yaml

from lakepact.local.lake_folder import LakeMirror
from tests.stack.access.hosting import Reader
from tests.support.contracts import contract_text, settings
from tests.support.documents import product
from tests.support.engines import write_parquet
from tests.support.memory_stack import MemoryStack


def ledger(database, version, *more_objects, required=False):
    """Of the team `shop`. Only `orders` is shared with `finance`, and it leans on the other object in every way.

    Everything about what `finance` may not see has the word "secret" in it.
    """
    rules = [
        {"type": "sql", "query": "SELECT count(*) FROM secret_people WHERE secret_pay > 0", "mustBe": 0},
        {"metric": "rowCount", "mustBeGreaterThan": 5 if required else 0},
        {"id": "secret_people", "metric": "rowCount", "mustBeLessThan": 1 if required else 9, "severity": "critical"},
    ]
    orders = {
        "name": "orders",
        "description": "One for each of secret_people",
        "customProperties": settings(viewers=["finance", "audit"]),
        "properties": [
            {"name": "id", "logicalType": "integer", "required": required},
            {"name": "buyer", "relationships": [{"to": "secret_people.secret_id"}] if required else []},
        ],
        "quality": rules,
    }
    people = {
        "name": "secret_people",
        "physicalName": "secret_table",
        "customProperties": settings(viewers=["audit"], where="secret_pay < 1000", profile=True),
        "properties": [
            {"name": "secret_id", "unique": required, "description": "a secret"},
            {"name": "secret_pay"},
            {"name": "secret_day", "logicalType": "date"},
        ],
    }
    levels = [
        {"property": "latency", "value": 1, "unit": "d", "element": "secret_day"},
        {"property": "latency", "value": 2, "unit": "d", "element": "secret_people.secret_dya"},
        {"property": "retention", "value": 1, "unit": "y", "element": "secret_people.secret_day"},
    ]
    return contract_text(
        id="ledger",
        version=version,
        servers=[{"server": "lake", "type": "athena", "schema": database}],
        description={"purpose": "Orders by secret_people"},
        tags=["secret_people"],
        schema=[orders, people, *more_objects],
        slaProperties=levels,
    )


@pytest.fixture(scope="package")
def company(athena, tmp_path_factory):
    """A stack with two teams, that has been through versions, failures, deliveries and refusals."""
    stack, folder = MemoryStack(on_athena=True), tmp_path_factory.mktemp("company")
    database = f"company_{uuid.uuid4().hex[:8]}"
    tables = {
        "orders": "SELECT unnest([1, NULL]) AS id, 'nobody' AS buyer",
        "secret_table": "SELECT 'secret' AS secret_id, 9 AS secret_pay, DATE '2020-01-01' AS secret_day FROM range(2)",
    }
    for name, query in tables.items():
        LakeMirror().load(database, name, write_parquet(folder / f"{name}.parquet", query))
    former = {"name": "secret_former", "physicalName": "secret_table"}
    stack.send("contracts/shop/ledger.yaml", ledger(database, "1.0.0", former))
    stack.send("contracts/shop/ledger.yaml", ledger(database, "2.0.0", required=True))
    stack.upload("deliveries/shop/ledger/secret_people/secret.csv", b"secret_id\nsecret-1\nsecret-1\n")
    stack.upload("deliveries/shop/ledger/orders/today.csv", b"id,buyer\n1,nobody\n")
    stack.upload("contracts/shop/secret-mistake.yaml", b"kind: DataContract\n")
    stack.upload("contracts/shop/bare.yaml", contract_text(id="bare").encode())
    theirs = product("secret-product", ["ledger"], ["secret-staff"])
    stack.upload("contracts/hr/product.yaml", yaml.safe_dump(theirs).encode())
    staff = contract_text({"physicalName": f"{database}.secret_table"}, id="secret-staff")
    assert stack.send("contracts/hr/secret-staff.yaml", staff)["accepted"]
    return stack


@pytest.fixture(scope="package")
def reader(company):
    return Reader(company)
