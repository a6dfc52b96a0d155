"""Derive the compliance JSON from the registry and the runs.

Each file is derived between reading its version and writing it, so of two publishers that race the older cannot win.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime
from itertools import takewhile

from lakepact.contracts.export import exported
from lakepact.documents.writing import as_json
from lakepact.formats import Json
from lakepact.monitoring.compliance import FORMAT_VERSION, ComplianceInputs, contract_compliance
from lakepact.monitoring.feeds import Blocked, LatestRelease
from lakepact.monitoring.incidents import next_review, shown_incidents
from lakepact.monitoring.overview import refusal_of, summary_of
from lakepact.monitoring.redaction import Redaction
from lakepact.records import to_json
from lakepact.stack.activity import LatestRun
from lakepact.stack.alerting import Superseded, close_incidents, review_incidents, send_alerts
from lakepact.stack.daily_profiles import shown_profiles
from lakepact.stack.histories import RenameTracker, rebuild_histories, updated_histories
from lakepact.stack.keys import COMPLIANCE, ContractKey, receipt_keys, samples_key
from lakepact.stack.messages import PublishRequest
from lakepact.stack.ports import Stack
from lakepact.stack.stored_contracts import StoredContract, load
from lakepact.stack.timeline import read_timeline, shown_versions
from lakepact.storage.bucket import MAX_RACES

SHOWN_DELIVERIES = 10  # of each object


def publish(stack: Stack, request: PublishRequest, sender: str) -> set[PublishRequest]:
    """`sender` names the message that asked. Returns every request that this has met, if it was made before."""
    if request.file is not None:
        _publish_refusal(stack, request.file)
        return {request}
    key = ContractKey(request.team or "", request.contract_id or "")
    for _ in range(MAX_RACES):
        written, met = None, {request}
        if registered := load(stack, key):
            publisher = _Publisher(stack, registered, request)
            written = publisher.publish(sender)
            met |= {PublishRequest(key.team, key.id, run=run) for run in publisher.runs}
        else:
            _withdraw(stack, key, sender)
        # The summary is a second copy, with no version to compare. Whoever finds the first changed writes both again.
        if stack.published.read(key.href) == written and bool(stack.registry.current(key)) == bool(registered):
            return met
    raise Superseded(f"{key.path} kept changing")


class _Publisher:
    def __init__(self, stack: Stack, registered: StoredContract, request: PublishRequest) -> None:
        self._stack, self._registered, self._request, self._key = stack, registered, request, registered.key
        self._timeline = read_timeline(stack, self._key)
        self._rename_tracker = RenameTracker(stack, registered, self._timeline)
        self._redaction = Redaction(registered.contract)
        self.runs: dict[str, Json] = {}
        self._histories: Mapping[str, Json] = {}
        self._going_until: list[datetime] = []

    def publish(self, sender: str) -> Json:
        stack, key = self._stack, self._key
        if self._request.rebuild:
            suites = sorted({latest_run.suite for latest_run in stack.activity.latest_runs(key)})
            rebuild_histories(stack, self._registered, self._rename_tracker, suites)
            stack.results.write_json(COMPLIANCE + key.href, self._compliance())
        if self._request.run is None:  # a run does not change it
            self._export()
        compliance = self._write()
        book, findings = review_incidents(stack, self._registered, self._rename_tracker)
        if shown_incidents(book) != compliance["incidents"]:
            compliance = self._write()
        review_at = min(filter(None, [next_review(book, findings, stack.now()), *self._going_until]), default=None)
        stack.published.set_summary(key, summary_of(compliance, self._histories), review_at)
        if book and book["outbox"]:
            send_alerts(stack, key, compliance, sender)
        return compliance

    def _export(self) -> None:
        key, body = COMPLIANCE + self._key.export_href, as_json(exported(self._registered.contract)).encode()
        if self._stack.results.read(key) != body:
            self._stack.results.write(key, body)

    def _write(self) -> Json:
        return self._stack.results.update_json(COMPLIANCE + self._key.href, lambda _: self._compliance()) or {}

    def _compliance(self) -> Json:
        stack, key, contract = self._stack, self._key, self._registered.contract
        if stack.registry.sources(key) != self._registered.sources:
            raise Superseded(f"{key.path} has changed")
        # In this order, since a run is noted before it stops going: its results never look final without it.
        going, latest = stack.activity.going(key, stack.now()), stack.activity.latest_runs(key)
        self._going_until = [each.until for each in going]
        current = [self._run(each.key) for each in _since_defined(latest, self._registered.definition)]
        ended = [self._run(self._request.run)] if self._request.run else []
        suites = sorted({each.suite for each in latest})
        self._histories = updated_histories(stack, self._registered, self._rename_tracker, suites, [*current, *ended])
        inputs = ComplianceInputs(
            key.team,
            runs=current,
            deliveries=self._deliveries(),
            going={each.suite for each in going},
            histories=self._histories,
            incidents=shown_incidents(stack.results.read_json(key.incidents)),
            versions=shown_versions(self._timeline),
            profiles=to_json(shown_profiles(stack, self._registered)),
        )
        return contract_compliance(contract, inputs)

    def _deliveries(self) -> list[list[Json]]:
        """Of each object, under whatever names it has had."""
        activity, key = self._stack.activity, self._key
        names = {suite.name: {suite.name} for suite in self._registered.contract.suites}
        fed: list[LatestRelease | Blocked] = [*activity.releases(key), *activity.blocked(key)]
        for each in fed:
            if heir := self._rename_tracker.since(each.fingerprint).suites.get(each.suite):
                names[heir].add(each.suite)
        return [
            [
                {**self._redaction.delivery(delivery), "object": name}
                for delivery in activity.deliveries(key, sorted(had), SHOWN_DELIVERIES)
            ]
            for name, had in names.items()
        ]

    def _run(self, run_key: str) -> Json:
        if run_key not in self.runs:
            if (run := self._stack.results.read_json(run_key)) is None:
                raise FileNotFoundError(f"the run {run_key} is gone")
            kept = self._stack.results.read_json(samples_key(run_key)) or {"samples": {}, "reasons": {}}
            clauses = [
                {
                    **clause,
                    "samples": kept["samples"].get(clause["id"], []),
                    "reason": kept["reasons"].get(clause["id"], clause["reason"]),
                }
                for clause in run["clauses"]
            ]
            self.runs[run_key] = {**run, "clauses": clauses}
        return self.runs[run_key]


def _since_defined(runs: Sequence[LatestRun], definition: str) -> list[LatestRun]:
    """Going back to an earlier version does not bring back its results, since later runs may have seen other data."""
    return list(takewhile(lambda run: run.definition == definition, reversed(runs)))[::-1]


def _withdraw(stack: Stack, key: ContractKey, sender: str) -> None:
    """Not deleted, since a deletion could not tell that a newer version had just been published."""
    notice = {"format_version": FORMAT_VERSION, "id": key.id, "team": key.team, "withdrawn": True}
    for href in (key.href, key.export_href):
        stack.results.update_json(COMPLIANCE + href, lambda published: published and notice)
    stack.published.set_summary(key, None, None)
    if stack.registry.current(key) is None and (book := close_incidents(stack, key)) and book["outbox"]:
        send_alerts(stack, key, notice, sender)


def _publish_refusal(stack: Stack, file: str) -> None:
    """A file shows as refused for as long as its latest upload is."""

    def refusal() -> Json | None:
        latest = [each for each in stack.inbox.history(file)[-1:] if not each.is_deletion]
        receipt = next(
            filter(None, map(stack.results.read_json, receipt_keys(file, latest[0].id) if latest else ())), None
        )
        return refusal_of(receipt) if receipt and not receipt["accepted"] else None

    found = refusal()
    stack.published.set_refusal(file, found)
    while (now := refusal()) != found:
        stack.published.set_refusal(file, found := now)
