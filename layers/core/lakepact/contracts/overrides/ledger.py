"""The ledger of a suite file that names a contract: what each of its parts comes to."""

from dataclasses import replace

from lakepact.contracts.compiler import CompileContext, Contract, compile_contract
from lakepact.contracts.ledger import Clause
from lakepact.contracts.overrides.suite_files import contract_named_by
from lakepact.documents.document import Document
from lakepact.documents.node import Node
from lakepact.errors import Diagnostic

_UNUSED_WITH_A_CONTRACT = dict.fromkeys(
    ["owner", "support", "columns"], "while it has a contract, the contract's counts"
)


def suite_file_ledger(document: Document, contract: Contract | None) -> tuple[list[Clause], list[Diagnostic]]:
    """The file is valid, and is among the contract's suite files."""
    root = document.root or Node(None)
    fits = [fit for fit in contract.overrides.fits if fit.document] if contract else []
    fit = next((fit for fit in fits if fit.document and fit.document.source == document.source), None)
    clauses, warnings = (fit.clauses, fit.warnings) if fit else _without_its_contract(document, root)
    parts = {f"suite:{key}": node for key, node in root.members.items() if key not in ("checks", "clauses")}
    if parts.pop("suite:customProperties", None):
        parts |= {f"suite:{item.get('property').text}": item for item in root.get("customProperties").items}
    listed = {clause.pointer for clause in clauses}
    rest = [
        Clause(key, node.pointer, node.line, "metadata", _UNUSED_WITH_A_CONTRACT.get(key.partition(":")[2]))
        for key, node in parts.items()
        if node.pointer not in listed
    ]
    return sorted([*clauses, *rest], key=lambda clause: clause.line), sorted(
        warnings, key=lambda warning: warning.line or 0
    )


def _without_its_contract(document: Document, root: Node) -> tuple[list[Clause], list[Diagnostic]]:
    """Its checks are read as if it stood alone. Of its edits, only the form is known to be right."""
    named = root.first_of("contract", "link")
    own = {key: member for key, member in root.members.items() if key in ("id", "checks")}
    alone = replace(document, root=replace(root, value={**own, "object": root.first_of("object", "contract", "link")}))
    (fit,) = compile_contract(alone, CompileContext()).overrides.fits
    edits = [
        Clause(key, node.pointer, node.line, "metadata", "it is applied once its contract is at hand")
        for key, node in root.get("clauses").members.items()
    ]
    note = f"the contract {contract_named_by(document)!r} is not at hand, so it is not known whether this file fits it"
    return [*fit.clauses, *edits], [named.remark(note, "warning"), *fit.warnings]
