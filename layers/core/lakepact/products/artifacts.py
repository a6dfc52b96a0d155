"""A set of documents that were read together, and which of them speaks for each id."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from lakepact.contracts.compiler import Contract
from lakepact.documents.document import Document
from lakepact.formats import Json
from lakepact.products.graph import graph_of
from lakepact.results.reports import LintReport


@dataclass(frozen=True)
class Artifact:
    raw: bytes
    document: Document
    team: str | None
    report: LintReport
    contract: Contract | None = None
    summary: Json | None = None  # for the graph; None if it is refused, or is no node of it

    @property
    def is_product(self) -> bool:
        return self.document.family == "odps"


def current(artifacts: Iterable[Artifact]) -> list[Artifact]:
    """Files have no order of upload. Of those that share an id, ODCS wins over legacy, and then the highest version."""
    ranked = sorted(artifacts, key=precedence)
    return list({(each.is_product, each.summary["id"]): each for each in ranked if each.summary}.values())


def graph_among(artifacts: Iterable[Artifact]) -> Json:
    summaries = [(each.is_product, each.summary or {}) for each in current(artifacts)]
    products = [summary for is_product, summary in summaries if is_product]
    return graph_of(products, [summary for is_product, summary in summaries if not is_product])


def precedence(artifact: Artifact) -> tuple[bool, list[int], bool, str, str]:
    version = (artifact.summary or {}).get("version") or ""
    release, _, prerelease = version.partition("+")[0].partition("-")
    numbers = [int(each) for each in re.findall("[0-9]{1,18}", release)]
    return artifact.document.family != "datacontract", numbers, not prerelease, prerelease, artifact.document.source
