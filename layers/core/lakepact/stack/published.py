"""What a stack has published: files under compliance/, a summary of each contract, and the product graph.

The last two are stored as one item for each contract, so that the cost of a run does not grow with their number.
"""

import zlib
from datetime import datetime
from typing import TypeVar

from msgspec import Struct

from lakepact.formats import Json
from lakepact.model.timestamps import iso
from lakepact.monitoring.models import Compliance, ComplianceSummary, Index, RefusedUpload
from lakepact.monitoring.overview import index_of
from lakepact.monitoring.record_store import RecordStore
from lakepact.products.graph import graph_of
from lakepact.products.records import ContractSummary, Graph, NodeKind, ProductSummary
from lakepact.records import decode, encode
from lakepact.results.paths import digest, safe
from lakepact.stack.keys import COMPLIANCE, ContractKey
from lakepact.storage.bucket import Bucket
from lakepact.storage.table import Table

_OVERVIEW, _GRAPH = "overview", "graph"
_MAX_BODY_BYTES = 380_000  # of the 400 KB that a DynamoDB item may have

_Record = TypeVar("_Record", bound=Struct)


class Published:
    def __init__(self, results: Bucket, table: Table) -> None:
        self.files, self._table = RecordStore(results, COMPLIANCE), table

    def compliance(self, key: ContractKey) -> Compliance | None:
        return self.files.read(key.href, Compliance)

    def export(self, key: ContractKey) -> Json | None:
        return self.files.read_export(key.export_href)

    def summaries(self) -> list[ComplianceSummary]:
        return self._records(_OVERVIEW, "contract#", ComplianceSummary)

    def refusals(self) -> list[RefusedUpload]:
        return self._records(_OVERVIEW, "refusal#", RefusedUpload)

    def index(self) -> Index:
        return index_of(self.summaries(), self.refusals())

    def refused_files(self) -> list[str]:
        """Their real keys. A refusal shows the key with its sensitive folders masked."""
        return [item["file"] for item in self._table.items(_OVERVIEW, "refusal#")]

    def product_nodes(self) -> list[ProductSummary]:
        return self._records(_GRAPH, "product#", ProductSummary)

    def contract_nodes(self, team: str | None = None) -> list[ContractSummary]:
        return self._records(_GRAPH, "contract#" if team is None else f"contract#{safe(team)}/", ContractSummary)

    def graph(self) -> Graph:
        return graph_of(self.product_nodes(), self.contract_nodes())

    def contracts(self, *, to_review_by: datetime | None = None) -> list[ContractKey]:
        return [
            ContractKey(item["team"], item["id"])
            for item in self._table.items(_OVERVIEW, "contract#")
            if to_review_by is None or (item["review_at"] and item["review_at"] <= iso(to_review_by))
        ]

    def set_summary(self, key: ContractKey, summary: ComplianceSummary | None, review_at: datetime | None) -> None:
        """`review_at` is when the contract's compliance or incidents will change even if nothing happens."""
        review = iso(review_at) if review_at else None
        self._set(_OVERVIEW, f"contract#{key.path}", summary, team=key.team, id=key.id, review_at=review)

    def set_node(self, kind: NodeKind, key: ContractKey, summary: ProductSummary | ContractSummary | None) -> None:
        self._set(_GRAPH, f"{kind}#{key.path}", summary)

    def set_refusal(self, file: str, refusal: RefusedUpload | None) -> None:
        self._set(_OVERVIEW, f"refusal#{digest(file, length=32)}", refusal, file=file)

    def _set(self, pk: str, sk: str, record: Struct | None, **attributes: str | None) -> None:
        self._table.set(pk, sk, {**attributes, "body": _compressed(record)} if record else None)

    def _records(self, pk: str, prefix: str, record: type[_Record]) -> list[_Record]:
        items = self._table.items(pk, prefix)
        return [decode(zlib.decompress(item["body"]), record, f"the registry's item {item['sk']}") for item in items]


def fits_in_graph(summary: ProductSummary) -> bool:
    return len(_compressed(summary)) <= _MAX_BODY_BYTES


def _compressed(record: Struct) -> bytes:
    """Every load of the overview reads all the items. A blob also avoids floats, which DynamoDB does not take."""
    return zlib.compress(encode(record))
