"""An upload under contracts/: a contract, a suite file or a data product. Validate it, store it, and note what it is.

An event only says which file to look at. What happens follows from the bucket's history, so events may repeat and
arrive in any order. The receipt is noted last, so an attempt that dies is done again in full.
"""

from dataclasses import replace

from lakepact.contracts.overrides.suite_files import contract_named_by
from lakepact.documents.document import Document, read_document
from lakepact.documents.parsing import MAX_BYTES
from lakepact.errors import Diagnostic, Refused
from lakepact.formats import DOCUMENT_SUFFIXES
from lakepact.lint.loading import lint
from lakepact.model.timestamps import iso
from lakepact.results.reports import LintReport, ledger_of
from lakepact.stack.keys import RESPONSES, TEAMS_FILE, TRIGGERS, ContractKey, team_of
from lakepact.stack.messages import PublishRequest, Reminder
from lakepact.stack.ports import Stack
from lakepact.stack.receipts import Receipt, document_receipt
from lakepact.stack.reconcile import answer, reconcile
from lakepact.stack.refresh import refresh
from lakepact.stack.responses import ingest_response
from lakepact.stack.stored_contracts import Compiler, key_of
from lakepact.stack.teams_file import ingest_teams
from lakepact.stack.triggers import ingest_trigger
from lakepact.stack.upload_limits import exceeded_limit
from lakepact.stack.versions import Upload
from lakepact.storage.bucket import ObjectVersion


def attend_to(stack: Stack, reminder: Reminder) -> list[Receipt]:
    """Returns the receipts that it wrote."""
    if reminder.file is None:
        refresh(stack, ContractKey(reminder.team or "", reminder.contract_id or ""), rebuild=reminder.rebuild)
        return []
    if reminder.file == TEAMS_FILE:
        return ingest_teams(stack)
    if reminder.file.startswith(RESPONSES):
        return ingest_response(stack, reminder.file)
    return (ingest_trigger if reminder.file.startswith(TRIGGERS) else _ingest)(stack, reminder.file)


def _ingest(stack: Stack, file: str) -> list[Receipt]:
    if file.endswith("/"):  # a folder made in the console
        return []
    uploads, receipts = stack.registry.uploads(file), []
    for version in stack.inbox.history(file):
        if not version.is_deletion and version.id not in uploads:
            uploads[version.id], refusal = _examine(stack, version)
            receipts += [refusal] if refusal else []
    newest_first = sorted(uploads.values(), key=lambda upload: upload.at, reverse=True)
    for claim in dict.fromkeys(upload.claim for upload in newest_first if upload.claim):
        receipts += reconcile(stack, claim)
    if uploads:
        stack.publications.send(PublishRequest(file=file))
    return receipts


def _examine(stack: Stack, version: ObjectVersion) -> tuple[Upload, Receipt | None]:
    """One that is not a valid document is answered here, with the receipt that is returned."""
    upload = Upload(version.key, version.id, iso(version.at), team_of(version.key) or "")
    try:
        raw, metadata = stack.inbox.read_version(version, MAX_BYTES + 1)
    except Refused as refusal:
        return upload, answer(stack, upload, document_receipt(upload, LintReport(None, refusal.diagnostics)), "refused")
    document = read_document(raw, version.key)
    if not (report := _judged(stack, upload, document)).accepted:
        return upload, answer(stack, upload, document_receipt(upload, report), "refused")
    upload = replace(
        upload,
        id=report.artifact.id,
        version=report.artifact.version or "",
        family=document.family,
        fingerprint=document.fingerprint or "",
        raw_fingerprint=document.raw_fingerprint,
        replaces=metadata.get("replace", "").lower() == "true",
        linked_to=contract_named_by(document),
    )
    stack.results.write(key_of(upload).document(document.raw_fingerprint), raw)
    stack.registry.put_upload(upload)
    return upload, None


def _judged(stack: Stack, upload: Upload, document: Document) -> LintReport:
    def refused(message: str) -> LintReport:
        return LintReport(document, [Diagnostic(message, 1)])

    if not upload.team or not upload.key.lower().endswith(DOCUMENT_SUFFIXES):
        return refused("a contract goes under contracts/<team>/, in a .yaml, .yml or .json file")
    report = _linted(Compiler(stack, document, upload.team), document)
    if not report.accepted:
        return report
    limit = exceeded_limit(document, report, upload.team)
    return refused(limit) if limit else report


def _linted(compiler: Compiler, document: Document) -> LintReport:
    """A contract goes through the stack's compiler, so that registering and answering it need not compile it again."""
    if document.family == "odps" or contract_named_by(document):
        return lint(document, compiler.context())
    try:
        contract = compiler.compile()
    except Refused as refusal:
        return LintReport(document, refusal.diagnostics)
    return LintReport(document, contract.warnings, ledger_of(contract))
