"""Read a contract, product or suite file, and lint it: accept or refuse it, and list its clauses."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from lakepact.contracts.compiler import CompileContext, Contract, compile_contract
from lakepact.contracts.ledger import UNCHECKED_PROMISES
from lakepact.contracts.overrides.ledger import suite_file_ledger
from lakepact.contracts.overrides.suite_files import contract_named_by, suite_file_errors
from lakepact.documents.document import Document, read_document
from lakepact.documents.mappings import read_mapping
from lakepact.documents.parsing import MAX_BYTES
from lakepact.errors import Diagnostic, Refused
from lakepact.products.summaries import product_report
from lakepact.results.reports import LintReport, ledger_of
from lakepact.results.verdicts import before_any_run


class DocumentRefused(Refused):
    """A refusal that carries the document's lint report."""

    def __init__(self, report: LintReport) -> None:
        super().__init__(*report.diagnostics)
        self.report = report


def read_file(path: Path) -> Document:
    try:
        with path.open("rb") as file:
            return read_document(file.read(MAX_BYTES + 1), str(path))
    except OSError as error:
        return Document(str(path), "", diagnostics=[Diagnostic(f"{path} cannot be read: {error.strerror}")])


def compile_context_of(path: Path, server: str | None, variables: Mapping[str, str]) -> CompileContext:
    def sibling(name: str) -> Document | None:
        return read_file(path.parent / name) if (path.parent / name).is_file() else None

    return CompileContext(server, variables, path.parent, sibling)


def accept(document: Document, compile_context: CompileContext, *, strict: bool = False) -> Contract:
    """Raises DocumentRefused."""
    report, contract = _lint_contract(document, compile_context, strict=strict)
    if contract is None or not report.accepted:
        raise DocumentRefused(report)
    return contract


def accept_file(
    path: Path | Mapping[str, Any],
    server: str | None,
    variables: Mapping[str, str],
    suite_files: Iterable[Path],
    *,
    strict: bool = False,
    where: str | None = None,
) -> Contract:
    """A contract may also be given as a dict, whose paths start from the working folder. Raises DocumentRefused."""
    document = read_file(path) if isinstance(path, Path) else read_mapping(path)
    compile_context = replace(compile_context_of(Path(document.source), server, variables), where=where)
    return accept(document, with_suite_files(compile_context, suite_files, document), strict=strict)


def _lint_contract(
    document: Document, compile_context: CompileContext, *, strict: bool
) -> tuple[LintReport, Contract | None]:
    try:
        contract = compile_contract(document, compile_context)
    except Refused as refusal:
        return LintReport(document, refusal.diagnostics), None
    errors = [
        Diagnostic(f"--strict refuses {fit.document.source}, in which {clause.id} is not applied")
        for fit in contract.overrides.fits
        for clause in fit.clauses
        if strict and fit.document and clause.enforcement == "not_enforced" and not clause.added
    ]
    if strict and (obstacle := contract.server_obstacle):
        message = f"--strict refuses a contract with no server that can be checked: {obstacle}"
        errors.append(contract.root.get("servers").remark(message))
    return _with_strict_errors(
        LintReport(document, [*contract.warnings, *errors], ledger_of(contract)), strict=strict
    ), contract


def lint(document: Document, compile_context: CompileContext, *, strict: bool = False) -> LintReport:
    return lint_together([(document, compile_context)], strict=strict)[0]


def lint_suite_file(document: Document, contract: Contract | None, *, strict: bool = False) -> LintReport:
    """`contract` is the one that the file names, compiled with this file applied. It is None if it is not at hand."""
    if (errors := suite_file_errors(document)) or document.root is None:
        return LintReport(document, errors)
    clauses, warnings = suite_file_ledger(document, contract)
    return _with_strict_errors(LintReport(document, warnings, [*map(before_any_run, clauses)]), strict=strict)


def lint_together(files: Sequence[tuple[Document, CompileContext]], *, strict: bool = False) -> list[LintReport]:
    """Suite files and data products are linted against the contracts that are among the files."""
    suite_files = [document for document, _ in files if contract_named_by(document)]
    reports: dict[int, LintReport] = {}
    contracts: dict[str, Contract] = {}
    for place, (document, own) in enumerate(files):
        if document.family != "odps" and not contract_named_by(document):
            compile_context = replace(own, suite_files=[*own.suite_files, *suite_files])
            reports[place], contract = _lint_contract(document, compile_context, strict=strict)
            contracts |= {contract.id: contract} if contract else {}

    def lint_dependent(document: Document) -> LintReport:
        if document.family == "odps":
            return _with_strict_errors(product_report(document, contracts.keys() or None), strict=strict)
        return lint_suite_file(document, contracts.get(contract_named_by(document) or ""), strict=strict)

    return [reports.get(place) or lint_dependent(document) for place, (document, _) in enumerate(files)]


def with_suite_files(compile_context: CompileContext, paths: Iterable[Path], contract: Document) -> CompileContext:
    """Raises DocumentRefused for a suite file that is not valid, or that is not for this contract."""
    documents = [read_file(path) for path in dict.fromkeys(paths)]
    contract_id = contract.root.get("id").text if contract.root and contract.is_valid else None
    for document in documents:
        if document.root and document.family != "custom":
            errors = [document.root.get("kind").remark("this is not a suite file, which has `kind: Suite`")]
        else:
            errors = suite_file_errors(document)
        if not errors and document.root and contract_id not in (None, named := contract_named_by(document)):
            belongs = f"belongs to {named!r}" if named else "stands alone"
            place = document.root.first_of("contract", "link")
            errors = [place.remark(f"this suite file {belongs}; for this contract, write `contract: {contract_id}`")]
        if errors:
            raise DocumentRefused(LintReport(document, errors))
    return replace(compile_context, suite_files=documents)


def _with_strict_errors(report: LintReport, *, strict: bool) -> LintReport:
    is_suite_file = report.document is not None and report.document.family == "custom"
    errors = []
    for clause in [clause for clause in report.clauses if strict and clause.state in UNCHECKED_PROMISES]:
        problem = "cannot be run" if clause.state == "unverified" else "is not enforced"
        message = f"--strict refuses {clause.id}, which {problem}: {clause.reason}"
        is_written_here = is_suite_file or not clause.added
        errors.append(Diagnostic(message, clause.line, clause.pointer) if is_written_here else Diagnostic(message))
    return LintReport(report.document, [*report.diagnostics, *errors], report.clauses)
