"""Gather a bundle's evidence from a stack: its current documents, and the runs that its compliance rests on."""

import posixpath
from collections.abc import Iterator, Mapping

from lakepact.aws.client import StackClient
from lakepact.contracts.compiler import CompileContext, Contract
from lakepact.documents.document import Document, read_stored_document
from lakepact.errors import Refused
from lakepact.evidence.bundle import Evidence
from lakepact.evidence.results import Result, read_result
from lakepact.lint.collecting import DocumentFile, lint_files
from lakepact.products.graph import visible_part
from lakepact.products.records import ContractNode, GraphNode, ProductNode
from lakepact.results.runs import ON_RELEASE
from lakepact.stack.keys import ContractKey
from lakepact.stack.versions import Upload


def evidence_on(stack: StackClient, team: str | None, variables: Mapping[str, str]) -> Evidence:
    """With a team, other teams' contracts appear only as the ids that its own documents name."""
    graph = stack.published.graph()
    graph = graph if team is None else visible_part(graph, lambda node: node.team == team)
    uploads = [upload for node in graph.nodes if node.team for upload in _uploads(stack, node) if upload]
    if not uploads:
        raise Refused(f"the stack {stack.name} has no contract or product" + (f" of the team {team}" if team else ""))
    documents = {upload.key: _stored_file(stack, upload) for upload in uploads}

    def compile_context(loaded: DocumentFile) -> CompileContext:
        def sibling(name: str) -> Document | None:
            found = documents.get(posixpath.normpath(posixpath.join(posixpath.dirname(loaded.document.source), name)))
            return found.document if found and found.team == loaded.team else None

        return CompileContext(variables=variables, sibling=sibling)

    known = [node.id for node in graph.nodes if isinstance(node, ContractNode) and node.resolved]
    artifacts = lint_files(list(documents.values()), compile_context, known)
    results = [
        result
        for artifact in artifacts
        if artifact.contract
        for result in _results(stack, artifact.team or "", artifact.contract)
    ]
    return Evidence(artifacts, graph, results, stack=stack.name)


def _uploads(stack: StackClient, node: GraphNode) -> list[Upload | None]:
    key = ContractKey(node.team or "", node.id)
    if isinstance(node, ProductNode):
        return [stack.registry.current_product(key)]
    sources = stack.registry.sources(key)
    return [sources.current, *sources.suite_files]


def _stored_file(stack: StackClient, upload: Upload) -> DocumentFile:
    raw = _read(stack, ContractKey(upload.team, upload.id or "").document(upload.raw_fingerprint))
    return DocumentFile(raw, read_stored_document(raw, upload.key, upload.fingerprint), upload.team)


def _results(stack: StackClient, team: str, contract: Contract) -> Iterator[Result]:
    key = ContractKey(team, contract.id)
    latest = [run for run in stack.activity.latest_runs(key) if run.schedule != ON_RELEASE]  # those prove no table
    runs = [run.key for run in latest if run.definition == latest[-1].definition]
    profiled = [suite.name for suite in contract.suites if suite.is_profiled]
    for stored in [*runs, *(last for name in profiled for last in [*stack.results.keys(key.profiles(name))][-1:])]:
        source = f"s3://{stack.results.name}/{stored}"
        if (result := read_result(_read(stack, stored), source)) is None:
            raise Refused(f"{source} is damaged: it is not a run or a profile")
        yield result


def _read(stack: StackClient, key: str) -> bytes:
    if (raw := stack.results.read(key)) is None:
        raise Refused(f"s3://{stack.results.name}/{key} is gone, though the registry names it")
    return raw
