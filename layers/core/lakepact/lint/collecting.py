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
class Original:
    raw: bytes
    document: Document
    team: str | None


def collect(paths: Sequence[Path], server: str | None, variables: Mapping[str, str]) -> list[Artifact]:
    """A file that is named must be a document. In a folder, those that are something else are passed over."""

    def compile_context(original: Original) -> CompileContext:
        servers = original.document.root.get("servers") if original.document.root else None
        names = [*servers.members, *(item.get("server").text for item in servers.items)] if servers else []
        return compile_context_of(Path(original.document.source), server if server in names else None, variables)

    originals = {file.resolve(): original for path in paths for file, original in _originals(path)}
    return judged(list(originals.values()), compile_context)


def judged(
    originals: Sequence[Original],
    compile_context: Callable[[Original], CompileContext],
    known_elsewhere: Iterable[str] = (),
) -> list[Artifact]:
    """Contracts come first, since products and suite files are judged against them."""
    suite_files = [original for original in originals if contract_named_by(original.document)]
    products = [original for original in originals if original.document.family == "odps"]
    tunings = [suite_file.document for suite_file in suite_files if not suite_file_errors(suite_file.document)]
    artifacts = [
        _contract(original, replace(compile_context(original), suite_files=tunings))
        for original in originals
        if original.document.family != "odps" and not contract_named_by(original.document)
    ]
    contracts = {each.contract.id: each.contract for each in current(artifacts) if each.contract}
    for each in suite_files:
        report = lint_suite_file(each.document, contracts.get(contract_named_by(each.document) or ""))
        artifacts.append(Artifact(each.raw, each.document, each.team, report))
    known = {*contracts, *known_elsewhere}
    for each in products:
        report = product_report(each.document, known)
        summary = product_summary(each.document, each.team) if report.accepted else None
        artifacts.append(Artifact(each.raw, each.document, each.team, report, summary=summary))
    return artifacts


def looks_like_a_document(file: Path) -> bool:
    return file.is_file() and original_of(file, is_named=False) is not None


def files_under(folder: Path) -> list[Path]:
    """Its YAML and JSON files."""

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


def _contract(original: Original, compile_context: CompileContext) -> Artifact:
    raw, document, team = original.raw, original.document, original.team
    try:
        contract = accept(document, compile_context)
    except DocumentRefused as refusal:
        return Artifact(raw, document, team, refusal.report)
    report = LintReport(document, contract.warnings, ledger_of(contract))
    return Artifact(raw, document, team, report, contract, contract_summary(contract, team, compile_context.sibling))


def _originals(path: Path) -> Iterator[tuple[Path, Original]]:
    if not path.exists():
        siblings = [each.name for each in path.parent.iterdir()] if path.parent.is_dir() else []
        raise Refused(f"there is no file or folder {path}{did_you_mean(path.name, siblings, 0.8)}")
    is_named = not path.is_dir()
    for file in [path] if is_named else files_under(path):
        if original := original_of(file, is_named=is_named):
            yield file, original


def original_of(file: Path, *, is_named: bool) -> Original | None:
    with refused_if_unusable(file, "read"), file.open("rb") as opened:
        raw = opened.read(MAX_BYTES + 1)
    narrow = raw.replace(b"\0", b"")  # it may be UTF-16
    if not (is_named or _ANY_SIGN.search(narrow)):
        return None
    document = read_document(raw, str(file))
    is_broken_document = document.root is None and _SIGN_OF_A_DOCUMENT.search(narrow)
    return (
        Original(raw, document, team_of_file(file))
        if is_named or document.family != "unknown" or is_broken_document
        else None
    )


def team_of_file(file: Path) -> str | None:
    """As in the inbox: contracts/<team>/."""
    folders = file.resolve().parent.parts
    return next((team for above, team in reversed([*pairwise(folders)]) if above == "contracts"), None)
