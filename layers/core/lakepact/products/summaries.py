"""Lint a data product, and summarise a product or a contract for the graph."""

from collections.abc import Callable, Collection

from msgspec import structs

from lakepact.checks.metrics import FailedRowsQuery, QueryValue
from lakepact.contracts.compiler import Contract
from lakepact.contracts.other_contracts import related_files
from lakepact.contracts.products import product_clauses, product_diagnostics
from lakepact.documents.document import Document
from lakepact.documents.node import Node
from lakepact.products.records import (
    ContractSummary,
    InputContract,
    ManagementPort,
    Member,
    OutputPort,
    Port,
    ProductSummary,
    Sbom,
    SupportChannel,
)
from lakepact.results.reports import LintReport
from lakepact.results.verdicts import before_any_run


def product_report(document: Document, known_contracts: Collection[str] | None = None) -> LintReport:
    """A port that leads to none of the known contracts is a warning, since its contract may yet arrive."""
    if not (document.is_valid and document.root):
        return LintReport(document, document.diagnostics)
    diagnostics = [*document.diagnostics, *product_diagnostics(document.root, known_contracts)]
    return LintReport(document, diagnostics, [before_any_run(clause) for clause in product_clauses(document.root)])


def product_summary(document: Document, team: str | None) -> ProductSummary:
    """`team` is the prefix that the product was uploaded under; `owner` is what the document says."""
    root = document.root or Node(None)
    members = [item for item in root.at(["team", "members"]).items if not item.get("dateOut").text]
    owners = (
        member.first_of("name", "username").text for member in members if "owner" in member.get("role").text.lower()
    )
    return ProductSummary(
        id=root.get("id").text,
        version=root.get("version").text or None,
        status=root.get("status").text or None,
        domain=root.get("domain").text or None,
        name=root.get("name").text or root.get("id").text,
        team=team,
        fingerprint=document.fingerprint or "",
        purpose=root.at(["description", "purpose"]).text or None,
        tags=[item.text for item in root.get("tags").items],
        owner=root.at(["team", "name"]).text or next(owners, None),
        members=[Member(**_texts(member, "username", "name", "role")) for member in members],
        support=[
            SupportChannel(name=item.get("channel").text, url=item.get("url").text or None)
            for item in root.get("support").items
        ],
        input_ports=[_port(item) for item in root.get("inputPorts").items],
        output_ports=[_output_port(item) for item in root.get("outputPorts").items],
        management_ports=[
            ManagementPort(**_texts(item, "name", "content", "type", "url", "channel"))
            for item in root.get("managementPorts").items
        ],
    )


def contract_summary(
    contract: Contract, team: str | None, sibling: Callable[[str], Document | None] = lambda _: None
) -> ContractSummary:
    """`sibling` reads a file that a relationship or a query names, as in `CompileContext`."""
    files = {*related_files([suite.object for suite in contract.suites]), *_files_in_queries(contract)}
    others = [sibling(file) for file in sorted(files)]
    references = {other.root.get("id").text for other in others if other and other.is_valid and other.root}
    return ContractSummary(
        id=contract.id,
        version=contract.version or None,
        status=contract.status or None,
        name=contract.name,
        team=team,
        references=sorted(references - {contract.id, ""}),
    )


def _files_in_queries(contract: Contract) -> set[str]:
    metrics = (check.metric for suite in contract.suites for check in suite.checks.values())
    queries = [metric.query for metric in metrics if isinstance(metric, QueryValue | FailedRowsQuery)]
    if not queries:
        return set()
    from lakepact.contracts.rules.user_sql import files_named_in  # sqlglot is slow to import

    return set[str]().union(*map(files_named_in, queries))


def _texts(node: Node, *keys: str) -> dict[str, str | None]:
    return {key: node.get(key).text or None for key in keys}


def _port(node: Node) -> Port:
    return Port(
        name=node.get("name").text,
        version=node.get("version").text or None,
        contract=node.get("contractId").text or None,
        deprecated=node.get("deprecated").value is True,
    )


def _output_port(node: Node) -> OutputPort:
    return OutputPort(
        **structs.asdict(_port(node)),
        type=node.get("type").text or None,
        description=node.get("description").text or None,
        input_contracts=[
            InputContract(contract=item.get("id").text, version=item.get("version").text or None)
            for item in node.get("inputContracts").items
            if item.get("id").text
        ],
        sbom=[Sbom(**_texts(item, "type", "url")) for item in node.get("sbom").items],
    )
