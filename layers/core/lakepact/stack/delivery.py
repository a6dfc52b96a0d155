"""An upload under deliveries/<team>/<contract>/<object>/: gate it, say so, and answer it with a receipt."""

import re
import shutil
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC
from pathlib import Path
from urllib.parse import unquote

from msgspec import structs

from lakepact.checks.check import Severity
from lakepact.contracts.compiler import Suite
from lakepact.errors import Refused
from lakepact.gate.pipeline import Delivery, gate, suite_to_gate
from lakepact.gate.records import GateRecord
from lakepact.gate.reports import GateReport
from lakepact.model.timestamps import iso
from lakepact.monitoring.feeds import Blocked, LatestRelease, newest_moments
from lakepact.monitoring.gate_only import is_gate_only
from lakepact.monitoring.models import DeliveryFinding, DeliverySummary, UploadReference
from lakepact.monitoring.redaction import Redaction
from lakepact.records import recast, to_json
from lakepact.results.masking import masked_bare_folders, masked_path, sensitive_keys, without_examples, without_values
from lakepact.results.measurement import MASK
from lakepact.results.paths import digest, safe
from lakepact.results.reports import needing_attention
from lakepact.results.runs import ON_RELEASE, RunRecord, RunSamples
from lakepact.results.verdicts import tally
from lakepact.runner.context import RunContext
from lakepact.sources.files.listing import DataFile, partition_of
from lakepact.sources.source import Sources
from lakepact.stack.activity import LatestRun
from lakepact.stack.keys import ContractKey, is_delivery, receipt_key, receipt_keys, samples_key
from lakepact.stack.messages import PublishRequest
from lakepact.stack.ports import Stack
from lakepact.stack.receipts import DeliveryReceipt, describe_upload
from lakepact.stack.releases import ReleaseBucket
from lakepact.stack.stored_contracts import StoredContract, load
from lakepact.storage.bucket import ObjectVersion
from lakepact.storage.histories import Histories
from lakepact.words import shortened

MAX_BYTES = 2**30
MAX_FINDINGS = 10

OpenSources = Callable[[str | None], Sources]  # given the team's role


@dataclass(frozen=True)
class _Arrival:
    registered: StoredContract
    suite: Suite
    version: ObjectVersion
    shown_key: str  # with bare folders masked if the object has a sensitive column; the gate masks `name=value`
    upload: UploadReference  # with its key masked
    order: str

    @property
    def name(self) -> str:
        return f"{self.version.at:%Y%m%dT%H%M%SZ}-{safe(self.version.id)}"

    @property
    def place(self) -> tuple[str, str, str]:
        return self.suite.name, self.order, self.registered.contract.document.fingerprint or ""


def receive(stack: Stack, file: str, version_id: str, open_sources: OpenSources) -> DeliveryReceipt | None:
    """Returns the receipt, unless it is already written or the upload is no delivery."""
    history = stack.inbox.history(file)
    position = next((index for index, version in enumerate(history) if version.id == version_id), None)
    if position is None or not is_delivery(file):
        return None
    version, receipt = history[position], None
    if not any(map(stack.results.read, receipt_keys(file, version_id))):
        shown_key, receipt = _answer(stack, version, position, open_sources)
        stack.results.write_json(receipt_key(shown_key, version_id), receipt)
    stack.publications.send(PublishRequest(file=file))
    return receipt


def _answer(
    stack: Stack, version: ObjectVersion, position: int, open_sources: OpenSources
) -> tuple[str, DeliveryReceipt]:
    """Returns the key to file the receipt under, and the receipt."""
    shown_key = masked_bare_folders(version.key)
    upload, addressed = describe_upload(version), None
    try:
        registered, suite = _addressed(stack, version.key)
        sensitive = sensitive_keys([suite.object])
        shown_key = shown_key if sensitive else version.key
        upload = structs.replace(upload, key=masked_path(shown_key, sensitive))
        # Within one second only the versions of one key have an order. The digest tells apart keys that are masked.
        arrived = version.at.astimezone(UTC).isoformat(timespec="microseconds")
        order = f"{arrived} {upload.key} {digest(version.key, length=4)} {position:09}"
        addressed = _Arrival(registered, suite, version, shown_key, upload, order)
        return shown_key, _gate(stack, addressed, open_sources)
    except Refused as refusal:
        if addressed:
            _note_blocked(stack, addressed, "fail", str(refusal))
            stack.publications.send(PublishRequest(registered.key.team, registered.key.id))
        else:  # with no contract to say which of its folders are sensitive
            upload = structs.replace(upload, key=re.sub("=[^/]*", f"={MASK}", shown_key))
        receipt = DeliveryReceipt(upload=upload, accepted=False, diagnostics=refusal.diagnostics)
        stack.events.emit("Delivery Refused", to_json(receipt))
        return shown_key, receipt


def _addressed(stack: Stack, file: str) -> tuple[StoredContract, Suite]:
    parts = file.split("/")
    if len(parts) < 5 or not all(parts):
        raise Refused("a delivery goes under deliveries/<team>/<contract>/<object>/")
    for decode in (str, unquote):  # a slash in an id or a name is written %2F
        key = ContractKey(parts[1], decode(parts[2]))
        if registered := load(stack, key):
            contract = registered.contract
            is_literal = any(suite.name == parts[3] for suite in contract.suites)
            return registered, suite_to_gate(contract, parts[3] if is_literal else unquote(parts[3]))
    raise Refused(f"the team {parts[1]} has no contract {parts[2]!r}; upload that first, and then this file again")


def _gate(stack: Stack, arrival: _Arrival, open_sources: OpenSources) -> DeliveryReceipt:
    registered, suite, version, order = arrival.registered, arrival.suite, arrival.version, arrival.order
    key, contract = registered.key, registered.contract
    opened = stack.inbox.open_version(version)
    if opened.size > MAX_BYTES:
        opened.body.close()
        advice = "stage it as a table, and check that on Athena with `lakepact check`"
        raise Refused(f"it has {opened.size:,} bytes, and the gate takes {MAX_BYTES:,}; {advice}")
    store = ReleaseBucket(stack.releases, key, suite.name)
    with tempfile.TemporaryDirectory(prefix="lakepact-") as folder, open_sources(registered.role) as sources:
        path = Path(folder, "delivery")
        with path.open("wb") as output:
            shutil.copyfileobj(opened.body, output)
        file = DataFile(arrival.shown_key, path, version.at, version.id, partition_of(version.key.split("/")[4:-1]))
        expected = {suite.name: stack.responses.expected_periods(key, suite)}
        histories = Histories(stack.releases, key.watch)
        run_context = RunContext(sources, stack.now(), expected_periods=expected, histories=histories)
        report = gate(contract, suite, Delivery(arrival.shown_key, [file], version.at, order), store, run_context)
        stored = report.stored_record(with_samples=True)
        location = store.uri_of(report.release.id) if report.release else store.hold(arrival.name, path, stored)
    summary = _summary(arrival.upload, report, stored, location)
    if report.release:
        newest = newest_moments(suite, report.checks.clauses, report.checks.runs[0].hidden_ages, run_context.as_of)
        stack.activity.note_release(key, LatestRelease(*arrival.place, newest))
        if report.release.is_latest and is_gate_only(contract, suite):
            _store_as_run(stack, arrival, report)
    else:
        cause = "".join(f"{finding.id}: {finding.reason}" for finding in summary.findings[:1])
        watched = sorted({finding.period for clause in report.checks.clauses for finding in clause.findings})
        _note_blocked(stack, arrival, "critical" if summary.state == "critical" else "fail", cause, watched)
    stack.activity.note_delivery(
        key, suite.name, arrival.name, order, to_json(summary) | {"sensitive": Redaction(contract).sensitive}
    )
    stack.publications.send(PublishRequest(key.team, key.id))
    receipt = recast(summary, DeliveryReceipt, accepted=True, diagnostics=[])
    stack.events.emit("Delivery Released" if report.release else "Delivery Blocked", to_json(receipt))
    return receipt


def _store_as_run(stack: Stack, arrival: _Arrival, report: GateReport) -> None:
    """An object with no table has no other results."""
    registered, record = arrival.registered, report.stored_record(with_samples=False)
    run = recast(
        record.suites[0],
        RunRecord,
        run_id=f"{arrival.name}-{ON_RELEASE}",
        team=registered.key.team,
        contract=record.contract,
        definition=registered.definition,
        schedule=ON_RELEASE,
        started=report.checks.runs[0].as_of.isoformat(timespec="microseconds"),
        target=None,
        clauses=[without_values(clause) for clause in record.clauses if clause.id in arrival.suite.checks],
    )
    run_key = registered.key.run(run.name, run.run_id)
    if charts := report.checks.runs[0].watch:
        findings = {clause.id: clause.findings for clause in report.checks.clauses if clause.findings}
        stack.results.write_json(
            samples_key(run_key), RunSamples(samples={}, reasons={}, findings=findings, watch=charts)
        )
    stack.results.write_json(run_key, run)
    stack.activity.note_run(registered.key, LatestRun(run_key, run.name, ON_RELEASE, run.definition, run.started))
    stack.publications.send(PublishRequest(run.team, registered.key.id, run=run_key))


def _note_blocked(stack: Stack, arrival: _Arrival, severity: Severity, cause: str, watched: Sequence[str] = ()) -> None:
    summary = shortened(f"the delivery of {iso(arrival.version.at)} was blocked; {cause}".removesuffix("; "), 500)
    sensitive = Redaction(arrival.registered.contract).sensitive
    blocked = Blocked(*arrival.place, arrival.name, severity, summary, sensitive, list(watched))
    stack.activity.note_blocked(arrival.registered.key, blocked)


def _summary(upload: UploadReference, report: GateReport, stored: GateRecord, location: str) -> DeliverySummary:
    """Small enough for an event and a table item. It says where the failing rows are, and holds none of them."""
    reasons = {clause.id: clause.reason for clause in stored.clauses}
    findings = [
        DeliveryFinding(
            id=shortened(clause.id, 300),
            state=clause.state,
            reason=shortened(without_examples(reasons[clause.id] or ""), 500),
            lines=[sample["line"] for sample in clause.samples if "line" in sample],
        )
        for clause in needing_attention(report.checks.clauses)[:MAX_FINDINGS]
    ]
    counts = tally(clause.state for clause in report.checks.clauses)
    return recast(stored, DeliverySummary, upload=upload, counts=counts, findings=findings, location=location)
