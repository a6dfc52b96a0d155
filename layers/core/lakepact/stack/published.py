"""What a stack has published: files under compliance/, a summary of each contract, and the product graph.

The last two are items and not one file each, so that the cost of a run does not grow with the number of contracts.
"""

import json
import zlib
from datetime import datetime

from lakepact.documents.writing import long_number
from lakepact.formats import Json
from lakepact.model.timestamps import iso
from lakepact.products.graph import graph_of
from lakepact.products.records import ContractSummary, Graph, NodeKind, ProductSummary
from lakepact.records import from_json, to_json
from lakepact.results.paths import digest
from lakepact.stack.keys import COMPLIANCE, ContractKey
from lakepact.storage.bucket import Bucket
from lakepact.storage.table import Item, Table

_OVERVIEW, _GRAPH = "overview", "graph"
_ITEM_BYTES = 380_000  # of DynamoDB's 400 KB


class Published:
    def __init__(self, results: Bucket, table: Table) -> None:
        self._results, self._table = results, table

    def read(self, href: str) -> Json | None:
        """None also for a contract that was withdrawn."""
        raw = self._results.read(COMPLIANCE + href)
        # An export keeps each number as its author wrote it, even one that a double cannot hold.
        found = json.loads(raw, parse_float=long_number if href.startswith("exports/") else float) if raw else None
        return None if found is None or found.get("withdrawn") else found

    def summaries(self) -> list[Json]:
        return [_unpacked(item) for item in self._table.items(_OVERVIEW, "contract#")]

    def refusals(self) -> list[Json]:
        return sorted(map(_unpacked, self._table.items(_OVERVIEW, "refusal#")), key=lambda each: each["key"])

    def refused_files(self) -> list[str]:
        """Their true keys. A refusal itself shows a key with its sensitive folders masked."""
        return [item["file"] for item in self._table.items(_OVERVIEW, "refusal#")]

    def product_nodes(self) -> list[ProductSummary]:
        items = self._table.items(_GRAPH, "product#")
        return [from_json(_unpacked(item), ProductSummary, "a product in the registry") for item in items]

    def contract_nodes(self) -> list[ContractSummary]:
        items = self._table.items(_GRAPH, "contract#")
        return [from_json(_unpacked(item), ContractSummary, "a contract in the registry") for item in items]

    def graph(self) -> Graph:
        return graph_of(self.product_nodes(), self.contract_nodes())

    def contracts(self, *, to_review_by: datetime | None = None) -> list[ContractKey]:
        return [
            ContractKey(item["team"], item["id"])
            for item in self._table.items(_OVERVIEW, "contract#")
            if to_review_by is None or (item["review_at"] and item["review_at"] <= iso(to_review_by))
        ]

    def set_summary(self, key: ContractKey, summary: Json | None, review_at: datetime | None) -> None:
        """`review_at` is when time alone will have changed the contract's compliance or incidents."""
        about = {"team": key.team, "id": key.id, "review_at": iso(review_at) if review_at else None}
        self._table.set(_OVERVIEW, f"contract#{key.path}", summary and {**about, **_packed(summary)})

    def set_node(self, kind: NodeKind, key: ContractKey, summary: ProductSummary | ContractSummary | None) -> None:
        self._table.set(_GRAPH, f"{kind}#{key.path}", _packed(to_json(summary)) if summary else None)

    def set_refusal(self, file: str, refusal: Json | None) -> None:
        self._table.set(_OVERVIEW, f"refusal#{digest(file, length=32)}", refusal and {"file": file, **_packed(refusal)})


def fits_in_graph(summary: ProductSummary) -> bool:
    return len(_packed(to_json(summary))["body"]) <= _ITEM_BYTES


def _packed(value: Json) -> Item:
    """Compressed, since each overview reads them all, and since DynamoDB takes no floats."""
    return {"body": zlib.compress(json.dumps(value, separators=(",", ":")).encode())}


def _unpacked(item: Item) -> Json:
    return dict(json.loads(zlib.decompress(item["body"])))
