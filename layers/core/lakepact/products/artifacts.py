"""Documents that were read together, and which of them is current when several share an id."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from lakepact.contracts.compiler import Contract
from lakepact.documents.document import Document
from lakepact.products.graph import graph_of
from lakepact.products.records import ContractSummary, Graph, ProductSummary
from lakepact.results.reports import LintReport


@dataclass(frozen=True, eq=False)
class Artifact:
    """A contract, product or suite file, with what lint found."""

    raw: bytes
    document: Document
    team: str | None
    report: LintReport
    contract: Contract | None = None
    summary: ContractSummary | ProductSummary | None = None  # None if it is refused, or only overrides a contract

    @property
    def is_product(self) -> bool:
        return self.document.family == "odps"


def current(artifacts: Iterable[Artifact]) -> list[Artifact]:
    """One artifact for each id. Files have no upload order, so `precedence` decides."""
    ranked = sorted(artifacts, key=precedence)
    return list({(file.is_product, file.summary.id): file for file in ranked if file.summary}.values())


def graph_among(artifacts: Iterable[Artifact]) -> Graph:
    summaries = [artifact.summary for artifact in current(artifacts)]
    return graph_of(
        [summary for summary in summaries if isinstance(summary, ProductSummary)],
        [summary for summary in summaries if isinstance(summary, ContractSummary)],
    )


def precedence(artifact: Artifact) -> tuple[bool, list[int], bool, str, str]:
    """A sort key: ODCS wins over the legacy specification, and then the highest version wins."""
    version = (artifact.summary.version if artifact.summary else None) or ""
    release, _, prerelease = version.partition("+")[0].partition("-")
    numbers = [int(digits) for digits in re.findall("[0-9]{1,18}", release)]
    return artifact.document.family != "datacontract", numbers, not prerelease, prerelease, artifact.document.source
