"""Replay the uploads that claim one id, make the registry say what they come to, and answer each with a receipt."""

import heapq
from collections.abc import Iterator

from lakepact.lint.loading import lint_suite_file
from lakepact.model.timestamps import iso
from lakepact.products.summaries import product_report, product_summary
from lakepact.results.reports import LintReport, ledger_of
from lakepact.stack.keys import ContractKey, receipt_key, team_of
from lakepact.stack.messages import PublishRequest, Reminder
from lakepact.stack.ports import Stack
from lakepact.stack.receipts import Receipt, document_receipt
from lakepact.stack.refresh import refresh
from lakepact.stack.stored_contracts import key_of, load, stored_contract, stored_document
from lakepact.stack.timeline import difference, keep_timeline
from lakepact.stack.versions import Claim, Decision, Upload, VersionState, Withdrawal, replay


def reconcile(stack: Stack, claim: Claim) -> list[Receipt]:
    """Applies the history until it has stopped changing, so whoever writes last has written what is true."""
    applied, receipts = None, []
    while (version_state := _version_state(stack, claim)) != applied:
        # Every team that claims it, since an event that came early may have shown another as its owner.
        for team in sorted({team_of(file) or "" for file in stack.registry.files_claiming(claim)}):
            (_register_product if claim.is_product else _register)(stack, ContractKey(team, claim.id), version_state)
        receipts += _answer_all(stack, version_state)
        applied = version_state
    return receipts


def answer(stack: Stack, upload: Upload, content: Receipt, summary: str) -> Receipt:
    stack.results.write_json(receipt_key(upload.key, upload.version_id), content)
    stack.publications.send(PublishRequest(file=upload.key))
    stack.registry.put_upload(upload, summary)
    return content


def _version_state(stack: Stack, claim: Claim) -> VersionState:
    histories = [list(_events(stack, file, claim)) for file in stack.registry.files_claiming(claim)]
    # S3 orders the versions of one key. Between keys there are only whole seconds, and then the keys themselves.
    return replay(heapq.merge(*histories, key=lambda event: (event.at, event.key)))


def _events(stack: Stack, file: str, claim: Claim) -> Iterator[Upload | Withdrawal]:
    answers = {upload.version_id: (upload, summary) for upload, summary in stack.registry.answers(file).items()}
    for version in stack.inbox.history(file):
        upload, summary = answers.get(version.id, (None, None))
        if upload and upload.claim == claim:
            yield upload
        elif version.is_deletion or (summary and not summary.startswith("refused")):
            yield Withdrawal(file, iso(version.at))


def _register(stack: Stack, key: ContractKey, version_state: VersionState) -> None:
    own = [upload for upload in version_state.decisions if upload.team == key.team]
    current = version_state.current if version_state.current in own else None
    linked_to = current.linked_to if current else None
    stack.registry.set_current(key, None if linked_to else current)
    keep_timeline(stack, key, version_state)
    others = [
        ContractKey(key.team, contract_id)
        for contract_id in sorted({upload.linked_to for upload in own if upload.linked_to})
    ]
    for other in others:
        stack.registry.set_link(other, key.id, current if other.id == linked_to else None)
    for affected in dict.fromkeys([key, *others]):
        refresh(stack, affected)
        files = [file for file in stack.registry.files_claiming(Claim(affected.id)) if team_of(file) == key.team]
        dependents = {contract_id for file in files for contract_id in stack.registry.dependents(file)} - {affected.id}
        stack.uploads.send_all(Reminder(team=key.team, contract_id=contract_id) for contract_id in sorted(dependents))


def _register_product(stack: Stack, key: ContractKey, version_state: VersionState) -> None:
    current = version_state.current if version_state.current and version_state.current.team == key.team else None
    stack.registry.set_current_product(key, current)
    summary = product_summary(stored_document(stack, current), key.team) if current else None
    stack.published.set_node("product", key, summary)


def _answer_all(stack: Stack, version_state: VersionState) -> list[Receipt]:
    answered = {file: stack.registry.answers(file) for file in {upload.key for upload in version_state.decisions}}
    receipts = []
    for upload, decision in version_state.decisions.items():
        if answered[upload.key].get(upload) != str(decision):
            content = _receipt(stack, upload, decision, is_current=upload == version_state.current)
            receipts.append(answer(stack, upload, content, str(decision)))
            if any(other.claim not in (None, upload.claim) for other in answered[upload.key]):
                stack.uploads.send(Reminder(upload.key))  # the file gives up its other id only if this was accepted
    return receipts


def _receipt(stack: Stack, upload: Upload, decision: Decision, *, is_current: bool) -> Receipt:
    document = stored_document(stack, upload)
    if upload.family == "odps":
        contract_ids = [node.id for node in stack.published.contract_nodes()]
        return document_receipt(upload, product_report(document, contract_ids), decision)
    if upload.linked_to:
        found = load(stack, ContractKey(upload.team, upload.linked_to))
        linked = found.contract if found else None
        report = lint_suite_file(document, linked if is_current else None)
        return document_receipt(upload, report, decision, linked, waits_for=None if linked else upload.linked_to)
    registered = load(stack, key_of(upload))
    is_in_force = registered and registered.contract.document.fingerprint == upload.fingerprint and is_current
    contract = registered.contract if registered and is_in_force else stored_contract(stack, upload)
    report = LintReport(document, contract.receipt_warnings, ledger_of(contract))
    diff = None if decision.change == "refused" else difference(stack, decision.previous, upload)
    return document_receipt(upload, report, decision, contract, diff=diff)
