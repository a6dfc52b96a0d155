"""Answer a request to publish: gather a contract's runs and deliveries for the publisher, then review its incidents."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import takewhile
from urllib.parse import unquote

from msgspec.structs import replace

from lakepact.contracts.diff.matching import Renames
from lakepact.errors import Refused
from lakepact.model.timestamps import iso
from lakepact.monitoring.compliance import ComplianceInputs
from lakepact.monitoring.feeds import Blocked, LatestRelease, blocked_since, expiries
from lakepact.monitoring.gate_only import without_idle_runs
from lakepact.monitoring.history import KEPT_DAYS
from lakepact.monitoring.incident_records import Response
from lakepact.monitoring.incidents import next_review
from lakepact.monitoring.models import Compliance, DeliverySummary, RefusedUpload, WithdrawnContract
from lakepact.monitoring.overview import refusal_of
from lakepact.monitoring.publisher import EarlierVersion, Publication, Publisher
from lakepact.monitoring.record_store import RecordStore
from lakepact.records import encode, recast
from lakepact.results.runs import RunRecord, RunSamples
from lakepact.results.watch import WatchCharts
from lakepact.stack.activity import LatestRun
from lakepact.stack.alerting import Superseded, close_incidents, read_incidents, review_incidents
from lakepact.stack.daily_profiles import shown_profiles
from lakepact.stack.keys import DELIVERIES, ContractKey, receipt_keys, samples_key
from lakepact.stack.messages import PublishRequest
from lakepact.stack.ports import Stack
from lakepact.stack.receipts import DocumentReceipt, Receipt
from lakepact.stack.stored_contracts import StoredContract, load, stored_contract
from lakepact.stack.table_incidents import TableIncidents, shown_incidents
from lakepact.stack.timeline import read_timeline
from lakepact.storage.bucket import MAX_RACES
from lakepact.words import shortened

SHOWN_DELIVERIES = 10  # for each object
MAX_RUNS_REBUILT = 3000  # for each contract, so that a rebuild ends before its function's timeout


def publish(stack: Stack, request: PublishRequest, message_id: str) -> set[PublishRequest]:
    """Returns every request that this has satisfied, provided that the request was sent before this call."""
    if request.file is not None:
        _publish_refusal(stack, request.file)
        return {request}
    key = ContractKey(request.team or "", request.contract_id or "")
    for _ in range(MAX_RACES):
        written, satisfied = None, {request}
        if stored := load(stack, key):
            attempt = _Attempt(stack, stored, request)
            written = attempt.publish(message_id)
            satisfied |= {PublishRequest(key.team, key.id, run=run_key) for run_key in attempt.runs}
        else:
            _withdraw(stack, key, message_id)
        # The summary is written unconditionally. So if the compliance has changed meanwhile, both are written again.
        if stack.published.compliance(key) == written and bool(stack.registry.current(key)) == bool(stored):
            return satisfied
    raise Superseded(f"{key.path} kept changing")


class _Attempt:
    def __init__(self, stack: Stack, stored: StoredContract, request: PublishRequest) -> None:
        self._stack, self._stored, self._request, self._key = stack, stored, request, stored.key
        self._results, self._timeline = RecordStore(stack.results), read_timeline(stack, stored.key)
        self._publisher = Publisher(
            stack.published.files, stored.key.team, stored.contract, self._find_version, stored.definition
        )
        self._run_deadlines: list[datetime] = []
        self.runs: dict[str, RunRecord] = {}  # by key
        self._charts: dict[str, WatchCharts] = {}  # by the key of their run

    def publish(self, message_id: str) -> Compliance:
        stack, key, publisher = self._stack, self._key, self._publisher
        if self._request.rebuild:
            names = sorted({run.suite for run in stack.activity.latest_runs(key)})
            publisher.rebuild_histories(names, self._recent_runs(names))
        if self._request.run is None:  # a run does not change the export
            publisher.write_export("json")
        compliance, summary = publisher.publish(self._gather)
        log, assessment = review_incidents(stack, key, publisher)
        tables = TableIncidents(stack, key, compliance, assessment.objects)
        log = tables.review(log)
        shown = shown_incidents(stack, key, log, self._snoozes())
        if (log.summaries(), shown) != (compliance.incidents, compliance.table_incidents):
            compliance, summary = publisher.publish(self._gather)
        reviews = [next_review(log, assessment, stack.now()), tables.review_at, *self._run_deadlines]
        stack.published.set_summary(key, summary, min(filter(None, reviews), default=None))
        tables.send(log, message_id)
        return compliance

    def _gather(self) -> Publication:
        stack, key = self._stack, self._key
        if stack.registry.sources(key) != self._stored.sources:
            raise Superseded(f"{key.path} has changed")
        # A run is noted as the latest before it stops being active. Read in this order, it is always one or the other.
        active, latest = stack.activity.going(key, stack.now()), stack.activity.latest_runs(key)
        self._run_deadlines = [run.until for run in active]
        defined = _since_defined(latest, self._stored.definition)
        current = [self._run(run.key) for run in defined]
        ended = [self._run(self._request.run)] if self._request.run else []
        counted = {id(run) for run in without_idle_runs(sorted([*current, *ended], key=lambda run: run.started))}
        releases, blocked = stack.activity.releases(key), stack.activity.blocked(key)
        log, snoozes = read_incidents(stack, key), self._snoozes()
        inputs = ComplianceInputs(
            runs=[run for run in current if id(run) in counted],
            deliveries=list(self._deliveries([*releases, *blocked])),
            blocked_since=blocked_since(releases, blocked, self._current_name),
            stale_at=self._stale_at(releases),
            running={run.suite for run in active},
            now=iso(stack.now()),
            incidents=log.summaries(),
            table_incidents=shown_incidents(stack, key, log, snoozes),
            snoozes=list(dict.fromkeys(snooze for of_object in snoozes.values() for snooze in of_object)),
            stack=stack.settings.name,
            versions=[version.shown() for version in self._timeline],
            profiles=shown_profiles(stack, self._stored),
            charts={run.suite: self._charts[run.key] for run in defined if run.key in self._charts},
        )
        past_runs = [run for run in ended if id(run) in counted]
        return Publication(inputs, past_objects=sorted({run.suite for run in latest}), past_runs=past_runs)

    def _snoozes(self) -> dict[str, list[Response]]:
        return self._stack.responses.snoozes(self._key, self._stored.contract.suites, self._stack.now())

    def _current_name(self, feed: LatestRelease | Blocked) -> str:
        return self._publisher.renames_since(feed.fingerprint).suites.get(feed.suite, feed.suite)

    def _stale_at(self, releases: Sequence[LatestRelease]) -> dict[str, str]:
        newest = {release.suite: release.newest for release in releases}
        ends = (end for suite in self._stored.contract.suites for end in expiries(suite, newest.get(suite.name, {})))
        return {end.clause: iso(end.at) for end in sorted(ends, key=lambda end: end.at, reverse=True)}

    def _find_version(self, fingerprint: str | None) -> EarlierVersion | None:
        uploads = {version.upload.fingerprint: version.upload for version in self._timeline}
        if fingerprint not in uploads:
            return None
        try:
            earlier = stored_contract(self._stack, uploads[fingerprint], self._stored.compile_context.suite_files)
        except Refused:
            return None
        return EarlierVersion.of(earlier, Renames.between(earlier, self._stored.contract))

    def _deliveries(self, feeds: Sequence[LatestRelease | Blocked]) -> Iterator[DeliverySummary]:
        """Each object's deliveries, including those made under its earlier names."""
        activity, key = self._stack.activity, self._key
        names = {suite.name: {suite.name} for suite in self._stored.contract.suites}
        for feed in feeds:
            if new_name := self._publisher.renames_since(feed.fingerprint).suites.get(feed.suite):
                names[new_name].add(feed.suite)
        for name, all_names in names.items():
            for stored in activity.deliveries(key, sorted(all_names), SHOWN_DELIVERIES):
                delivery = recast(stored, DeliverySummary, object=name)
                yield self._publisher.redaction.delivery(delivery, stored.sensitive or ())

    def _run(self, run_key: str) -> RunRecord:
        """With its samples, unless they have expired."""
        if run_key not in self.runs:
            if (run := self._results.read(run_key, RunRecord)) is None:
                raise FileNotFoundError(f"the run {run_key} is gone")
            values = self._results.read(samples_key(run_key), RunSamples) or RunSamples(samples={}, reasons={})
            clauses = [
                replace(
                    clause,
                    samples=values.samples.get(clause.id, []),
                    groups=values.groups.get(clause.id, []),
                    segment=values.segments.get(clause.id),
                    findings=values.findings.get(clause.id, []),
                    reason=values.reasons.get(clause.id, clause.reason),
                )
                for clause in run.clauses
            ]
            self.runs[run_key] = replace(run, clauses=clauses)
            if values.watch:
                self._charts[run_key] = values.watch
        return self.runs[run_key]

    def _recent_runs(self, names: Sequence[str]) -> Iterator[RunRecord]:
        first_day = f"{self._stack.now() - timedelta(days=KEPT_DAYS):%Y%m%d}"
        for name in names:
            run_keys = list(self._stack.results.keys(self._key.runs(name), after=first_day))
            runs = (self._results.read(run_key, RunRecord) for run_key in run_keys[-MAX_RUNS_REBUILT // len(names) :])
            yield from without_idle_runs(filter(None, runs))


def _since_defined(runs: Sequence[LatestRun], definition: str) -> list[LatestRun]:
    """Going back to an earlier version does not bring back its results, because later runs may have seen other data."""
    return list(takewhile(lambda run: run.definition == definition, reversed(runs)))[::-1]


def _withdraw(stack: Stack, key: ContractKey, message_id: str) -> None:
    notice = encode(WithdrawnContract(id=key.id, team=key.team))
    for href in (key.href, key.export_href):
        stack.published.files.update_bytes(href, lambda published: published and notice)
    stack.published.set_summary(key, None, None)
    if stack.registry.current(key) is None:
        tables = TableIncidents(stack, key, None, {})
        tables.send(tables.review(close_incidents(stack, key)), message_id)


def _publish_refusal(stack: Stack, file: str) -> None:
    """A file shows as refused for as long as its latest upload is. Repeats if another upload arrives meanwhile."""
    refusal = _refusal(stack, file)
    stack.published.set_refusal(file, refusal)
    while (latest := _refusal(stack, file)) != refusal:
        stack.published.set_refusal(file, refusal := latest)


def _refusal(stack: Stack, file: str) -> RefusedUpload | None:
    versions = stack.inbox.history(file)
    if not versions or versions[-1].is_deletion:
        return None
    results, kind = RecordStore(stack.results), DocumentReceipt if file.startswith("contracts/") else Receipt
    receipt = next(filter(None, (results.read(key, kind) for key in receipt_keys(file, versions[-1].id))), None)
    if receipt is None or receipt.accepted:
        return None
    version = receipt.artifact.version if isinstance(receipt, DocumentReceipt) else None
    contract_id = _meant_for(stack, file, receipt)
    return refusal_of(receipt.upload, receipt.diagnostics, contract_id, version and shortened(version))


def _meant_for(stack: Stack, file: str, receipt: Receipt) -> str | None:
    """The contract of a refused file. One that cannot be read is taken to be for the contract that it last held."""
    if not isinstance(receipt, DocumentReceipt):
        parts = file.split("/")
        return unquote(parts[2]) if file.startswith(DELIVERIES) and len(parts) > 3 else None
    if receipt.artifact.id and receipt.artifact.family in ("odcs", "datacontract"):
        return shortened(receipt.artifact.id, 300)
    uploads = [upload for upload in stack.registry.uploads(file).values() if upload.id]
    if last := max(uploads, key=lambda upload: upload.at, default=None):
        return None if last.family == "odps" else last.linked_to or last.id
    return receipt.contract.id if receipt.contract else None
