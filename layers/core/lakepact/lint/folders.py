"""Accept or refuse each contract in a folder, with the folder's suite files applied."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from lakepact.contracts.compiler import CompileContext, Contract
from lakepact.contracts.overrides.suite_files import contract_named_by, suite_file_errors
from lakepact.documents.document import Document
from lakepact.errors import Diagnostic, Refused
from lakepact.lint.collecting import files_under, read_document_file, server_names
from lakepact.lint.loading import DocumentRefused, accept, read_file
from lakepact.results.reports import LintReport
from lakepact.words import did_you_mean


def contracts_in(
    folder: Path,
    server: str | None,
    variables: Mapping[str, str],
    more_suite_files: Sequence[Path],
    *,
    strict: bool,
    where: str | None,
) -> Iterator[Contract | LintReport]:
    """A report for each file that is refused. `server` is used by the contracts that have one of that name."""
    documents = {path.resolve(): found for path in files_under(folder) if (found := _document_at(path))}
    documents |= {path.resolve(): _suite_file_at(path) for path in more_suite_files}
    suite_files = [document for document in documents.values() if contract_named_by(document)]
    contracts = [found for found in documents.values() if found.family != "odps" and not contract_named_by(found)]
    if not contracts:
        raise Refused(f"{folder} holds no contract")
    servers = {name for document in contracts for name in server_names(document)}
    if server is not None and server not in servers:
        raise Refused(f"no contract in {folder} has a server {server!r}{did_you_mean(server, servers)}")
    usable = [document for document in suite_files if not suite_file_errors(document)]

    @cache
    def document_at(path: Path) -> Document | None:
        return documents.get(path.resolve()) or (read_file(path) if path.is_file() else None)

    def compile_context(document: Document) -> CompileContext:
        beside, own_server = Path(document.source).parent, server if server in server_names(document) else None
        context = CompileContext(own_server, variables, beside, lambda name: document_at(beside / name))
        return replace(context, suite_files=usable, where=where)

    for document in contracts:
        try:
            yield accept(document, compile_context(document), strict=strict)
        except DocumentRefused as refusal:
            yield refusal.report
    yield from _unapplied(suite_files, [document.root.get("id").text for document in contracts if document.root])


def _document_at(path: Path) -> Document | None:
    """A file that cannot be read may be a contract, so it is reported as one."""
    try:
        found = read_document_file(path, is_named=False)
    except Refused as why:
        return Document(str(path), "", diagnostics=why.diagnostics)
    return found.document if found else None


def _suite_file_at(path: Path) -> Document:
    document = read_file(path)
    if not contract_named_by(document):
        errors = [error for error in document.diagnostics if error.level == "error"]
        why = Diagnostic(f"{path} is not a suite file that names its contract")
        raise DocumentRefused(LintReport(document, errors or [why]))
    return document


def _unapplied(suite_files: Sequence[Document], contract_ids: Sequence[str]) -> Iterator[LintReport]:
    for document in suite_files:
        errors, named = suite_file_errors(document), contract_named_by(document) or ""
        if not errors and document.root and named not in contract_ids:
            message = f"no contract in the folder has the id {named!r}{did_you_mean(named, contract_ids)}"
            errors = [document.root.first_of("contract", "link").remark(message)]
        if errors:
            yield LintReport(document, errors)
