"""The table, the contracts and the uploads that the stack's tests share."""

import uuid
from functools import cache

import yaml

from lakepact.local.lake_folder import LakeMirror
from lakepact.stack.keys import ContractKey
from tests.support.contracts import contract_text, settings
from tests.support.documents import product
from tests.support.engines import write_parquet

FILE, KEY = "contracts/sales/case.yaml", ContractKey("sales", "case")
REQUIRED = "[{name: id, logicalType: integer, required: true}]"


mirror = cache(LakeMirror)  # its clients are slow to make


class Shop:
    """A database with one table, `t`, of ids 1, 2 and a null; and contracts about it."""

    def __init__(self, folder):
        self.database, self._folder = f"shop_{uuid.uuid4().hex[:8]}", folder
        self.fill("SELECT unnest([1, 2, NULL]) AS id")

    def fill(self, query, table="t"):
        mirror().load(self.database, table, write_parquet(self._folder / f"{table}.parquet", query))

    def drop(self):
        mirror().remove(self.database, "t")

    def contract(self, schema_object="[{name: id, logicalType: integer}]", **top):
        servers = [{"server": "lake", "type": "athena", "schema": self.database}]
        return contract_text(schema_object, **{"servers": servers, **top})


def story(shop):
    """Uploads that take every workflow through its work; None deletes the file."""
    overrides = {"kind": "Suite", "id": "tuning", "contract": "case", "clauses": {"t.id:required": {"mustBe": 1}}}
    weekly = settings(schedule="@weekly", profile=True)
    return [
        ("contracts/sales/report.yaml", yaml.safe_dump(product("report", ["case"]))),
        (FILE, shop.contract(REQUIRED)),
        ("teams.yaml", yaml.safe_dump({"teams": {"sales": {"databases": [shop.database]}}})),
        ("deliveries/sales/case/t/1.csv", "id\nx\n"),
        ("deliveries/sales/case/t/2.csv", "id\n1\n"),
        ("contracts/sales/tuning.yaml", yaml.safe_dump(overrides)),
        (FILE, "schema: ["),
        (FILE, shop.contract(REQUIRED, version="1.1.0", customProperties=weekly)),
        ("triggers/sales/1.json", '{"contract": "case"}'),
        ("sweep", None),
        (FILE, None),
    ]
