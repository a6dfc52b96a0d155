"""Read the contracts, products and suite files in files and folders."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from lakepact.contracts.compiler import CompileContext
from lakepact.contracts.overrides.suite_files import contract_named_by, suite_file_errors
from lakepact.documents.document import Document, read_document
from lakepact.documents.parsing import MAX_BYTES
from lakepact.errors import Refused
from lakepact.formats import DOCUMENT_SUFFIXES
from lakepact.lint.loading import DocumentRefused, accept, compile_context_of, lint_suite_file
from lakepact.products.artifacts import Artifact, current
from lakepact.products.summaries import contract_summary, product_report, product_summary
from lakepact.results.reports import LintReport, ledger_of
from lakepact.storage.write_once import refused_if_unusable
from lakepact.words import did_you_mean

_SIGN_OF_A_DOCUMENT = re.compile(
    rb"""kind["']?\s*:\s*["']?(DataContract|DataProduct|Suite)\b|dataContractSpecification"""
)
_ANY_SIGN = re.compile(rb"apiVersion|putPorts|" + _SIGN_OF_A_DOCUMENT.pattern)
_DATA_FOLDERS = ("lake", "deliveries")  # beside `contracts`, as `lakepact local` has them


@dataclass(frozen=True)
class DocumentFile:
    raw: bytes
    document: Document
    team: str | None


def collect(paths: Sequence[Path], server: str | None, variables: Mapping[str, str]) -> list[Artifact]:
    """A file that is named must be a document. In a folder, other files are skipped."""

    def compile_context(loaded: DocumentFile) -> CompileContext:
        own_server = server if server in server_names(loaded.document) else None
        return compile_context_of(Path(loaded.document.source), own_server, variables)

    documents = {file.resolve(): loaded for path in paths for file, loaded in _documents_in(path)}
    return lint_files(list(documents.values()), compile_context)


def server_names(document: Document) -> list[str]:
    servers = document.root.get("servers") if document.root else None
    return [*servers.members, *(item.get("server").text for item in servers.items)] if servers else []


def lint_files(
    files: Sequence[DocumentFile],
    compile_context: Callable[[DocumentFile], CompileContext],
    known_elsewhere: Iterable[str] = (),
) -> list[Artifact]:
    """Contracts come first, because products and suite files are linted against them.

    `known_elsewhere` are the ids of further contracts that a product may name.
    """
    suite_files = [file for file in files if contract_named_by(file.document)]
    products = [file for file in files if file.document.family == "odps"]
    overrides = [file.document for file in suite_files if not suite_file_errors(file.document)]
    artifacts = [
        _contract(file, replace(compile_context(file), suite_files=overrides))
        for file in files
        if file.document.family != "odps" and not contract_named_by(file.document)
    ]
    contracts = {artifact.contract.id: artifact.contract for artifact in current(artifacts) if artifact.contract}
    for file in suite_files:
        report = lint_suite_file(file.document, contracts.get(contract_named_by(file.document) or ""))
        artifacts.append(Artifact(file.raw, file.document, file.team, report))
    contract_ids = {*contracts, *known_elsewhere}
    for file in products:
        report = product_report(file.document, contract_ids)
        summary = product_summary(file.document, file.team) if report.accepted else None
        artifacts.append(Artifact(file.raw, file.document, file.team, report, summary=summary))
    return artifacts


def looks_like_a_document(file: Path) -> bool:
    return file.is_file() and read_document_file(file, is_named=False) is not None


def files_under(folder: Path) -> list[Path]:
    """The folder's YAML and JSON files, at any depth."""

    def stop(error: OSError) -> None:
        raise error  # a folder that cannot be listed may hold a product

    found: list[Path] = []
    with refused_if_unusable(folder, "read"):
        for parent, folders, names in os.walk(folder, onerror=stop):
            skipped = ("node_modules", *(_DATA_FOLDERS if "contracts" in folders else ()))
            folders[:] = sorted(name for name in folders if not name.startswith(".") and name not in skipped)
            files = (Path(parent, name) for name in sorted(names) if name.lower().endswith(DOCUMENT_SUFFIXES))
            found += (file for file in files if file.is_file() and not file.name.startswith("."))
    return found


def _contract(file: DocumentFile, compile_context: CompileContext) -> Artifact:
    raw, document, team = file.raw, file.document, file.team
    try:
        contract = accept(document, compile_context)
    except DocumentRefused as refusal:
        return Artifact(raw, document, team, refusal.report)
    report = LintReport(document, contract.warnings, ledger_of(contract))
    return Artifact(raw, document, team, report, contract, contract_summary(contract, team, compile_context.sibling))


def _documents_in(path: Path) -> Iterator[tuple[Path, DocumentFile]]:
    if not path.exists():
        siblings = [sibling.name for sibling in path.parent.iterdir()] if path.parent.is_dir() else []
        raise Refused(f"there is no file or folder {path}{did_you_mean(path.name, siblings, 0.8)}")
    is_named = not path.is_dir()
    for file in [path] if is_named else files_under(path):
        if loaded := read_document_file(file, is_named=is_named):
            yield file, loaded


def read_document_file(file: Path, *, is_named: bool) -> DocumentFile | None:
    """None if the file is something else, unless the user named it."""
    with refused_if_unusable(file, "read"), file.open("rb") as opened:
        raw = opened.read(MAX_BYTES + 1)
    narrow = raw.replace(b"\0", b"")  # it may be UTF-16
    if not (is_named or _ANY_SIGN.search(narrow)):
        return None
    document = read_document(raw, str(file))
    is_broken_document = document.root is None and _SIGN_OF_A_DOCUMENT.search(narrow)
    if is_named or document.family != "unknown" or is_broken_document:
        return DocumentFile(raw, document, team_of_file(file))
    return None


def team_of_file(file: Path) -> str | None:
    """The team in a path like contracts/<team>/..., as in a stack's inbox."""
    folders = file.resolve().parent.parts
    return next((team for above, team in reversed([*pairwise(folders)]) if above == "contracts"), None)
